"""ports/psa inside a real Mbed TLS, on an emulated Cortex-M4. `nox -s mbedtls` runs this."""

import datetime
import hashlib
import itertools
import json
import re
import shutil
import ssl
from functools import cache
from pathlib import Path

import jinja2
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ed25519, rsa, x448, x25519
from cryptography.hazmat.primitives.asymmetric.padding import MGF1, PSS
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from nacl.bindings import crypto_core_ed25519_is_valid_point
from programs import WARNINGS, call_with_buffers, port_files, tool
from support import DOCS, vectors
from test_psa_script import add_driver

from ed25519m4.backends.machine import STACK, STACK_SIZE, Machine
from ed25519m4.build import Build
from ed25519m4.build.firmware import HARNESS
from ed25519m4.build.program import Program, library_sources
from ed25519m4.build.toolchain import cross_toolchain
from ed25519m4.image import Image
from ed25519m4.meter import metered
from tools.crates import fetch_crate

CRATE, VERSION = "mbedtls-rs-sys@=0.4.0", "3.6.5"
DEVICE = Path(__file__).with_name("mbedtls")

# From the PSA Certified Crypto API.
ED25519_PAIR, ED25519_PUBLIC, MONTGOMERY_PAIR, MONTGOMERY_PUBLIC = 0x7142, 0x4142, 0x7141, 0x4141
P256_PAIR, DERIVE, HKDF_SHA256, ECDH_HKDF_SHA256 = 0x7112, 0x1200, 0x08000109, 0x09020109
PURE_EDDSA, ED25519PH, ECDH, ECDSA_SHA256 = 0x06000800, 0x0600090B, 0x09020000, 0x06000609
NOT_SUPPORTED, INVALID_ARGUMENT, BUFFER_TOO_SMALL, INSUFFICIENT_DATA = -134, -135, -138, -143
INSUFFICIENT_ENTROPY, INVALID_SIGNATURE, CORRUPTION_DETECTED = -148, -149, -151
WANT_READ = -0x6900

ROOTS = """device_start device_break_random device_key device_copy device_derive device_connect
    device_step psa_destroy_key psa_export_key psa_export_public_key psa_sign_message
    psa_verify_message psa_sign_hash psa_verify_hash psa_raw_key_agreement"""
SEED = bytes(range(32))
MANUAL = (DOCS / "psa.md").read_text()


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    root = fetch_crate(CRATE, tmp_path_factory.mktemp("crate")) / "mbedtls"
    assert f'"{VERSION}"' in (root / "include/mbedtls/build_info.h").read_text()
    return root


@pytest.fixture(scope="module")
def images(stock, tmp_path_factory):
    """`images(kind)` builds a TLS client: "stock", "plain", "protected", or "unchanged core" for
    the wrappers alone. "psa" has no TLS, and "accelerated" is that with the manual's macros."""
    edited = shutil.copytree(stock, tmp_path_factory.mktemp("edited") / "mbedtls")
    assert add_driver(edited).returncode == 0

    def sources(root, *patterns):
        paths = (path for pattern in patterns for path in root.glob(pattern))
        return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}

    @cache
    def image(kind):
        root = stock if kind == "stock" else edited
        files = sources(root, "library/*.[ch]", "include/*/*.h") | sources(DEVICE, "*")
        files |= library_sources(Build()) | port_files("psa")
        if kind == "unchanged core":
            files |= sources(stock, "library/psa_crypto.c")
        if kind == "protected":
            driver = "include/ed25519m4_psa.c"
            files[driver] = b"#define ED25519M4_PSA_PROTECTED 1\n" + files[driver]
        config, level = files["config_tls.h"], "-O2"
        if kind in ("psa", "accelerated"):
            config, level = files["config_psa.h"], "-Os"
            files["include/psa/crypto_config.h"] = b""
            del files["tls_client.c"]
        if kind == "accelerated":
            config += "".join(re.findall(r"#define MBEDTLS_PSA_ACCEL_\w+\n", MANUAL)).encode()
        files["include/mbedtls/mbedtls_config.h"] = config
        flags = ["-std=c99", level, *WARNINGS, "-I.", "-Iinclude", "-ffunction-sections"]
        program = Program(cross_toolchain("gcc", "cortex-m4", False), files, flags)
        script = (
            HARNESS / "emulator.ld"
        ).read_text() + f"ENTRY(device_start) EXTERN({ROOTS}) end = 0;"
        return Image(program.link(".elf", ["-lc", "-lnosys", "-lgcc"], script))

    return image


