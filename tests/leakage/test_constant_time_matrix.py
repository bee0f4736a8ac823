"""The shipped library passes the constant-time check, however it is compiled.

One run covers every secret, so compiling takes most of the time. In the long run, the builds have
each core, and on the M4 every mix of compiler, level and profile.
"""

import os
import re
from itertools import product

import pytest
from support import assert_no_leak, in_long_run, only_in_long_run

from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.build import COMPILERS, OPTIMIZATIONS, Build
from ed25519m4.build.cpus import CPUS
from ed25519m4.checks.leakage.constant_time import SECRET_CALLS
from ed25519m4.profiles import PROFILES

# The profile, the core, the compiler, the level, and any defines.
BUILDS = [
    "default m4 gcc 2",
    *in_long_run(
        "default m4 clang s",
        "small m0 clang 2",
        "small m0plus gcc s",
        "small m23 gcc 1",
        "small m3 clang z",
        "default m33 gcc g ED25519M4_PORTABLE",
    ),
    "default m0plus gcc 2",
    *in_long_run("paper m4 gcc 0 ED25519M4_LADDER"),
    "cacheless m7 clang 3",
]
# These run 60 times as many instructions as an M4, and nearly the same ones as the M0+.
FEWER_CALLS = dict.fromkeys(
    ["cortex-m0", "cortex-m23"], ("ed25519m4_keygen_protected", "ed25519m4_sha512")
)
if "ED25519M4_EVERY_BUILD" in os.environ:
    BUILDS += map(" ".join, product(PROFILES, ["m4"], COMPILERS, OPTIMIZATIONS))


@only_in_long_run
def test_the_builds_have_each_core_compiler_level_and_profile():
    cores = [name.removeprefix("cortex-") for name, cpu in CPUS.items() if cpu.unicorn]
    assert {*" ".join(BUILDS).split()} >= {*PROFILES, *cores, *COMPILERS, *OPTIMIZATIONS}


@pytest.mark.parametrize("description", dict.fromkeys(BUILDS))
def test_build(description):
    name, core, compiler, level, *defines = description.split()
    build = Build(PROFILES[name], None, compiler, level, f"cortex-{core}", tuple(defines))
    calls = FEWER_CALLS.get(build.cpu, SECRET_CALLS)
    verdicts = assert_no_leak(UnicornBackend(build), calls)
    multiplies = "keygen|import|_public|mul_base|_sign(?!_init|_update|er)"
    combs = {call for call in calls if re.search(multiplies, call)}
    indexing = {verdict.call for verdict in verdicts if verdict.table_reads}
    has_table = build.profile.indexed_lookup and not build.profile.ladder
    assert indexing == (combs if has_table else set())
