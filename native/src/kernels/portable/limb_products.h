/* The products of limbs.h, as in long multiplication by hand.
 *
 * Column k sums the products of limbs i and j with i + j = k. Those with i + j = k + EM4_LIMBS lie
 * 255 bits higher, and as 2^255 = 19 mod p, they join column k times 19.
 *
 * Nothing overflows. The largest column is column 0, where all products but one count 19 times.
 * Factors of magnitudes 8 and 3 (see limbs.h) scale it by at most 8 * 3 * 1.008^2 < 24.5:
 *
 *     ten limbs    24.5 (1 + 4 * 19 + 5 * 19/2) 2^52 < 2^64
 *     five limbs   24.5 (1 + 4 * 19) 2^102 < 2^113
 *
 * And 19 times a limb of magnitude 3 fits an em4_limb.
 */
#ifndef EM4_PORTABLE_LIMB_PRODUCTS_H
#define EM4_PORTABLE_LIMB_PRODUCTS_H

#include "limbs.h"
#include "multiply.h"

/* With ten limbs, two odd ones start at bits that add up to one more than the start of limb i + j:
 * 26 + 26 = 51 + 1. Their product is then doubled. This is 1 in that case, and else 0. */
#define EM4_EXCESS(i, j) (EM4_LIMB_START(i) + EM4_LIMB_START(j) - EM4_LIMB_START((i) + (j)))

/* A column's carry takes up to 38 bits with ten limbs, and fits a limb with five. */
typedef uint64_t em4_column_carry;

/* Keeps limb k of a column, and returns the carry into the next. */
EM4_INLINE_FOR_SPEED em4_column_carry em4_close_column(em4_limbs *out, unsigned k,
                                                       em4_wide column) {
    out->w[k] = (em4_limb)column & EM4_LIMB_MASK(k);
#if ED25519M4_LIMB_BITS == 64
    return (em4_column_carry)(column >> EM4_LIMB_WIDTH(k));
#else
    /* By words: where k is not a constant, an M0 would call the compiler's 64-bit shift. */
    const uint32_t low = (uint32_t)column, high = (uint32_t)(column >> 32);
    const unsigned width = EM4_LIMB_WIDTH(k);
    return (uint64_t)(high >> width) << 32 | (high << (32 - width) | low >> width);
#endif
}

/* Folds the last column's carry, which is below 2^59, into the lowest limbs. */
EM4_INLINE_FOR_SPEED void em4_close_product(em4_limbs *out, em4_limbs *product,
                                            em4_column_carry carry) {
#if ED25519M4_LIMB_BITS == 64
    uint64_t low = product->w[0] + 19 * carry;
#else
    uint64_t low = product->w[0] + em4_limb_product((uint32_t)carry, 19) +
                   ((uint64_t)(19 * (uint32_t)(carry >> 32)) << 32);
#endif
    product->w[0] = (em4_limb)low & EM4_LIMB_MASK(0);
    product->w[1] += (em4_limb)(low >> EM4_LIMB_WIDTH(0));
    EM4_UNROLL
    for (unsigned i = 0; i < EM4_LIMBS; i++) {
        em4_limb limb = product->w[i];
#if ED25519M4_COMPACT
        __asm__("" : "+r"(limb)); /* or GCC would call memmove for this loop */
#endif
        out->w[i] = limb;
    }
}

EM4_LIMBS_FUNCTION void em4_limbs_mul(em4_limbs *out, const em4_limbs *a, const em4_limbs *b) {
    em4_limbs product;
    em4_column_carry carry = 0;
    EM4_UNROLL
    for (unsigned k = 0; k < EM4_LIMBS; k++) {
        em4_wide column = 0;
        EM4_UNROLL
        for (unsigned i = 0; i < EM4_LIMBS; i++) {
            unsigned j = i <= k ? k - i : k + EM4_LIMBS - i;
            column += em4_limb_product(a->w[i] << EM4_EXCESS(i, j), b->w[j] * (i <= k ? 1 : 19));
        }
        carry = em4_close_column(&product, k, column + carry);
    }
    em4_close_product(out, &product, carry);
}

EM4_LIMBS_FUNCTION void em4_limbs_square(em4_limbs *out, const em4_limbs *b) {
    em4_limbs product;
    em4_column_carry carry = 0;
    EM4_UNROLL
    for (unsigned k = 0; k < EM4_LIMBS; k++) {
        em4_wide column = 0;
        EM4_UNROLL
        for (unsigned i = 0; i < EM4_LIMBS; i++) {
            unsigned j = i <= k ? k - i : k + EM4_LIMBS - i;
            if (i <= j) {
                column += em4_limb_product(b->w[i] << (EM4_EXCESS(i, j) + (i < j)),
                                           b->w[j] * (i <= k ? 1 : 19));
            }
        }
        carry = em4_close_column(&product, k, column + carry);
    }
    em4_close_product(out, &product, carry);
}

EM4_LIMBS_FUNCTION void em4_limbs_scale(em4_limbs *out, const em4_limbs *a, uint32_t factor) {
    em4_limbs product;
    em4_column_carry carry = 0;
    EM4_UNROLL
    for (unsigned k = 0; k < EM4_LIMBS; k++) {
        carry = em4_close_column(&product, k, em4_limb_product(a->w[k], factor) + carry);
    }
    em4_close_product(out, &product, carry);
}

#endif
