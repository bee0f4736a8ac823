/* Verification with half as many doublings. Their number is the length of the longest scalar, and
 * arithmetic/split.h finds a delta for which both delta and rho = delta k mod 8l have about 128
 * bits. Times delta, the equation [S]B - R - [k]A = 0 becomes
 *
 *     [delta S mod l]B - [delta]R - [rho]A = 0.
 *
 * The first scalar is cut into a low and a high half, with a table of [2^128]B for the high one.
 *
 * The curve has order 8l, and delta is odd and below l, so multiplying by delta is one-to-one. The
 * verdict is therefore that of the cofactorless equation, also for points of mixed order.
 */
#include "../arithmetic/scalar.h"
#include "../arithmetic/split.h"
#include "../em4_contracts.h"
#include "equation.h"
#include "naf.h"
#include "signature_checks.h"

#if ED25519M4_HALF_SIZE_SCALARS

/* One step for each digit of rho, delta and the two halves, and a last one: see naf.h. For a rare
 * k, rho is as long as k itself. */
#define MOST_STEPS                                                                                 \
    (1 + EM4_NAF_DIGITS(253, ED25519M4_KEY_WIDTH) + EM4_NAF_DIGITS(128, ED25519M4_KEY_WIDTH) +     \
     2 * EM4_NAF_DIGITS(128, ED25519M4_BASE_WIDTH))

/* Each table has the multiples of two points: B and [2^128]B, or A and R. Added to a step, this
 * moves it on to the second. */
#define SECOND_TABLE(width) (EM4_NAF_ENTRIES(width) << EM4_STEP_INDEX_SHIFT)

/* Writes the steps that compute the left side, and returns the first, or null if S is out of range.
 */
EM4_OWN_FRAME static uint16_t *plan_half_size(uint16_t *end, const uint8_t response[32],
                                              const uint32_t k[8]) {
    struct {
        uint32_t rho[9], delta[8], low[8], high[8];
    } scalars;
    uint32_t digits[MOST_STEPS], *list = digits + MOST_STEPS - 1;
    em4_bytes_clear(&scalars, sizeof scalars);
    if (!em4_decode_response(scalars.low, response)) {
        return NULL;
    }
    uint32_t negative = em4_split_vartime(scalars.rho, scalars.delta, k);
    em4_scalar_muladd(scalars.low, scalars.low, scalars.delta, scalars.high /* still 0 */);
    for (int i = 0; i < 4; i++) {
        scalars.high[i] = scalars.low[4 + i];
        scalars.low[4 + i] = 0;
    }

    const uint32_t subtract_key = EM4_STEP_KEY_CACHED | EM4_STEP_SUBTRACT;
    *list = EM4_NAF_END;
    list = em4_naf_merge_vartime(list, scalars.low, 128, ED25519M4_BASE_WIDTH, EM4_STEP_BASE);
    list = em4_naf_merge_vartime(list, scalars.high, 128, ED25519M4_BASE_WIDTH,
                                 EM4_STEP_BASE | SECOND_TABLE(ED25519M4_BASE_WIDTH));
    list = em4_naf_merge_vartime(list, scalars.delta, 128, ED25519M4_KEY_WIDTH,
                                 subtract_key | SECOND_TABLE(ED25519M4_KEY_WIDTH));
    list = em4_naf_merge_vartime(list, scalars.rho, 253, ED25519M4_KEY_WIDTH,
                                 negative ? EM4_STEP_KEY_CACHED : subtract_key);
    return em4_naf_steps_vartime(end, list);
}

/* Takes the first step, which adds an entry to the identity, and so needs no addition: the entry is
 * the point. Nor is any entry the identity, so a glitch that skips the walk passes no signature. */
static void take_first_step(em4_point *point, uint32_t step, const em4_cached_entry *multiples) {
    EM4_REQUIRE(step & EM4_STEP_SOURCE && !(step & EM4_STEP_DOUBLINGS));
    const uint32_t index = step >> EM4_STEP_INDEX_SHIFT;
    const em4_fe *sum, *difference;
    if ((step & EM4_STEP_SOURCE) == EM4_STEP_BASE) {
        sum = &em4_odd_multiples[index].sum;
        difference = &em4_odd_multiples[index].difference;
        em4_fe_set(&point->f, 1);
    } else {
        sum = &multiples[index].sum;
        difference = &multiples[index].difference;
        em4_bytes_copy((uint8_t *)&point->f, (const uint8_t *)&multiples[index].z2, sizeof(em4_fe));
    }
    em4_bytes_copy((uint8_t *)&point->g, (const uint8_t *)&point->f, sizeof(em4_fe));
    em4_fe_add(&point->h, sum, difference);
    const uint32_t subtracts = step & EM4_STEP_SUBTRACT;
    em4_fe_sub(&point->e, subtracts ? difference : sum, subtracts ? sum : difference);
}

/* Whether A and R are acceptable points, and the steps lead to the identity. */
EM4_OWN_FRAME static uint32_t holds(const uint8_t commitment[32], const uint8_t public_key[32],
                                    const uint16_t *steps, size_t count) {
    em4_cached_entry multiples[2 * EM4_KEY_ENTRIES];
    em4_point_slot point;
    for (int i = 0; i < 2; i++) {
        if (!em4_point_decode_vartime(&point.affine, i ? commitment : public_key)) {
            return 0;
        }
        em4_odd_multiples_vartime(&multiples[i * EM4_KEY_ENTRIES], &point, &em4_curve_d);
    }
    take_first_step(&point.completed, steps[0], multiples);
    em4_point_walk_vartime(&point.completed, steps + 1, count - 1, em4_odd_multiples, multiples);
    return em4_point_is_identity(&point.completed);
}

EM4_OWN_FRAME int em4_verify_reduced(const uint8_t commitment[32], const uint8_t response[32],
                                     const uint8_t public_key[32], const uint32_t k[8]) {
    EM4_REQUIRE(em4_is_below_order(k));
    uint16_t steps[MOST_STEPS], *end = steps + MOST_STEPS;
    const uint16_t *first = plan_half_size(end, response, k);
    EM4_ENSURE(!first || first >= steps);
    uint32_t valid = first && holds(commitment, public_key, first, (size_t)(end - first));
    return valid ? 0 : ED25519M4_ERROR_SIGNATURE;
}

#endif

EM4_END_OF_SOURCE
