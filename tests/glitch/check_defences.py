"""Each defence against glitches earns its place: without it, the simulator finds a gain.

It builds the library once for each, so only `nox -s glitches` runs it.
"""

import json
import shlex

import pytest
from chosen_faults import near_gains

from ed25519m4.build import Build
from ed25519m4.cli import main
from ed25519m4.profiles import PROFILES

GUARD, GUARD_H, BASE = "src/protocol/guard.c", "src/protocol/guard.h", "src/curve/fixed_base.c"
LADDER, EXCHANGE = "src/curve/ladder_checks.c", "src/protocol/exchange_protected.c"
COMB, SIGNER = "src/kernels/armv7em/comb.S", "src/protocol/signer.c"
KEYGEN, X25519 = "keygen_protected --scenarios any-seed", "x25519_protected"
SIGN, STREAM = "sign_protected --scenarios short", "sign_protected_ctx --scenarios short"
OVER = "sign_protected_over_message"
LADDER_KERNEL = "src/kernels/armv7em/ladder.S"
PROTOCOL = "--functions src/protocol/*"

# The edit that takes a defence away, and the campaign that must then find a gain.
DEFENCES = {
    "the second verification": (
        "src/protocol/verify_protected.c",
        "refused = ed25519m4_verify(again.",
        "refused = refused && ed25519m4_verify(again.",
        f"verify_protected --scenarios no-challenge {PROTOCOL}",
    ),
    "the loader's MPU": (
        "examples/boot_loader.c",
        "IN_FAULT_HANDLERS_TOO | ENABLE;",
        "0;",
        "boot_loader --scenarios *-addresses --functions examples/*",
    ),
    "the gaps": (
        GUARD_H,
        "#ifdef __thumb__",
        "#if 0",
        "verify_protected --scenarios empty --faults long-skip --functions *_verify_protected",
    ),
    "the mark in an unset result": (
        GUARD_H,
        "bytes[0] = 0x5a;",
        "(void)bytes;",
        f"{KEYGEN} {PROTOCOL}",
    ),
    "the check of where the early clearing ended": (
        GUARD_H,
        "if (next == (uint8_t *)guard->output + guard->length)",
        "if (1)",
        f"{OVER} --scenarios short --faults bit --visits 256 --functions {GUARD_H}",
    ),
    "the second run's inverted copy": (
        "src/protocol/keeping.h",
        "EM4_INVERTED 0xff",
        "EM4_INVERTED 0",
        f"{KEYGEN} --faults bit --visits 32 --functions generate",
    ),
    "the inverted end of a message's copy": (
        "src/protocol/sign_protected.c",
        "~",
        "",
        f"{OVER} --scenarios short --faults long-skip {PROTOCOL}",
    ),
    "forgetting the user's registers": (
        GUARD_H,
        r"mov \\each, #0",
        "",
        f"{X25519} --scenarios honest-peer --faults skip --functions exchange",
    ),
    "the work's own copy of the guard's address": (
        EXCHANGE,
        "*volatile to_work",
        "*to_work",
        f"{X25519} --scenarios honest-peer --functions ed25519m4_x25519_protected",
    ),
    "the close's own copy of it": (
        EXCHANGE,
        "EM4_FORGET_REGISTERS(); /* so",
        "/* so",
        f"{X25519} --scenarios twist-peer --faults bit --visits 32 --compiler clang "
        "--functions ed25519m4_x25519_protected",
    ),
    "the wipe before the read-back": (
        EXCHANGE,
        "em4_wipe_registers(); /* or a skipped",
        "/* or a skipped",
        f"{X25519} --scenarios honest-peer --compiler clang --functions hand_back",
    ),
    "a refusal's negative status": (
        GUARD,
        "status | INT_MIN",
        "status",
        f"{SIGN} --faults long-skip {PROTOCOL}",
    ),
    "the count within the doubling": (
        COMB,
        "    bl      em4_comb_double\n",
        "    bl em4_edwards_double; ldr r9, [sp, #TALLY]; add r9, #1; str r9, [sp, #TALLY]\n",
        f"{KEYGEN} --faults return --visits 1024 --functions em4_point_comb_protected",
    ),
    "reading the output back": (
        GUARD,
        "if (em4_bytes_differ(read_back, guard->second, guard->length))",
        "if (!read_back)",
        f"{SIGN} --functions em4_bytes_copy",
    ),
    "the second clearing": (
        GUARD,
        "if (any) {",
        "if (any && !length) {",
        f"{X25519} --scenarios twist-peer --functions em4_bytes_clear",
    ),
    "the trap after the second clearing": (
        GUARD,
        "    TRAP_AFTER_THIS_FUNCTION();",
        "",
        f"{X25519} --scenarios twist-peer --compiler clang --functions {GUARD}",
    ),
    "no zeros with success": (
        GUARD,
        "if (!em4_guard_status(guard)) {",
        "if (0) {",
        f"{SIGN} --functions {GUARD}",
    ),
    "the last look at the signature": (
        SIGNER,
        "refuse_if_wiped(guard);\n    em4_wipe_frames(EM4_STEP_FRAMES);",
        "(void)refuse_if_wiped;",
        f"{SIGN} --faults bit --visits 32 --compiler clang --functions {SIGNER}",
    ),
    "the comb's tally": (
        "src/curve/fixed_base_comb.c",
        "tally == em4_comb_tally(PROTECTED_TABLE, digits)",
        "(tally | 1)",
        f"{KEYGEN} --faults skip --functions em4_point_comb_protected",
    ),
    "the point on the curve": (
        BASE,
        "em4_point_is_on_curve(&point.affine)",
        "1",
        f"{KEYGEN} --faults skip --functions em4_point_comb_protected",
    ),
    "the check of the division": (
        BASE,
        "is_same_point(&point.affine, &completed)",
        "(is_same_point(&point.affine, &completed) | 1)",
        f"{KEYGEN} --functions */invert.S src/curve/point.c",
    ),
    "the second recovery of y": (
        "src/curve/fixed_base_ladder.c",
        "!em4_bytes_differ(out, &other, sizeof other)",
        "1",
        f"{KEYGEN} --ladder --functions src/curve/fixed_base_ladder.c",
    ),
    "the ladder's tally": (
        LADDER,
        "tally == right_tally(",
        "(tally | 1) | right_tally(",
        f"{X25519} --scenarios honest-peer --faults skip --functions em4_ladder",
    ),
    "the difference of the ladder's points": (
        LADDER,
        "return em4_fe_equal(&left, &right);",
        "return 1;",
        f"{X25519} --scenarios honest-peer --faults skip --functions em4_ladder",
    ),
    "the ladder's leading 0": (
        "src/curve/blinding.c",
        "#define LEADING_ZEROS 1",
        "#define LEADING_ZEROS 0",
        f"{X25519} --scenarios honest-peer other-entropy --faults skip --functions em4_ladder",
    ),
    "no point of zeros": (
        LADDER,
        "(em4_fe_is_zero(x) & em4_fe_is_zero(z)) ^ 1",
        "x != z",
        f"{X25519} --scenarios honest-peer --functions em4_ladder",
    ),
    "the second test for the twist": (
        EXCHANGE,
        "is_sound &= is_on_curve(&u, witness);",
        "(void)witness;",
        f"{X25519} --scenarios twist-peer --faults skip {PROTOCOL}",
    ),
    "the check of X25519's division": (
        EXCHANGE,
        "is_sound &= em4_fe_equal(&product, &u);",
        "",
        f"{X25519} --scenarios honest-peer --faults skip --functions */invert.S",
    ),
}


