"""The common calls on each core beside their peers, and the tables of docs/cores.md."""

from ed25519m4 import bench
from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.bench import text
from ed25519m4.bench.operations import OPERATIONS
from ed25519m4.bench.yardsticks import published_for
from ed25519m4.build import Build
from ed25519m4.build.firmware import Firmware
from ed25519m4.profiles import PROFILES
from tools.figures.pages import DOCS, with_tables

PAGE = DOCS / "cores.md"
CORES = tuple(f"cortex-{x}" for x in ("m0plus", "m23", "m3", "m4", "m7", "m33"))
IN_FULL = "cortex-m0plus", "cortex-m3"  # the record has a whole report of `default` for each
COMPARED = "keygen", "sign", "verify", "x25519"
MEASURED = *COMPARED, "sha512"
OUR_PROFILES = "default", "small"


def measure_calls(build, firmware):
    """The cycles or instructions and the stack of each call, and the flash of those compared."""
    with UnicornBackend(build) as backend:
        found = {x: bench.measure(backend, OPERATIONS[x]) for x in MEASURED}
    calls = {name: {"cycles": x.cycles, "stack": x.stack} for name, x in found.items()}
    return calls | {"together": {"flash": bench.flash_of(firmware, COMPARED)}}


def measure(cpu, profile):
    build = Build(PROFILES[profile], compiler="gcc", cpu=cpu)
    firmware = Firmware.of(build)
    figures = measure_calls(build, firmware)
    figures["verify"]["flash"] = bench.flash_of(firmware, ["verify"])
    return figures


def _row(name, figures):
    counts = (f"{figures[call]['cycles']:,}" for call in MEASURED)
    stacks = "; ".join(f"{figures[call]['stack']:,}" for call in COMPARED[1:])
    return [name, *counts, stacks, f"{figures['together']['flash']:,}"]


def _title(cpu):
    return cpu.removeprefix("cortex-").replace("plus", "+").upper()


def comparison(record, cpu):
    heading = ["Keygen", "Sign", "Verify", "X25519", "SHA-512, a byte", "Stack", "Flash"]
    rows = [[f"{_title(cpu)}: {text.unit(cpu).lower()}", *heading]]
    rows += [_row(f"`{name}`", record["cores"][cpu][name]) for name in OUR_PROFILES]
    peer = record["monocypher"]
    rows.append(_row(f"Monocypher {peer['version']}", peer[cpu]))
    published = {x: y for x, y in published_for(cpu).items() if x in COMPARED}
    for who in dict.fromkeys(min(figures, key=figures.get) for figures in published.values()):
        cycles = (published.get(call, {}).get(who) for call in COMPARED)
        rows.append([f"{who}, published", *(f"{x:,}" if x else "" for x in cycles), "", "", ""])
    return text.table(rows, "<" + ">" * len(heading))


def _other_calls(record):
    rows = [["Modelled cycles; stack; flash", *map(_title, IN_FULL)]]
    for name, operation in OPERATIONS.items():
        if name not in MEASURED:
            figures = (record[cpu]["operations"][name] for cpu in IN_FULL)
            rows.append(
                [
                    operation.title,
                    *("{cycles:,}; {stack:,}; {flash:,}".format(**x) for x in figures),
                ]
            )
    return text.table(rows, "<" + ">" * len(IN_FULL))


def page(record):
    comparisons = "\n\n".join(comparison(record, cpu) for cpu in CORES)
    return with_tables(PAGE, {"cores": comparisons, "other calls": _other_calls(record)})
