"""Expanded keys and XEdDSA, against libsodium and the `xeddsa` package."""

import base64
import hashlib
import random
from pathlib import Path

import pytest
import xeddsa
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from nacl import bindings as sodium
from nacl.signing import SigningKey, VerifyKey

from ed25519m4 import Ed25519PrivateKey, X25519PrivateKey, X25519PublicKey, load_private_key
from ed25519m4.cli import main
from ed25519m4.errors import Error
from ed25519m4.keyfiles import read_private_key
from ed25519m4.reference.field import P
from ed25519m4.reference.scalar import L, clamp, decode, encode

SEED, MESSAGE = bytes(range(32)), b"a message " * 30
HASH = hashlib.sha512(SEED).digest()
PREFIX, EXPANDED = HASH[32:], encode(clamp(HASH[:32])) + HASH[32:]
PUBLIC = bytes(SigningKey(SEED).verify_key)
# The last two have no clamped equivalent, and the two before them are the ends of its range.
SCALARS = [3**161, 3**161 % L, 2**256 - 1, 2**254, 2**255 - 8, 8, L - 8]

everywhere = pytest.mark.parametrize("name", ["host", "unicorn", "reference"])


def base_multiple(scalar):
    return sodium.crypto_scalarmult_ed25519_base_noclamp(encode(scalar % L))


@everywhere
def test_a_seeds_expansion_signs_as_the_seed_does_in_every_variant(name):
    key, seeded = (
        Ed25519PrivateKey.from_expanded_bytes(EXPANDED, backend=name),
        Ed25519PrivateKey(SEED),
    )
    assert key.sign(MESSAGE) == SigningKey(SEED).sign(MESSAGE).signature
    assert key.sign(MESSAGE, context=b"c") == seeded.sign(MESSAGE, context=b"c")
    assert key.sign_prehashed(HASH) == seeded.sign_prehashed(HASH)
    assert key.to_x25519().private_bytes_raw() == EXPANDED[:32]


@everywhere
@pytest.mark.parametrize("protected", [False, True])
def test_no_scalar_is_clamped_again(name, protected):
    for scalar in SCALARS:
        expanded = encode(scalar) + PREFIX
        key = Ed25519PrivateKey.from_expanded_bytes(expanded, backend=name, protected=protected)
        public = key.public_key()
        assert public.public_bytes_raw() == base_multiple(scalar)
        VerifyKey(base_multiple(scalar)).verify(MESSAGE, key.sign(MESSAGE))
        public.verify(key.sign(MESSAGE, context=b"c"), MESSAGE, context=b"c")
        if scalar in SCALARS[-2:]:
            with pytest.raises(ValueError, match="no X25519 secret"):
                key.to_x25519()
        else:
            converted = sodium.crypto_scalarmult_base(key.to_x25519().private_bytes_raw())
            assert converted == sodium.crypto_sign_ed25519_pk_to_curve25519(base_multiple(scalar))


@everywhere
@pytest.mark.parametrize(
    ("expanded", "cause"),
    [
        (bytes(32) + PREFIX, "scalar is 0"),
        (encode(15 * L) + PREFIX, "scalar is 0"),
        (EXPANDED[:32] + bytes(32), "prefix is zeros"),
        (EXPANDED[:32] + PUBLIC, "its public key"),
        (SEED + PUBLIC, "libsodium.*first 32"),
        (PUBLIC + SEED, "public key and its seed.*last 32"),
        (SEED, "64 bytes long"),
    ],
    ids=range(7),
)
def test_a_key_that_a_signature_would_reveal_is_refused(name, expanded, cause):
    with pytest.raises(ValueError, match=cause):
        Ed25519PrivateKey.from_expanded_bytes(expanded, backend=name)


def test_an_expanded_key_is_not_saved_as_a_seed():
    key = Ed25519PrivateKey.from_expanded_bytes(EXPANDED)
    with pytest.raises(ValueError, match="has no seed"):
        key.private_bytes_raw()
    with pytest.raises(ValueError, match="has no seed"):
        key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())


@everywhere
def test_xeddsa_gives_the_bytes_of_the_xeddsa_package(name):
    rng, signs = random.Random(0), set()
    for length in 0, 1, 15, 16, 47, 48, 63, 64, 65, 111, 112, 500:
        secret, message, z = rng.randbytes(32), rng.randbytes(length), rng.randbytes(64)
        signs.add(base_multiple(clamp(secret))[31] >> 7)
        theirs = xeddsa.ed25519_priv_sign(xeddsa.priv_force_sign(secret, False), message, z)
        key = X25519PrivateKey(secret, backend=name)
        assert key.sign_xeddsa(message, random=z) == theirs
        key.public_key().verify_xeddsa(theirs, message)
        fresh, u = key.sign_xeddsa(message), key.public_key().public_bytes_raw()
        edwards = xeddsa.curve25519_pub_to_ed25519_pub(u, False)
        assert fresh != theirs and xeddsa.ed25519_verify(fresh, edwards, message)
    assert signs == {0, 1}


