"""A sound value for every parameter of the public calls, by its name in the header."""

import hashlib
from collections.abc import Callable
from typing import Any

from nacl import bindings as sodium

from ed25519m4.backends.codes import CTX, PLAIN
from ed25519m4.calls import group_values
from ed25519m4.calls.signatures import key_pair, prepared_key
from ed25519m4.reference import ed25519
from ed25519m4.reference.protected import ENTROPY_BYTES

MESSAGE_BYTES = 32

_RANDOM_BYTES = {
    "seed": 32,
    "secret": 32,
    "expanded": 64,
    "random": 64,
    "entropy": ENTROPY_BYTES,
    "message": MESSAGE_BYTES,
    "peers_secret": 32,
    "wide": 64,
}


def arbitrary(label: str, length: int = 32) -> bytes:
    """The same bytes in every run, so that a finding can be replayed."""
    return hashlib.shake_256(label.encode()).digest(length)


def pieces(message: bytes, cuts: list[int]) -> list[bytes]:
    parts = []
    for length in cuts:
        parts.append(message[:length])
        message = message[length:]
    return [*parts, message] if message else parts


def sodium_signature(seed: bytes, message: bytes) -> bytes:
    return sodium.crypto_sign(message, sodium.crypto_sign_seed_keypair(seed)[1])[:64]


class Values(dict[str, Any]):
    """Whatever is not given follows from the rest, or else from the label.

    A value may be given as a function of the others.
    """

    def __init__(self, label: str = "", /, **given: Any) -> None:
        super().__init__({name: x for name, x in given.items() if not callable(x)})
        self._label = label
        self._rules = _RULES | {name: x for name, x in given.items() if callable(x)}

    def __missing__(self, name: str) -> Any:
        rule = self._rules.get(name)
        self[name] = rule(self) if rule else arbitrary(f"{self._label} {name}", _RANDOM_BYTES[name])
        return self[name]


def _signature(values: Values) -> bytes:
    seed, variant, context = values["seed"], values["variant"], values["context"]
    if variant == PLAIN:
        return sodium_signature(seed, values["message"])
    text = values["message" if variant == CTX else "digest"]
    return ed25519.sign(ed25519.keygen(seed), text, context=context, prehashed=variant != CTX)


_RULES: dict[str, Callable[[Values], Any]] = {
    "variant": lambda _: PLAIN,
    "context": lambda x: b"" if x["variant"] == PLAIN else b"a context",
    "context_length": lambda x: len(x["context"]),
    "length": lambda x: len(x["message"]),
    "digest": lambda x: hashlib.sha512(x["message"]).digest(),
    "cuts": lambda _: [5, 0],
    "segments": lambda x: pieces(x["message"], x["cuts"]),
    "count": lambda x: len(x["segments"]),
    "key": lambda x: key_pair(x["seed"]),
    "public_key": lambda x: sodium.crypto_sign_seed_keypair(x["seed"])[0],
    "layout_error": lambda _: 0,
    "prepared_key": lambda x: prepared_key(x["public_key"], x["layout_error"]),
    "signature": _signature,
    "peer": lambda x: sodium.crypto_scalarmult_base(x["peers_secret"]),
    "x25519_secret": lambda x: x["secret"],
    "x25519_public_key": lambda x: x["public_key"],
    "first": lambda x: x["verifier"],
    "second": lambda x: x["verifier"],
    "a": lambda x: sodium.crypto_core_ed25519_scalar_reduce(x["wide"]),
    "b": lambda x: sodium.crypto_core_ed25519_scalar_reduce(x["random"]),
    "p": lambda x: group_values.honest_element(x["secret"]),
    "q": lambda x: group_values.honest_element(x["peers_secret"]),
    "encoding": lambda x: x["public_key"],
    "sign": lambda _: 1,
    "layout": lambda _: group_values.USUAL_LAYOUT,
    "table": lambda x: group_values.table(x["layout"]),
}
