/* The check of a public key, and the X25519 forms of Ed25519 keys. */
#include "../arithmetic/scalar.h"
#include "../curve/naf.h"
#include "../curve/point.h"
#include "../em4_tables.h"
#include "keypair.h"

#define MOST_STEPS (1 + EM4_NAF_DIGITS(253, ED25519M4_KEY_WIDTH))

/* Writes the steps that multiply a point by l, as naf.h describes, and returns the first. */
EM4_OWN_FRAME static uint16_t *plan_order(uint16_t *end) {
    uint32_t order[9], digits[MOST_STEPS], *list = digits + MOST_STEPS - 1;
    em4_bytes_copy((uint8_t *)order, (const uint8_t *)em4_order, 32);
    order[8] = 0;
    *list = EM4_NAF_END;
    list = em4_naf_merge_vartime(list, order, 253, ED25519M4_KEY_WIDTH, EM4_STEP_KEY_CACHED);
    return em4_naf_steps_vartime(end, list);
}

/* Whether [l]P is the identity. */
EM4_OWN_FRAME static uint32_t is_in_subgroup(const em4_affine_point *point) {
    uint16_t steps[MOST_STEPS], *end = steps + MOST_STEPS;
    const uint16_t *first = plan_order(end);
    em4_point_slot product;
    product.affine = *point;
    em4_naf_multiply_vartime(&product, first, end, NULL);
    return em4_point_is_identity(&product.completed);
}

static int decode_key(em4_affine_point *point, const uint8_t public_key[32]) {
    uint32_t valid = em4_point_decode_vartime(point, public_key) && is_in_subgroup(point);
    return valid ? 0 : ED25519M4_ERROR_PUBLIC_KEY;
}

EM4_BY_NAME int ed25519m4_check_public_key(const uint8_t public_key[32]) {
    em4_affine_point point;
    return decode_key(&point, public_key);
}

EM4_BY_NAME int ed25519m4_public_key_to_x25519(uint8_t x25519_public_key[32],
                                               const uint8_t public_key[32]) {
    em4_point_slot point;
    int status = decode_key(&point.affine, public_key);
    if (status) {
        em4_bytes_clear(x25519_public_key, 32);
    } else {
        em4_point_encode_u(x25519_public_key, &point.completed);
    }
    return status;
}

/* The "lift" of an s up to l is the multiple of 8 among s, s + l, ..., s + 7l. As l is 5 mod 8,
 *
 *     out = s + (3s mod 8) l.
 *
 * Returns all ones if that looks clamped: it has bit 254 set, and bit 255 clear. */
static uint32_t lift(uint32_t out[16], const uint32_t s[8]) {
    uint32_t factor[8];
    em4_bytes_clear(factor, sizeof factor);
    factor[0] = 3 * s[0] % 8;
    em4_words_product(out, factor, em4_order, s);
    return em4_opaque(-((out[7] & em4_opaque(~out[7] >> 1)) >> 30 & 1));
}

/* X25519 clamps its secret, and an imported scalar s need not be clamped. But [s]P and [-s]P have
 * the same u, and the lifts of s and of -s add up to 8l, which is just over 2^255. So one of them
 * is clamped, for all but one s in 2^126. A clamped s is its own lift.
 *
 * `wide` holds s, and `clamped` zeros, which stay if neither is. Returns all ones if one is. */
EM4_OWN_FRAME static uint32_t clamped_equivalent(uint32_t clamped[8], uint32_t wide[16]) {
    uint32_t s[8];
    em4_scalar_reduce(s, wide);
    const uint32_t first = lift(wide, s);
    em4_words_add(clamped, clamped, wide, first);
    em4_words_sub(s, em4_order, s);
    const uint32_t second = lift(wide, s) & ~first;
    em4_words_add(clamped, clamped, wide, second);
    return first | second;
}

/* Leaves the scalar as it was if the key pair is not sound. */
EM4_OWN_FRAME static void read_scalar(uint32_t scalar[8], const ed25519m4_keypair *key) {
    em4_keypair pair;
    if (!em4_keypair_open(&pair, key)) {
        em4_shares_unmask(scalar, &pair.scalar);
    }
}

/* An unsound key pair gives the scalar 0, which has no clamped equivalent. */
static int convert_scalar(void *secret, const void *key, const void *unused) {
    uint32_t wide[16], clamped[8];
    (void)unused;
    em4_bytes_clear(wide, sizeof wide);
    em4_bytes_clear(clamped, sizeof clamped);
    read_scalar(wide, key);
    const uint32_t is_found = clamped_equivalent(clamped, wide);
    em4_words_store(secret, clamped, 8);
    return EM4_PUBLIC(scalar_has_no_x25519_form, ~is_found) ? ED25519M4_ERROR_PUBLIC_KEY : 0;
}

EM4_BY_NAME int ed25519m4_secret_key_to_x25519(uint8_t secret[32], const ed25519m4_keypair *key) {
    return em4_guard(convert_scalar, EM4_CONVERSION_FRAMES, secret, key, NULL);
}

EM4_END_OF_SOURCE