def gains(capsys, campaign, *more):
    main(["glitch", "--json", "--visits", "4", "--calls", *shlex.split(campaign), *more])
    (call,) = json.loads(capsys.readouterr().out)["calls"]
    return call["gains"]


@pytest.mark.parametrize("defence", DEFENCES)
def test_without_a_defence_a_fault_gains(defence, planted, capsys):
    *edit, campaign = DEFENCES[defence]
    source, _ = planted(*edit, every=True)
    assert gains(capsys, campaign) == 0
    assert gains(capsys, campaign, "--source", str(source)) > 0


def build_of(profile, level=None):
    return {"profile": PROFILES[profile], "optimization": level}


# Defences against faults that a sample misses: the edits, the build, and what near_gains must try.
NEAR_DEFENCES = {
    "the early clearing": (
        [(GUARD_H, "*next++ = 0;", "next++;")],
        build_of("default"),
        [f"{OVER}/short"],
    ),
    "the status that a second clearing undoes": (
        [(GUARD_H, "^= ED25519M4_ERROR_FAULT ^ EM4_BLANKED", "= EM4_BLANKED")],
        build_of("default"),
        [f"{OVER}/short"],
    ),
    "the test of the status before the release": (
        [(GUARD, "else if (guard->status == (EM4_BLANKED ^ EM4_COMPARING))", "else")],
        build_of("default", "s"),
        ["sign_protected_ctx/short"],
    ),
    "the clearing of the registers at the work's end": (
        [(GUARD, "    em4_wipe_registers();\n", "")],
        build_of("paper"),
        ["x25519_protected/twist-peer"],
    ),
    "the signature's address in memory": (
        [(SIGNER, "*volatile signature", "*signature")],
        build_of("default"),
        [f"{OVER}/short"],
    ),
    "the count of runs in memory": (
        [(SIGNER, "volatile size_t i", "size_t i")],
        build_of("default", "s"),
        [f"{OVER}/short"],
    ),
    "the disguise of a field result's address": (
        [("src/kernels/armv7em/field_kernels.S", "DISGUISE 0x80000000", "DISGUISE 0")],
        build_of("small"),
        [f"{OVER}/short", "em4_fe_*"],
    ),
    "the comb's cleared r8": (
        [(COMB, "    mov     r8, #0\n", "")],
        build_of("small"),
        ["keygen_protected/any-seed", "em4_point_comb_protected", ["long-skip"]],
    ),
    "the ladder's tally that starts at 1": (
        [(LADDER_KERNEL, "movs    r5, #1", "movs    r5, #0"), (LADDER, "tally = 1", "tally = 0")],
        build_of("default"),
        ["x25519_protected/other-entropy", "em4_ladder"],
    ),
}


