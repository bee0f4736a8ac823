"""Each timing rule on a tiny program, and the whole meter against an independent one."""

import os
import runpy

import pytest
from support import in_long_run

from ed25519m4.backends.frame import Frame
from ed25519m4.backends.machine import ARENA, Machine
from ed25519m4.build.firmware import Firmware
from ed25519m4.build.toolchain import cross_toolchain
from ed25519m4.calls.entry import declared, is_output
from ed25519m4.calls.table import CALLS
from ed25519m4.errors import EmulationError
from ed25519m4.meter import MODELS, metered
from ed25519m4.meter.chips import CHIPS

RETURN_CYCLES = 2

# Each starts word-aligned, with r0 pointing to RAM that holds its own address, r1 = 0 and r2 = 1.
RULES = {
    "data processing": ("adds r1, r2; lsls r1, #1; add.w r1, r1, r2, lsl #3", 3),
    "multiplies": ("umaal r1, r3, r2, r2; umull r1, r3, r2, r2; mla r1, r2, r2, r1", 3),
    "factor from a multiply": ("umull r1, r3, r2, r2; umaal r0, r12, r3, r2", 3),
    "factor of MLA from a multiply": ("mul r1, r2, r2; mla r3, r2, r1, r0", 3),
    "addend from a multiply": ("umull r1, r3, r2, r2; umaal r1, r3, r2, r2", 2),
    "factor from an addition": ("add.w r1, r2, r2; mul r3, r1, r2", 2),
    "IT that runs": ("cmp r1, #0; itt eq; addeq r3, r2; addeq r3, r2", 4),
    "IT that skips a load": ("cmp r1, #0; itt ne; ldrne r3, [r0]; ldrne.w r3, [r0]", 4),
    "IT with both arms": ("cmp r1, #0; itet ne; movne r3, r2; ldreq r3, [r0]; movne r3, r2", 6),
    "load": ("ldr r1, [r0]", 2),
    "store": ("str r2, [r0, #4]", 1),
    "store with a register offset": ("str r0, [r0, r1]", 2),
    "loads in a row": ("ldr r1, [r0]; ldrb r2, [r0]; ldr r3, [r0]", 4),
    "store after a load": ("ldr r3, [r0]; str r3, [r0, r1]", 3),
    "load through a loaded address": ("ldr r1, [r0]; ldr r2, [r1]", 4),
    "load after a store": ("str r0, [r0]; ldr r2, [r0]", 3),
    "pairs": ("ldrd r2, r3, [r0]; strd r2, r3, [r0]", 6),
    "multiples": ("ldm r0, {r1-r3}; stm r0!, {r1-r3}", 8),
    "push and pop": ("push {r4-r7}; pop {r4-r7}", 10),
    "FPU loads and stores": ("vldr s0, [r0]; vstr d0, [r0]; vldm r0, {s0-s2}", 9),
    "FPU push and pop": ("vpush {d8-d9}; vpop {s16-s19}", 10),
    "VMOV of one register": ("vmov s0, r1; vmov r2, s0", 2),
    "VMOV of two registers": ("vmov s0, s1, r1, r2; vmov r1, r2, d0", 4),
    "division": ("udiv r1, r0, r2; sdiv r1, r0, r2", 24),
    "table branch": ("tbb [pc, r1]; .byte 1, 0", 4 + 2),
    "branch not taken": ("cmp r1, #0; bne 1f; cbnz r1, 1f; nop; 1:", 4),
    "branches taken": ("b 1f; nop; 1: cbz r1, 2f; nop; nop; 2:", 4),
    "branch out of an IT": ("cmp r1, #0; it eq; beq 1f; nop; 1:", 4),
    "call and return": ("mov r3, lr; bl 1f; mov lr, r3; b 2f; 1: bx lr; 2:", 8),
    "other change of flow": ("adr.w r3, 1f + 1; bx r3; nop; 1:", 4),
    "branch to a straddling instruction": ("b 1f; nop; nop; 1: nop.w", 4),
    "two straddlers": ("nop; nop.w; nop.w", 3),
    "three straddlers": ("nop; nop.w; nop.w; nop.w", 5),
    "six straddlers": ("nop; .rept 6; nop.w; .endr", 8),
    "fresh address": ("adds r0, #4; ldr r1, [r0]", 4),
    "fresh address of a multiple": ("adds r0, #4; ldm r0!, {r1, r2}", 5),
    "literal after a branch not taken": ("cmp r1, #0; bne 1f; ldr r3, [pc]; 1:", 5),
    "older address": ("adds r0, #4; nop; ldr r1, [r0]", 4),
    "fresh stack pointer": ("sub sp, #8; str r1, [sp]; add sp, #8", 3),
}
STACKS = {
    "none": ("nop", 0),
    "pushed": ("push {r4-r6}; vpush {d8}; vpop {d8}; pop {r4-r6}", 20),
    "reserved and not written": ("sub sp, #400; add sp, #400", 400),
    "written below sp": ("strb r1, [sp, #-198]", 200),
}
CLOBBERS = {
    "r4": "movs r4, #0",
    "r11": "mov r11, r10",
    "s16": "vmov s16, r1",
    "s31": "vmov s31, r1",
    "sp": "sub sp, #8",
}
PROGRAMS = [body for body, _ in (*RULES.values(), *STACKS.values())] + [*CLOBBERS.values()]


