/* The operations from which the portable kernels for shares are built.
 *
 * A compiler may let any two values follow each other in a register or on a bus, and the power
 * drawn then shows their xor. So the kernels' C holds no share, only addresses. Each operation goes
 * from memory to memory. On a Thumb core it is a few instructions in a fixed order, which start and
 * end with nothing secret in a register or on a bus, and clear the result's place before they fill
 * it. Elsewhere it is C, which keeps each single value masked, and can promise no more.
 *
 * A result may take the place of an operand.
 */
#ifndef EM4_MASKED_STEPS_H
#define EM4_MASKED_STEPS_H

#include "../../em4_compiler.h"

/* A shift to the left, and then one to the right. Each is of 0 to 31 bits. */
#define EM4_LEFT(bits) (bits)
#define EM4_RIGHT(bits) ((bits) << 8)

/* out = base ^ ((p1 ^ p2) & shifted x), without ever forming p1 ^ p2. Neither p1 nor p2 may tell
 * anything when taken together with x, or with the base. */
void em4_xor_product(uint32_t *out, const uint32_t *base, const uint32_t *p1, const uint32_t *p2,
                     const uint32_t *x, uint32_t shifts);

/* out = base ^ (shifted x & bits) */
void em4_xor_bits(uint32_t *out, const uint32_t *base, const uint32_t *x, uint32_t shifts,
                  uint32_t bits);

static inline void em4_xor_word(uint32_t *out, const uint32_t *base, const uint32_t *x,
                                uint32_t shifts) {
    em4_xor_bits(out, base, x, shifts, ~0u);
}

static inline void em4_copy_word(uint32_t *out, const uint32_t *x) {
    const uint32_t zero = 0;
    em4_xor_word(out, &zero, x, 0);
}

/* On numbers of 64 bits, low word first. The terms of a sum or difference, taken together, may tell
 * nothing. */
void em4_xor_wide(uint32_t out[2], const uint32_t a[2], const uint32_t b[2]);
void em4_add_wide(uint32_t out[2], const uint32_t a[2], const uint32_t b[2]);
void em4_subtract_wide(uint32_t out[2], const uint32_t a[2], const uint32_t b[2]);

/* out = (a + b + carry) ^ mask: the one step from masking by addition to masking by xor, which
 * curve/README.md derives. The helpers are gamma and delta. The carry, in and out, is the top bit
 * of *carries ^ gamma. `out` is none of the inputs. */
void em4_masked_word_sum(uint32_t *out, const uint32_t *a, const uint32_t *b, uint32_t *carries,
                         const uint32_t *mask, const uint32_t helpers[2]);

#endif
