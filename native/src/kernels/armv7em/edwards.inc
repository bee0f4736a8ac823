/* Addition and doubling on the Edwards curve, and the frame that they work in.
 *
 * The formulas are those of Hisil, Wong, Carter and Dawson for a = -1. They are complete: they hold
 * for all points. A point is kept as the (e, f, g, h) of an em4_point, from which each formula
 * first computes those of X = ef, Y = gh, Z = fg and T = eh that it needs. Between two formulas e
 * is in the accumulator, and f, g and h are in their slots.
 */

#include "field.inc"

#define LINK SCRATCH_BYTES /* the return address of a routine that calls others */

/* Six addresses describe an addition. The first four are those of the entry's members, and
 * ENTRY_Z2 is 0 for an em4_affine_entry. The last two are those of SLOT_G and SLOT_F.
 *
 * The negative of an entry has `sum` and `difference` exchanged, and `product` negated, which
 * exchanges the result's f and g. So to subtract, exchange the first two addresses and the last
 * two. That is only for a public sign: comb.inc handles secret ones. */
#define ENTRY_SUM 52
#define ENTRY_DIFFERENCE 56
#define ENTRY_PRODUCT 60
#define ENTRY_Z2 64
#define RESULT_G 68
#define RESULT_F 72

#define KERNEL_VARIABLES 76 /* five words for the kernel's own use */

/* f, g and h follow each other, as in an em4_point. E and X are temporaries. */
#define SLOT_F 96
#define SLOT_G 128
#define SLOT_H 160
#define SLOT_E 192
#define SLOT_X 224
#define FRAME 256

/* The slots of point 0, which are those above, or of comb_pairs.S's point 1, which follow FRAME. */
#define E_OF(point) (SLOT_E + 64 * point)
#define X_OF(point) (SLOT_X + 64 * point)
#define F_OF(point) (SLOT_F + 224 * point)
#define G_OF(point) (SLOT_G + 224 * point)
#define H_OF(point) (SLOT_H + 224 * point)

#define AFFINE_BYTES 96

/* Which factor an entry's member is, when it is multiplied. The operand at [r11] is read twice, and
 * the accumulator is loaded only once. Indexed lookup in flash has no data cache, so every read
 * waits, and there the member goes in the accumulator. */
#define ENTRY_IN_ACCUMULATOR (ED25519M4_INDEXED_LOOKUP && !ED25519M4_RAM_TABLE && !ED25519M4_COMPACT)

/* ---- Addition ----
 *
 * It takes 7 multiplications, and one more for an em4_cached_entry:
 *
 *     A = (Y - X) difference    C = T product    e = B - A    f = D - C
 *     B = (Y + X) sum           D = Z z2         h = B + A    g = D + C
 *
 * An addition is BEGIN_ADDITION and then FINISH_ADDITION, which is MAKE_C and then MAKE_POINT.
 * Between these parts all registers are free for finding the entry. Before MAKE_C, spill words 8 to
 * 10 must be left alone. The macros take a `kind` of addition:
 *
 *     affine   adds an em4_affine_entry, and needs only the first three addresses
 *     cached   adds an em4_cached_entry, and needs ENTRY_Z2 too
 *     any      follows all six addresses, so it adds or subtracts either kind
 *     paired   is `affine` for either point of comb_pairs.S, which makes X and C itself. Point n
 *              has its entry's sum and difference 64n bytes after the address in ENTRY_SUM
 */

