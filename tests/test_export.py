"""`ed25519m4 export`: a folder that compiles alone, and no harm to what the user has there."""

import json
import subprocess
from pathlib import Path

import pytest
from support import snapshot

from ed25519m4 import __version__, export
from ed25519m4.cli import main
from ed25519m4.export.library import library_files
from ed25519m4.profiles import PROFILES

ROOT = Path(__file__).parents[1]
HEADER = "include/ed25519m4.h"


def run(folder, *options):
    return main(["export", str(folder), *options])


def compile_in(folder, sources, *flags):
    command = ["arm-none-eabi-gcc", "-mthumb", "-Iinclude", "-Wall", "-Wextra", "-Werror"]
    return subprocess.run([*command, *flags, *sources], cwd=folder, capture_output=True, text=True)


@pytest.fixture
def folder(tmp_path):
    assert run(tmp_path / "library") == 0
    return tmp_path / "library"


@pytest.mark.parametrize("cpu", ["cortex-m4", "cortex-m0"])
def test_the_folder_links_with_the_cpus_flags_alone(folder, cpu):
    sources = sorted(folder.glob("src/**/*.[cS]"))
    flags = [f"-mcpu={cpu}", "-nostartfiles", "-Wl,--entry=ed25519m4_verify"]
    result = compile_in(folder, sources, *flags)
    assert result.returncode == 0, result.stderr


def test_the_bytes_depend_on_the_options_alone(folder, tmp_path):
    other = tmp_path / "deeper/other"
    assert run(other, "--profile", "small") == 0
    assert snapshot(other) != snapshot(folder)
    assert run(other, "--profile", "default") == 0
    assert snapshot(other) == snapshot(folder)
    assert (folder / "LICENSE").read_bytes() == (ROOT / "LICENSE").read_bytes()


def test_the_examples_come_only_when_asked_for(folder):
    before = snapshot(folder)
    assert run(folder, "--examples") == 0
    assert {"examples/boot_loader.c", "harness/boards/stm32f411.ld"} <= set(snapshot(folder))
    assert run(folder, "--no-examples") == 0
    assert snapshot(folder) == before


def test_the_manifest_and_the_header_record_the_options(tmp_path):
    options = "--profile paper --comb 4,4,16 --ladder --no-fpu-registers --key-width 3"
    assert run(tmp_path, *options.split()) == 0
    manifest = json.loads((tmp_path / export.MANIFEST).read_text())
    assert (manifest["version"], manifest["profile"]) == (__version__, "paper")
    assert manifest["options"]["comb"] == [4, 4, 16]
    header = (tmp_path / "src/tables/options.h").read_text()
    for define in ("COMB_TEETH 4", "LADDER 1", "FPU_REGISTERS 0", "KEY_WIDTH 3", "NO_DATA_CACHE 1"):
        assert f"#define ED25519M4_{define}\n" in header


@pytest.mark.parametrize(
    ("options", "stated"),
    [
        ("--indexed-lookup", False),
        ("--indexed-lookup --no-data-cache", True),
        ("--profile cacheless --no-fpu-registers", True),
        ("--profile cacheless --no-fpu-registers --data-cache", False),
    ],
)
def test_indexed_lookup_needs_the_statement_about_the_cache(options, stated, tmp_path, capsys):
    assert run(tmp_path, *options.split()) == 0
    warning = capsys.readouterr().err
    assert ("will not compile" in warning) != stated
    assert "only the nRF52" in warning and "STM32F4" in warning
    result = compile_in(tmp_path, ["src/tables/comb_table.c"], "-mcpu=cortex-m4", "-fsyntax-only")
    assert (result.returncode == 0) == stated


def test_an_edit_stops_the_export_until_it_is_forced(folder, capsys):
    original = (folder / HEADER).read_bytes()
    (folder / HEADER).write_text("edited")
    (folder / "src/mine.c").write_text("mine")
    before = snapshot(folder)
    assert run(folder, "--profile", "small") == 2
    assert HEADER in capsys.readouterr().err
    assert snapshot(folder) == before
    assert run(folder, "--profile", "small", "--force") == 0
    assert (folder / HEADER).read_bytes() == original
    assert (folder / "src/mine.c").read_text() == "mine"


@pytest.mark.parametrize("name", ["LICENSE", export.MANIFEST, "src"])
def test_a_users_file_in_the_way_is_kept(name, tmp_path):
    (tmp_path / name).write_text("mine")
    assert run(tmp_path) == 2
    assert snapshot(tmp_path) == {name: b"mine"}


def test_a_file_that_a_later_version_drops_is_removed(tmp_path, monkeypatch):
    files = library_files(PROFILES["default"])
    with monkeypatch.context() as patch:
        patch.setattr(export, "library_files", lambda profile: {**files, "src/old.c": b"old"})
        assert run(tmp_path) == 0
    assert (tmp_path / "src/old.c").exists()
    assert run(tmp_path) == 0
    assert not (tmp_path / "src/old.c").exists()


def test_a_manifest_cannot_name_files_outside_the_folder(folder, tmp_path):
    (tmp_path / "outside").write_text("mine")
    manifest = json.loads((folder / export.MANIFEST).read_text())
    (folder / export.MANIFEST).write_text(json.dumps(manifest | {"sha256": {"../outside": ""}}))
    assert run(folder, "--force") == 2
    assert (tmp_path / "outside").read_text() == "mine"


@pytest.mark.parametrize("exported", ["--profile small --ladder --examples", "--comb 4,4,16"])
def test_an_update_keeps_what_the_folder_has_and_touches_nothing(exported, tmp_path, capsys):
    assert run(tmp_path, *exported.split()) == 0
    stamps = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    first = capsys.readouterr().out
    assert run(tmp_path) == 0
    export.export(str(tmp_path))
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == stamps
    assert capsys.readouterr().out == first


@pytest.mark.parametrize(
    ("update", "same_as"),
    [
        ("--key-width 3", "--profile small --ladder --key-width 3 --examples"),
        ("--no-ladder", "--profile small --examples"),
        ("--profile small --no-examples", "--profile small"),
    ],
)
def test_an_update_changes_only_what_it_is_told_to(update, same_as, tmp_path):
    assert run(tmp_path / "a", "--profile", "small", "--ladder", "--examples") == 0
    assert run(tmp_path / "a", *update.split()) == run(tmp_path / "b", *same_as.split()) == 0
    assert snapshot(tmp_path / "a") == snapshot(tmp_path / "b")


@pytest.mark.parametrize("manifest", [None, "{", '{"format": 1, "profile": 1, "options": []}'])
def test_a_folder_that_lost_its_manifest_keeps_its_options(manifest, tmp_path):
    assert run(tmp_path, "--profile", "small", "--ladder", "--examples") == 0
    before = snapshot(tmp_path)
    (tmp_path / export.MANIFEST).unlink()
    if manifest:
        (tmp_path / export.MANIFEST).write_text(manifest)
    assert run(tmp_path, *["--force"] * bool(manifest)) == 0
    assert snapshot(tmp_path) == before


def test_line_endings_that_git_changed_are_no_edit(folder):
    for name, content in snapshot(folder).items():
        if content:
            (folder / name).write_bytes(content.replace(b"\n", b"\r\n"))
    assert run(folder, "--profile", "small") == 0
    assert export.exported_profile(folder) == PROFILES["small"]


def test_a_loop_of_links_is_an_error(tmp_path, capsys):
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "src").symlink_to("src")
    assert run(tmp_path / "loop") == run(tmp_path) == 2
    assert capsys.readouterr().err.count("symbolic links") == 2
