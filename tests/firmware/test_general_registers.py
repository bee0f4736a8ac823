"""The C keeps to the registers that the wipe clears, whatever else the core has."""

import re

import pytest
from programs import PUBLIC_CALLS, SELF_TEST, WARNINGS, examples, firmware, link_and_boot, tool
from support import in_long_run

from ed25519m4.build import NATIVE, Build
from ed25519m4.build.cpus import BOARDS
from ed25519m4.build.program import Program, library_sources
from ed25519m4.build.toolchain import Toolchain

SELF_TEST_WITH_THE_FPU_OFF = b"""
#include "board.h"
#include "self_test.h"

int board_main(void) {
    static workspace memory;
    BOARD_REGISTER(0xe000ed88) = 0; /* CPACR: any instruction of the FPU or of MVE now faults */
    __asm__ volatile("dsb\\n isb" : : : "memory");
    self_test_start(&memory, 0);
    return (int)self_test_run(&memory);
}
"""


def built(description, source=None):
    """The self-test for an M55's board. The flags come last, so they choose the core."""
    compiler, level, *flags = description.split()
    files = examples(*SELF_TEST) | {"harness/main.c": SELF_TEST_WITH_THE_FPU_OFF}
    # The self-test's own C must not need the FPU either.
    header = (
        (NATIVE / "src/kernels/registers.h")
        .read_bytes()
        .replace(b'"choice', b'"../src/kernels/choice')
    )
    for name in "harness/self_test.c", "harness/main.c":
        files[name] = header + files[name] + b"EM4_END_OF_SOURCE\n"
    build = Build(source=source, compiler=compiler, optimization=level, cpu="cortex-m55")
    return firmware(files, build, [*WARNINGS, *flags])


def other_units_instructions(program):
    """The library's instructions for the FPU or the vector unit."""
    # Without -m, objdump shows MVE's as a coprocessor's. Those count too, in case it still does.
    image = program.link(PUBLIC_CALLS).path
    code = tool("arm-none-eabi-objdump", "-d", "-m", "armv8.1-m.main", image)
    assert "<ed25519m4_x25519>:" in code
    return re.findall(r"\t(?:v[a-z]|ldc|stc|cdp|mcr|mrc|mrrc|[dw]lstp).*", code)


@pytest.mark.parametrize(
    "description",
    [
        "gcc 3 -mfloat-abi=softfp",
        *in_long_run(
            "clang 2 -mfloat-abi=hard",
            "clang s -mcpu=cortex-m85 -mfloat-abi=hard -DED25519M4_PORTABLE",
            "gcc 2 -mcpu=cortex-m55+nofp -mfloat-abi=softfp -DED25519M4_PORTABLE",
            "clang 3 -mcpu=cortex-m55+nofp -mfloat-abi=softfp -flto",
        ),
    ],
)
def test_the_library_runs_with_the_fpu_off(description):
    program = built(description)
    assert other_units_instructions(program) == []
    assert link_and_boot(program, BOARDS["cortex-m55"]) == (0, "")


def test_without_the_pragmas_it_does_not(planted):
    source, _ = planted("src/kernels/registers.h", "#if defined(__arm__)", "#if 0")
    program = built("clang 2 -mfloat-abi=hard", source)
    assert any("q0" in instruction for instruction in other_units_instructions(program))
    status, text = link_and_boot(program, BOARDS["cortex-m55"])
    assert status == 1 and text.startswith("fault: exception 3")


def test_every_source_of_code_is_under_the_pragmas():
    """The macro is defined beside them, so a file that ends with it has them."""
    for path in (NATIVE / "src").rglob("*.c"):
        if re.search(r"\) \{$", text := path.read_text(), re.MULTILINE):
            assert text.endswith("\nEM4_END_OF_SOURCE\n"), path


def test_xtensas_gcc_compiles_the_library_and_clears_its_registers():
    """It knows the attribute that clears registers elsewhere, and does not support it."""
    gcc = ("xtensa-lx106-elf-gcc", "-ffreestanding")
    flags = ["-Os", "-Iinclude", "-Wall", "-Wextra", "-Werror"]
    program = Program(Toolchain("xtensa", gcc, gcc), library_sources(Build()), flags)
    library = program.link(".o", ["-r", "-nostdlib"])
    code = tool("xtensa-lx106-elf-objdump", "--disassemble=em4_wipe_stack", library)
    assert {int(x) for x in re.findall(r"\tmovi\S*\ta(\d+), 0\n", code)} >= set(range(2, 12))
