"""The campaigns themselves: the paper's verdicts, the rules, the exports and the command."""

import json
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pytest
from matplotlib.image import imread
from support import in_long_run, only_in_long_run

from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.build import Build
from ed25519m4.checks.leakage.assessment import TTest
from ed25519m4.checks.leakage.campaign import Campaign, assess, lives_of_a_keypair
from ed25519m4.checks.leakage.report import text
from ed25519m4.cli import main
from ed25519m4.errors import Error
from ed25519m4.profiles import PROFILES

PAPER = Build(PROFILES["paper"])


def run(*campaign, **options):
    with ThreadPoolExecutor(2) as executor:
        return assess(Campaign(*campaign), executor, **options)


def paper(**options):
    return Build(replace(PAPER.profile, **options))


def leaking(result):
    return {function for peak in result.peaks for function in peak.stack}


@pytest.mark.parametrize("ladder", [False, *in_long_run(True)])
@pytest.mark.parametrize(
    "options",
    [
        {"blinding": False},
        *in_long_run({"blinding": False, "randomization": False}, {"blinding_bits": 64}),
    ],
    ids=["randomized", *in_long_run("unprotected", "short factor")],
)
def test_bare_scalar_bits_fail(options, ladder):
    result = run("keygen", paper(ladder=ladder, **options), 160)
    kernel = "em4_ladder" if ladder else "em4_point_comb_protected"
    assert kernel in leaking(result)


@only_in_long_run
@pytest.mark.parametrize("ladder", [False, *in_long_run(True)])
def test_blinding_alone_passes(ladder):
    assert run("keygen", paper(ladder=ladder, randomization=False), 512).peaks == []


def test_one_key_pair_lives_through_the_fixed_set():
    campaign, backend = Campaign("sign", traces=6), UnicornBackend(Build())
    lives = list(lives_of_a_keypair(campaign, backend))
    key = bytearray(lives[1])
    assert backend.call("ed25519m4_refresh_keypair", key, campaign.buffers(2)["more_entropy"]) == 0
    assert key == lives[2]
    assert len(set(lives)) == 3


def test_a_leak_must_pass_the_lower_threshold_in_both_halves_with_one_sign():
    first, second = np.array([[4.6, -4.6, 4.6, 9.0, 4.4, 4.4], [4.6, -4.6, -4.6, 0.5, 4.4, 5.7]])
    test = TTest((first + second) / 2**0.5, first, second)
    assert list(test.leaks) == [0, 1, 5]
    assert test.highest_repeated == 4.6


def test_traces_that_do_not_line_up_are_refused(planted):
    clamp = "scalar[0] &= ~7u;"
    source, _ = planted(
        "src/arithmetic/scalar.c", clamp, 'if (scalar[3] & 4) __asm__("nop");' + clamp
    )
    with pytest.raises(Error, match="flow differs"):
        run("keygen", replace(PAPER, source=source), 40)


@only_in_long_run
def test_any_executor_gives_the_same_result():
    campaign, batches = ("sign", PAPER, 271, 5), []
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        result = assess(Campaign(*campaign), executor, jobs=1, progress=batches.append)
    assert batches == [134, 137]
    assert np.array_equal(result.t, run(*campaign).t)


