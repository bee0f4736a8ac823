"""`ed25519m4 glitch` on calls that have no defence, and on edited libraries."""

import json
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import in_long_run

from ed25519m4.build import Build
from ed25519m4.checks.glitch.campaign import Campaign, glitch
from ed25519m4.checks.glitch.rig import Rig
from ed25519m4.checks.glitch.subject import Subject
from ed25519m4.checks.glitch.targets import TARGETS, Target
from ed25519m4.cli import main
from ed25519m4.errors import Error

ONE_VISIT = ["--faults", "skip", "--visits", "1", "--jobs", "1"]


def run(capsys, *words):
    status = main(["glitch", "--json", *words])
    return status, json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("call", TARGETS)
def test_each_call_is_right_without_faults_and_has_code_to_fault(call):
    subject = Subject(Build(), call)
    survey = subject.survey(subject.scenarios.values(), ["skip"], lambda *names: True)
    assert all(sites for _, sites in survey) and len(survey[0][1]) > 100


def test_a_call_that_refuses_everything_does_not_pass(planted):
    source, _ = planted(
        "src/kernels/guard.inc", "    adcs    r3, r3\n", ""
    )  # as if entropy were null
    for call in "keygen_protected", "sign_protected", "x25519_protected":
        with pytest.raises(Error, match=f"{call}/.*: with no fault, it gives no result"):
            Subject(Build(source=source), call)


def test_a_run_that_a_fault_carries_past_a_refusal_is_not_cut_short_as_a_hang():
    subject = Subject(Build(), "x25519_protected")
    rig = Rig(subject.program)
    assert subject.most_bytes >= 2 * max(x.rehearse(rig) for x in subject.scenarios.values())


def test_a_skip_passes_a_forgery_in_plain_verification_and_the_finding_replays(capsys):
    choice = shlex.split("--calls verify --scenarios no-challenge --profile small")
    status, found = run(capsys, *choice, *ONE_VISIT)
    (call,) = found["calls"]
    assert (status, found["passed"], list(call["places"])) == (1, False, ["a forgery accepted"])
    assert call["faults"] == call["planned"] > call["crashes"] > 0
    assert call["gains"] == sum(finding["faults"] for finding in call["findings"])

    finding = call["findings"][0]
    command = shlex.split(finding["replay"])
    assert command[:5] == ["ed25519m4", "glitch", "--profile", "small", "--replay"]
    status, replayed = run(capsys, *command[2:])
    assert (status, replayed["status"]) == (1, "0x00000000")
    assert all(replayed[fact] == finding[fact] for fact in ("line", "gain", "instruction"))


def test_a_skipped_walk_passes_no_forgery_in_plain_verification(capsys, planted):
    """Other skips still pass one, as a plain call has a single verdict."""
    file, walk = "src/curve/equation_half_size.c", "em4_point_walk_vartime("
    choice = shlex.split("--calls verify --scenarios no-challenge --functions holds")

    def lines(source):
        (call,) = run(capsys, *choice, *ONE_VISIT, "--source", str(source))[1]["calls"]
        return {finding["line"] for finding in call["findings"]}

    source, line = planted(file, walk, walk)
    assert line not in lines(source)
    planted(file, "(&point.completed, steps + 1, count - 1,", "(&point.completed, steps, count,")
    planted(
        file, "em4_fe_add(&point->h, sum, difference);", "em4_point_set_identity(point); return;"
    )
    assert line in lines(source)


@pytest.mark.parametrize("profile", ["default", *in_long_run("small")])
def test_a_sample_of_faults_gains_nothing_from_the_protected_calls(capsys, profile):
    """The seed and the number of visits fix the sample, so it is the same in every run."""
    calls = "verify_protected boot_loader keygen_protected refresh_keypair sign_protected"
    choice = f"--calls {calls} x25519_protected --scenarios no-challenge any-seed short *-peer"
    choice += " --functions src/protocol/* src/curve/* */guard* examples/* */ladder.S"
    choice += f" --profile {profile}"
    status, found = run(capsys, *shlex.split(choice), *ONE_VISIT)
    assert [call["findings"] for call in found["calls"]] == [[]] * 6
    assert status == 0 and all(call["faults"] > 100 for call in found["calls"])


