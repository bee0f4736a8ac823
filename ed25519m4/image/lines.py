"""From an address to its function, and to its line of source if the image has DWARF."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from posixpath import join, normpath
from typing import Any

from elftools.common.exceptions import DWARFError, ELFError

from ed25519m4.image import Image

_Row = tuple[int, int, str]  # the first address of a line, the one after its last, and its name


def _file_name(header: Any, number: int) -> str:
    """DWARF counts files and folders from 0 since version 5, and from 1 before it."""
    is_recent = header["version"] >= 5
    file = header["file_entry"][number - (not is_recent)]
    folders = [*([] if is_recent else [b"."]), *header["include_directory"]]
    path: bytes = normpath(join(folders[file.dir_index], file.name))
    return path.decode(errors="replace")


def _rows(program: Any) -> Iterator[_Row]:
    states = [entry.state for entry in program.get_entries() if entry.state]
    line, start = "", None
    for state, following in pairwise(states):
        start = state.address if start is None else start
        # Line 0 marks code that the compiler merged. The line before it is the nearest guess.
        if state.line:
            line = f"{_file_name(program.header, state.file)}:{state.line}"
        if state.end_sequence:
            start = None
        elif start and state.address < following.address:  # a linker puts dropped code at 0
            yield state.address, following.address, line


@lru_cache(maxsize=8)
def _line_table(image: Image) -> list[_Row]:
    rows: list[_Row] = []
    # Lines only help to read a report, so debug information that cannot be parsed counts as none.
    with suppress(ELFError, DWARFError, LookupError):
        if (elf := image.elf()).has_dwarf_info(strict=True):
            dwarf = elf.get_dwarf_info()
            for program in filter(None, map(dwarf.line_program_for_CU, dwarf.iter_CUs())):
                rows += _rows(program)
    return sorted(rows)


def function_name(image: Image, address: int) -> str:
    """The function at an address, without the suffix of a compiler's specialized copy."""
    place = image.function_at(address)
    return place[0].partition(".")[0] if place else "?"


def source_line(image: Image, address: int) -> str:
    """Such as `src/arithmetic/scalar.c:45`, or `em4_scalar_clamp+0x4` if it has no line."""
    rows = _line_table(image)
    index = bisect_right(rows, address, key=lambda row: row[0])
    if index and address < rows[index - 1][1] and rows[index - 1][2]:
        return rows[index - 1][2]
    place = image.function_at(address)
    return f"{place[0]}+{place[1]:#x}" if place else f"{address:#010x}"
