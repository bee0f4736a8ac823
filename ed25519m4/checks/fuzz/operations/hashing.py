"""SHA-512: its block kernel, and the hash of a message in pieces."""

import struct

from nacl.bindings import crypto_hash_sha512

from ed25519m4.calls.caller import OUT, Caller
from ed25519m4.calls.draw import Draw
from ed25519m4.calls.values import pieces
from ed25519m4.checks.fuzz.operations.base import Inputs, Operation, Outputs, named, require
from ed25519m4.reference.sha512 import BLOCK_BYTES, ROUND_CONSTANTS

_CONSTANTS = struct.pack("<80Q", *ROUND_CONSTANTS)


def _chain_and_blocks(draw: Draw) -> Inputs:
    count = draw.choice((1, 1, 2, 3))
    return {"chain": draw.number(512), "message": draw.string(count * BLOCK_BYTES)}


def _blocks(call: Caller, chain: int, message: bytes) -> Outputs:
    count = len(message) // BLOCK_BYTES
    require(count)
    return named("chain", call("em4_sha512_blocks", chain, message, count, _CONSTANTS))


def _finish(call: Caller, state: bytes, parts: list[bytes]) -> Outputs:
    for part in parts:
        (state,) = call("ed25519m4_sha512_update", state, part, len(part))
    digest, state = call("ed25519m4_sha512_final", OUT, state)
    return {"digest": digest, "wiped": not any(state)}


def _streamed(call: Caller, message: bytes, cuts: list[int]) -> Outputs:
    (state,) = call("ed25519m4_sha512_init", OUT)
    return _finish(call, state, pieces(message, cuts))


def _resumed(call: Caller, chain: bytes, blocks: int, message: bytes) -> Outputs:
    """Goes on from a state that has absorbed more than any test could feed it."""
    length = (BLOCK_BYTES * blocks).to_bytes(8, "little")
    return _finish(call, chain + length + bytes(BLOCK_BYTES), [message])


def _across_limits(call: Caller, chain: bytes, message: bytes) -> Outputs:
    """The length passes each limit of a narrower count: 2^29 bytes, for one, are 2^32 bits."""
    digests = {}
    for power in 13, 16, 29, 32, 61:
        last_block = 2**power // BLOCK_BYTES - 1
        results = _resumed(call, chain, last_block, message + bytes(BLOCK_BYTES))
        digests[f"digest past 2^{power} bytes"] = results["digest"]
    return digests


OPERATIONS = (
    Operation("em4_sha512_blocks", 10, _chain_and_blocks, _blocks),
    Operation(
        "sha512_streamed",
        8,
        lambda draw: {"message": draw.message(), "cuts": draw.cuts()},
        _streamed,
        lambda message, cuts: {"digest": crypto_hash_sha512(message), "wiped": True},
    ),
    Operation(
        "sha512_resumed",
        3,
        lambda draw: {
            "chain": draw.string(64),
            "blocks": draw.number(56),
            "message": draw.message(),
        },
        _resumed,
    ),
    Operation(
        "sha512_length_carries",
        1,
        lambda draw: {"chain": draw.string(64), "message": draw.message()},
        _across_limits,
    ),
)
