"""Gives an image a caller: a target's few lines of C, compiled and linked beside it."""

from functools import cache

from ed25519m4.backends.machine import CCR, RETURN, memory_of
from ed25519m4.backends.unicorn import image_of
from ed25519m4.build import NATIVE, Build
from ed25519m4.build.firmware import Firmware, harness_files
from ed25519m4.build.program import library_flags, library_sources
from ed25519m4.build.toolchain import cross_toolchain, toolchain_of
from ed25519m4.checks.glitch.boot import HEADER_BYTES
from ed25519m4.checks.glitch.forgeries import OWNER
from ed25519m4.checks.glitch.rig import LOADER, RAM, SLOT, SLOT_BYTES, Program
from ed25519m4.checks.glitch.targets import Target
from ed25519m4.checks.glitch.variants import HEAD_BYTES, TAIL_BYTES
from ed25519m4.image import Image
from ed25519m4.tables.prepared import prepared_key_source

# The functions that stand for a board, in an example's image.
BOARD_FUNCTIONS = ("board_print", "board_exit")

_ENTRY, _CODE = "glitch_call", RETURN + 0x10_0000
_VARIABLES = {
    "key": "ed25519m4_keypair key",
    "seed": "uint8_t seed[32]",
    "entropy": "uint8_t entropy[ED25519M4_ENTROPY_BYTES]",
    "public_key": "uint8_t public_key[32]",
    "signature": "uint8_t signature[64]",
    "message": "uint8_t message[256]",
    "message_length": "size_t message_length",
    "context": "uint8_t context[32]",
    "context_length": "size_t context_length",
    "peer": "uint8_t peer[32]",
    "shared": "uint8_t shared[32]",
}
_PREAMBLE = f"""
#include "ed25519m4.h"

/* Gives the message to an update call: in three pieces, if it is long enough. */
#define FEED(update, state, length) \\
    if (length < {HEAD_BYTES + TAIL_BYTES}) {{ \\
        update(state, message, length); \\
    }} else {{ \\
        update(state, message, {HEAD_BYTES}); \\
        update(state, message + {HEAD_BYTES}, length - {HEAD_BYTES + TAIL_BYTES}); \\
        update(state, message + length - {TAIL_BYTES}, {TAIL_BYTES}); \\
    }}

#define FILL_SIGNATURE(byte) \\
    for (int i = 0; i < 64; i++) ((volatile uint8_t *)signature)[i] = byte

/* A caller that meets an error before the last call releases no signature. */
#define CHECK(call) \\
    if (call) {{ \\
        FILL_SIGNATURE(0); \\
        return -1; \\
    }}

extern const ed25519m4_prepared_key boot_key;
"""
_LAYOUT = f"""
SECTIONS {{
    .text {_CODE:#x} : {{ *(.text .text.* .rodata .rodata.*) }}
    .bss {RAM:#x} (NOLOAD) : {{ *(.bss .bss.* COMMON) }}
    /DISCARD/ : {{ *(.ARM.exidx* .ARM.extab*) }}
}}
"""
# An example's variables may take half of the RAM. The rest is its stack.
_EXAMPLE_LAYOUT = f"""
MEMORY {{
    FLASH (rx) : ORIGIN = {LOADER:#x}, LENGTH = {SLOT - LOADER:#x}
    RAM (rw) : ORIGIN = {RAM:#x}, LENGTH = 8K
}}
board_flash_start = ORIGIN(FLASH);
SECTIONS {{
    .text : {{ *(.text .text.*) *(.RamFunc .RamFunc.*) }} > FLASH
    .rodata : {{ *(.rodata .rodata.*) *(.got.plt .got) }} > FLASH
    .data : {{ *(.data .data.* .bss .bss.* COMMON) }} > RAM
    /DISCARD/ : {{ *(.ARM.exidx* .ARM.extab*) }}
}}
"""
# An example gets a console that prints nothing, and its exit ends the run.
_BOARD = f"""
#include "board.h"
__attribute__((noinline)) void board_print(const char *text) {{ __asm__("" : : "r"(text)); }}
__attribute__((noinline)) void board_exit(int status) {{
    for (;;) ((void (*)(int)){RETURN | 1})(status);
}}
"""
_SLOT_FLAGS = [
    f"-DSLOT_OFFSET={SLOT - LOADER}",
    f"-DSLOT_SIZE={SLOT_BYTES}",
    f"-DHEADER_SIZE={HEADER_BYTES}",
]


