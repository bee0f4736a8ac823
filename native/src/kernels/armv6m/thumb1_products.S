/* Products of 128-bit numbers, from MULS alone, which gives only the low 32 bits of a product.
 *
 * Karatsuba's method with differences makes each of three products of 64 bits. For x = x0 + B x1
 * and y = y0 + B y1, with B = 2^64, L = x0 y0 and H = x1 y1,
 *
 *     xy = (L + BH)(1 + B) - B (x0 - x1)(y0 - y1).
 *
 * The last product is taken of the two distances, and their signs say whether to add or subtract.
 *
 * A number of 64 bits has the four 16-bit digits a0 to a3. The product of digits i and j fills a
 * word, and lies at bit 16 (i + j). So those with an even i + j can join a sum of words as they
 * are, in one chain of carries: MULS and MOV leave the carry flag alone. Those with an odd i + j
 * are summed first in the same way, and that sum is shifted once. A product of digits is at most
 * 2^32 - 2^17 + 1, so it can absorb a few carries, or 16 bits more, and not overflow.
 *
 * Both routines return eight words in r0 to r7, and clobber every other register but r9 and sp.
 */
#include "../kernels.h"

#if EM4_LIMBS_FROM == EM4_ARMV6M
#include "common.inc"

/* A product of 64-bit numbers ends in these. */
#define W0 r0
#define W1 r1
#define W2 r6
#define W3 r7

.macro DIGITS low, high, word
    lsrs    \high, \word, #16
    uxth    \low, \word
.endm

.macro PRODUCT to, a, b
    mov     \to, \a
    muls    \to, \b
.endm

/* W0 to W2 move up by that many bits. What leaves the top must have been taken already. */
.macro SHIFT_UP bits, spare
    lsls    W2, #\bits
    lsrs    \spare, W1, #32 - \bits
    orrs    W2, \spare
    lsls    W1, #\bits
    lsrs    \spare, W0, #32 - \bits
    orrs    W1, \spare
    lsls    W0, #\bits
.endm

/* W = (r0, r1) times (r2, r3), in 71 cycles. */
#define A0 r8
#define A1 r10
#define A2 r11
#define A3 r12
#define B0 r2
#define B1 r4
#define B2 r3
#define B3 r5

.macro MULTIPLY_64
    DIGITS  B0, B1, r2
    DIGITS  B2, B3, r3
    DIGITS  W2, W3, r1
    uxth    W1, r0
    lsrs    W0, r0, #16
    mov     A0, W1
    mov     A1, W0
    mov     A2, W2
    mov     A3, W3

    /* The odd sum, from bit 16. Each digit of a is still at hand for its first product. */
    muls    W1, B3
    muls    W0, B2
    muls    W2, B3
    muls    W3, B0
    adds    W1, W0
    movs    W0, #0
    adcs    W2, W0
    adds    W1, W3
    adcs    W2, W0
    PRODUCT W0, A0, B1
    PRODUCT W3, A1, B0
    adds    W0, W3
    PRODUCT W3, A2, B1
    adcs    W1, W3
    PRODUCT W3, A3, B2
    adcs    W2, W3

    /* Its top 17 bits wait in lr, as W3 is the only spare register. */
    movs    W3, #0
    adcs    W3, W3
    lsls    W3, #16
    mov     lr, W3
    lsrs    W3, W2, #16
    add     lr, W3
    SHIFT_UP 16, W3

    /* The even products. The last one of each digit of b takes that digit's place. */
    PRODUCT W3, A0, B0
    adds    W0, W3
    mov     W3, A2
    muls    B0, W3
    adcs    W1, B0
    muls    W3, B2
    adcs    W2, W3
    PRODUCT W3, A3, B3
    mov     r2, lr
    adcs    W3, r2

    mov     r2, A0
    muls    B2, r2
    mov     r2, A1
    muls    B3, r2
    muls    r2, B1
    adds    W1, r2
    adcs    W2, B3
    mov     r2, A3
    muls    B1, r2
    movs    r2, #0
    adcs    W3, r2
    adds    W1, B2
    adcs    W2, B1
    adcs    W3, r2
.endm

/* (low, high) becomes its distance from (other_low, other_high). `other_low` becomes a mask, which
 * is all ones if the other was the larger. */
.macro DISTANCE_64 low, high, other_low, other_high
    subs    \low, \other_low
    sbcs    \high, \other_high
    MASK_FROM_FLAG \other_low
    NEGATE_IF \other_low, \low, \high
