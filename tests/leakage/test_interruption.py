"""After Ctrl-C, each form of `leakage` reports what it has found so far."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import pytest
from support import only_in_long_run

from ed25519m4.checks.leakage import attack, campaign, constant_time
from ed25519m4.cli import leakage, main


@pytest.fixture
def interrupted(monkeypatch, capsys):
    """Runs the command, with Ctrl-C in place of a function's call after so many good ones."""

    @contextmanager
    def one_thread(args):
        with ThreadPoolExecutor(1) as executor:
            yield executor, 1

    def run(owner, name, good_calls, *options):
        function, calls = getattr(owner, name), count()

        def until_interrupted(*arguments, **keywords):
            if next(calls) >= good_calls:
                raise KeyboardInterrupt
            return function(*arguments, **keywords)

        monkeypatch.setattr(owner, name, until_interrupted)
        monkeypatch.setattr(leakage, "workers", one_thread)
        status = main(["leakage", "--json", *options])
        report = json.loads(capsys.readouterr().out)
        assert report["interrupted"] and not report["passed"]
        return status, report

    return run


def test_constant_time_check_gives_the_calls_that_it_finished(interrupted):
    status, report = interrupted(constant_time.Checker, "_measure", 1)
    assert (status, [x["call"] for x in report["calls"]]) == (130, ["ed25519m4_keygen"])


@pytest.mark.parametrize(
    ("batches", "options", "status"), [(0, [], 130), (1, [], 130), (1, ["--no-blinding"], 1)]
)
def test_tvla_judges_the_traces_that_it_has(interrupted, batches, options, status, tmp_path):
    """Each half is one batch here, so the second has no traces."""
    command = ["--tvla", "keygen", "--profile", "paper", "--traces", "256", *options]
    found, report = interrupted(
        campaign, "_run_batch", batches, *command, "--plot", str(tmp_path / "t.png")
    )
    assert (found, report["traces"]) == (status, 128 * batches)
    assert not any(tmp_path.iterdir())


@only_in_long_run
def test_attack_makes_do_with_the_traces_that_it_has(interrupted):
    runs = attack._OWN_RUNS + 16
    status, report = interrupted(attack._Device, "sign", runs, "--attack", "sign")
    assert (status, report["traces"], report["right_bytes"]) == (1, 16 * 128, 32)
