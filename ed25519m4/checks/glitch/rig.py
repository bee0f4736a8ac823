"""The two emulated cores of injector.h, which run a program with faults."""

import ctypes
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

import unicorn
from unicorn import arm_const

from ed25519m4.backends.hooks import CodeMap, Hook, load_hooks, register_id
from ed25519m4.backends.machine import RETURN, map_regions, new_engine
from ed25519m4.build.cpus import CPUS
from ed25519m4.checks.glitch.faults import FLAGS, Fault
from ed25519m4.errors import EmulationError
from ed25519m4.image import Region
from ed25519m4.image.decoder import Instruction, decode, encoding_at

# A boot loader and its slot lie as the example's do on an STM32F4, one bit apart.
LOADER, SLOT, SLOT_BYTES = 0x0800_0000, 0x0802_0000, 0x2_0000

RAM = RETURN + 0x80_0000  # the variables, and then the stack

_PAGE = 0x400
# No Cortex-M has NEON, but Unicorn runs its loads and stores. A wrong return can meet one, as the
# second half of a backward `bl` often looks like the start of one.
_NEON_TRANSFER = re.compile(
    b"(?=[%b]\xf9)" % re.escape(bytes(x for x in range(256) if not x & 0x10))
)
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
    memory: tuple[Region, ...] = field(repr=False)
    it_states: Mapping[int, int] = field(hash=False, repr=False)
    entry: int
    variables: Mapping[str, range] = field(hash=False)  # where each lies, from the start of RAM
    good_status: int | None = 0  # None for a boot loader, whose success is to run the slot
    uses_fpu: bool = True
    caller: range = range(0)  # the code that stands for the user's
    doors: frozenset[int] = frozenset()  # where the library may rightly jump into that
    statics: bytes = b""  # what start-up code writes to the start of RAM, before each step

    @property
    def variable_bytes(self) -> int:
        return max((place.stop for place in self.variables.values()), default=0)

    def instruction_at(self, address: int) -> Instruction:
        region = next((x for x in self.memory if 0 <= address - x.start < len(x.data)), None)
        encoding = encoding_at(region.data, address - region.start) if region else b"\xff\xde"
        return decode(encoding, self.it_states.get(address, 0))

    def read(self, outcome: Outcome) -> dict[str, bytes]:
        """Each variable's bytes."""
        return {name: outcome.variables[at.start : at.stop] for name, at in self.variables.items()}


class Step(NamedTuple):
    """Writes the start of some variables in their order, and the slot, and runs the program."""

    inputs: Mapping[str, bytes] = {}
    slot: bytes = b""


def _injectable(program: Program, fault: Fault) -> tuple[int, ...]:
    """A `struct fault`."""
    if not fault.result:
        # If the IT itself is skipped, its block runs unconditionally.
        address, in_block = fault.address, True
        for _ in range(fault.number):
            in_block &= address in program.it_states
            address += program.instruction_at(address).size
        it_state = program.it_states.get(address, 0) * in_block
        return fault.address, fault.visit, 0, address, it_state, 0
    keep, flip = {"zero": (0, 0), "ones": (0, _WORD)}.get(fault.kind, (_WORD, 1 << fault.number))
    if fault.result == FLAGS:
        keep, flip = keep | _WORD >> 4, flip << _FIRST_FLAG_BIT & _WORD
        return fault.address, fault.visit, 1, arm_const.UC_ARM_REG_CPSR, keep, flip
    if fault.result.startswith("stored"):
        return fault.address, fault.visit, 2, int(fault.result[6:]), keep, flip
    return fault.address, fault.visit, 1, register_id(fault.result), keep, flip


def _aliased_flash(memory: Sequence[Region]) -> range:
    """The addresses that show at 0 too, as an STM32's flash does, unless the image is there itself.

    A read through a null pointer then goes unnoticed, and code runs at either address.
    """
    flash = [x for x in memory if x.in_flash]
    span = range(flash[0].start >> 24 << 24, flash[-1].stop) if flash else range(0)
    return range(0) if any(x.start < len(span) + _PAGE for x in memory) else span


