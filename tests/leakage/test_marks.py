"""Marks reach whatever a secret changes, and each way for a secret to change the time is found."""

from pathlib import Path
from random import Random

import pytest

from ed25519m4.backends.hooks import register_id
from ed25519m4.backends.machine import ARENA, Machine
from ed25519m4.checks.trace import Finding, Tracer

INSTRUCTIONS = Path(__file__).with_name("instructions.txt").read_text().splitlines()
FLAG_BITS = {"N": 1 << 31, "Z": 1 << 30, "C": 1 << 29, "V": 1 << 28, "Q": 1 << 27, "GE": 15 << 16}
EXTREMES = [0, 1, 31, 32, 256, 2**31 - 1, 2**31, 2**32 - 1]

FLOW, ADDRESS, OPERAND = Finding.FLOW, Finding.ADDRESS, Finding.OPERAND
# In each, r1 is secret, r0 points to RAM, and r2 and r3 are public.
FINDINGS = {
    "cmp r1, #3; beq 1f; nop; 1:": FLOW,
    "cbz r1, 1f; nop; nop; 1:": FLOW,
    "cmp r1, #3; it eq; streq r2, [r0]": FLOW,  # the store is skipped, and runs no hook
    "cmp r2, r2; itt eq; cmpeq r1, #3; streq r2, [r0]": FLOW,
    "lsls r1, #1; movs r2, #0; itt eq; adcseq r2, r2, #0; moveq r3, #0": FLOW,  # by the carry
    "cmp r1, #3; movs r2, #1; bcs 1f; nop; 1:": FLOW,  # a move keeps the carry
    "cmp r1, #3; movs r3, #0; lsls r2, r3; bcs 1f; nop; 1:": FLOW,  # and so does a shift by 0
    "cmp r1, #3; sbcs r2, r2; cbz r2, 1f; nop; nop; 1:": FLOW,
    "cmp r2, r2; it ne; movne r1, #0; cbz r1, 1f; nop; nop; 1:": FLOW,  # the move is skipped
    "cmp r2, r2; it ne; strne.w r2, [r0]; ldr r1, [r0]; cbz r1, 1f; nop; nop; 1:": FLOW,
    "strex r3, r2, [r0]; ldr r1, [r0]; cbz r1, 1f; nop; nop; 1:": FLOW,  # it fails, with no LDREX
    "strb r2, [r0]; ldr r1, [r0]; cbz r1, 1f; nop; nop; 1:": FLOW,  # three bytes keep their marks
    # That word is vmov d0[0], r2, which some assemblers refuse for this FPU.
    "vmov s1, r1; .inst.w 0xee002b10; vmov r2, s1; cbz r2, 1f; nop; nop; 1:": FLOW,
    "vmov s3, r1; vpush {d1}; pop {r2, r3}; cbz r3, 1f; nop; nop; 1:": FLOW,
    "ands r1, #0; add r1, lr; bx r1": FLOW,
    "ands r1, #0; add r1, lr; push {r1}; pop {pc}": FLOW,
    "ands r1, #0; tbb [pc, r1]; .byte 1, 1": FLOW | ADDRESS,
    "ands r1, #4; str r2, [r0, r1]": ADDRESS,
    "ands r1, #4; add r0, r1; ldm r0, {r2, r3}": ADDRESS,
    "strb r1, [r0, #11]; ldr r2, [r0, #8]; ands r2, #4; ldr r2, [r0, r2]": ADDRESS,
    "pld [r0, r1]": OPERAND,
    "sdiv r2, r1, r3": OPERAND,
    "vmov s0, r1; vsqrt.f32 s0, s0": OPERAND,
    "vmov s0, r1; vcmp.f32 s0, #0; vmrs APSR_nzcv, fpscr; beq 1f; nop; 1:": OPERAND,
    "vmsr fpscr, r1": OPERAND,
    "msr basepri, r1": OPERAND,
    "umull r2, r3, r1, r3": 0,
    "cmp r1, #3; cmp r2, #3; it eq; moveq r2, r1": 0,
    "cmp r2, r2; itt eq; addeq r1, r1; moveq r2, #0; beq 1f; nop; 1:": 0,  # that add sets no flag
    "eors r1, r1; cbz r1, 1f; nop; nop; 1:": 0,
    "str r2, [r0]; ldr r1, [r0]; cbz r1, 1f; nop; nop; 1:": 0,
}
ON_THE_M3 = {"umull r2, r3, r1, r3": OPERAND, "smlal r1, r2, r3, r3": OPERAND, "muls r2, r1": 0}


@pytest.mark.parametrize(("cpu", "cases"), [("cortex-m4", FINDINGS), ("cortex-m3", ON_THE_M3)])
def test_findings(assemble, cpu, cases):
    machine = Machine(assemble(*(["ldr r1, [r0]", case, "bx lr"] for case in cases)), cpu)
    tracer, found = Tracer(machine, follows_marks=True), {}
    with tracer.tracing():
        for number, case in enumerate(cases):
            machine.engine.mem_write(ARENA, bytes(16))
            tracer.marks(ARENA)[:16] = b"\1" * 4 + bytes(12)
            machine.call(f"f{number}", [ARENA])
            found[case] = sum(set(tracer.take_findings().values()))
    assert found == cases


def test_code_among_the_constants_is_followed(assemble):
    hidden = ".pushsection .rodata; .p2align 1; 1: cbz r1, 2f; nop; 2: bx lr; .popsection"
    machine = Machine(assemble(["ldr r1, [r0]; ldr r2, =1f + 1; bx r2", hidden]))
    tracer = Tracer(machine, follows_marks=True)
    with tracer.tracing():
        tracer.marks(ARENA)[:4] = b"\1" * 4
        machine.call("f0", [ARENA])
    assert [*tracer.take_findings().values()] == [FLOW]


def test_whatever_a_secret_changes_is_marked(assemble):
    """The secret is each of r1 to r4 in turn, and then the flags."""
    before = ["push {r4, r5, lr}", "ldm r0, {r1-r5}", "msr APSR_nzcvqg, r5"]
    after = ["stm r0, {r1-r4}", "pop {r4, r5, pc}"]
    machine = Machine(assemble(*([*before, case, *after] for case in INSTRUCTIONS)))
    tracer, random = Tracer(machine, follows_marks=True), Random(0)

    def draw():
        return random.choice([random.getrandbits(32), random.choice(EXTREMES)]).to_bytes(
            4, "little"
        )

    def run(function, words, secret):
        """The values of the bytes and the flags that have no mark."""
        machine.engine.mem_write(ARENA, b"".join([*words[:secret], draw(), *words[secret + 1 :]]))
        tracer.marks(ARENA)[:20] = bytes(at // 4 == secret for at in range(20))
        machine.call(function, [ARENA])
        flags, marked = machine.engine.reg_read(register_id("xpsr")), tracer.marked_registers()
        memory = zip(machine.engine.mem_read(ARENA, 20), tracer.marks(ARENA), strict=False)
        public_flags = sum(bits for name, bits in FLAG_BITS.items() if name not in marked)
        return flags & public_flags, *(byte for byte, mark in memory if not mark)

    with tracer.tracing():
        for number, case in enumerate(INSTRUCTIONS):
            for secret in [*range(5)] * 2:
                words = [draw() for _ in range(5)]
                results = {run(f"f{number}", words, secret) for _ in range(4)}
                assert tracer.take_findings() or len(results) == 1, (case, secret)
