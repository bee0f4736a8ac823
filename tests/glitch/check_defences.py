"""The simulator can fail the library: without one of these defences, it finds a gain.

It builds the library once for each, so only `nox -s glitches` runs it.
"""

import json
import shlex

import pytest
from chosen_faults import near_gains

from ed25519m4.build import Build
from ed25519m4.cli import main
from ed25519m4.profiles import PROFILES

GUARD, CALLS = "src/kernels/guard.inc", "src/kernels/guarded_calls.S"
BASE, LADDER = "src/curve/fixed_base.c", "src/curve/ladder_checks.c"
EXCHANGE = "src/protocol/exchange_protected.c"
COMB, LADDER_KERNEL = "src/kernels/armv7em/comb.S", "src/kernels/armv7em/ladder.S"
KEYGEN, X25519 = "keygen_protected --scenarios any-seed", "x25519_protected"
SIGN, OVER = "sign_protected --scenarios short", "sign_protected_over_message"
PROTOCOL, IN_GUARD = "--functions src/protocol/*", "--functions src/kernels/guard*"

# The edit that takes a defence away, and the campaign that must then find a gain.
DEFENCES = {
    "the second verification": (
        CALLS,
        "VERIFY  FIRST, EM4_FIRST_HALF",
        "VERIFY  FIRST, 0xffffffff",
        f"verify_protected --scenarios no-challenge {PROTOCOL}",
    ),
    "the loader's MPU": (
        "examples/boot_loader.c",
        "IN_FAULT_HANDLERS_TOO | ENABLE;",
        "0;",
        "boot_loader --scenarios *-addresses --functions examples/*",
    ),
    "the fences": (
        GUARD,
        "EM4_TRAPS 7",
        "EM4_TRAPS 1",
        f"{OVER} --scenarios short --faults long-skip {IN_GUARD}",
    ),
    "the comparison of the output's two addresses": (
        GUARD,
        "    cmp     r0, r1\n    bne     9b\n",
        "",
        f"{KEYGEN} --faults bit --visits 32 {IN_GUARD}",
    ),
    "reading the output back": (
        GUARD,
        "    bne     6f\n",
        "",
        f"{SIGN} {IN_GUARD}",
    ),
    "the traps before the doubling": (
        COMB,
        "    udf     #0\n",
        "",
        f"{KEYGEN} --faults long-skip --visits 64 --functions em4_comb_set_sign",
    ),
    "the comb's tally": (
        "src/curve/fixed_base_comb.c",
        "differs = evidence->tally ^",
        "differs = 0 &",
        f"{KEYGEN} --faults skip --functions em4_point_comb_protected",
    ),
    "the point on the curve": (
        BASE,
        "em4_point_is_on_curve(affine)",
        "1",
        f"{KEYGEN} --faults skip --functions em4_point_comb_protected",
    ),
    "the check of the division": (
        BASE,
        "is_sound &= is_same_point(affine, &product)",
        "(void)is_same_point",
        f"{KEYGEN} --functions */invert.S src/curve/point.c",
    ),
    "the ladder's tally": (
        LADDER,
        "tally ^ right_tally(",
        "0 & tally & right_tally(",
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
        "if (!is_on_curve(",
        "if (memory->run.is_second ? 0 : !is_on_curve(",
        f"{X25519} --scenarios twist-peer --faults skip {PROTOCOL}",
    ),
    "the check of X25519's division": (
        EXCHANGE,
        "is_sound &= is_quotient(",
        "is_sound |= 0 & is_quotient(",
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
        [(GUARD, "    EM4_STORE r3, [r0, r2]\n    END_LOOP\n.endm", "    END_LOOP\n.endm")],
        build_of("default"),
        ["x25519_protected/honest-peer"],
    ),
    "the ladder's space between two calls": (
        [(LADDER_KERNEL, "    nop.w\n#endif", "#endif")],
        build_of("small"),
        ["x25519_protected/other-entropy", "em4_ladder", ["long-skip"]],
    ),
    "the comb's cleared r8": (
        [(COMB, "    mov     r8, #0\n", "")],
        build_of("small"),
        ["keygen_protected/any-seed", "em4_point_comb_protected", ["long-skip"]],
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
    planted(LADDER_KERNEL, "    nop.w\n#else", "#else")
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
    """A read-back that always agrees stands for a reset between the writing and that check."""
    campaign = f"{SIGN} --faults skip --functions em4_response_in_shares --source"
    source, _ = planted(*DEFENCES["reading the output back"][:3], every=True)
    assert gains(capsys, campaign, str(source)) == 0
    planted(GUARD, "    beq     4f\n    b       3f\n", "    movs r7, #0\n    b 4f\n")
    assert gains(capsys, campaign, str(source)) > 0
