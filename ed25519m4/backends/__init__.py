"""Ways to run the library, behind one interface. Each is imported only when it is opened."""

import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from ed25519m4.backends.base import Argument, Backend
from ed25519m4.build import AS_SHIPPED, Build
from ed25519m4.errors import Error
from ed25519m4.profiles import Profile, profile_named

__all__ = ["BACKENDS", "BOARD", "Argument", "Backend", "open_backend"]

# The module and the class of each.
BACKENDS = {
    "reference": ("reference", "ReferenceBackend"),
    "host": ("host", "HostBackend"),
    "unicorn": ("unicorn", "UnicornBackend"),
    "qemu-user": ("qemu_user", "QemuUserBackend"),
    "qemu-system": ("qemu_system", "QemuSystemBackend"),
}
BOARD = "board"  # it is not among those, because it cannot be opened without an address


def open_backend(
    name: str,
    profile: str | Profile = AS_SHIPPED,
    *,
    source: str | Path | None = None,
    compiler: str | None = None,
    optimization: str | None = None,
    cpu: str | None = None,
    defines: Sequence[str] = (),
    flags: Sequence[str] = (),
    elf: str | Path | None = None,
    board: str | None = None,
    ram: str | None = None,
) -> Backend:
    """Opens a backend, and builds what it needs.

    The keywords are the fields of `Build`. `host` has no use for `compiler`, `cpu` and `flags`, and
    `reference` takes from them only the options that they set. The backend "board" runs on a chip:
    `board` is the HOST:PORT of its GDB server, and `ram` the ADDRESS:SIZE of the RAM to use.
    """
    if name not in (*BACKENDS, BOARD):
        raise Error(f"there is no backend {name!r}: choose from {', '.join(BACKENDS)}, {BOARD}")
    if name != BOARD and (board is not None or ram is not None):
        raise Error(f"only the board backend takes board= and ram=, and not {name}")
    folder = None if source is None else Path(source)
    if elf is not None and name not in ("unicorn", "reference", BOARD):
        raise Error(f"a linked image runs on the unicorn backend or a board, and not on {name}")
    settings = compiler, optimization, cpu or "", tuple(defines), tuple(flags)
    build = Build(profile_named(profile), folder, *settings, None if elf is None else Path(elf))
    if name == BOARD:
        if board is None:
            raise Error('a board has no default address: open_backend("board", board="HOST:PORT")')
        from ed25519m4.backends.board import BoardBackend

        return BoardBackend(build, board, ram, keeps_cpu=bool(cpu))
    module, class_name = BACKENDS[name]
    if name == "host" and (source is not None or build.is_checked) and sys.platform == "linux":
        module, class_name = "host_process", "HostProcessBackend"
    constructor = getattr(import_module(f"{__name__}.{module}"), class_name)
    backend: Backend = constructor(build.profile if name == "reference" else build)
    return backend
