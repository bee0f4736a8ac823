"""A child process that is spoken to through pipes, and that never outlives its parent."""

import fcntl
import os
import select
import signal
import subprocess
import weakref
from collections.abc import Sequence

# A core file could hold keys. This lowers the hard limit too, as GDB raises the soft one itself.
_WITHOUT_CORE_FILES = ("/bin/sh", "-c", 'ulimit -c 0 && exec "$@"', "sh")


class Process:
    """It is killed once nothing refers to it, or when Python ends in any way. A crash of it leaves
    no core file.

    `shared` are file descriptors that it inherits. `send` and `receive` raise TimeoutError if it
    is silent for `timeout` seconds, and BrokenPipeError if it has died.
    """

    def __init__(self, command: Sequence[str], shared: Sequence[int] = ()) -> None:
        requests, self._requests = os.pipe()
        self._replies, replies = os.pipe()
        lifeline, held = os.pipe()
        ours = self._requests, self._replies, held
        try:
            # In a session of its own, it leaves Ctrl-C to Python, which may carry on.
            self.popen = subprocess.Popen(
                [*_WITHOUT_CORE_FILES, *command],
                stdin=requests,
                stdout=replies,
                pass_fds=(lifeline, *shared),
                start_new_session=True,
            )
            _kill_at_end_of(lifeline, self.popen.pid)
        except BaseException:
            _close(*ours)
            raise
        finally:
            _close(requests, replies, lifeline)
        self.stop = weakref.finalize(self, _stop, os.getpid(), self.popen, *ours)
        self._unread = bytearray()
        os.set_blocking(self._requests, False)
        self._writable, self._readable = select.poll(), select.poll()
        self._writable.register(self._requests, select.POLLOUT)
        self._readable.register(self._replies, select.POLLIN)

    def send(self, data: bytes | bytearray, timeout: float) -> None:
        rest = memoryview(data)
        while rest:
            try:
                rest = rest[os.write(self._requests, rest) :]
            except BlockingIOError:
                if not self._writable.poll(1000 * timeout):
                    raise TimeoutError from None

    def _read_more(self, timeout: float) -> None:
        if not self._readable.poll(1000 * timeout):
            raise TimeoutError
        if not (more := os.read(self._replies, 1 << 16)):
            raise BrokenPipeError
        self._unread += more

    def receive(self, size: int, timeout: float) -> bytes:
        while len(self._unread) < size:
            self._read_more(timeout)
        data = bytes(self._unread[:size])
        del self._unread[:size]
        return data

    def receive_line(self, timeout: float) -> str:
        while (end := self._unread.find(b"\n")) < 0:
            self._read_more(timeout)
        return self.receive(end + 1, timeout).decode(errors="replace").rstrip()


def _kill_at_end_of(pipe: int, pid: int) -> None:
    """The kernel signals the process once the pipe has no writer, even if it is in a loop."""
    fcntl.fcntl(pipe, fcntl.F_SETOWN, pid)
    if hasattr(fcntl, "F_SETSIG"):
        # Otherwise the signal is SIGIO, which QEMU may catch.
        fcntl.fcntl(pipe, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)


def _close(*pipes: int) -> None:
    for pipe in pipes:
        os.close(pipe)


def _stop(parent: int, popen: "subprocess.Popen[bytes]", *pipes: int) -> None:
    # After a fork, the process is still the parent's.
    if os.getpid() == parent:
        popen.kill()
    popen.wait()
    _close(*pipes)
