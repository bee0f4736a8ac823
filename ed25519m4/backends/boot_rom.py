"""Stands in for the RP2040's boot ROM, whose memcpy and memset pico-sdk programs call.

Their start-up code puts the addresses in a table, and no check runs start-up code.
"""

import struct

from ed25519m4.image import Image, Region

_TABLE = "aeabi_mem_funcs"  # memset, memcpy, and their forms for whole words
# 1: subs r2, #1;  blo 2f;  (ldrb r3, [r1, r2];)  strb r1 or r3, [r0, r2];  b 1b;  2: bx lr
_MEMSET = struct.pack("<6H", 0x3A01, 0xD301, 0x5481, 0xE7FB, 0x4770, 0xBF00)
_MEMCPY = struct.pack("<6H", 0x3A01, 0xD302, 0x5C8B, 0x5483, 0xE7FA, 0x4770)


def needs_boot_rom(image: Image) -> bool:
    return _TABLE in image.symbols


def boot_rom_table(image: Image) -> range:
    """The RAM in which start-up code leaves the addresses, if the image has any."""
    table = image.symbols.get(_TABLE)
    return range(table, table + 16) if table else range(0)


def with_boot_rom(image: Image, address: int) -> list[Region]:
    """The image's regions, and if it needs them those two functions, at that address."""
    if not needs_boot_rom(image):
        return image.regions
    table, entries = image.symbols[_TABLE], struct.pack("<2I", address + 1, address + 13) * 2

    def filled(region: Region) -> Region:
        at, data = table - region.start, region.data
        is_there = 0 <= at < len(data)
        return region._replace(data=data[:at] + entries + data[at + 16 :]) if is_there else region

    code = _MEMSET + _MEMCPY
    return [*map(filled, image.regions), Region(address, len(code), code, False, True, False)]
