"""The running sums of a fixed and a random set of traces, and Welch's t-test between the two."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ed25519m4.backends.hooks import load_hooks
from ed25519m4.checks.leakage.power import LANES

ffi, library = load_hooks(Path(__file__).with_name("moments.c"))

Values = NDArray[np.float32]

# The most traces whose fourth powers are sure to fit 32 bits, with room for uneven sets.
_MOST_NARROW_TRACES = 2 * 2**32 // library.CENTRE**4 - LANES


def _widened(sums: NDArray[Any]) -> NDArray[np.float64]:
    """In 32 bits, the sum of the fourth powers has no sign."""
    if sums.dtype == np.float64:
        return sums
    wide = sums.astype(np.float64)
    wide[..., 3] = sums[..., 3].view(np.uint32)
    return wide


class Moments:
    """The sums of the first four powers of each sample, for both sets.

    They have 32 bits for as long as those are enough. That halves the memory, and the time.
    """

    def __init__(self, length: int) -> None:
        self.counts = np.zeros(2, np.int64)
        self._sums: NDArray[Any] = np.zeros((length, 2, 4), np.int32)

    def _make_room(self, traces: int, are_whole_numbers: bool) -> None:
        if self.traces + traces > _MOST_NARROW_TRACES or not are_whole_numbers:
            self._sums = _widened(self._sums)

    def add(self, first: int, rows: NDArray[Any], traces: int) -> None:
        """Adds rows of LANES levels, from sample `first` on. The lower half of a row is the fixed
        set and the upper half the random one. Half of the `traces` are at the start of each."""
        used = (traces + 1) // 2, traces // 2
        if first == 0:
            self._make_room(traces, rows.dtype == np.uint8)
            self.counts += used
        sums = self._sums[first : first + len(rows)]
        if sums.dtype == np.int32:
            levels = ffi.from_buffer("uint8_t[]", rows)
            library.moments_add(ffi.from_buffer("uint32_t[]", sums), levels, len(sums), used)
            return
        for side, count in enumerate(used):
            x = rows[:, side * LANES // 2 :][:, :count].astype(np.float64) - library.CENTRE
            square = x * x
            for power, terms in enumerate((x, square, square * x, square * square)):
                sums[:, side, power] += terms.sum(1)

    @property
    def traces(self) -> int:
        return int(self.counts.sum())

    def merge(self, other: "Moments") -> None:
        """Uses up the other."""
        if not self.traces:
            self.counts, self._sums = other.counts, other._sums
            return
        self._make_room(other.traces, other._sums.dtype == np.int32)
        sums = other._sums if self._sums.dtype == np.int32 else _widened(other._sums)
        # Ctrl-C takes effect after the slow addition, so with that last it finds both done.
        self.counts += other.counts
        self._sums += sums

    def t(self, *others: "Moments") -> tuple[Values, Values]:
        """Each sample's t for the sets' means (first order), and their variances (second order).

        The traces of the others count too. Where neither set varies, t is 0 if they agree, and else
        huge. With no traces it is 0.
        """
        orders, parts = np.zeros((2, len(self._sums)), np.float32), (self, *others)
        counts = np.sum([part.counts for part in parts], 0).tolist()
        if any(counts):
            sums = [
                {"narrow" if x.dtype == np.int32 else "wide": ffi.cast("void *", x.ctypes.data)}
                for x in (part._sums for part in parts)
            ]
            first, second = (ffi.from_buffer("float[]", x) for x in orders)
            library.moments_t(first, second, len(self._sums), sums, len(sums), counts)
        return orders[0], orders[1]
