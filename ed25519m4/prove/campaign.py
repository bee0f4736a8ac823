"""Runs the proofs that an image needs, on workers, and gathers their outcomes."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from copy import copy
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import islice

from ed25519m4.backends.declarations import declarations
from ed25519m4.build import Build
from ed25519m4.build.image import Firmware
from ed25519m4.campaigns import results
from ed25519m4.errors import Error
from ed25519m4.fuzz.assembly import instructions
from ed25519m4.listing.lines import function_name, line_table
from ed25519m4.profiles import Profile
from ed25519m4.prove.code import Code
from ed25519m4.prove.failure import NotProvedError, current_address
from ed25519m4.prove.plan import Proof, all_proofs
from ed25519m4.prove.wrappers import wrapper_sources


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
    code, start = copy(code), time.thread_time()
    code.visited, code.deadline = set(), start + seconds
    current_address.set(code.symbols[routine])
    failed, address, guesses = None, 0, []
    try:
        all_proofs(profile)[routine].prove(code)
    except NotProvedError as failure:
        failed, address = failure.claim, failure.address
        guesses = [*islice(failure.guesses, int(guess))]
    taken = time.thread_time() - start
    return Outcome(routine, taken, frozenset(code.visited), failed, address, guesses)


class Subject:
    """A build's image, which is the one that the fuzzer runs, and the proofs that apply to it."""

    def __init__(self, build: Build) -> None:
        self.build, firmware = build, Firmware.of(build)
        self.image = firmware.link([*declarations(build.source).functions])
        # The image tells, since options.h can ask for that build too. Its kernels would pass for C.
        if "em4_contract_broken" in self.image.symbols:
            raise Error("the checking build is never shipped: prove it without ED25519M4_CHECKED")
        self.code = Code.of(self.image, wrapper_sources(build))
        self.assembly = instructions(self.image)

    def _is_c(self, address: int) -> bool:
        """Nothing else is spared its proof: not code that is written as data, or has no lines."""
        return any(address in addresses for addresses, _ in line_table(self.image.path, ".c"))

    def proofs(self, patterns: Iterable[str] = ()) -> list[Proof]:
        """Those of the routines in assembly whose names match, and of all that they assume."""
        symbols = self.code.symbols
        starts = {symbols.get(function_name(self.image, x.address)) for x in self.assembly}
        present = [x for x in all_proofs(self.build.profile).values() if x.routine in symbols]
        chosen = [x for x in present if (at := symbols[x.routine]) in starts or not self._is_c(at)]
        if not chosen:
            raise Error(f"this build for {self.build.cpu} has no assembly kernel, only C")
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
        others = (x.address for x in subject.assembly if x.address not in visited)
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
