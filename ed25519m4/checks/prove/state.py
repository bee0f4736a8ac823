"""The registers, flags and memory of a core, holding Numbers.

Memory is a set of objects that do not overlap, each at an unknown address. An access must be at a
known offset in one of them, so a proof also shows that the code touches nothing else.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from ed25519m4.checks.prove.arithmetic import WORD
from ed25519m4.checks.prove.bitwise import Words
from ed25519m4.checks.prove.failure import NotProvedError, require
from ed25519m4.checks.prove.numbers import Number, unknown
from ed25519m4.image.decoder import CORE_REGISTERS, FPU_REGISTERS

GE_FLAGS = ("GE0", "GE1", "GE2", "GE3")
CONDITION_FLAGS = ("N", "Z", "C", "V")
FLAGS = (*CONDITION_FLAGS, "Q", *GE_FLAGS)
REGISTERS = (*CORE_REGISTERS, *FPU_REGISTERS, *FLAGS)
_DEEPEST_STACK = 4096


@dataclass(eq=False)
class Region:
    """`size` bytes from `origin`. A word that is not in `words` has an unknown value."""

    name: str
    origin: Number
    size: int
    writable: bool = False
    aligned: bool = True
    words: dict[int, Number] = field(default_factory=dict)
    # Inputs that may be this very object, and those that may overlap it in any way.
    may_be: list["Region"] = field(default_factory=list)
    may_overlap: list["Region"] = field(default_factory=list)

    def may_meet(self, other: "Region") -> bool:
        """Whether a write to this one may change the other."""
        return other in self.may_be or other in self.may_overlap

    def read(self, offset: int) -> Number:
        if offset not in self.words:
            self.words[offset] = unknown()
        return self.words[offset]

    def write(self, offset: int, value: Number) -> None:
        if not self.writable:
            raise NotProvedError(f"it does not write to {self.name}")
        self.words[offset] = value
        for other in self.may_be:
            other.words.pop(offset, None)
        for other in self.may_overlap:
            other.words.clear()

    def fill(self, words: Iterable[Number], offset: int = 0) -> None:
        self.words.update({offset + 4 * i: word for i, word in enumerate(words)})

    def read_words(self, count: int, offset: int = 0) -> list[Number]:
        return [self.read(offset + 4 * i) for i in range(count)]


class State:
    """All unknown at first. `stack_bytes` above sp belong to the routine, and all below it."""

    def __init__(self, stack_bytes: int = 0) -> None:
        self.words = Words()
        # A flag is a function until something reads it, which few instructions do.
        self._registers: dict[str, Number | Callable[[], Number]] = {}
        self._regions: dict[object, list[Region]] = {}
        top = 4 * unknown((WORD - 1 - stack_bytes) // 4, _DEEPEST_STACK)
        self.stack = self.place(Region("the stack", top, stack_bytes, writable=True))
        self._registers["sp"] = top
        self.depth = 0  # sp, as an offset in the stack
        self.freed: dict[int, Number] = {}  # the last word at each offset that sp has risen past

    def __getitem__(self, register: str) -> Number:
        value = self._registers.get(register)
        if not isinstance(value, Number):
            value = value() if value else unknown(1 if register in FLAGS else WORD - 1)
            self._registers[register] = value
        return value

    def __setitem__(self, register: str, value: Number | int) -> None:
        number = Number.of(value)
        if register == "sp":
            self._move_sp(number)
        elif self.words.names:
            number = self.words.names.get(number.key(), number)
        self._registers[register] = number

    def set_flags(self, **flags: Callable[[], Number]) -> None:
        self._registers.update(flags)

    def set_n_and_z(self, result: Number) -> None:
        words = self.words
        self.set_flags(
            N=lambda: words.field(result, 31, 1),
            Z=lambda: -words.floor(words.unsigned(result) - 1, 32),
        )

    def forget(self, registers: Iterable[str]) -> None:
        for register in registers:
            self._registers.pop(register, None)

    def known(self, register: str, claim: str) -> int:
        """The content of a register that must not depend on any unknown."""
        terms, constant = self[register].key()
        require(not terms, claim)
        return constant

    # ---- Memory ----

    @property
    def objects(self) -> list[Region]:
        """All but the stack."""
        return [x for regions in self._regions.values() for x in regions if x is not self.stack]

    def place(self, region: Region) -> Region:
        self._regions.setdefault(region.origin.key()[0], []).append(region)
        return region

    def allocate(self, name: str, size: int, writable: bool = False, alignment: int = 4) -> Region:
        """A new object. Its address is not 0, and that of its end does not wrap."""
        origin = alignment * unknown((WORD - 1 - size) // alignment, 1)
        return self.place(Region(name, origin, size, writable, alignment % 4 == 0))

    def locate(self, address: Number, size: int) -> tuple[Region, int]:
        """The object that has all those bytes, and their offset in it."""
        terms, constant = address.key()
        for region in self._regions.get(terms, ()):
            offset = (constant - region.origin.constant + WORD // 2) % WORD - WORD // 2
            lowest = self.depth if region is self.stack else 0
            if lowest <= offset <= region.size - size:
                require(offset % min(size, 4) == 0, "each access is at a multiple of its size")
                return region, offset
        raise NotProvedError("each access is within the frame or an operand")

    def _move_sp(self, value: Number) -> None:
        terms, offset = (value - self.stack.origin + _DEEPEST_STACK).key()
        offset -= _DEEPEST_STACK
        require(
            not terms and offset <= self.stack.size and offset % 4 == 0,
            "sp stays aligned, and within the routine's stack",
        )
        # An interrupt may overwrite whatever lies below sp.
        for freed in range(self.depth, offset, 4):
            if freed in self.stack.words:
                self.freed[freed] = self.stack.words.pop(freed)
        self.depth = offset
