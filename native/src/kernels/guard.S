/* The guard's routines: the two of guard.h that C calls, and one for guard.inc. */
#include "choice.h"

#ifdef __arm__
#include "guard.inc"

EM4_FUNCTION em4_guard_and_wipe
    .hidden em4_guard_and_wipe
    push    {r4, lr}
    .cfi_def_cfa_offset 8
    .cfi_offset r4, -8
    .cfi_offset lr, -4
    blx     r3
    movs    r4, r0
    ldr     r0, [sp, #8]
    bl      em4_wipe_stack
    movs    r0, r4
    pop     {r4, pc}
EM4_END_FUNCTION em4_guard_and_wipe

/* The user's pointer is only ever in r1, through which nothing is stored. */
EM4_FUNCTION em4_guard_read
    .hidden em4_guard_read
    ldr     r1, [r1]
    adds    r1, r2
#if EM4_UNIT == 4
    b       2f
1:  .irp    at, 0, 4, 8, 12
    ldr     r2, [r1, #\at]
    str     r2, [r0, #\at]
    .endr
    adds    r0, #16
    adds    r1, #16
2:  subs    r3, #16
    bhs     1b
    adds    r3, #16
#endif
    b       2f
1:  ldrb    r2, [r1, r3]
    strb    r2, [r0, r3]
2:  subs    r3, #1
    bhs     1b
    movs    r1, #0
    bx      lr
    EM4_TRAPS
EM4_END_FUNCTION em4_guard_read

#ifndef EM4_THUMB2_ASSEMBLY
/* r9 = r0, unless the build reserves it or never uses it: see free_registers.c. r8 and r11 are kept.
 * The others become zeros, but for an r10 that the C does not use. */
EM4_FUNCTION em4_guard_set_r9
    .hidden em4_guard_set_r9
    ZERO    r1, r4, r5, r6, r7
    mov     r2, r8
    mov     r3, r11
    push    {r1-r3, lr}
    .cfi_def_cfa_offset 16
    .cfi_offset lr, -4
    mov     r1, sp
    bl      em4_fill_free_registers
    pop     {r1-r3}
    .cfi_def_cfa_offset 4
    mov     r8, r2
    mov     r11, r3
    ZERO    r0, r2, r3, r4, r5, r6, r7
#if EM4_KERNEL_SET != EM4_PORTABLE
    mov     r10, r0                     /* the kernels use it */
#endif
    mov     r12, r0
    pop     {pc}
    EM4_TRAPS
EM4_END_FUNCTION em4_guard_set_r9
#endif
#endif
