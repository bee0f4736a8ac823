/* The calls of ed25519m4.h that wolfCrypt has too. Its key objects are static and are filled
 * directly, so that neither their size nor its import checks are charged to it. */
#include <wolfssl/wolfcrypt/settings.h>

#include <wolfssl/wolfcrypt/curve25519.h>
#include <wolfssl/wolfcrypt/ed25519.h>
#include <wolfssl/wolfcrypt/sha512.h>

#include "ed25519m4.h"

static ed25519_key wolf_key;

int memcmp(const void *a, const void *b, size_t length) {
    const uint8_t *x = a, *y = b;
    for (size_t i = 0; i < length; i++) {
        if (x[i] != y[i]) {
            return x[i] - y[i];
        }
    }
    return 0;
}

/* These calls move only between buffers that are the same or apart. */
void *memmove(void *to, const void *from, size_t length) {
    return memcpy(to, from, length);
}

/* Here a key pair holds the seed, and then the public key. */
void ed25519m4_keygen(ed25519m4_keypair *key, uint8_t public_key[32], const uint8_t seed[32]) {
    memcpy(wolf_key.k, seed, 32);
    wolf_key.privKeySet = 1;
    wc_ed25519_make_public(&wolf_key, public_key, 32);
    memcpy(key, seed, 32);
    memcpy((uint8_t *)key + 32, public_key, 32);
}

int ed25519m4_sign(uint8_t signature[64], const ed25519m4_keypair *key, const uint8_t *message,
                   size_t length) {
    word32 size = 64;
    memcpy(wolf_key.k, key, 32);
    memcpy(wolf_key.p, (const uint8_t *)key + 32, 32);
    wolf_key.privKeySet = wolf_key.pubKeySet = 1;
    return wc_ed25519_sign_msg(message, length, signature, &size, &wolf_key);
}

int ed25519m4_verify(const uint8_t signature[64], const uint8_t public_key[32],
                     const uint8_t *message, size_t length) {
    int accepted = 0;
    memcpy(wolf_key.p, public_key, 32);
    wolf_key.pubKeySet = 1;
    return wc_ed25519_verify_msg(signature, 64, message, length, &accepted, &wolf_key) || !accepted;
}

static void clamp(uint8_t clamped[32], const uint8_t secret[32]) {
    memcpy(clamped, secret, 32);
    clamped[0] &= 248;
    clamped[31] = (clamped[31] & 127) | 64;
}

int ed25519m4_x25519(uint8_t shared[32], const uint8_t secret[32], const uint8_t peer[32]) {
    clamp(wolf_key.k, secret);
    return wc_curve25519_generic(32, shared, 32, wolf_key.k, 32, peer);
}

int ed25519m4_x25519_public(uint8_t public_key[32], const uint8_t secret[32]) {
    clamp(wolf_key.k, secret);
    return wc_curve25519_make_pub(32, public_key, 32, wolf_key.k);
}

void ed25519m4_sha512(uint8_t digest[64], const uint8_t *message, size_t length) {
    wc_Sha512 hash;
    wc_InitSha512(&hash);
    wc_Sha512Update(&hash, message, length);
    wc_Sha512Final(&hash, digest);
}
