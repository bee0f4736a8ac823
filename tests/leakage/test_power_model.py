"""The simulator, the traces and the statistics are what the model says."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest
from support import in_long_run

from ed25519m4.backends.hooks import register_id
from ed25519m4.backends.machine import ARENA, Machine
from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.build import Build
from ed25519m4.checks.leakage.assessment import THRESHOLD
from ed25519m4.checks.leakage.bench import Bench
from ed25519m4.checks.leakage.campaign import Campaign
from ed25519m4.checks.leakage.moments import Moments
from ed25519m4.checks.leakage.power import EFFECTS, LANES, NOTE, Simulator
from ed25519m4.checks.leakage.targets import KEYGEN, TARGETS
from ed25519m4.errors import Error
from ed25519m4.profiles import PROFILES

# Each instruction and its samples, the operands' first. r0 is 0x3e000000 and r1 is 0xff.
PROGRAM = {
    # A write: the weight, and the distances from the register's old value and the last result.
    "movs r2, #7": [0, *(3, 3, 3)],
    "movs r2, #12": [0, *(2, 3, 3)],
    "cmp r1, r2": [8 + 2],
    "cmp r2, r1": [6 + 6],
    # A store: the weight, the old word, the second operand bus, the memory bus, the last store.
    "stm r0, {r1, r2}": [7, *(8, 8, 0, 8, 8), *(2, 2, 6, 6, 6)],
    # A load: as a write, and then the memory bus and the last load.
    "ldr r3, [r0]": [0, *(8, 8, 6, 6, 8)],
    "umull r2, r12, r3, r3": [13 + 6, *(8, 10, 14), *(0, 0, 8)],
    "strb r2, [r0]": [13, *(1, 7, 14, 7, 3)],
    "mla r3, r12, r12, r1": [5 + 8, 8, *(8, 0, 8)],
    "vmov s0, r2": [8, *(8, 8, 14)],
    "bx lr": [5],
}

# r0 points to the two shares of a secret, a random word, the secret, and two more random words.
# The shares start in r1 and r2, and the random word in r3. Each line leaks by those effects alone.
LOAD_SHARES = "ldr r1, [r0]; ldr r3, [r0, #8]; ldr r2, [r0, #4]; ldr r3, [r0, #8]"
LEAKS = {
    "nop": [],
    "ldr r3, [r0, #12]": ["weight"],
    "cmp r1, r3; cmp r2, r3": ["operand buses"],
    "ldr r1, [r0, #4]": ["register"],
    "mov r12, r1; cmp r3, r3; mov r3, r2": ["results"],
    "str r1, [r0, #16]; ldr r3, [r0, #4]": ["memory bus"],
    "ldr r1, [r0]; str r3, [r0, #16]; mov r3, r3; ldr r2, [r0, #4]": ["loads"],
    "str r1, [r0, #16]; cmp r3, r3; ldr r3, [r0, #8]; str r2, [r0, #20]": ["stores"],
    "str r2, [r0]": ["memory"],
    # These two distances always add up to 32, so their sum would show nothing.
    "mvns r3, r1; ldr r1, [r0, #4]": ["register", "results"],
}

# Each runs on r1 to r4 and the flags. r0 points to RAM.
INSTRUCTIONS = Path(__file__).with_name("instructions.txt").read_text().splitlines()
CONDITIONS = "eq ne cs cc mi pl vs vc hi ls ge lt gt le"


def test_samples_are_weights_and_distances(assemble):
    simulator, levels = Simulator(assemble(PROGRAM)), []
    with simulator.tracing(lambda first, rows: levels.extend(rows[:, 77])):
        simulator.call("f0", ARENA, 0xFF)
    assert levels == [x for samples in PROGRAM.values() for x in samples]


def test_each_effect_is_found_apart_from_the_others(assemble):
    simulator, found = Simulator(assemble(*([LOAD_SHARES, x, "bx lr"] for x in LEAKS))), {}
    words = np.random.default_rng(0).integers(2**32, size=(LANES, 6), dtype=np.uint32)
    words[: LANES // 2, 3] = 1
    words[:, 0] = words[:, 1] ^ words[:, 3]
    for number, code in enumerate(LEAKS):
        notes, moments = np.zeros(64, NOTE), Moments(64)
        simulator.reset()
        simulator.write(ARENA, words.view(np.uint8))
        with simulator.surveying(notes), simulator.tracing(partial(moments.add, traces=LANES)):
            simulator.call(f"f{number}", ARENA)
        found[code] = [EFFECTS[x] for x in notes["effect"][abs(moments.t()[0]) > THRESHOLD]]
    assert found == LEAKS
    assert {effect for effects in LEAKS.values() for effect in effects} == set(EFFECTS)


def test_each_instruction_agrees_with_unicorn(assemble):
    """The lanes have different words, many of them extreme, and share their flags at first."""
    choices = [f"ite {x}; mov{x} r1, r2; mov{y} r1, r3" for x, y in opposite_conditions()]
    cases = INSTRUCTIONS + choices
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
def test_the_simulator_says_why_it_stops(assemble, body, cause):
    simulator = Simulator(assemble([body, "bx lr"]))
    simulator.write(ARENA, np.arange(LANES, dtype=np.uint32)[:, None].view(np.uint8))
    with pytest.raises(Error, match=cause):
        simulator.call("f0", ARENA)


@pytest.mark.parametrize(
    "build",
    [
        Build(PROFILES["cacheless"], None, "clang", "3", "cortex-m7"),
        *in_long_run(
            Build(cpu="cortex-m0plus"), Build(PROFILES["small"], None, "clang", "z", "cortex-m3")
        ),
    ],
    ids=lambda build: build.cpu,
)
def test_whole_calls_agree_with_unicorn(build):
    backend = UnicornBackend(build)
    calls = [KEYGEN, *(() if build.cpu == "cortex-m0" else TARGETS["sign"].calls)]  # it is slow
    assert Bench(backend.image).rehearse(backend, calls, Campaign("sign").buffers(0)) > 500_000


def welch(a, b):
    return (a.mean(1) - b.mean(1)) / np.sqrt(a.var(1, ddof=1) / 75 + b.var(1, ddof=1) / 74)


@pytest.mark.parametrize("kind", [np.uint8, np.float32])
def test_t_of_both_orders(kind):
    """The second run has 21 traces: 11 fixed and 10 random."""
    rows = np.random.default_rng(0).integers(0, 65, (2, 6, LANES)).astype(kind)
    rows[:, 3], rows[:, 4], rows[:, 5] = 64, np.repeat([5, 4], 64), np.r_[[9] * 64, [0, 18] * 32]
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


@pytest.mark.parametrize("runs", [62, 63, 64, 200])
@pytest.mark.parametrize("merges", [False, True])
def test_the_sums_do_not_overflow(runs, merges):
    """Levels of 0 and 64 have the largest powers. Floating-point rows are summed another way."""
    rows = np.array(
        [[0] * LANES, [64] * (LANES - 1) + [0], [0, 64] * 32 + [0] * 63 + [9]], np.uint8
    )
    narrow, wide = Moments(3), Moments(3)
    for _ in range(runs):
        wide.add(0, rows.astype(np.float32), LANES)
        (part := Moments(3) if merges else narrow).add(0, rows, LANES)
        if merges:
            narrow.merge(part)
    assert np.array_equal(narrow.t(), wide.t())
