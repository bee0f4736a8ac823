"""The Thumb-2 build on a Cortex-M core that is emulated in this process."""

from ed25519m4.backends.declarations import declarations
from ed25519m4.backends.emulated import EmulatedBackend
from ed25519m4.backends.frame import Frame
from ed25519m4.backends.machine import ARENA, Machine
from ed25519m4.build import Build
from ed25519m4.build.firmware import Firmware
from ed25519m4.image import Image
from ed25519m4.image.description import description_of, open_firmware


def image_of(build: Build) -> Image:
    """The build's `elf`, or else the whole library: every function that a header declares."""
    if build.elf:
        return open_firmware(build.elf)
    return Firmware.of(build).link([*declarations(build.source).functions])


class UnicornBackend(EmulatedBackend):
    """The meter and other observers attach to its `machine`.

    `image` stands in for that of the build.
    """

    name = "unicorn"
    frame: Frame  # of the call that is running, for observers

    def __init__(self, build: Build, image: Image | None = None) -> None:
        super().__init__(build, image or image_of(build))
        self.machine = Machine(self.image, build.cpu)
        self.is_ours = description_of(self.image).is_ours

    def _arena(self) -> int:
        return ARENA

    def _run(self, function: str, frame: Frame) -> tuple[int, bytes]:
        self.machine.engine.mem_write(ARENA, bytes(frame.memory))
        self.frame = frame
        r0 = self.machine.call(function, frame.words, self.timeout)
        return r0, bytes(self.machine.engine.mem_read(ARENA, frame.returned))
