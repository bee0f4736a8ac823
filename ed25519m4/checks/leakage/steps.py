"""Writes the steps that power.c runs, from Python expressions such as `a & ~b`."""

from dataclasses import dataclass

from ed25519m4.image.decoder import CORE_REGISTERS, FPU_REGISTERS

# The flags are kept as the words that they come from. N and V are the top bits of theirs, Z is set
# if its word is 0, C is 0 or 1, and GE has 0xff in each byte whose flag is set.
_NAMED = ("zero", *CORE_REGISTERS, *FPU_REGISTERS, "N", "Z", "C", "V", "GE")
SLOTS = {name: number for number, name in enumerate(_NAMED)}

# A `struct step` of power.h, with its kind by name.
Step = tuple[str, int, int, int, int, int, int]


class Steps:
    """The steps of one instruction."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._next_slot = len(SLOTS)

    def __getitem__(self, name: str) -> "Word":
        """A register or a flag."""
        return Word(self, SLOTS[name])

    def scratch(self) -> "Word":
        self._next_slot += 1
        return Word(self, self._next_slot - 1)

    def word(self, value: "Word | int") -> "Word":
        if isinstance(value, Word):
            return value
        return self.add("CONSTANT", self.scratch(), value=value) if value else self["zero"]

    def here(self, offset: int) -> "Word":
        """The instruction's address plus that. The steps are then the same wherever it lies."""
        return self.add("HERE", self.scratch(), value=offset)

    def add(self, kind: str, to: "Word | None", *inputs: "Word | int", value: int = 0) -> "Word":
        a, b, c, d = (self.word(x).slot for x in (*inputs, 0, 0, 0, 0)[:4])
        to = to or self["zero"]
        self.steps.append((kind, to.slot, a, b, c, d, value % 2**32))
        return to

    def compute(self, kind: str, *inputs: "Word | int") -> "Word":
        words = [self.word(x) for x in inputs]
        return self.add(kind, self.scratch(), *words)

    def wide_product(self, *inputs: "Word | int") -> tuple["Word", "Word"]:
        """The low and the high word of ab + c + d."""
        return self.compute("WIDE_PRODUCT", *inputs), self.scratch()

    def transfer(self, kind: str, word: "Word", offset: int, width: int, is_signed: bool) -> None:
        self.steps.append((kind, word.slot, 0, word.slot, width, is_signed, offset % 2**32))

    def set_flag(self, name: str, value: "Word | int") -> None:
        self.add("OR", self[name], value)


@dataclass(frozen=True)
class Word:
    """32 bits in each lane. An operator adds the step that computes its result."""

    steps: Steps
    slot: int

    def __and__(self, other: "Word | int") -> "Word":
        return self.steps.compute("AND", self, other)

    def __or__(self, other: "Word | int") -> "Word":
        return self.steps.compute("OR", self, other)

    def __xor__(self, other: "Word | int") -> "Word":
        return self.steps.compute("XOR", self, other)

    def __invert__(self) -> "Word":
        return self.steps.compute("NOT", self)

    def __add__(self, other: "Word | int") -> "Word":
        return self.steps.compute("SUM", self, other)

    def __sub__(self, other: "Word") -> "Word":
        return self.steps.compute("SUM", self, ~other, 1)

    def __mul__(self, other: "Word | int") -> "Word":
        return self.steps.compute("PRODUCT", self, other)

    def __lshift__(self, other: "Word | int") -> "Word":
        return self.steps.compute("SHIFT_LEFT", self, other)

    def __rshift__(self, other: "Word | int") -> "Word":
        return self.steps.compute("SHIFT_RIGHT", self, other)

    def shifted_signed(self, bits: "Word | int") -> "Word":
        return self.steps.compute("SHIFT_SIGNED", self, bits)

    def rotated(self, bits: "Word | int") -> "Word":
        return self.steps.compute("ROTATE", self, bits)

    def is_zero(self) -> "Word":
        """1 or 0."""
        return self.steps.compute("IS_ZERO", self)

    def field(self, lowest: int, width: int, is_signed: bool) -> "Word":
        raised = self << 32 - lowest - width
        return raised.shifted_signed(32 - width) if is_signed else raised >> 32 - width

    def select(self, ones: "Word | int", zeros: "Word") -> "Word":
        """The bits of `ones` where this word has a 1, and those of `zeros` elsewhere."""
        return zeros ^ self & (zeros ^ ones)