@pytest.mark.parametrize("defence", NEAR_DEFENCES)
def test_without_a_defence_a_chosen_fault_gains(defence, planted):
    edits, build, search = NEAR_DEFENCES[defence]
    for edit in edits:
        source, _ = planted(*edit, every=True)
    assert not near_gains(Build(**build), *search)
    assert near_gains(Build(source=source, **build), *search)


def test_without_the_ladders_padding_a_return_gains_in_one_of_two_links(planted):
    """A changed bit adds 64 to a return address in one, and takes 64 from it in the other."""

    def gains_in_either_link():
        found = []
        for old, new in ("ENTER   FRAME", moved), (moved, "ENTER   FRAME"):
            source, _ = planted(LADDER_KERNEL, old, new)
            build = Build(PROFILES["small"], source=source)
            found += near_gains(build, "x25519_protected/honest-peer", "em4_ladder")
        return found

    moved = "ENTER   FRAME; .rept 32; nop; .endr"
    assert not gains_in_either_link()
    planted(LADDER_KERNEL, "    nop.w\n", "")
    assert gains_in_either_link()


def test_if_the_ladder_moved_on_before_a_step_a_return_would_gain(planted, capsys):
    campaign = f"{X25519} --scenarios honest-peer --profile cacheless --functions em4_ladder"
    campaign += " --faults return --visits 600"
    move = "    subs    r8, r8, #1\n    str     r8, [sp, #POSITION]\n"
    planted(LADDER_KERNEL, move, "    cmp     r8, #0\n")
    early = ".Lstep:\n sub r12, r8, #1\n str r12, [sp, #POSITION]\n"
    source, _ = planted(LADDER_KERNEL, ".Lstep:\n", early)
    assert gains(capsys, campaign) == 0
    assert gains(capsys, campaign, "--source", str(source)) > 0


def test_without_the_first_comparison_a_reset_leaves_a_wrong_output(planted, capsys):
    """A comparison that always agrees stands for a reset between the copying and the last check."""
    campaign = f"{SIGN} --faults skip --functions em4_point_comb_protected --source"
    source, _ = planted(*DEFENCES["reading the output back"][:3])
    assert gains(capsys, campaign, str(source)) == 0
    planted(GUARD, "!em4_bytes_differ(first, guard->second, length)", "1")
    assert gains(capsys, campaign, str(source)) > 0
