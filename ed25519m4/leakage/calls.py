"""Every public call that takes a secret, and the secrets to try it on."""

from collections.abc import Callable, Iterator
from random import Random
from typing import Any

from ed25519m4.backends import Argument, Backend
from ed25519m4.backends.codes import CTX, PH, PH_DIGEST, PLAIN
from ed25519m4.backends.declarations import declarations
from ed25519m4.reference.ed25519 import KeyPair
from ed25519m4.reference.field import P
from ed25519m4.reference.keypair import KEYPAIR_BYTES, pack
from ed25519m4.reference.protected import ENTROPY_BYTES
from ed25519m4.reference.scalar import L, decode, encode

# Gives that many secret bytes.
Secret = Callable[[int], bytes]
Arguments = tuple[Argument, ...]
# Gives a call's arguments. For a step of a signer, it first runs the steps that come before.
Maker = Callable[[Backend, str, Secret], Arguments]

# RFC 7748's public key of Bob: a point of the curve, as the protected exchange requires.
PEER = bytes.fromhex("de9edb7d7b7dc1b4d35b61c2ece435373f8343c85b78674dadfc7e146f882b4f")

_SIGNER_BYTES = declarations().ffi.sizeof("ed25519m4_signer")
_CONTEXT = b"context"
_STRUCTURED = (0, 2**256 - 1, L - 1, L, 1, 2**254, (2**256 - 1) // 3, P)


def _hash_state(secret: Secret, length: int) -> bytearray:
    """A SHA-512 that has absorbed `length` secret bytes."""
    return bytearray(secret(64) + length.to_bytes(8, "little") + secret(128))


def _scalar(secret: Secret) -> int:
    """Any that a key pair may hold: of 256 bits, and not 0 mod l."""
    scalar = decode(secret(32))
    return scalar + (scalar % L == 0)


def _key(secret: Secret) -> bytes:
    """A sound key pair, as a damaged one is refused at once. Any bytes serve as its public key."""
    return pack(KeyPair(_scalar(secret), secret(32), PEER), secret(ENTROPY_BYTES))


def _signing(secret: Secret) -> Arguments:
    return bytearray(64), _key(secret)


def _starting(secret: Secret, variant: int) -> Arguments:
    context = b"" if variant == PLAIN else _CONTEXT * 20
    return bytearray(_SIGNER_BYTES), _key(secret), variant, context, len(context)


def _exchanging(secret: Secret) -> Arguments:
    """Clamping clears this bit again. With it, no secret is the zeros that the calls refuse."""
    return bytearray(32), encode(decode(secret(32)) | 1)


def _importing(secret: Secret) -> Arguments:
    """The call would refuse a prefix of zeros."""
    expanded = encode(_scalar(secret)) + encode(decode(secret(32)) | 1)
    return bytearray(KEYPAIR_BYTES), bytearray(32), expanded


def _generating(secret: Secret) -> Arguments:
    return bytearray(KEYPAIR_BYTES), bytearray(32), secret(32)


# The arguments of each call. Messages and entropy count as secret; lengths and peers are public.
_ARGUMENTS: dict[str, Callable[[Secret], Arguments]] = {
    "ed25519m4_keygen": _generating,
    "ed25519m4_import_expanded": _importing,
    "ed25519m4_wipe_keypair": lambda s: (bytearray(s(KEYPAIR_BYTES)),),
    "ed25519m4_sign": lambda s: (*_signing(s), s(33), 33),
    "ed25519m4_sign_segments": lambda s: (*_signing(s), [s(5), s(0), s(50)], 3),
    "ed25519m4_sign_ctx": lambda s: (*_signing(s), s(3), 3, _CONTEXT, len(_CONTEXT)),
    "ed25519m4_sign_ph": lambda s: (*_signing(s), s(64), None, 0),
    "ed25519m4_sign_init": lambda s: _starting(s, CTX),
    "ed25519m4_wipe_signer": lambda s: (bytearray(s(_SIGNER_BYTES)),),
    "ed25519m4_sha512": lambda s: (bytearray(64), s(245), 245),
    "ed25519m4_sha512_update": lambda s: (_hash_state(s, 41), s(250), 250),
    "ed25519m4_sha512_final": lambda s: (bytearray(64), _hash_state(s, 120)),
    "ed25519m4_x25519_public": _exchanging,
    "ed25519m4_x25519": lambda s: (*_exchanging(s), PEER),
    "ed25519m4_secret_key_to_x25519": lambda s: (bytearray(32), _key(s)),
    "ed25519m4_xeddsa_sign": lambda s: (bytearray(64), _exchanging(s)[1], s(33), 33, s(64)),
    "ed25519m4_keygen_protected": lambda s: (*_generating(s), s(ENTROPY_BYTES)),
    "ed25519m4_refresh_keypair": lambda s: (bytearray(_key(s)), s(ENTROPY_BYTES)),
    "ed25519m4_sign_protected": lambda s: (*_signing(s), s(32), 32, s(ENTROPY_BYTES)),
    "ed25519m4_sign_init_protected": lambda s: (*_starting(s, PH), s(ENTROPY_BYTES)),
    "ed25519m4_x25519_protected": lambda s: (*_exchanging(s), PEER, s(ENTROPY_BYTES)),
}
_PLAIN_INIT, _PROTECTED_INIT = "ed25519m4_sign_init", "ed25519m4_sign_init_protected"


def _step(init: str, variant: int, *, rewinds: bool = False) -> Maker:
    """For a later step of a signer that had this init call."""

    def make(backend: Backend, call: str, secret: Secret) -> Arguments:
        signer, key, *others = _starting(secret, variant)
        entropy = [secret(ENTROPY_BYTES)] if init == _PROTECTED_INIT else []
        backend.call(init, signer, key, *others, *entropy)
        update = signer, secret(150), 150
        if call == "ed25519m4_sign_update":
            return update
        backend.call("ed25519m4_sign_update", *update)
        if rewinds:
            backend.call("ed25519m4_sign_rewind", signer)
            backend.call("ed25519m4_sign_update", *update)
        return (signer,) if call == "ed25519m4_sign_rewind" else (bytearray(64), signer, key)

    return make


# A plain final call of Ed25519ph runs both passes.
_STEPS = {
    "ed25519m4_sign_update": _step(_PLAIN_INIT, CTX),
    "ed25519m4_sign_rewind": _step(_PROTECTED_INIT, PH),
    "ed25519m4_sign_final": _step(_PLAIN_INIT, PH),
}
CALLS = (*_ARGUMENTS, *_STEPS)

# A step takes another way for another kind of signer.
OTHER_SIGNERS: dict[str, dict[str, Maker]] = {
    "ed25519m4_sign_update": {
        "a protected signer": _step(_PROTECTED_INIT, CTX),
        "a signer of Ed25519ph": _step(_PLAIN_INIT, PH),
    },
    # With no long context to hash, no later frame covers what the multiplication left.
    "ed25519m4_sign_rewind": {"a plain signer": _step(_PLAIN_INIT, PLAIN)},
    "ed25519m4_sign_final": {"a protected signer": _step(_PROTECTED_INIT, CTX, rewinds=True)},
}


def arguments(backend: Backend, call: str, secret: Secret) -> Arguments:
    """The usual `Maker`."""
    return _ARGUMENTS[call](secret) if call in _ARGUMENTS else _STEPS[call](backend, call, secret)


def _with_peer(u: int) -> Maker:
    def refused(backend: Backend, call: str, secret: Secret) -> Arguments:
        shared, key, _, *entropy = _ARGUMENTS[call](secret)
        return shared, key, encode(u), *entropy

    return refused


def _with_damaged_key(position: int) -> Maker:
    def refused(backend: Backend, call: str, secret: Secret) -> Arguments:
        given: list[Any] = list(_ARGUMENTS[call](secret))
        given[position] = bytearray(given[position])
        given[position][0] ^= 1
        return tuple(given)

    return refused


def _with_changed_message(backend: Backend, call: str, secret: Secret) -> Arguments:
    signer, key, *others = _starting(secret, CTX)
    backend.call("ed25519m4_sign_init", signer, key, *others)
    backend.call("ed25519m4_sign_update", signer, secret(9) + b"1", 10)
    backend.call("ed25519m4_sign_rewind", signer)
    backend.call("ed25519m4_sign_update", signer, secret(9) + b"2", 10)
    return bytearray(64), signer, key


def _with_zero_prefix(backend: Backend, call: str, secret: Secret) -> Arguments:
    return bytearray(KEYPAIR_BYTES), bytearray(32), encode(_scalar(secret)) + bytes(32)


# A call that refuses takes another way out, after it has read its secret. By call: what it must
# refuse.
_DAMAGED, _SMALL_ORDER = "a damaged key pair", "a peer of small order"
REFUSALS: dict[str, dict[str, Maker]] = {
    "ed25519m4_import_expanded": {"a prefix of zeros": _with_zero_prefix},
    **{
        f"ed25519m4_sign{form}": {_DAMAGED: _with_damaged_key(1)}
        for form in ("", "_segments", "_ctx", "_ph", "_protected", "_init", "_init_protected")
    },
    "ed25519m4_sign_rewind": {"a digest that is too long": _step(_PLAIN_INIT, PH_DIGEST)},
    "ed25519m4_sign_final": {"a message that has changed": _with_changed_message},
    "ed25519m4_refresh_keypair": {_DAMAGED: _with_damaged_key(0)},
    "ed25519m4_secret_key_to_x25519": {_DAMAGED: _with_damaged_key(1)},
    "ed25519m4_x25519": {_SMALL_ORDER: _with_peer(1)},
    "ed25519m4_x25519_protected": {
        _SMALL_ORDER: _with_peer(1),
        "a peer on the twist": _with_peer(2),
    },
}


def _repeating(number: int) -> Secret:
    return lambda size: (encode(number) * (size // 32 + 1))[:size]


def secrets(count: int, seed: int) -> Iterator[Secret]:
    """One random secret, then two structured ones, and so on until only random ones are left."""
    random, structured = Random(seed), list(_STRUCTURED)
    for number in range(count):
        yield _repeating(structured.pop(0)) if number % 3 and structured else random.randbytes
