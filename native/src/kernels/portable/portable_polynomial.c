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

/* The low limb of a b + c + carry. The high one becomes the carry. */
EM4_INLINE_FOR_SPEED uint64_t multiply_add(uint64_t a, uint64_t b, uint64_t c, uint64_t *carry) {
    const em4_wide sum = em4_limb_product(a, b) + c + *carry;
    *carry = (uint64_t)(sum >> 64);
    return (uint64_t)sum;
}

/* The value is the limbs v0, v1 and v2, the key k0 and k1, and their product p0 to p3. v2 is below
 * 2^3 and k1 below 2^60, so the product is below 2^255. */
EM4_BY_NAME void em4_polynomial_absorb(em4_polynomial *polynomial, const uint32_t *chunks,
                                       size_t count) {
    uint32_t *value = polynomial->value;
    const uint64_t k0 = limb_at(polynomial->key), k1 = limb_at(polynomial->key + 2);
    uint64_t v0 = limb_at(value), v1 = limb_at(value + 2), v2 = value[4];
    for (; count > 0; count--, chunks += 4) {
        uint64_t carry = 0, second_carry = 0;
        const uint64_t p0 = multiply_add(v0, k0, limb_at(chunks), &carry);
        uint64_t p1 = multiply_add(v1, k0, limb_at(chunks + 2), &carry);
        uint64_t p2 = multiply_add(v2, k0, 0, &carry);
        p1 = multiply_add(v0, k1, p1, &second_carry);
        p2 = multiply_add(v1, k1, p2, &second_carry);
        const uint64_t p3 = v2 * k1 + carry + second_carry;

        carry = 0;
        v0 = multiply_add(p2 >> 2 | p3 << 62, 5, p0, &carry);
        v1 = multiply_add(p3 >> 2, 5, p1, &carry);
        v2 = (p2 & 3) + carry;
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
