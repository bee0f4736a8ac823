/* The predicates of em4_contracts.h. They call nothing that they are used to check. */
#include "em4_contracts.h"

#include "em4_compiler.h"
#include "em4_tables.h"

#if ED25519M4_CHECKED

#define ONES 0xffffffff

static const em4_fe zero = {{0}}, one = {{1}};
static const em4_fe p = {{ONES - 18, ONES, ONES, ONES, ONES, ONES, ONES, ONES >> 1}};
static const em4_fe twice_p = {{ONES - 37, ONES, ONES, ONES, ONES, ONES, ONES, ONES}};

__attribute__((weak)) void em4_contract_broken(const char *function, const char *contract) {
    (void)function;
    (void)contract;
    __builtin_trap();
}

/* Has the sign of a - b. */
static int compare(const uint32_t a[8], const uint32_t b[8]) {
    int i = 7;
    while (i > 0 && a[i] == b[i]) {
        i--;
    }
    return (a[i] > b[i]) - (a[i] < b[i]);
}

int em4_has_bits(const uint32_t *words, size_t count, size_t bits) {
    for (size_t i = bits / 32; i < count; i++) {
        if (i == bits / 32 ? words[i] >> bits % 32 : words[i]) {
            return 0;
        }
    }
    return 1;
}

int em4_is_below_order(const uint32_t scalar[8]) {
    return compare(scalar, em4_order) < 0;
}

int em4_is_mask(uint32_t word) {
    return word == 0 || word == ONES;
}

int em4_is_element(const em4_fe *a) {
    return compare(a->w, twice_p.w) <= 0;
}

int em4_are_elements(const void *elements, size_t bytes) {
    for (size_t i = 0; i < bytes / sizeof(em4_fe); i++) {
        if (!em4_is_element((const em4_fe *)elements + i)) {
            return 0;
        }
    }
    return 1;
}

int em4_is_frozen(const em4_fe *a) {
    return compare(a->w, p.w) < 0;
}

int em4_is_invertible(const em4_fe *a) {
    return compare(a->w, zero.w) != 0 && compare(a->w, p.w) != 0 && compare(a->w, twice_p.w) < 0;
}

int em4_is_completed_point(const em4_point *point) {
    return EM4_ALL_ELEMENTS(point) && em4_is_invertible(&point->f) && em4_is_invertible(&point->g);
}

int em4_is_affine_point(const em4_affine_point *point) {
    return EM4_ALL_ELEMENTS(point) && compare(point->ones[0].w, one.w) == 0 &&
           compare(point->ones[1].w, one.w) == 0;
}

int em4_are_same_or_apart(const void *a, size_t a_bytes, const void *b, size_t b_bytes) {
    return a == b || em4_are_apart(a, a_bytes, b, b_bytes);
}

#endif

EM4_END_OF_SOURCE
