"""The two emulated cores of injector.h, which run a program with faults."""

import ctypes
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

import unicorn
from unicorn import arm_const

from ed25519m4.backends.hooks import Hook, load_hooks
from ed25519m4.backends.machine import RETURN, STATIC, new_engine
from ed25519m4.errors import EmulationError, Error
from ed25519m4.glitch.faults import FLAGS, Fault
from ed25519m4.listing.effects import effects
from ed25519m4.listing.thumb import disassemble, encoding_at, register_id

# Where a boot loader's slot lies. To run code there is to have started its image. It is more
# than one bit away from the flash, since no code could survive a return that lands in it.
SLOT, SLOT_BYTES = 0x0B00_0000, 0x2_0000

_PAGE = 0x400
_CONTROL_PAGE = 0xE000_EC00  # holds the address of the vector table
_FIRST_FLAG_BIT = 28
_WORD = 0xFFFF_FFFF
_FAULT_FREE_BYTES = 1 << 30  # of code, which a call without faults is given to end in


class Ending(IntEnum):
    """`enum ending` of injector.h."""

    NOT_DUE = 0
    SAME = 1
    CHANGED = 2
    ENTERED = 3
    CRASHED = 4
    HUNG = 5


class Outcome(NamedTuple):
    """How a run ended. If it returned, `status` is r0, and `variables` the start of the RAM."""

    ending: Ending
    status: int = 0
    variables: bytes = b""
    has_strayed: bool = False  # the library jumped into the middle of its caller's code


@dataclass(frozen=True)
class Program:
    """All that a worker needs of a linked image, so that it needs no compiler and no files."""

    cpu: str
    flash: int
    code: bytes = field(repr=False)
    data: bytes = field(repr=False)  # the variables, as they start
    entries: Mapping[str, int] = field(hash=False)
    variables: Mapping[str, range] = field(hash=False)  # where each lies in `data`
    good_status: int | None = 0  # None for a boot loader, whose success is to run the slot
    uses_fpu: bool = True
    caller: range = range(0)  # the function that stands for the user's code

    def read(self, outcome: Outcome) -> dict[str, bytes]:
        """Each variable's bytes."""
        return {name: outcome.variables[at.start : at.stop] for name, at in self.variables.items()}


class Step(NamedTuple):
    """Writes the start of some variables, and the slot, and then calls an entry of the program."""

    entry: str
    inputs: Mapping[str, bytes] = {}
    slot: bytes = b""


def _injectable(fault: Fault) -> tuple[int, ...]:
    """A `struct fault`."""
    if not fault.result:
        return fault.address, fault.visit, 0, fault.number, 0, 0
    keep, flip = {"zero": (0, 0), "ones": (0, _WORD)}.get(fault.kind, (_WORD, 1 << fault.number))
    if fault.result == FLAGS:
        keep, flip = keep | _WORD >> 4, flip << _FIRST_FLAG_BIT & _WORD
        return fault.address, fault.visit, 1, arm_const.UC_ARM_REG_CPSR, keep, flip
    if fault.result.startswith("stored"):
        return fault.address, fault.visit, 2, int(fault.result[6:]), keep, flip
    return fault.address, fault.visit, 1, register_id(fault.result), keep, flip


