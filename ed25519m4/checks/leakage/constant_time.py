"""Marks the secrets of a call, and reports whatever the marks reach.

If no branch, address or operand of a slow instruction is marked, every secret takes the same path,
so one run covers them all. A mark that stays on the stack, in a variable or in a register is a
missed wipe. Only the values that the source names with EM4_PUBLIC lose their marks.
"""

import re
import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from ed25519m4.backends import Backend
from ed25519m4.backends.declarations import SEGMENT
from ed25519m4.backends.machine import ARENA, STACK
from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.calls.caller import Caller, MisplacingCaller
from ed25519m4.calls.entry import STATES, Call, Way, is_output, run_function
from ed25519m4.calls.table import CALLS
from ed25519m4.checks.leakage.hiding import omissions
from ed25519m4.checks.trace import Finding, Tracer
from ed25519m4.errors import Error
from ed25519m4.image import Image
from ed25519m4.image.decoder import ALWAYS, FLAGS
from ed25519m4.image.description import description_of
from ed25519m4.image.lines import function_name, source_line
from ed25519m4.meter import metered
from ed25519m4.meter.chips import Chip

SECRET_CALLS = {call.function: call for call in CALLS.values() if call.secrets}
INDEXED_SECRETS = 16  # to compare, where reads of a table by a secret can wait for flash
MOST_SECRETS = 1000

_MEANINGS = {
    Finding.FLOW: ("branch", "the instruction flow depends on a secret"),
    Finding.ADDRESS: ("address", "a data address depends on a secret"),
    Finding.OPERAND: ("operand", "a secret reaches a variable-time instruction"),
    Finding.STRAY: ("variable", "a secret is stored outside the stack and every variable"),
    Finding.WIDE: ("public", "more than a yes or a no is made public"),
}
_MISPLACED = "for buffers that are misaligned and overlap"


@dataclass(frozen=True)
class Leak:
    """`kind` is one that docs/security.md lists, such as branch, address or stack.

    `line` is `file:number`, or `function+offset` in an image that has no lines.
    """

    kind: str
    description: str
    function: str | None = None
    line: str | None = None

    def __str__(self) -> str:
        return (f"{self.line} ({self.function}): " if self.line else "") + self.description


@dataclass(frozen=True)
class Verdict:
    """On one call. `table_reads` counts the instructions that index a comb's table by a secret.

    `cycles` is None on a core that has no timing model.
    """

    call: str
    cycles: int | None
    instructions: int
    table_reads: int
    leaks: tuple[Leak, ...]


def _located(image: Image, address: int, kind: str, description: str) -> Leak:
    return Leak(kind, description, function_name(image, address), source_line(image, address))


def _following(image: Image, address: int) -> Iterator[int]:
    """Where an instruction can lead. A jump table may lead to all the rest of its function."""
    instruction = image.instruction_at(address)
    name, after = instruction.name, address + instruction.size
    if instruction.distance is not None:
        yield address + instruction.distance
    may_go_on = instruction.condition != ALWAYS or name in ("bl", "blx", "cbz", "cbnz")
    if may_go_on or not (instruction.writes_pc or name == "udf"):
        yield after
    is_computed = instruction.writes_pc and name in ("tbb", "tbh", "add", "mov", "ldr")
    # For a Cortex-M0, GCC calls a helper that reads the table after the call.
    has_table = name == "bl" and not image.is_code(after)
    if has_table or (is_computed and not {"sp", "lr"} & {*instruction.read}):
        while (place := image.function_at(after)) and place[1]:
            yield after
            after += image.instruction_at(after).size if image.is_code(after) else 2


def check_count(count: int) -> None:
    if not 2 <= count <= MOST_SECRETS:
        raise Error(f"it takes 2 secrets or more, up to {MOST_SECRETS:,}, and not {count:,}")


def calls_of(backend: Backend) -> list[str]:
    """The calls with secrets that the image has."""
    return [function for function in SECRET_CALLS if backend.has(function)]


