"""The chip behind a GDB server: what it is, and how each kind of server resets it."""

import re
from contextlib import suppress
from functools import cached_property
from itertools import product
from typing import NamedTuple

from ed25519m4.backends.board.gdb import Gdb, RefusedError
from ed25519m4.errors import BoardError

_CPUID, _VTOR, _CCR, _SHPR3 = 0xE000_ED00, 0xE000_ED08, 0xE000_ED14, 0xE000_ED20
_ID_ISAR3, _CLIDR, _CCSIDR, _CSSELR = 0xE000_ED6C, 0xE000_ED78, 0xE000_ED80, 0xE000_ED84
_MPU_CTRL, _DEMCR, _MVFR0, _DCCISW = 0xE000_ED94, 0xE000_EDFC, 0xE000_EF40, 0xE000_EF74
DATA_CACHE, CODE_CACHE = 1 << 16, 1 << 17  # in CCR
_CATCH_RESET = 1  # in DEMCR
_CATCHES = _CATCH_RESET | 1 << 10  # and a HardFault

# By the part number in CPUID: its name, and the core to build for.
_CORES = {
    0xC20: ("Cortex-M0", "cortex-m0"),
    0xC60: ("Cortex-M0+", "cortex-m0plus"),
    0xC21: ("Cortex-M1", "cortex-m0"),
    0xC23: ("Cortex-M3", "cortex-m3"),
    0xC24: ("Cortex-M4", "cortex-m4"),
    0xC27: ("Cortex-M7", "cortex-m7"),
    0xD20: ("Cortex-M23", "cortex-m23"),
    0xD21: ("Cortex-M33", "cortex-m33"),
    0xD31: ("Cortex-M35P", "cortex-m33"),
    0x132: ("STAR-MC1", "cortex-m33"),
    0xD24: ("Cortex-M52", "cortex-m55"),
    0xD22: ("Cortex-M55", "cortex-m55"),
    0xD23: ("Cortex-M85", "cortex-m55"),
}
_LOCKED = (
    "The chip may be locked against debugging, asleep, or not powered. "
    "Unlocking erases a chip, so the workbench never tries it"
)

# GDB's protocol has no reset that all servers heed, so each has commands of its own. A server
# answers those of another with a complaint, and does nothing. QEMU's is the last, and J-Link's
# "reset" halts, so that it needs "go".
_RESET_AND_HALT = ("monitor reset halt", "monitor system_reset")
_RESET_AND_RUN = ("monitor reset", "monitor go", "monitor system_reset")
# Black Magic's "reset" would drop the chip. It restarts it for `starti`, and runs it on `detach`.
_RESTART = ("starti",)


class Area(NamedTuple):
    """A line of the server's memory map."""

    addresses: range
    is_ram: bool


