#include "masks.h"

#include "../arithmetic/field.h"
#include "../em4_contracts.h"

void em4_load_bits(uint32_t words[8], const uint8_t *bytes, uint32_t bits) {
    EM4_REQUIRE(bits < 256);
    em4_words_load(words, bytes, 8);
    words[bits / 32] &= (1u << bits % 32) - 1;
    em4_bytes_clear(words + bits / 32 + 1, 4 * (7 - bits / 32));
}

void em4_blinding_factor(uint32_t factor[8], uint32_t doublings,
                         const uint8_t entropy[ED25519M4_ENTROPY_BYTES]) {
    em4_fe excess;
    em4_load_bits(factor, entropy + EM4_ENTROPY_FACTOR, ED25519M4_BLINDING_BITS);
    /* em4_blind_scalar's result fits its bits only for r <= 2^132 - 32, and 132 random bits reach
     * 2^132 - 1. Subtracting their top five bits, as a number from 0 to 31, keeps that bound with
     * no branch. */
    em4_fe_set(&excess, em4_words_window(factor, 127));
    em4_words_sub(factor, factor, excess.w);
    for (uint32_t i = 0; i < doublings; i++) {
        em4_words_add(factor, factor, factor, ~0u);
    }
    EM4_ENSURE(em4_has_bits(factor, 8, ED25519M4_BLINDING_BITS + doublings));
}

void em4_scalar_mask(uint32_t mask[EM4_SHARE_WORDS],
                     const uint8_t entropy[ED25519M4_ENTROPY_BYTES]) {
    em4_words_load(mask, entropy + EM4_ENTROPY_SHARE, EM4_SHARE_WORDS);
    mask[EM4_SHARE_WORDS - 1] &= 0x7fffffff;
}

/* The negative of a number is its complement plus 1. */
EM4_OWN_FRAME uint32_t em4_add_share(uint32_t sum[EM4_SHARE_WORDS],
                                     const uint32_t share[EM4_SHARE_WORDS], uint32_t minus) {
    EM4_REQUIRE(em4_is_mask(minus));
    uint64_t column = (uint64_t)(minus & 1) << 32;
    EM4_ROLLED
    for (int i = 0; i < EM4_SHARE_WORDS; i++) {
        column = (column >> 32) + sum[i] + (share[i] ^ minus);
        sum[i] = (uint32_t)column;
    }
    return (uint32_t)(column >> 32);
}

/* Adds `carry`, which is -1, 0 or 1, to the words from `first` to 12. */
static void carry_on(uint32_t wide[16], int first, uint32_t carry) {
    const uint32_t sign = em4_opaque(-(carry >> 31));
    uint64_t column = 0;
    EM4_ROLLED
    for (int i = first; i < 13; i++, carry = sign) {
        column = (column >> 32) + wide[i] + carry;
        wide[i] = (uint32_t)column;
    }
}

void em4_add_to_wide(uint32_t wide[16], const uint32_t a[8], uint32_t mask) {
    EM4_REQUIRE(em4_is_mask(mask) && em4_are_apart(wide, 64, a, 32));
    carry_on(wide, 8, em4_words_add(wide, wide, a, mask));
}

EM4_OWN_FRAME void em4_add_secret(uint32_t wide[16], const em4_scalar_shares *scalar) {
    const uint32_t borrow = em4_add_share(wide, scalar->mask, ~0u) - 1;
    em4_wipe_frames(EM4_STAGE_FRAMES); /* or one share could overwrite the other */
    carry_on(wide, EM4_SHARE_WORDS, em4_add_share(wide, scalar->masked, 0) + borrow);
}

EM4_END_OF_SOURCE
