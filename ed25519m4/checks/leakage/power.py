"""Simulated power traces of calls on a built image, LANES of them at a time.

A sample counts ones: in a word (its weight), or in the XOR of two words (their distance). Each
effect has samples of its own, because in a sum one could hide another.

| Effect        | The sample                                                                     |
|---------------|--------------------------------------------------------------------------------|
| weight        | The weight of a word that is written to a register or stored                   |
| operand buses | On two operand buses together, the distance from the last operand on each      |
| register      | The distance of a register's new value from its old one                        |
| results       | Its distance from the last value that was written to any register              |
| memory bus    | The distance of loaded or stored data from the last data of either kind        |
| loads         | The distance of loaded data from the last that was loaded                      |
| stores        | The distance of stored data from the last that was stored                      |
| memory        | The distance of stored data from what it overwrites                            |
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ed25519m4.backends.hooks import CodeMap, load_hooks
from ed25519m4.backends.machine import ARENA, ENTRY_SP, RETURN, STACK, STACK_SIZE, memory_of
from ed25519m4.checks.leakage.steps import SLOTS
from ed25519m4.checks.leakage.translation import UnknownInstructionError, translate
from ed25519m4.errors import EmulationError, Error
from ed25519m4.image import Image
from ed25519m4.image.decoder import encoding_at
from ed25519m4.image.lines import source_line

ffi, library = load_hooks(Path(__file__).with_name("power.c"))

LANES: int = library.LANES
# `enum effect` and `struct note` of power.h.
EFFECTS = (
    "weight",
    "operand buses",
    "register",
    "results",
    "memory bus",
    "loads",
    "stores",
    "memory",
)
NOTE = np.dtype(
    {
        "names": ["instruction", "effect", "kind", "width", "location", "source"],
        "formats": ["u4", "u1", "u1", "u2", "u4", "u4"],
    }
)

_ARENA_BYTES = 1 << 12
_MOST_STEPS = 1 << 22
_ROWS = 4096  # at a time, so that they stay in the host's cache
_MOST_ROWS_OF_AN_INSTRUCTION = 1 + 32 * 5 + 3
_MOST_SAMPLES = 1 << 29

Bytes = NDArray[np.uint8]
# Is given the number of a sample, and the levels of that one and some more: a row for each.
Sink = Callable[[int, Bytes], object]


class Simulator:
    """A core with LANES copies of its registers and its RAM. `samples` counts up over calls."""

    def __init__(self, image: Image) -> None:
        self.image = image
        self._memory = memory_of(image)
        self._code = CodeMap(ffi, self._memory)
        self._first_steps = np.zeros(self._code.halfwords + 1, np.uint32)
        self._steps, self._step_count = ffi.new("struct step[]", _MOST_STEPS), 1
        self._rows = _aligned((_ROWS + _MOST_ROWS_OF_AN_INSTRUCTION, LANES // 4)).view(np.uint8)
        self._sink: Sink | None = None
        # Aligned, so that no vector crosses a line of the host's cache.
        self._state = _aligned((ffi.sizeof("struct core") // 4,))
        self._core = ffi.cast("struct core *", self._state.ctypes.data)
        self.slots = self._state[: library.SLOTS * LANES].reshape(-1, LANES)
        self.reset()

    def reset(self) -> None:
        """Clears the registers, the buses and the RAM."""
        self._state[:] = 0
        self._free = ARENA
        sizes = {STACK: STACK_SIZE, ARENA: _ARENA_BYTES}
        self._ram = {start: _aligned((size // 4, LANES)) for start, size in sizes.items()}
        self._constants = {}
        for region in self._memory:
            start, data = region.start & ~3, bytes(region.start % 4) + region.data
            words = np.frombuffer(data + bytes(-len(data) % 4), np.uint32)
            if region.is_writable:
                self._ram[start] = _aligned(((region.stop - start + 3) // 4, LANES))
                self._ram[start][: len(words)] = words[:, None]
            elif region.data:
                self._constants[start] = words
        # A search for an address ends soonest in this order.
        ram = list(self._ram.items())
        regions = [*ram[:2], *self._constants.items(), *ram[2:]]
        self._regions = ffi.new(
            "struct region[]",
            [(at, 4 * len(x), x.ndim - 1, _pointer("uint32_t", x)) for at, x in regions] + [()],
        )
        self._core.regions, self._core.steps = self._regions, self._steps
        self._core.rows = _pointer("uint8_t", self._rows)
        self._core.code = self._code.struct
        self._core.first_steps = _pointer("uint32_t", self._first_steps)

    @property
    def samples(self) -> int:
        return int(self._core.samples)

    def _words(self, address: int, size: int) -> NDArray[np.uint32]:
        for start, words in self._ram.items():
            if start <= address <= start + 4 * len(words) - size:
                return words[(address - start) // 4 :][: size // 4]
        raise Error(f"the power simulator has no {size:,} bytes of RAM at {address:#x}")

    def write(self, address: int, content: Bytes) -> None:
        """Whole words: a row of bytes for each lane, or one for all."""
        words = np.ascontiguousarray(np.atleast_2d(content)).view("<u4")
        self._words(address, content.shape[-1])[:] = words.T

    def read(self, address: int, size: int) -> Bytes:
        words = self._words(address, size + -size % 4)
        return words.T.astype("<u4", order="C").view(np.uint8)[:, :size]

    def place(self, content: Bytes | bytes) -> int:
        """Puts an argument in RAM, and returns its address."""
        if isinstance(content, bytes):
            content = np.frombuffer(content, np.uint8)
        padding = [(0, 0)] * (content.ndim - 1) + [(0, -content.shape[-1] % 4)]
        address, content = self._free, np.pad(content, padding)
        self.write(address, content)
        self._free += content.shape[-1]
        return address

    @contextmanager
    def tracing(self, sink: Sink) -> Iterator[None]:
        """The calls within the block make one trace in each lane."""
        self._core.samples, self._sink = 0, sink
        try:
            yield
        finally:
            self._sink = None

    @contextmanager
    def surveying(self, notes: NDArray[np.void]) -> Iterator[None]:
        """The calls within the block fill `notes`, which has a NOTE for each of their samples."""
        core = self._core
        core.samples, core.notes, core.note_count = 0, _pointer("struct note", notes), len(notes)
        try:
            yield
        finally:
            core.note_count = 0

    def enter(self, function: str, *arguments: int) -> None:
        """Starts a call, which `run_to` then runs. Its arguments are the same in every lane."""
        registers = {f"r{number}": 0 for number in range(13)} | {"sp": ENTRY_SP, "lr": RETURN | 1}
        registers |= {f"r{number}": word for number, word in enumerate(arguments[:4])}
        for name, word in registers.items():
            self.slots[SLOTS[name]] = word
        self.write(ENTRY_SP, np.array(arguments[4:], "<u4").view(np.uint8))
        self._core.pc = self.image.symbols[function] & ~1

    def register(self, name: str) -> NDArray[np.uint32]:
        return np.array(self.slots[SLOTS[name]])

    def run_to(self, address: int = RETURN) -> bool:
        """Runs up to that instruction. Returns False if the call returned without reaching it."""
        core = self._core
        core.break_at = address & ~1
        while True:
            core.first_row, core.last_row = core.samples, core.samples + _ROWS
            # The rows are cut in the same places whatever is already translated.
            while (stop := library.power_run(core)) == library.UNTRANSLATED:
                self._translate(core.pc)
            if self._sink and core.samples > core.first_row:
                self._sink(core.first_row, self._rows[: core.samples - core.first_row])
            if stop == library.AT_BREAK or core.pc == RETURN:
                return bool(stop == library.AT_BREAK)
            if stop != library.ROWS_FULL or core.samples > _MOST_SAMPLES:
                raise self._failure(stop)

    def call(self, function: str, *arguments: int) -> NDArray[np.uint32]:
        """Returns r0 of each lane."""
        self.enter(function, *arguments)
        self.run_to()
        return self.register("r0")

    def _failure(self, stop: int) -> Error:
        place = source_line(self.image, self._core.pc)
        if stop == library.LANES_DISAGREE:
            return Error(
                f"{place}: the instruction flow differs between traces: run the constant-time check"
            )
        how = "crashed" if stop == library.BAD_ACCESS else "hung"
        return EmulationError(f"the call {how} at {place}")

    def _translate(self, address: int) -> None:
        region = next(x for x in self._memory if x.start <= address < x.stop)
        encoding = encoding_at(region.data, address - region.start)
        try:
            steps = translate(encoding, self.image.it_states.get(address, 0))
        except UnknownInstructionError as error:
            place = source_line(self.image, address)
            raise Error(f"{place}: the power simulator cannot run `{error}`") from None
        self._first_steps[self._code.index(address)] = self._step_count
        for kind, *rest in steps:
            self._steps[self._step_count] = (getattr(library, kind), *rest)
            self._step_count += 1


def _aligned(shape: Sequence[int]) -> NDArray[np.uint32]:
    count = int(np.prod(shape))
    words = np.zeros(count + 16, np.uint32)
    return words[-words.ctypes.data % 64 // 4 :][:count].reshape(shape)


def _pointer(kind: str, array: NDArray[Any]) -> Any:
    return ffi.cast(f"{kind} *", array.ctypes.data)
