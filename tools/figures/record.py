"""Records the modelled figures in docs/performance.json, and writes the pages that show them."""

import json
from dataclasses import asdict
from pathlib import Path
from string import Template

from ed25519m4 import bench
from ed25519m4.bench import text
from ed25519m4.bench.operations import LONG_MESSAGE_BYTES, MESSAGE_BYTES, OPERATIONS
from ed25519m4.bench.yardsticks import PUBLISHED, published_for
from ed25519m4.build import DEFAULT_CPU, Build
from ed25519m4.meter.chips import CHIPS
from ed25519m4.profiles import PROFILES
from tools.figures import boot, call_costs, chips, cores, libsodium, ram
from tools.figures.chips import HEADLINE
from tools.figures.pages import DOCS, with_tables

HERE = Path(__file__).parent
RECORD = DOCS / "performance.json"
PAGE = RECORD.with_suffix(".md")
C_REFERENCE = DOCS / "c-reference.md"
README = DOCS.parent / "README.md"

OWENS = "Owens et al."
# Peers that were metered by the same rules, but that no command here builds. Lenngren's X25519 is
# the one with constant addresses: its cycles on the headline chip, and at zero wait states.
LENNGREN = {"x25519": (593_355, 559_139)}


def without_profiles(figures):
    """Figures by name, as JSON keeps them."""
    return {
        name: {key: getattr(each, key) for key in ("cycles", "stack", "flash")}
        for name, each in figures.items()
    }


def measure_profile(name, cpu=DEFAULT_CPU):
    report = bench.run(Build(PROFILES[name], compiler="gcc", cpu=cpu))
    tables = {key: without_profiles(getattr(report, key)) for key in ("operations", "kernels")}
    return json.loads(json.dumps(asdict(report) | tables))


def worse(recorded, measured, tolerance=0.0):
    """A line for each figure that got worse. Both map a name to its figures."""
    return [
        f"{name} {key}: {before} -> {value}"
        for name, figures in measured.items()
        for key, value in figures.items()
        if value > (before := recorded.get(name, {}).get(key, 0)) * (1 + tolerance)
    ]


def regressions(recorded, measured, tolerance=0.0):
    """The same for two reports of one profile."""

    def by_name(report):
        return {"common": {"flash": report["flash"]}} | report["operations"] | report["kernels"]

    return worse(by_name(recorded), by_name(measured), tolerance)


def _figures(entries):
    return {name: bench.Figures(**each) for name, each in entries.items()}


def _report(entry):
    return bench.Report(**entry | {key: _figures(entry[key]) for key in ("operations", "kernels")})


def _profiles_table(reports):
    rows = [["", *(f"`{name}`" for name in reports)]]
    for name, operation in OPERATIONS.items():
        figures = (report.operations[name] for report in reports.values())
        rows.append([operation.title, *(f"{x.cycles:,}; {x.flash:,}" for x in figures)])
    rows.append(["Keygen, sign, verify, both X25519", *(f"{x.flash:,}" for x in reports.values())])
    return text.table(rows, "<" + ">" * len(reports))


def peer_table(peer, ours, ours_on_chip):
    """wolfCrypt's figures, each with how many times ours it is."""
    columns = {
        f"Cycles, {CHIPS[HEADLINE].name}": (peer[HEADLINE], ours_on_chip, "cycles"),
        "Cycles, zero wait states": (peer["operations"], ours, "cycles"),
        "Stack": (peer["operations"], ours, "stack"),
        "Flash": (peer["operations"], ours, "flash"),
    }
    rows = [["wolfCrypt", *(cell for title in columns for cell in (title, "/ ours"))]]
    for name in peer["operations"]:
        rows.append([OPERATIONS[name].title])
        for theirs, own, key in columns.values():
            rows[-1] += [f"{theirs[name][key]:,}", f"{theirs[name][key] / own[name][key]:.2f}"]
    return text.table(rows, "<" + ">>" * len(columns))


