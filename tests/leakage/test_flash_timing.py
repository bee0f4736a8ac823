"""The constant-time check, from the flash of a chip."""

import json
from dataclasses import replace

import pytest

from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.build import Build
from ed25519m4.checks.leakage.constant_time import check
from ed25519m4.cli import main
from ed25519m4.meter.chips import CHIPS
from ed25519m4.profiles import PROFILES

CALL = "ed25519m4_x25519_public"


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
    profile = replace(PROFILES["cacheless"], comb=(1, 4, 64))
    backend = UnicornBackend(Build(profile))
    assert {leak.kind for leak in leaks(backend, chip)} == {"stall", "cycles"}
    assert leaks(backend, chip.running(profile)) == ()


def test_power_traces_take_no_chip(capsys):
    assert main(["leakage", "--tvla", "keygen", "--chip", "stm32f407"]) == 2
    assert "--chip does not apply" in capsys.readouterr().err
