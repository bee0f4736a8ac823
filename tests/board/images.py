"""Firmware for the flash of the tests' boards, and the backend that reaches one."""

from functools import cache
from pathlib import Path

from ed25519m4.backends import open_backend
from ed25519m4.backends.qemu_system import BOARD_SUPPORT
from ed25519m4.build import Build
from ed25519m4.build.firmware import HARNESS, Firmware
from ed25519m4.build.program import library_flags, library_sources
from ed25519m4.build.toolchain import toolchain_of

# The core, and where the flash and the RAM start.
_CHIPS = {
    "netduinoplus2": ("cortex-m4", 0x0800_0000, 0x2000_0000),
    "microbit": ("cortex-m0", 0, 0x2000_0000),
    "mps2-an505": ("cortex-m33", 0x1000_0000, 0x3800_0000),
    "mps2-an500": ("cortex-m7", 0, 0x2000_0000),
    "mps2-an385": ("cortex-m3", 0, 0x2000_0000),
    "mps3-an547": ("cortex-m55", 0, 0x2000_0000),
}


@cache
def flashed(machine, calls="", planted=False, **settings):
    """firmware.c, with those public calls of a build, or of planted.c."""
    cpu, flash, ram = _CHIPS[machine]
    build = Build(cpu=cpu, **settings)
    files = library_sources(build) if calls and not planted else {}
    for name in "firmware.c", *["planted.c"] * planted:
        files[f"harness/{name}"] = Path(__file__).with_name(name).read_bytes()
    firmware = Firmware(toolchain_of(build), files, library_flags(build), BOARD_SUPPORT)
    memory = (
        f"MEMORY {{ FLASH (rx) : ORIGIN = {flash}, LENGTH = 256K\n"
        f"RAM (rw) : ORIGIN = {ram}, LENGTH = 16K }}\n"
    )
    functions = ["board_reset", *(f"ed25519m4_{name}" for name in calls.split())]
    return firmware.link(functions, (), memory + (HARNESS / "sections.ld").read_text())


def board(server, profile="default", **options):
    """The backend, on one of the tests' servers."""
    options.setdefault("ram", getattr(server, "ram", None))
    return open_backend("board", profile, board=server.address, **options)
