#include "keypair.h"

#include "../arithmetic/scalar.h"
#include "../arithmetic/words.h"
#include "../hash/checksum.h"
#include "../hash/hash.h"
#include "../tables.h"

EM4_STATIC_ASSERT(sizeof(em4_keypair) == sizeof(ed25519m4_keypair));

/* The checksum of all that comes before pair->check. It looks for accidents and not for forgeries,
 * so its key need not be secret: the low words of l are just a large constant that is at hand.
 *
 * The last chunk is added, and never multiplied by that key. Were it part of the pair, a flipped
 * bit there and the same one in the check could cancel. So the last chunk is the check, cleared. */
EM4_ALWAYS_INLINE const uint32_t *check_of(em4_checksum *checksum, em4_keypair *pair) {
    em4_bytes_clear(pair->check, sizeof pair->check);
    em4_checksum_start(checksum, em4_order);
    em4_polynomial_absorb(&checksum->polynomial, (const uint32_t *)pair,
                          sizeof *pair / EM4_CHUNK_BYTES);
    return checksum->polynomial.value;
}

void em4_keypair_seal(em4_keypair *pair) {
    em4_checksum checksum;
    const uint32_t *check = check_of(&checksum, pair);
    em4_bytes_copy((uint8_t *)pair->check, (const uint8_t *)check, sizeof pair->check);
}

int em4_keypair_open(em4_keypair *copy, const ed25519m4_keypair *key) {
    em4_checksum checksum;
    const uint8_t *stored = (const uint8_t *)key + offsetof(em4_keypair, check);
    em4_bytes_copy((uint8_t *)copy, (const uint8_t *)key, offsetof(em4_keypair, check));
    const uint32_t *check = check_of(&checksum, copy);
    return em4_bytes_differ(check, stored, sizeof copy->check) ? ED25519M4_ERROR_PUBLIC_KEY : 0;
}

EM4_OWN_FRAME void em4_expand_seed(em4_keypair *pair, const uint8_t seed[32]) {
    uint32_t digest[16];
    em4_sha512_number(digest, seed, 32);
    em4_scalar_clamp(digest);
    em4_bytes_clear(pair, sizeof *pair);
    em4_bytes_copy((uint8_t *)pair->scalar.masked, (const uint8_t *)digest, 32);
    em4_bytes_copy((uint8_t *)pair->masked_prefix, (const uint8_t *)(digest + 8), 32);
}

void ed25519m4_wipe_keypair(ed25519m4_keypair *key) {
    em4_bytes_clear(key, sizeof *key);
}

EM4_END_OF_SOURCE
