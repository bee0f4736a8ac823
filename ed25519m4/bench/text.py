"""A report as text. Its tables are aligned for a terminal, and are Markdown too."""

from collections.abc import Mapping, Sequence

from ed25519m4.bench import COMMON_CALLS, Figures, Report
from ed25519m4.bench.operations import KERNELS, OPERATIONS
from ed25519m4.bench.sweep import Point
from ed25519m4.bench.yardsticks import PUBLISHED, Published, Targets
from ed25519m4.build import DEFAULT_CPU
from ed25519m4.build.cpus import CPUS
from ed25519m4.meter import MODELS
from ed25519m4.meter.chips import Chip
from ed25519m4.profiles import Profile

COMMON_TITLE = "Keygen, sign, verify, both X25519"


def table(rows: Sequence[Sequence[str]], alignment: str) -> str:
    """The first row is the heading. `alignment` has < or > for each column."""
    widths = [max(2, *map(len, column)) for column in zip(*rows, strict=True)]
    columns = list(zip(alignment, widths, strict=True))
    rule = ["-" * (width - 1) + (":" if side == ">" else "-") for side, width in columns]
    cells = (
        (f"{cell:{side}{width}}" for cell, (side, width) in zip(row, columns, strict=True))
        for row in (rows[0], rule, *rows[1:])
    )
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def unit(cpu: str) -> str:
    return "Modelled cycles" if cpu in MODELS else "Instructions"


def _credited(figures: Mapping[str, int]) -> str:
    return "; ".join(f"{cycles:,} {who}" for who, cycles in figures.items())


def _target_cell(figure: float, target: int | None) -> str:
    return "" if target is None else f"{'MISSED ' * (figure > target)}{target:,}"


def operations_table(
    report: Report, targets: Targets | None = None, megahertz: float | None = None
) -> str:
    """Cycles, stack and flash. With `targets`, each is followed by its own."""
    heading = ["Target"] if targets else []

    def cells(figure: float, kind: str, name: str) -> list[str]:
        target = [_target_cell(figure, getattr(targets, kind).get(name))] if targets else []
        return [f"{figure:,}", *target]

    stalls = ["Stalls"] if report.chip else []
    time = [f"Time at {megahertz:g} MHz"] if megahertz else []
    rows = [["", unit(report.cpu), *heading, *stalls, *time, "Stack", *heading, "Flash", *heading]]
    for name, figures in report.operations.items():
        rows.append(
            [
                OPERATIONS[name].title,
                *cells(figures.cycles, "cycles", name),
                *([f"{figures.stalls:,}"] if stalls else []),
                *([duration(figures.cycles / megahertz)] if megahertz else []),
                *cells(figures.stack, "stack", name),
                *(
                    cells(figures.flash, "flash", name)
                    if figures.flash
                    else [""] * (1 + len(heading))
                ),
            ]
        )
    flash = cells(report.flash, "flash", "common")
    title = COMMON_TITLE if report.optimization else "The whole image"
    rows.append([title, *[""] * (len(rows[0]) - 1 - len(flash)), *flash])
    return table(rows, "<" + ">" * (len(rows[0]) - 1))


def duration(microseconds: float) -> str:
    return f"{microseconds / 1000:.2f} ms" if microseconds >= 100 else f"{microseconds:.2f} us"


def comparison_table(measured: Mapping[str, Figures], published: Published = PUBLISHED) -> str:
    """Operations or kernels beside the cycles that others published."""
    rows = [["", "Modelled cycles", "Published, from real chips"]]
    rows += [
        [(OPERATIONS | KERNELS)[name].title, f"{figures.cycles:,}", _credited(published[name])]
        for name, figures in measured.items()
        if name in published
    ]
    return table(rows, "<><")


def profile_table(title: str, figures: Figures, cpu: str = DEFAULT_CPU) -> str:
    """Where the cycles of one operation go, and on a chip how many of them wait for its flash."""
    rows = [[title, unit(cpu), "Share", "Stalls"]]
    for function, cycles in figures.by_function.items():
        stalls = figures.stalls_by_function.get(function, 0)
        rows.append([function, f"{cycles:,}", f"{cycles / figures.cycles:.1%}", f"{stalls:,}"])
    columns = 4 if figures.stalls else 3
    return table([row[:columns] for row in rows], "<>>>"[:columns])


def sweep_table(points: Sequence[Point]) -> str:
    """The modelled cycles and the flash of each build."""
    calls = [OPERATIONS[name].title for name in COMMON_CALLS]
    rows = [["Build", "Data cache", *calls, "One of each", "Flash"]]
    for point in points:
        figures = (f"{x:,}" for x in (*point.cycles.values(), point.total, point.flash))
        rows.append([point.flags, "must be off" * point.profile.indexes_flash, *figures])
    return table(rows, "<<" + ">" * (len(calls) + 2))


def needs(profile: Profile) -> str:
    """The conditions on which a build may be recommended, as a clause."""
    provisos = ["the data cache is off"] * profile.indexes_flash
    provisos += ["task switches save FPU registers"] * profile.fpu_registers
    return f", only if {' and '.join(provisos)}" if provisos else ""


def conditions(cpu: str, chip: Chip | None) -> str:
    """What the cycles were modelled on."""
    if cpu not in MODELS:
        own = f"{cpu.title()} has no timing model, so these are counts of instructions, not cycles"
        if CPUS[cpu].unicorn:
            return own
        return (
            f"{own}. Unicorn lacks its newest ones, so all but the flash is of a Cortex-M33's build"
        )
    if not chip:
        return f"Emulated {cpu.replace('plus', '+').title()} at zero wait states"
    data_cache = "" if chip.data_lines else " and the data cache off, as it must be"
    return f"Modelled {chip}, from flash with {chip.wait_states} wait states{data_cache}"
