#include "conversions.h"

#include "../arithmetic/field.h"
#include "../arithmetic/scalar.h"
#include "../em4_contracts.h"
#include "masks.h"

void em4_xor_shares_load(em4_xor_shares *shares, const uint8_t masked[32], const uint8_t mask[32]) {
    em4_words_load(shares->masked, masked, 8);
    em4_wipe_registers();
    em4_words_load(shares->mask, mask, 8);
    em4_wipe_registers();
}

/* Each half of the share times a random number that is not 0 mod p. */
EM4_OWN_FRAME static void scale_halves(em4_fe halves[2], const uint32_t share[8],
                                       const uint8_t *entropy) {
    em4_fe factor;
    em4_load_bits(factor.w, entropy + EM4_ENTROPY_HELPERS, 254);
    factor.w[0] |= 1;
    for (int i = 0; i < 2; i++) {
        em4_fe_set(&halves[i], 0);
        em4_bytes_copy((uint8_t *)&halves[i], (const uint8_t *)(share + 4 * i), 16);
        em4_fe_mul(&halves[i], &halves[i], &factor);
    }
}

/* The secret is 0 if its shares are equal. Their own difference would show it, but the difference
 * of their multiples is random. Whole shares could differ by p, and halves cannot. */
uint32_t em4_xor_shares_are_zero(const em4_xor_shares *shares,
                                 const uint8_t entropy[ED25519M4_ENTROPY_BYTES]) {
    em4_fe masked[2], mask[2];
    scale_halves(masked, shares->masked, entropy);
    em4_wipe_frames(EM4_STAGE_FRAMES);
    scale_halves(mask, shares->mask, entropy);
    em4_wipe_frames(EM4_STAGE_FRAMES);
    return em4_fe_equal(&masked[0], &mask[0]) & em4_fe_equal(&masked[1], &mask[1]);
}

/* a ^= b */
EM4_OWN_FRAME static void xor_stage(uint32_t a[EM4_SHARE_WORDS],
                                    const uint32_t b[EM4_SHARE_WORDS]) {
    EM4_ROLLED
    for (int i = 0; i < EM4_SHARE_WORDS; i++) {
        a[i] ^= b[i];
    }
}

/* out = F(y) = (x ^ y) + y mod 2^320. `out` may be y. */
EM4_OWN_FRAME static void affine_stage(uint32_t out[EM4_SHARE_WORDS],
                                       const uint32_t x[EM4_SHARE_WORDS],
                                       const uint32_t y[EM4_SHARE_WORDS]) {
    uint64_t column = 0;
    EM4_ROLLED
    for (int i = 0; i < EM4_SHARE_WORDS; i++) {
        column = (column >> 32) + (x[i] ^ y[i]) + y[i];
        out[i] = (uint32_t)column;
    }
}

/* Goubin's conversion. With x = secret ^ mask and F(y) = (x ^ y) + y, the result secret + mask is
 * F(mask). Computing that directly would bare the secret. But F(a ^ b) is always
 * F(0) ^ F(a) ^ F(b), and F(0) is x. So for the random gamma in the helpers,
 *
 *     F(mask) = x ^ F(gamma) ^ F(gamma ^ mask).
 *
 * shares->masked starts as gamma, and `other` as gamma ^ mask. */
void em4_clamp_into_shares(em4_scalar_shares *shares, uint32_t masked[8],
                           const uint8_t entropy[ED25519M4_ENTROPY_BYTES]) {
    uint32_t x[EM4_SHARE_WORDS], other[EM4_SHARE_WORDS];
    em4_scalar_clamp(masked);
    em4_wipe_registers();

    /* The bits that clamping set, and the zeros above the secret, need their mask back. */
    em4_scalar_mask(shares->mask, entropy);
    em4_bytes_clear(x, 32);
    x[0] = shares->mask[0] & 7;
    x[7] = shares->mask[7] & 0xc0000000;
    x[8] = shares->mask[8];
    x[9] = shares->mask[9];
    em4_words_load(shares->masked, entropy + EM4_ENTROPY_HELPERS, EM4_SHARE_WORDS);
    em4_bytes_copy((uint8_t *)other, (const uint8_t *)shares->mask, sizeof other);
    xor_stage(other, shares->masked);
    em4_wipe_registers();

    em4_words_xor(x, masked);
    affine_stage(shares->masked, x, shares->masked);
    xor_stage(shares->masked, x);
    em4_wipe_registers();
    affine_stage(other, x, other);
    em4_wipe_registers();
    xor_stage(shares->masked, other);
    em4_wipe_registers();
}

void em4_field_mask(em4_fe *mask, const uint8_t entropy[ED25519M4_ENTROPY_BYTES]) {
    em4_fe_decode(mask, entropy + EM4_ENTROPY_SHARE);
    em4_fe_freeze(mask, mask);
}

/* addend ^= change, if the top bit of the share is set. */
EM4_OWN_FRAME static void change_if_negative(uint32_t addend[8], const uint32_t change[8],
                                             const uint32_t share[8]) {
    const uint32_t is_set = em4_opaque(-(share[7] >> 31));
    EM4_ROLLED
    for (int i = 0; i < 8; i++) {
        addend[i] ^= change[i] & is_set;
    }
}

/* x is masked - m, plus p if that is negative. The sign would show x's size, so it is never bare.
 * For a random r, which curve/README.md calls Z:
 *
 *     1. The top bits of the xor shares of masked - m are two shares of the sign.
 *     2. `addend` starts as r - m. Each share that is 1 flips it between that and r - m + p,
 *        by an xor with `change`. So it ends with the p exactly if the sign is set.
 *     3. masked + addend is x + r mod 2^256, and a masked sum with -r gives the shares of x. */
void em4_field_to_xor_shares(em4_xor_shares *shares, const em4_fe *masked,
                             const uint8_t entropy[ED25519M4_ENTROPY_BYTES]) {
    static const uint32_t zero[8], p[8] = {-19u, ~0u, ~0u, ~0u, ~0u, ~0u, ~0u, ~0u >> 1};
    EM4_REQUIRE(em4_are_apart(shares, sizeof *shares, masked, sizeof *masked));
    uint32_t helpers[2], minus_r[8], addend[8], change[8];
    em4_fe minus_m;
    em4_wipe_registers();
    em4_words_load(helpers, entropy + EM4_ENTROPY_HELPERS, 2);
    em4_words_load(shares->mask, entropy + EM4_ENTROPY_HELPERS + sizeof helpers, 8);
    em4_field_mask(&minus_m, entropy);
    em4_words_sub(minus_m.w, zero, minus_m.w);
    em4_words_load(minus_r, entropy + EM4_ENTROPY_HEDGE, 8); /* r, until it is negated */
    em4_words_add(addend, minus_r, minus_m.w, ~0u);
    em4_words_sub(minus_r, zero, minus_r);
    em4_words_add(change, addend, p, ~0u);
    em4_words_xor(change, addend);
    change_if_negative(addend, change, shares->mask);
    em4_wipe_frames(EM4_STAGE_FRAMES);

    em4_masked_sum(shares, masked->w, minus_m.w, helpers);
    change_if_negative(addend, change, shares->masked);
    em4_wipe_registers();
    em4_words_add(addend, addend, masked->w, ~0u);
    em4_wipe_registers();
    em4_words_load(shares->mask, entropy + EM4_ENTROPY_SHARE, 8);
    em4_wipe_registers();
    em4_masked_sum(shares, addend, minus_r, helpers);
}

EM4_END_OF_SOURCE
