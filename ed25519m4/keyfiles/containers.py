"""Keys and certificates in PEM and DER, and OpenSSH's private keys.

pyca/cryptography parses them.
"""

import base64
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from cryptography.exceptions import InvalidTag, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization

from ..keys.buffers import frozen
from .foreign import FIDO
from .spellings import from_base64
from .stored import UNPARSED, Password, Refusal, Stored, from_pyca, only_key

_PEM_BLOCK = re.compile(r"-----BEGIN ([A-Z0-9 ]+)-----([^-]*)-----END \1-----")
_PEM_LABEL = re.compile(r"-----BEGIN ([A-Z0-9 ]+)-----")
_CERTIFICATE, _OPENSSH = "CERTIFICATE", "OPENSSH PRIVATE KEY"
_DER_LABELS = re.compile(r"(ENCRYPTED )?PRIVATE KEY|PUBLIC KEY|(NEW )?CERTIFICATE REQUEST")
_SEQUENCE = b"\x30"
_OUR_CURVES = "1.3.101.110", "1.3.101.112"


def _load_private(load: Callable[..., Any], data: bytes, password: Password) -> Stored | None:
    """None if `load` cannot parse the data."""
    try:
        return from_pyca(load(data, None, unsafe_skip_rsa_key_validation=True))
    except UNPARSED:
        return None
    except TypeError:
        pass  # That is how pyca/cryptography says that it needs a password.
    if not (secret := password() if callable(password) else password):
        raise Refusal("it is encrypted, and no password was given")
    secret = frozen(secret, "a password")
    try:
        return from_pyca(load(data, secret, unsafe_skip_rsa_key_validation=True))
    except (*UNPARSED, InvalidTag) as error:
        if str(error).startswith("Unknown key encryption algorithm"):
            raise UnsupportedAlgorithm(str(error)) from None
    spaces = " (the spaces around it count)" if secret != secret.strip() else ""
    raise Refusal(f"the password is wrong{spaces}, or the file is damaged")


def _load_openssh_private(body: bytes, password: Password) -> Stored | None:
    # Even an encrypted file has the key's type in the clear.
    if re.search(rb"\0\0\0.sk-(ssh|ecdsa)-", body, re.DOTALL):
        raise Refusal(f"it holds {FIDO}")
    label = _OPENSSH.encode()
    pem = b"-----BEGIN %s-----\n%s-----END %s-----\n" % (label, base64.encodebytes(body), label)
    return _load_private(serialization.load_ssh_private_key, pem, password)


def _repaired(der: bytes) -> bytes:
    """Undoes two well-known breaches of the standards. Any other damage may raise ValueError."""
    # Imported late, so that no sound file depends on an interface that is not yet stable.
    from cryptography.hazmat.asn1 import TLV, decode_der, encode_der

    def fields(sequence: bytes) -> list[bytes]:
        return [encode_der(field) for field in decode_der(list[TLV], sequence)]

    def sequence(*fields: bytes) -> bytes:
        return _SEQUENCE + encode_der(b"".join(fields))[1:]  # an OCTET STRING, less its tag

    first, *middle, last = fields(der)
    if last.startswith(b"\xa1\x23\x03"):
        # In PKCS#8, old releases of ring tag the public key explicitly, and not implicitly.
        return sequence(first, *middle, b"\x81" + last[3:])
    # The extensions (0xA3) of RFC 8410's certificate are not DER. None is read, so all can go.
    return sequence(sequence(*(x for x in fields(first) if x[0] != 0xA3)), *middle, last)


def _load_x509(der: bytes) -> Any:
    """A certificate, or a request for one. Neither its signature nor its dates are checked."""
    # Imported late, because it takes longer than reading a key.
    from cryptography import x509

    with suppress(x509.InvalidVersion):
        for load in x509.load_der_x509_certificate, x509.load_der_x509_csr:
            with suppress(ValueError):
                return load(der)
        return x509.load_der_x509_certificate(_repaired(der))
    raise ValueError


def load_der(der: bytes, password: Password) -> Stored | None:
    """None if it is no key, certificate or request."""
    if not der.startswith(_SEQUENCE):
        return None
    with suppress(*UNPARSED):
        return from_pyca(serialization.load_der_public_key(der))
    if key := _load_private(serialization.load_der_private_key, der, password):
        return key
    with suppress(*UNPARSED):
        return from_pyca(_load_x509(der).public_key())
    with suppress(*UNPARSED):
        return from_pyca(serialization.load_der_private_key(_repaired(der), None))
    return None


def _subject_keys(ders: list[bytes], beside_a_key: bool) -> list[Stored]:
    """The keys of the certificates that issued none of the others. A chain has one: its leaf."""
    certificates = set(map(_load_x509, ders))
    issuers = {x.issuer for x in certificates if hasattr(x, "issuer") and x.issuer != x.subject}
    leaves = [x for x in certificates if x.subject not in issuers] or list(certificates)
    if beside_a_key:
        # A certificate of another algorithm cannot be this key's, so is an issuer's.
        leaves = [x for x in leaves if x.public_key_algorithm_oid.dotted_string in _OUR_CURVES]
    return [from_pyca(x.public_key()) for x in leaves]


def load_pem(text: str, password: Password) -> Stored:
    """Whatever lies around the blocks is ignored."""
    for label in _PEM_LABEL.findall(text):
        if label not in (_CERTIFICATE, _OPENSSH) and not _DER_LABELS.fullmatch(label):
            raise Refusal(f"it holds a PEM {label}")
    # In an environment variable or in JSON, the line breaks are often spelled with a backslash.
    found = _PEM_BLOCK.findall(re.sub(r"\\[rn]", " ", text))
    try:
        blocks = [(label, from_base64(body)) for label, body in found]
        certificates = [body for label, body in blocks if label == _CERTIFICATE]
        subjects = _subject_keys(certificates, beside_a_key=len(certificates) < len(blocks))
    except (*UNPARSED, KeyError, TypeError):  # the last two come of a certificate's damaged names
        blocks = []
    keys = [
        (_load_openssh_private if label == _OPENSSH else load_der)(body, password)
        for label, body in blocks
        if label != _CERTIFICATE
    ]
    if None in keys or len(blocks) != text.count("-----BEGIN"):
        raise Refusal("its PEM is truncated or damaged")
    return only_key([*filter(None, keys), *subjects])
