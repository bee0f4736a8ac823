/* em4_masked_sum. masking.inc says why the order of the instructions matters. */
#include "../unchecked.h"

#if EM4_MASKING_FROM == EM4_ARMV7EM
#include "common.inc"
#include "masking.inc"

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
