"""Keys and signatures as people save them."""

import base64
import hashlib
import io
import itertools
import traceback

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.ed448 import Ed448PrivateKey
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from cryptography.hazmat.primitives.serialization import (
    BestAvailableEncryption,
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)

from ed25519m4.errors import Error
from ed25519m4.keyfiles import load_public_key, read_private_key, read_public_key, read_signature

SEED = bytes(range(160, 192))
KEY = Ed25519PrivateKey.from_private_bytes(SEED)
RAW = KEY.public_key().public_bytes_raw()
SIGNATURE = KEY.sign(b"")
OTHER = Ed25519PrivateKey.from_private_bytes(bytes(32))
X25519 = X25519PrivateKey.from_private_bytes(SEED)
P256 = ec.derive_private_key(7, ec.SECP256R1())
LOCK = BestAvailableEncryption(b"word")
QUICK_LOCK = PrivateFormat.OpenSSH.encryption_builder().kdf_rounds(1).build(b"word")


def private(encoding=Encoding.PEM, format=PrivateFormat.PKCS8, lock=None, key=KEY):
    return key.private_bytes(encoding, format, lock or NoEncryption())


def public(encoding=Encoding.PEM, format=PublicFormat.SubjectPublicKeyInfo, key=KEY):
    return key.public_key().public_bytes(encoding, format)


OPENSSH = public(Encoding.OpenSSH, PublicFormat.OpenSSH)
ENCRYPTED = {
    "pem": private(lock=LOCK),
    "der": private(Encoding.DER, lock=LOCK),
    "openssh": private(format=PrivateFormat.OpenSSH, lock=QUICK_LOCK),
}
PUBLIC_TEXTS = {
    "pem": public().decode(),
    "openssh": "# laptop\n" + OPENSSH.decode() + " zoë@laptop\n",
    "hex": RAW.hex() + "\n",
    "upper-case hex": "0X" + RAW.hex().upper(),
    "hex in rows": f"  {RAW[:15].hex(':')}:\n  {RAW[15:].hex(':')}\n",
}
PRIVATE_TEXTS = {
    "pem": "Bag Attributes\n    friendlyName: zoë\n" + private().decode(),
    "encrypted pem": ENCRYPTED["pem"].decode(),
    "openssh": private(format=PrivateFormat.OpenSSH).decode(),
    "encrypted openssh": ENCRYPTED["openssh"].decode(),
    "libsodium": (SEED + RAW).hex().upper() + "\n",
}
HABITS = {
    "plain": str.encode,
    "crlf and bom": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", " \n\n\t")).encode(),
    "a string of C's": lambda text: text.encode() + b"\0",
    "utf-16": lambda text: text.encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
}
REFUSED = [
    (b"", "empty"),
    (RAW[:31], "31 bytes"),
    (SEED + b"\0", "33 bytes"),
    (SEED + SEED, "neither half"),
    (hashlib.sha512(SEED).hexdigest().encode(), "expanded secret"),
    (SEED.hex()[:32].encode(), "32 hex digits"),
    (b"not a key, sorry", "it is text"),
    (public(Encoding.DER)[:-1], "truncated"),
    (public() + public(key=OTHER), "2 different keys"),
    (OPENSSH + b"\n" + public(Encoding.OpenSSH, PublicFormat.OpenSSH, OTHER), "2 different keys"),
    (public(key=X25519), "type X25519"),
    (private(Encoding.DER, key=X25519), "type X25519"),
    (private(key=Ed448PrivateKey.from_private_bytes(bytes(57))), "type Ed448"),
    (public(Encoding.DER, key=P256), "type EC"),
    (private(format=PrivateFormat.OpenSSH, key=P256), "type EC"),
    (private(format=PrivateFormat.TraditionalOpenSSL, key=P256), "EC PRIVATE KEY"),
    (bytes(100_000), "larger than"),
]


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "file").write_bytes(content)
        return tmp_path / "file"

    return save


@pytest.mark.parametrize("habit", HABITS.values(), ids=HABITS)
def test_text_forms(habit, saved):
    for form, text in (*PUBLIC_TEXTS.items(), *PRIVATE_TEXTS.items()):
        assert read_public_key(saved(habit(text)), b"word", "public") == RAW, form
    for form, text in (*PRIVATE_TEXTS.items(), ("hex", SEED.hex() + "\n")):
        assert read_private_key(saved(habit(text)), b"word", "private") == SEED, form
    for text in SIGNATURE.hex().upper() + "\n", base64.encodebytes(SIGNATURE).decode():
        assert read_signature(saved(habit(text))) == SIGNATURE


