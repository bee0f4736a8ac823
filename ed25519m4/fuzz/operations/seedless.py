"""Signing with keys that have no seed: expanded keys, and X25519 keys by XEdDSA."""

from nacl import bindings as sodium

from ed25519m4.backends.codes import ERROR_PUBLIC_KEY
from ed25519m4.fuzz import points, signatures
from ed25519m4.fuzz.caller import OUT, Caller
from ed25519m4.fuzz.draw import Draw
from ed25519m4.fuzz.operations.base import Inputs, Operation, Outputs, named
from ed25519m4.fuzz.operations.verification import sodium_verdict
from ed25519m4.reference import xeddsa
from ed25519m4.reference.field import Fe, P
from ed25519m4.reference.scalar import L, decode, encode


def _judged(call: Caller, is_right: bool) -> str:
    """libsodium cannot make these outputs, only judge them. A wrong one must equal nothing."""
    return "right" if is_right else f"wrong from {call.backend.name}"


def _expanded_inputs(draw: Draw) -> Inputs:
    """Some scalars are at the ends of what clamping gives, or of what converts to X25519."""
    edge = draw.choice((2**254, 2**255, 8 * L - 2**254)) + draw.offset()
    scalar = edge if draw.chance(0.2) else draw.around_order(256)
    as_seed, _ = sodium.crypto_sign_seed_keypair(encode(scalar))
    public_prefix = draw.choice((bytes(32), signatures.multiple(scalar % L), as_seed))
    expanded = encode(scalar) + (public_prefix if draw.chance(0.15) else draw.string(32))
    return {
        "expanded": as_seed + encode(scalar) if draw.chance(0.05) else expanded,
        "message": draw.message(),
        "entropy": draw.entropy(),
    }


def _expanded(call: Caller, expanded: bytes, message: bytes, entropy: bytes) -> Outputs:
    status, key, public_key = call("ed25519m4_import_expanded", OUT, OUT, expanded)
    outputs = {"status": status, "key": key, "public_key": public_key}
    if status:
        return outputs
    _, plain = call("ed25519m4_sign", OUT, key, message, len(message))
    _, hedged = call("ed25519m4_sign_protected", OUT, key, message, len(message), entropy)
    conversion, secret = call("ed25519m4_secret_key_to_x25519", OUT, key)
    is_right = (
        public_key
        == sodium.crypto_scalarmult_ed25519_base_noclamp(encode(decode(expanded[:32]) % L))
        and not any(sodium_verdict(x, public_key, message) for x in (plain, hedged))
        and (
            conversion == ERROR_PUBLIC_KEY
            or sodium.crypto_scalarmult_base(secret)
            == sodium.crypto_sign_ed25519_pk_to_curve25519(public_key)
        )
    )
    results = plain, hedged, conversion, secret
    return outputs | {
        **named("signature hedged conversion secret", results),
        "for libsodium": _judged(call, is_right),
    }


def _xeddsa_sign(call: Caller, secret: bytes, message: bytes, random: bytes) -> Outputs:
    status, signature = call("ed25519m4_xeddsa_sign", OUT, secret, message, len(message), random)
    public_key = xeddsa.convert_mont(Fe.from_bytes(sodium.crypto_scalarmult_base(secret)))
    is_right = not any(secret) or not sodium_verdict(signature, public_key, message)
    return {"status": status, "signature": signature, "for libsodium": _judged(call, is_right)}


def _xeddsa_signed(draw: Draw) -> Inputs:
    """Ed25519's own hard cases, under the u of their key. Most carry its sign, as Signal's do."""
    case = signatures.signed(draw)
    y = Fe.from_bytes(case["public_key"])
    sign = (case["public_key"][31] >> 7) ^ draw.chance(0.2)
    case["signature"] = (decode(case["signature"]) ^ sign << 511).to_bytes(64, "little")
    u = int((1 + y) * (1 - y).inverse_or_zero())
    spelled = encode(u + draw.choice((0,) * 10 + (P, 2**255)))
    return {**case, "public_key": points.montgomery_u(draw) if draw.chance(0.1) else spelled}


def _xeddsa_verify(call: Caller, signature: bytes, public_key: bytes, message: bytes) -> Outputs:
    arguments = signature, public_key, message, len(message)
    return named("status", call("ed25519m4_xeddsa_verify", *arguments))


OPERATIONS = (
    Operation("import_expanded", 4, _expanded_inputs, _expanded),
    Operation(
        "xeddsa_sign",
        4,
        lambda draw: {
            "secret": encode(draw.around_order(256)),
            "message": draw.message(),
            "random": draw.entropy()[: xeddsa.RANDOM_BYTES],
        },
        _xeddsa_sign,
    ),
    Operation("xeddsa_verify", 8, _xeddsa_signed, _xeddsa_verify),
)
