"""Turns the reference's points into the words that native/src/em4_tables.h describes."""

from collections.abc import Iterable, Sequence

from ..reference import comb
from ..reference.edwards import Point
from .forms import entries

_SCAN_GROUP = 8


def words(*numbers: int) -> list[int]:
    """Eight 32-bit words for each number, least significant first."""
    return [number >> shift & 0xFFFFFFFF for number in numbers for shift in range(0, 256, 32)]


def indexed_words(points: Sequence[Point]) -> list[int]:
    return [word for entry in entries(points) for word in entry]


def _coefficients(values: Iterable[int]) -> list[int]:
    """The Moebius transform: values[i] is the sum of the results c[m] with m & i == m."""
    c = list(values)
    for position in range(len(c).bit_length() - 1):
        for m in range(len(c)):
            if m >> position & 1:
                c[m] = (c[m] - c[m ^ 1 << position]) % 2**32
    return c


def comb_words(table: comb.Table, *, indexed: bool) -> list[int]:
    points = [point for block in table for point in block]
    if indexed:
        return indexed_words(points)
    all_entries = entries(points)
    group = min(_SCAN_GROUP, len(table[0]))
    return [
        coefficient
        for start in range(0, len(all_entries), group)
        for row in zip(*all_entries[start : start + group], strict=True)
        for coefficient in _coefficients(row)
    ]
