/* Turns a word that is masked by addition into one that is masked by xor. curve/README.md derives
 * the method, and reference/masking.py spells it out.
 *
 * In all masked code, the order of the instructions, the order of their operands and the choice of
 * registers matter. The core draws power by the xor of two values whenever one follows the other
 * in a register, on a bus, or among results, loads or stores, and no such xor may cancel a mask.
 * After any change, run tests/leakage/test_masked_kernels.py.
 */

/* Two random words, independent of each other and of every mask that they meet. */
#define GAMMA r10
#define DELTA r11

#define TEMPORARY r4
#define BASE r5
#define PROPAGATE r6
#define ADDEND r7

/* out = base ^ ((p1 ^ p2) & shifted source), without ever forming p1 ^ p2. `base` is masked, and
 * comes between p1 and p2 on the first operand bus. `out` may be `source` or `base`; it takes the
 * second product on the way, so that its new value does not replace its old one directly. */
.macro XOR_PRODUCT out, base, p1, p2, source, shift:vararg
    and     TEMPORARY, \p1, \source, \shift
    eor.w   TEMPORARY, \base, TEMPORARY
    and     \out, \p2, \source, \shift
    eor.w   \out, TEMPORARY, \out
.endm

/* Applies x = start ^ ((p1 ^ p2) & x << distance) to x, `times` times. x is masked by `mask` before
 * and after, and so is `start`. As x is masked, each product has a term too many, which is
 * (p1 ^ p2) & mask << distance. BASE is `start` xor that term, and so cancels it. */
.macro ITERATE x, mask, start, p1, p2, distance, times
    XOR_PRODUCT BASE, \start, \p1, \p2, \mask, lsl #\distance
    .rept   \times
    XOR_PRODUCT \x, BASE, \p1, \p2, \x, lsl #\distance
    .endr
.endm

/* carries = the carry out of each bit of a + ADDEND, masked by GAMMA. `below`, if given, holds the
 * same for the word below, and its top bit is the carry into this one. */
.macro FIND_CARRIES carries, a, below
    eor.w   PROPAGATE, \a, DELTA
    XOR_PRODUCT \carries, GAMMA, PROPAGATE, DELTA, ADDEND, lsl #0
    .ifnb   \below
    XOR_PRODUCT \carries, \carries, \a, ADDEND, \below, lsr #31
    XOR_PRODUCT \carries, \carries, \a, ADDEND, GAMMA, lsr #31
    .endif
    eor.w   PROPAGATE, PROPAGATE, ADDEND
    /* For each bit and the three below it: whether they pass a carry on, and whether they make one.
     * Then a carry moves four bits at a time. */
    ITERATE PROPAGATE, DELTA, DELTA, \a, ADDEND, 1, 3
    ITERATE \carries, GAMMA, \carries, \a, ADDEND, 1, 3
    ITERATE \carries, GAMMA, \carries, PROPAGATE, DELTA, 4, 7
.endm

/* out = (a + ADDEND + the carry from below) ^ mask, after FIND_CARRIES. `out` may be `below`. */
.macro MASKED_SUM out, mask, carries, a, below
    .ifnb   \below
    eor     \out, \mask, \below, lsr #31
    eor.w   \out, \out, \a
    .else
    eor.w   \out, \mask, \a
    .endif
    eor     \out, \out, \carries, lsl #1
    eor.w   \out, \out, ADDEND
    eor     \out, \out, GAMMA, lsl #1
    .ifnb   \below
    eor     \out, \out, GAMMA, lsr #31
    .endif
.endm

/* A register that is cleared first shows its old and its new value each alone. */
.macro CLEAR registers:vararg
    .irp    register, \registers
    movs    \register, #0
    .endr
.endm
