"""Sound and hard inputs for the calls of ed25519m4_group.h."""

from collections.abc import Callable
from functools import lru_cache

from ed25519m4.backends.reference_group import unpacked
from ed25519m4.backends.reference_kernels import packed
from ed25519m4.backends.reference_streams import Refusal
from ed25519m4.calls import points
from ed25519m4.calls.draw import Draw, square_root
from ed25519m4.calls.signatures import multiple
from ed25519m4.profiles import Comb
from ed25519m4.reference import comb
from ed25519m4.reference.edwards import BASE, Point
from ed25519m4.reference.field import SQRT_MINUS_ONE, Fe, P
from ed25519m4.reference.ristretto import Ristretto
from ed25519m4.reference.scalar import L, decode, encode
from ed25519m4.tables import CombTable
from ed25519m4.tables.standalone import layout_of, shape_of_layout

Drawn = dict[str, int | bytes]

# Making a table is slow, so all are of one point.
TABLE_LOGARITHM = 0x7AB1E
USUAL_LAYOUT = layout_of(comb.DEFAULT_SHAPE, "scanned")
_SHAPES: tuple[Comb, ...] = ((16, 4, 4), (1, 3, 85), (3, 5, 17), (11, 1, 23), (2, 2, 128))

# How two values of an opaque type are compared.
_ENCODERS: dict[str, Callable[[Point], bytes]] = {
    "ed25519m4_point": bytes,
    "ed25519m4_ristretto": lambda point: bytes(Ristretto(point)),
}


def meaning(kind: str, value: bytes) -> bytes:
    """The encoding, for a point or an element, as any coordinates will do. Else the value."""
    try:
        return _ENCODERS[kind](unpacked(value)) if kind in _ENCODERS else value
    except Refusal:
        return value


def honest_point(logarithm: bytes) -> Point:
    return Point.from_bytes(multiple(decode(logarithm) % L))


def honest_element(logarithm: bytes) -> bytes:
    return packed(honest_point(logarithm))


@lru_cache
def table(layout: int) -> bytes:
    """For a layout that must be refused, it is the usual one's."""
    try:
        shape, is_indexed = shape_of_layout(layout)
    except ValueError:
        return table(USUAL_LAYOUT)
    made = CombTable(shape, "indexed" if is_indexed else "scanned", bytes(TABLE_LOGARITHM * BASE))
    return b"".join(word.to_bytes(4, "little") for word in made.values)


# ---- Hard inputs ----


def scalar(draw: Draw) -> bytes:
    """Small multiples of l, and their neighbours, are where the ladder meets the identity."""
    near = draw.randrange(16) * L + draw.randint(-2, 2)
    return encode(near % 2**256 if draw.chance(0.25) else draw.around_order(256))


def wide(draw: Draw) -> bytes:
    if draw.chance(0.5):
        return draw.around_order(512).to_bytes(64, "little")
    return b"".join(encode(draw.element() ^ draw.getrandbits(1) << 255) for _ in range(2))


def _point(draw: Draw, is_ristretto: bool = False) -> Point:
    """Of any order. One that stands for an element is twice a point."""
    if draw.chance(0.35):
        return honest_point(encode(draw.scalar()))
    point = Point.from_affine(*map(Fe, points.any_point(draw)))
    is_a_double = square_root(1 - point.Y.value**2) is not None
    return point.double() if is_ristretto and not is_a_double else point


def _element(draw: Draw, point: Point) -> bytes:
    """In extreme coordinates. Some are damaged, or were never set."""
    x, y = (coordinate.value for coordinate in point.affine())
    numbers = [number % P for number in points.completed(draw, (x, y), (x, y))]
    if draw.chance(0.05):
        numbers[draw.randrange(4)] ^= 1 << draw.choice((255, draw.randrange(256)))
    elif draw.chance(0.05):
        numbers = [draw.choice((number, 0, P)) for number in numbers]
    elif draw.chance(0.05):
        return draw.choice((bytes(128), b"\xff" * 128, draw.randbytes(128)))
    return b"".join(map(encode, numbers))


def operands(names: str, draw: Draw, is_ristretto: bool = False) -> Drawn:
    """Scalars for `a` and `b`, and points for `p` and `q`, which are often related."""
    first = _point(draw, is_ristretto)
    torsion = draw.choice(points.torsion()[:: 2 if is_ristretto else 1])
    related = first, -first, first + Point.from_affine(*map(Fe, torsion))
    second = draw.choice(related) if draw.chance(0.6) else _point(draw, is_ristretto)
    chosen = {"p": first, "q": second}
    return {x: _element(draw, chosen[x]) if x in chosen else scalar(draw) for x in names.split()}


def encoded_point(draw: Draw) -> Drawn:
    others = points.encoding(draw), draw.string(32)
    return {"encoding": bytes(_point(draw)) if draw.chance(0.5) else draw.choice(others)}


def x25519_key_and_sign(draw: Draw) -> Drawn:
    point = _point(draw)
    u = int((point.Z + point.Y) * (point.Z - point.Y).inverse_or_zero())
    key = encode(u + draw.choice((0,) * 8 + (P, 2**255)))
    odd_one = draw.choice((points.montgomery_u(draw), encode(P - 1)))
    return {
        "x25519_public_key": key if draw.chance(0.8) else odd_one,
        "sign": draw.choice((0, 1) * 6 + (2, 128, 2**32 - 1)),
    }


def encoded_element(draw: Draw) -> Drawn:
    s = decode(bytes(Ristretto(_point(draw, is_ristretto=True))))
    wrong = P - s, P + s, s | 1 << 255, P - 1, int(SQRT_MINUS_ONE), draw.element() & ~1
    return {"encoding": encode(s if draw.chance(0.5) else draw.choice(wrong))}


def scalar_and_layout(draw: Draw) -> Drawn:
    """The library's own shape takes another way than the rest."""
    shape = draw.profile.comb if draw.chance(0.4) else draw.choice(_SHAPES)
    layout = layout_of(comb.Shape(*shape), draw.choice(("scanned", "scanned", "indexed")))
    refused = 0, layout & 0x0FFF_FFFF, layout | 0x3000_0000, layout & ~0xF000, layout | 0xFFF
    return {"a": scalar(draw), "layout": draw.choice(refused) if draw.chance(0.1) else layout}
