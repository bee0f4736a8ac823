"""A linked ELF file, from the workbench's own build or from anyone's linker."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from ed25519m4.image.decoder import Instruction, decode, encoding_at, it_states

_MOST_PADDING = 256  # between two sections that count as one region


class Region(NamedTuple):
    """Memory as it is once start-up code has run: `data`, and then zeros up to `size` bytes."""

    start: int
    size: int
    data: bytes
    is_writable: bool
    is_code: bool
    in_flash: bool

    @property
    def stop(self) -> int:
        return self.start + self.size


class Symbol(NamedTuple):
    name: str
    value: int  # a function's has the Thumb bit
    size: int
    is_function: bool
    is_global: bool


class Image:
    """It holds the file's bytes, so a worker needs no file."""

    def __init__(self, path: Path, content: bytes | None = None) -> None:
        self.path, self.content = path, path.read_bytes() if content is None else content

    def elf(self) -> Any:
        return ELFFile(BytesIO(self.content))

    # ---- Memory ----

    @cached_property
    def regions(self) -> list[Region]:
        """In the order of their addresses."""
        elf = self.elf()
        segments = [x for x in elf.iter_segments("PT_LOAD") if x["p_filesz"]]
        flash_page = min((x["p_paddr"] for x in segments), default=0) >> 24
        sections = sorted(filter(_is_in_memory, elf.iter_sections()), key=lambda x: x["sh_addr"])
        # Linker scripts leave some constants marked as writable, in flash. But without a script,
        # or for a program that is loaded into RAM, the variables do lie beside the code.
        has_ram_elsewhere = any(x["sh_addr"] >> 24 != flash_page for x in sections)
        regions: list[Region] = []
        for section in sections:
            start, size, flags = section["sh_addr"], section["sh_size"], section["sh_flags"]
            data = b"" if section["sh_type"] == "SHT_NOBITS" else section.data()
            # Start-up code copies whatever is stored at one address and used at another.
            is_moved = any(x.section_in_segment(section) for x in segments if _is_moved(x))
            in_flash = bool(data) and start >> 24 == flash_page and not is_moved
            is_writable = bool(flags & SH_FLAGS.SHF_WRITE) and not (in_flash and has_ram_elsewhere)
            in_flash = in_flash and not is_writable
            is_code = bool(flags & SH_FLAGS.SHF_EXECINSTR)
            region = Region(start, size, data, is_writable, is_code, in_flash)
            if regions and _continues(regions[-1], region):
                last = regions.pop()
                region = last._replace(
                    size=region.stop - last.start,
                    data=last.data.ljust(start - last.start, b"\0") + data if data else last.data,
                    is_code=last.is_code or is_code,
                )
            regions.append(region)
        return regions

    @property
    def flash(self) -> int:
        """Bytes of code and constants, with the first values of variables."""
        return sum(len(region.data) for region in self.regions)

    def read(self, address: int, size: int) -> bytes:
        """Up to `size` bytes. There are none where the file has none."""
        for region in self.regions:
            if 0 <= address - region.start < len(region.data):
                return region.data[address - region.start : address - region.start + size]
        return b""

    def string_at(self, address: int) -> str:
        return self.read(address, 1024).partition(b"\0")[0].decode()

    # ---- Symbols ----

    @cached_property
    def symbol_table(self) -> list[Symbol]:
        return [
            Symbol(
                symbol.name,
                symbol["st_value"],
                symbol["st_size"],
                symbol["st_info"]["type"] == "STT_FUNC",
                symbol["st_info"]["bind"] != "STB_LOCAL",
            )
            for table in self.elf().iter_sections("SHT_SYMTAB")
            for symbol in table.iter_symbols()
            if symbol.name and symbol["st_shndx"] != "SHN_UNDEF"
        ]

    @cached_property
    def by_name(self) -> dict[str, Symbol]:
        """A global symbol hides a local one. A link-time optimizer's suffix is left out."""
        ordered = sorted(self.symbol_table, key=lambda symbol: symbol.is_global)
        return {x.name.partition(".lto_priv.")[0].partition(".llvm.")[0]: x for x in ordered}

    @cached_property
    def symbols(self) -> dict[str, int]:
        """Addresses by name."""
        return {name: symbol.value for name, symbol in self.by_name.items()}

    @cached_property
    def sizes(self) -> dict[str, int]:
        """Sizes in bytes by name."""
        return {name: symbol.size for name, symbol in self.by_name.items()}

    @cached_property
    def _functions(self) -> list[tuple[int, str]]:
        return sorted((x.value & ~1, x.name) for x in self.symbol_table if x.is_function)

    def function_at(self, address: int) -> tuple[str, int] | None:
        """The function that holds an address, and the offset in it."""
        index = bisect_right(self._functions, address, key=lambda function: function[0])
        if not index or not self.read(address, 1):
            return None
        start, name = self._functions[index - 1]
        return name, address - start

    def variable_at(self, address: int) -> str:
        """The variable that holds an address, in words."""
        names = (x.name for x in self.symbol_table if 0 <= address - x.value < x.size)
        return next((f"the variable {name}" for name in names), f"the RAM at {address:#x}")

    def describe(self, address: int) -> str:
        """An address, with its function if it has one."""
        place = self.function_at(address)
        return f"{address:#010x}" + (f" ({place[0]}+{place[1]:#x})" if place else "")

    # ---- Code ----

    @cached_property
    def _stretches(self) -> list[tuple[int, bool]]:
        """Where each run of code or of data starts, and whether it is code.

        Arm's assemblers mark those places with the symbols $t and $d. Clang leaves out the $d of a
        section of data, so a variable counts as one too.
        """
        starts = {region.stop: False for region in self.regions}
        starts |= {region.start: region.is_code for region in self.regions}
        starts |= {x.value: False for x in self.symbol_table if x.size and not x.is_function}
        for kind in "$d", "$t":
            starts |= {x.value & ~1: kind == "$t" for x in self.symbol_table if x.name[:2] == kind}
        return sorted((starts | {start: True for start, _ in self._functions}).items())

    def _stretch_at(self, address: int) -> range:
        """The run of code that holds the address. It is empty if there is none."""
        index = bisect_right(self._stretches, (address, True))
        if not 0 < index < len(self._stretches) or not self._stretches[index - 1][1]:
            return range(0)
        return range(self._stretches[index - 1][0], self._stretches[index][0])

    def is_code(self, address: int) -> bool:
        return bool(self._stretch_at(address))

    def _encodings(self, stretch: range) -> Iterator[tuple[int, bytes]]:
        code, offset = self.read(stretch.start, len(stretch)), 0
        while offset < len(code):
            yield stretch.start + offset, (encoding := encoding_at(code, offset))
            offset += len(encoding)

    @cached_property
    def it_states(self) -> dict[int, int]:
        """The core's IT state at each instruction that is in an IT block."""
        states = {}
        for start, is_code in self._stretches:
            pending: list[int] = []
            for address, encoding in self._encodings(self._stretch_at(start)) if is_code else ():
                if pending:
                    states[address] = pending.pop(0)
                else:
                    pending = it_states(encoding)
        return states

    def instruction_at(self, address: int) -> Instruction:
        encoding = encoding_at(self.read(address, 4) or b"\xff\xff", 0)
        return decode(encoding, self.it_states.get(address, 0))

    def instruction_addresses(self, function: str) -> Iterator[int]:
        """Those of a function's instructions, up to the next function."""
        address = self.symbols[function] & ~1
        index = bisect_right(self._functions, address, key=lambda function: function[0])
        end = self._functions[index][0] if index < len(self._functions) else 2**32
        first = bisect_right(self._stretches, (address, True)) - 1
        for start, _ in self._stretches[first:]:
            if start >= end or not self.read(start, 1):
                return
            yield from (at for at, _ in self._encodings(self._stretch_at(start)))


def _is_in_memory(section: Any) -> bool:
    kind = section["sh_flags"] & (SH_FLAGS.SHF_ALLOC | SH_FLAGS.SHF_TLS)
    return bool(section["sh_size"] and kind == SH_FLAGS.SHF_ALLOC)


def _is_moved(segment: Any) -> bool:
    return bool(segment["p_paddr"] != segment["p_vaddr"])


def _continues(first: Region, second: Region) -> bool:
    """Whether the second is of the same kind, and follows after at most some padding."""
    is_alike = (first.is_writable, first.in_flash) == (second.is_writable, second.in_flash)
    end = first.start + len(first.data) if second.data else first.stop
    return is_alike and first.stop <= second.start <= end + _MOST_PADDING
