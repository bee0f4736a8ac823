/* Addition and doubling on the Edwards curve, and the frame that they work in.
 *
 * The formulas are those of Hisil, Wong, Carter and Dawson for a = -1. They are complete: they hold
 * for all points. A point is kept as the (e, f, g, h) of an em4_point, from which each formula
 * first computes those of X = ef, Y = gh, Z = fg and T = eh that it needs. Between two formulas e
 * is in the accumulator, and f, g and h are in their slots.
 */

#include "field.inc"

#define LINK SCRATCH_BYTES /* the return address of a routine that calls others */

/* f, g and h follow each other, as in an em4_point. E and X are temporaries. */
#define SLOT_F 52
#define SLOT_G 84
#define SLOT_H 116
#define SLOT_E 148
#define SLOT_X 180

/* Six addresses describe an addition. The first four are those of the entry's members, and
 * ENTRY_Z2 is 0 for an em4_affine_entry. The last two are those of SLOT_G and SLOT_F.
 *
 * The negative of an entry has `sum` and `difference` exchanged, and `product` negated, which
 * exchanges the result's f and g. So to subtract, exchange the first two addresses and the last
 * two. That is only for a public sign: comb.inc handles secret ones. */
#define ENTRY_SUM 212
#define ENTRY_DIFFERENCE 216
#define ENTRY_PRODUCT 220
#define ENTRY_Z2 224
#define RESULT_G 228
#define RESULT_F 232

#define KERNEL_VARIABLES 236 /* five words for the kernel's own use */
#define FRAME 256

#define AFFINE_BYTES 96

/* Which factor an entry's member is, when it is multiplied. The operand at [r11] is read twice, and
 * the accumulator is loaded only once. Indexed lookup leaves the entry in flash with no data cache,
 * where every read waits, so there the member goes in the accumulator. */
#define ENTRY_IN_ACCUMULATOR (ED25519M4_INDEXED_LOOKUP && !ED25519M4_COMPACT)

/* ---- Addition ----
 *
 * It takes 7 multiplications, and one more for an em4_cached_entry:
 *
 *     A = (Y - X) difference    C = T product    e = B - A    f = D - C
 *     B = (Y + X) sum           D = Z z2         h = B + A    g = D + C
 *
 * An addition is BEGIN_ADDITION and then FINISH_ADDITION, which is MAKE_C and then MAKE_POINT.
 * Between these parts all registers are free for finding the entry. Before MAKE_C, spill words 8 to
 * 10 must be left alone. The macros take these arguments:
 *
 *     point   moves the five slots by that many bytes, for a kernel that has a second point
 *     entry   the first of the variables that hold the addresses of sum, difference and product
 *     kind    `affine` adds an em4_affine_entry, and needs only those three addresses
 *             `cached` adds an em4_cached_entry, and needs ENTRY_Z2 too
 *             `any` follows all six addresses, so it adds or subtracts either kind
 */

