"""Computing in shares. Whatever the masks, the shares must join to the plain result."""

import struct

from nacl.bindings import crypto_hash_sha512

from ed25519m4.calls.caller import OUT, Caller
from ed25519m4.calls.draw import Draw
from ed25519m4.checks.fuzz.operations.base import Inputs, Operation, Outputs, require
from ed25519m4.reference.field import P
from ed25519m4.reference.keypair import shares
from ed25519m4.reference.protected import randomness, xor
from ed25519m4.reference.scalar import clamp, decode, encode
from ed25519m4.reference.sha512 import INITIAL, ROUND_CONSTANTS

_TABLES = struct.pack("<8Q", *INITIAL), struct.pack("<80Q", *ROUND_CONSTANTS)


def _joined(xor_shares: bytes) -> bytes:
    return xor(xor_shares[:32], xor_shares[32:])


def _terms(draw: Draw) -> Inputs:
    """A chosen sum, such as 0, makes long chains of carries."""
    a, b = draw.number(256), draw.number(256)
    b = (b - a) % 2**256 if draw.chance(0.5) else b
    return {"a": a, "b": b, "mask": draw.number(256), "helpers": draw.number(64)}


def _sum(call: Caller, a: int, b: int, mask: int, helpers: int) -> Outputs:
    (total,) = call("em4_masked_sum", mask << 256, a, b, helpers)
    return {"sum": decode(_joined(total)), "mask": decode(total[32:])}


def _hash(call: Caller, seed: bytes, seed_mask: bytes, masks: bytes, helpers: int) -> Outputs:
    require(len(seed) == len(seed_mask) == 32 and len(masks) == 128)
    hidden = xor(seed, seed_mask) + seed_mask
    (digest,) = call("em4_sha512_masked", masks, hidden, helpers, *_TABLES)
    kept = digest[32:64] + digest[96:] == masks[32:64] + masks[96:]
    return {"digest": _joined(digest[:64]) + _joined(digest[64:]), "masks kept": kept}


def _secret(draw: Draw) -> Inputs:
    """Some are 0, or 0 in one half, or 0 mod p."""
    edges = 0, P, 2 * P, 1 << draw.randrange(256)
    secret = draw.choice(edges) if draw.chance(0.4) else draw.number(256)
    return {"secret": secret, "entropy": draw.entropy()}


def _take_in(call: Caller, secret: int, entropy: bytes) -> Outputs:
    mask = randomness(entropy).mask % 2**256
    masked = secret ^ mask
    (hidden,) = call("em4_xor_shares_load", OUT, masked, mask)
    (is_zero,) = call("em4_xor_shares_are_zero", hidden, entropy)
    scalar, _ = call("em4_clamp_into_shares", OUT, hidden[:32], entropy)
    return {"is zero": is_zero, "shares": scalar}


def _taken_in(secret: int, entropy: bytes) -> Outputs:
    return {
        "is zero": secret == 0,
        "shares": shares(clamp(encode(secret)), randomness(entropy).mask),
    }


def _hand_back(call: Caller, x: int, entropy: bytes) -> Outputs:
    masked = (x + decode(*call("em4_field_mask", OUT, entropy))) % P
    (hidden,) = call("em4_field_to_xor_shares", OUT, masked, entropy)
    return {"x": decode(hidden[:32]) ^ decode(hidden[32:]), "mask": hidden[32:]}


OPERATIONS = (
    Operation(
        "em4_masked_sum",
        40,
        _terms,
        _sum,
        lambda a, b, mask, helpers: {"sum": (a + b) % 2**256, "mask": mask},
        "integers",
    ),
    Operation(
        "em4_sha512_masked",
        3,
        lambda draw: {
            "seed": draw.string(32),
            "seed_mask": draw.string(32),
            "masks": draw.string(128),
            "helpers": draw.number(320),
        },
        _hash,
        lambda seed, **_: {"digest": crypto_hash_sha512(seed), "masks kept": True},
    ),
    Operation("em4_clamp_into_shares", 20, _secret, _take_in, _taken_in, "integers"),
    Operation(
        "em4_field_to_xor_shares",
        20,
        lambda draw: {"x": draw.element(), "entropy": draw.entropy()},
        _hand_back,
        lambda x, entropy: {"x": x % P, "mask": encode(randomness(entropy).mask % 2**256)},
        "integers",
    ),
)
