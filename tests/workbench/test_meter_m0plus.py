"""Each of the Cortex-M0+'s timing rules, on a program that shows it alone."""

import pytest

from ed25519m4.backends.machine import Machine
from ed25519m4.build.firmware import Firmware
from ed25519m4.build.toolchain import cross_toolchain
from ed25519m4.meter import metered

# A program, and its cycles. Each starts at a whole word.
PROGRAMS = {
    "return": ("bx lr", 2),
    "multiplies_in_a_chain": ("muls r0, r1; muls r0, r0; bx lr", 1 + 1 + 2),
    "loads_do_not_overlap": ("ldr r0, [sp]; ldr r1, [sp]; bx lr", 2 + 2 + 2),
    "a_fresh_address": ("mov r1, sp; ldr r0, [r1]; str r0, [r1]; bx lr", 1 + 2 + 2 + 2),
    "many_words": ("push {r0-r2}; mov r3, sp; ldm r3!, {r0, r1}; pop {r0-r2}; bx lr", 14),
    "a_pop_into_pc": ("push {r4, lr}; pop {r4, pc}", 3 + 5),
    "a_branch_not_taken": ("cmp r0, r0; bne 1f; nop; 1: bx lr", 1 + 1 + 1 + 2),
    "a_branch_taken": ("cmp r0, r0; beq 1f; nop; 1: bx lr", 1 + 2 + 2),
    "a_call_across_words": ("mov r3, lr; b 1f; 2: bx r3; 1: bl 2b", 1 + 2 + 3 + 2),
    "special_registers": ("mrs r0, apsr; msr apsr_nzcvq, r0; bx lr", 3 + 3 + 2),
}


@pytest.fixture(scope="module")
def machine():
    source = ".syntax unified\n.thumb\n.text\n"
    for name, (body, _) in PROGRAMS.items():
        source += f".balign 4; .global {name}; .thumb_func; {name}: {body}\n"
    toolchain = cross_toolchain("gcc", "cortex-m0plus", use_fpu=False)
    image = Firmware(toolchain, {"programs.S": source.encode()}, []).link(["return"])
    return Machine(image, "cortex-m0plus")


@pytest.mark.parametrize("name", PROGRAMS)
def test_each_rule(machine, name):
    with metered(machine) as meter:
        machine.call(name, [])
    assert meter.cycles == PROGRAMS[name][1]
