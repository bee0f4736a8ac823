/* Whether a point has order l, by two exponentiations in place of a multiplication by l. The route
 * is that of Pornin's "Point-Halving and Subgroup Membership in Twisted Edwards Curves", with a
 * Tate pairing for the last two halvings, as Koshelev proposed.
 *
 * The group is cyclic of order 8l, so the multiples of B are the points that can be halved three
 * times. On Curve25519, let P = (u, v), with u = (1 + y)/(1 - y) and v = 2Ku/x, where
 * K^2 = -(A + 2)/4.
 *
 * 1. Doubling is two maps of degree 2, to the curve Y^2 = X (X - A - 2)(X - A + 2) and back. P can
 *    be halved exactly if u has a root w. Then P or -P comes by the second map from
 *
 *        Q = (X, Y) = (A + 2u + 2v/w, 2wX).
 *
 * 2. On that curve, Y = m (X - A - 2) is the tangent at a point R of order 4. The pairing of R and
 *    Q is t^((p-1)/4), for
 *
 *        t = (Y - m (X - A - 2))^2 / (X - A - 2).
 *
 *    It is a fourth root of 1, and multiplies as points add. Of the two slopes, m is the one for
 *    which both points that map to P give the same root. The root is then 1 exactly if P can be
 *    halved twice more.
 *
 * So the verdict depends only on P's part of small order, of which there are eight. The points of
 * small order themselves, with the identity, are all refused. The tests try all sixteen cases.
 */
#include "subgroup.h"

#include "../arithmetic/roots.h"
#include "../em4_tables.h"

/* With x = e/g, let X - A - 2 = M/e. Fourth powers do not count, so t may be
 *
 *     (2w (M + (A + 2) e) - mM)^2 (eM)^3,   where M = 2 (e (w^2 - 1) + 2Kwg). */
EM4_OWN_FRAME static void pairing_base(em4_fe *t, const em4_fe *w, const em4_point *point) {
    em4_fe big_m, term;
    em4_fe_square(&big_m, w, 1);
    em4_fe_mul(&big_m, &big_m, &point->e);
    em4_fe_sub(&big_m, &big_m, &point->e);
    em4_fe_mul(&term, w, &point->g);
    em4_fe_mul(&term, &term, &em4_invsqrt_a_minus_d); /* K */
    em4_fe_add(&term, &term, &term);
    em4_fe_add(&big_m, &big_m, &term);
    em4_fe_add(&big_m, &big_m, &big_m);

    em4_fe_set(t, EM4_MONTGOMERY_A + 2);
    em4_fe_mul(t, t, &point->e);
    em4_fe_add(t, t, &big_m);
    em4_fe_mul(t, t, w);
    em4_fe_add(t, t, t);
    em4_fe_mul(&term, &big_m, &em4_tangent_slope);
    em4_fe_sub(t, t, &term);

    em4_fe_mul(&term, &big_m, &point->e);
    em4_fe_mul(t, t, &term);
    em4_fe_square(t, t, 1);
    em4_fe_mul(t, t, &term);
}

EM4_OWN_FRAME uint32_t em4_point_has_prime_order(const em4_point *point) {
    em4_fe w, t, root;
    em4_fe_add(&t, &point->f, &point->h);
    em4_fe_sub(&root, &point->f, &point->h);
    const uint32_t has_half = em4_fe_sqrt_ratio(&w, &t, &root);

    /* (p - 1)/4 = 2 (p - 5)/8 + 1 */
    pairing_base(&t, &w, point);
    em4_fe_power_p58(&root, &t);
    em4_fe_square(&root, &root, 1);
    em4_fe_mul(&root, &root, &t);
    em4_fe_set(&t, 1);
    return has_half & em4_fe_equal(&root, &t);
}

EM4_END_OF_SOURCE
