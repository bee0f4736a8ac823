/* R = [S]B - [k]A by one double-scalar multiplication, as in Owens et al. */
#include "../em4_contracts.h"
#include "equation.h"
#include "naf.h"
#include "signature_checks.h"

#if !ED25519M4_HALF_SIZE_SCALARS

#define MOST_STEPS                                                                                 \
    (1 + EM4_NAF_DIGITS(253, ED25519M4_KEY_WIDTH) + EM4_NAF_DIGITS(253, ED25519M4_BASE_WIDTH))

/* Writes the steps that compute [S]B - [k]A, and returns the first, or null if S is out of range.
 */
EM4_OWN_FRAME static uint16_t *plan_plain(uint16_t *end, const uint8_t response[32],
                                          const uint32_t k[8]) {
    uint32_t scalar[9], digits[MOST_STEPS], *list = digits + MOST_STEPS - 1;
    if (!em4_decode_response(scalar, response)) {
        return NULL;
    }
    scalar[8] = 0;
    *list = EM4_NAF_END;
    list = em4_naf_merge_vartime(list, scalar, 253, ED25519M4_BASE_WIDTH, EM4_STEP_BASE);
    em4_bytes_copy((uint8_t *)scalar, (const uint8_t *)k, 32);
    list = em4_naf_merge_vartime(list, scalar, 253, ED25519M4_KEY_WIDTH,
                                 EM4_STEP_KEY_CACHED | EM4_STEP_SUBTRACT);
    return em4_naf_steps_vartime(end, list);
}

#if ED25519M4_DIVSTEPS
#define is_commitment em4_is_commitment
#else
/* Whether R encodes the point. Without divsteps, encoding the point is no faster than decoding R,
 * and the decoder is linked in already. So this decodes R = (x, y), and checks xg = e and yf = h.
 * Coordinates that are all zero would pass for any R, so they are refused: see
 * em4_point_is_identity. */
EM4_OWN_FRAME static uint32_t is_commitment(const em4_point_slot *slot,
                                            const uint8_t commitment[32]) {
    const em4_point *point = &slot->completed;
    em4_affine_point r;
    if (!em4_point_decode_vartime(&r, commitment)) {
        return 0;
    }
    em4_fe_mul(&r.x, &r.x, &point->g);
    em4_fe_mul(&r.y, &r.y, &point->f);
    return em4_fe_equal(&r.x, &point->e) && em4_fe_equal(&r.y, &point->h) && !em4_fe_is_zero(&r.y);
}
#endif

EM4_OWN_FRAME int em4_verify_reduced(const uint8_t commitment[32], const uint8_t response[32],
                                     const uint8_t public_key[32], const uint32_t k[8]) {
    EM4_REQUIRE(em4_is_below_order(k));
    em4_point_slot point;
    uint16_t steps[MOST_STEPS], *end = steps + MOST_STEPS;
    const uint16_t *first = plan_plain(end, response, k);
    EM4_ENSURE(!first || first >= steps);
    if (!first || !em4_point_decode_vartime(&point.affine, public_key)) {
        return ED25519M4_ERROR_SIGNATURE;
    }
    em4_naf_multiply_vartime(&point, first, end, em4_odd_multiples);
    return is_commitment(&point, commitment) ? 0 : ED25519M4_ERROR_SIGNATURE;
}

#endif

EM4_END_OF_SOURCE
