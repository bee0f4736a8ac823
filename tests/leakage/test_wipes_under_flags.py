"""Flags that rearrange frames neither move the wipe nor break it."""

from dataclasses import replace

import pytest
from nacl.signing import SigningKey
from support import in_long_run, only_in_long_run

from ed25519m4.backends.machine import ARENA, ENTRY_SP, STACK, Machine
from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.build import Build
from ed25519m4.build.firmware import Firmware
from ed25519m4.build.program import library_flags, library_sources
from ed25519m4.build.toolchain import toolchain_of
from ed25519m4.profiles import PROFILES

SMALL = Build(PROFILES["small"], compiler="gcc", optimization="2")
# Each call ends a function whose frame is large, and is no longer needed.
CALLERS = b"""
#include "ed25519m4.h"
#define AFTER_A_BUFFER(name, call)                                   \
    __attribute__((used)) void name(uint8_t *out, uint8_t *secret) { \
        { volatile uint8_t buffer[1024]; buffer[*out] = 1; }         \
        call;                                                        \
    }
AFTER_A_BUFFER(keygen, ed25519m4_keygen((ed25519m4_keypair *)out, out + 192, secret))
AFTER_A_BUFFER(x25519, (void)!ed25519m4_x25519_public(out, secret))
"""


def built(build, flag, source):
    files = library_sources(build) | {"main.c": source}
    return Firmware(toolchain_of(build), files, [*library_flags(build), flag])


@pytest.mark.parametrize("caller", ["keygen", *in_long_run("x25519")])
def test_link_time_inlining_leaves_no_secret_below_a_users_frame(caller):
    machine, stacks = Machine(built(SMALL, "-flto", CALLERS).link([caller])), set()
    for secret in b"a", b"b":
        machine.engine.mem_write(ARENA, bytes(256) + 32 * secret)
        machine.call(caller, [ARENA, ARENA + 256])
        stacks.add(bytes(machine.engine.mem_read(STACK, ENTRY_SP - STACK)))
    assert len(stacks) == 1


@only_in_long_run
def test_a_canary_in_every_function_changes_no_result():
    backend = UnicornBackend(replace(SMALL, cpu="cortex-m3", flags=("-fstack-protector-all",)))
    key, public_key, seed = bytearray(192), bytearray(32), bytes(range(32))
    assert backend.call("ed25519m4_keygen_protected", key, public_key, seed, bytes(128)) == 0
    assert public_key == bytes(SigningKey(seed).verify_key)
