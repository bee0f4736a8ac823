"""Each defence against glitches earns its place: without it, the simulator finds a gain.

It builds the library once for each, so only `nox -s glitches` runs it.
"""

import json
import shlex

import pytest

from ed25519m4.cli import main

GUARD, BASE = "src/protocol/guard.c", "src/curve/fixed_base.c"
LADDER, EXCHANGE = "src/curve/ladder_checks.c", "src/protocol/exchange_protected.c"
COMB, SIGNER = "src/kernels/armv7em/comb.S", "src/protocol/signer.c"
KEYGEN, X25519 = "keygen_protected --scenarios any-seed", "x25519_protected"
SIGN, STREAM = "sign_protected --scenarios short", "sign_protected_ctx --scenarios short"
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
        "MPU_CONTROL = DEFAULT_MAP_ELSEWHERE | ENABLE;",
        "MPU_CONTROL = DEFAULT_MAP_ELSEWHERE;",
        "boot_loader --functions examples/* src/protocol/* src/hash/* src/arithmetic/words.c",
    ),
    "the gaps": (
        "src/protocol/guard.h",
        "#ifdef __thumb__",
        "#if 0",
        f"{X25519} --scenarios honest-peer --faults long-skip --compiler clang {PROTOCOL}",
    ),
    "the mark in an unset result": (
        "src/protocol/guard.h",
        "bytes[0] = 0x5a;",
        "(void)bytes;",
        f"{KEYGEN} {PROTOCOL}",
    ),
    "the early clearing": (
        GUARD,
        "*next++ = 0;",
        "next++;",
        f"{SIGN} --faults return --visits 32 {PROTOCOL}",
    ),
    "the check of where that clearing ended": (
        GUARD,
        "has_arrived ? BLANKED",
        "has_arrived | 1 ? BLANKED",
        f"{KEYGEN} --faults bit --visits 64 --functions em4_guard_blank",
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
        "refuse_if_wiped(guard);\n    em4_wipe_stack(EM4_STEP_FRAMES);",
        "(void)refuse_if_wiped;",
        f"{SIGN} --faults bit --visits 32 --compiler clang --functions {SIGNER}",
    ),
    "forgetting the user's registers": (
        "src/protocol/guard.h",
        "#ifdef __thumb2__",
        "#if 0",
        f"{STREAM} --faults skip --compiler clang {PROTOCOL}",
    ),
    "the room in the final call's frame": (
        SIGNER,
        "room[32]",
        "room[1]",
        f"{STREAM} --faults skip -O s --functions em4_sha512_blocks",
    ),
    "the complement of the second length": (
        "src/protocol/sign_protected.c",
        "~",
        "",
        f"{SIGN} --faults bit --visits 32 --functions em4_signer_init",
    ),
    "the checksum that a commitment spoils": (
        "src/protocol/sign_protected.c",
        "runs[0].checksum.polynomial.value[0]++;",
        "",
        f"{STREAM} --faults return --visits 300 --compiler clang -O s --functions {SIGNER}",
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


def test_without_the_first_comparison_a_reset_leaves_a_wrong_output(planted, capsys):
    """A comparison that always agrees stands for a reset between the copying and the last check."""
    campaign = f"{SIGN} --faults skip --functions em4_point_comb_protected --source"
    source, _ = planted(*DEFENCES["reading the output back"][:3])
    assert gains(capsys, campaign, str(source)) == 0
    planted(GUARD, "!em4_bytes_differ(first, guard->second, length)", "1")
    assert gains(capsys, campaign, str(source)) > 0
