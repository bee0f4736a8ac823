"""Builds bare-metal programs on the library, and runs them on QEMU's board models."""

import re
import subprocess

from ed25519m4.backends.declarations import declarations
from ed25519m4.backends.machine import ARENA
from ed25519m4.backends.qemu_system import BOARD_SUPPORT
from ed25519m4.build import NATIVE, Build
from ed25519m4.build.cpus import BOARDS
from ed25519m4.build.firmware import Firmware
from ed25519m4.build.program import library_flags, library_sources
from ed25519m4.build.toolchain import cross_toolchain

M4 = BOARDS["cortex-m4"]
WARNINGS = ("-Wall", "-Wextra", "-Wvla", "-Walloca", "-Werror")
SELF_TEST = ("self_test.h", "self_test.c", "known_answers.c")
PUBLIC_CALLS = [name for name in declarations().functions if name.startswith("ed25519m4_")]
GROUP_CALLS = [
    name for name in PUBLIC_CALLS if re.match("ed25519m4_(scalar|point|ristretto)_", name)
]


def examples(*names):
    """Files of native/examples/, placed where they find board.h."""
    return {f"harness/{name}": (NATIVE / "examples" / name).read_bytes() for name in names}


def firmware(files, build=None, flags=(), hard_float=False, support=BOARD_SUPPORT):
    """The library with `files` and the start-up code."""
    build = build or Build()
    toolchain = cross_toolchain(
        build.compiler, build.cpu, hard_float or build.profile.fpu_registers
    )
    all_flags = [*library_flags(build), *flags]
    return Firmware(toolchain, library_sources(build) | files, all_flags, support)


def boot(image, board=M4, options=()):
    """The exit status and the console's text."""
    command = ["qemu-system-arm", *board.options(image), *options]
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300
    )
    return done.returncode, done.stderr


def link_and_boot(program, board=M4, options=()):
    return boot(program.link(["board_reset"], board.scripts).path, board, options)


def tool(*command, folder=None):
    """The output of a command that must succeed."""
    done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def port_files(port):
    """The C of a folder of native/ports/, placed where its headers are on the include path."""
    return {f"include/{x.name}": x.read_bytes() for x in NATIVE.glob(f"ports/{port}/*.[ch]")}


def call_with_buffers(machine, function, *arguments):
    """Calls with words, bytes and bytearrays, which are updated. Returns a signed word."""
    words, placed, at = [], [], ARENA
    for argument in arguments:
        if isinstance(argument, int):
            words.append(argument)
            continue
        machine.engine.mem_write(at, bytes(argument))
        words.append(at)
        placed.append((argument, at))
        at += len(argument) // 8 * 8 + 8
    result = machine.call(function, words)
    for argument, at in placed:
        if isinstance(argument, bytearray):
            argument[:] = machine.engine.mem_read(at, len(argument))
    return result - (result >> 31 << 32)
