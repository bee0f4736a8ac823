"""JSON Web Keys of type OKP (RFC 8037), alone or in a set."""

import json
from typing import Any

from .spellings import from_base64
from .stored import (
    PRIVATE,
    PUBLIC,
    X25519_PRIVATE,
    X25519_PUBLIC,
    Refusal,
    Stored,
    only_key,
    public_half,
)

_KINDS_OF_CURVE = {"Ed25519": (PRIVATE, PUBLIC), "X25519": (X25519_PRIVATE, X25519_PUBLIC)}
# Only these are shown in a message, which must not quote what could be a secret.
_OTHER_TYPES = ("RSA", "EC", "oct", "Ed448", "X448")


def _member(jwk: dict[str, Any], name: str) -> bytes:
    try:
        if len(value := from_base64(jwk[name])) == 32:
            return value
    except (KeyError, AttributeError, ValueError):
        pass
    raise Refusal(f'its JWK has no "{name}" of 32 bytes in base64url')


def _is_ours(jwk: dict[str, Any]) -> bool:
    return jwk["kty"] == "OKP" and str(jwk.get("crv")) in _KINDS_OF_CURVE


def _load(jwk: dict[str, Any]) -> Stored:
    if not _is_ours(jwk):
        named = next((x for x in _OTHER_TYPES if x in (jwk["kty"], jwk.get("crv"))), "unknown")
        raise Refusal(f"it holds a key of type {named}")
    private_kind, public_kind = _KINDS_OF_CURVE[jwk["crv"]]
    if "d" not in jwk:
        return Stored(public_kind, _member(jwk, "x"))
    key = Stored(private_kind, _member(jwk, "d"))
    if "x" in jwk and public_half(key).data != _member(jwk, "x"):
        raise Refusal("the public key in it does not belong to its private key")
    return key


def load_jwk(text: str) -> Stored:
    """`text` starts as a JSON object does."""
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise Refusal(f"its JSON is truncated or damaged, at line {error.lineno}") from None
    except (ValueError, RecursionError):
        raise Refusal("it is JSON, but not a JWK") from None
    jwks = document.get("keys", [document])
    if not (jwks and isinstance(jwks, list) and all(type(x) is dict and "kty" in x for x in jwks)):
        raise Refusal("it is JSON, but not a JWK")
    return only_key(map(_load, list(filter(_is_ours, jwks)) or jwks))
