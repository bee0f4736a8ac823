/* The encodings of points, and the tests of their equality and order. */
#include "../curve/point.h"
#include "../curve/subgroup.h"
#include "../em4_tables.h"
#include "elements.h"

/* From y = h/f, finds the x that is negative if `sign` is 1. Returns 1 if there is one, else 0. */
EM4_OWN_FRAME static uint32_t recover_x(em4_point *point, uint32_t sign) {
    em4_fe u, v;
    em4_fe_square(&u, &point->h, 1);
    em4_fe_square(&point->g, &point->f, 1);
    em4_fe_mul(&v, &u, &em4_curve_d);
    em4_fe_add(&v, &v, &point->g);
    em4_fe_sub(&u, &u, &point->g);
    const uint32_t is_square = em4_fe_sqrt_ratio(&point->e, &u, &v);
    em4_fe_negate_if(&point->e, em4_fe_is_negative(&point->e) ^ sign);
    em4_fe_set(&point->g, 1);
    return is_square & (em4_fe_is_negative(&point->e) ^ sign ^ 1); /* 0 has no negative */
}

/* Returns 1 if the bytes are the canonical encoding of a point, and else 0. */
static uint32_t read_point(em4_point *point, const uint8_t encoding[32]) {
    const uint32_t is_canonical = em4_fe_decode_canonical(&point->h, encoding);
    em4_fe_set(&point->f, 1);
    return is_canonical & recover_x(point, em4_bit_of(encoding[31], 7));
}

/* It tests the order even of what is no point, or the time would show why a secret was refused. */
static int close_if_prime_order(void *result, em4_point *point, uint32_t is_point) {
    const int status = em4_element_status(is_point & em4_point_has_prime_order(point));
    return em4_element_close(result, point, status);
}

static int decode(void *result, const void *encoding, const void *unused) {
    em4_point point;
    (void)unused;
    return close_if_prime_order(result, &point, read_point(&point, encoding));
}

EM4_BY_NAME int ed25519m4_point_decode(ed25519m4_point *result, const uint8_t encoding[32]) {
    return em4_guard(decode, EM4_GROUP_FRAMES, result, encoding, NULL);
}

static int decode_any(void *result, const void *encoding, const void *unused) {
    em4_point point;
    (void)unused;
    return em4_element_close(result, &point, em4_element_status(read_point(&point, encoding)));
}

EM4_BY_NAME int ed25519m4_point_decode_any(ed25519m4_point *result, const uint8_t encoding[32]) {
    return em4_guard(decode_any, EM4_GROUP_FRAMES, result, encoding, NULL);
}

/* y = (u - 1)/(u + 1). For u = -1, x^2 would be 1/d, which is no square. */
static int from_x25519(void *result, const void *key, const void *sign_word) {
    const uint8_t *u = key;
    const uint32_t sign = *(const uint32_t *)sign_word;
    em4_point point;
    uint32_t is_good = em4_fe_decode_canonical(&point.e, u) & (em4_bit_of(u[31], 7) ^ 1);
    is_good &= em4_opaque(sign <= 1);
    em4_fe_set(&point.g, 1);
    em4_fe_sub(&point.h, &point.e, &point.g);
    em4_fe_add(&point.f, &point.e, &point.g);
    is_good &= recover_x(&point, sign & 1);
    return close_if_prime_order(result, &point, is_good);
}

EM4_BY_NAME int ed25519m4_point_from_x25519(ed25519m4_point *result,
                                            const uint8_t x25519_public_key[32], uint32_t sign) {
    return em4_guard(from_x25519, EM4_GROUP_FRAMES, result, x25519_public_key, &sign);
}

static int encode(void *encoding, const void *p, const void *unused) {
    em4_point_slot point;
    (void)unused;
    const int status = em4_element_open(&point.completed, p);
    if (status) {
        em4_bytes_clear(encoding, 32);
    } else {
        em4_point_encode(encoding, &point);
    }
    return status;
}

EM4_BY_NAME int ed25519m4_point_encode(uint8_t encoding[32], const ed25519m4_point *p) {
    return em4_guard(encode, EM4_GROUP_FRAMES, encoding, p, NULL);
}

static int check_equal(void *unused, const void *p, const void *q) {
    em4_point a, b;
    (void)unused;
    if (em4_element_open(&a, p) || em4_element_open(&b, q)) {
        return ED25519M4_ERROR_POINT;
    }
    return em4_equality_status(em4_fractions_equal(&a.e, &a.g, &b.e, &b.g) &
                               em4_fractions_equal(&a.h, &a.f, &b.h, &b.f));
}

EM4_BY_NAME int ed25519m4_point_check_equal(const ed25519m4_point *p, const ed25519m4_point *q) {
    return em4_guard(check_equal, EM4_GROUP_PAIR_FRAMES, NULL, p, q);
}

static int check_prime_order(void *unused, const void *p, const void *unused_too) {
    em4_point point;
    (void)unused, (void)unused_too;
    const int status = em4_element_open(&point, p);
    return status ? status : em4_element_status(em4_point_has_prime_order(&point));
}

EM4_BY_NAME int ed25519m4_point_check_prime_order(const ed25519m4_point *p) {
    return em4_guard(check_prime_order, EM4_GROUP_FRAMES, NULL, p, NULL);
}

/* The test for small order is whether xy (x^2 + y^2) is 0. So X = ef and Y = gh serve for x and y,
 * with no division by their common factor. */
static int check_not_small_order(void *unused, const void *p, const void *unused_too) {
    em4_point_slot point;
    (void)unused, (void)unused_too;
    if (em4_element_open(&point.completed, p)) {
        return ED25519M4_ERROR_POINT;
    }
    em4_fe_mul(&point.affine.x, &point.completed.e, &point.completed.f);
    em4_fe_mul(&point.affine.y, &point.completed.g, &point.completed.h);
    em4_fe_set(&point.affine.ones[0], 1);
    em4_fe_set(&point.affine.ones[1], 1);
    return em4_element_status(em4_point_has_small_order(&point.affine) ^ 1);
}

EM4_BY_NAME int ed25519m4_point_check_not_small_order(const ed25519m4_point *p) {
    return em4_guard(check_not_small_order, EM4_GROUP_FRAMES, NULL, p, NULL);
}

EM4_END_OF_SOURCE
