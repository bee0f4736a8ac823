"""What an instruction costs on a Cortex-M3, by chapter 4 of de Groot's thesis.

README.md lists what is assumed where the thesis leaves a gap.
"""

from functools import cache

from ed25519m4.backends.hooks import register_id
from ed25519m4.image.decoder import decode
from ed25519m4.meter.timing import Price, cortex_m4

# `enum operand` of cycles.h, in the letters of Table 4.1. An operand is positive, negative or
# special (X: a power of two, or with its low 16 bits clear); small (16 bits at most) or large; and
# a large one takes all thirty-two bits (T) or is under that (U).
_CLASSES = ("0", "PS", "XS", "PLU", "PT", "XLU", "XT", "NU", "NT")
_GROUPS = {
    "P": "PS PLU PT",
    "PU": "PS PLU",
    "PL": "PLU PT",
    "N": "NU NT",
    "X": "XS XLU XT",
    "XU": "XS XLU",
    "XL": "XLU XT",
    "any": " ".join(_CLASSES),
}

_LEAST = 3
_Rows = list[tuple[int, str, str]]

# Cycles, left operands, right operands. The first row that holds a pair counts.
_QUICKEST: _Rows = [(_LEAST, "PS XS", "PS XS"), (_LEAST, "any", "0"), (_LEAST, "0", "any")]
_MULTIPLY: _Rows = [
    *_QUICKEST,
    (4, "NT PU XU", "XLU"),
    (4, "N PL XL", "PS XS"),
    (4, "PS XS", "PLU NT"),
    (4, "XL", "N P"),
    (5, "any", "any"),
]
_ACCUMULATE: _Rows = [
    *_QUICKEST,
    (5, "N PL XL", "PS XS"),
    (5, "PS XS", "NT PLU"),
    (5, "PS XU", "XLU"),
    (6, "PS XS", "NU PT"),
    (6, "NT PLU", "XLU"),
    (6, "PS X", "XT"),
    (6, "XL", "N PL"),
    (6, "XT", "XL"),
    (7, "any", "any"),
]

LONG_MULTIPLIES = ("umull", "umlal", "smull", "smlal")


def _members(names: str) -> list[str]:
    return [member for name in names.split() for member in _GROUPS.get(name, name).split()]


def _cycles(rows: _Rows, left: str, right: str) -> int:
    return next(cycles for cycles, a, b in rows if left in _members(a) and right in _members(b))


def _prices(mnemonic: str) -> tuple[bool, list[list[int]]]:
    rows = _ACCUMULATE if mnemonic.endswith("lal") else _MULTIPLY
    return mnemonic[0] == "s", [[_cycles(rows, a, b) for b in _CLASSES] for a in _CLASSES]


# A `struct prices` of cycles.h for each long multiply.
PRICES = [_prices(mnemonic) for mnemonic in LONG_MULTIPLIES]


@cache
def cortex_m3(encoding: bytes) -> Price:
    """As on a Cortex-M4, but for the multiplies."""
    price, instruction = cortex_m4(encoding), decode(encoding)
    if not price.factors:
        return price
    if instruction.name not in LONG_MULTIPLIES:
        return price._replace(cycles=1 + (instruction.name in ("mla", "mls")))
    left, right = map(register_id, instruction.registers[2:])
    row = LONG_MULTIPLIES.index(instruction.name)
    return price._replace(cycles=_LEAST, priced_as=row, left=left, right=right)
