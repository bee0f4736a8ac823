"""Tells from a file's bytes which form a key or a signature is saved in, and reads it."""

import re

from ..files import as_text
from ..keys.base import KEY_BYTES
from ..keys.buffers import SIGNATURE_BYTES
from .containers import load_der, load_pem
from .foreign import refuse_foreign_binary, refuse_foreign_text
from .jwk import load_jwk
from .openssh_lines import load_openssh_lines
from .spellings import spelled_bytes
from .stored import EXPANDED, PUBLIC, Password, Refusal, Stored

_BARE_SIZES = KEY_BYTES, 2 * KEY_BYTES
_PRINTABLE = re.compile(r"[ -~\s]+", re.ASCII)
_CONTROL = re.compile(r"[\0-\x08]")  # DER has these, and no text does
_JSON_OBJECT = re.compile(r'\{\s*"')
# How the identifiers of our two curves, of PKCS and of ECDSA start. DER that was cut to 32 or 64
# bytes has one, and must not pass for a raw key.
_DER_MARKS = [bytes.fromhex(mark) for mark in ("300506032b65", "06092a864886f7", "06072a8648ce")]
# Tor puts a heading of 32 bytes before the key.
_TOR_HEADING = re.compile(rb"== ed25519v1-(secret|public): type\d ==\0\0\0")


def _raw(data: bytes, *sizes: int) -> bytes | None:
    """The bytes of a file that has one of these sizes, less any newline that an editor added.

    Text is never raw, so that a file that was cut to 32 characters is not taken for a key.
    """
    if _PRINTABLE.fullmatch(as_text(data)):
        return None
    endings = b"", b"\n", b"\r\n"
    return next((data[:n] for n in sizes if len(data) >= n and data[n:] in endings), None)


def _text(data: bytes) -> str:
    """Less the NUL that ends a string in C, which firmware tools often save with it."""
    if not (text := as_text(data).strip()):
        raise Refusal("it is empty")
    return re.sub(r"\r\n?", "\n", text.rstrip("\0").rstrip() or text)


def _load_binary(data: bytes, size: str) -> Stored:
    """For bytes that did not load as DER. `size` says in the file's own units how long it is."""
    if tor := _TOR_HEADING.match(data):
        kind, key_bytes = (PUBLIC, KEY_BYTES) if tor[1] == b"public" else (EXPANDED, 2 * KEY_BYTES)
        if len(data) != KEY_BYTES + key_bytes:
            raise Refusal(f"it starts as Tor's keys do, but has {size}")
        return Stored(kind, data[KEY_BYTES:])
    refuse_foreign_binary(data)
    if any(mark in data for mark in _DER_MARKS):
        raise Refusal("its DER is truncated or damaged, or is not a key")
    if len(data) not in _BARE_SIZES:
        raise Refusal(f"it has {size}, and is no key in DER; a bare key has 32 or 64 bytes")
    return Stored(None, data)


def _load_text(text: str, password: Password) -> Stored | None:
    refuse_foreign_text(text)
    # No line of JSON can start as PEM does, so such a file is PEM with something before it.
    if _JSON_OBJECT.match(text) and not re.search(r"\n[ \t]*-----BEGIN", text):
        return load_jwk(text)
    if "-----BEGIN" in text:
        return load_pem(text, password)
    if _CONTROL.search(text):
        return None
    if key := load_openssh_lines(text):
        return key
    if not (spelled := spelled_bytes(text)):
        return None
    data, size = spelled
    if len(data) not in _BARE_SIZES and "-----BEGIN" in as_text(data):
        # A whole PEM file, as in a secret of Kubernetes or from `xxd -i key.pem`.
        return load_pem(as_text(data), password)
    return load_der(data, password) or _load_binary(data, size)


def load_key(data: bytes, password: Password) -> Stored:
    size = f"{len(data)} bytes"
    if key := load_der(data, password):
        return key
    if raw := _raw(data, *_BARE_SIZES):
        return _load_binary(raw, size)
    if key := _load_text(text := _text(data), password):
        return key
    if _PRINTABLE.fullmatch(text):
        raise Refusal("it is text, but not PEM, JWK, OpenSSH, hex, base64 or a list of bytes")
    return _load_binary(data, size)


def load_signature(data: bytes) -> bytes:
    if raw := _raw(data, SIGNATURE_BYTES):
        return raw
    refuse_foreign_text(text := _text(data))
    spelled = spelled_bytes(text)
    if not spelled and _PRINTABLE.fullmatch(text):
        raise Refusal("it is text, but not hex, base64 or a list of bytes")
    data, size = spelled or (data, f"{len(data)} bytes")
    if len(data) != SIGNATURE_BYTES:
        refuse_foreign_binary(data)
        raise Refusal(f"it has {size}, not {SIGNATURE_BYTES} bytes")
    return data
