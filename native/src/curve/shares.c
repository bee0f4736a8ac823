#include "shares.h"

#include "../arithmetic/scalar.h"
#include "../arithmetic/words.h"
#include "../em4_contracts.h"
#include "../em4_tables.h"
#include "masks.h"

void em4_shares_of_bare(em4_scalar_shares *shares, const uint32_t scalar[8]) {
    em4_bytes_clear(shares, sizeof *shares);
    em4_bytes_copy((uint8_t *)shares->masked, (const uint8_t *)scalar, 32);
}

void em4_shares_unmask(uint32_t scalar[8], const em4_scalar_shares *shares) {
    em4_words_sub(scalar, shares->masked, shares->mask);
}

/* The new mask joins before the old one leaves, so the scalar is never bare. Each share has a stage
 * of its own, as conversions.h explains. */
void em4_shares_refresh(em4_scalar_shares *shares, const uint8_t entropy[ED25519M4_ENTROPY_BYTES]) {
    uint32_t fresh[EM4_SHARE_WORDS];
    em4_scalar_mask(fresh, entropy);
    em4_wipe_frames(EM4_STAGE_FRAMES);
    em4_add_share(shares->masked, fresh, 0);
    em4_wipe_frames(EM4_STAGE_FRAMES);
    em4_add_share(shares->masked, shares->mask, ~0u);
    em4_wipe_frames(EM4_STAGE_FRAMES);
    em4_bytes_copy((uint8_t *)shares->mask, (const uint8_t *)fresh, sizeof fresh);
    EM4_ENSURE(em4_has_bits(shares->mask, EM4_SHARE_WORDS, 319));
}

/* out = addend + factor * share mod l. */
EM4_OWN_FRAME static void add_multiple(uint32_t out[8], const uint32_t addend[8],
                                       const uint32_t factor[8],
                                       const uint32_t share[EM4_SHARE_WORDS]) {
    uint32_t wide[16];
    em4_bytes_clear(wide, sizeof wide);
    em4_bytes_copy((uint8_t *)wide, (const uint8_t *)share, 4 * EM4_SHARE_WORDS);
    em4_scalar_reduce(wide, wide);
    em4_scalar_muladd(out, factor, wide, addend);
}

void em4_response_in_shares(uint32_t out[8], const uint32_t challenge[8],
                            const em4_scalar_shares *scalar, const uint32_t nonce[8],
                            const uint8_t entropy[ED25519M4_ENTROPY_BYTES]) {
    EM4_REQUIRE(em4_is_below_order(challenge));
    em4_scalar_shares fresh;
    uint32_t negated[8];
    em4_bytes_copy((uint8_t *)&fresh, (const uint8_t *)scalar, sizeof fresh);
    em4_shares_refresh(&fresh, entropy);
    em4_words_sub(negated, em4_order, challenge);
    em4_wipe_frames(EM4_SHARES_FRAMES);
    add_multiple(out, nonce, challenge, fresh.masked);
    em4_wipe_frames(EM4_SHARES_FRAMES);
    add_multiple(out, out, negated, fresh.mask);
}

EM4_END_OF_SOURCE