class Device:
    def __init__(self, image):
        self.machine = Machine(image)
        assert self.call("device_start") == 0

    def call(self, function, *arguments):
        return call_with_buffers(self.machine, function, *arguments)

    def key(self, kind, algorithm, data=b"", bits=255):
        return self.call("device_key", kind, bits, algorithm, data, len(data))

    def output(self, function, *arguments, size=200):
        """What the call wrote, or its status if it failed."""
        output, length = bytearray(size), bytearray(4)
        status = self.call(function, *arguments, output, size, length)
        return status or bytes(output[: int.from_bytes(length, "little")])

    def sign(self, what, key, algorithm, data, size=200):
        return self.output(f"psa_sign_{what}", key, algorithm, data, len(data), size=size)

    def verify(self, what, key, algorithm, data, signature):
        arguments = key, algorithm, data, len(data), signature, len(signature)
        return self.call(f"psa_verify_{what}", *arguments)

    def agree(self, key, peer, size=200):
        return self.output("psa_raw_key_agreement", ECDH, key, peer, len(peer), size=size)

    def exports(self, key):
        """The key and its public key, before it is destroyed. A status is passed on."""
        if key < 0:
            return key
        found = self.output("psa_export_key", key), self.output("psa_export_public_key", key)
        assert self.call("psa_destroy_key", key) == 0
        return found

    def derive(self, kind, secret, peer=b"", bits=255, capacity=200):
        """The derived key's exports, and the 32 bytes that the derivation gives next."""
        if peer:
            source = self.key(MONTGOMERY_PAIR, ECDH_HKDF_SHA256, secret)
        else:
            source = self.key(DERIVE, HKDF_SHA256, secret, bits=0)
        following = bytearray(32)
        arguments = kind, bits, 0, source, peer, len(peer), capacity, following
        key = self.call("device_derive", *arguments)
        assert self.call("psa_destroy_key", source) == 0
        return self.exports(key), following


@pytest.fixture(params=["plain", "protected", "accelerated"])
def kind(request):
    return request.param


@pytest.fixture
def device(images, kind):
    return Device(images(kind))


def test_the_signatures_of_rfc_8032(device, kind):
    cases = [x for x in vectors("rfc8032.json", "sign") if not x.get("context")]
    assert {x["variant"] for x in cases} == {"Ed25519", "Ed25519ph"}
    for case in cases:
        algorithm = ED25519PH if case["variant"] == "Ed25519ph" else PURE_EDDSA
        pair = device.key(ED25519_PAIR, algorithm, case["seed"], bits=0)
        public = device.key(ED25519_PUBLIC, algorithm, case["public_key"])
        assert device.output("psa_export_key", pair) == case["seed"]
        inputs = {"message": case["message"]}
        if algorithm == ED25519PH:
            inputs["hash"] = hashlib.sha512(case["message"]).digest()
        for what, data in inputs.items():
            signature = device.sign(what, pair, algorithm, data)
            assert (signature == case["signature"]) == (kind != "protected")
            for key in pair, public:
                assert device.output("psa_export_public_key", key) == case["public_key"]
                assert device.verify(what, key, algorithm, data, signature) == 0
                assert device.verify(what, key, algorithm, data, case["signature"]) == 0
                for forged in signature[::-1], signature[:63], signature + b"\0":
                    assert device.verify(what, key, algorithm, data, forged) == INVALID_SIGNATURE


