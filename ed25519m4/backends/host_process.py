"""An edited C core on the host. It may crash or hang, so it gets a process of its own."""

import struct

from ed25519m4.backends.process import Process
from ed25519m4.backends.remote import HARNESS, RemoteBackend
from ed25519m4.build import Build
from ed25519m4.build.firmware import harness_files
from ed25519m4.build.program import host_program
from ed25519m4.image import Image


class HostProcessBackend(RemoteBackend):
    """It marshals calls as the emulators do, and has their limits."""

    name = "host"
    program = "the host's process"
    word = "Q" if struct.calcsize("P") == 8 else "I"

    def __init__(self, build: Build) -> None:
        # The checking build also catches an access beyond a C array.
        flags = ["-fsanitize=address"] * build.is_checked
        program = host_program(build, harness_files(*HARNESS, "hosted.c"), flags)
        # Without PIE, the addresses in the symbol table are the real ones.
        super().__init__(build, Image(program.link(".elf", ["-no-pie", *flags])))

    def _start(self) -> Process:
        return Process([str(self.image.path)])

    def _fault_name(self, cause: int) -> str:
        return "AddressSanitizer found a bad access, such as one beyond an array"
