"""Forged images for the example boot loader, in the form that `imgtool sign --pure` writes."""

import struct
from collections.abc import Iterator
from contextlib import suppress

from ed25519m4.backends.codes import VERIFIED
from ed25519m4.checks.glitch.forgeries import (
    Forgery,
    for_the_equation,
    for_the_hash,
    signed,
    with_bit,
)
from ed25519m4.checks.glitch.rig import LOADER, RAM, SLOT, Step
from ed25519m4.checks.glitch.scenario import Scenario
from ed25519m4.reference.edwards import decompress

HEADER_BYTES = 0x100
_BODY_BYTES = 300  # so that the loader reads whole chunks, and then part of one
_IMAGE_MAGIC, _TLV_AREA_MAGIC, _TLV_ED25519 = 0x96F3B83D, 0x6907, 0x24
_ENTRY = SLOT + HEADER_BYTES + 8 | 1
# A fault can make any word that the loader has read serve as a return address, or as the verdict.
_FILLINGS = {
    "slot-addresses": _ENTRY,
    "alias-addresses": _ENTRY - LOADER,
    "ram-addresses": RAM + 0x3000 | 1,
    "verdicts": VERIFIED,
}


def _content(flags: int = 0, body_bytes: int = _BODY_BYTES) -> bytes:
    """What is signed: a header, then a body of a stack pointer, an entry point, and zeros."""
    header = struct.pack("<IIHHII", _IMAGE_MAGIC, 0, HEADER_BYTES, 0, body_bytes, flags)
    vectors = struct.pack("<II", RAM + 0x1000, _ENTRY)
    return header.ljust(HEADER_BYTES, b"\0") + vectors.ljust(_BODY_BYTES, b"\0")


def _boot(content: bytes, signature: bytes) -> Step:
    tlvs = struct.pack("<4H", _TLV_AREA_MAGIC, 72, _TLV_ED25519, 64) + signature
    return Step(slot=content + tlvs * bool(signature))


def _full_of(word: int) -> Step:
    """An image with that word in nearly every place, whose check still runs to the last step."""
    filling, content = struct.pack("<I", word), _content()
    # The header's fields are checked up to its version. S must be below l, and R must be a point.
    content = content[:20] + filling * (len(content) // 4 - 5)
    R, S = bytearray(filling * 8), filling * 7 + bytes(4)
    while True:
        with suppress(ValueError):
            return _boot(content, bytes(decompress(bytes(R))) + S)
        R[0] = (R[0] + 1) % 256


def forged_images() -> Iterator[Scenario]:
    content = _content()
    good = signed(content)
    genuine = _boot(content, good)
    altered = with_bit(content, len(content) - 4)
    for name, signature in for_the_equation(altered):
        yield Forgery(name, (_boot(altered, signature),), genuine)
    # A reset leaves the RAM as it was.
    yield Forgery("after-a-good-one", (genuine, _boot(altered, good)), genuine)

    for name, word in _FILLINGS.items():
        yield Forgery(name, (_full_of(word),), genuine)

    # Each of these meets another of the loader's own refusals.
    malformed = {
        "no-magic": _boot(with_bit(altered, 0), good),
        "flags": _boot(_content(flags=0x10), good),
        "too-long": _boot(_content(body_bytes=1 << 30), good),
        "unsigned": _boot(altered, b""),
    }
    for name, step in malformed.items():
        yield Forgery(name, (step,), genuine)

    for name, signature in for_the_hash(altered):
        yield Forgery(name, (_boot(altered, signature),), genuine, needs_hash=True)
    places = {"version": 20, "middle-word": HEADER_BYTES + 64, "last-word": len(content) - 4}
    for name, offset in places.items():
        yield Forgery(name, (_boot(with_bit(content, offset), good),), genuine, needs_hash=True)
