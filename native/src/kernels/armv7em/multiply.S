/* The routines in which the kernels spend most of their time: multiplication, squaring and, in fast
 * code, the sum and difference. field.inc has their convention, and product.inc the notation.
 *
 * They share one section, so that they take the fewest lines of a flash cache, and stay there while
 * the rest of a point formula passes through. For the same reason the square has no reduction of
 * its own, and jumps to the multiplication's.
 */
#include "../kernels.h"

#if EM4_KERNEL_SET == EM4_ARMV7EM
#include "product.inc"

/* accumulator *= [r11], for any 256-bit values. The result is tight. Uses all the spill words.
 *
 * With a the accumulator and b the operand, it computes a[0..4] b and then adds a[5..7] b: the
 * registers hold no more. Meanwhile a5 to a7 wait in spill words 8 to 10, and they stay there.
 * em4_accumulator_multiply_again starts from that state, with a0 to a4 in r0 to r4.
 *
 * The order of the products keeps loads, spills and cleared registers few, and the choice of
 * registers gives most spills a 16-bit form. To check the code: each pair (ai, bj) occurs once,
 * and its UMAAL takes two words of column i + j. */
#if !ED25519M4_COMPACT
    /* The routine ends where a line of flash does. Entering its last line starts the prefetch of the
     * square's first, which is then over before the caller needs the flash again. */
    SECTION_OF em4_accumulator_multiply
    ALIGN_TO_LINE
    nop.w
#endif
BEGIN_HOT em4_accumulator_multiply
    SPILL_PAIR r5, r6, 8, 9
#if ED25519M4_FPU_REGISTERS
    SPILL   r7, 10
