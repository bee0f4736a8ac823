/* Where protected calls touch a caller's bare secret: a seed, an X25519 secret or a shared one. */
#ifndef EM4_BARE_BYTES_H
#define EM4_BARE_BYTES_H

#include "../em4_compiler.h"

/* Whole words where the core allows it: the weight of a word tells less than those of its bytes. */
#ifdef __ARM_FEATURE_UNALIGNED
#define EM4_BARE_UNIT "4"
#define EM4_BARE_WIDTH ""
#else
#define EM4_BARE_UNIT "1"
#define EM4_BARE_WIDTH "b"
#endif

/* em4_apply_mask, for code that may not yet call anything (see guard.h).
 *
 * Either `in` or `out` is the bare secret, and the other is a share. The power drawn shows the xor
 * of two values in a row in a register or on a bus. So a bare word's neighbours there must be
 * random: its xor with a constant would show it. And two shares must not be neighbours, as their
 * xor is the secret. `other` is another word of the mask, which serves as that neighbour. Comparing
 * it with itself puts it on both operand buses. */
EM4_ALWAYS_INLINE void em4_apply_mask_inline(uint8_t *out, const uint8_t *in, const uint8_t *mask) {
#ifdef __thumb__
    uint32_t at, word, mask_word, other;
    /* clang-format off */
    __asm__ volatile(
        ".syntax unified\n"
        "movs %[at], #0\n"
        "1: ldr" EM4_BARE_WIDTH " %[mask_word], [%[mask], %[at]]\n"
        "movs %[other], #" EM4_BARE_UNIT "\n"
        "eors %[other], %[at]\n"
        "ldr" EM4_BARE_WIDTH " %[other], [%[mask], %[other]]\n"
        "ldr" EM4_BARE_WIDTH " %[word], [%[in], %[at]]\n"
        "cmp %[other], %[other]\n"
        "eors %[word], %[mask_word]\n"
        "cmp %[other], %[other]\n"
        "str" EM4_BARE_WIDTH " %[word], [%[out], %[at]]\n"
        "cmp %[other], %[other]\n"
        "adds %[at], #" EM4_BARE_UNIT "\n"
        "cmp %[at], #32\n"
        "bne 1b\n" /* a count that a fault takes past the end then runs on into a crash */
        /* A random word follows the last one on the memory bus and in its register. It is not the
         * mask's first, as the caller may well read the other share's first word next. */
        "ldr" EM4_BARE_WIDTH " %[word], [%[mask], #12]\n"
        "movs %[word], #0\n"
        "movs %[mask_word], #0\n"
        "movs %[other], #0"
        : [at] "=&l"(at), [word] "=&l"(word), [mask_word] "=&l"(mask_word), [other] "=&l"(other)
        : [out] "l"(out), [in] "l"(in), [mask] "l"(mask)
        : "cc", "memory");
    /* clang-format on */
#else
    for (int i = 0; i < 32; i++) {
        out[i] = in[i] ^ mask[i];
    }
#endif
}

#endif
