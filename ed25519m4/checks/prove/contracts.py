"""What the routines that only assembly calls promise: their ranges, results, and what they keep.

A contract is used twice. routines.py proves it on the routine's instructions. elements.py lets it
stand for the routine within a point formula, where it checks each operand's range. A kernel that C
calls has its contract in C instead, and calls.py takes it from there.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from ed25519m4.checks.prove.state import CONDITION_FLAGS
from ed25519m4.image.decoder import FPU_REGISTERS
from ed25519m4.profiles import Profile
from ed25519m4.reference.field import P

# The largest value of each range.
ANY = 2**256 - 1
ELEMENT = 2 * P  # an em4_fe
TIGHT = 2**255 + 2**242 - 1
FROZEN = P - 1


class Cell(NamedTuple):
    """A register, or the word at an offset from the address that it holds on entry."""

    register: str
    offset: int | None = None


Place = tuple[Cell, ...]  # of a number, least significant word first


def registers(*names: str) -> Place:
    return tuple(map(Cell, names))


def at(register: str, words: int = 8, offset: int = 0) -> Place:
    return tuple(Cell(register, offset + 4 * i) for i in range(words))


class Operand(NamedTuple):
    """The place holds `scale` times a number from 0 to `most`."""

    place: Place
    most: int
    scale: int = 1


class Result(NamedTuple):
    """A number from 0 to `most` that is the formula of the operands, modulo `modulus` if not 0."""

    place: Place
    formula: Callable[..., Any]
    most: int
    modulus: int = P


@dataclass(frozen=True)
class Contract:
    """The routine changes nothing but its results, what it `clobbers`, and the stack below sp.

    It touches no memory but the places named here. Those that lie at different registers do not
    overlap.
    """

    routine: str
    operands: Mapping[str, Operand]
    results: tuple[Result, ...]
    clobbers: Place
    copies: Mapping[Cell, Cell] = field(default_factory=dict)  # to, from
    fuzzed_as: str = ""  # the fuzzer's operation that runs it on operands of the same names

    @cached_property
    def extents(self) -> dict[str, int]:
        """For each register that is an address, how many bytes from there the routine may touch."""
        places = [x.place for x in self.operands.values()] + [x.place for x in self.results]
        cells = (cell for place in (*places, self.clobbers, self.copies) for cell in place)
        return dict(sorted((x, offset + 4) for x, offset in cells if offset is not None))


ACCUMULATOR = registers(*(f"r{n}" for n in range(8)))
_SCRATCH = registers("r8", "r9", "r10", "r11", "r12", "lr", *CONDITION_FLAGS)


def accumulator_contracts(profile: Profile) -> list[Contract]:
    """The routines under the convention of armv7em/field.inc and spill.inc."""
    frame = at("sp", 12)
    spills = registers(*FPU_REGISTERS[:12]) if profile.fpu_registers else frame
    top_of_a, partial_results, return_address = spills[8:11], spills[:8], spills[11:]
    all_but_r11 = tuple(cell for cell in _SCRATCH if cell.register != "r11")
    a, b = Operand(ACCUMULATOR, ANY), Operand(at("r11"), ANY)
    elements = {"a": Operand(ACCUMULATOR, ELEMENT), "b": Operand(at("r11"), ELEMENT)}

    def gives(formula: Callable[..., Any], most: int = TIGHT) -> tuple[Result]:
        return (Result(ACCUMULATOR, formula, most),)

    multiply = Contract(
        "em4_accumulator_multiply",
        {"a": a, "b": b},
        gives(lambda a, b: a * b),
        _SCRATCH + partial_results + return_address,
        copies=dict(zip(top_of_a, ACCUMULATOR[5:], strict=True)),
        fuzzed_as="em4_fe_mul",
    )
    both = ELEMENT if profile.compact else TIGHT
    return [
        multiply,
        replace(
            multiply,
            routine="em4_accumulator_multiply_again",
            operands={"a": Operand(ACCUMULATOR[:5] + top_of_a, ANY), "b": b},
            copies={},
        ),
        Contract(
            "em4_accumulator_square",
            {"a": a},
            gives(lambda a: a * a),
            multiply.clobbers,
            fuzzed_as="em4_fe_square",
        ),
        Contract(
            "em4_accumulator_add",
            {"a": a, "b": b},
            gives(lambda a, b: a + b),
            all_but_r11 + return_address,
            fuzzed_as="em4_fe_add",
        ),
        Contract(
            "em4_accumulator_add_multiple",
            {"a": a, "b": b, "factor": Operand(registers("r9"), 2**17 - 1, scale=2)},
            gives(lambda a, b, factor: a + factor * b),
            all_but_r11 + return_address,
        ),
        Contract(
            "em4_accumulator_subtract",
            elements,
            gives(lambda a, b: a - b, ELEMENT),
            _SCRATCH,
            fuzzed_as="em4_fe_sub",
        ),
        Contract(
            "em4_accumulator_sum_and_difference",
            elements if profile.compact else {"a": a, "b": b},
            (Result(at("r9"), lambda a, b: a + b, TIGHT), *gives(lambda a, b: a - b, both)),
            _SCRATCH + (frame + spills if profile.compact else spills[:3]),
        ),
        Contract(
            "em4_accumulator_freeze",
            {"a": a},
            gives(lambda a: a, FROZEN),
            _SCRATCH,
            fuzzed_as="em4_fe_freeze",
        ),
    ]


def _half_products(x: Place, y: Place, squared: Place, clobbers: Place) -> dict[str, Contract]:
    def contract(routine: str, formula: Callable[..., Any], **places: Place) -> Contract:
        operands = {name: Operand(place, 2**128 - 1) for name, place in places.items()}
        return Contract(routine, operands, (Result(ACCUMULATOR, formula, ANY, 0),), clobbers)

    both = (
        contract("em4_half_product", lambda x, y: x * y, x=x, y=y),
        contract("em4_half_square", lambda x: x * x, x=squared),
    )
    return {each.routine: each for each in both}


# The products beneath the limbs of armv7m/ and armv6m/, by the set's number in choice.h.
HALF_PRODUCTS = {
    2: _half_products(at("sp", 4), at("sp", 4, 16), at("sp", 4), _SCRATCH),
    3: _half_products(
        registers("r0", "r1", "r4", "r5"),
        registers("r2", "r3", "r6", "r7"),
        ACCUMULATOR[:4],
        tuple(cell for cell in _SCRATCH if cell.register != "r9"),
    ),
}
