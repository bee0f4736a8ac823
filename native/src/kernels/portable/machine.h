/* What every portable kernel starts from: the word size of the machine, and masks that the
 * compiler cannot turn back into branches. */
#ifndef EM4_PORTABLE_MACHINE_H
#define EM4_PORTABLE_MACHINE_H

/* First, so that the kernels are declared by the names under which they are defined. */
#include "../unchecked.h"

#include "../../em4_compiler.h"
#include "../../em4_contracts.h"

#ifndef ED25519M4_LIMB_BITS
#if defined(__SIZEOF_INT128__) && ED25519M4_LONG_MULTIPLY && EM4_LIMBS_FROM == EM4_PORTABLE
#define ED25519M4_LIMB_BITS 64
#else
#define ED25519M4_LIMB_BITS 32
#endif
#endif

#if ED25519M4_LIMB_BITS == 64 && ED25519M4_LONG_MULTIPLY
typedef uint64_t em4_limb;
__extension__ typedef unsigned __int128 em4_wide;
#elif ED25519M4_LIMB_BITS == 32
typedef uint32_t em4_limb;
typedef uint64_t em4_wide;
#else
#error "ED25519M4_LIMB_BITS must be 32, or 64 with ED25519M4_LONG_MULTIPLY"
#endif

/* Loops over limbs are written once for both widths. Inlined and unrolled, their shifts become
 * constants. */
#if defined(__OPTIMIZE__) && !ED25519M4_COMPACT
#define EM4_INLINE_FOR_SPEED static inline __attribute__((always_inline))
#else
#define EM4_INLINE_FOR_SPEED static inline
#endif

/* All ones if the low bit is set, and else zero. */
EM4_INLINE_FOR_SPEED uint32_t em4_bit_mask(uint32_t bit) {
    return em4_opaque(0 - (em4_opaque(bit) & 1));
}

/* All ones if the value, which is below 2^31, is zero. */
EM4_INLINE_FOR_SPEED uint32_t em4_zero_mask(uint32_t value) {
    return em4_bit_mask((em4_opaque(value) - 1) >> 31);
}

#endif