@everywhere
def test_xeddsa_refuses(name):
    key = X25519PrivateKey(SEED)
    u, good = key.public_key().public_bytes_raw(), key.sign_xeddsa(MESSAGE)
    # It holds for any message, under a key of small order, once in two or four tries.
    forged = base_multiple(1) + encode(1)
    cases = [(u, good, MESSAGE[1:]), (u, good[:-1], MESSAGE)]
    cases += [(encode(decode(u) + 2**255), good, MESSAGE), (encode(2), good, MESSAGE)]
    cases += [(u, good[:32] + encode(decode(good[32:]) + x), MESSAGE) for x in (L, 2**255)]
    cases += [(encode(x), forged, bytes([i])) for x in (0, 1, P - 1) for i in range(8)]
    # 9 + p is the base point's u too, but not below p.
    by_one = Ed25519PrivateKey.from_expanded_bytes(encode(1) + PREFIX).sign(MESSAGE)
    X25519PublicKey(encode(9), backend=name).verify_xeddsa(by_one, MESSAGE)
    for public, signature, message in [*cases, (encode(9 + P), by_one, MESSAGE)]:
        with pytest.raises(InvalidSignature):
            X25519PublicKey(public, backend=name).verify_xeddsa(signature, message)


def test_a_protected_key_does_not_sign_by_a_plain_call():
    with pytest.raises(ValueError, match="no protected XEdDSA"):
        X25519PrivateKey(SEED, protected=True).sign_xeddsa(MESSAGE)


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("message").write_bytes(MESSAGE)

    def run(line, status=0):
        assert main(line.split()) == status
        return "".join(capfd.readouterr()).strip()

    return run


def test_files_of_expanded_keys(run):
    Path("tor").write_bytes(b"== ed25519v1-secret: type0 ==\0\0\0" + EXPANDED)
    Path("bare").write_text(EXPANDED.hex())
    Path("sodium").write_bytes(SEED + PUBLIC)
    signature = SigningKey(SEED).sign(MESSAGE).signature
    for key in "tor", "bare --raw-key expanded", "sodium --raw-key expanded":
        assert run(f"pubkey {key} --format hex") == PUBLIC.hex()
        assert run(f"sign -k {key} message --format hex") == signature.hex()
    assert load_private_key("tor").sign(MESSAGE) == signature
    Path("bare").write_bytes(SEED)
    assert "expanded secret has 64" in run("pubkey bare --raw-key expanded", 2)
    with pytest.raises(Error, match="has no seed"):
        read_private_key("tor")


def test_a_public_key_and_then_its_seed(run):
    Path("pair").write_bytes(PUBLIC + SEED)
    assert run("pubkey pair --format hex") == PUBLIC.hex()
    assert read_private_key("pair") == SEED
    for line in "pubkey pair", "sign message -k pair":
        assert "no expanded secret" in run(f"{line} --raw-key expanded", 2)


def test_no_option_is_advised_for_64_bytes_that_prove_nothing(run):
    """The second is an identity of Reticulum's: an X25519 secret, and then a seed."""
    for content in EXPANDED, EXPANDED[:32] + SEED:
        Path("bare").write_bytes(content)
        for option in "", "--raw-key private":
            refusal = run(f"sign -k bare {option} message", 2)
            assert "neither half" in refusal and "--raw-key" not in refusal


def test_xeddsa_on_the_command_line(run):
    run("keygen --type x25519 --format base64 -o key")
    run("pubkey key --raw-key x25519-private --format base64 -o public")
    run("sign --xeddsa -k key --raw-key x25519-private message -o signature")
    u = base64.b64decode(Path("public").read_bytes())
    assert u == sodium.crypto_scalarmult_base(base64.b64decode(Path("key").read_bytes()))
    edwards = xeddsa.curve25519_pub_to_ed25519_pub(u, False)
    assert xeddsa.ed25519_verify(Path("signature").read_bytes(), edwards, MESSAGE)
    run("verify --xeddsa -k public -s signature message")
    assert "x25519-private" in run("verify --xeddsa -k key -s signature message", 1)
    assert "pass --xeddsa" in run("sign -k key --raw-key x25519-private message", 2)
    assert "drop --xeddsa" in run("sign --xeddsa -k key --raw-key private message", 2)
    assert "neither" in run("verify --xeddsa --prehash -k public -s signature message", 2)
