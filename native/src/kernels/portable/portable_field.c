/* The field kernels: each loads limbs, applies one operation, and stores words. */
#include "limbs.h"

#define DEFINE_KERNEL(kernel, operation)                                                           \
    void kernel(em4_fe *out, const em4_fe *a, const em4_fe *b) {                                   \
        em4_limbs x, y, *result = EM4_LIMBS_AT(out, &x);                                           \
        operation(result, EM4_LIMBS_OF(a, &x), EM4_LIMBS_OF(b, &y));                               \
        em4_limbs_store(out, result);                                                              \
    }

#if EM4_FE_ADD_FROM == EM4_PORTABLE
DEFINE_KERNEL(em4_fe_add, em4_limbs_add)
#endif

#if EM4_FE_SUB_FROM == EM4_PORTABLE
DEFINE_KERNEL(em4_fe_sub, em4_limbs_sub)
#endif

#if EM4_FE_MUL_FROM == EM4_PORTABLE
DEFINE_KERNEL(em4_fe_mul, em4_limbs_mul)
#endif

#if EM4_FE_SQUARE_FROM == EM4_PORTABLE
EM4_BY_NAME void em4_fe_square(em4_fe *out, const em4_fe *a, uint32_t times) {
    em4_limbs x;
    em4_limbs_load(&x, a);
    do {
        em4_limbs_square(&x, &x);
    } while (--times);
    em4_limbs_store(out, &x);
}
#endif

#if EM4_FE_FREEZE_FROM == EM4_PORTABLE
/* Adds a small number to the low 255 bits of a. */
static void add_to_low_bits(em4_fe *out, const em4_fe *a, uint32_t addend) {
    /* If Clang knows how the addend was made, it finds the first carry by a conditional move. */
    uint64_t carry = em4_opaque(addend);
    for (unsigned i = 0; i < 8; i++) {
        carry += i < 7 ? a->w[i] : a->w[i] & 0x7fffffff;
        out->w[i] = (uint32_t)carry;
        carry >>= 32;
    }
}

EM4_BY_NAME void em4_fe_freeze(em4_fe *out, const em4_fe *a) {
    /* Let x be a with its bit 255 replaced by 19, so x = a mod p and x <= p + 18. Then x >= p
     * exactly if x + 19 reaches 2^255, and in that case x - p is x + 19 without that bit. */
    em4_fe raised;
    add_to_low_bits(&raised, a, 19 + (19 & em4_bit_mask(a->w[7] >> 31)));
    uint32_t excess = 19 & em4_bit_mask(raised.w[7] >> 31);
    add_to_low_bits(out, a, excess + (19 & em4_bit_mask(a->w[7] >> 31)));
    out->w[7] &= 0x7fffffff;
}
#endif

EM4_END_OF_SOURCE
