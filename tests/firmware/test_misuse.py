"""Mistakes that firmware makes with keys and memory. None leaks a key or passes a forgery."""

import re
from collections import Counter
from dataclasses import replace
from hashlib import sha512
from itertools import permutations

import pytest
from nacl.signing import SigningKey
from programs import call_with_buffers
from unicorn import UC_HOOK_CODE, UC_HOOK_MEM_READ

from ed25519m4.backends import open_backend
from ed25519m4.backends.codes import (
    ERROR_ENTROPY,
    ERROR_MESSAGE,
    ERROR_PUBLIC_KEY,
    ERROR_SIGNATURE,
    PLAIN,
    VERIFIED,
)
from ed25519m4.backends.hooks import register_id
from ed25519m4.backends.machine import ARENA
from ed25519m4.build import NATIVE
from ed25519m4.keys.base import KEYPAIR_BYTES, SIGNER_BYTES, VERIFIER_BYTES
from ed25519m4.profiles import PROFILES
from ed25519m4.reference.keypair import checksum_key
from ed25519m4.reference.scalar import L, decode, encode
from ed25519m4.tables.prepared import prepared_key_bytes

SEED, MESSAGE, ENTROPY = bytes(range(32)), b"unlock", bytes(range(128))
PUBLIC_KEY = bytes(SigningKey(SEED).verify_key)
SIGNATURE = SigningKey(SEED).sign(MESSAGE).signature
BASE_U = bytes([9]) + bytes(31)

# The arguments after the signature and the key pair.
SIGNERS = {
    "ed25519m4_sign": (MESSAGE, len(MESSAGE)),
    "ed25519m4_sign_segments": ([MESSAGE], 1),
    "ed25519m4_sign_ctx": (MESSAGE, len(MESSAGE), b"door", 4),
    "ed25519m4_sign_ph": (bytes(64), None, 0),
    "ed25519m4_sign_protected": (MESSAGE, len(MESSAGE), ENTROPY),
}


def key_pair(backend, seed=SEED):
    key = bytearray(KEYPAIR_BYTES)
    backend.call("ed25519m4_keygen", key, bytearray(32), seed)
    return key


def refused(backend, call, size, *arguments):
    output = bytearray(b"\xaa" * size)
    return backend.call(call, output, *arguments) == ERROR_PUBLIC_KEY and output == bytes(size)


def assert_signs_nothing(backend, signer, key):
    assert refused(backend, signer, 64, bytes(key), *SIGNERS[signer])


@pytest.mark.parametrize("signer", SIGNERS)
def test_a_wiped_or_damaged_key_pair_signs_nothing(backend, signer):
    key = key_pair(backend)
    key[key.index(PUBLIC_KEY)] ^= 1
    assert_signs_nothing(backend, signer, key)
    backend.call("ed25519m4_wipe_keypair", key)
    assert_signs_nothing(backend, signer, key)


@pytest.mark.parametrize("name", ["host", "unicorn"])
def test_every_flipped_bit_and_every_half_written_key_pair_is_refused(backends, name):
    backend = backends(name)
    key, shared = bytes(key_pair(backend)), key_pair(backend)
    assert backend.call("ed25519m4_refresh_keypair", shared, ENTROPY) == 0
    number, bits = int.from_bytes(key, "little"), range(8 * KEYPAIR_BYTES)
    damaged = {(number ^ 1 << bit).to_bytes(KEYPAIR_BYTES, "little") for bit in bits}
    sound = {key, bytes(shared), bytes(key_pair(backend, bytes(32)))}
    for first, second in permutations({*sound, bytes(KEYPAIR_BYTES), b"\xff" * KEYPAIR_BYTES}, 2):
        damaged |= {first[:at] + second[at:] for at in range(0, KEYPAIR_BYTES, 4)}
    for pair in damaged - sound:
        assert_signs_nothing(backend, "ed25519m4_sign", pair)


@pytest.mark.parametrize("name", ["host", "unicorn"])
def test_no_two_flipped_bits_of_one_column_cancel(backends, name):
    """One particle can upset two neighbouring cells, which hold the same bit of two words."""
    backend = backends(name)
    number, bits = int.from_bytes(key_pair(backend), "little"), 8 * KEYPAIR_BYTES
    for distance in range(32, bits, 32) if name == "host" else [128]:
        for bit in range(bits - distance):
            damaged = number ^ 1 << bit ^ 1 << bit + distance
            assert_signs_nothing(
                backend, "ed25519m4_sign", damaged.to_bytes(KEYPAIR_BYTES, "little")
            )