def test_plain_calls_with_secrets_release_wrong_outputs(capsys):
    choice = shlex.split("--calls keygen sign x25519 --scenarios any-seed short honest-peer")
    status, found = run(capsys, *choice, *ONE_VISIT)
    assert status == 1 and all(call["places"]["a wrong output"] > 100 for call in found["calls"])


CARELESS_LOADER = """#include "ed25519m4.h"
extern const ed25519m4_prepared_key boot_key;
extern const uint8_t board_flash_start[];
int board_main(void) {
    const uint8_t *image = board_flash_start + SLOT_OFFSET;
    const size_t size = HEADER_SIZE + 300;
    if (ed25519m4_verify_prepared(image + size + 8, &boot_key, image, size)) return 1;
    return ((int (*const *)(void))(image + HEADER_SIZE))[1]();
}
"""


def test_a_finding_names_the_line_of_an_edited_loader(capsys, planted):
    source, _ = planted("examples/boot_loader.c", "board_main", "board_main")
    (source / "examples/boot_loader.c").write_text(CARELESS_LOADER)
    choice = ["--calls", "boot_loader", "--functions", "examples/*", "--source", str(source)]
    assert main(["glitch", *choice, "--scenarios", "last-word", *ONE_VISIT]) == 1
    heading, *lines = capsys.readouterr().out.splitlines()
    assert heading == "Simulated faults: default, cortex-m4, gcc -O2"
    assert lines[0] == "boot_loader: examples/boot_loader.c:7 (board_main): a forgery accepted"
    assert shlex.split(lines[2])[2:4] == ["--source", str(source)] and lines[-1] == "FAILED"


def test_a_sample_with_no_gain_passes_and_ends_when_nothing_is_left(capsys):
    # To spoil the hash gives a random challenge, which passes no signature of zeros.
    choice = shlex.split("--calls verify --scenarios zeros --functions em4_scalar_* --faults skip")
    status, found = run(capsys, *choice, "--jobs", "1")
    (call,) = found["calls"]
    assert (status, found["passed"], call["findings"]) == (0, True, [])
    assert call["faults"] == call["planned"] > 0


def test_a_verifier_that_is_wrong_without_faults_is_an_error(capsys, monkeypatch):
    for status, cause in (1, "it refuses a good signature"), (0, "it gives a forgery accepted"):
        target = Target(f"return {status};", TARGETS["verify"].scenarios)
        monkeypatch.setitem(TARGETS, "verify", target)
        assert main(["glitch", "--calls", "verify"]) == 2
        assert f"verify/no-challenge: with no fault, {cause}" in capsys.readouterr().err


def test_ctrl_c_keeps_what_has_been_found():
    def interrupt(report):
        raise KeyboardInterrupt

    with ThreadPoolExecutor(1) as executor:
        report = glitch(Campaign(calls=("x25519",)), executor, progress=interrupt)
    assert report.interrupted and 0 < report.total("gains") < report.total("planned")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--visits 0", "1 visit or more"),
        ("--seconds nan", "more than 0 seconds"),
        ("--jobs 0", "--jobs must be from 1"),
        ("--calls x25519 --functions no_such", "'no_such' matches no function"),
        ("--calls x25519 --scenarios no-challenge", "'no-challenge' matches no scenario"),
        ("--calls verify --scenarios empty --functions em4_fe_*", "no fault to try"),
        ("--source no-such-folder", "no-such-folder"),
        ("--replay verify", "CALL/SCENARIO/FAULT"),
        ("--replay guess/zeros/0x8000000@1:skip1", "no call 'guess'"),
        ("--replay x25519/zeros/0x8000000@1:skip1", "no scenario 'zeros'"),
        ("--replay x25519/honest-peer/0x20@1:skip1", "cannot happen in this build"),
    ],
)
def test_bad_options_are_one_line(capsys, words, cause):
    assert main(["glitch", *words.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
