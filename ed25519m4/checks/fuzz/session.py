"""Compares open backends with the oracles, one case at a time."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import replace
from itertools import groupby

from ed25519m4.backends import Backend, open_backend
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
from ed25519m4.errors import EmulationError, MissingCallError

HANG_SECONDS = 10.0
LONG_HANG_SECONDS = 120.0  # for long inputs
_REFERENCE = "the reference"


class Session:
    """Backends that run one build. It is a context manager."""

    def __init__(self, backends: Sequence[str], build: Build) -> None:
        self.build = build
        self.called: set[str] = set()  # the functions whose results have been compared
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
        self.tracer = self.unicorn and Tracer(self.unicorn.machine)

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
        """The backends that are to run a case."""
        operation = OPERATIONS[case.operation]
        return [
            name
            for name, backend in self.backends.items()
            if name in operation.backends
            and (name, case.operation) not in self._impossible
            and (backend.is_ours or operation.is_standard(**case.inputs))
        ]

    def _compare(self, case: Case) -> Iterator[tuple[Case, Mismatch | None]]:
        if self.unicorn and self.build.elf:
            if (inputs := OPERATIONS[case.operation].fit(self.unicorn.has, case.inputs)) is None:
                return
            case = replace(case, inputs=inputs)
        if not (names := self._names(case)):
            return
        oracle, expected = self._expected(case)
        for name in names if oracle != _REFERENCE else [x for x in names if x != "reference"]:
            caller = Caller(self.backends[name], case.placement)
            try:
                got = _observe(caller, case)
            except MissingCallError:
                self._impossible.add((name, case.operation))
                continue
            self.called |= caller.called
            if not caller.backend.is_ours:
                got, expected = _as_any_library(got), _as_any_library(expected)
            # A kernel in C keeps no tally. From assembly, 0 would fail the protected calls.
            right = {**expected, "tally": 0} if got.get("tally") == 0 else expected
            found = Mismatch(case, name, self.build, oracle, right, got)
            yield case, None if got == right else found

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
                for case in group:
                    yield from self._compare(case)

    def mismatch(self, cases: Iterable[Case]) -> Mismatch | None:
        """The first, if there is one."""
        with closing(self.comparisons(cases)) as comparisons:
            return next((found for _, found in comparisons if found), None)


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
