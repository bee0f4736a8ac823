"""The constant-time check, from the flash of a chip."""

import json
from dataclasses import replace

import pytest
from support import in_long_run

from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.build import Build
from ed25519m4.checks.leakage.constant_time import check
from ed25519m4.cli import main
from ed25519m4.meter.chips import CHIPS
from ed25519m4.profiles import PROFILES

CALL = "ed25519m4_x25519_public"
PROTECTED = "ed25519m4_keygen_protected"
ONE_BLOCK = replace(PROFILES["cacheless"], comb=(1, 4, 64), blinded_comb=(1, 4, 96))


def leaks(backend, chip):
    (verdict,) = check(backend, [CALL], chip=chip)
    return verdict.leaks


@pytest.mark.parametrize(("profile", "chip"), [("paper", "stm32f407"), ("default", "stm32l476")])
def test_every_call_passes(capsys, profile, chip):
    status = main(["leakage", "--json", "--secrets", "2", "--profile", profile, "--chip", chip])
    report = json.loads(capsys.readouterr().out)
    assert (status, report["passed"]) == (0, True)
    assert (report["chip"]["data_lines"] == 0) == PROFILES[profile].indexed_lookup


def test_a_leak_that_only_flash_shows(wrapped):
    backend, line = wrapped("x25519_public", "across_lines", "paper")
    assert leaks(backend, None) == ()
    found = leaks(backend, CHIPS["stm32f407"].running(backend.profile))
    assert {leak.kind for leak in found} == {"stall", "cycles"}
    assert f"{line} (across_lines): a wait for flash depends on a secret" in map(str, found)


@pytest.mark.parametrize("chip", CHIPS.values(), ids=CHIPS)
def test_indexed_lookup_leaks_unless_the_data_cache_is_off(chip):
    """With one block, an entry is still in the cache when the next digit is the same."""
    backend = UnicornBackend(Build(ONE_BLOCK))
    assert {leak.kind for leak in leaks(backend, chip)} == {"stall", "cycles"}
    assert leaks(backend, chip.running(ONE_BLOCK)) == ()


@pytest.mark.parametrize(
    "options",
    [
        {},
        *in_long_run(
            {"compiler": "clang"},
            *({"defines": (f"ED25519M4_{x}",)} for x in ("COMPACT", "PORTABLE")),
        ),
    ],
    ids=str,
)
def test_a_comb_of_one_block_does_not_leak_through_the_latch(options):
    backend = UnicornBackend(Build(ONE_BLOCK, **options))
    for chip in CHIPS.values():
        verdicts = check(backend, [CALL, PROTECTED], 4, chip=chip.running(ONE_BLOCK))
        assert [x.leaks for x in verdicts] == [(), ()]


def test_a_tally_that_reads_one_line_twice_running_does(planted):
    source, _ = planted("src/curve/comb_tally.c", "(BLOCKS == 1)", "(0)")
    backend, chip = UnicornBackend(Build(ONE_BLOCK, source)), CHIPS["stm32f407"].running(ONE_BLOCK)
    (verdict,) = check(backend, [PROTECTED], 4, chip=chip)
    assert {leak.kind for leak in verdict.leaks} == {"stall", "cycles"}


def test_power_traces_take_no_chip(capsys):
    assert main(["leakage", "--tvla", "keygen", "--chip", "stm32f407"]) == 2
    assert "--chip does not apply" in capsys.readouterr().err
