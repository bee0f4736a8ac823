/* Secret multiples of the base point and of any point, for points and for ristretto255. */
#include "../curve/fixed_base.h"
#include "../curve/point.h"
#include "../em4_contracts.h"
#include "../em4_tables.h"
#include "elements.h"

static int multiply_base(void *result, const void *a, const void *unused) {
    union { /* the product takes the place of the scalar, to save stack */
        uint32_t scalar[8];
        em4_point product;
    } state;
    (void)unused;
    em4_scalar_load(state.scalar, a);
    em4_base_multiply(&state.product, state.scalar);
    return em4_element_close(result, &state.product, 0);
}

EM4_BY_NAME void ed25519m4_point_mul_base(ed25519m4_point *result, const uint8_t a[32]) {
    em4_guard(multiply_base, EM4_GROUP_BASE_FRAMES, result, a, NULL);
}

EM4_BY_NAME void ed25519m4_ristretto_mul_base(ed25519m4_ristretto *result, const uint8_t a[32]) {
    em4_guard(multiply_base, EM4_GROUP_BASE_FRAMES, result, a, NULL);
}

/* Any point is multiplied by X25519's ladder, which is as fast as windows over a scanned table, and
 * needs no room for one. It works on u = (1 + y)/(1 - y), and gives the u of Q = [a]P and of Q + P.
 * Those give their y, as y1 = h1/f1 and y2 = h2/f2. Solved for Q's x1, the addition law is
 *
 *     x1 = (y2 - y y1) / (x (1 + d y y1 y2)).
 *
 * If the bracket were 0, the numerator would be too, and d = -1/(y y1)^2 a square, which it is not.
 * So this holds for every Q, and for every P but the two with x = 0.
 *
 * It replaces P by Q, and overwrites the ladder's result. */
EM4_OWN_FRAME static void recover_product(em4_point *point, em4_ladder_result *ladder) {
    em4_fe ff1, hh1;
    em4_fe_add(&ff1, &ladder->x2, &ladder->z2);
    em4_fe_mul(&ff1, &ff1, &point->f);
    em4_fe_sub(&hh1, &ladder->x2, &ladder->z2);
    em4_fe_mul(&hh1, &hh1, &point->h);
    em4_fe_add(&point->f, &ladder->x2, &ladder->z2);
    em4_fe_sub(&point->h, &ladder->x2, &ladder->z2);

    /* x1 = g (h2 f f1 - f2 h h1) / (e (f2 f f1 + d h2 h h1)) */
    em4_fe *f2 = &ladder->x2, *h2 = &ladder->z2, *numerator = &ladder->x3, *term = &ladder->z3;
    em4_fe_add(f2, &ladder->x3, &ladder->z3);
    em4_fe_sub(h2, &ladder->x3, &ladder->z3);
    em4_fe_mul(numerator, h2, &ff1);
    em4_fe_mul(term, f2, &hh1);
    em4_fe_sub(numerator, numerator, term);
    em4_fe_mul(numerator, numerator, &point->g);
    em4_fe_mul(&ff1, f2, &ff1);
    em4_fe_mul(&hh1, h2, &hh1);
    em4_fe_mul(&hh1, &hh1, &em4_curve_d);
    em4_fe_add(term, &ff1, &hh1);
    em4_fe_mul(&point->g, term, &point->e);
    em4_bytes_copy((uint8_t *)&point->e, (const uint8_t *)numerator, sizeof *numerator);
}

/* `recover_product` leaves g = 0 for a P with x = 0. This makes the product the identity then. */
EM4_OWN_FRAME static void mend(em4_point *product) {
    const uint32_t is_exception = em4_fe_is_zero(&product->g);
    em4_point identity;
    em4_point_set_identity(&identity);
    em4_fe_swap_if(&product->e, &identity.e, is_exception);
    em4_fe_swap_if(&product->f, &identity.f, is_exception);
    em4_fe_swap_if(&product->g, &identity.g, is_exception);
    em4_fe_swap_if(&product->h, &identity.h, is_exception);
}

/* Multiplies the point by a scalar below 2^bits. It takes (0, -1) for the identity. */
EM4_OWN_FRAME static void multiply_by_ladder(em4_point *point, const uint32_t scalar[8],
                                             uint32_t bits) {
    union { /* the result takes the place of the start, to save stack */
        em4_ladder_start start;
        em4_ladder_result result;
    } ladder;
    em4_fe *u = &ladder.start.u, *lambda = &ladder.start.lambda;
    em4_fe_sub(lambda, &point->f, &point->h);
    em4_fe_invert(u, lambda);
    em4_fe_add(lambda, &point->f, &point->h);
    em4_fe_mul(u, u, lambda);
    em4_fe_set(lambda, 1);
    em4_ladder(&ladder.result, &ladder.start, scalar, bits);
    recover_product(point, &ladder.result);
    mend(point);
    EM4_ENSURE(em4_is_completed_point(point));
}

/* Whether P is (0, -1), which has order 2. */
EM4_OWN_FRAME static uint32_t has_order_two(const em4_point *point) {
    em4_fe sum;
    em4_fe_add(&sum, &point->f, &point->h);
    return em4_fe_is_zero(&sum);
}

static int multiply_point(void *result, const void *a, const void *p) {
    em4_point point;
    uint32_t scalar[8];
    const int status = em4_element_open(&point, p);
    if (!status) {
        em4_words_load(scalar, a, 8);
        const uint32_t gives_minus_one = has_order_two(&point) & em4_bit_of(scalar[0], 0);
        multiply_by_ladder(&point, scalar, 256);
        em4_fe_negate_if(&point.h, gives_minus_one);
    }
    return em4_element_close(result, &point, status);
}

EM4_BY_NAME int ed25519m4_point_mul(ed25519m4_point *result, const uint8_t a[32],
                                    const ed25519m4_point *p) {
    return em4_guard(multiply_point, EM4_GROUP_FRAMES, result, a, p);
}

/* In ristretto255 only a mod l counts, which spares the ladder four steps. As l = 2^252 + c, the
 * scalar low + 2^252 high is low - c high, whose size is below 2^252. This gives that size, and
 * returns 1 if the number is negative, else 0. */
EM4_OWN_FRAME static uint32_t shorten(em4_fe *size, const uint8_t a[32]) {
    uint32_t low[8], high[4];
    em4_fe product;
    em4_words_load(low, a, 8);
    em4_bytes_clear(high, sizeof high);
    em4_bytes_clear(&product, 16);
    high[0] = low[7] >> 28;
    low[7] &= 0x0fffffff;
    em4_words_muladd(product.w, em4_order, 4, high);
    const uint32_t is_negative = em4_bit_of(em4_words_sub(size->w, low, product.w), 0);
    em4_words_sub(product.w, product.w, low);
    em4_fe_swap_if(size, &product, is_negative);
    return is_negative;
}

static int multiply_element(void *result, const void *a, const void *p) {
    em4_point point;
    em4_fe size;
    const int status = em4_element_open(&point, p);
    if (!status) {
        em4_fe_negate_if(&point.e, shorten(&size, a));
        multiply_by_ladder(&point, size.w, 252);
    }
    return em4_element_close(result, &point, status);
}

EM4_BY_NAME int ed25519m4_ristretto_mul(ed25519m4_ristretto *result, const uint8_t a[32],
                                        const ed25519m4_ristretto *p) {
    return em4_guard(multiply_element, EM4_GROUP_FRAMES, result, a, p);
}

EM4_END_OF_SOURCE
