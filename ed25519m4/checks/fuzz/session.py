"""Compares open backends with the oracles, one case at a time."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import groupby

from ed25519m4.backends import BOARD, Backend, open_backend
from ed25519m4.backends.board import BoardBackend
from ed25519m4.backends.emulated import EmulatedBackend
from ed25519m4.backends.reference import ReferenceBackend
from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.build import Build
from ed25519m4.calls.caller import Caller, StrayWriteError
from ed25519m4.checks.fuzz.cases import Case, Mismatch
from ed25519m4.checks.fuzz.operations import OPERATIONS
from ed25519m4.checks.fuzz.operations.base import Operation, Outputs
from ed25519m4.checks.fuzz.sodium_release import may_judge
from ed25519m4.checks.trace import Tracer
from ed25519m4.errors import EmulationError, MissingCallError, NoRoomError

HANG_SECONDS = 10.0
LONG_HANG_SECONDS = 120.0  # for long inputs
_REFERENCE = "the reference"


class Session:
    """Backends that run one build. It is a context manager."""

    def __init__(self, backends: Sequence[str], build: Build) -> None:
        self.build = build
        self.called: set[str] = set()  # the functions whose results have been compared
        self.too_large: set[str] = set()  # the operations with a case that a board has no room for
        self.is_tracing = True  # it finds unaligned accesses and counts coverage, but is slower
        self._reference = ReferenceBackend(build.profile)
        self._impossible: set[tuple[str, str]] = set()  # backends that lack an operation's calls
        with ExitStack() as opened:
            self.backends = {
                name: opened.enter_context(open_backend(name, **vars(build))) for name in backends
            }
            self._opened = opened.pop_all()
        for backend in self.backends.values():
            if isinstance(backend, EmulatedBackend):
                backend.timeout = HANG_SECONDS
        unicorn = self.backends.get("unicorn")
        self.unicorn = unicorn if isinstance(unicorn, UnicornBackend) else None
        self.tracer = Tracer(self.unicorn.machine) if self.unicorn else None

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *exception: object) -> None:
        self._opened.close()

    def _expected(self, case: Case) -> tuple[str, Outputs]:
        operation = OPERATIONS[case.operation]
        expect = operation.expect if may_judge(operation) else None
        if expect and (expected := expect(**case.inputs)) is not None:
            return operation.oracle, expected
        return _REFERENCE, operation.run(Caller(self._reference), **case.inputs)

    def _names(self, case: Case) -> list[str]:
        """The backends that are to run a case. A board runs what QEMU's boards do."""
        operation = OPERATIONS[case.operation]
        return [
            name
            for name, backend in self.backends.items()
            if ("qemu-system" if name == BOARD else name) in operation.backends
            and (name, case.operation) not in self._impossible
            and (backend.is_ours or operation.is_standard(**case.inputs))
        ]

    def _fitted(self, case: Case) -> Case | None:
        """The nearest case that the backends can run."""
        for backend in self.backends.values() if self.build.elf else ():
            if (inputs := OPERATIONS[case.operation].fit(backend.has, case.inputs)) is None:
                return None
            case = replace(case, inputs=inputs)
        return case if self._names(case) else None

    def _run(self, case: Case, backend: Backend) -> Outputs | None:
        """None if the backend cannot run it."""
        caller = Caller(backend, case.placement)
        try:
            got = _observe(caller, case)
        except MissingCallError:
            self._impossible.add((backend.name, case.operation))
            return None
        except NoRoomError:
            self.too_large.add(case.operation)
            return None
        self.called |= caller.called
        return got

    def _mismatch(
        self, case: Case, name: str, oracle: str, expected: Outputs, got: Outputs
    ) -> Mismatch | None:
        if not self.backends[name].is_ours:
            got, expected = _as_any_library(got), _as_any_library(expected)
        # A kernel in C keeps no tally. From assembly, 0 would fail the protected calls.
        right = {**expected, "tally": 0} if got.get("tally") == 0 else expected
        return None if got == right else Mismatch(case, name, self.build, oracle, right, got)

    def _compare(self, case: Case) -> Iterator[tuple[Case, Mismatch | None]]:
        oracle, expected = self._expected(case)
        for name in self._names(case):
            if name == "reference" and oracle == _REFERENCE:
                continue
            if (got := self._run(case, self.backends[name])) is not None:
                yield case, self._mismatch(case, name, oracle, expected, got)

    def comparisons(
        self, cases: Iterable[Case]
    ) -> Generator[tuple[Case, Mismatch | None], None, None]:
        """One item for each case and backend, but none where an image lacks a call of the case.

        The reference is not compared with itself.
        """
        for is_long, group in groupby(cases, lambda case: OPERATIONS[case.operation].long):
            # A long input runs no instruction that a short one does not, and tracing it is slow.
            tracer = self.tracer if self.is_tracing and not is_long else None
            with tracer.tracing() if tracer else nullcontext():
                for case in filter(None, map(self._fitted, group)):
                    yield from self._compare(case)

    def mismatch(self, cases: Iterable[Case]) -> Mismatch | None:
        """The first, if there is one."""
        with closing(self.comparisons(cases)) as comparisons:
            return next((found for _, found in comparisons if found), None)


class BoardSession(Session):
    """An open board, which it leaves open. The cases run side by side, to share round trips."""

    def __init__(self, board: BoardBackend) -> None:
        super().__init__((), board.build)
        self.backends[BOARD] = self._board = board

    def comparisons(
        self, cases: Iterable[Case]
    ) -> Generator[tuple[Case, Mismatch | None], None, None]:
        fitted = list(filter(None, map(self._fitted, cases)))
        for index, got in self._board.together(partial(self._run, case) for case in fitted):
            if got is not None:
                case = fitted[index]
                found = self._mismatch(case, BOARD, *self._expected(case), got)
                yield case, found and replace(found, reach=self._board.reach)


@contextmanager
def _time_for(operation: Operation, backend: Backend) -> Iterator[None]:
    if not (operation.long and isinstance(backend, EmulatedBackend)):
        yield
        return
    usual, backend.timeout = backend.timeout, LONG_HANG_SECONDS
    try:
        yield
    finally:
        backend.timeout = usual


def _observe(caller: Caller, case: Case) -> Outputs:
    operation = OPERATIONS[case.operation]
    try:
        with _time_for(operation, caller.backend):
            outputs: Outputs = operation.run(caller, **case.inputs)
            return outputs
    except (EmulationError, StrayWriteError) as error:
        return {"failure": str(error)}


def _as_any_library(outputs: Outputs) -> Outputs:
    """Another library has its own key pair and its own errors, and may leave anything after one."""
    if outputs.get("status"):
        return {"status": "an error"}
    return {name: value for name, value in outputs.items() if name != "key"}
