"""ristretto255, a group of order l, with the names of RFC 9496, section 4.

An element is a set of four points of the curve that differ by points of order 1, 2 or 4. Any one of
them stands for it, and the encoding is the same for all four.
"""

from __future__ import annotations

from dataclasses import dataclass

from . import edwards, scalar
from .edwards import Point, d
from .field import ONE, SQRT_MINUS_ONE, ZERO, Fe, P, sqrt_ratio

INVSQRT_A_MINUS_D = (1 / (-1 - d)).sqrt()
SQRT_AD_MINUS_ONE = -(-d - 1).sqrt()
ONE_MINUS_D_SQ = 1 - d**2
D_MINUS_ONE_SQ = (d - 1) ** 2


def _abs(x: Fe) -> Fe:
    return -x if x.is_odd else x


def sqrt_ratio_m1(u: Fe, v: Fe) -> tuple[bool, Fe]:
    """Whether u/v has a root, and that root, or else the root of sqrt(-1) u/v, or else 0."""
    if (root := sqrt_ratio(u, v)) is not None:
        return True, _abs(root)
    return False, _abs(sqrt_ratio(SQRT_MINUS_ONE * u, v) or ZERO)


def _map(t: Fe) -> Point:
    r = SQRT_MINUS_ONE * t**2
    u = (r + 1) * ONE_MINUS_D_SQ
    v = (-1 - r * d) * (r + d)
    was_square, s = sqrt_ratio_m1(u, v)
    s, c = (s, -ONE) if was_square else (-_abs(s * t), r)
    N = c * (r - 1) * D_MINUS_ONE_SQ - v
    w0, w1, w2, w3 = 2 * s * v, N * SQRT_AD_MINUS_ONE, 1 - s**2, 1 + s**2
    return Point(w0 * w3, w2 * w1, w1 * w3, w0 * w2)


@dataclass(frozen=True, eq=False, slots=True)
class Ristretto:
    """`point` is one that stands for the element, and is twice some point of the curve."""

    point: Point

    @classmethod
    def from_bytes(cls, data: bytes) -> Ristretto:
        """Raises ValueError unless this is an element's encoding. The identity's is 32 zeros."""
        if len(data) != 32:
            raise ValueError(f"an element has 32 bytes, not {len(data)}")
        s = Fe(scalar.decode(data))
        if scalar.decode(data) >= P or s.is_odd:
            raise ValueError("the encoding is not canonical: s is odd, or not below p")
        u1, u2 = 1 - s**2, 1 + s**2
        v = -d * u1**2 - u2**2
        was_square, invsqrt = sqrt_ratio_m1(ONE, v * u2**2)
        den_x = invsqrt * u2
        den_y = invsqrt * den_x * v
        x, y = _abs(2 * s * den_x), u1 * den_y
        if not was_square or (x * y).is_odd or y == 0:
            raise ValueError("no element has this encoding")
        return cls(Point.from_affine(x, y))

    @classmethod
    def from_uniform(cls, data: bytes) -> Ristretto:
        """The element that the RFC derives from 64 uniform bytes."""
        if len(data) != 64:
            raise ValueError(f"it takes 64 uniform bytes, not {len(data)}")
        return cls(_map(Fe.from_bytes(data[:32])) + _map(Fe.from_bytes(data[32:])))

    def __bytes__(self) -> bytes:
        x, y, z, t = self.point.X, self.point.Y, self.point.Z, self.point.T
        u1, u2 = (z + y) * (z - y), x * y
        _, invsqrt = sqrt_ratio_m1(ONE, u1 * u2**2)
        den1, den2 = invsqrt * u1, invsqrt * u2
        z_inv, den_inv = den1 * den2 * t, den2
        if (t * z_inv).is_odd:
            x, y, den_inv = y * SQRT_MINUS_ONE, x * SQRT_MINUS_ONE, den1 * INVSQRT_A_MINUS_D
        if (x * z_inv).is_odd:
            y = -y
        return bytes(_abs(den_inv * (z - y)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Ristretto):
            return NotImplemented
        a, b = self.point, other.point
        return a.X * b.Y == a.Y * b.X or a.Y * b.Y == a.X * b.X

    def __hash__(self) -> int:
        return hash(bytes(self))

    def __add__(self, other: Ristretto) -> Ristretto:
        if not isinstance(other, Ristretto):
            return NotImplemented
        return Ristretto(self.point + other.point)

    def __neg__(self) -> Ristretto:
        return Ristretto(-self.point)

    def __sub__(self, other: Ristretto) -> Ristretto:
        return self + -other

    def __mul__(self, k: int | scalar.Scalar) -> Ristretto:
        return Ristretto(self.point * k) if isinstance(k, int | scalar.Scalar) else NotImplemented

    __rmul__ = __mul__


RISTRETTO_IDENTITY = Ristretto(edwards.IDENTITY)
RISTRETTO_BASE = Ristretto(edwards.BASE)