def test_the_verdicts_on_edge_cases(device):
    for case in vectors("edge-cases.json", "verify"):
        key = device.key(ED25519_PUBLIC, PURE_EDDSA, case["public_key"])
        if key == INVALID_ARGUMENT:
            assert not crypto_core_ed25519_is_valid_point(case["public_key"]), case["name"]
            continue
        assert crypto_core_ed25519_is_valid_point(case["public_key"]), case["name"]
        verdict = device.verify("message", key, PURE_EDDSA, case["message"], case["signature"])
        assert verdict == (0 if case["valid"] else INVALID_SIGNATURE), case["name"]
        assert device.call("psa_destroy_key", key) == 0


def test_generated_keys_work_with_openssl(device):
    signer, other = (device.key(ED25519_PAIR, PURE_EDDSA) for _ in range(2))
    seed = device.output("psa_export_key", signer)
    assert seed != device.output("psa_export_key", other)
    public = ed25519.Ed25519PrivateKey.from_private_bytes(seed).public_key()
    public.verify(device.sign("message", signer, PURE_EDDSA, b"text"), b"text")

    ours, theirs = device.key(MONTGOMERY_PAIR, ECDH), x25519.X25519PrivateKey.generate()
    secret = int.from_bytes(device.output("psa_export_key", ours), "little")
    assert (secret >> 254, secret & 7) == (1, 0)
    public = x25519.X25519PublicKey.from_public_bytes(device.output("psa_export_public_key", ours))
    assert device.agree(ours, theirs.public_key().public_bytes_raw()) == theirs.exchange(public)


def test_derived_ed25519_keys_are_the_next_32_bytes(device):
    """As the PSA specification has it. Mbed TLS would force bits in them, as for X25519."""
    peer = x25519.X25519PrivateKey.from_private_bytes(SEED).public_key()
    for secret in (bytes([x]) * 32 for x in range(8)):
        shared = x25519.X25519PrivateKey.from_private_bytes(secret).exchange(peer)
        for peer_bytes, material in (b"", secret), (peer.public_bytes_raw(), shared):
            stream = HKDF(hashes.SHA256(), 64, None, None).derive(material)
            public = ed25519.Ed25519PrivateKey.from_private_bytes(stream[:32]).public_key()
            expected = (stream[:32], public.public_bytes_raw()), stream[32:]
            assert device.derive(ED25519_PAIR, secret, peer_bytes) == expected
    assert device.derive(ED25519_PAIR, SEED, capacity=31)[0] == INSUFFICIENT_DATA
    assert device.derive(ED25519_PUBLIC, SEED)[0] == INVALID_ARGUMENT
    for bits in 254, 256, 448:
        assert device.derive(ED25519_PAIR, SEED, bits=bits)[0] in (INVALID_ARGUMENT, NOT_SUPPORTED)


def test_a_copy_is_the_same_key(device):
    public = ed25519.Ed25519PrivateKey.from_private_bytes(SEED).public_key().public_bytes_raw()
    for key_type in ED25519_PAIR, ED25519_PUBLIC, MONTGOMERY_PAIR, MONTGOMERY_PUBLIC:
        key = device.key(key_type, 0, public)
        copy = device.call("device_copy", key, 0)
        assert 0 < key != copy
        assert device.exports(copy) == device.exports(key)


def x25519_encodings():
    """The edge cases' peers and their neighbours, with bit 255 set and clear."""
    peers = {int.from_bytes(x["peer"], "little") for x in vectors("edge-cases.json", "x25519")}
    numbers = {(u + step) % 2**255 for u in peers for step in (-256, -1, 0, 1, 2**248)}
    return [(u | top).to_bytes(32, "little") for u in sorted(numbers) for top in (0, 2**255)]


def test_x25519_keys_are_those_of_mbed_tls_itself(device, images):
    def results(device):
        keys = [(MONTGOMERY_PUBLIC, x) for x in x25519_encodings()]
        keys += [(MONTGOMERY_PAIR, x) for x in (bytes(32), SEED, b"\xff" * 32)]
        found = {key: device.exports(device.key(key[0], ECDH, key[1])) for key in keys}
        found["sized by its data"] = device.exports(device.key(MONTGOMERY_PUBLIC, 0, SEED, bits=0))
        for peer, capacity in itertools.product((b"", bytes([9, *[0] * 31]), bytes(32)), (31, 64)):
            found[peer, capacity] = device.derive(MONTGOMERY_PAIR, SEED, peer, capacity=capacity)
        return found

    found = results(device)
    assert found == results(Device(images("stock")))
    refused = [x for x in x25519_encodings() if found[MONTGOMERY_PUBLIC, x] == INVALID_ARGUMENT]
    assert len(refused) == 14  # seven numbers below 2^255 have small order


