#include "scalar.h"

#include "../em4_contracts.h"
#include "../em4_tables.h"
#include "words.h"

/* Shortens x by about 96 bits without changing it mod l, apart from a known constant.
 *
 * Split x = low + 2^252 high, where `high` has `count` words. As l = 2^252 + c, x = low - c high
 * mod l. That could be negative, so the words of `high` are complemented, and x becomes
 *
 *     low + c (2^(32 count) - 1 - high),
 *
 * which is too large by the constant c (2^(32 count) - 1). A reduction folds three times, and the
 * first adds em4_fold_correction, which cancels the constants of all three, and leaves the last
 * result too large by 2^252. x has count + 7 words, and the result has max(8, count) + 4. */
static inline void fold(uint32_t x[16], size_t count) {
    uint32_t complement[9];
    EM4_UNROLL
    for (size_t i = 0; i < 9; i++) {
        uint32_t above = i + 1 < count ? x[8 + i] << 4 : 0;
        complement[i] = i < count ? ~(x[7 + i] >> 28 | above) : 0;
    }
    x[7] &= 0x0fffffff;
    if (count == 9) {
        x[8] = em4_words_add(x, x, em4_fold_correction, ~0u);
    }
    /* The factor is the low four words of l, which are c. */
    em4_words_muladd(x, complement, count == 9 ? 9 : 8, em4_order);
}

EM4_OWN_FRAME void em4_scalar_reduce(uint32_t out[8], uint32_t wide[16]) {
    EM4_REQUIRE(em4_are_same_or_apart(out, 32, wide, 64));
    fold(wide, 9);
    EM4_ENSURE(em4_has_bits(wide, 13, 413));
    fold(wide, 6);
    EM4_ENSURE(em4_has_bits(wide, 12, 317));
    fold(wide, 3);       /* below 2^252 + 2^221 */
    wide[7] -= 1u << 28; /* from -2^252 to 2^221, so adding l if it is negative finishes the job */
    em4_words_add(out, wide, em4_order, -(wide[7] >> 31));
    EM4_ENSURE(em4_is_below_order(out));
}

void em4_scalar_muladd(uint32_t out[8], const uint32_t a[8], const uint32_t b[8],
                       const uint32_t c[8]) {
    uint32_t wide[16];
    em4_words_product(wide, a, b, c);
    em4_scalar_reduce(out, wide);
}

void em4_scalar_recode(uint32_t digits[8], const uint32_t scalar[8], const uint32_t offset[8]) {
    EM4_REQUIRE(em4_has_bits(scalar, 8, 255) && em4_is_below_order(offset));
    EM4_REQUIRE(em4_are_same_or_apart(digits, 32, scalar, 32));
    em4_words_add(digits, scalar, offset, ~0u);
    em4_words_add(digits, digits, em4_order, -(digits[0] & 1));
    EM4_UNROLL
    for (int i = 0; i < 7; i++) {
        digits[i] = digits[i] >> 1 | digits[i + 1] << 31;
    }
    digits[7] >>= 1;
}

void em4_scalar_clamp(uint32_t scalar[8]) {
    scalar[0] &= ~7u;
    scalar[7] = (scalar[7] & 0x7fffffff) | 0x40000000;
}

EM4_END_OF_SOURCE