class Rig:
    """`load` a call, and then `inject` any faults into it."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._ffi, self._library = ffi, library = load_hooks(Path(__file__).with_name("injector.c"))
        self._code = CodeMap(ffi, program.memory)
        slot = Region(SLOT, SLOT_BYTES * (program.good_status is None), b"", False, True, True)
        memory = [x for x in (*program.memory, slot) if x.size]
        if flash := _aliased_flash(memory):
            memory += [x._replace(start=x.start - flash.start) for x in memory if x.in_flash]
            memory.append(Region(0, _PAGE, b"", False, False, True))
        self._scout, self._scout_state = self._new_core(memory)
        self._runner, self._runner_state = self._new_core(memory)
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
            "code": self._code.struct,
            "flash": (flash.start, len(flash)),
            "slot": (slot.start, slot.size),
            "mpu": self._mpu(),
            "sites": ffi.new("struct site[]", self._code.halfwords + 1),
            "ram": RAM,
            "variable_bytes": program.variable_bytes,
            "return_address": RETURN,
            "checkpoints": ffi.new("struct checkpoint[]", library.MOST_CHECKPOINTS),
        }
        self._mark_sites()
        self._state = state = ffi.new("struct injector *", self._members)
        Hook(unicorn.UC_HOOK_CODE, library.injector_on_instruction, state).add(self._scout)
        Hook(unicorn.UC_HOOK_BLOCK, library.injector_on_block, state).add(self._runner)
        for engine in self._scout, self._runner:
            library.injector_map_controls(state, ffi.cast("void *", engine._uch.value))
            engine.ctl_set_tlb_mode(unicorn.UC_TLB_VIRTUAL)
            Hook(unicorn.UC_HOOK_TLB_FILL, library.injector_on_new_page, state).add(engine)
        self.fault_free = Outcome(Ending.NOT_DUE)  # of the loaded call
        self.longest_step = 0  # in bytes of code
        self._described: set[int] = set()

    def _mpu(self) -> Any:
        """Each core has one, if it can."""
        cpu, library = self.program.cpu, self._library
        if cpu == "cortex-m0":
            return library.MPU_NONE
        return library.MPU_V8 if CPUS[cpu].unicorn == "cortex-m33" else library.MPU_V7

    def _site(self, address: int) -> Any:
        return self._members["sites"][self._code.index(address)]

    def _mark_sites(self) -> None:
        program, library = self.program, self._library
        for address in program.caller[::2]:
            is_door = address in program.doors
            self._site(address).owner = (
                library.OWNER_CALLERS_DOOR if is_door else library.OWNER_CALLER
            )
        for address, it_state in program.it_states.items():
            self._site(address).it_state = it_state
        for region in (x for x in program.memory if x.is_code):
            for found in _NEON_TRANSFER.finditer(region.data):
                if found.start() % 2 == 0:
                    self._site(region.start + found.start()).is_neon = True

    def _new_core(self, memory: Sequence[Region]) -> tuple[Any, bytearray]:
        program, ram_bytes = self.program, self._library.RAM_BYTES
        engine, state = new_engine(program.cpu), bytearray(self._library.STATE_BYTES)
        host = ctypes.addressof(ctypes.c_char.from_buffer(state))
        code = unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC
        data = unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE
        engine.mem_map_ptr(RAM, ram_bytes, data, host)
        # Faults are never to change the image, so even its RAM cannot be written.
        map_regions(engine, memory, may_write=False)
        engine.mem_map(RETURN, _PAGE, code)
        # The hooks end each run. An end address would have its code translated anew every time.
        engine.ctl_exits_enabled(True)
        for number in range(13):
            engine.reg_write(arm_const.UC_ARM_REG_R0 + number, 0x5AFE_0000 + 0x101 * number)
        # A caller keeps its buffers' addresses in r4 to r11, where a skipped move finds them.
        for number in range(4, 12) if "message" in program.variables else ():
            address = RAM + program.variables["message"].start
            engine.reg_write(arm_const.UC_ARM_REG_R0 + number, address)
        engine.reg_write(arm_const.UC_ARM_REG_SP, RAM + ram_bytes - 64)
        engine.reg_write(arm_const.UC_ARM_REG_LR, RETURN | 1)
        return engine, state

    def _scout_runs(self, function: Any) -> None:
        self._scout.context_restore(self._entry_context)
        self._scout_state[:] = self._start
        function(self._state, self.program.entry)

    def _write(self, state: bytearray, inputs: Mapping[str, bytes]) -> None:
        for name, value in inputs.items():
            place = self.program.variables[name]
            memoryview(state)[place.start : place.stop][: len(value)] = value[: len(place)]

    def load(self, steps: Sequence[Step]) -> Outcome:
        """Runs the steps without faults. Faults will strike the last, whose outcome this is."""
        state, program, ram_bytes = self._state, self.program, self._library.RAM_BYTES
        self._scout_state[:] = bytes(len(self._scout_state))
        state.most_bytes, longest = _FAULT_FREE_BYTES, 0
        for step in steps:
            # A reset clears the control registers, and keeps the RAM.
            self._scout_state[ram_bytes:] = bytes(len(self._scout_state) - ram_bytes)
            self._scout_state[: len(program.statics)] = program.statics
            self._write(self._scout_state, step.inputs)
            for engine in (self._scout, self._runner) if step.slot else ():
                for address in SLOT, SLOT - LOADER:
                    engine.mem_write(address, step.slot.ljust(SLOT_BYTES, b"\xff"))
            self._start = bytes(self._scout_state)
            self._scout_runs(self._library.injector_survey)
            ending, longest = Ending(state.fault_free.ending), max(longest, state.scout_bytes)
            if ending in (Ending.CRASHED, Ending.HUNG):
                where = self._scout.reg_read(arm_const.UC_ARM_REG_PC)
                raise EmulationError(f"with no fault, it {ending.name.lower()} at {where:#010x}")
        self.longest_step = longest
        self._is_recorded = False
        variables = bytes(self._scout_state[: program.variable_bytes])
        self.fault_free = Outcome(ending, state.fault_free.status, variables)
        return self.fault_free

    def visits(self) -> dict[int, int]:
        """How often the call runs each instruction, by its address."""
        sites = self._members["sites"]
        words = memoryview(self._ffi.buffer(sites)).cast("I")
        first = self._ffi.offsetof("struct site", "total_visits") // 4
        counts = words[first :: self._ffi.sizeof("struct site") // 4].tolist()
        return self._code.by_address(counts[:-1])

    def _record(self) -> None:
        for address in self.visits().keys() - self._described:
            self._described.add(address)
            moved = self.program.instruction_at(address).transfer
            if moved and moved.base != "pc":
                base, index = register_id(moved.base), register_id(moved.index_register)
                size = moved.width * len(moved.registers)
                transfer = (base, index, moved.shift, moved.is_store, moved.offset, size)
                self._site(address).transfer = transfer
        self._scout_runs(self._library.injector_record)
        self._is_recorded = True

    def inject(
        self, faults: Sequence[Fault], most_bytes: int, stop_early: bool = True
    ) -> dict[Fault, Outcome]:
        """The outcome of each fault. A run that executes `most_bytes` of code has hung.

        With `stop_early`, a run ends as soon as it has rejoined the one without faults.
        """
        state, ffi, size = self._state, self._ffi, self.program.variable_bytes
        if not faults:
            return {}
        if not self._is_recorded:
            self._record()
        ordered = sorted(faults)
        state.faults = array = ffi.new(
            "struct fault[]", [_injectable(self.program, x) for x in ordered]
        )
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
