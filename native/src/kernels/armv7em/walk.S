/* em4_point_walk_vartime: doublings and additions from a list of steps, as verification needs them.
 * kernels.h gives the bits of a step. Everything here is public, so it branches freely. */
#include "../kernels.h"

#if EM4_WALK_FROM == EM4_ARMV7EM
#include "edwards.inc"

#define POINT KERNEL_VARIABLES
#define NEXT_STEP (POINT + 4)  /* its address */
#define STEPS_END (POINT + 8)
#define BASE_TABLE (POINT + 12)
#define STEP (POINT + 16)      /* the present one, less the doublings that are done */
#define KEY_TABLE (FRAME + SAVED_BYTES) /* the fifth argument */

/* Sets the six addresses of edwards.inc, for the entry and the sign that STEP names. They gather in
 * r1 to r6, in their order there: sum, difference, product, z2, the result's g, and its f. */
.macro FIND_ENTRY
    ldr     r0, [sp, #STEP]
    ldr     r1, [sp, #BASE_TABLE]
    movs    r4, #0
    lsrs    r2, r0, #EM4_STEP_INDEX_SHIFT
    lsls    r2, r2, #5
    add     r3, r2, r2, lsl #1          /* the offset of an em4_affine_entry: 96 bytes each */
    lsls    r0, r0, #26                 /* the two bits of EM4_STEP_SOURCE go to C and N */
    bcc     1f
    ldr     r1, [sp, #KEY_TABLE]
    bpl     1f
    add     r3, r2                      /* that of an em4_cached_entry: 128 bytes each */
    adds    r4, r1, r3
    adds    r4, #AFFINE_BYTES
1:  add     r1, r3
    add     r3, r1, #64
    add     r2, r1, #32
    add     r5, sp, #SLOT_G
    add     r6, sp, #SLOT_F
    lsls    r0, r0, #1                  /* EM4_STEP_SUBTRACT goes to N */
    bpl     2f
    adds    r1, #32
    subs    r2, #32
    subs    r5, #32
    adds    r6, #32
2:  add     r0, sp, #ENTRY_SUM
    stm     r0!, {r1-r6}
    ALIGN
.endm

BEGIN em4_point_walk_vartime
    ENTER   FRAME
    add     r2, r1, r2, lsl #1
    add     r4, sp, #POINT
    stm     r4!, {r0-r3}
    mov     r10, r1
    add     r9, r0, #32
    add     r11, sp, #SLOT_F
    bl      em4_edwards_copy
    ldr     r0, [sp, #POINT]
    ldm     r0, {r0-r7}

    ALIGN_TO_LINE
.Lwalk_step:
    ldrh    r8, [r10], #2
    str     r10, [sp, #NEXT_STEP]
#if ED25519M4_COMPACT
    b       .Lcount
.Ldouble:
    bl      em4_edwards_double
    ldr     r8, [sp, #STEP]
    sub     r8, r8, #1
.Lcount:
#else
    tst     r8, #EM4_STEP_DOUBLINGS
    str     r8, [sp, #STEP]
    beq.w   .Ldoubled
.Ldouble:
    DOUBLE
    ldr     r8, [sp, #STEP]
    sub     r8, r8, #1
#endif
    str     r8, [sp, #STEP]
    tst     r8, #EM4_STEP_DOUBLINGS
    W(bne)  .Ldouble
.Ldoubled:
    tst     r8, #EM4_STEP_SOURCE
    W(beq)  .Lnext

    BEGIN_ADDITION
    FIND_ENTRY
#if ED25519M4_COMPACT
    bl      em4_edwards_add
#else
    FINISH_ADDITION any
#endif
.Lnext:
    ldrd    r10, r12, [sp, #NEXT_STEP]
    cmp     r10, r12
    bne     .Lwalk_step

    STORE_POINT POINT
    LEAVE   FRAME
END em4_point_walk_vartime

#endif
