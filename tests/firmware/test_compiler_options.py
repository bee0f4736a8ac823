"""A covering spread of compilers and flags. Each build runs the self-test on a board model."""

import re
import subprocess

import pytest
from elftools.elf.constants import SH_FLAGS
from programs import PUBLIC_CALLS, SELF_TEST, WARNINGS, examples, firmware, link_and_boot, tool
from support import in_long_run

from ed25519m4.build import NATIVE, Build
from ed25519m4.build.cpus import BOARDS
from ed25519m4.build.toolchain import cross_toolchain
from ed25519m4.profiles import PROFILES

PASSED = (0, "self-test: passed\nno cycle counter runs here, so nothing is timed\n")
BENCHMARK = examples("benchmark.c", *SELF_TEST)

# The compiler, the level, the profile, the core, the float ABI, and other flags. With
# -mno-unaligned-access the start-up code makes the core trap such accesses.
BUILDS = [
    "gcc 0 cacheless m7 hard -mpure-code -mno-unaligned-access",
    "gcc 2 default m0plus soft -ffixed-r9",
    *in_long_run(
        "clang 2 cacheless m4 hard -flto",
        "gcc 2 default m0 soft -ffixed-r9",
        "clang 2 default m4 soft -ffixed-r9 -DED25519M4_PORTABLE",
        "clang 1 paper m33 hard -fPIC",
        "gcc 2 default m4 hard -mpure-code -mno-unaligned-access -fhosted",
        "gcc s small m33 hard -flto -mno-unaligned-access",
        "gcc s small m4 soft -fPIC -fhosted",
        "gcc 1 paper m4 hard -mfloat-abi=softfp -fno-omit-frame-pointer",
        "clang z small m0 soft -ffixed-r9",
        "gcc 0 default m0plus soft -ffixed-r9 -fPIC",
        "gcc 3 default m0plus soft -ffixed-r9",
        "gcc s small m0plus soft -ffixed-r9 -mpure-code",
        "gcc 0 default m4 soft",
        "gcc 2 default m4 soft -flto -fhosted",
        "gcc 3 cacheless m4 hard -fPIC -fhosted",
        "gcc 2 default m4 soft -ffixed-r9 -DED25519M4_PORTABLE",
        "gcc 2 default m4 hard",
        "clang 2 default m4 hard",
        "clang 0 default m4 soft -mno-unaligned-access",
        "clang s small m4 soft -mpure-code",
        "clang 3 default m7 hard -mno-unaligned-access -fhosted",
    ),
]


def writable_bytes(image):
    """The offset table of -fPIC is not counted: only a loader writes it."""
    writable = (x for x in image.elf().iter_sections() if x["sh_flags"] & SH_FLAGS.SHF_WRITE)
    return sum(x["sh_size"] for x in writable if not x.name.startswith(".got"))


def disassembly(image):
    return tool("arm-none-eabi-objdump", "-d", image.path)


@pytest.mark.parametrize("description", BUILDS)
def test_build_gives_the_known_answers(description):
    compiler, level, profile, core, abi, *flags = description.split()
    build = Build(PROFILES[profile], None, compiler, level, f"cortex-{core}")
    options = build, [*WARNINGS, *flags], abi == "hard"
    assert link_and_boot(firmware(BENCHMARK, *options), BOARDS[build.cpu]) == PASSED

    # This links no C library and no compiler runtime, only memcpy and memset.
    library = firmware({}, *options, support=()).link(PUBLIC_CALLS)
    assert writable_bytes(library) == 0
    code = disassembly(library)
    if "-ffixed-r9" in flags:
        assert {*re.findall(r"\w+\t.*\b(?:r9|sb)\b.*", code)} == {"mov\tr5, r9"}  # the guard's copy
    assert bool(re.search(r"\tv[a-z]+", code)) == build.profile.fpu_registers
    if "-mpure-code" in flags:
        assert not re.search(r"\.word|\[pc", code)


def test_the_checks_see_data_and_literals():
    counter = b"int count(void) { static int calls; return ++calls; }"
    image = firmware({"counter.c": counter}, support=()).link(["count"])
    assert writable_bytes(image) == 4
    assert ".word" in disassembly(image)


def test_an_unaligned_access_is_trapped_where_the_build_forbids_it():
    source = b"""int board_main(void) {
        int word;
        __asm__ volatile("ldr %0, [sp, #1]" : "=r"(word));
        return 0;
    }"""
    build = Build(compiler="gcc", optimization="2")
    flags = [*WARNINGS, "-mpure-code", "-mno-unaligned-access", "-fhosted"]
    status, text = link_and_boot(firmware({"main.c": source}, build, flags, hard_float=True))
    assert status == 1 and text.startswith("fault: exception 3")


@pytest.mark.parametrize(
    ("compiler", "flags", "complaint"),
    [
        ("clang", "-frwpi", "reserves r9.*ED25519M4_PORTABLE"),
        ("clang", "-frwpi -DED25519M4_PORTABLE", None),
        ("gcc", "-DED25519M4_R9_RESERVED", "reserves r9"),
        ("gcc", "-DED25519M4_FPU_REGISTERS=1", "needs an FPU"),
        ("gcc", "-DED25519M4_INDEXED_LOOKUP=1", "leaks keys through a data cache"),
        ("gcc", "-DED25519M4_COMB_TEETH=5", "run ed25519m4 export"),
        ("gcc", "-DED25519M4_KEY_WIDTH=7", "from 2 to 6"),
        ("gcc", "-DED25519M4_BLINDING_BITS=0", "from 1 to 132"),
        ("gcc", "-U__GNUC__", "needs GCC or Clang"),
    ],
)
def test_what_is_unsupported_is_a_clear_error(compiler, flags, complaint):
    command = [*cross_toolchain(compiler, "cortex-m4", False).compiler, *flags.split()]
    command += ["-Iinclude", "-fsyntax-only", "src/tables/comb_table.c"]
    done = subprocess.run(command, cwd=NATIVE, capture_output=True, text=True)
    if complaint:
        assert done.returncode and re.search(f"error: .*{complaint}", done.stderr)
    else:
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "description",
    ["gcc s small m0plus -fhosted", *in_long_run("clang z small m4 -mno-unaligned-access")],
)
def test_a_build_for_size_needs_only_memcpy_and_memset(description):
    compiler, level, profile, core, flag = description.split()
    build = Build(PROFILES[profile], None, compiler, level, f"cortex-{core}")
    image = firmware({}, build, [flag], support=()).link(PUBLIC_CALLS)
    assert set(PUBLIC_CALLS) <= image.symbols.keys()