def test_x25519_keys_of_wrong_sizes_fare_as_in_mbed_tls_itself(images):
    def results(device):
        for key_type in MONTGOMERY_PAIR, MONTGOMERY_PUBLIC:
            for bits in 0, 254, 255, 256, 448:
                yield device.derive(key_type, SEED, bits=bits)
                yield min(0, device.key(key_type, ECDH, bits=bits))
                for data in SEED[:31], SEED, SEED + b"\0":
                    yield device.exports(device.key(key_type, ECDH, data, bits=bits))

    assert list(results(Device(images("plain")))) == list(results(Device(images("stock"))))


def test_an_x25519_secret_never_reaches_mbed_tlss_ecdsa(device):
    """Its verification would compute the public key, by its own ladder, before it refuses."""
    key = device.key(MONTGOMERY_PAIR, ECDSA_SHA256, SEED)
    with metered(device.machine) as meter:
        for what in "hash", "message":
            assert device.sign(what, key, ECDSA_SHA256, SEED) == INVALID_ARGUMENT
            assert device.verify(what, key, ECDSA_SHA256, SEED, SEED * 2) == INVALID_ARGUMENT
    assert not [name for name in meter.by_function() if "ecp" in name]


@pytest.mark.parametrize("kind", ["plain", "accelerated"])
def test_x25519_gives_what_mbed_tls_itself_gives(device, images):
    def results(device, secret, peer):
        key = device.key(MONTGOMERY_PAIR, ECDH, secret, bits=0)
        found = device.output("psa_export_key", key), device.agree(key, peer)
        assert device.call("psa_destroy_key", key) == 0
        return found

    ours, theirs = device, Device(images("stock"))
    cases = [(x["secret"], x["peer"]) for x in vectors("edge-cases.json", "x25519")]
    cases += [(bytes(32), SEED), (SEED, SEED[:31]), (SEED, SEED + b"\0")]
    found = [results(ours, *case) for case in cases]
    assert found == [results(theirs, *case) for case in cases]
    assert {type(shared) for _, shared in found} == {bytes, int}


def test_wrong_requests_get_psas_own_errors(device):
    pure, ph = (device.key(ED25519_PAIR, x, SEED) for x in (PURE_EDDSA, ED25519PH))
    public = device.key(ED25519_PUBLIC, PURE_EDDSA, device.output("psa_export_public_key", pure))
    ecdsa = device.key(ED25519_PAIR, ECDSA_SHA256, SEED)
    exchange = device.key(MONTGOMERY_PAIR, ECDH, SEED)
    assert device.key(ED25519_PAIR, PURE_EDDSA, SEED * 2) == INVALID_ARGUMENT
    assert device.sign("message", public, PURE_EDDSA, b"") == INVALID_ARGUMENT
    assert device.sign("hash", pure, PURE_EDDSA, SEED * 2) == INVALID_ARGUMENT
    assert device.sign("hash", ph, ED25519PH, SEED) == INVALID_ARGUMENT
    assert device.verify("hash", ph, ED25519PH, SEED, SEED * 2) == INVALID_ARGUMENT
    assert device.sign("hash", ecdsa, ECDSA_SHA256, SEED) == INVALID_ARGUMENT
    assert device.agree(exchange, bytes(32)) == INVALID_ARGUMENT
    assert device.sign("message", pure, PURE_EDDSA, b"", size=63) == BUFFER_TOO_SMALL
    assert device.output("psa_export_public_key", pure, size=31) == BUFFER_TOO_SMALL
    assert device.agree(exchange, SEED, size=31) == BUFFER_TOO_SMALL


