"""Reads the files that a user names. "-" is standard input."""

import codecs
import io
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, BinaryIO, TypeVar

from .errors import Error

_Stream = TypeVar("_Stream", bound=IO[Any])

STANDARD = "-"
MAX_SMALL_BYTES = 64 * 1024


def input_name(path: str | Path) -> str:
    """What to call the file in a message, which could end up in a build's log.

    A name that no file has is never shown. It could be the key itself, as from `--key "$KEY"`.
    """
    if path == STANDARD:
        return "standard input"
    return (
        str(path) if os.path.lexists(path) else "the name given (not shown, in case it is secret)"
    )


def input_status(path: str | Path) -> os.stat_result | None:
    """Of the file behind any link or redirection. None leaves the error to whoever reads it."""
    try:
        return os.fstat(0) if path == STANDARD else os.stat(path)
    except OSError:
        return None


@contextmanager
def blocking(stream: _Stream) -> Iterator[_Stream]:
    """Within the block, an inherited stream waits for its other end.

    A parent such as Node.js or ssh can leave one non-blocking. A read would then take a pause for
    the end of the data, and a write could be cut short. The mode is shared, so it is put back.
    """
    with ExitStack() as undo:
        with suppress(io.UnsupportedOperation):  # a stream in memory has no descriptor
            if not os.get_blocking(descriptor := stream.fileno()):
                os.set_blocking(descriptor, True)
                undo.callback(os.set_blocking, descriptor, False)
        yield stream


def open_input(path: str | Path, role: str) -> AbstractContextManager[BinaryIO]:
    """The file, opened for reading. `role` says in words what it should hold."""
    if not isinstance(path, str | os.PathLike):
        # Bytes are most likely the key itself, which is what pyca/cryptography's loaders take.
        raise TypeError(f"a file's name must be a str or a Path, not {type(path).__name__}")
    if path == STANDARD:
        if sys.stdin is None:
            raise Error("standard input is closed")
        return blocking(sys.stdin.buffer)
    try:
        return open(path, "rb")
    except OSError as error:
        cause = error.strerror
    except ValueError:  # a NUL, or a character that the system cannot encode
        cause = "no file can have that name"
    # Raised here, so that it is not chained to an exception that holds the name.
    raise Error(f"cannot read {role} from {input_name(path)}: {cause}")


def read_small(path: str | Path, role: str) -> bytes:
    """A key, a signature or a password. A large file is refused without being read."""
    with open_input(path, role) as file:
        data = file.read(MAX_SMALL_BYTES + 1)
    if len(data) > MAX_SMALL_BYTES:
        cause = f"it is larger than {MAX_SMALL_BYTES:,} bytes"
        raise Error(f"cannot use {input_name(path)} as {role}: {cause}")
    return data


def as_text(data: bytes) -> str:
    """Windows editors and shells start a file with a byte-order mark, and may write UTF-16."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    return data.decode("utf-8-sig", errors="surrogateescape")
