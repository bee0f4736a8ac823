/* ristretto255's encoding, equality and map. The steps and their names are those of RFC 9496,
 * section 4.3, where i is SQRT_M1. */
#include "../curve/point.h"
#include "../em4_tables.h"
#include "elements.h"

static const em4_fe one = {{1}};

/* out = 1/sqrt(v), with either sign, which changes no encoding and no element. */
static uint32_t inverse_root(em4_fe *out, const em4_fe *v) {
    return em4_fe_sqrt_ratio(out, &one, v);
}

static void make_positive(em4_fe *a) {
    em4_fe_negate_if(a, em4_fe_is_negative(a));
}

/* Returns 1 if the bytes encode an element, and else 0. */
EM4_OWN_FRAME static uint32_t read_element(em4_point *point, const uint8_t encoding[32]) {
    em4_fe *s = &point->e, *u1 = &point->h, *u2 = &point->f, *v = &point->g;
    em4_fe product, inverse;
    uint32_t is_good = em4_fe_decode_canonical(s, encoding);
    is_good &= (em4_bit_of(encoding[31], 7) | em4_bit_of(s->w[0], 0)) ^ 1;

    em4_fe_square(&product, s, 1);
    em4_fe_sub(u1, &one, &product);
    em4_fe_add(u2, &one, &product);
    em4_fe_square(&product, u2, 1);
    em4_fe_square(v, u1, 1);
    em4_fe_mul(v, v, &em4_curve_d);
    em4_fe_add(v, v, &product);
    em4_fe_negate_if(v, 1);
    em4_fe_mul(&product, &product, v);
    is_good &= inverse_root(&inverse, &product);

    em4_fe *x = &point->e, *y = &point->h;
    em4_fe_mul(&product, &inverse, u2); /* den_x */
    em4_fe_add(x, s, s);
    em4_fe_mul(x, x, &product);
    make_positive(x);
    em4_fe_mul(&product, &product, &inverse);
    em4_fe_mul(&product, &product, v); /* den_y */
    em4_fe_mul(y, u1, &product);
    em4_fe_mul(&product, x, y); /* t */
    em4_fe_set(&point->f, 1);
    em4_fe_set(&point->g, 1);
    return is_good & (em4_fe_is_negative(&product) ^ 1) & (em4_fe_is_zero(y) ^ 1);
}

/* Only the identity decodes to x = 0. */
static int ristretto_decode(void *result, const void *encoding, const void *unused) {
    em4_point point;
    (void)unused;
    uint32_t is_good = read_element(&point, encoding);
    is_good &= em4_fe_is_zero(&point.e) ^ 1;
    return em4_element_close(result, &point, em4_element_status(is_good));
}

EM4_BY_NAME int ed25519m4_ristretto_decode(ed25519m4_ristretto *result,
                                           const uint8_t encoding[32]) {
    return em4_guard(ristretto_decode, EM4_GROUP_FRAMES, result, encoding, NULL);
}

static int ristretto_decode_any(void *result, const void *encoding, const void *unused) {
    em4_point point;
    (void)unused;
    return em4_element_close(result, &point, em4_element_status(read_element(&point, encoding)));
}

EM4_BY_NAME int ed25519m4_ristretto_decode_any(ed25519m4_ristretto *result,
                                               const uint8_t encoding[32]) {
    return em4_guard(ristretto_decode_any, EM4_GROUP_FRAMES, result, encoding, NULL);
}

/* Overwrites the point. */
EM4_OWN_FRAME static void write_element(uint8_t encoding[32], em4_point *point) {
    em4_fe x, y, z, t;
    em4_fe_mul(&x, &point->e, &point->f);
    em4_fe_mul(&y, &point->g, &point->h);
    em4_fe_mul(&z, &point->f, &point->g);
    em4_fe_mul(&t, &point->e, &point->h);

    em4_fe *den1 = &point->e, *den2 = &point->f, *z_inv = &point->g, *scratch = &point->h;
    em4_fe_add(den1, &z, &y);
    em4_fe_sub(scratch, &z, &y);
    em4_fe_mul(den1, den1, scratch); /* u1 */
    em4_fe_mul(den2, &x, &y);        /* u2 */
    em4_fe_square(z_inv, den2, 1);
    em4_fe_mul(z_inv, z_inv, den1);
    inverse_root(scratch, z_inv);
    em4_fe_mul(den1, den1, scratch);
    em4_fe_mul(den2, den2, scratch);
    em4_fe_mul(z_inv, den1, den2);
    em4_fe_mul(z_inv, z_inv, &t);

    /* To rotate is to take (iy, ix) for (x, y), and the "enchanted" denominator. */
    em4_fe_mul(&t, &t, z_inv);
    const uint32_t rotates = em4_fe_is_negative(&t);
    em4_fe_mul(&t, &x, &em4_sqrt_minus_one);
    em4_fe_mul(scratch, &y, &em4_sqrt_minus_one);
    em4_fe_swap_if(&x, scratch, rotates);
    em4_fe_swap_if(&y, &t, rotates);
    em4_fe_mul(den1, den1, &em4_invsqrt_a_minus_d);
    em4_fe_swap_if(den2, den1, rotates);

    em4_fe *s = scratch;
    em4_fe_mul(&x, &x, z_inv);
    em4_fe_negate_if(&y, em4_fe_is_negative(&x));
    em4_fe_sub(s, &z, &y);
    em4_fe_mul(s, s, den2);
    make_positive(s);
    em4_fe_freeze(s, s);
    em4_words_store(encoding, s->w, 8);
}

