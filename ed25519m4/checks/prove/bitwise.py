"""AND, OR and XOR of words.

Where the operation is arithmetic in disguise, as with a mask, the result is that arithmetic.
Otherwise each bit of the result is put in algebraic normal form, as an XOR of ANDs of input bits.
That form is unique, so two ways to compute one function of SHA-512 give the same variable.
"""

import re
from collections.abc import Iterable, Sequence
from functools import reduce

from ed25519m4.checks.prove.arithmetic import WORD, Arithmetic, choose, mask_bit
from ed25519m4.checks.prove.failure import require
from ed25519m4.checks.prove.numbers import Evaluation, Key, Number, Variable, joined

Symbol = tuple[Variable, int]  # one bit of a variable
Bit = frozenset[frozenset[Symbol]]  # an XOR of ANDs
CLEAR: Bit = frozenset()
SET: Bit = frozenset([frozenset()])
_MOST_TERMS = 1000


def both(a: Bit, b: Bit) -> Bit:
    """a AND b."""
    require(len(a) * len(b) <= _MOST_TERMS, "its functions of bits are simple enough to expand")
    result: set[frozenset[Symbol]] = set()
    for x in a:
        for y in b:
            result ^= {x | y}
    return frozenset(result)


def either(a: Bit, b: Bit) -> Bit:
    """a OR b."""
    return a ^ b ^ both(a, b)


def _value(bits: Iterable[Bit], value: Evaluation) -> int:
    return sum(
        sum(all(value.of_variable(x) >> i & 1 for x, i in term) for term in bit) % 2 << position
        for position, bit in enumerate(bits)
    )


def _only_digits(*numbers: Number) -> bool:
    return all(x.is_digit for number in numbers for monomial in number.terms for x in monomial)


class Words(Arithmetic):
    """All the operations on words."""

    def __init__(self) -> None:
        super().__init__()
        self._variable_bits: dict[Variable, Sequence[Bit]] = {}
        self._word_bits: dict[Key, Sequence[Bit]] = {}
        self._variables: dict[tuple[Bit, ...], Variable] = {}
        self.names: dict[Key, Number] = {}

    def digit(self) -> Number:
        """A new input that is one bit of a scalar."""
        return self._as_digit(Variable(0, 1)).number

    def _as_digit(self, variable: Variable) -> Variable:
        variable.is_digit = variable.selects = True
        return variable

    def name(self, x: Number) -> Number:
        """A variable for the word x, which replaces x from now on wherever code computes it."""
        if (key := x.key()) not in self.names:
            self.names[key] = Variable(0, WORD - 1, lambda value: value(x) % WORD).number
        return self.names[key]

    # ---- Between words and bits ----

    def bits_of_variable(self, x: Variable) -> Sequence[Bit]:
        """As many as it has, for a variable that is not negative."""
        if x not in self._variable_bits:
            if x.slice_of and x.slice_of[0].low >= 0:
                bits = self.bits_of_variable(x.slice_of[0])[x.slice_of[1] :]
            else:
                bits = [frozenset([frozenset([(x, i)])]) for i in range(x.high.bit_length())]
                self._variables[tuple(bits)] = x
            self._variable_bits[x] = bits
        return self._variable_bits[x]

    def bits_of(self, x: Number) -> Sequence[Bit]:
        """The 32 bits of a word."""
        key = x.key()
        if key not in self._word_bits:
            if not (bits := self._bits_without_carries(key)):
                # Where the right sums have names, this is a wrong one.
                require(not self.names, "each sum whose bits it uses is one of the reference's")
                bits = self.bits_of_variable(Variable(0, WORD - 1, lambda value: value(x) % WORD))
            self._word_bits[key] = bits
        return self._word_bits[key]

    def _bits_without_carries(self, key: Key) -> Sequence[Bit] | None:
        """The word is a constant plus weighted bits. Each of those, if set alone, flips some bits
        of the constant. If no two flip the same one, then none carries into another's."""
        terms, constant = key
        weights: dict[Bit, int] = {}
        for monomial, coefficient in terms:
            if len(monomial) > 1 or monomial[0].low < 0:
                return None
            for i, bit in enumerate(self.bits_of_variable(monomial[0])):
                weights[bit] = weights.get(bit, 0) + (coefficient << i)
        weights.pop(CLEAR, None)
        constant = (constant + weights.pop(SET, 0)) % WORD
        bits, taken = [SET if constant >> i & 1 else CLEAR for i in range(32)], 0
        for bit, weight in weights.items():
            flips = constant ^ (constant + weight) % WORD
            if flips & taken:
                return None
            taken |= flips
            while flips:
                position = flips.bit_length() - 1
                bits[position] ^= bit
                flips ^= 1 << position
        return bits

    def from_bits(self, bits: Sequence[Bit]) -> Number:
        """The word that has these bits."""
        if all(x.is_digit for bit in bits for term in bit for x, _ in term):
            return joined(map(self._from_digits, bits), 1)
        return self._variable(tuple(bits)).number

    def _from_digits(self, bit: Bit) -> Number:
        if bit >= SET:
            return 1 - self._from_digits(bit ^ SET)
        return self._as_digit(self._variable((bit,))).number if bit else Number.of(0)

    def _variable(self, bits: tuple[Bit, ...]) -> Variable:
        if bits not in self._variables:
            most = sum(1 << i for i, bit in enumerate(bits) if bit)
            self._variables[bits] = Variable(0, most, lambda value: _value(bits, value))
            self._variable_bits[self._variables[bits]] = bits
        return self._variables[bits]

    # ---- The operations ----

    def addends(self, x: Number, y: Number, carry: Number, subtracts: bool) -> list[Number]:
        """The words that an instruction adds or subtracts. shares.py gives them other forms."""
        return [x, y]

    def and_(self, x: Number, y: Number) -> Number:
        if x.terms and y.terms and _only_digits(x, y):
            return self.from_bits([*map(both, self.bits_of(x), self.bits_of(y))])
        for mask, other in (x, y), (y, x):
            if (bit := mask_bit(mask)) is not None:
                return choose(bit, Number.of(0), self.unsigned(other))
        for mask, other in (x, y), (y, x):
            if not mask.terms:
                runs = re.finditer("1+", f"{mask.constant % WORD:032b}"[::-1])
                fields = (
                    self.field(other, run.start(), len(run[0])) << run.start() for run in runs
                )
                return sum(fields, Number.of(0))
        return self.from_bits([*map(both, self.bits_of(x), self.bits_of(y))])

    def xor(self, x: Number, y: Number) -> Number:
        if not _only_digits(x, y):
            a, b = mask_bit(x), mask_bit(y)
            if a is not None and b is not None:
                return -choose(a, b, 1 - b)
            for bit, other in (a, y), (b, x):
                if bit is not None:
                    return choose(bit, plain := self.unsigned(other), WORD - 1 - plain)
            if not x.terms or not y.terms:
                return x + y - 2 * self.and_(x, y)
        return self.from_bits(
            [a ^ b for a, b in zip(self.bits_of(x), self.bits_of(y), strict=True)]
        )

    def or_(self, x: Number, y: Number) -> Number:
        for upper, lower in (x, y), (y, x):
            # If the one is a multiple of 2^n and the other is below that, they only add.
            n = lower.high.bit_length()
            ones = reduce(int.__or__, upper.terms.values(), upper.constant)
            if lower.low >= 0 and n < 32 and not ones % 2**n:
                return self.unsigned(upper).within(0, WORD - 2**n) + lower
        return self.from_bits([*map(either, self.bits_of(x), self.bits_of(y))])
