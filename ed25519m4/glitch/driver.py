"""Links the library with a target's few lines of C, into the program that is glitched."""

from functools import cache

from ed25519m4.backends.machine import RETURN, STATIC
from ed25519m4.build import NATIVE, Build
from ed25519m4.build.image import Firmware, Image, harness_files
from ed25519m4.build.program import library_flags, library_sources
from ed25519m4.build.toolchain import toolchain_of
from ed25519m4.glitch.boot import HEADER_BYTES
from ed25519m4.glitch.forgeries import OWNER
from ed25519m4.glitch.rig import SLOT, SLOT_BYTES, Program
from ed25519m4.glitch.scenario import CALL, KEYGEN, SIGN, SIGN_PROTECTED
from ed25519m4.glitch.targets import Target
from ed25519m4.glitch.variants import HEAD_BYTES, TAIL_BYTES
from ed25519m4.listing.thumb import code_of
from ed25519m4.tables.prepared import prepared_key_source

DRIVER = "harness/glitch_driver.c"
_PREFIX = "glitch_"  # of the driver's symbols, which could otherwise be the library's too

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
_HELPERS = {
    KEYGEN: "return ed25519m4_keygen_protected(&key, public_key, seed, entropy);",
    SIGN: "return ed25519m4_sign(signature, &key, message, message_length);",
    SIGN_PROTECTED: "return ed25519m4_sign_protected(signature, &key, message, message_length, "
    "entropy);",
}
# An example gets a console that prints nothing, and its exit ends the run.
_PREAMBLE = f"""
#include "board.h"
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

/* Fills the signature in line, as faults strike all that is called. */
#define FILL_SIGNATURE(byte) \\
    for (int i = 0; i < 64; i++) ((volatile uint8_t *)signature)[i] = byte

/* A caller that meets an error before the last call releases no signature. */
#define CHECK(call) \\
    if (call) {{ \\
        FILL_SIGNATURE(0); \\
        return -1; \\
    }}

extern const ed25519m4_prepared_key boot_key;

__asm__(".global board_flash_start\\n.set board_flash_start, {SLOT - SLOT_BYTES}");
void board_print(const char *text) {{ (void)text; }}
void board_exit(int status) {{ for (;;) ((void (*)(int)){RETURN | 1})(status); }}
"""
_SLOT_FLAGS = [
    f"-DSLOT_OFFSET={SLOT_BYTES}",
    f"-DSLOT_SIZE={SLOT_BYTES}",
    f"-DHEADER_SIZE={HEADER_BYTES}",
]


def _driver_source(target: Target) -> bytes:
    lines = [_PREAMBLE, f"const uint32_t {_PREFIX}good = {target.good};"]
    lines += [f'{declared} __asm__("{_PREFIX}{name}");' for name, declared in _VARIABLES.items()]
    if overlap := target.overlap:
        lines.append(f"#define {overlap.output} ((uint8_t *)&{overlap.input} + {overlap.offset})")
    lines.append(target.functions)
    entries = {CALL: target.code, **_HELPERS}
    lines += [f"uint32_t {_PREFIX}{name}(void) {{ {code} }}" for name, code in entries.items()]
    return "\n".join(lines).encode()


@cache
def _prepared_key() -> bytes:
    return prepared_key_source(OWNER.public_key, "boot_key").encode()


def link(build: Build, target: Target) -> Image:
    files = {**library_sources(build), **harness_files("board.h"), DRIVER: _driver_source(target)}
    if target.example or "boot_key" in target.code + target.functions:
        files["harness/boot_key.c"] = _prepared_key()
    if target.example:
        path = f"examples/{target.example}"
        edited = (build.source or NATIVE) / path
        files[path] = (edited if edited.exists() else NATIVE / path).read_bytes()
    firmware = Firmware(
        toolchain_of(build), files, [*library_flags(build), "-Iharness", *_SLOT_FLAGS]
    )
    return firmware.link([_PREFIX + name for name in (CALL, *_HELPERS, "good", *_VARIABLES)])


def program_of(image: Image, build: Build, target: Target) -> Program:
    flash, code = code_of(image)
    places = {name: image.symbols[_PREFIX + name] - STATIC for name in _VARIABLES}
    if overlap := target.overlap:
        places[overlap.output] = places[overlap.input] + overlap.offset
    variables = {name: range(at, at + image.sizes[_PREFIX + name]) for name, at in places.items()}
    data = image.segments.get(STATIC, b"").ljust(max(x.stop for x in variables.values()), b"\0")
    entries = {name: image.symbols[_PREFIX + name] for name in (CALL, *_HELPERS)}
    at = image.symbols[f"{_PREFIX}good"] - flash
    good = None if target.example else int.from_bytes(code[at : at + 4], "little")
    uses_fpu = bool(build.profile.fpu_registers)
    start = entries[CALL] & ~1
    caller = range(start, start + image.sizes[_PREFIX + CALL])
    return Program(build.cpu, flash, code, data, entries, variables, good, uses_fpu, caller)
