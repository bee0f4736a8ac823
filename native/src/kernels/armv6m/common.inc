/* Calling helpers for every file of Thumb-1 assembly.
 *
 * Nearly every instruction reaches only the low registers, r0 to r7. The high ones, r8, r10, r11,
 * r12 and lr, can only be moved, added or compared, but a move takes half the time of a load.
 */

#include "../routine.inc"

/* Saves what the procedure call standard has a function keep, in SAVED_BYTES of stack. r0 to r3
 * keep their values, and every other register but r9 is then free. */
#define SAVED_BYTES 32

.macro SAVE_REGISTERS
    push    {r4-r7, lr}
    PUSHED  last=7
    mov     r5, r8
    mov     r6, r10
    mov     r7, r11
    push    {r5-r7}
    .cfi_def_cfa_offset SAVED_BYTES
    .cfi_offset r8, -32
    .cfi_offset r10, -28
    .cfi_offset r11, -24
.endm

/* Undoes that, and returns. */
.macro RESTORE_AND_RETURN
    pop     {r5-r7}
    .cfi_def_cfa_offset 20
    .cfi_register r8, r5
    .cfi_register r10, r6
    .cfi_register r11, r7
    mov     r8, r5
    mov     r10, r6
    mov     r11, r7
    pop     {r4-r7, pc}
    RETURNED
.endm

/* These move sp, and tell a debugger so. */
.macro PUSH_WORDS words:vararg
    push    {\words}
    .irp    word, \words
    .cfi_adjust_cfa_offset 4
    .endr
.endm

.macro POP_WORDS words:vararg
    pop     {\words}
    .irp    word, \words
    .cfi_adjust_cfa_offset -4
    .endr
.endm

.macro RELEASE bytes
    add     sp, #(\bytes)
    .cfi_adjust_cfa_offset -(\bytes)
.endm

/* (a0 .. a3) op= (b0 .. b3), by `first` for the lowest word and `rest` above it. */
.macro CHAIN first, rest, a0, a1, a2, a3, b0, b1, b2, b3
    \first  \a0, \b0
    \rest   \a1, \b1
    \rest   \a2, \b2
    \rest   \a3, \b3
.endm

/* A mask that is all ones after a borrow, or after a sum without a carry. */
.macro MASK_FROM_FLAG mask
    sbcs    \mask, \mask
.endm

/* Sets the carry flag as it was when the mask was made. */
.macro FLAG_FROM_MASK mask, spare
    negs    \spare, \mask
.endm

/* Negates the number in the registers if the mask is all ones. */
.macro NEGATE_IF mask, lowest, others:vararg
    .irp    word, \lowest, \others
    eors    \word, \mask
    .endr
    subs    \lowest, \mask
    .irp    word, \others
    sbcs    \word, \mask
    .endr
.endm

/* Takes the words from sp + offset on from the registers, or adds them if the mask is all ones. As
 * -x is the complement of x plus 1, the chain must start with FLAG_FROM_MASK, and every word above
 * these must lose the mask itself. */
.macro SUBTRACT_OR_ADD offset, mask, spare, word, others:vararg
    ldr     \spare, [sp, #\offset]
    eors    \spare, \mask
    sbcs    \word, \spare
    .ifnb   \others
    SUBTRACT_OR_ADD (\offset + 4), \mask, \spare, \others
    .endif
.endm