def test_binary_forms(saved):
    for content in public(Encoding.DER), private(Encoding.DER), SEED + RAW:
        assert read_public_key(saved(content)) == RAW
    for start in b"", b"0", b"\n ", b"\xff\xfe", b"\xef\xbb\xbf":
        raw = (start + RAW)[:32]
        assert read_public_key(saved(raw), bare="public") == raw
        assert read_private_key(saved(raw), bare="private") == raw
        assert read_signature(saved(raw * 2)) == raw * 2


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(public())))
    assert read_public_key("-") == RAW


@pytest.mark.parametrize("form", ENCRYPTED)
def test_passwords(form, saved):
    path = saved(ENCRYPTED[form])
    assert read_private_key(path, lambda: b"word") == SEED
    causes = {None: "no password", b"": "no password", b"sword": "wrong,", b"word ": "spaces"}
    for password, cause in causes.items():
        with pytest.raises(Error, match=cause):
            read_private_key(path, password)
    assert read_private_key(saved(private()), lambda: pytest.fail("it asked")) == SEED


@pytest.mark.parametrize("form", ENCRYPTED)
def test_a_password_of_the_wrong_type_is_not_blamed_on_the_file(form, saved):
    for password in "word", lambda: "word":
        with pytest.raises(TypeError, match=r"^a password must be bytes-like, not str$"):
            read_private_key(saved(ENCRYPTED[form]), password)
    assert read_private_key(saved(ENCRYPTED[form]), memoryview(b"word")) == SEED


def test_a_missing_cipher_is_not_called_a_wrong_password(saved):
    aes_256_cbc, aes_256_ofb = (bytes.fromhex("6086480165030401" + x) for x in ("2a", "2b"))
    der = ENCRYPTED["der"].replace(aes_256_cbc, aes_256_ofb)
    for content in der, pem(b"ENCRYPTED PRIVATE KEY", der):
        with pytest.raises(Error, match="cipher is not supported"):
            read_private_key(saved(content), b"word")


@pytest.mark.parametrize("bare", [SEED, SEED.hex().encode()])
def test_bare_bytes_are_never_guessed(bare, saved):
    for read in read_private_key, read_public_key, load_public_key:
        with pytest.raises(Error, match="say bare='private'"):
            read(saved(bare))
    with pytest.raises(Error, match="holds a public key"):
        read_private_key(saved(bare), bare="public")
    with pytest.raises(ValueError, match="must be one of"):
        read_public_key(saved(bare), bare="seed")
    assert read_public_key(saved(bare), bare="private") == RAW
    assert load_public_key(saved(bare), bare="private") == KEY.public_key()
    assert load_public_key(saved(bare), bare="x25519-private") == X25519.public_key()
    # A file that says what it is outranks the option.
    assert load_public_key(saved(private()), bare="public") == KEY.public_key()
    assert read_public_key(saved(SEED + RAW), bare="public") == RAW


def pem(label, der):
    return b"-----BEGIN %s-----\n%s-----END %s-----\n" % (label, base64.encodebytes(der), label)


def tagged(tag, content):
    return bytes([tag, *[0x81] * (len(content) > 127), len(content)]) + content


def pkcs8_v2(key, *fields):
    """`fields` follow the private key."""
    return tagged(0x30, b"\x02\x01\x01" + private(Encoding.DER, key=key)[5:] + b"".join(fields))


def named(name):
    """The attributes of a key that has this friendlyName."""
    attribute = bytes.fromhex("060a2a864886f70d01090914") + tagged(0x31, tagged(0x0C, name))
    return tagged(0xA0, tagged(0x30, attribute))


@pytest.mark.parametrize("key", [KEY, X25519], ids=["ed25519", "x25519"])
@pytest.mark.parametrize("wrap", [bytes, lambda der: pem(b"PRIVATE KEY", der)], ids=["der", "pem"])
def test_version_2_of_pkcs8(key, wrap, saved):
    bits = b"\0" + key.public_key().public_bytes_raw()
    in_the_rfc, in_old_ring = tagged(0x81, bits), tagged(0xA1, tagged(0x03, bits))
    for attributes in b"", named(b"boot"), named(b"a long name " * 5):
        for field in b"", in_the_rfc, in_old_ring:
            der = pkcs8_v2(key, attributes, field)
            assert load_public_key(saved(wrap(der))) == key.public_key()
        with pytest.raises(Error, match="damaged"):
            load_public_key(saved(wrap(der[:-1] + bytes([der[-1] ^ 1]))))


