"""Every way to verify, and the check of a public key."""

from collections.abc import Callable

from nacl import bindings as sodium
from nacl.exceptions import BadSignatureError

from ed25519m4.backends.codes import ERROR_PUBLIC_KEY, ERROR_SIGNATURE, VERIFIED
from ed25519m4.fuzz import signatures
from ed25519m4.fuzz.caller import OUT, Caller
from ed25519m4.fuzz.draw import Draw
from ed25519m4.fuzz.operations.base import Inputs, Operation, Outputs, named, pieces, require
from ed25519m4.fuzz.signatures import prepared_key, signed
from ed25519m4.reference import ed25519
from ed25519m4.reference.scalar import L


def _verdict(verify: Callable[[], object]) -> int:
    try:
        verify()
    except BadSignatureError:
        return ERROR_SIGNATURE
    return 0


def sodium_verdict(signature: bytes, public_key: bytes, message: bytes) -> int:
    return _verdict(lambda: sodium.crypto_sign_open(signature + message, public_key))


def _verify(call: Caller, signature: bytes, public_key: bytes, message: bytes) -> Outputs:
    return named("status", call("ed25519m4_verify", signature, public_key, message, len(message)))


def _verify_protected(call: Caller, signature: bytes, public_key: bytes, message: bytes) -> Outputs:
    (word,) = call("ed25519m4_verify_protected", signature, public_key, message, len(message))
    return {"status": {VERIFIED: 0, 0: ERROR_SIGNATURE}.get(word, f"the verdict {word:#x}")}


def _verify_prepared(
    call: Caller, signature: bytes, public_key: bytes, message: bytes, layout_error: int
) -> Outputs:
    key = prepared_key(public_key, layout_error)
    return named("status", call("ed25519m4_verify_prepared", signature, key, message, len(message)))


def _prepared_inputs(draw: Draw) -> Inputs:
    return {**signed(draw, prepared=True), "layout_error": signatures.layout_error(draw)}


def _streamed(
    call: Caller, cuts: list[int], prepared_from: bytes | None = None, **case: bytes
) -> Outputs:
    (verifier,) = call("ed25519m4_verify_init", OUT, case["signature"], case["public_key"])
    for part in pieces(case["message"], cuts):
        (verifier,) = call("ed25519m4_verify_update", verifier, part, len(part))
    if prepared_from:
        key = prepared_key(prepared_from)
        status, verifier = call("ed25519m4_verify_final_prepared", verifier, key)
    else:
        status, verifier = call("ed25519m4_verify_final", verifier)
    again, _ = call("ed25519m4_verify_final", verifier)
    wiped = not any(verifier.replace(VERIFIED.to_bytes(4, "little"), b"", status == 0))
    return {"status": status, "wiped": wiped, "again": again}


def _sodium_streamed(cuts: list[int], prepared_from: bytes | None = None, **case: bytes) -> Outputs:
    matches = prepared_from in (None, case["public_key"])
    status = sodium_verdict(**case) if matches else ERROR_PUBLIC_KEY
    return {"status": status, "wiped": True, "again": ERROR_SIGNATURE}


def _streamed_prepared_inputs(draw: Draw) -> Inputs:
    case = signed(draw, prepared=True)
    key = signatures.multiple(1) if draw.chance(0.2) else case["public_key"]
    return {**case, "cuts": draw.cuts(), "prepared_from": key}


def _with_context(draw: Draw, prehashed: bool) -> Inputs:
    context = draw.context()
    dom = ed25519.dom_ph(context[:255]) if prehashed else ed25519.dom_ctx(context[:255] or b"\0")
    if draw.chance(0.1):
        dom = draw.choice((b"", ed25519.dom_ph(), ed25519.dom_ctx(b"other")))
    return {**signed(draw, dom, prehashed=prehashed), "context": context}


def _verify_ctx(
    call: Caller, signature: bytes, public_key: bytes, message: bytes, context: bytes
) -> Outputs:
    arguments = (message, len(message), context, len(context))
    return named("status", call("ed25519m4_verify_ctx", signature, public_key, *arguments))


def _verify_ph(
    call: Caller, signature: bytes, public_key: bytes, message: bytes, context: bytes
) -> Outputs:
    arguments = (sodium.crypto_hash_sha512(message), context, len(context))
    return named("status", call("ed25519m4_verify_ph", signature, public_key, *arguments))


def _sodium_ph(
    signature: bytes, public_key: bytes, message: bytes, context: bytes
) -> Outputs | None:
    if context:
        return None
    state = sodium.crypto_sign_ed25519ph_state()
    sodium.crypto_sign_ed25519ph_update(state, message)
    finish = sodium.crypto_sign_ed25519ph_final_verify
    return {"status": _verdict(lambda: finish(state, signature, public_key))}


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
    Operation("verify", 24, signed, _verify, lambda **case: {"status": sodium_verdict(**case)}),
    Operation(
        "verify_protected",
        3,
        signed,
        _verify_protected,
        lambda **case: {"status": sodium_verdict(**case)},
    ),
    Operation(
        "verify_prepared",
        6,
        _prepared_inputs,
        _verify_prepared,
        lambda layout_error, **case: {
            "status": ERROR_PUBLIC_KEY if layout_error else sodium_verdict(**case)
        },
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
    Operation("verify_ctx", 3, lambda draw: _with_context(draw, False), _verify_ctx),
    Operation("verify_ph", 3, lambda draw: _with_context(draw, True), _verify_ph, _sodium_ph),
    Operation(
        "check_public_key",
        4,
        lambda draw: {"public_key": signatures.public_key(draw)},
        lambda call, public_key: named("status", call("ed25519m4_check_public_key", public_key)),
        lambda public_key: {
            "status": 0
            if sodium.crypto_core_ed25519_is_valid_point(public_key)
            else ERROR_PUBLIC_KEY
        },
    ),
)
