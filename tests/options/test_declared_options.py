"""An option is declared once, and means the same as a flag, a macro and a field."""

import argparse
import re
from dataclasses import replace

import pytest
from support import only_in_long_run

from ed25519m4.backends import open_backend
from ed25519m4.build import NATIVE, Build
from ed25519m4.cli import main
from ed25519m4.cli.options import add_build_arguments, build_from
from ed25519m4.errors import Error
from ed25519m4.export.library import OPTIONS_HEADER, table_files
from ed25519m4.profiles import BUILD_SWITCHES, OPTIONS, PROFILES
from ed25519m4.tables.__main__ import fresh_files

SMALL = PROFILES["small"]
EVERY = [*OPTIONS.values(), *BUILD_SWITCHES]
SWITCHES = [option.macro for option in EVERY if option.is_switch]


def changed(name):
    """`small`, with another value for one option."""
    value = getattr(SMALL, name)
    if OPTIONS[name].is_comb:
        return replace(SMALL, **{name: (*value[:2], value[2] + 1)})
    return replace(SMALL, **{name: not value if OPTIONS[name].is_switch else value - 1})


def build_of(words):
    parser = argparse.ArgumentParser()
    add_build_arguments(parser)
    return build_from(parser.parse_args(words.split()))


def test_the_generated_files_are_fresh():
    stale = [path.name for path, text in fresh_files().items() if path.read_text("utf-8") != text]
    assert stale == [], "run: python -m ed25519m4.tables"


def test_the_manual_has_a_row_for_each():
    (page,) = (text for path, text in fresh_files().items() if path.suffix == ".md")
    assert [option.name for option in EVERY if option.meaning not in page] == []


def test_no_source_asks_whether_a_switch_is_defined():
    """It would take -DNAME=0 for a yes. `defined(NAME) && NAME` and a default by #ifndef do not."""
    sources = "".join(path.read_text() for path in NATIVE.glob("*/**/*") if path.is_file())
    asked = re.findall(r"(?:defined[ (]*|#\s*ifdef )(ED25519M4_\w+)\b(?!\) && \1\b)", sources)
    defaulted = re.findall(r"#ifndef (ED25519M4_\w+)\n(?!#define \1\n)", sources)
    assert asked == []
    others = "ED25519M4_KERNEL_SECTION", "ED25519M4_LIMB_BITS", "ED25519M4_PSA_PROTECTED"
    assert set(defaulted) <= {*SMALL.macros(), *SWITCHES, *others}


@pytest.mark.parametrize("name", OPTIONS)
def test_flag_macro_and_field_give_one_build(name):
    profile = changed(name)
    defines = " ".join(f"-D {macro}={value}" for macro, value in profile.macros(name).items())
    assert build_of(f"--profile small {profile.words(name)}") == Build(profile)
    assert build_of(f"--profile small {defines}") == Build(profile)
    assert profile.title == f"small with {profile.words(name)}"


@pytest.mark.parametrize("name", OPTIONS)
def test_an_option_says_truly_whether_it_shapes_a_table(name):
    different = dict(table_files(changed(name)).items() - table_files(SMALL).items())
    assert (different.keys() != {OPTIONS_HEADER}) == OPTIONS[name].shapes_tables


@pytest.mark.parametrize("spelt", ["=5", "=0x5", "=(5)", "=5u", " = 5"])
def test_a_number_may_be_spelt_as_in_c(spelt):
    defines = ["ED25519M4_KEY_WIDTH=2", "MINE", "ED25519M4_LADDER", f"ED25519M4_KEY_WIDTH{spelt}"]
    with open_backend("reference", defines=defines) as backend:
        assert backend.profile.title == "default with --ladder --key-width 5"
    assert Build(defines=defines).defines == ("MINE",)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("-D ED25519M4_LADDER=ON", "must be a number"),
        ("-D ED25519M4_LADDER=", "must be a number"),
        ("-D ED25519M4_LADDER=2", "0 or 1"),
        ("-D ED25519M4_KEY_WIDTH=7", "from 2 to 6"),
        ("-D ED25519M4_COMB_TEETH=1", "from 253 to 512"),
        ("-D ED25519M4_KEY_WIDTH=5 --key-width 3", "contradicts --key-width 3"),
    ],
)
def test_a_wrong_define_is_named(words, complaint):
    with pytest.raises(Error, match=complaint):
        build_of(words)


@only_in_long_run
def test_the_oracles_follow_a_define(tmp_path, capsys):
    words = "fuzz --rounds 1 --backend unicorn -D ED25519M4_KEY_WIDTH=5"
    words += " -D ED25519M4_BLINDING_BITS=64 --operation em4_odd_multiples_vartime"
    assert main([*words.split(), "--operation", "em4_blind_scalar", "--output", str(tmp_path)]) == 0
    assert "Fuzzing: default with --key-width 5 --blinding-bits 64" in capsys.readouterr().out


@pytest.mark.parametrize("macro", SWITCHES)
def test_a_switch_that_is_a_word_does_not_compile(macro, preprocess):
    assert f"{macro} must be 0 or 1" in preprocess(f"{macro}=ON").stderr


@pytest.mark.parametrize(
    ("define", "kernels"),
    [
        ("PORTABLE=0", "EM4_ARMV7EM"),
        ("R9_RESERVED=0", "EM4_ARMV7EM"),
        ("PORTABLE", "EM4_PORTABLE"),
        ("PORTABLE=", "EM4_PORTABLE"),
        ("R9_RESERVED=", None),
        # As `-DED25519M4_LONG_MULTIPLY=$(UNSET)` gives. A yes would leak on a Cortex-M3.
        ("LONG_MULTIPLY=", None),
    ],
)
def test_a_build_switch_goes_by_its_value(define, kernels, preprocess):
    done = preprocess(f"ED25519M4_{define}")
    assert (done.returncode == 0) == bool(kernels), done.stderr
    assert not kernels or f"#define EM4_FE_MUL_FROM {kernels}\n" in done.stdout
