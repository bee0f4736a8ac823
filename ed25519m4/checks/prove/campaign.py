"""Runs the proofs that an image needs, on workers, and gathers their outcomes."""

import gc
import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from copy import copy
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import islice

from ed25519m4.backends.unicorn import image_of
from ed25519m4.build import Build
from ed25519m4.campaigns import results
from ed25519m4.checks.prove.code import Code
from ed25519m4.checks.prove.failure import NotProvedError, current_address
from ed25519m4.checks.prove.plan import Proof, all_proofs
from ed25519m4.checks.prove.proofs.arithmetic import LIMB_ROUTINES
from ed25519m4.checks.prove.wrappers import wrapper_sources
from ed25519m4.errors import Error
from ed25519m4.export import is_amalgamated
from ed25519m4.image.description import assembly_addresses, description_of
from ed25519m4.image.lines import function_name, source_line
from ed25519m4.profiles import BUILD_SWITCHES, Profile


@dataclass(frozen=True)
class Outcome:
    """`failed` is the claim that could not be proved, and `address` the instruction to blame."""

    routine: str
    seconds: float
    visited: frozenset[int]
    failed: str | None = None
    address: int = 0
    guesses: Sequence[Mapping[str, int]] = ()


def attempt(
    code: Code, profile: Profile, routine: str, seconds: float = math.inf, guess: bool = False
) -> Outcome:
    """One proof, by itself. With `guess`, a failure comes with the solver's counterexample."""
    gc.set_threshold(100_000)  # collecting at Python's own pace takes a third of a proof's time
    code, start = copy(code), time.thread_time()
    code.visited, code.deadline = set(), start + seconds
    current_address.set(code.symbols[routine])
    failed, address, guesses = None, 0, []
    try:
        all_proofs(profile)[routine].prove(code)
    except NotProvedError as failure:
        failed, address = failure.claim, failure.address
        guesses = [*islice(failure.guesses, int(guess))]
    if (taken := time.thread_time() - start) > 1:
        gc.collect()  # a long proof leaves hundreds of megabytes in cycles
    return Outcome(routine, taken, frozenset(code.visited), failed, address, guesses)


class NothingToProveError(Error):
    """The image has no kernel in assembly."""


class Subject:
    """An image, and the proofs that apply to it."""

    def __init__(self, build: Build) -> None:
        self.build, self.image = build, image_of(build)
        self._description = description_of(self.image)
        if not self._description.is_ours:
            raise Error("the proofs are about this library's own assembly, which the image lacks")
        if self._description.options["ED25519M4_CHECKED"]:
            raise Error("the checking build is never shipped: prove it without ED25519M4_CHECKED")
        self.code = Code.of(self.image, wrapper_sources(self._with_contracts()))
        with_proofs = all_proofs(build.profile).keys() & self.code.symbols.keys()
        self.assembly = assembly_addresses(self.image, with_proofs.difference(self.in_c))

    def _with_contracts(self) -> Build:
        """A linked image and an amalgamation are held to those of the installed library."""
        build, options = self.build, self._description.options
        if not (build.elf or (build.source and is_amalgamated(build.source))):
            return build
        switches = tuple(f"{x.macro}={options[x.macro]}" for x in BUILD_SWITCHES)
        return Build(build.profile, None, build.compiler, cpu=build.cpu, defines=switches)

    def line(self, address: int) -> str:
        return source_line(self.image, address)

    @property
    def in_c(self) -> list[str]:
        """The routines that are spared their proofs, as the library's own C says that it has them.

        Nothing else is: not a file that a compiler wrote, nor code that is written as data.
        """
        description, proofs = self._description, all_proofs(self.build.profile)
        limbs = () if description.options["EM4_LIMBS_FROM"] else LIMB_ROUTINES
        spared = (description.c_kernels | {*limbs}) - description.assembly
        return [name for name in proofs if name in spared and name in self.code.symbols]

    def proofs(self, patterns: Iterable[str] = ()) -> list[Proof]:
        """Those of the routines in assembly whose names match, and of all that they assume."""
        symbols, in_c = self.code.symbols, self.in_c
        present = [x for x in all_proofs(self.build.profile).values() if x.routine in symbols]
        if not (chosen := [x for x in present if x.routine not in in_c]):
            raise NothingToProveError(
                f"this build for {self.build.cpu} has no assembly kernel, only C"
            )
        for pattern in (patterns := [*patterns]):
            if not any(fnmatchcase(x.routine, pattern) for x in chosen):
                names = ", ".join(x.routine for x in chosen)
                raise Error(f"no routine with a proof matches {pattern!r}: this build has {names}")
        chosen = [x for x in chosen if any(fnmatchcase(x.routine, y) for y in patterns or "*")]
        needed = {name for x in chosen for name in (x.routine, *x.assumes)}
        return [x for x in present if x.routine in needed]


@dataclass
class Report:
    proofs: list[Proof]
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    interrupted: bool = False

    @property
    def failures(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes.values() if outcome.failed]

    def unmet(self, proof: Proof) -> list[str]:
        """The routines whose contracts the proof assumes, and which are not proved."""
        return [
            x.routine for x in self.proofs if x.routine in proof.assumes and not self.is_proved(x)
        ]

    def is_proved(self, proof: Proof) -> bool:
        outcome = self.outcomes.get(proof.routine)
        return outcome is not None and not outcome.failed and not self.unmet(proof)

    def unvisited(self, subject: Subject) -> dict[str, int]:
        """By function, how many instructions of the assembly no successful proof has run."""
        proved = (self.outcomes[x.routine].visited for x in self.proofs if self.is_proved(x))
        visited = frozenset().union(*proved)
        others = (address for address in subject.assembly if address not in visited)
        return Counter(function_name(subject.image, address) for address in others)


def prove(
    subject: Subject,
    proofs: list[Proof],
    executor: Executor,
    jobs: int = 1,
    seconds: float = math.inf,
    on_each: Callable[[], object] = lambda: None,
) -> Report:
    """Ctrl-C gives the report so far."""
    report = Report(proofs)
    batches = ((subject.code, subject.build.profile, x.routine, seconds) for x in proofs)
    try:
        with results(executor, jobs, attempt, batches) as outcomes:
            for outcome in outcomes:
                report.outcomes[outcome.routine] = outcome
                on_each()
    except KeyboardInterrupt:
        return replace(report, interrupted=True)
    return report
