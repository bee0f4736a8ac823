/* The Montgomery ladder in place of the comb: no table, and Okeya and Sakurai's y-recovery. */
#include "fixed_base.h"

#include "../arithmetic/field.h"
#include "../em4_contracts.h"
#include "../em4_tables.h"
#include "blinding.h"
#include "ladder_checks.h"

#if ED25519M4_LADDER || ED25519M4_RAM_TABLE

#define BASE_U 9

static void scale(em4_fe *out, const em4_fe *a, uint32_t factor) {
    em4_fe small;
    em4_fe_set(&small, factor);
    em4_fe_mul(out, a, &small);
}

/* The ladder works on Curve25519, v^2 = u^3 + A u^2 + u, and gives only the u of Q = [k]B and of
 * Q + B, as X/Z and X'/Z'. This recovers the Edwards point Q from them, and overwrites them.
 *
 * With B = (9, v_B), the two determine the missing v of Q as -N/(2 v_B Z^2 Z'), where
 *
 *     N = X' (X - 9Z)^2 - Z' (9 (X - Z)^2 + (100 + 18A) XZ).
 *
 * The map to the Edwards curve is x = sqrt(-(A + 2)) u/v and y = (u - 1)/(u + 1). It takes B to
 * x_B, which replaces both the root and v_B:
 *
 *     x = e/g = 18 (A + 2) XZZ' / (N x_B),     y = h/f = (X - Z)/(X + Z).
 *
 * That gives x = 0/0 if Q is the identity (Z = 0) or -B (Z' = 0). The last steps make it 0/1 or
 * -x_B/1 then, without a branch. */
EM4_OWN_FRAME static void recover(em4_point *out, em4_ladder_result *ladder) {
    em4_fe *x = &ladder->x2, *z = &ladder->z2, *next_x = &ladder->x3, *next_z = &ladder->z3;
    em4_fe_add(&out->f, x, z);
    em4_fe_sub(&out->h, x, z);
    em4_fe_mul(&out->e, x, z);

    scale(&out->g, z, BASE_U);
    em4_fe_sub(&out->g, x, &out->g);
    em4_fe_square(&out->g, &out->g, 1);
    em4_fe_mul(&out->g, &out->g, next_x);
    em4_fe_square(x, &out->h, 1);
    scale(x, x, BASE_U);
    scale(z, &out->e, 100 + 18 * EM4_MONTGOMERY_A);
    em4_fe_add(x, x, z);
    em4_fe_mul(x, x, next_z);
    em4_fe_sub(&out->g, &out->g, x);
    em4_fe_mul(&out->g, &out->g, &em4_base_x);

    em4_fe_mul(&out->e, &out->e, next_z);
    scale(&out->e, &out->e, 18 * (EM4_MONTGOMERY_A + 2));

    em4_fe_set(x, em4_fe_is_zero(&out->g));
    em4_fe_add(&out->g, &out->g, x);
    scale(x, &em4_base_x, em4_fe_is_zero(next_z));
    em4_fe_sub(&out->e, &out->e, x);
    EM4_ENSURE(em4_is_completed_point(out));
}

EM4_OWN_FRAME void em4_base_multiply_by_ladder(em4_point *out, const uint32_t scalar[8]) {
    EM4_REQUIRE(em4_has_bits(scalar, 8, 255));
    union {
        em4_ladder_start start;
        em4_ladder_result result;
    } ladder;
    em4_fe_set(&ladder.start.u, BASE_U);
    em4_fe_set(&ladder.start.lambda, 1);
    em4_ladder(&ladder.result, &ladder.start, scalar, 255);
    recover(out, &ladder.result);
}
#endif

#if ED25519M4_LADDER
EM4_BY_NAME uint32_t em4_base_multiply_protected(em4_point *out, const em4_scalar_shares *scalar,
                                                 const uint8_t entropy[ED25519M4_ENTROPY_BYTES],
                                                 em4_evidence *evidence, uint32_t only_checks) {
    em4_fe u;
    em4_ladder_result ladder;
    uint32_t is_sound = 1;
    em4_fe_set(&u, BASE_U);
    if (EM4_LADDER_FROM != EM4_PORTABLE && only_checks) {
        is_sound = em4_ladder_is_sound(&evidence->ladder, evidence->tally, &u, scalar, 0, entropy);
    } else {
        evidence->tally = em4_ladder_protected(&evidence->ladder, &u, scalar, 0, entropy);
    }
    em4_bytes_copy((uint8_t *)&ladder, (const uint8_t *)&evidence->ladder, sizeof ladder);
    recover(out, &ladder);
    return is_sound;
}
#endif

EM4_END_OF_SOURCE
