"""Marshalling, argument checks, and what happens when emulated code goes wrong."""

import gc
import hashlib
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from nacl.bindings import crypto_scalarmult_base
from nacl.signing import SigningKey

from ed25519m4.backends import open_backend
from ed25519m4.backends.declarations import declarations
from ed25519m4.build import NATIVE
from ed25519m4.errors import (
    ArgumentError,
    EmulationError,
    Error,
    MissingCallError,
    MissingToolError,
)

EMULATORS = ["unicorn", "qemu-user", "qemu-system"]
REMOTE = ["host", "qemu-user", "qemu-system"]  # with an edited source, each runs in a process
ONE = (1).to_bytes(32, "little")

PLANTED_DECLARATIONS = """
uint32_t em4_address_mod_16(const uint8_t *data);
void em4_poke(uint8_t *data, uint32_t offset);
int em4_sixth(uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t e, uint32_t f);
void em4_trap(void);
void em4_spin(void);
void em4_print(void);
"""
PLANTED_CODE = """
#include <stdint.h>
uint32_t em4_address_mod_16(const uint8_t *data) { return (uintptr_t)data % 16; }
void em4_poke(uint8_t *data, uint32_t offset) { data[offset] = 0xee; }
int em4_sixth(uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t e, uint32_t f) {
    return (int)(a + b + c + d + e) - (int)f;
}
void em4_trap(void) { __builtin_trap(); }
void em4_spin(void) { for (;;) {} }
#if __STDC_HOSTED__
#include <stdio.h>
void em4_print(void) { puts("debugging"); }
#endif
"""


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    """A copy of the library that has a few more functions."""
    source = shutil.copytree(NATIVE, tmp_path_factory.mktemp("with späces") / "native")
    (source / "src/planted.c").write_text(PLANTED_CODE)
    header = source / "include/ed25519m4.h"
    header.write_text(header.read_text() + PLANTED_DECLARATIONS)
    return source


@pytest.fixture
def planted(edited, backends):
    return lambda name: backends(name, source=edited)


def sha512(backend, message):
    digest = bytearray(64)
    backend.call("ed25519m4_sha512", digest, message, len(message))
    return digest


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_every_declaration_is_read_and_defined(backends):
    declared = declarations()
    known_to_cffi = {x.split()[1] for x in declared.ffi._parser._declarations if "function" in x}
    assert set(declared.functions) == known_to_cffi
    assert known_to_cffi - backends("unicorn").image.symbols.keys() == {"em4_sign_immutable"}


def test_a_call_that_only_the_host_has_says_so(backends):
    arguments = bytearray(64), bytes(192), 0, None, 0, None, 0
    with pytest.raises(MissingCallError, match="this build does not define it"):
        backends("unicorn").call("em4_sign_immutable", *arguments)


@pytest.mark.parametrize("name", ["host", *EMULATORS])
def test_new_function_needs_no_wrapper(planted, name):
    assert planted(name).call("em4_sixth", 1, 2, 3, 4, 5, 100) == -85


@pytest.mark.parametrize("name", ["host", *EMULATORS])
def test_views_keep_their_alignment_and_guard_bytes(planted, name):
    backend, arena = planted(name), memoryview(bytearray(2000))
    offsets = range(1000, 1016)
    assert [backend.call("em4_address_mod_16", arena[at:][:4]) for at in offsets] == [
        at % 16 for at in offsets
    ]
    backend.call("em4_poke", arena[1001:1005], 200)
    assert bytes(arena) == bytes(1201) + b"\xee" + bytes(798)


def test_views_overlap_as_they_do_in_c(native_backend):
    arena = memoryview(bytearray(range(200)))
    expected = hashlib.sha512(arena[3:103]).digest()
    native_backend.call("ed25519m4_sha512", arena[41:105], arena[3:103], 100)
    assert bytes(arena) == bytes(range(41)) + expected + bytes(range(105, 200))


