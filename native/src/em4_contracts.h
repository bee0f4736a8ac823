/* Contracts: what a function asks of its arguments, and what it promises of its results.
 *
 *     EM4_REQUIRE(em4_is_below_order(challenge));    on entry
 *     EM4_ENSURE(em4_is_element(out));               on exit
 *
 * They compile to nothing, unless ED25519M4_CHECKED is 1. That checking build is for tests and the
 * fuzzer, and never for a product: it branches on secrets, and leaves them on the stack.
 */
#ifndef EM4_CONTRACTS_H
#define EM4_CONTRACTS_H

#include "kernels/kernels.h"

#if ED25519M4_CHECKED
#define EM4_CHECK(holds, text) ((holds) ? (void)0 : em4_contract_broken(__func__, text))
#else
#define EM4_CHECK(holds, text) ((void)sizeof(!(holds))) /* compiled, and never run */
#endif

#define EM4_REQUIRE(condition) EM4_CHECK(condition, "requires " #condition)
#define EM4_ENSURE(condition) EM4_CHECK(condition, "ensures " #condition)

/* A kernel's contract is asserted in a wrapper, which calls the kernel by the name that
 * kernels/unchecked.h gave it. */
#define EM4_CALL_UNCHECKED(function, ...)                                                          \
    extern __typeof__(function) function##_unchecked;                                              \
    function##_unchecked(__VA_ARGS__)

/* Traps. It is a weak symbol, so a test's harness can report the two strings instead. */
void em4_contract_broken(const char *function, const char *contract);

/* ---- Ranges ---- */

/* The number in `count` words is below 2^bits. */
int em4_has_bits(const uint32_t *words, size_t count, size_t bits);

/* The scalar is below the group order l. */
int em4_is_below_order(const uint32_t scalar[8]);

/* The word is 0 or all ones. */
int em4_is_mask(uint32_t word);

/* a <= 2p, which is the range of an em4_fe. */
int em4_is_element(const em4_fe *a);

/* The same, for each member of a struct or an array that is made of em4_fe alone. */
int em4_are_elements(const void *elements, size_t bytes);
#define EM4_ALL_ELEMENTS(object) em4_are_elements(object, sizeof *(object))

/* a < p. */
int em4_is_frozen(const em4_fe *a);

/* a is an element, and is not 0 mod p. */
int em4_is_invertible(const em4_fe *a);

/* The members are elements, and the denominators f and g are not 0 mod p. */
int em4_is_completed_point(const em4_point *point);

/* x and y are elements, and the two between them are 1. */
int em4_is_affine_point(const em4_affine_point *point);

/* ---- Aliasing ---- */

/* The two ranges share no byte. em4_keep_key uses this in every build. */
__attribute__((always_inline)) static inline int em4_are_apart(const void *a, size_t a_bytes,
                                                               const void *b, size_t b_bytes) {
    const uintptr_t a_start = (uintptr_t)a, b_start = (uintptr_t)b;
    return !a_bytes || !b_bytes || (a_start - b_start >= b_bytes && b_start - a_start >= a_bytes);
}

/* The two ranges start at the same byte, or else share none. */
int em4_are_same_or_apart(const void *a, size_t a_bytes, const void *b, size_t b_bytes);

/* The same, for pointers whose types give the sizes. */
#define EM4_APART(a, b) em4_are_apart(a, sizeof *(a), b, sizeof *(b))
#define EM4_SAME_OR_APART(a, b) em4_are_same_or_apart(a, sizeof *(a), b, sizeof *(b))

#endif
