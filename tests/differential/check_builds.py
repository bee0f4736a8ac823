"""Every operation of the fuzzer, on every profile, compiler, kernel set and a spread of options."""

from dataclasses import replace

import pytest
from support import assert_agrees

from ed25519m4.backends import BACKENDS
from ed25519m4.build import COMPILERS, Build
from ed25519m4.checks.fuzz import OPERATIONS, Campaign, fuzz
from ed25519m4.profiles import PROFILES

LONG = tuple(name for name, operation in OPERATIONS.items() if operation.long)
INDEXED = {"indexed_lookup": True, "no_data_cache": True}
NARROW = ("ED25519M4_LIMB_BITS=32",)

OPTIONS = {
    "one tooth": {"comb": (3, 1, 85), "blinded_comb": (1, 1, 384), "base_width": 2, "key_width": 2},
    "no doubling": {"comb": (127, 2, 1), "blinded_comb": (43, 3, 3), "fpu_registers": True},
    "many teeth, scanned": {"comb": (1, 9, 29), "blinded_comb": (2, 7, 36), "divsteps": False},
    "many teeth, indexed": {"comb": (1, 11, 23), "blinded_comb": (1, 1, 512), **INDEXED},
    "pairs, no doubling": {"comb": (32, 4, 2), "fpu_registers": True},
    "pairs, long": {"comb": (9, 4, 8), "blinded_comb": (3, 8, 16)},
    "long comb, compact": {"comb": (4, 4, 32), "compact": True, "fpu_registers": True, **INDEXED},
    "ladder": {"ladder": True, "base_width": 9, "key_width": 6},
    "ladder, blinding alone": {"ladder": True, "randomization": False, "blinding_bits": 33},
    "ladder, randomization alone": {"ladder": True, "blinding": False, "half_size_scalars": False},
    "blinding alone": {"randomization": False, "blinding_bits": 128},
    "randomization alone": {"blinding": False, "comb": (1, 5, 51)},
    "no countermeasure": {"blinding": False, "randomization": False},
}


def test_all_backends():
    assert_agrees(BACKENDS, Build(), rounds=3, long=True)


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("profile", PROFILES)
def test_profile_agrees_and_all_its_assembly_runs(profile, compiler):
    build = Build(PROFILES[profile], compiler=compiler)
    coverage = assert_agrees(["unicorn"], build, seed=COMPILERS.index(compiler) + 1).coverage
    assert coverage.instructions > 1000
    assert coverage.directions > 20
    assert coverage.complete, str(coverage)


@pytest.mark.parametrize("profile", PROFILES)
def test_narrow_limbs_on_the_host(profile):
    assert_agrees(["host", "reference"], Build(PROFILES[profile], defines=NARROW))


def test_portable_kernels_on_the_m4():
    assert_agrees(["qemu-user"], Build(defines=("ED25519M4_PORTABLE",)))


@pytest.mark.parametrize("name", OPTIONS)
def test_options(name):
    options = OPTIONS[name]
    # The portable kernels depend on no other option.
    portable = ["host"] if "comb" in options else []
    build = Build(replace(PROFILES["default"], **options), optimization="1")
    assert_agrees(["qemu-user", *portable], build, seed=list(OPTIONS).index(name))


@pytest.mark.parametrize(
    "build",
    [Build(cpu="cortex-m3"), Build(defines=("ED25519M4_PORTABLE",))],
    ids=["m3", "portable"],
)
def test_every_contract_holds(build):
    assert_agrees(["qemu-user"], build.checked())


@pytest.mark.parametrize(
    "build",
    [
        Build(PROFILES["small"]),
        Build(compiler="clang", optimization="3", cpu="cortex-m3"),
        Build(defines=("ED25519M4_PORTABLE",)),
    ],
    ids=["compact", "m3", "portable"],
)
def test_the_other_kernels_count_far_enough(build):
    report = fuzz(Campaign(("qemu-user",), build, operations=LONG), rounds=1)
    assert not report.mismatches and report.comparisons["sha512_many_blocks"]
