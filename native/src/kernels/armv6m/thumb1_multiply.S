/* The product and the square of portable/limbs.h, on eight whole words.
 *
 * As in thumb1_products.S, but with B = 2^128, Karatsuba's method leaves three "half products": L
 * of the lower halves, H of the upper ones, and M of the halves' distances. Each has two halves in
 * turn, such as L = L0 + B L1. With T = L1 + H0, the whole product is
 *
 *     L0 + B (T + L0 -+ M0) + B^2 (T + H1 -+ M1) + B^3 H1.
 *
 * Call those four quarters L0, Q1, Q2 and H1. As B^2 is 38 mod p, the result is
 *
 *     (L0 + 38 Q2) + B (Q1 + 38 H1).
 *
 * Its top word is taken first, and what lies from bit 255 up goes to the bottom, times 19. One pass
 * from there then leaves less than 2^255 + 2^248, which is in range.
 */
#include "../kernels.h"

#if EM4_LIMBS_FROM == EM4_ARMV6M
#include "../portable/limbs_unchecked.h"
#include "common.inc"

/* The frame grows from the arguments down, and ends as this. */
#define Q1 0
#define T 16
#define L0 32
#define L1 48
#define M0 64
#define M1 80
#define SIGN 96 /* all ones if M is to be added */
#define OUT 100
#define A 104
#define B 108
#define FRAME 112

/* (w0 .. w3) becomes its distance from (mask, v1, v2, v3). `mask` becomes all ones if that other
 * number was the larger. */
.macro DISTANCE_128 w0, w1, w2, w3, mask, v1, v2, v3
    CHAIN   subs, sbcs, \w0, \w1, \w2, \w3, \mask, \v1, \v2, \v3
    MASK_FROM_FLAG \mask
    NEGATE_IF \mask, \w0, \w1, \w2, \w3
.endm

.macro PUSH_HALF_PRODUCT
    PUSH_WORDS r0, r1, r2, r3, r4, r5, r6, r7
.endm

/* Loads four words from sp + offset. */
.macro LOAD_QUARTER offset, w0, w1, w2, w3
    add     \w3, sp, #\offset
    ldm     \w3, {\w0, \w1, \w2, \w3}
.endm

/* The registers of the reduction. */
#define ZERO_WORD r4
#define CARRY r5
#define SPARE r6
#define FACTOR r7

/* (CARRY, word) = 38 word + CARRY, for each word in turn. */
.macro TIMES_38 words:vararg
    .irp    word, \words
    lsrs    SPARE, \word, #16
    uxth    \word, \word
    muls    SPARE, FACTOR
    muls    \word, FACTOR
    adds    \word, CARRY
    lsrs    CARRY, SPARE, #16
    lsls    SPARE, #16
    adds    \word, SPARE
    adcs    CARRY, ZERO_WORD
    .endr
.endm

