"""Every public call. An entry here gives a call its benchmark, its fuzzing and its checks."""

from functools import partial
from typing import Any

from nacl import bindings as sodium

from ed25519m4.backends import codes
from ed25519m4.calls import oracles
from ed25519m4.calls.entry import Call, Way
from ed25519m4.calls.group_table import GROUP_CALLS
from ed25519m4.calls.signatures import signed
from ed25519m4.calls.values import Values, arbitrary, sodium_signature
from ed25519m4.reference import xeddsa
from ed25519m4.reference.keypair import KEYPAIR_BYTES
from ed25519m4.reference.scalar import encode


def _damaged(values: Values) -> bytes:
    return bytes([values["key"][0] ^ 1, *values["key"][1:]])


def _refuses(status: int, before: str = "", **given: Any) -> Way:
    return Way(before, given, status=status)


def _with_damaged_key(before: str = "", **given: Any) -> dict[str, Way]:
    way = Way(before, given, {"key": _damaged}, codes.ERROR_PUBLIC_KEY)
    return {"when it refuses a damaged key pair": way}


_USUAL = {"": Way()}
_CTX, _PH = {"variant": codes.CTX}, {"variant": codes.PH}
_DIGEST = {"variant": codes.PH_DIGEST}
# These fill a block of the hash, and the padding of the second needs one more.
_LONG = {"message": arbitrary("a long message", 250)}
_LONG_WAY = {"for a long message": Way(given=_LONG)}
_LONG_CONTEXT = {"when it refuses a context": _refuses(codes.ERROR_CONTEXT, context=bytes(256))}
_NO_ENTROPY = {"when it refuses null entropy": _refuses(codes.ERROR_ENTROPY, entropy=None)}
_WIPED = {"when it refuses a wiped secret": _refuses(codes.ERROR_PUBLIC_KEY, secret=bytes(32))}
_WEAK_PEER = {
    "when it refuses a peer of small order": _refuses(codes.ERROR_PUBLIC_KEY, peer=encode(1))
}
_FORGERY = {"message": lambda x: x["signature"] and x["message"][::-1]}
_VERIFYING = {"": Way(), "for a forgery": Way(last=_FORGERY, status=codes.ERROR_SIGNATURE)}
# Preparing a key is slow, so one serves every sample.
_PREPARED = {"seed": bytes(32)}

_PLAIN_PASS, _PROTECTED_PASS = "sign_init sign_update", "sign_init_protected sign_update"
_SECOND_PASS = " sign_rewind sign_update"
_STREAMED, _VARIANT_STREAMED = "verify_init verify_update", "verify_init_variant verify_update"


def _and_forgeries(ways: dict[str, Way], status: int = codes.ERROR_SIGNATURE) -> dict[str, Way]:
    """An image may have the calls of only one of these ways, so each needs a forgery of its own."""
    forged = {"signature": lambda x: sodium_signature(x["seed"], x["message"] + b"!")}
    return ways | {
        f"{when} with a forgery".strip(): Way(way.before, {**way.given, **forged}, status=status)
        for when, way in ways.items()
    }


