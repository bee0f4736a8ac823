"""No modelled figure gets worse unnoticed, and the docs show the recorded ones."""

import re
from copy import deepcopy

import pytest
from support import in_long_run, only_in_long_run

from ed25519m4.bench.yardsticks import PUBLISHED, targets_for
from ed25519m4.build import Build
from ed25519m4.build.toolchain import toolchain_of
from ed25519m4.calls.table import CALLS
from ed25519m4.meter.chips import CHIPS
from ed25519m4.profiles import PROFILES
from tools.figures import call_costs, chips, cores, libsodium, ram, record
from tools.figures.chips import HEADLINE

OTHER_COMPILER_TOLERANCE = 0.1
STALE = "run: tests/run -s record"
IF_MEANT = f"if meant, {STALE}"


def tolerance_between(recorded, measured):
    return 0 if measured["compiler"] == recorded["compiler"] else OTHER_COMPILER_TOLERANCE


@pytest.mark.parametrize("name", in_long_run(*PROFILES) or ["default"])
def test_no_figure_is_worse_than_recorded(name):
    recorded, measured = record.load()["profiles"][name], record.measure_profile(name)
    tolerance = tolerance_between(recorded, measured)
    assert record.regressions(recorded, measured, tolerance) == [], IF_MEANT
    assert measured["options"] == recorded["options"], STALE
    on_chip = record.load()["chips"][HEADLINE][name], chips.measure(HEADLINE, name)
    assert record.worse(*on_chip, tolerance) == [], IF_MEANT
    calls = record.load()["calls"][name], call_costs.measure(name)
    assert record.worse(*calls, tolerance) == [], IF_MEANT


@pytest.mark.parametrize("cpu", cores.IN_FULL)
def test_no_common_call_of_a_smaller_core_is_worse_than_recorded(cpu):
    recorded, measured = record.load(), cores.measure(cpu, "default")
    version = toolchain_of(Build(compiler="gcc")).version
    tolerance = tolerance_between(recorded[cpu], {"compiler": version})
    assert record.worse(recorded["cores"][cpu]["default"], measured, tolerance) == [], IF_MEANT
    assert missed_targets(recorded[cpu], targets_for(PROFILES["default"], cpu)) == []


@only_in_long_run
@pytest.mark.parametrize("cpu", cores.IN_FULL)
def test_no_figure_of_a_smaller_core_is_worse_than_recorded(cpu):
    recorded, measured = record.load()[cpu], record.measure_profile("default", cpu)
    tolerance = tolerance_between(recorded, measured)
    assert record.regressions(recorded, measured, tolerance) == [], IF_MEANT


def test_small_meets_its_targets_on_the_m0plus():
    verify = record.load()["cores"]["cortex-m0plus"]["small"]["verify"]
    targets = targets_for(PROFILES["small"], "cortex-m0plus")
    assert verify["cycles"] <= targets.cycles["verify"]
    assert verify["flash"] <= targets.flash["verify"]


def test_cores_page_shows_the_record():
    assert cores.PAGE.read_text("utf-8") == cores.page(record.load()), STALE


@pytest.mark.parametrize("key", ["cycles", "stack", "flash"])
def test_guard_sees_a_loss_of_one(key):
    recorded = record.load()["profiles"]["default"]
    worse = deepcopy(recorded)
    worse["operations"]["verify"][key] += 1
    (line,) = record.regressions(recorded, worse)
    assert line.startswith(f"verify {key}")
    assert record.regressions(worse, recorded) == []


@pytest.mark.parametrize("name", ["keygen", "sign", "verify", "x25519"])
def test_default_profile_beats_every_published_figure(name):
    recorded = record.load()["profiles"]["default"]["operations"][name]
    assert recorded["cycles"] < min(PUBLISHED[name].values())


def missed_targets(report, targets):
    figures = {"common": {"flash": report["flash"]}} | report["operations"]
    return [
        f"{name} {kind}"
        for kind, bounds in vars(targets).items()
        for name, most in bounds.items()
        if figures[name][kind] > most
    ]


@pytest.mark.parametrize("name", PROFILES)
def test_every_target_is_met(name):
    recorded, targets = record.load()["profiles"][name], targets_for(PROFILES[name])
    assert missed_targets(recorded, targets) == []
    recorded["operations"]["sign"]["cycles"] = targets.cycles["sign"] + 1
    assert missed_targets(recorded, targets) == ["sign cycles"]


@pytest.mark.parametrize("name", ["default", "cacheless"])
def test_every_target_on_the_chip_is_met(name):
    recorded = record.load()["chips"][HEADLINE][name]
    targets = targets_for(PROFILES[name], chip=CHIPS[HEADLINE]).cycles
    assert targets
    assert [call for call, most in targets.items() if recorded[call]["cycles"] > most] == []


def test_the_targets_with_the_comb_in_ram_are_met():
    profile = PROFILES["cacheless"].with_options(ram_table=True)
    targets = targets_for(profile, chip=CHIPS[HEADLINE]).cycles
    recorded = record.load()["ram_table"]["cacheless"]
    assert targets
    assert [call for call, most in targets.items() if recorded[call][HEADLINE] > most] == []


def test_the_sodium_port_meets_its_target_and_beats_libsodium():
    recorded, measured = record.load(), libsodium.measure_port(samples=1)
    assert record.worse(recorded["sodium_port"], measured, OTHER_COMPILER_TOLERANCE) == [], IF_MEANT
    ours, theirs = recorded["sodium_port"], recorded["libsodium"]["operations"]
    assert [x for x, most in libsodium.MOST_CYCLES.items() if ours[x]["cycles"] > most] == []
    assert [x for x in ours if ours[x]["cycles"] >= theirs[x]["cycles"]] == []
    assert libsodium.PAGE.read_text("utf-8") == libsodium.page(recorded), STALE


def test_mcuboot_page_shows_the_record():
    assert record.boot.PAGE.read_text("utf-8") == record.boot.page(record.load()), STALE


def test_ram_guide_shows_the_record():
    assert ram.PAGE.read_text("utf-8") == ram.page(record.load()), STALE


def test_page_shows_the_record():
    assert record.PAGE.read_text("utf-8") == record.page(record.load()), STALE


def test_readme_shows_the_record():
    assert record.README.read_text("utf-8") == record.readme(record.load()), STALE


def test_c_reference_shows_the_record():
    shown = record.C_REFERENCE.read_text("utf-8")
    assert shown == record.c_reference(record.load()), STALE
    assert [x for x in CALLS if len(re.findall(rf"(?m)^\| `{x}` +\| +\d", shown)) != 1] == [], STALE


def test_hostile_inputs_are_slower_than_honest_ones():
    recorded = record.load()
    honest = recorded["profiles"]["default"]["operations"]["verify"]["cycles"]
    equation = recorded["calls"]["default"]["equation"]
    assert 1.25 * honest < equation["cycles"] <= equation["envelope"]
