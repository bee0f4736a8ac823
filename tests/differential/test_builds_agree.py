"""Every operation of the fuzzer, on each backend and profile. check_builds.py goes wider."""

from dataclasses import replace

import pytest
from support import assert_agrees, in_long_run, only_in_long_run

from ed25519m4.backends import BACKENDS
from ed25519m4.build import Build
from ed25519m4.profiles import PROFILES


def test_all_backends():
    assert_agrees([name for name in BACKENDS if name != "unicorn"], Build())


@pytest.mark.parametrize(
    ("profile", "compiler"),
    [
        ("default", "clang"),
        ("small", "gcc"),
        ("cacheless", "gcc"),
        *in_long_run(("paper", "clang")),
    ],
)
def test_profile_agrees_and_all_its_assembly_runs(profile, compiler):
    coverage = assert_agrees(
        ["unicorn"], Build(PROFILES[profile], compiler=compiler), seed=1
    ).coverage
    assert coverage.instructions > 1000
    assert coverage.directions > 20
    assert coverage.complete, str(coverage)


def test_portable_kernels_on_the_m4():
    assert_agrees(["qemu-user"], Build(defines=("ED25519M4_PORTABLE",)))


@only_in_long_run
def test_options_that_no_profile_has():
    profile = replace(PROFILES["default"], ladder=True, base_width=9, key_width=6, divsteps=False)
    assert_agrees(["qemu-user"], Build(profile, optimization="1"))