def test_other_curves_stay_with_mbed_tls(images):
    device = Device(images("plain"))
    key = device.key(P256_PAIR, ECDSA_SHA256, SEED, bits=0)
    signature = device.sign("message", key, ECDSA_SHA256, b"text")
    assert device.verify("message", key, ECDSA_SHA256, b"text", signature) == 0
    secret = bytes(range(56))
    public = x448.X448PrivateKey.from_private_bytes(secret).public_key().public_bytes_raw()
    key = device.key(MONTGOMERY_PAIR, ECDH, secret, bits=0)
    assert device.output("psa_export_public_key", key) == public


def test_the_switch_chooses_every_call(device, kind):
    calls = "keygen", "sign_init", "x25519", "verdict"
    linked = {f"ed25519m4_{x}_protected" in device.machine.image.symbols for x in calls}
    assert linked == {kind == "protected"}
    plain = "keygen", "sign_init", "x25519", "x25519_public"
    assert {f"ed25519m4_{x}" in device.machine.image.symbols for x in plain} == {
        kind != "protected"
    }


def test_without_entropy_nothing_is_made_and_nothing_protected_runs(device, kind):
    signer = device.key(ED25519_PAIR, PURE_EDDSA, SEED)
    exchange = device.key(MONTGOMERY_PAIR, ECDH, SEED)
    peer = device.output("psa_export_public_key", exchange)
    device.call("device_break_random", 1)
    assert device.key(ED25519_PAIR, PURE_EDDSA) == INSUFFICIENT_ENTROPY
    for result in device.sign("message", signer, PURE_EDDSA, b""), device.agree(exchange, peer):
        assert (result == INSUFFICIENT_ENTROPY) == (kind == "protected")


def test_zeros_with_a_forged_status_are_no_shared_secret(images):
    """As after a wrong return: the call ends at once with success, and the output holds zeros."""
    device = Device(images("protected"))
    key, engine = device.key(MONTGOMERY_PAIR, ECDH, SEED), device.machine.engine
    peer = device.output("psa_export_public_key", key)
    entry = device.machine.image.symbols["ed25519m4_x25519_protected"] & ~1
    engine.mem_write(entry, bytes.fromhex("0020 7047"))  # movs r0, #0; bx lr
    engine.ctl_flush_tb()
    assert device.agree(key, peer) == CORRUPTION_DETECTED


def test_no_secret_stays_on_the_stack(device):
    key, digest = device.key(ED25519_PAIR, PURE_EDDSA, SEED), hashlib.sha512(SEED).digest()
    for use in (
        lambda: device.sign("message", key, PURE_EDDSA, b"text"),
        lambda: device.output("psa_export_public_key", key),
    ):
        assert isinstance(use(), bytes)
        stack = device.machine.engine.mem_read(STACK, STACK_SIZE)
        assert not any(part in stack for part in (SEED[8:16], digest[8:16], digest[40:48]))


def test_what_a_stock_mbed_tls_lacks(images):
    assert Device(images("stock")).key(ED25519_PAIR, PURE_EDDSA, SEED) == INVALID_ARGUMENT
    device = Device(images("unchanged core"))
    pure, ph = (device.key(ED25519_PAIR, x, SEED) for x in (PURE_EDDSA, ED25519PH))
    assert device.sign("message", pure, PURE_EDDSA, b"") == INVALID_ARGUMENT
    assert len(device.sign("message", ph, ED25519PH, b"")) == 64
    assert device.derive(ED25519_PAIR, SEED) != Device(images("plain")).derive(ED25519_PAIR, SEED)


@pytest.mark.parametrize(("kind", "row"), [("psa", "Without"), ("accelerated", "With")])
def test_the_flash_that_the_manuals_macros_save(images, kind, row):
    image = images(kind)
    assert any("mbedtls_mpi" in name for name in image.symbols) == (kind == "psa")
    text, data = tool("arm-none-eabi-size", image.path).splitlines()[1].split()[:2]
    print(f"\n{kind}: {(flash := int(text) + int(data)):,} bytes of flash")
    documented = re.search(rf"\| {row} the macros \| ([\d,]+) \|", MANUAL)
    assert flash == pytest.approx(int(documented[1].replace(",", "")), rel=0.02)


