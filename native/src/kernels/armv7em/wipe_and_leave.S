/* Clearing a kernel's own frame. */
#include "../kernels.h"

#ifdef EM4_THUMB2_ASSEMBLY
#include "common.inc"

/* The end of a kernel: clears its frame of r1 words, and returns r0 from it. */
BEGIN em4_wipe_and_leave
    PUSHED
    CFA_ABOVE_R1_WORDS SAVED_BYTES
#if ED25519M4_COMPACT
    movs    r2, #0
1:  str     r2, [sp]
    add     sp, #4
    CFA_ABOVE_R1_WORDS (SAVED_BYTES - 4)
    subs    r1, #1
    CFA_ABOVE_R1_WORDS SAVED_BYTES
    bne     1b
#else
    add     r12, sp, r1, lsl #2
    .cfi_def_cfa r12, SAVED_BYTES
    .irp    register, r1, r2, r3, r4, r5, r6, r7
    movs    \register, #0
    .endr
    mov     r8, r1
    mov.w   lr, sp
1:  stm     lr!, {r1-r8}
    cmp     lr, r12
    bne     1b
    mov     sp, lr
#endif
    pop     {r4-r11, pc}
END em4_wipe_and_leave

#endif
