/* The functions of limbs.h that do not depend on the radix. */
#ifndef EM4_PORTABLE_LIMB_MOVES_H
#define EM4_PORTABLE_LIMB_MOVES_H

#include "limbs.h"

EM4_LIMBS_FUNCTION void em4_limbs_set(em4_limbs *out, uint32_t value) {
    EM4_UNROLL
    for (unsigned i = 0; i < EM4_LIMBS; i++) {
        out->w[i] = i == 0 ? value : 0;
    }
}

EM4_LIMBS_FUNCTION void em4_limbs_swap(em4_limbs *a, em4_limbs *b, uint32_t swap) {
    em4_limb mask = (em4_limb)(int32_t)em4_bit_mask(swap);
    EM4_UNROLL
    for (unsigned i = 0; i < EM4_LIMBS; i++) {
        em4_limb difference = (a->w[i] ^ b->w[i]) & mask;
        a->w[i] ^= difference;
        b->w[i] ^= difference;
    }
}

#endif
