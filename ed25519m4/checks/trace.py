"""Follows the calls on a machine, with the hook of trace.c.

It records where each instruction led. It stops a call at an unaligned access that a chip would
trap, which Unicorn lets pass. With `follows_marks`, it also passes marks from what each instruction
reads to what it writes, and notes where one reaches a branch, an address or a slow operand.
"""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from enum import IntFlag
from functools import cache
from pathlib import Path
from typing import Any

from unicorn import UC_HOOK_CODE

from ed25519m4.backends.emulated import ARENA_BYTES
from ed25519m4.backends.hooks import Callbacks, CodeMap, Hook, load_hooks, register_id
from ed25519m4.backends.machine import ARENA, STACK, STACK_SIZE, Machine
from ed25519m4.build.cpus import CPUS
from ed25519m4.errors import EmulationError, Error
from ed25519m4.image.decoder import (
    CORE_REGISTERS,
    EXCLUSIVE_STORES,
    FLAGS,
    FPU_REGISTERS,
    PRELOADS,
    Instruction,
    decode,
)
from ed25519m4.image.description import description_of
from ed25519m4.meter.cortex_m3 import LONG_MULTIPLIES

# In the order of their bits.
MARKABLE = (*CORE_REGISTERS, "pc", *FPU_REGISTERS, *FLAGS)
COMB_TABLES = ("em4_comb_table", "em4_blinded_comb_table")

_BIT = {name: number for number, name in enumerate(MARKABLE)}
# With one register for both of its sources, none of these gives a result that depends on it.
_CANCELLING = ("eor", "sub", "sbc", "cmp", "teq", "bic")


class Finding(IntFlag):
    """`enum finding` of trace.h."""

    FLOW = 1
    ADDRESS = 2
    TABLE = 4
    OPERAND = 8
    STRAY = 16
    WIDE = 32


def _bits(names: Iterable[str | None]) -> int:
    return sum({1 << _BIT[name] for name in names if name})


def _timed(instruction: Instruction, cpu: str) -> tuple[str, ...]:
    """The registers and flags that must not be secret, as they may decide how long it takes.

    de Groot varied only the factors of UMLAL and SMLAL, so their accumulators count too. So does
    whatever could take a value to where marks do not follow it, such as FPSCR, BASEPRI or a cache.
    """
    name = instruction.name
    if not name:
        return MARKABLE
    if name.startswith("vsel"):
        return (*instruction.read, *FLAGS)
    is_early_exit = name in LONG_MULTIPLIES and not CPUS[cpu].trusted_multiplier
    is_floating = name.startswith("v") and name != "vmov"
    is_system = name == "msr" and not instruction.flags_written
    is_timed = is_early_exit or is_floating or is_system or name in ("udiv", "sdiv", *PRELOADS)
    return instruction.read if is_timed else ()


@cache
def rule_of(encoding: bytes, it_state: int, cpu: str, allows_unaligned: bool) -> tuple[Any, ...]:
    """A `struct rule` of trace.h, less its first two members."""
    instruction = decode(encoding, it_state)
    read, tested = instruction.read, _bits(instruction.flags_tested)
    if it_state & 7 and instruction.flags_written:
        # These decide on the rest of the IT block, which may run no hook.
        tested |= _bits((*read, *instruction.flags_read))
    if transfer := instruction.transfer:
        base = None if transfer.base == "pc" else transfer.base
        is_strict = base not in (None, "sp") and (transfer.is_strict or not allows_unaligned)
        described = (
            *(register_id(base), register_id(transfer.index_register), transfer.shift),
            *(transfer.is_store, transfer.width, len(transfer.registers)),
            instruction.name.startswith(EXCLUSIVE_STORES),
            *((transfer.width - 1) * is_strict, transfer.offset),
            [_BIT[name] for name in transfer.registers],
        )
        return tested, 0, _bits((base, transfer.index_register)), 0, 0, True, described
    if instruction.name in _CANCELLING and len(read) == 2 > len({*read}) and not instruction.shift:
        read = ()
    written = (*instruction.written, *instruction.flags_written, "pc" * instruction.writes_pc)
    reads = _bits((*read, *instruction.flags_read))
    maybe = _bits(instruction.flags_maybe_written)
    return tested, _bits(_timed(instruction, cpu)), reads, _bits(written), maybe, True, ()


