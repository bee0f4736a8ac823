/* Field arithmetic on an accumulator. The point formulas are lists of the macros in this file.
 *
 * The accumulator is one field element that stays in registers, so the result of one operation is
 * the first operand of the next without a store or a load. Other operands are slots: 32 bytes at a
 * named offset in the kernel's stack frame. For example, c = (ab)^2 is
 *
 *     LOAD SLOT_A;  MULTIPLY SLOT_B;  SQUARE;  STORE SLOT_C
 *
 * r0 to r7   the accumulator, least significant word first
 * r11        the address of a routine's second operand, which is written [r11]
 * r8 to lr   clobbered by every macro and routine that does not say otherwise, as are the flags
 *            N, Z, C and V. The GE flags are always kept
 * sp         the kernel's frame, which starts with the spill words of spill.inc. It does not move
 *            between the kernel's entry and its exit
 *
 * Ranges. With p = 2^255 - 19, any value from 0 to 2p stands for its residue. A value is "tight"
 * if it is below 2^255 + 2^242.
 *
 * Reduction from the top. As 2^255 = 19 mod p, the bits of a sum from 255 up can be dropped, and
 * added at the bottom as 19 times their value. Done last, that takes a second pass of carries
 * through all eight words. So we add the top words first, and split their sum as 2^31 c + s, with s
 * below 2^31. If `low` is the sum of words 0 to 6, the whole is
 *
 *     low + 2^224 (2^31 c + s)  =  (low + 19c) + 2^224 s   mod p.
 *
 * So one pass over words 0 to 6 does it, with 19c as its first carry. The carry that it brings to s
 * is below 2^18, so the result is tight.
 *
 * Sizes. The flash of an STM32F4 or L4 is slow, and its cache holds 1 KB of code. So fast code uses
 * 16-bit instructions where they cost no cycle. They come in pairs, because a run of 32-bit
 * instructions that is not word-aligned loses a cycle.
 */

#include "common.inc"
#include "spill.inc"
#include "sum_and_difference.inc"

/* BEGIN for a routine that runs thousands of times. It is word-aligned in compact code too, or its
 * cycles would depend on the size of whatever the linker puts before it. */
.macro BEGIN_HOT name
BEGIN \name
    .p2align 2
.endm

/* For a loop that is too long for a flash cache. Its waits depend on where each line of 16 bytes
 * starts, so this keeps them the same in every link. */
.macro ALIGN_TO_LINE
#if !ED25519M4_COMPACT
    .p2align 4
#endif
.endm

/* ---- Moves. They keep r9 to lr and the flags. ---- */

