/* The calls on scalars. */
#include "../arithmetic/scalar.h"
#include "../arithmetic/scalar_inverse.h"
#include "../em4_tables.h"
#include "elements.h"

static int scalar_status(uint32_t is_refused) {
    return EM4_PUBLIC(scalar_is_refused, is_refused) ? ED25519M4_ERROR_SCALAR : 0;
}

/* Overwrites `wide`. */
static int store_reduced(uint8_t result[32], uint32_t wide[16]) {
    em4_scalar_reduce(wide, wide);
    em4_words_store(result, wide, 8);
    return 0;
}

static int reduce(void *result, const void *bytes, const void *unused) {
    uint32_t wide[16];
    (void)unused;
    em4_words_load(wide, bytes, 16);
    return store_reduced(result, wide);
}

EM4_BY_NAME void ed25519m4_scalar_reduce(uint8_t result[32], const uint8_t wide[64]) {
    em4_guard(reduce, EM4_SCALAR_FRAMES, result, wide, NULL);
}

static int check_canonical(void *unused, const void *a, const void *unused_too) {
    uint32_t words[8];
    (void)unused, (void)unused_too;
    em4_words_load(words, a, 8);
    return scalar_status(~em4_words_sub(words, words, em4_order));
}

EM4_BY_NAME int ed25519m4_scalar_check_canonical(const uint8_t a[32]) {
    return em4_guard(check_canonical, EM4_SCALAR_FRAMES, NULL, a, NULL);
}

/* result = a + term */
static int add_words(uint8_t result[32], const uint8_t a[32], const uint32_t term[8]) {
    uint32_t wide[16];
    em4_words_load(wide, a, 8);
    em4_bytes_clear(wide + 8, 32);
    wide[8] = em4_words_add(wide, wide, term, ~0u);
    return store_reduced(result, wide);
}

static int add_scalars(void *result, const void *a, const void *b) {
    uint32_t term[8];
    em4_words_load(term, b, 8);
    return add_words(result, a, term);
}

EM4_BY_NAME void ed25519m4_scalar_add(uint8_t result[32], const uint8_t a[32],
                                      const uint8_t b[32]) {
    em4_guard(add_scalars, EM4_SCALAR_FRAMES, result, a, b);
}

static int subtract_scalars(void *result, const void *a, const void *b) {
    uint32_t term[8];
    em4_scalar_load(term, b);
    em4_words_sub(term, em4_order, term);
    return add_words(result, a, term);
}

EM4_BY_NAME void ed25519m4_scalar_sub(uint8_t result[32], const uint8_t a[32],
                                      const uint8_t b[32]) {
    em4_guard(subtract_scalars, EM4_SCALAR_FRAMES, result, a, b);
}

static int multiply_scalars(void *result, const void *a, const void *b) {
    uint32_t first[8], second[8], wide[16];
    em4_words_load(first, a, 8);
    em4_words_load(second, b, 8);
    em4_bytes_clear(wide, 32);
    em4_words_product(wide, first, second, wide);
    return store_reduced(result, wide);
}

EM4_BY_NAME void ed25519m4_scalar_mul(uint8_t result[32], const uint8_t a[32],
                                      const uint8_t b[32]) {
    em4_guard(multiply_scalars, EM4_SCALAR_FRAMES, result, a, b);
}

static int invert(void *result, const void *a, const void *unused) {
    uint32_t words[8];
    (void)unused;
    em4_scalar_load(words, a);
    em4_scalar_invert(words, words);
    em4_words_store(result, words, 8);
    return scalar_status(em4_words_are_zero(words));
}

EM4_BY_NAME int ed25519m4_scalar_invert(uint8_t result[32], const uint8_t a[32]) {
    return em4_guard(invert, EM4_SCALAR_INVERSE_FRAMES, result, a, NULL);
}

EM4_END_OF_SOURCE
