"""Programs that follow the manual of release 0.1.0 still work, and what it stored still opens."""

import json
import os
import re
import shlex
import shutil
import sys
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

import pytest
from c_examples import IMAGE, failing
from programs import tool
from support import CHECKOUT, code_blocks, only_in_long_run, snapshot

from ed25519m4.checks.fuzz.cases import load
from ed25519m4.checks.fuzz.session import Session
from ed25519m4.cli import main
from ed25519m4.export import MANIFEST, export, exported_profile

RELEASE = CHECKOUT / "tests/release_0_1"
PAGES = sorted(path.stem for path in (RELEASE / "manual").iterdir())
CASES = (RELEASE / "stored/fuzz_cases.jsonl").read_text().splitlines()

# The steps under "Upgrading" in the changelog, as (old text, new text, words of the entry).
UPGRADES = [
    ("mine/src/armv7em/", "mine/src/kernels/armv7em/", "The sources lie in folders"),
    *(
        (f"\n{call};", f"\nif ({call}) return 1;", "warns if you ignore the status")
        for call in (
            "ed25519m4_sign_segments(signature, &key, parts, 2)",
            "ed25519m4_x25519_public(sent, ephemeral)",
            "ed25519m4_secret_key_to_x25519(secret, &key)",
        )
    ),
]


def examples(page, language):
    blocks = code_blocks(RELEASE / f"manual/{page}.txt", language)
    for old, new, _ in UPGRADES:
        blocks = [block.replace(old, new) for block in blocks]
    return blocks


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(RELEASE / "stored/files.tar.xz", tmp_path)


def shell(*blocks):
    return tool("sh", "-ec", "\n".join(["exec </dev/null 2>&1", *blocks]))


def test_each_change_to_an_example_is_in_the_changelog():
    changelog = " ".join((CHECKOUT / "CHANGELOG.md").read_text("utf-8").split())
    assert [words for _, _, words in UPGRADES if words not in changelog] == []


@pytest.mark.parametrize("page", ["README", "backends", "fuzzing", "python", "reference"])
def test_python_examples(page):
    exec("\n".join(examples(page, "python")), {})


def test_c_examples_with_a_stored_prepared_key(stored):
    programs, key = examples("c-reference", "c"), Path("boot_key.c").read_text()
    assert len(programs) == 6 and failing(programs, IMAGE, key) == []
    assert failing(programs, IMAGE[:-1], key) == [1, 2]


def test_key_and_table_commands():
    tables = examples("tables", "sh")[0]
    shown = shell(*examples("commands", "sh"), "mv key.pub signing-key.pub; rm boot_key.c", tables)
    assert shown.count("Good signature.") == 2 and "correctly validated" in shown
    assert "Prepared key" in shown


@only_in_long_run
def test_booting_a_signed_image():
    assert shell(examples("firmware", "sh")[1]).endswith(examples("firmware", "text")[0])


def test_editing_an_export():
    export, edit, _ = examples("fuzzing", "sh")[1].splitlines()
    assert "Exported" in shell(export, "EDITOR='test -f'", edit)


def commands():
    text = "".join(block for page in PAGES for block in examples(page, r"\w+"))
    return re.findall(r"(?m)(?:^|\$ |&& |\| )ed25519m4 ([^|&#\n]*)", text)


@pytest.mark.parametrize("command", commands())
def test_every_command_takes_its_arguments(command, monkeypatch):
    """Most of them run for minutes, so this stops short of the work."""
    words = shlex.split(command)
    monkeypatch.setattr(import_module(f"ed25519m4.cli.{words[0]}"), "run", lambda args: 42)
    assert main(words) == 42


def test_a_stored_table_is_what_is_written_today_and_is_replaced_without_force(stored):
    document = json.loads(Path("comb.json").read_text())
    words = re.findall(r"0x\w{8}", Path("comb.c").read_text())
    assert main(["table", "--comb", "1,3,85", "--format", "json", "-o", "comb.json"]) == 0
    assert main(["table", "--comb", "1,3,85", "-o", "comb.c"]) == 0
    assert json.loads(Path("comb.json").read_text()) == document
    assert re.findall(r"0x\w{8}", Path("comb.c").read_text()) == words


def test_a_stored_export_is_updated_with_its_options_and_without_its_stale_files(stored, capsys):
    assert main(["fuzz", "--source", "lib"]) == 2
    assert "of an earlier release" in capsys.readouterr().err
    saved = json.loads(Path("lib", MANIFEST).read_text())
    assert main(["export", "lib"]) == 0
    updated = json.loads(Path("lib", MANIFEST).read_text())
    assert updated["profile"] == "small" and updated["options"].items() >= saved["options"].items()
    export("new", exported_profile(Path("lib")), examples=True)
    assert snapshot("lib") == snapshot("new") and "src/armv7em/comb.S" in saved["sha256"]


def test_an_export_without_its_manifest_is_not_mixed_with_new_sources(stored, capsys):
    Path("lib", MANIFEST).unlink()
    before = snapshot("lib")
    assert main(["export", "lib", "--force"]) == 2
    assert "Export to a new folder" in capsys.readouterr().err and snapshot("lib") == before


def test_every_stored_case_opens_whole_and_agrees_with_its_oracle():
    cases = []
    for line in CASES:
        Path("case.json").write_text(line)
        case, backend, build = load(Path("case.json"))
        saved = json.loads(line)
        assert (case.operation, backend) == (saved["operation"], saved["backend"])
        assert case.inputs.keys() >= saved["inputs"].keys()
        options = json.loads(json.dumps(asdict(build.profile)))
        assert options.items() >= saved["build"]["profile"].items()
        cases.append(case)
    with Session([backend], build) as session:
        mismatch = session.mismatch(cases)
    assert len(cases) == 48 and not mismatch, mismatch.explain()
    assert main(["fuzz", "--replay", "case.json"]) == 0
