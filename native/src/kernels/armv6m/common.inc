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

.macro RESERVE bytes
    sub     sp, #(\bytes)
    .cfi_adjust_cfa_offset (\bytes)
.endm

.macro RELEASE bytes
    add     sp, #(\bytes)
    .cfi_adjust_cfa_offset -(\bytes)
.endm
