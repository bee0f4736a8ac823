"""Signatures that are honest, damaged, or crafted to sit on the edge of a verification rule."""

import hashlib
from functools import lru_cache

from nacl import bindings as sodium

from ed25519m4.calls import points
from ed25519m4.calls.draw import Draw
from ed25519m4.reference import ed25519, keypair, wnaf
from ed25519m4.reference.edwards import decompress
from ed25519m4.reference.scalar import L, clamp, decode, encode
from ed25519m4.tables import prepared_key_bytes

# Preparing a key takes as long as hundreds of cases, so a few serve them all.
_PREPARED_SECRETS = (1, L - 1, L // 3, L // 7)


def key_pair(seed: bytes, entropy: bytes | None = None) -> bytes:
    """An ed25519m4_keypair, made without the library. With entropy, it has random shares."""
    digest = hashlib.sha512(seed).digest()
    public_key, _ = sodium.crypto_sign_seed_keypair(seed)
    return keypair.pack(ed25519.KeyPair(clamp(digest[:32]), digest[32:], public_key), entropy)


def multiple(scalar: int, torsion: int = 0) -> bytes:
    """The encoding of [scalar]B + [torsion]T, for a T of order 8."""
    small = points.compressed(points.torsion()[torsion % 8])
    if scalar % L == 0:
        return small
    point = sodium.crypto_scalarmult_ed25519_base_noclamp(encode(scalar % L))
    return sodium.crypto_core_ed25519_add(point, small) if torsion else point


@lru_cache(maxsize=16)
def _prepared(public_key: bytes) -> bytes:
    return prepared_key_bytes(public_key)


def prepared_key(public_key: bytes, layout_error: int = 0) -> bytes:
    """An ed25519m4_prepared_key, with the bits of `layout_error` flipped in its layout."""
    key = _prepared(public_key)
    return (decode(key[:4]) ^ layout_error).to_bytes(4, "little") + key[4:]


def layout_error(draw: Draw) -> int:
    return 1 << draw.randrange(32) if draw.chance(0.1) else 0


def public_key(draw: Draw) -> bytes:
    if draw.chance(0.4):
        return points.encoding(draw)
    return multiple(draw.scalar(), draw.choice((0, draw.randrange(8))))


def _flip(draw: Draw, data: bytes) -> bytes:
    if not data:
        return b"\0"
    return (decode(data) ^ 1 << draw.randrange(8 * len(data))).to_bytes(len(data), "little")


def _secret(draw: Draw, prepared: bool) -> tuple[int, int]:
    """A key's logarithm, and its component of small order."""
    if prepared:
        return draw.choice(_PREPARED_SECRETS), 0
    return draw.scalar(), draw.randrange(8) if draw.chance(0.3) else 0


def _maybe_damaged(draw: Draw, signature: bytes) -> bytes:
    R, S = signature[:32], decode(signature[32:])
    style = draw.random()
    if style < 0.06:
        return _flip(draw, signature)
    if style < 0.12:
        return R + encode(S + draw.randint(1, 14) * L)
    if style < 0.15:
        return R + encode(draw.choice((-S % L, draw.around_order(256))))
    if style < 0.18:
        return draw.choice((points.encoding(draw), encode(decode(R) ^ 1 << 255))) + encode(S)
    return signature


def signed(
    draw: Draw, dom: bytes = b"", *, prehashed: bool = False, prepared: bool = False
) -> dict[str, bytes]:
    """S = r + ks, whatever A and R are. About half are valid."""
    s, key_torsion = _secret(draw, prepared)
    r, torsion = draw.scalar(), draw.randrange(8) if key_torsion or draw.chance(0.1) else 0
    A, R = multiple(s, key_torsion), multiple(r, torsion)
    if not prepared and draw.chance(0.05):
        A, s = points.encoding(draw), 0
    # With components of small order, the equation holds for one message in eight, or for none.
    for _ in range(8):
        message = draw.message()
        k = ed25519.challenge(R, A, hashlib.sha512(message).digest() if prehashed else message, dom)
        if (torsion + k * key_torsion) % 8 == 0:
            break
    return {
        "signature": _maybe_damaged(draw, R + encode((r + k * s) % L)),
        "public_key": _flip(draw, A) if not prepared and draw.chance(0.03) else A,
        "message": _flip(draw, message) if draw.chance(0.05) else message,
    }


def solved(draw: Draw, *, prepared: bool = False) -> dict[str, bytes | int]:
    """A signature for a chosen k and S, which no hash would give: R is solved for."""
    k, S = draw.challenge(), draw.scalar()
    if not prepared and draw.chance(0.2):
        A = points.compressed(points.any_point(draw))
        R = bytes(wnaf.double_multiply(S, -k, decompress(A)))
    else:
        s, torsion = _secret(draw, prepared)
        error = draw.randrange(8) if draw.chance(0.25) else 0
        A, R = multiple(s, torsion), multiple(S - k * s, error - k * torsion)
    return {"signature": _maybe_damaged(draw, R + encode(S)), "public_key": A, "k": k}
