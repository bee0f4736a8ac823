#include "../unchecked.h"

#include "masked_steps.h"

#if EM4_MASKING_FROM == EM4_PORTABLE

/* The assembly relies on these being functions of their own. The registers that each saves and
 * restores hold no share, and so part one operation's values from the next one's on the memory bus.
 * The last comparison does the same for the operand buses. Every operand is marked as written, so
 * that no two get one register. */
#ifdef __thumb__

EM4_OWN_FRAME void em4_xor_product(uint32_t *out, const uint32_t *base, const uint32_t *p1,
                                   const uint32_t *p2, const uint32_t *x, uint32_t shifts) {
    /* Each word replaces its own address, and never another word. */
    __asm__ volatile(".syntax unified\n"
                     "ldr %[x], [%[x]]\n"
                     "lsls %[x], %[shifts]\n"
                     "lsrs %[shifts], %[shifts], #8\n"
                     "lsrs %[x], %[shifts]\n"
                     "ldr %[p1], [%[p1]]\n"
                     "ands %[p1], %[x]\n"
                     "ldr %[base], [%[base]]\n"
                     "eors %[base], %[p1]\n"
                     "ldr %[p2], [%[p2]]\n"
                     "ands %[p2], %[x]\n"
                     "eors %[base], %[p2]\n"
                     "movs %[x], #0\n"
                     "str %[x], [%[out]]\n"
                     "str %[base], [%[out]]\n"
                     "movs %[base], #0\n"
                     "movs %[p1], #0\n"
                     "movs %[p2], #0\n"
                     "cmp %[x], %[x]"
                     : [base] "+l"(base), [p1] "+l"(p1), [p2] "+l"(p2), [x] "+l"(x),
                       [shifts] "+l"(shifts), [out] "+l"(out)
                     :
                     : "cc", "memory");
}

/* `low` and `high` are the instructions for the two words. */
#define WIDE_OPERATION(name, operator, low, high)                                                  \
    EM4_OWN_FRAME void name(uint32_t out[2], const uint32_t a[2], const uint32_t b[2]) {           \
        uint32_t a0, b0;                                                                           \
        __asm__ volatile(                                                                          \
            ".syntax unified\n"                                                                    \
            "ldr %[a0], [%[a]]\n"                                                                  \
            "ldr %[a], [%[a], #4]\n"                                                               \
            "ldr %[b0], [%[b]]\n"                                                                  \
            "ldr %[b], [%[b], #4]\n" #low " %[a0], %[a0], %[b0]\n" #high " %[a], %[a], %[b]\n"     \
            "movs %[b0], #0\n"                                                                     \
            "str %[b0], [%[out]]\n"                                                                \
            "str %[b0], [%[out], #4]\n"                                                            \
            "str %[a0], [%[out]]\n"                                                                \
            "str %[a], [%[out], #4]\n"                                                             \
            "movs %[a0], #0\n"                                                                     \
            "movs %[a], #0\n"                                                                      \
            "movs %[b], #0\n"                                                                      \
            "cmp %[b0], %[b0]"                                                                     \
            : [a] "+l"(a), [b] "+l"(b), [a0] "=&l"(a0), [b0] "=&l"(b0), [out] "+l"(out)            \
            :                                                                                      \
            : "cc", "memory");                                                                     \
    }

#else

/* em4_opaque keeps the compiler from regrouping the operations. */
EM4_OWN_FRAME void em4_xor_product(uint32_t *out, const uint32_t *base, const uint32_t *p1,
                                   const uint32_t *p2, const uint32_t *x, uint32_t shifts) {
    const uint32_t shifted = *x << shifts % 256 >> shifts / 256;
    *out = em4_opaque(*base ^ em4_opaque(*p1 & shifted)) ^ em4_opaque(*p2 & shifted);
}

#define WIDE_OPERATION(name, operator, low, high)                                                  \
    EM4_OWN_FRAME void name(uint32_t out[2], const uint32_t a[2], const uint32_t b[2]) {           \
        const uint64_t result =                                                                    \
            ((uint64_t)a[1] << 32 | a[0]) operator((uint64_t)b[1] << 32 | b[0]);                   \
        out[0] = (uint32_t)result;                                                                 \
        out[1] = (uint32_t)(result >> 32);                                                         \
    }

#endif

WIDE_OPERATION(em4_xor_wide, ^, eors, eors)
WIDE_OPERATION(em4_add_wide, +, adds, adcs)
WIDE_OPERATION(em4_subtract_wide, -, subs, sbcs)

void em4_xor_bits(uint32_t *out, const uint32_t *base, const uint32_t *x, uint32_t shifts,
                  uint32_t bits) {
    const uint32_t none = 0;
    em4_xor_product(out, base, &bits, &none, x, shifts);
}

#endif

EM4_END_OF_SOURCE
