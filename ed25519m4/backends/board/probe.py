"""Puts native/harness/probe.c in a chip's RAM, runs batches with it, and says why one stopped."""

import struct
import warnings
from contextlib import suppress

from ed25519m4.backends.board.batch import HEADER, OVERFLOW, RESET, STRAY, Answer, Batch
from ed25519m4.backends.board.gdb import START_SECONDS
from ed25519m4.backends.board.memory import check_ram, restore_ram
from ed25519m4.backends.board.target import Target
from ed25519m4.build import Build
from ed25519m4.build.firmware import Firmware
from ed25519m4.build.toolchain import cross_toolchain
from ed25519m4.errors import BoardError, EmulationError, Error, NoRoomError
from ed25519m4.image import Image

COUNTERS = {0xE000_1004: "DWT", 0xE000_E018: "SysTick"}

_SOURCES = ("board.h", "probe.h", "probe.c", "probe_entries.S")
_SETUP = struct.Struct("<5I")  # the fields of struct probe_setup that the workbench fills
_PAINT = 0xC5C5_C5C5  # as in probe.c
# The first is enough for any build, and the second for any that is optimized.
_AMPLE_STACK_BYTES, _USUAL_STACK_BYTES, _OWN_STACK_BYTES = 8192, 4096, 256
_THUMB, _EXCEPTION = 1 << 24, 0x1FF  # in xPSR
_NMI, _HARD_FAULT = 2, 3
_STACKED_PC = 24
_LAYOUT = """SECTIONS {
    .text %#x : { KEEP(*(.vectors)) *(.text .text.* .RamFunc .RamFunc.*) }
    .rodata : { *(.rodata .rodata.*) }
    .data : { *(.data .data.* .got.plt .got .bss .bss.* COMMON) }
    /DISCARD/ : { *(.ARM.exidx* .ARM.extab*) }
}
"""


def link_at(firmware: Firmware, functions: list[str], address: int) -> Image:
    """An image that lies wholly in RAM, from that address."""
    return firmware.link(functions, (), _LAYOUT % address)


def end_of(image: Image) -> int:
    stop = image.regions[-1].stop
    return stop + -stop % 4


