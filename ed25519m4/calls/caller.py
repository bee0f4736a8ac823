"""Calls a backend with buffers that are misaligned, overlapping, null when empty, and guarded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from ed25519m4.backends import Backend
from ed25519m4.backends.declarations import Parameter, declarations

OUT = object()  # stands for an output, of the size that its declaration gives

_GUARD = 32
_ALWAYS_APART = "ed25519m4_signer"  # the header lets it overlap no other argument
_FILLER = bytes(range(1, 252))
_DECLARED = declarations()
_alignment = cache(_DECLARED.ffi.alignof)


class StrayWriteError(Exception):
    """A call wrote outside its outputs."""


@dataclass
class _Buffer:
    parameter: Parameter
    index: int
    size: int
    content: bytes | None  # None for an output
    start: int = 0

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + self.size)


class Caller:
    """The digits of `placement` decide where each buffer lies. 0 allocates each on its own."""

    def __init__(self, backend: Backend, placement: int = 0) -> None:
        self.backend = backend
        self._placement = self._digits = placement
        self.called: set[str] = set()

    def _choose(self, options: int) -> int:
        if not self.backend.is_ours:
            return 0  # another library need not allow overlaps, null or any alignment
        self._digits, choice = divmod(self._digits or self._placement, options)
        return choice

    def __call__(
        self, function: str, *args: Any, same: Sequence[int] = (), overlap: bool = False
    ) -> list[Any]:
        """Returns the result, unless it is void, and then the bytes of each writable argument.

        An int for a pointer is its little-endian bytes. The first output may be the same object as
        the arguments whose indices are in `same`. With `overlap`, or in a public call, an output
        may overlap an input in any way that their alignments allow.
        """
        declared = _DECLARED.functions[function]
        buffers = [
            buffer
            for index, pair in enumerate(zip(declared.parameters, args, strict=True))
            for buffer in _buffers(index, *pair)
        ]
        views: Sequence[bytearray | memoryview]
        if self._placement:
            arena = self._lay_out(buffers, same, overlap or function.startswith("ed25519m4_"))
            before, whole = bytearray(arena), memoryview(arena)
            views = [whole[buffer.span] for buffer in buffers]
        else:
            views = [bytearray(buffer.content or buffer.size) for buffer in buffers]

        passed: list[Any] = [[] if isinstance(value, list) else value for value in args]
        for buffer, view in zip(buffers, views, strict=True):
            if isinstance(args[buffer.index], list):
                passed[buffer.index].append(view)
            else:
                passed[buffer.index] = None if not buffer.size and self._choose(2) else view
        result = self.backend.call(function, *passed)
        self.called.add(function)

        pairs = zip(buffers, views, strict=True)
        written = [(buffer, bytes(view)) for buffer, view in pairs if buffer.parameter.writable]
        if self._placement:
            for buffer, content in written:
                before[buffer.span] = content
            if arena != before:
                at = next(at for at, byte in enumerate(arena) if byte != before[at])
                places = ", ".join(f"{b.parameter.name} at {b.start}" for b in buffers)
                raise StrayWriteError(f"{function} wrote to byte {at}, with {places}")
        return [*([] if result is None else [result]), *(content for _, content in written)]

    def _lay_out(self, buffers: list[_Buffer], same: Sequence[int], overlap: bool) -> bytearray:
        outputs = [b for b in buffers if b.content is None and b.parameter.type != _ALWAYS_APART]
        inputs = [b for b in buffers if b.content and not b.parameter.writable]
        candidates = inputs if overlap else [b for b in buffers if b.index in same]
        output = partner = None
        if outputs and candidates and self._choose(2):
            output = outputs[self._choose(len(outputs)) if overlap else 0]
            partner = candidates[self._choose(len(candidates))]

        end = 0
        for buffer in buffers:
            room = output.size + 16 if output and buffer is partner else 0
            alignment = _alignment(buffer.parameter.type)
            buffer.start = (end + _GUARD + room + 15) // 16 * 16
            buffer.start += alignment * self._choose(8 // alignment)
            end = buffer.start + buffer.size + room
        if output and partner:
            output.start = partner.start
            if overlap and self._choose(2):
                output.start += self._choose(output.size + partner.size - 1) - output.size + 1
            output.start -= output.start % _alignment(output.parameter.type)
            for twin in () if overlap else candidates:
                if twin.content == partner.content:
                    twin.start = partner.start

        arena = bytearray(_FILLER * ((end + _GUARD) // len(_FILLER) + 1))
        for buffer in buffers:
            if buffer.content:
                arena[buffer.span] = buffer.content
        return arena


class MisplacingCaller(Caller):
    """Puts every byte buffer at an odd address, and an output over an input."""

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend, placement=1)

    def _choose(self, options: int) -> int:
        return 1 % options


def _buffers(index: int, parameter: Parameter, value: Any) -> list[_Buffer]:
    if not parameter.pointer or value is None:
        return []
    size = parameter.least * parameter.size
    if value is OUT:
        return [_Buffer(parameter, index, size, None)]
    if isinstance(value, list):
        data = replace(parameter, type="uint8_t")
        return [_Buffer(data, index, len(part), part) for part in value]
    content = value.to_bytes(size, "little") if isinstance(value, int) else value
    return [_Buffer(parameter, index, len(content), content)]
