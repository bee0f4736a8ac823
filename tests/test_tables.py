"""Generated tables: their freshness, their layout, their guards and the `table` command."""

import json
import struct
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from nacl import bindings as sodium

from ed25519m4 import tables
from ed25519m4.cli import main
from ed25519m4.errors import Error
from ed25519m4.profiles import PROFILES
from ed25519m4.reference.edge_cases import small_order_points
from ed25519m4.reference.edwards import d, decompress
from ed25519m4.reference.field import Fe, P
from ed25519m4.reference.scalar import L, encode

NATIVE = Path(__file__).parents[1] / "native"
PUBLIC_KEY, _ = sodium.crypto_sign_seed_keypair(bytes(32))


def compile_c(*arguments, include=NATIVE / "include"):
    command = ["arm-none-eabi-gcc", "-Wall", "-Wextra", "-Werror", "-pedantic", f"-I{include}"]
    return subprocess.run([*command, *arguments], capture_output=True, text=True)


def read_only_data(source):
    """The bytes that a C file compiles to."""
    built, dumped = source.with_suffix(".o"), source.with_suffix(".bin")
    assert compile_c("-c", source, "-o", built).stderr == ""
    subprocess.run(["arm-none-eabi-objcopy", "-Obinary", "-j.rodata", built, dumped], check=True)
    return dumped.read_bytes()


def entry_scalar(comb, block, index):
    _, t, s = comb
    lower = sum((2 * (index >> k & 1) - 1) << k * s for k in range(t - 1))
    return (2 ** ((t - 1) * s) + lower << block * t * s) % L


def entry_bytes(encoded_point):
    x, y = decompress(encoded_point).affine()
    return bytes((y + x) / Fe(2)) + bytes((y - x) / Fe(2)) + bytes(d * x * y)


def test_the_checked_in_tables_are_fresh():
    present = {path.name: path.read_text() for path in (NATIVE / "src/tables").iterdir()}
    fresh = present == tables.generated_files(PROFILES["default"])
    assert fresh, "run: python -m ed25519m4.tables"


@pytest.mark.parametrize("lookup", ["indexed", "scanned"])
@pytest.mark.parametrize("comb", [(3, 5, 17), (2, 3, 43), (2, 1, 127), (4, 4, 24)], ids=str)
def test_entries_are_libsodiums_multiples_in_the_documented_layout(comb, lookup, tmp_path):
    document = json.loads(tables.comb_json(tables.CombTable(comb, lookup)))
    words, per_block = document["words"], 2 ** (comb[1] - 1)
    group = min(8, per_block) if lookup == "scanned" else 1
    assert document["table_bytes"] == 4 * len(words) == 96 * comb[0] * per_block
    for number in range(comb[0] * per_block):
        block, index = divmod(number, per_block)
        first, i = divmod(number, group)
        entry = [
            sum(words[(24 * first + row) * group + m] for m in range(group) if m & i == m) % 2**32
            for row in range(24)
        ]
        point = sodium.crypto_scalarmult_ed25519_base_noclamp(
            encode(entry_scalar(comb, block, index))
        )
        assert struct.pack("<24I", *entry) == entry_bytes(point)
        listed = document["points"][block][index]
        assert (Fe(int(listed["x"], 16)), Fe(int(listed["y"], 16))) == decompress(point).affine()

    source = tmp_path / "comb.c"
    source.write_text(tables.comb_source(tables.CombTable(comb, lookup), "mine"))
    offset = encode(int(document["offset"], 16))
    assert read_only_data(source) == offset + struct.pack(f"<{len(words)}I", *words)


@pytest.mark.parametrize(
    ("file", "define"),
    [
        ("comb_table.c", "COMB_SPACING=99"),
        ("comb_table.c", "INDEXED_LOOKUP=1"),
        ("blinded_comb_table.c", "BLINDED_COMB_TEETH=1"),
        ("base_multiples_table.c", "BASE_WIDTH=2"),
        ("base_multiples_table.c", "HALF_SIZE_SCALARS=0"),
    ],
)
def test_a_table_does_not_compile_under_other_options(file, define):
    arguments = ["-fsyntax-only", "-DED25519M4_NO_DATA_CACHE=1", NATIVE / "src/tables" / file]
    assert compile_c(*arguments).returncode == 0
    assert "generated for other options" in compile_c(*arguments, f"-DED25519M4_{define}").stderr


@pytest.fixture
def prepared_source(tmp_path):
    key, source = tmp_path / "key.hex", tmp_path / "key.c"
    key.write_text(PUBLIC_KEY.hex())
    command = ["table", "--public-key", str(key), "--raw-key", "public", "--name", "boot_key"]
    assert main([*command, "-o", str(source)]) == 0
    return source


