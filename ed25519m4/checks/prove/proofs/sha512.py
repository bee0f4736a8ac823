"""em4_sha512_blocks against the reference's compression function, which runs on unknown words.

The reference runs first, and names each word of the schedule and each new a and e. When the code
computes the same sum of the same functions, in whatever order, the sum takes that name. So each
round is checked on unknowns of its own, and the 80 of them chain up to the whole block.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, cast

from ed25519m4.checks.prove.bitwise import CLEAR, SET, Bit, Words, both, either
from ed25519m4.checks.prove.calls import Call
from ed25519m4.checks.prove.code import Code
from ed25519m4.checks.prove.failure import require
from ed25519m4.checks.prove.machine import Machine
from ed25519m4.checks.prove.numbers import Number
from ed25519m4.reference import sha512

BLOCKS = 2


class _Sum:
    """low + 2^32 high, where both are sums of words."""

    def __init__(self, words: Words, low: Number, high: Number) -> None:
        self._words, self.low, self.high = words, low, high

    def __add__(self, other: Long) -> _Sum:
        low, high = other.halves()
        return _Sum(self._words, self.low + low, self.high + high)

    def __mod__(self, modulus: int) -> Long:
        assert modulus == 2**64
        words = self._words
        return Long.of(words, *map(words.name, (self.low, self.high + words.floor(self.low, 32))))

    def halves(self) -> tuple[Number, Number]:
        return self.low, self.high


class Long:
    """The low 64 bits of one of the reference's integers."""

    def __init__(self, words: Words, bits: Sequence[Bit]) -> None:
        self._words, self.bits = words, bits

    @classmethod
    def of(cls, words: Words, low: Number, high: Number) -> Long:
        return cls(words, [*words.bits_of(low), *words.bits_of(high)])

    def halves(self) -> tuple[Number, Number]:
        return self._words.from_bits(self.bits[:32]), self._words.from_bits(self.bits[32:])

    def byte_reversed(self) -> Long:
        return Long(self._words, [self.bits[i ^ 56] for i in range(64)])

    def _with(self, operate: Callable[[Bit, Bit], Bit], other: Long | int) -> Long:
        if isinstance(other, int):
            other = Long(self._words, [SET if other >> i & 1 else CLEAR for i in range(64)])
        return Long(self._words, [*map(operate, self.bits, other.bits)])

    def __and__(self, other: Long | int) -> Long:
        return self._with(both, other)

    def __or__(self, other: Long) -> Long:
        return self._with(either, other)

    def __xor__(self, other: Long) -> Long:
        return self._with(frozenset.symmetric_difference, other)

    def __invert__(self) -> Long:
        return self._with(frozenset.symmetric_difference, -1)

    def __lshift__(self, n: int) -> Long:
        return Long(self._words, [*[CLEAR] * n, *self.bits][:64])

    def __rshift__(self, n: int) -> Long:
        return Long(self._words, [*self.bits[n:], *[CLEAR] * n])

    def __add__(self, other: Long) -> _Sum:
        return _Sum(self._words, *self.halves()) + other


def longs(words: Words, halves: Sequence[Number]) -> list[Long]:
    return [Long.of(words, *halves[i : i + 2]) for i in range(0, len(halves), 2)]


def prove_sha512(code: Code) -> None:
    """For any chaining value and constants, and two blocks at any address."""
    machine = Machine(code)
    words = machine.words
    chain = machine.allocate("the chaining value", 64, writable=True)
    blocks = machine.allocate("the blocks", sha512.BLOCK_BYTES * BLOCKS, alignment=1)
    constants = machine.allocate("the constants", 8 * 80)
    big_endian = [x.byte_reversed() for x in longs(words, blocks.read_words(32 * BLOCKS))]
    state: Sequence[Any] = longs(words, chain.read_words(16))
    K = longs(words, constants.read_words(160))
    for start in range(0, len(big_endian), 16):
        block = big_endian[start : start + 16]
        state = sha512.compress_words(state, cast(Any, block), cast(Any, K))

    inputs = {"blocks": blocks, "round_constants": constants}
    with Call(machine, "em4_sha512_blocks", chain=chain, count=BLOCKS, **inputs).run():
        expected = [half.key() for x in state for half in x.halves()]
        got = [x.key() for x in chain.read_words(16)]
        require(got == expected, "the chaining value is the reference's")
