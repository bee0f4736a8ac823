"""Runs the native core at bounds that no input of a fuzzer can be relied on to reach."""

from dataclasses import replace
from itertools import product

import pytest
from support import only_in_long_run

from ed25519m4.backends.machine import ARENA, Machine
from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.build import Build
from ed25519m4.build.firmware import Firmware
from ed25519m4.errors import ContractError
from ed25519m4.profiles import OPTIONS, PROFILES
from ed25519m4.reference.keypair import shares
from ed25519m4.reference.scalar import L


def machine_with(build, functions):
    """Calls functions that the backends do not, with numbers and addresses."""
    return Machine(Firmware.of(build).link(functions))


@pytest.mark.parametrize("width", OPTIONS["key_width"].allowed)
def test_steps_that_only_double_fit_the_buffer(width):
    """Digits at every regular spacing and offset, which include those that need the most steps."""
    machine = machine_with(Build(), ["em4_naf_merge_vartime", "em4_naf_steps_vartime"])
    scalar_at, list_at, steps_end, spare = ARENA, ARENA + 0x1000, ARENA + 0x2000, []
    for lowest, gap, top in product(range(18), [width, width + 1, 15, 16, 17, 31, 253], (1, 3)):
        # 3 * 2^251 can end in a negative digit, whose carry makes a digit at position 253.
        scalar = sum(1 << position for position in range(lowest, 253, gap)) | top << 251
        machine.engine.mem_write(scalar_at, scalar.to_bytes(36, "little"))
        machine.engine.mem_write(list_at, b"\xff" * 4)
        digits = machine.call("em4_naf_merge_vartime", [list_at, scalar_at, 253, width, 0x20])
        first = machine.call("em4_naf_steps_vartime", [steps_end, digits])
        spare.append((list_at + 4 - digits) // 4 - (steps_end - first) // 2)
    assert min(spare) == 0


LARGEST_ENTROPY = b"\xff" * 128
WIDEST = replace(PROFILES["default"], blinding_bits=max(OPTIONS["blinding_bits"].allowed))


@pytest.mark.parametrize("cofactor_bits", [0, 3])
def test_the_largest_blinded_scalar_fits_the_ladder(cofactor_bits):
    blinded = bytearray(64)
    backend = UnicornBackend(Build(WIDEST).checked())
    backend.call(
        "em4_blind_scalar", blinded, shares(2**255 - 1, 2**319 - 1), cofactor_bits, LARGEST_ENTROPY
    )
    room = 2 ** (384 + cofactor_bits) - int.from_bytes(blinded, "little")
    assert 0 < room < 16 * L << cofactor_bits


def multiply_by_the_largest_scalars(source=None):
    """The comb's contract is that its digits fit. The two scalars differ in whether l is added."""
    build = Build(replace(WIDEST, blinded_comb=(4, 4, 24)), source).checked()  # 384 digits
    machine = machine_with(build, ["em4_base_multiply_protected"])
    product, evidence = ARENA + 256, ARENA + 512
    for scalar in 2**255 - 2, 2**255 - 1:
        machine.engine.mem_write(ARENA, shares(scalar, 0) + LARGEST_ENTROPY)
        machine.call("em4_base_multiply_protected", [product, ARENA, ARENA + 80, evidence, 0])


@only_in_long_run
def test_the_largest_blinded_scalar_fits_the_comb(planted):
    multiply_by_the_largest_scalars()
    source, _ = planted("src/curve/masks.c", "em4_words_sub(factor, factor, excess.w);", "")
    with pytest.raises(ContractError, match="em4_point_comb_protected requires em4_has_bits"):
        multiply_by_the_largest_scalars(source)