@pytest.mark.parametrize("pair", [SEED + PUBLIC_KEY, PUBLIC_KEY + SEED], ids=["seed", "public key"])
def test_a_seed_and_its_public_key_are_not_imported_as_an_expanded_key(backend, pair):
    public_key = bytearray(b"\xaa" * 32)
    call = "ed25519m4_import_expanded"
    assert refused(backend, call, KEYPAIR_BYTES, public_key, pair)
    assert public_key == bytes(32)


def test_no_call_takes_a_wiped_key_pair(backend):
    wiped = bytes(KEYPAIR_BYTES)
    assert refused(backend, "ed25519m4_secret_key_to_x25519", 32, wiped)
    assert refused(backend, "ed25519m4_sign_init", SIGNER_BYTES, wiped, PLAIN, None, 0)
    key = bytearray(wiped)
    assert backend.call("ed25519m4_refresh_keypair", key, ENTROPY) == ERROR_PUBLIC_KEY
    assert key == wiped


def test_a_wiped_secret_exchanges_nothing(backend):
    """So a program that ignores the status of a conversion still gets no secret that all know."""
    assert refused(backend, "ed25519m4_x25519_public", 32, bytes(32))
    assert refused(backend, "ed25519m4_x25519", 32, bytes(32), BASE_U)
    assert refused(backend, "ed25519m4_x25519_protected", 32, bytes(32), BASE_U, ENTROPY)
    assert refused(backend, "ed25519m4_xeddsa_sign", 64, bytes(32), None, 0, ENTROPY[:64])


@pytest.mark.parametrize("length", [0, 7, 64, 150])
def test_a_protected_signature_may_lie_anywhere_over_its_message(backends, length):
    backend = backends("host")
    key, expected, message = bytes(key_pair(backend)), bytearray(64), bytes(range(1, length + 1))
    assert backend.call("ed25519m4_sign_protected", expected, key, message, length, ENTROPY) == 0
    for start in range(length + 65):
        arena = memoryview(bytearray(bytes(64) + message + bytes(64)))
        signature, text = arena[start : start + 64], arena[64 : 64 + length]
        status = backend.call("ed25519m4_sign_protected", signature, key, text, length, ENTROPY)
        assert (status, signature) == (0, expected), start


@pytest.mark.parametrize("start", [0, 100, KEYPAIR_BYTES - 1])
def test_a_signature_may_lie_over_its_key_pair(native_backend, start):
    def signed_by(sign):
        arena = memoryview(key_pair(native_backend) + bytes(64))
        assert sign(arena[start : start + 64], arena[:KEYPAIR_BYTES]) == 0
        return bytes(arena[start : start + 64])

    def at_once(signature, key):
        return call("ed25519m4_sign_protected", signature, key, MESSAGE, len(MESSAGE), ENTROPY)

    def in_steps(signature, key):
        signer = bytearray(SIGNER_BYTES)
        assert call("ed25519m4_sign_init", signer, key, PLAIN, None, 0) == 0
        call("ed25519m4_sign_update", signer, MESSAGE, len(MESSAGE))
        assert call("ed25519m4_sign_rewind", signer) == 0
        call("ed25519m4_sign_update", signer, MESSAGE, len(MESSAGE))
        return call("ed25519m4_sign_final", signature, signer, key)

    call = native_backend.call
    assert SigningKey(SEED).verify_key.verify(MESSAGE, signed_by(at_once)) == MESSAGE
    assert signed_by(in_steps) == SIGNATURE


@pytest.fixture
def interrupted():
    """`interrupted(call, register, data)` gives a backend on which, between signing's two passes,
    the data overwrites what that register pointed to as the call began."""
    with open_backend("unicorn") as backend:
        engine, found = backend.machine.engine, []

        def on_entry(function, action):
            address = backend.image.symbols[function] & ~1
            engine.hook_add(UC_HOOK_CODE, lambda *_: action(), begin=address, end=address)
            engine.ctl_flush_tb()

        def arm(call, register, data, moment="em4_point_encode"):
            on_entry(call, lambda: found.append(engine.reg_read(register_id(register))))
            on_entry(moment, lambda: engine.mem_write(found[0], data))
            return backend

        yield arm


@pytest.mark.parametrize("signer", SIGNERS)
@pytest.mark.parametrize("change", ["wipe", "another key"])
def test_a_key_pair_that_changes_in_mid_call_signs_nothing(backends, interrupted, signer, change):
    host = backends("host")
    after = bytes(KEYPAIR_BYTES if change == "wipe" else key_pair(host, bytes(32)))
    assert_signs_nothing(interrupted(signer, "r1", after), signer, key_pair(host))


@pytest.mark.parametrize("signer", [name for name in SIGNERS if "segments" not in name])
def test_a_message_that_changes_in_mid_call_is_not_signed(backends, interrupted, signer):
    key, signature = bytes(key_pair(backends("host"))), bytearray(b"\xaa" * 64)
    status = interrupted(signer, "r2", b"U").call(signer, signature, key, *SIGNERS[signer])
    assert (status, signature) == (ERROR_MESSAGE, bytes(64))


