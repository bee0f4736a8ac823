/* The rest of portable/limbs.h on eight whole words: copies, sums, and the product with a small
 * factor. Every value is from 0 to 2p, like an em4_fe. */
#include "../kernels.h"

#if EM4_LIMBS_FROM == EM4_ARMV6M
#include "../portable/limbs_unchecked.h"
#include "common.inc"

/* Limbs and words are the same thing here. */
BEGIN em4_limbs_load
LABEL em4_limbs_store
    .rept   4
    ldm     r1!, {r2, r3}
    stm     r0!, {r2, r3}
    .endr
    bx      lr
END em4_limbs_load

/* r4 to r7 become the next four words at r1, op those at r2 + offset. */
.macro NEXT_FOUR first, rest, offset
    ldm     r1!, {r4-r7}
    ldr     r3, [r2, #\offset]
    \first  r4, r3
    ldr     r3, [r2, #\offset + 4]
    \rest   r5, r3
    ldr     r3, [r2, #\offset + 8]
    \rest   r6, r3
    ldr     r3, [r2, #\offset + 12]
    \rest   r7, r3
.endm

/* Starts a routine with a op b. Words 0 and 1 of that are in r12 and lr, words 2 and 3 on the
 * stack, and the rest in r4 to r7. */
.macro START first, rest
    push    {r4-r7, lr}
    PUSHED  last=7
    NEXT_FOUR \first, \rest, 0
    mov     r12, r4
    mov     lr, r5
    PUSH_WORDS r6, r7
    NEXT_FOUR \rest, \rest, 16
.endm

/* Ends it: `out` becomes that number op r3. */
.macro FINISH first, rest
    mov     r1, r12
    mov     r2, lr
    \first  r1, r3
    movs    r3, #0
    \rest   r2, r3
    stm     r0!, {r1, r2}
    POP_WORDS r1, r2
    .irp    word, r1, r2, r4, r5, r6, r7
    \rest   \word, r3
    .endr
    stm     r0!, {r1, r2, r4-r7}
    pop     {r4-r7, pc}
.endm

/* As 2^255 = 19 mod p, the part of a number from bit 255 up is taken off, and 19 times it is added.
 * This takes it from r3 and r7, the two top words, and leaves what is to be added in r3. */
.macro FOLD_TOP
    adds    r7, r7
    adcs    r3, r3
    lsrs    r7, #1
    movs    r1, #19
    muls    r3, r1
.endm

BEGIN em4_limbs_add
    START   adds, adcs
    movs    r3, #0
    adcs    r3, r3
    FOLD_TOP
    FINISH  adds, adcs
END em4_limbs_add

/* A negative difference gains 2p, which is 2^256 - 38. */
BEGIN em4_limbs_sub
    START   subs, sbcs
    MASK_FROM_FLAG r3
    movs    r1, #38
    ands    r3, r1
    FINISH  subs, sbcs
END em4_limbs_sub

/* For the factor m + 2^16 n, where n is a bit, a word l + 2^16 h gives
 *
 *     lm + 2^16 (hm + ln) + 2^32 hn.
 *
 * The carry from the word below is less than the factor, so lm can absorb it. */
#define M r2
#define N r4
#define CARRY r3

BEGIN em4_limbs_scale
    push    {r4-r7, lr}
    PUSHED  last=7
    movs    r3, #32
    adds    r3, r1
    mov     r12, r3
    lsrs    N, r2, #16
    uxth    M, r2
    movs    CARRY, #0
1:  ldm     r1!, {r7}
    lsrs    r5, r7, #16
    uxth    r7, r7
    movs    r6, r7
    muls    r6, N
    muls    r7, M
    adds    r7, CARRY
    movs    CARRY, r5
    muls    CARRY, N
    muls    r5, M
    adds    r5, r6
    lsrs    r6, r5, #16
    lsls    r5, #16
    adds    r7, r5
    adcs    CARRY, r6
    stm     r0!, {r7}
    cmp     r1, r12
    bne     1b

    FOLD_TOP
    subs    r0, #32
    movs    r1, r0
    ldm     r1!, {r2, r4-r6}
    adds    r2, r3
    movs    r3, #0
    .irp    word, r4, r5, r6
    adcs    \word, r3
    .endr
    stm     r0!, {r2, r4-r6}
    ldm     r1!, {r4-r6}
    .irp    word, r4, r5, r6, r7
    adcs    \word, r3
    .endr
    stm     r0!, {r4-r7}
    pop     {r4-r7, pc}
END em4_limbs_scale

#endif
