/* em4_ladder: the Montgomery ladder of RFC 7748, with 5 multiplications and 4 squarings a step.
 *
 * The ladder has two points, (x2 : z2) and (x3 : z3), whose difference has the coordinate u. For
 * each bit of the scalar, from the top, it doubles one and replaces the other by their sum. The
 * points are kept as A = x2 + z2, B = x2 - z2, C = x3 + z3 and D = x3 - z3, and a step is
 *
 *     the sum:      x3 = (DA + CB)^2    z3 = u (DA - CB)^2
 *     the double:   x2 = AA BB          z2 = E (BB + 121666 E),  where E = AA - BB
 *
 * RFC 7748 first swaps the points if this bit differs from the last. The sum does not depend on
 * their order, so here nothing is swapped: AA and BB are the squares of A and B, or else of C and
 * D, as SEL instructions choose by the GE flags.
 */
#include "../kernels.h"

#if EM4_LADDER_FROM == EM4_ARMV7EM
#include "field.inc"

#define POSITION SCRATCH_BYTES /* of the present bit in k */
#define SLOT_A 64
#define SLOT_B 96
#define SLOT_C 128
#define SLOT_D 160
#define SLOT_X 192
#define SLOT_Z 224
#define OUT 256 /* this and the next two are the arguments' addresses */
#define START 260
#define SCALAR 264
#define LAST_BIT 268 /* as a mask */
#define TALLY 272
#define FRAME 288

/* Replaces the accumulator by [r11] if the GE flags are set. It reads that either way. */
.macro TAKE_IF_SET
    ldm     r11!, {r8-r10, r12}
    sel     r0, r8, r0
    sel     r1, r9, r1
    sel     r2, r10, r2
    sel     r3, r12, r3
    ldm     r11, {r8-r10, r12}
    sel     r4, r8, r4
    sel     r5, r9, r5
    sel     r6, r10, r6
    sel     r7, r12, r7
.endm

/* accumulator = [r11] if the GE flags are set, else [r9]. It uses no spill word. */
BEGIN_HOT em4_ladder_select
    ldm     r9, {r0-r7}
    TAKE_IF_SET
    bx      lr
END em4_ladder_select

.macro SELECT if_clear, if_set
    add     r9, sp, #\if_clear
    CALL    em4_ladder_select, \if_set
.endm

/* The routine would not stay in a flash cache from one step to the next, and a jump to code that is
 * not cached waits longer than running on into it. */
.macro SELECT_IN_LINE if_clear, if_set
#if ED25519M4_COMPACT
    SELECT  \if_clear, \if_set
#else
    add     r11, sp, #\if_set
    LOAD    \if_clear
    TAKE_IF_SET
#endif
.endm

/* The tally of kernels.h, in r0 and r1. It follows the GE flags themselves, so that no glitch can
 * change the selection and hide that from it. */
