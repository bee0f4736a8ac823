"""The files of src/tables/, for a profile."""

from collections.abc import Sequence
from functools import cache, lru_cache

from ..profiles import Profile
from ..reference import comb, edwards, field, ristretto, sha512, wnaf
from ..reference.prepared import SHAPE as PREPARED_SHAPE
from ..reference.scalar import L
from . import c_text, prepared
from .layout import comb_words, indexed_words, words

_INCLUDE = '#include "../em4_tables.h"'
_OTHER_OPTIONS = (
    "This table was generated for other options: run ed25519m4 export with the new ones"
)


def _options(profile: Profile) -> str:
    defaults = (
        f"#ifndef {macro}\n#define {macro} {value}\n#endif"
        for macro, value in profile.macros().items()
    )
    return c_text.source_file(
        "The library's options. -D overrides one, unless a table depends on it.",
        "\n".join(defaults),
    )


def _elements(summary: str, **elements: field.Fe) -> str:
    definitions = (
        f"const em4_fe {name} = {{{c_text.braces(words(element.value))}}};"
        for name, element in elements.items()
    )
    return c_text.source_file(summary, _INCLUDE, *definitions)


def _curve_constants() -> str:
    return _elements(
        "The curve and its base point.",
        em4_curve_d=edwards.d,
        em4_sqrt_minus_one=field.SQRT_MINUS_ONE,
        em4_base_x=edwards.BASE.x,
        em4_base_y=edwards.BASE.y,
    )


def _group_constants() -> str:
    return _elements(
        "Constants for ristretto255, and for the test of a point's order.",
        em4_invsqrt_a_minus_d=ristretto.INVSQRT_A_MINUS_D,
        em4_sqrt_ad_minus_one=ristretto.SQRT_AD_MINUS_ONE,
        em4_one_minus_d_sq=ristretto.ONE_MINUS_D_SQ,
        em4_d_minus_one_sq=ristretto.D_MINUS_ONE_SQ,
        em4_tangent_slope=2 - 2 * ristretto.INVSQRT_A_MINUS_D * field.SQRT_MINUS_ONE,
    )


def _scalar_constants() -> str:
    correction = (2**252 - (L - 2**252) * (2**288 + 2**192 + 2**96 - 3)) % L
    return c_text.source_file(
        "Constants for arithmetic modulo l.",
        _INCLUDE,
        c_text.array("em4_order", words(L)),
        c_text.array("em4_fold_correction", words(correction)),
    )


def _sha512_constants() -> str:
    return c_text.source_file(
        "SHA-512's constants, from the square and cube roots of the first primes.",
        _INCLUDE,
        c_text.array("em4_sha512_initial", sha512.INITIAL, 64),
        c_text.array("em4_sha512_rounds", sha512.ROUND_CONSTANTS, 64),
    )


def _fingerprint(table: Sequence[int]) -> int:
    """As em4_tables.h defines it."""
    value = 0
    for count, word in enumerate(table[::24], 1):
        value = (word ^ (value >> 7 | value << 25)) * (1 if count % 8 else 9) % 2**32
    return value


@lru_cache(maxsize=16)
def _comb(profile: Profile, option: str) -> str:
    """The table of the profile's `comb` or `blinded_comb`, with its offset."""
    shape = comb.Shape(*getattr(profile, option))
    table = comb_words(comb.base_table(shape), indexed=profile.indexed_lookup)
    lookup = "indexed" if profile.indexed_lookup else "scanned"
    return c_text.source_file(
        f"The comb {tuple(shape)} of the base point, for {lookup} lookup: {4 * len(table)} bytes.",
        _INCLUDE,
        c_text.guard(profile.macros(option, "indexed_lookup", "ram_table"), _OTHER_OPTIONS),
        c_text.array(f"em4_{option}_offset", words(shape.offset)),
        *[c_text.array(f"em4_{option}_fingerprint", [_fingerprint(table)])] * profile.ram_table,
        f"EM4_COMB(em4_{option}_table) = {c_text.braces(table)};",
    )


def _entries(name: str, table: Sequence[int]) -> str:
    """An array of em4_affine_entry from its words: an entry is three em4_fe of eight words."""
    elements = [
        "{" + c_text.braces(table[at : at + 8]).replace("\n", "") + "}"
        for at in range(0, len(table), 8)
    ]
    entries = ["{" + ",\n ".join(elements[at : at + 3]) + "}," for at in range(0, len(elements), 3)]
    return "\n".join([f"const em4_affine_entry {name}[{len(entries)}] = {{", *entries, "};"])


def _odd_multiples(profile: Profile) -> str:
    shifts = (0, 128) if profile.half_size_scalars else (0,)
    points = [point for shift in shifts for point in wnaf.base_multiples(profile.base_width, shift)]
    return c_text.source_file(
        "Odd multiples of the base point, for verification.",
        _INCLUDE,
        c_text.guard(profile.macros("base_width", "half_size_scalars"), _OTHER_OPTIONS),
        _entries("em4_odd_multiples", indexed_words(points)),
    )


@cache
def _prepared_base_table() -> str:
    return c_text.source_file(
        "The comb of the base point that runs beside a prepared key's.",
        f'{_INCLUDE}\n#include "ed25519m4.h"',
        prepared.LAYOUT_GUARD,
        c_text.array("em4_prepared_offset", words(PREPARED_SHAPE.offset)),
        _entries(
            "em4_prepared_base_table", comb_words(comb.base_table(PREPARED_SHAPE), indexed=True)
        ),
    )


def generated_files(profile: Profile) -> dict[str, str]:
    """The name and text of every file in src/tables/."""
    return {
        "options.h": _options(profile),
        "curve_constants.c": _curve_constants(),
        "group_constants.c": _group_constants(),
        "scalar_constants.c": _scalar_constants(),
        "sha512_constants.c": _sha512_constants(),
        "comb_table.c": _comb(profile, "comb"),
        "blinded_comb_table.c": _comb(profile, "blinded_comb"),
        "base_multiples_table.c": _odd_multiples(profile),
        "prepared_base_table.c": _prepared_base_table(),
    }
