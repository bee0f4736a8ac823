"""The machine code that is being proved, decoded one instruction at a time."""

import math
import time
from collections.abc import Mapping
from functools import cache

from ed25519m4.checks.prove.failure import NotProvedError, require
from ed25519m4.image import Image, decoder
from ed25519m4.image.decoder import Instruction
from ed25519m4.image.description import description_of

# Capstone ignores some bits that the architecture reserves. For each group of 32-bit encodings:
# the bits that tell the group, their values, and the bits that must be 0.
_MUST_BE_ZERO = (
    (0xFE00_0000, 0xEA00_0000, 0x0000_8000),  # data processing with a shifted register
    (0xFB00_8000, 0xF300_0000, 0x0400_0020),  # bit fields
    (0xFE40_0000, 0xE800_0000, 0x0000_2000),  # multiple loads and stores
    (0xFF80_F080, 0xFA00_F080, 0x0000_0040),  # extensions, such as UXTH
    (0xFFE0_D000, 0xF380_8000, 0x0010_2300),  # MSR
)


@cache
def decode(encoding: bytes) -> Instruction:
    """The decoder's instruction, unless the architecture gives those bytes no meaning."""
    halves = int.from_bytes(encoding[:2], "little") << 16 | int.from_bytes(encoding[2:], "little")
    for mask, group, zeros in _MUST_BE_ZERO:
        require(halves & mask != group or not halves & zeros, "no reserved bit is set")
    if halves & 0xFFF0_8000 == 0xF360_0000:  # BFI, whose impossible fields Capstone mends
        lowest, highest = halves >> 10 & 0x1C | halves >> 6 & 3, halves & 0x1F
        require(lowest <= highest, "each field has a bit")
    instruction = decoder.decode(encoding)
    require(instruction.name, f"the bytes {encoding.hex()} are an instruction")
    return instruction


class Code:
    """Bytes of code by their addresses, their symbols, and the C that states their contracts.

    See wrappers.py for that C. `visited` gathers the addresses that proofs have run.
    `has_umaal` tells whether the build has the kernels of armv7em/, and `limbs_from` is the
    EM4_LIMBS_FROM of choice.h.
    """

    def __init__(
        self,
        pieces: Mapping[int, bytes],
        symbols: Mapping[str, int],
        wrappers: tuple[str, ...] = (),
        has_umaal: bool = False,
        limbs_from: int = 0,
    ) -> None:
        self._pieces, self.symbols, self.wrappers = pieces, symbols, wrappers
        self.has_umaal, self.limbs_from = has_umaal, limbs_from
        self.visited: set[int] = set()
        self.deadline = math.inf  # in this thread's processor time

    @classmethod
    def of(cls, image: Image, wrappers: tuple[str, ...]) -> "Code":
        pieces = {region.start: region.data for region in image.regions if region.is_code}
        symbols = {name: at & ~1 for name, at in image.symbols.items()}
        description = description_of(image)
        has_umaal = "em4_fe_mul" not in description.c_kernels
        return cls(pieces, symbols, wrappers, has_umaal, description.options["EM4_LIMBS_FROM"])

    def _start_of(self, address: int) -> int:
        for start, piece in self._pieces.items():
            if 0 <= address - start < len(piece):
                return start
        raise NotProvedError("execution stays within the image")

    def patched(self, address: int, encoding: bytes) -> "Code":
        """The same, with another instruction at the address."""
        piece = bytearray(self._pieces[start := self._start_of(address)])
        piece[address - start : address - start + len(encoding)] = encoding
        pieces = {**self._pieces, start: bytes(piece)}
        return Code(pieces, self.symbols, self.wrappers, self.has_umaal, self.limbs_from)

    def word_at(self, address: int) -> int:
        """A constant among the code."""
        start = self._start_of(address)
        return int.from_bytes(self._pieces[start][address - start : address - start + 4], "little")

    def fetch(self, address: int) -> bytes:
        start = self._start_of(address)
        if time.thread_time() > self.deadline:
            raise NotProvedError("the proof ends in the time that it is given")
        self.visited.add(address)
        return decoder.encoding_at(self._pieces[start], address - start)
