"""Verification from a given challenge, and of a message in pieces."""

from ed25519m4.backends.codes import ERROR_PUBLIC_KEY, ERROR_SIGNATURE, VERIFIED
from ed25519m4.calls import signatures
from ed25519m4.calls.caller import OUT, Caller
from ed25519m4.calls.draw import Draw
from ed25519m4.calls.oracles import sodium_verdict
from ed25519m4.calls.signatures import prepared_key, signed
from ed25519m4.calls.values import pieces
from ed25519m4.checks.fuzz.operations.base import Inputs, Operation, Outputs, named, require
from ed25519m4.reference.scalar import L


def _streamed(
    call: Caller, cuts: list[int], prepared_from: bytes | None = None, **case: bytes
) -> Outputs:
    (verifier,) = call("ed25519m4_verify_init", OUT, case["signature"], case["public_key"])
    for part in pieces(case["message"], cuts):
        (verifier,) = call("ed25519m4_verify_update", verifier, part, len(part))
    if prepared_from:
        key = prepared_key(prepared_from)
        status, verifier = call("ed25519m4_verify_final_prepared", verifier, key)
        again, _ = call("ed25519m4_verify_final_prepared", verifier, key)
    else:
        status, verifier = call("ed25519m4_verify_final", verifier)
        again, _ = call("ed25519m4_verify_final", verifier)
    wiped = not any(verifier.replace(VERIFIED.to_bytes(4, "little"), b"", status == 0))
    return {"status": status, "wiped": wiped, "again": again}


def _sodium_streamed(cuts: list[int], prepared_from: bytes | None = None, **case: bytes) -> Outputs:
    matches = prepared_from in (None, case["public_key"])
    status = sodium_verdict(**case) if matches else ERROR_PUBLIC_KEY
    again = ERROR_PUBLIC_KEY if prepared_from else ERROR_SIGNATURE
    return {"status": status, "wiped": True, "again": again}


def _streamed_prepared_inputs(draw: Draw) -> Inputs:
    case = signed(draw, prepared=True)
    key = signatures.multiple(1) if draw.chance(0.2) else case["public_key"]
    return {**case, "cuts": draw.cuts(), "prepared_from": key}


def _reduced(call: Caller, signature: bytes, public_key: bytes, k: int) -> Outputs:
    require(k < L)
    R, S = signature[:32], signature[32:]
    return named("status", call("em4_verify_reduced", R, S, public_key, k))


def _reduced_prepared(call: Caller, signature: bytes, public_key: bytes, k: int) -> Outputs:
    require(k < L)
    R, S, key = signature[:32], signature[32:], prepared_key(public_key)
    return named("status", call("em4_verify_reduced_prepared", R, S, key, k))


OPERATIONS = (
    Operation("em4_verify_reduced", 8, signatures.solved, _reduced),
    Operation(
        "em4_verify_reduced_prepared",
        2,
        lambda draw: signatures.solved(draw, prepared=True),
        _reduced_prepared,
    ),
    Operation(
        "verify_streamed",
        3,
        lambda draw: {**signed(draw), "cuts": draw.cuts()},
        _streamed,
        _sodium_streamed,
    ),
    Operation(
        "verify_streamed_prepared", 3, _streamed_prepared_inputs, _streamed, _sodium_streamed
    ),
)
