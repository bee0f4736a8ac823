/* Verification (RFC 8032, section 5.1.7). Every call hashes the challenge k, and then hands it to
 * curve/equation.h, which gives the verdict. The short forms hash in a function of their own, so
 * the hash's state has left the stack before the equation needs the room. */
#include "../arithmetic/words.h"
#include "../curve/equation.h"
#include "../hash/hash.h"
#include "../kernels/guard.h"
#include "challenge.h"
#include "variant.h"

/* ---- The general calls, which the guard makes ---- */

static void start(ed25519m4_verifier *verifier, const uint8_t signature[64],
                  const uint8_t public_key[32], uint32_t variant, const em4_domain *domain) {
    /* The verifier's first three members. They are built here and then copied, because the inputs
     * may lie within the verifier. */
    struct {
        ed25519m4_sha512_state hash;
        uint8_t signature[64], public_key[32];
    } started;
    em4_bytes_copy(started.signature, signature, 64);
    em4_bytes_copy(started.public_key, public_key, 32);
    ed25519m4_sha512_init(&started.hash);
    for (int i = 0; domain && i < 2; i++) {
        em4_sha512_absorb(&started.hash, domain->parts[i].data, domain->parts[i].length);
    }
    em4_absorb_points(&started.hash, started.signature, started.public_key);
    em4_bytes_copy((uint8_t *)verifier, (const uint8_t *)&started, sizeof started);
    verifier->variant = variant;
    verifier->verdict = 0;
    ed25519m4_sha512_init(&verifier->prehash);
}

void em4_verify_init(ed25519m4_verifier *verifier, const uint8_t signature[64],
                     const uint8_t public_key[32]) {
    start(verifier, signature, public_key, ED25519M4_PLAIN, NULL);
}

/* A wiped verifier holds the key of 32 zeros, which has small order and so verifies nothing. It
 * keeps only whether it accepted, for ed25519m4_verdict_protected. */
static int wipe(ed25519m4_verifier *verifier, int status) {
    em4_bytes_clear(verifier, sizeof *verifier);
    verifier->verdict = status ? 0 : ED25519M4_VERIFIED;
    return status;
}

int em4_verify_init_variant(ed25519m4_verifier *verifier, const uint8_t signature[64],
                            const uint8_t public_key[32], uint32_t variant, const uint8_t *context,
                            size_t context_length) {
    em4_domain domain;
    int status = em4_domain_make(&domain, variant, context, context_length);
    if (status) {
        return wipe(verifier, status);
    }
    start(verifier, signature, public_key, variant, &domain);
    return 0;
}

void em4_verify_update(ed25519m4_verifier *verifier, const uint8_t *message, size_t length) {
    const int prehashed = em4_is_prehashed(verifier->variant);
    verifier->verdict = 0; /* a verdict does not cover what comes after it */
    em4_sha512_absorb(prehashed ? &verifier->prehash : &verifier->hash, message, length);
}

static int finish_challenge(uint32_t k[8], ed25519m4_verifier *verifier) {
    int status = 0;
    if (em4_is_prehashed(verifier->variant)) {
        status = em4_prehash_finish(&verifier->prehash, verifier->variant);
        em4_sha512_absorb(&verifier->hash, verifier->prehash.block, EM4_DIGEST_BYTES);
    }
    em4_finish_scalar(k, &verifier->hash);
    return status;
}

int em4_verify_final(ed25519m4_verifier *verifier) {
    uint32_t k[8];
    int status = finish_challenge(k, verifier);
    if (!status) {
        status = em4_verify_reduced(verifier->signature, verifier->signature + 32,
                                    verifier->public_key, k);
    }
    return wipe(verifier, status);
}

int em4_verify_final_prepared(ed25519m4_verifier *verifier, const ed25519m4_prepared_key *key) {
    uint32_t k[8];
    int status = finish_challenge(k, verifier);
    if (!status && em4_bytes_differ(verifier->public_key, key->public_key, 32)) {
        status = ED25519M4_ERROR_PUBLIC_KEY;
    }
    if (!status) {
        status = em4_verify_reduced_prepared(verifier->signature, verifier->signature + 32, key, k);
    }
    return wipe(verifier, status);
}

/* ---- The short forms ---- */

/* A verification between its hash and its equation. It keeps the R that was hashed, as the user's
 * may lie where DMA or external flash can change it. */
typedef struct {
    const uint8_t *signature, *public_key;
    uint32_t k[8];
    uint8_t commitment[32];
} claim;

/* Plain Ed25519 has no domain and no prehash, so a boot loader need not link their code. */
EM4_OWN_FRAME static void plain_challenge(claim *it, const uint8_t *message, size_t length) {
    ed25519m4_sha512_state hash;
    em4_bytes_copy(it->commitment, it->signature, 32);
    ed25519m4_sha512_init(&hash);
    em4_absorb_points(&hash, it->commitment, it->public_key);
    em4_sha512_absorb(&hash, message, length);
    em4_finish_scalar(it->k, &hash);
}

EM4_BY_NAME int ed25519m4_verify(const uint8_t signature[64], const uint8_t public_key[32],
                                 const uint8_t *message, size_t length) {
    claim it;
    it.signature = signature;
    it.public_key = public_key;
    plain_challenge(&it, message, length);
    return em4_verify_reduced(it.commitment, it.signature + 32, it.public_key, it.k);
}

EM4_BY_NAME int ed25519m4_verify_prepared(const uint8_t signature[64],
                                          const ed25519m4_prepared_key *key, const uint8_t *message,
                                          size_t length) {
    claim it;
    it.signature = signature;
    it.public_key = key->public_key;
    plain_challenge(&it, message, length);
    return em4_verify_reduced_prepared(it.commitment, signature + 32, key, it.k);
}

EM4_OWN_FRAME static int variant_challenge(claim *it, uint32_t variant, ed25519m4_segment context,
                                           ed25519m4_segment message) {
    ed25519m4_verifier verifier;
    int status = em4_verify_init_variant(&verifier, it->signature, it->public_key, variant,
                                         context.data, context.length);
    if (status) {
        return status;
    }
    em4_bytes_copy(it->commitment, verifier.signature, 32);
    em4_verify_update(&verifier, message.data, message.length);
    return finish_challenge(it->k, &verifier);
}

static int verify_variant(const uint8_t signature[64], const uint8_t public_key[32],
                          uint32_t variant, ed25519m4_segment context, ed25519m4_segment message) {
    claim it;
    it.signature = signature;
    it.public_key = public_key;
    int status = variant_challenge(&it, variant, context, message);
    return status ? status : em4_verify_reduced(it.commitment, signature + 32, public_key, it.k);
}

EM4_BY_NAME int ed25519m4_verify_ctx(const uint8_t signature[64], const uint8_t public_key[32],
                                     const uint8_t *message, size_t length, const uint8_t *context,
                                     size_t context_length) {
    return verify_variant(signature, public_key, ED25519M4_CTX,
                          (ed25519m4_segment){context, context_length},
                          (ed25519m4_segment){message, length});
}

EM4_BY_NAME int ed25519m4_verify_ph(const uint8_t signature[64], const uint8_t public_key[32],
                                    const uint8_t digest[64], const uint8_t *context,
                                    size_t context_length) {
    return verify_variant(signature, public_key, ED25519M4_PH_DIGEST,
                          (ed25519m4_segment){context, context_length},
                          (ed25519m4_segment){digest, EM4_DIGEST_BYTES});
}

EM4_END_OF_SOURCE
