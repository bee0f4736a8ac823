"""GDB, driven through its machine interface. It is given no file, and knows only addresses."""

import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ed25519m4.backends.process import Process
from ed25519m4.errors import BoardError, Error, MissingToolError

PROGRAMS = ("gdb-multiarch", "arm-none-eabi-gdb", "gdb")
ANSWER_SECONDS = 20.0  # for any one command
START_SECONDS = 5.0  # for the chip to run a short piece of code

_CHUNK_BYTES = 1 << 15  # a slow probe moves this well within that time
# GDB would take other text for a serial port, or for a command to run.
_ADDRESS = re.compile(r"(?:\w[\w.-]*|\[[\da-fA-F:.]+\]):(\d{1,5})", re.ASCII)
# GDB 13 does so if the connection drops as it writes a register, or first reads the stack.
_CRASHED = "GDB has crashed, as it may when a connection drops"
_SETTINGS = (
    "mi-async on",  # or a running chip could not be interrupted
    "confirm off",
    "osabi none",
    "arm force-mode thumb",
    "tcp auto-retry off",
    "tcp connect-timeout 10",
    "remotetimeout 10",
    "mem inaccessible-by-default off",  # memory maps leave out the core's own registers
    "breakpoint always-inserted on",  # which saves two round trips in every run
)


class RefusedError(BoardError):
    """GDB or the server answered a command with an error."""


def check_address(address: str) -> None:
    if not (found := _ADDRESS.fullmatch(address)) or not 0 < int(found[1]) < 1 << 16:
        raise Error("a board's address is the HOST:PORT of its GDB server, such as localhost:3333")


class Gdb:
    """One GDB. Once it has lost the server, `loss` says how, and every method raises at once."""

    def __init__(self, address: str) -> None:
        check_address(address)
        if not (program := next(filter(None, map(shutil.which, PROGRAMS)), None)):
            raise MissingToolError("no GDB is on PATH: install one for Arm (Debian: gdb-multiarch)")
        self.address, self.process = address, Process([program, "-nx", "-q", "-i=mi"])
        self.is_running = self.has_target = False
        self._token, self.loss = 0, ""
        try:
            self.command("-gdb-set architecture arm")
        except RefusedError:
            raise MissingToolError(
                f"{program} does not know Arm: install a GDB that does (Debian: gdb-multiarch)"
            ) from None
        for setting in _SETTINGS:
            self.command(f"-gdb-set {setting}")
        # A server reports a fault as a signal. GDB would hand that back with the next step, which
        # Black Magic does not answer.
        self.console("handle all nopass")

    def lose(self, cause: str) -> BoardError:
        """Gives up the connection, and returns the error to raise."""
        self.loss = self.loss or cause
        self.process.stop()
        return BoardError(
            f"lost the board at {self.address}: {self.loss}. Check the cable and the GDB server, "
            "and reset the board"
        )

    def _line(self, deadline: float) -> str:
        try:
            line = self.process.receive_line(max(0.0, deadline - time.monotonic()))
        except BrokenPipeError:
            raise self.lose(_CRASHED) from None
        if line.startswith(("*running", "*stopped")):
            self.is_running = line.startswith("*running")
        elif line.startswith("=thread-group-exited") and self.has_target:
            raise self.lose("the connection was closed")
        return line

    def command(self, text: str) -> str:
        """Returns all that GDB printed for it."""
        if self.loss:
            raise self.lose(self.loss)
        # Ctrl-C may have cut a command short. The first newline ends that, and the token tells
        # this answer from its.
        self._token += 1
        lines, deadline = list[str](), time.monotonic() + ANSWER_SECONDS
        try:
            self.process.send(f"\n{self._token}{text}\n".encode(), ANSWER_SECONDS)
            while not (line := self._line(deadline)).startswith(f"{self._token}^"):
                lines.append(line)
        except BrokenPipeError:
            raise self.lose(_CRASHED) from None
        except TimeoutError:
            raise self.lose(f"no answer for {ANSWER_SECONDS:g} s") from None
        if found := re.match(r'\d+\^error,msg="(.*?)\.?"(,code=.*)?$', line):
            raise RefusedError(found[1].replace("\\n", " ").replace("\\", "").strip())
        self.is_running |= line.endswith("^running")
        return "\n".join([*lines, line])

    def console(self, text: str) -> str:
        """Runs a command of GDB's own language. It must hold no text of the user's."""
        return self.command(f'-interpreter-exec console "{text}"')

    def connect(self) -> bool:
        """Returns whether the server has a chip for GDB already."""
        output = self.command(f"-target-select extended-remote tcp:{self.address}")
        return "=thread-group-started" in output and "=thread-group-exited" not in output

    @contextmanager
    def _failing(self, action: str) -> Iterator[None]:
        try:
            yield
        except RefusedError as error:
            raise RefusedError(f"the board at {self.address} cannot {action}: {error}") from None

    def read(self, address: int, size: int) -> bytes:
        data = b""
        while len(data) < size:
            at, length = address + len(data), min(_CHUNK_BYTES, size - len(data))
            with self._failing(f"be read at {at:#010x}"):
                output = self.command(f"-data-read-memory-bytes {at} {length}")
                # Of a range that can be read in part, GDB gives the parts.
                if not (found := re.search(r'offset="0x0+",[^}]*contents="(\w+)"', output)):
                    raise RefusedError("there is no memory there")
            data += bytes.fromhex(found[1])
        return data

    def write(self, address: int, data: bytes) -> None:
        for offset in range(0, len(data), _CHUNK_BYTES):
            at, chunk = address + offset, data[offset : offset + _CHUNK_BYTES]
            with self._failing(f"be written at {at:#010x}"):
                self.command(f"-data-write-memory-bytes {at} {chunk.hex()}")

    def word(self, address: int) -> int:
        return int.from_bytes(self.read(address, 4), "little")

    def set_word(self, address: int, value: int) -> None:
        self.write(address, value.to_bytes(4, "little"))

    def register_names(self) -> list[str]:
        """In the order of their numbers. Servers differ in which they have, and in their case."""
        listed = self.command("-data-list-register-names").rpartition("register-names=")[2]
        return re.findall(r'"(\w*)"', listed)

    def register(self, name: str) -> int:
        number = [x.lower() for x in self.register_names()].index(name)
        output = self.command(f"-data-list-register-values r {number}")
        return int(re.findall(r'value="(0x\w+)"', output)[-1], 16)

    def set_register(self, name: str, value: int) -> None:
        """Does nothing if the server lacks it."""
        for own in self.register_names():
            if own.lower() == name:
                self.command(f"-data-evaluate-expression ${own}={value}")

    def wait(self, seconds: float) -> bool:
        """Returns whether the chip has stopped within that time."""
        deadline = time.monotonic() + seconds
        try:
            while self.is_running:
                self._line(deadline)
        except TimeoutError:
            return False
        return True

    def halt(self) -> None:
        self.command("-list-features")  # catches up with what GDB has printed
        if self.is_running:
            self.command("-exec-interrupt")
            if not self.wait(ANSWER_SECONDS):
                raise self.lose(f"the chip has not halted after {ANSWER_SECONDS:g} s")

    def run(self, command: str, seconds: float) -> bool:
        """Returns whether the chip stops by itself within that time. It is halted either way."""
        self.command(command)
        if not (has_stopped := self.wait(seconds)):
            self.halt()
        return has_stopped

    def step(self) -> None:
        self.run("-exec-step-instruction", START_SECONDS)
