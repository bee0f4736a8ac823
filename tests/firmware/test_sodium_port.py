"""ports/sodium on an emulated Cortex-M4, call by call beside libsodium itself."""

import ctypes
import ctypes.util
import hashlib
import random
import re

import pytest
from nacl import bindings
from programs import WARNINGS, call_with_buffers, firmware, link_and_boot, port_files, tool
from support import code_blocks, in_long_run, vectors

from ed25519m4.backends.machine import ARENA, STACK, STACK_SIZE, Machine
from ed25519m4.build import NATIVE, Build
from ed25519m4.calls import group_values as hard
from ed25519m4.calls.draw import Draw
from ed25519m4.reference import RISTRETTO_BASE, L, Point, Ristretto
from ed25519m4.reference.field import P
from ed25519m4.reference.scalar import decode, encode

PORT = NATIVE / "ports/sodium"
NAMES = dict(re.findall(r"#define (\w+) (\w+)", (PORT / "ed25519m4_sodium_names.h").read_text()))
SODIUM = ctypes.CDLL(ctypes.util.find_library("sodium"))
Length = ctypes.c_ulonglong
STATE_BYTES = 256
SEED = bytes(range(32))


@pytest.fixture(scope="module", params=["gcc", *in_long_run("clang")])
def machine(request):
    program = firmware(port_files("sodium"), Build(compiler=request.param), WARNINGS, support=())
    inline = "_keypair$(?<!seed_keypair)|_random$"
    functions = {
        x for x in NAMES.values() if re.search("sodium|scalar", x) and not re.search(inline, x)
    }
    return Machine(program.link(sorted(functions)))


def ours(machine, name, *arguments):
    """A 64-bit argument takes two words, from an even place."""
    words = []
    for x in arguments:
        is_length = isinstance(x, Length)
        words += [0] * (len(words) % 2) + [x.value % 2**32, x.value >> 32] if is_length else [x]
    return call_with_buffers(machine, NAMES[name], *words)


def theirs(name, *arguments):
    def passed(x):
        return (ctypes.c_char * len(x)).from_buffer(x) if isinstance(x, bytearray) else x or None

    words = [x if isinstance(x, Length | bytes) else passed(x) for x in arguments]
    return getattr(SODIUM, name)(*words)


def both(machine, name, *arguments):
    """The result and every output, on which the two must agree."""
    copies = [bytearray(x) if isinstance(x, bytearray) else x for x in arguments]
    found = ours(machine, name, *arguments), *(bytes(x) for x in arguments if type(x) is bytearray)
    assert found == (theirs(name, *copies), *(x for x in copies if type(x) is bytearray)), name
    return found


def keys(machine, seed=SEED, family="crypto_sign"):
    return both(machine, f"{family}_seed_keypair", bytearray(32), bytearray(64), seed)[1:]


@pytest.mark.parametrize("family", ["crypto_sign", "crypto_sign_ed25519"])
def test_signing_and_opening(machine, family):
    draw = random.Random(family).randbytes
    for size in 0, 1, 64, 200:
        message, length = draw(size), Length(size)
        public, secret = keys(machine, draw(32), family)
        _, signed, _ = both(
            machine, family, bytearray(size + 64), bytearray(8), message, length, secret
        )
        assert (
            both(machine, f"{family}_detached", bytearray(64), 0, message, length, secret)[1]
            == signed[:64]
        )
        both(machine, f"{family}_detached", bytearray(64), bytearray(8), message, length, secret)
        for given in signed, signed[:-1], signed + b"!", signed[:63], b"":
            status = 0 if given == signed else -1
            opened = bytearray(b"?" * (size + 1)), bytearray(b"?" * 8)
            for outputs in opened, (0, 0):
                assert (
                    both(machine, f"{family}_open", *outputs, given, Length(len(given)), public)[0]
                    == status
                )


