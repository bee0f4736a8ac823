"""Recognizes the doublings and additions that a kernel performs, in whatever order it does them.

Each product that the code computes is a polynomial in the coordinates of one or two known points.
If it is a coordinate of their double or their sum, as reference/edwards.py computes that, then the
double or the sum becomes a known point too, with new variables for coordinates. Every known point
records which multiples of the inputs it is the sum of. A kernel is right if its output is a known
point with the right record.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from ed25519m4.checks.prove.failure import NotProvedError
from ed25519m4.checks.prove.residues import Residue, Ring, from_fe
from ed25519m4.reference import edwards

# For the name of an input and a set of sign variables: how often the input, times those, is added.
Sum = dict[tuple[object, frozenset[int]], int]


def total(*parts: Sum) -> Sum:
    result: Counter[tuple[object, frozenset[int]]] = Counter()
    for part in parts:
        result.update(part)
    return {key: count for key, count in result.items() if count}


def times(factor: int, x: Sum, signs: frozenset[int] = frozenset()) -> Sum:
    return {(name, others ^ signs): factor * count for (name, others), count in x.items()}


def named(name: object) -> Sum:
    return {(name, frozenset()): 1}


@dataclass(frozen=True, eq=False)
class Known:
    """X, Y, Z and T of a point. Beside what the reference computes from the inputs, they have a
    constant factor, and lambda to the power `scalings`."""

    coordinates: Sequence[Residue]
    value: Sum
    scalings: int = 0

    def reference(self, sign: Residue | int = 1) -> edwards.Point:
        X, Y, Z, T = self.coordinates
        return edwards.Point((X * sign).fe, Y.fe, Z.fe, (T * sign).fe)


class Points:
    """`scale` is lambda, the one variable by which the code may multiply a point's coordinates."""

    def __init__(self, ring: Ring) -> None:
        self._ring = ring
        self._owners: dict[int, Known] = {}
        self.scale = ring.unknown()
        (self._scale_number,) = self.scale.variables

    def add(self, point: Known) -> None:
        for coordinate in point.coordinates:
            for number in coordinate.variables:
                if not self._ring.is_sign(number) and number != self._scale_number:
                    self._owners.setdefault(number, point)

    def affine(self, name: object) -> tuple[Residue, Residue]:
        """A new input, (x, y)."""
        x, y = self._ring.unknown(), self._ring.unknown()
        self.add(Known((x, y, self._ring.constant(1), x * y), named(name)))
        return x, y

    def _points_in(self, x: Residue) -> list[Known]:
        return [*dict.fromkeys(self._owners[n] for n in sorted(x.variables) if n in self._owners)]

    def _power_of_scale(self, factor: Residue | None) -> int | None:
        """k, if the factor is lambda^k times a constant that is not 0."""
        if factor is None or not factor.variables <= {self._scale_number}:
            return None
        return int(factor.polynomial.total_degree())

    def _results(self, x: Residue, sign: Residue) -> Iterator[tuple[edwards.Point, Sum, int]]:
        """What the reference makes of the points in x, of which the first may stand negated."""
        match self._points_in(x):
            case [p]:
                yield p.reference().double(), times(2, p.value), 4 * p.scalings
            case [p, q]:
                for factor in 1, -1:
                    value = total(times(factor, p.value, frozenset(sign.variables)), q.value)
                    result = p.reference(sign * factor) + q.reference()
                    yield result, value, 2 * (p.scalings + q.scalings)

    def recognize(self, x: Residue) -> Residue:
        """x itself, written as a coordinate of a known point if it is one."""
        ring = self._ring
        # Every coordinate of a result has degree 4 or more.
        if len(x) <= 1 or x.polynomial.total_degree() < 4:
            return x
        if (short := ring.shortened(x)) is not x:
            return short
        parts = ring.factored(x)
        for result, value, scalings in self._results(x, ring.signs_in(parts.primitive)):
            coordinates = [from_fe(c) for c in (result.X, result.Y, result.Z, result.T)]
            for other in map(ring.factored, coordinates):
                if other.primitive == parts.primitive:
                    factor = parts.content.over(other.content)
                    power = self._power_of_scale(factor)
                    if factor is not None and power is not None:
                        names = [ring.name(factor * c) for c in coordinates]
                        self.add(Known(names, value, scalings + power))
                        return ring.shortened(x)
        return x

    def identify(self, X: Residue, Y: Residue, Z: Residue, T: Residue) -> Known:
        """The point with these coordinates, which must be a known one, scaled or negated."""
        sign = self._ring.signs_in(X)
        for point, flip in product(self._points_in(Y), (1, -1)):
            x, y, z, t = point.coordinates
            factor = Y.over(y)
            if factor is None or (power := self._power_of_scale(factor)) is None:
                continue
            if [factor * x * sign * flip, factor * z, factor * t * sign * flip] == [X, Z, T]:
                value = times(flip, point.value, frozenset(sign.variables))
                return Known((X, Y, Z, T), value, point.scalings + power)
        claim = "the output follows from the inputs by the reference's doublings and additions"
        raise NotProvedError(claim, self._ring.suspect)

    def identify_completed(self, e: Residue, f: Residue, g: Residue, h: Residue) -> Known:
        return self.identify(*map(self.recognize, (e * f, g * h, f * g, e * h)))