/* The accumulator times, or set to, the field element whose address is in a variable. */
.macro MULTIPLY_BY_MEMBER variable, offset=0
    ldr     r11, [sp, #(\variable)]
    .if \offset
    add     r11, r11, #(\offset)
    .endif
    bl      em4_accumulator_multiply
.endm

.macro LOAD_MEMBER variable
    ldr.w   r7, [sp, #(\variable)]
    LOAD_WORDS r7, 0, r0, r1, r2, r3, r4, r5, r6, r7
.endm

/* Computes X = ef, and keeps e for MAKE_C. */
.macro BEGIN_ADDITION
#if ENTRY_IN_ACCUMULATOR
    STORE   SLOT_E
#else
    STORE_FOR_AGAIN SLOT_E
#endif
    MULTIPLY SLOT_F
    STORE   SLOT_X
.endm

/* Leaves C in SLOT_E. */
.macro MAKE_C
#if ENTRY_IN_ACCUMULATOR
    LOAD_MEMBER ENTRY_PRODUCT
    MULTIPLY SLOT_E
    MULTIPLY SLOT_H
#else
    MULTIPLY_AGAIN SLOT_E, SLOT_H
    MULTIPLY_BY_MEMBER ENTRY_PRODUCT
#endif
    STORE   SLOT_E
.endm

/* A comb has one `cached` addition at most, which is not worth the flash of the faster form. */
.macro SUM_AND_DIFFERENCE_FOR kind, slot, sum
    .ifc    \kind, cached
    SUM_AND_DIFFERENCE (\slot), (\sum)
    .else
    SUM_AND_DIFFERENCE_IN_LINE (\slot), (\sum)
    .endif
.endm

/* From Z in the accumulator and C in SLOT_E, makes f and g. */
.macro MAKE_F_AND_G kind, point
    .ifc    \kind, any
    ldr     r11, [sp, #ENTRY_Z2]
    cmp     r11, #0
    W(beq)  .Laffine\@
    bl      em4_accumulator_multiply
.Laffine\@:
    SUM_AND_DIFFERENCE_THROUGH SLOT_E, RESULT_G
    ldr     r8, [sp, #RESULT_F]
    stm     r8, {r0-r7}
    .else
    .ifc    \kind, cached
    MULTIPLY_BY_MEMBER ENTRY_Z2
    .endif
    SUM_AND_DIFFERENCE_FOR \kind, E_OF(\point), G_OF(\point)
    STORE   F_OF(\point)
    .endif
.endm

/* The accumulator times the entry's sum, for `member` 0, or its difference, for 1. */
.macro MULTIPLY_BY_ENTRY kind, point, member
    .ifc    \kind, paired
    MULTIPLY_BY_MEMBER ENTRY_SUM, (64 * \point + 32 * \member)
    .else
    MULTIPLY_BY_MEMBER (ENTRY_SUM + 4 * \member)
    .endif
.endm

/* From X, C and the old f, g and h in their slots, makes the new point. `halfway` may name a macro,
 * which runs once the old point is gone, and may use all registers. */
.macro MAKE_POINT kind, point=0, halfway
    LOAD    G_OF(\point)
    MULTIPLY H_OF(\point)               /* Y; next, Y + X takes the place of h */
    SUM_AND_DIFFERENCE_FOR \kind, X_OF(\point), H_OF(\point)
#if ENTRY_IN_ACCUMULATOR
    STORE   SLOT_X                      /* Y - X */
    MULTIPLY_AGAIN SLOT_G, SLOT_F
    MAKE_F_AND_G \kind, 0
    \halfway

    LOAD_MEMBER ENTRY_DIFFERENCE
    MULTIPLY SLOT_X
    STORE   SLOT_X                      /* A */
    LOAD_MEMBER ENTRY_SUM
    MULTIPLY SLOT_H                     /* B */
#else
    MULTIPLY_BY_ENTRY \kind, \point, 1
    STORE   X_OF(\point)                /* A */

    LOAD    G_OF(\point)
    MULTIPLY F_OF(\point)
    MAKE_F_AND_G \kind, \point
    \halfway

    LOAD    H_OF(\point)
    MULTIPLY_BY_ENTRY \kind, \point, 0  /* B */
#endif
    SUM_AND_DIFFERENCE_FOR \kind, X_OF(\point), H_OF(\point)
.endm

.macro FINISH_ADDITION kind
    MAKE_C
    MAKE_POINT \kind
.endm

/* ---- Doubling ---- */

/* From Y in the accumulator and X in its slot, stores Y in SLOT_E and the double's h in its slot,
 * and leaves its g in the accumulator. Y^2 waits in `spare`. */
.macro MAKE_H_AND_G spare
    STORE   SLOT_E
    SQUARE
    STORE   \spare
    LOAD    SLOT_X
    SQUARE
    SUM_AND_DIFFERENCE_IN_LINE \spare, SLOT_H
.endm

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
#if ED25519M4_COMPACT
    MULTIPLY SLOT_F
    SQUARE
    STORE   SLOT_F                      /* Z^2 */

    MULTIPLY_AGAIN SLOT_G, SLOT_H
    MAKE_H_AND_G SLOT_G
    STORE   SLOT_G
    ADD_MULTIPLE SLOT_F, 2
    STORE   SLOT_F
#else
    /* Z comes late, or so much code would follow the last multiplication that the routine would
     * drop out of a 1 KB cache. */
    MULTIPLY SLOT_H
    MAKE_H_AND_G SLOT_H
    STORE_AND_MULTIPLY_AGAIN SLOT_G, SLOT_F
    SQUARE
    STORE_PLUS_MULTIPLE SLOT_F, SLOT_G, 2
#endif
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
