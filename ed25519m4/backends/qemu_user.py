"""The Thumb-2 build as a Linux process under qemu-arm: the fastest way to run the assembly."""

import signal

from ed25519m4.backends.declarations import declarations
from ed25519m4.backends.process import Process
from ed25519m4.backends.remote import HARNESS, RemoteBackend
from ed25519m4.build import Build
from ed25519m4.build.cpus import CPUS
from ed25519m4.build.firmware import Firmware
from ed25519m4.errors import Error
from ed25519m4.prerequisites import require_program

# The guest's signal numbers, which are Linux's on every host.
_FAULTS = {4: "undefined instruction", 5: "breakpoint", 7: "misaligned access", 11: "bad address"}


class QemuUserBackend(RemoteBackend):
    """QEMU's user mode loads no M-profile core, so a Cortex-A7 runs the same instructions."""

    name = "qemu-user"
    program = "qemu-arm"

    def __init__(self, build: Build) -> None:
        require_program(self.program, "qemu-user")
        firmware = Firmware.of(build.without_cortex_m(), (*HARNESS, "linux.c"))
        functions = ["harness_start", *declarations(build.source).functions]
        if not CPUS[build.cpu].unicorn:
            raise Error(
                f"{self.name} lacks instructions of {build.cpu}: use the qemu-system backend"
            )
        super().__init__(build, firmware.link(functions))

    def _start(self) -> Process:
        return Process([self.program, "-cpu", "cortex-a7", str(self.image.path)])

    def _interrupt(self, process: Process) -> bool:
        process.popen.send_signal(signal.SIGALRM)
        return True

    def _fault_name(self, cause: int) -> str:
        return _FAULTS.get(cause, f"signal {cause}")
