"""Proves a contract on a routine's instructions, and lets a proved one stand for the routine."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations

from ed25519m4.checks.prove.code import Code
from ed25519m4.checks.prove.contracts import (
    ANY,
    ELEMENT,
    FROZEN,
    TIGHT,
    Cell,
    Contract,
    Place,
    Result,
)
from ed25519m4.checks.prove.failure import require
from ed25519m4.checks.prove.machine import Machine
from ed25519m4.checks.prove.numbers import Number, joined, unknown_words
from ed25519m4.checks.prove.solver import Case, cases, prove_at_most, prove_multiple
from ed25519m4.checks.prove.state import REGISTERS, Region
from ed25519m4.checks.prove.witnesses import with_witnesses
from ed25519m4.reference.field import P

_RANGES = {ELEMENT: "at most 2p", TIGHT: "tight", FROZEN: "below p", ANY: "below 2^256"}


def range_name(most: int) -> str:
    return _RANGES.get(most, f"at most {most:#x}")


class Places:
    """Where a contract's cells are, given the registers as the routine is entered."""

    def __init__(self, machine: Machine, contract: Contract) -> None:
        self._machine = machine
        ends = contract.extents
        self._objects = {x: machine.locate(machine[x], size) for x, size in ends.items()}
        require(all(x.aligned for x, _ in self._objects.values()), "each operand is aligned")
        for (x, (one, start)), (y, (other, other_start)) in combinations(self._objects.items(), 2):
            meet = one is other and start < other_start + ends[y] and other_start < start + ends[x]
            may_meet = one.may_meet(other) or other.may_meet(one)
            require(not (meet or may_meet), f"[{x}] and [{y}] do not overlap in {contract.routine}")

    def read(self, place: Iterable[Cell]) -> list[Number]:
        words = []
        for register, offset in place:
            if offset is None:
                words.append(self._machine[register])
            else:
                region, start = self._objects[register]
                words.append(region.read(start + offset))
        return words

    def write(self, place: Iterable[Cell], words: Iterable[Number]) -> None:
        for (register, offset), word in zip(place, words, strict=True):
            if offset is None:
                self._machine[register] = word
            else:
                region, start = self._objects[register]
                region.write(start + offset, word)

    def forget(self, place: Place) -> None:
        self._machine.forget(register for register, offset in place if offset is None)
        for register, offset in place:
            if offset is not None:
                region, start = self._objects[register]
                region.words.pop(start + offset, None)


def stand_in(
    machine: Machine,
    contract: Contract,
    operand: Callable[[str, Sequence[Number]], object],
    result: Callable[[Result, Mapping[str, object]], Sequence[Number]],
) -> None:
    """From now on, a call of the routine has only the effects that its contract states.

    `operand(name, words)` must check the range, and `result` makes words from what it returns.
    """

    def call() -> None:
        places = Places(machine, contract)
        values = {x: operand(x, places.read(y.place)) for x, y in contract.operands.items()}
        copied = places.read(contract.copies.values())
        places.forget(contract.clobbers)
        places.write(contract.copies, copied)
        for each in contract.results:
            places.write(each.place, result(each, values))

    if contract.routine in machine.code.symbols:
        machine.stand_ins[machine.address_of(contract.routine)] = call


def stand_in_exactly(machine: Machine, contract: Contract) -> None:
    """For a routine that takes any words, and whose result is an exact integer."""

    def operand(name: str, words: Sequence[Number]) -> Number:
        assert contract.operands[name].most == 2 ** (32 * len(words)) - 1
        return number_in(machine, words)

    def result(promise: Result, operands: Mapping[str, object]) -> list[Number]:
        assert not promise.modulus
        upper = unknown_words(len(promise.place) - 1, promise.most >> 32)
        lowest = promise.formula(**operands) - (joined(upper) << 32)
        return [lowest.within(0, 2**32 - 1).note(), *upper]

    stand_in(machine, contract, operand, result)


def number_in(machine: Machine, words: Iterable[Number]) -> Number:
    return joined(map(machine.words.unsigned, words))


def prove_value(
    got: Number, expected: Number, modulus: int, name: str, case: Case | None = None
) -> None:
    suffix = {0: "", P: " mod p"}.get(modulus, f" mod {modulus:#x}")
    if not modulus and min(got.low, expected.low) >= 0:
        # Two numbers below 2^n are equal if they are congruent. So the carries out of the top word
        # need no argument, even where one is set and a later borrow takes it back.
        modulus = 1 << max(got.high, expected.high).bit_length()
    prove_multiple(got - expected, modulus, f"{name} is right{suffix}", case)


def prove_result(got: Number, expected: Number, modulus: int, most: int, name: str) -> None:
    for case in cases(got - expected):
        prove_value(got, expected, modulus, name, case)
        prove_at_most(got, most, f"{name} is {range_name(most)}", case)


def _allocate(machine: Machine, contract: Contract) -> dict[str, Region]:
    """Points each register that is an address at an object of its own."""
    regions = {}
    for name, size in contract.extents.items():
        if name != "sp":
            regions[name] = machine.allocate(f"[{name}]", size, writable=True)
            machine[name] = regions[name].origin
    return regions


def prove_contract(code: Code, contract: Contract) -> None:
    machine = Machine(code, stack_bytes=contract.extents.get("sp", 0))
    regions = _allocate(machine, contract)
    places, operands = Places(machine, contract), {}
    for name, (place, most, scale) in contract.operands.items():
        words = unknown_words(len(place), most)
        places.write(place, (scale * word for word in words))
        operands[name] = joined(words)
    changed = {
        *contract.clobbers,
        *contract.copies,
        *(x for y in contract.results for x in y.place),
    }
    for name, region in regions.items():
        region.writable = Cell(name, 0) in changed
    on_stack = (Cell("sp", offset) for offset in range(0, machine.stack.size, 4))
    kept = {x: x for x in (*map(Cell, REGISTERS), *on_stack) if x not in changed}
    sources = {**kept, **contract.copies}
    before = places.read(sources.values())

    machine.run(machine.address_of(contract.routine))

    for (to, source), word in zip(sources.items(), before, strict=True):
        name = to.register if to.offset is None else f"[sp + {to.offset}]"
        claim = f"it keeps {name}" if to == source else f"it leaves {source.register} in {name}"
        require(places.read([to])[0].key() == word.key(), claim)
    with with_witnesses(operands):
        for place, formula, most, modulus in contract.results:
            name = "the result" + (f" at [{place[0].register}]" if place[0].offset == 0 else "")
            got = number_in(machine, places.read(place))
            prove_result(got, formula(**operands), modulus, most, name)
