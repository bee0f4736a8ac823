"""Key pairs in use: damaged ones and imported ones, in each call that reads them."""

from nacl import bindings as sodium

from ed25519m4.backends.codes import CTX, ERROR_PUBLIC_KEY, PH, PH_DIGEST, PLAIN
from ed25519m4.backends.declarations import declarations
from ed25519m4.calls.caller import OUT, Caller
from ed25519m4.calls.oracles import expanded_key, sodium_verdict
from ed25519m4.calls.signatures import key_pair
from ed25519m4.checks.fuzz.operations.base import Operation, Outputs, named, require
from ed25519m4.reference.keypair import KEYPAIR_BYTES
from ed25519m4.reference.scalar import decode, encode

STALE_SIGNER = b"\xa5" * declarations().ffi.sizeof("ed25519m4_signer")


def _sign_immutable(call: Caller, seed: bytes, message: bytes, context: bytes) -> Outputs:
    variant = PH_DIGEST if len(message) == 64 else CTX if context else PLAIN
    arguments = (key_pair(seed), variant, context, len(context), message, len(message))
    return named("status signature", call("em4_sign_immutable", OUT, *arguments))


def _signer_with(call: Caller, first_key: bytes, last_key: bytes) -> list[int]:
    """The status of each step, each followed by 1 if the step left the signer wiped."""
    started, signer = call("ed25519m4_sign_init", STALE_SIGNER, first_key, PH, b"", 0)
    status, _, ended = call("ed25519m4_sign_final", OUT, signer, last_key)
    return [started, int(not any(signer)), status, int(not any(ended))]


def _key_in_use(call: Caller, seed: bytes, masks: bytes, entropy: bytes, damage: int) -> Outputs:
    """Each call that reads a key pair, on one with shares and with the bits of `damage` flipped."""
    require(damage < 256**KEYPAIR_BYTES)
    sound, other_seed = key_pair(seed, masks), encode(decode(seed) ^ 1)
    key = (decode(sound) ^ damage).to_bytes(KEYPAIR_BYTES, "little")
    return {
        "a signer that starts with it": _signer_with(call, key, sound),
        "a signer that ends with it": _signer_with(call, sound, key),
        "a signer that ends with another": _signer_with(call, sound, key_pair(other_seed)),
        **named("status signature", call("ed25519m4_sign", OUT, key, b"", 0)),
        **named("conversion secret", call("ed25519m4_secret_key_to_x25519", OUT, key)),
        **named("refresh key", call("ed25519m4_refresh_keypair", key, entropy)),
    }


def _expanded_key_in_use(call: Caller, expanded: bytes, message: bytes, entropy: bytes) -> Outputs:
    status, key, public_key = call("ed25519m4_import_expanded", OUT, OUT, expanded)
    if status:
        return {"status": status}
    _, plain = call("ed25519m4_sign", OUT, key, message, len(message))
    _, hedged = call("ed25519m4_sign_protected", OUT, key, message, len(message), entropy)
    conversion, secret = call("ed25519m4_secret_key_to_x25519", OUT, key)
    is_right = not any(sodium_verdict(x, public_key, message) for x in (plain, hedged)) and (
        conversion == ERROR_PUBLIC_KEY
        or sodium.crypto_scalarmult_base(secret)
        == sodium.crypto_sign_ed25519_pk_to_curve25519(public_key)
    )
    # libsodium cannot make these outputs, only judge them. A wrong one must equal nothing.
    verdict = "right" if is_right else f"wrong from {call.backend.name}"
    results = plain, hedged, conversion, secret, verdict
    return dict(
        zip(["signature", "hedged", "conversion", "secret", "for libsodium"], results, strict=True)
    )


OPERATIONS = (
    Operation("expanded_key_in_use", 2, expanded_key, _expanded_key_in_use),
    Operation(
        "em4_sign_immutable",
        2,
        lambda draw: {
            "seed": draw.string(32),
            "message": draw.choice((draw.message(), draw.string(64))),
            "context": draw.context(),
        },
        _sign_immutable,
        backends=("reference", "host"),
    ),
    Operation(
        "key_in_use",
        4,
        lambda draw: {
            "seed": draw.string(32),
            "masks": draw.entropy(),
            "entropy": draw.entropy(),
            "damage": draw.chance(0.5) << draw.randrange(8 * KEYPAIR_BYTES),
        },
        _key_in_use,
    ),
)
