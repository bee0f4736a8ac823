/* Square roots mod p, and the choices of sign that go with them. All in constant time. As in RFC
 * 8032 and RFC 9496, an element is "negative" if it is odd once it is below p. A `choice` is 0
 * or 1.
 */
#ifndef EM4_ROOTS_H
#define EM4_ROOTS_H

#include "field.h"

/* One bit of a secret word. A compiler that knew the result to be 0 or 1 could branch on it. */
static inline uint32_t em4_bit_of(uint32_t word, uint32_t position) {
    return em4_opaque(word >> position & 1);
}

/* Exchanges a and b if `choice` is 1. */
void em4_fe_swap_if(em4_fe *a, em4_fe *b, uint32_t choice);

/* a = -a if `choice` is 1. */
void em4_fe_negate_if(em4_fe *a, uint32_t choice);

uint32_t em4_fe_is_negative(const em4_fe *a);

/* As em4_fe_decode. Returns 1 if the number without bit 255 is below p, else 0. */
uint32_t em4_fe_decode_canonical(em4_fe *out, const uint8_t bytes[32]);

/* If some x has v x^2 = u, it returns 1, and `out` is x or -x. Otherwise it returns 0, and v out^2
 * is sqrt(-1) u or its negative, or `out` is 0 if v is. `out` is neither u nor v. */
uint32_t em4_fe_sqrt_ratio(em4_fe *out, const em4_fe *u, const em4_fe *v);

#endif
