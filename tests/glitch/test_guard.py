"""The guard holds in builds whose compilers once joined the two runs, and needs its steps."""

import json
import re
import shlex
import subprocess

import pytest
from support import in_long_run, only_in_long_run

from ed25519m4.backends.hooks import register_id
from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.build import Build
from ed25519m4.cli import main
from tools.random_builds import CORES, Recipe, draw


def gains(capsys, campaign):
    main(["glitch", "--json", "--jobs", "1", "--visits", "1", *shlex.split(campaign)])
    (call,) = json.loads(capsys.readouterr().out)["calls"]
    assert call["faults"] > 100
    return call["gains"]


@pytest.mark.parametrize(
    ("recipe", "call", "scenario"),
    [
        (Recipe("gcc", "2", "cortex-m4", flags=("-flto",)), "sign_protected", "short"),
        *in_long_run((Recipe("gcc", "g", "cortex-m4", link_order=1), "sign_protected", "short")),
        (Recipe("clang", "s", "cortex-m33", "small", (), True), "keygen_protected", "any-seed"),
    ],
    ids=str,
)
def test_no_skip_in_the_c_or_the_guard_gains(recipe, call, scenario, tmp_path, capsys):
    campaign = f"--elf {recipe.link(tmp_path, [call])} --calls {call} --scenarios {scenario}"
    assert gains(capsys, f"{campaign} --faults skip --functions '*.c' '*{call}'") == 0


@only_in_long_run
def test_an_overrun_of_the_key_pair_spoils_no_pointer(tmp_path, capsys):
    """Without optimization, a frame keeps its pointers right beside its arrays."""
    image = Recipe("clang", "0", "cortex-m4").link(tmp_path, ["refresh_keypair"])
    campaign = f"--elf {image} --calls refresh_keypair --functions em4_bytes_clear"
    assert gains(capsys, f"{campaign} --faults bit --visits 64") == 0


def test_a_multiplication_in_c_runs_twice(capsys, planted):
    campaign = "-DED25519M4_PORTABLE --calls keygen_protected --scenarios any-seed --faults skip"
    campaign += " --functions '*portable_comb.c'"
    assert gains(capsys, campaign) == 0
    once = (
        "    if (run->is_second) { em4_affine_encode(bytes, &evidence->point.affine); return 0; }"
    )
    mark = "    if (HAS_TALLY && run->is_second) {"
    source, _ = planted("src/curve/fixed_base.c", mark, f"{once}\n{mark}")
    assert gains(capsys, f"{campaign} --source '{source}'") > 0


PORTABLE = "-DED25519M4_PORTABLE"


@pytest.mark.parametrize(
    ("description", "kept"),
    [
        ("gcc 2 m4", ""),
        ("gcc 2 m0plus", ""),
        *in_long_run(
            ("gcc 2 m0plus -ffixed-r9", "r9"),
            ("gcc s m4 -fPIC", ""),
            ("gcc 2 m0plus -fPIC -fstack-protector-all", ""),
            ("gcc 0 m0plus", ""),
            ("gcc 3 m0plus -flto", ""),
            ("gcc s m0plus -fPIC", "r9"),
            ("clang 2 m0plus -fPIC", "r9"),
            (f"gcc 2 m4 {PORTABLE} -fPIC", ""),
            (f"gcc 0 m4 {PORTABLE} -ffixed-r9", "r9"),
            (f"gcc 2 m4 {PORTABLE} -ffixed-r10", "r10"),
            (f"clang 2 m4 {PORTABLE} -flto", "r9"),
        ),
    ],
)
def test_a_run_gets_only_those_of_the_users_registers_that_its_code_never_uses(description, kept):
    """A skipped move into any other would send a store to the user's buffer."""
    compiler, level, core, *flags = description.split()
    build = Build(compiler=compiler, optimization=level, cpu=f"cortex-{core}", flags=(*flags,))
    backend, found = UnicornBackend(build), []
    engine, names = backend.machine.engine, [f"r{number}" for number in (4, 5, 6, 7, 9, 10, 11)]

    def look(*_):
        found.append(" ".join(x for x in names if engine.reg_read(register_id(x))))

    with backend.machine.watching("em4_refresh_run", look):
        backend.call("ed25519m4_refresh_keypair", bytearray(192), bytes(128))
    assert found == [kept, kept]
    if kept:
        command = "arm-none-eabi-objdump", "-d", "-Mreg-names-std", backend.image.path
        code = subprocess.check_output(command, text=True)
        uses = re.findall(rf"\t(\w+\t.*\b{kept}\b.*)", code)
        assert {*uses} <= {"mov\tr5, r9", "mov\tr6, r10", "mov\tr10, r6"}  # the guard's copies


def test_thirty_random_builds_have_every_choice():
    recipes = [draw(5, number, ["gcc", "clang", "a", "b"]) for number in range(30)]
    assert {x.cpu for x in recipes} == set(CORES)
    assert {x.level for x in recipes} == set("0g1sz23")
    assert {x.profile for x in recipes} == {"default", "small", "cacheless", "paper"}
    assert len({x.compiler for x in recipes}) == len({y for x in recipes for y in x.flags}) == 4
    assert {x.is_amalgamated for x in recipes} == {False, True}
    assert recipes[7] == draw(5, 7, ["gcc", "clang", "a", "b"]) != draw(6, 7, ["gcc", "clang"])
