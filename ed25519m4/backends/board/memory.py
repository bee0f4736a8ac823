"""Which of a chip's memory the workbench may write, and whether its flash holds an image."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ed25519m4.backends.board.gdb import Gdb, RefusedError
from ed25519m4.backends.board.target import Area
from ed25519m4.backends.boot_rom import boot_rom_table
from ed25519m4.errors import BoardError, Error
from ed25519m4.image import Image

SRAM = range(0x2000_0000, 0x4000_0000)  # where Arm's architecture puts it
LEAST_BYTES = 6 << 10
_ALIGNMENT = 1 << 10  # of the vector table, which comes first
_RAM = re.compile(r"(0x[\da-f]{1,8}):(0x[\da-f]{1,8}|[1-9]\d{0,9})(?:([KM])i?B?)?", re.I | re.A)


def parse_ram(text: str) -> range:
    if not (found := _RAM.fullmatch(text)):
        raise Error("the RAM is given as ADDRESS:SIZE, such as 0x20000000:64K")
    start, unit = int(found[1], 16), {"K": 1 << 10, "M": 1 << 20}.get((found[3] or "").upper(), 1)
    return range(start, start + int(found[2], 0) * unit)


def ram_text(ram: range) -> str:
    return (
        f"{ram.start:#010x}:{len(ram)}"
        if len(ram) % 1024
        else f"{ram.start:#010x}:{len(ram) >> 10}K"
    )


def _is_within(inner: range, outer: range) -> bool:
    return outer.start <= inner.start and inner.stop <= outer.stop


def _overlaps(first: range, second: range) -> bool:
    return first.start < second.stop and second.start < first.stop


def _known_ram(memory_map: Sequence[Area]) -> list[range]:
    """A map of the whole address space, such as OpenOCD's, calls all that is not flash RAM.

    pyOCD's calls peripherals so, which lie above the SRAM.
    """
    if sum(len(area.addresses) for area in memory_map) >= 0xFFFF_FFFF:
        return []
    return [x.addresses for x in memory_map if x.is_ram and x.addresses.stop <= SRAM.stop]


def chip_ram(given: range | None, memory_map: Sequence[Area]) -> range:
    """Some servers program flash for a plain write. So the RAM must be such that it cannot be."""
    known = _known_ram(memory_map)
    if given is None:
        # The RAM below may be one from which the core cannot fetch code.
        if not (usual := [x for x in known if _is_within(x, SRAM)]):
            raise BoardError(
                "the server does not say where the chip's RAM is: "
                "give --ram ADDRESS:SIZE, such as --ram 0x20000000:64K"
            )
        return max(usual, key=len)
    if any(_overlaps(given, x.addresses) for x in memory_map if not x.is_ram):
        raise BoardError(f"{ram_text(given)} is not RAM: the server has flash or ROM there")
    if not any(_is_within(given, x) for x in (SRAM, *known)):
        raise BoardError(
            f"{ram_text(given)} may not be RAM: it must lie from {SRAM.start:#x} to "
            f"{SRAM.stop:#x}, or in a RAM that the server lists"
        )
    return given


def _largest_gap(ram: range, taken: Iterable[range]) -> range:
    gaps, start = [], ram.start
    for part in sorted((x for x in taken if _overlaps(x, ram)), key=lambda x: x.start):
        gaps.append(range(start, part.start))
        start = max(start, part.stop)
    gaps.append(range(start, ram.stop))
    return max((range(x.start + -x.start % _ALIGNMENT, x.stop & -16) for x in gaps), key=len)


def free_ram(ram: range, image: Image | None) -> range:
    """The part for the workbench. It spares all the image's variables if it can, as DMA may be
    using some, and otherwise those with first values, which the library may need."""
    regions = image.regions if image else []
    free = _largest_gap(ram, (range(x.start, x.stop) for x in regions))
    if len(free) < 2 * LEAST_BYTES:
        free = _largest_gap(ram, (range(x.start, x.start + len(x.data)) for x in regions))
    if len(free) < LEAST_BYTES:
        raise BoardError(
            f"too little RAM: {ram_text(ram)} has {len(free):,} bytes free, "
            f"and the least is {LEAST_BYTES:,}"
        )
    return free


def check_ram(gdb: Gdb, ram: range) -> None:
    """A RAM that is smaller than stated refuses a write, forgets it, or repeats itself."""
    offsets = [0, *(1 << bits for bits in range(10, (len(ram) - 1).bit_length())), len(ram) - 4]
    addresses = [ram.start + offset for offset in offsets]
    address = ram.start
    try:
        for address in reversed(addresses):
            gdb.set_word(address, address)
        for address in addresses:
            if gdb.word(address) != address:
                raise RefusedError
    except RefusedError:
        raise BoardError(
            f"the chip has no RAM of its own at {address:#010x}: give a smaller or another --ram"
        ) from None


class _Stored(NamedTuple):
    """A section: where it is stored, and where it is used."""

    name: str
    stored_at: int
    used_at: int
    data: bytes


def _stored(image: Image) -> Iterator[_Stored]:
    elf = image.elf()
    for section in elf.iter_sections("SHT_PROGBITS"):
        for segment in elf.iter_segments("PT_LOAD"):
            if section["sh_size"] and segment.section_in_segment(section):
                stored_at = section["sh_addr"] - segment["p_vaddr"] + segment["p_paddr"]
                yield _Stored(section.name, stored_at, section["sh_addr"], section.data())


def check_flash(gdb: Gdb, image: Image) -> None:
    """Compares code, constants and the first values of variables.

    Other sections, such as option bytes, need not read as they were written. Nor need what precedes
    the code: signing fills in a header, and some flash tools put a checksum among the vectors.
    """
    sections = list(_stored(image))
    fixed = [range(x.start, x.stop) for x in image.regions if x.in_flash or x.is_code]
    functions = [x.value & ~1 for x in image.symbol_table if x.is_function]
    lowest = min(sections, key=lambda x: x.stored_at).stored_at
    first = min((x for x in functions if x >> 24 == lowest >> 24 and x >= lowest), default=0)
    for name, stored_at, used_at, data in sections:
        if stored_at == used_at and not any(used_at in x for x in fixed):
            continue
        start = max(first, stored_at)
        wanted = data[start - stored_at :]
        try:
            found = gdb.read(start, len(wanted))
        except RefusedError as error:
            raise BoardError(
                f"{error}. It may be locked, or not the chip of {image.path}"
            ) from None
        if found != wanted:
            at = start + next(n for n, byte in enumerate(wanted) if found[n] != byte)
            cause = "" if any(found) else " It reads as zeros, as that of a locked chip may."
            raise BoardError(
                f"the flash does not hold {image.path}: they differ at {image.describe(at)}, in "
                f"{name}.{cause} The workbench writes no flash, so flash that image first"
            )


def restore_ram(gdb: Gdb, image: Image, memory_map: Sequence[Area]) -> None:
    """Does what start-up code does for code and tables in RAM, as it may not have run."""
    for _, stored_at, used_at, data in _stored(image):
        place = range(used_at, used_at + len(data))
        if stored_at == used_at or any(
            _overlaps(place, x.addresses) for x in memory_map if not x.is_ram
        ):
            continue
        found, wanted = gdb.read(used_at, len(data)), bytearray(data)
        for address in boot_rom_table(image):
            if address in place:
                wanted[address - used_at] = found[address - used_at]
        # A section that is used through an alias of its flash is equal, and so never written.
        if found != wanted:
            gdb.write(used_at, bytes(wanted))
