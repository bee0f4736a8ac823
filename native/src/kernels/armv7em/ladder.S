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

/* accumulator = [r11] if the GE flags are set, else [r9]. It reads both, and uses no spill word. */
BEGIN_HOT em4_ladder_select
    ldm     r9, {r0-r7}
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
    bx      lr
END em4_ladder_select

.macro SELECT if_clear, if_set
    add     r9, sp, #\if_clear
    CALL    em4_ladder_select, \if_set
.endm

/* Sets the GE flags from the mask in r9. The tally of kernels.h follows those very flags, so that
 * no glitch can change the selection and hide that from it. */
.macro CHOOSE
    uadd8   r9, r9, r9
    ldr     r8, [sp, #TALLY]
    add     r8, r8, r8, lsl #1          /* times EM4_TALLY_FACTOR */
    add     r9, r8, #1
    sel     r8, r9, r8
    str     r8, [sp, #TALLY]
.endm

/* Slot `to` = slot `from` + 121666 accumulator, for any 256-bit values. The result is tight, by
 * reduction from the top as in ADD_MULTIPLE_AT. Keeps the accumulator, which is the other factor of
 * the next multiplication. */
.macro STORE_PLUS_MULTIPLE to, from
    CONSTANT r9, (2 * 121666)
    ldr     lr, [sp, #\from + 28]
    LOAD_WORDS sp, \from, r10, r11
    mov.w   r8, lr
    umaal   lr, r8, r7, r9              /* r8 = the bits from 255 up; lr = twice the rest */
    TIMES_19 r8, r12
    lsr     r9, r9, #1
    umaal   r10, r8, r0, r9
    umaal   r11, r8, r1, r9
    STORE_EACH \to, r10, r11
    LOAD_WORDS sp, (\from + 8), r10, r11, r12
    umaal   r10, r8, r2, r9
    umaal   r11, r8, r3, r9
    umaal   r12, r8, r4, r9
    STORE_EACH (\to + 8), r10, r11, r12
    ldrd    r10, r11, [sp, #\from + 20]
    umaal   r10, r8, r5, r9
    umaal   r11, r8, r6, r9
    add     r12, r8, lr, lsr #1
    STORE_EACH (\to + 20), r10, r11, r12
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

    ALIGN
.Lstep:
    /* The GE flags say whether this bit differs from the last. No field routine changes them. */
    lsr     r12, r8, #5
    ldrd    r9, r10, [sp, #SCALAR]
    ldr     r9, [r9, r12, lsl #2]
    ror     r9, r9, r8
    sbfx    r9, r9, #0, #1
    str     r9, [sp, #LAST_BIT]
    eor     r9, r9, r10
    CHOOSE

    /* The accumulator is B. The sum and the double are interleaved so that little code runs between
     * two multiplications, or between two squarings: both routines then stay in a 1 KB cache. */
    add     r11, sp, #SLOT_C
    FORGET_RETURN
    bl      em4_accumulator_multiply
    STORE   SLOT_Z                      /* CB */
    SELECT  SLOT_B, SLOT_D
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

    SELECT  SLOT_A, SLOT_C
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
    STORE_PLUS_MULTIPLE SLOT_Z, SLOT_B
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
    CHOOSE
    OUTPUT  0, SLOT_A, SLOT_C
    OUTPUT  64, SLOT_C, SLOT_A
    ldr     r0, [sp, #TALLY]
    WIPE_AND_LEAVE FRAME
END em4_ladder

#endif
