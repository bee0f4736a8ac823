/* em4_masked_sum in C. */
#include "../unchecked.h"

#include "masked_steps.h"

#if EM4_MASKING_FROM == EM4_PORTABLE

/* Applies  x = start ^ ((p1 ^ p2) & x << distance)  `times` times. x and start are under `mask`. */
static void iterate(uint32_t *x, const uint32_t *mask, const uint32_t *start, const uint32_t *p1,
                    const uint32_t *p2, uint32_t distance, int times) {
    uint32_t base;
    em4_xor_product(&base, start, p1, p2, mask, EM4_LEFT(distance));
    EM4_ROLLED
    while (times--) {
        em4_xor_product(x, &base, p1, p2, x, EM4_LEFT(distance));
    }
}

/* For each bit and the three below it, `makes` says whether they make a carry, and `passes` whether
 * they pass one on. Carries then move four bits at a time. `makes` and *carries are masked by
 * gamma, and `passes` by delta. */
void em4_masked_word_sum(uint32_t *out, const uint32_t *a, const uint32_t *b, uint32_t *carries,
                         const uint32_t *mask, const uint32_t helpers[2]) {
    const uint32_t *gamma = &helpers[0], *delta = &helpers[1];
    uint32_t makes, passes;
    em4_xor_word(&passes, a, delta, 0);
    em4_xor_product(&makes, gamma, &passes, delta, b, 0);
    em4_xor_product(&makes, &makes, a, b, carries, EM4_RIGHT(31));
    em4_xor_product(&makes, &makes, a, b, gamma, EM4_RIGHT(31));
    iterate(&makes, gamma, &makes, a, b, 1, 3);
    em4_xor_word(&passes, &passes, b, 0);
    iterate(&passes, delta, delta, a, b, 1, 3);
    iterate(&makes, gamma, &makes, &passes, delta, 4, 7);

    em4_xor_word(out, mask, a, 0);
    em4_xor_word(out, out, carries, EM4_RIGHT(31));
    em4_xor_word(out, out, &makes, EM4_LEFT(1));
    em4_xor_word(out, out, b, 0);
    em4_xor_word(out, out, gamma, EM4_LEFT(1));
    em4_xor_word(out, out, gamma, EM4_RIGHT(31));
    em4_copy_word(carries, &makes);
}

EM4_BY_NAME void em4_masked_sum(em4_xor_shares *sum, const uint32_t a[8], const uint32_t b[8],
                                const uint32_t helpers[2]) {
    uint32_t carries;
    em4_copy_word(&carries, &helpers[0]);
    for (int i = 0; i < 8; i++) {
        em4_masked_word_sum(&sum->masked[i], &a[i], &b[i], &carries, &sum->mask[i], helpers);
    }
}

#endif

EM4_END_OF_SOURCE
