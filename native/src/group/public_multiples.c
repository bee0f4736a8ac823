/* [a]B + [b]P for public inputs, as curve/naf.h describes. */
#include "../curve/naf.h"
#include "../curve/point.h"
#include "../em4_tables.h"
#include "elements.h"

/* One for each digit of a and of b's low 255 bits, one for b's top bit, and a last one. */
#define MOST_STEPS                                                                                 \
    (2 + EM4_NAF_DIGITS(253, ED25519M4_BASE_WIDTH) + EM4_NAF_DIGITS(255, ED25519M4_KEY_WIDTH))

/* Writes the steps, and returns the first. b is not reduced, as P need not have order l. */
EM4_OWN_FRAME static uint16_t *plan_double_mul(uint16_t *end, const uint8_t a[32],
                                               const uint8_t b[32]) {
    uint32_t scalar[9], digits[MOST_STEPS], *list = digits + MOST_STEPS - 1;
    *list = EM4_NAF_END;
    em4_words_load(scalar, b, 8);
    scalar[8] = 0;
    if (scalar[7] >> 31) {
        *--list = 255 << 16 | EM4_STEP_KEY_CACHED;
        scalar[7] &= 0x7fffffff;
    }
    list = em4_naf_merge_vartime(list, scalar, 255, ED25519M4_KEY_WIDTH, EM4_STEP_KEY_CACHED);
    em4_scalar_load(scalar, a);
    list = em4_naf_merge_vartime(list, scalar, 253, ED25519M4_BASE_WIDTH, EM4_STEP_BASE);
    return em4_naf_steps_vartime(end, list);
}

EM4_BY_NAME int ed25519m4_point_double_mul_vartime(ed25519m4_point *result, const uint8_t a[32],
                                                   const uint8_t b[32], const ed25519m4_point *p) {
    em4_point_slot point;
    const int status = em4_element_open(&point.completed, p);
    if (!status) {
        uint16_t steps[MOST_STEPS], *end = steps + MOST_STEPS;
        em4_point_encode((uint8_t *)steps, &point); /* only to make it affine */
        em4_naf_multiply_vartime(&point, plan_double_mul(end, a, b), end, em4_odd_multiples);
    }
    return em4_element_close(result, &point.completed, status);
}

EM4_END_OF_SOURCE
