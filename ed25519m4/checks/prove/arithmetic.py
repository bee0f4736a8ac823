"""Carries, shifts and fields of bits, all from one operation: division by 2^n, rounded down.

Where a quotient is no polynomial in what is known so far, it becomes a new variable. For example,
UMAAL gives e = xy + lo + hi the high word h = e >> 32, which is new, and the low word e - 2^32 h.
In a weighted sum of the result's words each h then cancels, unless the code has dropped it.

A register holds any Number that is congruent to its content mod 2^32. So an addition needs no new
variable until something depends on whether it wrapped.
"""

from collections.abc import Iterable, Sequence

from ed25519m4.checks.prove.numbers import Evaluation, Key, Number, Variable, joined

WORD = 2**32
_MOST_TABULATED_DIGITS = 10


def _without_low_terms(x: Number, bits: int) -> tuple[Number, int] | None:
    """(x >> n, n) for the largest n below `bits` at which the low terms cannot carry.

    For example, (2a + c) >> 1 is a if c is a bit.
    """
    zeros = {(c & -c).bit_length() - 1 for c in x.terms.values()}
    for n in sorted((n for n in zeros if 0 < n < bits), reverse=True):
        low = Number.from_terms({m: c for m, c in x.terms.items() if c % 2**n}, x.constant)
        if low.low >> n == low.high >> n:
            high = {m: c >> n for m, c in x.terms.items() if not c % 2**n}
            return Number.from_terms(high, low.low >> n), n
    return None


def _tabulated(x: Number, bits: int, digits: Iterable[Variable]) -> Number:
    """x >> bits, as the polynomial that agrees with it for all values of the digits."""
    if not x.terms:
        return Number.of(x.constant >> bits)
    digit, *others = digits
    clear, if_set = (_tabulated(x.given({digit: value}), bits, others) for value in (0, 1))
    return clear + digit.number * (if_set - clear)


class Arithmetic:
    """Remembers its quotients, so that the same one is always the same polynomial."""

    def __init__(self) -> None:
        self._quotients: dict[tuple[Key, int], tuple[Number, Number]] = {}
        self._slices: dict[tuple[Variable, int], Variable] = {}
        self._bytes: dict[Key, Sequence[Number]] = {}

    def floor(self, x: Number, bits: int) -> Number:
        """x >> bits."""
        low, high = x.low >> bits, x.high >> bits
        if low == high:
            return Number.of(low)
        if x.high - x.low == 1 or not bits:
            return x - x.low + low
        if (low, high) == (-1, 0):  # the sign, which every shift that is long enough gives
            bits = max(x.high, -1 - x.low).bit_length()
        # Throughout, the answer is whole + (rest >> bits).
        whole, rest = x.divided(2**bits)
        while rest.low >> bits != rest.high >> bits:
            if not (simpler := _without_low_terms(rest, bits)):
                return self._irreducible(whole, rest, bits, low, high).within(low, high)
            bits -= simpler[1]
            more, rest = simpler[0].divided(2**bits)
            whole += more
        return (whole + (rest.low >> bits)).within(low, high)

    def _irreducible(self, whole: Number, rest: Number, bits: int, low: int, high: int) -> Number:
        variables = rest.variables
        if len(variables) <= _MOST_TABULATED_DIGITS and all(x.is_digit for x in variables):
            return whole + _tabulated(rest, bits, sorted(variables))
        if not rest.constant and rest.terms == {(min(variables),): 1}:
            return whole + self._slice(min(variables), bits).number
        key = rest.key(2**bits), bits
        if key not in self._quotients:
            # The variable is the whole quotient, since that is what a dropped carry makes constant.
            quotient = Variable(low, high, lambda value: value(whole) + (value(rest) >> bits))
            remainder = rest + ((whole - quotient.number) << bits)
            quotient.facts.append(Number(remainder.terms, remainder.constant, 0, 2**bits - 1))
            self._quotients[key] = quotient.number, whole
        first, first_whole = self._quotients[key]
        return first + (whole - first_whole)

    def _slice(self, x: Variable, bits: int) -> Variable:
        if x.slice_of:
            root, dropped = x.slice_of
            x, bits = root, dropped + bits
        if (x, bits) not in self._slices:

            def meaning(value: Evaluation) -> int:
                return value.of_variable(x) >> bits

            part = self._slices[x, bits] = Variable(x.low >> bits, x.high >> bits, meaning)
            part.slice_of = x, bits
            part.facts.append(Number({(x,): 1, (part,): -(2**bits)}, 0, 0, 2**bits - 1))
        return self._slices[x, bits]

    def low_bits(self, x: Number, bits: int) -> Number:
        """x mod 2^bits."""
        if x.low >= 0 and not x.high >> bits:
            return x
        return (x - (self.floor(x, bits) << bits)).within(0, 2**bits - 1)

    def field(self, x: Number, lowest: int, width: int) -> Number:
        """`width` bits of x, from bit `lowest` up."""
        return self.floor(self.low_bits(x, lowest + width), lowest)

    def bytes_of(self, x: Number) -> Sequence[Number]:
        if (key := x.key()) not in self._bytes:
            self._bytes[key] = [self.field(x, 8 * i, 8) for i in range(4)]
        return self._bytes[key]

    def with_byte(self, x: Number, index: int, byte: Number) -> Number:
        """Remembers the bytes, so that a word which is copied byte by byte ends as itself."""
        parts = [*self.bytes_of(x)]
        parts[index] = self.low_bits(byte, 8)
        self._bytes.setdefault((word := joined(parts, 8)).key(), parts)
        return word

    def unsigned(self, x: Number) -> Number:
        """A register's content, from 0 to 2^32 - 1."""
        return self.low_bits(x, 32)

    def signed(self, x: Number, bits: int = 32) -> Number:
        """The low bits of x in two's complement."""
        half = 1 << bits - 1
        for form in x, x.divided(2**bits)[1]:
            wraps = (form.low + half) >> bits
            if wraps == (form.high + half) >> bits:
                return form - (wraps << bits)
        plain = self.low_bits(x, bits)
        return (plain - (self.floor(plain, bits - 1) << bits)).within(-half, half - 1)


def choose(bit: Number, clear: Number, if_set: Number) -> Number:
    """One of two numbers, by a third that is 0 or 1."""
    for variable in bit.variables:
        variable.selects = variable.is_bit
    either = clear + bit * (if_set - clear)
    return either.within(min(clear.low, if_set.low), max(clear.high, if_set.high))


def mask_bit(x: Number) -> Number | None:
    """If a register is known to be 0 or all ones: 0 or 1 for which."""
    for form in x, x.divided(WORD)[1]:
        wraps = (form.low + 1) >> 32
        if form.high <= wraps << 32:
            return (wraps << 32) - form
    return None
