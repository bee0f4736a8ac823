"""The decoder, the simulator, the traces and the statistics are what the model says."""

import numpy as np
import pytest
from unicorn import UC_HOOK_CODE

from ed25519m4.backends.machine import ARENA, Machine
from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.build import DEFAULT_CPU, Build
from ed25519m4.build.firmware import Firmware
from ed25519m4.build.toolchain import cross_toolchain
from ed25519m4.checks.leakage.bench import Bench
from ed25519m4.checks.leakage.calls import arguments, secrets
from ed25519m4.checks.leakage.campaign import Campaign
from ed25519m4.checks.leakage.moments import Moments
from ed25519m4.checks.leakage.power import LANES, Simulator
from ed25519m4.checks.leakage.targets import KEYGEN, TARGETS
from ed25519m4.errors import Error
from ed25519m4.listing.effects import CORE_REGISTERS, FPU_REGISTERS, effects
from ed25519m4.listing.thumb import code_of, encoding_at, register_id
from ed25519m4.profiles import PROFILES

REGISTERS = CORE_REGISTERS + FPU_REGISTERS

# Each instruction and its samples, the operands' first. r0 is 0x22000000 and r1 is 0xff.
PROGRAM = {
    "movs r2, #7": [0, 3 + 3],
    "movs r2, #12": [0, 2 + 3],
    "cmp r1, r2": [8 + 2],
    "cmp r2, r1": [6 + 6],
    # A store: the data's weight, then the data bus, the old word and the second operand bus.
    "stm r0, {r1, r2}": [4, 8 + 8 + 8 + 0, 2 + 6 + 2 + 6],
    "ldr r3, [r0]": [0, (8 + 8) + (8 + 6)],
    "umull r2, r12, r3, r3": [10 + 6, 8 + 10, 0],
    "strb r2, [r0]": [10, 1 + 7 + 7 + 14],
    "mla r3, r12, r12, r1": [2 + 8 + 8, 8 + 0],
    "vmov s0, r2": [8, 8 + 8],
    "bx lr": [4],
}

# Each runs on r1 to r4 and the flags. r0 points to RAM.
INSTRUCTIONS = """
adds r1, r2, r3 | adcs r1, r2 | adc r1, r2, r3, lsl #3 | sbcs r1, r2, r3 | subs r1, #9
negs r1, r2 | pkhtb r1, r2, r3, asr #9
rsbs r1, r2, r3, asr #32 | cmp r1, r2 | cmn r1, r2 | addw r1, r2, #999 | add r1, r2 | mov r1, r2
ands r1, r2, #0xff000000 | ands r1, r2, #0x00ff00ff | eors r1, r2, #0x3fc | bics r1, r2, r3, lsr #7
orns r1, r2, r3, ror #9 | eors r1, r2, r3, rrx | tst r1, r2, lsl #1 | teq r1, #5 | mvns r1, r2
movs r1, #3 | movs.w r1, #0x80000000 | movs r1, r2 | movw r1, #0xfedc | movt r1, #0x8001
lsls r1, r2 | lsrs r1, r2, r3 | asrs r1, r2 | rors r1, r2 | lsls r1, r2, #5 | lsrs r1, r2, #32
rrxs r1, r2 | muls r1, r2 | mla r1, r2, r3, r4 | mls r1, r2, r3, r4 | umull r1, r2, r3, r4
umlal r1, r2, r3, r4 | umaal r1, r2, r1, r4 | smull r1, r2, r3, r4 | smlal r1, r2, r3, r4
smmul r1, r2, r3 | smulbt r1, r2, r3 | smlatb r1, r2, r3, r4 | udiv r1, r2, r3 | clz r1, r2
ubfx r1, r2, #3, #9 | sbfx r1, r2, #30, #2 | bfi r1, r2, #4, #20 | bfc r1, #0, #31 | uxtb r1, r2
sxth r1, r2, ror #8 | uxtah r1, r2, r3, ror #16 | pkhbt r1, r2, r3, lsl #16
rev r1, r2 | rev16 r1, r2 | rbit r1, r2 | uadd8 r1, r2, r3; sel r4, r2, r3 | usub8 r1, r2, r3
usub8 r1, r2, r3; sel r4, r2, r3 | msr APSR_nzcvqg, r1; sel r2, r3, r4 | adr r1, 1f; .p2align 2; 1:
vmov d0, r1, r2; vmov s2, s1; vmov r3, r4, s1, s2 | ldr r1, =0x12345678 | ldrsb r1, [r0, #3]
ldr r1, [r0, #5] | ldrsh r1, [r0, #7] | strh r1, [r0, #3]; str r2, [r0, #9]; ldm r0, {r1-r4}
and r2, r2, #7; ldr r1, [r0, r2] | and r2, r2, #3; strb r3, [r0, r2, lsl #1]; ldrd r1, r2, [r0]
mov r1, r0; ldrd r2, r3, [r1], #8; ldr r4, [r1, #-4]! | add r1, r0, #8; stmdb r1!, {r2, r3}
mov r1, r0; vldm r1!, {s0-s2}; vpush {s1, s2}; pop {r2, r3} | mov r1, r0; ldm r1, {r1, r2}
movs r1, #1; tbb [pc, r1]; .byte 1, 2; movs r2, #0; nop
movs r1, #0; cbz r1, 1f; mov r2, r3; nop; 1:
cmp r1, r1; itet eq; addeq r1, r2; addne r2, r3; lsleq r3, #1
"""
CONDITIONS = "eq ne cs cc mi pl vs vc hi ls ge lt gt le"


