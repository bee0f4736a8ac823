/* em4_sha512_blocks in Thumb-1. armv7em/sha512_blocks.S gives the formulas, in the same letters.
 *
 * Eight registers hold only four values of 64 bits, so all the values live on the stack:
 *
 *     sp -> a b c d e f g h W[t + 15] ... W[t + 1] W[t]
 *
 * Round t pushes its new a, which makes the old a the next b, and so on up the list. It writes its
 * new e over d, and W[t + 16] over h. So the list slides down the stack, and no value in it moves.
 * After each sixteen rounds it is copied back up, which keeps the frame small.
 */
#include "../kernels.h"

#if EM4_SHA512_FROM == EM4_ARMV6M
#include "common.inc"

#define D_AT 24
#define E_AT 32
#define WORD(n) (184 - 8 * (n)) /* W[t + n] */
#define LIST_BYTES 192
#define SLIDE_BYTES 128
#define FRAME (LIST_BYTES + SLIDE_BYTES)

/* Three of the arguments lie above the frame. */
#define NEXT_BLOCK 0
#define BLOCKS_LEFT 4
#define CONSTANTS 8
#define ARGUMENT_BYTES 12

#define BOTTOM r8 /* sp after sixteen rounds */
#define CHAIN r10
#define ALWAYS_ZERO r11
#define NEXT_CONSTANT r12
#define SLIDES_LEFT lr /* after the present one */

/* Four pairs of registers, low word first. */
#define X r0, r1
#define SUM r2, r3
#define Y r4, r5
#define Z r6, r7

