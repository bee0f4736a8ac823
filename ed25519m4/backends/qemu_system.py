"""The Thumb build, bare metal on one of QEMU's Cortex-M board models."""

import weakref
from tempfile import TemporaryFile

from ed25519m4.backends.declarations import declarations
from ed25519m4.backends.process import Process
from ed25519m4.backends.remote import HARNESS, RemoteBackend
from ed25519m4.build import Build
from ed25519m4.build.cpus import BOARDS
from ed25519m4.build.firmware import Firmware
from ed25519m4.errors import Error
from ed25519m4.prerequisites import require_program

# What native/harness/board.h declares.
BOARD_SUPPORT = ("board.h", "startup.c", "semihosting.c")


class QemuSystemBackend(RemoteBackend):
    """The build's CPU chooses the board. A slow SysTick interrupts the calls, to find a hang."""

    name = "qemu-system"
    program = "qemu-system-arm"

    def __init__(self, build: Build) -> None:
        if build.cpu not in BOARDS:
            raise Error(
                f"{self.name} has no board for {build.cpu}: choose from {', '.join(BOARDS)}"
            )
        require_program(self.program, "qemu-system-arm")
        self._board = BOARDS[build.cpu]
        firmware = Firmware.of(build, (*BOARD_SUPPORT, *HARNESS, "bare_metal.c"))
        functions = ["board_reset", *declarations(build.source).functions]
        super().__init__(build, firmware.link(functions, self._board.scripts))

    def _start(self) -> Process:
        # It has no name, so nothing is left behind. It is closed when the process is forgotten.
        self._alarm = TemporaryFile(buffering=0)  # noqa: SIM115
        descriptor = self._alarm.fileno()
        options = self._board.options(self.image.path, f"/dev/fd/{descriptor}")
        process = Process([self.program, *options, *self._board.for_arena], [descriptor])
        weakref.finalize(process, self._alarm.close)
        return process

    def _interrupt(self, process: Process) -> bool:
        self._alarm.write(b"!")
        return True

    def _fault_name(self, cause: int) -> str:
        # No other fault is enabled, so each becomes a HardFault.
        return "HardFault" if cause == 3 else f"exception {cause}"