@only_in_long_run
def test_a_long_trace_is_judged_window_by_window(monkeypatch):
    campaign, done = ("x25519", paper(blinding=False), 130), []
    whole = run(*campaign)
    monkeypatch.setattr("ed25519m4.checks.leakage.campaign._WINDOW", len(whole.t) // 3 + 1)
    pieces = run(*campaign, progress=done.append)
    assert np.array_equal(pieces.t, whole.t) and pieces.peaks == whole.peaks != []
    assert np.array_equal(pieces.second_order.leaks, whole.second_order.leaks)
    assert (len(done), sum(done), pieces.traces) == (3 * 2, 130, 130)


@only_in_long_run
def test_exported_traces_give_the_same_t_and_carry_the_noise(tmp_path):
    result = run("keygen", PAPER, 8, 3, 2.0, export=tmp_path / "noisy")
    run("keygen", PAPER, 8, 3, export=tmp_path / "clean")
    traces, fixed, secrets = (
        np.load(tmp_path / "noisy" / f"{name}.npy") for name in ("traces", "fixed", "secrets")
    )
    a, b = traces[fixed].astype(float), traces[~fixed].astype(float)
    spread = a.var(0, ddof=1) / len(a) + b.var(0, ddof=1) / len(b)
    assert np.allclose(result.t, (a.mean(0) - b.mean(0)) / np.sqrt(spread), atol=1e-6)
    assert np.std(traces - np.load(tmp_path / "clean/traces.npy")) == pytest.approx(2, rel=0.01)
    assert len(np.unique(secrets[fixed], axis=0)) == 1
    assert len(np.unique(secrets, axis=0)) == 5


def test_an_interrupted_export_keeps_the_earlier_one(tmp_path):
    def interrupt(traces):
        raise KeyboardInterrupt

    run("keygen", PAPER, 4, export=tmp_path)
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(KeyboardInterrupt):
        run("keygen", PAPER, 6, export=tmp_path, force=True, progress=interrupt)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_seed_chooses_the_secrets_and_the_entropy():
    first, second = Campaign("keygen", seed=1), Campaign("keygen", seed=2)
    assert first.secret(0) != second.secret(0)
    assert len({x["entropy"] for x in (first.buffers(0), first.buffers(2), second.buffers(0))}) == 3


@pytest.mark.parametrize(("options", "status"), [([], 0), (["--no-blinding"], 1)])
def test_command(tmp_path, capsys, options, status):
    plot = tmp_path / "t.png"
    command = ["leakage", "--tvla", "keygen", "--profile", "paper", "--traces", "150", "--json"]
    assert main([*command, "--jobs", "1", "--plot", str(plot), *options]) == status
    summary = json.loads(capsys.readouterr().out)
    assert summary["passed"] == (status == 0) == (summary["highest_t_in_window"] <= 7)
    assert sum(x["count"] for x in summary["bare_instructions"]) == 2 * 16
    assert summary["second_order"]["highest_t"] > 3
    assert imread(plot).std() > 0


@only_in_long_run
def test_command_lists_what_it_excused_and_what_leaks(capsys):
    assert main(["leakage", "--tvla", "x25519", "--no-blinding", "--traces", "150"]) == 1
    report = capsys.readouterr().out
    assert "` takes in bare bytes" in report
    assert "` hands back bare bytes" in report
    assert "em4_ladder (src/kernels/armv7em/ladder.S:" in report
    assert "chance alone" not in report


def test_a_failure_on_few_traces_is_said_to_be_no_evidence():
    result = run("keygen", PAPER, 8)
    assert not result.passed and "chance alone" in list(text(result))[-1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--traces 100", "--traces needs --tvla or --attack"),
        ("--attack sign --plot t.png", "--plot needs --tvla"),
        ("--tvla sign --traces 3", "4 traces or more"),
        ("--tvla sign --noise nan", "noise must be"),
        ("--tvla sign --jobs 0", "--jobs must be"),
        ("--tvla sign --plot nowhere/t.png", "no folder nowhere"),
        ("--tvla sign --traces 1000000000000 --export traces", "has room for"),
    ],
)
def test_command_refuses(tmp_path, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(tmp_path)
    assert main(["leakage", *arguments.split()]) == 2
    assert cause in capsys.readouterr().err


def test_only_tvla_needs_the_extra():
    script = """
import sys
sys.modules["numpy"] = sys.modules["matplotlib"] = None
from ed25519m4.cli import main
assert main(["leakage", "--profile", "paper", "--secrets", "2"]) == 0
assert main(["leakage", "--tvla", "sign"]) == 2
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert "pip install 'ed25519m4[leakage]'" in done.stderr
