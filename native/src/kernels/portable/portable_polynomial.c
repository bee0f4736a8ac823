/* em4_polynomial_absorb. Each step's product is low + 2^130 high. As 2^130 = 5 mod 2^130 - 5, that
 * is low + high + 4 high. Without its low two bits, the product from bit 128 up is 4 high already.
 */
#include "multiply.h"

#if EM4_POLYNOMIAL_FROM == EM4_PORTABLE && ED25519M4_LIMB_BITS == 64

EM4_INLINE_FOR_SPEED uint64_t limb_at(const uint32_t *words) {
    uint32_t pair[2];
    __builtin_memcpy(pair, words, 8); /* the caller's bytes may have another type */
    return pair[0] | (uint64_t)pair[1] << 32;
}

/* The value is the limbs v0, v1 and v2, and the key k0 and k1. The product's limbs 0 and 1 are the
 * low halves of `first` and `second`, and `top` is the rest. v2 is below 2^3 and k1 below 2^60, so
 * the product is below 2^255, and `top` below 2^127. */
EM4_BY_NAME void em4_polynomial_absorb(em4_polynomial *polynomial, const uint32_t *chunks,
                                       size_t count) {
    uint32_t *value = polynomial->value;
    const uint64_t k0 = limb_at(polynomial->key), k1 = limb_at(polynomial->key + 2);
    uint64_t v0 = limb_at(value), v1 = limb_at(value + 2), v2 = value[4];
    for (; count > 0; count--, chunks += 4) {
        const em4_wide first = em4_limb_product(v0, k0) + limb_at(chunks);
        const em4_wide across = em4_limb_product(v1, k0) + limb_at(chunks + 2) + (first >> 64);
        const em4_wide second = em4_limb_product(v0, k1) + (uint64_t)across;
        em4_wide top = em4_limb_product(v1, k1) + em4_limb_product(v2, k0);
        top += (across >> 64) + (second >> 64) + ((em4_wide)(v2 * k1) << 64);

        const em4_wide folded = (top & ~(em4_wide)3) + (top >> 2);
        const em4_wide low = (em4_wide)(uint64_t)first + (uint64_t)folded;
        const em4_wide high = (low >> 64) + (uint64_t)second + (folded >> 64);
        v0 = (uint64_t)low;
        v1 = (uint64_t)high;
        v2 = ((uint64_t)top & 3) + (uint64_t)(high >> 64);
    }
    value[0] = (uint32_t)v0;
    value[1] = (uint32_t)(v0 >> 32);
    value[2] = (uint32_t)v1;
    value[3] = (uint32_t)(v1 >> 32);
    value[4] = (uint32_t)v2;
}

#elif EM4_POLYNOMIAL_FROM == EM4_PORTABLE

EM4_BY_NAME void em4_polynomial_absorb(em4_polynomial *polynomial, const uint32_t *chunks,
                                       size_t count) {
    uint32_t *value = polynomial->value;
    for (; count > 0; count--, chunks += 4) {
        uint32_t product[9];
        __builtin_memcpy(product, chunks, 16); /* the caller's bytes may have another type */
        product[4] = 0;
        em4_words_muladd(product, value, 5, polynomial->key);

        value[4] = product[4] & 3;
        product[4] -= value[4];
        uint64_t sum = 0;
        EM4_UNROLL
        for (unsigned i = 0; i < 4; i++) {
            uint32_t high = product[4 + i] >> 2 | product[5 + i] << 30;
            sum = (sum >> 32) + product[i] + high + product[4 + i];
            value[i] = (uint32_t)sum;
        }
        value[4] += (uint32_t)(sum >> 32);
    }
}

#endif

EM4_END_OF_SOURCE
