/* The steps of signing (RFC 8032, section 5.1.6). Every signing call runs these, in this order.
 *
 *     first pass    r = SHA-512(domain || prefix || message) mod l    the nonce
 *                   R = [r]B                                          the commitment
 *     second pass   k = SHA-512(domain || R || A || message) mod l    the challenge
 *                   S = r + k s mod l                                 the response
 *
 * A is the public key, s the secret scalar, and R || S the signature. The plain and the protected
 * calls differ in how they compute R and S, so they bring their own code for those two lines.
 * Protected calls also hedge the nonce with random bytes, as signing.c describes.
 *
 * If the passes saw different messages, one r would serve two values of k, and the two equations
 * for S would reveal s. So each pass takes a checksum of what it hashes, and they must agree.
 */
#ifndef EM4_SIGNING_H
#define EM4_SIGNING_H

#include "../curve/shares.h"
#include "../hash/checksum.h"
#include "../kernels/guard.h"
#include "variant.h"

typedef struct {
    __extension__ union {
        ed25519m4_sha512_state hash;
        em4_scalar_shares nonce_shares; /* between the passes, in a protected call */
    };
    em4_checksum checksum;
    uint32_t first_checksum[5];
    uint32_t nonce[8];
    uint8_t public_key[32];
    uint8_t signature[64];
} em4_signing;

/* out = nonce + challenge * scalar mod l. `out` may be `nonce`. */
typedef void em4_responder(uint32_t out[8], const uint32_t challenge[8],
                           const em4_scalar_shares *scalar, const uint32_t nonce[8],
                           const uint8_t *entropy);

/* The plain one, which takes no entropy. */
em4_responder em4_respond_plain;

/* Puts R at the start of `signature`, with no countermeasure. */
void em4_commit_plain(em4_signing *signing);

/* A null domain is that of plain Ed25519. `hedge` is 32 random bytes, or null for RFC 8032's own
 * nonce. Returns 0, or the error of em4_keypair_open. */
int em4_signing_start(em4_signing *signing, const ed25519m4_keypair *key, const em4_domain *domain,
                      const uint8_t *hedge);

/* Takes the next pieces of the message, in either pass. */
void em4_signing_absorb(em4_signing *signing, const ed25519m4_segment *pieces, size_t count);

/* The same for bytes, at least one, that the caller has put at em4_sha512_next. */
void em4_signing_absorb_in_place(em4_signing *signing, size_t length);

/* Computes the nonce. The caller then puts R at the start of `signature`. */
void em4_signing_end_first_pass(em4_signing *signing);

void em4_signing_start_second_pass(em4_signing *signing, const em4_domain *domain);

/* Completes `signature` and returns 0, unless the message or the key pair has changed. */
int em4_signing_finish(em4_signing *signing, const ed25519m4_keypair *key, em4_responder *respond,
                       const uint8_t *entropy);

#endif
