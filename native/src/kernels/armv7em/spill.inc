/* Where a field routine keeps values when it runs out of registers.
 *
 * There are twelve numbered spill words. They are s0 to s11 with ED25519M4_FPU_REGISTERS, and
 * otherwise the first SCRATCH_BYTES of the kernel's frame.
 *
 *     0 to 7     partial results, which mean nothing once the routine returns
 *     8 to 10    the top three words of the last multiplication's accumulator
 *     11         the return address
 */

#define SCRATCH_BYTES 48

.macro SPILL register, word
#if ED25519M4_FPU_REGISTERS
    vmov    s\word, \register
#else
    str     \register, [sp, #4 * \word]
#endif
.endm

.macro FILL register, word
#if ED25519M4_FPU_REGISTERS
    vmov    \register, s\word
#else
    ldr     \register, [sp, #4 * \word]
#endif
.endm

/* Two registers and two consecutive words. One VMOV moves both, in the time of two. */
.macro SPILL_PAIR first, second, first_word, second_word
#if ED25519M4_FPU_REGISTERS
    vmov    s\first_word, s\second_word, \first, \second
#else
    SPILL   \first, \first_word
    SPILL   \second, \second_word
#endif
.endm

.macro FILL_PAIR first, second, first_word, second_word
#if ED25519M4_FPU_REGISTERS
    vmov    \first, \second, s\first_word, s\second_word
#else
    FILL    \first, \first_word
    FILL    \second, \second_word
#endif
.endm

.macro FILL_FROM_THIRD third, fourth
    .ifb    \fourth
    FILL    \third, 2
    .else
    FILL_PAIR \third, \fourth, 2, 3
    .endif
.endm

/* The first three or four words, into registers in rising order. */
.macro FILL_FIRST first, second, rest:vararg
#if ED25519M4_FPU_REGISTERS
    FILL_PAIR \first, \second, 0, 1
    FILL_FROM_THIRD \rest
#else
    ldm     sp, {\first, \second, \rest}
#endif
.endm

/* Spills the return address, and tells debuggers where it is. */
.macro SPILL_LINK word
    SPILL   lr, \word
#if ED25519M4_FPU_REGISTERS
    .cfi_register lr, 64 + \word        /* DWARF numbers s0 as 64 */
#else
    .cfi_offset lr, 4 * \word
#endif
.endm

.macro SPILL_RETURN
    SPILL_LINK 11
.endm

/* If a glitch keeps a routine from saving its return address, it returns where the last one did.
 * That all but always spoils the point. But a comb or a ladder starts from the identity, where a few
 * such jumps leave a valid one. Before those calls, this puts r11 in the old address's place: r11 is
 * even, so a jump there faults. */
.macro FORGET_RETURN
    SPILL   r11, 11
.endm

.macro RETURN
#if ED25519M4_FPU_REGISTERS
    FILL    lr, 11
    bx      lr
#else
    FILL    pc, 11
#endif
.endm
