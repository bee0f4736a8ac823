"""What libsodium says that the calls must give, and the hard inputs of each kind of call."""

from collections.abc import Callable

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from nacl import bindings as sodium
from nacl.exceptions import BadSignatureError, CryptoError

from ed25519m4.backends.codes import ERROR_PUBLIC_KEY, ERROR_SIGNATURE, VERIFIED
from ed25519m4.calls import points, signatures
from ed25519m4.calls.draw import Draw
from ed25519m4.calls.entry import Inputs, Outputs, Value
from ed25519m4.calls.values import Values, sodium_signature
from ed25519m4.reference import ed25519, xeddsa
from ed25519m4.reference.edwards import decompress
from ed25519m4.reference.field import Fe, P
from ed25519m4.reference.scalar import L, decode, encode
from ed25519m4.reference.x25519 import is_on_curve

# ---- Hard inputs ----

HARD: dict[str, Callable[[Draw], Value]] = {
    "seed": lambda draw: draw.string(32),
    "message": Draw.message,
    "context": Draw.context,
    "cuts": Draw.cuts,
    "entropy": Draw.entropy,
    "random": lambda draw: draw.entropy()[: xeddsa.RANDOM_BYTES],
    "secret": lambda draw: encode(draw.around_order(256)),
    "peer": points.montgomery_u,
    "public_key": signatures.public_key,
}


def expanded_key(draw: Draw) -> Inputs:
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


def signed_for_prepared_key(draw: Draw) -> Inputs:
    return {**signatures.signed(draw, prepared=True), "layout_error": signatures.layout_error(draw)}


def signed_with_context(draw: Draw, prehashed: bool = False) -> Inputs:
    context = draw.context()
    dom = ed25519.dom_ph(context[:255]) if prehashed else ed25519.dom_ctx(context[:255] or b"\0")
    if draw.chance(0.1):
        dom = draw.choice((b"", ed25519.dom_ph(), ed25519.dom_ctx(b"other")))
    return {**signatures.signed(draw, dom, prehashed=prehashed), "context": context}


def signed_by_xeddsa(draw: Draw) -> Inputs:
    """Ed25519's own hard cases, under the u of their key. Most carry its sign, as Signal's do."""
    case = signatures.signed(draw)
    y = Fe.from_bytes(case["public_key"])
    sign = (case["public_key"][31] >> 7) ^ draw.chance(0.2)
    case["signature"] = (decode(case["signature"]) ^ sign << 511).to_bytes(64, "little")
    u = int((1 + y) * (1 - y).inverse_or_zero())
    spelled = encode(u + draw.choice((0,) * 10 + (P, 2**255)))
    return {**case, "public_key": points.montgomery_u(draw) if draw.chance(0.1) else spelled}


# ---- Keys and signing ----


def keys(x: Values) -> Outputs:
    return {"key": x["key"], "public_key": x["public_key"]}


def keys_in_shares(x: Values) -> Outputs:
    return {"status": 0, **keys(x), "key": signatures.key_pair(x["seed"], x["entropy"])}


def imported_key_is_right(x: Values) -> bool:
    scalar = decode(x["expanded"][:32]) % L
    return bool(x["public_key"] == signatures.multiple(scalar))


def signature(x: Values) -> Outputs:
    return {"status": 0, "signature": sodium_signature(x["seed"], x["message"])}


def _prehash(message: bytes) -> sodium.crypto_sign_ed25519ph_state:
    state = sodium.crypto_sign_ed25519ph_state()
    sodium.crypto_sign_ed25519ph_update(state, message)
    return state


def signature_of_digest(x: Values) -> Outputs | None:
    if x["context"]:
        return None
    _, secret = sodium.crypto_sign_seed_keypair(x["seed"])
    made = sodium.crypto_sign_ed25519ph_final_create(_prehash(x["message"]), secret)
    return {"status": 0, "signature": made}


def signature_is_valid(x: Values) -> bool:
    """For pyca/cryptography too."""
    try:
        Ed25519PublicKey.from_public_bytes(x["public_key"]).verify(x["signature"], x["message"])
    except InvalidSignature:
        return False
    return not sodium_verdict(x["signature"], x["public_key"], x["message"])


def xeddsa_signature_is_valid(x: Values) -> bool:
    public_key = xeddsa.convert_mont(Fe.from_bytes(sodium.crypto_scalarmult_base(x["secret"])))
    return not sodium_verdict(x["signature"], public_key, x["message"])


# ---- Verifying ----


def _verdict(verify: Callable[[], object]) -> int:
    try:
        verify()
    except BadSignatureError:
        return ERROR_SIGNATURE
    return 0


def sodium_verdict(signature: bytes, public_key: bytes, message: bytes) -> int:
    return _verdict(lambda: sodium.crypto_sign_open(signature + message, public_key))


def verdict(x: Values) -> Outputs:
    if x["layout_error"]:
        return {"status": ERROR_PUBLIC_KEY}
    return {"status": sodium_verdict(x["signature"], x["public_key"], x["message"])}


def protected_verdict(x: Values) -> Outputs:
    return {"status": 0 if verdict(x)["status"] else VERIFIED}


def verdict_on_digest(x: Values) -> Outputs | None:
    if x["context"]:
        return None
    finish, state = sodium.crypto_sign_ed25519ph_final_verify, _prehash(x["message"])
    return {"status": _verdict(lambda: finish(state, x["signature"], x["public_key"]))}


def has_honest_points(x: Values) -> bool:
    """RFC 8032 leaves open the verdict if A or R has a part of small order."""
    try:
        return all(decompress(y).has_prime_order() for y in (x["public_key"], x["signature"][:32]))
    except ValueError:
        return False


def key_check(x: Values) -> Outputs:
    is_valid = sodium.crypto_core_ed25519_is_valid_point(x["public_key"])
    return {"status": 0 if is_valid else ERROR_PUBLIC_KEY}


# ---- X25519 ----


def _or_refused(name: str, compute: Callable[..., bytes], *inputs: bytes) -> Outputs:
    """Unlike libsodium, the library refuses a secret of zeros, which is a wiped one."""
    try:
        if any(inputs[0]):
            return {"status": 0, name: compute(*inputs)}
    except CryptoError:
        pass
    return {"status": ERROR_PUBLIC_KEY, name: bytes(32)}


def exchange_public(x: Values) -> Outputs:
    return _or_refused("public_key", sodium.crypto_scalarmult_base, x["secret"])


def exchange(x: Values) -> Outputs:
    return _or_refused("shared", sodium.crypto_scalarmult, x["secret"], x["peer"])


def exchange_on_curve(x: Values) -> Outputs:
    secret = x["secret"] if is_on_curve(Fe.from_bytes(x["peer"])) else bytes(32)
    return _or_refused("shared", sodium.crypto_scalarmult, secret, x["peer"])


def converted_secret(x: Values) -> Outputs:
    _, secret = sodium.crypto_sign_seed_keypair(x["seed"])
    return _or_refused("secret", sodium.crypto_sign_ed25519_sk_to_curve25519, secret)


def converted_public_key(x: Values) -> Outputs:
    convert = sodium.crypto_sign_ed25519_pk_to_curve25519
    return _or_refused("x25519_public_key", convert, x["public_key"])
