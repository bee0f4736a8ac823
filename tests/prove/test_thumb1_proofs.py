"""The proofs of armv6m/ refuse a lost carry in each kind of place, and a use of r9."""

from functools import cache

import pytest
from support import in_long_run

from ed25519m4.build import Build
from ed25519m4.checks.prove.campaign import Subject, attempt

NOP, WRITE_R9 = "00bf", "8146"  # the second is mov r9, r0


@cache
def subject():
    return Subject(Build(compiler="gcc", cpu="cortex-m0plus"))


def failure(routine, mnemonic=None, which=0, encoding=NOP):
    """With one of the routine's instructions of that mnemonic replaced."""
    image, code = subject().image, subject().code
    if mnemonic:
        addresses = image.instruction_addresses(routine)
        found = [x for x in addresses if image.instruction_at(x).mnemonic == mnemonic]
        code = code.patched(found[which], bytes.fromhex(encoding))
    return attempt(code, subject().build.profile, routine).failed


def test_the_product_of_scalars_is_proved():
    assert failure("em4_words_muladd") is None


@pytest.mark.parametrize(
    ("routine", "mnemonic", "which"),
    [
        ("em4_half_product", "adcs", 0),  # a carry that a product of digits absorbs
        ("em4_half_product", "adcs", -1),  # into the top word, which is proved mod 2^256
        ("em4_half_square", "sbcs", -1),
        ("em4_limbs_add", "adcs", -1),
        ("em4_limbs_scale", "adcs", -1),
        ("em4_words_muladd", "adcs", 2),
        *in_long_run(("em4_limbs_mul", "adcs", -1)),
    ],
)
def test_a_lost_carry_is_refused(routine, mnemonic, which):
    assert "is right" in failure(routine, mnemonic, which)


def test_r9_must_be_kept():
    assert failure("em4_half_product", "movs", 0, WRITE_R9) == "it keeps r9"
