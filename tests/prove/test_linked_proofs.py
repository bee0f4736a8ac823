"""`prove --elf` proves firmware as its own linker made it."""

import json
from dataclasses import replace

import pytest
from support import in_long_run, only_in_long_run

from ed25519m4.build import Build
from ed25519m4.build.firmware import Firmware
from ed25519m4.build.program import library_flags, library_sources
from ed25519m4.build.toolchain import cross_toolchain, toolchain_of
from ed25519m4.cli import main
from ed25519m4.profiles import PROFILES

# Flash starts at 0. Some routines are copied to RAM, which no branch from flash can reach.
SPLIT = """
SECTIONS {
    .data 0x20000000 : AT(0x100000) {
        *(.text.em4_accumulator_multiply .text.em4_apply_matrix .text.em4_wipe_and_leave .data*)
    }
    .bss : { *(.bss*) }
    .text 0 : AT(0) { *(.text* .rodata*) }
    /DISCARD/ : { *(.ARM.exidx*) }
}
"""


@pytest.fixture(autouse=True)
def folder_for_counterexamples(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def linked(calls, linker="gcc", flags=(), build=None):
    build = build or Build()
    tools = toolchain_of(build)
    command = cross_toolchain(linker, build.cpu, False, build.flags).linker
    tools = replace(tools, linker=(*command, *flags))
    firmware = Firmware(tools, library_sources(build), [*library_flags(build), *build.flags])
    return firmware.link([f"ed25519m4_{call}" for call in calls], (), SPLIT)


def proved(capsys, path, *patterns):
    """The exit status, and whether each routine was proved."""
    chosen = ["--routines", *patterns] if patterns else []
    status = main(["prove", "--jobs", "1", "--json", "--elf", str(path), *chosen])
    return status, {
        x["routine"]: x["proved"] for x in json.loads(capsys.readouterr().out)["proofs"]
    }


@pytest.mark.parametrize(
    ("linker", "flags"),
    [
        ("gcc", ()),
        *in_long_run(("gcc", ["-Wl,--pic-veneer"]), ("clang", ()), ("clang", ["--pic-veneer"])),
    ],
    ids=str,
)
def test_calls_through_a_linker_s_veneers_are_proved(capsys, linker, flags):
    image = linked(["verify", "x25519"], linker, flags)
    assert image.symbols["em4_accumulator_multiply"] - image.symbols["em4_fe_mul"] > 2**28
    status, rows = proved(capsys, image.path, "em4_fe_*", "em4_odd_*")
    assert status == 0 and rows["em4_odd_multiples_vartime"] and rows["em4_fe_invert_divsteps"]


def test_a_veneer_to_the_wrong_routine_is_refused(capsys, tmp_path):
    image = linked(["verify"])
    right = image.symbols["em4_accumulator_multiply"].to_bytes(4, "little")
    wrong = image.symbols["em4_accumulator_multiply_again"].to_bytes(4, "little")
    jump = bytes.fromhex("5ff800f0")  # ldr pc, [pc]
    assert jump + right in image.content
    (path := tmp_path / "firmware.elf").write_bytes(
        image.content.replace(jump + right, jump + wrong)
    )
    status, rows = proved(capsys, path, "em4_fe_mul")
    assert (status, rows) == (1, {"em4_fe_mul": False})


@only_in_long_run
def test_an_image_with_one_call_and_link_time_optimization_gets_its_own_proofs(capsys):
    build = Build(PROFILES["small"], flags=("-flto",))
    status, rows = proved(capsys, linked(["verify"], build=build).path, "em4_fe_*", "*muladd")
    assert status == 0 and rows["em4_words_muladd"] and rows["em4_fe_mul"]
    assert "em4_fe_invert_divsteps" not in rows


def test_a_verifier_is_proved_in_an_image_without_the_wipe(capsys):
    image = linked(["verify_init", "verify_update", "verify_final"])
    assert "em4_wipe_stack" not in image.symbols
    status, rows = proved(capsys, image.path, "ed25519m4_*")
    assert status == 0 and len(rows) == 3


@only_in_long_run
def test_an_image_without_assembly_is_an_error(capsys):
    image = linked(["verify"], build=Build(cpu="cortex-m0plus", defines=("ED25519M4_PORTABLE",)))
    assert main(["prove", "--elf", str(image.path)]) == 2
    assert "has no assembly kernel" in capsys.readouterr().err
