"""Runs rounds of cases on an executor, and gathers what they find."""

import itertools
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from ed25519m4.backends import BACKENDS, BOARD
from ed25519m4.backends.board import BoardBackend
from ed25519m4.build import Build
from ed25519m4.campaigns import InThisThread, check_jobs, kept, new_run, results
from ed25519m4.checks.fuzz.cases import UNFIT, Case, Mismatch, generate, load, with_code
from ed25519m4.checks.fuzz.coverage import Coverage, coverage
from ed25519m4.checks.fuzz.operations import OPERATIONS
from ed25519m4.checks.fuzz.session import BoardSession, Session
from ed25519m4.checks.fuzz.shrink import shrink
from ed25519m4.errors import BoardError, Error, MissingCallError, NoRoomError
from ed25519m4.export import is_amalgamated

LONG_EVERY = 32  # one round in so many has the long operations, starting with the first
TRACED_EVERY = 16  # the same, for finding unaligned accesses once the coverage is complete
CHECKED_EVERY = 4  # the same, for running the short ones on the checking build too
BOARD_CASES = 512  # the fewest in a round on a board, so that its batches are full


@dataclass(frozen=True)
class Campaign:
    """What to fuzz. The seed and a round's number fix that round's cases."""

    backends: tuple[str, ...] = ("host", "unicorn")
    build: Build = field(default_factory=Build)
    seed: int = 0
    operations: tuple[str, ...] = tuple(OPERATIONS)
    checked: bool = False  # whether the backends also run the checking build
    board: BoardBackend | None = None  # if it is the one backend

    @classmethod
    def on(
        cls, board: BoardBackend, seed: int = 0, operations: Iterable[str] = OPERATIONS
    ) -> "Campaign":
        """For an open board."""
        return cls((BOARD,), board.build, seed, tuple(operations), board=board)

    def __post_init__(self) -> None:
        if not self.backends:
            raise Error("a campaign needs a backend")
        for name in self.operations:
            if name not in OPERATIONS:
                raise Error(f"there is no operation {name!r}: choose from {', '.join(OPERATIONS)}")
        holders = {backend for name in self.operations for backend in OPERATIONS[name].backends}
        if self.operations and set(self.backends) <= set(BACKENDS) - holders:
            raise Error(f"these operations run only on {', '.join(sorted(holders))}")

    def cases(self, round_number: int) -> Iterator[Case]:
        seed = f"{self.seed}/{round_number}"
        operations = [OPERATIONS[name] for name in self.operations]
        usual = sum(x.cases for x in operations if not x.long)
        times = -(-BOARD_CASES // usual) if self.board and usual else 1
        for x in operations:
            if round_number % LONG_EVERY == 0 or not x.long:
                yield from generate(
                    x.name, self.build.profile, seed, x.cases * (1 if x.long else times)
                )


@dataclass
class Report:
    """What has been found so far."""

    comparisons: Counter[str] = field(default_factory=Counter)
    mismatches: dict[str, Mismatch] = field(default_factory=dict)  # by operation
    coverage: Coverage | None = None  # if every short operation runs on `unicorn`
    called: set[str] = field(default_factory=set)  # the functions that were compared
    too_large: set[str] = field(default_factory=set)  # as a session has them
    seconds: float = 0.0
    interrupted: bool = False


def can_be_checked(build: Build) -> bool:
    """Whether a checking build can be made beside it, which takes the sources apart."""
    return not (build.is_checked or build.elf or (build.source and is_amalgamated(build.source)))


def _session(backends: Sequence[str], build: Build, board: BoardBackend | None) -> Session:
    return BoardSession(board) if board else Session(backends, build)


class _Worker:
    """What a thread keeps between rounds, because opening a backend takes longer than one."""

    def __init__(self, campaign: Campaign) -> None:
        self.session = _session(campaign.backends, campaign.build, campaign.board)
        # Except on Linux, the host's library runs in this process, which a contract could end.
        unfit = ("reference",) if sys.platform == "linux" else ("reference", "host")
        wanted = campaign.checked and can_be_checked(campaign.build)
        names = [name for name in campaign.backends if wanted and name not in unfit]
        self.checking = Session(names, campaign.build.checked())
        self.checking.is_tracing = False


def _compare(session: Session, cases: Iterable[Case], report: Report) -> None:
    with closing(session.comparisons(cases)) as comparisons:
        for case, mismatch in comparisons:
            report.comparisons[case.operation] += 1
            if mismatch:
                report.mismatches[case.operation] = mismatch
                return


def _round(campaign: Campaign, run: object, number: int, wants_coverage: bool) -> Report:
    worker, report = kept(run, lambda: _Worker(campaign)), Report()
    session = worker.session
    session.is_tracing = wants_coverage or number % TRACED_EVERY == 0
    _compare(session, campaign.cases(number), report)
    if worker.checking.backends and number % CHECKED_EVERY == 0 and not report.mismatches:
        short = (case for case in campaign.cases(number) if not OPERATIONS[case.operation].long)
        _compare(worker.checking, short, report)
    if wants_coverage and session.unicorn and session.tracer:
        report.coverage = coverage(session.unicorn.image, session.tracer)
    report.called, report.too_large = {*session.called}, {*session.too_large}
    return report


def _shrunk(mismatch: Mismatch, board: BoardBackend | None) -> Mismatch:
    with _session([mismatch.backend], mismatch.build, board) as session:
        return shrink(session, mismatch)


def fuzz(
    campaign: Campaign,
    *,
    seconds: float | None = None,
    rounds: int | None = None,
    executor: Executor | None = None,
    jobs: int = 1,
    progress: Callable[[Report], object] = lambda report: None,
) -> Report:
    """Runs until either limit, the first round with a mismatch, or Ctrl-C, and then shrinks.

    It has work for `jobs` workers on the executor. The clock starts once the library is built.
    """
    check_jobs(jobs)
    report, run = Report(), new_run()
    if campaign.board:
        executor, jobs = InThisThread(), 1

    def batches() -> Iterator[tuple[Campaign, object, int, bool]]:
        for number in itertools.count() if rounds is None else range(rounds):
            if report.mismatches or (seconds is not None and report.seconds >= seconds):
                return
            # A user's image may have code that none of its calls reach, so tracing has a limit.
            is_early = number < LONG_EVERY or not campaign.build.elf
            yield (
                campaign,
                run,
                number,
                is_early and bool(report.coverage and not report.coverage.complete),
            )

    with nullcontext(executor) if executor else ThreadPoolExecutor(jobs) as executor:
        try:
            idle = replace(campaign, operations=())
            whole = all(x.long or x.name in campaign.operations for x in OPERATIONS.values())
            report.coverage = executor.submit(_round, idle, run, 0, whole).result().coverage
            start = time.monotonic()
            with results(executor, jobs, _round, batches()) as finished:
                for part in finished:
                    _merge(report, part)
                    report.seconds = time.monotonic() - start
                    progress(report)
            if report.too_large and not report.comparisons:
                raise NoRoomError("too little RAM for these operations: try --profile small")
            if not report.comparisons:
                raise Error("nothing was compared: choose other operations, or another backend")
            for operation, mismatch in report.mismatches.items():
                report.mismatches[operation] = executor.submit(
                    _shrunk, mismatch, campaign.board
                ).result()
        except KeyboardInterrupt:
            report.interrupted = True
    return report


def _merge(total: Report, part: Report) -> None:
    total.comparisons += part.comparisons
    total.called |= part.called
    total.too_large |= part.too_large
    total.mismatches = part.mismatches | total.mismatches
    if total.coverage and part.coverage:
        total.coverage |= part.coverage


def replay(
    path: Path,
    source: Path | None = None,
    elf: Path | None = None,
    board: BoardBackend | None = None,
) -> Mismatch | None:
    """Runs a saved case again: on its own sources as they are now, on `source` or `elf`, or on an
    open board."""
    case, backend, build = load(path)
    if backend == BOARD and not (board or elf):
        raise Error(f"{path} was found on a board: give --board HOST:PORT")
    with _session(["unicorn" if elf else backend], with_code(build, source, elf), board) as session:
        try:
            found = list(session.comparisons([case]))
            if session.too_large:
                raise NoRoomError("the board has too little RAM for it")
            if not found and (board or backend != "reference"):
                raise MissingCallError("the image lacks one of its calls")
            return next((mismatch for _, mismatch in found), None)
        except BoardError:
            raise
        except UNFIT as error:
            raise Error(f"{path} does not fit {case.operation}: {error}") from None
