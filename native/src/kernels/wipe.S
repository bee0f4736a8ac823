/* em4_wipe_stack for every Arm core, whichever kernels it has.
 *
 * C cannot do this job reliably. A function may pad its frame with words that it never writes, and
 * flags such as -fstack-protector-all add code even to a naked one.
 */
#include "unchecked.h"

#ifdef __arm__
#include "thumb1.inc"

/* Pushes zeros, 32 bytes a pass, and puts sp back. It leaves zeros in r0 to r3, r12 and the FPU
 * registers of armv7em/spill.inc, and constants in the flags. */
EM4_FUNCTION em4_wipe_stack
    .hidden em4_wipe_stack
$t.em4_assembly.em4_wipe_stack:
    adds    r0, #EM4_LEAST_WIPE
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
    ldr     r1, [sp]                    /* the core also keeps the last word that it loaded */
    mov     sp, r12
    .cfi_def_cfa sp, 0
    mov     r12, r0
#ifdef __ARM_FEATURE_DSP
    msr     APSR_nzcvqg, r0
#elif defined(__ARM_FEATURE_QBIT) && defined(__thumb2__)
    msr     APSR_nzcvq, r0              /* a compiler may saturate a secret, which can set Q */
#endif
#if EM4_KERNEL_SET == EM4_ARMV7EM && ED25519M4_FPU_REGISTERS
    .irp    pair, d0, d1, d2, d3, d4, d5
    vmov    \pair, r0, r0
    .endr
#endif
    bx      lr
EM4_END_FUNCTION em4_wipe_stack
#endif
