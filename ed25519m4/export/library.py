"""The files of the installed library, with the tables of a profile."""

from collections.abc import Iterable
from pathlib import Path

from ..paths import NATIVE
from ..profiles import Profile
from ..tables import generated_files
from ..tables.kconfig import KCONFIG, kconfig

TABLES = "src/tables/"
OPTIONS_HEADER = TABLES + "options.h"
SOURCES = ("include/*.h", "src/**/*.[chS]", "src/**/*.inc")
_SHIPPED = (
    *SOURCES,
    # Not what Cargo or Python leave there when a port is used in place.
    *(f"ports/*/{x}" for x in ("*.[ch]", "*.json", "*.py", "*.rs", "*.toml", "src/*.rs")),
    "examples/*/*.ino",
    "zephyr/*",
    "cmake/*",
    "Cargo.toml",
    "CMakeLists.txt",
    "library.json",
    "library.properties",
    "LICENSE",
    "README.md",
)
# Left out unless asked for, because some IDEs compile every source file in a folder.
_EXAMPLES = (
    "examples/*.[ch]",
    "examples/*.ld",
    "examples/CMakeLists.txt",
    "harness/boards/*.ld",
    *(f"harness/{x}" for x in ("board.h", "startup.c", "semihosting.c", "memory.S", "sections.ld")),
)


def read_files(root: Path, patterns: Iterable[str]) -> dict[str, bytes]:
    """The content of each, by its relative path."""
    return {
        path.relative_to(root).as_posix(): path.read_bytes()
        for pattern in patterns
        for path in root.glob(pattern)
        if path.is_file() and not path.name.startswith(".")
    }


def table_files(profile: Profile) -> dict[str, bytes]:
    return {TABLES + name: text.encode() for name, text in generated_files(profile).items()}


def library_files(profile: Profile) -> dict[str, bytes]:
    files = {
        name: x for name, x in read_files(NATIVE, _SHIPPED).items() if not name.startswith(TABLES)
    }
    return files | table_files(profile) | {KCONFIG: kconfig(profile).encode()}


def example_files() -> dict[str, bytes]:
    return read_files(NATIVE, _EXAMPLES)