def test_an_openssh_key_with_a_damaged_seed_is_refused(saved):
    lines = private(format=PrivateFormat.OpenSSH).splitlines()
    body = base64.b64decode(b"".join(lines[1:-1]))
    assert read_private_key(saved(pem(b"OPENSSH PRIVATE KEY", body))) == SEED
    with pytest.raises(Error, match="damaged"):
        read_private_key(saved(pem(b"OPENSSH PRIVATE KEY", body.replace(SEED, bytes(32)))))


@pytest.mark.parametrize(
    "secret",
    [
        SEED.hex(),
        private().decode(),
        base64.b64encode(SEED).decode(),
        private().split()[3].decode(),
        base64.urlsafe_b64encode(SEED).decode()[:-1],
        f'{{"kty": "OKP", "d": "{base64.urlsafe_b64encode(SEED).decode()}"}}',
        str(list(SEED)),
        f" {SEED.hex()}\r",
        base64.b64encode(SEED).decode() + "\r",
        base64.b64encode(private() + b"\n").decode(),  # as Kubernetes has it, here with no padding
        "".join(f"\\x{byte:02x}" for byte in SEED),
        "+/8AAQIDBAUGBwgJCgsMDQ4PEBESExQVFhcYGRobHB0",
        " ".join(map(hex, SEED)),
        "".join(PRIVATE_TEXTS["openssh"].splitlines()[1:-1]),
        "\0" + SEED.hex(),
        "\ud800" + SEED.hex(),
        "correct horse battery staple, and so on and so forth",
    ],
    ids=itertools.count(),
)
def test_a_key_given_in_place_of_its_file_is_not_shown(secret):
    with pytest.raises(Error, match=r"private key from .*not shown") as caught:
        read_private_key(secret)
    assert secret[30:40] not in "".join(traceback.format_exception(caught.value, limit=0))
    assert caught.value.__context__ is None


@pytest.mark.parametrize("content", [SEED, SEED.hex().encode()])
def test_a_key_s_bytes_given_in_place_of_its_file_are_not_shown(content):
    with pytest.raises(TypeError, match=r"^a file's name must be a str or a Path, not bytes$"):
        read_private_key(content)


@pytest.mark.parametrize("read", [read_public_key, read_private_key])
@pytest.mark.parametrize(("content", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_a_refusal_names_its_cause(read, content, cause, saved):
    with pytest.raises(Error, match=f"as an Ed25519 p.* key: .*{cause}") as caught:
        read(saved(content))
    assert SEED[:4].hex() not in str(caught.value)


def test_a_public_key_does_not_sign(saved):
    with pytest.raises(Error, match="holds a public key"):
        read_private_key(saved(public()))


def test_no_truncated_file_passes_for_a_key(saved):
    texts = public(), private(), OPENSSH, *ENCRYPTED.values()
    v2 = pkcs8_v2(KEY, tagged(0x81, b"\0" + RAW))
    for content in *texts, public(Encoding.DER), private(Encoding.DER), v2:
        for length in range(len(content.rstrip(b"\n"))):
            with pytest.raises(Error):
                read_public_key(saved(content[:length]), b"word", "public")


def test_damage_is_never_a_crash(saved):
    refused = 0
    for content in private(Encoding.DER), PRIVATE_TEXTS["openssh"].encode(), OPENSSH:
        for index in range(len(content)):
            damaged = bytearray(content)
            damaged[index] ^= 1 << index % 7
            try:
                assert len(read_public_key(saved(damaged))) == 32
            except Error:
                refused += 1
    assert refused > 200


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n", "empty"),
        (SIGNATURE[:-1], "63 bytes"),
        (SIGNATURE.hex()[:64].encode(), "64 hex digits"),
        (base64.b64encode(SIGNATURE)[:64], "64 base64 digits"),
        (public()[:64], "it is text"),
    ],
)
def test_a_malformed_signature(content, cause, saved):
    with pytest.raises(Error, match=f"as a signature: .*{cause}"):
        read_signature(saved(content))
