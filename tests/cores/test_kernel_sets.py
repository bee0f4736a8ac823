"""A kernel set has what its header claims, and the portable C fills in the rest."""

from support import assert_agrees

from ed25519m4.build import Build
from ed25519m4.build.firmware import Firmware

HEADER = "src/kernels/armv7em/armv7em.h"


def without(planted, *kernels):
    for kernel in kernels:
        source, _ = planted(HEADER, f"#define EM4_{kernel}_FROM EM4_ARMV7EM\n", "")
    return Build(source=source)


def test_assembly_and_c_work_together(planted):
    build = without(planted, "LADDER", "WALK", "SHA512")
    symbols = Firmware.of(build).link(["ed25519m4_x25519"]).symbols
    assert "em4_limbs_mul" in symbols and "em4_half_batch" in symbols
    assert_agrees(["qemu-user"], build)