def test_segments_and_null(native_backend):
    key, signature, seed = bytearray(192), bytearray(64), bytes(range(32))
    native_backend.call("ed25519m4_keygen", key, bytearray(32), seed)
    for parts in ([], [b"a", b"", bytearray(b"bc"), memoryview(b"xdef")[1:]]):
        native_backend.call("ed25519m4_sign_segments", signature, key, parts, len(parts))
        assert signature == SigningKey(seed).sign(b"".join(parts)).signature
    native_backend.call("ed25519m4_sign", signature, key, None, 0)
    assert signature == SigningKey(seed).sign(b"").signature


def test_message_longer_than_a_pipe(native_backend):
    message = bytearray(b"0123456789" * 20_000)
    assert sha512(native_backend, message) == hashlib.sha512(message).digest()


def test_threads_share_a_backend(native_backend):
    messages = [bytes([number]) * 2000 for number in range(40)]
    with ThreadPoolExecutor(4) as pool:
        digests = list(pool.map(lambda message: sha512(native_backend, message), messages))
    assert digests == [hashlib.sha512(message).digest() for message in messages]


@pytest.mark.parametrize(
    ("function", "args", "complaint"),
    [
        ("ed25519m4_nothing", (), "no function"),
        ("ed25519m4_sha512", (bytearray(64), b""), "takes 3 arguments"),
        ("ed25519m4_sha512", (bytearray(63), b"", 0), "digest needs 64 bytes, and has 63"),
        ("ed25519m4_sha512", (bytes(64), b"", 0), "digest must be writable"),
        ("ed25519m4_sha512", (None, b"", 0), "digest must not be null"),
        ("ed25519m4_sha512", (bytearray(64), b"ab", 3), "message needs 3 bytes"),
        ("ed25519m4_sha512", (bytearray(64), None, 1), "message must not be null"),
        ("ed25519m4_sha512", (bytearray(64), "ab", 2), "message must be bytes"),
        ("ed25519m4_sha512", (bytearray(64), memoryview(b"abcd")[::2], 2), "contiguous"),
        ("ed25519m4_sha512", (bytearray(64), b"", -1), "length must be an int"),
        ("ed25519m4_wipe_keypair", (bytearray(95),), "key needs 192 bytes"),
        ("ed25519m4_sign_segments", (bytearray(64), bytes(192), [b""], 2), "has 1 entries"),
        ("ed25519m4_sign_segments", (bytearray(64), bytes(192), b"ab", 1), "list of buffers"),
        ("ed25519m4_x25519_protected", (bytearray(32), ONE, ONE, ONE), "entropy needs"),
        ("em4_ladder", (bytearray(96), ONE * 2, ONE, 1), "out needs 128 bytes"),
        ("em4_fe_square", (bytearray(32), ONE, 1 << 32), "fits uint32_t"),
    ],
)
def test_bad_arguments_are_refused(native_backend, function, args, complaint):
    with pytest.raises(ArgumentError, match=complaint):
        native_backend.call(function, *args)


@pytest.mark.parametrize("name", EMULATORS)
def test_input_past_the_ram_is_refused(backends, name):
    with pytest.raises(ArgumentError, match="has room for 16,777,216"):
        sha512(backends(name), bytes(1 << 24))


@pytest.mark.parametrize("name", EMULATORS)
@pytest.mark.parametrize(
    ("function", "args", "event"),
    [("em4_poke", (None, 0), "crashed"), ("em4_trap", (), "crashed"), ("em4_spin", (), "hung")],
)
def test_failure_names_call_and_address(planted, monkeypatch, name, function, args, event):
    backend = planted(name)
    sha512(backend, b"")
    pid = backend.process.popen.pid if name != "unicorn" else None
    with monkeypatch.context() as patch:
        if event == "hung":
            patch.setattr(backend, "timeout", 0.2)
        place = rf"at 0x[0-9a-f]{{8}} \({function}\+0x"
        with pytest.raises(EmulationError, match=f"^{function} {event} .*{place}"):
            backend.call(function, *args)
    assert not (pid and is_running(pid))
    assert sha512(backend, b"again") == hashlib.sha512(b"again").digest()


@pytest.mark.parametrize(
    ("function", "complaint"), [("em4_trap", ": the host's process died"), ("em4_spin", " hung")]
)
def test_edited_code_on_the_host_cannot_take_python_down(planted, monkeypatch, function, complaint):
    backend = planted("host")
    with monkeypatch.context() as patch, pytest.raises(EmulationError, match=function + complaint):
        if function == "em4_spin":
            patch.setattr(backend, "timeout", 0.2)
        backend.call(function)
    assert sha512(backend, b"again") == hashlib.sha512(b"again").digest()