def test_a_context_that_changes_in_mid_call_is_not_signed(backends, interrupted):
    key, signature, call = bytes(key_pair(backends("host"))), bytearray(64), "ed25519m4_sign_ph"
    status = interrupted(call, "r3", b"D").call(call, signature, key, bytes(64), b"door", 4)
    assert (status, signature) == (ERROR_MESSAGE, bytes(64))


@pytest.mark.parametrize("length", [1, 16, 200])
def test_a_message_that_changes_in_mid_call_is_not_signed_by_xeddsa(interrupted, length):
    call, signature = "ed25519m4_xeddsa_sign", bytearray(b"\xaa" * 64)
    backend = interrupted(call, "r2", b"U", "em4_signing_start_second_pass")
    status = backend.call(call, signature, SEED, bytes(length), length, bytes(64))
    assert (status, signature) == (ERROR_MESSAGE, bytes(64))


def reads_of(watched, call, *arguments, status=0, profile="default"):
    """How often the call reads the bytes of one of its arguments."""
    reads = Counter()
    with open_backend("unicorn", PROFILES[profile]) as backend:
        engine = backend.machine.engine
        engine.hook_add(UC_HOOK_MEM_READ, lambda *x: reads.update(range(x[2], x[2] + x[3])))
        assert backend.call(call, *arguments) == status
        start = ARENA + bytes(engine.mem_read(ARENA, 4096)).index(watched)
    return {reads[at] for at in range(start, start + len(watched))}


def test_each_pass_reads_each_byte_once(backends):
    """Otherwise the checksum could see one value of a byte, and the hash another."""
    message, key = bytes(range(1, 256)) * 2, bytes(key_pair(backends("host")))
    assert reads_of(message, "ed25519m4_sign", bytearray(64), key, message, len(message)) == {2}


