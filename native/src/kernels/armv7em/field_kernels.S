/* The field kernels that C calls, and the additive routines under the convention of field.inc. */
#include "../kernels.h"

#if EM4_FE_MUL_FROM == EM4_ARMV7EM
#include "product.inc"

/* accumulator += [r11]. The second entry adds (r9/2) [r11], for an even r9 below 2^18. Both take
 * any 256-bit values, and give a tight result. They keep r11, and use only spill word 11. */
BEGIN_HOT em4_accumulator_add
    mov     r9, #2
LABEL em4_accumulator_add_multiple
    SPILL_RETURN
    ADD_MULTIPLE_AT r11, 0
    RETURN
END em4_accumulator_add

#if ED25519M4_COMPACT
/* [r9] = accumulator + [r11], and accumulator -= [r11], for values of at most 2p. The sum must not
 * overlap the operand. Uses the frame's whole scratch area. It takes an eighth of the flash of
 * sum_and_difference.inc, and twice the time. It ends by running on into the subtraction. */
BEGIN_HOT em4_accumulator_sum_and_difference
    strd    r9, lr, [sp, #32]
    .cfi_offset lr, 36
    stm     sp, {r0-r7}
    bl      em4_accumulator_add
    ldrd    r9, lr, [sp, #32]
    stm     r9, {r0-r7}
    ldm     sp, {r0-r7}
END em4_accumulator_sum_and_difference
#define BEGIN_OR_CONTINUE LABEL
#else
#define BEGIN_OR_CONTINUE BEGIN
#endif

/* accumulator -= [r11]. Both are at most 2p, and so is the result. The second entry is TAKE_SMALL
 * as a routine. Neither uses a spill word. */
BEGIN_OR_CONTINUE em4_accumulator_subtract
    SUBTRACT_WORDS r7
    sbc     r8, r8, r8
    and     r8, r8, #38
LABEL em4_accumulator_take_small
    TAKE_SMALL
    bx      lr
END em4_accumulator_subtract

/* The accumulator becomes its residue below p, for any 256-bit value. Uses no spill word.
 *
 * Dropping bit 255 and adding 19 for it gives an x below 2p, so the residue is x or x - p. We add
 * 19 more. If that sets bit 255, then x >= p, and dropping the bit leaves x + 19 - 2^255 = x - p.
 * Otherwise the 19 is taken back. */
BEGIN em4_accumulator_freeze
    lsr     r8, r7, #31
    bic     r7, r7, #0x80000000
    mov     r9, #19
    mla     r8, r8, r9, r9
    CARRY_THROUGH adds, adcs, r8
    bic     r8, r9, r7, asr #31         /* 0 if bit 255 is set, else 19 */
    bic     r7, r7, #0x80000000
    b.w     em4_accumulator_take_small
END em4_accumulator_freeze

/* The calls from C: out in r0, a in r1, and b or a count in r2. The frame is the scratch area,
 * then the count, then the saved `out`. */
#define COUNT SCRATCH_BYTES
#define FRAME (SCRATCH_BYTES + 4)

/* `out` is saved with this added. After a glitch in sp, CLOSE_FIELD may find one of the user's
 * addresses in its place, and the user's return address above that. It then crashes, and writes
 * nothing. */
#define DISGUISE 0x80000000

.macro OPEN_FIELD
    add     r0, r0, #DISGUISE
    push    {r0, r4-r11, lr}
    PUSHED  others=1
    sub     sp, #FRAME
    .cfi_adjust_cfa_offset FRAME
    mov     r11, r2
    ldm     r1, {r0-r7}
.endm

.macro CLOSE_FIELD
    ldr     r11, [sp, #FRAME]
    add     sp, #FRAME + 4
    .cfi_adjust_cfa_offset -(FRAME + 4)
    sub     r11, r11, #DISGUISE
    stm     r11, {r0-r7}
    pop     {r4-r11, pc}
.endm

/* In compact code the five share a section and one CLOSE_FIELD, which a 16-bit branch reaches. */
#if ED25519M4_COMPACT
#define FINISH b .Lclose
#else
#define FINISH CLOSE_FIELD
#endif

.macro FROM_C name, routine, begin=BEGIN_OR_CONTINUE
\begin \name
    OPEN_FIELD
    bl      \routine
    FINISH
END \name
.endm

FROM_C em4_fe_mul, em4_accumulator_multiply, BEGIN
FROM_C em4_fe_add, em4_accumulator_add
FROM_C em4_fe_sub, em4_accumulator_subtract
FROM_C em4_fe_freeze, em4_accumulator_freeze

/* A square root is 250 squarings in a row, so fast code has the square in line here. */
BEGIN_OR_CONTINUE em4_fe_square
    OPEN_FIELD
#if ED25519M4_COMPACT
1:  str     r11, [sp, #COUNT]
    SQUARE
    ldr     r11, [sp, #COUNT]
    subs    r11, r11, #1
#else
    mov     lr, r11
    ALIGN
1:  SPILL   lr, 11                      /* the count takes the place of a return address */
    SQUARE_PRODUCT mov.w
    REDUCE
    subs    lr, lr, #1
#endif
    bne     1b
.Lclose:
    CLOSE_FIELD
END em4_fe_square

#endif
