#include "ladder_checks.h"

#include "../arithmetic/field.h"
#include "blinding.h"

/* The ladder's two points always differ by its input P, unless its arithmetic has gone wrong. On a
 * Montgomery curve, the points with the u-coordinates a and b differ by P exactly if
 *
 *     (a - b)^2 u^2 - 2 ((ab + 1)(a + b) + 2A ab) u + (ab - 1)^2 = 0.
 *
 * With a = x2/z2 and b = x3/z3, write m = x2 z3, n = x3 z2, x = x2 x3 and z = z2 z3. Then that is
 *
 *     ((m - n) u)^2 + (x - z)^2 = 2u ((x + z)(m + n) + 2A xz). */
EM4_OWN_FRAME static uint32_t differ_by(const em4_ladder_result *points, const em4_fe *u) {
    em4_fe m, n, x, z, left, right;
    em4_fe_mul(&m, &points->x2, &points->z3);
    em4_fe_mul(&n, &points->x3, &points->z2);
    em4_fe_mul(&x, &points->x2, &points->x3);
    em4_fe_mul(&z, &points->z2, &points->z3);

    em4_fe_sub(&left, &m, &n);
    em4_fe_mul(&left, &left, u);
    em4_fe_square(&left, &left, 1);
    em4_fe_sub(&right, &x, &z);
    em4_fe_square(&right, &right, 1);
    em4_fe_add(&left, &left, &right);

    em4_fe_add(&m, &m, &n);
    em4_fe_add(&n, &x, &z);
    em4_fe_mul(&m, &m, &n);
    em4_fe_set(&right, 2 * EM4_MONTGOMERY_A);
    em4_fe_mul(&right, &right, &x);
    em4_fe_mul(&right, &right, &z);
    em4_fe_add(&right, &right, &m);
    em4_fe_mul(&right, &right, u);
    em4_fe_add(&right, &right, &right);
    return em4_fe_equal(&left, &right);
}

/* (0 : 0) is no point, but it satisfies that equation. */
static uint32_t is_point(const em4_fe *x, const em4_fe *z) {
    return (em4_fe_is_zero(x) & em4_fe_is_zero(z)) ^ 1;
}

/* A wrong bit of the scalar keeps that difference, so the tally must show it. The points change
 * places wherever a bit differs from the one before it. */
EM4_OWN_FRAME static uint32_t right_tally(const em4_scalar_shares *scalar, uint32_t cofactor_bits,
                                          const uint8_t *entropy) {
    uint32_t k[16], tally = 1, last = 0;
    EM4_ROLLED
    for (uint32_t i = em4_ladder_scalar(k, scalar, cofactor_bits, entropy); i-- > 0;) {
        const uint32_t bit = em4_opaque(k[i / 32] >> i % 32 & 1);
        tally = EM4_TALLY_FACTOR * tally + (bit ^ last);
        last = bit;
    }
    return EM4_TALLY_FACTOR * tally + last;
}

uint32_t em4_ladder_is_sound(const em4_ladder_result *result, uint32_t tally, const em4_fe *u,
                             const em4_scalar_shares *scalar, uint32_t cofactor_bits,
                             const uint8_t entropy[ED25519M4_ENTROPY_BYTES]) {
    return !EM4_PUBLIC(product_is_sound, tally ^ right_tally(scalar, cofactor_bits, entropy)) &&
           EM4_PUBLIC(product_is_sound, differ_by(result, u) & is_point(&result->x2, &result->z2) &
                                            is_point(&result->x3, &result->z3));
}

EM4_END_OF_SOURCE
