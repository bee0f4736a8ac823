"""What the model gains when the assembly or the combs lie in RAM, and the tables that show it."""

from ed25519m4 import bench
from ed25519m4.backends.declarations import declarations
from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.bench import text
from ed25519m4.bench.operations import OPERATIONS
from ed25519m4.build import Build
from ed25519m4.build.firmware import SCRIPTS, Firmware
from ed25519m4.meter.chips import CHIPS
from ed25519m4.profiles import PROFILES
from tools.figures.pages import DOCS, with_tables

PAGE = DOCS / "running-from-ram.md"
IN_RAM = "ED25519M4_KERNEL_SECTION=.RamFunc"
BUILD = Build(compiler="gcc", defines=(IN_RAM,))
CALLS = ("keygen", "sign", "verify", "x25519", "sha512")
TABLE_PROFILES = ("cacheless", "paper", "default")
TABLE_CALLS = ("keygen", "sign", "verify", "verify_prepared", "x25519", "sign_protected")


def _linked(functions):
    """.RamFunc lies too far from the flash for a branch, so veneers are counted."""
    return Firmware.of(BUILD).link(functions, (*SCRIPTS, "emulator_ram_code.ld"))


def backend_in_ram():
    return UnicornBackend(BUILD, _linked([*declarations().functions]))


def measure():
    """The cycles on each chip, and the bytes of RAM that each call alone takes."""
    with backend_in_ram() as backend:

        def figures(operation):
            regions = _linked([operation.function]).regions
            cycles = {x: bench.measure(backend, operation, chip=CHIPS[x]).cycles for x in CHIPS}
            return {**cycles, "ram": sum(x.size for x in regions if not x.in_flash)}

        return {name: figures(OPERATIONS[name]) for name in CALLS}


def measure_table(profile):
    """With --ram-table: each call's cycles on each chip and on none, and its memory."""
    build = Build(PROFILES[profile].with_options(ram_table=True), compiler="gcc")
    with UnicornBackend(build) as backend:

        def figures(operation):
            image, plain = (
                Firmware.of(build).link([operation.function]),
                bench.measure(backend, operation),
            )
            cycles = {x: bench.measure(backend, operation, chip=CHIPS[x]).cycles for x in CHIPS}
            ram = sum(x.size for x in image.regions if not x.in_flash)
            return {
                **cycles,
                "cycles": plain.cycles,
                "stack": plain.stack,
                "flash": image.flash,
                "ram": ram,
            }

        return {name: figures(OPERATIONS[name]) for name in TABLE_CALLS}


def _combs(record):
    rows = [["Profile", "Call", *(x.name for x in CHIPS.values()), "Stack", "Flash", "RAM"]]
    for profile, calls in record["ram_table"].items():
        for name in "keygen", "sign", "sign_protected":
            cells = (f"{calls[name][key]:,}" for key in (*CHIPS, "stack", "flash", "ram"))
            rows.append([f"`{profile}`" * (name == "keygen"), OPERATIONS[name].title, *cells])
    return text.table(rows, "<<" + ">" * (len(rows[0]) - 2))


def page(record):
    rows = [["", *(x for chip in CHIPS.values() for x in (chip.name, "Saved")), "Bytes of RAM"]]
    for name, figures in record["ram"].items():
        rows.append([OPERATIONS[name].title])
        for chip in CHIPS:
            from_flash = record["chips"][chip]["default"][name]["cycles"]
            rows[-1] += [f"{figures[chip]:,}", f"{1 - figures[chip] / from_flash:.0%}"]
        rows[-1].append(f"{figures['ram']:,}")
    code = text.table(rows, "<" + ">" * (len(rows[0]) - 1))
    return with_tables(PAGE, {"ram": code, "combs": _combs(record)})
