"""`--source DIR` checks what the folder ships."""

import codecs
import re
import shutil
from dataclasses import replace

import pytest
from support import only_in_long_run

from ed25519m4.backends import open_backend
from ed25519m4.build import COMPILERS, NATIVE, Build
from ed25519m4.cli import main
from ed25519m4.errors import BuildError, Error
from ed25519m4.export import MANIFEST, export
from ed25519m4.export.library import OPTIONS_HEADER, SOURCES, read_files, table_files
from ed25519m4.export.source import source_files
from ed25519m4.profiles import PROFILES

SMALL = PROFILES["small"]
FIELD = "src/kernels/armv7em/field.inc"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export(tmp_path / "mine", SMALL)
    return tmp_path / "mine"


def edit(path, pattern, new):
    """Returns the number of the line on which the change ends."""
    text = path.read_text()
    found = re.search(pattern, text)
    before = text[: found.start()] + found.expand(new)
    path.write_text(before + text[found.end() :])
    return before.count("\n") + 1


def fuzz(folder, operation, *words):
    common = ["--rounds", "1", "--seed", "0", "--backend", "unicorn"]
    return main(["fuzz", "--source", str(folder), "--operation", operation, *common, *words])


@pytest.fixture(autouse=True)
def no_shrinking(monkeypatch):
    monkeypatch.setattr("ed25519m4.checks.fuzz.campaign.shrink", lambda session, mismatch: mismatch)


@only_in_long_run
def test_a_fault_in_compact_code_is_found_and_replayed(folder, capsys):
    sound = (folder / FIELD).read_bytes()
    assert fuzz(folder, "keygen") == 0
    edit(folder / FIELD, r"ED25519M4_COMPACT\n\s+ldrd .*", r"\g<0>\n    eor \\first, #1")
    assert fuzz(folder, "keygen") == 1
    shown = capsys.readouterr()
    assert "Fuzzing: small, " in shown.out and "(profile small)" in shown.out
    assert "Note" not in shown.err

    (case,) = map(str, folder.parent.glob("fuzz-cases/*"))
    assert main(["fuzz", "--replay", case]) == 1
    assert main(["fuzz", "--replay", case, "--source", str(NATIVE)]) == 0
    assert "Its profile is default" in capsys.readouterr().err
    (folder / FIELD).write_bytes(sound)
    assert main(["fuzz", "--replay", case]) == 0


@pytest.mark.parametrize(
    ("table", "operation"), [("sha512_constants.c", "sha512"), ("comb_table.c", "keygen")]
)
def test_a_wrong_word_in_a_table_is_found(table, operation, folder):
    edit(folder / "src/tables" / table, r"0x\w+,\n};\n$", "0x1234,\n};\n")
    assert fuzz(folder, operation) == 1


@only_in_long_run
def test_an_unblinded_export_fails_the_power_analysis(folder, capsys):
    export(folder, replace(SMALL, blinding=False, unsafe_weak_protection=True))
    words = ["leakage", "--tvla", "keygen", "--traces", "100", "--jobs", "1"]
    assert main([*words, "--source", str(folder)]) == 1
    assert "small with --no-blinding" in capsys.readouterr().out


def test_every_file_is_the_folders_own(folder):
    for table in (folder / "src/tables").iterdir():
        table.write_text(table.read_text() + "/* mine */\n")
    (folder / "src/mine.c").write_text("mine")
    (folder / "src/mine.o").write_text("built")
    own, built = read_files(folder, SOURCES), source_files(folder, SMALL)
    assert built.items() >= own.items() and "src/mine.c" in built and "src/mine.o" not in built

    other = replace(SMALL, comb=(2, 3, 43), ladder=True)
    changed = dict(source_files(folder, other).items() - built.items())
    assert changed.keys() & own.keys() == {OPTIONS_HEADER, "src/tables/comb_table.c"}
    assert changed["src/tables/comb_table.c"] == table_files(other)["src/tables/comb_table.c"]
    assert changed[OPTIONS_HEADER].startswith(own[OPTIONS_HEADER])


@only_in_long_run
def test_other_options_are_built_and_announced(folder, capsys):
    assert fuzz(folder, "keygen", "--comb", "2,3,43") == 0
    shown = capsys.readouterr()
    assert "Fuzzing: small with --comb 2,3,43" in shown.out
    assert "not what" in shown.err and "new tables" in shown.err


@pytest.mark.parametrize("command", ["bench --samples 1", "leakage --secrets 2"])
def test_a_report_names_the_folders_profile(command, folder, capsys):
    assert main([*command.split(), "--source", str(folder)]) == 0
    assert " small" in capsys.readouterr().out.splitlines()[0]


def test_a_folder_needs_no_manifest(folder):
    export(folder, replace(SMALL, ladder=True))
    (folder / MANIFEST).unlink()
    assert Build(source=folder).profile.title == "small with --ladder"
    assert Build(source=NATIVE).profile == PROFILES["default"]
    with open_backend("reference", source=folder) as backend:
        assert backend.profile.ladder


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda text: text.replace(b"KEY_WIDTH 4", b"KEY_WIDTH (3) // was 4"),
        lambda text: b"#define ED25519M4_KEY_WIDTH 3\n" + text,
        lambda text: text + b"#undef ED25519M4_KEY_WIDTH\n  #  define ED25519M4_KEY_WIDTH\t0x3",
        lambda text: (
            codecs.BOM_UTF8
            + b"#define ED25519M4_KEY_WIDTH 3 /* \xfc\n#define ED25519M4_LADDER 1 */\r\n"
            + text.replace(b"\n", b"\r\n")
        ),
    ],
)
def test_an_edit_of_the_options_outranks_the_manifest(rewrite, folder, preprocess):
    (folder / OPTIONS_HEADER).write_bytes(rewrite((folder / OPTIONS_HEADER).read_bytes()))
    assert Build(source=folder).profile == replace(SMALL, key_width=3)
    assert re.search(r"KEY_WIDTH \S*3", preprocess(folder=folder).stdout)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("KEY_WIDTH 4", "KEY_WIDTH 9", "options.h: key width must be from 2 to 6"),
        ("LADDER 0", "LADDER ON", "options.h: ED25519M4_LADDER must be a number"),
        ("COMB_SPACING 85", "COMB_SPACING 86", "generated for other options"),
        (r"\Z", "#if 0\n#define ED25519M4_DIVSTEPS 1\n#endif\n", "sees other options"),
    ],
)
def test_options_that_cannot_be_checked_as_they_stand_are_refused(old, new, complaint, folder):
    edit(folder / OPTIONS_HEADER, old, new)
    with pytest.raises(Error, match=complaint):
        open_backend("unicorn", source=folder)


def test_a_folder_that_is_no_library_is_refused(tmp_path):
    with pytest.raises(Error, match="not a copy of the library"):
        Build(source=tmp_path)


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("place", [r"\.macro SQUARE\n", r"\Z"], ids=["in a macro", "outside"])
def test_an_assembler_error_names_its_own_line(compiler, place, tmp_path):
    source = shutil.copytree(NATIVE, tmp_path / "mine")
    line = edit(source / FIELD, place, r"\g<0>    nonsense r0")
    with pytest.raises(BuildError, match=rf"failed: {FIELD}:{line}: [Ee]rror: "):
        open_backend("unicorn", source=source, compiler=compiler)
