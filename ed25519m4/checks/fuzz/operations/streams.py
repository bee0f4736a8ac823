"""The general calls: every variant in pieces, with each kind of key and of protection."""

import hashlib

from ed25519m4.backends import codes
from ed25519m4.calls.caller import OUT, Caller
from ed25519m4.calls.draw import Draw
from ed25519m4.calls.signatures import key_pair, prepared_key, signed
from ed25519m4.calls.values import pieces, sodium_signature
from ed25519m4.checks.fuzz.operations.base import Has, Inputs, Operation, Outputs, Value
from ed25519m4.checks.fuzz.operations.signing import STALE_SIGNER
from ed25519m4.reference import ed25519

# What a caller can get wrong between a signer's init and its final call.
NONE, FLIPPED, LONGER, OTHER_KEY, NO_REWIND, TWO_REWINDS, WIPED = range(7)

_AS_IN_SODIUM = (codes.PLAIN, b"", False, NONE)


def _variant(draw: Draw) -> tuple[int, bytes]:
    """Mostly with a context that suits it."""
    variant = draw.choice((codes.PLAIN, codes.CTX, codes.PH, codes.PH_DIGEST))
    if draw.chance(0.1):
        return draw.choice((variant, draw.randrange(8))), draw.context()
    if variant == codes.PLAIN:
        return variant, b""
    return variant, draw.context()[:255] or b"x" * (variant == codes.CTX)


def _signer_inputs(draw: Draw) -> Inputs:
    variant, context = _variant(draw)
    is_digest = variant == codes.PH_DIGEST and draw.chance(0.9)
    return {
        "seed": draw.string(32),
        "message": draw.string(64) if is_digest else draw.message(),
        "variant": variant,
        "context": context,
        "cuts": draw.cuts(),
        "second_cuts": draw.cuts(),
        "protected": int(draw.chance(0.3)),
        "entropy": draw.entropy(),
        "mistake": draw.choice((NONE, NONE, FLIPPED, draw.randint(NONE, WIPED))),
        "bit": draw.getrandbits(13),
    }


def _fed(call: Caller, function: str, state: bytes, message: bytes, cuts: list[int]) -> bytes:
    for part in pieces(message, cuts):
        (state,) = call(function, state, part, len(part))
    return state


def _second_message(message: bytes, mistake: int, bit: int) -> bytes:
    if mistake == FLIPPED and message:
        flipped = int.from_bytes(message, "little") ^ 1 << bit % (8 * len(message))
        return flipped.to_bytes(len(message), "little")
    return message + bytes([bit % 2]) if mistake == LONGER else message


def _sign(
    call: Caller,
    seed: bytes,
    message: bytes,
    variant: int,
    context: bytes,
    cuts: list[int],
    second_cuts: list[int],
    protected: int,
    entropy: bytes,
    mistake: int,
    bit: int,
) -> Outputs:
    key = key_pair(seed, entropy[::-1])
    arguments = (STALE_SIGNER, key, variant, context, len(context))
    if protected:
        status, signer = call("ed25519m4_sign_init_protected", *arguments, entropy)
    else:
        status, signer = call("ed25519m4_sign_init", *arguments)
    statuses = [status]
    signer = _fed(call, "ed25519m4_sign_update", signer, message, cuts)
    if mistake == WIPED:
        (signer,) = call("ed25519m4_wipe_signer", signer)
    for _ in range({NO_REWIND: 0, TWO_REWINDS: 2}.get(mistake, 1)):
        status, signer = call("ed25519m4_sign_rewind", signer)
        statuses.append(status)
        again = _second_message(message, mistake, bit)
        signer = _fed(call, "ed25519m4_sign_update", signer, again, second_cuts)
    key = key_pair(hashlib.sha256(seed).digest()) if mistake == OTHER_KEY else key
    status, signature, signer = call("ed25519m4_sign_final", OUT, signer, key)
    return {"status": status, "before": statuses, "signature": signature, "wiped": not any(signer)}


def _fit_signer(has: Has, inputs: Inputs) -> Inputs | None:
    starts = has("ed25519m4_sign_init"), has("ed25519m4_sign_init_protected")
    if inputs["mistake"] == WIPED and not has("ed25519m4_wipe_signer"):
        return None
    return inputs if all(starts) else {**inputs, "protected": int(starts[1])}


def _sodium_signs(seed: bytes, message: bytes, **form: Value) -> Outputs | None:
    """libsodium has only plain Ed25519. The reference judges the other cases."""
    if (form["variant"], form["context"], form["protected"], form["mistake"]) != _AS_IN_SODIUM:
        return None
    signature = sodium_signature(seed, message)
    return {"status": 0, "before": [0, 0], "signature": signature, "wiped": True}


def _verifier_inputs(draw: Draw) -> Inputs:
    (variant, context), prepared = _variant(draw), draw.chance(0.3)
    prehashed = variant in (codes.PH, codes.PH_DIGEST)
    dom = ed25519.dom_ph(context[:255]) if prehashed else b""
    if variant == codes.CTX:
        dom = ed25519.dom_ctx(context[:255] or b"x")
    case = signed(draw, dom, prehashed=prehashed, prepared=prepared)
    if variant == codes.PH_DIGEST and draw.chance(0.9):
        case["message"] = hashlib.sha512(case["message"]).digest()
    form: Inputs = {"variant": variant, "context": context, "prepared": int(prepared)}
    return {**case, **form, "cuts": draw.cuts()}


def _verify(
    call: Caller,
    signature: bytes,
    public_key: bytes,
    message: bytes,
    variant: int,
    context: bytes,
    prepared: int,
    cuts: list[int],
) -> Outputs:
    started, verifier = call(
        "ed25519m4_verify_init_variant", OUT, signature, public_key, variant, context, len(context)
    )
    verifier = _fed(call, "ed25519m4_verify_update", verifier, message, cuts)
    if prepared:
        status, done = call("ed25519m4_verify_final_prepared", verifier, prepared_key(public_key))
    else:
        status, done = call("ed25519m4_verify_final", verifier)

    def is_good(first: bytes, second: bytes) -> bool:
        return bool(call("ed25519m4_verdict_protected", first, second)[0] == codes.VERIFIED)

    # Two verifiers must both have finished, and a verdict is given only once.
    word, *taken = call("ed25519m4_verdict_protected", done, done)
    spoilt = [int(is_good(*pair)) for pair in ((done, verifier), (verifier, done), taken)]
    return {"init": started, "status": status, "verdict": word, "spoilt verdicts": spoilt}


def _fit_verifier(has: Has, inputs: Inputs) -> Inputs | None:
    return (
        inputs if has("ed25519m4_verify_final" + "_prepared" * bool(inputs["prepared"])) else None
    )


OPERATIONS = (
    Operation("sign_general", 6, _signer_inputs, _sign, _sodium_signs, fit=_fit_signer),
    Operation("verify_general", 4, _verifier_inputs, _verify, fit=_fit_verifier),
)