class Checker:
    """Checks calls one by one. What they reached and made public adds up."""

    def __init__(
        self,
        backend: UnicornBackend,
        count: int | None = None,
        seed: int = 0,
        chip: Chip | None = None,
    ) -> None:
        """`count` is how many secrets to compare the cycles of, from the chip's flash if given."""
        if count is not None:
            check_count(count)
        self._backend, self._image = backend, backend.image
        self._count, self._seed, self._chip = count, seed, chip and chip.latched()
        self._tracer = Tracer(backend.machine, follows_marks=True)
        # The marks of each struct that a call has written, by its bytes.
        self._kept: dict[bytes, bytes] = {}

    # ---- Marking ----

    def _buffers(self) -> Iterator[tuple[str, slice]]:
        """Each input of the running call, and where it lies in the arena."""
        frame = self._backend.frame
        for parameter, address, size in frame.buffers:
            at = address - ARENA
            if parameter.type == SEGMENT:
                for start, length in struct.iter_unpack("<2I", frame.memory[at : at + size]):
                    yield parameter.name, slice(start - ARENA, start - ARENA + length)
            elif not is_output(frame.function.name, parameter):
                yield parameter.name, slice(at, at + size)

    @contextmanager
    def _marking(self, function: str) -> Iterator[None]:
        frame, tracer = self._backend.frame, self._tracer
        arena, engine = tracer.marks(ARENA), self._backend.machine.engine
        for marks in arena[: len(frame.memory)], *map(tracer.marks, (STACK, *tracer.variables)):
            marks[:] = bytes(len(marks))
        secrets = SECRET_CALLS[function].secrets.split() if function in SECRET_CALLS else []
        for name, place in self._buffers():
            content = bytes(frame.memory[place])
            if name in (*STATES, "key") and content in self._kept:
                arena[place] = self._kept[content]
            elif name in (*STATES, *secrets):
                arena[place] = b"\1" * len(content)
        yield
        for parameter, address, size in frame.buffers:
            if parameter.writable and parameter.size > 1:
                marks = arena[address - ARENA :][:size]
                self._kept[bytes(engine.mem_read(address, size))] = bytes(marks)

    # ---- Judging ----

    def _residue(self) -> Iterator[Leak]:
        tracer, image = self._tracer, self._image
        stack = re.finditer(b"\1", bytes(tracer.marks(STACK)))
        for writer, count in Counter(tracer.writer_of(STACK + x.start()) for x in stack).items():
            description = f"{count} bytes that depend on a secret stay on the stack"
            yield _located(image, writer, "stack", description)
        for start in tracer.variables:
            marked = [start + x.start() for x in re.finditer(b"\1+", bytes(tracer.marks(start)))]
            for name in dict.fromkeys(map(image.variable_at, marked)):
                yield Leak("variable", f"a value that depends on a secret stays in {name}")
        for name in dict.fromkeys(
            "the flags" if x in FLAGS else x for x in tracer.marked_registers()
        ):
            yield Leak("register", f"a value that depends on a secret stays in {name}")

    def _run(self, call: Call, way: Way, caller: Caller) -> tuple[list[Leak], int]:
        """The leaks on one way, and how many instructions index a table."""
        values = call.values(f"{self._seed}", way)
        self._kept.clear()
        with self._tracer.off_the_record():
            call.prepare(caller, values, way)
        status = run_function(caller, call.function, values).get("status", call.success)
        # A call that took another way out would pass without running the code in question.
        if status != (call.success if way.status is None else way.status):
            given = "sound arguments" if way.status is None else "arguments that it must refuse"
            raise Error(
                f"{call.function} returned {status} for {given}: mend that first, with `fuzz`"
            )
        findings = self._tracer.take_findings()
        leaks = [
            _located(self._image, address, *_MEANINGS[kind])
            for address, found in findings.items()
            for kind in _MEANINGS
            if kind in found
        ]
        leaks += self._residue() if self._backend.is_ours else ()
        return leaks, sum(Finding.TABLE in found for found in findings.values())

    def _ways(self, call: Call) -> dict[str, Way]:
        """Those that the image can run. Another library need not refuse what ours does."""
        backend = self._backend
        return {
            when: way
            for when, way in call.ways.items()
            if all(map(backend.has, call.steps(way))) and (backend.is_ours or way.status is None)
        }

    def _follow(self, call: Call) -> tuple[list[Leak], int]:
        if not (ways := self._ways(call)):
            raise Error(
                f"{call.function} cannot run without {', '.join(call.steps(call.usual)[:-1])}"
            )
        runs = [(when, way, Caller(self._backend)) for when, way in ways.items()]
        if self._backend.is_ours:
            runs.append((_MISPLACED, runs[0][1], MisplacingCaller(self._backend)))
        leaks: dict[Leak, str] = {}
        table_reads = 0
        for when, way, caller in runs:
            found, reads = self._run(call, way, caller)
            leaks = dict.fromkeys(found, when) | leaks
            table_reads = max(table_reads, reads)
        worded = (
            replace(x, description=f"{x.description}, {y}") if y else x for x, y in leaks.items()
        )
        return list(worded), table_reads

    def _measure(self, call: Call, leaks: list[Leak], table_reads: int) -> Verdict:
        """Marks cannot show that the reads of a table all wait equally long. Many secrets can."""
        count = self._count or (INDEXED_SECRETS if self._chip and table_reads else 1)
        way, caller = next(iter(self._ways(call).values())), Caller(self._backend)
        public = {"peer": call.values(f"{self._seed}")["peer"]}
        samples = [call.values(f"{self._seed} {n}", way, **public) for n in range(count)]
        for values in samples:
            call.prepare(caller, values, way)
        with metered(self._backend.machine, self._chip) as meter:
            run_function(caller, call.function, samples[0])
            first = meter.stalls_by_address() if count > 1 else {}
            for values in samples[1:]:
                run_function(caller, call.function, values)
        # After a leak of another kind, stalls differ far from its cause.
        for address, total in meter.stalls_by_address().items() if count > 1 and not leaks else ():
            if total != first.get(address, 0) * count:
                leaks.append(
                    _located(self._image, address, "stall", "a wait for flash depends on a secret")
                )
        least, most = (choose(meter.calls, key=lambda x: x.count) for choose in (min, max))
        if least.count != most.count:
            unit = "instructions" if most.unmodelled else "modelled cycles"
            leaks.append(
                Leak("cycles", f"the call takes from {least.count:,} to {most.count:,} {unit}")
            )
        leaks += (Leak("unhidden", x) for x in omissions(self._backend, call, self._ways(call)))
        cycles = None if most.unmodelled else most.cycles
        return Verdict(call.function, cycles, most.instructions, table_reads, tuple(leaks))

    def verdicts(self, functions: Iterable[str]) -> Iterator[Verdict]:
        calls, machine = [SECRET_CALLS[function] for function in functions], self._backend.machine
        with self._backend.lock:
            # Each change of hooks has Unicorn translate all code again, so marks go first.
            with self._tracer.tracing(), machine.observed(self._marking):
                followed = list(map(self._follow, calls))
            for call, found in zip(calls, followed, strict=True):
                yield self._measure(call, *found)

    # ---- What the verdicts rest on ----

    def public_values(self) -> dict[str, list[str]]:
        """The names of the values that were made public, each with the functions that did so."""
        ran, places = self._tracer.successors(), dict[str, set[str]]()
        for name, address, _ in description_of(self._image).public_values:
            if address in ran:
                places.setdefault(name, set()).add(function_name(self._image, address))
        return {name: sorted(places[name]) for name in sorted(places)}

    def unreached(self) -> dict[str, list[int]]:
        """By function, the instructions that the calls can reach, and that no way ran."""
        image, ran = self._image, self._tracer.successors()
        pending, missed = list(ran), set[int]()
        while pending:
            for each in _following(image, pending.pop()):
                if each not in ran and each not in missed and image.is_code(each):
                    missed.add(each)
                    pending.append(each)
        by_function: dict[str, list[int]] = {}
        for address in sorted(missed):
            by_function.setdefault(function_name(image, address), []).append(address)
        return by_function


def check(
    backend: UnicornBackend,
    calls: Iterable[str] | None = None,
    count: int | None = None,
    seed: int = 0,
    chip: Chip | None = None,
) -> list[Verdict]:
    """The verdict on each of the calls, or on all that the image has."""
    return list(Checker(backend, count, seed, chip).verdicts(calls or calls_of(backend)))