def page(record):
    reports = {name: _report(entry) for name, entry in record["profiles"].items()}
    peer = record["wolfcrypt"]
    return Template((HERE / "page.md").read_text("utf-8")).substitute(
        compiler=reports["default"].compiler,
        samples=reports["default"].samples,
        message=MESSAGE_BYTES,
        long_message=f"{LONG_MESSAGE_BYTES:,}",
        profiles=_profiles_table(reports),
        chips="\n\n".join(chips.section(chip, record) for chip in CHIPS),
        papers=text.comparison_table(reports["paper"].operations),
        kernels=text.comparison_table(reports["default"].kernels),
        wolfcrypt_version=peer["version"],
        wolfcrypt=peer_table(
            peer, record["profiles"]["default"]["operations"], record["chips"][HEADLINE]["default"]
        ),
    )


def c_reference(record):
    calls = record["calls"]
    tables = {"costs": call_costs.calls_table(calls), "envelope": call_costs.hostile_table(calls)}
    return with_tables(C_REFERENCE, tables)


def readme(record):
    """Each cell is the time on the headline chip, and then the cycles at zero wait states."""

    def measured(on_chip, plain):
        return {call: (x["cycles"], plain[call]["cycles"]) for call, x in on_chip.items()}

    peer, in_ram = record["wolfcrypt"], record["ram_table"]["cacheless"]
    plain = {name: record["profiles"][name]["operations"] for name in ("default", "small")}
    columns = {f"`{x}`": measured(record["chips"][HEADLINE][x], plain[x]) for x in plain}
    columns["`cacheless --ram-table`"] = {x: (y[HEADLINE], y["cycles"]) for x, y in in_ram.items()}
    columns["wolfCrypt"] = measured(peer[HEADLINE], peer["operations"])
    columns["Lenngren"] = LENNGREN
    columns[OWENS] = {
        call: (figures[OWENS], PUBLISHED[call][OWENS])
        for call, figures in published_for(DEFAULT_CPU, CHIPS[HEADLINE]).items()
    }
    rows = [["", *columns]]
    for call in "keygen", "sign", "verify", "verify_prepared", "x25519", "sign_protected":
        pairs = (column.get(call) for column in columns.values())
        cells = (f"{chips.duration(HEADLINE, x[0])} ({x[1]:,})" if x else "" for x in pairs)
        rows.append([OPERATIONS[call].title, *cells])
    flash = [f"{each['verify']['flash']:,}" for each in (*plain.values(), in_ram)]
    rows.append(["Bytes of flash to verify", *flash, *[""] * (len(columns) - len(flash))])
    tables = {"headline": text.table(rows, "<" + ">" * len(columns))}
    return with_tables(README, tables | {"on an M0+": cores.comparison(record, "cortex-m0plus")})


def load():
    return json.loads(RECORD.read_text("utf-8"))


def update(**entries):
    record = load() | entries
    RECORD.write_text(json.dumps(record, indent=1) + "\n", "utf-8")
    PAGE.write_text(page(record), "utf-8")
    C_REFERENCE.write_text(c_reference(record), "utf-8")
    cores.PAGE.write_text(cores.page(record), "utf-8")
    boot.PAGE.write_text(boot.page(record), "utf-8")
    ram.PAGE.write_text(ram.page(record), "utf-8")
    libsodium.PAGE.write_text(libsodium.page(record), "utf-8")
    README.write_text(readme(record), "utf-8")


if __name__ == "__main__":
    update(
        profiles={name: measure_profile(name) for name in PROFILES},
        chips={chip: {name: chips.measure(chip, name) for name in PROFILES} for chip in CHIPS},
        fastest={chip: chips.fastest_builds(chip) for chip in CHIPS},
        ram=ram.measure(),
        ram_table={name: ram.measure_table(name) for name in ram.TABLE_PROFILES},
        sodium_port=libsodium.measure_port(),
        calls={name: call_costs.measure(name) for name in PROFILES},
        cores={x: {y: cores.measure(x, y) for y in cores.OUR_PROFILES} for x in cores.CORES},
        **{cpu: measure_profile("default", cpu) for cpu in cores.IN_FULL},
    )
