/* em4_point_comb for scanned tables of 4 teeth, with two lookups from each pass over a block.
 * comb.inc has the terms.
 *
 * A scan reads 768 bytes, and from flash with wait states the reading takes longer than the
 * selecting. Two columns need the same block, but doublings come between them. So there are two
 * points. With a spacing of s = 2m, the "high" one sums columns m to s - 1 as if they were 0 to
 * m - 1, and the "low" one sums the columns below m. The result is [2^m]high + low. For s = 4:
 *
 *     pass 1:  high = column 3             low = column 1
 *     pass 2:  high = 2 high + column 2    low = 2 low + column 0
 *
 * That halves the reads for m - 1 more doublings, so it pays only for a small spacing. There are
 * then at least 8 blocks, and a block's digits lie in one word.
 */
#include "../kernels.h"

#if EM4_COMB_FROM == EM4_ARMV7EM
#include "comb.inc"
#if COMB_IN_PAIRS

#define SPACING ED25519M4_COMB_SPACING
#define BLOCK_DIGITS (4 * SPACING)
#define ALL_DIGITS (ED25519M4_COMB_BLOCKS * BLOCK_DIGITS)
#define FIRST_POSITION (ALL_DIGITS - BLOCK_DIGITS + SPACING / 2 - 1)
#define TABLE_BYTES (ED25519M4_COMB_BLOCKS * 8 * AFFINE_BYTES)

/* The points' numbers in edwards.inc. One that is not being worked on has its e in its slot X. */
#define HIGH 0
#define LOW 1
#define PAIRS_FRAME (FRAME + 160)
#define LOW_SIGN (POSITION + 16) /* as SIGN is for the high point */

/* To save stack, a scan writes each entry's product to its point's slot E, and the rest to the
 * kernel's output: the high entry's sum and difference, and then the low one's. In both places the
 * low entry's words are 64 bytes after the high one's. */
#define OUT ENTRY_SUM
#define LOW_WORDS_OF_E ENTRY_DIFFERENCE /* for MULTIPLY_AGAIN, in place of five addresses */

/* Masks that say whether a point must change its sign before the addition. */
#define HIGH_FLIP 0 /* this lasts until the next multiplication */
#define LOW_FLIP LINK

#define LAST_ROW 4 /* during a scan, the middle of the row at which its loop stops */

/* r1 holds a block's digits from the low point's column up, and r0 their complement. Reads the
 * column that is `shift` digits higher: its index's bits go to x, y and z, and its sign to the
 * variable `sign`, whose last value is in `old`. If the top digit is -1, the entry is that of the
 * flipped digits, and is subtracted. */
