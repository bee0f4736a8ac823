/* XEdDSA: Ed25519 signatures by an X25519 key pair (Perrin, "The XEdDSA and VXEdDSA Signature
 * Schemes", revision 1).
 *
 * An X25519 public key u gives the y of an Edwards point, but not the sign of its x. So the
 * Ed25519 public key A is the point whose sign bit is 0, and the signer negates its scalar if that
 * gives the other one. With that scalar a, and 64 random bytes Z, only the nonce differs from
 * signing.h:
 *
 *     r = SHA-512(2^256 - 2 || a || message || Z) mod l.
 *
 * An Ed25519 nonce's hash starts with a secret prefix or with "SigEd25519", so the two schemes
 * share no nonce even under one scalar. If Z repeats, so does the whole signature of a repeated
 * message.
 */
#include "../arithmetic/field.h"
#include "../arithmetic/scalar.h"
#include "../curve/fixed_base.h"
#include "../em4_tables.h"
#include "../hash/hash.h"
#include "exchange.h"
#include "keypair.h"
#include "signing.h"

#define RANDOM_BYTES 64

/* a = -a mod l if the mask is all ones, and is left alone if it is 0. Signal's own code does not
 * reduce it then either, so our nonces are the same as theirs. */
EM4_OWN_FRAME static void negate_if(uint32_t a[8], uint32_t mask) {
    uint32_t wide[16];
    em4_bytes_clear(wide, sizeof wide);
    em4_bytes_copy((uint8_t *)wide, (const uint8_t *)a, 32);
    em4_scalar_reduce(wide, wide);
    em4_words_sub(wide, em4_order, wide);
    em4_words_sub(wide, wide, a); /* what to add to a, mod 2^256 */
    em4_words_add(a, a, wide, mask);
}

/* The pair has a as its scalar and as its prefix, since a stands where the prefix would in the
 * nonce's hash. It never leaves this file. */
static int calculate_key_pair(em4_keypair *pair, const uint8_t secret[32]) {
    uint32_t *a = pair->scalar.masked;
    em4_bytes_clear(pair, sizeof *pair);
    em4_load_x25519_secret(a, secret);
    if (EM4_PUBLIC(x25519_secret_is_wiped, em4_words_are_zero(a))) {
        return ED25519M4_ERROR_PUBLIC_KEY;
    }
    em4_encode_base_multiple(pair->public_key, a);
    negate_if(a, em4_opaque(-(uint32_t)(pair->public_key[31] >> 7)));
    pair->public_key[31] &= 0x7f;
    em4_bytes_copy((uint8_t *)pair->masked_prefix, (const uint8_t *)a, 32);
    em4_keypair_mask_with_hash(pair);
    em4_keypair_seal(pair);
    return 0;
}

/* 2^256 - 2 opens the first pass as a domain would. The second pass has no such opening, so the
 * checksum starts again after it. */
EM4_OWN_FRAME static int start_xeddsa(em4_signing *signing, const ed25519m4_keypair *key) {
    static const uint32_t number[8] = {~1u, ~0u, ~0u, ~0u, ~0u, ~0u, ~0u, ~0u};
    uint8_t opening[32];
    em4_domain domain;
    em4_words_store(opening, number, 8);
    domain.parts[0] = (ed25519m4_segment){opening, sizeof opening};
    domain.parts[1] = (ed25519m4_segment){NULL, 0};
    int status = em4_signing_start(signing, key, &domain, NULL);
    em4_checksum_start(&signing->checksum, signing->checksum.polynomial.key);
    return status;
}

typedef struct {
    ed25519m4_segment message;
    const uint8_t *random;
} xeddsa_request;

/* The signature is written last, because it may overlap an input. */
static int run_xeddsa_steps(void *signature, const void *secret, const void *more) {
    const xeddsa_request *request = more;
    const ed25519m4_segment *message = &request->message;
    union {
        em4_keypair members;
        ed25519m4_keypair sealed;
    } key;
    em4_signing signing;
    int status = calculate_key_pair(&key.members, secret);
    if (!status && !(status = start_xeddsa(&signing, &key.sealed))) {
        em4_signing_absorb(&signing, message, 1);
        em4_sha512_absorb(&signing.hash, request->random, RANDOM_BYTES);
        em4_signing_end_first_pass(&signing);
        em4_commit_plain(&signing);
        em4_signing_start_second_pass(&signing, NULL);
        em4_signing_absorb(&signing, message, 1);
        status = em4_signing_finish(&signing, &key.sealed, em4_respond_plain, NULL);
    }
    if (status) {
        em4_bytes_clear(signing.signature, 64);
    }
    em4_bytes_copy(signature, signing.signature, 64);
    return status;
}

EM4_BY_NAME int ed25519m4_xeddsa_sign(uint8_t signature[64], const uint8_t x25519_secret[32],
                                      const uint8_t *message, size_t length,
                                      const uint8_t random[64]) {
    const xeddsa_request request = {{message, length}, random};
    return em4_guard(run_xeddsa_steps, EM4_XEDDSA_FRAMES, signature, x25519_secret, &request);
}

/* Encodes y = (u - 1)/(u + 1), and returns 1 if the bytes of u are a number below p. For u = -1 it
 * gives y = 0, a point of small order. */
EM4_OWN_FRAME static uint32_t convert_mont(uint8_t public_key[32], const uint8_t u_bytes[32]) {
    em4_fe u, one, numerator;
    em4_fe_decode(&u, u_bytes);
    em4_fe_freeze(&u, &u);
    em4_words_store(public_key, u.w, 8);
    const uint32_t is_canonical = !em4_bytes_differ(public_key, u_bytes, 32);
    em4_fe_set(&one, 1);
    em4_fe_sub(&numerator, &u, &one);
    em4_fe_add(&u, &u, &one);
    em4_fe_encode_ratio(public_key, &numerator, &u);
    return is_canonical;
}

/* Signal's own apps never negate the scalar. They put the sign bit of A in the top bit of S, which
 * is otherwise 0. The challenge hashes A with that bit, so nobody can flip it in a signature. */
EM4_BY_NAME int ed25519m4_xeddsa_verify(const uint8_t signature[64],
                                        const uint8_t x25519_public_key[32], const uint8_t *message,
                                        size_t length) {
    uint8_t public_key[32], plain_signature[64];
    if (!convert_mont(public_key, x25519_public_key)) {
        return ED25519M4_ERROR_SIGNATURE;
    }
    em4_bytes_copy(plain_signature, signature, 64);
    public_key[31] |= plain_signature[63] & 0x80;
    plain_signature[63] &= 0x7f;
    return ed25519m4_verify(plain_signature, public_key, message, length);
}

EM4_END_OF_SOURCE
