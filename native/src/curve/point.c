#include "point.h"

#include "../em4_contracts.h"
#include "../em4_tables.h"

void em4_point_set_identity(em4_point *point) {
    em4_bytes_clear(point, sizeof *point);
    point->f.w[0] = point->g.w[0] = point->h.w[0] = 1;
}

void em4_affine_encode(uint8_t bytes[32], em4_affine_point *point) {
    EM4_REQUIRE(em4_is_affine_point(point));
    em4_fe_freeze(&point->x, &point->x);
    em4_fe_freeze(&point->y, &point->y);
    em4_words_store(bytes, point->y.w, 8);
    bytes[31] |= (uint8_t)(point->x.w[0] << 7);
}

void em4_point_encode(uint8_t bytes[32], em4_point_slot *point) {
    EM4_REQUIRE(em4_is_completed_point(&point->completed));
    /* x = ef/(fg) and y = hg/(fg), so one inversion serves both. */
    em4_point *completed = &point->completed;
    em4_affine_point *affine = &point->affine;
    em4_fe_mul(&completed->e, &completed->e, &completed->f);
    em4_fe_mul(&completed->h, &completed->h, &completed->g);
    em4_fe_mul(&completed->f, &completed->f, &completed->g);
    em4_fe_invert(&completed->g, &completed->f);
    em4_fe_mul(&affine->x, &completed->e, &completed->g);
    em4_fe_mul(&affine->y, &completed->h, &completed->g);
    em4_bytes_clear(affine->ones, sizeof affine->ones);
    affine->ones[0].w[0] = affine->ones[1].w[0] = 1;
    em4_affine_encode(bytes, affine);
}

/* The curve's equation as u = v x^2: u = y^2 - 1 and v = d y^2 + 1. */
static void split_equation(em4_fe *u, em4_fe *v, const em4_fe *y) {
    em4_fe one;
    em4_fe_set(&one, 1);
    em4_fe_square(u, y, 1);
    em4_fe_mul(v, u, &em4_curve_d);
    em4_fe_add(v, v, &one);
    em4_fe_sub(u, u, &one);
}

static uint32_t solves_equation(const em4_fe *x, const em4_fe *u, const em4_fe *v) {
    em4_fe product;
    em4_fe_square(&product, x, 1);
    em4_fe_mul(&product, &product, v);
    return em4_fe_equal(&product, u);
}

uint32_t em4_point_is_on_curve(const em4_affine_point *point) {
    EM4_REQUIRE(em4_is_affine_point(point));
    em4_fe u, v;
    split_equation(&u, &v, &point->y);
    return solves_equation(&point->x, &u, &v);
}

EM4_OWN_FRAME uint32_t em4_fractions_equal(const em4_fe *a, const em4_fe *b, const em4_fe *c,
                                           const em4_fe *d) {
    em4_fe left, right;
    em4_fe_mul(&left, a, d);
    em4_fe_mul(&right, c, b);
    return em4_fe_equal(&left, &right);
}

/* The curve's equation is x^2 = (y^2 - 1)/(d y^2 + 1), where x = e/g and y = h/f. Zeros solve it
 * too, so the denominators are tested. */
EM4_OWN_FRAME uint32_t em4_point_is_sound(const em4_point *point) {
    em4_point squared;
    em4_fe other;
    em4_fe_square(&squared.e, &point->e, 1);
    em4_fe_square(&squared.f, &point->f, 1);
    em4_fe_square(&squared.g, &point->g, 1);
    em4_fe_square(&squared.h, &point->h, 1);
    em4_fe_mul(&other, &squared.h, &em4_curve_d);
    em4_fe_sub(&squared.h, &squared.h, &squared.f);
    em4_fe_add(&squared.f, &squared.f, &other);
    em4_fe_mul(&other, &point->f, &point->g);
    return em4_fractions_equal(&squared.e, &squared.g, &squared.h, &squared.f) &
           (em4_fe_is_zero(&other) ^ 1);
}

/* The eight points of small order are those with xy (x^2 + y^2) = 0. Orders 1 and 2 have x = 0, and
 * order 4 has y = 0. A point of order 8 doubles to one of order 4, and x^2 + y^2 is the numerator
 * of its double's y. */
uint32_t em4_point_has_small_order(const em4_affine_point *point) {
    EM4_REQUIRE(em4_is_affine_point(point));
    em4_fe product, square;
    em4_fe_square(&product, &point->x, 1);
    em4_fe_square(&square, &point->y, 1);
    em4_fe_add(&product, &product, &square);
    em4_fe_mul(&product, &product, &point->x);
    em4_fe_mul(&product, &product, &point->y);
    return em4_fe_is_zero(&product);
}

/* A quick test that clears nearly every point, by the top word of its canonical y. The points of
 * small order have y = 0, 1, -1, or +-0x05fc536d...8f95e826, and negating y complements that word.
 */
static inline uint32_t may_have_small_order(const em4_fe *y) {
    const uint32_t top = y->w[7] >> 30 ? y->w[7] ^ 0x7fffffff : y->w[7];
    return ED25519M4_COMPACT || top == 0 || top == 0x05fc536d;
}

uint32_t em4_point_decode_vartime(em4_affine_point *out, const uint8_t bytes[32]) {
    EM4_REQUIRE(em4_are_apart(out, sizeof *out, bytes, 32));
    em4_fe *x = &out->x, *y = &out->y;
    em4_fe *u = &out->ones[0], *v = &out->ones[1]; /* borrowed until the end */
    em4_fe scratch;

    /* A canonical y is below p. Any other, from p to 2^255 - 1, freezes to a number below 19, and
     * so loses its top word. */
    em4_fe_decode(&scratch, bytes);
    em4_fe_freeze(y, &scratch);
    if (y->w[7] != scratch.w[7]) {
        return 0;
    }

    /* If u/v is a square, u (uv)^((p-5)/8) is its root, or that times sqrt(-1). */
    split_equation(u, v, y);
    em4_fe_mul(&scratch, u, v);
    em4_fe_power_p58(x, &scratch);
    em4_fe_mul(x, x, u);
    if (!solves_equation(x, u, v)) {
        em4_fe_mul(x, x, &em4_sqrt_minus_one);
        if (!solves_equation(x, u, v)) {
            return 0;
        }
    }

    /* The top bit says whether x is odd, which chooses between x and -x. It must not be set for x =
     * 0, but those points have small order, and are refused anyway. */
    em4_fe_freeze(x, x);
    em4_bytes_clear(out->ones, sizeof out->ones);
    if ((x->w[0] & 1) != bytes[31] >> 7) {
        em4_fe_sub(x, u /* now 0 */, x);
    }
    out->ones[0].w[0] = out->ones[1].w[0] = 1;
    return !(may_have_small_order(y) && em4_point_has_small_order(out));
}

uint32_t em4_point_is_identity(const em4_point *point) {
    return em4_fe_equal(&point->h, &point->f) && !em4_fe_is_zero(&point->f);
}

void em4_point_encode_u(uint8_t bytes[32], em4_point *point) {
    EM4_REQUIRE(em4_is_completed_point(point));
    em4_fe_add(&point->e, &point->f, &point->h);
    em4_fe_sub(&point->g, &point->f, &point->h);
    em4_fe_encode_ratio(bytes, &point->e, &point->g);
}

EM4_END_OF_SOURCE
