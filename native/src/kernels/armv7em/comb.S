/* em4_point_comb and em4_point_comb_protected: one body, assembled for each comb's shape. comb.inc
 * has the terms. */
#include "../kernels.h"

#if EM4_COMB_FROM == EM4_ARMV7EM
#include "comb.inc"

#if ED25519M4_INDEXED_LOOKUP
#define OUT (POSITION + 16)
#else
#define INDEX (POSITION + 16) /* of the entry in its block */
#define OUT ENTRY_SUM         /* the output holds each scanned entry until the end */
#endif

/* The protected comb has a larger frame. */
#define LAMBDA FRAME /* its address */
#define TALLY (FRAME + 4)

/* Ends a skip that has run off the end of a routine. A glitch skips 16 bytes at most. */
.macro TRAPS
    .rept   8
    udf     #0
    .endr
.endm

/* SET_SIGN as a routine. It updates SIGN from the mask that it really applied, not from r11, so
 * that no glitch can change the point's sign and hide that from the tally. */
BEGIN em4_comb_set_sign
    ldr     r9, [sp, #SIGN]
    eor     r9, r9, r11
    .irp    word, r0, r1, r2, r3, r4, r5, r6, r7
    eor     \word, \word, r9
    .endr
    and     r8, r9, #37
    ldr     r12, [sp, #SIGN]
    eor     r12, r12, r9
    str     r12, [sp, #SIGN]
    b.w     em4_accumulator_take_small
END em4_comb_set_sign

/* Puts bit `shift` of r8 in its place: the index in r9, or r11 for the top tooth. */
.macro TAKE_TOOTH tooth, teeth, shift
    .if \tooth == \teeth - 1
    ubfx    r11, r8, #\shift, #1
    .elseif \tooth == 0
    and     r9, r8, #1
    .elseif \shift == 0
    bfi     r9, r8, #\tooth, #1
    .else
    lsr     r12, r8, #\shift
    bfi     r9, r12, #\tooth, #1
    .endif
.endm

/* Reads the teeth at the position in r10. Leaves the index of their entry in r9, and in r11 all
 * ones if that entry is to be subtracted, else 0. Keeps the accumulator.
 *
 * ROR takes its count mod 32, so rotating a word of digits by a position brings the digit at that
 * position down to bit 0. */
.macro READ_COLUMN teeth, spacing
    ldr     lr, [sp, #DIGITS]
    str     r10, [sp, #POSITION]
    lsr     r12, r10, #5
    .set    .Ltooth, 0
    .if (32 % \spacing == 0) && ((32 % (\teeth * \spacing) == 0) || ((\teeth * \spacing) % 32 == 0))
    /* The teeth fall into words in the same way in every column, so each word is read once. */
    add     lr, lr, r12, lsl #2
    .rept   \teeth
    .set    .Lshift, (.Ltooth * \spacing) % 32
    .if .Lshift == 0
    ldr     r8, [lr, #(.Ltooth * \spacing) / 8]
    ror     r8, r8, r10
    .endif
    TAKE_TOOTH .Ltooth, \teeth, .Lshift
    .set    .Ltooth, .Ltooth + 1
    .endr
    .else
    .rept   \teeth
    ldr     r8, [lr, r12, lsl #2]
    ror     r8, r8, r10
    .if .Ltooth < \teeth - 1
    addw    r10, r10, #\spacing
    lsr     r12, r10, #5
    .endif
    TAKE_TOOTH .Ltooth, \teeth, 0
    .set    .Ltooth, .Ltooth + 1
    .endr
    .endif

    /* The table has only the columns whose top digit is +1. Any other is the negative of the one
     * with every digit flipped. */
    sub     r11, r11, #1
    .if \teeth == 1
    mov     r9, #0
    .else
    eor     r9, r9, r11, lsr #33 - \teeth
    .endif
.endm

/* Sets the addresses of the members of the em4_affine_entry at `first`. Clobbers r12 and lr. */
.macro SET_ENTRY first
    add     r12, \first, #32
    add     lr, \first, #64
    str     \first, [sp, #ENTRY_SUM]
    str     r12, [sp, #ENTRY_DIFFERENCE]
    str     lr, [sp, #ENTRY_PRODUCT]
.endm

/* Notes the index in r9, for LOOK_UP. Keeps the accumulator and r11. */
.macro CHOOSE_ENTRY
#if ED25519M4_INDEXED_LOOKUP
    ldr     r8, [sp, #BLOCK]
    add     r9, r9, r9, lsl #1
    add     r9, r8, r9, lsl #5
    SET_ENTRY r9
#else
    str     r9, [sp, #INDEX]
#endif
.endm

/* r0 = one word of the chosen entry. The row at r12 has that word's polynomial (see em4_tables.h),
 * whose variables are the index's low bits, in r8, r9 and r10. For 3 teeth it is
 * (c0 + c1 r8) + (c2 + c3 r8) r9. */
.macro SELECT_WORD teeth
    .if \teeth == 1
    ldr     r0, [r12], #4
    .elseif \teeth == 2
    ldm     r12!, {r0, r1}
    .elseif \teeth == 3
    ldm     r12!, {r0-r3}
    .else
    ldm     r12!, {r0-r7}
    mla     r6, r7, r8, r6
    mla     r4, r5, r8, r4
    .endif
    .if \teeth > 2
    mla     r2, r3, r8, r2
    .endif
    .if \teeth > 3
    mla     r4, r6, r9, r4
    .endif
    .if \teeth > 1
    mla     r0, r1, r8, r0
    .endif
    .if \teeth > 2
    mla     r0, r2, r9, r0
    .endif
    .if \teeth > 3
    mla     r0, r4, r10, r0
    .endif
.endm

/* For scanned lookup, copies the chosen entry to the output, and reads the whole block to do so.
 * A block of more than eight entries is stored in groups of eight. Each group overwrites the copy
 * while its first index is at most the chosen one, so the right group is the last to do so.
 *
 * The 24 rows are a loop, as fetching unrolled code would compete with the table for the flash. */
.macro LOOK_UP teeth, rows_per_pass
#if !ED25519M4_INDEXED_LOOKUP
    ldr     r10, [sp, #INDEX]
    ldr     r12, [sp, #BLOCK]
    ldr     r11, [sp, #OUT]
    and     r8, r10, #1
    ubfx    r9, r10, #1, #1
    ubfx    r10, r10, #2, #1
    .if \teeth > 4
    movs    r0, #0
    str     r0, [sp, #LINK]             /* the group's first index */
2:  ldr     r1, [sp, #INDEX]
    subs    r1, r1, r0
    mvn     r1, r1, asr #31
    uadd8   r1, r1, r1                  /* sets the GE flags from that mask, for SEL */
    .endif
    add     lr, r11, #AFFINE_BYTES
#if ED25519M4_COMPACT
    .p2align 2                          /* a pass is so short that this saves a seventh of it */
#endif
1:  .rept   \rows_per_pass
    SELECT_WORD \teeth
    .if \teeth > 4
    ldr     r1, [r11]
    sel     r0, r0, r1
    .endif
    str     r0, [r11], #4
    .endr
    cmp     r11, lr
    bne     1b
    .if \teeth > 4
    sub     r11, r11, #AFFINE_BYTES
    ldr     r0, [sp, #LINK]
    adds    r0, #8
    str     r0, [sp, #LINK]
    lsrs    r1, r0, #\teeth - 1
    beq     2b
    .endif
    ALIGN
#endif
.endm

#if ED25519M4_COMPACT
#define ROWS_PER_PASS 1
#else
#define ROWS_PER_PASS 8
#endif

/* The tally of kernels.h, from the entry and the sign that the addition uses. It runs
 * halfway through, so no jump can leave the old point standing with the addition counted. */
.macro TALLY_ADDITION
    ldr     r0, [sp, #ENTRY_SUM]
    ldr     r1, [sp, #TALLY]
    ldr     r2, [sp, #SIGN]
    ldr     r0, [r0]
    add     r1, r1, r1, lsl #1          /* times EM4_TALLY_FACTOR */
    eor.w   r0, r0, r2
    adds    r0, r0, r1
    str     r0, [sp, #TALLY]
.endm

.macro RANDOMIZE_G
#if ED25519M4_COMPACT
    /* Compact code stores through r8, which still points to C. If a glitch skipped both the
     * multiplication and the setting of r8, g would replace C. With 0 there, it crashes instead. */
    mov     r8, #0
#endif
    LOAD    SLOT_G
    MULTIPLY_BY_MEMBER LAMBDA
    STORE   SLOT_G
.endm

/* Defines the kernel `name` for one shape. It is the loop
 *
 *     for each column, from spacing - 1 down to 0:
 *         for each block, from 0 up: add the entry that its teeth choose     (the label _add)
 *         unless the column is 0: double                                     (the label _next)
 *
 * Each addition starts with POSITION in r10: that is block * teeth * spacing + column. With
 * `from_identity` 0, the first entry becomes the point without an addition. `protected` adds the
 * tally and the randomization of em4_point_comb_protected. */
.macro COMB name, blocks, teeth, spacing, from_identity, protected
    .set    .Lframe, FRAME + 32 * \protected
    .set    .Lrandomized, \protected * ED25519M4_RANDOMIZATION
    .set    .Lblock_bytes, AFFINE_BYTES << (\teeth - 1)
BEGIN \name
    ENTER   .Lframe
    str     r1, [sp, #BLOCK]
    str     r2, [sp, #DIGITS]
    .if .Lrandomized
    str     r3, [sp, #LAMBDA]
    .endif
#if ED25519M4_INDEXED_LOOKUP
    str     r0, [sp, #OUT]
#else
    SET_ENTRY r0
#endif
    .if ED25519M4_COMPACT && !\protected
    movs    r1, #0
    add     r2, sp, #SLOT_G
    add     r3, sp, #SLOT_F
    add     r0, sp, #ENTRY_Z2
    stm     r0!, {r1-r3}
    .endif
    CONSTANT r10, (\spacing - 1)
    SET_TO_ONE
    STORE   SLOT_F
    STORE   SLOT_G
    .if \protected
    str     r1, [sp, #TALLY]
    .endif
    .if \from_identity
    str     r1, [sp, #SIGN]
    STORE   SLOT_H
    movs    r0, #0
    .else
    READ_COLUMN \teeth, \spacing
    CHOOSE_ENTRY
    str     r11, [sp, #SIGN]
    ALIGN
    LOOK_UP \teeth, 1
    ldr     r11, [sp, #ENTRY_SUM]
    START_FROM_ENTRY
    b       .L\name\()_next
    .endif

    ALIGN_TO_LINE
.L\name\()_add:
    READ_COLUMN \teeth, \spacing
    CHOOSE_ENTRY
    .if \protected
    bl      em4_comb_set_sign
    .else
    SET_SIGN
    .endif
    .if .Lrandomized
    MULTIPLY_BY_MEMBER LAMBDA
    .endif
    BEGIN_ADDITION
    LOOK_UP \teeth, ROWS_PER_PASS
    .if ED25519M4_COMPACT && !\protected
    bl      em4_edwards_add
    .else
    MAKE_C
    .if \protected
    FORGET_RETURN                       /* or the first C could become Z, and its entry be lost */
    .endif
    .if .Lrandomized
    RANDOMIZE_G                         /* nothing has used g yet, and the accumulator is free */
    .endif
    .if \protected
    MAKE_POINT affine, 0, TALLY_ADDITION
    .else
    MAKE_POINT affine
    .endif
    .endif

.L\name\()_next:
    ldrd    r10, r11, [sp, #POSITION]
    .if \blocks > 1
    ADVANCE add, r10, (\teeth * \spacing)
    ADVANCE add, r11, .Lblock_bytes
    str     r11, [sp, #BLOCK]
    .if \blocks * \teeth * \spacing <= 256
    cmp     r10, #\blocks * \teeth * \spacing
    .else
    subw    r8, r10, #\blocks * \teeth * \spacing
    cmp     r8, #0
    .endif
    W(blt)  .L\name\()_add
    ADVANCE sub, r10, (\blocks * \teeth * \spacing)
    ADVANCE sub, r11, (\blocks * .Lblock_bytes)
    str     r11, [sp, #BLOCK]
    .endif
    subs    r10, r10, #1                /* the next column */
    W(bmi)  .L\name\()_done
    str     r10, [sp, #POSITION]
    .if \protected
    bl      em4_comb_double
    .else
    bl      em4_edwards_double
    .endif
    ldr     r10, [sp, #POSITION]
    b       .L\name\()_add

.L\name\()_done:
    STORE_WITH_TRUE_SIGN OUT
    .if \protected
    ldr     r0, [sp, #TALLY]
    ldr     r1, [sp, #SIGN]             /* 0, unless the last change of sign was skipped */
    adds    r0, r0, r1
    .endif
    WIPE_AND_LEAVE .Lframe
    .if \protected
    TRAPS
    .endif
END \name
.endm

#if !COMB_IN_PAIRS
COMB em4_point_comb, ED25519M4_COMB_BLOCKS, ED25519M4_COMB_TEETH, ED25519M4_COMB_SPACING, \
    ED25519M4_COMPACT, 0
#endif

/* Doubles the point, and counts that in the tally. A call that is skipped or repeated leaves a
 * valid point, so the count is made here, where it shares the call's fate. It lies just before the
 * kernel: if its branch is skipped, the core runs on into that, with no valid arguments. A skip
 * that ran into it from whatever lies before would double without a count. */
    SECTION_OF em4_point_comb_protected
    TRAPS
LABEL em4_comb_double
    ldr     r9, [sp, #TALLY]
    add     r9, r9, #1
    str     r9, [sp, #TALLY]
    b.w     em4_edwards_double
END em4_comb_double

COMB em4_point_comb_protected, EM4_PROTECTED_BLOCKS, EM4_PROTECTED_TEETH, EM4_PROTECTED_SPACING, \
    1, 1

#endif
