/* Unsigned integers as arrays of 32-bit words, least significant first. All in constant time.
 * Unless a function says otherwise, its output may be the same array as an input. */
#ifndef EM4_WORDS_H
#define EM4_WORDS_H

#include "../em4_compiler.h"

/* Little-endian bytes of any alignment, to and from `count` words. */
void em4_words_load(uint32_t *words, const uint8_t *bytes, size_t count);
void em4_words_store(uint8_t *bytes, const uint32_t *words, size_t count);

/* out = a + (b & mask) mod 2^256, where the mask is 0 or all ones. Returns the carry. */
uint32_t em4_words_add(uint32_t out[8], const uint32_t a[8], const uint32_t b[8], uint32_t mask);

/* out = a - b mod 2^256. Returns all ones if a < b, else 0. */
uint32_t em4_words_sub(uint32_t out[8], const uint32_t a[8], const uint32_t b[8]);

/* a ^= b */
void em4_words_xor(uint32_t a[8], const uint32_t b[8]);

/* Returns 1 if all eight words are 0, else 0. */
uint32_t em4_words_are_zero(const uint32_t a[8]);

/* out = ab + c. `out` overlaps neither a nor b. */
void em4_words_product(uint32_t out[16], const uint32_t a[8], const uint32_t b[8],
                       const uint32_t c[8]);

/* The 32 bits that start at bit `position`. Reads the word after that bit's word too, and shifts it
 * in two goes, because C does not define a shift by 32. */
static inline uint32_t em4_words_window(const uint32_t *words, uint32_t position) {
    const uint32_t *word = words + position / 32;
    return word[0] >> position % 32 | word[1] << 1 << (31 - position % 32);
}

/* Short copies, without the cost of a call to memcpy. The two ranges are equal or disjoint. */
void em4_bytes_copy(uint8_t *to, const uint8_t *from, size_t length);

/* The compiler cannot remove these stores, so this wipes secrets too. */
void em4_bytes_clear(void *bytes, size_t length);

/* Returns 0 if the two are equal, else 1. The length is a multiple of 4. */
uint32_t em4_bytes_differ(const void *a, const void *b, size_t length);

#endif
