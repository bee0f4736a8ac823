/* The checks on a signature R || S that the forms of the verification equation share. */
#ifndef EM4_SIGNATURE_CHECKS_H
#define EM4_SIGNATURE_CHECKS_H

#include "../em4_tables.h"
#include "ed25519m4.h"
#include "point.h"

/* Returns nonzero if S is below l. */
static inline uint32_t em4_decode_response(uint32_t s[8], const uint8_t response[32]) {
    uint32_t difference[8];
    em4_words_load(s, response, 8);
    return em4_words_sub(difference, s, em4_order);
}

/* Whether R encodes point->completed, and is not of small order. An R that equals an encoding of
 * ours is canonical, and on the curve. Overwrites the point. */
static inline uint32_t em4_is_commitment(em4_point_slot *point, const uint8_t commitment[32]) {
    uint8_t expected[32];
    em4_point_encode(expected, point);
    return !em4_bytes_differ(expected, commitment, 32) &&
           !em4_point_has_small_order(&point->affine);
}

#endif
