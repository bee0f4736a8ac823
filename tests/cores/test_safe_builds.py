"""Cores without constant-time long multiplies get kernels that need none, unasked."""

import json
import os
import re
import subprocess
from dataclasses import replace
from itertools import product

import pytest
from support import assert_no_leak, in_long_run, only_in_long_run

from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.build import COMPILERS, NATIVE, OPTIMIZATIONS, Build
from ed25519m4.build.firmware import Firmware
from ed25519m4.build.toolchain import cross_toolchain
from ed25519m4.checks.leakage.constant_time import SECRET_CALLS, check
from ed25519m4.cli import main
from ed25519m4.profiles import PROFILES

VARIANTS = {
    "default": {},
    "small": {"profile": PROFILES["small"]},
    "ladder": {"profile": replace(PROFILES["default"], ladder=True)},
    "portable": {"defines": ("ED25519M4_PORTABLE",)},
}
BUILDS = [
    ("m3", "gcc", "2", "default"),
    *in_long_run(
        ("m3", "gcc", "s", "small"),
        ("m3", "clang", "3", "default"),
        ("m3", "gcc", "2", "portable"),
        ("m0", "clang", "s", "small"),
    ),
]
# Between them these reach every kernel. The wipe of the last has the least to spare.
SOME_CALLS = ["ed25519m4_sign_protected", "ed25519m4_x25519", "ed25519m4_x25519_public"]

EXHAUSTIVE = "ED25519M4_EVERY_BUILD" in os.environ
if EXHAUSTIVE:
    BUILDS = [
        *product(["m3"], COMPILERS, OPTIMIZATIONS, VARIANTS),
        *product(["m0"], COMPILERS, OPTIMIZATIONS, ["default", "small"]),
        *product(["m0plus", "m23"], COMPILERS, ["s", "2"], ["default"]),
    ]


def variable_time_mnemonics(build):
    """Those anywhere in the code that the calls with secrets link, whether it runs or not."""
    image = Firmware.of(build).link(list(SECRET_CALLS))
    code = subprocess.check_output(["arm-none-eabi-objdump", "-d", image.path], text=True)
    return set(re.findall(r"\t([us](?:mull|mlal|div))", code))


@pytest.mark.parametrize("description", BUILDS, ids="-".join)
def test_build_is_constant_time_and_wipes_its_stack(description):
    """That it links at all shows that it calls no helper: the image has no compiler runtime."""
    core, compiler, level, variant = description
    build = Build(compiler=compiler, optimization=level, cpu=f"cortex-{core}", **VARIANTS[variant])
    assert_no_leak(UnicornBackend(build), SECRET_CALLS if EXHAUSTIVE else SOME_CALLS)
    assert variable_time_mnemonics(build) == set()


@only_in_long_run
def test_command_passes_the_m3(capsys):
    assert main(["leakage", "--cpu", "cortex-m3", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["cpu"], len(summary["calls"])) == ("cortex-m3", len(SECRET_CALLS))


def test_long_multiplies_leak_on_the_m3_and_not_on_the_m4():
    """de Groot's finding: the same code takes constant time on one core, and not on the other."""
    build = Build(compiler="gcc", cpu="cortex-m3", defines=("ED25519M4_LONG_MULTIPLY=1",))
    backend = UnicornBackend(build)
    assert {"umull", "umlal", "smlal"} <= variable_time_mnemonics(build)
    exchange, signing = check(backend, ["ed25519m4_x25519", "ed25519m4_sign"], count=3)
    assert {leak.kind for leak in exchange.leaks} == {"operand", "cycles"}
    reached = {leak.function for leak in exchange.leaks + signing.leaks}
    assert {"em4_limbs_mul", "em4_limbs_square", "em4_words_muladd"} <= reached
    assert any(
        leak.line.startswith("src/kernels/portable/") for leak in exchange.leaks if leak.line
    )

    on_m4 = UnicornBackend(replace(build, cpu="cortex-m4"), backend.image)
    assert check(on_m4, ["ed25519m4_x25519"], count=3)[0].leaks == ()


def configured(compiler, flags):
    """Runs the preprocessor on choice.h. The flags come last, so they choose the core."""
    command = [*cross_toolchain(compiler, "cortex-m4", False).compiler, *flags.split()]
    command += ["-E", "-P", "-include", "src/kernels/choice.h", "-"]
    probe = "ED25519M4_LONG_MULTIPLY\n" + "".join(
        f"#if EM4_KERNEL_SET == EM4_{name.upper()}\n{name}\n#endif\n"
        for name in ("portable", "armv7em", "armv7m", "armv6m")
    )
    return subprocess.run(command, cwd=NATIVE, input=probe, capture_output=True, text=True)


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(
    ("flags", "chosen"),
    [
        ("-mcpu=cortex-m0", "0 armv6m"),
        ("-mcpu=cortex-m0plus", "0 armv6m"),
        ("-mcpu=cortex-m23", "0 armv6m"),
        ("-mcpu=cortex-m0 -DED25519M4_R9_RESERVED", "0 armv6m"),
        ("-mcpu=cortex-m0 -DED25519M4_PORTABLE", "0 portable"),
        ("-mcpu=cortex-m0 -mbig-endian", "0 portable"),
        ("-mcpu=cortex-m3", "0 armv7m"),
        ("-mcpu=cortex-m3 -DED25519M4_PORTABLE", "0 portable"),
        ("-mcpu=cortex-m3 -mbig-endian", "0 portable"),
        ("-mcpu=cortex-m33+nodsp", "0 armv7m"),
        ("-mcpu=cortex-m33+nodsp -DED25519M4_PORTABLE", "0 portable"),
        ("-mcpu=cortex-r4", "0 armv7m"),
        ("-mcpu=cortex-a7 -marm", "0 portable"),
        ("-mcpu=arm926ej-s -marm", "0 portable"),
        ("-mcpu=cortex-a7 -DED25519M4_LONG_MULTIPLY=1", "1 armv7em"),
        ("-mcpu=cortex-m4", "1 armv7em"),
        ("-mcpu=cortex-m4 -DED25519M4_PORTABLE", "1 portable"),
        ("-mcpu=cortex-m4 -DED25519M4_LONG_MULTIPLY=0", "0 armv7m"),
        ("-mcpu=cortex-m7", "1 armv7em"),
        ("-mcpu=cortex-m33", "1 armv7em"),
    ],
)
def test_kernels_that_a_core_gets(compiler, flags, chosen):
    done = configured(compiler, flags)
    assert done.stdout.split() == chosen.split(), done.stderr


def test_the_m3s_assembly_refuses_a_reserved_r9():
    assert "reserves r9" in configured("gcc", "-mcpu=cortex-m3 -DED25519M4_R9_RESERVED").stderr
