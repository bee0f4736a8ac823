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
#define TABLE_BYTES (ED25519M4_COMB_BLOCKS * 8 * AFFINE_BYTES)

/* The high point is where edwards.inc has its point, and the low one's slots follow that frame. A
 * point that is not being worked on has its e in its SLOT_E. */
#define HIGH 0
#define LOW (FRAME - SLOT_F)
#define PAIRS_FRAME (FRAME + 160)
#define LOW_SIGN (POSITION + 16) /* as SIGN is for the high point */

/* To save stack, the scan writes to the kernel's output, whose 128 bytes hold only two members of
 * each entry. So a block is scanned in two parts, and both additions pause between them:
 *
 *                    bytes 0 to 63: high entry    bytes 64 to 127: low entry
 *     first part     product                      product
 *     second part    sum, difference              sum, difference
 */
#define HIGH_ENTRY ENTRY_SUM /* the three addresses of each entry's members */
#define LOW_ENTRY ENTRY_Z2
#define OUT ENTRY_SUM

/* Where a scan leaves the entries' signs, as masks. They last until the next multiplication. */
#define HIGH_NEXT_SIGN 0
#define LOW_NEXT_SIGN 4

/* r1 holds a block's digits from the low point's column up, and r0 their complement. Reads the
 * column that is `shift` digits higher: its sign goes to a variable, and its index's bits to x, y
 * and z. If the top digit is -1, the entry is that of the flipped digits, and is subtracted. */
.macro READ_TEETH shift, sign, x, y, z
    sbfx    r2, r0, #\shift + 3 * SPACING, #1
    str     r2, [sp, #\sign]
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
 * and r12, and r5. Rows are read from the last down, as only this order fits the registers. */
.macro SELECT_TWO_WORDS
    ldmdb   r11!, {r0-r3}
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

/* Scans the r4/4 rows below BLOCK, and steps BLOCK down past them. POSITION is that of the low
 * point's column. Clobbers every register. */
BEGIN em4_comb_scan_pair
    SAVE_LINK LINK
    ldr     r0, [sp, #POSITION]
    ldr     r1, [sp, #DIGITS]
    ldr     r3, [sp, #OUT]
    ldr     r11, [sp, #BLOCK]
    lsrs    r2, r0, #5
    add     lr, r3, r4
    ldr     r1, [r1, r2, lsl #2]
    rors    r1, r0
    mvns    r0, r1
    READ_TEETH (SPACING / 2), HIGH_NEXT_SIGN, r6, r7, r8
    READ_TEETH 0, LOW_NEXT_SIGN, r9, r10, r12
    ALIGN
1:  .rept   4
    SELECT_TWO_WORDS
    .endr
    ldr     r0, [sp, #OUT]
    cmp     r0, lr
    bne.w   1b
    str     r11, [sp, #BLOCK]
    ldr     pc, [sp, #LINK]
END em4_comb_scan_pair

/* Steps POSITION from its value in r0 down to the next block, and scans the first part. */
.macro SCAN_PRODUCTS
    subs    r0, #BLOCK_DIGITS
    str     r0, [sp, #POSITION]
    mov.w   r4, #32
    bl      em4_comb_scan_pair
.endm

.macro SCAN_THE_REST
    mov.w   r4, #64
    bl      em4_comb_scan_pair
.endm

/* Exchanges the slots F, G, H and E of the two points. Clobbers every register. */
BEGIN em4_comb_exchange
    add     r8, sp, #SLOT_F + HIGH
    add     r9, sp, #SLOT_F + LOW
    add     r10, r8, #128
1:  ldm     r8, {r0-r3}
    ldm     r9, {r4-r7}
    stm     r8!, {r4-r7}
    stm     r9!, {r0-r3}
    cmp     r8, r10
    bne     1b
    bx      lr
END em4_comb_exchange

/* Makes the first entry the point. */
.macro START point, entry
    SET_DENOMINATORS \point
    ldr     r11, [sp, #\entry]
    START_FROM_ENTRY \point
    STORE   (SLOT_E + \point)
.endm

/* The first part of an addition, with the entry's sign in r11. */
.macro ADD_PRODUCT point, entry, sign
    LOAD    (SLOT_E + \point)
    SET_SIGN \sign
    BEGIN_ADDITION \point
    MAKE_C  \point, \entry
.endm

.macro ADD_THE_REST point, entry
    MAKE_POINT affine, \point, \entry
    STORE   (SLOT_E + \point)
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
    adds    r0, #64
    str     r0, [sp, #ENTRY_PRODUCT]
    adds    r0, #32
    str.w   r0, [sp, #ENTRY_Z2]

    LOAD    (SLOT_E + LOW)
    MULTIPLY (SLOT_F + LOW)
    STORE   SLOT_X
    MULTIPLY_AGAIN (SLOT_E + LOW), (SLOT_H + LOW)
    STORE_MULTIPLE ENTRY_PRODUCT, 121665
    LOAD    (SLOT_G + LOW)
    MULTIPLY (SLOT_F + LOW)
    STORE_MULTIPLE ENTRY_Z2, 121666
    LOAD    (SLOT_G + LOW)
    MULTIPLY (SLOT_H + LOW)
    SUM_AND_DIFFERENCE SLOT_X, (SLOT_H + LOW)
    STORE_MULTIPLE ENTRY_SUM, 60833
    LOAD    (SLOT_H + LOW)
    STORE_MULTIPLE ENTRY_DIFFERENCE, 60833

    LOAD    SLOT_E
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
    add     r1, r0, #32
    mov     r2, r0
    add     r3, r0, #64
    add     r4, r0, #96
    mov     r5, r3
    add     r6, sp, #HIGH_ENTRY
    stm     r6!, {r0-r5}                /* and LOW_ENTRY */

    movw    r0, #ALL_DIGITS + SPACING / 2 - 1
    SCAN_PRODUCTS
    SCAN_THE_REST
    ldr     r0, [sp, #HIGH_NEXT_SIGN]
    ldr     r1, [sp, #LOW_NEXT_SIGN]
    strd    r0, r1, [sp, #SIGN]         /* and LOW_SIGN */
    START   HIGH, HIGH_ENTRY
    START   LOW, LOW_ENTRY
    ldr     r0, [sp, #POSITION]

    ALIGN
.Lblock:
    SCAN_PRODUCTS
    ldrd    r11, r12, [sp, #HIGH_NEXT_SIGN]
    str     r12, [sp, #SLOT_X + LOW]    /* LOW_NEXT_SIGN waits there */
    ADD_PRODUCT HIGH, HIGH_ENTRY, SIGN
    ldr     r11, [sp, #SLOT_X + LOW]
    ADD_PRODUCT LOW, LOW_ENTRY, LOW_SIGN
    SCAN_THE_REST
    ADD_THE_REST HIGH, HIGH_ENTRY
    ADD_THE_REST LOW, LOW_ENTRY
    ldr     r0, [sp, #POSITION]
    cmp     r0, #BLOCK_DIGITS
    bhs     .Lblock

#if SPACING > 2
    cbz     r0, .Ljoin                  /* r0 is now the column */
    ldr     r1, [sp, #BLOCK]
    addw    r0, r0, #ALL_DIGITS - 1
    ADVANCE add, r1, TABLE_BYTES
    strd    r0, r1, [sp, #POSITION]
    .rept   2
    LOAD    SLOT_E
    bl      em4_edwards_double
    STORE   SLOT_E
    bl      em4_comb_exchange
    .endr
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
