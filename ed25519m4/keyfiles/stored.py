"""What a key file holds, whatever its form."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from cryptography.exceptions import InternalError
from cryptography.hazmat.primitives.asymmetric import ed25519, x25519

# The password, or a function that asks for it. It is called only if the key is encrypted.
Password = bytes | Callable[[], bytes] | None

PRIVATE, PUBLIC = "private", "public"
EXPANDED = "expanded"  # an Ed25519 scalar and prefix, with no seed
X25519_PRIVATE, X25519_PUBLIC = "x25519-private", "x25519-public"
_PYCA_CLASSES = {
    PRIVATE: ed25519.Ed25519PrivateKey,
    PUBLIC: ed25519.Ed25519PublicKey,
    X25519_PRIVATE: x25519.X25519PrivateKey,
    X25519_PUBLIC: x25519.X25519PublicKey,
}
KINDS = (*_PYCA_CLASSES, EXPANDED)

# What pyca/cryptography raises for a file that it cannot parse.
UNPARSED = (ValueError, InternalError)


class Refusal(Exception):
    """Why a file is not what was asked for. It never quotes the file."""


@dataclass(frozen=True)
class Stored:
    kind: str | None  # None for bare bytes, which do not say what they are
    data: bytes = field(repr=False)


def from_pyca(key: Any) -> Stored:
    """Takes any key that pyca/cryptography has loaded, and refuses those of other algorithms."""
    algorithm = re.sub("(Public|Private)Key", "", type(key).__name__)
    kind = next((kind for kind, x in _PYCA_CLASSES.items() if isinstance(key, x)), None)
    if kind is None:
        raise Refusal(f"it holds a key of type {algorithm}")
    return Stored(
        kind, key.private_bytes_raw() if kind.endswith(PRIVATE) else key.public_bytes_raw()
    )


def public_half(key: Stored) -> Stored:
    """Of a key of a kind that pyca/cryptography has."""
    if key.kind == PRIVATE:
        return from_pyca(ed25519.Ed25519PrivateKey.from_private_bytes(key.data).public_key())
    if key.kind == X25519_PRIVATE:
        return from_pyca(x25519.X25519PrivateKey.from_private_bytes(key.data).public_key())
    return key


def only_key(keys: Iterable[Stored]) -> Stored:
    """A file may repeat its key, or hold both halves. Of two keys, none is picked for the user."""
    found = set(keys)
    if (count := len(set(map(public_half, found)))) > 1:
        raise Refusal(f"it holds {count} different keys, and must hold one")
    return max(found, key=lambda key: key.kind in (PRIVATE, X25519_PRIVATE))
