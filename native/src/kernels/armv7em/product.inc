/* The 512-bit square of the accumulator, and the reduction of a 512-bit product.
 *
 * a0 to a7 are the words of the accumulator, and t0 to t15 those of the product. "Column k" is
 * everything of weight 2^(32k), so the product of words i and j belongs to column i + j.
 *
 * UMAAL lo, hi, x, y computes (hi, lo) = xy + lo + hi, which cannot overflow. So it takes a product
 * and two words of one column, and leaves one word there and one in the next. A column is finished
 * when all its products are in, and one word is left: that is its t.
 */

#include "field.inc"

/* accumulator = t[0..7] + 38 t[8..15] mod p, as 2^256 = 38 mod p. The result is tight. It reduces
 * from the top, with the c and s of field.inc. It finds the words here:
 *
 *     t0 to t6          t7   t8   t9    t10   t11   t12   t13   t14   t15
 *     spill words 0-6   r0   r5   r10   r4    lr    r8    r12   r11   r9
 *
 * That frees lr in time for the last loads, so it also fills lr from spill word 11. A load that
 * follows others takes a cycle less than one of its own. */
.macro REDUCE
    mov     r7, r0
    movs    r1, #76
    umaal   r7, r0, r9, r1              /* 2 (t7 + 38 t15), so r0 = c and r7 = 2s */
    add     r6, r0, r0, lsl #3
    add     r3, r0, r6, lsl #1          /* 19c */
    mov     r9, #38
    FILL_FIRST r0, r1, r2, r6
    umaal   r0, r3, r5, r9
    umaal   r1, r3, r10, r9
    umaal   r2, r3, r4, r9
    umaal   r3, r6, lr, r9              /* the carry moves to r6 */
    FILL_PAIR r4, r5, 4, 5
    FILL    r10, 6
    FILL    lr, 11
    umaal   r4, r6, r8, r9
    umaal   r5, r6, r12, r9
    umaal   r6, r10, r11, r9
    add     r7, r10, r7, lsr #1
.endm

/* doubled = 2 word + the carry flag, and overlap = next if the top bit of `word` is set, else 0.
 * `add` is the instruction that doubles. See SQUARE_PRODUCT. */
.macro DOUBLE_WORD add, doubled, word, overlap, next
    .ifc    \doubled, \word
    and     \overlap, \next, \word, asr #31
    \add    \doubled, \word, \word
    .else
    \add    \doubled, \word, \word
    and     \overlap, \next, \word, asr #31
    .endif
.endm

/* Squares the accumulator, and leaves the product where REDUCE takes it. Keeps spill words 8 to 11.
 *
 * A square has each product of two different words twice. Doubling one factor beforehand leaves 36
 * products of the 64: with d0, d1, ... the words of 2a,
 *
 *     a^2 = the sum over j of aj (aj + 2 a[0..j-1]),  and  2 a[0..j-1] = d[0..j-1] + one bit.
 *
 * That bit is the top bit of word j - 1. It has the weight of word j, so its product with aj, the
 * "overlap", belongs to column 2j, and takes only an AND. Columns are summed from the lowest up.
 * Column 2i is the last to need ai itself, so di is made then.
 *
 * `move` is the last instruction, whose width the user of the macro chooses to stay aligned. */
.macro SQUARE_PRODUCT move=mov.n
    umull   r10, r8, r0, r0
    SPILL   r10, 0
    DOUBLE_WORD adds.w, r11, r0, lr, r1

    /* Columns 1 to 7 each need a register of 0. A multiplication by 0 clears two at once. */
    mov     r12, #0
    umull   r0, r10, r12, r12
    umaal   r10, r8, r11, r1
    SPILL   r10, 1
    umaal   r8, r0, r11, r2
    umaal   lr, r8, r1, r1
    SPILL   lr, 2
    DOUBLE_WORD adcs.w, r1, r1, r10, r2
    umull   r9, lr, r12, r12
    umaal   r12, r0, r11, r3
    umaal   r12, r8, r1, r2
    umaal   r9, r0, r11, r4
    umaal   r9, r8, r1, r3
    umaal   r9, r10, r2, r2
    SPILL_PAIR r12, r9, 3, 4
    DOUBLE_WORD adcs.w, r9, r2, r12, r3
    umaal   lr, r0, r11, r5
    umaal   r8, lr, r1, r4
    umaal   r10, r8, r9, r3
    mov     r2, #0
    umaal   r0, r2, r11, r6
    umaal   r0, lr, r1, r5
    umaal   r0, r8, r9, r4
    umaal   r12, r0, r3, r3
    SPILL_PAIR r10, r12, 5, 6

    DOUBLE_WORD adcs.w, r3, r3, r10, r4
    mov     r12, #0
    umaal   r2, r12, r11, r7
    umaal   r2, lr, r1, r6
    umaal   r2, r8, r9, r5
    umaal   r0, r2, r3, r4              /* t7 */
    umaal   r12, r10, r1, r7
    umaal   r12, lr, r9, r6
    umaal   r8, r12, r3, r5
    umaal   r2, r8, r4, r4              /* t8 */
    DOUBLE_WORD adcs.w, r1, r4, r4, r5
    umaal   r10, lr, r9, r7
    umaal   r10, r12, r3, r6
    umaal   r10, r8, r1, r5             /* t9 */
    umaal   r4, lr, r3, r7
    umaal   r4, r12, r1, r6
    umaal   r4, r8, r5, r5              /* t10 */
    DOUBLE_WORD adcs.w, r11, r5, r9, r6
    umaal   lr, r12, r1, r7
    umaal   lr, r8, r11, r6             /* t11 */
    umaal   r9, r12, r11, r7
    umaal   r8, r9, r6, r6              /* t12 */
    DOUBLE_WORD adcs.w, r1, r6, r11, r7
    umaal   r12, r9, r1, r7             /* t13 */
    umaal   r11, r9, r7, r7             /* t14 and t15 */
    \move   r5, r2
.endm
