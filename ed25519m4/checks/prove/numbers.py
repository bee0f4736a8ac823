"""Integers that depend on unknowns: each is a polynomial, with an interval that contains it.

Nothing here is rounded or reduced. A Number is the exact integer that its polynomial gives, and
`low <= number <= high` is true for every input that the proof allows.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import count

from ed25519m4.checks.prove.failure import current_address, require

_serial = count(1)
# Right code stays far below this. Wrong code can square a polynomial again and again.
_MOST_TERMS = 50_000


class Variable(int):
    """An unknown integer from `low` to `high`. As an int it is its serial number, which sorts it.

    An input has no `meaning`. Any other variable is a function of earlier ones, such as the carry
    of a sum, and `meaning` computes it. The solver knows a variable only by its interval and its
    `facts`: Numbers that mention it, whose intervals are the constraints.
    """

    low: int
    high: int
    facts: list[Number]
    address: int
    meaning: Callable[[Evaluation], int] | None
    # A bit that chooses between two values. Claims are proved for each of its values in turn.
    selects = False
    # A bit of a scalar, or a function of such bits. These are computed with exactly.
    is_digit = False
    # (x, n) if this is x >> n for another variable x.
    slice_of: tuple[Variable, int] | None = None

    def __new__(
        cls, low: int, high: int, meaning: Callable[[Evaluation], int] | None = None
    ) -> Variable:
        self = super().__new__(cls, next(_serial))
        self.low, self.high, self.meaning = low, high, meaning
        self.facts, self.address = [], current_address.get()
        return self

    @property
    def is_bit(self) -> bool:
        return self.low == 0 and self.high == 1

    @property
    def number(self) -> Number:
        return Number({(self,): 1}, 0, self.low, self.high)


Monomial = tuple[Variable, ...]  # a product, in sorted order
Terms = dict[Monomial, int]  # with no coefficient of 0. Numbers share them, so they never change


def _times(a: Monomial, b: Monomial) -> Monomial:
    """The square of a bit is that bit."""
    return tuple(sorted(a + tuple(x for x in b if not (x in a and x.is_bit))))


def _product_interval(a: int, b: int, c: int, d: int) -> tuple[int, int]:
    corners = a * c, a * d, b * c, b * d
    return min(corners), max(corners)


def interval_of(monomial: Monomial) -> tuple[int, int]:
    low, high = monomial[0].low, monomial[0].high
    for variable in monomial[1:]:
        low, high = _product_interval(low, high, variable.low, variable.high)
    return low, high


def _accumulate(terms: Terms, monomial: Monomial, coefficient: int) -> None:
    if total := terms.get(monomial, 0) + coefficient:
        terms[monomial] = total
    else:
        terms.pop(monomial, None)


class Number:
    """The sum of `terms` and `constant`. Operators take an int in place of either Number."""

    __slots__ = ("constant", "high", "low", "terms")

    def __init__(self, terms: Terms, constant: int, low: int, high: int) -> None:
        if low == high:
            terms, constant = {}, low
        self.terms, self.constant, self.low, self.high = terms, constant, low, high

    @staticmethod
    def of(value: Number | int) -> Number:
        return value if isinstance(value, Number) else Number({}, value, value, value)

    @staticmethod
    def from_terms(terms: Terms, constant: int = 0) -> Number:
        """With the interval that the variables' own give."""
        low = high = constant
        for monomial, coefficient in terms.items():
            least, most = interval_of(monomial)
            low += coefficient * (least if coefficient > 0 else most)
            high += coefficient * (most if coefficient > 0 else least)
        return Number(terms, constant, low, high)

    def __repr__(self) -> str:
        terms = [f"{c}*{'*'.join(f'v{int(x)}' for x in m)}" for m, c in self.terms.items()]
        return f"{' + '.join([*terms, str(self.constant)])} in [{self.low}, {self.high}]"

    def __add__(self, other: Number | int) -> Number:
        if not isinstance(other, Number):
            return Number(self.terms, self.constant + other, self.low + other, self.high + other)
        if not other.terms:
            return self + other.constant
        if len(other.terms) > len(self.terms):
            return other + self
        terms = self.terms.copy()
        for monomial, coefficient in other.terms.items():
            _accumulate(terms, monomial, coefficient)
        constant = self.constant + other.constant
        low, high = self.low + other.low, self.high + other.high
        if len(terms) <= 2:  # intervals do not see that x - x is 0
            return Number.from_terms(terms, constant).within(low, high)
        return Number(terms, constant, low, high)

    __radd__ = __add__

    def __neg__(self) -> Number:
        return self * -1

    def __sub__(self, other: Number | int) -> Number:
        return self + -other

    def __rsub__(self, other: int) -> Number:
        return -self + other

    def __mul__(self, other: Number | int) -> Number:
        if not isinstance(other, Number):
            if other == 1:
                return self
            low, high = sorted((self.low * other, self.high * other))
            scaled = {monomial: c * other for monomial, c in self.terms.items()}
            return Number(scaled, self.constant * other, low, high)
        if not other.terms:
            return self * other.constant
        if not self.terms:
            return other * self.constant
        size = len(self.terms) * len(other.terms)
        require(size <= _MOST_TERMS, "its products are simple enough to multiply out")
        terms: Terms = {}
        for a, c in self.terms.items():
            for b, d in other.terms.items():
                _accumulate(terms, _times(a, b), c * d)
        for one, constant in (self, other.constant), (other, self.constant):
            for monomial, c in one.terms.items() if constant else ():
                _accumulate(terms, monomial, c * constant)
        low, high = _product_interval(self.low, self.high, other.low, other.high)
        constant = self.constant * other.constant
        return Number(terms, constant, low, high) if terms else Number.of(constant)

    __rmul__ = __mul__

    def __lshift__(self, bits: int) -> Number:
        return self * (1 << bits)

    def within(self, low: int, high: int) -> Number:
        """The same number, for a caller who knows that it also lies in that interval."""
        return Number(self.terms, self.constant, max(low, self.low), min(high, self.high))

    def note(self) -> Number:
        """Lets the solver use this number's interval, wherever one of its variables matters."""
        for variable in self.variables:
            variable.facts.append(self)
        return self

    @property
    def variables(self) -> set[Variable]:
        return {variable for monomial in self.terms for variable in monomial}

    def divided(self, modulus: int) -> tuple[Number, Number]:
        """(q, r) with self = q modulus + r, where r's coefficients are as near 0 as they can be.

        Numbers whose coefficients are congruent have the same r.
        """
        whole: Terms = {}
        rest: Terms = {}
        bias = (modulus - 1) // 2
        for monomial, coefficient in self.terms.items():
            quotient = (coefficient + bias) // modulus
            if quotient:
                whole[monomial] = quotient
            if remainder := coefficient - quotient * modulus:
                rest[monomial] = remainder
        quotient, remainder = divmod(self.constant, modulus)
        return Number.from_terms(whole, quotient), Number.from_terms(rest, remainder)

    def key(self, modulus: int = 2**32) -> Key:
        """Two numbers with one key are congruent."""
        terms = frozenset((m, r) for m, c in self.terms.items() if (r := c % modulus))
        return terms, self.constant % modulus

    def given(self, known: Mapping[Variable, int]) -> Number:
        """What it is where some variables have those values. The interval is kept as it is."""
        if not any(variable in known for monomial in self.terms for variable in monomial):
            return self
        terms: Terms = {}
        for monomial, coefficient in self.terms.items():
            for variable in monomial:
                coefficient *= known.get(variable, 1)
            _accumulate(terms, tuple(x for x in monomial if x not in known), coefficient)
        # Set directly: an interval of one value must stay a constraint on the polynomial.
        result = Number.of(0)
        result.constant, result.terms = self.constant + terms.pop((), 0), terms
        result.low, result.high = self.low, self.high
        return result