class Target:
    """Connecting halts the chip. `cpu` is the core to build for, and `core` its true name."""

    def __init__(self, address: str) -> None:
        self.gdb = gdb = Gdb(address)
        self._is_black_magic, self._is_armed = False, False
        try:
            self._connect()
            self._identify()
        except BaseException:
            self.release()
            raise
        rows = re.findall(r"\d+ +y\s*(?:\\t)?\s*(0x\w+) (0x\w+) (\w+)", gdb.console("info mem"))
        self.memory_map = [
            Area(range(int(start, 16), int(stop, 16)), kind == "rw") for start, stop, kind in rows
        ]

    def _connect(self) -> None:
        gdb = self.gdb
        try:
            is_attached = gdb.connect()
        except BoardError as error:
            cause = gdb.loss or str(error)
            hint = f". {_LOCKED}" if re.search("closed|reset|disconnected|pipe", cause) else ""
            cause = cause.removeprefix(f"tcp:{gdb.address}: ")
            raise BoardError(f"cannot reach a GDB server at {gdb.address}: {cause}{hint}") from None
        if not is_attached:
            self._is_black_magic = True
            try:
                gdb.console("monitor swdp_scan")
                gdb.command("-target-attach 1")
                gdb.halt()
            except RefusedError:
                raise BoardError(f"the server at {gdb.address} finds no chip. {_LOCKED}") from None
        gdb.has_target = True

    def word_or_zero(self, register: int) -> int:
        """OpenOCD gives zeros for what it cannot read, so this does the same for every server."""
        with suppress(RefusedError):
            return self.gdb.word(register)
        return 0

    def _identify(self) -> None:
        self.cpuid = self.word_or_zero(_CPUID)
        if not (known := _CORES.get(self.cpuid >> 4 & 0xFFF)):
            if self.cpuid >> 16 & 15 not in (0xC, 0xF) or self.cpuid == 0xFFFF_FFFF:
                raise BoardError(
                    f"no Cortex-M answers at {self.gdb.address}: its CPUID reads "
                    f"{self.cpuid:#x}. {_LOCKED}"
                )
            known = f"core with CPUID {self.cpuid:#x}", "cortex-m0"  # whose code they all run
        self.core, self.cpu = known
        self.is_armv8 = self.cpu in ("cortex-m23", "cortex-m33", "cortex-m55")
        self.has_fpu = (
            self.cpu not in ("cortex-m0", "cortex-m0plus") and self.word_or_zero(_MVFR0) != 0
        )
        kinds = self.word_or_zero(_CLIDR) if self.cpu in ("cortex-m7", "cortex-m55") else 0
        self.caches = CODE_CACHE * (kinds & 1) | DATA_CACHE * (kinds >> 1 & 1)
        if self.cpu == "cortex-m33" and self.word_or_zero(_ID_ISAR3) >> 4 & 15 == 1:
            self.core, self.cpu = f"{self.core} without DSP", "cortex-m3"
        self._debug_control = self.word_or_zero(_DEMCR)

    def check_presence(self) -> None:
        """A server outlives its probe's cable, and then gives errors, or zeros."""
        if self.word_or_zero(_CPUID) != self.cpuid:
            raise self.gdb.lose("the server no longer reaches the chip")

    def priorities(self) -> int:
        return self.word_or_zero(_SHPR3)

    def _try_each(self, commands: tuple[str, ...]) -> None:
        for command in _RESTART if self._is_black_magic else commands:
            with suppress(RefusedError):
                self.gdb.has_target = not self._is_black_magic  # a restart is an exit, to GDB
                self.gdb.console(command)
                self.gdb.wait(1.0)
        self.gdb.has_target = True

    def reset(self) -> None:
        """Leaves the chip halted before its firmware's first instruction."""
        self.gdb.command("-break-delete")
        self._try_each(_RESET_AND_HALT)
        self.gdb.halt()
        self.gdb.console("flushregs")

    @cached_property
    def _handlers(self) -> set[int]:
        """The firmware's own for a reset, an NMI and a HardFault, from before VTOR is moved."""
        vectors = self.word_or_zero(_VTOR)
        return {self.word_or_zero(vectors + 4 * number) & ~1 for number in (1, 2, 3)}

    def disarm(self) -> None:
        """Turns the MPU off, and has the chip halt at a fault or a reset, before any firmware
        runs on RAM that is no longer its own."""
        gdb = self.gdb
        gdb.command("-break-delete")
        with suppress(RefusedError):
            gdb.set_word(_MPU_CTRL, 0)
            gdb.set_word(_DEMCR, self._debug_control | _CATCHES)
            self._is_armed = True
        if self.word_or_zero(_DEMCR) & _CATCHES != _CATCHES:
            # QEMU has no such register. No breakpoint in flash may be one that is written there.
            for handler in self._handlers:
                gdb.command(f"-break-insert -h *{handler}")

    def stop_caches(self) -> int:
        """Writes back the core's caches and turns them off. Returns those that were on."""
        gdb, control = self.gdb, self.word_or_zero(_CCR) if self.caches else 0
        if control & self.caches:
            gdb.set_word(_CCR, control & ~self.caches)
        if control & self.caches & DATA_CACHE:
            gdb.set_word(_CSSELR, 0)
            for line, way in product(range((gdb.word(_CCSIDR) >> 13 & 0x7FFF) + 1), range(4)):
                gdb.set_word(_DCCISW, way << 30 | line << 5)
        return control & self.caches

    def release(self) -> bool:
        """Ends GDB. Returns whether it could leave the chip reset and running."""
        gdb, is_released = self.gdb, False
        try:
            with suppress(BoardError):
                if gdb.has_target:
                    gdb.halt()
                    gdb.command("-break-delete")
                    if self._is_armed:
                        gdb.set_word(_DEMCR, self._debug_control & ~_CATCH_RESET)
                    self._try_each(_RESET_AND_RUN)
                    gdb.has_target, is_released = False, True
                    gdb.command("-target-detach")
        finally:
            gdb.lose("it has been closed")
        return is_released