/* The accumulator times, or set to, the field element whose address is in a variable. */
.macro MULTIPLY_BY_MEMBER variable
    ldr     r11, [sp, #(\variable)]
    bl      em4_accumulator_multiply
.endm

.macro LOAD_MEMBER variable
    ldr.w   r7, [sp, #(\variable)]
    LOAD_WORDS r7, 0, r0, r1, r2, r3, r4, r5, r6, r7
.endm

/* The combs add only affine entries, and do little else, so those get the faster form. */
.macro SUM_AND_DIFFERENCE_FOR kind, slot, sum
    .ifc    \kind, affine
    SUM_AND_DIFFERENCE_IN_LINE (\slot), (\sum)
    .else
    SUM_AND_DIFFERENCE (\slot), (\sum)
    .endif
.endm

/* Computes X = ef, and keeps e for MAKE_C. MULTIPLY_AGAIN needs only e's low five words. */
.macro BEGIN_ADDITION point=0
#if ENTRY_IN_ACCUMULATOR
    STORE   (SLOT_E + \point)
#elif ED25519M4_COMPACT
    STORE_WORDS (SLOT_E + \point), r0, r1, r2, r3, r4
#else
    STORE_WORDS (SLOT_E + \point), r0, r1, r2, r3
    str.w   r4, [sp, #SLOT_E + \point + 16]
#endif
    MULTIPLY (SLOT_F + \point)
    STORE   (SLOT_X + \point)
.endm

/* Leaves C in SLOT_E. Of the entry, it reads only `product`. */
.macro MAKE_C point, entry
#if ENTRY_IN_ACCUMULATOR
    LOAD_MEMBER (\entry + 8)
    MULTIPLY (SLOT_E + \point)
    MULTIPLY (SLOT_H + \point)
#else
    MULTIPLY_AGAIN (SLOT_E + \point), (SLOT_H + \point)
    MULTIPLY_BY_MEMBER (\entry + 8)
#endif
    STORE   (SLOT_E + \point)
.endm

/* From Z in the accumulator and C in SLOT_E, makes f and g. */
.macro MAKE_F_AND_G kind, point
    .ifc    \kind, any
    ldr     r11, [sp, #ENTRY_Z2]
    cmp     r11, #0
    W(beq)  .Laffine\@
    bl      em4_accumulator_multiply
.Laffine\@:
    ldr     r9, [sp, #RESULT_G]
    CALL    em4_accumulator_sum_and_difference, SLOT_E
    ldr     r8, [sp, #RESULT_F]
    stm     r8, {r0-r7}
    .else
    .ifc    \kind, cached
    MULTIPLY_BY_MEMBER ENTRY_Z2
    .endif
    SUM_AND_DIFFERENCE_FOR \kind, (SLOT_E + \point), (SLOT_G + \point)
    STORE   (SLOT_F + \point)
    .endif
.endm

/* From X, C and the old f, g and h in their slots, makes the new point. `halfway` may name a macro,
 * which runs once the old point is gone, and may use all registers. */
.macro MAKE_POINT kind, point, entry, halfway
    LOAD    (SLOT_G + \point)
    MULTIPLY (SLOT_H + \point)                      /* Y; next, Y + X goes to SLOT_H */
    SUM_AND_DIFFERENCE_FOR \kind, (SLOT_X + \point), (SLOT_H + \point)
#if ENTRY_IN_ACCUMULATOR
    STORE   (SLOT_X + \point)                       /* Y - X */
    MULTIPLY_AGAIN (SLOT_G + \point), (SLOT_F + \point)
    MAKE_F_AND_G \kind, \point
    \halfway

    LOAD_MEMBER (\entry + 4)
    MULTIPLY (SLOT_X + \point)
    STORE   (SLOT_X + \point)                       /* A */
    LOAD_MEMBER \entry
    MULTIPLY (SLOT_H + \point)                      /* B */
#else
    MULTIPLY_BY_MEMBER (\entry + 4)
    STORE   (SLOT_X + \point)                       /* A */

    LOAD    (SLOT_G + \point)
    MULTIPLY (SLOT_F + \point)
    MAKE_F_AND_G \kind, \point
    \halfway

    LOAD    (SLOT_H + \point)
    MULTIPLY_BY_MEMBER \entry                       /* B */
#endif
    SUM_AND_DIFFERENCE_FOR \kind, (SLOT_X + \point), (SLOT_H + \point)
.endm

.macro FINISH_ADDITION kind
    MAKE_C  0, ENTRY_SUM
    MAKE_POINT \kind, 0, ENTRY_SUM
.endm

/* ---- Doubling ---- */

/* Doubles the point, in 3 multiplications and 4 squarings:
 *
 *     h = X^2 + Y^2    e = (Y - X)^2 - h    g = X^2 - Y^2    f = g + 2 Z^2
 *
 * The textbook's e and g are the negatives of these. That leaves x = e/g as it is, and makes f a
 * sum, which is cheaper than a difference. */
.macro DOUBLE
    MULTIPLY SLOT_F
    STORE   SLOT_X

    LOAD    SLOT_G
    MULTIPLY SLOT_F
    SQUARE
    STORE   SLOT_F                      /* Z^2 */

    MULTIPLY_AGAIN SLOT_G, SLOT_H
    STORE   SLOT_E                      /* Y */
    SQUARE
    STORE   SLOT_G                      /* Y^2 */

    LOAD    SLOT_X
    SQUARE
    SUM_AND_DIFFERENCE_IN_LINE SLOT_G, SLOT_H
    STORE   SLOT_G
    ADD_MULTIPLE SLOT_F, 2
    STORE   SLOT_F

    LOAD    SLOT_E
    SUBTRACT SLOT_X
    SQUARE
    SUBTRACT SLOT_H
.endm

/* ---- Results ---- */

/* Stores the point as an em4_point, at the address in `variable`. */
.macro STORE_POINT variable
    ldr     r11, [sp, #\variable]
    stm     r11!, {r0-r7}
    add     r9, sp, #SLOT_F
    bl      em4_edwards_copy
.endm