/* Adds the words from sp + offset on. */
.macro ADD_FROM_FRAME add, offset, word, others:vararg
    ldr     SPARE, [sp, #\offset]
    \add    \word, SPARE
    .ifnb   \others
    ADD_FROM_FRAME adcs, (\offset + 4), \others
    .endif
.endm

BEGIN em4_limbs_square
#if ED25519M4_COMPACT
    movs    r2, r1
#else
    SAVE_REGISTERS
    PUSH_WORDS r0, r1, r2
    ldm     r1, {r0-r7}
    DISTANCE_128 r0, r1, r2, r3, r4, r5, r6, r7
    movs    r4, #0
    PUSH_WORDS r4
    bl      em4_half_square
    PUSH_HALF_PRODUCT
    ldr     r3, [sp, #A - M0]
    ldm     r3, {r0-r3}
    bl      em4_half_square
    PUSH_HALF_PRODUCT
    ldr     r3, [sp, #A - L0]
    adds    r3, #16
    ldm     r3, {r0-r3}
    bl      em4_half_square
    b       .Ljoin
#endif
END em4_limbs_square

LABEL em4_limbs_mul
    SAVE_REGISTERS
    PUSH_WORDS r0, r1, r2
    mov     lr, r2
    ldm     r1, {r0-r7}
    DISTANCE_128 r0, r1, r2, r3, r4, r5, r6, r7
    mov     r8, r0
    mov     r10, r1
    mov     r11, r2
    mov     r12, r3
    mov     r1, lr
    mov     lr, r4
    ldm     r1!, {r2, r3, r6, r7}
    ldm     r1, {r0, r1, r4, r5}
    DISTANCE_128 r2, r3, r6, r7, r0, r1, r4, r5
    mov     r1, lr
    eors    r0, r1
    PUSH_WORDS r0
    mov     r0, r8
    mov     r1, r10
    mov     r4, r11
    mov     r5, r12
    bl      em4_half_product
    PUSH_HALF_PRODUCT
    ldr     r5, [sp, #A - M0]
    ldr     r7, [sp, #B - M0]
    ldm     r5, {r0, r1, r4, r5}
    ldm     r7, {r2, r3, r6, r7}
    bl      em4_half_product
    PUSH_HALF_PRODUCT
    ldr     r5, [sp, #A - L0]
    ldr     r7, [sp, #B - L0]
    adds    r5, #16
    adds    r7, #16
    ldm     r5, {r0, r1, r4, r5}
    ldm     r7, {r2, r3, r6, r7}
    bl      em4_half_product

/* H is in r0 to r7. From here on, H1 waits in r8, r10, r11 and r12. */
.Ljoin:
    mov     r8, r4
    mov     r10, r5
    mov     r11, r6
    mov     r12, r7

    /* T, whose carry is worth B^2 + B^3. It waits in lr. */
    LOAD_QUARTER (L1 - L0), r4, r5, r6, r7
    CHAIN   adds, adcs, r0, r1, r2, r3, r4, r5, r6, r7
    PUSH_WORDS r0, r1, r2, r3
    movs    r4, #0
    adcs    r4, r4
    mov     lr, r4

    /* Q1. Its carry and its borrow go on into Q2, by way of r4 and r5. */
    LOAD_QUARTER (L0 - T), r4, r5, r6, r7
    CHAIN   adds, adcs, r0, r1, r2, r3, r4, r5, r6, r7
    MASK_FROM_FLAG r4
    ldr     r6, [sp, #SIGN - T]
    FLAG_FROM_MASK r6, r7
    SUBTRACT_OR_ADD (M0 - T), r6, r7, r0, r1, r2, r3
    MASK_FROM_FLAG r5
    PUSH_WORDS r0, r1, r2, r3

    /* Q2, and in r4 all that is worth B^3. That is 0 to 3, as no part of a product is negative. */
    LOAD_QUARTER T, r0, r1, r2, r3
    FLAG_FROM_MASK r4, r7
    mov     r4, r8
    adcs    r0, r4
    mov     r4, r10
    adcs    r1, r4
    mov     r4, r11
    adcs    r2, r4
    mov     r4, r12
    adcs    r3, r4
    mov     r4, lr
    movs    r7, #0
    adcs    r4, r7
    FLAG_FROM_MASK r5, r7
    SUBTRACT_OR_ADD M1, r6, r7, r0, r1, r2, r3
    sbcs    r4, r6
    movs    FACTOR, #38
    muls    r4, FACTOR
    mov     r5, lr
    mov     lr, r4

    /* The top word is r6 + 2^16 r5, where T's carry joins it. Its low 31 bits wait in r12. */
    lsls    r5, #16
    ldr     r6, [sp, #Q1 + 12]
    lsrs    r4, r6, #16
    adds    r5, r4
    uxth    r6, r6
    mov     r4, r12
    lsrs    r4, #16
    muls    r4, FACTOR
    adds    r5, r4
    mov     r4, r12
    uxth    r4, r4
    muls    r4, FACTOR
    adds    r6, r4
    lsls    r4, r5, #17
    lsrs    r4, #1
    adds    r6, r4
    mov     r12, r6
    lsrs    CARRY, r5, #15
    movs    r4, #19
    muls    CARRY, r4

    movs    ZERO_WORD, #0
    TIMES_38 r0, r1, r2, r3
    ADD_FROM_FRAME adds, L0, r0, r1, r2, r3
    adcs    CARRY, ZERO_WORD
    ldr     SPARE, [sp, #OUT]
    stm     SPARE!, {r0-r3}

    add     CARRY, lr
    mov     r0, r8
    mov     r1, r10
    mov     r2, r11
    mov     r3, SPARE
    TIMES_38 r0, r1, r2
    add     CARRY, r12
    ADD_FROM_FRAME adds, Q1, r0, r1, r2
    adcs    CARRY, ZERO_WORD
    stm     r3!, {r0-r2, CARRY}
    RELEASE FRAME
    RESTORE_AND_RETURN
END em4_limbs_mul

#endif
