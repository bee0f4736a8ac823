"""The prover's instructions, run on unknowns and then evaluated, agree with Unicorn.

The prover simplifies by what it knows of an operand: that it is a constant, a mask, or small. So
each register is given as one of many kinds of polynomial. Every interval and every fact that the
solver would be told must then be true as well.
"""

import re
import struct
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from random import Random

import pytest
from unicorn import UC_ARCH_ARM, UC_MODE_THUMB, Uc, UcError, arm_const

from ed25519m4.backends.hooks import register_id
from ed25519m4.backends.unicorn import image_of
from ed25519m4.build import Build
from ed25519m4.checks.prove.code import Code, decode
from ed25519m4.checks.prove.failure import NotProvedError
from ed25519m4.checks.prove.machine import CONDITIONS, Machine
from ed25519m4.checks.prove.numbers import Evaluation, Number, joined, unknown
from ed25519m4.checks.prove.semantics import MNEMONICS, action_of
from ed25519m4.image.decoder import CORE_REGISTERS, FPU_REGISTERS
from ed25519m4.image.description import assembly_addresses
from ed25519m4.profiles import PROFILES

FLASH, OBJECT, STACK, SIZE, WORD = 0x1000000, 0x20001000, 0x20008000, 256, 2**32
FLAG_BITS = {"N": 31, "Z": 30, "C": 29, "V": 28, "Q": 27} | {f"GE{n}": 16 + n for n in range(4)}
GENERAL = [name for name in CORE_REGISTERS if name != "sp"]
EXTREMES = (0, 1, 2, 31, 32, 33, 0xFF, 0xFFFF, 0x10000, 2**31 - 1, 2**31, WORD - 2, WORD - 1)
MEMORY = ("ld", "st", "push", "pop")


@pytest.fixture(scope="module")
def encodings():
    """By mnemonic: all in the kernels, their neighbours one bit away, and random ones."""
    random = Random(0)
    builds = Build(), Build(PROFILES["cacheless"]), Build(cpu="cortex-m3")
    images = map(image_of, builds)
    shipped = sorted(
        {x.instruction_at(at).encoding for x in images for at in assembly_addresses(x)}
    )
    candidates = [*shipped, *(struct.pack("<H", x) for x in range(0, 0xE800, 13))]
    for encoding in shipped * 2:
        flipped = int.from_bytes(encoding, "little") ^ 1 << random.randrange(8 * len(encoding))
        candidates.append(flipped.to_bytes(len(encoding), "little"))
    for _ in range(4000):
        candidates.append(
            struct.pack("<2H", random.randrange(0xE800, 0xFC00), random.getrandbits(16))
        )
    found = {name: [] for name in MNEMONICS}
    found["nop"].append(b"\x00\xbf")
    for encoding in candidates:
        with suppress(NotProvedError):
            action_of(instruction := decode(encoding), False)
            if instruction.size == len(encoding):
                found[instruction.mnemonic].append(encoding)
    return found


@pytest.fixture(scope="module")
def engine():
    core = Uc(UC_ARCH_ARM, UC_MODE_THUMB)
    core.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M4)
    core.mem_map(FLASH, FLASH)
    core.mem_map(OBJECT - 0x1000, 0x10000)
    return core


