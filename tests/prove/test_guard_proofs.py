"""The guard's calling convention and wipe are proved, and fail without any step that they need."""

import re
from functools import cache

import pytest

from ed25519m4.build import Build
from ed25519m4.checks.prove.campaign import Subject, attempt
from ed25519m4.profiles import PROFILES

WIPE, PLAIN, KEYGEN = "em4_wipe_stack", "em4_guard_and_wipe", "ed25519m4_keygen_protected"
NOP = bytes.fromhex("00bf")
subject_of = cache(Subject)


def failure_with(routine, pattern, which=0, new=None, build=None):
    """Replaces one of the instructions that match, by default with nothing."""
    subject = subject_of(build or Build())
    image = subject.image

    def text(at):
        instruction = image.instruction_at(at)
        callee = image.describe(at + instruction.distance) if instruction.name == "bl" else ""
        return f"{instruction.text()} {callee}"

    at = [x for x in image.instruction_addresses(routine) if re.match(pattern, text(x))][which]
    encoding = bytes.fromhex(new) if new else NOP * (image.instruction_at(at).size // 2)
    return attempt(subject.code.patched(at, encoding), subject.build.profile, routine).failed


@pytest.mark.parametrize(
    ("routine", "pattern", "which", "new", "claim"),
    [
        (WIPE, "push", -1, None, "it leaves zeros"),
        (WIPE, "push", -1, "12b4", "it leaves zeros"),  # {r1, r4}
        (WIPE, "mov r12", -1, None, "it clears r12"),
        (WIPE, "msr", 0, None, "it clears Q"),
        (WIPE, "mov sp", 0, None, "it keeps sp"),
        ("em4_guard_read", "strb", 0, None, "it copies each byte"),
        (PLAIN, f"bl .*{WIPE}", 0, None, "it wipes the stack that the work used"),
        (PLAIN, "ldr r0", 0, "2020", "it wipes the stack that the work used"),  # movs r0, #32
        (PLAIN, "movs r0, r4", 0, None, "it returns the result"),
        (PLAIN, "movs r0, r4", 0, "2100", "nothing of the work's in r1"),  # movs r1, r4
        (PLAIN, "movs r0, r4", 0, "6008", "nothing of the work's in"),  # lsrs r0, r4, #1
        (KEYGEN, "mov r9", -1, None, "it keeps r9"),
        (KEYGEN, "mov r9", 0, None, "a run gets none of the user's registers"),
        (KEYGEN, f"bl .*{WIPE}", 0, None, "it wipes the stack that the work used"),
        (KEYGEN, f"bl .*{WIPE}", -1, None, "it wipes its own frame"),
        (KEYGEN, "eors r3, r4", 0, None, "each run gets its own copy of `seed`"),
        (KEYGEN, "bl .*keygen_run", -1, None, "it wipes a multiple of 32 bytes"),
        ("ed25519m4_sign_update", r"str r2, \[sp", -1, None, "each run gets the arguments"),
        ("ed25519m4_verify_protected", r"ldr r3, \[sp", -1, None, "each run gets `length`"),
        ("ed25519m4_verify_init_variant", "mov lr", 0, None, "the work gets the arguments"),
        # Only a run's error leads here.
        (KEYGEN, "rsbs r3, r7", 0, "01b0", "within the frame|it keeps|few paths"),  # add sp, #4
    ],
)
def test_a_planted_fault_is_refused(routine, pattern, which, new, claim):
    assert re.search(claim, failure_with(routine, pattern, which, new) or "")


def test_the_registers_that_the_kernels_spill_to_must_be_cleared():
    build = Build(PROFILES["cacheless"])
    assert failure_with(WIPE, "vmov", -1, build=build) == "it clears s10"


def test_a_core_without_kernels_has_its_guard_proved():
    """This one copies the user's buffers byte by byte."""
    subject = subject_of(Build(cpu="cortex-m0plus"))
    routines = [proof.routine for proof in subject.proofs()]
    assert {WIPE, PLAIN, KEYGEN} < {*routines} and "em4_fe_mul" in subject.in_c
    for routine in WIPE, PLAIN, "em4_guard_read", "ed25519m4_x25519_protected":
        assert attempt(subject.code, subject.build.profile, routine).failed is None
