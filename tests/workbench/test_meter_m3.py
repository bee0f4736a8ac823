"""The Cortex-M3's multiplies take the cycles that de Groot's chapter 4 reports."""

from itertools import product

import pytest

from ed25519m4.backends.machine import Machine
from ed25519m4.build.firmware import Firmware
from ed25519m4.build.toolchain import cross_toolchain
from ed25519m4.meter import metered

RETURN_CYCLES = 2
PROGRAMS = {
    **{name: f"{name} r2, r3, r0, r1" for name in ("umull", "umlal", "smull", "smlal")},
    **{name: f"{name} r2, r0, r1, r3" for name in ("mla", "mls")},
    **{name: f"{name} r2, r0, r1" for name in ("mul", "udiv")},
    "high_registers": "mov r12, r0; umull r2, r3, r12, lr",
    "skipped": "cmp r0, r0; it ne; umullne r2, r3, r0, r1",
}

# One operand of each class, by the letters of Table 4.1.
PS, XS, PLU, PT, XLU, XT, NU, NT = 0xFFFF, 0x8000, 0x10001, 2**30 + 1, 0x30000, 2**31, -5, 5 - 2**31

# The factors, and the cycles without and with accumulation.
UNSIGNED = [
    (0, NT, 3, 3),
    (PS, XS, 3, 3),
    (PS, PLU, 4, 5),
    (PS, NU, 4, 5),
    (PLU, PLU, 5, 7),
    (NT, PT, 5, 7),
    (XLU, XT, 4, 5),
    (XT, PLU, 4, 6),
]
SIGNED = [
    (NU, 0, 3, 3),
    (0, PT, 3, 3),
    (XS, PS, 3, 3),
    (NU, PS, 4, 5),
    (PS, NU, 5, 6),
    (PS, NT, 4, 5),
    (PS, PT, 5, 6),
    (PT, XS, 4, 5),
    (XLU, XLU, 4, 5),
    (NT, XLU, 4, 6),
    (NU, XLU, 5, 7),
    (PT, XLU, 5, 7),
    (-0x30000, PLU, 4, 6),
    (XS, XT, 5, 6),
    (PLU, XT, 5, 7),
    (NU, NT, 5, 7),
]


@pytest.fixture(scope="module")
def cycles():
    source = ".syntax unified\n.thumb\n.text\n"
    for name, body in PROGRAMS.items():
        source += f".balign 4; .global {name}; .thumb_func; {name}: {body}; bx lr\n"
    toolchain = cross_toolchain("gcc", "cortex-m3", use_fpu=False)
    image = Firmware(toolchain, {"programs.S": source.encode()}, []).link(["umull"])
    machines = {cpu: Machine(image, cpu) for cpu in ("cortex-m3", "cortex-m4")}

    def measure(name, left, right, cpu="cortex-m3"):
        with metered(machines[cpu]) as meter:
            machines[cpu].call(name, [left % 2**32, right % 2**32])
        return meter.cycles - RETURN_CYCLES

    return measure


@pytest.mark.parametrize(("left", "right", "plain", "accumulating"), UNSIGNED)
def test_unsigned_multiplies_in_either_order(cycles, left, right, plain, accumulating):
    for factors in (left, right), (right, left):
        assert (cycles("umull", *factors), cycles("umlal", *factors)) == (plain, accumulating)


@pytest.mark.parametrize(("left", "right", "plain", "accumulating"), SIGNED)
def test_signed_multiplies(cycles, left, right, plain, accumulating):
    assert (cycles("smull", left, right), cycles("smlal", left, right)) == (plain, accumulating)


@pytest.mark.parametrize(
    ("name", "cpu", "expected"),
    [
        ("mul", "cortex-m3", 1),
        ("mla", "cortex-m3", 2),
        ("mls", "cortex-m3", 2),
        ("udiv", "cortex-m3", 12),
        ("skipped", "cortex-m3", 3),
        ("smlal", "cortex-m4", 1),
        ("mla", "cortex-m4", 1),
    ],
)
def test_fixed_prices(cycles, name, cpu, expected):
    assert {cycles(name, *pair, cpu) for pair in product((1, PLU, NT), repeat=2)} == {expected}


def test_factors_in_high_registers(cycles):
    assert [cycles("high_registers", left, 0) for left in (0, PS, PLU)] == [1 + 3, 1 + 4, 1 + 5]
