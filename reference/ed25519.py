"""Ed25519, Ed25519ctx and Ed25519ph (RFC 8032), with libsodium's rules for verification.

`context=` selects Ed25519ctx, and `prehashed=True` Ed25519ph, whose message is the SHA-512 of the
data. Both stand for a `dom`, the RFC's dom2, which opens each hash.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field

from . import comb, scalar, wnaf
from .edwards import Point, decompress
from .scalar import L

BaseMultiplier = Callable[[int], Point]
Equation = Callable[[int, Point, int, Point], bool]

_DOM_OPENING = b"SigEd25519 no Ed25519 collisions"


@dataclass(frozen=True)
class KeyPair:
    """`scalar` is not reduced modulo l. That of a seed is clamped."""

    scalar: int = field(repr=False)
    prefix: bytes = field(repr=False)
    public_key: bytes


def _dom2(prehashed: bool, context: bytes, shortest: int) -> bytes:
    if not shortest <= len(context) <= 255:
        raise ValueError(f"the context must have {shortest} to 255 bytes, not {len(context)}")
    return _DOM_OPENING + bytes([prehashed, len(context)]) + context


def dom_ctx(context: bytes) -> bytes:
    return _dom2(False, context, shortest=1)


def dom_ph(context: bytes = b"") -> bytes:
    return _dom2(True, context, shortest=0)


def check_variant(message: bytes, dom: bytes) -> None:
    """Raises ValueError unless RFC 8032 has a variant with this dom and such a message."""
    context = dom[len(_DOM_OPENING) + 2 :]
    if dom == dom_ph(context[:255]):
        if len(message) != 64:
            raise ValueError(f"Ed25519ph takes a SHA-512 digest of 64 bytes, not {len(message)}")
    elif dom and not (context and dom == dom_ctx(context[:255])):
        raise ValueError("dom is not a context itself: pass context=")


def _dom_of(dom: bytes, context: bytes | None, prehashed: bool) -> bytes:
    if context is None and not prehashed:
        return dom
    if dom:
        raise ValueError("pass either dom, or context= and prehashed=")
    return (dom_ph if prehashed else dom_ctx)(context or b"")


def keygen(seed: bytes, multiply_base: BaseMultiplier = comb.multiply_base) -> KeyPair:
    if len(seed) != 32:
        raise ValueError(f"a seed has 32 bytes, not {len(seed)}")
    h = hashlib.sha512(seed).digest()
    s = scalar.clamp(h[:32])
    return KeyPair(s, h[32:], bytes(multiply_base(s)))


def import_expanded(expanded: bytes, multiply_base: BaseMultiplier = comb.multiply_base) -> KeyPair:
    """The key with this scalar, which is not clamped again, and this prefix."""
    if len(expanded) != 64:
        raise ValueError(f"an expanded key has 64 bytes, not {len(expanded)}")
    s, prefix = scalar.decode(expanded[:32]), expanded[32:]
    if s % L == 0:
        raise ValueError("the scalar is 0 modulo l")
    public_key = bytes(multiply_base(s % L))
    if prefix in (bytes(32), public_key):
        raise ValueError("the prefix is no secret, so a signature would reveal the scalar")
    if prefix == keygen(expanded[:32], multiply_base).public_key:
        raise ValueError("this is a seed and its public key, so a signature would reveal the seed")
    if expanded[:32] == keygen(prefix, multiply_base).public_key:
        raise ValueError("this is a public key and its seed, so the scalar would be public")
    return KeyPair(s, prefix, public_key)


def challenge(R: bytes, public_key: bytes, message: bytes, dom: bytes = b"") -> int:
    return scalar.from_hash(dom + R + public_key + message)


def sign(
    key: KeyPair,
    message: bytes,
    dom: bytes = b"",
    multiply_base: BaseMultiplier = comb.multiply_base,
    *,
    context: bytes | None = None,
    prehashed: bool = False,
) -> bytes:
    dom = _dom_of(dom, context, prehashed)
    check_variant(message, dom)
    r = scalar.from_hash(dom + key.prefix + message)
    R = bytes(multiply_base(r))
    k = challenge(R, key.public_key, message, dom)
    return R + scalar.encode((r + k * key.scalar) % L)


def plain_equation(S: int, R: Point, k: int, A: Point) -> bool:
    """Whether [S]B = R + [k]A, by one double-scalar multiplication."""
    return wnaf.double_multiply(S, -k, A) == R


def verify(
    signature: bytes,
    public_key: bytes,
    message: bytes,
    dom: bytes = b"",
    equation: Equation = plain_equation,
    *,
    context: bytes | None = None,
    prehashed: bool = False,
) -> bool:
    """Accepts when S < l, A and R are canonical and not of small order, and the equation holds.

    There is no cofactor in the equation, and k is reduced modulo l. Both matter when A or R has a
    component of small order.
    """
    dom = _dom_of(dom, context, prehashed)
    check_variant(message, dom)
    if len(signature) != 64:
        return False
    try:
        A, R = decompress(public_key), decompress(signature[:32])
    except ValueError:
        return False
    S = scalar.decode(signature[32:])
    if S >= L or A.has_small_order() or R.has_small_order():
        return False
    return equation(S, R, challenge(signature[:32], public_key, message, dom), A)


def checked_public_key(public_key: bytes) -> Point:
    """The key's point. Raises ValueError unless it has order l, as every honest key's has."""
    A = decompress(public_key)
    if A.has_small_order():
        raise ValueError("the point has small order")
    if not A.has_prime_order():
        raise ValueError("the point is outside the prime-order subgroup")
    return A
