"""`export --amalgamated`: the same library in three files, under the same rules for updates."""

import pytest
from programs import (
    GROUP_CALLS,
    PUBLIC_CALLS,
    SELF_TEST,
    WARNINGS,
    examples,
    firmware,
    link_and_boot,
    tool,
)
from support import assert_no_leak

from ed25519m4.backends import open_backend
from ed25519m4.backends.machine import Machine
from ed25519m4.backends.qemu_system import BOARD_SUPPORT
from ed25519m4.build import Build
from ed25519m4.build.firmware import Firmware
from ed25519m4.build.program import library_flags
from ed25519m4.build.toolchain import cross_toolchain
from ed25519m4.checks.leakage.constant_time import SECRET_CALLS
from ed25519m4.cli import main
from ed25519m4.export import MANIFEST, export, exported_profile
from ed25519m4.export.amalgamation import ASSEMBLY, C_SOURCE, GROUP_HEADER, HEADER, amalgamation
from ed25519m4.export.library import OPTIONS_HEADER, library_files
from ed25519m4.profiles import PROFILES

THREE = {HEADER, C_SOURCE, ASSEMBLY}
# The order of the functions differs, and with it the gaps that align them.
PADDING = 64


def run(folder, options=""):
    return main(["export", str(folder), *options.split()])


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


@pytest.mark.parametrize(
    ("profile", "compiler"), [("default", "gcc"), ("small", "gcc"), ("cacheless", "clang")]
)
def test_it_passes_the_self_test_and_no_call_is_larger(profile, compiler):
    build = Build(PROFILES[profile], compiler=compiler)
    apart, files = firmware({}, build, support=()), amalgamation(library_files(build.profile))
    flags = [*library_flags(build), "-I.", *WARNINGS]
    program = files | examples(*SELF_TEST, "benchmark.c") | {OPTIONS_HEADER: b""}
    assert link_and_boot(Firmware(apart.toolchain, program, flags, BOARD_SUPPORT))[0] == 0

    joined = Firmware(apart.toolchain, files, flags)
    alone = [x for x in PUBLIC_CALLS if x not in GROUP_CALLS or x == "ed25519m4_point_mul"]
    alone = alone if profile == "default" else ["ed25519m4_verify"]
    for calls in PUBLIC_CALLS, *([call] for call in alone):
        assert joined.link(calls).flash <= apart.link(calls).flash + PADDING, calls


def test_it_takes_constant_time_and_wipes_its_secrets(tmp_path):
    export(tmp_path, amalgamated=True)
    with open_backend("unicorn", source=tmp_path) as backend:
        assert len(assert_no_leak(backend)) == len(SECRET_CALLS)


@pytest.mark.parametrize("cpu", ["cortex-m3", "cortex-m0"])
def test_a_plain_makefile_builds_it_for_other_cores(cpu, tmp_path):
    export(tmp_path, PROFILES["small"], amalgamated=True)
    flags = f"-mcpu={cpu} -mthumb -Os {' '.join(WARNINGS)}"
    objects = "ed25519m4.o ed25519m4_kernels.o"
    rules = f"CC = arm-none-eabi-gcc {flags}\nall: {objects}\n\t$(CC) -nostartfiles -e 0 $^\n"
    (tmp_path / "Makefile").write_text(rules)
    tool("make", folder=tmp_path)
    assert "T ed25519m4_sign\n" in tool("arm-none-eabi-nm", tmp_path / "a.out")


NEW_C = """\
#include "../em4_compiler.h"

#define SIZE NUMBER

typedef struct {
    int start, state[SIZE];
} state;

enum { FIRST = NUMBER, SECOND };

static const int table[] = {FIRST, SECOND};

__attribute__((noinline)) static int start(const state *given) {
    return given->start + table[1] + (int)(sizeof given->state / sizeof(int));
}

int em4_new_NUMBER(void) {
    struct {
        state start;
    } outer = {{.start = NUMBER}};
    return start(&outer.start);
}

EM4_END_OF_SOURCE
"""
NEW_ASSEMBLY = """\
#include "../kernels.h"
#ifdef EM4_THUMB2_ASSEMBLY
#include "common.inc"
#define FRAME NUMBER
value .req rNUMBER
.macro Step FRAME_SIZE
    movs value, #\\FRAME_SIZE
.endm
BEGIN em4_new_kernel_NUMBER
    b .Lstep
.Lstep:
    Step FRAME
    mov r0, value
    bx lr
END em4_new_kernel_NUMBER
#endif
"""


def test_new_files_may_share_their_private_names():
    files = library_files(PROFILES["small"])
    for number in "12":
        files[f"src/curve/new{number}.c"] = NEW_C.replace("NUMBER", number).encode()
        kernel = NEW_ASSEMBLY.replace("NUMBER", number)
        files[f"src/kernels/armv7em/new_kernel{number}.S"] = kernel.encode()
    results = {"em4_new_1": 4, "em4_new_2": 7, "em4_new_kernel_1": 1, "em4_new_kernel_2": 2}
    toolchain = cross_toolchain("gcc", "cortex-m4", False)
    machine = Machine(Firmware(toolchain, amalgamation(files), ["-Werror"]).link([*results]))
    assert {name: machine.call(name) for name in results} == results


def test_an_update_keeps_the_form_and_spares_the_users_files(tmp_path, capsys):
    (tmp_path / "main.c").write_text("mine")
    assert run(tmp_path, "--amalgamated --profile small") == run(tmp_path, "--ladder") == 0
    assert contents(tmp_path).keys() == {*THREE, GROUP_HEADER, MANIFEST, "main.c"}
    assert b"#define ED25519M4_LADDER 1" in contents(tmp_path)[HEADER]
    assert b"MIT License" in contents(tmp_path)[HEADER]

    before, profile = contents(tmp_path), exported_profile(tmp_path)
    (tmp_path / MANIFEST).unlink()
    assert run(tmp_path, "--no-amalgamated") == 2
    assert run(tmp_path) == 0
    assert (contents(tmp_path), exported_profile(tmp_path)) == (before, profile)

    (tmp_path / C_SOURCE).write_text("edited")
    assert run(tmp_path, "--no-ladder") == 2
    assert C_SOURCE in capsys.readouterr().err
    assert run(tmp_path, "--force") == 0
    assert contents(tmp_path) == before


def test_a_change_of_form_leaves_nothing_of_the_other(tmp_path):
    changing, apart, joined = (tmp_path / name for name in ("changing", "apart", "joined"))
    assert run(apart) == run(joined, "--amalgamated") == run(changing) == 0
    for option, expected in ("--amalgamated", joined), ("--no-amalgamated", apart):
        assert run(changing, option) == 0
        assert contents(changing) == contents(expected)


def test_what_needs_the_sources_apart_says_so(tmp_path, capsys):
    assert run(tmp_path, "--amalgamated --examples") == 2
    assert "--no-examples" in capsys.readouterr().err and not contents(tmp_path)
    assert run(tmp_path, "--amalgamated") == 0
    assert main(["bench", "--source", str(tmp_path), "--comb", "1,3,85"]) == 2
    assert "is amalgamated: export it again" in capsys.readouterr().err
