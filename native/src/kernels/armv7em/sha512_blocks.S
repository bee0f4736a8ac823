/* em4_sha512_blocks: the compression function of SHA-512, in the letters of FIPS 180-4.
 *
 * A block is 80 rounds. Round t mixes a constant K[t] and a word W[t] into eight variables, a to h:
 *
 *     T1 = h + Sigma1(e) + Ch(e, f, g) + K[t] + W[t]
 *     T2 = Sigma0(a) + Maj(a, b, c)
 *     (a, b, c, d, e, f, g, h) = (T1 + T2, a, b, c, d + T1, e, f, g)
 *
 * W[0] to W[15] are the block itself, and the "schedule" computes the others:
 *
 *     W[t] = W[t - 16] + sigma0(W[t - 15]) + W[t - 7] + sigma1(W[t - 2])
 *
 * Every value has 64 bits, and is held in a pair of registers, low word first. There are only six
 * such pairs, so sixteen rounds alternate with sixteen words of the schedule, and each of the two
 * loops has all the registers to itself.
 *
 * All that runs for each block must stay under 1 KB, so that it fits the instruction cache of an
 * STM32F4 or L4. That is why no loop is unrolled more than twice.
 */
#include "../kernels.h"

#if EM4_SHA512_FROM == EM4_ARMV7EM
#include "common.inc"

/* The frame. Its first 288 bytes are lists that run DOWN in memory: a loop's CURSOR starts at
 * sp + 128, falls by 8 for each round or word, and is done when it meets sp.
 *
 *       0 to  31   a, b, c, d, except during the rounds
 *      32 to 159   room that the two loops use in turn: see .Lsixteen_rounds and SCHEDULE
 *     160 to 287   the current sixteen words, with the first at the top
 *     288 to 319   e, f, g, h
 */
#define A_TO_D 0
#define CURSOR_START 128
#define WORDS 160
#define E_TO_H 288
#define CHAIN 320 /* the four arguments */
#define NEXT_BLOCK 324
#define BLOCKS_LEFT 328
#define CONSTANTS 332
#define FRAME 352

#define CURSOR lr
#define NEXT_CONSTANT r12

/* Where the word n places after the current one lies, from the cursor. */
#define WORD(n) (E_TO_H - 8 - CURSOR_START - 8 * (n))

/* ---- Operations on pairs ----
 * Flags mean nothing here, except as carries. Setting them allows the 16-bit forms, which come in
 * twos, and so leave the 32-bit instructions word-aligned. */

