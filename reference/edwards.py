"""The curve -x^2 + y^2 = 1 + d x^2 y^2, in extended twisted Edwards coordinates.

The formulas are those of Hisil, Wong, Carter and Dawson, with the letters of RFC 8032, section
5.1.4. They are complete: they hold for any points of the curve.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from . import scalar
from .counts import record
from .field import ONE, ZERO, Fe, P, invert_all, sqrt_ratio

d = Fe(-121665) / 121666
_2d = 2 * d


@dataclass(frozen=True, eq=False, slots=True)
class Point:
    """(X : Y : Z : T) stands for x = X/Z and y = Y/Z, with xy = T/Z."""

    X: Fe
    Y: Fe
    Z: Fe
    T: Fe

    @classmethod
    def from_affine(cls, x: Fe, y: Fe) -> Point:
        return cls(x, y, ONE, x * y)

    @staticmethod
    def from_bytes(data: bytes) -> Point:
        """Raises ValueError unless this is a point's canonical encoding. Any order will do."""
        return decompress(data)

    @staticmethod
    def from_x25519(key: bytes, sign: int) -> Point:
        """The point of order l that has this X25519 key, and `sign` for the parity of its x."""
        u = Fe.from_bytes(key)
        if bytes(u) != key or sign not in (0, 1):
            raise ValueError("the key must be below p, and the sign 0 or 1")
        y = (u - 1) * (u + 1).inverse_or_zero()
        point = decompress(scalar.encode(y.value | sign << 255))
        if not point.has_prime_order():
            raise ValueError("the key's point does not have order l")
        return point

    @staticmethod
    def double_mul_vartime(a: int | scalar.Scalar, b: int | scalar.Scalar, Q: Point) -> Point:
        """[a]B + [b]Q. The library has a faster call for this, where all three are public."""
        return BASE * a + Q * b

    @property
    def x(self) -> Fe:
        return self.X / self.Z

    @property
    def y(self) -> Fe:
        return self.Y / self.Z

    def affine(self) -> tuple[Fe, Fe]:
        return to_affine([self])[0]

    def __bytes__(self) -> bytes:
        """Compression: y, with the parity of x in bit 255."""
        x, y = self.affine()
        return scalar.encode(y.value | x.is_odd << 255)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Point)
            and self.X * other.Z == other.X * self.Z
            and self.Y * other.Z == other.Y * self.Z
        )

    def __hash__(self) -> int:
        return hash(self.Y.value * pow(self.Z.value, -1, P) % P)  # of y, and not counted

    def __add__(self, other: Point) -> Point:
        if not isinstance(other, Point):
            return NotImplemented
        record("PA")
        A = (self.Y - self.X) * (other.Y - other.X)
        B = (self.Y + self.X) * (other.Y + other.X)
        C = self.T * _2d * other.T
        D = 2 * self.Z * other.Z
        E, F, G, H = B - A, D - C, D + C, B + A
        return Point(E * F, G * H, F * G, E * H)

    def double(self, times: int = 1) -> Point:
        """[2^times] of this point."""
        X, Y, Z, T = self.X, self.Y, self.Z, self.T
        for _ in range(times):
            record("PD")
            A, B, C = X.square(), Y.square(), 2 * Z.square()
            H, G = A + B, A - B
            E, F = H - (X + Y).square(), C + G
            X, Y, Z, T = E * F, G * H, F * G, E * H
        return Point(X, Y, Z, T)

    def __neg__(self) -> Point:
        return Point(-self.X, self.Y, self.Z, -self.T)

    def __sub__(self, other: Point) -> Point:
        return self + -other

    def __mul__(self, k: int | scalar.Scalar) -> Point:
        """Double and add: the definition against which the faster methods are tested."""
        if not isinstance(k, int | scalar.Scalar):
            return NotImplemented
        k = int(k)
        if k < 0:
            return -k * -self
        Q = IDENTITY
        for i in reversed(range(k.bit_length())):
            Q = Q.double()
            if k >> i & 1:
                Q += self
        return Q

    __rmul__ = __mul__

    def scaled(self, factor: Fe) -> Point:
        """The same point in other coordinates, for a factor that is not 0."""
        return Point(factor * self.X, factor * self.Y, factor * self.Z, factor * self.T)

    def is_on_curve(self) -> bool:
        X, Y, Z, T = self.X, self.Y, self.Z, self.T
        return (
            Z != ZERO and X * Y == Z * T and Y.square() - X.square() == Z.square() + d * T.square()
        )

    def has_small_order(self) -> bool:
        return self.double(3) == IDENTITY

    def has_prime_order(self) -> bool:
        return self != IDENTITY and scalar.L * self == IDENTITY


def to_affine(points: Sequence[Point]) -> list[tuple[Fe, Fe]]:
    """The (x, y) of each point, for one inversion in all."""
    inverses = invert_all([point.Z for point in points])
    return [(Q.X * inverse, Q.Y * inverse) for Q, inverse in zip(points, inverses, strict=True)]


def decompress(data: bytes) -> Point:
    """RFC 8032, section 5.1.3. Raises ValueError unless this is a point's canonical encoding."""
    if len(data) != 32:
        raise ValueError(f"a point has 32 bytes, not {len(data)}")
    x_is_odd, y_value = divmod(scalar.decode(data), 2**255)
    if y_value >= P:
        raise ValueError("the encoding is not canonical: y is not below p")
    y = Fe(y_value)
    yy = y.square()
    x = sqrt_ratio(yy - 1, d * yy + 1)
    if x is None:
        raise ValueError("the point is not on the curve")
    if x == 0 and x_is_odd:
        raise ValueError("the encoding is not canonical: x is 0 with its sign bit set")
    return Point.from_affine(x if x.is_odd == x_is_odd else -x, y)


IDENTITY = Point.from_affine(ZERO, ONE)
BASE = decompress(bytes(Fe(4) / 5))
