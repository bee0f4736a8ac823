"""Arithmetic on words and modulo l, the half-size split, blinding, shares and the checksum."""

from ed25519m4.calls.caller import OUT, Caller
from ed25519m4.calls.draw import Draw
from ed25519m4.checks.fuzz.operations.base import (
    MOST_COUNT,
    Inputs,
    Operation,
    Outputs,
    named,
    require,
)
from ed25519m4.reference import checksum
from ed25519m4.reference.keypair import shares
from ed25519m4.reference.scalar import COFACTOR, L, decode


def _words(draw: Draw) -> Inputs:
    count = draw.choice((1, 2, 3, 4, 8, 9, draw.randint(1, 16)))
    return {
        "total": draw.number(32 * count),
        "x": draw.number(32 * count),
        "count": count,
        "factor": draw.number(128),
    }


def _words_muladd(call: Caller, total: int, x: int, count: int, factor: int) -> Outputs:
    require(1 <= count <= MOST_COUNT)
    start, words = total.to_bytes(4 * count, "little"), x.to_bytes(4 * count, "little")
    return {"sum": decode(*call("em4_words_muladd", start + b"\xa5" * 16, words, count, factor))}


def _reduce(call: Caller, wide: int) -> Outputs:
    out, _ = call("em4_scalar_reduce", OUT, wide, same=(1,))
    return {"out": decode(out)}


def _terms(draw: Draw) -> Inputs:
    a, b = draw.around_order(256), draw.around_order(256)
    c = (draw.scalar() - a * b) % L if draw.chance(0.3) else draw.around_order(256)
    return {"a": a, "b": b, "c": c}


def _recode(call: Caller, scalar: int, offset: int) -> Outputs:
    require(scalar < 2**255 and offset < L)
    return {"digits": decode(*call("em4_scalar_recode", OUT, scalar, offset, same=(1,)))}


def _split(call: Caller, k: int) -> Outputs:
    require(k < L)
    negative, *halves = call("em4_split_vartime", OUT, OUT, k)
    rho, delta = map(decode, halves)
    congruent = (rho - (-1) ** negative * delta * k) % (COFACTOR * L) == 0
    if negative in (0, 1) and congruent and delta % 2 and rho <= k:
        return {"split": "valid"}
    return {"split": f"rho {rho:#x}, delta {delta:#x}, returning {negative}"}


def _blind(call: Caller, scalar: int, cofactor_bits: int, entropy: bytes) -> Outputs:
    require(scalar < 2**255 and cofactor_bits <= 3)
    (bare,) = call("em4_shares_of_bare", OUT, scalar)
    both = bare, shares(scalar, decode(entropy[:40]) >> 1)
    blinded = (call("em4_blind_scalar", OUT, x, cofactor_bits, entropy) for x in both)
    return named("blinded blinded_from_shares", (decode(*x) for x in blinded))


def _respond(call: Caller, challenge: int, secret: int, nonce: int, entropy: bytes) -> Outputs:
    require(challenge < L and secret < 2**255)
    held = shares(secret, nonce << 63)
    (out,) = call("em4_response_in_shares", OUT, challenge, held, nonce, entropy, same=(3,))
    return {"out": decode(out)}


def _refresh(call: Caller, secret: int, mask: int, entropy: bytes) -> Outputs:
    """The fresh shares show which bytes of the entropy became the mask."""
    require(secret < 2**256 and mask < 2**319)
    (fresh,) = call("em4_shares_refresh", shares(secret, mask), entropy)
    return {"shares": fresh, "secret": decode(*call("em4_shares_unmask", OUT, fresh))}


def _polynomial(call: Caller, value: int, key: int, message: bytes) -> Outputs:
    count = len(message) // checksum.CHUNK_BYTES
    require(value < 2**131 and key < 2**checksum.KEY_BITS and count)
    (after,) = call("em4_polynomial_absorb", key << 160 | value, message, count)
    value = decode(after[:20])
    return {"value": value % checksum.MODULUS, "in range": value < 2**131, "key": after[20:]}


OPERATIONS = (
    Operation(
        "em4_words_muladd",
        60,
        _words,
        _words_muladd,
        lambda total, x, count, factor: {"sum": total + x * factor},
        "integers",
    ),
    Operation(
        "em4_scalar_reduce",
        60,
        lambda draw: {"wide": draw.around_order(512)},
        _reduce,
        lambda wide: {"out": wide % L},
        "integers",
    ),
    Operation(
        "em4_scalar_muladd",
        40,
        _terms,
        lambda call, a, b, c: {
            "out": decode(*call("em4_scalar_muladd", OUT, a, b, c, same=(1, 2, 3)))
        },
        lambda a, b, c: {"out": (a * b + c) % L},
        "integers",
    ),
    Operation(
        "em4_scalar_recode",
        20,
        lambda draw: {"scalar": draw.around_order(255), "offset": draw.scalar()},
        _recode,
    ),
    Operation(
        "em4_scalar_clamp",
        4,
        lambda draw: {"scalar": draw.number(256)},
        lambda call, scalar: {"scalar": decode(*call("em4_scalar_clamp", scalar))},
    ),
    Operation(
        "em4_split_vartime",
        60,
        lambda draw: {"k": draw.challenge()},
        _split,
        lambda k: {"split": "valid"},
        "its contract",
    ),
    Operation(
        "em4_blinding_lambda",
        8,
        lambda draw: {"entropy": draw.entropy()},
        lambda call, entropy: {"lambda": decode(*call("em4_blinding_lambda", OUT, entropy))},
    ),
    Operation(
        "em4_blind_scalar",
        16,
        lambda draw: {
            "scalar": draw.around_order(255),
            "cofactor_bits": draw.randint(0, 3),
            "entropy": draw.entropy(),
        },
        _blind,
    ),
    Operation(
        "em4_response_in_shares",
        16,
        lambda draw: {
            "challenge": draw.scalar(),
            "secret": draw.around_order(255),
            "nonce": draw.scalar(),
            "entropy": draw.entropy(),
        },
        _respond,
        lambda challenge, secret, nonce, entropy: {"out": (nonce + challenge * secret) % L},
        "integers",
    ),
    Operation(
        "em4_shares_refresh",
        16,
        lambda draw: {
            "secret": draw.number(256),
            "mask": draw.number(319),
            "entropy": draw.entropy(),
        },
        _refresh,
    ),
    Operation(
        "em4_polynomial_absorb",
        100,
        lambda draw: {
            "value": draw.number(131),
            "key": draw.number(checksum.KEY_BITS),
            "message": draw.string(checksum.CHUNK_BYTES * draw.choice((1, 1, 1, 2, 8, 11))),
        },
        _polynomial,
    ),
    # What it wipes is the leakage check's to judge. Here it must return, with its caller intact.
    Operation(
        "em4_wipe_stack",
        4,
        lambda draw: {"lines": draw.randint(0, 64)},
        lambda call, lines: {"results": call("em4_wipe_stack", 32 * lines)},
    ),
)
