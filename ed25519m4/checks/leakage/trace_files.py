"""A campaign's traces as NumPy files, for analysis with other tools."""

import math
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ed25519m4.errors import Error
from ed25519m4.outputs import Output, check_folder, make_folder


def _save(draft: Path, array: NDArray[Any]) -> None:
    # Given a name, NumPy would add .npy to it.
    with draft.open("wb") as file:
        np.save(file, array)


def store_traces(rows: Path, numbers: range, first: int, pieces: NDArray[Any]) -> None:
    """Stores a piece of each of these traces, from sample `first` on."""
    # Mapped anew each time, so that written pages do not pile up in this process.
    traces = np.load(rows, mmap_mode="r+")
    traces[numbers.start : numbers.stop, first : first + pieces.shape[1]] = pieces


class TraceFiles:
    """traces.npy, secrets.npy and fixed.npy in a folder.

    Nothing in such a file tells it from traces that were measured on a board, so only `force`
    replaces one.
    """

    def __init__(self, folder: Path, force: bool) -> None:
        check_folder(folder)
        make_folder(folder)
        self._folder = folder
        self._traces, self._secrets, self._fixed = (
            Output(folder / f"{name}.npy", force=force) for name in ("traces", "secrets", "fixed")
        )

    @contextmanager
    def recording(
        self, shape: tuple[int, int], kind: np.dtype[Any], secret: Callable[[int], bytes]
    ) -> Iterator[Path]:
        """Yields the `rows` for `store_traces`. No file appears unless the block ends well."""
        count = shape[0]
        with (
            self._fixed.draft() as fixed,
            self._secrets.draft() as secrets,
            self._traces.draft() as rows,
        ):
            needed, free = math.prod(shape) * kind.itemsize, shutil.disk_usage(rows).free
            if needed > free:
                raise Error(
                    f"the traces take {needed:,} bytes, and {self._folder} has room for {free:,}"
                )
            np.lib.format.open_memmap(rows, "w+", kind, shape)
            yield rows
            joined = b"".join(map(secret, range(count)))
            _save(secrets, np.frombuffer(joined, np.uint8).reshape(count, -1))
            _save(fixed, np.arange(count) % 2 == 0)
