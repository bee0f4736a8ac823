"""Faults that a sample all but never meets, and that most often gain."""

from fnmatch import fnmatchcase

from ed25519m4.checks.glitch.faults import Fault
from ed25519m4.checks.glitch.rig import Rig
from ed25519m4.checks.glitch.subject import Subject

FEW_VISITS = 8
NEAR_BITS = range(1, 13)  # a higher one takes sp or a return address out of its memory


def gains_of(subject, scenario, faults):
    rig = Rig(subject.program)
    rig.load(scenario.steps)
    return scenario.gains(rig, rig.inject(faults, subject.most_bytes), subject.most_bytes)


def near_gains(build, case, functions="*", kinds=("return",)):
    """`case` is CALL/SCENARIO. It tries each near bit, or each skip, at every visit of code that
    runs a few times, and at the first two and the last of any other.

    The comb and the ladder start from the identity, where a fault can leave a valid point.
    """
    call, name = case.split("/")
    subject = Subject(build, call)
    ((scenario, sites),) = subject.survey(
        [subject.scenarios[name]],
        kinds,
        lambda *names: any(fnmatchcase(x, functions) for x in names),
    )
    faults = [
        Fault(site.address, visit, way.kind, way.result, number)
        for site in sites
        for visit in (
            (1, 2, site.visits) if site.visits > FEW_VISITS else range(1, site.visits + 1)
        )
        for way in site.ways
        for number in (NEAR_BITS if way.bits else [way.number])
    ]
    assert faults
    return gains_of(subject, scenario, faults)
