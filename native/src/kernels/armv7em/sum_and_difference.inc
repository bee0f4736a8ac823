/* The sum and the difference of two field elements, in one pass. Every point formula needs both.
 *
 * Let A be the accumulator and Q the operand. A sum needs one pass, by reduction from the top (see
 * field.inc). A difference alone needs two: one to subtract, and one to add a multiple of p if the
 * result was negative. Here it is taken from the sum instead, with that multiple already in place:
 *
 *     S = A + Q - cp     the sum, where c is the top words' sum from bit 255 up
 *     T = 2Q - kp        which is 2Q + 19k - k 2^255
 *     D = S - T          which is A - Q mod p
 *
 * S and T only add in words 0 to 6, with 19c and 19k as their first carries. UMAAL does both, and
 * leaves the flags alone, so SBCS can subtract each word of T from that of S as they appear.
 *
 * k must make D positive, and is chosen from the top words before the pass. Let s be the top word
 * of S before its carry, and q that of Q. Then s - 2q does not fit in a register, so we take
 *
 *     w = (s >> 2) - (q >> 1) - 1,  for which  s - 2q - 4w  is from 2 to 7,
 *
 * and the k, from 0 to 4, that puts 4w + k 2^31 in the range from 0 to 2^31 - 4. The top word of D
 * is then from 2 to 2^31 + 3, before the lower words take at most 2 from it or add at most 1.
 *
 * For example, A = 1 and Q = 2 have top words of 0. So c = 0, w = -1 and k = 1, which give S = 3,
 * T = 4 - p and D = p - 1.
 */

/* Chooses c and k, from q in lr. Sets r12 to 1, and leaves
 *
 *     r8 = 19c and r10 = 19k   the first carries of S and T
 *     `twice` = 2s             for the top word of S, which is s + its carry
 *     lr = q + k 2^30          for that of T, which is 2q - k 2^31 = 2 lr mod 2^32, + its carry
 *
 * One of `twice` and `c` is r7, and the other is `copy`. */
.macro PLAN_TOP_WORDS twice, c, copy
    mov     r12, #2
    mov.w   \copy, r7
    umaal   \twice, \c, lr, r12
    mvn     r10, lr, lsr #1
    add     r10, r10, \twice, lsr #3        /* w */
    mvn     r10, r10, asr #29               /* k - 1 */
    mov     r12, #19
    mul     r8, \c, r12
    mla     r10, r10, r12, r12
    add     lr, lr, r10, lsl #30            /* only bit 0 of k counts, and 19k has the same */
    mov     r12, #1
.endm

/* One word of all three, from that word of Q. r8 carries for S, r10 for T, and the flags for D. */
.macro ONE_WORD index, word, to, sum, subtract
    umaal   r\index, r8, \word, r12
    umaal   \word, r10, \word, r12
    str     r\index, [\to, #(\sum) + 4 * \index]
    \subtract r\index, r\index, \word
.endm

/* Two words, with Q at from + offset and S at to + sum. Loads into r7 and `spare`. */
.macro TWO_WORDS first, second, spare, from, offset, to, sum, subtract=sbcs
    ldrd    r7, \spare, [\from, #(\offset) + 4 * \first]
    ONE_WORD \first, r7, \to, \sum, \subtract
    ONE_WORD \second, \spare, \to, \sum, sbcs
.endm

/* Word 7, from the carries and from what PLAN_TOP_WORDS left. */
.macro FINISH_TOP_WORDS twice, half_of_t, to, sum
    add     r7, r8, \twice, lsr #1
    str.w   r7, [\to, #(\sum) + 28]
    sbc     r7, r7, r10
    sub     r7, r7, \half_of_t, lsl #1
.endm

/* [r9] = accumulator + [r11], and accumulator -= [r11]; then returns. It takes any 256-bit values,
 * and gives tight ones. The sum must not overlap the operand. Uses spill words 0 to 2. */
.macro SUM_AND_DIFFERENCE_ROUTINE
    SPILL_LINK 2
    ldr     lr, [r11, #28]
    PLAN_TOP_WORDS r7, r8, r8
    SPILL_PAIR r7, lr, 0, 1
#if ED25519M4_FPU_REGISTERS
    TWO_WORDS 0, 1, lr, r11, 0, r9, 0, subs.w
#else
    TWO_WORDS 0, 1, lr, r11, 0, r9, 0, subs.n /* it pairs with the 16-bit spill of r7 */
#endif
    TWO_WORDS 2, 3, lr, r11, 0, r9, 0, sbcs.w
    TWO_WORDS 4, 5, lr, r11, 0, r9, 0, sbcs.w
    ldr     r7, [r11, #24]
    ONE_WORD 6, r7, r9, 0, sbcs.w
    FILL_FIRST r7, r12, lr
    FINISH_TOP_WORDS r7, r12, r9, 0
    bx      lr
.endm

/* SUM_AND_DIFFERENCE, but in line in fast code. It then needs no addresses and no spill word, and
 * takes 52 cycles in place of 70.
 *
 * It is too long to stay in a flash cache, and the flash of an STM32F407 gives 16 bytes in 6 cycles.
 * So it has a 16-bit instruction wherever it can, and never three 32-bit ones in a row that take
 * one cycle and are not word-aligned. */
.macro SUM_AND_DIFFERENCE_IN_LINE slot, sum
#if ED25519M4_COMPACT
    SUM_AND_DIFFERENCE \slot, \sum
#else
    ldr     lr, [sp, #(\slot) + 28]
    ldr     r11, [sp, #(\slot)]
    PLAN_TOP_WORDS r9, r7, r9
    ONE_WORD 0, r11, sp, \sum, subs
    TWO_WORDS 1, 2, r11, sp, \slot, sp, \sum
    TWO_WORDS 3, 4, r11, sp, \slot, sp, \sum
    TWO_WORDS 5, 6, r11, sp, \slot, sp, \sum
    FINISH_TOP_WORDS r9, lr, sp, \sum
#endif
.endm

/* The same, with the sum at the address in a variable. That leaves only r7 for the loads. */
.macro SUM_AND_DIFFERENCE_THROUGH slot, variable
#if ED25519M4_COMPACT
    ldr     r9, [sp, #\variable]
    CALL    em4_accumulator_sum_and_difference, \slot
#else
    ldr     lr, [sp, #\slot + 28]
    ldr     r11, [sp, #\variable]
    PLAN_TOP_WORDS r9, r7, r9
    ldr.w   r7, [sp, #\slot]
    ONE_WORD 0, r7, r11, 0, subs
    .irp    index, 1, 2, 3, 4, 5
    ldr     r7, [sp, #\slot + 4 * \index]
    ONE_WORD \index, r7, r11, 0, sbcs
    .endr
    ldr     r7, [sp, #\slot + 24]
    ONE_WORD 6, r7, r11, 0, sbcs.w
    FINISH_TOP_WORDS r9, lr, r11, 0
#endif
.endm
