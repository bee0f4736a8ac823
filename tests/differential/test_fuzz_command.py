"""`ed25519m4 fuzz`, as a user runs it."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import only_in_long_run

from ed25519m4.build import NATIVE, Build
from ed25519m4.checks.fuzz import OPERATIONS, Mismatch
from ed25519m4.checks.fuzz.cases import generate, load
from ed25519m4.cli import main


@only_in_long_run
def test_a_clean_run_counts_each_operation(capsys, tmp_path):
    output = tmp_path / "cases"
    assert main(["fuzz", "--rounds", "1", "--seed", "7", "--output", str(output)]) == 0
    printed = capsys.readouterr().out
    assert {line.split()[0] for line in printed.splitlines()} > OPERATIONS.keys()
    assert "seed 7" in printed
    assert "branch directions ran" in printed
    assert not output.exists()


def test_a_dropped_carry_is_shrunk_saved_and_replayed(capsys, planted, tmp_path):
    # Uniform inputs would need about 2^220 tries: the carry must run through seven words.
    line = "\\rest   \\word, \\word, #0\n"
    source, _ = planted("src/kernels/armv7em/field.inc", line, f".ifnc \\word,r7\n{line}.endif\n")
    options = ["--source", str(source), "--output", str(tmp_path / "it's here"), "--seed", "0"]
    assert main(["fuzz", "--backend", "qemu-user", "--rounds", "3", *options]) == 1
    printed = capsys.readouterr().out
    assert "em4_fe_sub on qemu-user (profile default) differs from integers" in printed

    _, *replay = shlex.split(printed.split("Replay it with: ")[1].splitlines()[0])
    saved = json.loads(Path(replay[-1]).read_text())
    assert (saved["format"], saved["placement"]) == (1, "0x0")
    assert saved["expected"]["out mod p"] in printed
    assert main(replay) == 1
    assert capsys.readouterr().out.removesuffix("FAILED\n") in printed
    assert main([*replay, "--source", str(NATIVE)]) == 0


def test_a_crash_on_the_host_is_a_mismatch(capsys, planted, tmp_path):
    line = "uint32_t window[4] = {0};"
    source, _ = planted("src/kernels/portable/portable_muladd.c", line, f"{line} __builtin_trap();")
    places = ["--source", str(source), "--output", str(tmp_path / "cases")]
    assert main(["fuzz", "--backend", "host", "--rounds", "1", "--json", *places]) == 1
    report = json.loads(capsys.readouterr().out)
    assert (report["passed"], report["backends"], report["compiler"]) == (False, ["host"], None)
    assert "the host's process died" in report["mismatches"][0]["mismatch"]


def family(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(word) for path in lists for word in path.read_text().split()]
    return children + [member for child in children for member in family(child)]


def test_ctrl_c_reports_and_leaves_no_emulator(tmp_path):
    command = [sys.executable, "-m", "ed25519m4", "fuzz", "--backend=qemu-user", "--seconds=inf"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True, **pipes) as process:
        while process.poll() is None:
            try:
                if any("qemu" in Path(f"/proc/{x}/comm").read_text() for x in family(process.pid)):
                    os.killpg(process.pid, signal.SIGINT)
                    break
            except OSError:  # a compiler ended while it was being looked at
                pass
            time.sleep(0.05)
        # Every descendant shares stderr, so this returns only once all have gone.
        printed, errors = process.communicate(timeout=120)
    assert (process.returncode, errors) == (130, "")
    assert "interrupted, with no failure so far" in printed


def saved_case(folder, operation):
    (case,) = generate(operation, Build().profile, 0, 1)
    return case, Mismatch(case, "host", Build(), "libsodium", {}, {}).save(folder)


def test_every_operation_survives_its_file(tmp_path):
    for operation in OPERATIONS:
        case, path = saved_case(tmp_path, operation)
        assert load(path) == (case, "host", Build())


@pytest.mark.parametrize(
    ("operation", "change", "cause"),
    [
        ("verify", {"format": 2}, "has format 2"),
        ("verify", {"operation": "guess"}, "'guess' is missing or unknown"),
        ("verify", {"backend": "abacus"}, "no backend 'abacus'"),
        ("verify", {"build": []}, "not a saved case"),
        ("x25519", {"inputs": {"secret": "00"}}, "secret must have 32 bytes"),
        ("em4_fe_square", {"inputs": {"a": 1, "times": 0}}, "does not fit em4_fe_square"),
        ("em4_fe_square", {"inputs": {"a": 1, "times": 2**31}}, "does not fit em4_fe_square"),
        ("em4_fe_freeze", {"inputs": {"a": -1}}, "negative"),
    ],
)
def test_a_bad_case_file_is_one_line(capsys, tmp_path, operation, change, cause):
    _, path = saved_case(tmp_path, operation)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    assert main(["fuzz", "--replay", str(path)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--seconds nan", "--seconds must be above 0"),
        ("--rounds 0", "--rounds must be above 0"),
        ("--jobs 0", "--jobs must be from 1"),
        ("--comb 1,1,1", "covers 1 bits"),
        ("--source no-such-folder", "no-such-folder"),
        ("--replay no-such-file", "no-such-file"),
    ],
)
def test_bad_options_are_one_line(capsys, words, cause):
    assert main(["fuzz", *words.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_an_endless_file_is_refused_quickly(capsys):
    assert main(["fuzz", "--replay", "/dev/zero"]) == 2
    assert "it is larger than" in capsys.readouterr().err