#else
    str.w   r7, [sp, #4 * 10]           /* SPILL, in the 32 bits that keep the alignment */
#endif
LABEL em4_accumulator_multiply_again
    SPILL_RETURN

    /* a[0..4] b */
    ldm     r11!, {r7, r9, r10, r12}    /* b0 to b3 */
    umull   lr, r8, r0, r9              /* a0 b1 */
    umull   r6, r5, r0, r7              /* a0 b0 */
    umaal   r5, lr, r1, r7              /* a1 b0 */
    SPILL_PAIR r6, r5, 0, 1             /* t0 and t1 */
    umull   r6, r5, r0, r10             /* a0 b2 */
    umaal   lr, r8, r2, r7              /* a2 b0 */
    umaal   r8, r5, r1, r10             /* a1 b2 */
    umaal   r6, lr, r1, r9              /* a1 b1 */
    umaal   r8, lr, r3, r7              /* a3 b0 */
    umaal   r5, lr, r4, r7              /* a4 b0 */
    SPILL   r6, 2                       /* t2 */
    umull   r6, r7, r2, r9              /* a2 b1 */
    umaal   r6, r8, r0, r12             /* a0 b3 */
    SPILL   r6, 3                       /* t3 */
    umaal   r5, r7, r1, r12             /* a1 b3 */
    umaal   lr, r7, r4, r9              /* a4 b1 */
    umaal   r5, r8, r3, r9              /* a3 b1 */
    umull   r6, r9, r2, r10             /* a2 b2 */
    umaal   r8, r9, r3, r10             /* a3 b2 */
    umaal   r7, r9, r4, r10             /* a4 b2 */
    ldr     r10, [r11], #4              /* b4 */
    umaal   lr, r8, r1, r10             /* a1 b4 */
    umaal   r7, r8, r3, r12             /* a3 b3 */
    umaal   r6, r5, r0, r10             /* a0 b4 */
    umaal   lr, r5, r2, r12             /* a2 b3 */
    umaal   r7, r5, r2, r10             /* a2 b4 */
    SPILL_PAIR r6, lr, 4, 5             /* t4, and a word of column 5 */
    SPILL   r7, 6                       /* a word of column 6 */
    umull   lr, r12, r4, r12            /* a4 b3 */
    umaal   lr, r9, r3, r10             /* a3 b4 */
    umaal   r12, r9, r4, r10            /* a4 b4 */
    ldm     r11, {r6, r7, r10}          /* b5 to b7 */
    umaal   r8, r5, r2, r6              /* a2 b5 */
    umaal   r5, r12, r1, r10            /* a1 b7 */
    umaal   r9, r12, r2, r10            /* a2 b7 */
    umaal   lr, r8, r1, r7              /* a1 b6 */
    umaal   r5, r8, r2, r7              /* a2 b6 */
    umaal   r8, r9, r4, r6              /* a4 b5 */
    umull   r2, r1, r1, r6              /* a1 b5 */
    umaal   lr, r1, r0, r10             /* a0 b7 */
    umaal   r5, r1, r3, r6              /* a3 b5 */
    umaal   r8, r1, r3, r7              /* a3 b6 */
    umaal   r9, r12, r3, r10            /* a3 b7 */
    umaal   r9, r1, r4, r7              /* a4 b6 */
    umaal   r1, r12, r4, r10            /* a4 b7 */
    umull   r3, r10, r0, r6             /* a0 b5 */
    umaal   r2, r10, r0, r7             /* a0 b6 */
    SPILL   r1, 7                       /* a word of column 11 */

    /* a[5..7] b. r11 is now the address of b5. */
    FILL_PAIR r1, r7, 8, 9              /* a5 and a6 */
    FILL    r6, 10                      /* a7 */
    FILL    r4, 5                       /* the word of column 5 */
    ldr     r0, [r11, #-20]             /* b0 */
    umaal   r3, r4, r1, r0              /* a5 b0 */
    umaal   r10, lr, r6, r0             /* a7 b0 */
    SPILL   r3, 5                       /* t5 */
    umaal   r2, r4, r7, r0              /* a6 b0 */
    FILL    r0, 6                       /* the word of column 6 */
    ldr     r3, [r11, #-16]             /* b1 */
    umaal   r2, r0, r1, r3              /* a5 b1 */
    SPILL   r2, 6                       /* t6 */
    umaal   r5, lr, r6, r3              /* a7 b1 */
    umaal   r10, r4, r7, r3             /* a6 b1 */
    ldrd    r3, r2, [r11, #-12]         /* b2 and b3 */
    umaal   lr, r8, r6, r3              /* a7 b2 */
    umaal   r5, r4, r7, r3              /* a6 b2 */
    umaal   r0, r10, r1, r3             /* a5 b2 */
    umaal   r8, r9, r6, r2              /* a7 b3 */
    umaal   r5, r10, r1, r2             /* a5 b3 */
    umaal   r4, lr, r7, r2              /* a6 b3 */
    ldrd    r2, r3, [r11, #-4]          /* b4 and b5 */
    umaal   r8, lr, r1, r3              /* a5 b5 */
    umaal   r10, r4, r1, r2             /* a5 b4 */
    umaal   r4, r8, r7, r2              /* a6 b4 */
    umaal   r8, r9, r7, r3              /* a6 b5 */
    umaal   r9, r12, r6, r3             /* a7 b5 */
    umaal   lr, r8, r6, r2              /* a7 b4 */
    LOAD_WORDS r11, 4, r2, r3           /* b6 and b7 */
    FILL    r11, 7                      /* the word of column 11 */
    umaal   r8, r9, r7, r2              /* a6 b6 */
    umaal   lr, r11, r1, r2             /* a5 b6 */
    umaal   r12, r9, r7, r3             /* a6 b7 */
    umaal   r8, r11, r1, r3             /* a5 b7 */
    umaal   r12, r11, r6, r2            /* a7 b6 */
    umaal   r11, r9, r6, r3             /* a7 b7 */
.Lreduce:
    REDUCE
    bx      lr
END em4_accumulator_multiply

/* accumulator *= accumulator, for any 256-bit value. The result is tight. Keeps spill words 8 to
 * 10. */
    ALIGN
LABEL em4_accumulator_square
    SPILL_RETURN
    SQUARE_PRODUCT
    b       .Lreduce
END em4_accumulator_square

#if !ED25519M4_COMPACT
    ALIGN
LABEL em4_accumulator_sum_and_difference
    SUM_AND_DIFFERENCE_ROUTINE
END em4_accumulator_sum_and_difference
#endif

#endif
