/* What an ed25519m4_keypair holds.
 *
 * A damaged key pair must never sign. The nonce r comes from the prefix and the message alone, but
 * the challenge k also hashes the public key. So one message, signed before and after damage to the
 * public key, gives
 *
 *     S1 = r + k1 s   and   S2 = r + k2 s,   and anyone can find   s = (S1 - S2)/(k1 - k2).
 *
 * Damage to the secret scalar s shows its bits in a like way. The library therefore works only on
 * copies whose checksum it has tested: the original may change at any moment.
 *
 * The damage may be chosen, as when someone flips bits in encrypted storage. So the checksum's key
 * x is secret too, and is made of the pair's own secrets. The idea is that of Cramer, Dodis, Fehr,
 * Padro and Wichs ("algebraic manipulation detection", 2008). A change is of one of two kinds:
 *
 *   - It keeps x. The checksum then moves by a polynomial in x that is not 0, so making up for the
 *     change takes a guess of x.
 *   - It changes x. Every chunk then gets another factor, the upper half of the scalar included,
 *     which is no part of x. Making up for the change takes a guess of that half. */
#ifndef EM4_KEYPAIR_H
#define EM4_KEYPAIR_H

#include "../arithmetic/words.h"
#include "../curve/shares.h"
#include "../kernels/guard.h"

/* Plain key generation leaves both masks at 0. */
typedef struct {
    em4_scalar_shares scalar;
    uint32_t masked_prefix[8], prefix_mask[8]; /* the prefix is their xor */
    uint8_t public_key[32];
    uint32_t check[4];
} em4_keypair;

/* The user's two buffers, for a call that makes a key pair. */
typedef struct {
    ed25519m4_keypair *key;
    uint8_t *public_key;
} em4_key_outputs;

static inline void em4_keypair_store(const em4_key_outputs *outputs, const em4_keypair *pair) {
    em4_bytes_copy((uint8_t *)outputs->key, (const uint8_t *)pair, sizeof *pair);
    em4_bytes_copy(outputs->public_key, pair->public_key, 32);
}

/* The secret key x of the pair's checksum. Signing's check of the message uses it too. */
void em4_keypair_checksum_key(uint32_t key[4], const em4_keypair *pair);

/* Sets the checksum, once all else is in place. */
void em4_keypair_seal(em4_keypair *pair);

/* Copies all but the check. Returns 0 if the copy is sound, else ED25519M4_ERROR_PUBLIC_KEY. */
int em4_keypair_open(em4_keypair *copy, const ed25519m4_keypair *key);

/* The same verdict, on a pair that nobody else can change. It clears the check. */
int em4_keypair_test(em4_keypair *pair);

/* The scalar and the prefix of RFC 8032, section 5.1.5, with masks of 0. */
void em4_expand_seed(em4_keypair *pair, const uint8_t seed[32]);

/* For a pair with masks of 0 whose secrets did not come out of a hash. They may have a pattern,
 * such as a run of zeros or two equal halves, which would carry over into the checksum's key. So
 * this masks the prefix with a hash of both, and that key then has no pattern. */
void em4_keypair_mask_with_hash(em4_keypair *pair);

#endif
