"""The fault model: what can go wrong at one instruction, at one of its visits."""

import re
from collections.abc import Collection, Iterator
from random import Random
from typing import NamedTuple

from ed25519m4.errors import Error
from ed25519m4.image import Image
from ed25519m4.image.decoder import CORE_REGISTERS, FPU_REGISTERS, Instruction

MOST_SKIPPED_BYTES = 16  # a line of an STM32F4's flash
KINDS = {
    "skip": "one instruction is skipped",
    "long-skip": f"two or more in a row are skipped, of up to {MOST_SKIPPED_BYTES} bytes in all",
    "zero": "a result becomes 0",
    "ones": "a result becomes all ones",
    "bit": "one bit of a result changes",
    "return": "those three, in sp or a return address",
}
FLAGS = "flags"  # as a result: V, C, Z and N, in bits 0 to 3

_RESULTS = "|".join([*CORE_REGISTERS, *FPU_REGISTERS, FLAGS, r"stored[12]?\d"])
_FAULT = re.compile(rf"(0x[0-9a-f]{{1,8}})@([1-9]\d{{0,8}}):(?:skip([1-8])|({_RESULTS})=(.*))")
_CHANGE = re.compile(r"zero|ones|bit([12]?\d|3[01])")


class Fault(NamedTuple):
    """Strikes the instruction at `address` when it runs for the `visit`th time, from 1.

    `result` is a register, FLAGS, or `storedN` for word N of a store; a skip has none. `number` is
    how many instructions are skipped, or which bit changes.
    """

    address: int
    visit: int
    kind: str
    result: str = ""
    number: int = 0

    def __str__(self) -> str:
        """Such as `0x8000120@3:skip1` or `0x8000120@3:r4=bit17`."""
        change = self.kind + str(self.number) * (self.kind == "bit")
        what = f"{self.result}={change}" if self.result else f"skip{self.number}"
        return f"{self.address:#x}@{self.visit}:{what}"

    @classmethod
    def parse(cls, text: str) -> "Fault":
        found = _FAULT.fullmatch(text)
        if found and found[3]:
            kind = "skip" if found[3] == "1" else "long-skip"
            return cls(int(found[1], 16), int(found[2]), kind, number=int(found[3]))
        if found and (change := _CHANGE.fullmatch(found[5])):
            kind = "bit" if change[1] else change[0]
            return cls(int(found[1], 16), int(found[2]), kind, found[4], int(change[1] or 0))
        raise Error(f"{text!r} is not a fault, such as 0x8000120@3:skip1 or 0x8000120@3:r4=bit17")


class Way(NamedTuple):
    """A way for an instruction to go wrong. With `bits`, it is a change in any one of so many."""

    kind: str
    result: str = ""
    number: int = 0
    bits: int = 0

    def allows(self, fault: Fault) -> bool:
        numbers = range(self.bits) if self.bits else [self.number]
        return (fault.kind, fault.result) == (self.kind, self.result) and fault.number in numbers


def _results(instruction: Instruction) -> Iterator[tuple[str, int, bool]]:
    """Each result of an instruction: its name, its bits, and whether it steers a return.

    The kernels also use lr for data, so it counts only in a call, a push or a pop.
    """
    steering = {"sp"}
    if instruction.name in ("bl", "blx") or "sp" in instruction.written:
        steering.add("lr")
    yield from ((register, 32, register in steering) for register in instruction.written)
    if (transfer := instruction.transfer) and transfer.is_store:
        for n, register in enumerate(transfer.registers):
            yield f"stored{n}", 8 * transfer.width, register in steering
    if "Z" in instruction.flags_written:
        yield FLAGS, 4, False


def steers_a_return(instruction: Instruction, result: str) -> bool:
    """Whether a fault in that result of the instruction is of the kind `return`."""
    return (result, 32, True) in _results(instruction)


def ways_at(image: Image, address: int, kinds: Collection[str]) -> list[Way]:
    """Every way of those kinds for the instruction there."""
    instruction = image.instruction_at(address)
    ways, end = [Way("skip", number=1)], address + instruction.size
    while (end := end + image.instruction_at(end).size) - address <= MOST_SKIPPED_BYTES:
        ways.append(Way("long-skip", number=len(ways) + 1))
    ways = [way for way in ways if way.kind in kinds]
    for result, bits, steers in _results(instruction):
        changes = Way("zero", result), Way("ones", result), Way("bit", result, bits=bits)
        ways += (way for way in changes if ("return" if steers else way.kind) in kinds)
    return ways


class Site(NamedTuple):
    """An instruction, how often a call runs it, and the ways in which it can go wrong."""

    address: int
    visits: int
    ways: list[Way]

    def count(self, most: int) -> int:
        """The length of `faults(most)`."""
        return sum(min(most, self.visits * (way.bits or 1)) for way in self.ways)

    def faults(self, way: Way, most: int, random: Random) -> Iterator[Fault]:
        """Up to `most` faults of one way, at the first and last visits and at random others.

        Where there are fewer visits than that, the rest go to further bits of the same visits.
        """
        visits = _spread(self.visits, most, random)
        if not way.bits:
            yield from (Fault(self.address, visit, *way[:3]) for visit in visits)
            return
        # Bit 0 comes first, as it is the one that turns false into true.
        bits = [0, *random.sample(range(1, way.bits), way.bits - 1)]
        for index in range(min(most, self.visits * way.bits)):
            sweep, place = divmod(index, len(visits))
            bit = bits[(sweep + place) % way.bits]
            yield Fault(self.address, visits[place], way.kind, way.result, bit)


def _spread(visits: int, most: int, random: Random) -> list[int]:
    """The last visit, the first, and others at random: even steps could keep time with a loop."""
    between = random.sample(range(2, visits), max(0, min(most, visits) - 2))
    return [*dict.fromkeys([visits, 1]), *between][:most]