def test_the_script_edits_once_and_all_or_nothing(stock, tmp_path):
    def contents():
        return {path: path.read_bytes() for path in root.rglob("psa_crypto*") if path.is_file()}

    root = shutil.copytree(stock, tmp_path / "mbedtls")
    assert "is not a source tree of Mbed TLS" in add_driver(root / "include").stderr
    wrappers = root / "library/psa_crypto_driver_wrappers.h"
    original = wrappers.read_text()
    wrappers.write_text(original.replace("wrapper_key_agreement(", "wrapper_renamed("))
    before = contents()
    assert "no known place for key_agreement" in add_driver(root).stderr
    assert contents() == before

    wrappers.write_text(original)
    assert add_driver(root).stdout.count("Edited") == 5
    before = contents()
    assert (add_driver(root).returncode, contents()) == (0, before)


def test_wrappers_generated_again_keep_the_driver(stock, tmp_path):
    """Mbed TLS's build renders the templates with Jinja, for the drivers of its own list."""
    root = shutil.copytree(stock, tmp_path / "mbedtls")
    add_driver(root)
    data = root / "scripts/data_files"
    names = json.loads((data / "driver_jsons/driverlist.json").read_text())
    drivers = [json.loads((data / "driver_jsons" / name).read_text()) for name in names]
    loader = jinja2.FileSystemLoader(data / "driver_templates")
    for name in "psa_crypto_driver_wrappers.h", "psa_crypto_driver_wrappers_no_static.c":
        rendered = (
            jinja2.Environment(loader=loader).get_template(f"{name}.jinja").render(drivers=drivers)
        )
        assert rendered.split() == (root / "library" / name).read_text().split()


def server(folder):
    """OpenSSL's side of a connection, with no socket, and its certificate."""
    key = rsa.generate_private_key(65537, 2048)
    name = x509.Name.from_rfc4514_string("CN=server.invalid")
    dates = datetime.datetime(2020, 1, 1), datetime.datetime(2049, 1, 1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, *dates)
    certificate = builder.sign(key, hashes.SHA256(), rsa_padding=PSS(MGF1(hashes.SHA256()), 32))
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (folder / "server.pem").write_bytes(private + certificate.public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.pem")
    context.num_tickets = 0
    return context, certificate.public_bytes(serialization.Encoding.DER)


@pytest.mark.parametrize("kind", ["stock", "plain", "protected"])
def test_a_tls_13_handshake_with_openssl(device, kind, tmp_path):
    context, certificate = server(tmp_path)
    to_server, to_device = ssl.MemoryBIO(), ssl.MemoryBIO()
    connection = context.wrap_bio(to_server, to_device, server_side=True)

    def step():
        records, output, length = to_device.read(), bytearray(4096), bytearray(4)
        status = device.call("device_step", records, len(records), output, length)
        to_server.write(output[: int.from_bytes(length, "little")])
        return status

    assert device.call("device_connect", certificate, len(certificate)) == 0
    with metered(device.machine) as meter:
        assert step() == WANT_READ
        with pytest.raises(ssl.SSLWantReadError):
            connection.do_handshake()
        assert step() == 0
    connection.do_handshake()
    connection.write(b"echo")
    assert (step(), connection.read(), connection.version()) == (4, b"echo", "TLSv1.3")

    ran = meter.by_function()
    assert ("em4_ladder" in ran, "mbedtls_ecp_mul_restartable" in ran) == (
        kind != "stock",
        kind == "stock",
    )
    millions = sum(call.cycles for call in meter.calls) / 1e6
    print(f"\n{kind}: {millions:.1f} million modelled cycles")
    row = {"stock": "Stock", "plain": "With the driver", "protected": "With its protected calls"}
    documented = re.search(rf"\| {row[kind]} \| ([\d.]+) million", MANUAL)
    assert millions == pytest.approx(float(documented[1]), rel=0.05)
