"""Whatever happens around a command, it ends in a status and at most one line."""

import os
import resource
import signal
import subprocess
import sys

import pytest

from ed25519m4.cli import main

COMMAND = [sys.executable, "-m", "ed25519m4"]


def run(words, cwd, **options):
    environment = {key: x for key, x in os.environ.items() if key != "PYTHONUNBUFFERED"}
    done = subprocess.run(
        [*COMMAND, *words], cwd=cwd, env=environment, stderr=subprocess.PIPE, text=True, **options
    )
    return done.returncode, done.stderr


@pytest.mark.parametrize("words", [["--help"], ["export", "lib"], ["table", "--comb", "3,5,17"]])
def test_closed_pipe_is_silent(tmp_path, words):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        assert run(words, tmp_path, stdout=pipe) == (141, "")


def test_full_disk_is_one_line(tmp_path):
    with open("/dev/full", "wb") as full:
        status, errors = run(["export", "lib"], tmp_path, stdout=full)
    cause = "cannot write standard output: No space left on device"
    assert (status, errors) == (2, f"ed25519m4: error: {cause}\n")


def test_full_temporary_folder_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    assert main(["keygen", "-o", str(tmp_path / "key")]) == 0
    status, errors = run(
        ["sign", "-k", "key", "-", "-o", "signature"],
        tmp_path,
        input="x" * (17 << 20),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)),
    )
    assert status == 2 and f"temporary folder {tmp_path} " in errors and errors.count("\n") == 1


def test_closed_output_is_one_line(tmp_path):
    result = run(["table", "--comb", "1,1,253"], tmp_path, preexec_fn=lambda: os.close(1))
    assert result == (2, "ed25519m4: error: standard output is closed\n")


def test_path_that_the_terminal_cannot_spell(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert run(["export", "my lïb"], tmp_path, stdout=subprocess.DEVNULL) == (0, "")
    assert (tmp_path / "my lïb/include/ed25519m4.h").is_file()


def test_wrong_option_is_one_line(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["export", "lib", "--base-width", "wide"])
    (line,) = capsys.readouterr().err.splitlines()
    assert "--base-width" in line and "export --help" in line


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sign -k key", "required: MESSAGE"),
        ("sign -k key message --forse", "<not shown>; did you mean --force?"),
        ("sign -k key message --format der", "--format: invalid choice: <not shown> (choose from"),
        ("sign -k key message --f", "could match --format, --force"),
        ("table --comb 3", "such as 3,5,17"),
    ],
)
def test_our_own_words_are_shown(line, cause, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(line.split())
    assert cause in capsys.readouterr().err


BUSY_WORKER = """
import argparse, os, time
from ed25519m4.cli.workers import workers
with workers(argparse.Namespace(jobs=1, cluster=None)) as (pool, _):
    pool.submit(int).result()
    busy = pool.submit(time.sleep, 600)
    while not busy.running():
        time.sleep(0.01)
    os.kill(os.getpid(), {})
    time.sleep(600)
"""


@pytest.mark.parametrize(
    ("sent", "ending"), [(signal.SIGTERM, signal.SIGINT), (signal.SIGKILL, signal.SIGKILL)]
)
def test_busy_workers_end_with_the_command(sent, ending):
    # The worker shares stderr, so this returns only once it has gone.
    command = [sys.executable, "-c", BUSY_WORKER.format(int(sent))]
    assert subprocess.run(command, capture_output=True, timeout=120).returncode == -ending