/* Single loads in a row overlap, and single stores take one cycle, so LDRD and STRD are slower. */
.macro TRANSFER operation, low, high, base, offset
#if ED25519M4_COMPACT
    \operation\()d \low, \high, [\base, #(\offset)]
#else
    \operation \low, [\base, #(\offset)]
    \operation \high, [\base, #(\offset) + 4]
#endif
.endm

#define LOAD TRANSFER ldr,
#define STORE TRANSFER str,

/* x = x op y, for a bitwise operation. */
.macro BOTH operation, xl, xh, yl, yh
    \operation \xl, \xl, \yl
    \operation \xh, \xh, \yh
.endm

/* x += y */
.macro ADD_TO xl, xh, yl, yh
    adds    \xl, \xl, \yl
    adcs    \xh, \xh, \yh
.endm

/* out ^= the low word of (high, low) rotated right by n. Swap the two to get the high word. */
.macro XOR_ROTATED out, low, high, n
    .if \n < 32
    eor     \out, \out, \low, lsr #\n
    eor     \out, \out, \high, lsl #32 - \n
    .else
    XOR_ROTATED \out, \high, \low, (\n - 32)
    .endif
.endm

/* ---- The rounds ---- */

/* out = sum + Sigma(x), where Sigma is the xor of x's rotations by n1, n2 and n3. `out` may be
 * `sum` or x, and t and u are temporaries.
 *
 * The low word of Sigma takes six shifts. The high word takes only three more, because if y is x
 * rotated by n, then
 *
 *     yh = yl ^ ((xl ^ xh) rotated by n mod 32, within one word). */
.macro ADD_BIG_SIGMA outl, outh, suml, sumh, xl, xh, t, u, n1, n2, n3
    W(lsrs) \t, \xl, #\n1
    eor     \t, \t, \xh, lsl #32 - \n1
    XOR_ROTATED \t, \xl, \xh, \n2
    XOR_ROTATED \t, \xl, \xh, \n3
    eor     \u, \xl, \xh
    W(adds) \outl, \suml, \t
    eor     \t, \t, \u, ror #\n1
    eor     \t, \t, \u, ror #\n2 % 32
    eor     \t, \t, \u, ror #\n3 % 32
    W(adcs) \outh, \sumh, \t
.endm

#define SIGMA0_ROTATIONS 28, 34, 39
#define SIGMA1_ROTATIONS 14, 18, 41

/* Since b, c and d are just the last three values of a, nothing moves them. Each round puts its new
 * a below the old one, and so a, b, c and d are always the four values from the cursor up. */
#define B_AT 8
#define D_AT 24

#if ED25519M4_COMPACT

/* Four pairs of low registers, for the sake of 16-bit instructions. */
#define X r0, r1
#define SUM r2, r3
#define Y r4, r5
#define Z r6, r7
#define ABOVE_H r8

.macro BEFORE_ROUNDS
    add     ABOVE_H, sp, #E_TO_H + 32
.endm

/* One round, which keeps all the variables in memory. */
.macro ROUNDS
    ldmdb   ABOVE_H, {X, SUM, Y, Z}     /* e, f, g, h */
    stmdb   ABOVE_H, {X, SUM, Y}        /* the next f, g, h */
    BOTH    eors, SUM, Y
    BOTH    ands, SUM, X
    BOTH    eors, SUM, Y                /* Ch = g ^ (e & (f ^ g)) */
    ADD_TO  SUM, Z
    ldm     NEXT_CONSTANT!, {Y}
    LOAD    Z, CURSOR, WORD(0)
    ADD_TO  SUM, Y
    ADD_TO  SUM, Z
    ADD_BIG_SIGMA SUM, SUM, X, Y, SIGMA1_ROTATIONS /* T1 */
    LOAD    X, CURSOR, D_AT
    ADD_TO  X, SUM
    STORE   X, sp, E_TO_H

    ldm     CURSOR, {X, Y, Z}           /* a, b, c */
    BOTH    eors, Y, X
    BOTH    eors, Z, X
    BOTH    ands, Y, Z
    BOTH    eors, Y, X                  /* Maj = a ^ ((a ^ b) & (a ^ c)) */
    ADD_TO  SUM, Y
    ADD_BIG_SIGMA SUM, SUM, X, Y, SIGMA0_ROTATIONS
    stmdb   CURSOR!, {SUM}
.endm

.macro AFTER_ROUNDS
.endm

#else

/* The six pairs. ROUND says what they hold: X and Y take turns as its m and its t. */
#define A r0, r1
#define X r2, r3
#define Y r4, r5
#define SUM r6, r7
#define E r8, r9
#define F r10, r11
#define G_AT (E_TO_H + 16)
#define H_AT (E_TO_H + 24)

/* One round. Registers hold a, e, f and m = b ^ c, and t is a free pair. g and h are in the frame.
 * So that no value has to move, the round leaves three things swapped: the registers of e and f,
 * those of m and t, and the places of g and h. A second round swaps them back. */
.macro ROUND el, eh, fl, fh, ml, mh, tl, th, g_at, h_at
    LOAD    SUM, sp, \g_at
    LOAD    \tl, \th, sp, \h_at
    STORE   \fl, \fh, sp, \h_at         /* the next g */
    BOTH    eors, SUM, \fl, \fh
    BOTH    bics, SUM, \el, \eh
    BOTH    eors, SUM, \fl, \fh         /* Ch = f ^ (~e & (f ^ g)) */
    ADD_TO  SUM, \tl, \th
    LOAD    \tl, \th, CURSOR, WORD(0)
    ldr     \fh, [NEXT_CONSTANT, #4]
    ldr     \fl, [NEXT_CONSTANT], #8
    ADD_TO  SUM, \tl, \th
    ADD_TO  SUM, \fl, \fh
    ADD_BIG_SIGMA SUM, SUM, \el, \eh, \tl, \th, SIGMA1_ROTATIONS /* T1 */

    LOAD    \fl, \fh, CURSOR, D_AT
    LOAD    \tl, \th, CURSOR, B_AT
    ADD_TO  \fl, \fh, SUM               /* the next e */
    BOTH    eors, \tl, \th, A           /* a ^ b, which is the next m */
    bic     \ml, \tl, \ml
    bic     \mh, \th, \mh
    BOTH    eors, \ml, \mh, A           /* Maj = a ^ ((a ^ b) & ~(b ^ c)) */
    ADD_TO  SUM, \ml, \mh
    ADD_BIG_SIGMA A, SUM, A, \ml, \mh, SIGMA0_ROTATIONS
    str     r1, [CURSOR, #-4]
    str     r0, [CURSOR, #-8]!
.endm

/* Given a, b and c in A, X and Y. */
.macro BEFORE_ROUNDS
    BOTH    eors, X, Y
    LOAD    E, sp, E_TO_H
    LOAD    F, sp, (E_TO_H + 8)
.endm

.macro ROUNDS
    ROUND   E, F, X, Y, G_AT, H_AT
    ROUND   F, E, Y, X, H_AT, G_AT
.endm

.macro AFTER_ROUNDS
    STORE   E, sp, E_TO_H
    STORE   F, sp, (E_TO_H + 8)
.endm

#endif

/* ---- The schedule ---- */

/* As a pass of the loop starts on W[t]: */
#define TERM r0, r1        /* a term of its sum */
#define OLDEST r2, r3      /* W[t - 16] */
#define NEXT_OLDEST r4, r5 /* for W[t - 15] */
#define RECENT r6, r7      /* W[t - 2] */
#define MOST_RECENT r8, r9 /* W[t - 1] */
#define TWO_TO_13 r10
#define TWO_TO_25 r11

/* A long multiplication by 2^n shifts a word both ways at once: its low word is word << n, and its
 * high word is word >> (32 - n). It is used only on cores where it takes constant time. */
#define SHIFT_BY_MULTIPLYING (ED25519M4_LONG_MULTIPLY && !ED25519M4_COMPACT)

/* t = sigma0(x), the xor of x rotated right by 1 and by 8, and shifted right by 7. u is a
 * temporary. With y for x rotated by 7, the two rotations are x ^ y rotated by 1. And y is the
 * shift, but for the seven bits that the shift drops. */
.macro SMALL_SIGMA0 tl, th, xl, xh, ul, uh
#if SHIFT_BY_MULTIPLYING
    umull   \tl, \th, \xh, TWO_TO_25
#else
    W(lsls) \tl, \xh, #25
    W(lsrs) \th, \xh, #7
#endif
    eor     \tl, \tl, \xl, lsr #7       /* t = the shift */
    eor     \ul, \xl, \tl
    eor     \uh, \xh, \th
    eor     \uh, \uh, \xl, lsl #25      /* u = x ^ y */
    XOR_ROTATED \tl, \ul, \uh, 1
    XOR_ROTATED \th, \uh, \ul, 1
.endm

/* t = sigma1(x), the xor of x rotated right by 19 and by 61, and shifted right by 6. */
.macro SMALL_SIGMA1 tl, th, xl, xh
#if SHIFT_BY_MULTIPLYING
    /* The two products fill different bits, so their sum is the rotation by 19. */
    umull   \tl, \th, \xh, TWO_TO_13
    umlal   \th, \tl, \xl, TWO_TO_13
    XOR_ROTATED \tl, \xl, \xh, 61
    XOR_ROTATED \th, \xh, \xl, 61
#else
    /* The high word comes from the low one, as in ADD_BIG_SIGMA. */
    W(lsrs) \tl, \xl, #19
    eor     \tl, \tl, \xh, lsl #13
    XOR_ROTATED \tl, \xl, \xh, 61
    eor     \th, \xl, \xh
    eor     \th, \th, \th, ror #29 - 19
    eor     \th, \tl, \th, ror #19
#endif
    XOR_ROTATED \tl, \xl, \xh, 6
    eor     \th, \th, \xh, lsr #6
.endm

/* Replaces WORD(i), which is W[t - 16], by W[t]. It is given W[t - 16] in `oldest` and W[t - 2] in
 * `recent`, and leaves W[t - 15] in `next` and W[t] in `recent`.
 *
 * W[t - 15] and W[t - 7] are 1 and 9 places on, which may be past the end of the sixteen. So each
 * new word is also stored 16 places on, where those reads find it without wrapping around. */
.macro SCHEDULE i, oldestl, oldesth, nextl, nexth, recentl, recenth
    LOAD    TERM, CURSOR, WORD(\i + 9)
    LOAD    \nextl, \nexth, CURSOR, WORD(\i + 1)
    ADD_TO  \oldestl, \oldesth, TERM
    SMALL_SIGMA1 TERM, \recentl, \recenth
    ADD_TO  \oldestl, \oldesth, TERM
    SMALL_SIGMA0 TERM, \nextl, \nexth, \recentl, \recenth
    W(adds) \recentl, \oldestl, r0
    adcs    \recenth, \oldesth, r1
    STORE   \recentl, \recenth, CURSOR, WORD(\i)
    STORE   \recentl, \recenth, CURSOR, WORD(\i + 16)
.endm

/* ---- The kernel ---- */

/* out = the four bytes at r1 + offset, as a little-endian word. May clobber r0. */
.macro FETCH_WORD out, offset
#ifdef __ARM_FEATURE_UNALIGNED
    ldr     \out, [r1, #\offset]
#else
    ldrb    \out, [r1, #\offset]
    .irp    byte, 1, 2, 3
    ldrb    r0, [r1, #\offset + \byte]
    orr     \out, \out, r0, lsl #8 * \byte
    .endr
#endif
.endm

BEGIN em4_sha512_blocks
    ENTER   FRAME
    add     r4, sp, #CHAIN
    stm     r4!, {r0-r3}
    ldm     r0!, {r4-r11}
    stm     sp, {r4-r11}
    ldm     r0, {r0-r3, r5-r8}
    add     r4, sp, #E_TO_H
    stm     r4, {r0-r3, r5-r8}

    /* The block's big-endian words become W[0] to W[15], two at a time. */
.Lsha512_block:
    ldr     r1, [sp, #NEXT_BLOCK]
    add     r2, sp, #E_TO_H
    add     r3, sp, #WORDS
1:  FETCH_WORD r7, 0
    FETCH_WORD r6, 4
    FETCH_WORD r5, 8
    FETCH_WORD r4, 12
    .irp    word, r4, r5, r6, r7
    rev     \word, \word
    .endr
    stmdb   r2!, {r4-r7}
    adds    r1, #16
    cmp     r2, r3
    bne     1b
    str     r1, [sp, #NEXT_BLOCK]
    ldr     NEXT_CONSTANT, [sp, #CONSTANTS]
    b       .Lsixteen_rounds

    ALIGN
.Lsixteen_words:
    add     CURSOR, sp, #CURSOR_START
#if ED25519M4_COMPACT
1:  LOAD    OLDEST, CURSOR, WORD(0)
    LOAD    RECENT, CURSOR, WORD(14)
    SCHEDULE 0, OLDEST, NEXT_OLDEST, RECENT
    sub     CURSOR, CURSOR, #8
#else
#if SHIFT_BY_MULTIPLYING
    mov     TWO_TO_13, #1 << 13
    mov     TWO_TO_25, #1 << 25
#endif
    LOAD    OLDEST, sp, (CURSOR_START + WORD(0))
    LOAD    RECENT, sp, (CURSOR_START + WORD(14))
    LOAD    MOST_RECENT, sp, (CURSOR_START + WORD(15))
1:  SCHEDULE 0, OLDEST, NEXT_OLDEST, RECENT
    SCHEDULE 1, NEXT_OLDEST, OLDEST, MOST_RECENT
    sub     CURSOR, CURSOR, #16
#endif
    cmp     sp, CURSOR
    bne     1b

    /* a to d move up to the cursor. Sixteen rounds later, the last four values of a are back at the
     * bottom of the frame, as the new a to d. */
    ALIGN
.Lsixteen_rounds:
    add     CURSOR, sp, #CURSOR_START
    ldm     sp, {r0-r7}
    stm     CURSOR, {r0-r7}
    BEFORE_ROUNDS
1:  ROUNDS
    cmp     sp, CURSOR
    bne     1b
    AFTER_ROUNDS
    ldr     r0, [sp, #CONSTANTS]
    add     r0, r0, #8 * 80
    cmp     r0, NEXT_CONSTANT
    bne     .Lsixteen_words

    /* a to h are added to the chaining value, and the sums are the next block's a to h. The outer
     * loop takes a to d and then e to h, and the inner one takes two of them at a time. */
    ldr     r8, [sp, #CHAIN]
    mov     r9, sp
1:  add     r10, r9, #32
2:  ldm     r8, {r0-r3}
    ldm     r9, {r4-r7}
    ADD_TO  r0, r1, r4, r5
    ADD_TO  r2, r3, r6, r7
    stm     r8!, {r0-r3}
    stm     r9!, {r0-r3}
    cmp     r9, r10
    bne     2b
    add     r9, sp, #E_TO_H
    cmp     r10, r9
    blo     1b

    ldr     r0, [sp, #BLOCKS_LEFT]
    subs    r0, #1
    str     r0, [sp, #BLOCKS_LEFT]
    bne     .Lsha512_block
    WIPE_AND_LEAVE FRAME
END em4_sha512_blocks

#endif