/* Loads consecutive words from base + offset. */
.macro LOAD_WORDS base, offset, first, second, rest:vararg
    .ifb    \second
    ldr     \first, [\base, #(\offset)]
    .elseif ED25519M4_COMPACT
    ldrd    \first, \second, [\base, #(\offset)]
    .ifnb   \rest
    LOAD_WORDS \base, (\offset + 8), \rest
    .endif
    .else
    ldr     \first, [\base, #(\offset)]
    LOAD_WORDS \base, (\offset + 4), \second, \rest
    .endif
.endm

/* Stores registers to consecutive words of the frame. */
.macro STORE_EACH offset, registers:vararg
    .set    .Lword, \offset
    .irp    register, \registers
    str     \register, [sp, #.Lword]
    .set    .Lword, .Lword + 4
    .endr
.endm

/* Single stores take one cycle each, and so do single loads after the first. That is two or three
 * cycles less than computing an address for STM or LDM, in about ten bytes more. */
.macro STORE_WORDS slot, registers:vararg
#if ED25519M4_COMPACT
    add     r8, sp, #(\slot)
    stm     r8, {\registers}
#else
    STORE_EACH (\slot), \registers
#endif
.endm

.macro LOAD_SLOT slot, registers:vararg
#if ED25519M4_COMPACT
    add     r0, sp, #(\slot)
    ldm     r0, {\registers}
#else
    LOAD_WORDS sp, \slot, \registers
#endif
.endm

/* accumulator = slot */
.macro LOAD slot
    LOAD_SLOT \slot, r0, r1, r2, r3, r4, r5, r6, r7
.endm

/* slot = accumulator */
.macro STORE slot
    STORE_WORDS \slot, r0, r1, r2, r3, r4, r5, r6, r7
.endm

/* ---- Operations. Each routine states its ranges where it is defined. ---- */

.macro CALL routine, slot
    add     r11, sp, #(\slot)
    bl      \routine
.endm

/* accumulator *= slot */
.macro MULTIPLY slot
    CALL    em4_accumulator_multiply, \slot
.endm

/* accumulator = a * other, where a is what the accumulator held before the last multiplication.
 * That left the top three words of a in spill words, so `slot` need only hold the low five. Only
 * moves, squarings and code that keeps spill words 8 to 10 may come between the two. */
.macro MULTIPLY_AGAIN slot, other
#if ED25519M4_COMPACT
    LOAD_SLOT \slot, r0, r1, r2, r3, r4
#else
    LOAD_SLOT \slot, r0, r1, r2, r3
    ldr.w   r4, [sp, #(\slot) + 16]
#endif
    CALL    em4_accumulator_multiply_again, \other
.endm

/* Stores what MULTIPLY_AGAIN needs of the accumulator. */
.macro STORE_FOR_AGAIN slot
#if ED25519M4_COMPACT
    STORE_WORDS \slot, r0, r1, r2, r3, r4
#else
    STORE_WORDS \slot, r0, r1, r2, r3
    str.w   r4, [sp, #(\slot) + 16]
#endif
.endm

/* MULTIPLY_AGAIN, while the accumulator takes the place of a in `slot`. */
.macro STORE_AND_MULTIPLY_AGAIN slot, other
    LOAD_WORDS sp, \slot, r8, r9, r10, r11, r12
    STORE   \slot
    mov     r0, r8
    mov     r1, r9
    mov     r2, r10
    mov     r3, r11
    mov.w   r4, r12
    CALL    em4_accumulator_multiply_again, \other
.endm

/* accumulator *= accumulator */
.macro SQUARE
    bl      em4_accumulator_square
.endm

/* accumulator += factor * slot, for a constant factor below 2^17 */
.macro ADD_MULTIPLE slot, factor
    CONSTANT r9, (2 * \factor)
#if ED25519M4_COMPACT
    CALL    em4_accumulator_add_multiple, \slot
#else
    ADD_MULTIPLE_AT sp, \slot
#endif
.endm

/* accumulator -= slot */
.macro SUBTRACT slot
#if ED25519M4_COMPACT
    CALL    em4_accumulator_subtract, \slot
#else
    add     r11, sp, #(\slot)
    SUBTRACT_WORDS r8
    sbc     r7, r7, r7
    TAKE_SMALL_IF 38
#endif
.endm

/* sum = accumulator + slot, and accumulator -= slot. The two slots differ. */
.macro SUM_AND_DIFFERENCE slot, sum
    add     r9, sp, #(\sum)
    CALL    em4_accumulator_sum_and_difference, \slot
.endm

/* ---- Pieces of the routines ---- */

/* carry *= 19. Clobbers the temporary. */
.macro TIMES_19 carry, temporary
    add     \temporary, \carry, \carry, lsl #3
    add     \carry, \carry, \temporary, lsl #1
.endm

/* accumulator += (r9/2) [base + offset], for any 256-bit values and an even r9 below 2^18. The
 * result is tight. Keeps r11.
 *
 * The factor comes doubled so that one UMAAL gives twice the top words' sum. That is 2^32 c + 2s,
 * so the c and 2s of "Reduction from the top" arrive in a register each. */
.macro ADD_MULTIPLE_AT base, offset
    ldr     lr, [\base, #(\offset) + 28]
    LOAD_WORDS \base, \offset, r10, r12
    mov.w   r8, r7
    umaal   r7, r8, lr, r9              /* r8 = c; r7 = 2s */
    TIMES_19 r8, lr
    lsr     r9, r9, #1
    umaal   r0, r8, r10, r9
    umaal   r1, r8, r12, r9
    LOAD_WORDS \base, (\offset + 8), r10, r12, lr
    umaal   r2, r8, r10, r9
    umaal   r3, r8, r12, r9
    umaal   r4, r8, lr, r9
    ldrd    r10, r12, [\base, #(\offset) + 20]
    umaal   r5, r8, r10, r9
    umaal   r6, r8, r12, r9
    add     r7, r8, r7, lsr #1
.endm

/* Slot `to` = slot `from` + factor * accumulator, for any 256-bit values and a constant factor below
 * 2^17. The result is tight, as in ADD_MULTIPLE_AT. Keeps the accumulator. */
.macro STORE_PLUS_MULTIPLE to, from, factor
    CONSTANT r9, (2 * \factor)
    ldr     lr, [sp, #\from + 28]
    LOAD_WORDS sp, \from, r10, r11
    mov.w   r8, lr
    umaal   lr, r8, r7, r9              /* r8 = c; lr = 2s */
    TIMES_19 r8, r12
    lsr     r9, r9, #1
    umaal   r10, r8, r0, r9
    umaal   r11, r8, r1, r9
    strd    r10, r11, [sp, #\to]
    ldr     r12, [sp, #\from + 16]
    LOAD_WORDS sp, (\from + 8), r10, r11
    umaal   r10, r8, r2, r9
    umaal   r11, r8, r3, r9
    strd    r10, r11, [sp, #\to + 8]
    umaal   r12, r8, r4, r9
    ldrd    r10, r11, [sp, #\from + 20]
    umaal   r10, r8, r5, r9
    strd    r12, r10, [sp, #\to + 16]
    umaal   r11, r8, r6, r9
    add     r12, r8, lr, lsr #1
    strd    r11, r12, [sp, #\to + 24]
.endm

/* accumulator -= [r11], mod 2^256, with the top word in `top` and the borrow in the flags. After a
 * borrow the registers hold the difference plus 2^256, and taking 38 from that leaves the
 * difference plus 2p. So for operands of at most 2p, the result is then at most 2p too. */
.macro SUBTRACT_WORDS top
    ldm     r11!, {r8-r10, r12}
    subs    r0, r0, r8
    sbcs    r1, r1, r9
    sbcs    r2, r2, r10
    sbcs    r3, r3, r12
    ldm     r11, {r8-r11}
    sbcs    r4, r4, r8
    sbcs    r5, r5, r9
    sbcs    r6, r6, r10
    sbcs    \top, r7, r11
.endm

/* accumulator = (r0 to r6, and r8) - amount if r7 is all ones, and that number itself if r7 is 0. It
 * adds the amount's negative, whose upper words are all r7: that has a 16-bit form. */
.macro TAKE_SMALL_IF amount
    bic     r9, r7, #\amount - 1
    adds    r0, r0, r9
    .irp    word, r1, r2, r3, r4, r5, r6
    adcs    \word, \word, r7
    .endr
    adc     r7, r7, r8
.endm

/* accumulator += register, or -= register. `first` is the instruction for word 0, and `rest` the
 * one that takes its carry through the other words. */
.macro CARRY_THROUGH first, rest, register
    \first  r0, r0, \register
    .irp    word, r1, r2, r3, r4, r5, r6, r7
    \rest   \word, \word, #0
    .endr
.endm

/* accumulator -= r8, which must not be more than the accumulator. Keeps r8 to lr. */
.macro TAKE_SMALL
    CARRY_THROUGH subs, sbcs, r8
.endm
