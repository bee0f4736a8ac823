#include "roots.h"

#include "../em4_contracts.h"
#include "../em4_tables.h"

void em4_fe_swap_if(em4_fe *a, em4_fe *b, uint32_t choice) {
    EM4_REQUIRE(choice <= 1);
    const uint32_t mask = em4_opaque(-em4_opaque(choice));
    EM4_UNROLL
    for (int i = 0; i < 8; i++) {
        const uint32_t difference = (a->w[i] ^ b->w[i]) & mask;
        a->w[i] ^= difference;
        b->w[i] ^= difference;
    }
}

void em4_fe_negate_if(em4_fe *a, uint32_t choice) {
    static const em4_fe zero = {{0}};
    em4_fe negated;
    em4_fe_sub(&negated, &zero, a);
    em4_fe_swap_if(a, &negated, choice);
}

uint32_t em4_fe_is_negative(const em4_fe *a) {
    em4_fe canonical;
    em4_fe_freeze(&canonical, a);
    return em4_bit_of(canonical.w[0], 0);
}

uint32_t em4_fe_decode_canonical(em4_fe *out, const uint8_t bytes[32]) {
    em4_fe canonical;
    em4_fe_decode(out, bytes);
    em4_fe_freeze(&canonical, out);
    return em4_bytes_differ(&canonical, out, sizeof *out) ^ 1;
}

/* With i = sqrt(-1), the candidate x = u (uv)^((p-5)/8) has v x^2 = u (uv)^((p-1)/4). That is u or
 * -u for a square, and else iu or -iu. Multiplying x by i changes that sign. */
EM4_OWN_FRAME uint32_t em4_fe_sqrt_ratio(em4_fe *out, const em4_fe *u, const em4_fe *v) {
    EM4_REQUIRE(EM4_APART(out, u) && EM4_APART(out, v));
    em4_fe found, other;
    em4_fe_mul(&other, u, v);
    em4_fe_power_p58(out, &other);
    em4_fe_mul(out, out, u);

    em4_fe_square(&found, out, 1);
    em4_fe_mul(&found, &found, v);
    em4_fe_add(&other, &found, u);
    const uint32_t is_minus_u = em4_fe_is_zero(&other);
    em4_fe_mul(&other, out, &em4_sqrt_minus_one);
    em4_fe_swap_if(out, &other, is_minus_u);
    return em4_fe_equal(&found, u) | is_minus_u;
}

EM4_END_OF_SOURCE
