"""Bytes that are spelled out as text: in hex, in base64, or as a list such as a C array.

A spelling says nothing of what the bytes are. Text that fits two spellings is refused.
"""

import base64
import re
from itertools import starmap

from .stored import Refusal

_HEX = re.compile(r"(?:0[xX])?([0-9a-fA-F:\s]+)", re.ASCII)
_HEX_PAIR = re.compile(r"[0-9a-fA-F]{2}")
_DECIMALS = re.compile(r"\d{1,3}(?:\s+\d{1,3})+", re.ASCII)
# Lines or long groups, which no sentence has.
_BASE64 = re.compile(r"(?:[\w+/-]{16,}\s+)*[\w+/-]*\s*=?\s*=?", re.ASCII)
# The lengths are those of 32 and of 64 bytes.
_BASE58 = re.compile(r"[1-9A-HJ-NP-Za-km-z]{43,44}|[1-9A-HJ-NP-Za-km-z]{87,88}")
_ESCAPES = re.compile(r"(?:\\x[0-9a-fA-F]{2})+")

_QUOTED = re.compile(r"""b?(["'])([^"']*)\1""")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|//[^\n]*|#[^\n]*", re.DOTALL)
# Innermost brackets with several items. `key[32]` and `[u8; 32]` have no comma.
_ARRAY = re.compile(r"[{\[(]([^{}\[\](),]*,[^{}\[\]()]*)[}\])]")
_FEWEST_ITEMS = 8  # a shorter list is some other part of the source
_BRACKETED = re.compile(r"\[([^\[\]]*)\]")
_NUMBER = re.compile(r"(-?(?:0[xX][0-9a-fA-F]+|\d{1,10}))(?:[uU]|_?u8)?", re.ASCII)


def from_base64(text: str) -> bytes:
    """Either alphabet, with or without padding. Raises ValueError for anything else."""
    digits = "".join(text.split()).rstrip("=").replace("-", "+").replace("_", "/")
    return base64.b64decode(digits + "=" * (-len(digits) % 4), validate=True)


def _from_hex(digits: str) -> bytes:
    digits = re.sub(r"[:\s]", "", digits)
    if len(digits) % 2:
        raise Refusal(f"it has {len(digits)} hex digits, which is an odd number")
    return bytes.fromhex(digits)


def _byte(position: int, item: str) -> int:
    """Java prints a byte from 128 up as a negative number."""
    if not (number := _NUMBER.fullmatch(item)):
        raise Refusal(f"item {position} of its list is not a whole number")
    try:
        value = int(number[1], 0)
    except ValueError:
        raise Refusal(f"item {position} of its list starts with 0: its base is unclear") from None
    if not -128 <= value <= 255:
        raise Refusal(f"item {position} of its list does not fit in a byte")
    return value % 256


def _from_list(text: str) -> bytes | None:
    code = _COMMENT.sub(" ", text).replace("(byte)", "").strip()
    found = set()
    for array in _ARRAY.findall(code) or _BRACKETED.findall(code) or [code]:
        items = re.findall(r"[^\s,;]+", array)
        if len(items) < _FEWEST_ITEMS:
            continue
        numbers = sum(1 for item in items if _NUMBER.fullmatch(item))
        if numbers < len(items) and all(map(_HEX_PAIR.fullmatch, items)):
            found.add(bytes.fromhex("".join(items)))
        elif 2 * numbers > len(items):
            found.add(bytes(starmap(_byte, enumerate(items, 1))))
    if len(found) > 1:
        raise Refusal(f"it has {len(found)} different arrays, and must have one")
    return found.pop() if found else None


def spelled_bytes(source: str) -> tuple[bytes, str] | None:
    """The bytes, and their size in words for a message. None if the text spells no bytes."""
    text = re.sub(r"(?<!\S)#.*", "", source).strip()
    if quoted := _QUOTED.fullmatch(text):
        source = text = quoted[2]
    # "7 200 13" is a list of decimal numbers, whereas "07 20 13" is hex.
    is_decimal = _DECIMALS.fullmatch(text) and not all(map(_HEX_PAIR.fullmatch, text.split()))
    if not is_decimal and (match := _HEX.fullmatch(text)):
        data = _from_hex(match[1])
        return data, f"{2 * len(data)} hex digits"
    if _ESCAPES.fullmatch(text):
        data = bytes.fromhex(text.replace("\\x", ""))
        return data, f"{len(data)} escaped bytes"
    if listed := _from_list(source):
        return listed, f"a list of {len(listed)} bytes"
    if _BASE58.fullmatch(text):
        raise Refusal("it may be base58, which is not read; if it is base64, end it with =")
    if text and _BASE64.fullmatch(text):
        size = f"{len(''.join(text.split()).rstrip('='))} base64 digits"
        try:
            return from_base64(text), size
        except ValueError:
            raise Refusal(f"it has {size}, which make no whole number of bytes") from None
    return None
