"""Calls into a process that runs the loop of native/harness/requests.c."""

import signal
import struct
from abc import abstractmethod

from ed25519m4.backends.emulated import EmulatedBackend
from ed25519m4.backends.frame import Frame
from ed25519m4.backends.process import Process
from ed25519m4.errors import ContractError, EmulationError

HARNESS = ("requests.h", "requests.c")

_ARGUMENT_WORDS = 8
_BROKEN_CONTRACT = 0x10000  # as in requests.h
_GRACE_SECONDS = 5.0


class RemoteBackend(EmulatedBackend):
    """Starts the process at the first call, and again after a failure or a fork."""

    program: str  # what messages call the process
    process: Process | None = None

    @abstractmethod
    def _start(self) -> Process:
        """A process that runs the image."""

    def _interrupt(self, process: Process) -> bool:
        """Makes a call that hangs report a fault, if the harness can."""
        return False

    def _fault_name(self, cause: int) -> str:
        """Words for the number that the harness reported."""
        return f"fault {cause}"

    def close(self) -> None:
        with self.lock:
            if self.process:
                self.process.stop()
            self.process = None

    def after_fork(self) -> None:
        super().after_fork()
        # On shared pipes, each side would get replies that were meant for the other.
        self.close()

    def _arena(self) -> int:
        return self.image.symbols["harness_arena"]

    def _run(self, function: str, frame: Frame) -> tuple[int, bytes]:
        process = self.process = self.process or self._start()
        try:
            return self._exchange(process, function, frame)
        except BaseException as error:
            # After Ctrl-C too, the reply that is still due would be taken for the next call's.
            self.close()
            if isinstance(error, BrokenPipeError):
                status = process.popen.returncode
                cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
                raise EmulationError(f"{function}: {self.program} died: {cause}") from None
            if isinstance(error, TimeoutError):
                raise EmulationError(f"{function}: {self.program} does not answer") from None
            raise

    def _exchange(self, process: Process, function: str, frame: Frame) -> tuple[int, bytes]:
        words = [self.image.symbols[function], len(frame.memory), frame.returned, *frame.words]
        words += [0] * (_ARGUMENT_WORDS - len(frame.words))
        process.send(struct.pack(f"<{len(words)}{self.word}", *words) + frame.memory, self.timeout)
        try:
            cause, value = self._reply(process, self.timeout)
        except TimeoutError:
            message = f"{function} hung for {self.timeout:g} s"
            if self._interrupt(process):
                message += f" at {self.image.describe(self._reply(process, _GRACE_SECONDS)[1])}"
            raise EmulationError(message) from None
        if cause == _BROKEN_CONTRACT:
            _, contract = self._reply(process, self.timeout)
            raise ContractError(self.image.string_at(value), self.image.string_at(contract))
        if cause:
            raise EmulationError(
                f"{function} crashed at {self.image.describe(value)}: {self._fault_name(cause)}"
            )
        return value, process.receive(frame.returned, self.timeout)

    def _reply(self, process: Process, timeout: float) -> tuple[int, int]:
        layout = f"<2{self.word}"
        cause, value = struct.unpack(layout, process.receive(struct.calcsize(layout), timeout))
        return cause, value
