"""Which instructions of the assembly ran, and which ways its branches went."""

from dataclasses import dataclass

from ed25519m4.checks.trace import Tracer
from ed25519m4.image import Image
from ed25519m4.image.decoder import ALWAYS
from ed25519m4.image.description import assembly_addresses
from ed25519m4.image.lines import source_line

_LONGEST_IT_BLOCK = 16  # in bytes


@dataclass(frozen=True)
class Coverage:
    """A conditional branch has two directions, and so has an instruction under an IT."""

    instructions: int
    directions: int
    instructions_missed: frozenset[str]
    directions_missed: frozenset[str]

    @property
    def complete(self) -> bool:
        return not self.instructions_missed and not self.directions_missed

    def __or__(self, other: "Coverage") -> "Coverage":
        return Coverage(
            self.instructions,
            self.directions,
            self.instructions_missed & other.instructions_missed,
            self.directions_missed & other.directions_missed,
        )

    @property
    def summary(self) -> str:
        ran = self.instructions - len(self.instructions_missed)
        went = self.directions - len(self.directions_missed)
        return (
            f"Assembly: {ran:,} of {self.instructions:,} instructions and {went:,} of "
            f"{self.directions:,} branch directions ran."
        )

    def __str__(self) -> str:
        missed = sorted(self.instructions_missed | self.directions_missed)
        return "\n  ".join([self.summary, *missed])


def _directions(image: Image, successors: dict[int, int], address: int) -> dict[str, bool]:
    instruction, seen = image.instruction_at(address), successors.get(address, 0)
    if address in image.it_states:
        earlier = range(address - _LONGEST_IT_BLOCK, address, 2)
        passed = any(successors.get(at, 0) >> (address - at) // 2 + 1 for at in earlier)
        return {"executed": bool(seen), "skipped": passed}
    if instruction.condition != ALWAYS or instruction.name.startswith("cb"):
        onward = 1 << instruction.size // 2
        return {"taken": bool(seen & ~onward), "passed": bool(seen & onward)}
    return {}


def coverage(image: Image, tracer: Tracer) -> Coverage:
    addresses, successors = assembly_addresses(image), tracer.successors()

    def named(address: int) -> str:
        text = image.instruction_at(address).text(address)
        return f"{address:#x} {source_line(image, address)}: {text}"

    ways = [(at, *x) for at in addresses for x in _directions(image, successors, at).items()]
    return Coverage(
        len(addresses),
        len(ways),
        frozenset(f"{named(at)} (never ran)" for at in addresses if at not in successors),
        frozenset(f"{named(at)} (never {way})" for at, way, went in ways if not went),
    )
