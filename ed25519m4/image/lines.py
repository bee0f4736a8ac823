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


class _Lines:
    """Reading a unit's lines is slow, so each waits until an address needs it."""

    def __init__(self, image: Image) -> None:
        elf = image.elf()
        self._dwarf = elf.get_dwarf_info()
        self._ranges = self._dwarf.get_aranges()
        units = self._dwarf.iter_CUs() if elf.has_dwarf_info(strict=True) else ()
        self._unread = {unit.cu_offset: unit for unit in units}
        self._rows: list[_Row] = []

    def _known(self, address: int) -> str:
        index = bisect_right(self._rows, address, key=lambda row: row[0])
        return self._rows[index - 1][2] if index and address < self._rows[index - 1][1] else ""

    def at(self, address: int) -> str:
        while not (line := self._known(address)) and self._unread:
            # GCC lists each unit's addresses. Without that, any unit may have this one.
            hint = self._ranges.cu_offset_at_addr(address) if self._ranges else None
            unit = self._unread.pop(hint if hint in self._unread else next(iter(self._unread)))
            if program := self._dwarf.line_program_for_CU(unit):
                self._rows = sorted([*self._rows, *_rows(program)])
        return line


_lines_of = lru_cache(maxsize=8)(_Lines)


def function_name(image: Image, address: int) -> str:
    """The function at an address, without the suffix of a compiler's specialized copy."""
    place = image.function_at(address)
    return place[0].partition(".")[0] if place else "?"


def source_line(image: Image, address: int) -> str:
    """Such as `src/arithmetic/scalar.c:45`, or `em4_scalar_clamp+0x4` if it has no line."""
    # Lines only help to read a report, so debug information that cannot be parsed counts as none.
    with suppress(ELFError, DWARFError, LookupError):
        if line := _lines_of(image).at(address):
            return line
    place = image.function_at(address)
    return f"{place[0]}+{place[1]:#x}" if place else f"{address:#010x}"
