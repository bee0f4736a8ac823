"""Every Cortex-M core that the workbench builds for, and how it runs and judges each."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Board:
    """A machine of QEMU's, and the script in native/harness/boards/ that has its memory."""

    machine: str
    memory: str
    for_arena: tuple[str, ...] = ()  # the options, if it needs any, that put RAM at harness_arena

    @property
    def scripts(self) -> tuple[str, str]:
        """The linker scripts, relative to native/harness/."""
        return f"boards/{self.memory}.ld", "sections.ld"

    def options(self, image: Path, command_line: str = "") -> list[str]:
        """The arguments with which qemu-system-arm runs an ELF file that uses semihosting."""
        semihosting = f"enable=on,target=native,arg={command_line.replace(',', ',,')}"
        return [
            *("-machine", self.machine, "-kernel", str(image), "-semihosting-config", semihosting),
            *("-display", "none", "-monitor", "none", "-serial", "none"),
        ]


@dataclass(frozen=True, kw_only=True)
class Cpu:
    """One core. Its key in CPUS is its name for -mcpu."""

    # The nearest core in Unicorn that has all its instructions. Without one, only a board runs it.
    unicorn: str | None
    board: Board | None = None
    fpu: str | None = None  # that it may have, as a name for -mfpu
    # Whether its long multiplies take constant time. The library decides the same in em4_config.h.
    trusted_multiplier: bool = False
    has_unaligned_access: bool = True


_MICROBIT = Board("microbit", "microbit", ("-global", "nrf51-soc.sram-size=0x2000000"))

CPUS = {
    "cortex-m0": Cpu(unicorn="cortex-m0", board=_MICROBIT, has_unaligned_access=False),
    "cortex-m0plus": Cpu(unicorn="cortex-m0", board=_MICROBIT, has_unaligned_access=False),
    "cortex-m23": Cpu(unicorn="cortex-m33", has_unaligned_access=False),
    "cortex-m3": Cpu(unicorn="cortex-m3", board=Board("mps2-an385", "mps2-an386")),
    "cortex-m4": Cpu(
        unicorn="cortex-m4",
        board=Board("mps2-an386", "mps2-an386"),
        fpu="fpv4-sp-d16",
        trusted_multiplier=True,
    ),
    "cortex-m7": Cpu(
        unicorn="cortex-m7",
        board=Board("mps2-an500", "mps2-an500"),
        fpu="fpv5-sp-d16",
        trusted_multiplier=True,
    ),
    "cortex-m33": Cpu(
        unicorn="cortex-m33",
        board=Board("mps2-an505", "mps2-an505"),
        fpu="fpv5-sp-d16",
        trusted_multiplier=True,
    ),
    "cortex-m55": Cpu(
        unicorn=None,
        board=Board("mps3-an547", "mps3-an547"),
        fpu="fpv5-d16",
        trusted_multiplier=True,
    ),
}

BOARDS = {name: cpu.board for name, cpu in CPUS.items() if cpu.board}