Key = tuple[frozenset[tuple[Monomial, int]], int]


def unknown(high: int = 2**32 - 1, low: int = 0) -> Number:
    """A new input."""
    return Variable(low, high).number


def joined(words: Iterable[Number], bits: int = 32) -> Number:
    """The number that has these digits, least significant first."""
    return sum((word << bits * i for i, word in enumerate(words)), Number.of(0))


def unknown_words(count: int, most: int) -> list[Number]:
    """The words of a new input from 0 to `most`."""
    words = [unknown(min(2**32 - 1, most >> 32 * i)) for i in range(count)]
    if most & (most + 1):
        terms = {m: 1 << 32 * i for i, word in enumerate(words) for m in word.terms}
        Number(terms, 0, 0, most).note()
    return words


class Evaluation:
    """Computes numbers from values of the inputs. It raises KeyError if one is missing."""

    def __init__(self, inputs: Mapping[Variable, int]) -> None:
        self.values = dict(inputs)

    def of_variable(self, variable: Variable) -> int:
        if variable not in self.values and variable.meaning:
            self.values[variable] = variable.meaning(self)
        return self.values[variable]

    def __call__(self, number: Number) -> int:
        total = number.constant
        for monomial, coefficient in number.terms.items():
            for variable in monomial:
                coefficient *= self.of_variable(variable)
            total += coefficient
        return total