def test_a_prepared_key_compiles_to_the_comb_of_its_point(prepared_source):
    entries = (
        sodium.crypto_scalarmult_ed25519_noclamp(encode(entry_scalar((1, 8, 32), 0, i)), PUBLIC_KEY)
        for i in range(128)
    )
    expected = struct.pack("<I", 0x01010820) + PUBLIC_KEY + b"".join(map(entry_bytes, entries))
    assert read_only_data(prepared_source) == tables.prepared_key_bytes(PUBLIC_KEY) == expected


@pytest.mark.parametrize("language", ["c", "c++"])
def test_a_prepared_key_has_external_linkage(prepared_source, language):
    assembly = compile_c("-x", language, "-O2", "-S", "-o-", prepared_source).stdout
    assert ".global\tboot_key\n" in assembly


@pytest.mark.parametrize("language", ["c", "c++"])
def test_a_comb_has_external_linkage(tmp_path, language):
    (tmp_path / "comb.c").write_text(tables.comb_source(tables.CombTable((1, 1, 253)), "mine"))
    assembly = compile_c("-x", language, "-O2", "-S", "-o-", tmp_path / "comb.c").stdout
    assert ".global\tmine_table\n" in assembly and ".global\tmine_offset\n" in assembly


def test_a_prepared_key_does_not_compile_against_another_layout(prepared_source, tmp_path):
    header = (NATIVE / "include/ed25519m4.h").read_text()
    (tmp_path / "ed25519m4.h").write_text(header.replace("0x01010820", "0x02010820"))
    assert "another layout" in compile_c("-fsyntax-only", prepared_source, include=tmp_path).stderr


@pytest.mark.parametrize(
    ("public_key", "cause"),
    [
        (encode(2), "not on the curve"),
        (encode(P + 3), "not canonical"),
        (encode(1), "small order"),
        (bytes(decompress(PUBLIC_KEY) + small_order_points()[4]), "prime-order subgroup"),
        (PUBLIC_KEY[1:], "32 bytes"),
    ],
)
def test_unusable_keys_are_not_prepared(public_key, cause):
    with pytest.raises(Error, match=cause):
        tables.prepared_key_bytes(public_key)


@pytest.mark.parametrize(
    "name",
    ["", "1st", "a-b", "k;int x", "k\n", "clé", "int", "class", "_Bool", "uint32_t", "em4_order"],
)
def test_names_that_would_not_compile_are_refused(name):
    with pytest.raises(Error, match="the name"):
        tables.prepared_key_source(PUBLIC_KEY, name)


def test_the_command_states_the_flash_beside_clean_output(capsys):
    assert main(["table", "--comb", "3,5,17", "--format", "json"]) == 0
    output = capsys.readouterr()
    assert json.loads(output.out)["comb"] == {"blocks": 3, "teeth": 5, "spacing": 17}
    assert "48 entries in 4,608 bytes" in output.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--comb 3,4,21", "covers 252 bits"),
        ("--comb 1,32,8", "limit"),
        ("--comb 1,99999999999999,1", "covers"),
        ("--comb 0,5,17", "at least 1"),
        ("--comb=-3,-5,17", "at least 1"),
        ("--comb 3,5,17 --lookup scanned --limbs 51", "scanned lookup needs"),
        ("--comb 3,5,17 --format json --header -", "--header does not apply"),
        ("--public-key absent.pem --name key --entry xy", "only to --comb"),
        ("--public-key absent.pem", "--name"),
        ("--public-key absent.pem --name key", "No such file"),
    ],
)
def test_the_command_refuses_in_one_line_and_writes_nothing(arguments, cause, tmp_path, capsys):
    assert main(["table", *arguments.split(), "-o", str(tmp_path / "out.c")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not any(tmp_path.iterdir())


def test_the_command_replaces_only_its_own_output_unasked(tmp_path):
    output = tmp_path / "table.c"
    command = ["table", "--comb", "3,5,17", "-o", str(output)]
    output.write_text("mine")
    assert main(command) == 2 and output.read_text() == "mine"
    assert main([*command, "--force"]) == 0 and "comb_table" in output.read_text()
    assert main([*command, "--name", "other"]) == 0 and "other_table" in output.read_text()


def test_the_reference_needs_only_the_standard_library():
    modules = ", ".join(
        f"reference.{path.stem}" for path in NATIVE.parent.glob("reference/[!_]*.py")
    )
    subprocess.run([sys.executable, "-S", "-c", f"import {modules}"], cwd=NATIVE.parent, check=True)


@pytest.mark.parametrize(
    "change",
    [
        {"comb": (1, 1, 513)},
        {"blinded_comb": (3, 5, 17)},
        {"base_width": 10},
        {"key_width": 1},
        {"blinding_bits": 133},
    ],
    ids=str,
)
def test_a_profile_refuses_options_out_of_range(change):
    with pytest.raises(Error, match="must be from"):
        replace(PROFILES["default"], **change)