.macro READ_TEETH shift, old, sign, flip, x, y, z
    sbfx    r2, r0, #\shift + 3 * SPACING, #1
    str     r2, [sp, #\sign]
    eors    \old, r2
    str     \old, [sp, #\flip]
    eors    r2, r1
    ubfx    \x, r2, #\shift, #1
    ubfx    \y, r2, #\shift + SPACING, #1
    ubfx    \z, r2, #\shift + 2 * SPACING, #1
.endm

/* One word of both entries, from the row of 8 coefficients that ends at r11 (see em4_tables.h):
 *
 *     ((c4 + c5 x) + (c6 + c7 x) y) z + c0 + c1 x + (c2 + c3 x) y
 *
 * The high point's (x, y, z) are r6 to r8, and its word grows in r4. The low point's are r9, r10
 * and r12, and r5. Rows are read from the last down, as only this order fits the registers.
 *
 * With `tests_end` it sets Z if this is the row at LAST_ROW. That load takes one cycle among other
 * single loads, and would take two alone. */
.macro SELECT_TWO_WORDS tests_end=0
    .if \tests_end
    ldr     r4, [sp, #LAST_ROW]
    LOAD_WORDS r11, -12, r1, r2, r3
    ldr     r0, [r11, #-16]!
    cmp     r4, r11
    .else
    ldmdb   r11!, {r0-r3}
    .endif
    mla     r4, r3, r6, r2
    mla     r5, r3, r9, r2
    mla     r2, r1, r6, r0
    mla     r3, r1, r9, r0
    mla     r4, r4, r7, r2
    mla     r5, r5, r10, r3
    ldmdb   r11!, {r0-r3}
    mla     r4, r4, r8, r0
    mla     r5, r5, r12, r0
    mla     r4, r1, r6, r4
    mla     r5, r1, r9, r5
    mla     r0, r3, r6, r2
    mla     r1, r3, r9, r2
    mla     r4, r0, r7, r4
    mla     r5, r1, r10, r5
    str     r5, [lr, #64 - 4]
    str     r4, [lr, #-4]!
.endm

/* Steps POSITION, which is that of the low point's column, from its value in r0 down to the next
 * block. Scans that block, which ends at BLOCK, and steps BLOCK down past it. Leaves the new
 * POSITION in r2.
 *
 * The loop runs for the products, and then for the rest. It has dropped out of a flash cache by the
 * next block, and its fetching holds up the table's, so the two parts are not done apart. */
.macro SCAN
    ldr     r1, [sp, #DIGITS]
    ldr     r3, [sp, #BLOCK]
    ldr     r4, [sp, #SIGN]
    ldr     r5, [sp, #LOW_SIGN]
    subs    r0, #BLOCK_DIGITS
    lsrs    r2, r0, #5
    str     r0, [sp, #POSITION]
    ldr     r1, [r1, r2, lsl #2]
    mov     r11, r3
    rors    r1, r0
    sub     r0, r3, #8 * 32 - 16
    sub     r3, r3, #8 * AFFINE_BYTES
    str     r0, [sp, #LAST_ROW]
    str     r3, [sp, #BLOCK]
    mvns    r0, r1
    READ_TEETH (SPACING / 2), r4, SIGN, HIGH_FLIP, r6, r7, r8
    READ_TEETH 0, r5, LOW_SIGN, LOW_FLIP, r9, r10, r12
    add     lr, sp, #E_OF(HIGH) + 32
    ALIGN
1:  SELECT_TWO_WORDS
    SELECT_TWO_WORDS tests_end=1
    bne.n   1b
    ldr     r0, [sp, #BLOCK]
    ldr     r1, [sp, #OUT]
    ldr.w   r2, [sp, #POSITION]
    add     lr, r1, #64
    cmp     r0, r11
    add     r0, r0, #16
    str     r0, [sp, #LAST_ROW]
    bne     1b
.endm

/* For code that runs once. It waits for its flash, so the shortest form is as fast as any. */
.macro ONCE transfer, slot, top=r7
    add     r8, sp, #(\slot)
    \transfer r8, {r0-r6, \top}
.endm

/* Copies f, g and h from the slots of one point to those of the other. */
.macro COPY_POINT to, from
    add     r9, sp, #F_OF(\from)
    add     r11, sp, #F_OF(\to)
    bl      em4_edwards_copy
.endm

/* Doubles both points. The routine works in the high one's slots, so that one waits in the output. */
.macro DOUBLE_BOTH
    ONCE    ldm, X_OF(HIGH)
    bl      em4_edwards_double
    STORE_POINT OUT
    COPY_POINT HIGH, LOW
    ONCE    ldm, X_OF(LOW)
    bl      em4_edwards_double
    ONCE    stm, X_OF(LOW)
    COPY_POINT LOW, HIGH
    ldr     r9, [sp, #OUT]
    ldm     r9!, {r0-r7}
    ONCE    stm, X_OF(HIGH)
    add     r11, sp, #F_OF(HIGH)
    bl      em4_edwards_copy
.endm

/* Makes the first entry the point, whose f and g are 1 and are not stored. */
.macro START point
    ldr     r11, [sp, #OUT]
    .if \point
    add     r11, r11, #64
    .endif
    START_FROM_ENTRY \point
    ONCE    stm, X_OF(\point)
.endm

/* ADD_ENTRY for the point that START made. X is e, Y is h and Z is 1, with no multiplication. */
.macro ADD_SECOND_ENTRY point, flip
    ONCE    ldm, X_OF(\point), r8
    ldr     r7, [sp, #\flip]
    NEGATE_IF_R7
    ONCE    stm, X_OF(\point)
    MULTIPLY H_OF(\point)
    MULTIPLY E_OF(\point)
    ONCE    stm, E_OF(\point)           /* C */
    SET_TO_ONE
    SUM_AND_DIFFERENCE E_OF(\point), G_OF(\point)
    ONCE    stm, F_OF(\point)

    ONCE    ldm, H_OF(\point)
    SUM_AND_DIFFERENCE X_OF(\point), H_OF(\point)
    MULTIPLY_BY_ENTRY paired, \point, 1
    ONCE    stm, X_OF(\point)           /* A */
    ONCE    ldm, H_OF(\point)
    MULTIPLY_BY_ENTRY paired, \point, 0 /* B */
    SUM_AND_DIFFERENCE X_OF(\point), H_OF(\point)
    ONCE    stm, X_OF(\point)
.endm

/* Adds the scanned entry to the point. First e is negated if the variable `flip` says so. */
.macro ADD_ENTRY point, flip
    LOAD_WORDS sp, X_OF(\point), r0, r1, r2, r3, r4, r5, r6
    ldr     r7, [sp, #\flip]
    ldr     r8, [sp, #X_OF(\point) + 28]
    NEGATE_IF_R7
    STORE_FOR_AGAIN LOW_WORDS_OF_E
    MULTIPLY F_OF(\point)
    STORE   X_OF(\point)
    MULTIPLY_AGAIN LOW_WORDS_OF_E, H_OF(\point)
    MULTIPLY E_OF(\point)
    STORE   E_OF(\point)                /* C */
    MAKE_POINT paired, \point
    STORE   X_OF(\point)
.endm

/* Stores factor * accumulator at the address in a variable, for a factor of at most 2^17. */
.macro STORE_MULTIPLE variable, factor
    ldr     r11, [sp, #\variable]
    CONSTANT r9, (2 * (\factor - 1))
    stm     r11, {r0-r7}
    bl      em4_accumulator_add_multiple
    stm     r11, {r0-r7}
.endm

/* Adds the low point to the high one, whose e is left in the accumulator.
 *
 * The addition takes an em4_cached_entry, (Y + X, Y - X, 2dT, 2Z), or any multiple of one. The
 * curve's d is -121665/121666, so 60833 times 2d is -121665, and that multiple needs no full
 * multiplication by d. To be rid of the minus, we make the entry of the low point's negative, which
 * has Y + X and Y - X exchanged and T negated, and add it with the opposite sign:
 *
 *     (60833 (Y - X), 60833 (Y + X), 121665 T, 121666 Z)
 */
.macro JOIN_POINTS
    ldr     r0, [sp, #OUT]
    add     r1, r0, #32
    add     r2, r0, #64
    adds    r0, #96
    strd    r1, r2, [sp, #ENTRY_DIFFERENCE] /* and ENTRY_PRODUCT */
    str.w   r0, [sp, #ENTRY_Z2]

    LOAD    X_OF(LOW)
    MULTIPLY F_OF(LOW)
    STORE   SLOT_E
    MULTIPLY_AGAIN X_OF(LOW), H_OF(LOW)
    STORE_MULTIPLE ENTRY_PRODUCT, 121665
    LOAD    G_OF(LOW)
    MULTIPLY F_OF(LOW)
    STORE_MULTIPLE ENTRY_Z2, 121666
    LOAD    G_OF(LOW)
    MULTIPLY H_OF(LOW)
    SUM_AND_DIFFERENCE SLOT_E, H_OF(LOW)
    STORE_MULTIPLE ENTRY_SUM, 60833
    LOAD    H_OF(LOW)
    STORE_MULTIPLE ENTRY_DIFFERENCE, 60833

    LOAD    X_OF(HIGH)
    .rept   SPACING / 2
    bl      em4_edwards_double
    .endr
    ldr     r11, [sp, #LOW_SIGN]
    mvn     r11, r11
    bl      em4_comb_set_sign
    BEGIN_ADDITION
    FINISH_ADDITION cached
.endm

/* Blocks and columns both go from the highest down. */
BEGIN em4_point_comb
    ENTER   PAIRS_FRAME
    ADVANCE add, r1, TABLE_BYTES
    strd    r1, r2, [sp, #BLOCK]        /* and DIGITS */
    str     r0, [sp, #OUT]
    movs    r0, #0
    strd    r0, r0, [sp, #SIGN]         /* and LOW_SIGN */
    movw    r0, #FIRST_POSITION + BLOCK_DIGITS
    b       .Lblock

.Lfirst_two_blocks:
    cmp     r0, #0
    bne     .Lstart
    ADD_SECOND_ENTRY HIGH, HIGH_FLIP
    ADD_SECOND_ENTRY LOW, LOW_FLIP
    b       .Lstarted
.Lstart:
    START   HIGH
    START   LOW
.Lstarted:
    ldr     r0, [sp, #POSITION]

    ALIGN_TO_LINE
.Lblock:
    SCAN
    subw    r0, r2, #FIRST_POSITION - BLOCK_DIGITS
    bics    r1, r0, #BLOCK_DIGITS
    beq.w   .Lfirst_two_blocks
    ADD_ENTRY HIGH, HIGH_FLIP
    ADD_ENTRY LOW, LOW_FLIP
    ldr     r0, [sp, #POSITION]
    cmp     r0, #BLOCK_DIGITS
    bhs     .Lblock

#if SPACING > 2
    cmp     r0, #0                      /* r0 is now the column */
    beq     .Ljoin
    ldr     r1, [sp, #BLOCK]
    addw    r0, r0, #ALL_DIGITS - 1
    ADVANCE add, r1, TABLE_BYTES
    strd    r0, r1, [sp, #POSITION]
    DOUBLE_BOTH
    ldr.w   r0, [sp, #POSITION]
    b.w     .Lblock
#endif

.Ljoin:
    JOIN_POINTS
    STORE_WITH_TRUE_SIGN OUT
    WIPE_AND_LEAVE PAIRS_FRAME
END em4_point_comb

#endif
#endif
