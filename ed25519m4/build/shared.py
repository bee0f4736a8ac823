"""Shared libraries for the host: the core, and hooks for Unicorn.

Installing the package compiles the default core and every hook (see setup.py). An editable install
compiles them here instead, so that it follows edits.
"""

from importlib.util import find_spec
from pathlib import Path

from ed25519m4.build import Build


def _installed(module: str) -> Path | None:
    spec = find_spec(module)
    return Path(spec.origin) if spec and spec.origin else None


def core_library(build: Build) -> Path:
    """The library with its portable kernels."""
    if build == Build() and (installed := _installed("ed25519m4.backends._core")):
        return installed
    # Imported late, because the installed core needs neither tables nor a compiler.
    from ed25519m4.build.program import host_program

    return host_program(build, {}).link(".so", ["-shared"])


def hook_library(source: Path) -> Path:
    """The library of `source`, a C file in a subpackage that includes Unicorn's header."""
    package = Path(__file__).parents[1]
    folders = source.parent.relative_to(package).parts
    if installed := _installed(".".join(("ed25519m4", *folders, f"_{source.stem}"))):
        return installed
    import unicorn

    from ed25519m4.build.program import Program
    from ed25519m4.build.toolchain import host_toolchain
    from ed25519m4.export.library import read_files

    home = Path(unicorn.__file__).parent
    files = read_files(
        package, ["/".join((*folders, x)) for x in (source.name, "*.h")] + ["backends/*.h"]
    )
    program = Program(host_toolchain(), files, ["-O2", f"-I{home / 'include'}"])
    return program.link(".so", ["-shared", *map(str, home.glob("lib/libunicorn.*2*"))])
