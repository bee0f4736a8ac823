/* The functions of limbs.h that need no long multiplication. */
#ifndef EM4_PORTABLE_LIMB_SUMS_H
#define EM4_PORTABLE_LIMB_SUMS_H

#include "limbs.h"

/* An em4_fe is read and written in chunks of the machine's word: 32 or 64 bits. Limb i starts at
 * bit EM4_SHIFT_OF(i) of chunk EM4_CHUNK_OF(i), and may straddle into the next. */
#define EM4_CHUNK_WORDS (ED25519M4_LIMB_BITS / 32)
#define EM4_CHUNKS (256 / ED25519M4_LIMB_BITS)
#define EM4_CHUNK_OF(i) (EM4_LIMB_START(i) >> (4 + EM4_CHUNK_WORDS))
#define EM4_SHIFT_OF(i) (EM4_LIMB_START(i) & (ED25519M4_LIMB_BITS - 1))
#define EM4_STRADDLES(i) (EM4_SHIFT_OF(i) + EM4_LIMB_WIDTH(i) > ED25519M4_LIMB_BITS)

EM4_INLINE_FOR_SPEED em4_limb em4_chunk(const uint32_t *words, unsigned index) {
    em4_limb chunk = 0;
    EM4_UNROLL
    for (unsigned i = 0; i < EM4_CHUNK_WORDS; i++) {
        chunk |= (em4_limb)words[EM4_CHUNK_WORDS * index + i] << 32 * i;
    }
    return chunk;
}

EM4_LIMBS_FUNCTION void em4_limbs_load(em4_limbs *out, const em4_fe *a) {
    EM4_UNROLL
    for (unsigned i = 0; i < EM4_LIMBS; i++) {
        em4_limb limb = em4_chunk(a->w, EM4_CHUNK_OF(i)) >> EM4_SHIFT_OF(i);
        if (EM4_STRADDLES(i)) {
            limb |= em4_chunk(a->w, EM4_CHUNK_OF(i) + 1) << (ED25519M4_LIMB_BITS - EM4_SHIFT_OF(i));
        }
        out->w[i] = limb & EM4_LIMB_MASK(i);
    }
    /* The limbs hold 255 bits, and 2^255 = 19 mod p. */
    out->w[0] += 19 & em4_bit_mask(a->w[7] >> 31);
}

EM4_LIMBS_FUNCTION void em4_limbs_carry(em4_limbs *a) {
    const unsigned last = EM4_LIMBS - 1;
    a->w[0] += 19 * (a->w[last] >> EM4_LIMB_WIDTH(last));
    a->w[last] &= EM4_LIMB_MASK(last);
    EM4_UNROLL
    for (unsigned i = 0; i < last; i++) {
        a->w[i + 1] += a->w[i] >> EM4_LIMB_WIDTH(i);
        a->w[i] &= EM4_LIMB_MASK(i);
    }
}

EM4_LIMBS_FUNCTION void em4_limbs_store(em4_fe *out, const em4_limbs *a) {
    em4_limbs carried = *a;
    em4_limb chunks[EM4_CHUNKS] = {0};
    em4_limbs_carry(&carried);
    EM4_UNROLL
    for (unsigned i = 0; i < EM4_LIMBS; i++) {
        chunks[EM4_CHUNK_OF(i)] |= carried.w[i] << EM4_SHIFT_OF(i);
        if (EM4_STRADDLES(i)) {
            chunks[EM4_CHUNK_OF(i) + 1] |= carried.w[i] >> (ED25519M4_LIMB_BITS - EM4_SHIFT_OF(i));
        }
    }
    EM4_UNROLL
    for (unsigned i = 0; i < 8; i++) {
        unsigned shift = 32 * (i & (EM4_CHUNK_WORDS - 1));
        out->w[i] = (uint32_t)(chunks[i >> (EM4_CHUNK_WORDS - 1)] >> shift);
    }
}

EM4_LIMBS_FUNCTION void em4_limbs_add(em4_limbs *out, const em4_limbs *a, const em4_limbs *b) {
    EM4_UNROLL
    for (unsigned i = 0; i < EM4_LIMBS; i++) {
        out->w[i] = a->w[i] + b->w[i];
    }
}

EM4_LIMBS_FUNCTION void em4_limbs_sub(em4_limbs *out, const em4_limbs *a, const em4_limbs *b) {
    EM4_UNROLL
    for (unsigned i = 0; i < EM4_LIMBS; i++) {
        em4_limb twice_p = 2 * (EM4_LIMB_MASK(i) - (i == 0 ? 18 : 0));
        out->w[i] = a->w[i] + twice_p - b->w[i];
    }
}

#endif
