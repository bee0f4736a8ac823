"""What the predicates of native/src/em4_contracts.h say. A test compares each with its C."""

from collections.abc import Callable
from dataclasses import dataclass

from ed25519m4.checks.prove.contracts import ELEMENT, FROZEN
from ed25519m4.checks.prove.numbers import Number


@dataclass(frozen=True)
class Range:
    """The number in so many words at the address is from `least` to `most`."""

    address: Number
    words: int
    most: int
    least: int = 0


@dataclass(frozen=True)
class Invertible:
    """The element at the address is not 0 mod p."""

    address: Number


@dataclass(frozen=True)
class Apart:
    """Two spans, each an address and a size, share no byte. Or, with `or_same`, they may start at
    the same one."""

    spans: tuple[tuple[Number, int], tuple[Number, int]]
    or_same: bool = False


@dataclass(frozen=True)
class AtMost:
    """A comparison that is true of some values of an argument, such as `factor < 1 << 17`."""

    value: Number
    most: int


# None is a condition that the prover cannot read, and a bool one that it can decide.
Fact = Range | Invertible | Apart | AtMost | bool | None


def _elements(at: Number, size: int) -> list[Fact]:
    return [Range(at + 32 * i, 8, ELEMENT) for i in range(size // 32)]


# Each takes the C function's arguments, with a Number for a pointer, and gives facts that together
# say the same.
PREDICATES: dict[str, Callable[..., list[Fact]]] = {
    "em4_has_bits": lambda at, words, bits: [Range(at, words, 2 ** min(bits, 32 * words) - 1)],
    "em4_is_element": lambda at: _elements(at, 32),
    "em4_are_elements": _elements,
    "em4_is_frozen": lambda at: [Range(at, 8, FROZEN)],
    "em4_is_invertible": lambda at: [*_elements(at, 32), Invertible(at)],
    "em4_is_completed_point": lambda at: [
        *_elements(at, 128),
        *(Invertible(at + member) for member in (32, 64)),
    ],
    "em4_is_affine_point": lambda at: [
        *_elements(at, 128),
        *(Range(at + member, 8, 1, least=1) for member in (32, 64)),
    ],
    "em4_are_apart": lambda a, m, b, n: [Apart(((a, m), (b, n)))],
    "em4_are_same_or_apart": lambda a, m, b, n: [Apart(((a, m), (b, n)), or_same=True)],
}
