/* The calls of ed25519m4.h that Monocypher has too. */
#include "ed25519m4.h"
#include "monocypher-ed25519.h"

void ed25519m4_keygen(ed25519m4_keypair *key, uint8_t public_key[32], const uint8_t seed[32]) {
    uint8_t copy[32]; /* Monocypher wipes it */
    __builtin_memcpy(copy, seed, 32);
    crypto_ed25519_key_pair((uint8_t *)key, public_key, copy);
}

int ed25519m4_sign(uint8_t signature[64], const ed25519m4_keypair *key, const uint8_t *message,
                   size_t length) {
    crypto_ed25519_sign(signature, (const uint8_t *)key, message, length);
    return 0;
}

int ed25519m4_verify(const uint8_t signature[64], const uint8_t public_key[32],
                     const uint8_t *message, size_t length) {
    return crypto_ed25519_check(signature, public_key, message, length);
}

int ed25519m4_x25519(uint8_t shared[32], const uint8_t secret[32], const uint8_t peer[32]) {
    crypto_x25519(shared, secret, peer);
    return 0;
}

void ed25519m4_sha512(uint8_t digest[64], const uint8_t *message, size_t length) {
    crypto_sha512(digest, message, length);
}
