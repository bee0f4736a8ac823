"""The t-values of a campaign: its verdict, and each peak with the function that caused it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from ed25519m4.checks.leakage.excuses import Samples, Survey
from ed25519m4.checks.leakage.moments import Moments, Values
from ed25519m4.checks.leakage.power import EFFECTS
from ed25519m4.checks.leakage.targets import Target
from ed25519m4.image import Image
from ed25519m4.image.lines import function_name, source_line

# Among a million samples, some pass 4.5 by chance. So a sample leaks if it passes 4.5 in both
# halves of the traces with one sign, which is the usual rule; or 7 in all of them, the paper's.
REPEATED_THRESHOLD = 4.5
THRESHOLD = 7

Stack = tuple[str, ...]


@dataclass(frozen=True)
class Peak:
    """The samples that leak under one stack of functions.

    `t` and `line` belong to the highest of them, and they lie from sample `first` to `last`.
    """

    stack: Stack
    count: int
    t: float
    line: str
    first: int
    last: int
    effects: tuple[str, ...]  # those that leak


@dataclass(frozen=True)
class BareInstruction:
    """One that "takes in" or "hands back" the caller's bare bytes, in `count` excused samples."""

    role: str
    function: str
    line: str
    text: str
    count: int


class TTest:
    """A test of one order, of all samples but the `excused`. `t` is over all the traces."""

    def __init__(
        self, t: Values, first_half: Values, second_half: Values, excused: Sequence[int] = ()
    ) -> None:
        self.t, heights = t, abs(t)
        repeated = np.minimum(abs(first_half), abs(second_half)) * (first_half * second_half > 0)
        heights[list(excused)] = repeated[list(excused)] = 0
        self.highest, self.highest_repeated = (float(x.max(initial=0)) for x in (heights, repeated))
        self.leaks = np.flatnonzero((heights > THRESHOLD) | (repeated > REPEATED_THRESHOLD))

    def extend(self, later: "TTest") -> None:
        """Appends the test of the samples that follow."""
        self.leaks = np.r_[self.leaks, len(self.t) + later.leaks]
        self.t, self.highest = np.r_[self.t, later.t], max(self.highest, later.highest)
        self.highest_repeated = max(self.highest_repeated, later.highest_repeated)


def _stretches(image: Image, addresses: NDArray[np.uint32]) -> Iterator[tuple[Stack, slice]]:
    """Each run of samples within one function, with the calls and tail calls that led there."""
    name = cache(lambda address: function_name(image, address))
    distinct = np.unique(addresses)
    numbers = np.unique([name(int(x)) for x in distinct], return_inverse=True)[1].astype(np.int32)
    pieces = np.array_split(addresses, 64)  # an index takes 8 bytes, and a trace can be long
    functions = np.concatenate([numbers[np.searchsorted(distinct, piece)] for piece in pieces])
    callers: list[tuple[int, Stack]] = []
    stack: Stack = (name(int(addresses[0])),)
    start = 0
    for end in map(int, np.flatnonzero(np.diff(functions)) + 1):
        yield stack, slice(start, end)
        start, source, destination = end, int(addresses[end - 1]), int(addresses[end])
        if (instruction := image.instruction_at(source)).name in ("bl", "blx"):
            callers.append((source + instruction.size, stack))
        if callers and callers[-1][0] == destination:
            stack = callers.pop()[1]
        else:
            # With no caller left, one of a target's calls has returned and the next begins.
            stack = (*(stack if callers else ()), name(destination))
    yield stack, slice(start, len(addresses))


class Assessment:
    """The first-order test decides the verdict. The second-order one is only reported."""

    def __init__(self, target: Target, image: Image, survey: Survey) -> None:
        self.target, self.image, self.survey = target, image, survey
        self.traces, self.interrupted, none = 0, False, np.zeros(0, np.float32)
        self.first_order, self.second_order = TTest(none, none, none), TTest(none, none, none)

    def add(self, window: range, halves: tuple[Moments, Moments]) -> None:
        """Judges the next samples, from their sums in each half of the traces."""
        self.traces = sum(half.traces for half in halves)
        excused = [x - window.start for x in self.survey.bare.tolist() if x in window]
        orders = zip(Moments.t(*halves), *(half.t() for half in halves), strict=True)
        for test, (t, first, second) in zip(
            (self.first_order, self.second_order), orders, strict=True
        ):
            test.extend(TTest(t, first, second, excused))

    @property
    def t(self) -> Values:
        return self.first_order.t

    @property
    def highest(self) -> float:
        return self.first_order.highest

    @property
    def passed(self) -> bool:
        return not len(self.first_order.leaks)

    @cached_property
    def peaks(self) -> list[Peak]:
        return self.peaks_of(self.first_order)

    @cached_property
    def _stacks(self) -> list[tuple[Stack, slice]]:
        return list(_stretches(self.image, self.survey.addresses))

    def peaks_of(self, test: TTest) -> list[Peak]:
        if not len(test.leaks):
            return []
        starts = [samples.start for _, samples in self._stacks]
        places: dict[Stack, list[int]] = {}
        for sample, after in zip(
            test.leaks, np.searchsorted(starts, test.leaks, "right"), strict=True
        ):
            places.setdefault(self._stacks[after - 1][0], []).append(int(sample))
        peaks = []
        for stack, samples in places.items():
            top = samples[int(abs(test.t[samples]).argmax())]
            line = source_line(self.image, int(self.survey.addresses[top]))
            height = round(float(abs(test.t[top])), 1)
            effects = tuple(EFFECTS[x] for x in np.unique(self.survey.effects[samples]))
            peaks.append(Peak(stack, len(samples), height, line, samples[0], samples[-1], effects))
        return peaks

    @property
    def bare_instructions(self) -> list[BareInstruction]:
        return [
            *self._instructions("takes in", self.survey.taking_in),
            *self._instructions("hands back", self.survey.handing_back),
        ]

    def _instructions(self, role: str, samples: Samples) -> Iterator[BareInstruction]:
        for address, count in Counter(self.survey.addresses[samples].tolist()).items():
            place = function_name(self.image, address), source_line(self.image, address)
            yield BareInstruction(role, *place, self.image.instruction_at(address).text(), count)
