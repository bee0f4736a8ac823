"""Inputs so long that a count of them overflows 8 and 16 bits.

A loop whose count is loaded by LDRH, or kept in a uint16_t, is right for every short input. Each
operation here passes one count that is just past such a limit. A case holds only a `seed` and that
`count`, from which its input is made, so it stays small and shrinks quickly.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from hashlib import shake_128

from ed25519m4.backends import BACKENDS
from ed25519m4.backends.codes import PLAIN
from ed25519m4.calls.caller import OUT, Caller
from ed25519m4.calls.draw import Draw
from ed25519m4.calls.signatures import key_pair, multiple
from ed25519m4.checks.fuzz.operations import (
    curve,
    hashing,
    public,
    scalars,
    signing,
    streams,
    verification,
)
from ed25519m4.checks.fuzz.operations.base import Inputs, Operation, Outputs, Value, require
from ed25519m4.checks.fuzz.operations.field import residue
from ed25519m4.reference import ed25519
from ed25519m4.reference.checksum import CHUNK_BYTES
from ed25519m4.reference.edwards import BASE, to_affine
from ed25519m4.reference.field import P
from ed25519m4.reference.protected import ENTROPY_BYTES
from ed25519m4.reference.scalar import L, decode, encode
from ed25519m4.reference.sha512 import BLOCK_BYTES

# Makes the inputs of a short operation from a seed and a count.
_Maker = Callable[[int, int], Inputs]

_SHORT = {
    operation.name: operation
    for module in (curve, hashing, public, scalars, signing, streams, verification)
    for operation in module.OPERATIONS
}
# Python's counts cannot overflow, and the reference takes a quarter of a minute for 2^16 blocks.
_NATIVE = tuple(name for name in BACKENDS if name != "reference")
_CONTEXT = b"long"


@lru_cache(maxsize=4)
def _bytes(seed: int, length: int) -> bytes:
    return shake_128(hex(seed).encode()).digest(length)


def _long(
    name: str,
    run: Callable[..., Outputs],
    expect: Callable[[int, int], Outputs | None],
    oracle: str,
    limit: int = 2**16,
    unit: int = 1,
) -> Operation:
    """The count makes a few more than `limit` groups of `unit`, such as blocks of 128 bytes."""

    def generate(draw: Draw) -> Inputs:
        # A count that is cut to 8 bits is then never 0, from which a loop could wrap and be right.
        groups = limit + draw.randint(3, 250)
        return {"seed": draw.getrandbits(32), "count": unit * groups + draw.randrange(unit)}

    def within_limit(seed: int, count: int) -> Outputs | None:
        require(1 <= count <= unit * (limit + 256))
        return expect(seed, count)

    return Operation(name, 1, generate, run, within_limit, oracle, long=True, backends=_NATIVE)


def _lengthened(
    name: str, inputs: _Maker, suffix: str = "long", limit: int = 2**16, unit: int = 1
) -> Operation:
    """The short operation `name`, on long inputs."""
    short = _SHORT[name]
    long = _long(
        f"{name}_{suffix}",
        lambda call, seed, count: short.run(call, **inputs(seed, count)),
        lambda seed, count: short.expect(**inputs(seed, count)) if short.expect else None,
        short.oracle,
        limit,
        unit,
    )
    return replace(long, backends=tuple(x for x in long.backends if x in short.backends))


def _to_hash(**others: Value) -> _Maker:
    return lambda seed, count: {"message": _bytes(seed, count), **others}


def _to_sign(**others: Value) -> _Maker:
    return lambda seed, count: {"seed": _bytes(seed, 32), "message": _bytes(seed, count), **others}


def _to_verify(dom: bytes = b"", **others: Value) -> _Maker:
    """The signature is valid, as a wrong hash shows in no other. The secret scalar is 1."""

    def inputs(seed: int, count: int) -> Inputs:
        nonce, message = 1 + seed, _bytes(seed, count)
        R, A = multiple(nonce), multiple(1)
        S = (nonce + ed25519.challenge(R, A, message, dom)) % L
        return {"signature": R + encode(S), "public_key": A, "message": message, **others}

    return inputs


_MESSAGES = {
    "sha512": _to_hash(),
    "sha512_streamed": _to_hash(cuts=[1]),
    "sign": _to_sign(),
    "sign_segments": _to_sign(cuts=[1]),
    "sign_ctx": _to_sign(context=_CONTEXT),
    "sign_protected": _to_sign(entropy=bytes(range(ENTROPY_BYTES))),
    "sign_general": _to_sign(
        variant=PLAIN,
        context=b"",
        cuts=[1],
        second_cuts=[],
        protected=0,
        entropy=bytes(ENTROPY_BYTES),
        mistake=streams.NONE,
        bit=0,
    ),
    "em4_sign_immutable": _to_sign(context=b""),
    "verify": _to_verify(),
    "verify_protected": _to_verify(),
    "verify_prepared": _to_verify(layout_error=0),
    "verify_streamed": _to_verify(cuts=[1]),
    "verify_ctx": _to_verify(ed25519.dom_ctx(_CONTEXT), context=_CONTEXT),
    "xeddsa_sign": lambda seed, count: _to_hash(secret=_bytes(seed, 32), random=bytes(64))(
        seed, count
    ),
    "xeddsa_verify": _to_verify(public_key=encode(9)),  # the base point's u
}


def _many_blocks(name: str) -> Operation:
    return _lengthened(name, _MESSAGES[name], "many_blocks", unit=BLOCK_BYTES)


def _many_segments(call: Caller, seed: int, count: int) -> Outputs:
    """All but the first and the last are empty, and none is placed: that would take seconds."""
    parts = [_bytes(seed, 64), *[b""] * (count - 2), _bytes(seed, 32)][:count]
    signature = bytearray(64)
    call.backend.call("ed25519m4_sign_segments", signature, key_pair(bytes(32)), parts, count)
    return {"signature": bytes(signature)}


def _squarings(call: Caller, seed: int, count: int) -> Outputs:
    return {"out mod p": residue(*call("em4_fe_square", OUT, (2 + seed) % P, count))}


def _words(call: Caller, seed: int, count: int) -> Outputs:
    """The sum starts as x, and only its digest is shown."""
    x = _bytes(seed, 4 * count)
    (total,) = call("em4_words_muladd", x + bytes(16), x, count, seed % 2**128)
    return {"digest of sum": shake_128(total).digest(16)}


def _sum_of_words(seed: int, count: int) -> Outputs:
    total = decode(_bytes(seed, 4 * count)) * (1 + seed % 2**128)
    return {"digest of sum": shake_128(total.to_bytes(4 * count + 16, "little")).digest(16)}


def _chunks(seed: int, count: int) -> Inputs:
    return {"value": 1, "key": 2 + seed, "message": _bytes(seed, CHUNK_BYTES * count)}


def _steps(seed: int, count: int) -> Inputs:
    """Only the last step does anything: it doubles the base point."""
    ((x, y),) = to_affine([BASE])
    steps = [0] * (count - 1) + [1 + seed % 15]
    return {
        "point": [x.value, 1, 1, y.value],
        "steps": steps,
        "base": [0],
        "key": [0],
        "skipped": 0,
    }


def _rungs(seed: int, count: int) -> Inputs:
    return {"u": 9, "scale": 2, "k": decode(_bytes(seed, 64)), "bits": count}


OPERATIONS = (
    _long(
        "em4_fe_square_long",
        _squarings,
        lambda seed, count: {"out mod p": pow(2 + seed, pow(2, count, P - 1), P)},
        "integers",
    ),
    _long("em4_words_muladd_long", _words, _sum_of_words, "integers"),
    _lengthened("em4_polynomial_absorb", _chunks),
    _lengthened("em4_point_walk_vartime", _steps),
    # No scalar has more than 512 bits, even when it is blinded.
    _lengthened("em4_ladder", _rungs, limit=2**8),
    # 2^16 bytes are also more than 2^8 blocks.
    *(_lengthened(name, inputs) for name, inputs in _MESSAGES.items()),
    _long("sign_many_segments", _many_segments, lambda seed, count: None, "the reference"),
    # The whole hash passes its count of blocks on to the kernel.
    _many_blocks("sha512"),
    # These add only C to that, and the host runs the same C in a small part of the time.
    *(
        replace(_many_blocks(name), backends=("host",))
        for name in ("sha512_streamed", "sign", "verify")
    ),
)
