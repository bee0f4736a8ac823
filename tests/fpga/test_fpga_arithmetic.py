"""Each arithmetic unit, adder and the encoder alone, on extreme operands."""

from functools import cache
from itertools import product
from random import Random

import pytest
from amaranth.hdl import Fragment, Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator
from support import in_long_run

from ed25519m4.calls.draw import Draw
from ed25519m4.fpga import CORES, terms
from ed25519m4.fpga.adders import ADDERS
from ed25519m4.fpga.core import Core, to_verilog
from ed25519m4.fpga.encoder import Encoder
from ed25519m4.fpga.microcode import schedule
from ed25519m4.fpga.numbers import ZERO, Bounds
from ed25519m4.fpga.program import Node, step
from ed25519m4.fpga.simulation import Simulation
from ed25519m4.fpga.terms import LIMB_BITS, ROUTINES, TOP, Source, Start
from ed25519m4.reference.field import P
from ed25519m4.reference.ladder import a24

ONES = 2**255 - 1


def stripes(width):
    """Limbs of all ones and all zeros in turn, which make Karatsuba's differences extreme."""
    value = sum((2**width - 1) << shift for shift in range(0, 256, 2 * width)) & ONES
    return value, value ^ ONES


def thue_morse(places):
    """Ones wherever an odd number of the differences, at these places, take a bit negatively."""
    value = 0
    for bit in range(255):
        sign, rest = 0, bit
        for place in places:
            sign, rest = (sign ^ 1, rest - place) if rest >= place else (sign, rest)
        value |= sign << bit
    return value, value ^ ONES


EXTREMES = [0, 1, 19, P - 1, P, P + 1, ONES, 2**254, 2**238 - 1, ONES - (2**238 - 1)]
EXTREMES += [x for width in (17, 22, 32, 64, 128) for x in stripes(width)]
EXTREMES += [x for levels in (2, 3, 4) for x in thue_morse((128, 64, 33, 17)[:levels])]


def formulas(a, b, c, d):
    """Every kind of operation, on loaded values and on products, for numbers or for nodes."""
    total, difference = a + b, c - d
    first, second = total * difference, (a - b) * difference
    third = (first - second) * (first + second)
    return [third * first, total * total * first, a24 * difference * second, second * second]


class UnitBench:
    def __init__(self, name):
        self.unit = Core(name).unit()
        self.chip = Simulation(to_verilog(self.unit, f"{name}_unit"))
        inputs = (Node(register=register) for register in range(4))
        self.block = schedule(self.unit, dict(enumerate(formulas(*inputs))))
        self.encoded = cache(lambda **fields: self.unit.command_layout.const(fields).as_bits())

    def strobe(self, port, cycles, **command):
        self.chip["command"] = self.encoded(**command)
        self.chip[port] = 1
        self.chip.run(min(cycles, 1))
        if cycles:
            self.chip[port] = 0
            self.chip.run(cycles - 1)

    def load(self, register, value):
        width, pace = self.unit.digit_bits, self.unit.transfer_cycles
        for i in range(self.unit.digits):
            digit = value >> i * width & 2**width - 1
            self.strobe("load", pace, target=register, position=i, digit=digit)

    def store(self, register):
        value, width = 0, self.unit.digit_bits
        for i in range(self.unit.digits):
            self.strobe("store", self.unit.transfer_cycles - 1, sources=(register,), position=i)
            assert self.chip["digit_valid"]
            digit = self.chip["digit"]
            value += digit - (digit >> width + 1 << width + 2) << i * width
            self.chip.run()
            self.chip["store"] = 0
        return value

    def check(self, operands):
        for register, value in enumerate(operands):
            self.load(register, value)
        for x in self.block:
            self.strobe("execute", x.cycles, opcode=x.opcode, target=x.target, sources=x.sources)
        self.chip.run(self.unit.drain_cycles)
        for register, expected in enumerate(formulas(*operands)):
            got = self.store(register)
            assert -P <= got < 2 * P and (got - expected) % P == 0, [hex(x) for x in operands]


@pytest.mark.parametrize("name", in_long_run(*CORES) or ["balanced"])
def test_a_unit_on_extreme_operands(name):
    bench, draw = UnitBench(name), Draw(name)
    for x in EXTREMES:
        for operands in (x, x, x, ONES - x), (x, ONES - x, ONES - x, x):
            bench.check(operands)
    for _ in range(30 if name == "light" else 300):
        bench.check([draw.choice((draw.choice(EXTREMES), draw.element() & ONES)) for _ in range(4)])


