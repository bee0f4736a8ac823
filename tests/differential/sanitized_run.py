"""Fuzzes a host build inside a Python that has AddressSanitizer loaded: LIMB_BITS SOURCE."""

import ctypes
import sys
from dataclasses import replace
from pathlib import Path

from ed25519m4.build import Build
from ed25519m4.checks.fuzz import Campaign
from ed25519m4.checks.fuzz.session import Session


def with_exact_buffers(call):
    """A bytearray has a spare byte at its end, which would hide a read that is one too long."""

    def wrapper(function, *args):
        moved = [
            memoryview((ctypes.c_uint8 * len(x)).from_buffer_copy(x)).cast("B")
            if isinstance(x, bytearray) and x
            else x
            for x in args
        ]
        result = call(function, *moved)
        for original, copy in zip(args, moved, strict=True):
            if copy is not original:
                original[:] = copy
        return result

    return wrapper


if __name__ == "__main__":
    build = Build(source=Path(sys.argv[2]), optimization="1")
    build = replace(build, defines=(f"ED25519M4_LIMB_BITS={sys.argv[1]}",))
    with Session(["host"], build) as session:
        host = session.backends["host"]
        host.call = with_exact_buffers(host.call)
        cases = list(Campaign(build=build).cases(0))
        apart = [replace(case, placement=0) for case in cases]
        mismatch = session.mismatch(cases + apart)
    sys.exit(mismatch and mismatch.explain())
