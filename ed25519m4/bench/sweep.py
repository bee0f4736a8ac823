"""Measures many builds, to trade flash for cycles."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import product
from math import ceil

from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.bench import COMMON_CALLS, flash_of, measure
from ed25519m4.bench.operations import OPERATIONS
from ed25519m4.build import Build
from ed25519m4.build.firmware import Firmware
from ed25519m4.errors import Error
from ed25519m4.meter.chips import Chip
from ed25519m4.outputs import PLOT_METADATA
from ed25519m4.profiles import COMB_DIGITS, Comb, Profile, comb_bytes

_BLOCKS = (1, 2, 3, 4, 6, 8, 16, 32)
_LARGEST_TABLE = 100_000
# One sample of each other call is exact, because they take constant time.
_SAMPLES = {"verify": 4}


@dataclass(frozen=True)
class Point:
    """One build: the modelled cycles of each of the common calls, and their flash together."""

    profile: Profile
    cycles: dict[str, float]
    flash: int

    @property
    def total(self) -> float:
        """The cycles of one of each call, by which builds are ranked."""
        return sum(self.cycles.values())

    @property
    def flags(self) -> str:
        """The command line's words for this build."""
        return f"--profile {self.profile.name} {self.profile.changes}".rstrip()


def _numbers(comb: Comb) -> str:
    return ",".join(map(str, comb))


def comb_of(most_blocks: int, teeth: int) -> Comb:
    """The comb that just covers a scalar."""
    spacing = ceil(COMB_DIGITS[0] / (most_blocks * teeth))
    return ceil(COMB_DIGITS[0] / (spacing * teeth)), teeth, spacing


def candidate_combs(profile: Profile) -> list[Comb]:
    """The profile's own comb, and a spread of shapes."""
    # A scan reads a whole block, so past six teeth it costs more than the additions that it saves.
    most_teeth = 9 if profile.indexed_lookup else 6
    shapes = {comb_of(*shape) for shape in product(_BLOCKS, range(3, most_teeth + 1))}
    return sorted({profile.comb, *(comb for comb in shapes if comb_bytes(comb) <= _LARGEST_TABLE)})


def measure_point(build: Build, profile: Profile, seed: int, chip: Chip | None) -> Point:
    """The build, with that profile in place of its own."""
    build = replace(build, profile=profile)
    with UnicornBackend(build) as backend:
        cycles = {
            name: measure(backend, OPERATIONS[name], _SAMPLES.get(name, 1), seed, chip).cycles
            for name in COMMON_CALLS
        }
        return Point(profile, cycles, flash_of(Firmware.of(build)))


def fastest(points: Sequence[Point], flash_budget: int | None) -> list[Point]:
    """The fastest build within the budget.

    One that indexes flash is safe only with the data cache off, so it comes after the fastest that
    is safe with it on.
    """
    fitting = [point for point in points if flash_budget is None or point.flash <= flash_budget]
    if not fitting:
        least = min(points, key=lambda point: point.flash)
        advice = "" if least.profile.compact else ". Try --profile small"
        raise Error(
            f"no build fits in {flash_budget:,} bytes: the smallest, {least.flags}, takes "
            f"{least.flash:,}{advice}"
        )
    best, *others = sorted(fitting, key=lambda point: (point.total, point.flash))
    scanned = [point for point in others if not point.profile.indexes_flash]
    return [*scanned[:1], best] if best.profile.indexes_flash else [best]


def frontier(points: Iterable[Point]) -> list[Point]:
    """The builds that are faster than every smaller one."""
    best: list[Point] = []
    for point in sorted(points, key=lambda point: (point.flash, point.total)):
        if not best or point.total < best[-1].total:
            best.append(point)
    return best


def png(points: Sequence[Point], flash_budget: int | None, title: str) -> bytes:
    """A plot of cycles against flash, with a frontier for each kind of lookup."""
    from matplotlib.figure import Figure

    def places(some: Sequence[Point]) -> tuple[list[float], list[float]]:
        return [x.flash / 1024 for x in some], [x.total for x in some]

    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.subplots()
    axes.plot(*places(points), "o", color="lightgray")
    for indexed, label in (
        (False, "safe behind a data cache"),
        (True, "indexed: the data cache must be off"),
    ):
        if best := frontier(x for x in points if x.profile.indexes_flash == indexed):
            axes.plot(*places(best), "o-", drawstyle="steps-post", label=label)
        for point in best:
            name, place = _numbers(point.profile.comb), (point.flash / 1024, point.total)
            axes.annotate(name, place, (4, 4), textcoords="offset points", fontsize=8)
    if flash_budget is not None:
        axes.axvline(flash_budget / 1024, color="tab:red", linestyle="--")
    axes.legend()
    axes.set_title(title, size=10)
    axes.set(
        xlabel="Flash of keygen, sign, verify and both X25519 calls (KB)",
        ylabel="Modelled cycles of one of each",
    )
    figure.savefig(image := BytesIO(), format="png", dpi=120, metadata=PLOT_METADATA)
    return image.getvalue()