@cache
def _prepared_key() -> dict[str, bytes]:
    return {"harness/boot_key.c": prepared_key_source(OWNER.public_key, "boot_key").encode()}


def _caller(image: Image, build: Build, target: Target) -> Image:
    """It calls the library through registers, as that may lie anywhere.

    A single call is optimized into a jump, so that even a return with a wrong sp ends the run, and
    is judged. Several calls are not optimized, so that no value stays in a register across one. A
    fault in any function's last POP would spoil that value, and no callee can prevent it.
    """
    lines = [_PREAMBLE, *(f"{declared};" for declared in _VARIABLES.values())]
    if overlap := target.overlap:
        lines.append(f"#define {overlap.output} ((uint8_t *)&{overlap.input} + {overlap.offset})")
    lines += [target.functions, f"uint32_t {_ENTRY}(void) {{ {target.code} }}"]
    files = {
        "include/ed25519m4.h": (NATIVE / "include/ed25519m4.h").read_bytes(),
        "caller.c": "\n".join(lines).encode(),
        **(_prepared_key() if "boot_key" in target.code + target.functions else {}),
    }
    toolchain = cross_toolchain(build.compiler, build.cpu, use_fpu=False)
    level = ["-O2"] if len(target.calls) == 1 else ["-O0", "-fomit-frame-pointer"]
    firmware = Firmware(toolchain, files, [*level, "-Iinclude", "-mlong-calls"])
    calls = "".join(f"{name} = {image.symbols[name]:#x};\n" for name in target.calls)
    return firmware.link([_ENTRY, *_VARIABLES], scripts=(), layout=_LAYOUT + calls)


def _example(build: Build, name: str) -> Image:
    path = f"examples/{name}"
    edited = (build.source or NATIVE) / path
    files = {**library_sources(build), **harness_files("board.h"), **_prepared_key()}
    files |= {path: (edited if edited.exists() else NATIVE / path).read_bytes()}
    files["harness/glitch_board.c"] = _BOARD.encode()
    flags = [*library_flags(build), "-Iharness", *_SLOT_FLAGS, *build.flags]
    return Firmware(toolchain_of(build), files, flags).link(["board_main"], (), _EXAMPLE_LAYOUT)


def program_of(build: Build, target: Target) -> tuple[Image, Program]:
    """The image that the faults strike, and the whole program."""
    uses_fpu = bool(build.profile.fpu_registers)
    if target.example:
        image = _example(build, target.example)
        flash = tuple(x for x in image.regions if x.in_flash)
        statics = b"".join(x.data.ljust(x.size, b"\0") for x in image.regions if not x.in_flash)
        entry = image.symbols["board_main"]
        return image, Program(
            build.cpu, flash, image.it_states, entry, {}, None, uses_fpu, statics=statics
        )
    image = image_of(build)
    caller = _caller(image, build, target)
    places = {name: caller.symbols[name] - RAM for name in _VARIABLES}
    if overlap := target.overlap:
        places[overlap.output] = places[overlap.input] + overlap.offset
    variables = {name: range(at, at + caller.sizes[name]) for name, at in places.items()}
    code = caller.regions[0]._replace(in_flash=False)
    functions = [x.name for x in caller.symbol_table if x.is_function]
    calls = (at for name in functions for at in caller.instruction_addresses(name))
    doors = {at + x.size for at in calls if (x := caller.instruction_at(at)).name in ("bl", "blx")}
    doors |= {caller.symbols[name] & ~1 for name in functions}
    # The injector has the core's control registers itself.
    memory = (*(x for x in memory_of(image) if x.start != CCR), code)
    it_states = image.it_states | caller.it_states
    return image, Program(
        *(build.cpu, memory, it_states, caller.symbols[_ENTRY], variables),
        *(target.good, uses_fpu, range(code.start, code.stop), frozenset(doors)),
    )
