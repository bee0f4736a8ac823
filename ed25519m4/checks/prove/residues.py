"""Field elements as polynomials mod p, by FLINT. The reference's own formulas run on them.

A secret bit b appears as its sign s = (-1)^b, a variable with s^2 = 1. So a conditional negation is
a multiplication by s, and one polynomial covers both values of the bit.

A long computation stays small because its intermediate results get names. Once a polynomial has a
name, each product that is a multiple of it is written as that multiple of the name.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, NamedTuple, cast

from flint import fmpz_mod_mpoly_ctx

from ed25519m4.checks.prove.failure import NotProvedError, require
from ed25519m4.reference.field import Fe, P

# Right formulas stay far below these. Past them, a wrong one would only grow without end.
_MOST_TERMS = 400
_MOST_DEGREE = 40


class Residue:
    """`signs` has at least the sign variables that occur, by their numbers."""

    __slots__ = ("polynomial", "ring", "signs")

    def __init__(self, ring: Ring, polynomial: Any, signs: frozenset[int] = frozenset()) -> None:
        self.ring, self.polynomial, self.signs = ring, polynomial, signs

    def __add__(self, other: Residue) -> Residue:
        return Residue(self.ring, self.polynomial + other.polynomial, self.signs | other.signs)

    def __sub__(self, other: Residue) -> Residue:
        return self + -other

    def __neg__(self) -> Residue:
        return Residue(self.ring, -self.polynomial, self.signs)

    def __mul__(self, other: Residue | int) -> Residue:
        if isinstance(other, int):
            return Residue(self.ring, self.polynomial * (other % P), self.signs)
        product = self.polynomial * other.polynomial
        for sign in self.signs & other.signs:
            product %= self.ring.variable(sign).polynomial ** 2 - 1
        if len(product) > _MOST_TERMS or product.total_degree() > _MOST_DEGREE:
            raise NotProvedError("each formula is one of the reference's", self.ring.suspect)
        return Residue(self.ring, product, self.signs | other.signs)

    __rmul__ = __mul__

    def __mod__(self, modulus: int) -> Residue:
        assert modulus == P
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Residue) and bool(self.polynomial == other.polynomial)

    def __len__(self) -> int:
        return len(self.polynomial)

    @property
    def fe(self) -> Fe:
        """As the reference's field element, which needs no more of its value than this has."""
        return Fe(cast(int, self))

    @property
    def variables(self) -> set[int]:
        return {int(number) for number in re.findall(r"x(\d+)", str(self.polynomial))}

    def over(self, divisor: Residue) -> Residue | None:
        """The quotient, if it is a single term."""
        quotient, remainder = divmod(self.polynomial, divisor.polynomial)
        is_exact = remainder.is_zero() and len(quotient) == 1
        return Residue(self.ring, quotient, self.signs) if is_exact else None


def from_fe(element: Fe) -> Residue:
    return cast(Residue, element.value)


class Factored(NamedTuple):
    """A residue as sign * content * primitive. Residues that differ only by a factor of a single
    term have the same primitive."""

    sign: Residue  # a product of sign variables
    content: Residue  # a single term
    primitive: Residue


class Ring:
    """Has room for `size` variables. Signs take the last numbers, and so decide order last."""

    def __init__(self, size: int) -> None:
        self._context = fmpz_mod_mpoly_ctx.get(("x", size), modulus=P, ordering="lex")
        self._free = range(size)
        self._signs: dict[object, Residue] = {}
        self._names: dict[str, tuple[Factored, Residue]] = {}
        # The first call of a field routine since a result last had a name. If a formula is wrong,
        # it is most likely the one that starts there.
        self.suspect = 0

    def constant(self, value: int) -> Residue:
        return Residue(self, self._context.constant(value % P))

    def is_sign(self, number: int) -> bool:
        return number >= self._free.stop

    def variable(self, number: int) -> Residue:
        return Residue(self, self._context.gen(number), frozenset([number][: self.is_sign(number)]))

    def unknown(self) -> Residue:
        require(self._free, "it computes no more values than the reference does")
        number, self._free = self._free[0], self._free[1:]
        return self.variable(number)

    def sign(self, bit: object) -> Residue:
        """1 if the bit is clear, and -1 if it is set."""
        if bit not in self._signs:
            require(self._free, "it computes no more values than the reference does")
            number, self._free = self._free[-1], self._free[:-1]
            self._signs[bit] = self.variable(number)
        return self._signs[bit]

    def product(self, factors: Iterable[Residue]) -> Residue:
        result = self.constant(1)
        for factor in factors:
            result *= factor
        return result

    def signs_in(self, x: Residue) -> Residue:
        """The product of the sign variables that occur."""
        return self.product(self.variable(n) for n in x.variables if self.is_sign(n))

    def choose(self, sign: Residue, clear: Residue, if_set: Residue) -> Residue:
        """One of two residues, by the sign of a bit."""
        return (clear + if_set + sign * (clear - if_set)) * pow(2, -1, P)

    def factored(self, x: Residue) -> Factored:
        leading = str(x.polynomial).partition(" + ")[0]
        numbers = map(int, re.findall(r"x(\d+)", leading))
        sign = self.product(self.variable(n) for n in numbers if self.is_sign(n))
        plain = x * sign
        content = plain.polynomial.term_content() * plain.polynomial.leading_coefficient()
        primitive = Residue(self, plain.polynomial / content, plain.signs)
        return Factored(sign, Residue(self, content, plain.signs), primitive)

    def name(self, x: Residue) -> Residue:
        """A single term that is equal to x: a new variable, if need be."""
        if len(named := self.shortened(x)) > 1:
            parts, named = self.factored(x), self.unknown()
            self._names[str(parts.primitive.polynomial)] = parts, named
        return named

    def shortened(self, x: Residue) -> Residue:
        """x itself, written with a name if it is a multiple of something that has one."""
        if len(x) <= 1:
            return x
        parts = self.factored(x)
        if found := self._names.get(str(parts.primitive.polynomial)):
            known, name = found
            if (factor := parts.content.over(known.content)) is not None:
                result = factor * parts.sign * known.sign * name
                signs = frozenset(filter(self.is_sign, result.variables))
                return Residue(self, result.polynomial, signs)
        return x
