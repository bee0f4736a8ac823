"""Runs native/examples/benchmark.c on a modelled board, and writes its counts into its own image.

The board has what that program touches: a cycle counter, which reads the meter; an STM32's flash
control register, which sets the meter's flash model; and a console.
"""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from elftools.common.exceptions import ELFError
from unicorn import UC_HOOK_INTR, Uc, arm_const

from ed25519m4.backends.machine import Machine
from ed25519m4.bench import WrongResultError
from ed25519m4.errors import EmulationError, Error
from ed25519m4.image import Image, Region
from ed25519m4.meter import Meter
from ed25519m4.meter.chips import CHIPS

COUNTS, MODEL, ENTRY = "benchmark_counts", "benchmark_model", "board_reset"

# The address of FLASH_ACR tells the family, and so the size of its lines and caches.
_FAMILIES = {0x4002_3C00: CHIPS["stm32f407"], 0x4002_2000: CHIPS["stm32l476"]}
_WAIT_STATES, _PREFETCH, _CODE_CACHE, _DATA_CACHE = 7, 1 << 8, 1 << 9, 1 << 10

_SYSTEM, _SYSTEM_SIZE = 0xE000_0000, 0x10000
# As offsets from there: the counter, and the bit of each register that must be set for it to run.
_DWT_CYCLES, _COUNTER_SWITCHES = 0x1004, {0xEDFC: 1 << 24, 0x1000: 1}

_BREAKPOINT = 7  # Unicorn's number for the exception by which semihosting is called
_SYS_WRITE0, _SYS_EXIT, _APPLICATION_EXIT = 0x04, 0x18, 0x20026
_RAM, _RAM_BYTES = 0x2000_0000, 1 << 20
_PAGE = 0x1000


class _Flashed(Image):
    """An ELF file as it is flashed: the first values of its RAM lie in flash too."""

    @cached_property
    def regions(self) -> list[Region]:
        stored = (x for x in self.elf().iter_segments("PT_LOAD") if x["p_paddr"] != x["p_vaddr"])
        copies = [Region(x["p_paddr"], x["p_filesz"], x.data(), False, False, True) for x in stored]
        own = Image(self.path, self.content).regions
        ram = Region(_RAM, _RAM_BYTES, b"", True, False, False)
        return sorted([*own, *(x for x in copies if x.size), ram])


class _ExitError(Exception):
    """Stops the emulator, as the program never returns."""


class Board:
    """A Cortex-M4 with the benchmark in its flash. `console` is what the program has printed."""

    def __init__(self, path: Path) -> None:
        try:
            self.image = _Flashed(path)
            missing = {COUNTS, MODEL, ENTRY} - self.image.symbols.keys()
        except ELFError as error:
            raise Error(f"{path} is not an ELF file: {error}") from None
        if missing:
            raise Error(f"{path} is not the examples' benchmark: it has no symbol {min(missing)}")
        self.console, self._passed = "", False
        self._system: dict[int, int] = {}
        self._machine = Machine(self.image)
        engine = self._machine.engine
        engine.mmio_map(_SYSTEM, _SYSTEM_SIZE, self._read_system, None, self._write_system, None)
        engine.hook_add(UC_HOOK_INTR, self._semihost)

        control = self.image.symbols.get("board_flash_control")
        if control and control not in _FAMILIES:
            raise Error(f"there is no model of a flash whose control register is at {control:#x}")
        self._family = _FAMILIES[control] if control else None
        self._meter = Meter(self._machine, self._family and replace(self._family, wait_states=0))
        if control:
            engine.mmio_map(control & -_PAGE, _PAGE, lambda *_: 0, None, self._set_flash, None)

    def _read_system(self, engine: Uc, offset: int, size: int, _: Any) -> int:
        counts = all(self._system.get(at, 0) & bit for at, bit in _COUNTER_SWITCHES.items())
        if offset == _DWT_CYCLES and counts:
            return self._meter.elapsed % (1 << 32)
        return self._system.get(offset, 0)

    def _write_system(self, engine: Uc, offset: int, size: int, value: int, _: Any) -> None:
        self._system[offset] = value

    def _set_flash(self, engine: Uc, offset: int, size: int, value: int, _: Any) -> None:
        """The program empties the caches whenever it changes the setting, so this does too."""
        assert self._family
        chip = replace(
            self._family,
            wait_states=value & _WAIT_STATES,
            prefetch=bool(value & _PREFETCH),
            code_lines=self._family.code_lines if value & _CODE_CACHE else 0,
            data_lines=self._family.data_lines if value & _DATA_CACHE else 0,
        )
        self._meter.reset_flash(chip)

    def _semihost(self, engine: Uc, exception: int, _: Any) -> None:
        operation, argument, pc = engine.reg_read_batch(
            [arm_const.UC_ARM_REG_R0, arm_const.UC_ARM_REG_R1, arm_const.UC_ARM_REG_PC]
        )
        if exception != _BREAKPOINT or operation not in (_SYS_WRITE0, _SYS_EXIT):
            raise EmulationError(f"the benchmark crashed at {self.image.describe(pc)}")
        if operation == _SYS_EXIT:
            self._passed = argument == _APPLICATION_EXIT
            raise _ExitError
        while character := engine.mem_read(argument, 1)[0]:
            self.console += chr(character)
            argument += 1
        engine.reg_write(arm_const.UC_ARM_REG_PC, pc + 2 | 1)

    def run(self) -> bytes:
        """Runs the program from reset, and returns its table of counts."""
        with self._machine.observed(self._meter.observe, *self._meter.hooks), suppress(_ExitError):
            self._machine.call(ENTRY)
        if not self._passed:
            said = "; ".join(dict.fromkeys(self.console.splitlines()))
            raise WrongResultError(f"the benchmark fails on the emulated core: {said}")
        table = self.image.symbols[COUNTS], self.image.sizes[COUNTS]
        return bytes(self._machine.engine.mem_read(*table))


def with_predictions(path: Path) -> bytes:
    """The benchmark's ELF file, with the modelled cycles in its table and no other change."""
    board = Board(path)
    counts, content = board.run(), bytearray(board.image.content)
    (offset,) = board.image.elf().address_offsets(board.image.symbols[MODEL], len(counts))
    content[offset : offset + len(counts)] = counts
    return bytes(content)
