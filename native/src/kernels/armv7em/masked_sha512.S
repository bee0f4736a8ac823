/* em4_sha512_masked: SHA-512 of a 32-byte seed, with every secret word in two shares.
 *
 * sha512_blocks.S names the steps, and curve/README.md argues that no value or pair of neighbouring
 * values depends on the seed. masking.inc says why the order of the instructions matters.
 *
 * A stored word is a "record" of four registers: the word xor a mask, low half first, and then the
 * mask. Rotations and xors work on each share alone. The terms of a sum are added to SUM, which
 * starts from a random rho, and the result is turned into a record again.
 *
 * Three masks serve all records. The words that a round makes get the mask of g, which is three
 * rounds old, so e, f and g always have three different masks, and so have a, b and c.
 */
#include "../unchecked.h"

#if EM4_MASKING_FROM == EM4_ARMV7EM
#include "common.inc"
#include "masking.inc"

#define RECORD 16

/* The frame. The records are never moved. The schedule is a ring, with W[t] at place t mod 16.
 * h, g, f and e are four records in a row from WINDOW, which slides up by one in each round, and
 * d, c, b and a lie 8 records above them. A new record is stored after the row and at its start,
 * so that WINDOW can fall back after every four rounds. */
#define SCHEDULE 0
#define STATE 256
#define RHO 512
#define MINUS_RHO 520
#define SPILL 528   /* T1 + rho, or the mask of a word of the digest */
#define PLACE 536   /* t, times RECORD */
#define DIGEST 540
#define INITIAL 544
#define FRAME 576
#define CONSTANTS (FRAME + SAVED_BYTES) /* the fifth argument */

#define WINDOW r12
#define H (0 * RECORD)
#define G (1 * RECORD)
#define F (2 * RECORD)
#define E (3 * RECORD)
#define NEW (4 * RECORD)
#define UPPER (8 * RECORD)
#define MASK 8 /* within a record */

#define SUM_LOW r8
#define SUM_HIGH r9

/* Each step does the low half and then the high half. Their masks are independent, so whatever
 * follows the one on a bus is safe beside it. */
.macro WIDE low_operation, high_operation, out_low, out_high, a_low, a_high, b_low, b_high
    \low_operation\().w \out_low, \a_low, \b_low
    \high_operation\().w \out_high, \a_high, \b_high
.endm

/* SUM += the word of the record in r0 to r3, by Goubin's conversion. For the masked word x' and the
 * mask m, let F(y) = (x' ^ y) - y. F is affine over xor, so the word minus m, which is F(m), equals
 * F(gamma) ^ F(0) ^ F(gamma ^ m). GAMMA and DELTA are the halves of gamma. */
.macro ADD_RECORD
    WIDE    eor, eor, r4, r5, r0, r1, GAMMA, DELTA
    WIDE    subs, sbc, r4, r5, r4, r5, GAMMA, DELTA
    WIDE    eor, eor, r4, r5, r4, r5, r0, r1
    WIDE    eor, eor, r6, r7, r2, r3, GAMMA, DELTA
    WIDE    eor, eor, r0, r1, r0, r1, r6, r7
    WIDE    subs, sbc, r6, r7, r0, r1, r6, r7
    WIDE    eor, eor, r4, r5, r4, r5, r6, r7
    WIDE    adds, adc, SUM_LOW, SUM_HIGH, SUM_LOW, SUM_HIGH, r4, r5
    WIDE    adds, adc, SUM_LOW, SUM_HIGH, SUM_LOW, SUM_HIGH, r2, r3
.endm

/* Loads SUM, and clears it first. The old and the new value are masked by the same rho, so the one
 * must not replace the other directly. */
