/* Operations on public words, for which Thumb-1 (M0, M0+, M23) lacks an instruction. Written out
 * there, they keep the library free of the compiler's runtime on every Cortex-M core. */
#ifndef EM4_VARTIME_H
#define EM4_VARTIME_H

#include "../em4_compiler.h"

/* Zeros are never counted in 0, and nothing is divided by 0. The factor `small` is below 2^16. */
#if !defined(__thumb__) || defined(__thumb2__)

#define em4_leading_zeros_vartime(x) ((uint32_t)__builtin_clz(x))
#define em4_trailing_zeros_vartime(x) ((uint32_t)__builtin_ctz(x))
#define em4_quotient_vartime(x, y) ((x) / (y))
#define em4_product_vartime(small, x) ((uint64_t)(small) * (x))

#else

/* Each loop has an opaque value, or a compiler could recognize it and call the helper after all. */
static inline uint32_t em4_leading_zeros_vartime(uint32_t x) {
    uint32_t count = 0;
    for (; x >> 31 == 0; x = em4_opaque(x << 1)) {
        count++;
    }
    return count;
}

static inline uint32_t em4_trailing_zeros_vartime(uint32_t x) {
    uint32_t count = 0;
    for (; (x & 1) == 0; x = em4_opaque(x >> 1)) {
        count++;
    }
    return count;
}

static inline uint32_t em4_quotient_vartime(uint32_t x, uint32_t y) {
    uint32_t bit = 1, quotient = 0;
    for (; y <= x >> 1; y = em4_opaque(y << 1)) {
        bit <<= 1;
    }
    for (; bit; bit >>= 1, y >>= 1) {
        if (x >= y) {
            x -= y;
            quotient |= bit;
        }
    }
    return quotient;
}

static inline uint64_t em4_product_vartime(uint32_t small, uint32_t x) {
    return ((uint64_t)(small * em4_opaque(x >> 16)) << 16) + small * (x & 0xffff);
}

#endif

#endif
