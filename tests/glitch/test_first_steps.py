"""The comb and the ladder start from the identity, where a fault can leave a valid point.

A sample of visits all but never meets those few steps, so these tests try each of them.
"""

import pytest
from chosen_faults import gains_of, near_gains

from ed25519m4.build import Build
from ed25519m4.checks.glitch.faults import Fault
from ed25519m4.checks.glitch.subject import Subject
from ed25519m4.profiles import PROFILES

CALLS = {"x25519_protected": "other-entropy", "keygen_protected": "any-seed"}


def gains_from_stale_returns(build, call):
    """Keeps each routine from saving its return address, at each of its first 40 calls."""
    subject = Subject(build, call)
    ((scenario, sites),) = subject.survey(
        [subject.scenarios[CALLS[call]]], ["skip"], lambda name, _: "accumulator" in name
    )
    saves = [
        x for x in sites if subject.image.instruction_at(x.address).text().startswith("str lr, [sp")
    ]
    faults = [
        Fault(x.address, visit, "skip", number=1)
        for x in saves
        for visit in range(1, min(x.visits, 40))
    ]
    assert len(faults) >= 39
    return gains_of(subject, scenario, faults)


@pytest.mark.parametrize("profile", ["default", "small"])
@pytest.mark.parametrize("call", CALLS)
def test_a_stale_return_gains_nothing(call, profile):
    assert gains_from_stale_returns(Build(PROFILES[profile]), call) == {}


@pytest.mark.parametrize("profile", ["default", "small"])
@pytest.mark.parametrize("call", CALLS)
def test_a_wrong_bit_in_a_return_address_gains_nothing(call, profile):
    assert near_gains(Build(PROFILES[profile]), f"{call}/{CALLS[call]}", "*/armv7em/*") == {}


def test_a_stale_return_would_gain_if_the_old_address_stayed(planted):
    source, _ = planted("src/kernels/armv7em/spill.inc", "    SPILL   r11, 11\n", "")
    for call in CALLS:
        assert gains_from_stale_returns(Build(PROFILES["small"], source=source), call)
