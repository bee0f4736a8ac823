"""Writes every file that a user names, by one rule.

An output never replaces one of its command's inputs. Unless forced, it replaces no other file
either, except an empty one or an earlier output of the same kind.

A command makes its `Output` before it starts work, so that a refusal costs the user no time.
"""

import fcntl
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from .errors import Error
from .files import STANDARD, blocking, input_status

# Plots are saved with this metadata, and so have this mark.
PLOT_METADATA = {"Software": "ed25519m4"}
PLOT_MARK = rb"\x89PNG.*tEXtSoftware\0ed25519m4"

_HEADING_BYTES = 256
_OWNER_ONLY = 0o600
_STANDARD_OUTPUT = 1
# Where the system lists open files, as links that are named by their descriptors.
_DESCRIPTOR_FOLDER = re.compile(r"/dev/fd|/proc/(?P<process>\d+)(/task/\d+)?/fd")


@contextmanager
def writing(name: str | Path) -> Iterator[None]:
    """Turns a failure of the system into an error that names the user's file."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Error(f"cannot write {name}: {error.strerror or error}") from None


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A private folder for drafts. They are on the disk of `parent`, so a rename moves them in."""
    with TemporaryDirectory(dir=parent, prefix=".ed25519m4-") as name:
        yield Path(name)


def flush_to_disk(draft: Path) -> None:
    """Without this, a power cut soon after a rename could leave the new name on an empty file."""
    with draft.open("ab") as file:
        os.fsync(file.fileno())


def _status(path: str | Path) -> os.stat_result | None:
    """Of the file behind any links, or None if there is none. A loop of links is an OSError."""
    try:
        return os.stat(path)
    except FileNotFoundError:
        return None


def check_folder(folder: Path) -> None:
    """Refuses a folder for outputs that cannot be made or written in. It makes nothing."""
    with writing(folder):
        nearest = next(x for x in (folder, *folder.parents) if _status(x) or x.is_symlink())
        if not nearest.is_dir():
            raise Error(f"{nearest} is not a folder")
        with scratch_folder(nearest):
            pass


def make_folder(folder: Path) -> None:
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)


def _descriptor(path: str) -> int | None:
    """The descriptor that a path such as /dev/stdout or /dev/fd/3 stands for, if any.

    Such a path must not be opened or replaced: after `>> log`, either would erase the log.
    """
    if path == STANDARD:
        return _STANDARD_OUTPUT
    _status(path)  # stops at a loop of links, so that the walk below ends
    while True:
        folder, name = os.path.split(path)
        folder = os.path.realpath(folder)
        if (match := _DESCRIPTOR_FOLDER.fullmatch(folder)) and name.isdecimal():
            if match["process"] not in (None, str(os.getpid())):
                raise Error(f"{path} is an open file of another process")
            if not _status(path):
                raise Error(f"{path} is not open")
            return int(name)
        if not os.path.islink(path):
            return None
        path = os.path.join(folder, os.readlink(path))


def _is_input(status: os.stat_result, path: str | Path) -> bool:
    """Compares files and not names, so no link or redirection hides an input."""
    other = input_status(path)
    return other is not None and os.path.samestat(status, other)


def _send(stream: BinaryIO, data: bytes) -> None:
    # Under PYTHONUNBUFFERED standard output is raw, and may take only a part.
    while data:
        data = data[stream.write(data) :]
    # A failure must show now, before the caller reports success.
    stream.flush()


