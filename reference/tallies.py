"""The tallies that the comb and the ladder keep of their own steps, to show a glitch.

A fault that skips a step, or takes a wrong entry or a wrong sign, leaves a valid point. But the
tally of the steps that were really taken then differs from the one that the scalar asks for.
"""

from .comb import Shape, Table, select
from .field import Fe

_WORD = 2**32
FACTOR = 3


def of_comb(table: Table, shape: Shape, digits: int) -> int:
    """The table's points have Z = 1. An entry's first word is the lowest of (y + x)/2."""
    n, t, s = shape
    tally, half = 0, Fe(2).inverse()
    for place in reversed(range(s)):
        for block in range(n):
            is_added = digits >> (place + s * (t - 1 + block * t)) & 1
            chosen = select(table, shape, digits, block, place)
            entry = chosen if is_added else -chosen
            word = ((entry.Y + entry.X) * half).value
            tally = FACTOR * tally + (word if is_added else ~word)
        tally += place > 0
    return tally % _WORD


def of_ladder(k: int, bits: int) -> int:
    """The points swap before a step whose bit differs from the last, and once more at the end."""
    tally, last = 1, 0
    for bit in *(k >> t & 1 for t in reversed(range(bits))), 0:
        tally = FACTOR * tally + (bit ^ last)
        last = bit
    return tally % _WORD