class Rig:
    """`load` a call, and then `inject` any faults into it."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._ffi, self._library = ffi, library = load_hooks(Path(__file__).with_name("injector.c"))
        if len(program.data) > library.RAM_BYTES // 2:
            raise Error(f"the program's variables take {len(program.data):,} bytes: too many")
        self._scout, self._scout_state = self._new_core()
        self._runner, self._runner_state = self._new_core()
        self._fresh_state = program.data.ljust(library.STATE_BYTES, b"\0")
        self._entry_context = self._scout.context_save()
        self._clean_runner = self._runner.context_save()
        # A cffi struct does not keep alive what its members point to.
        self._members = {
            "scout": ffi.cast("void *", self._scout._uch.value),
            "runner": ffi.cast("void *", self._runner._uch.value),
            "scout_state": ffi.from_buffer("uint8_t[]", self._scout_state),
            "runner_state": ffi.from_buffer("uint8_t[]", self._runner_state),
            "clean_runner": ffi.cast("void *", self._clean_runner.context.value),
            "core_words": library.CORE_WORDS - 32 * (not program.uses_fpu),
            "flash": (program.flash, len(program.code) & ~1),
            "goal": (SLOT, SLOT_BYTES if program.good_status is None else 0),
            "code": ffi.new("uint8_t[]", program.code + bytes(16)),
            "sites": ffi.new("struct site[]", len(program.code) // 2),
            "ram": STATIC,
            "variable_bytes": len(program.data),
            "return_address": RETURN,
            "checkpoints": ffi.new("struct checkpoint[]", library.MOST_CHECKPOINTS),
        }
        self._mark_caller()
        self._state = state = ffi.new("struct injector *", self._members)
        Hook(unicorn.UC_HOOK_CODE, library.injector_on_instruction, state).add(self._scout)
        Hook(unicorn.UC_HOOK_BLOCK, library.injector_on_block, state).add(self._runner)
        for engine in self._scout, self._runner:
            engine.ctl_set_tlb_mode(unicorn.UC_TLB_VIRTUAL)
            Hook(unicorn.UC_HOOK_TLB_FILL, library.injector_on_new_page, state).add(engine)
        self.fault_free = Outcome(Ending.NOT_DUE)  # of the loaded call
        self.longest_step = 0  # in bytes of code
        self._described: set[int] = set()

    def _mark_caller(self) -> None:
        program, library = self.program, self._library
        doors, address = {program.caller.start}, program.caller.start
        while address < program.caller.stop:
            encoding = encoding_at(program.code, address - program.flash)
            address += len(encoding)
            if (decoded := disassemble(encoding)) and decoded.mnemonic == "bl":
                doors.add(address)
        for address in program.caller[::2]:
            owner = library.OWNER_CALLERS_DOOR if address in doors else library.OWNER_CALLER
            self._members["sites"][(address - program.flash) // 2].owner = owner

    def _new_core(self) -> tuple[Any, bytearray]:
        program, ram_bytes = self.program, self._library.RAM_BYTES
        engine, state = new_engine(program.cpu), bytearray(self._library.STATE_BYTES)
        host = ctypes.addressof(ctypes.c_char.from_buffer(state))
        code = unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC
        data = unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE
        engine.mem_map_ptr(STATIC, ram_bytes, data, host)
        engine.mem_map_ptr(_CONTROL_PAGE, _PAGE, data, host + ram_bytes)
        # An STM32 shows its flash at 0 too, so that a read through a null pointer goes unnoticed.
        for address, access in (program.flash, code), (0, unicorn.UC_PROT_READ):
            engine.mem_map(address, (len(program.code) // _PAGE + 1) * _PAGE, access)
            engine.mem_write(address, program.code)
        engine.mem_map(RETURN, _PAGE, code)
        if program.good_status is None:
            engine.mem_map(SLOT, SLOT_BYTES, code)
        # The hooks end each run. An end address would have its code translated anew every time.
        engine.ctl_exits_enabled(True)
        for number in range(13):
            engine.reg_write(arm_const.UC_ARM_REG_R0 + number, 0x5AFE_0000 + 0x101 * number)
        # A caller keeps its buffers' addresses in r4 to r11, where a skipped move finds them.
        for number in range(4, 12) if "message" in program.variables else ():
            address = STATIC + program.variables["message"].start
            engine.reg_write(arm_const.UC_ARM_REG_R0 + number, address)
        engine.reg_write(arm_const.UC_ARM_REG_SP, STATIC + ram_bytes - 64)
        engine.reg_write(arm_const.UC_ARM_REG_LR, RETURN | 1)
        return engine, state

    def _scout_runs(self, function: Any) -> None:
        self._scout.context_restore(self._entry_context)
        self._scout_state[:] = self._start
        function(self._state, self._entry)

    def _write(self, state: bytearray, inputs: Mapping[str, bytes]) -> None:
        for name, value in inputs.items():
            place = self.program.variables[name]
            memoryview(state)[place.start : place.stop][: len(value)] = value[: len(place)]

    def run(self, step: Step) -> Outcome:
        """One step on a fresh RAM, with no fault. It is quick, and the loaded call stays."""
        state, data = self._state, self.program.data
        self._runner.context_restore(self._clean_runner)
        self._runner_state[:] = self._fresh_state
        self._write(self._runner_state, step.inputs)
        state.stops_early, state.most_bytes = False, _FAULT_FREE_BYTES
        outcome = self._ffi.new("struct outcome *")
        self._library.injector_run(state, self.program.entries[step.entry], outcome)
        variables = bytes(self._runner_state[: len(data)])
        return Outcome(Ending(outcome.ending), outcome.status, variables)

    def load(self, steps: Sequence[Step]) -> Outcome:
        """Runs the steps without faults. Faults will strike the last, whose outcome this is."""
        state, program = self._state, self.program
        self._scout_state[:] = self._fresh_state
        state.most_bytes, longest = _FAULT_FREE_BYTES, 0
        for step in steps:
            self._write(self._scout_state, step.inputs)
            for engine in (self._scout, self._runner) if step.slot else ():
                engine.mem_write(SLOT, step.slot.ljust(SLOT_BYTES, b"\xff"))
            self._start, self._entry = bytes(self._scout_state), program.entries[step.entry]
            self._scout_runs(self._library.injector_survey)
            ending, longest = Ending(state.fault_free.ending), max(longest, state.scout_bytes)
            if ending in (Ending.CRASHED, Ending.HUNG):
                where = self._scout.reg_read(arm_const.UC_ARM_REG_PC)
                raise EmulationError(f"with no fault, it {ending.name.lower()} at {where:#010x}")
        self.longest_step = longest
        self._is_recorded = False
        variables = bytes(self._scout_state[: len(program.data)])
        self.fault_free = Outcome(ending, state.fault_free.status, variables)
        return self.fault_free

    def visits(self) -> dict[int, int]:
        """How often the call runs each instruction, by its address."""
        sites = self._members["sites"]
        words = memoryview(self._ffi.buffer(sites)).cast("I")
        first = self._ffi.offsetof("struct site", "total_visits") // 4
        counts = words[first :: self._ffi.sizeof("struct site") // 4].tolist()
        return {self.program.flash + 2 * n: count for n, count in enumerate(counts) if count}

    def _record(self) -> None:
        for address in self.visits().keys() - self._described:
            self._described.add(address)
            offset = address - self.program.flash
            moved = effects(encoding_at(self.program.code, offset)).transfer
            if moved and moved.base != "pc":
                base, index = register_id(moved.base), register_id(moved.index_register)
                size = moved.width * len(moved.registers)
                transfer = (base, index, moved.shift, moved.is_store, moved.offset, size)
                self._members["sites"][offset // 2].transfer = transfer
        self._scout_runs(self._library.injector_record)
        self._is_recorded = True

    def inject(
        self, faults: Sequence[Fault], most_bytes: int, stop_early: bool = True
    ) -> dict[Fault, Outcome]:
        """The outcome of each fault. A run that executes `most_bytes` of code has hung.

        With `stop_early`, a run ends as soon as it has rejoined the one without faults.
        """
        state, ffi, size = self._state, self._ffi, len(self.program.data)
        if not faults:
            return {}
        if not self._is_recorded:
            self._record()
        ordered = sorted(faults)
        state.faults = array = ffi.new("struct fault[]", list(map(_injectable, ordered)))
        state.outcomes = outcomes = ffi.new("struct outcome[]", len(array))
        state.variables = variables = ffi.new("uint8_t[]", len(array) * size)
        state.fault_count, state.stops_early = len(array), stop_early
        state.most_bytes = max(most_bytes, self.longest_step)
        self._scout_runs(self._library.injector_inject)
        state.fault_count = 0
        left = ffi.buffer(variables)
        return {
            fault: Outcome(
                Ending.CHANGED,
                outcome.status,
                left[n * size : (n + 1) * size],
                bool(outcome.has_strayed),
            )
            if outcome.ending == Ending.CHANGED
            else Outcome(Ending(outcome.ending))
            for n, (fault, outcome) in enumerate(zip(ordered, outcomes, strict=True))
        }