class Output:
    """A file or a stream that may be written. Making one raises `Error` if it may not.

    `inputs` are the paths that the command reads. `mark` is a regular expression that matches the
    start of every output of this kind, and of no other file. What has none, such as a key or a
    signature, is replaced only by `force`. Only its owner can ever read a `secret` file, and a
    `binary` output is kept off terminals.
    """

    def __init__(
        self,
        path: str | Path,
        *,
        force: bool = False,
        mark: bytes | None = None,
        inputs: Iterable[str | Path | None] = (),
        secret: bool = False,
        binary: bool = False,
    ) -> None:
        # A Path is always a file's name, even Path("-").
        self._path = f"./{path}" if path == Path(STANDARD) else str(path)
        self.name = "standard output" if path == STANDARD else str(path)
        self._force, self._mark, self._secret = force, mark, secret
        self._inputs = [x for x in inputs if x is not None]
        with writing(self.name):
            self._descriptor = _descriptor(self._path)
            if self._descriptor is not None:
                self._check_stream(self._descriptor, binary)
            else:
                with scratch_folder(self._checked_target().parent):
                    pass

    @property
    def is_standard_output(self) -> bool:
        return self._descriptor == _STANDARD_OUTPUT

    def _check_not_an_input(self, status: os.stat_result) -> None:
        if stat.S_ISREG(status.st_mode) and any(_is_input(status, x) for x in self._inputs):
            raise Error(f"{self.name} is also an input, and will not be written")

    def _check_stream(self, descriptor: int, binary: bool) -> None:
        if self.is_standard_output and sys.stdout is None:
            raise Error("standard output is closed")
        self._check_not_an_input(os.fstat(descriptor))
        os.write(descriptor, b"")  # fails if it is open only for reading
        if binary and os.isatty(descriptor):
            raise Error(f"the output is binary, and {self.name} is a terminal: name a file")

    def _checked_target(self) -> Path:
        """Applies the rule, and returns the file to write. A symbolic link is followed and kept."""
        target = Path(os.path.realpath(self._path))
        status = _status(self._path)
        if not os.path.basename(self._path) or (status and not stat.S_ISREG(status.st_mode)):
            raise Error(f"{self.name or 'an empty name'} is not a regular file")
        if not os.path.isdir(folder := os.path.dirname(self._path) or "."):
            raise Error(f"there is no folder {folder}")
        if status:
            self._check_not_an_input(status)
            if status.st_size and not self._force and not self._is_marked(target):
                other = ", and is not an earlier output of this kind" if self._mark else ""
                raise Error(f"{self.name} exists{other}; --force replaces it")
        elif os.path.islink(self._path) and not self._force:
            raise Error(f"{self.name} is a link to a missing file; --force writes that file")
        return target

    def _is_marked(self, target: Path) -> bool:
        if self._mark is None:
            return False
        with target.open("rb") as file:
            return bool(re.match(self._mark, file.read(_HEADING_BYTES), re.DOTALL))

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """Yields an empty file to fill. It becomes the output if the block ends without error."""
        if self._descriptor is not None:
            raise Error(f"{self.name} is a stream, and this output needs a file")
        with writing(self.name), scratch_folder(self._checked_target().parent) as aside:
            draft = aside / "draft"
            draft.touch(_OWNER_ONLY if self._secret else 0o666)
            yield draft
            flush_to_disk(draft)
            # Checked again, since someone may have saved a file there while the command worked.
            target = self._checked_target()
            if self._force or (target.exists() and self._is_marked(target)):
                draft.replace(target)
                return
            # Commands that race take turns, so the later one finds the earlier one's file.
            with target.open("ab") as placeholder:
                with suppress(OSError):  # some network disks have no locks
                    fcntl.flock(placeholder, fcntl.LOCK_EX)
                draft.replace(self._checked_target())

    def write(self, data: bytes) -> None:
        """A file appears whole or not at all. A stream is written where it stands."""
        if self._descriptor is None:
            with self.draft() as draft:
                draft.write_bytes(data)
            return
        with writing(self.name):
            if self._secret and stat.S_ISREG(os.fstat(self._descriptor).st_mode):
                os.fchmod(self._descriptor, _OWNER_ONLY)
            if self.is_standard_output:
                _send(sys.stdout.buffer, data)
            else:
                with open(self._descriptor, "wb", closefd=False) as stream, blocking(stream):
                    _send(stream, data)
