"""What the model gains when the assembly runs from RAM, and the table that shows it."""

from ed25519m4 import bench
from ed25519m4.backends.declarations import declarations
from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.bench import text
from ed25519m4.bench.operations import OPERATIONS
from ed25519m4.build import Build
from ed25519m4.build.firmware import SCRIPTS, Firmware
from ed25519m4.meter.chips import CHIPS
from tools.figures.pages import DOCS, with_tables

PAGE = DOCS / "running-from-ram.md"
IN_RAM = "ED25519M4_KERNEL_SECTION=.RamFunc"
BUILD = Build(compiler="gcc", defines=(IN_RAM,))
CALLS = ("keygen", "sign", "verify", "x25519", "sha512")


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


def page(record):
    rows = [["", *(x for chip in CHIPS.values() for x in (chip.name, "Saved")), "Bytes of RAM"]]
    for name, figures in record["ram"].items():
        rows.append([OPERATIONS[name].title])
        for chip in CHIPS:
            from_flash = record["chips"][chip]["default"][name]["cycles"]
            rows[-1] += [f"{figures[chip]:,}", f"{1 - figures[chip] / from_flash:.0%}"]
        rows[-1].append(f"{figures['ram']:,}")
    return with_tables(PAGE, {"ram": text.table(rows, "<" + ">" * (len(rows[0]) - 1))})
