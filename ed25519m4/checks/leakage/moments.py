"""The running sums of a fixed and a random set of traces, and Welch's t-test between the two."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ed25519m4.checks.leakage.power import LANES, ffi, library

Values = NDArray[np.float64]


class Moments:
    """The sums of the first four powers of each sample, for both sets."""

    def __init__(self, length: int) -> None:
        self.counts = np.zeros(2, np.int64)
        self._sums = np.zeros((length, 2, 4))

    def add(self, first: int, rows: NDArray[Any], traces: int) -> None:
        """Adds rows of LANES levels, from sample `first` on. The lower half of a row is the fixed
        set and the upper half the random one. Half of the `traces` are at the start of each."""
        used = (traces + 1) // 2, traces // 2
        sums = self._sums[first : first + len(rows)]
        if first == 0:
            self.counts += used
        if rows.dtype == np.uint8:
            levels = ffi.from_buffer("uint8_t[]", rows)
            library.power_accumulate(ffi.from_buffer("double[]", sums), levels, len(sums), used)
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
        # Ctrl-C takes effect after the slow addition, so with that last it finds both done.
        self.counts += other.counts
        self._sums += other._sums

    def t(self) -> tuple[Values, Values]:
        """Each sample's t for the sets' means (first order), and their variances (second order).

        Where neither set varies, t is 0 if they agree, and else huge. With no traces it is 0.
        """
        orders = np.zeros((2, len(self._sums)))
        if not self.traces:
            return orders[0], orders[1]
        for at in range(0, len(self._sums), 1 << 13):  # in pieces that fit the host's cache
            piece = slice(at, at + (1 << 13))
            m1, m2, m3, m4 = np.ascontiguousarray(self._sums[piece].T) / self.counts[:, None]
            variance = m2 - m1 * m1
            fourth = m4 - m1 * (4 * m3 - m1 * (6 * m2 - 3 * m1 * m1))
            orders[0, piece] = self._welch(m1, variance, 1e-12)
            # Rounding in the fourth powers is larger, and must not pass for a difference.
            orders[1, piece] = self._welch(variance, fourth - variance * variance, 1e-9)
        return orders[0], orders[1]

    def _welch(self, means: Values, variances: Values, least: float) -> Any:
        spread = (variances / np.maximum(self.counts[:, None] - 1, 1)).sum(0)
        return (means[0] - means[1]) / np.sqrt(np.maximum(spread, least))
