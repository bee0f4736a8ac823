/* R = [S]B - [k]A for a prepared key, which holds a comb's table for A.
 *
 * Two signed combs (see fixed_base_comb.c) share their doublings. Each has one block of 8 teeth
 * that are 32 digits apart, so a tooth runs along one word. Their recoding works mod l, and the
 * key's generator made sure that A has order l. */
#include "../arithmetic/scalar.h"
#include "../em4_contracts.h"
#include "equation.h"
#include "signature_checks.h"

#define TEETH 8
#define SPACING 32

/* Shifts the top digit out of each word, and returns the index and sign of their entry as part of a
 * step. The table has only the entries whose top digit is +1. Where it is -1, the entry with every
 * digit flipped is subtracted. */
static uint32_t next_column(uint32_t digits[TEETH]) {
    uint32_t column = 0;
    EM4_UNROLL
    for (int tooth = TEETH - 1; tooth >= 0; tooth--) {
        column = column << 1 | digits[tooth] >> 31;
        digits[tooth] <<= 1;
    }
    uint32_t flip = (column >> (TEETH - 1)) - 1;
    uint32_t entry = (column ^ flip) & ((1u << (TEETH - 1)) - 1);
    return entry << EM4_STEP_INDEX_SHIFT | (flip & EM4_STEP_SUBTRACT);
}

/* Writes one comb's steps to steps[0], steps[2] and so on; the other comb's go between. `kind` has
 * their doublings and their table. It is xored in, so EM4_STEP_SUBTRACT in it flips every sign. */
static void plan_prepared(uint16_t *steps, const uint32_t scalar[8], uint32_t kind) {
    uint32_t digits[TEETH];
    em4_scalar_recode(digits, scalar, em4_prepared_offset);
    for (int i = 0; i < SPACING; i++) {
        steps[2 * i] = (uint16_t)(next_column(digits) ^ kind);
    }
}

EM4_OWN_FRAME int em4_verify_reduced_prepared(const uint8_t commitment[32],
                                              const uint8_t response[32],
                                              const ed25519m4_prepared_key *key,
                                              const uint32_t k[8]) {
    EM4_REQUIRE(em4_is_below_order(k));
    uint16_t steps[2 * SPACING];
    uint32_t s[8];
    em4_point_slot point;
    if (key->layout != ED25519M4_PREPARED_KEY_LAYOUT) {
        return ED25519M4_ERROR_PUBLIC_KEY;
    }
    if (!em4_decode_response(s, response)) {
        return ED25519M4_ERROR_SIGNATURE;
    }
    /* Each column doubles once, adds B's entry and subtracts A's. The first need not double. */
    plan_prepared(steps, s, 1 | EM4_STEP_BASE);
    plan_prepared(steps + 1, k, EM4_STEP_KEY_AFFINE | EM4_STEP_SUBTRACT);
    steps[0] &= (uint16_t)~EM4_STEP_DOUBLINGS;
    em4_point_set_identity(&point.completed);
    em4_point_walk_vartime(&point.completed, steps, 2 * SPACING, em4_prepared_base_table,
                           key->table);
    return em4_is_commitment(&point, commitment) ? 0 : ED25519M4_ERROR_SIGNATURE;
}

EM4_END_OF_SOURCE
