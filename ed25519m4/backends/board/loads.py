"""Chooses which of the library's functions are in a board's RAM at one time."""

from collections.abc import Iterator, Set

from ed25519m4.backends.board.probe import end_of, link_at
from ed25519m4.backends.declarations import declarations
from ed25519m4.build import Build
from ed25519m4.build.firmware import Firmware
from ed25519m4.image import Image

Load = frozenset[str]

# This struct holds the address of code from one call to the next, so that code must never move.
_SIGNER = "ed25519m4_signer"


class Loads:
    """A load is linked for the start of `room`, with all that its functions need."""

    def __init__(self, build: Build, room: range) -> None:
        self._firmware, self._room = None if build.elf else Firmware.of(build), room
        functions = declarations(build.source).functions.values()
        self._all = Load(x.name for x in functions if self._firmware)
        self._signing = self._all & {
            x.name for x in functions if any(y.type == _SIGNER for y in x.parameters)
        }
        self.current = Load()

    def image(self, load: Load) -> Image | None:
        """There is none for functions that are on the chip anyway."""
        if not (self._firmware and load):
            return None
        return link_at(self._firmware, sorted(load), self._room.start)

    def _leaves_room(self, load: Load) -> bool:
        """For batches that are worth their round trips."""
        image = self.image(load)
        return not image or end_of(image) < self._room.stop - len(self._room) // 8

    def least(self, function: str) -> Load:
        """The smallest that can serve the function. A signer's calls always get the same one."""
        if function not in self._signing:
            return self._all & {function}
        return self._all if self._leaves_room(self._all) else self._signing

    def plan(self, wanted: Set[str]) -> Iterator[tuple[Set[str], Load]]:
        """Functions, and a load on which to try their calls. Loading takes long, so they first
        share one. A call that does not fit beside that gets another try, with its code alone."""
        if signing := wanted & self._signing:
            load = self.least(min(signing))
            yield wanted & load, load
        others = wanted - self._signing
        needed = self._all & others
        if needed <= self.current:
            yield others, self.current
        elif load := next(filter(self._leaves_room, (needed | self.current, needed)), Load()):
            yield others, load
        yield from (({name}, self.least(name)) for name in sorted(others))
