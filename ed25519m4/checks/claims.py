"""Runs every check on one image, with a row of results for each claim of the README."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from pathlib import Path

from ed25519m4.backends.board import BoardBackend
from ed25519m4.backends.boot_rom import needs_boot_rom
from ed25519m4.backends.unicorn import UnicornBackend, image_of
from ed25519m4.build import Build
from ed25519m4.calls.table import CALLS
from ed25519m4.checks import fuzz
from ed25519m4.checks.glitch import campaign as faults
from ed25519m4.checks.glitch.targets import TARGETS as GLITCH_TARGETS
from ed25519m4.checks.glitch.targets import protected_targets
from ed25519m4.checks.leakage import constant_time, counts
from ed25519m4.checks.leakage.targets import TARGETS
from ed25519m4.errors import Error
from ed25519m4.image.description import description_of, has_function
from ed25519m4.prerequisites import require_extra

# What one run spends. The commands of the single checks go as far as they are asked to.
FUZZ_SECONDS = 10.0
PROOF_SECONDS = 300.0  # for each routine
GLITCH_SECONDS_A_CALL, MOST_GLITCH_SECONDS = 10.0, 40.0
TRACES, FEWEST_TRACES = 2048, 512
SAMPLES = 1 << 31  # in all the traces of a call; a slow core gets fewer traces


class Result(Enum):
    PASSED = "passed"
    FAILED = "FAILED"
    NOT_RUN = "COULD NOT RUN"
    NOT_APPLICABLE = "does not apply"


@dataclass(frozen=True)
class Row:
    """`summary` says what was done, or why nothing was. `command` goes further, or shows more."""

    claim: str
    command: str
    result: Result
    summary: str
    findings: list[str] = field(default_factory=list)


_Outcome = tuple[Result, str, list[str]]
_Starting = Callable[[str], object]  # is told of each claim before its check runs


def _judged(summary: str, findings: list[str], gaps: Sequence[str] = ()) -> _Outcome:
    """Each of the `gaps` says why a part of the check could not run."""
    result = Result.FAILED if findings else Result.NOT_RUN if gaps else Result.PASSED
    return result, "; ".join(filter(None, dict.fromkeys([summary, *gaps]))), findings


def _gaps(wanted: Iterable[str], checked: Container[str]) -> list[str]:
    names = ", ".join(name for name in wanted if name not in checked)
    return [f"the image lacks calls that go with {names}"] if names else []


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _unless_interrupted(is_interrupted: bool) -> None:
    if is_interrupted:
        raise KeyboardInterrupt


def _row(claim: str, command: str, check: Callable[[], _Outcome], starting: _Starting) -> Row:
    starting(claim)
    try:
        return Row(claim, command, *check())
    except Error as error:
        return Row(claim, command, Result.NOT_RUN, str(error))


class Claims:
    """Mismatches are saved in the folder `cases`."""

    def __init__(self, build: Build, executor: Executor, jobs: int, seed: int, cases: Path) -> None:
        self._build, self._seed, self._cases = build, seed, cases
        self._executor, self._jobs = executor, jobs
        self._image = image_of(build)
        self._description = description_of(self._image)
        self.calls = [x.function for x in CALLS.values() if has_function(self._image, x.function)]
        self._protected = [name for name in self.calls if name.endswith("_protected")]
        if "ed25519m4_sign_final" not in self.calls:
            # A signer that cannot end gives no signature: it is only a part of another call.
            self._protected = [x for x in self._protected if x != "ed25519m4_sign_init_protected"]

    def _correct(self, board: BoardBackend | None = None) -> _Outcome:
        campaign = fuzz.Campaign(("unicorn",), self._build, self._seed)
        campaign = fuzz.Campaign.on(board, self._seed) if board else campaign
        report = fuzz.fuzz(campaign, seconds=FUZZ_SECONDS, executor=self._executor, jobs=self._jobs)
        _unless_interrupted(report.interrupted)
        findings = [
            f"{x.explain()}\nReplay it with: {x.replay_command(self._cases)}"
            for x in report.mismatches.values()
        ]
        gaps = [] if findings else _gaps(self.calls, report.called)  # a mismatch ends the run
        if gaps and (unfit := [x for x in CALLS if x in report.too_large - {*report.comparisons}]):
            gaps = [f"too little RAM for {', '.join(unfit)}"]
        total = _counted(report.comparisons.total(), "comparison")
        return _judged(f"{total} with libsodium or the reference", findings, gaps)

    def _proved(self) -> _Outcome:
        if not self._description.is_ours:
            return Result.NOT_APPLICABLE, "the proofs are about this library's own assembly", []
        require_extra("prove")
        from ed25519m4.checks.prove.campaign import NothingToProveError, Subject, prove

        subject = Subject(self._build)
        try:
            proofs = subject.proofs()
        except NothingToProveError:
            return Result.NOT_APPLICABLE, "the image has no kernel in assembly, only C", []
        report = prove(subject, proofs, self._executor, self._jobs, PROOF_SECONDS)
        _unless_interrupted(report.interrupted)
        findings = [
            f"{x.routine}: not proved at {subject.line(x.address)}: that {x.failed}"
            for x in report.failures
        ]
        proved = sum(map(report.is_proved, proofs))
        total, left_out = len(subject.assembly), sum(report.unvisited(subject).values())
        share = f"{total - left_out:,} of {total:,} instructions"
        if subject.in_c:
            share += f"; none for {_counted(len(subject.in_c), 'routine')} in C"
        return _judged(f"{proved} of {len(proofs)} proofs hold, over {share}", findings)

    def _constant_time(self) -> _Outcome:
        backend = UnicornBackend(self._build)
        if not (calls := constant_time.calls_of(backend)):
            return Result.NOT_APPLICABLE, "no call of the image takes a secret", []
        checker = constant_time.Checker(backend, seed=self._seed)
        verdicts = list(checker.verdicts(calls))
        unreached = sum(map(len, checker.unreached().values()))
        summary = (
            f"{_counted(len(calls), 'call')}; {_counted(unreached, 'instruction')} not reached"
        )
        if any(verdict.table_reads for verdict in verdicts):
            is_in_ram = self._build.profile.ram_table
            must = "no cache may lie before its RAM" if is_in_ram else "the data cache must be off"
            summary += f"; secrets index a table, so {must}"
        if needs_boot_rom(self._image):
            summary += "; with a stand-in for the boot ROM's memcpy"
        return _judged(summary, [f"{x.call}: {leak}" for x in verdicts for leak in x.leaks])

    def _same_counts(self, board: BoardBackend) -> _Outcome:
        if not constant_time.calls_of(board):
            return Result.NOT_APPLICABLE, "no call of the image takes a secret", []
        verdicts = list(counts.verdicts(board, seed=self._seed))
        findings = [
            f"{x.call}: from {x.least:,} to {x.most:,} counted cycles"
            for x in verdicts
            if x.result == counts.LEAKS
        ]
        gaps = [
            f"{x.call}: {x.result}" for x in verdicts if x.result not in (counts.OK, counts.LEAKS)
        ]
        summary = f"{len(verdicts)} calls and multiplies, counted by the {board.probe.counter}"
        return _judged(summary, findings, gaps)

    def _power(self) -> _Outcome:
        if not self._description.is_ours:
            return Result.NOT_APPLICABLE, "the check is of this library's own protected calls", []
        # The first call that is not a refresh is the one that makes a target protected.
        chosen = [x for x, y in TARGETS.items() if y.calls[y.takes_keypair][0] in self._protected]
        if not chosen:
            return Result.NOT_APPLICABLE, "no protected call of the image takes a secret", []
        require_extra("leakage")
        from ed25519m4.checks.leakage.campaign import Campaign, assess, trace_length

        parts: list[str] = []
        findings: list[str] = []
        gaps: list[str] = []
        for name in chosen:
            try:
                fitting = SAMPLES // trace_length(Campaign(name, self._build)) // 256 * 256
                traces = max(FEWEST_TRACES, min(TRACES, fitting))
                campaign = Campaign(name, self._build, traces, self._seed)
                result = assess(campaign, self._executor, jobs=self._jobs)
            except Error as error:
                gaps.append(str(error))
                continue
            parts.append(f"{name} {traces:,}")
            findings += (
                f"{name}: |t| is {x.t} in {' > '.join(x.stack)} ({x.line})" for x in result.peaks
            )
        return _judged(f"simulated traces: {', '.join(parts) or 'none'}", findings, gaps)

    def _faults(self) -> _Outcome:
        if not self._description.is_ours:
            return Result.NOT_APPLICABLE, "the check is of this library's own protected calls", []
        calls = protected_targets(self._image)
        checked = {function for name in calls for function in GLITCH_TARGETS[name].calls}
        gaps = _gaps(self._protected, checked)
        if not calls and gaps:
            return _judged("", [], gaps)
        if not calls:
            return Result.NOT_APPLICABLE, "the image has no protected call", []
        seconds = min(MOST_GLITCH_SECONDS, GLITCH_SECONDS_A_CALL * len(calls))
        campaign = faults.Campaign(self._build, calls, seconds=seconds, seed=self._seed)
        report = faults.glitch(campaign, self._executor, jobs=self._jobs)
        _unless_interrupted(report.interrupted)
        findings = [
            f"{call.call}: {x.line} ({x.function}): {x.gain}, with --replay {x.example}"
            for call in report.calls
            for x in call.in_source_order()
        ]
        total = _counted(report.total("faults"), "simulated fault")
        return _judged(f"{total} in {_counted(len(calls), 'call')}", findings, gaps)

    def rows(self, starting: _Starting = lambda claim: None) -> Iterator[Row]:
        """A check that cannot run gives a row that says why, and the others still run."""
        for claim, command, check in (
            ("Correct", "fuzz", self._correct),
            ("Proved", "prove", self._proved),
            ("Constant time", "leakage", self._constant_time),
            ("Power", "leakage --tvla", self._power),
            ("Faults", "glitch", self._faults),
        ):
            yield _row(claim, command, check, starting)

    def board_rows(self, board: BoardBackend, starting: _Starting) -> Iterator[Row]:
        """Counting comes first, as a fault in the fuzzing would reset the firmware's clock."""
        for claim, command, check in (
            ("Constant time, on the board", "leakage --board", self._same_counts),
            ("Correct, on the board", "fuzz --board", self._correct),
        ):
            yield _row(claim, command, partial(check, board), starting)
