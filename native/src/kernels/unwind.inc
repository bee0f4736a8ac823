/* Unwind information, with which a debugger finds a routine's callers. It lies in .debug_frame, and
 * so takes no flash. The macros here emit no instruction.
 *
 * At each instruction it says where the return address is, and how far sp lies below the "CFA",
 * which is the value that sp had in the caller. A routine starts with its return address in lr, and
 * sp at the CFA. ENTER, SAVE_LINK and the like note their own effects. After anything else that
 * moves sp or puts lr aside, write one of these macros, or .cfi_adjust_cfa_offset with the bytes
 * that sp went down. tests/firmware/test_unwinding.py checks every instruction.
 */
    .cfi_sections .debug_frame
    .set    .Lin_routine, 0

/* A routine's second entry point goes on with the same information. */
.macro BEGIN_UNWIND
    .if !.Lin_routine
    .cfi_startproc
    .set    .Lin_routine, 1
    .endif
.endm

.macro END_UNWIND
    .cfi_endproc
    .set    .Lin_routine, 0
.endm

/* lr and r4 to r`last` were pushed, with `others` lower registers below them. */
.macro PUSHED last=11, others=0
    .cfi_def_cfa_offset 4 * (\last - 2 + \others)
    .cfi_offset lr, -4
    .irp    number, 4, 5, 6, 7, 8, 9, 10, 11
    .if \number <= \last
    .cfi_offset r\number, -4 * (\last + 2 - \number)
    .endif
    .endr
.endm

/* After a kernel's return: any code that follows starts as a routine does. */
.macro RETURNED
    .cfi_def_cfa sp, 0
    .irp    register, r4, r5, r6, r7, r8, r9, r10, r11, lr
    .cfi_restore \register
    .endr
.endm

/* Where sp moves in a loop, the CFA is a formula, which DWARF writes in postfix. */
#define DWARF_CFA_IS 0x0f /* the formula's length follows */
#define DWARF_REGISTER(number, plus) 0x70 + number, plus /* `plus` is from 0 to 63 */
#define DWARF_NUMBER(value) 0x30 + value
#define DWARF_TIMES 0x1e
#define DWARF_PLUS 0x22

/* CFA = sp + bytes + 4 r1 */
.macro CFA_ABOVE_R1_WORDS bytes
    .cfi_escape DWARF_CFA_IS, 7, DWARF_REGISTER(13, \bytes), DWARF_REGISTER(1, 0), DWARF_NUMBER(4)
    .cfi_escape DWARF_TIMES, DWARF_PLUS
.endm
