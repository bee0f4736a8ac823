/* What the combs of comb.S and comb_pairs.S share. curve/fixed_base_comb.c explains the comb.
 *
 * A comb of shape (n, t, s) has n blocks of t teeth, which are s digits apart. A "column" c, from 0
 * to s - 1, is the digits c, c + s, c + 2s, ... The t of them in one block choose an entry of that
 * block's table, and a sign. The result is the sum over all c of 2^c times the column's entries.
 *
 * Signs are secret, so subtracting an entry Q must look the same as adding it. We use
 * P - Q = -((-P) + Q), because -P is P with only e negated, and e is in the accumulator. The outer
 * minus is not carried out: a variable holds all ones while the point stands for its negative, and
 * 0 otherwise. So e is negated whenever an entry's sign differs from the last one's.
 */

#include "edwards.inc"

/* Whether comb_pairs.S supplies em4_point_comb. It says why these shapes gain. */
#define COMB_IN_PAIRS                                                                              \
    (!ED25519M4_COMPACT && !ED25519M4_INDEXED_LOOKUP && ED25519M4_COMB_TEETH == 4 &&               \
     (ED25519M4_COMB_SPACING == 2 || ED25519M4_COMB_SPACING == 4 || ED25519M4_COMB_SPACING == 8))

#define POSITION KERNEL_VARIABLES /* of the lowest tooth among the digits */
#define BLOCK (POSITION + 4)      /* an address in the table */
#define DIGITS (POSITION + 8)     /* their address */
#define SIGN (POSITION + 12)

/* The accumulator becomes the number in r0 to r6 and r8, negated if r7 is all ones, and as it is if
 * r7 is 0. 2p - e is the complement of e, less 37. */
.macro NEGATE_IF_R7
    .irp    word, r0, r1, r2, r3, r4, r5
    eors    \word, r7
    .endr
    eor     r6, r6, r7
    eor     r8, r8, r7
    TAKE_SMALL_IF 37
.endm

/* Makes the point stand for its negative if r11 is all ones, and for itself if r11 is 0. The
 * variable SIGN says how it stands now. Keeps r10 and r11. It is in line for an inner loop of
 * fast code, and otherwise a call. */
.macro SET_SIGN
#if ED25519M4_COMPACT
    bl      em4_comb_set_sign
#else
    mov     r8, r7
    ldr     r7, [sp, #SIGN]
    str     r11, [sp, #SIGN]
    eor     r7, r7, r11
    NEGATE_IF_R7
#endif
.endm

.macro SET_TO_ONE
    movs    r0, #1
    .irp    word, r1, r2, r3, r4, r5, r6, r7
    movs    \word, #0
    .endr
.endm

/* Makes the em4_affine_entry at r11 the point, whose f and g are 1: h is y = sum + difference, and
 * e is x = sum - difference. That saves the first addition. */
.macro START_FROM_ENTRY point=0
    ldm     r11!, {r0-r7}
    add     r9, sp, #H_OF(\point)
    bl      em4_accumulator_sum_and_difference
.endm

/* Stores the point, with its true sign, at the address in `out`. */
.macro STORE_WITH_TRUE_SIGN out
    mov     r11, #0
    bl      em4_comb_set_sign
    STORE_POINT \out
.endm

/* register += value, or -= value, for a value of any size. Clobbers r12. */
.macro ADVANCE mnemonic, register, value
    .if (\value) < 4096
    \mnemonic\()w \register, \register, #(\value)
    .else
    CONSTANT r12, (\value)
    \mnemonic\().w \register, \register, r12
    .endif
.endm
