"""A comb of any point of order l, made apart from the library. docs/tables.md defines it."""

import json
from dataclasses import dataclass
from functools import cached_property

from ..errors import Error
from ..profiles import COMB_DIGITS, Comb, check_comb
from ..reference import comb
from ..reference.ed25519 import checked_public_key
from ..reference.edwards import to_affine
from . import c_text
from .forms import ENTRIES, LIMBS, OUR_ENTRY, OUR_LIMBS, entries
from .layout import comb_words, words

_JSON_FORMAT = 1
# How every file from `comb_source` or `comb_json` starts, and every one from `comb_header`.
COMB_MARK = rb"(/\* The comb \(.*\) of Ed25519's|\{).*" + c_text.MARK_PATTERN
HEADER_MARK = rb"/\* Declares the comb .*" + c_text.MARK_PATTERN
_LOOKUPS = {"indexed": 1, "scanned": 2}


def layout_of(shape: comb.Shape, lookup: str) -> int:
    """What ed25519m4_point_mul_table is told of a table in the library's form."""
    return _LOOKUPS[lookup] << 28 | shape.blocks << 16 | shape.teeth << 12 | shape.spacing


def shape_of_layout(layout: int) -> tuple[comb.Shape, bool]:
    """And whether the lookup is indexed. Raises ValueError for what that call refuses."""
    shape = comb.Shape(layout >> 16 & 0xFFF, layout >> 12 & 0xF, layout & 0xFFF)
    if layout >> 28 not in _LOOKUPS.values() or shape.digits not in COMB_DIGITS:
        raise ValueError(f"no table has the layout {layout:#x}")
    return shape, layout >> 28 == _LOOKUPS["indexed"]


@dataclass(frozen=True)
class CombTable:
    """What to generate. `point` is a point's encoding, or None for the base point."""

    parameters: Comb
    lookup: str = "indexed"
    point: bytes | None = None
    entry: str = OUR_ENTRY
    limbs: str = OUR_LIMBS

    def __post_init__(self) -> None:
        check_comb(self.parameters)
        if self.lookup == "scanned" and not self.has_our_form:
            raise Error(f"scanned lookup needs --entry {OUR_ENTRY} and --limbs {OUR_LIMBS}")

    @property
    def has_our_form(self) -> bool:
        return (self.entry, self.limbs) == (OUR_ENTRY, OUR_LIMBS)

    @property
    def shape(self) -> comb.Shape:
        return comb.Shape(*self.parameters)

    @cached_property
    def blocks(self) -> comb.Table:
        if self.point is None:
            return comb.base_table(self.shape)
        try:
            return comb.precompute(checked_public_key(self.point), self.shape)
        except ValueError as error:
            raise Error(f"a signed comb needs a point of prime order: {error}") from error

    @cached_property
    def values(self) -> list[int]:
        """The items of the C array."""
        if self.lookup == "scanned":
            return comb_words(self.blocks, indexed=False)
        points = [point for block in self.blocks for point in block]
        return [limb for entry in entries(points, self.entry, self.limbs) for limb in entry]

    @property
    def size(self) -> int:
        """In bytes."""
        return len(self.values) * LIMBS[self.limbs].type_bits // 8


def _summary(table: CombTable) -> str:
    point = "base point" if table.point is None else f"point\n * {table.point.hex()}"
    layout = f"for {table.lookup} lookup: {table.size} bytes"
    return f"{table.parameters} of Ed25519's {point}, {layout}."


def _form(table: CombTable) -> str:
    unit = "bytes" if table.limbs == "bytes" else f"limbs of {table.limbs} bits"
    formula, count = ENTRIES[table.entry].formula, len(LIMBS[table.limbs].widths)
    return f"/* An entry is {formula}, each in {count} {unit}, lowest first. */"


def _arrays(table: CombTable, name: str) -> list[tuple[str, list[int], int]]:
    c_text.check_name(name)
    return [
        (f"{name}_offset", words(table.shape.offset), 32),
        (f"{name}_table", table.values, LIMBS[table.limbs].type_bits),
    ]


def _declarations(table: CombTable, name: str) -> str:
    return c_text.exported(*(c_text.array_declaration(*array) for array in _arrays(table, name)))


def comb_source(table: CombTable, name: str) -> str:
    """C that defines `name`_table and `name`_offset. It compiles without the header."""
    return c_text.source_file(
        f"The comb {_summary(table)}",
        "#include <stdint.h>",
        *([] if table.has_our_form else [_form(table)]),
        _declarations(table, name),
        *(c_text.array(*array) for array in _arrays(table, name)),
    )


def comb_header(table: CombTable, name: str) -> str:
    """Declares those arrays, and gives their dimensions and their layout as macros."""
    declarations, prefix = _declarations(table, name), name.upper()
    dimensions = table.shape._asdict() | {
        "block_entries": len(table.blocks[0]),
        "entry_limbs": len(table.values) // table.shape.entries,
    }
    macros = [f"#define {prefix}_{key.upper()} {value}" for key, value in dimensions.items()]
    if table.has_our_form:
        macros.append(f"#define {prefix}_LAYOUT {layout_of(table.shape, table.lookup):#010x}")
    return c_text.source_file(
        f"Declares the comb {_summary(table)}",
        f"#ifndef {prefix}_TABLE_H\n#define {prefix}_TABLE_H",
        "#include <stdint.h>",
        "\n".join(macros),
        _form(table),
        declarations,
        "#endif",
    )


def comb_json(table: CombTable) -> str:
    affine = to_affine([point for block in table.blocks for point in block])
    points = ({"x": hex(x.value), "y": hex(y.value)} for x, y in affine)
    document = {
        "format": _JSON_FORMAT,
        "comment": c_text.MARK,
        "comb": table.shape._asdict(),
        **({} if table.point is None else {"point": table.point.hex()}),
        **({} if table.has_our_form else {"entry": table.entry, "limbs": table.limbs}),
        "lookup": table.lookup,
        "table_bytes": table.size,
        "offset": hex(table.shape.offset),
        "points": [[next(points) for _ in block] for block in table.blocks],
        "words": table.values,
    }
    return json.dumps(document, indent=1) + "\n"
