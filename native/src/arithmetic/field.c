#include "field.h"

#include "../em4_contracts.h"

void em4_fe_set(em4_fe *out, uint32_t value) {
    em4_bytes_clear(out, sizeof *out);
    out->w[0] = value;
}

void em4_fe_decode(em4_fe *out, const uint8_t bytes[32]) {
    em4_words_load(out->w, bytes, 8);
    out->w[7] &= 0x7fffffff;
    EM4_ENSURE(em4_is_element(out));
}

uint32_t em4_fe_is_zero(const em4_fe *a) {
    em4_fe canonical;
    em4_fe_freeze(&canonical, a);
    return em4_words_are_zero(canonical.w);
}

uint32_t em4_fe_equal(const em4_fe *a, const em4_fe *b) {
    em4_fe difference;
    em4_fe_sub(&difference, a, b);
    return em4_fe_is_zero(&difference);
}

/* out = a^(2^times) b. `out` may be `a` or `b`. */
static void shift_in(em4_fe *out, const em4_fe *a, uint32_t times, const em4_fe *b) {
    em4_fe shifted;
    em4_fe_square(&shifted, a, times);
    em4_fe_mul(out, &shifted, b);
}

/* In binary, the exponent (p - 5)/8 = 2^252 - 3 is 250 ones and then 01. shift_in joins two
 * exponents, so a run of n ones gives runs of 2n, 4n and 5n. Three rounds of that lead from 2 ones
 * to 10, 50 and 250. */
void em4_fe_power_p58(em4_fe *out, const em4_fe *a) {
    EM4_REQUIRE(EM4_APART(out, a));
    em4_fe longer;
    shift_in(out, a, 1, a);
    EM4_ROLLED
    for (uint32_t n = 2; n < 250; n *= 5) {
        shift_in(&longer, out, n, out);
        shift_in(&longer, &longer, 2 * n, &longer);
        shift_in(out, &longer, n, out);
    }
    shift_in(out, out, 2, a);
}

void em4_fe_invert(em4_fe *out, const em4_fe *a) {
    EM4_REQUIRE(EM4_APART(out, a));
#if ED25519M4_DIVSTEPS
    em4_fe_invert_divsteps(out, a);
#else
    /* p - 2 = 8 (p - 5)/8 + 3 */
    em4_fe_power_p58(out, a);
    shift_in(out, out, 2, a);
    shift_in(out, out, 1, a);
#endif
}

void em4_fe_encode_ratio(uint8_t bytes[32], em4_fe *numerator, const em4_fe *denominator) {
    em4_fe inverse;
    em4_fe_invert(&inverse, denominator);
    em4_fe_mul(numerator, numerator, &inverse);
    em4_fe_freeze(numerator, numerator);
    em4_words_store(bytes, numerator->w, 8);
    EM4_ENSURE(em4_is_frozen(numerator));
}

EM4_END_OF_SOURCE
