"""The combs in RAM: where they lie, what damage does, and cores that cache their RAM."""

import subprocess
from contextlib import contextmanager
from functools import cache

import pytest
from programs import SELF_TEST, WARNINGS, examples, firmware, link_and_boot
from support import assert_agrees, assert_no_leak, in_long_run
from unicorn import arm_const

from ed25519m4.backends.codes import ERROR_FAULT
from ed25519m4.backends.machine import CCR
from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.build import Build
from ed25519m4.build.toolchain import cross_toolchain
from ed25519m4.calls.caller import OUT, Caller
from ed25519m4.cli import main
from ed25519m4.export import exported_profile
from ed25519m4.meter import metered
from ed25519m4.profiles import PROFILES
from ed25519m4.reference import ed25519, x25519

PAPER = PROFILES["paper"].with_options(ram_table=True)
BUILDS = [
    Build(PAPER),
    *in_long_run(
        Build(PAPER, compiler="clang", flags=("-flto",)),
        Build(PAPER, optimization="0"),
        Build(PAPER, defines=("ED25519M4_PORTABLE",)),
        Build(PAPER.with_options(fpu_registers=False), cpu="cortex-m0plus"),
        Build(PROFILES["default"].with_options(ram_table=True)),
    ),
]
each_build = pytest.mark.parametrize("build", BUILDS, ids=range(len(BUILDS)))
PLAIN = ["ed25519m4_keygen", "ed25519m4_sign", "ed25519m4_x25519_public"]
SEED, ENTROPY, ENTRY = bytes(range(32)), bytes(range(128)), 96

DAMAGE = {
    "zeros": lambda table: bytes(len(table)),
    "erased": lambda table: b"\xff" * len(table),
    "moved entries": lambda table: table[ENTRY:] + table[:ENTRY],
    "a bit of each entry": lambda table: bytes(x ^ (n % ENTRY == 45) for n, x in enumerate(table)),
}


def damaged(build, name, damage):
    backend = UnicornBackend(build)
    at, size = backend.image.symbols[name], backend.image.sizes[name]
    backend.machine.engine.mem_write(at, damage(backend.image.read(at, size)))
    return backend


@cache
def right_results():
    messages = [bytes([n]) for n in range(12)]
    pair = ed25519.keygen(SEED)
    public = pair.public_key, x25519.public_key(SEED)
    return public, {message: ed25519.sign(pair, message) for message in messages}


def cycles_of_right_results(backend, signatures=1):
    """Those of keygen, the X25519 public key and each signature."""
    call, ((public, x25519_public), signed) = Caller(backend), right_results()
    with metered(backend.machine) as meter:
        key, found = call("ed25519m4_keygen", OUT, OUT, SEED)
        assert found == public
        assert call("ed25519m4_x25519_public", OUT, SEED) == [0, x25519_public]
        for message in [*signed][:signatures]:
            assert call("ed25519m4_sign", OUT, key, message, 1) == [0, signed[message]]
    return [x.cycles for x in meter.calls]


def protected_keygen(backend):
    status, _, public = Caller(backend)("ed25519m4_keygen_protected", OUT, OUT, SEED, ENTROPY)
    return status, public


@each_build
def test_it_lies_in_ram_and_passes_the_checks(build):
    assert_agrees(["unicorn", *in_long_run("host", "qemu-user")], build)
    backend = UnicornBackend(build)
    for name in "em4_comb_table", "em4_blinded_comb_table":
        assert backend.image.symbols[name] >> 24 == 0x20
    assert_no_leak(backend, [*PLAIN, "ed25519m4_keygen_protected"])


def test_ordinary_start_up_code_fills_it():
    program = firmware(examples(*SELF_TEST, "benchmark.c"), Build(PAPER), WARNINGS)
    assert link_and_boot(program)[0] == 0


@each_build
@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_changes_no_result(build, damage):
    backend = damaged(build, "em4_comb_table", DAMAGE[damage])
    cycles_of_right_results(backend)
    assert_no_leak(backend, PLAIN)
    backend = damaged(build, "em4_blinded_comb_table", DAMAGE[damage])
    assert protected_keygen(backend) == (ERROR_FAULT, bytes(32))


@pytest.mark.parametrize(
    ("test", "damage"),
    [
        ("sum == fingerprint", "moved entries"),
        ("em4_point_is_on_curve(&point.affine)", "a bit of each entry"),
    ],
)
def test_each_test_of_the_table_is_needed(planted, test, damage):
    source, _ = planted("src/curve/ram_table.c", test, "1")
    backend = damaged(Build(PAPER, source), "em4_comb_table", DAMAGE[damage])
    assert Caller(backend)("ed25519m4_keygen", OUT, OUT, SEED)[1] != ed25519.keygen(SEED).public_key


def test_the_time_shows_one_use_of_a_damaged_entry_and_no_more():
    backend = damaged(Build(PAPER), "em4_comb_table", lambda x: x[:-60] + b"\0" + x[-59:])
    sound = cycles_of_right_results(UnicornBackend(Build(PAPER)))[-1]
    cycles_of_right_results(backend, 12)
    (later,) = set(cycles_of_right_results(backend, 12)[2:])
    assert later > 2 * sound


@pytest.mark.parametrize("doubt", ["the data cache is on", "the thread is unprivileged"])
@pytest.mark.parametrize("is_stated", [False, *in_long_run(True)])
def test_the_core_is_asked_unless_the_build_states_that_there_is_no_cache(doubt, is_stated):
    backend = UnicornBackend(Build(PAPER.with_options(no_data_cache=is_stated)))
    engine = backend.machine.engine

    @contextmanager
    def doubtful(function):
        if "cache" in doubt:
            engine.mem_write(CCR, (1 << 16).to_bytes(4, "little"))
        else:
            engine.reg_write(arm_const.UC_ARM_REG_CONTROL, 1)
        yield

    with backend.machine.observed(doubtful):
        cycles_of_right_results(backend)
        assert {x.table_reads > 0 for x in assert_no_leak(backend, PLAIN)} == {is_stated}
        assert protected_keygen(backend)[0] == (0 if is_stated else ERROR_FAULT)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_core_that_caches_ram_needs_the_statement(compiler, tmp_path):
    assert main(["export", str(tmp_path), "--profile", "cacheless", "--ram-table"]) == 0
    assert exported_profile(tmp_path).title == "cacheless with --ram-table"

    def complaint(cpu, *flags):
        command = [*cross_toolchain(compiler, cpu, True).compiler, *flags, "-E", "src/em4_config.h"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr

    # GCC's macros for an M7 with single precision are those for an M4.
    m7 = ["cortex-m7", *["-mfpu=fpv5-d16"] * (compiler == "gcc")]
    assert complaint("cortex-m4") == complaint("cortex-m33") == ""
    for case in m7, ["cortex-m55"], ["cortex-m4", "-DCONFIG_DCACHE"]:
        assert "this core can cache its RAM" in complaint(*case)
        assert complaint(*case, "-DED25519M4_NO_DATA_CACHE=1") == ""
