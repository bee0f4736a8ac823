/* A key pair from a scalar and a prefix, for keys that have no seed. */
#include "../arithmetic/scalar.h"
#include "../arithmetic/words.h"
#include "../curve/fixed_base.h"
#include "keypair.h"

/* The pair keeps the scalar as it came, since signing takes any 256-bit number. The base
 * multiplication does not, so it gets the scalar mod l. Returns 1 if that is 0. */
static uint32_t derive_public_key(em4_keypair *pair) {
    uint32_t wide[16];
    em4_bytes_clear(wide, sizeof wide);
    em4_bytes_copy((uint8_t *)wide, (const uint8_t *)pair->scalar.masked, 32);
    em4_scalar_reduce(wide, wide);
    em4_encode_base_multiple(pair->public_key, wide);
    return em4_words_are_zero(wide);
}

/* Whoever knows the prefix can compute a signature's nonce, and from that the scalar. These are the
 * two prefixes that a caller who has none would put in its place. */
static uint32_t has_public_prefix(const em4_keypair *pair) {
    uint32_t difference[8];
    em4_words_load(difference, pair->public_key, 8);
    em4_words_xor(difference, pair->masked_prefix);
    return em4_words_are_zero(pair->masked_prefix) | em4_words_are_zero(difference);
}

/* libsodium, Go and OpenSSH keep a key in 64 bytes too: the seed, and then its public key. Taken
 * for a scalar and a prefix, they would make the nonce public, and a signature reveal the seed.
 * Others keep the public key first, which would then be the secret scalar. */
EM4_OWN_FRAME static uint32_t is_seed_of(const uint8_t seed[32], const uint8_t public_key[32]) {
    em4_keypair pair;
    em4_expand_seed(&pair, seed);
    em4_encode_base_multiple(pair.public_key, pair.scalar.masked);
    return em4_bytes_differ(pair.public_key, public_key, 32) ^ 1;
}

/* The outputs are written last, because they may overlap the input. */
EM4_OWN_FRAME static int import_pair(const em4_key_outputs *outputs, const uint8_t expanded[64],
                                     uint32_t is_refused) {
    em4_keypair pair;
    em4_bytes_clear(&pair, sizeof pair);
    em4_words_load(pair.scalar.masked, expanded, 8);
    em4_words_load(pair.masked_prefix, expanded + 32, 8);
    is_refused |= derive_public_key(&pair);
    is_refused |= has_public_prefix(&pair);
    em4_keypair_mask_with_hash(&pair);
    em4_keypair_seal(&pair);
    is_refused = EM4_PUBLIC(expanded_key_is_refused, is_refused);
    if (is_refused) {
        em4_bytes_clear(&pair, sizeof pair);
    }
    em4_keypair_store(outputs, &pair);
    return (int)is_refused * ED25519M4_ERROR_PUBLIC_KEY;
}

static int import(void *outputs, const void *input, const void *unused) {
    const uint8_t *expanded = input;
    (void)unused;
    uint32_t holds_seed = is_seed_of(expanded, expanded + 32);
    holds_seed |= is_seed_of(expanded + 32, expanded);
    return import_pair(outputs, expanded, holds_seed);
}

EM4_BY_NAME int ed25519m4_import_expanded(ed25519m4_keypair *key, uint8_t public_key[32],
                                          const uint8_t expanded[64]) {
    em4_key_outputs outputs = {key, public_key};
    return em4_guard(import, EM4_SIGN_FRAMES, &outputs, expanded, NULL);
}

EM4_END_OF_SOURCE
