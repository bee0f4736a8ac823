"""ed25519m4_group.h in firmware: FROST, a user's table, and what the rest of the library pays."""

import json
import re

import pytest
from nacl.signing import VerifyKey
from programs import (
    GROUP_CALLS,
    PUBLIC_CALLS,
    examples,
    firmware,
    link_and_boot,
)
from support import code_blocks

from ed25519m4.build import NATIVE, Build
from ed25519m4.build.firmware import Firmware
from ed25519m4.build.program import library_flags
from ed25519m4.build.toolchain import toolchain_of
from ed25519m4.cli import main
from ed25519m4.export import MANIFEST, export
from ed25519m4.export.amalgamation import GROUP_HEADER, amalgamation
from ed25519m4.export.library import library_files
from ed25519m4.profiles import PROFILES
from ed25519m4.reference import BASE
from ed25519m4.tables import c_text

ITS_FILES = "group|/(roots|scalar_inverse|subgroup)\\."


def test_frost_gives_the_rfcs_signature():
    status, text = link_and_boot(firmware(examples("frost.c")))
    (vector,) = (x for x in code_blocks("prototyping.md", "python") if "VerifyKey" in x)
    signature = "".join(re.findall(r'"([0-9a-f]{64})"', vector)[-2:])
    assert (status, text) == (0, f"frost: {signature}\n")
    key = "15d21ccd7ee42959562fc8aa63224c8851fb3ec85a3faf66040d380fb9738673"
    VerifyKey(bytes.fromhex(key)).verify(b"test", bytes.fromhex(signature))


def test_frost_fails_with_a_wrong_share():
    files = {x: y.replace(b'"929d', b'"939d') for x, y in examples("frost.c").items()}
    assert link_and_boot(firmware(files)) == (1, "frost: FAILED\n")


@pytest.mark.parametrize("options", ["16,4,4 --lookup scanned", "3,5,17"])
def test_a_table_of_the_command_serves_its_call(options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "h.pub").write_bytes(bytes(77 * BASE))
    words = f"table --comb {options} --point h.pub --raw-key public --name h -o h.c --header h.h"
    assert main(words.split()) == 0
    expected = c_text.braces(bytes(257 * 77 * BASE), 8)
    program = f"""
        #include "ed25519m4_group.h"
        #include "h.h"
        int board_main(void);
        int board_main(void) {{
            static const uint8_t a[32] = {{1, 1}}, expected[] = {expected};
            ed25519m4_point p, q;
            return ed25519m4_point_mul_table(&p, a, h_table, H_LAYOUT) ||
                   ed25519m4_point_decode(&q, expected) || ed25519m4_point_check_equal(&p, &q);
        }}"""
    files = {name: (tmp_path / name).read_bytes() for name in ("h.c", "h.h")}
    assert link_and_boot(firmware(files | {"main.c": program.encode()}))[0] == 0


@pytest.mark.parametrize("is_joined", [False, True], ids=["apart", "amalgamated"])
def test_a_program_that_uses_none_of_it_grows_by_no_byte(is_joined):
    build, whole = Build(), library_files(PROFILES["default"])
    whole = {x: y for x, y in whole.items() if x.startswith(("include/", "src/", "LICENSE"))}
    without = {x: y for x, y in whole.items() if x.endswith(".h") or not re.search(ITS_FILES, x)}

    def linker(files):
        files = amalgamation(files) if is_joined else {**files, "LICENSE": b""}
        return Firmware(toolchain_of(build), files, [*library_flags(build), *["-I."] * is_joined])

    others = [x for x in PUBLIC_CALLS if x not in GROUP_CALLS]
    larger, smaller = linker(whole), linker(without)
    for calls in others, ["ed25519m4_verify"], ["ed25519m4_x25519"]:
        assert larger.link(calls).flash == smaller.link(calls).flash, calls
    assert larger.link([*others, "ed25519m4_point_add"]).flash > smaller.link(others).flash


@pytest.mark.parametrize("amalgamated", [False, True])
def test_an_update_brings_the_header_to_an_older_export(amalgamated, tmp_path):
    export(tmp_path, amalgamated=amalgamated)
    manifest = json.loads((tmp_path / MANIFEST).read_text())
    for name in [x for x in manifest["sha256"] if x.endswith(GROUP_HEADER)]:
        (tmp_path / name).unlink()
        del manifest["sha256"][name]
    (tmp_path / MANIFEST).write_text(json.dumps(manifest))
    export(tmp_path)
    header = tmp_path / ("" if amalgamated else "include") / GROUP_HEADER
    assert header.read_bytes().endswith((NATIVE / "include" / GROUP_HEADER).read_bytes())
