"""The Thumb build on a real chip, through the GDB server of any debug probe."""

import os
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from threading import RLock
from typing import TypeVar

from ed25519m4.backends.base import Argument, Backend
from ed25519m4.backends.board.batch import Answer, Batch, Packed, Request
from ed25519m4.backends.board.gdb import RefusedError
from ed25519m4.backends.board.loads import Load, Loads
from ed25519m4.backends.board.memory import check_flash, chip_ram, free_ram, parse_ram, ram_text
from ed25519m4.backends.board.probe import Probe, end_of
from ed25519m4.backends.board.target import CODE_CACHE, DATA_CACHE, Target
from ed25519m4.backends.declarations import Function, Parameter, declarations
from ed25519m4.backends.emulated import HANG_SECONDS
from ed25519m4.backends.unicorn import image_of
from ed25519m4.build import Build
from ed25519m4.errors import (
    ArgumentError,
    BoardError,
    EmulationError,
    Error,
    MissingCallError,
    NoRoomError,
)
from ed25519m4.image.description import description_of, has_function

_Result = TypeVar("_Result")
Outcome = Answer | Error

_MOST_BATCH_BYTES = 1 << 16  # more would save few round trips, and make Ctrl-C wait
_WORD = Parameter("word", "uint32_t", False, False, 4, 0, False)


def own_request(name: str, *words: int) -> Request:
    """For a function of native/harness/probe_entries.S."""
    return Request(Function(f"probe_{name}", "void", (_WORD,) * len(words)), words)


