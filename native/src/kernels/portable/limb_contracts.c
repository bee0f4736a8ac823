/* The contract of each function in limbs.h, asserted once for every form of limbs.
 * `ed25519m4 prove` reads it too, and proves it of the assembly.
 *
 * Each element carries the magnitude that it could have at worst. So a formula that breaks a limit
 * fails on any input, and not only on the rare one that would overflow.
 */
#include "limbs.h"

#if ED25519M4_CHECKED && EM4_LIMBS_IN_USE

/* Whether the limbs keep within their magnitude. Whole words must be an element instead. */
#if EM4_LIMBS_FROM == EM4_PORTABLE
static int limbs_fit(const em4_limbs *a) {
    int fits = 1;
    for (unsigned i = 0; i < EM4_LIMBS; i++) {
        const em4_limb radix = EM4_LIMB_MASK(i) + 1;
        fits &= a->w[i] <= a->magnitude * (radix + (radix >> 7));
    }
    return fits;
}
#else
#define limbs_fit(a) em4_are_elements((a)->w, sizeof((a)->w))
#endif

void em4_limbs_load(em4_limbs *out, const em4_fe *a) {
    EM4_REQUIRE(em4_is_element(a));
    EM4_REQUIRE(EM4_SAME_OR_APART(out, a));
    EM4_CALL_UNCHECKED(em4_limbs_load, out, a);
    out->magnitude = 1;
    EM4_ENSURE(limbs_fit(out));
}

void em4_limbs_store(em4_fe *out, const em4_limbs *a) {
    EM4_REQUIRE(a->magnitude <= 8);
    EM4_REQUIRE(limbs_fit(a));
    EM4_REQUIRE(EM4_SAME_OR_APART(out, a));
    EM4_CALL_UNCHECKED(em4_limbs_store, out, a);
    EM4_ENSURE(em4_is_element(out));
}

void em4_limbs_set(em4_limbs *out, uint32_t value) {
    EM4_REQUIRE(value < 1u << 25);
    EM4_CALL_UNCHECKED(em4_limbs_set, out, value);
    out->magnitude = 1;
    EM4_ENSURE(limbs_fit(out));
}

void em4_limbs_add(em4_limbs *out, const em4_limbs *a, const em4_limbs *b) {
    const unsigned sum = a->magnitude + b->magnitude;
    EM4_REQUIRE(sum <= 8);
    EM4_REQUIRE(limbs_fit(a) && limbs_fit(b));
    EM4_REQUIRE(EM4_SAME_OR_APART(out, a) && EM4_SAME_OR_APART(out, b));
    EM4_CALL_UNCHECKED(em4_limbs_add, out, a, b);
    out->magnitude = sum;
    EM4_ENSURE(limbs_fit(out));
}

void em4_limbs_sub(em4_limbs *out, const em4_limbs *a, const em4_limbs *b) {
    const unsigned difference = a->magnitude + 2;
    EM4_REQUIRE(difference <= 8 && b->magnitude <= 1);
    EM4_REQUIRE(limbs_fit(a) && limbs_fit(b));
    EM4_REQUIRE(EM4_SAME_OR_APART(out, a) && EM4_SAME_OR_APART(out, b));
    EM4_CALL_UNCHECKED(em4_limbs_sub, out, a, b);
    out->magnitude = difference;
    EM4_ENSURE(limbs_fit(out));
}

void em4_limbs_carry(em4_limbs *a) {
    EM4_REQUIRE(a->magnitude <= 8);
#if EM4_LIMBS_FROM == EM4_PORTABLE
    EM4_CALL_UNCHECKED(em4_limbs_carry, a);
#endif
    a->magnitude = 1;
    EM4_ENSURE(limbs_fit(a));
}

void em4_limbs_swap(em4_limbs *a, em4_limbs *b, uint32_t swap) {
    const unsigned larger = a->magnitude > b->magnitude ? a->magnitude : b->magnitude;
    EM4_CALL_UNCHECKED(em4_limbs_swap, a, b, swap);
    a->magnitude = b->magnitude = larger;
    EM4_ENSURE(limbs_fit(a) && limbs_fit(b));
}

void em4_limbs_mul(em4_limbs *out, const em4_limbs *a, const em4_limbs *b) {
    EM4_REQUIRE(a->magnitude <= 8 && b->magnitude <= 3);
    EM4_REQUIRE(limbs_fit(a) && limbs_fit(b));
    EM4_REQUIRE(EM4_SAME_OR_APART(out, a) && EM4_SAME_OR_APART(out, b));
    EM4_CALL_UNCHECKED(em4_limbs_mul, out, a, b);
    out->magnitude = 1;
    EM4_ENSURE(limbs_fit(out));
}

void em4_limbs_square(em4_limbs *out, const em4_limbs *b) {
    EM4_REQUIRE(b->magnitude <= 3);
    EM4_REQUIRE(limbs_fit(b));
    EM4_REQUIRE(EM4_SAME_OR_APART(out, b));
    EM4_CALL_UNCHECKED(em4_limbs_square, out, b);
    out->magnitude = 1;
    EM4_ENSURE(limbs_fit(out));
}

void em4_limbs_scale(em4_limbs *out, const em4_limbs *a, uint32_t factor) {
    EM4_REQUIRE(a->magnitude <= 8 && factor < 1u << 17);
    EM4_REQUIRE(limbs_fit(a));
    EM4_REQUIRE(EM4_SAME_OR_APART(out, a));
    EM4_CALL_UNCHECKED(em4_limbs_scale, out, a, factor);
    out->magnitude = 1;
    EM4_ENSURE(limbs_fit(out));
}

#endif

EM4_END_OF_SOURCE
