"""The files that other programs write: each gives the right key, or is refused by its name."""

import base64
import datetime
import json
import random
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives import serialization as s
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7, pkcs12
from jwt.algorithms import ECAlgorithm, OKPAlgorithm
from test_keyfiles import (
    HABITS,
    KEY,
    OPENSSH,
    OTHER,
    P256,
    RAW,
    SEED,
    SIGNATURE,
    X25519,
    pem,
    private,
    public,
)

import ed25519m4
from ed25519m4.cli import main
from ed25519m4.errors import Error
from ed25519m4.keyfiles import read_private_key, read_public_key, read_signature

# Python 3.15 warns of a lenient use of base64, which a later version will refuse.
pytestmark = pytest.mark.filterwarnings("error::DeprecationWarning:ed25519m4")


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "file"

    return save


def certificate(key, subject, issuer_key, issuer):
    names = (x509.Name.from_rfc4514_string(f"CN={name}") for name in (issuer, subject))
    day = datetime.datetime(2020, 1, 1)
    builder = x509.CertificateBuilder(*names, key.public_key(), 1, day, day)
    return builder.sign(issuer_key, hashes.SHA256() if issuer_key is P256 else None)


def url(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def ssh_strings(*fields):
    return b"".join(len(field).to_bytes(4, "big") + field for field in fields)


def spellings(data):
    numbers = ", ".join(f"{byte:#04x}" for byte in data)
    return {
        "base64": base64.encodebytes(data).decode(),
        "base64url": url(data),
        "quoted": f'"{data.hex()}"\n',
        "commented hex": f"# the key of 2020\n{data.hex()}\n",
        "hex and a comment": f"{data.hex()}  # the key of 2020\n",
        "base64 and a comment": f"{base64.b64encode(data).decode()} # a, b\n",
        "escapes": "".join(f"\\x{byte:02x}" for byte in data),
        "json": json.dumps(list(data), indent=1),
        "decimal": " ".join(map(str, data)),
        "java": str([byte - 256 * (byte > 127) for byte in data]),
        "spaced": numbers.replace(",", "").upper(),
        "pairs": data.hex(","),
        "c": f"/* zoë's #{{1, 2}} */\nconst uint8_t k[{len(data)}] = {{ // a, b\n{numbers},\n}};",
        "rust": f"pub const KEY: [u8; {len(data)}] = [{numbers}];\n",
    }


LEAF, ROOT = certificate(KEY, "device", P256, "root"), certificate(P256, "root", P256, "root")
LEAF_PEM, ROOT_PEM = (x.public_bytes(Encoding.PEM).decode() for x in (LEAF, ROOT))
REQUEST = x509.CertificateSigningRequestBuilder().subject_name(LEAF.subject).sign(KEY, None)
SSH_CERTIFICATE = s.SSHCertificateBuilder(
    KEY.public_key(), 1, s.SSHCertificateType.USER, b"", [b"zoe"], False, 2, 1
).sign(OTHER)
LINE = OPENSSH.decode()
OTHER_LINE, P256_LINE = (
    public(Encoding.OpenSSH, s.PublicFormat.OpenSSH, key).decode() for key in (OTHER, P256)
)
JWK = OKPAlgorithm.to_jwk(KEY, as_dict=True)
PUBLIC_TEXTS = {
    "certificate": LEAF_PEM,
    "chain": LEAF_PEM + ROOT_PEM,
    "chain from its root": ROOT_PEM + LEAF_PEM,
    "request": REQUEST.public_bytes(Encoding.PEM).decode(),
    "pem on one line": public().decode().replace("\n", " "),
    "pem with escapes": public().decode().replace("\n", "\\n"),
    "pem in base64": base64.b64encode(public()).decode(),
    "jwk": OKPAlgorithm.to_jwk(KEY.public_key()),
    "known_hosts": f"ssh-gate,10.0.0.7 {P256_LINE}\nssh-gate {LINE}\n|1|c2FsdA==|aGFzaA== {LINE}\n",
    "authority": f"@cert-authority *.example {LINE}\n",
    "authorized_keys": f'#{OTHER_LINE}\n # {OTHER_LINE}\ncommand="x \\" {OTHER_LINE} " {LINE}',
    "allowed_signers": f'zoe@example namespaces="git" {LINE} was {OTHER_LINE}\n',
    "ssh certificate": SSH_CERTIFICATE.public_bytes().decode(),
    **spellings(public(Encoding.DER)),
}
PRIVATE_TEXTS = {
    "key, then chain": private().decode() + LEAF_PEM + ROOT_PEM,
    "certificate, then key": LEAF_PEM + private().decode(),
    "key, then its issuer": private().decode() + ROOT_PEM,
    "pem after json": '{"name": "boot"}\n' + private().decode(),
    "pem in a padded slot": private().decode() + "\0ÿÿÿ",
    "jwk with its issuer's pem": json.dumps(JWK | {"issuer": ROOT_PEM}),
    "both halves": (public() + private()).decode(),
    "jwk": json.dumps(JWK, indent=2),
    "jwk set": json.dumps({"keys": [ECAlgorithm.to_jwk(P256, as_dict=True), JWK]}),
    **spellings(SEED + RAW),
    **{f"der, {name}": text for name, text in spellings(private(Encoding.DER)).items()},
}
FIDO_TYPE = b"sk-ssh-ed25519@openssh.com"
FIDO_BLOB = ssh_strings(FIDO_TYPE, RAW, b"ssh:")
FIDO_FILE = b"openssh-key-v1\0" + ssh_strings(b"none", b"none", b"") + b"\0\0\0\1"
PKCS12 = pkcs12.serialize_key_and_certificates(b"k", KEY, LEAF, None, s.NoEncryption())
NAMED = [
    (PKCS12, "PKCS#12"),
    (base64.b64encode(PKCS12), "PKCS#12"),
    (pkcs7.serialize_certificates([LEAF], Encoding.DER), "PKCS#7"),
    (pkcs7.serialize_certificates([LEAF], Encoding.PEM), "PKCS7"),
    (bytes.fromhex("a4010103272006215820") + RAW, "COSE"),
    ((bytes.fromhex("a301012006235820") + SEED).hex(), "COSE"),
    (FIDO_TYPE + b" " + base64.b64encode(FIDO_BLOB), "FIDO"),
    (pem(b"OPENSSH PRIVATE KEY", FIDO_FILE + ssh_strings(FIDO_BLOB, bytes(8))), "FIDO"),
    (pem(b"PGP PUBLIC KEY BLOCK", RAW), "OpenPGP"),
    (bytes.fromhex("9833046500000016092b06010401da470f01010740") + RAW, "OpenPGP"),
    ("PuTTY-User-Key-File-3: ssh-ed25519\r\n", "PuTTY"),
    (b"untrusted comment: key\n" + base64.b64encode(b"Ed" + bytes(8) + RAW), "minisign"),
    (f"[Interface]\nPrivateKey = {url(SEED)}=\n", "WireGuard"),
    (b"== c25519v1: onion ==".ljust(32, b"\0") + SEED + RAW, "Tor"),
    (b"\x05" + RAW, "Signal"),
    ("So11111111111111111111111111111111111111112", "base58"),
    (ECAlgorithm.to_jwk(P256), "type EC"),
    (ROOT_PEM, "type EC"),
    (private(key=P256).decode() + LEAF_PEM, "type EC"),
    (P256_LINE, "type EC"),
    ('{"name": "a key"}', "not a JWK"),
    (f"@revoked * {LINE}", "revoked"),
    (private(key=OTHER).decode() + LEAF_PEM, "2 different keys"),
    (json.dumps({"keys": [JWK, OKPAlgorithm.to_jwk(OTHER, as_dict=True)]}), "2 different keys"),
    (json.dumps(JWK | {"d": url(bytes(32))}), "does not belong"),
    (f"a = {list(RAW)}\nb = {list(SEED)}", "2 different arrays"),
    (str([*RAW[:31], 256]), "item 32 .* not fit"),
    ("{" + "010, " * 32 + "}", "item 1 .* base is unclear"),
    (str([*RAW[:31], None]), "item 32 .* not a whole number"),
]


@pytest.mark.parametrize("habit", HABITS.values(), ids=HABITS)
def test_files_that_say_what_they_hold(habit, saved):
    for form, text in (*PUBLIC_TEXTS.items(), *PRIVATE_TEXTS.items()):
        assert read_public_key(saved(habit(text))) == RAW, form
    for form, text in PRIVATE_TEXTS.items():
        assert read_private_key(saved(habit(text))) == SEED, form
    for form, text in spellings(SIGNATURE).items():
        assert read_signature(saved(habit(text))) == SIGNATURE, form


def test_binary_files(saved):
    tor = b"== ed25519v1-public: type0 ==\0\0\0" + RAW
    for content in LEAF.public_bytes(Encoding.DER), REQUEST.public_bytes(Encoding.DER), tor:
        assert read_public_key(saved(content)) == RAW


def test_tor_s_signing_key(saved):
    expanded = bytes(range(64))
    key = ed25519m4.load_private_key(saved(b"== ed25519v1-secret: type4 ==\0\0\0" + expanded))
    assert key.sign(b"") == ed25519m4.Ed25519PrivateKey.from_expanded_bytes(expanded).sign(b"")


def test_the_certificate_of_rfc_8410(saved):
    """From section 10.2. Its extensions spell out default values, which DER forbids."""
    der = base64.b64decode(
        "MIIBLDCB36ADAgECAghWAUdKKo3DMDAFBgMrZXAwGTEXMBUGA1UEAwwOSUVURiBUZXN0IERlbW8wHhcNMTYwODAx"
        "MTIxOTI0WhcNNDAxMjMxMjM1OTU5WjAZMRcwFQYDVQQDDA5JRVRGIFRlc3QgRGVtbzAqMAUGAytlbgMhAIUg8AmJ"
        "MKdUdIt93LQ+91oNvzoNJjga9OukqY6qm05qo0UwQzAPBgNVHRMBAf8EBTADAQEAMA4GA1UdDwEBAAQEAwIDCDAg"
        "BgNVHQ4BAQAEFgQUmx9e7e0EM4Xk97xiPFl1uQvIuzswBQYDK2VwA0EAryMB/t3J5v/BzKc9dNZIpDmAgs3babFO"
        "TQbs+BolzlDUwsPrdGxO3YNGhW7Ibz3OGhhlxXrCe1Cgw1AH9efZBw=="
    )
    alice = bytes.fromhex("8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a")
    for content in der, pem(b"CERTIFICATE", der):
        assert ed25519m4.load_public_key(saved(content)) == ed25519m4.X25519PublicKey(alice)


def test_a_key_of_signal_s_that_ends_in_a_newline_is_not_misread(saved):
    with pytest.raises(Error, match="could be a key and a newline, or Signal's"):
        ed25519m4.load_public_key(saved(b"\x05" + RAW[:31] + b"\n"), bare="x25519-public")


def test_no_spelling_of_32_bytes_is_guessed(saved):
    for content in *spellings(SEED).values(), SEED + b"\n", SEED + b"\r\n":
        with pytest.raises(Error, match="say bare='private'"):
            read_public_key(saved(content))
        assert read_private_key(saved(content), bare="private") == SEED


def test_raw_bytes_are_never_taken_for_text(saved):
    rng = random.Random(1)
    for start in b"#", b'{"', b"7\n#", b"[1,2,3]", b"0\x1e\x02", b"\x05":
        for end in b"\n", b"\r", b"\r\n", b"\nA", b" ":
            key = start + rng.randbytes(32 - len(start + end)) + end
            for newline in b"", b"\n", b"\r\n":
                assert read_public_key(saved(key + newline), bare="public") == key
                assert read_signature(saved(key * 2 + newline)) == key * 2


def test_arrays_from_imgtool_and_from_pubkey(saved, tmp_path):
    key = saved(private())
    imgtool = Path(sys.executable).with_name("imgtool")
    arrays = [
        subprocess.check_output([imgtool, "getpub", "-k", key, "-e", f"lang-{language}"])
        for language in ("c", "rust")
    ]
    assert main(["pubkey", str(key), "--format", "c", "-o", str(tmp_path / "key.c")]) == 0
    assert read_public_key(tmp_path / "key.c", bare="public") == RAW
    assert [read_public_key(saved(array)) for array in arrays] == [RAW, RAW]


def test_a_file_is_loaded_in_one_call(saved):
    key = ed25519m4.load_private_key(saved(private()), backend="reference")
    assert (key.backend.name, key.sign(b"")) == ("reference", SIGNATURE)
    assert ed25519m4.load_private_key(saved(private()), protected=True).sign(b"") != SIGNATURE
    jwk = json.dumps({"kty": "OKP", "crv": "X25519", "d": url(SEED)})
    for content in jwk, base64.b64encode(SEED):
        key = ed25519m4.load_private_key(saved(content), bare="x25519-private")
        assert type(key) is ed25519m4.X25519PrivateKey and key.private_bytes_raw() == SEED
        public_key = ed25519m4.load_public_key(saved(content), bare="x25519-private")
        assert type(public_key) is ed25519m4.X25519PublicKey and public_key == X25519.public_key()
    with pytest.raises(Error, match="holds a public key"):
        ed25519m4.load_private_key(saved(LEAF_PEM))


@pytest.mark.parametrize(("content", "cause"), NAMED, ids=[cause for _, cause in NAMED])
def test_a_valid_file_is_refused_by_its_name(content, cause, saved):
    with pytest.raises(Error, match=f"public key: .*{cause}") as caught:
        read_public_key(saved(content), bare="public")
    assert "damaged" not in str(caught.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pem(b"SSH SIGNATURE", SIGNATURE), "ssh-keygen -Y"),
        (f"eyJhbGciOiJFZERTQSJ9.e30.{url(SIGNATURE)}", "JWS"),
        (bytes.fromhex("d28443a10127a0405840") + SIGNATURE, "COSE"),
        (bytes.fromhex("30440220") + RAW + bytes.fromhex("0220") + RAW, "ECDSA"),
    ],
)
def test_an_envelope_is_refused_by_its_name(content, cause, saved):
    with pytest.raises(Error, match=f"as a signature: .*{cause}"):
        read_signature(saved(content))