def test_verdicts_and_conversions_on_edge_cases(machine):
    for case in vectors("edge-cases.json", "verify"):
        signature, message, public = case["signature"], case["message"], case["public_key"]
        found = both(
            machine, "crypto_sign_verify_detached", signature, message, Length(len(message)), public
        )
        assert found == (0 if case["valid"] else -1,), case["name"]
    public, secret = keys(machine)
    for key in public, bytes(32), b"\2" + bytes(31):
        both(machine, "crypto_sign_ed25519_pk_to_curve25519", bytearray(32), key)
    for name in "sk_to_seed", "sk_to_pk", "sk_to_curve25519":
        assert both(machine, f"crypto_sign_ed25519_{name}", bytearray(32), secret)[0] == 0


@pytest.mark.parametrize("family", ["crypto_scalarmult", "crypto_scalarmult_curve25519"])
def test_scalar_multiplication(machine, family):
    cases = [(x["secret"], x["peer"]) for x in vectors("edge-cases.json", "x25519")]
    results = {both(machine, family, bytearray(32), *x)[0] for x in [*cases, (bytes(32), SEED)]}
    assert results == {0, -1}
    for secret in SEED, bytes(32), b"\xff" * 32:
        assert both(machine, f"{family}_base", bytearray(32), secret)[0] == 0


@pytest.mark.parametrize("family", ["crypto_sign", "crypto_sign_ed25519ph"])
def test_a_message_in_pieces(machine, family):
    public, secret = keys(machine)

    def transcript(call):
        def finish(final, pieces, *arguments):
            state = bytearray(STATE_BYTES)
            statuses = [call(f"{family}_init", state)]
            statuses += [call(f"{family}_update", state, x, Length(len(x))) for x in pieces]
            return [*statuses, call(f"{family}_{final}", state, *arguments)]

        signature, length = bytearray(64), bytearray(8)
        found = finish("final_create", [SEED, SEED * 5], signature, length, secret)
        for pieces in [SEED * 6], [SEED]:
            found += finish("final_verify", pieces, signature, public)
        return found, signature, length

    found = transcript(lambda *x: ours(machine, *x))
    assert found == transcript(theirs) and found[0][-4::3] == [0, -1]


@pytest.mark.parametrize("offset", [0, 1, 64, 100])
def test_signing_and_opening_in_place(machine, offset):
    public, secret = keys(machine)
    message = bytes(range(150))
    _, signed = both(machine, "crypto_sign", bytearray(214), 0, message, Length(150), secret)
    # The first buffer of a call lies at ARENA.
    buffer = bytearray(bytes(offset) + message).ljust(320)
    assert ours(machine, "crypto_sign", buffer, 0, ARENA + offset, Length(150), secret) == 0
    assert buffer[:214] == signed
    buffer = bytearray(bytes(offset) + signed).ljust(320)
    assert ours(machine, "crypto_sign_open", buffer, 0, ARENA + offset, Length(214), public) == 0
    assert buffer[:150] == message


def alike(machine, name, *inputs):
    """The status of a call with one output. After a failure, only ours must be zeros."""
    found, expected = bytearray(b"?" * 32), bytearray(32)
    status = ours(machine, name, found, *inputs)
    assert status == theirs(name, expected, *inputs), (name, inputs)
    assert found == (bytes(32) if status else expected), (name, inputs)
    return status


def hard_scalars(draw, count):
    return [*map(encode, (0, L, 2**255, 2**256 - 1)), *(hard.scalar(draw) for _ in range(count))]


@pytest.mark.parametrize("family", ["crypto_core_ed25519", "crypto_core_ristretto255"])
def test_scalars(machine, family):
    draw = Draw(family)
    scalars = hard_scalars(draw, 20)
    for a in scalars:
        b = draw.choice(scalars)
        calls = {"add": (a, b), "sub": (a, b), "mul": (a, b), "negate": (a,), "complement": (a,)}
        for name, inputs in (calls | {"reduce": (a + b,)}).items():
            found, expected = bytearray(32), bytearray(32)
            ours(machine, f"{family}_scalar_{name}", found, *inputs)
            theirs(f"{family}_scalar_{name}", expected, *inputs)
            assert found == expected, (name, inputs)
        assert alike(machine, f"{family}_scalar_invert", a) == -(not any(a))
        assert ours(machine, f"{family}_scalar_is_canonical", a) == (decode(a) < L)