static int ristretto_encode(void *encoding, const void *p, const void *unused) {
    em4_point point;
    (void)unused;
    const int status = em4_element_open(&point, p);
    if (status) {
        em4_bytes_clear(encoding, 32);
    } else {
        write_element(encoding, &point);
    }
    return status;
}

EM4_BY_NAME int ed25519m4_ristretto_encode(uint8_t encoding[32], const ed25519m4_ristretto *p) {
    return em4_guard(ristretto_encode, EM4_GROUP_FRAMES, encoding, p, NULL);
}

/* Replaces e and h by X = ef and Y = gh, which are x and y times one factor. */
static int open_scaled(em4_point *point, const void *element) {
    const int status = em4_element_open(point, element);
    em4_fe_mul(&point->e, &point->e, &point->f);
    em4_fe_mul(&point->h, &point->h, &point->g);
    return status;
}

/* x1/y1 = x2/y2, or x1/y1 = y2/x2. */
static int ristretto_check_equal(void *unused, const void *p, const void *q) {
    em4_point a, b;
    (void)unused;
    if (open_scaled(&a, p) || open_scaled(&b, q)) {
        return ED25519M4_ERROR_POINT;
    }
    return em4_equality_status(em4_fractions_equal(&a.e, &a.h, &b.e, &b.h) |
                               em4_fractions_equal(&a.e, &a.h, &b.h, &b.e));
}

EM4_BY_NAME int ed25519m4_ristretto_check_equal(const ed25519m4_ristretto *p,
                                                const ed25519m4_ristretto *q) {
    return em4_guard(ristretto_check_equal, EM4_GROUP_PAIR_FRAMES, NULL, p, q);
}

/* SQRT_RATIO_M1: the root of u/v, or else that of iu/v, and never the negative one. */
EM4_OWN_FRAME static uint32_t sqrt_ratio_m1(em4_fe *out, const em4_fe *u, const em4_fe *v) {
    const uint32_t was_square = em4_fe_sqrt_ratio(out, u, v);
    em4_fe other;
    em4_fe_square(&other, out, 1);
    em4_fe_mul(&other, &other, v);
    em4_fe_mul(&other, &other, &em4_sqrt_minus_one);
    const uint32_t is_minus_iu = em4_fe_equal(&other, u);
    em4_fe_mul(&other, out, &em4_sqrt_minus_one);
    em4_fe_swap_if(out, &other, is_minus_iu);
    make_positive(out);
    return was_square;
}

/* MAP. Its w0, w1, w2 and w3 are the completed point's e, g, h and f. */
EM4_OWN_FRAME static void map(em4_point *point, const uint8_t bytes[32]) {
    em4_fe *t = &point->e, *u = &point->f, *v = &point->g, *s = &point->h;
    em4_fe r, c;
    em4_fe_decode(t, bytes);
    em4_fe_square(&r, t, 1);
    em4_fe_mul(&r, &r, &em4_sqrt_minus_one);
    em4_fe_mul(v, &r, &em4_curve_d);
    em4_fe_add(v, v, &one);
    em4_fe_add(u, &r, &em4_curve_d);
    em4_fe_mul(v, v, u);
    em4_fe_negate_if(v, 1);
    em4_fe_add(u, &r, &one);
    em4_fe_mul(u, u, &em4_one_minus_d_sq);
    const uint32_t was_square = sqrt_ratio_m1(s, u, v);

    em4_fe_mul(t, t, s);
    em4_fe_negate_if(t, em4_fe_is_negative(t) ^ 1); /* s_prime */
    em4_fe_swap_if(s, t, was_square ^ 1);
    em4_fe_sub(u, &r, &one);
    em4_fe_set(&c, 1);
    em4_fe_negate_if(&c, 1);
    em4_fe_swap_if(&c, &r, was_square ^ 1);
    em4_fe_mul(&c, &c, u);
    em4_fe_mul(&c, &c, &em4_d_minus_one_sq);
    em4_fe_sub(&c, &c, v); /* N */

    em4_fe_mul(&point->e, s, v);
    em4_fe_add(&point->e, &point->e, &point->e);
    em4_fe_mul(&point->g, &c, &em4_sqrt_ad_minus_one);
    em4_fe_square(s, s, 1);
    em4_fe_add(&point->f, &one, s);
    em4_fe_sub(&point->h, &one, s);
}

static int from_uniform(void *result, const void *wide, const void *unused) {
    em4_point first, second;
    (void)unused;
    map(&first, wide);
    map(&second, (const uint8_t *)wide + 32);
    em4_element_add(&first, &second);
    return em4_element_close(result, &first, 0);
}

EM4_BY_NAME void ed25519m4_ristretto_from_uniform(ed25519m4_ristretto *result,
                                                  const uint8_t wide[64]) {
    em4_guard(from_uniform, EM4_GROUP_PAIR_FRAMES, result, wide, NULL);
}

EM4_END_OF_SOURCE
