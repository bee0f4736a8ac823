"""Lays out the arguments of one call in the RAM of an emulated core or another process."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from cffi import FFI

from ed25519m4.backends.base import Argument
from ed25519m4.backends.declarations import SEGMENT, Function, Parameter
from ed25519m4.errors import ArgumentError

ALIGNMENT = 16
GUARD_BYTES = 256

_ffi: Any = FFI()


@dataclass
class _Block:
    """Bytes `start` to `end` of a buffer, which are copied to `offset` in the RAM."""

    whole: memoryview
    start: int
    end: int
    offset: int = 0
    sent: bytes = field(default=b"", repr=False)  # empty if the buffer is read-only


def _address(buffer: object) -> int:
    return int(_ffi.cast("uintptr_t", _ffi.from_buffer(buffer)))


class Frame:
    """`words` are the arguments, once `memory` is at `address`.

    Writable buffers come first, so only the first `returned` bytes need to be read back.
    `word` is struct's code for a pointer.
    """

    def __init__(
        self,
        function: Function,
        args: Sequence[Argument],
        address: int,
        capacity: int,
        word: str = "I",
    ) -> None:
        self._address = address
        self._word_code, self._word_bytes = word, struct.calcsize(word)
        self._blocks: dict[int, _Block] = {}
        self.function = function
        pairs = zip(function.parameters, args, strict=True)
        places = [self._reserve_argument(kind.type, value) for kind, value in pairs]

        size = self.returned = 0
        for block in sorted(self._blocks.values(), key=lambda block: block.whole.readonly):
            block.offset = -(-size // ALIGNMENT) * ALIGNMENT
            size = block.offset + block.end - block.start
            self.returned = self.returned if block.whole.readonly else size
        tables = sum(2 * len(x) + 1 for x in places if isinstance(x, list)) * self._word_bytes
        if size + tables > capacity:
            raise ArgumentError(
                f"{function.name}: the arguments take {size + tables:,} bytes, "
                f"and this backend has room for {capacity:,}"
            )

        self.memory = bytearray(size)
        for block in self._blocks.values():
            content = block.whole[block.start : block.end]
            if not content.readonly:
                block.sent = bytes(content)
            memoryview(self.memory)[block.offset : block.offset + len(content)] = content
        self.words = [self._word(place) for place in places]
        # Each pointer that is not null, with the address and the size of what it points to.
        self.buffers: list[tuple[Parameter, int, int]] = [
            (kind, at, 2 * self._word_bytes * len(x) if isinstance(x, list | tuple) else len(x))
            for kind, at, x in zip(function.parameters, self.words, args, strict=True)
            if not isinstance(x, int | None)
        ]
        for parameter, value in zip(function.parameters, self.words, strict=True):
            if value >> 8 * self._word_bytes:
                raise ArgumentError(f"{function.name}: {parameter.name} does not fit in a word")

    def _reserve_argument(self, kind: str, value: Any) -> Any:
        if value is None or isinstance(value, int):
            return value or 0
        if kind == SEGMENT:
            return [(self._reserve(part), memoryview(part).nbytes) for part in value]
        return self._reserve(value)

    def _reserve(self, buffer: Any) -> tuple[_Block, int]:
        """Returns the block that holds the buffer, and the buffer's place in the block's whole."""
        view = memoryview(buffer)
        if isinstance(buffer, memoryview) and isinstance(view.obj, bytearray) and not view.readonly:
            buffer = view.obj
            at = _address(view) - _address(buffer)
        else:
            at = 0
        whole = memoryview(buffer).cast("B")
        start = max(0, at - GUARD_BYTES) // ALIGNMENT * ALIGNMENT
        end = min(len(whole), at + view.nbytes + GUARD_BYTES)
        block = self._blocks.setdefault(id(buffer), _Block(whole, start, end))
        block.start, block.end = min(block.start, start), max(block.end, end)
        return block, at

    def _word(self, place: Any) -> int:
        if isinstance(place, int):
            return place
        if isinstance(place, tuple):
            block, at = place
            return int(self._address + block.offset + at - block.start)
        self.memory += bytes(-len(self.memory) % self._word_bytes)
        table = self._address + len(self.memory)
        for part, length in place:
            self.memory += struct.pack(f"<2{self._word_code}", self._word(part), length)
        return table

    def finish(self, r0: int, memory: bytes | bytearray) -> int | None:
        """Updates the caller's buffers from the RAM after the call, and returns its result."""
        for block in self._blocks.values():
            after = memory[block.offset : block.offset + len(block.sent)]
            if after != block.sent:
                block.whole[block.start : block.end] = after
        if self.function.returns == "void":
            return None
        r0 &= 0xFFFF_FFFF
        return r0 - (r0 >> 31 << 32) if self.function.returns.startswith("int") else r0
