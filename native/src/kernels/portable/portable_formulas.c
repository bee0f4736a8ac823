#include "machine.h"

#if EM4_WALK_FROM == EM4_PORTABLE || EM4_COMB_FROM == EM4_PORTABLE
#include "formulas.h"

void em4_limb_point_store(em4_point *out, const em4_limb_point *point) {
    em4_limbs_store(&out->e, &point->e);
    em4_limbs_store(&out->f, &point->f);
    em4_limbs_store(&out->g, &point->g);
    em4_limbs_store(&out->h, &point->h);
}

/* With X = ef, Y = gh and Z = fg, the double has
 *
 *     x = e/g = (X^2 + Y^2 - (X + Y)^2) / (X^2 - Y^2),
 *     y = h/f = (X^2 + Y^2) / (2Z^2 + X^2 - Y^2). */
void em4_limb_point_double(em4_limb_point *point) {
    /* To save stack, X, Y and Z each take the place of a factor that is no longer needed. */
    em4_limbs *x = &point->e, *y = &point->h, *z = &point->f, sum;
    em4_limbs_mul(x, &point->f, &point->e);
    em4_limbs_mul(y, &point->g, &point->h);
    em4_limbs_mul(z, &point->f, &point->g);
    em4_limbs_add(&sum, x, y);

    em4_limbs_square(x, x);
    em4_limbs_square(y, y);
    em4_limbs_square(z, z);
    em4_limbs_square(&sum, &sum);

    em4_limbs_sub(&point->g, x, y);
    em4_limbs_add(&point->h, x, y);
    em4_limbs_add(z, z, z);
    em4_limbs_add(&point->f, z, &point->g);
    em4_limbs_sub(&point->e, &point->h, &sum);
    em4_limbs_carry(&point->e); /* from magnitude 4, which is too much for a second factor */
}

/* With X = ef, Y = gh, Z = fg and T = eh, let
 *
 *     A = (Y - X) difference,   B = (Y + X) sum,   C = T product,   D = Z z2.
 *
 * Then the result is (e, f, g, h) = (B - A, D - C, D + C, B + A). */
void em4_limb_point_add(em4_limb_point *point, const em4_fe *sum, const em4_fe *difference,
                        const em4_fe *product, const em4_fe *z2) {
    em4_limbs *x = &point->e, *y = &point->h, *z = &point->f, t, room;
    em4_limbs_mul(&t, &point->e, &point->h);
    em4_limbs_mul(x, &point->f, &point->e);
    em4_limbs_mul(y, &point->g, &point->h);
    em4_limbs_mul(z, &point->f, &point->g);

    em4_limbs_mul(&t, &t, EM4_LIMBS_OF(product, &room));
    if (z2) {
        em4_limbs_mul(z, z, EM4_LIMBS_OF(z2, &room));
    }
    em4_limbs_add(&point->g, z, &t);
    em4_limbs_sub(&point->f, z, &t);

    em4_limbs_sub(&t, y, x);
    em4_limbs_add(y, y, x);
    em4_limbs_mul(&t, &t, EM4_LIMBS_OF(difference, &room));
    em4_limbs_mul(y, y, EM4_LIMBS_OF(sum, &room));
    em4_limbs_sub(&point->e, y, &t);
    em4_limbs_add(&point->h, y, &t);
}

#endif

EM4_END_OF_SOURCE
