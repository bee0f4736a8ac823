/* Making and renewing a key pair in shares. Each function here is one run: see guard.h.
 *
 * The pair stays in the run's memory throughout. A copy in a frame would have to be written back,
 * and a fault that spoilt the pointer for that would put the whole key somewhere else in RAM. */
#include "../arithmetic/words.h"
#include "../curve/blinding.h"
#include "../curve/conversions.h"
#include "../curve/fixed_base.h"
#include "../em4_tables.h"
#include "keypair.h"

/* em4_expand_seed, with no secret ever bare. The digest's masks become the key pair's. */
EM4_OWN_FRAME static void expand_in_shares(em4_keypair *pair, const uint8_t masked_seed[32],
                                           const uint8_t *entropy) {
    em4_xor_shares seed, digest[2];
    uint32_t helpers[10];
    em4_xor_shares_load(&seed, masked_seed, entropy + EM4_SEED_MASK);
    em4_bytes_clear(pair, sizeof *pair);
    em4_words_load(helpers, entropy + EM4_ENTROPY_HELPERS, 10);
    em4_words_load(digest[0].mask, entropy + EM4_ENTROPY_SHARE, 8);
    em4_words_load(digest[1].mask, entropy + EM4_ENTROPY_HEDGE, 8);
    em4_words_load(pair->prefix_mask, entropy + EM4_ENTROPY_HEDGE, 8);
    em4_wipe_registers();
    em4_sha512_masked(digest, &seed, helpers, em4_sha512_initial, em4_sha512_rounds);
    em4_bytes_copy((uint8_t *)pair->masked_prefix, (const uint8_t *)digest[1].masked, 32);
    em4_clamp_into_shares(&pair->scalar, digest[0].masked, entropy);
}

int em4_keygen_run(em4_keygen_memory *memory) {
    em4_keypair *pair = (em4_keypair *)&memory->key;
    em4_wipe_after(&memory->run, EM4_PROTECTED_FRAMES);
    if (!memory->run.has_entropy) {
        return ED25519M4_ERROR_ENTROPY;
    }
    expand_in_shares(pair, memory->masked_seed, memory->entropy);
    em4_wipe_frames(EM4_SHARES_FRAMES);
    const int status = em4_encode_base_multiple_protected(pair->public_key, &pair->scalar,
                                                          memory->entropy, &memory->run);
    if (!status) {
        em4_keypair_seal(pair);
    }
    return status;
}

/* With one run, a fault in the shares would be sealed in with them. A key pair with a wrong scalar
 * must never sign: a message would get the same nonce as before, and that reveals the key. */
int em4_refresh_run(em4_key_memory *memory) {
    em4_keypair *pair = (em4_keypair *)&memory->key;
    uint32_t fresh[8];
    em4_wipe_after(&memory->run, EM4_SIGNER_FRAMES);
    if (!memory->run.has_entropy) {
        return ED25519M4_ERROR_ENTROPY;
    }
    if (em4_keypair_test(pair)) {
        return ED25519M4_ERROR_PUBLIC_KEY;
    }
    em4_shares_refresh(&pair->scalar, memory->entropy);
    /* The prefix's new mask joins its old one, which poor entropy must not take away: see
     * em4_keypair_mask_with_hash. */
    em4_words_load(fresh, memory->entropy + EM4_ENTROPY_HEDGE, 8);
    em4_words_xor(pair->masked_prefix, fresh);
    em4_words_xor(pair->prefix_mask, fresh);
    em4_keypair_seal(pair);
    return 0;
}

EM4_END_OF_SOURCE
