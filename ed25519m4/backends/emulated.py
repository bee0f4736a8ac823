"""What the backends that run the library in a memory of its own have in common."""

import os
from abc import abstractmethod
from threading import RLock
from weakref import WeakSet

from ed25519m4.backends.base import Argument, Backend
from ed25519m4.backends.declarations import declarations
from ed25519m4.backends.frame import Frame
from ed25519m4.build import Build
from ed25519m4.errors import MissingCallError
from ed25519m4.image import Image
from ed25519m4.image.description import has_function

ARENA_BYTES = 1 << 24  # the RAM for arguments, as native/harness/ also has it
HANG_SECONDS = 60.0

_open: "WeakSet[EmulatedBackend]" = WeakSet()


class EmulatedBackend(Backend):
    """Marshals calls to an image. A call that takes more than `timeout` seconds is a hang."""

    timeout = HANG_SECONDS
    word = "I"  # struct's code for a pointer

    def __init__(self, build: Build, image: Image) -> None:
        super().__init__(build.profile)
        self.declarations = declarations(build.source)
        self.image = image
        self.lock = RLock()
        _open.add(self)

    def call(self, function: str, *args: Argument) -> int | None:
        declared = self.declarations.checked(function, args)
        frame = Frame(declared, args, self._arena(), ARENA_BYTES, self.word)
        if not self.has(function):
            raise MissingCallError(f"{function} is declared, but this build does not define it")
        with self.lock:
            return frame.finish(*self._run(function, frame))

    def has(self, function: str) -> bool:
        return has_function(self.image, function)

    def after_fork(self) -> None:
        """Runs in the child, which lacks any thread that was in a call."""
        self.lock = RLock()

    @abstractmethod
    def _arena(self) -> int:
        """The address of the RAM for arguments."""

    @abstractmethod
    def _run(self, function: str, frame: Frame) -> tuple[int, bytes]:
        """Returns the result's register, and the first `frame.returned` bytes of the arena."""


def _after_fork() -> None:
    for backend in _open:
        backend.after_fork()


os.register_at_fork(after_in_child=_after_fork)
