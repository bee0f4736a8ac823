"""Runs the library's calls on the power simulator, with arguments by name."""

from collections.abc import Iterable, Mapping

import numpy as np

from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.calls.entry import declared
from ed25519m4.checks.leakage.power import LANES, Bytes, Simulator
from ed25519m4.checks.leakage.targets import BUFFERS, Call
from ed25519m4.errors import EmulationError, Error
from ed25519m4.image import Image

# Each buffer has a row for each lane, or is the same for all.
Buffers = Mapping[str, Bytes | bytes]


def in_lanes(contents: Iterable[bytes]) -> Bytes:
    return np.frombuffer(b"".join(contents), np.uint8).reshape(LANES, -1)


def run_on_unicorn(
    backend: UnicornBackend, calls: Iterable[Call], buffers: Mapping[str, bytes]
) -> dict[str, bytes]:
    """Returns the buffers as the calls leave them."""
    memory = {name: bytearray(content) for name, content in {**BUFFERS, **buffers}.items()}
    for function, arguments in calls:
        values = [x if isinstance(x, int) else memory[x] for x in arguments]
        if status := backend.call(function, *values):
            raise Error(f"{function} failed with status {status}")
    return {name: bytes(content) for name, content in memory.items()}


class Bench(Simulator):
    def __init__(self, image: Image) -> None:
        super().__init__(image)
        self.places: dict[str, range] = {}

    def prepare(self, buffers: Buffers) -> None:
        """Starts afresh, with these buffers and those of BUFFERS in RAM."""
        self.reset()
        for name, content in {**BUFFERS, **buffers}.items():
            size = len(content) if isinstance(content, bytes) else content.shape[1]
            self.places[name] = range(start := self.place(content), start + size)

    def __getitem__(self, buffer: str) -> Bytes:
        return self.read(self.places[buffer].start, len(self.places[buffer]))

    def start(self, call: Call) -> None:
        self.enter(call[0], *(x if isinstance(x, int) else self.places[x].start for x in call[1]))

    def finish(self, call: Call) -> None:
        self.run_to()
        statuses = self.register("r0").view(np.int32)
        if declared(call[0]).returns != "void" and statuses.any():
            raise Error(f"{call[0]} failed with status {statuses[statuses != 0][0]}")

    def run(self, calls: Iterable[Call]) -> None:
        for call in calls:
            self.start(call)
            self.finish(call)

    def rehearse(
        self, backend: UnicornBackend, calls: Iterable[Call], buffers: Mapping[str, bytes]
    ) -> int:
        """Checks that Unicorn gives the same results, and returns the samples in a trace."""
        expected = run_on_unicorn(backend, calls, buffers)
        self.prepare(buffers)
        self.run(calls)
        if any(self[name][0].tobytes() != content for name, content in expected.items()):
            raise EmulationError("the power simulator and Unicorn give different results")
        return self.samples
