"""Wherever an update stops, the folder builds a whole library or none, and `export` mends it."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest
from support import CHECKOUT, snapshot

from ed25519m4.cli import main
from ed25519m4.errors import Error
from ed25519m4.export import MANIFEST, export
from ed25519m4.export.amalgamation import HEADER
from ed25519m4.export.library import OPTIONS_HEADER
from ed25519m4.export.update import UNFINISHED
from ed25519m4.profiles import PROFILES

OLD = replace(PROFILES["small"], key_width=3)
NEW = replace(OLD, comb=(2, 3, 43), base_width=4, ladder=True)


def library(folder):
    return {
        name: x
        for name, x in snapshot(folder).items()
        if x and name.startswith(("src", "include", "ed25519m4.", "ed25519m4_"))
    }


@contextmanager
def before_each_change(action):
    """Calls `action(path)` just before the update renames a file in, or removes one."""

    def watch(patch, method):
        original = getattr(Path, method)

        def watched(*paths):
            action(paths[-1])
            return original(*paths)

        patch.setattr(Path, method, watched)

    with pytest.MonkeyPatch.context() as patch:
        watch(patch, "replace")
        watch(patch, "unlink")
        yield


@pytest.fixture
def folder(tmp_path):
    export(tmp_path / "library", OLD)
    return tmp_path / "library"


def check_every_stop(folder, stride=1, **update):
    """A copy that is taken during the update is what a SIGKILL at that moment would leave."""
    old, stops, changes = library(folder), [], []

    def copy(path):
        # The first change is the manifest's. Before it, nothing has happened.
        if changes and (
            len(changes) % stride == 1 % stride or path.name in (MANIFEST, "options.h", HEADER)
        ):
            stops.append(shutil.copytree(folder, folder.with_name(f"stop{len(changes)}")))
        changes.append(path)

    with before_each_change(copy):
        export(folder, NEW, **update)
    assert len(stops) >= 4
    for stop in stops:
        left = library(stop)
        # While the form changes, either library may be whole beside the other's #error.
        if usable := [
            name for name in (OPTIONS_HEADER, HEADER) if left.get(name, UNFINISHED) != UNFINISHED
        ]:
            whole = {name: x for name, x in left.items() if x != UNFINISHED}
            assert whole in (old, library(folder)), usable
        assert main(["export", str(stop)]) == 0
        assert snapshot(stop) == snapshot(folder)


def test_killed_while_changing_options(folder):
    check_every_stop(folder)


def test_killed_while_replacing_an_edit_by_force(folder):
    (folder / "src/em4_config.h").write_text("edited")
    check_every_stop(folder, stride=3, force=True)


def test_killed_in_a_first_export(tmp_path):
    check_every_stop(tmp_path / "library", stride=50, examples=True)


@pytest.mark.parametrize(("before", "after"), [(True, True), (False, True), (True, False)])
def test_killed_with_an_amalgamation_before_or_after(before, after, tmp_path):
    export(tmp_path / "library", OLD, amalgamated=before)
    check_every_stop(tmp_path / "library", stride=1 if before == after else 100, amalgamated=after)


def test_killed_while_updating_release_0_1(tmp_path):
    shutil.unpack_archive(CHECKOUT / "tests/release_0_1/stored/files.tar.xz", tmp_path)
    check_every_stop(tmp_path / "lib", stride=60)


KILLED = """
import os, pathlib, sys
from ed25519m4.cli import main
rename = pathlib.Path.replace
def replace(draft, path):
    if path.name == "comb_table.c":
        os.kill(os.getpid(), int(sys.argv[2]))
    rename(draft, path)
pathlib.Path.replace = replace
main(["export", sys.argv[1], "--comb", "2,3,43", "--base-width", "4", "--ladder"])
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_real_signal(number, folder, tmp_path, preprocess, capsys):
    killed = subprocess.run([sys.executable, "-c", KILLED, folder, str(int(number))])
    assert killed.returncode == -number
    assert "cut short" in preprocess(folder=folder).stderr
    assert main(["fuzz", "--source", str(folder)]) == 2 and "cut short" in capsys.readouterr().err
    assert main(["export", str(folder)]) == 0
    export(tmp_path / "whole", NEW)
    assert snapshot(folder) == snapshot(tmp_path / "whole")


def test_each_stage_is_on_the_disk_before_the_next(folder, monkeypatch):
    """After a power cut, only what was flushed is sure to be there."""
    flushed, unflushed_folders, fsync, rename = set(), set(), os.fsync, Path.replace
    stages = []

    def flush(descriptor):
        flushed.add(os.fstat(descriptor).st_ino)
        unflushed_folders.discard(os.fstat(descriptor).st_ino)
        fsync(descriptor)

    def replace_file(draft, path):
        assert draft.stat().st_ino in flushed
        if not unflushed_folders:
            stages.append([])
        stages[-1].append(path.name)
        unflushed_folders.add(path.parent.stat().st_ino)
        rename(draft, path)

    monkeypatch.setattr(os, "fsync", flush)
    monkeypatch.setattr(Path, "replace", replace_file)
    export(folder, NEW)
    first, second, others, last = stages
    assert (first, second, last) == ([MANIFEST], ["options.h"], ["options.h", MANIFEST])
    assert "comb_table.c" in others and not unflushed_folders


@pytest.mark.parametrize("target", ["library", "new/library"])
@pytest.mark.parametrize("failure", [OSError("no space left"), KeyboardInterrupt()])
@pytest.mark.parametrize("step", [1, 4, 6])
def test_a_failure_or_ctrl_c_changes_nothing(target, failure, step, folder, tmp_path):
    before, changes = snapshot(tmp_path), []

    def fail(path):
        changes.append(path)
        if len(changes) == step:
            raise failure

    with before_each_change(fail), pytest.raises((Error, KeyboardInterrupt)):
        export(tmp_path / target, NEW)
    assert snapshot(tmp_path) == before
