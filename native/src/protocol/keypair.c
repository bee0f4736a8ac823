#include "keypair.h"

#include "../arithmetic/scalar.h"
#include "../arithmetic/words.h"
#include "../em4_tables.h"
#include "../hash/checksum.h"
#include "../hash/hash.h"

EM4_STATIC_ASSERT(sizeof(em4_keypair) == sizeof(ed25519m4_keypair));

/* It takes one share of each word at most, so it joins no shares. The low words of l are just a
 * large constant that is at hand: without one, a wiped pair would have the key 0, and pass. */
EM4_OWN_FRAME void em4_keypair_checksum_key(uint32_t key[4], const em4_keypair *pair) {
    EM4_UNROLL
    for (int i = 0; i < 4; i++) {
        key[i] = em4_order[i] ^ pair->scalar.masked[i] ^ pair->masked_prefix[4 + i] ^
                 pair->prefix_mask[i];
    }
}

/* The checksum of all that comes before pair->check.
 *
 * The last chunk is added, and never multiplied by the key. Were it part of the pair, a flipped
 * bit there and the same one in the check could cancel. So the last chunk is the check, cleared. */
EM4_ALWAYS_INLINE const uint32_t *check_of(em4_checksum *checksum, em4_keypair *pair) {
    em4_keypair_checksum_key(pair->check, pair);
    em4_checksum_start(checksum, pair->check);
    em4_bytes_clear(pair->check, sizeof pair->check);
    em4_polynomial_absorb(&checksum->polynomial, (const uint32_t *)pair,
                          sizeof *pair / EM4_CHUNK_BYTES);
    return checksum->polynomial.value;
}

void em4_keypair_seal(em4_keypair *pair) {
    em4_checksum checksum;
    const uint32_t *check = check_of(&checksum, pair);
    em4_bytes_copy((uint8_t *)pair->check, (const uint8_t *)check, sizeof pair->check);
}

/* `stored` is the check that came with the pair, and lies outside it. */
static int compare_check(em4_keypair *pair, const void *stored) {
    em4_checksum checksum;
    const uint32_t *check = check_of(&checksum, pair);
    const uint32_t differs = em4_bytes_differ(check, stored, sizeof pair->check);
    return EM4_PUBLIC(key_pair_is_damaged, differs) ? ED25519M4_ERROR_PUBLIC_KEY : 0;
}

int em4_keypair_open(em4_keypair *copy, const ed25519m4_keypair *key) {
    em4_bytes_copy((uint8_t *)copy, (const uint8_t *)key, offsetof(em4_keypair, check));
    return compare_check(copy, (const uint8_t *)key + offsetof(em4_keypair, check));
}

int em4_keypair_test(em4_keypair *pair) {
    uint8_t stored[sizeof pair->check];
    em4_bytes_copy(stored, (const uint8_t *)pair->check, sizeof stored);
    return compare_check(pair, stored);
}

EM4_OWN_FRAME void em4_expand_seed(em4_keypair *pair, const uint8_t seed[32]) {
    uint32_t digest[16];
    em4_sha512_number(digest, seed, 32);
    em4_scalar_clamp(digest);
    em4_bytes_clear(pair, sizeof *pair);
    em4_bytes_copy((uint8_t *)pair->scalar.masked, (const uint8_t *)digest, 32);
    em4_bytes_copy((uint8_t *)pair->masked_prefix, (const uint8_t *)(digest + 8), 32);
}

EM4_OWN_FRAME void em4_keypair_mask_with_hash(em4_keypair *pair) {
    uint32_t words[16];
    uint8_t *bytes = (uint8_t *)words;
    em4_words_store(bytes, pair->scalar.masked, 8);
    em4_words_store(bytes + 32, pair->masked_prefix, 8);
    em4_sha512_number(words, bytes, 64);
    em4_words_xor(pair->masked_prefix, words);
    em4_words_xor(pair->prefix_mask, words);
}

EM4_BY_NAME void ed25519m4_wipe_keypair(ed25519m4_keypair *key) {
    em4_bytes_clear(key, sizeof *key);
}

EM4_END_OF_SOURCE