def test_a_cut_or_damaged_file_never_crashes_or_gives_part_of_a_key(saved):
    for text in LEAF_PEM, json.dumps(JWK), PUBLIC_TEXTS["c"], PRIVATE_TEXTS["key, then chain"]:
        for length in range(0, len(text), 3):
            try:
                assert read_public_key(saved(text[:length]), bare="public") == RAW
            except Error as error:
                assert SEED.hex()[:8] not in str(error)
    for content in LEAF.public_bytes(Encoding.DER), json.dumps(JWK).encode():
        for index in range(len(content)):
            damaged = bytearray(content)
            damaged[index] ^= 1 << index % 7
            for form in damaged, pem(b"CERTIFICATE", damaged):
                with suppress(Error):
                    assert len(read_public_key(saved(form))) == 32


@pytest.mark.parametrize(
    "piece", ["z", "z ", '"', "[", "(1,", "/*", " \n", "ssh-", "-----BEGIN A-----", "z" * 20 + " "]
)
def test_the_largest_file_is_refused_quickly(piece, saved):
    """A pattern that backtracked would take minutes."""
    start = time.process_time()
    for read in read_public_key, read_signature:
        with pytest.raises(Error):
            read(saved("?" * (piece == " \n") + piece * (65000 // len(piece)) + "?"))
    assert time.process_time() - start < 5
