/* Calling helpers for every file of Thumb-2 assembly. */

#include "../routine.inc"

/* A run of 32-bit instructions loses a cycle unless it is word-aligned. So fast code takes the
 * 32-bit form of a lone instruction that has a 16-bit one too, and compact code does not. */
#if ED25519M4_COMPACT
#define W(mnemonic) mnemonic
#else
#define W(mnemonic) mnemonic.w
#endif

.macro CONSTANT register, value
    .if (\value) < 256
    mov     \register, #(\value)
    .else
    movw    \register, #((\value) & 0xffff)
    .if (\value) > 0xffff
    movt    \register, #((\value) >> 16)
    .endif
    .endif
.endm

/* A kernel saves r4 to r11 and lr, and then has every register but sp to itself. */
#define SAVED_BYTES 36

.macro ENTER frame
    push    {r4-r11, lr}
    PUSHED
    W(sub)  sp, sp, #(\frame)
    .cfi_adjust_cfa_offset (\frame)
.endm

.macro LEAVE frame
    add     sp, sp, #(\frame)
    .cfi_adjust_cfa_offset -(\frame)
    pop     {r4-r11, pc}
    RETURNED
.endm

/* For a kernel whose frame, a multiple of 32 bytes, held secrets. */
.macro WIPE_AND_LEAVE frame
    movs    r1, #(\frame) / 4
    b.w     em4_wipe_and_leave
    RETURNED
.endm

/* A routine that has no frame of its own puts its return address at an offset in the kernel's. */
.macro SAVE_LINK offset, store=str
    \store  lr, [sp, #\offset]
    .cfi_offset lr, \offset
.endm
