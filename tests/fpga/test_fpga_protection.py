"""The countermeasures leave results as they are, so these tests look inside a core."""

from random import Random

import pytest
from amaranth.hdl import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import Out
from support import in_long_run

from ed25519m4.fpga.controller import Controller
from ed25519m4.fpga.core import Core, to_verilog
from ed25519m4.fpga.driver import ENTROPY_BYTES, Driver
from ed25519m4.fpga.fuzz import compare
from ed25519m4.fpga.microcode import schedule
from ed25519m4.fpga.program import STATE, X2, X3, start, step
from ed25519m4.fpga.simulation import Simulation
from ed25519m4.reference.scalar import L, clamp, encode

SECRET, PEER, SCALE = Random(1).randbytes(32), encode(9), Random(2).randbytes(32)
STEPS = 385


class Probed(wiring.Component):
    """A protected core that also shows what its unit is told, and a digit of what it reads."""

    def __init__(self):
        self.unit = Core("balanced").unit()
        self.core = Controller(self.unit, protected=True)
        self.probes = {
            "execute": self.unit.execute,
            "target": self.unit.command.target,
            "source": self.unit.command.sources[0],
            "operand": self.unit.digit,
        }
        extra = {name: Out(len(value)) for name, value in self.probes.items()}
        super().__init__({**self.core.signature.members, **extra})

    def elaborate(self, platform):
        m = Module()
        m.submodules.core = self.core
        for name, member in self.core.signature.members.items():
            outer, inner = getattr(self, name), getattr(self.core, name)
            m.d.comb += outer.eq(inner) if member.flow == Out else inner.eq(outer)
        m.d.comb += [getattr(self, name).eq(value) for name, value in self.probes.items()]
        return m


@pytest.fixture(scope="module")
def trace():
    """For given entropy: the target, source and operand of one operation in each ladder step."""
    probed = Probed()
    driver = Driver(Simulation(to_verilog(probed, "probed")), protected=True)
    chip, instructions = driver.simulation, schedule(probed.unit, step())
    before = len(schedule(probed.unit, start(protected=True)))
    reader = next(i for i, x in enumerate(instructions) if x.sources[0] == X2)
    writer = next(i for i, x in enumerate(instructions) if x.target == X2)

    def run(factor=0, seed=0, scale=SCALE):
        driver.send(SECRET + (factor | seed << 129).to_bytes(20, "little") + scale + PEER)
        seen = []
        for _ in range(before + STEPS * len(instructions)):
            chip.wait("execute")
            seen.append({port: chip[port] for port in ("target", "source", "operand")})
            chip.run()
        driver.receive()
        reads, writes = (seen[before + i :: len(instructions)] for i in (reader, writer))
        return {
            "reads": [x["source"] for x in reads],
            "writes": [x["target"] for x in writes],
            "operands": [x["operand"] for x in reads],
        }

    return run


def number(bits):
    return int("".join(str(int(bit)) for bit in bits), 2)


@pytest.mark.parametrize("factor", [0, 1, 2**128, 2**129 - 1, Random(3).getrandbits(129)])
def test_the_ladder_runs_on_the_blinded_scalar(trace, factor):
    """A seed of 0 scrambles nothing, so the addresses spell the scalar."""
    assert number(x == X3 for x in trace(factor)["reads"]) == clamp(SECRET) + 8 * L * factor


def test_scrambling_hides_the_scalar_from_each_address(trace):
    random, first_places = Random(4), set()
    for _ in range(6):
        seed = random.getrandbits(31)
        seen, mask = trace(seed=seed), seed >> 27
        for addresses in seen["reads"], seen["writes"]:
            assert {x ^ mask for x in addresses} == {X2, X3}
            wrong = number(x ^ mask == X3 for x in addresses) ^ clamp(SECRET)
            assert 0.35 < wrong.bit_count() / STEPS < 0.65
        first_places.add(seen["reads"][0] // len(STATE))
    assert len(first_places) > 1


def test_lambda_changes_every_coordinate(trace):
    one, other = trace(), trace(scale=Random(5).randbytes(32))
    assert one["reads"] == other["reads"]
    assert all(x != y for x, y in zip(one["operands"], other["operands"], strict=True))


@pytest.mark.parametrize("name", ["balanced", *in_long_run("light", "fast")])
def test_bad_entropy_gives_right_results_and_the_twist_an_error(name, exported):
    driver = Driver(Simulation(exported(Core(name, protected=True))), protected=True)
    stuck = [bytes(ENTROPY_BYTES), b"\xff" * ENTROPY_BYTES, bytes(20) + encode(2**255 - 19)]
    assert compare(driver, [(SECRET, PEER, entropy) for entropy in stuck]).mismatch is None
    for entropy in stuck:
        got = driver.x25519(SECRET, encode(2), entropy)
        assert (got.shared, got.error) == (bytes(32), True)