def test_edited_code_on_the_host_may_print(planted, capfd):
    planted("host").close()
    planted("host").call("em4_print")
    assert sha512(planted("host"), b"") == hashlib.sha512(b"").digest()
    assert capfd.readouterr().err == "debugging\n"


@pytest.mark.parametrize("name", REMOTE)
def test_process_killed_in_a_call(planted, name):
    backend = planted(name)
    sha512(backend, b"")
    threading.Timer(0.05, backend.process.popen.kill).start()
    with pytest.raises(EmulationError, match=f"em4_spin: {backend.program} died: Killed"):
        backend.call("em4_spin")
    assert sha512(backend, b"") == hashlib.sha512(b"").digest()


@pytest.mark.parametrize("name", ["unicorn", *REMOTE])
def test_ctrl_c_stops_a_call_that_hangs(planted, name):
    backend = planted(name)
    sha512(backend, b"")
    main_thread = threading.main_thread().ident
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, signal.pthread_kill, [main_thread, signal.SIGINT]).start()
        backend.call("em4_spin")
    assert name != "unicorn" or backend.machine._watchdog.seconds_left == -1
    assert sha512(backend, b"") == hashlib.sha512(b"").digest()


KILLED_IN_A_CALL = """
import os, pathlib, sys, threading
from ed25519m4.backends import open_backend
backend = open_backend(sys.argv[1], source=pathlib.Path(sys.argv[2]))
backend.call("em4_sixth", *range(6))
threading.Timer(0.2, os.kill, [os.getpid(), 9]).start()
backend.call("em4_spin")
"""


@pytest.mark.parametrize("name", REMOTE)
def test_process_does_not_outlive_a_killed_python(edited, name):
    # The process shares stderr, so this returns only once it has gone.
    command = [sys.executable, "-c", KILLED_IN_A_CALL, name, edited]
    assert subprocess.run(command, capture_output=True, timeout=120).returncode == -signal.SIGKILL


FORKED = """
import hashlib, os, sys
from ed25519m4.backends import open_backend
backend, digest = open_backend(sys.argv[1]), bytearray(64)
backend.timeout = 20
backend.call("ed25519m4_sha512", digest, b"", 0)
child = os.fork()
for number in range(300):
    message = b"%d %d" % (child, number)
    backend.call("ed25519m4_sha512", digest, message, len(message))
    assert digest == hashlib.sha512(message).digest()
if child:
    assert os.wait()[1] == 0
    backend.call("ed25519m4_sha512", digest, b"", 0)
"""


@pytest.mark.parametrize("name", EMULATORS)
def test_both_sides_of_a_fork_get_their_own_results(name):
    subprocess.run([sys.executable, "-c", FORKED, name], check=True, timeout=120)


@pytest.mark.parametrize("closed", [True, False])
def test_one_process_lives_as_long_as_the_backend(closed):
    backend = open_backend("qemu-user")
    sha512(backend, b"")
    pid = backend.process.popen.pid
    sha512(backend, b"")
    assert backend.process.popen.pid == pid and is_running(pid)
    if closed:
        backend.close()
    else:
        del backend
        gc.collect()
    assert not is_running(pid)


def test_missing_emulator_says_what_to_install(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(MissingToolError, match="Debian: qemu-user"):
        open_backend("qemu-user")


def test_unknown_backend():
    with pytest.raises(Error, match="choose from reference, host"):
        open_backend("abacus")


def test_example_in_the_docs(capsys):
    page = Path(__file__).parents[2] / "docs/backends.md"
    exec(page.read_text("utf-8").split("```python")[1].split("```")[0], {})
    public, cycles, *_ = capsys.readouterr().out.split()
    assert public == crypto_scalarmult_base(bytes(range(32))).hex()
    assert int(cycles) > 10_000


def test_a_backend_takes_a_profile_by_its_name():
    assert open_backend("reference", "small").profile.name == "small"
    with pytest.raises(Error, match="there is no profile 'tiny'"):
        open_backend("reference", "tiny")
