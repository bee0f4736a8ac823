"""Files that are made once and found again by what they were made from."""

import hashlib
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from ed25519m4.errors import Error

MAX_BYTES = 256 << 20
# An entry is in use for this long after it was asked for. It is also the time between trims.
IN_USE_SECONDS = 3600

_BLOCK_BYTES = 4096
_CHECKSUM = re.compile(r"([a-z]+-)?[0-9a-f]{32}\.[a-z]+\.sum")


def fingerprint(*parts: str | bytes) -> str:
    """A name for the sequence of parts."""
    whole = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="surrogateescape") if isinstance(part, str) else part
        whole.update(len(data).to_bytes(8, "little"))
        whole.update(data)
    return whole.hexdigest()[:32]


def _files(folder: Path, name: str) -> tuple[Path, Path, Path, Path]:
    """An entry, its checksum, its draft and its lock."""
    return folder / name, folder / f"{name}.sum", folder / f"draft-{name}", folder / f"{name}.lock"


def cached(name: str, make: Callable[[Path], object]) -> Path:
    """The cached file of that name, which `make(path)` writes if it is missing or damaged.

    The name is a fingerprint with a suffix. Processes that race wait for the first. The file
    appears whole, by a rename, so one that is already open or loaded is never written to.
    """
    folder = Path(os.environ.get("ED25519M4_CACHE") or user_cache_path("ed25519m4")).absolute()
    path, checksum, draft, lock_file = _files(folder, name)

    def is_intact() -> bool:
        try:
            return checksum.read_bytes() == fingerprint(path.read_bytes()).encode()
        except OSError:
            return False

    # This marks the use. A cache that is read-only still serves what it has.
    with suppress(OSError):
        os.utime(checksum)
    if is_intact():
        return path
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _trim(folder)
        lock = FileLock(lock_file).acquire()
    except OSError as error:
        raise Error(
            f"cannot write to the build cache {folder} ({error.strerror}): "
            "set ED25519M4_CACHE to a writable folder"
        ) from error
    with lock:
        if not is_intact():
            make(draft)
            checksum.write_text(fingerprint(draft.read_bytes()))
            draft.replace(path)
    return path


def _trim(folder: Path) -> None:
    """Past MAX_BYTES, deletes the entries that were used longest ago, and no file of the user's."""
    stamp, idle_since = folder / "last-trim", time.time() - IN_USE_SECONDS
    if stamp.exists() and stamp.stat().st_mtime > idle_since:
        return
    stamp.touch()
    entries = []
    for found in filter(_CHECKSUM.fullmatch, os.listdir(folder)):
        name = found.removesuffix(".sum")
        with suppress(FileNotFoundError):
            entries.append(((folder / found).stat().st_mtime, (folder / name).stat().st_size, name))
    total = 0
    for used, size, name in sorted(entries, reverse=True):
        # Most entries are small, so the checksum's block and the rounding count.
        total += size + 2 * _BLOCK_BYTES
        if total > MAX_BYTES and used < idle_since:
            for path in _files(folder, name):
                path.unlink(missing_ok=True)
