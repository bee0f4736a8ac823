"""The guard holds in builds whose compilers once joined the two runs, and needs its steps."""

import json
import shlex

import pytest
from support import in_long_run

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


def test_position_independent_runs_get_none_of_the_users_registers():
    """A skipped move into one of them would otherwise send a store to the user's buffer."""
    backend, found = UnicornBackend(Build(flags=("-fPIC",))), []
    names = [register_id(f"r{number}") for number in (4, 5, 6, 7, 9, 10, 11)]

    def look(*_):
        found.append(set(backend.machine.engine.reg_read_batch(names)))

    with backend.machine.watching("em4_refresh_run", look):
        backend.call("ed25519m4_refresh_keypair", bytearray(192), bytes(128))
    assert found == [{0}, {0}]


def test_thirty_random_builds_have_every_choice():
    recipes = [draw(5, number, ["gcc", "clang", "a", "b"]) for number in range(30)]
    assert {x.cpu for x in recipes} == set(CORES)
    assert {x.level for x in recipes} == set("0g1sz23")
    assert {x.profile for x in recipes} == {"default", "small", "cacheless", "paper"}
    assert len({x.compiler for x in recipes}) == len({y for x in recipes for y in x.flags}) == 4
    assert {x.is_amalgamated for x in recipes} == {False, True}
    assert recipes[7] == draw(5, 7, ["gcc", "clang", "a", "b"]) != draw(6, 7, ["gcc", "clang"])
