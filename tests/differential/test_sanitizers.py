"""The portable C under AddressSanitizer and UndefinedBehaviorSanitizer."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from support import assert_agrees, in_long_run

from ed25519m4.backends import Backend
from ed25519m4.build import NATIVE, Build
from ed25519m4.build.shared import core_library
from ed25519m4.calls.caller import Caller
from ed25519m4.calls.entry import declared
from ed25519m4.checks.fuzz import OPERATIONS, Campaign, fuzz

MULADD, LINE = "src/kernels/portable/portable_muladd.c", "uint32_t window[4] = {0};"


@pytest.fixture
def undefined_behaviour(monkeypatch):
    """The checking build has AddressSanitizer already."""
    monkeypatch.setenv("CC", "gcc -fsanitize=undefined -fno-sanitize-recover=all")


def checked(limb_bits, source=None):
    defines = (f"ED25519M4_LIMB_BITS={limb_bits}",)
    return Build(source=source, optimization="g", defines=defines).checked()


@pytest.mark.parametrize("limb_bits", [64, *in_long_run(32)])
def test_nothing_is_reported_and_every_contract_holds(undefined_behaviour, limb_bits):
    assert_agrees(["host"], checked(limb_bits))


def test_a_signed_overflow_is_reported(undefined_behaviour, planted, monkeypatch, capfd):
    monkeypatch.setattr("ed25519m4.checks.fuzz.shrink.SHRINK_SECONDS", 0)
    source, _ = planted(MULADD, LINE, LINE + "volatile int32_t y = (int32_t)x[0] * (int32_t)x[0];")
    assert fuzz(
        Campaign(("host",), checked(32, source), 0, ("em4_words_muladd",)), rounds=1
    ).mismatches
    assert "signed integer overflow" in capfd.readouterr().err


@pytest.fixture(scope="module")
def recorded_calls(backends, tmp_path_factory):
    """A file with the calls of a round's short operations."""
    host, calls = backends("host"), []

    def copied(value):
        if isinstance(value, list):
            return [*map(bytes, value)]
        return value if isinstance(value, int | None) else bytes(value)

    class Recorder(Backend):
        name = "host"

        def call(self, function, *args):
            # A signer may hold addresses, which are of this process.
            if all(x.name != "signer" for x in declared(function).parameters):
                calls.append((function, [*map(copied, args)]))
            return host.call(function, *args)

    for case in Campaign().cases(1):
        OPERATIONS[case.operation].run(Caller(Recorder(host.profile)), **case.inputs)
    path = tmp_path_factory.mktemp("calls") / "calls.pickle"
    path.write_bytes(pickle.dumps(calls))
    return path


@pytest.mark.parametrize("is_planted", [False, True])
def test_reads_beyond_the_caller_s_buffers(recorded_calls, planted, monkeypatch, is_planted):
    """The fuzzer's own buffers share one arena, in which AddressSanitizer sees no edges."""
    statement = "(void)((const volatile uint8_t *)x)[4 * count];"
    source = planted(MULADD, LINE, LINE + statement)[0] if is_planted else NATIVE
    monkeypatch.setenv("CC", "gcc -fsanitize=address")
    library = core_library(Build(source=source, optimization="0"))
    runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("sanitized_run.py"), library, recorded_calls],
        env=os.environ | {"LD_PRELOAD": runtime, "ASAN_OPTIONS": "detect_leaks=0"},
        capture_output=True,
        text=True,
    )
    assert bool(done.returncode) == is_planted, done.stderr
    assert ("heap-buffer-overflow" in done.stderr) == is_planted