.endm

/* With L in r2 to r5 and H in W, r2 to r7 become the upper six words of (L + BH)(1 + B), mod 2^256.
 * Its lower two are those of L. */
.macro JOIN_HALVES
    adds    r4, W0
    adcs    r5, W1
    movs    r0, #0
    adcs    W2, r0
    adcs    W3, r0
    CHAIN   adds, adcs, r2, r3, r4, r5, r4, r5, r6, r7
    adcs    r6, r0
    adcs    r7, r0
.endm

#if ED25519M4_COMPACT
#define MULTIPLY_QUARTERS bl .Lmultiply_64
#else
#define MULTIPLY_QUARTERS MULTIPLY_64
#endif

/* x is in r0, r1, r4 and r5, and y in r2, r3, r6 and r7. So the lower halves of both come first.
 *
 *     sp ->  L    the distances' product    its sign    x0, y0    x1, y1    lr */
BEGIN em4_half_product
    push    {r0-r7, lr}
    .cfi_def_cfa_offset 36
    .cfi_offset lr, -4
    DISTANCE_64 r0, r1, r4, r5
    DISTANCE_64 r2, r3, r6, r7
    eors    r4, r6
    PUSH_WORDS r4
    .irp    next_operands, 20, 52
    MULTIPLY_QUARTERS
    PUSH_WORDS W0, W1, W2, W3
    add     r3, sp, #\next_operands
    ldm     r3, {r0-r3}
    .endr
    MULTIPLY_QUARTERS

    POP_WORDS r2, r3, r4, r5
    mov     r8, r2
    mov     r10, r3
    JOIN_HALVES
    ldr     r0, [sp, #16]
    FLAG_FROM_MASK r0, r1
    SUBTRACT_OR_ADD 0, r0, r1, r2, r3, r4, r5
    sbcs    r6, r0
    sbcs    r7, r0
    mov     r0, r8
    mov     r1, r10
    RELEASE 52
    pop     {pc}

#if ED25519M4_COMPACT
.Lmultiply_64:
    RETURNED
    push    {lr}
    PUSHED  last=3
    MULTIPLY_64
    pop     {pc}
#endif
END em4_half_product

#if !ED25519M4_COMPACT

/* W = (r2, r3) squared, in 44 cycles. Of the high registers it clobbers only lr. A product of two
 * different digits counts twice, so the odd sum moves up by 17 bits. */
#define D0 r2
#define D1 r3
#define D2 r4
#define D3 W3

.macro SQUARE_64
    DIGITS  D2, D3, r3
    DIGITS  D0, D1, r2
    PRODUCT W0, D0, D1
    PRODUCT W1, D0, D3
    PRODUCT r5, D1, D2
    PRODUCT W2, D2, D3
    adds    W1, r5
    movs    r5, #0
    adcs    W2, r5
    lsrs    r5, W2, #15
    mov     lr, r5
    SHIFT_UP 17, r5

    PRODUCT r5, D0, r5
    adds    W0, r5
    muls    D0, D2
    PRODUCT r5, D1, r5
    adcs    W1, r5
    muls    D1, D3
    muls    D2, D2
    adcs    W2, D2
    muls    D3, D3
    mov     r5, lr
    adcs    W3, r5

    /* D0 and D1 are the two even products by now. */
    movs    r5, #0
    .rept   2
    adds    W1, D0
    adcs    W2, D1
    adcs    W3, r5
    .endr
.endm

/* x is in r0 to r3. */
BEGIN em4_half_square
    push    {r0, r1, lr}
    PUSHED  last=3, others=2
    mov     r11, r2
    mov     r12, r3
    DISTANCE_64 r2, r3, r0, r1
    SQUARE_64
    POP_WORDS r2, r3
    PUSH_WORDS W0, W1, W2, W3
    SQUARE_64
    mov     r2, r11
    mov     r3, r12
    mov     r8, W0
    mov     r10, W1
    mov     r11, W2
    mov     r12, W3
    SQUARE_64

    mov     r2, r8
    mov     r3, r10
    mov     r4, r11
    mov     r5, r12
    JOIN_HALVES
    POP_WORDS r0, r1
    subs    r2, r0
    sbcs    r3, r1
    POP_WORDS r0, r1
    sbcs    r4, r0
    sbcs    r5, r1
    movs    r0, #0
    sbcs    r6, r0
    sbcs    r7, r0
    mov     r0, r8
    mov     r1, r10
    pop     {pc}
END em4_half_square

#endif
#endif
