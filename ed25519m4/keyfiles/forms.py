"""Tells from a file's bytes which form a key or a signature is saved in, and reads it."""

import re

from cryptography.exceptions import UnsupportedAlgorithm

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
_DER_START = re.compile(rb"\x30(?:[\x00-\x7f]|\x81.|\x82..)[\x02\x30]", re.DOTALL)
# Tor puts a heading of 32 bytes before the key.
_TOR_HEADINGS = {
    b"== ed25519v1-secret: type0 ==\0\0\0": (EXPANDED, 2 * KEY_BYTES),
    b"== ed25519v1-public: type0 ==\0\0\0": (PUBLIC, KEY_BYTES),
}


def _raw(data: bytes, *sizes: int) -> bytes | None:
    """The bytes of a file that has one of these sizes, less any newline that an editor added.

    Text is never raw, so that a file that was cut to 32 characters is not taken for a key.
    """
    if _PRINTABLE.fullmatch(as_text(data)):
        return None
    endings = b"", b"\n", b"\r\n"
    return next((data[:n] for n in sizes if len(data) >= n and data[n:] in endings), None)


def _load_binary(data: bytes, size: str, password: Password) -> Stored:
    """`size` says in the file's own units how long it is."""
    if tor := _TOR_HEADINGS.get(data[:KEY_BYTES]):
        kind, key_bytes = tor
        if len(data) != KEY_BYTES + key_bytes:
            raise Refusal(f"it starts as Tor's keys do, but has {size}")
        return Stored(kind, data[KEY_BYTES:])
    refuse_foreign_binary(data)
    is_bare = len(data) in _BARE_SIZES
    if any(mark in data for mark in _DER_MARKS) or (_DER_START.match(data) and not is_bare):
        return load_der(data, password)
    if not is_bare:
        raise Refusal(f"it has {size}, and is not DER; a bare key has 32 or 64 bytes")
    return Stored(None, data)


def _load_text(text: str, password: Password) -> Stored | None:
    refuse_foreign_text(text)
    if _JSON_OBJECT.match(text):
        return load_jwk(text)
    if "-----BEGIN" in text:
        return load_pem(text, password)
    if key := load_openssh_lines(text):
        return key
    if not (spelled := spelled_bytes(text)):
        return None
    data, size = spelled
    if len(data) not in _BARE_SIZES and "-----BEGIN" in as_text(data):
        # A whole PEM file, as in a secret of Kubernetes or from `xxd -i key.pem`.
        return load_pem(as_text(data), password)
    return _load_binary(data, size, password)


def _load_key(data: bytes, password: Password) -> Stored:
    size = f"{len(data)} bytes"
    if raw := _raw(data, *_BARE_SIZES):
        if data[:KEY_BYTES] not in _TOR_HEADINGS:
            refuse_foreign_binary(data)  # with its last byte, which may be no newline after all
        return _load_binary(raw, size, password)
    if not (text := as_text(data).strip()):
        raise Refusal("it is empty")
    if not _CONTROL.search(text) and (key := _load_text(text, password)):
        return key
    if _PRINTABLE.fullmatch(text):
        raise Refusal("it is text, but not PEM, JWK, OpenSSH, hex, base64 or a list of bytes")
    return _load_binary(data, size, password)


def load_key(data: bytes, password: Password) -> Stored:
    try:
        return _load_key(data, password)
    except UnsupportedAlgorithm:
        raise Refusal("its algorithm or its cipher is not supported") from None


def load_signature(data: bytes) -> bytes:
    if raw := _raw(data, SIGNATURE_BYTES):
        return raw
    if not (text := as_text(data).strip()):
        raise Refusal("it is empty")
    refuse_foreign_text(text)
    spelled = spelled_bytes(text)
    if not spelled and _PRINTABLE.fullmatch(text):
        raise Refusal("it is text, but not hex, base64 or a list of bytes")
    data, size = spelled or (data, f"{len(data)} bytes")
    if len(data) != SIGNATURE_BYTES:
        refuse_foreign_binary(data)
        raise Refusal(f"it has {size}, not {SIGNATURE_BYTES} bytes")
    return data