class Probe:
    """`room` is the RAM that is left for the library's code, the batch and the arguments."""

    def __init__(self, target: Target, build: Build, ram: range, flashed: Image | None) -> None:
        self.target, self._gdb, self._ram, self._flashed = target, target.gdb, ram, flashed
        toolchain = cross_toolchain(build.compiler, target.cpu, use_fpu=False)
        flags = ("-std=c99", "-Os", f"-DPROBE_IS_ARMV8={target.is_armv8:d}")
        self.image = link_at(Firmware(toolchain, {}, flags, _SOURCES), ["probe_start"], ram.start)
        is_ample = len(ram) >= 6 * _AMPLE_STACK_BYTES
        self._stack_bytes = (
            _AMPLE_STACK_BYTES if is_ample else min(_USUAL_STACK_BYTES, len(ram) // 3 & -16)
        )
        top = ram.stop - _OWN_STACK_BYTES - self._stack_bytes
        self.room = range(end_of(self.image), top)
        self.overhead, self.counter = 0, ""
        self._code: Image | None = None  # what was loaded last
        # The clock and the flash are as the firmware set them, until there is need of a reset.
        self.is_as_found = flashed is not None
        self.caches = target.stop_caches() if flashed else target.caches
        self._is_ready, self._has_run, self._mark = False, False, 0

    def _jump(self, name: str, seconds: float) -> bool:
        return self._gdb.run(f"-exec-jump *{self.image.symbols[name] & ~1}", seconds)

    def _write(self, image: Image) -> None:
        """OpenOCD confirms a long write before it makes it, so only a read shows a failure."""
        for region in image.regions:
            self._gdb.write(region.start, data := region.data.ljust(region.size, b"\0"))
            if self._gdb.read(region.start, region.size) != data:
                self.target.check_presence()
                raise BoardError(f"the RAM at {region.start:#010x} does not keep what is written")

    def _set_up(self, batch_at: int) -> None:
        stack = self.room.stop, self.room.stop + self._stack_bytes
        setup = _SETUP.pack(self._ram.stop, *stack, batch_at, self.caches)
        self._gdb.write(self.image.symbols["probe_setup"], setup)
        self._batch_at = batch_at

    def _exception(self) -> int:
        """The number of the one whose handler is running, or 0."""
        return self._gdb.register("xpsr") & _EXCEPTION

    def _take_over(self) -> bool:
        gdb, symbols, self._mark = self._gdb, self.image.symbols, 0
        self.target.disarm()
        self.target.stop_caches()
        check_ram(gdb, self._ram)
        self._write(self.image)
        self._set_up(self.room.start)
        if self._flashed:
            restore_ram(gdb, self._flashed, self.target.memory_map)
        start = symbols["probe_start"] & ~1
        # The new xPSR drops what is left of an IT block, or of an interrupted instruction.
        registers = {"xpsr": _THUMB | self._exception(), "primask": 1, "control": 0, "pc": start}
        for name, value in registers.items():
            gdb.set_register(name, value)
        gdb.step()
        if gdb.register("pc") != start + 2:
            return False
        gdb.command(f"-break-insert *{symbols['probe_stop'] & ~1}")
        self._jump("probe_start", START_SECONDS)
        counter, self._mark = struct.unpack(
            "<2I", gdb.read(symbols["probe_setup"] + _SETUP.size, 8)
        )
        self.counter = COUNTERS.get(counter, "")
        return bool(self._mark)

    def _was_reset(self) -> bool:
        return self._mark != 0 and self.target.priorities() != self._mark

    def start(self) -> None:
        """Does nothing if the program is ready for a batch."""
        if self._is_ready:
            return
        self._gdb.halt()
        self._code = None
        # In the handler of a fault, another fault would lock the core up.
        is_sound = not self._was_reset() and self._exception() not in (_NMI, _HARD_FAULT)
        if not (self.is_as_found and is_sound and self._take_over()):
            self.is_as_found = False
            self.target.reset()
            if not self._take_over():
                self.target.check_presence()
                raise BoardError(
                    f"the chip does not run code from {self._ram.start:#010x}: give another --ram, "
                    "and see that the debugger may halt and reset it"
                )
        self._is_ready = True

    def load(self, code: Image | None) -> None:
        """The batch moves to the end of that code."""
        if self._code is not (code or self.image):
            self._code = None
            if code:
                self._write(code)
            self._set_up(end_of(code or self.image))
            self._code = code or self.image

    def run(self, batch: Batch, code: Image, seconds: float) -> dict[int, Answer | Error]:
        """By their places, the answers to the calls that were done in that time, or one failure."""
        self._has_run = True
        for offset, data in batch.encoded():
            self._gdb.write(self._batch_at + offset, data)
        self._is_ready = False  # after Ctrl-C or a failure, the core's state is anyone's guess
        has_stopped = self._jump("probe_resume", seconds)
        data = self._gdb.read(self._batch_at, HEADER.size + batch.reply_bytes)
        status, count, done, _, stray = HEADER.unpack_from(data)
        if has_stopped and count == done == len(batch.members):
            self._is_ready = True
            return dict(enumerate(batch.answers(data, done, self.overhead, code)))

        self.target.check_presence()
        self.target.stop_caches()
        if status == RESET or self._was_reset():
            raise BoardError(
                "the chip was reset during a call. A watchdog may have done that: the workbench "
                "feeds none, so use firmware and option bytes that start none"
            )
        is_intact = count == len(batch.members) and done <= count
        if is_intact and done and not has_stopped and self._exception() != _HARD_FAULT:
            return dict(enumerate(batch.answers(data, done, self.overhead, code)))
        place = min(done, count - 1) if is_intact else 0
        name = batch.members[place].request.function.name
        if status == STRAY:
            cause = f"wrote outside its outputs, to byte {stray >> 8} of its arguments"
        elif status == OVERFLOW or self._gdb.word(self.room.stop) != _PAINT:
            cause = f"used up its {self._stack_bytes:,} bytes of stack"
            if self._stack_bytes < _AMPLE_STACK_BYTES:
                return {place: NoRoomError(f"too little RAM for {name}: it {cause}")}
        else:
            cause = self._halt_cause(code, None if has_stopped else seconds)
        return {place: EmulationError(f"{name} {cause}")}

    def _halt_cause(self, code: Image, waited: float | None) -> str:
        pc, sp, exception = self._gdb.register("pc"), self._gdb.register("sp"), self._exception()
        if exception == _NMI:
            raise BoardError("an NMI stopped a call. A watchdog may have raised it")
        if exception == _HARD_FAULT:
            pc = self._gdb.word(sp + _STACKED_PC) if sp in self._ram else pc
            return f"crashed at {code.describe(pc)}: HardFault"
        return f"{'stopped' if waited is None else f'hung for {waited:g} s'} at {code.describe(pc)}"

    def close(self) -> None:
        """Clears the RAM that calls have used, and lets go of the chip."""
        was_lost, is_wiped = self._gdb.loss, not self._has_run
        try:
            with suppress(BoardError):
                if not is_wiped:
                    self.start()
                    self._set_up(self.room.start)
                    is_wiped = self._jump("probe_wipe", START_SECONDS)
                    # pyOCD puts back the code under a breakpoint only before its next step or
                    # run, or else as it exits, when this RAM is the firmware's again.
                    self._gdb.command("-break-delete")
                    self._gdb.step()
        finally:
            is_released = self.target.release()
        # An error would hide the results, which are sound.
        if not (was_lost or (is_wiped and is_released)):
            warnings.warn(
                f"the board at {self._gdb.address} failed while it was being closed. It may be "
                "halted, with keys in its RAM: switch it off and on",
                stacklevel=1,
            )