_CALLS = (
    # ---- Those with a row in the benchmark, in its order ----
    Call("keygen", "Keygen", "seed", inputs="seed", cases=6, oracle=oracles.keys, judge="keys"),
    Call(
        *("sign", "Sign", "key message"),
        ways=_USUAL | _LONG_WAY | _with_damaged_key(),
        inputs="seed message",
        cases=24,
        oracle=oracles.signature,
        judge="signing",
    ),
    Call(
        *("verify", "Verify"),
        ways=_VERIFYING,
        inputs=signed,
        cases=24,
        oracle=oracles.verdict,
        is_standard=oracles.has_honest_points,
        judge="verifying",
    ),
    Call(
        *("verify_prepared", "Verify, prepared key"),
        ways={"": Way(given=_PREPARED)},
        inputs=oracles.signed_for_prepared_key,
        cases=6,
        oracle=oracles.verdict,
        judge="verifying",
    ),
    Call(
        *("x25519", "X25519, shared secret", "secret"),
        ways=_USUAL | _WEAK_PEER,
        inputs="secret peer",
        cases=8,
        oracle=oracles.exchange,
        is_standard=lambda x: not oracles.exchange(x)["status"],
        judge="exchange",
    ),
    Call(
        *("x25519_public", "X25519, public key", "secret"),
        ways=_USUAL | _WIPED,
        inputs="secret",
        cases=6,
        oracle=oracles.exchange_public,
        is_standard=lambda x: any(x["secret"]),
    ),
    Call(
        *("import_expanded", "Import an expanded key", "expanded"),
        ways={
            "": Way(),
            "when it refuses a prefix of zeros": _refuses(
                codes.ERROR_PUBLIC_KEY, expanded=lambda x: x["secret"] + bytes(32)
            ),
        },
        inputs=oracles.expanded_key,
        accepts=oracles.imported_key_is_right,
    ),
    Call(
        *("xeddsa_sign", "XEdDSA, sign", "x25519_secret message random"),
        ways=_USUAL | _WIPED,
        inputs="secret message random",
        cases=4,
        accepts=oracles.xeddsa_signature_is_valid,
    ),
    Call(
        *("xeddsa_verify", "XEdDSA, verify"),
        ways={
            "": Way(
                given={
                    "public_key": lambda x: sodium.crypto_scalarmult_base(x["secret"]),
                    "signature": lambda x: xeddsa.sign(x["secret"], x["message"], x["random"]),
                }
            )
        },
        inputs=oracles.signed_by_xeddsa,
        cases=8,
    ),
    Call(
        *("keygen_protected", "Keygen, protected", "seed entropy"),
        ways=_USUAL | _NO_ENTROPY,
        inputs="seed entropy",
        cases=3,
        oracle=oracles.keys_in_shares,
        tvla="keygen",
        judge="keys",
        overlaps="seed",
    ),
    Call(
        *("sign_protected", "Sign, protected", "key message entropy"),
        ways=_USUAL | _with_damaged_key() | _NO_ENTROPY,
        cases=3,
        accepts=oracles.signature_is_valid,
        tvla="sign",
        judge="signing",
        overlaps="message key",
    ),
    Call(
        *("verify_protected", "Verify, protected"),
        success=codes.VERIFIED,
        ways={"": Way(), "for a forgery": Way(last=_FORGERY, status=0)},
        inputs=signed,
        cases=3,
        oracle=oracles.protected_verdict,
        judge="verifying",
    ),
    Call(
        *("x25519_protected", "X25519, protected", "secret entropy"),
        ways=_USUAL
        | _WEAK_PEER
        | {"when it refuses a peer on the twist": _refuses(codes.ERROR_PUBLIC_KEY, peer=encode(2))}
        | _WIPED
        | _NO_ENTROPY,
        inputs="secret peer entropy",
        cases=4,
        oracle=oracles.exchange_on_curve,
        tvla="x25519",
        judge="exchange",
        overlaps="peer",
    ),
    Call(
        *("sha512", "SHA-512, a byte", "message"),
        ways=_USUAL | _LONG_WAY,
        inputs="message",
        cases=16,
        oracle=lambda x: {"digest": sodium.crypto_hash_sha512(x["message"])},
    ),
    # ---- Keys ----
    Call(
        "wipe_keypair", secrets="key", inputs="seed", oracle=lambda _: {"key": bytes(KEYPAIR_BYTES)}
    ),
    Call(
        "refresh_keypair",
        secrets="key entropy",
        ways=_USUAL | _with_damaged_key() | _NO_ENTROPY,
        judge="refreshing",
    ),
    Call("check_public_key", inputs="public_key", cases=4, oracle=oracles.key_check),
    Call(
        "secret_key_to_x25519",
        secrets="key",
        ways=_USUAL | _with_damaged_key(),
        inputs="seed",
        oracle=oracles.converted_secret,
    ),
    Call("public_key_to_x25519", inputs="public_key", cases=3, oracle=oracles.converted_public_key),
    # ---- The other short forms ----
    Call(
        "sign_segments",
        secrets="key segments",
        ways=_USUAL | _with_damaged_key(),
        inputs="seed message cuts",
        cases=4,
        oracle=oracles.signature,
    ),
    Call(
        "sign_ctx",
        secrets="key message",
        ways={"": Way(given=_CTX)} | _with_damaged_key(variant=codes.CTX) | _LONG_CONTEXT,
        inputs="seed message context",
        cases=3,
    ),
    Call(
        "sign_ph",
        secrets="key digest",
        ways={"": Way(given=_DIGEST)} | _with_damaged_key() | _LONG_CONTEXT,
        inputs="seed message context",
        cases=3,
        oracle=oracles.signature_of_digest,
    ),
    Call(
        "verify_ctx",
        ways={"": Way(given=_CTX)},
        inputs=oracles.signed_with_context,
        cases=3,
        is_standard=oracles.has_honest_points,
    ),
    Call(
        "verify_ph",
        ways={"": Way(given=_DIGEST)},
        inputs=partial(oracles.signed_with_context, prehashed=True),
        cases=3,
        oracle=oracles.verdict_on_digest,
        is_standard=oracles.has_honest_points,
    ),
    # ---- The steps of a hash, a signer and a verifier ----
    Call("sha512_init", cases=1),
    Call("sha512_update", secrets="message", ways={"": Way("sha512_init sha512_update", _LONG)}),
    Call(
        "sha512_final",
        secrets="message",
        ways={
            "": Way("sha512_init sha512_update"),
            "for a long message": Way("sha512_init sha512_update", _LONG),
        },
    ),
    Call(
        "sign_init",
        secrets="key",
        ways={"": Way(given=_CTX | {"context": bytes(140)})} | _with_damaged_key() | _LONG_CONTEXT,
    ),
    Call(
        "sign_init_protected",
        secrets="key entropy",
        ways={"": Way(given=_PH)} | _with_damaged_key() | _LONG_CONTEXT | _NO_ENTROPY,
    ),
    Call(
        "sign_update",
        secrets="key message entropy",
        ways={
            "": Way("sign_init", _CTX | _LONG),
            "for a protected signer": Way("sign_init_protected", _CTX | _LONG),
            "for a signer of Ed25519ph": Way("sign_init", _PH | _LONG),
            "for a protected signer of Ed25519ph": Way("sign_init_protected", _PH | _LONG),
            "for a wiped signer": Way("sign_init wipe_signer"),
        },
    ),
    Call(
        "sign_rewind",
        secrets="key message entropy",
        ways={
            # With no long context to hash, no later frame covers what the multiplication left.
            "": Way(_PLAIN_PASS),
            "for a protected signer": Way(_PROTECTED_PASS, _PH),
            "when it refuses a digest": _refuses(codes.ERROR_MESSAGE, _PLAIN_PASS, **_DIGEST),
            "when it refuses a wiped signer": _refuses(codes.ERROR_ORDER, "sign_init wipe_signer"),
        },
    ),
    Call(
        "sign_final",
        secrets="key message entropy",
        ways={
            "": Way(_PLAIN_PASS + _SECOND_PASS),
            "for a signer of Ed25519ph with one pass": Way(_PLAIN_PASS, _PH),
            "for a protected signer": Way(_PROTECTED_PASS + _SECOND_PASS),
            "when it refuses a message that has changed": _refuses(
                codes.ERROR_MESSAGE, f"{_PLAIN_PASS}{_SECOND_PASS} sign_update", message=b"1"
            ),
            "when it refuses a second pass that is missing": _refuses(
                codes.ERROR_ORDER, _PROTECTED_PASS
            ),
            **_with_damaged_key(_PLAIN_PASS + _SECOND_PASS),
            "when a protected signer refuses a damaged key pair": Way(
                _PROTECTED_PASS + _SECOND_PASS, {}, {"key": _damaged}, codes.ERROR_PUBLIC_KEY
            ),
        },
        cases=3,
        tvla="sign_streamed",
    ),
    Call(
        "wipe_signer",
        secrets="key entropy",
        ways={"": Way("sign_init"), "for a protected signer": Way("sign_init_protected")},
    ),
    Call("verify_init", cases=1),
    Call("verify_init_variant", ways={"": Way(given=_CTX)}, cases=1),
    Call(
        "verify_update",
        ways={"": Way("verify_init"), "for a variant": Way("verify_init_variant", _PH)},
    ),
    Call(
        "verify_final",
        ways=_and_forgeries({"": Way(_STREAMED), "for a variant": Way(_VARIANT_STREAMED, _PH)}),
    ),
    Call(
        "verify_final_prepared",
        ways=_and_forgeries(
            {
                "": Way(_STREAMED, _PREPARED),
                "for a variant": Way(_VARIANT_STREAMED, _PREPARED | _CTX),
            }
        ),
        inputs="message",
    ),
    Call(
        "verdict_protected",
        success=codes.VERIFIED,
        ways=_and_forgeries(
            {
                f"after {start} and {end}": Way(f"{start} verify_update {end}", _PREPARED)
                for start in ("verify_init", "verify_init_variant")
                for end in ("verify_final", "verify_final_prepared")
            },
            status=0,
        ),
        inputs="message",
    ),
)
CALLS = {call.name: call for call in (*_CALLS, *GROUP_CALLS)}