class Tracer:
    """Adds up what a machine runs within `tracing`."""

    def __init__(self, machine: Machine, follows_marks: bool = False) -> None:
        self._machine, image = machine, machine.image
        self._ffi, library = ffi, library = load_hooks(Path(__file__).with_name("trace.c"))
        self._code, self._callbacks = CodeMap(ffi, machine.regions), Callbacks()
        description = description_of(image)
        has_unaligned = CPUS[machine.cpu].has_unaligned_access
        allows_unaligned = bool(description.options.get("EM4_UNALIGNED", has_unaligned))
        published = {x.address: x.register for x in description.public_values}

        def make_rule(address: int, rule: Any) -> None:
            if follows_marks and self._code.index(address) == self._code.halfwords:
                raise Error(f"cannot follow secrets at {address:#x}: {image.path} has data there")
            encoding, it_state = machine.encoding_at(address), image.it_states.get(address, 0)
            rest = rule_of(encoding, it_state, machine.cpu, allows_unaligned)
            register = published.get(address)
            rule[0] = _bits([register]), register_id(register), *rest

        writable = [(x.start, x.size) for x in machine.regions if x.is_writable]
        spans = [(STACK, STACK_SIZE), (ARENA, ARENA_BYTES), *writable] * follows_marks
        self._shadows = {start: ffi.new("uint8_t[]", size) for start, size in spans}
        self._writers = ffi.new("uint32_t[]", STACK_SIZE)
        shadows = [
            ((start, len(marks)), marks, self._writers if start == STACK else ffi.NULL)
            for start, marks in self._shadows.items()
        ]
        indexed = COMB_TABLES if description.profile.indexed_lookup else ()
        # A cffi struct does not keep alive what its members point to.
        self._members = {
            "code": self._code.struct,
            "make_rule": self._callbacks.new(ffi, "void(uint32_t, struct rule *)", make_rule),
            "rules": ffi.new("struct rule[]", self._code.halfwords + 1),
            "successors": ffi.new("uint16_t[]", self._code.halfwords + 1),
            "findings": ffi.new("uint8_t[]", self._code.halfwords + 1),
            "shadows": ffi.new("struct shadow[]", shadows),
            "shadow_count": len(shadows),
            "tables": [(image.symbols[x], image.sizes[x]) for x in indexed if x in image.symbols],
        }
        self._state = ffi.new("struct tracer *", self._members)
        self._hook = Hook(UC_HOOK_CODE, library.tracer_on_instruction, self._state)

    def tracing(self) -> AbstractContextManager[None]:
        return self._machine.observed(self._observe, self._hook)

    @contextmanager
    def _observe(self, function: str) -> Iterator[None]:
        state = self._state
        state.last_halfword, state.is_misaligned, state.marks = self._code.halfwords, False, 0
        try:
            yield
        except EmulationError:
            if not state.is_misaligned:
                raise
        self._callbacks.raise_any()
        if state.is_misaligned:
            image = self._machine.image
            raise EmulationError(
                f"{function} would fault at {image.describe(state.last)}: "
                f"`{image.instruction_at(state.last).text()}` has an unaligned address"
            )
        state.successors[state.last_halfword] |= 1

    @contextmanager
    def off_the_record(self) -> Iterator[None]:
        """Within the block, marks pass as usual, but nothing counts as found or as reached."""
        records = [self._ffi.buffer(self._members[x]) for x in ("successors", "findings")]
        saved = list(map(bytes, records))
        yield
        for record, content in zip(records, saved, strict=True):
            record[:] = content

    def successors(self) -> dict[int, int]:
        """For each instruction that ran, where the next one lay: see trace.h."""
        return self._code.by_address(self._ffi.unpack(self._state.successors, self._code.halfwords))

    # ---- Marks ----

    def marks(self, start: int) -> memoryview:
        """A byte of 0 or 1 for each byte of STACK, of ARENA, or of one of `variables`."""
        return memoryview(self._ffi.buffer(self._shadows[start]))

    @property
    def variables(self) -> list[int]:
        """Where each of the image's own regions of RAM starts."""
        return [start for start in self._shadows if start not in (STACK, ARENA)]

    def marked_registers(self) -> list[str]:
        return [name for name, bit in _BIT.items() if self._state.marks >> bit & 1]

    def writer_of(self, address: int) -> int:
        """The instruction that last stored a marked byte there, on the stack."""
        return int(self._writers[address - STACK])

    def take_findings(self) -> dict[int, Finding]:
        """By the instruction's address, since they were last taken."""
        findings = memoryview(self._ffi.buffer(self._members["findings"]))
        if (content := bytes(findings)).count(0) == len(content):
            return {}
        findings[:] = bytes(len(findings))
        return {at: Finding(x) for at, x in self._code.by_address(content).items()}