class Trial:
    """A machine with unknowns, and values for them. Each has new flash, which Unicorn caches."""

    start = FLASH + 0x100000

    def __init__(self, random, program, constants=False):
        Trial.start += 64
        self.random, self.program, self.inputs = random, program, {}
        self.machine = Machine(Code({self.start: b"".join(program)}, {}), SIZE)
        self.inputs[min(self.machine["sp"].variables)] = STACK // 4
        for name in GENERAL:
            self.machine[name] = self.value() if constants else self.operand()
        bit = self.input(0, 1)
        for name in FLAG_BITS:
            own = random.choice((self.input(0, 1), random.getrandbits(1)))
            self.machine[name] = random.getrandbits(1) if constants else own
        for name in [*FLAG_BITS][5:] * random.getrandbits(1):
            self.machine[name] = bit
        self.fpu = [x for x in FPU_REGISTERS if any(x in decode(y).registers for y in program)]
        for name in self.fpu:
            self.machine[name] = self.input()
        self.regions = {}

    def value(self):
        return self.random.choice((*EXTREMES, *(self.random.getrandbits(32) for _ in range(5))))

    def input(self, low=0, high=WORD - 1, number=None):
        number = number or unknown(high, low)
        choices = low, high, self.random.randint(low, high), min(high, max(low, self.value()))
        self.inputs[min(number.variables)] = self.random.choice(choices)
        return number

    def digits(self, count):
        return joined((self.input(0, 1, self.machine.words.digit()) for _ in range(count)), 1)

    def operand(self):
        n, constant = self.random.randrange(1, 32), self.value()
        kinds = (
            self.input,
            self.input,
            lambda: constant,
            lambda: self.input(0, 2**n - 1),
            lambda: self.input(-(2**n), 2**n - 1),
            lambda: self.input(0, 2 ** (32 - n) - 1) << n,
            lambda: -self.input(0, 1),
            lambda: self.input(0, 1) + constant,
            lambda: -self.digits(1),
            lambda: self.digits(3) << n,
            lambda: 2 * self.input() + self.input(0, 1),
            lambda: self.input() - 3 * self.input() + constant,
        )
        return self.random.choice(kinds)()

    def point_at_memory(self, instruction):
        machine = self.machine
        region = machine.allocate("an object", SIZE, writable=True)
        self.inputs[min(region.origin.variables)] = OBJECT // 4
        self.regions = {OBJECT: region, STACK: machine.stack}
        for each in self.regions.values():
            each.fill(Number.of(self.random.getrandbits(32)) for _ in range(SIZE // 4))
            each.fill((self.input() for _ in range(4)), SIZE // 2)
        form = re.search(r"\[(\w+)(?:, (\w+))?|^(?:ldm|stm)\w* (\w+)", instruction.text())
        base, index = (form[1] or form[3], form[2]) if form else ("sp", None)
        if index:
            machine[index] = 4 * self.random.randrange(4)
        if base != "sp":
            machine[base] = region.origin + SIZE // 2

    def check(self, engine):
        """Runs both. Gives False if the prover refuses the program, which is always allowed."""
        machine, value = self.machine, Evaluation(self.inputs)
        for name in (*CORE_REGISTERS, *self.fpu):
            engine.reg_write(register_id(name), value(machine[name]) % WORD)
        flags = sum(value(machine[name]) << bit for name, bit in FLAG_BITS.items())
        engine.reg_write(arm_const.UC_ARM_REG_XPSR_NZCVQG, flags)
        for start, region in self.regions.items():
            words = [*map(value, region.read_words(SIZE // 4))]
            engine.mem_write(start, struct.pack(f"<{len(words)}I", *words))
        code, address, steps = b"".join(self.program), self.start, 0
        try:
            while 0 <= address - self.start < len(code) and steps < len(self.program):
                address, steps = machine.step(address), steps + 1
        except NotProvedError:
            return False
        if not FLASH <= address < 2 * FLASH:
            return False
        engine.mem_write(self.start, code)
        text = "; ".join(
            f"{decode(encoding).text()} ({encoding.hex()})" for encoding in self.program
        )
        try:
            engine.emu_start(self.start | 1, address)
        except UcError as error:
            pytest.fail(f"{error} in {text}")

        assert engine.reg_read(arm_const.UC_ARM_REG_PC) == address, text
        status = engine.reg_read(arm_const.UC_ARM_REG_XPSR)
        got = [
            (x, machine[x], engine.reg_read(register_id(x))) for x in (*CORE_REGISTERS, *self.fpu)
        ]
        got += [(x, machine[x], status >> bit & 1) for x, bit in FLAG_BITS.items()]
        for start, region in self.regions.items():
            memory = struct.unpack("<512I", engine.mem_read(start - 1024, 2048))
            # A byte that is pushed shares its word with three that have no value here.
            known = [x for x in region.words.items() if x[0] >= 0 or "strb" not in text]
            got += [(at, word, memory[256 + at // 4]) for at, word in known]
        for name, number, expected in got:
            try:
                self.check_number(value, number)
            except KeyError:
                # It depends on a carry flag that the prover took as unknown.
                assert re.search(r"\b(tst|(and|bic|eor|orr|mov|mvn|ls[lr]|asr|ror)s)\b", text)
                assert name == "C" or len(self.program) > 1, text
            else:
                assert value(number) % WORD == expected, f"{name} after {text}"
        for variable, its_value in [*value.values.items()]:
            assert variable.low <= its_value <= variable.high, text
            for fact in variable.facts:
                with suppress(KeyError):
                    self.check_number(value, fact)
        return True

    def check_number(self, value, number):
        assert number.low <= value(number) <= number.high, [*map(decode, self.program)]


def check_mnemonic(engine, encodings, trials):
    random, checked = Random(1), 0
    for _ in range(20 * trials):
        encoding = random.choice(encodings)
        trial = Trial(random, [encoding])
        if decode(encoding).mnemonic.startswith(MEMORY):
            trial.point_at_memory(decode(encoding))
        checked += trial.check(engine)
        if checked == trials:
            return
    pytest.fail(f"only {checked} forms of {decode(encoding).mnemonic} could be run")


@pytest.mark.parametrize("mnemonic", MNEMONICS)
def test_each_instruction_agrees_with_unicorn(engine, encodings, mnemonic):
    check_mnemonic(engine, encodings[mnemonic], 60)


def data_processing(encodings):
    """Those that write to and read from the lowest registers, so that they feed each other."""
    chosen = {
        name: [x for x in listed if not re.search(r"r[4-9]|r1\d|lr|sp", decode(x).text())] or listed
        for name, listed in encodings.items()
        if not name.startswith((*MEMORY, "vmov", "nop"))
    }
    return [*chosen.values()]


def test_runs_of_instructions_agree_with_unicorn(engine, encodings):
    random, kinds = Random(2), data_processing(encodings)
    programs = ([random.choice(random.choice(kinds)) for _ in range(5)] for _ in range(1200))
    assert sum(Trial(random, program).check(engine) for program in programs) > 600


def test_conditions_branches_and_it_blocks_agree_with_unicorn(engine, encodings):
    random, kinds, seen = Random(3), data_processing(encodings), Counter()
    for _ in range(1200):
        condition = random.randrange(14)
        it = struct.pack("<H", 0xBF00 | condition << 4 | random.randrange(1, 16))
        branches = (
            struct.pack("<H", 0xD000 | condition << 8 | random.randrange(2, 128)),
            struct.pack("<2H", 0xF000 | condition << 6, 0x8000 | random.randrange(8, 2048)),
            struct.pack("<H", 0xB100 | random.getrandbits(16) & 0x0AFF),  # CBZ and CBNZ
            struct.pack("<H", 0xE000 | random.randrange(8, 1024)),
            struct.pack("<2H", 0xF000, 0xF800 | random.randrange(8, 2048)),  # BL
        )
        guarded = [random.choice(random.choice(kinds)) for _ in range(4)]
        program = random.choice(([it, *guarded], [random.choice(branches)]))
        if Trial(random, program, constants=True).check(engine):
            seen[decode(program[0]).text().split(" #")[0].split(" r")[0]] += 1
    expected = [f"b{x}" for x in CONDITIONS] + ["b", "bl", "cbz", "cbnz"]
    assert all(seen[name] for name in expected)
    assert {name.split()[1] for name in seen if name.startswith("it")} == CONDITIONS.keys()


@pytest.mark.parametrize(("mnemonic", "mistaken_for"), [("umaal", "umlal"), ("sbcs", "subs")])
def test_a_wrong_meaning_is_noticed(engine, encodings, monkeypatch, mnemonic, mistaken_for):
    def mistaken(encoding, in_it_block):
        return action_of(replace(decode(encoding), mnemonic=mistaken_for), in_it_block)

    monkeypatch.setattr("ed25519m4.checks.prove.machine._action", mistaken)
    with pytest.raises(AssertionError):
        check_mnemonic(engine, encodings[mnemonic], 60)
