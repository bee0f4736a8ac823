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
CLAMP = "scalar[0] &= ~7u;"
# Indexed lookup may read anywhere in its table. This word sometimes lies across two lines of flash.
UNALIGNED_READ = (
    'uint32_t word; __asm__ volatile("ldr %0, [%1]" : "=r"(word) '
    ': "r"((const uint8_t *)em4_comb_table + (scalar[3] & 15)));'
)


def leaks(backend, chip):
    (verdict,) = check(backend, [CALL], chip=chip)
    return verdict.leaks


@pytest.mark.parametrize(
    ("profile", "chip"), [*((name, "stm32f407") for name in PROFILES), ("default", "stm32l476")]
)
def test_every_call_passes(capsys, profile, chip):
    status = main(["leakage", "--json", "--secrets", "4", "--profile", profile, "--chip", chip])
    report = json.loads(capsys.readouterr().out)
    assert (status, report["passed"]) == (0, True)
    assert (report["chip"]["data_lines"] == 0) == PROFILES[profile].indexed_lookup


def test_a_leak_that_only_flash_shows(planted, capsys):
    source, line = planted("src/arithmetic/scalar.c", CLAMP, UNALIGNED_READ + CLAMP)
    profile = PROFILES["cacheless"]
    backend = UnicornBackend(Build(profile, source))
    assert leaks(backend, None) == ()
    found = leaks(backend, CHIPS["stm32f407"].running(profile))
    assert {leak.kind for leak in found} == {"stall", "cycles"}
    assert line in [leak.line for leak in found]

    words = ["leakage", "--profile", "cacheless", "--source", str(source), "--chip", "stm32f407"]
    assert main(words) == 1
    text = capsys.readouterr().out
    assert "data cache off" in text and f"{line} (em4_scalar_clamp): a wait for flash" in text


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