.macro LOAD_SUM offset
    mov.w   SUM_LOW, #0
    mov.w   SUM_HIGH, #0
    ldrd    SUM_LOW, SUM_HIGH, [sp, #\offset]
.endm

/* out ^= (low, high) >> bits, for one half of the result; with `rotates`, the lost bits come back. */
.macro XOR_SHIFTED out, own, other, bits, rotates=1, is_first=0
    .if \bits >= 32
    XOR_SHIFTED \out, \other, \own, (\bits - 32), 1, \is_first
    .else
    .if \is_first
    lsr.w   \out, \own, #\bits
    .else
    eor     \out, \out, \own, lsr #\bits
    .endif
    .if \rotates
    eor     \out, \out, \other, lsl #32 - \bits
    .endif
    .endif
.endm

.macro SIGMA_HALF out, own, other, first, second, third, rotates
    XOR_SHIFTED \out, \own, \other, \first, 1, 1
    XOR_SHIFTED \out, \own, \other, \second
    XOR_SHIFTED \out, \own, \other, \third, \rotates
.endm

/* SUM += a sigma function of the record in r4 to r7. Its third term is a rotation or a shift. */
.macro ADD_SIGMA first, second, third, rotates
    SIGMA_HALF r0, r4, r5, \first, \second, \third, 1
    SIGMA_HALF r1, r5, r4, \first, \second, \third, \rotates
    SIGMA_HALF r2, r6, r7, \first, \second, \third, 1
    SIGMA_HALF r3, r7, r6, \first, \second, \third, \rotates
    ADD_RECORD
.endm

/* One half of Ch(x, y, z), which has y's bits where x has a 1, and z's elsewhere. Each share of the
 * result chooses between the same shares of y and z. Maj(a, b, c) is Ch(a ^ b, c, b).
 *
 * Each bit of a share of the result has the mask of y or that of z, so neither of those masks may
 * be its neighbour. They are loaded and joined first, and then only their xor is used. */
.macro CHOOSE_HALF masked, mask, x, y, z, is_majority
    ldr     \mask, [WINDOW, #\z + MASK]
    ldr     r5, [WINDOW, #\x + MASK]
    ldr     lr, [WINDOW, #\y + MASK]
    eor.w   lr, lr, \mask
    .if \is_majority
    eor.w   r5, r5, \mask
    .endif
    ldr     \masked, [WINDOW, #\z]
    ldr     r4, [WINDOW, #\x]
    ldr     r6, [WINDOW, #\y]
    .if \is_majority
    eor.w   r4, \masked, r4
    .endif
    eor.w   r6, \masked, r6
    and.w   r7, r4, r6
    eor.w   \masked, \masked, r7
    and.w   r6, r5, r6
    eor.w   \masked, \masked, r6
    and.w   r5, lr, r5
    eor.w   \mask, \mask, r5
    and.w   r4, r4, lr
    eor.w   \mask, \mask, r4
.endm

/* This uses all three masks, so no register may keep a value under one of them. */
.macro ADD_CHOICE x, y, z, is_majority
    CLEAR   r4, r5, r6, r7
    CHOOSE_HALF r0, r2, \x, \y, \z, \is_majority
    CHOOSE_HALF r1, r3, (\x + 4), (\y + 4), (\z + 4), \is_majority
    ADD_RECORD
.endm

/* r4 = the address of W[t - age]. */
.macro FIND_WORD age
    ldr.w   r4, [sp, #PLACE]
    .if \age % 16
    sub.w   r4, r4, #RECORD * \age
    .endif
    and     r4, r4, #15 * RECORD
    add.w   r4, sp, r4
.endm

.macro LOAD_STATE first, second, third, fourth, offset
    ldrd    \first, \second, [WINDOW, #\offset]
    ldrd    \third, \fourth, [WINDOW, #\offset + MASK]
.endm

.macro ADD_STATE offset
    LOAD_STATE r0, r1, r2, r3, \offset
    ADD_RECORD
.endm

/* The record of SUM, under g's mask, becomes the new e if `chain` is 0, or the new a if it is
 * UPPER. */
.macro MAKE_STATE chain
    add     r3, WINDOW, #G + MASK
    bl      .Lsum_to_record
    .irp    place, NEW, H
    strd    r0, r1, [WINDOW, #\chain + \place]
    strd    r2, r3, [WINDOW, #\chain + \place + MASK]
    .endr
.endm

BEGIN em4_sha512_masked
    ENTER   FRAME
    strd    r0, r3, [sp, #DIGEST]
    add     WINDOW, sp, #STATE

    /* a to h are the initial value under the three masks. */
    .irp    age, 0, 1, 2, 3
    ldrd    r6, r7, [r2, #8 * (\age % 3)]
    .irp    is_lower, 0, 1
    ldrd    r4, r5, [r3, #8 * \age + 32 * \is_lower]
    eors    r4, r6
    eors    r5, r7
    add     r0, WINDOW, #E - RECORD * \age + UPPER * (1 - \is_lower)
    stm     r0, {r4-r7}
    .endr
    .endr
    ldrd    r4, r5, [r2, #24]
    ldrd    GAMMA, DELTA, [r2, #32]
    movs    r0, #0
    subs    r6, r0, r4
    sbc     r7, r0, r5
    strd    r4, r5, [sp, #RHO]
    strd    r6, r7, [sp, #MINUS_RHO]
    str     r0, [sp, #PLACE]

    /* W[0] to W[3] are the seed, whose words are big-endian. */
    mov     r0, sp
    add     r2, r1, #32
    CLEAR   r4, r5, r6, r7
1:  ldrd    r7, r6, [r1, #32]
    ldrd    r5, r4, [r1], #8
    .irp    register, r5, r4, r7, r6
    rev     \register, \register
    .endr
    cmp     r1, r2
    stm     r0!, {r4-r7}
    bne     1b

    /* The others are the padding, which needs no mask: a 1 bit, zeros, and the length, 256. */
    CLEAR   r4, r5, r6, r7
    .rept   12
    stm     r0!, {r4-r7}
    .endr
    mov     r4, #1 << 31
    str     r4, [sp, #SCHEDULE + 4 * RECORD + 4]
    mov     r4, #256
    str     r4, [sp, #SCHEDULE + 15 * RECORD]
    movs    r0, #0

    /* The terms of each sum are in an order that gives neighbours different masks. r0 = PLACE. */
    ALIGN
.Lround:
    LOAD_SUM RHO
    cmp.w   r0, #16 * RECORD
    blo.w   .Loldest_word
    FIND_WORD 2
    ldm.w   r4, {r4-r7}
    ADD_SIGMA 19, 61, 6, 0
    FIND_WORD 7
    ldm.w   r4, {r0-r3}
    ADD_RECORD
    FIND_WORD 15
    ldm.w   r4, {r4-r7}
    ADD_SIGMA 1, 8, 7, 0
.Loldest_word:
    FIND_WORD 16
    ldm.w   r4, {r0-r3}
    ADD_RECORD
    ldr.w   r4, [sp, #PLACE]
    cmp.w   r4, #16 * RECORD
    blo.w   .Lmix
    add     r3, WINDOW, #G + MASK
    bl      .Lsum_to_record
    FIND_WORD 0
    stm.w   r4, {r0-r3}

.Lmix: /* SUM has W[t], and becomes T1. */
    ldr.w   r4, [sp, #PLACE]
    ldr.w   r5, [sp, #CONSTANTS]
    add     r5, r5, r4, lsr #1
    ldrd    r4, r5, [r5]
    WIDE    adds, adc, SUM_LOW, SUM_HIGH, SUM_LOW, SUM_HIGH, r4, r5
    LOAD_STATE r4, r5, r6, r7, E
    ADD_SIGMA 14, 18, 41, 1
    ADD_CHOICE E, F, G, 0
    ADD_STATE H
    strd    SUM_LOW, SUM_HIGH, [sp, #SPILL]
    ADD_STATE (UPPER + H)
    MAKE_STATE 0

    LOAD_SUM SPILL
    LOAD_STATE r4, r5, r6, r7, (UPPER + E)
    ADD_SIGMA 28, 34, 39, 1
    ADD_CHOICE (UPPER + E), (UPPER + G), (UPPER + F), 1
    MAKE_STATE UPPER

    ldr.w   r0, [sp, #PLACE]
    add.w   r0, r0, #RECORD
    strd    r0, r0, [sp, #SPILL]        /* the next T1 has the same rho as this one */
    str.w   r0, [sp, #PLACE]
    and     WINDOW, r0, #3 * RECORD
    add.w   WINDOW, sp, WINDOW
    add     WINDOW, WINDOW, #STATE
    cmp.w   r0, #80 * RECORD
    bne.w   .Lround

    /* Word i of the digest is word i of the state plus that of the initial value. WINDOW goes from
     * a down to d, and from e down to h. PLACE is now 8i. */
    add     WINDOW, WINDOW, #UPPER + E
    movs    r0, #0
2:  str     r0, [sp, #PLACE]
    LOAD_SUM RHO
    ADD_STATE 0
    ldrd    r4, r5, [sp, #PLACE]        /* and DIGEST */
    ldr     r7, [sp, #INITIAL]
    add     r7, r4
    ldrd    r6, r7, [r7]
    WIDE    adds, adc, SUM_LOW, SUM_HIGH, SUM_LOW, SUM_HIGH, r6, r7
    ldrd    r6, r7, [r5, #32]
    rev     r6, r6
    rev     r7, r7
    strd    r7, r6, [sp, #SPILL]
    add     r3, sp, #SPILL
    bl      .Lsum_to_record
    ldrd    r4, r5, [sp, #PLACE]
    rev     r0, r0
    rev     r1, r1
    strd    r1, r0, [r5], #8
    sub     WINDOW, WINDOW, #RECORD
    add     r0, r4, #8
    cmp     r0, #32
    bne     3f
    sub     WINDOW, WINDOW, #UPPER - 4 * RECORD
    adds    r5, #32                     /* over the first half's mask */
3:  str     r5, [sp, #DIGEST]
    cmp     r0, #64
    bne     2b
    CLEAR   r2, r3
    WIPE_AND_LEAVE FRAME

/* r0 to r3 = the record of the word in SUM, under the mask that r3 points to. Keeps SUM. */
    ALIGN
.Lsum_to_record:
    mov.w   r1, #0                      /* it has a word under DELTA */
    ldr.w   ADDEND, [sp, #MINUS_RHO]
    FIND_CARRIES r1, SUM_LOW
    ldr.w   BASE, [r3]
    MASKED_SUM r0, BASE, r1, SUM_LOW
    ldr.w   ADDEND, [sp, #MINUS_RHO + 4]
    FIND_CARRIES r2, SUM_HIGH, r1
    ldr.w   BASE, [r3, #4]
    MASKED_SUM r1, BASE, r2, SUM_HIGH, r1
    ldrd    r2, r3, [r3]
    bx      lr
END em4_sha512_masked

#endif
