"""Packs calls for native/harness/probe.c, and unpacks its replies.

A server moves one or two kilobytes in a round trip, so the format is tight. A request is numbers of
seven bits a byte: the arena's size, the function's offset, the count of arguments, and each of them
as an offset in the arena. Then come the pieces that fill the arena, and a zero. A piece is its
length and kind, and then its bytes, or only the first of a run. Guard bytes and empty outputs are
runs. A reply is the result, the count, the depth of the stack, and the pieces that are outputs.
"""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ed25519m4.backends.base import Argument
from ed25519m4.backends.declarations import Function
from ed25519m4.backends.frame import ALIGNMENT, Frame
from ed25519m4.image import Image

HEADER = struct.Struct("<5I")  # struct probe_batch
RUNNING, DONE, RESET, OVERFLOW, STRAY = range(5)

_REPLY = struct.Struct("<IIH")
_RETURNED, _LITERAL, _RISING, _KIND_BITS = 1, 2, 4, 3
_WRAPPED = 1
_ROUND_TRIP_BYTES = 2048
_RUN = re.compile(rb"\x00{7,}|\x01{7,}")  # of the differences between neighbours


class Request(NamedTuple):
    function: Function
    args: tuple[Argument, ...]


@dataclass(frozen=True)
class Answer:
    """`count` is of cycles, less the overhead. If it has `wrapped`, it is only known modulo 2^24.

    `memory` is the arena after the call, and `image` has the code that ran.
    """

    r0: int
    memory: bytes
    count: int
    wrapped: bool
    stack: int
    image: Image

    def result(self, request: Request) -> int | None:
        """Updates the request's buffers, and returns what the C function did."""
        return Frame(*request, 0, 1 << 32).finish(self.r0, self.memory)


def _number(value: int) -> bytes:
    value &= 0xFFFF_FFFF
    digits = bytearray()
    while value >= 128:
        digits.append(value & 127 | 128)
        value >>= 7
    return bytes([*digits, value])


def _pieces(data: bytes | bytearray, finds_runs: bool) -> Iterator[tuple[int, int, bytes]]:
    """The length, the kind and the bytes to send of each."""
    steps = bytes(after - before & 255 for before, after in pairwise(data)) if finds_runs else b""
    at = 0
    for run in _RUN.finditer(steps):
        start, end = max(at, run.start()), run.end() + 1
        if at < start:
            yield start - at, _LITERAL, bytes(data[at:start])
        yield end - start, _RISING * run[0][0], bytes(data[start : start + 1])
        at = end
    if at < len(data):
        yield len(data) - at, _LITERAL, bytes(data[at:])


class Packed:
    """A request whose arguments end at the address `top`, in at most `room` bytes.

    A `steady` one has no runs, so that the path through probe.c does not depend on its data.
    """

    def __init__(self, request: Request, top: int, room: int, steady: bool) -> None:
        size = len(Frame(*request, 0, room).memory)
        self.request, self.arena_bytes = request, size + -size % ALIGNMENT
        arena = top - self.arena_bytes
        frame = Frame(*request, arena, room)
        self._memory = frame.memory
        is_output = bytearray(size)
        for parameter, address, length in frame.buffers:
            if parameter.writable:
                is_output[address - arena : address - arena + length] = b"\1" * length
        self._outputs = [slice(*x.span()) for x in re.finditer(b"\1+", is_output)]
        parts = [_number(len(frame.words)), *(_number(word - arena) for word in frame.words)]
        for span in re.finditer(b"\0+|\1+", is_output):
            for length, kind, data in _pieces(frame.memory[slice(*span.span())], not steady):
                parts += _number(length << _KIND_BITS | kind | _RETURNED * span[0][0]), data
        self._body = b"".join(parts) + b"\0"
        self.reply_bytes = _REPLY.size + is_output.count(1)

    def encoded(self, function_offset: int) -> bytes:
        return _number(self.arena_bytes) + _number(function_offset) + self._body

    def answer(self, reply: bytes, overhead: int, image: Image) -> Answer:
        r0, count, stack = _REPLY.unpack_from(reply)
        memory, at = bytearray(self._memory), _REPLY.size
        for output in self._outputs:
            memory[output] = reply[at : (at := at + output.stop - output.start)]
        return Answer(
            r0, bytes(memory), count - overhead, bool(stack & _WRAPPED), stack & ~3, image
        )


class Batch:
    """As many requests as fit in `room` bytes, together with the arena of the largest."""

    def __init__(self, room: int) -> None:
        self.members: list[Packed] = []
        self.reply_bytes = 0
        self._room, self._requests, self._gap, self._arena = room, bytearray(), 0, 0

    def add(self, packed: Packed, function_offset: int) -> bool:
        """Returns whether it fits."""
        request, replies = packed.encoded(function_offset), self.reply_bytes + packed.reply_bytes
        # A reply must end before its own request starts.
        gap = max(self._gap, replies - len(self._requests))
        arena = max(self._arena, packed.arena_bytes)
        if HEADER.size + gap + len(self._requests) + len(request) + arena > self._room:
            return False
        self.members.append(packed)
        self._requests += request
        self.reply_bytes, self._gap, self._arena = replies, gap, arena
        return True

    @property
    def size(self) -> int:
        return len(self._requests)

    def encoded(self) -> list[tuple[int, bytes]]:
        """What to write, at which offsets. A long gap costs more than a write of its own."""
        header = HEADER.pack(RUNNING, len(self.members), 0, self._gap, 0)
        if self._gap > _ROUND_TRIP_BYTES:
            return [(0, header), (HEADER.size + self._gap, bytes(self._requests))]
        return [(0, header + bytes(self._gap) + self._requests)]

    def answers(self, data: bytes, count: int, overhead: int, image: Image) -> Iterator[Answer]:
        """To the first `count` requests, from what the batch has become."""
        at = HEADER.size
        for packed in self.members[:count]:
            yield packed.answer(data[at : (at := at + packed.reply_bytes)], overhead, image)
