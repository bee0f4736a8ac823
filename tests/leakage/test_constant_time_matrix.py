"""The shipped library passes the constant-time check, however it is compiled."""

import re
from dataclasses import replace

import pytest
from support import assert_no_leak

from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.build import COMPILERS, Build
from ed25519m4.build.firmware import Firmware
from ed25519m4.build.program import library_flags, library_sources
from ed25519m4.build.toolchain import cross_toolchain
from ed25519m4.checks.leakage.calls import CALLS
from ed25519m4.profiles import PROFILES

STACK_GUARD = b"""
__attribute__((used)) unsigned __stack_chk_guard = 0x5afe;
__attribute__((used)) void __stack_chk_fail(void) { __builtin_trap(); }
"""


@pytest.mark.parametrize("level", "01s23")
@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("name", PROFILES)
def test_profile(name, compiler, level):
    profile = PROFILES[name]
    verdicts = assert_no_leak(UnicornBackend(Build(profile, None, compiler, level)))
    multiplies = "keygen|import|_public|_sign(?!_init|_update|er)"
    combs = {call for call in CALLS if re.search(multiplies, call)}
    indexing = {verdict.call for verdict in verdicts if verdict.table_reads}
    assert indexing == (combs if profile.indexed_lookup else set())


@pytest.mark.parametrize(("compiler", "level"), [("gcc", "2"), ("clang", "3"), ("clang", "0")])
def test_ladder(compiler, level):
    profile = replace(PROFILES["default"], ladder=True)
    assert_no_leak(UnicornBackend(Build(profile, None, compiler, level)))


@pytest.mark.parametrize(
    ("name", "compiler", "level"),
    [("default", "gcc", "2"), ("default", "clang", "s"), ("paper", "clang", "3")],
)
def test_portable_kernels(name, compiler, level):
    build = Build(PROFILES[name], None, compiler, level, defines=("ED25519M4_PORTABLE",))
    assert_no_leak(UnicornBackend(build))


def test_unoptimized_portable_kernels():
    build = Build(compiler="gcc", optimization="0", defines=("ED25519M4_PORTABLE",))
    assert_no_leak(UnicornBackend(build), ["ed25519m4_sign", "ed25519m4_x25519"], count=2)


@pytest.mark.parametrize("flag", ["-flto", "-fstack-protector-strong"])
@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("name", ["default", "small"])
def test_wipes_have_32_bytes_to_spare_under_flags_that_grow_frames(planted, name, compiler, flag):
    """The hard-float ABI also lets the compiler spill to FPU registers."""
    planted("src/em4_compiler.h", "((bytes) + 64)", "((bytes) + 32)")
    source, _ = planted("src/em4_compiler.h", "(bytes) (bytes)", "(bytes) ((bytes) - 32)")
    build = Build(PROFILES[name], source, compiler)
    firmware = Firmware(
        cross_toolchain(compiler, build.cpu, use_fpu=True),
        {**library_sources(build), "guard.c": STACK_GUARD},
        [*library_flags(build), flag],
    )
    assert_no_leak(UnicornBackend(build, firmware), count=3)
