"""Points of the curve, in coordinates that push the values inside a formula to extremes.

A kernel may return any coordinates of the right point, so its inputs must be on the curve. What
remains free is the choice of points, and a scale for each fraction. Those are solved for, so that
a chosen intermediate value of the standard formulas lands on an extreme one.
"""

from functools import cache

from ed25519m4.calls.draw import Draw, quotient, square_root
from ed25519m4.reference import edwards
from ed25519m4.reference.edge_cases import small_order_points
from ed25519m4.reference.field import P
from ed25519m4.reference.scalar import encode

Affine = tuple[int, int]

_D = edwards.d.value
_HALF = (P + 1) // 2


@cache
def torsion() -> list[Affine]:
    """[0]T to [7]T, for a T of order 8."""
    return [(x.value, y.value) for x, y in edwards.to_affine(small_order_points())]


def compressed(point: Affine) -> bytes:
    x, y = point
    return encode(y | x % 2 << 255)


def any_point(draw: Draw) -> Affine:
    """Of small order, or with one extreme coordinate."""
    if draw.chance(0.3):
        return draw.choice(torsion())
    while True:
        given = draw.element() % P
        square = given * given
        if draw.chance(0.5):
            x = square_root(quotient(square - 1, _D * square + 1))
            if x is not None:
                return draw.choice((x, -x % P)), given
        elif (y := square_root(quotient(1 + square, 1 - _D * square))) is not None:
            return given, draw.choice((y, -y % P))


def _steer(draw: Draw, *values: int) -> int:
    """A scale that makes one of the values extreme."""
    return quotient(draw.unit(), draw.choice(values)) or draw.unit()


def completed(draw: Draw, point: Affine, entry: Affine) -> list[int]:
    """(e, f, g, h), for a point that is doubled next, or added to `entry`."""
    (x, y), (u, v) = point, entry
    g, f = _steer(draw, 1, x), _steer(draw, 1, y)
    style = draw.random()
    if style < 0.3:
        f = quotient(_steer(draw, 1, x, y, x * y, y + x, y - x), g)
    elif style < 0.5:
        xx, yy = x * x, y * y
        scale = _steer(draw, 1, 2, xx, yy, (x + y) ** 2, 2 * x * y, yy + xx, yy - xx, 2 - yy + xx)
        f = quotient(square_root(scale) or 1, g)
    elif style < 0.7:
        a, b, c = (y - x) * (v - u) * _HALF, (y + x) * (v + u) * _HALF, _D * x * y * u * v
        f = quotient(_steer(draw, a, b, c, b - a, b + a, 1 - c, 1 + c), g)
    return [draw.spelling(value) for value in (x * g, f, g, y * f)]


def affine_entry(draw: Draw, point: Affine, scale: int = 1) -> list[int]:
    x, y = point
    return [draw.spelling(scale * part) for part in ((y + x) * _HALF, (y - x) * _HALF, _D * x * y)]


def cached_entry(draw: Draw, point: Affine, other: list[int]) -> list[int]:
    """An em4_cached_entry that will be added to the completed point `other`."""
    (u, v), (e, f, g, h) = point, other
    parts = ((v + u) * _HALF, (v - u) * _HALF, _D * u * v, 1)
    factors = (g * h + e * f, g * h - e * f, e * h, f * g)
    b, a, c, d = (part * factor for part, factor in zip(parts, factors, strict=True))
    scale = _steer(draw, *parts, a, b, c, d, b - a, b + a, d - c, d + c)
    return [*affine_entry(draw, point, scale), draw.spelling(scale)]


def encoding(draw: Draw) -> bytes:
    """32 bytes that may be a point of any order, a point spelt wrongly, or no point."""
    if draw.chance(0.5):
        return compressed(any_point(draw))
    y = draw.choice((P + draw.randrange(19), 1, P - 1, draw.element() % 2**255))
    return encode(y | draw.getrandbits(1) << 255)


def montgomery_u(draw: Draw) -> bytes:
    """A peer's key: on the curve or its twist, of small order, or not reduced."""
    _, y = any_point(draw)
    u = draw.spelling(quotient(1 + y, 1 - y)) if draw.chance(0.5) else draw.element()
    return encode(u % 2**255 | draw.getrandbits(1) << 255)
