"""Other libraries take the keys as pyca/cryptography's. The meter shows whose code then ran."""

from contextlib import contextmanager
from datetime import datetime

import jwt
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519, x25519
from cryptography.hazmat.primitives.serialization import (
    BestAvailableEncryption,
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
    pkcs12,
)
from jwt.algorithms import OKPAlgorithm

from ed25519m4 import Ed25519PrivateKey, X25519PrivateKey, measure

SEED = bytes(range(32))
OPENSSL = ed25519.Ed25519PrivateKey.from_private_bytes(SEED)
NAME = x509.Name.from_rfc4514_string("CN=device")
DATES = datetime(2026, 1, 1), datetime(2036, 1, 1)


@pytest.fixture(scope="module")
def key():
    return Ed25519PrivateKey.from_private_bytes(SEED, backend="unicorn")


@contextmanager
def running(*functions):
    with measure() as cost:
        yield
    assert [call.function for call in cost.calls] == [f"ed25519m4_{name}" for name in functions]


def certificate(signer, subject):
    return x509.CertificateBuilder(NAME, NAME, subject, 1, *DATES).sign(signer, None)


def for_jwt(key):
    return jwt.Key.load(key, "EdDSA")


def test_pyjwt(key):
    with running("sign", "verify", "verify"):
        token = jwt.encode({"device": 7}, for_jwt(key))
        assert jwt.decode(token, for_jwt(key.public_key())) == {"device": 7}
        assert jwt.decode(token, for_jwt(key)) == {"device": 7}
    assert token == jwt.encode({"device": 7}, for_jwt(OPENSSL))
    assert OKPAlgorithm.to_jwk(key) == OKPAlgorithm.to_jwk(OPENSSL)

    forged = jwt.encode({"device": 7}, for_jwt(ed25519.Ed25519PrivateKey.generate()))
    with running("verify"), pytest.raises(jwt.InvalidSignatureError):
        jwt.decode(forged, for_jwt(key.public_key()))


def test_x509(key):
    with running("sign", "sign", "sign", "verify"):
        made = certificate(key, key.public_key())
        request = x509.CertificateSigningRequestBuilder(NAME).sign(key, None)
        revoked = x509.CertificateRevocationListBuilder(NAME, *DATES).sign(key, None)
        key.public_key().verify(made.signature, made.tbs_certificate_bytes)
    assert made == certificate(OPENSSL, OPENSSL.public_key())
    assert request.is_signature_valid and revoked.is_signature_valid(OPENSSL.public_key())

    subject = key.to_x25519().public_key()
    assert certificate(key, subject).public_key() == subject


def test_pkcs12(key):
    made = certificate(key, key.public_key())
    bundle = pkcs12.serialize_key_and_certificates(b"", key, made, None, NoEncryption())
    assert pkcs12.load_key_and_certificates(bundle, None)[0].private_bytes_raw() == SEED


def test_openssh_certificate(key):
    builder = serialization.SSHCertificateBuilder().public_key(key.public_key())
    builder = builder.type(serialization.SSHCertificateType.USER).valid_for_all_principals()
    with running("sign"):
        builder.valid_after(0).valid_before(1).sign(key).verify_cert_signature()


def test_exchange_with_openssl():
    ours, theirs = X25519PrivateKey.generate(backend="unicorn"), x25519.X25519PrivateKey.generate()
    with running("x25519_public", "x25519"):
        public = x25519.X25519PublicKey.from_public_bytes(ours.public_key().public_bytes_raw())
        assert ours.exchange(theirs.public_key()) == theirs.exchange(public)


@pytest.mark.parametrize(
    ("ours", "pyca"),
    [(Ed25519PrivateKey, ed25519.Ed25519PrivateKey), (X25519PrivateKey, x25519.X25519PrivateKey)],
)
def test_serialization(ours, pyca):
    def forms(key):
        return [
            key.private_bytes(Encoding.Raw, PrivateFormat.Raw, NoEncryption()),
            key.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption()),
            key.public_key().public_bytes(Encoding.Raw, PublicFormat.Raw),
            key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo),
        ]

    key = ours.from_private_bytes(SEED)
    assert forms(key) == forms(pyca.from_private_bytes(SEED))
    pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, BestAvailableEncryption(b"word"))
    assert forms(serialization.load_pem_private_key(pem, b"word")) == forms(key)
    with pytest.raises(ValueError):
        key.private_bytes(Encoding.PEM, PrivateFormat.Raw, NoEncryption())
