/* The arithmetic of portable/limbs.h on eight whole words, for Thumb-2 with no long multiply.
 *
 * Every value is from 0 to 2p, like an em4_fe. "The result" below is the number that a routine
 * builds up in r0 to r7, with what lies above 2^256 in TOP. OPEN_LIMBS saves the `out` pointer and
 * the caller's registers, and FINISH stores the result there and returns.
 *
 * A product splits each factor into halves of 128 bits, a = a0 + 2^128 a1, and by Karatsuba's
 * method needs only three "half products", which products.S computes.
 */
#include "../kernels.h"

#if EM4_LIMBS_FROM == EM4_ARMV7M
#include "../armv7em/common.inc"
#include "../portable/limbs_unchecked.h"

#define TOP r11

/* The frame of a product ab. The operands of its three half products lie below the frame, and are
 * popped in turn. */
#define LOW 0      /* a0 b0 */
#define HIGH 32    /* a1 b1 */
#define NEGATE 64  /* all ones if the third half product is to be subtracted, and else zero */
#define FRAME 72

.macro OPEN_LIMBS
    push    {r0, r4-r11, lr}
    PUSHED  others=1
.endm

/* Moves the registers to or from the words at sp + offset. A run of single loads is as fast as an
 * LDM and needs no base register, and a run of stores is faster than an STM. */