def symbol(body):
    return f"program{PROGRAMS.index(body)}"


@pytest.fixture(scope="module")
def machine():
    source = ".syntax unified\n.thumb\n.text\n"
    for body in dict.fromkeys(PROGRAMS):
        name = symbol(body)
        source += f".balign 4; .global {name}; .thumb_func; {name}: {body}; bx lr\n"
    toolchain = cross_toolchain("gcc", "cortex-m4", use_fpu=True)
    return Machine(Firmware(toolchain, {"programs.S": source.encode()}, []).link(["program0"]))


def run(machine, *bodies):
    with metered(machine) as meter:
        for body in bodies:
            machine.engine.mem_write(ARENA, ARENA.to_bytes(4, "little"))
            machine.call(symbol(body), [ARENA, 0, 1])
    return meter


@pytest.mark.parametrize(("body", "cycles"), RULES.values(), ids=RULES)
def test_timing_rule(machine, body, cycles):
    assert run(machine, body).cycles == cycles + RETURN_CYCLES


@pytest.mark.parametrize(("body", "depth"), STACKS.values(), ids=STACKS)
def test_stack_depth(machine, body, depth):
    assert run(machine, body).stack == depth


@pytest.mark.parametrize(("register", "body"), CLOBBERS.items(), ids=CLOBBERS)
def test_clobbered_register_is_caught(machine, register, body):
    with pytest.raises(EmulationError, match=f"did not preserve {register}$"):
        run(machine, body)


def test_calls_add_up_by_function(machine):
    load, division = RULES["load"][0], RULES["division"][0]
    meter = run(machine, load, division, load)
    assert [call.cycles for call in meter.calls] == [4, 26, 4]
    assert meter.by_function() == {symbol(load): 8, symbol(division): 26}
    machine.call(symbol(load), [ARENA])
    assert meter.cycles == sum(meter.by_address().values()) == 34


def test_interrupt_while_decoding_is_not_lost(machine, monkeypatch):
    def interrupted(encoding):
        raise KeyboardInterrupt

    monkeypatch.setitem(MODELS, "cortex-m4", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run(machine, RULES["load"][0])


@pytest.mark.skipif(
    "ED25519M4_YARDSTICK" not in os.environ, reason="ED25519M4_YARDSTICK names no other meter"
)
@pytest.mark.parametrize(
    ("profile", "compiler", "name", "target"),
    [
        ("default", "gcc", "verify", None),
        ("default", "clang", "sign", None),
        ("cacheless", "gcc", "x25519", None),
        ("small", "gcc", "keygen", None),
        ("default", "gcc", "verify", "stm32f407"),
        ("default", "clang", "sign", "stm32l476"),
        ("cacheless", "gcc", "keygen", "stm32f407"),
        ("small", "gcc", "sign", "stm32f407"),
        ("default", "gcc", "keygen", "cortex-m0plus"),
        *in_long_run(("default", "clang", "sign", "cortex-m0plus")),
    ],
)
def test_agrees_with_an_independent_meter(backends, profile, compiler, name, target):
    cpu, chip = (target, None) if target in MODELS else ("cortex-m4", target)
    backend, call = backends("unicorn", profile, compiler=compiler, cpu=cpu), CALLS[name]
    values, parameters = call.values(), declared(call.function).parameters
    args = [
        bytearray(x.least * x.size) if is_output(call.function, x) else values[x.name]
        for x in parameters
    ]
    yardstick = runpy.run_path(os.environ["ED25519M4_YARDSTICK"])
    other, flash = yardstick["Machine"](backend.image.path, cpu == "cortex-m0plus"), None
    if chip:
        chip = CHIPS[chip].running(backend.profile)
        flash = yardstick["Flash"](
            chip.wait_states, chip.line_bytes, chip.code_lines, chip.data_lines, chip.prefetch
        )
    frame = Frame(declared(call.function), args, other.free, 1 << 16)
    other.put(bytes(frame.memory))
    theirs = other.call(call.function, *frame.words, flash=flash)
    with metered(backend.machine, chip) as ours:
        backend.call(call.function, *args)
    assert ours.cycles == pytest.approx(theirs.cycles, rel=0.005 if chip else 0)
    # It sees only what was written, and not a frame's unused end.
    assert theirs.stack <= ours.stack <= theirs.stack + 64
    assert backend.image.flash == other.flash
