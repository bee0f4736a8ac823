"""The machine code that is being proved, decoded one instruction at a time."""

import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from ed25519m4.build.image import Image
from ed25519m4.listing.thumb import code_of, disassembler, encoding_at
from ed25519m4.prove.failure import NotProvedError, require

_ALIASES = {"sb": "r9", "sl": "r10", "fp": "r11", "ip": "r12"}
# Capstone ignores some bits that the architecture reserves. For each group of 32-bit encodings:
# the bits that tell the group, their values, and the bits that must be 0.
_MUST_BE_ZERO = (
    (0xFE00_0000, 0xEA00_0000, 0x0000_8000),  # data processing with a shifted register
    (0xFB00_8000, 0xF300_0000, 0x0400_0020),  # bit fields
    (0xFE40_0000, 0xE800_0000, 0x0000_2000),  # multiple loads and stores
    (0xFF80_F080, 0xFA00_F080, 0x0000_0040),  # extensions, such as UXTH
)
_OPERAND = re.compile(r"\[.*?\]!?|\{.*?\}|[^,\s][^,]*")


@dataclass(frozen=True)
class Instruction:
    """As Capstone prints it outside an IT block, with registers by number and no `.w`."""

    mnemonic: str
    operands: tuple[str, ...]
    size: int

    def __str__(self) -> str:
        return f"{self.mnemonic} {', '.join(self.operands)}".rstrip()


@cache
def decode(encoding: bytes) -> Instruction:
    """A branch's target is given as its distance from the branch."""
    halves = int.from_bytes(encoding[:2], "little") << 16 | int.from_bytes(encoding[2:], "little")
    for mask, group, zeros in _MUST_BE_ZERO:
        require(halves & mask != group or not halves & zeros, "no reserved bit is set")
    if halves & 0xFFF0_8000 == 0xF360_0000:  # BFI, whose impossible fields Capstone mends
        lowest, highest = halves >> 10 & 0x1C | halves >> 6 & 3, halves & 0x1F
        require(lowest <= highest, "each field has a bit")
    for _, size, mnemonic, text in disassembler().disasm_lite(encoding, 0, 1):
        text = re.sub(r"\b(sb|sl|fp|ip)\b", lambda name: _ALIASES[name[0]], text)
        return Instruction(mnemonic.removesuffix(".w"), tuple(_OPERAND.findall(text)), size)
    raise NotProvedError(f"the bytes {encoding.hex()} are an instruction")


class Code:
    """Bytes of flash, their symbols, and the C that states their contracts: see wrappers.py.

    `visited` gathers the addresses that proofs have run.
    """

    def __init__(
        self, start: int, flash: bytes, symbols: Mapping[str, int], wrappers: tuple[str, ...] = ()
    ) -> None:
        self._start, self._flash, self.symbols, self.wrappers = start, flash, symbols, wrappers
        self.visited: set[int] = set()
        self.deadline = math.inf  # in this thread's processor time

    @classmethod
    def of(cls, image: Image, wrappers: tuple[str, ...]) -> "Code":
        return cls(*code_of(image), {name: at & ~1 for name, at in image.symbols.items()}, wrappers)

    def patched(self, address: int, encoding: bytes) -> "Code":
        """The same, with another instruction at the address."""
        flash, at = bytearray(self._flash), address - self._start
        flash[at : at + len(encoding)] = encoding
        return Code(self._start, bytes(flash), self.symbols, self.wrappers)

    def fetch(self, address: int) -> bytes:
        if not 0 <= address - self._start < len(self._flash):
            raise NotProvedError("execution stays within the image")
        if time.thread_time() > self.deadline:
            raise NotProvedError("the proof ends in the time that it is given")
        self.visited.add(address)
        return encoding_at(self._flash, address - self._start)