.macro TRANSFER_WORDS instruction, offset, word, others:vararg
    \instruction \word, [sp, #\offset]
    .ifnb   \others
    TRANSFER_WORDS \instruction, (\offset + 4), \others
    .endif
.endm

#define LOAD TRANSFER_WORDS W(ldr),
#define STORE TRANSFER_WORDS W(str),

/* (w0, w1, w2, w3) op= (r8, r9, r10, r12), by `first` for the lowest word and `rest` above it. */
.macro CHAIN first, rest, w0, w1, w2, w3
    \first  \w0, \w0, r8
    \rest   \w1, \w1, r9
    \rest   \w2, \w2, r10
    \rest   \w3, \w3, r12
.endm

/* (w0, w1, w2, w3) += the four words at sp + offset. */
.macro ADD_FROM_FRAME first, offset, w0, w1, w2, w3
    LOAD    \offset, r8, r9, r10, r12
    CHAIN   \first, W(adcs), \w0, \w1, \w2, \w3
.endm

/* The result += the eight words at sp + offset. */
.macro ADD_ALL_FROM_FRAME first, offset
    ADD_FROM_FRAME \first, \offset, r0, r1, r2, r3
    ADD_FROM_FRAME W(adcs), (\offset + 16), r4, r5, r6, r7
    adc     TOP, TOP, #0
.endm

/* The result op= the eight words at lr. */
.macro APPLY_OPERAND first, rest
    ldm     lr!, {r8-r10, r12}
    CHAIN   \first, \rest, r0, r1, r2, r3
    ldm     lr, {r8-r10, r12}
    CHAIN   \rest, \rest, r4, r5, r6, r7
.endm

/* The result op= TOP, and is written to `out`. */
.macro FINISH first, rest
    \first  r0, r0, TOP
    ldr     r8, [sp], #4
    .cfi_adjust_cfa_offset -4
    .irp    word, r1, r2, r3, r4, r5, r6, r7
    \rest   \word, \word, #0
    .endr
    stm     r8, {r0-r7}
    pop     {r4-r11, pc}
.endm

/* Multiplies the number in `word` and `others` by r8, which is below 2^16, taking 16 bits at a time
 * so that each product fits a register. The answer lands one register earlier in the list: the
 * lowest word in `into`, the next in `word`, and so on. The carry comes in through the top half of
 * `into`, and goes out through that of the last register. Clobbers r9. */
.macro SCALE_WORDS into, word, others:vararg
    uxth    r9, \word
    mul     r9, r9, r8
    W(lsr)  \word, \word, #16
    mul     \word, \word, r8
    add     \into, r9, \into, lsr #16
    add     \word, \word, \into, lsr #16
    bfi     \into, \word, #16, #16
    .ifnb   \others
    SCALE_WORDS \word, \others
    .endif
.endm

/* The result becomes the number in r1 to r7 and r10, times r8. */
.macro SCALE_NUMBER
    W(mov)  r0, #0
    SCALE_WORDS r0, r1, r2, r3, r4, r5, r6, r7, r10
    lsr     TOP, r10, #16
.endm

/* Stores |x0 - x1| at sp + offset, for x0 in r4 to r7 and x1 in r8 to r10 and r12. `sign` becomes
 * all ones if x0 is the smaller, and else zero. */
.macro STORE_DISTANCE offset, sign
    CHAIN   W(subs), W(sbcs), r4, r5, r6, r7
    W(sbc)  \sign, \sign, \sign
    .irp    word, r4, r5, r6, r7
    eor     \word, \word, \sign
    .endr
    W(subs) r4, r4, \sign
    .irp    word, r5, r6, r7
    W(sbcs) \word, \word, \sign
    .endr
    STORE   \offset, r4, r5, r6, r7
.endm

/* Lays out x0, x1 and |x0 - x1| of the value at `source`, from sp + offset and `stride` apart. For
 * a product ab, two of these leave the operands of each half product side by side:
 *
 *     sp ->  a0, b0    a1, b1    |a0 - a1|, |b0 - b1|    the frame */
.macro SPLIT source, offset, stride, sign
    ldm     \source, {r4-r10, r12}
    STORE   \offset, r4, r5, r6, r7
    STORE   (\offset + \stride), r8, r9, r10, r12
    STORE_DISTANCE (\offset + 2 * \stride), \sign
.endm

/* Fills LOW and HIGH, and leaves the third half product as the result. */
.macro HALF_PRODUCTS routine, stride
    bl      \routine
    STORE   (3 * \stride + LOW), r0, r1, r2, r3, r4, r5, r6, r7
    W(add)  sp, sp, #\stride
    .cfi_adjust_cfa_offset -\stride
    bl      \routine
    STORE   (2 * \stride + HIGH), r0, r1, r2, r3, r4, r5, r6, r7
    W(add)  sp, sp, #\stride
    .cfi_adjust_cfa_offset -\stride
    bl      \routine
    W(add)  sp, sp, #\stride
    .cfi_adjust_cfa_offset -\stride
.endm

/* Limbs and words are the same thing here. */
BEGIN em4_limbs_load
LABEL em4_limbs_store
    .rept   2
    ldm     r1!, {r2, r3, r12}
    stm     r0!, {r2, r3, r12}
    .endr
    ldm     r1, {r2, r3}
    stm     r0, {r2, r3}
    bx      lr
END em4_limbs_load

BEGIN em4_limbs_add
    OPEN_LIMBS
    W(mov)  lr, r2
    ldm     r1, {r0-r7}
    APPLY_OPERAND W(adds), W(adcs)
    mov     TOP, #0
    adc     TOP, TOP, #0
    b.w     em4_limbs_fold
END em4_limbs_add

/* A negative difference gains 2p, which is 2^256 - 38. */
BEGIN em4_limbs_sub
    OPEN_LIMBS
    W(mov)  lr, r2
    ldm     r1, {r0-r7}
    APPLY_OPERAND W(subs), W(sbcs)
    sbc     TOP, r0, r0
    and     TOP, TOP, #38
    FINISH  W(subs), sbcs
END em4_limbs_sub

/* For a factor 2m + n, where n is a bit: 2 (ma) + na. */
BEGIN em4_limbs_scale
    OPEN_LIMBS
    lsr     r8, r2, #1
    sbfx    r12, r2, #0, #1
    W(mov)  lr, r1
    ldm     lr, {r1-r7, r10}
    SCALE_NUMBER
    W(adds) r0, r0, r0
    .irp    word, r1, r2, r3, r4, r5, r6, r7, TOP
    W(adcs) \word, \word, \word
    .endr
    /* The last doubling cleared the carry. */
    .irp    word, r0, r1, r2, r3, r4, r5, r6, r7
    ldr     r8, [lr], #4
    and     r8, r8, r12
    W(adcs) \word, \word, r8
    .endr
    adc     TOP, TOP, #0
    b.w     em4_limbs_fold
END em4_limbs_scale

BEGIN em4_limbs_square
    OPEN_LIMBS
    W(sub)  sp, sp, #FRAME + 3 * 16
    .cfi_adjust_cfa_offset FRAME + 3 * 16
    SPLIT   r1, 0, 16, r1
    HALF_PRODUCTS em4_half_square, 16
    mov     TOP, #-1
    b.w     em4_limbs_combine
END em4_limbs_square

/* Karatsuba's method with differences: a0 b1 + a1 b0 = LOW + HIGH - (a0 - a1)(b0 - b1). */
BEGIN em4_limbs_mul
    OPEN_LIMBS
    W(sub)  sp, sp, #FRAME + 3 * 32
    .cfi_adjust_cfa_offset FRAME + 3 * 32
    SPLIT   r1, 0, 32, r1
    SPLIT   r2, 16, 32, r2
    W(eor)  r1, r1, r2
    W(mvn)  r1, r1
    W(str)  r1, [sp, #3 * 32 + NEGATE]
    HALF_PRODUCTS em4_half_product, 32
    ldr     TOP, [sp, #NEGATE]

/* A squaring joins here. TOP holds NEGATE, and the result is the third half product. First it
 * becomes the middle term a0 b1 + a1 b0, whose bit 256 is left in TOP. */
LABEL em4_limbs_combine
    .irp    word, r0, r1, r2, r3, r4, r5, r6, r7
    eor     \word, \word, TOP
    .endr
    cmn     TOP, TOP                    /* a carry if negating: -x is the complement plus 1 */
    ADD_ALL_FROM_FRAME W(adcs), LOW
    ADD_ALL_FROM_FRAME W(adds), HIGH

    /* LOW becomes the low half of the whole product, and r1 to r7 and r10 its high half. */
    ADD_FROM_FRAME W(adds), (LOW + 16), r0, r1, r2, r3
    STORE   (LOW + 16), r0, r1, r2, r3
    LOAD    HIGH, r1, r2, r3, r8, r9, r12, lr, r10
    W(adcs) r1, r1, r4
    W(adcs) r2, r2, r5
    W(adcs) r3, r3, r6
    adcs    r4, r8, r7
    adcs    r5, r9, TOP
    adcs    r6, r12, #0
    adcs    r7, lr, #0
    adc     r10, r10, #0

    /* 2^256 is 38 mod p. */
    mov     r8, #38
    SCALE_NUMBER
    ADD_ALL_FROM_FRAME W(adds), LOW
    W(add)  sp, sp, #FRAME
    .cfi_adjust_cfa_offset -FRAME

/* Reduces the result: as 2^255 = 19 mod p, the part from bit 255 up is taken off, and 19 times it
 * is added. A TOP below 2^17 leaves less than 2^255 + 2^23, which is in range. */
LABEL em4_limbs_fold
    W(lsls) r8, r7, #1
    adc     r8, TOP, TOP
    bic     r7, r7, #0x80000000
    add     TOP, r8, r8, lsl #1
    add     TOP, TOP, r8, lsl #4
    FINISH  W(adds), adcs
END em4_limbs_mul

#endif
