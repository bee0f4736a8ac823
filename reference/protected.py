"""Countermeasures against power analysis, with the native core's intermediate values.

Blinding adds r l to a scalar, and randomization scales projective coordinates by lambda: both are
in Owens et al. Signing also hedges its nonce, and splits the secret scalar into two shares.

The range of r. A comb of 384 digits holds numbers below 2^384. With l = 2^252 + c and
c < 1.31 * 2^124, the largest r, which is 2^132 - 32, gives

    r l < 2^384 + 2^132 c - 2^257 < 2^384 - 1.38 * 2^255.

That leaves room for a scalar below 2^255. The comb's digits are half of a sum, so it takes the
paper's 133 bits: the factor there is 2r plus one more random bit, which hides the parity of the
scalar from the halving. Half of the scalar, the offset and up to 2l more is below 2^255 too.
"""

from dataclasses import dataclass

from . import comb, ed25519, ladder, scalar, y_recovery
from .edwards import Point
from .field import ONE, ZERO, Fe
from .scalar import COFACTOR, L
from .x25519 import is_on_curve

ENTROPY_BYTES = 128
BLINDED_BITS = 384


class FaultError(ArithmeticError):
    """A result is not on the curve, so the computation went wrong."""


@dataclass(frozen=True)
class Options:
    """The options of the same names in a profile."""

    comb: tuple[int, int, int] = comb.DEFAULT_SHAPE
    blinded_comb: tuple[int, int, int] = (12, 4, 8)
    ladder: bool = False
    blinding: bool = True
    blinding_bits: int = 132
    randomization: bool = True


DEFAULT_OPTIONS = Options()


@dataclass(frozen=True)
class Randomness:
    """What a call draws from its entropy. Only the helpers share bytes with another value."""

    hedge: bytes  # Z, which is xored into the prefix
    scale: Fe  # lambda: odd and below p, so never 0
    mask: int  # m, which is added to the secret scalar
    factor: int  # r
    parity: int  # the comb blinds with 2r + parity
    helpers: int  # for converting shares: see masking.py


def randomness(entropy: bytes, options: Options = DEFAULT_OPTIONS) -> Randomness:
    if len(entropy) != ENTROPY_BYTES:
        raise ValueError(f"entropy has {ENTROPY_BYTES} bytes, not {len(entropy)}")
    scale = scalar.decode(entropy[32:64])
    factor = scalar.decode(entropy[64:81]) % 2**options.blinding_bits
    return Randomness(
        hedge=entropy[:32],
        scale=Fe(scale % 2**254 | 1) if options.randomization else ONE,
        mask=scalar.decode(entropy[88:]) % 2**319,
        factor=factor - (factor >> 127) if options.blinding else 0,
        parity=entropy[87] & 1,
        helpers=scalar.decode(entropy[32:72]),
    )


def xor(a: bytes, b: bytes) -> bytes:
    return bytes(x ^ y for x, y in zip(a, b, strict=True))


def hedged_opening(prefix: bytes, hedge: bytes, dom: bytes = b"") -> bytes:
    """What the nonce's hash takes before the message. It gives the prefix, whatever the hedge."""
    spread = xor(hedge, xor(hedge[4:] + hedge[:4], hedge[8:] + hedge[:8]))
    return b"em4hedge" + dom + xor(prefix, hedge) + spread


@dataclass(frozen=True)
class Multiplication:
    """`blinded` is what the comb or the ladder reads, and `bits` is how much of it."""

    blinded: int
    bits: int
    point: Point


def multiply_base(e: int, drawn: Randomness, options: Options = DEFAULT_OPTIONS) -> Multiplication:
    """[e]B, for e below 2^255."""
    if options.ladder:
        blinded, bits = e + drawn.factor * L, BLINDED_BITS if options.blinding else 255
        point = y_recovery.multiply_base(blinded, bits, drawn.scale)
    else:
        shape = comb.Shape(*(options.blinded_comb if options.blinding else options.comb))
        blinded, bits = comb.recode(e, shape), shape.digits
        if options.blinding:
            twice = shape.offset + (2 * drawn.factor + drawn.parity) * L + e
            blinded = (twice + L * (twice % 2)) // 2
        point = comb.multiply_digits(comb.base_table(shape), shape, blinded, drawn.scale)
    if not point.is_on_curve():
        raise FaultError("the result is not on the curve")
    return Multiplication(blinded, bits, point)


def keygen(seed: bytes, entropy: bytes, options: Options = DEFAULT_OPTIONS) -> ed25519.KeyPair:
    drawn = randomness(entropy, options)
    return ed25519.keygen(seed, lambda s: multiply_base(s, drawn, options).point)


@dataclass(frozen=True)
class Signing:
    """A signature, and every value on the way to it."""

    hedged_prefix: bytes
    nonce: int
    commitment: Multiplication
    challenge: int
    share: int  # s + mask; the other share is -mask
    masked_sum: int  # nonce + challenge * share
    signature: bytes


def trace_sign(
    key: ed25519.KeyPair,
    message: bytes,
    entropy: bytes,
    options: Options = DEFAULT_OPTIONS,
    dom: bytes = b"",
) -> Signing:
    """Signs as Ed25519 does, but for the nonce, which is hedged."""
    ed25519.check_variant(message, dom)
    drawn = randomness(entropy, options)
    prefix = xor(key.prefix, drawn.hedge)
    nonce = scalar.from_hash(hedged_opening(key.prefix, drawn.hedge, dom) + message)
    commitment = multiply_base(nonce, drawn, options)
    R = bytes(commitment.point)
    k = ed25519.challenge(R, key.public_key, message, dom)
    share = (key.scalar + drawn.mask) % L
    masked_sum = (nonce + k * share) % L
    S = (masked_sum + (L - k) * drawn.mask) % L
    return Signing(prefix, nonce, commitment, k, share, masked_sum, R + scalar.encode(S))


def sign(
    key: ed25519.KeyPair,
    message: bytes,
    entropy: bytes,
    options: Options = DEFAULT_OPTIONS,
    dom: bytes = b"",
) -> bytes:
    return trace_sign(key, message, entropy, options, dom).signature


def blinded_x25519_scalar(
    secret: bytes, drawn: Randomness, options: Options = DEFAULT_OPTIONS
) -> tuple[int, int]:
    """What the ladder reads, and how many bits of it. 8l is the order of the whole curve."""
    bits = BLINDED_BITS + 3 if options.blinding else 255
    return scalar.clamp(secret) + COFACTOR * drawn.factor * L, bits


def x25519(secret: bytes, peer: bytes, entropy: bytes, options: Options = DEFAULT_OPTIONS) -> bytes:
    """Raises ValueError for a peer of small order, or on the twist, whose order is not 8l."""
    drawn, u = randomness(entropy, options), Fe.from_bytes(peer)
    if not is_on_curve(u):
        raise ValueError("the peer is on the twist")
    k, bits = blinded_x25519_scalar(secret, drawn, options)
    (x, z), _ = ladder.multiply(k, u, bits, drawn.scale)
    shared = x * z.inverse_or_zero()
    if shared == ZERO:
        raise ValueError("the peer has small order")
    if not is_on_curve(shared):
        raise FaultError("the result is not on the curve")
    return bytes(shared)
