"""Builds that would compile and be wrong. Each is refused, or comes out right."""

import re
import shutil
import subprocess

import pytest
from programs import tool

from ed25519m4.build import COMPILERS, NATIVE
from ed25519m4.build.toolchain import cross_toolchain, host_toolchain

ASSEMBLY = sorted((NATIVE / "src").rglob("*.S"))


def compiled(compiler, sources, folder):
    objects = [folder / f"{source.parent.name}_{source.name}.o" for source in sources]
    for source, output in zip(sources, objects, strict=True):
        tool(*compiler, f"-I{NATIVE / 'include'}", "-c", source, "-o", output)
    return objects


def attempt(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True)


@pytest.fixture(scope="module", params=COMPILERS)
def assembled(request, tmp_path_factory):
    """A toolchain with an FPU, and the kernels that it makes of the default options."""
    toolchain = cross_toolchain(request.param, "cortex-m4", True)
    return toolchain, compiled(toolchain.compiler, ASSEMBLY, tmp_path_factory.mktemp("assembly"))


@pytest.mark.parametrize(
    "flag",
    [
        "-DNO_OPTION",
        "-DED25519M4_KEY_WIDTH=5",
        "-DED25519M4_BLINDING=0 -DED25519M4_UNSAFE_WEAK_PROTECTION",
        "-DED25519M4_RANDOMIZATION=0 -DED25519M4_UNSAFE_WEAK_PROTECTION",
        "-DED25519M4_FPU_REGISTERS=1",
        "-DED25519M4_COMPACT=1",
        "-DED25519M4_COMB_SPACING=5",
        "-DED25519M4_LONG_MULTIPLY=0",
        "-DED25519M4_PORTABLE",
        "-mno-unaligned-access",
    ],
)
def test_a_flag_that_misses_the_assembly_fails_the_link(assembled, flag, tmp_path):
    toolchain, kernels = assembled
    in_c = compiled(
        [*toolchain.compiler, *flag.split()], [NATIVE / "src/kernels/same_flags.c"], tmp_path
    )
    done = attempt(*toolchain.linker, *kernels, *in_c, "-e", "em4_fe_mul", "-o", tmp_path / "elf")
    if flag == "-DNO_OPTION":
        assert done.returncode == 0, done.stderr
    else:
        assert done.returncode and "give_c_and_assembly_the_same_flags" in done.stderr


def test_the_link_checks_every_option_that_the_assembly_reads():
    def options(paths):
        return {x for path in paths for x in re.findall(r"ED25519M4_\w+\b(?!\*)", path.read_text())}

    read = options([*ASSEMBLY, *(NATIVE / "src").rglob("*.inc")])
    # EM4_KERNEL_SET stands for the first that is left. The second only names sections, and the
    # third chooses between two forms of an addition that take the same arguments.
    unchecked = {"ED25519M4_LONG_MULTIPLY", "ED25519M4_KERNEL_SECTION", "ED25519M4_RAM_TABLE"}
    assert read - options([NATIVE / "src/kernels/same_flags.h"]) == unchecked


@pytest.mark.parametrize("core", ["cortex-a7", "cortex-m4"])
def test_a_shared_library_calls_its_kernels_directly(core, tmp_path):
    """A jump through the PLT is slow, and a lazy one runs code that keeps to the C convention."""
    gcc = [shutil.which("arm-none-eabi-gcc"), f"-mcpu={core}", "-mthumb", "-fPIC"]
    objects = compiled(gcc, [*ASSEMBLY, NATIVE / "src/kernels/same_flags.c"], tmp_path)
    tool("arm-none-eabi-ld", "-shared", *objects, "-o", tmp_path / "library.so")
    code = tool("arm-none-eabi-objdump", "-d", tmp_path / "library.so")
    assert "<em4_wipe_and_leave>" in code
    # What the guard calls is C, which keeps to that convention.
    in_c = re.compile(r"em4_\w+_run|em4_verify_\w+|ed25519m4_verify")
    assert [name for name in re.findall(r"<(\w+)@plt>:", code) if not in_c.fullmatch(name)] == []


def test_the_empty_assembly_leaves_a_hosts_stack_unexecutable(tmp_path):
    compiler = host_toolchain().compiler
    library = tmp_path / "library.so"
    tool(*compiler, "-shared", *compiled(compiler, ASSEMBLY, tmp_path), "-o", library)
    assert re.search(r"GNU_STACK .* RW ", tool("readelf", "-lW", library))


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("-DED25519M4_BLINDING=ON", "must be 0 or 1"),
        ("-DED25519M4_DIVSTEPS=true", "must be 0 or 1"),
        ("-DED25519M4_LONG_MULTIPLY=y", "must be 0 or 1"),
        ("-DED25519M4_DIVSTEPS=0", None),
        ("-mcpu=cortex-m85 -mbranch-protection=bti", "BTI.*ED25519M4_PORTABLE"),
        ("-mcpu=cortex-m85 -mbranch-protection=bti -DED25519M4_PORTABLE", None),
        ("--target=msp430", "int of at least 32 bits"),
    ],
)
def test_what_would_go_wrong_in_silence_is_an_error(flags, complaint):
    clang = [x for x in cross_toolchain("clang", "cortex-m4", False).compiler if x[:2] != "-m"]
    done = attempt(*clang, *flags.split(), "-E", NATIVE / "src/kernels/same_flags.c")
    if complaint:
        assert done.returncode and re.search(f"error: .*{complaint}", done.stderr), done.stderr
    else:
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("test", ["%s == 0", "!%s", "%s.word == ED25519M4_VERIFIED"])
def test_a_verdict_cannot_be_tested_like_a_status(compiler, test, tmp_path):
    """A status of 0 means success, but a verdict of 0 means a forgery."""
    source = tmp_path / "caller.c"
    condition = test % "ed25519m4_verify_protected(x, x, x, 1)"
    source.write_text(f'#include "ed25519m4.h"\nint f(uint8_t *x) {{ return {condition}; }}\n')
    command = [*cross_toolchain(compiler, "cortex-m4", False).compiler, f"-I{NATIVE / 'include'}"]
    done = attempt(*command, "-c", source, "-o", tmp_path / "caller.o")
    assert (done.returncode == 0) == (".word" in test), done.stderr