def assemble(*functions):
    lines = [".syntax unified"]
    for number, body in enumerate(functions):
        lines += [f".global f{number}", ".thumb_func", f"f{number}:", *body, ".ltorg"]
    toolchain = cross_toolchain(None, DEFAULT_CPU, use_fpu=True)
    firmware = Firmware(toolchain, {"f.S": "\n".join([*lines, ""]).encode()}, [])
    return firmware.link([f"f{number}" for number in range(len(functions))])


def test_samples_are_weights_and_distances():
    simulator, levels = Simulator(assemble(PROGRAM)), []
    with simulator.tracing(lambda first, rows: levels.extend(rows[:, 77])):
        simulator.call("f0", ARENA, 0xFF)
    assert levels == [x for samples in PROGRAM.values() for x in samples]


def test_each_instruction_agrees_with_unicorn():
    """The lanes have different words, many of them extreme, and share their flags at first."""
    cases = [x.strip() for line in INSTRUCTIONS.strip().splitlines() for x in line.split("|")]
    cases += [f"ite {x}; mov{x} r1, r2; mov{y} r1, r3" for x, y in opposite_conditions()]
    before = ["push {r4, r5, lr}", "movs r5, r1", "ldm r0, {r1-r4}", "msr APSR_nzcvq, r5"]
    after = ["stm r0, {r1-r4}", "pop {r4, r5, pc}"]
    image = assemble(*([*before, case, *after] for case in cases))
    simulator, machine, random = Simulator(image), Machine(image), np.random.default_rng(0)
    extremes = np.array([0, 1, 31, 32, 33, 256, 2**31 - 1, 2**31, 2**32 - 1], np.uint32)
    for number, case in enumerate(cases):
        for flags in range(16) if case.startswith("ite ") else (0, 15):
            words = random.integers(2**32, size=(LANES, 4), dtype=np.uint32)
            words = np.where(words % 2, words, random.choice(extremes, words.shape))
            simulator.write(ARENA, words.view(np.uint8))
            simulator.call(f"f{number}", ARENA, flags << 28)
            results, (n, z, c, v) = simulator.read(ARENA, 16), map(simulator.register, "NZCV")
            for lane in range(1 if case.startswith("ite ") else 32):
                machine.engine.mem_write(ARENA, words[lane].tobytes())
                machine.call(f"f{number}", [ARENA, flags << 28])
                assert machine.engine.mem_read(ARENA, 16) == results[lane].tobytes(), case
                ours = n[lane] >> 31 << 3 | (z[lane] == 0) << 2 | c[lane] << 1 | v[lane] >> 31
                assert machine.engine.reg_read(register_id("apsr")) >> 28 == ours, case


