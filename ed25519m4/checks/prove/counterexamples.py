"""Looks for an input on which a routine that was not proved really goes wrong.

The solver sees less than the truth, so its answers are only guesses. Each is run on the emulator,
as the fuzzer would run it, and counts only if the result differs from the oracle's.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ed25519m4.build.cpus import CPUS
from ed25519m4.checks.fuzz import OPERATIONS, Case, Mismatch
from ed25519m4.checks.fuzz.cases import UNFIT, generate
from ed25519m4.checks.fuzz.session import Session
from ed25519m4.checks.prove.campaign import Report, Subject, attempt
from ed25519m4.checks.prove.plan import Proof

_SECONDS = 2.0  # the proofs that lead to a guess take far less
_SMALLEST_COUNTS = {"times": 1, "count": 1}


class Counterexample(NamedTuple):
    found_by: str
    mismatch: Mismatch


def _candidates(subject: Subject, proof: Proof) -> Iterator[tuple[str, Case]]:
    """The fuzzer's come first, since most faults are common and the solver takes seconds."""
    operation, profile = proof.fuzzed_as, subject.build.profile
    cases = [*generate(operation, profile, 0, OPERATIONS[operation].cases)]
    for case in cases:
        yield "one round of the fuzzer", case
    for guess in attempt(subject.code, profile, proof.routine, _SECONDS, guess=True).guesses:
        inputs = {**_SMALLEST_COUNTS, **guess}
        yield "the solver", Case(operation, {name: inputs[name] for name in cases[0].inputs})


def _first(session: Session, subject: Subject, proof: Proof) -> Counterexample | None:
    for source, case in _candidates(subject, proof) if proof.fuzzed_as else ():
        with suppress(*UNFIT):  # a routine may take a wider range than the kernel that calls it
            if mismatch := session.mismatch([case]):
                return Counterexample(source, mismatch)
    return None


def counterexamples(subject: Subject, report: Report) -> dict[str, Counterexample]:
    """By routine, for those failures for which one is found."""
    if not report.failures or not CPUS[subject.build.cpu].unicorn:
        return {}
    proofs = {proof.routine: proof for proof in report.proofs}
    with Session(["unicorn"], subject.build) as session:
        found = {x.routine: _first(session, subject, proofs[x.routine]) for x in report.failures}
    return {routine: example for routine, example in found.items() if example}