class BoardBackend(Backend):
    """Opening it halts the chip, and closing it leaves the chip reset and running.

    The build is for the chip's own core, unless it `keeps_cpu`. A call that takes more than
    `timeout` seconds is a hang. `last` is the answer to the latest `call`, with its count.
    """

    name = "board"
    timeout = HANG_SECONDS
    last: Answer
    flash_setting = ""  # in words, if the workbench has changed it

    def __init__(
        self, build: Build, address: str, ram: str | None = None, keeps_cpu: bool = False
    ) -> None:
        given = None if ram is None else parse_ram(ram)
        self.lock, self._owner = RLock(), os.getpid()
        options = {"--board": address, "--ram": ram, "--cpu": build.cpu * keeps_cpu}
        self.reach = tuple(x for name, value in options.items() if value for x in (name, value))
        self.target = target = Target(address)
        try:
            self.build = build if keeps_cpu or build.elf else replace(build, cpu=target.cpu)
            super().__init__(self.build.profile)
            if self.profile.fpu_registers and not target.has_fpu:
                raise BoardError(f"this {target.core} has no FPU: choose a profile that needs none")
            self.image = image_of(self.build)
            self.is_ours = description_of(self.image).is_ours
            flashed = self.image if build.elf else None
            self.ram = free_ram(chip_ram(given, target.memory_map), flashed)
            if flashed:
                check_flash(target.gdb, flashed)
            self.probe = Probe(target, self.build, self.ram, flashed)
        except BaseException:
            target.release()
            raise
        self.declarations = declarations(build.source)
        self._loads = Loads(self.build, self.probe.room)
        self._close = weakref.finalize(self, _close, self.probe, self._owner)
        try:
            # The first runs fill whatever predicts branches.
            self.probe.overhead = min(x.count for x in self.answers([own_request("nothing")] * 4))
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self.lock:
            self._close()

    def has(self, function: str) -> bool:
        return has_function(self.image, function) or function in self.probe.image.symbols

    def facts(self) -> dict[str, object]:
        """What a reader of its figures must know."""
        caches = {"code": CODE_CACHE, "data": DATA_CACHE}
        return {
            "core": self.target.core,
            "cpuid": f"{self.target.cpuid:#010x}",
            "ram": ram_text(self.ram),
            "code_in": "flash" if self.build.elf else "RAM",
            "state": "as its firmware left it" if self.probe.is_as_found else "as a reset left it",
            "flash_setting": self.flash_setting or None,
            "core_caches": [name for name, bit in caches.items() if self.probe.caches & bit],
            "counter": self.probe.counter or None,
            "overhead": self.probe.overhead,
        }

    def __str__(self) -> str:
        facts = self.facts()
        caches = "the core's caches on" * bool(facts["core_caches"])
        settings = filter(None, (f"the code in {facts['code_in']}", caches, self.flash_setting))
        return f"{facts['core']}, {facts['state']}, with {' and '.join(settings)}"

    def require_counter(self) -> None:
        if not self.probe.counter:
            raise BoardError(f"this {self.target.core} has no DWT or SysTick that counts cycles")

    # ---- One call ----

    def request(self, function: str, args: tuple[Argument, ...]) -> Request:
        declared = self.declarations.checked(function, args)
        if not self.has(function):
            raise MissingCallError(f"{function} is declared, but this build does not define it")
        return Request(declared, args)

    def call(self, function: str, *args: Argument) -> int | None:
        request = self.request(function, args)
        with self.lock:
            (self.last,) = self.answers([request])
            return self.last.result(request)

    # ---- Many calls ----

    def answers(self, requests: Sequence[Request], steady: bool = False) -> list[Answer]:
        """Calls of one function run in their order. It raises the first error."""
        outcomes = self._outcomes(requests, steady)
        for outcome in outcomes.values():
            if isinstance(outcome, Error):
                raise outcome
        return [x for _, x in sorted(outcomes.items()) if isinstance(x, Answer)]

    def together(
        self, jobs: Iterable[Callable[["Replay"], _Result]]
    ) -> Iterator[tuple[int, _Result]]:
        """Runs jobs that each make calls, with one call of each in a batch, and yields the index
        and the result of each as it ends.

        A job is run again from its start for each answer, so it must always make the same calls.
        """
        waiting = {index: (job, Replay(self)) for index, job in enumerate(jobs)}
        while waiting:
            asked: list[tuple[Replay, Request]] = []
            for index, (job, replay) in list(waiting.items()):
                replay.made = 0
                try:
                    result = job(replay)
                except _Unanswered as unanswered:
                    asked.append((replay, unanswered.args[0]))
                else:
                    del waiting[index]
                    yield index, result
            for index, outcome in self._outcomes([request for _, request in asked]).items():
                asked[index][0].history.append((asked[index][1], outcome))

    def _outcomes(self, requests: Sequence[Request], steady: bool = False) -> dict[int, Outcome]:
        """By the index of the request. After a crash or a hang, the others may have none."""
        if os.getpid() != self._owner:
            raise BoardError("a board serves only the process that opened it, and not a fork")
        with self.lock:
            try:
                return dict(self._run(requests, steady))
            except RefusedError:
                self.target.check_presence()
                raise

    def _run(self, requests: Sequence[Request], steady: bool) -> Iterator[tuple[int, Outcome]]:
        room, pending = self.probe.room, dict[int, Packed]()
        for index, request in enumerate(requests):
            try:
                pending[index] = Packed(request, room.stop, len(room), steady)
            except ArgumentError:
                yield index, self._no_room(request)
        wanted = {x.request.function.name for x in pending.values()}
        for functions, load in self._loads.plan(wanted):
            own = {n: x for n, x in pending.items() if x.request.function.name in functions}
            for index, outcome in self._run_loaded(load, own) if own else ():
                del pending[index]
                yield index, outcome
                if isinstance(outcome, EmulationError):
                    return
        for index, packed in pending.items():
            yield index, self._no_room(packed.request)

    def _run_loaded(self, load: Load, pending: dict[int, Packed]) -> Iterator[tuple[int, Outcome]]:
        """Runs those of the calls that fit beside that code."""
        probe, code = self.probe, self._loads.image(load)
        image, free = code or self.image, probe.room.stop - end_of(code or probe.image)
        symbols = image.symbols | probe.image.symbols

        def add(batch: Batch, packed: Packed) -> bool:
            return batch.add(packed, symbols[packed.request.function.name] - self.ram.start)

        queue = [(index, x) for index, x in pending.items() if add(Batch(free), x)]
        while queue:
            probe.start()
            probe.load(code)
            self._loads.current = load
            batch = Batch(free)
            for _, packed in queue:
                if batch.size > _MOST_BATCH_BYTES or not add(batch, packed):
                    break
            outcomes = probe.run(batch, image, self.timeout)
            yield from ((queue[place][0], outcome) for place, outcome in outcomes.items())
            queue = [x for place, x in enumerate(queue) if place not in outcomes]

    def _no_room(self, request: Request) -> NoRoomError:
        name, room = request.function.name, self.probe.room
        code = self._loads.image(self._loads.least(name))
        size = end_of(code) - room.start if code else 0
        advice = ": try --profile small, or --elf to run it from flash" * (size > len(room) // 2)
        return NoRoomError(
            f"too little RAM for {name}: the board has {len(room):,} bytes for "
            f"{f'its {size:,} bytes of code and ' * bool(size)}two copies of its arguments{advice}"
        )


def _close(probe: Probe, owner: int) -> None:
    if os.getpid() == owner:
        probe.close()


class _Unanswered(BaseException):
    """Unwinds a job, past its own handlers, at a call that the board has yet to run."""


class Replay(Backend):
    """What a job of `together` calls. `history` has the calls that the board has run for it, of
    which the job has `made` so many this time."""

    name = BoardBackend.name

    def __init__(self, board: BoardBackend) -> None:
        super().__init__(board.profile)
        self._board, self.is_ours, self.made = board, board.is_ours, 0
        self.history: list[tuple[Request, Outcome]] = []

    def has(self, function: str) -> bool:
        return self._board.has(function)

    def answered(self) -> list[tuple[Request, Answer]]:
        """The calls so far, each with its arguments as they were before it."""
        return [(x, y) for x, y in self.history[: self.made] if isinstance(y, Answer)]

    def call(self, function: str, *args: Argument) -> int | None:
        request = self._board.request(function, args)
        if self.made == len(self.history):
            raise _Unanswered(request)
        _, outcome = self.history[self.made]
        self.made += 1
        if isinstance(outcome, Error):
            raise outcome
        return outcome.result(request)