.macro TRANSFER operation, low, high, offset
    \operation \low, [sp, #\offset]
    \operation \high, [sp, #\offset + 4]
.endm

/* x = x op y, for a bitwise operation. */
.macro BOTH operation, xl, xh, yl, yh
    \operation \xl, \yl
    \operation \xh, \yh
.endm

.macro ADD_TO xl, xh, yl, yh
    adds    \xl, \yl
    adcs    \xh, \yh
.endm

/* out ^= a shifted word. It uses r6. */
.macro XOR_SHIFTED out, shift, word, n
    \shift  r6, \word, #\n
    eors    \out, r6
.endm

/* out ^= the low word of (high, low) rotated right by n. Swap the two to get the high word. */
.macro XOR_ROTATED out, low, high, n
    .if \n < 32
    XOR_SHIFTED \out, lsrs, \low, \n
    XOR_SHIFTED \out, lsls, \high, (32 - \n)
    .else
    XOR_ROTATED \out, \high, \low, (\n - 32)
    .endif
.endm

/* Y = X rotated right by `first`, which is below 32, xored with its other rotations. */
.macro ROTATIONS first, others:vararg
    lsrs    r4, r0, #\first
    XOR_SHIFTED r4, lsls, r1, (32 - \first)
    lsrs    r5, r1, #\first
    XOR_SHIFTED r5, lsls, r0, (32 - \first)
    .irp    n, \others
    XOR_ROTATED r4, r0, r1, \n
    XOR_ROTATED r5, r1, r0, \n
    .endr
.endm

.macro ROUND
    add     r7, sp, #E_AT
    ldm     r7, {X, SUM, Y, Z}          /* e, f, g, h */
    BOTH    eors, SUM, Y
    BOTH    ands, SUM, X
    BOTH    eors, SUM, Y                /* Ch = g ^ (e & (f ^ g)) */
    ADD_TO  SUM, Z
    ROTATIONS 14, 18, 41                /* Sigma1(e) */
    ADD_TO  SUM, Y
    mov     r7, NEXT_CONSTANT
    ldm     r7!, {Y}
    mov     NEXT_CONSTANT, r7
    ADD_TO  SUM, Y
    TRANSFER ldr, Y, WORD(0)
    ADD_TO  SUM, Y                      /* T1 */

    TRANSFER ldr, X, D_AT
    ADD_TO  X, SUM
    TRANSFER str, X, D_AT               /* the next e */

    mov     r7, sp
    ldm     r7, {X, Y, Z}               /* a, b, c */
    BOTH    eors, Y, X
    BOTH    eors, Z, X
    BOTH    ands, Y, Z
    BOTH    eors, Y, X                  /* Maj = a ^ ((a ^ b) & (a ^ c)) */
    ADD_TO  SUM, Y
    ROTATIONS 28, 34, 39                /* Sigma0(a) */
    ADD_TO  SUM, Y
    push    {SUM}
.endm

/* Makes W[t + 15], just after a round has moved t on. */
.macro SCHEDULE
    add     r3, sp, #WORD(0)
    ldm     r3, {X, SUM}                /* W[t], W[t - 1] */

    /* sigma0 is x shifted by 7, xored with x rotated by 1 and by 8. With y for x rotated by 7,
     * those two are x ^ y rotated by 1. And y is the shift, but for the bits that it drops. */
    lsrs    r4, r0, #7
    XOR_SHIFTED r4, lsls, r1, 25
    lsrs    r5, r1, #7                  /* Y = the shift */
    XOR_SHIFTED r1, lsls, r0, 25
    BOTH    eors, X, Y                  /* X = x ^ y */
    XOR_ROTATED r4, r0, r1, 1
    XOR_ROTATED r5, r1, r0, 1
    ADD_TO  SUM, Y

    TRANSFER ldr, X, WORD(8)
    ADD_TO  SUM, X
    TRANSFER ldr, X, WORD(13)
    ROTATIONS 19, 61
    XOR_ROTATED r4, r0, r1, 6
    XOR_SHIFTED r5, lsrs, r1, 6         /* sigma1 */
    ADD_TO  SUM, Y
    TRANSFER str, SUM, WORD(15)
.endm

/* out = the big-endian word at r7 + offset. */
.macro FETCH_WORD out, offset
    ldrb    \out, [r7, #\offset]
    .irp    byte, 1, 2, 3
    ldrb    r6, [r7, #\offset + \byte]
    lsls    \out, \out, #8
    eors    \out, r6
    .endr
.endm

BEGIN em4_sha512_blocks
    SAVE_REGISTERS
    PUSH_WORDS r1, r2, r3
    mov     CHAIN, r0
    movs    r0, #0
    mov     ALWAYS_ZERO, r0
    mov     r0, sp
    subs    r0, #LIST_BYTES
    subs    r0, #SLIDE_BYTES
    mov     BOTTOM, r0
    .cfi_def_cfa BOTTOM, FRAME + ARGUMENT_BYTES + SAVED_BYTES

.Lblock:
    ldr     r0, [sp, #CONSTANTS]
    mov     NEXT_CONSTANT, r0
    ldr     r7, [sp, #NEXT_BLOCK]
    movs    r4, #128
    adds    r4, r7
    str     r4, [sp, #NEXT_BLOCK]
1:  FETCH_WORD r1, 0
    FETCH_WORD r0, 4
    push    {X}
    adds    r7, #8
    cmp     r7, r4
    bne     1b
    movs    r7, #32
    add     r7, CHAIN
    ldm     r7, {r0-r7}                 /* e to h */
    push    {r0-r7}
    mov     r7, CHAIN
    ldm     r7, {r0-r7}                 /* a to d */
    push    {r0-r7}
    movs    r0, #4
    mov     SLIDES_LEFT, r0

.Lround:
    ROUND
    cmp     SLIDES_LEFT, ALWAYS_ZERO    /* the last sixteen rounds have all their words */
    beq     1f
    SCHEDULE
1:  cmp     BOTTOM, sp
    beq     2f
    b       .Lround

2:  mov     r0, SLIDES_LEFT
    subs    r0, #1
    bcc     .Ladd_to_chain
    mov     SLIDES_LEFT, r0
    add     r6, sp, #LIST_BYTES         /* the top goes first, as the two places overlap */
1:  subs    r6, #24
    movs    r7, r6
    ldm     r7!, {r0-r5}
    adds    r7, #SLIDE_BYTES - 24
    stm     r7!, {r0-r5}
    cmp     r6, BOTTOM
    bne     1b
    add     sp, #SLIDE_BYTES
    b       .Lround

.Ladd_to_chain:
    mov     r7, CHAIN
    movs    r6, #8
1:  pop     {X}
    ldr     r2, [r7]
    ldr     r3, [r7, #4]
    ADD_TO  SUM, X
    stm     r7!, {SUM}
    subs    r6, #1
    bne     1b
    add     sp, #FRAME - 64
    ldr     r0, [sp, #BLOCKS_LEFT]
    subs    r0, #1
    str     r0, [sp, #BLOCKS_LEFT]
    beq     1f
    b       .Lblock

    /* It wipes its frame. r0 and r6 are 0 already. */
1:  .irp    register, r1, r2, r3, r4, r5, r7
    movs    \register, #0
    .endr
2:  push    {r0-r7}
    cmp     BOTTOM, sp
    bne     2b
    add     sp, #FRAME + ARGUMENT_BYTES
    .cfi_def_cfa sp, SAVED_BYTES
    RESTORE_AND_RETURN
END em4_sha512_blocks

#endif
