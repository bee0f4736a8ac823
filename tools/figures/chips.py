"""Figures from the flash of each modelled chip, and the tables that show them."""

from functools import cache

from ed25519m4 import bench
from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.bench import search, sweep, text
from ed25519m4.bench.operations import OPERATIONS
from ed25519m4.bench.yardsticks import KB
from ed25519m4.build import Build
from ed25519m4.meter.chips import CHIPS
from ed25519m4.profiles import PROFILES

# The chip on which the README and the comparisons with peers stand.
HEADLINE = "stm32f407"
FLASH_BUDGETS = (16 * KB, None)


def measure(chip, profile):
    """The cycles of each operation. Stack and flash are the same on every chip."""
    with UnicornBackend(Build(PROFILES[profile], compiler="gcc")) as backend:
        return {
            name: {"cycles": bench.measure(backend, operation, chip=CHIPS[chip]).cycles}
            for name, operation in OPERATIONS.items()
        }


def fastest_builds(chip):
    """What `bench --chip CHIP --sweep` names for each budget."""

    @cache
    def measure_point(profile):
        return sweep.measure_point(Build(compiler="gcc"), profile, bench.SEED, CHIPS[chip])

    def fastest(budget):
        starts = search.starting_profiles({})
        points = [x for start in starts for x in search.search(start, measure_point, budget)]
        return sweep.fastest(points, budget)

    return [
        {
            "budget": budget,
            "flags": point.flags,
            "needs": text.needs(point.profile),
            "cycles": point.cycles,
            "flash": point.flash,
        }
        for budget in FLASH_BUDGETS
        for point in fastest(budget)
    ]


def duration(chip, cycles):
    return text.duration(cycles / CHIPS[chip].megahertz)


def _profiles_table(chip, by_profile):
    columns = [["", *(operation.title for operation in OPERATIONS.values())]]
    for profile, operations in by_profile.items():
        cycles = {name: operations[name]["cycles"] for name in OPERATIONS}
        columns.append([f"`{profile}`", *(f"{x:,}" for x in cycles.values())])
    return text.table([*zip(*columns, strict=True)], "<" + ">" * (len(columns) - 1))


def _fastest_table(chip, builds):
    calls = [OPERATIONS[name].title for name in bench.COMMON_CALLS]
    rows = [["Flash budget", "Fastest build", *calls, "Flash"]]
    for build in builds:
        budget = f"{build['budget'] // KB} KB" if build["budget"] else "None"
        times = (duration(chip, cycles) for cycles in build["cycles"].values())
        rows.append([budget, f"`{build['flags']}`{build['needs']}", *times, f"{build['flash']:,}"])
    return text.table(rows, "<<" + ">" * (len(calls) + 1))


def section(chip, record):
    """Each profile on the chip, and the builds that are fastest there."""
    return "\n\n".join(
        [
            f"### {CHIPS[chip]}",
            f"`ed25519m4 bench --chip {chip} --profile P`, in modelled cycles:",
            _profiles_table(chip, record["chips"][chip]),
            "What [`--sweep`](#choosing-a-build) finds there:",
            _fastest_table(chip, record["fastest"][chip]),
        ]
    )
