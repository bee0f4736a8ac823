/* Clearing secrets from the stack and the registers. */
#include "../kernels.h"

#ifdef EM4_THUMB2_ASSEMBLY
#include "common.inc"

#if EM4_WIPE_FROM == EM4_ARMV7EM
/* Covers the frame of a kernel that does not wipe its own: the field kernels have 92 bytes. */
#define LIGHT_KERNEL_BYTES 128

/* Pushes zeros over r0 + LIGHT_KERNEL_BYTES of stack, 32 bytes a pass, and puts sp back. It leaves
 * zeros in r0 to r3, r12, the flags, and the FPU registers of spill.inc. */
BEGIN em4_wipe_stack
    adds    r0, #LIGHT_KERNEL_BYTES
    movs    r1, #0
    movs    r2, #0
    movs    r3, #0
    mov     r12, sp                     /* so a glitch that ends the loop early leaves sp right */
    .cfi_def_cfa_register r12
1:  push    {r1-r3}
    push    {r1-r3}
    push    {r1, r2}
    subs    r0, #32
    bne     1b
    mov     sp, r12
    .cfi_def_cfa sp, 0
    mov     r12, r0
    msr     APSR_nzcvqg, r0
#if ED25519M4_FPU_REGISTERS
    .irp    pair, d0, d1, d2, d3, d4, d5
    vmov    \pair, r0, r0
    .endr
#endif
    bx      lr
END em4_wipe_stack
#endif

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
