"""Forged images for the example boot loader, in the form that `imgtool sign --pure` writes."""

import struct
from collections.abc import Iterator

from ed25519m4.checks.glitch.forgeries import (
    Forgery,
    for_the_equation,
    for_the_hash,
    signed,
    with_bit,
)
from ed25519m4.checks.glitch.rig import RAM, SLOT, Step
from ed25519m4.checks.glitch.scenario import Scenario

HEADER_BYTES = 0x100
_BODY_BYTES = 300  # so that the loader reads whole chunks, and then part of one
_IMAGE_MAGIC, _TLV_AREA_MAGIC, _TLV_ED25519 = 0x96F3B83D, 0x6907, 0x24


def _content(flags: int = 0, body_bytes: int = _BODY_BYTES) -> bytes:
    """What is signed: a header, then a body of a stack pointer, an entry point, and zeros."""
    header = struct.pack("<IIHHII", _IMAGE_MAGIC, 0, HEADER_BYTES, 0, body_bytes, flags)
    vectors = struct.pack("<II", RAM + 0x1000, SLOT + HEADER_BYTES + 8 | 1)
    return header.ljust(HEADER_BYTES, b"\0") + vectors.ljust(_BODY_BYTES, b"\0")


def _boot(content: bytes, signature: bytes) -> Step:
    tlvs = struct.pack("<4H", _TLV_AREA_MAGIC, 72, _TLV_ED25519, 64) + signature
    return Step(slot=content + tlvs * bool(signature))


def forged_images() -> Iterator[Scenario]:
    content = _content()
    good = signed(content)
    genuine = _boot(content, good)
    altered = with_bit(content, len(content) - 4)
    for name, signature in for_the_equation(altered):
        yield Forgery(name, (_boot(altered, signature),), genuine)
    # A reset leaves the RAM as it was.
    yield Forgery("after-a-good-one", (genuine, _boot(altered, good)), genuine)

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