@pytest.mark.parametrize("profile", ["default", "small"])
@pytest.mark.parametrize(
    ("call", "arguments", "status"),
    [
        ("verify", (PUBLIC_KEY, MESSAGE, len(MESSAGE)), 0),
        ("verify_prepared", (prepared_key_bytes(PUBLIC_KEY), MESSAGE, len(MESSAGE)), 0),
        ("verify_ctx", (PUBLIC_KEY, MESSAGE, len(MESSAGE), b"door", 4), ERROR_SIGNATURE),
        ("verify_ph", (PUBLIC_KEY, bytes(64), None, 0), ERROR_SIGNATURE),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_verifying_uses_one_reading_of_r(profile, call, arguments, status):
    """Otherwise external flash could show one R to the hash, and then solve the equation."""
    R, call = SIGNATURE[:32], "ed25519m4_" + call
    assert reads_of(R, call, SIGNATURE, *arguments, status=status, profile=profile) == {1}


@pytest.mark.parametrize("prepared", [False, True])
def test_a_verifier_gives_one_verdict(backend, prepared):
    key = prepared_key_bytes(PUBLIC_KEY)
    final = ("ed25519m4_verify_final_prepared", key) if prepared else ("ed25519m4_verify_final",)
    verifier = bytearray(VERIFIER_BYTES)
    backend.call("ed25519m4_verify_init", verifier, SIGNATURE, PUBLIC_KEY)
    verdicts = []
    for _ in range(2):
        backend.call("ed25519m4_verify_update", verifier, MESSAGE, len(MESSAGE))
        verdicts.append(backend.call(final[0], verifier, *final[1:]))
    assert verdicts == [0, ERROR_PUBLIC_KEY if prepared else ERROR_SIGNATURE]


@pytest.mark.parametrize(
    "profile",
    [PROFILES["default"], PROFILES["small"], replace(PROFILES["small"], divsteps=True)],
    ids=["half-size", "decoding R", "encoding R"],
)
def test_a_table_that_reads_as_zeros_passes_no_forgery(profile):
    """As when a linker script puts it in RAM that start-up does not fill."""
    with open_backend("unicorn", profile) as backend:
        assert backend.call("ed25519m4_verify", SIGNATURE, PUBLIC_KEY, MESSAGE, len(MESSAGE)) == 0
        table = "em4_odd_multiples"
        zeros = bytes(backend.image.sizes[table])
        backend.machine.engine.mem_write(backend.image.symbols[table], zeros)
        verdict = backend.call("ed25519m4_verify", SIGNATURE, PUBLIC_KEY, b"forged", 6)
        assert verdict == ERROR_SIGNATURE


def test_a_verdict_does_not_cover_what_comes_after_it(backend):
    verifiers = bytearray(VERIFIER_BYTES), bytearray(VERIFIER_BYTES)
    for verifier in verifiers:
        backend.call("ed25519m4_verify_init", verifier, SIGNATURE, PUBLIC_KEY)
        backend.call("ed25519m4_verify_update", verifier, MESSAGE, len(MESSAGE))
        assert backend.call("ed25519m4_verify_final", verifier) == 0
    assert backend.call("ed25519m4_verdict_protected", *map(bytearray, verifiers)) == VERIFIED
    backend.call("ed25519m4_verify_update", verifiers[1], b"more", 4)
    assert backend.call("ed25519m4_verdict_protected", *verifiers) != VERIFIED


def test_a_change_that_cancels_under_a_public_checksum_key_is_refused(backend):
    """Each chunk is multiplied by the key once more than the next."""
    key = key_pair(backend)
    at = key.index(PUBLIC_KEY)
    for start, change in (at, 1), (at + 16, -(L % 2**124)):
        key[start : start + 16] = encode((decode(key[start : start + 16]) + change) % 2**128)[:16]
    assert_signs_nothing(backend, "ed25519m4_sign", key)


@pytest.mark.parametrize("refreshed", [False, True])
@pytest.mark.parametrize(
    "expanded",
    [SEED + bytes(16) + SEED[16:], SEED + SEED[:16] * 2, SEED[:16] * 4],
    ids=["zeros", "the scalar's half", "one half throughout"],
)
def test_an_imported_key_with_a_pattern_still_notices_a_changed_message(
    backends, expanded, refreshed
):
    call, key, signer = backends("host").call, bytearray(KEYPAIR_BYTES), bytearray(SIGNER_BYTES)
    assert call("ed25519m4_import_expanded", key, bytearray(32), expanded) == 0
    if refreshed:
        assert call("ed25519m4_refresh_keypair", key, bytes(128)) == 0
    assert checksum_key(key) not in (0, L % 2**124)
    assert call("ed25519m4_sign_init", signer, key, PLAIN, None, 0) == 0
    call("ed25519m4_sign_update", signer, b"pay 1" + bytes(32), 37)
    assert call("ed25519m4_sign_rewind", signer) == 0
    call("ed25519m4_sign_update", signer, b"pay 9" + bytes(32), 37)
    assert call("ed25519m4_sign_final", bytearray(64), signer, key) == ERROR_MESSAGE


def test_entropy_that_cancels_the_prefix_leaves_the_nonce_secret(backend):
    """Were the nonce public, it would be the same for every key."""
    commitments = set()
    for seed in SEED, SEED[::-1]:
        signature, entropy = bytearray(64), sha512(seed).digest()[32:] + bytes(96)
        signing = bytes(key_pair(backend, seed)), MESSAGE, len(MESSAGE), entropy
        assert backend.call("ed25519m4_sign_protected", signature, *signing) == 0
        commitments.add(bytes(signature[:32]))
    assert len(commitments) == 2


def test_entropy_of_zeros_gives_no_nonce_of_a_plain_signature(backends):
    backend, signature = backends("host"), bytearray(64)
    signing = bytes(key_pair(backend)), MESSAGE, len(MESSAGE), bytes(128)
    assert backend.call("ed25519m4_sign_protected", signature, *signing) == 0
    for message in MESSAGE, bytes(32) + MESSAGE:
        assert signature[:32] != SigningKey(SEED).sign(message).signature[:32]


def test_no_protected_call_takes_null_entropy(backends):
    """On a Cortex-M, address 0 can be read: it holds the vector table."""
    machine, key = backends("unicorn").machine, key_pair(backends("host"))
    for call, sizes, inputs in [
        ("keygen_protected", (KEYPAIR_BYTES, 32), (SEED,)),
        ("sign_protected", (64,), (key, MESSAGE, len(MESSAGE))),
        ("sign_init_protected", (SIGNER_BYTES,), (key, PLAIN, 0, 0)),
        ("x25519_protected", (32,), (SEED, BASE_U)),
        ("refresh_keypair", (), (key,)),
    ]:
        outputs = [bytearray(b"\xaa" * size) for size in sizes]
        status = call_with_buffers(machine, f"ed25519m4_{call}", *outputs, *inputs, 0)
        assert (status, outputs) == (ERROR_ENTROPY, list(map(bytes, sizes))), call
    assert key == key_pair(backends("host"))


def test_firmware_has_no_way_to_sign_without_the_check_of_the_message(backends):
    assert not [name for name in backends("unicorn").image.symbols if "immutable" in name]


def test_every_call_that_can_fail_warns_if_its_status_is_ignored():
    header = (NATIVE / "include/ed25519m4.h").read_text()
    assert re.findall(r"(?m)^int\b.*", header) == []
