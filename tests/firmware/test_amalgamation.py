"""`export --amalgamated`: the same library in three files, under the same rules for updates."""

from dataclasses import replace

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
from support import assert_no_leak, in_long_run, snapshot

from ed25519m4.backends import open_backend
from ed25519m4.backends.qemu_system import BOARD_SUPPORT
from ed25519m4.build import Build
from ed25519m4.build.firmware import Firmware
from ed25519m4.build.program import library_flags
from ed25519m4.build.toolchain import cross_toolchain, run_tool
from ed25519m4.checks.leakage.constant_time import SECRET_CALLS
from ed25519m4.cli import main
from ed25519m4.errors import BuildError
from ed25519m4.export import MANIFEST, export, exported_profile
from ed25519m4.export.amalgamation import ASSEMBLY, C_SOURCE, GROUP_HEADER, HEADER, amalgamation
from ed25519m4.export.library import OPTIONS_HEADER, library_files
from ed25519m4.profiles import PROFILES

THREE = {HEADER, C_SOURCE, ASSEMBLY}
# The order of the functions differs, and with it the gaps that align them and the tables.
PADDING = 96


def run(folder, options=""):
    return main(["export", str(folder), *options.split()])


@pytest.mark.parametrize(
    ("profile", "compiler"),
    [
        ("default", "gcc"),
        *in_long_run(("small", "gcc"), ("cacheless", "clang")),
    ],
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


def check_names(files, cpu, flags, folder):
    """Parses the C and assembles the rest. Either fails if two sources share a private name."""
    for name, content in amalgamation(files).items():
        (folder / name).write_bytes(content)
    toolchain = cross_toolchain("gcc", cpu, use_fpu=False)
    for unit, stage in (C_SOURCE, "-fsyntax-only"), (ASSEMBLY, "-c"):
        run_tool([*toolchain.compiler, *WARNINGS, *flags, stage, unit], folder)


@pytest.mark.parametrize("target", ["cortex-m4", "cortex-m3", "cortex-m0", "cortex-m4 portable"])
@pytest.mark.parametrize("profile", ["default", "small"])
def test_no_two_sources_share_a_private_name(target, profile, tmp_path):
    cpu, _, portable = target.partition(" ")
    flags = ["-DED25519M4_PORTABLE"] * bool(portable)
    for ladder in False, True:
        check_names(library_files(replace(PROFILES[profile], ladder=ladder)), cpu, flags, tmp_path)


@pytest.mark.parametrize(
    ("suffix", "text"), [(".c", "static int twice = 1;\n"), (".S", ".macro TWICE\n.endm\n")]
)
def test_a_shared_name_does_not_build(suffix, text, tmp_path):
    twins = {f"src/twin{number}{suffix}": text.encode() for number in (1, 2)}
    with pytest.raises(BuildError, match=r"(?i)twice"):
        check_names(library_files(PROFILES["small"]) | twins, "cortex-m0", [], tmp_path)


def test_an_update_keeps_the_form_and_spares_the_users_files(tmp_path, capsys):
    (tmp_path / "main.c").write_text("mine")
    assert run(tmp_path, "--amalgamated --profile small") == run(tmp_path, "--ladder") == 0
    assert snapshot(tmp_path).keys() == {*THREE, GROUP_HEADER, MANIFEST, "main.c"}
    assert b"#define ED25519M4_LADDER 1" in snapshot(tmp_path)[HEADER]
    assert b"MIT License" in snapshot(tmp_path)[HEADER]

    before, profile = snapshot(tmp_path), exported_profile(tmp_path)
    (tmp_path / MANIFEST).unlink()
    assert run(tmp_path, "--no-amalgamated") == 2
    assert run(tmp_path) == 0
    assert (snapshot(tmp_path), exported_profile(tmp_path)) == (before, profile)

    (tmp_path / C_SOURCE).write_text("edited")
    assert run(tmp_path, "--no-ladder") == 2
    assert C_SOURCE in capsys.readouterr().err
    assert run(tmp_path, "--force") == 0
    assert snapshot(tmp_path) == before


def test_a_change_of_form_leaves_nothing_of_the_other(tmp_path):
    changing, apart, joined = (tmp_path / name for name in ("changing", "apart", "joined"))
    assert run(apart) == run(joined, "--amalgamated") == run(changing) == 0
    for option, expected in ("--amalgamated", joined), ("--no-amalgamated", apart):
        assert run(changing, option) == 0
        assert snapshot(changing) == snapshot(expected)


def test_what_needs_the_sources_apart_says_so(tmp_path, capsys):
    assert run(tmp_path, "--amalgamated --examples") == 2
    assert "--no-examples" in capsys.readouterr().err and not snapshot(tmp_path)
    assert run(tmp_path, "--amalgamated") == 0
    assert main(["bench", "--source", str(tmp_path), "--comb", "1,3,85"]) == 2
    assert "is amalgamated: export it again" in capsys.readouterr().err
