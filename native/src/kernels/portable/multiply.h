/* Every multiplication of the portable kernels whose result is wider than its operands. Without
 * ED25519M4_LONG_MULTIPLY, they are made of 32-bit products. */
#ifndef EM4_PORTABLE_MULTIPLY_H
#define EM4_PORTABLE_MULTIPLY_H

#include "machine.h"

#if ED25519M4_LONG_MULTIPLY

/* For the field. */
EM4_INLINE_FOR_SPEED em4_wide em4_limb_product(em4_limb a, em4_limb b) {
    return (em4_wide)a * b;
}

/* For scalars. */
EM4_INLINE_FOR_SPEED uint64_t em4_word_product(uint32_t a, uint32_t b) {
    return (uint64_t)a * b;
}

#else

#define em4_limb_product em4_word_product

/* From the four products of 16-bit halves. No sum overflows: (2^16 - 1)^2 + 2 (2^16 - 1) < 2^32.
 * The low half of b is opaque, or a compiler could put the long multiply back. */
static inline uint64_t em4_word_product(uint32_t a, uint32_t b) {
    uint32_t b_low = em4_opaque(b & 0xffff);
    uint32_t first = (a >> 16) * b_low + ((a & 0xffff) * b_low >> 16);
    uint32_t second = (a & 0xffff) * (b >> 16) + (first & 0xffff);
    uint32_t high = (a >> 16) * (b >> 16) + (first >> 16) + (second >> 16);
    return (uint64_t)high << 32 | a * b;
}

#endif

#endif