def test_points(machine):
    draw, statuses = Draw("points"), set()
    unusual = [
        encode(y | sign << 255) for y in (1, 2, P - 1, P, P + 1, P + 2, P + 3) for sign in (0, 1)
    ]
    points = [*unusual, *(hard.encoded_point(draw)["encoding"] for _ in range(30))]
    scalars = hard_scalars(draw, 4)
    for p in points:
        is_valid = ours(machine, "crypto_core_ed25519_is_valid_point", p)
        assert is_valid == bindings.crypto_core_ed25519_is_valid_point(p)
        for name in "core_ed25519_add", "core_ed25519_sub":
            statuses.add((name, alike(machine, f"crypto_{name}", p, draw.choice(points))))
        for name in "scalarmult_ed25519", "scalarmult_ed25519_noclamp":
            statuses.add((name, alike(machine, f"crypto_{name}", draw.choice(scalars), p)))
    for a in scalars:
        for name in "scalarmult_ed25519_base", "scalarmult_ed25519_base_noclamp":
            statuses.add((name, alike(machine, f"crypto_{name}", a)))
    assert len(statuses) == 12


def test_ristretto255(machine):
    draw, statuses = Draw("ristretto255"), set()
    encodings = [bytes(32), *(hard.encoded_element(draw)["encoding"] for _ in range(40))]
    # Debian's release overlooks a top bit that is set. The RFC and later releases refuse it.
    assert not ours(machine, "crypto_core_ristretto255_is_valid_point", encode(2**255))
    encodings, scalars = [x for x in encodings if x[31] < 0x80], hard_scalars(draw, 8)
    for p in encodings:
        both(machine, "crypto_core_ristretto255_is_valid_point", p)
        alike(machine, "crypto_core_ristretto255_from_hash", hard.wide(draw))
        for name in "core_ristretto255_add", "core_ristretto255_sub":
            statuses.add((name, alike(machine, f"crypto_{name}", p, draw.choice(encodings))))
        statuses.add(alike(machine, "crypto_scalarmult_ristretto255", draw.choice(scalars), p))
    assert len(statuses) == 6
    assert {alike(machine, "crypto_scalarmult_ristretto255_base", a) for a in scalars} == {0, -1}


def test_a_key_whose_halves_disagree_signs_nothing(machine):
    _, secret = keys(machine)
    for at in 0, 32, 63:
        wrong = secret[:at] + bytes([secret[at] ^ 1]) + secret[at + 1 :]
        state = bytearray(STATE_BYTES)
        ours(machine, "crypto_sign_init", state)
        for name, before, after in (
            ("crypto_sign", (), (b"", Length(0))),
            ("crypto_sign_detached", (), (b"text", Length(4))),
            ("crypto_sign_final_create", (state,), ()),
        ):
            signature, length = bytearray(b"?" * 64), bytearray(b"?" * 8)
            assert ours(machine, name, *before, signature, length, *after, wrong) == -1
            assert not any(signature + length)


def test_a_length_beyond_32_bits_is_not_cut(machine):
    public, secret = keys(machine)
    _, signed = both(machine, "crypto_sign", bytearray(68), 0, b"text", Length(4), secret)
    long = Length(2**32 + 4)
    assert ours(machine, "crypto_sign", bytearray(68), 0, b"text", long, secret) == -1
    assert ours(machine, "crypto_sign_verify_detached", signed, b"text", long, public) == -1
    assert ours(machine, "crypto_sign_open", 0, 0, signed, Length(2**32 + 68), public) == -1
    assert ours(machine, "crypto_sign_update", bytearray(STATE_BYTES), b"text", long) == -1


def test_a_message_with_a_refused_piece_is_neither_signed_nor_accepted(machine):
    """libsodium's update never fails, so its callers do not look at the result."""
    public, secret = keys(machine)

    def state(*lengths):
        hashed = bytearray(STATE_BYTES)
        ours(machine, "crypto_sign_init", hashed)
        for length in lengths:
            ours(machine, "crypto_sign_update", hashed, b"text", Length(length))
        return hashed

    signature = bytearray(64)
    assert ours(machine, "crypto_sign_final_create", state(4, 4), signature, 0, secret) == 0
    assert ours(machine, "crypto_sign_final_verify", state(4, 4), signature, public) == 0
    assert ours(machine, "crypto_sign_final_verify", state(4, -1, 4), signature, public) == -1
    assert ours(machine, "crypto_sign_final_create", state(4, -1, 4), signature, 0, secret) == -1
    assert signature == bytes(64)