def signed_range(bits):
    return Bounds(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def top_limb_after(routine, first_top, second_top):
    """Runs a routine on intervals, and asserts that each value fits its wires."""
    limb = Bounds(0, 2**LIMB_BITS - 1)
    words = {(Source.SMALL, i): Bounds(x, x) for i, x in enumerate(terms.SMALL_NUMBERS)}
    words |= {(x, i): limb for x in (Source.FIRST, Source.SECOND) for i in range(TOP)}
    words |= {(Source.FIRST, TOP): first_top, (Source.SECOND, TOP): second_top}
    total = ZERO
    for term in ROUTINES[routine]:
        scale = (19 if term.fold else 1) * (2 if term.double else 1)
        wide, narrow = words[term.wide] * Bounds(scale, scale), words[term.narrow]
        narrow = narrow >> LIMB_BITS if term.high else narrow if narrow <= limb else limb
        base = {Start.SUM: total, Start.CARRY: total >> LIMB_BITS, Start.ZERO: ZERO}[term.start]
        total = base + wide * narrow
        assert wide <= signed_range(terms.WIDE_PORT_BITS)
        assert total <= signed_range(terms.ACCUMULATOR_BITS)
        if term.write is not None:
            words[Source.TARGET, term.write] = written = total if term.whole else limb
            assert written <= signed_range(terms.LIMB_WORD_BITS)
    return words[Source.TARGET, TOP]


def test_no_operand_overflows_the_light_unit():
    """Sums of products multiply to products. The wide units prove their own bounds when built."""
    of_product = Bounds(-(2**8), 2**17 + 2**8)
    of_factor = top_limb_after("+", of_product, of_product) | top_limb_after(
        "-", of_product, of_product
    )
    assert of_product <= of_factor
    for routine in "*", "square", "scale":
        assert top_limb_after(routine, of_factor, of_factor) <= of_product
    with pytest.raises(AssertionError):
        top_limb_after("square", of_factor + of_factor, of_factor + of_factor)


@pytest.mark.parametrize(("name", "cycles"), [("light", 1917), ("balanced", 34), ("fast", 11)])
def test_a_ladder_step_takes_the_documented_cycles(name, cycles):
    unit = Core(name).unit()
    Fragment.get(unit, platform=None)  # Amaranth warns of a design that is never elaborated
    assert sum(instruction.cycles for instruction in schedule(unit, step())) == cycles


def test_sums_of_sums_are_refused():
    x = Node(register=0)
    with pytest.raises(ValueError, match="nest"):
        (x + x) - x


class Adding(wiring.Component):
    def __init__(self, adder, width):
        self.adder = adder
        super().__init__({"a": In(width), "b": In(width), "carry": In(1), "sum": Out(width)})

    def elaborate(self, platform):
        m = Module()
        m.d.comb += self.sum.eq(self.adder(m, self.a, self.b, self.carry))
        return m


@pytest.mark.parametrize(("name", "width"), list(product(ADDERS, (1, 64, 67, 138))))
def test_an_adder_on_carries_of_every_length(name, width):
    adding, random, ones = Adding(ADDERS[name], width), Random(width), 2**width - 1

    async def bench(context):
        for start, carry in product(range(width), (0, 1)):
            a = random.getrandbits(width)
            b = a ^ ones ^ 1 << start ^ random.getrandbits(1) << random.randrange(width)
            for port, value in (adding.a, a), (adding.b, b), (adding.carry, carry):
                context.set(port, value)
            assert context.get(adding.sum) == a + b + carry & ones

    simulator = Simulator(adding)
    simulator.add_testbench(bench)
    simulator.run()


@pytest.mark.parametrize("width", [1, 32])
def test_the_encoder_around_every_multiple_of_p(width):
    chip, count = Simulation(to_verilog(Encoder(width), "encoder")), 256 // width
    landmarks = product((-P, 0, P, 2 * P), (-39, -38, -20, -19, -1, 0, 1, 18, 19, 37, 38))
    chip["ready"] = chip["digit_valid"] = 1
    for value in (x + near for x, near in landmarks if -P <= x + near < 2 * P):
        digits = [value >> i * width & 2**width - 1 for i in range(count - 1)]
        digits.append(value >> 256 - width & 2 ** (width + 2) - 1)
        words = []
        for _, (i, digit) in product(range(3), enumerate(digits)):
            chip["digit"], chip["ends_number"] = digit, i == count - 1
            chip["ends_word"] = (i + 1) * width % 32 == 0
            chip.run()
            if chip["valid"]:
                words.append(chip["data"])
                flags = chip["last"], chip["error"]
                chip["digit_valid"] = 0
                chip.run()
                chip["digit_valid"] = 1
        assert words == [value % P >> shift & 2**32 - 1 for shift in range(0, 256, 32)]
        assert flags == (1, value % P == 0)