def opposite_conditions():
    names = CONDITIONS.split()
    return [(name, names[number ^ 1]) for number, name in enumerate(names)]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("qadd r0, r1, r2", "f.S:5: the power simulator cannot run `qadd r0, r1, r2`"),
        ("ldr r1, [r1]", "crashed at .*f.S:5"),
        ("ldr r1, [r0]; cbz r1, 1f; nop; nop; 1:", "f.S:5: the instruction flow differs"),
    ],
)
def test_the_simulator_says_why_it_stops(body, cause):
    simulator = Simulator(assemble([body, "bx lr"]))
    simulator.write(ARENA, np.arange(LANES, dtype=np.uint32)[:, None].view(np.uint8))
    with pytest.raises(Error, match=cause):
        simulator.call("f0", ARENA)


@pytest.mark.parametrize(
    "build",
    [
        Build(PROFILES["cacheless"], None, "gcc", "0"),
        Build(cpu="cortex-m3"),
        Build(PROFILES["small"], cpu="cortex-m0"),
    ],
    ids=["indexed", "m3", "m0"],
)
def test_whole_calls_agree_with_unicorn(build):
    backend = UnicornBackend(build)
    calls = [KEYGEN, *TARGETS["sign"].calls]
    assert Bench(backend.image).rehearse(backend, calls, Campaign("sign").buffers(0)) > 500_000


def assert_effects(engine, instruction, before, after):
    changed = {name for name in REGISTERS if before[name] != after[name]}
    assert changed <= set(instruction.written), instruction
    if (transfer := instruction.transfer) and transfer.base != "pc":
        index = before.get(transfer.index_register, 0) << transfer.shift
        start = (before[transfer.base] + index + transfer.offset) % 2**32
        for number, name in enumerate(transfer.registers):
            if name != "pc":
                value = (before if transfer.is_store else after)[name].to_bytes(4, "little")
                memory = engine.mem_read(start + transfer.width * number, transfer.width)
                assert memory == value[: transfer.width], instruction


@pytest.mark.parametrize(
    ("profile", "compiler", "level"),
    [("paper", "gcc", "2"), ("default", "clang", "3"), ("cacheless", "gcc", "0")],
)
def test_decoder_agrees_with_the_emulator(profile, compiler, level):
    backend = UnicornBackend(Build(PROFILES[profile], None, compiler, level))
    engine, (flash, code) = backend.machine.engine, code_of(backend.image)
    seen, pending = set(), []

    def registers():
        values = engine.reg_read_batch(list(map(register_id, REGISTERS)))
        return dict(zip(REGISTERS, values, strict=True))

    def on_instruction(_, address, *__):
        if pending:
            assert_effects(engine, *pending.pop(), registers())
        if address not in seen:
            seen.add(address)
            pending.append((effects(encoding_at(code, address - flash)), registers()))

    engine.hook_add(UC_HOOK_CODE, on_instruction)
    call = "ed25519m4_sign_protected"
    backend.call(call, *arguments(backend, call, next(secrets(1, 0))))
    assert len(seen) > 1000


def welch(a, b):
    return (a.mean(1) - b.mean(1)) / np.sqrt(a.var(1, ddof=1) / 75 + b.var(1, ddof=1) / 74)


@pytest.mark.parametrize("kind", [np.uint8, np.float32])
def test_t_of_both_orders(kind):
    """The second run has 21 traces: 11 fixed and 10 random."""
    rows = np.random.default_rng(0).integers(0, 129, (2, 6, LANES)).astype(kind)
    rows[:, 3], rows[:, 4], rows[:, 5] = 128, np.repeat([5, 4], 64), np.r_[[9] * 64, [0, 18] * 32]
    moments, more = Moments(6), Moments(6)
    moments.add(0, rows[0, :2], LANES)
    moments.add(2, rows[0, 2:], LANES)
    more.add(0, rows[1], 21)
    moments.merge(more)
    first, second = moments.t()
    sets = np.c_[rows[0, :3, :64], rows[1, :3, :11]], np.c_[rows[0, :3, 64:], rows[1, :3, 64:74]]
    a, b = (x.astype(float) for x in sets)
    assert first[:3] == pytest.approx(welch(a, b))
    assert second[:3] == pytest.approx(welch(*((x - x.mean(1)[:, None]) ** 2 for x in (a, b))))
    assert first[3] == second[3] == second[4] == first[5] == 0
    assert 1000 < first[4] < np.inf
    assert second[5] < -1000
