"""What checking an image costs a boot loader, and the tables of the MCUboot page."""

from ed25519m4.bench import text
from ed25519m4.meter.chips import CHIPS
from tools.figures.chips import HEADLINE
from tools.figures.pages import DOCS, with_tables

PAGE = DOCS / "mcuboot.md"
IMAGE_BYTES = 256 * 1024
M0PLUS_MEGAHERTZ = 48
# Metered by the same rules, in a build that no command here repeats.
MCUBOOT = {"cycles": 1_810_000, "flash": 14_816}


def boot_times(record):
    rows = [["Profile", "Key", "Flash", "Hashing", "Verifying", "Together"]]
    for profile in "small", "default":
        on_chip = record["chips"][HEADLINE][profile]
        hashing = on_chip["sha512"]["cycles"] * IMAGE_BYTES
        for key, call in ("32 bytes", "verify"), ("prepared", "verify_prepared"):
            flash = record["profiles"][profile]["operations"][call]["flash"]
            cycles = hashing, on_chip[call]["cycles"], hashing + on_chip[call]["cycles"]
            times = (f"{x / CHIPS[HEADLINE].megahertz / 1000:.1f} ms" for x in cycles)
            rows.append([f"`{profile}`", key, f"{flash:,}", *times])
    return text.table(rows, "<<>>>>")


def on_m0plus(record):
    """At zero wait states, as no flash of such a chip is modelled."""
    rows = [["Profile", "Flash", "Stack", "Hashing", "Verifying"]]
    for profile in "small", "default":
        calls = record["cores"]["cortex-m0plus"][profile]
        verify = calls["verify"]
        cycles = calls["sha512"]["cycles"] * IMAGE_BYTES, verify["cycles"]
        times = (f"{x / M0PLUS_MEGAHERTZ / 1000:.0f} ms" for x in cycles)
        rows.append([f"`{profile}`", f"{verify['flash']:,}", f"{verify['stack']:,}", *times])
    return text.table(rows, "<>>>>")


def verifiers(record):
    """Ours beside MCUboot's."""
    rows = [["Verifier", "Modelled cycles", "Flash"]]
    ours = {f"`{x}`": record["profiles"][x]["operations"]["verify"] for x in ("default", "small")}
    for name, figures in ({"MCUboot's own": MCUBOOT} | ours).items():
        rows.append([name, f"{figures['cycles']:,}", f"{figures['flash']:,}"])
    return text.table(rows, "<>>")


def page(record):
    tables = {"boot": boot_times, "boot on an M0+": on_m0plus, "verifiers": verifiers}
    return with_tables(PAGE, {name: table(record) for name, table in tables.items()})
