"""Key generation, and every way to sign."""

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from nacl import bindings as sodium

from ed25519m4.backends.codes import CTX, PH, PH_DIGEST, PLAIN
from ed25519m4.backends.declarations import declarations
from ed25519m4.fuzz.caller import OUT, Caller
from ed25519m4.fuzz.draw import Draw
from ed25519m4.fuzz.operations.base import Operation, Outputs, Value, named, pieces, require
from ed25519m4.fuzz.operations.verification import sodium_verdict
from ed25519m4.fuzz.signatures import key_pair
from ed25519m4.reference.keypair import KEYPAIR_BYTES, unpack
from ed25519m4.reference.scalar import decode, encode

STALE_SIGNER = b"\xa5" * declarations().ffi.sizeof("ed25519m4_signer")


def _inputs(draw: Draw) -> dict[str, Value]:
    return {"seed": draw.string(32), "message": draw.message()}


def _keys(seed: bytes, entropy: bytes | None = None) -> Outputs:
    return {"key": key_pair(seed, entropy), "public_key": sodium.crypto_sign_seed_keypair(seed)[0]}


def sodium_signature(seed: bytes, message: bytes) -> bytes:
    return sodium.crypto_sign(message, sodium.crypto_sign_seed_keypair(seed)[1])[:64]


def _pyca_accepts(signature: bytes, key: bytes, message: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(unpack(key).public_key).verify(signature, message)
    except InvalidSignature:
        return False
    return True


def _sign(call: Caller, seed: bytes, message: bytes) -> Outputs:
    key = key_pair(seed)
    status, signature = call("ed25519m4_sign", OUT, key, message, len(message))
    accepted = _pyca_accepts(signature, key, message)
    return {"status": status, "signature": signature, "pyca accepts": accepted}


def _sign_segments(call: Caller, seed: bytes, message: bytes, cuts: list[int]) -> Outputs:
    parts = pieces(message, cuts)
    return named(
        "status signature", call("ed25519m4_sign_segments", OUT, key_pair(seed), parts, len(parts))
    )


def _sign_ctx(call: Caller, seed: bytes, message: bytes, context: bytes) -> Outputs:
    arguments = (key_pair(seed), message, len(message), context, len(context))
    return named("status signature", call("ed25519m4_sign_ctx", OUT, *arguments))


def _sign_ph(call: Caller, seed: bytes, message: bytes, context: bytes) -> Outputs:
    arguments = (key_pair(seed), sodium.crypto_hash_sha512(message), context, len(context))
    return named("status signature", call("ed25519m4_sign_ph", OUT, *arguments))


def _sodium_ph(seed: bytes, message: bytes, context: bytes) -> Outputs | None:
    if context:
        return None
    state = sodium.crypto_sign_ed25519ph_state()
    sodium.crypto_sign_ed25519ph_update(state, message)
    _, secret = sodium.crypto_sign_seed_keypair(seed)
    return {"status": 0, "signature": sodium.crypto_sign_ed25519ph_final_create(state, secret)}


def _sign_protected(call: Caller, seed: bytes, message: bytes, entropy: bytes) -> Outputs:
    key = key_pair(seed)
    status, signature = call("ed25519m4_sign_protected", OUT, key, message, len(message), entropy)
    accepted = _pyca_accepts(signature, key, message) and not sodium_verdict(
        signature, unpack(key).public_key, message
    )
    # A hedged signature has no other oracle, so one that does not verify must equal nothing.
    verdict = "valid" if accepted else f"invalid from {call.backend.name}"
    return {"status": status, "signature": signature, "for libsodium and pyca": verdict}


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


OPERATIONS = (
    Operation(
        "keygen",
        6,
        lambda draw: {"seed": draw.string(32)},
        lambda call, seed: named("key public_key", call("ed25519m4_keygen", OUT, OUT, seed)),
        _keys,
    ),
    Operation(
        "keygen_protected",
        3,
        lambda draw: {"seed": draw.string(32), "entropy": draw.entropy()},
        lambda call, seed, entropy: named(
            "status key public_key", call("ed25519m4_keygen_protected", OUT, OUT, seed, entropy)
        ),
        lambda seed, entropy: {"status": 0, **_keys(seed, entropy)},
    ),
    Operation(
        "wipe_keypair",
        1,
        lambda draw: {"seed": draw.string(32)},
        lambda call, seed: named("key", call("ed25519m4_wipe_keypair", key_pair(seed))),
        lambda seed: {"key": bytes(len(key_pair(seed)))},
        "its contract",
    ),
    Operation(
        "sign",
        24,
        _inputs,
        _sign,
        lambda seed, message: {
            "status": 0,
            "signature": sodium_signature(seed, message),
            "pyca accepts": True,
        },
    ),
    Operation(
        "sign_segments",
        4,
        lambda draw: {**_inputs(draw), "cuts": draw.cuts()},
        _sign_segments,
        lambda seed, message, cuts: {"status": 0, "signature": sodium_signature(seed, message)},
    ),
    Operation("sign_ctx", 3, lambda draw: {**_inputs(draw), "context": draw.context()}, _sign_ctx),
    Operation(
        "sign_ph",
        3,
        lambda draw: {**_inputs(draw), "context": draw.context()},
        _sign_ph,
        _sodium_ph,
    ),
    Operation(
        "sign_protected",
        3,
        lambda draw: {**_inputs(draw), "entropy": draw.entropy()},
        _sign_protected,
    ),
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
