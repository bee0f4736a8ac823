"""Reads keys and signatures as people save them.

`forms` finds what a file holds. This module decides whether that will do for the caller.
No message quotes a file, because any file may hold a secret.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from cryptography.exceptions import UnsupportedAlgorithm

from ..backends import Backend
from ..errors import Error, InvalidValueError
from ..files import input_name, read_small
from ..keys import Ed25519PrivateKey, Ed25519PublicKey, X25519PrivateKey, X25519PublicKey
from ..keys.base import KEY_BYTES
from ..profiles import Profile
from .forms import load_key, load_signature
from .stored import (
    EXPANDED,
    KINDS,
    PRIVATE,
    PUBLIC,
    X25519_PRIVATE,
    X25519_PUBLIC,
    Password,
    Refusal,
    Stored,
    public_half,
)

__all__ = [
    "EXPANDED",
    "KINDS",
    "PRIVATE",
    "PUBLIC",
    "X25519_PRIVATE",
    "X25519_PUBLIC",
    "load_private_key",
    "load_public_key",
    "read_private_key",
    "read_public_key",
    "read_signature",
]

# Which of KINDS a file holds, or a function that is asked about 32 bytes. Either is used only for a
# file that does not say so itself. There is no default: a seed that is taken for a public key gets
# published, and a public key that is taken for a seed signs under a key that anyone can derive.
Bare = str | Callable[[], str] | None

_IN_WORDS = {
    PUBLIC: "a public key",
    EXPANDED: "an expanded secret, which has no seed",
    X25519_PRIVATE: "a key of type X25519",
    X25519_PUBLIC: "a key of type X25519, and only its public half",
}


def _key_of_64_bytes(data: bytes, bare: Bare) -> Stored:
    """A seed and its public key prove themselves, in either order. Nothing else does."""
    first, last = data[:KEY_BYTES], data[KEY_BYTES:]
    if public_half(Stored(PRIVATE, first)).data == last:
        return Stored(PRIVATE, first)
    if public_half(Stored(PRIVATE, last)).data == first:
        if bare == EXPANDED:
            # Whoever has signed with it that way must learn that the scalar was public.
            raise Refusal("it holds a public key and its seed, and is no expanded secret")
        return Stored(PRIVATE, last)
    if bare == EXPANDED:
        return Stored(EXPANDED, data)
    # No option is advised, because almost any 64 bytes work as an expanded secret.
    raise Refusal(
        "it has 64 bytes, and neither half is the public key of the other: find out from the "
        "program that wrote them whether they are two keys, a signature or an expanded secret"
    )


def _bare_key(data: bytes, bare: Bare, kinds: tuple[str, ...]) -> Stored:
    """Bare bytes, as what the caller says that they are."""
    if len(data) != KEY_BYTES:
        return _key_of_64_bytes(data, bare)
    kind = bare() if callable(bare) else bare
    if kind is None:
        choices = " or ".join(f"bare={x!r}" for x in kinds if x != EXPANDED)
        raise Refusal(f"32 bare bytes could be a private key or a public one: say {choices}")
    if kind not in KINDS:
        raise InvalidValueError(f"bare must be one of {', '.join(KINDS)}")
    if kind == EXPANDED:
        raise Refusal("it has 32 bytes, and an expanded secret has 64")
    return Stored(kind, data)


def _read(path: str | Path, role: str, password: Password, bare: Bare, *kinds: str) -> Stored:
    """`role` is what the caller wants, in words, and `kinds` are those that will do."""
    try:
        key = load_key(data := read_small(path, role), password)
        if key.kind is None:
            key = _bare_key(key.data, bare, kinds)
            if key.kind == X25519_PUBLIC and data == key.data + b"\n" and data[0] == 5:
                raise Refusal(
                    "its 33 bytes could be a key and a newline, or Signal's 5 and a key: "
                    "save the key's 32 alone"
                )
        if key.kind not in kinds:
            raise Refusal(f"it holds {_IN_WORDS[str(key.kind)]}")
        return key
    except Refusal as refusal:
        cause = str(refusal)
    except UnsupportedAlgorithm:
        cause = "its algorithm or its cipher is not supported"
    raise Error(f"cannot use {input_name(path)} as {role}: {cause}")


def _private_key(key: Stored, **options: Any) -> Ed25519PrivateKey | X25519PrivateKey:
    if key.kind == EXPANDED:
        return Ed25519PrivateKey.from_expanded_bytes(key.data, **options)
    return (Ed25519PrivateKey if key.kind == PRIVATE else X25519PrivateKey)(key.data, **options)


def _public_key(key: Stored, **options: Any) -> Ed25519PublicKey | X25519PublicKey:
    is_public = key.kind in (PUBLIC, X25519_PUBLIC)
    data = key.data if is_public else _private_key(key).public_key().public_bytes_raw()
    is_x25519 = key.kind in (X25519_PRIVATE, X25519_PUBLIC)
    return (X25519PublicKey if is_x25519 else Ed25519PublicKey)(data, **options)


def load_private_key(
    path: str | Path,
    password: Password = None,
    bare: Bare = None,
    *,
    backend: str | Backend = "host",
    profile: str | Profile | None = None,
    protected: bool = False,
) -> Ed25519PrivateKey | X25519PrivateKey:
    """The private key in a file. Bare bytes need `bare` to be one of KINDS."""
    key = _read(path, "a private key", password, bare, PRIVATE, EXPANDED, X25519_PRIVATE)
    return _private_key(key, backend=backend, profile=profile, protected=protected)


def load_public_key(
    path: str | Path,
    password: Password = None,
    bare: Bare = None,
    *,
    backend: str | Backend = "host",
    profile: str | Profile | None = None,
) -> Ed25519PublicKey | X25519PublicKey:
    """The public key in a file, or the public half of the private key in it."""
    key = _read(path, "an Ed25519 or X25519 key", password, bare, *KINDS)
    return _public_key(key, backend=backend, profile=profile)


def read_private_key(path: str | Path, password: Password = None, bare: Bare = None) -> bytes:
    """The seed of the Ed25519 private key in a file. 32 bare bytes need `bare="private"`."""
    return _read(path, "an Ed25519 private key", password, bare, PRIVATE).data


def read_public_key(path: str | Path, password: Password = None, bare: Bare = None) -> bytes:
    """The 32 bytes of the Ed25519 public key in a file, or of the private key in it.

    32 bare bytes need `bare="public"` or `bare="private"`. The point is not checked.
    """
    key = _read(path, "an Ed25519 public key", password, bare, PRIVATE, PUBLIC, EXPANDED)
    return _public_key(key).public_bytes_raw()


def read_signature(path: str | Path) -> bytes:
    """The 64 bytes of a signature that is saved raw, in hex, in base64 or as a list of bytes."""
    try:
        return load_signature(read_small(path, "a signature"))
    except Refusal as refusal:
        raise Error(f"cannot use {input_name(path)} as a signature: {refusal}") from None