.macro TALLY_CHOICE
    ldr     r0, [sp, #TALLY]
    add     r0, r0, r0, lsl #1          /* times EM4_TALLY_FACTOR */
    adds    r1, r0, #1
    sel     r0, r1, r0
    W(str)  r0, [sp, #TALLY]
.endm

/* Writes the point that the GE flags select to the output, at `offset`. From x + z and x - z it
 * makes (2x : 2z), which is the same point. */
.macro OUTPUT offset, sum_if_clear, sum_if_set
    SELECT  (\sum_if_clear + 32), (\sum_if_set + 32)
    STORE   SLOT_Z
    SELECT  \sum_if_clear, \sum_if_set
    SUM_AND_DIFFERENCE SLOT_Z, SLOT_X
    ldr     r11, [sp, #OUT]
    add     r11, r11, #\offset + 32
    stm     r11, {r0-r7}
    LOAD    SLOT_X
    stmdb   r11, {r0-r7}
.endm

BEGIN_HOT em4_ladder
    ENTER   FRAME
    add     r4, sp, #OUT
    movs    r5, #0
    stm     r4!, {r0-r2, r5}
    movs    r5, #1
    str     r5, [sp, #TALLY]
    subs    r3, #1
    str     r3, [sp, #POSITION]

    /* The first points are (lambda : 0) and (lambda u : lambda). */
    add     r11, r1, #32
    ldm     r11, {r0-r7}
    STORE   SLOT_A
    STORE   SLOT_B
    ldr     r11, [sp, #START]
    bl      em4_accumulator_multiply
    SUM_AND_DIFFERENCE SLOT_A, SLOT_C
    STORE   SLOT_D
    LOAD    SLOT_B
    ldr     r8, [sp, #POSITION]

    ALIGN_TO_LINE
.Lstep:
    /* The GE flags say whether this bit differs from the last. No field routine changes them. */
    lsr     r12, r8, #5
    ldrd    r9, r10, [sp, #SCALAR]
    ldr     r9, [r9, r12, lsl #2]
    ror     r9, r9, r8
    sbfx    r9, r9, #0, #1
    str     r9, [sp, #LAST_BIT]
    eor     r9, r9, r10
    uadd8   r9, r9, r9

    /* The accumulator is B. The sum and the double are interleaved so that little code runs between
     * two multiplications, or between two squarings: both routines then stay in a 1 KB cache. */
    add     r11, sp, #SLOT_C
    FORGET_RETURN
    bl      em4_accumulator_multiply
    STORE   SLOT_Z                      /* CB */
    SELECT_IN_LINE SLOT_B, SLOT_D
    SQUARE
    STORE   SLOT_B                      /* BB */

    LOAD    SLOT_D
    MULTIPLY SLOT_A
    SUM_AND_DIFFERENCE_IN_LINE SLOT_Z, SLOT_X   /* DA + CB goes to SLOT_X */
    SQUARE
    ldr     r11, [sp, #START]
    FORGET_RETURN
    bl      em4_accumulator_multiply
    STORE   SLOT_D                      /* z3 */

    /* The old points are gone by now, so no jump can leave them standing with the step counted. */
    TALLY_CHOICE
    SELECT_IN_LINE SLOT_A, SLOT_C
    SQUARE
    STORE   SLOT_A                      /* AA */
    SUBTRACT SLOT_B                     /* E */
    /* E is 0 while the ladder doubles the identity, so it must not pass through A, B, C or D. Were
     * a glitch to leave 0 there, that point would have order 4, and the ladder could start afresh
     * from it with no check the wiser. */
#if ED25519M4_COMPACT
    STORE   SLOT_Z
    LOAD    SLOT_B
    ADD_MULTIPLE SLOT_Z, 121666
    /* Without this, STORE SLOT_D lies 64 bytes after SUBTRACT. One wrong bit in that call's return
     * address could then lead there with E still in the accumulator. */
    nop.w
#else
    STORE_PLUS_MULTIPLE SLOT_Z, SLOT_B, 121666
#endif
    MULTIPLY SLOT_Z
    STORE   SLOT_Z                      /* z2 */

    LOAD    SLOT_X
    SQUARE                              /* x3 */
    SUM_AND_DIFFERENCE_IN_LINE SLOT_D, SLOT_C
    STORE   SLOT_D

    LOAD    SLOT_A
    MULTIPLY SLOT_B                     /* x2 */
#if ED25519M4_COMPACT
    /* One skip must not reach both calls. It would store AA as both A and B, which is the identity,
     * and in the first steps the ladder could start afresh from that. */
    nop.w
#endif
    SUM_AND_DIFFERENCE_IN_LINE SLOT_Z, SLOT_A
    STORE   SLOT_B

    /* Only a whole step moves on. One that a glitch restarts takes its bit again, and so counts
     * twice in the tally. */
    ldr     r8, [sp, #POSITION]
    subs    r8, r8, #1
    str     r8, [sp, #POSITION]
    bpl     .Lstep

    /* The last bit says whether the points stand in the other order. */
    ldr     r9, [sp, #LAST_BIT]
    uadd8   r9, r9, r9
    TALLY_CHOICE
    OUTPUT  0, SLOT_A, SLOT_C
    OUTPUT  64, SLOT_C, SLOT_A
    ldr     r0, [sp, #TALLY]
    WIPE_AND_LEAVE FRAME
END em4_ladder

#endif
