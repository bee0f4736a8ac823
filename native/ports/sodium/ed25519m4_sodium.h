/* The crypto_sign and crypto_scalarmult calls of libsodium and TweetNaCl, and libsodium's calls on
 * points, scalars and ristretto255. They give libsodium's results: 0 for success, and -1 for
 * failure.
 *
 * Include this in place of sodium.h or tweetnacl.h, or after it if you need their other calls. The
 * names are macros for functions of our own, so both libraries can be linked with no clash.
 */
#ifndef ED25519M4_SODIUM_H
#define ED25519M4_SODIUM_H

#include "ed25519m4_group.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A secret key has 64 bytes: the seed, and then the public key. Signing fails if that is not the
 * seed's public key, since two signatures under different public halves would give the secret away.
 */
int ed25519m4_sodium_seed_keypair(uint8_t *public_key, uint8_t *secret_key, const uint8_t *seed);
int ed25519m4_sodium_sk_to_seed(uint8_t *seed, const uint8_t *secret_key);
int ed25519m4_sodium_sk_to_pk(uint8_t *public_key, const uint8_t *secret_key);
int ed25519m4_sodium_sk_to_curve25519(uint8_t *x25519_secret, const uint8_t *secret_key);
ED25519M4_MUST_CHECK int ed25519m4_sodium_pk_to_curve25519(uint8_t *x25519_public_key,
                                                           const uint8_t *public_key);

/* Yours, as for TweetNaCl, or libsodium's. Only the calls that draw random values need it. */
void randombytes(unsigned char *buffer, unsigned long long length);

static inline int ed25519m4_sodium_keypair(uint8_t *public_key, uint8_t *secret_key) {
    randombytes(secret_key, 32);
    return ed25519m4_sodium_seed_keypair(public_key, secret_key, secret_key);
}

/* A signed message is the signature and then the message. A pointer to a length may be null. */
int ed25519m4_sodium_sign(uint8_t *signed_message, unsigned long long *signed_length,
                          const uint8_t *message, unsigned long long length,
                          const uint8_t *secret_key);
ED25519M4_MUST_CHECK int ed25519m4_sodium_open(uint8_t *message, unsigned long long *length,
                                               const uint8_t *signed_message,
                                               unsigned long long signed_length,
                                               const uint8_t *public_key);

int ed25519m4_sodium_detached(uint8_t *signature, unsigned long long *signature_length,
                              const uint8_t *message, unsigned long long length,
                              const uint8_t *secret_key);
ED25519M4_MUST_CHECK int ed25519m4_sodium_verify_detached(const uint8_t *signature,
                                                          const uint8_t *message,
                                                          unsigned long long length,
                                                          const uint8_t *public_key);

/* A message in pieces is signed as Ed25519ph. If an update fails, so does the final call. */
int ed25519m4_sodium_init(ed25519m4_sha512_state *state);
int ed25519m4_sodium_update(ed25519m4_sha512_state *state, const uint8_t *message,
                            unsigned long long length);
int ed25519m4_sodium_final_create(ed25519m4_sha512_state *state, uint8_t *signature,
                                  unsigned long long *signature_length, const uint8_t *secret_key);
ED25519M4_MUST_CHECK int ed25519m4_sodium_final_verify(ed25519m4_sha512_state *state,
                                                       const uint8_t *signature,
                                                       const uint8_t *public_key);

/* A peer of small order fails, with zeros for the result. */
int ed25519m4_sodium_scalarmult(uint8_t *shared, const uint8_t *secret, const uint8_t *peer);
int ed25519m4_sodium_scalarmult_base(uint8_t *public_key, const uint8_t *secret);

/* ---- Scalars, which ristretto255 shares ---- */

void ed25519m4_sodium_scalar_add(uint8_t *sum, const uint8_t *a, const uint8_t *b);
void ed25519m4_sodium_scalar_sub(uint8_t *difference, const uint8_t *a, const uint8_t *b);
void ed25519m4_sodium_scalar_negate(uint8_t *negative, const uint8_t *a);
void ed25519m4_sodium_scalar_complement(uint8_t *complement, const uint8_t *a);
int ed25519m4_sodium_scalar_invert(uint8_t *inverse, const uint8_t *a);
int ed25519m4_sodium_scalar_is_canonical(const uint8_t *a); /* 1 or 0 */

/* ---- Points and ristretto255 ----
 * A call that fails gives zeros. The two tests return 1 for a valid encoding, and else 0. */

int ed25519m4_sodium_point_is_valid(const uint8_t *p);
int ed25519m4_sodium_point_add(uint8_t *sum, const uint8_t *p, const uint8_t *q);
int ed25519m4_sodium_point_sub(uint8_t *difference, const uint8_t *p, const uint8_t *q);
ED25519M4_MUST_CHECK int ed25519m4_sodium_point_mul(uint8_t *product, const uint8_t *a,
                                                    const uint8_t *p);
ED25519M4_MUST_CHECK int ed25519m4_sodium_point_mul_noclamp(uint8_t *product, const uint8_t *a,
                                                            const uint8_t *p);
int ed25519m4_sodium_point_mul_base(uint8_t *product, const uint8_t *a);
int ed25519m4_sodium_point_mul_base_noclamp(uint8_t *product, const uint8_t *a);

int ed25519m4_sodium_ristretto_is_valid(const uint8_t *p);
int ed25519m4_sodium_ristretto_from_hash(uint8_t *p, const uint8_t *hash);
int ed25519m4_sodium_ristretto_add(uint8_t *sum, const uint8_t *p, const uint8_t *q);
int ed25519m4_sodium_ristretto_sub(uint8_t *difference, const uint8_t *p, const uint8_t *q);
ED25519M4_MUST_CHECK int ed25519m4_sodium_ristretto_mul(uint8_t *product, const uint8_t *a,
                                                        const uint8_t *p);
int ed25519m4_sodium_ristretto_mul_base(uint8_t *product, const uint8_t *a);

/* ---- Random values ----
 * These take `randombytes` as an argument, so that a program which draws none links without it. */

typedef void ed25519m4_sodium_source(unsigned char *buffer, unsigned long long length);
void ed25519m4_sodium_draw_scalar(uint8_t *a, ed25519m4_sodium_source *source);
void ed25519m4_sodium_draw_point(uint8_t *p, ed25519m4_sodium_source *source);
void ed25519m4_sodium_draw_ristretto(uint8_t *p, ed25519m4_sodium_source *source);

static inline void ed25519m4_sodium_scalar_random(uint8_t *a) {
    ed25519m4_sodium_draw_scalar(a, randombytes);
}

static inline void ed25519m4_sodium_point_random(uint8_t *p) {
    ed25519m4_sodium_draw_point(p, randombytes);
}

static inline void ed25519m4_sodium_ristretto_random(uint8_t *p) {
    ed25519m4_sodium_draw_ristretto(p, randombytes);
}

#ifdef __cplusplus
}
#endif

#include "ed25519m4_sodium_names.h"

#endif
