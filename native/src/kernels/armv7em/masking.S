/* em4_apply_mask and em4_masked_sum. masking.inc says why the order of the instructions matters. */
#include "../unchecked.h"

#if EM4_MASKING_FROM == EM4_ARMV7EM
#include "common.inc"
#include "masking.inc"

/* Whole words where the core allows it: the weight of a word tells less than those of its bytes. */
#ifdef __ARM_FEATURE_UNALIGNED
#define LOAD ldr
#define STORE str
#define UNIT 4
#else
#define LOAD ldrb
#define STORE strb
#define UNIT 1
#endif

/* Either `in` or `out` is the bare secret, and the other is a share. The power drawn shows the xor
 * of two values in a row in a register or on a bus. So a bare word's neighbours there must be
 * random: its xor with a constant would show it. And two shares must not be neighbours, as their
 * xor is the secret. Any third value may come between them. */
BEGIN em4_apply_mask
    push    {r4-r6, lr}
    PUSHED  last=6
    movs    r3, #0
    LOAD    r5, [r2, #32 - UNIT]
    add     r12, r2, #32
    mov     r6, r5                      /* a random word for the second operand bus */
1:  LOAD    r4, [r2], #UNIT
    ldr     r6, [sp, #12]               /* comes between two shares on the memory bus */
    LOAD    r5, [r1], #UNIT
    eor     r5, r4, r5                  /* not into r4: its old xor its new value would be `in` */
    STORE   r5, [r0], #UNIT
    adds    r3, #UNIT
    cmp     r3, #32
    bne     1b
    LOAD    r4, [r12, #-32]             /* a random word follows the last one everywhere */
    mov     r5, r4
    CLEAR   r4, r5
    mov     r0, r4
    pop     {r4-r6, pc}
END em4_apply_mask

/* r3 points into the sum, r12 into a and lr into b. r1 has the carries of the word below. */
BEGIN em4_masked_sum
    add     r12, r0, #32
    push    {r4-r12, lr}                /* r12's place keeps the end of the sum */
    PUSHED  last=12
    ldm     r3, {GAMMA, DELTA}
    mov     r3, r0
    mov     r12, r1
    mov     lr, r2
    mov     r1, GAMMA
    ALIGN
1:  ldr     r8, [r12], #4
    ldr     r9, [r3, #32]
    ldr     ADDEND, [lr], #4
    /* Writing a register leaks the xor of its old and new values. PROPAGATE's are both masked by
     * DELTA, which cancels, so only a's word would hide the old one. If a is a field element, its
     * top bit is 0 and hides nothing. So the register is cleared in between. */
    mov.w   PROPAGATE, #0
    FIND_CARRIES r2, r8, r1
    MASKED_SUM r0, r9, r2, r8, r1
    ldr     r1, [sp, #32]
    str     r0, [r3], #4
    cmp     r3, r1
    mov     r1, r2
    bne     1b
    CLEAR   r0, r1, r2
    mov     r3, r0
    pop     {r4-r12, pc}
END em4_masked_sum

#endif