def test_no_secret_stays_on_the_stack(machine):
    _, secret = keys(machine)
    digest = hashlib.sha512(SEED).digest()
    for call in (
        ("crypto_sign_seed_keypair", bytearray(32), bytearray(64), SEED),
        ("crypto_sign_detached", bytearray(64), 0, b"", Length(0), secret),
        ("crypto_sign_final_create", bytearray(STATE_BYTES), bytearray(64), 0, secret),
        ("crypto_sign_ed25519_sk_to_curve25519", bytearray(32), secret),
        ("crypto_scalarmult", bytearray(32), SEED, digest[::-1]),
        ("crypto_scalarmult_base", bytearray(32), SEED),
        ("crypto_scalarmult_ed25519", bytearray(32), SEED, secret[32:]),
        ("crypto_scalarmult_ed25519_base_noclamp", bytearray(32), SEED),
        ("crypto_scalarmult_ristretto255", bytearray(32), SEED, bytes(RISTRETTO_BASE)),
        ("crypto_scalarmult_ristretto255_base", bytearray(32), SEED),
    ):
        assert ours(machine, *call) == 0
        stack = machine.engine.mem_read(STACK, STACK_SIZE)
        assert not any(x in stack for x in (SEED[8:16], digest[8:16], digest[40:48])), call[0]


def test_the_sizes_are_libsodiums():
    sizes = {name: int(x[:-1]) for name, x in NAMES.items() if x.endswith("U")}
    assert len(sizes) == 23 and sizes == {name: theirs(name.lower()) for name in sizes}


def test_the_manuals_program_links_beside_libsodium_and_calls_ours(tmp_path):
    (tmp_path / "main.c").write_text(code_blocks("libsodium.md", "c")[0])
    sources = [*NATIVE.glob("src/**/*.c"), *PORT.glob("*.c"), tmp_path / "main.c"]
    flags = ["-Wall", "-Werror", f"-I{NATIVE / 'include'}", f"-I{PORT}"]
    tool("cc", *flags, *sources, "-lsodium", "-o", tmp_path / "main")
    tool(tmp_path / "main")
    imported = re.findall(r"\b(?:crypto|random)\w+", tool("nm", "-u", tmp_path / "main"))
    assert imported == ["randombytes"]


RANDOM_VALUES = b"""
#include "board.h"
#include "ed25519m4_sodium.h"
static uint32_t draws;
void randombytes(unsigned char *buffer, unsigned long long length) {
    static uint32_t state;
    const int is_stuck = draws++ % 5 == 0; /* zeros are no scalar, and a point of small order */
    while (length--) buffer[length] = is_stuck ? 0 : (uint8_t)((state = state * 69069 + 1) >> 24);
}
static void show(void (*draw)(uint8_t *)) {
    uint8_t bytes[32];
    draw(bytes);
    for (int i = 0; i < 64; i++) {
        const char digit[] = {"0123456789abcdef"[bytes[i / 2] >> (i % 2 ? 0 : 4) & 15], 0};
        board_print(digit);
    }
    board_print(" ");
}
int board_main(void) {
    for (int i = 0; i < 8; i++) {
        show(crypto_core_ed25519_scalar_random);
        show(crypto_core_ed25519_random);
        show(crypto_core_ristretto255_random);
    }
    return 0;
}
"""


def test_random_values_are_sound():
    files = port_files("sodium") | {"harness/main.c": RANDOM_VALUES}
    status, text = link_and_boot(firmware(files))
    values = [*map(bytes.fromhex, text.split())]
    assert status == 0 and len(values) == 24 and len({*values}) > 20
    assert all(0 < decode(x) < L for x in values[::3])
    assert all(Point.from_bytes(x).has_prime_order() for x in values[1::3])
    assert all(bytes(Ristretto.from_bytes(x)) == x for x in values[2::3])
