/* The two routines of guard.h that C calls. */
#include "choice.h"

#ifdef __arm__
#include "thumb1.inc"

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
#endif
