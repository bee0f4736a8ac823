/* The plain calls that sign a message in memory. They run the steps of signing.h in one go, which
 * needs no ed25519m4_signer on the stack. */
#include "../arithmetic/words.h"
#include "signing.h"

typedef struct {
    const em4_domain *domain;
    const ed25519m4_segment *segments;
    size_t count;
} request;

/* The signature is written last, because it may overlap the message. */
static int run_steps(void *signature, const void *key, const void *more) {
    const request *message = more;
    em4_signing signing;
    int status = em4_signing_start(&signing, key, message->domain, NULL);
    if (!status) {
        em4_signing_absorb(&signing, message->segments, message->count);
        em4_signing_end_first_pass(&signing);
        em4_commit_plain(&signing);
        em4_signing_start_second_pass(&signing, message->domain);
        em4_signing_absorb(&signing, message->segments, message->count);
        status = em4_signing_finish(&signing, key, em4_respond_plain, NULL);
    }
    if (status) {
        em4_bytes_clear(signing.signature, 64);
    }
    em4_bytes_copy(signature, signing.signature, 64);
    return status;
}

EM4_BY_NAME int ed25519m4_sign_segments(uint8_t signature[64], const ed25519m4_keypair *key,
                                        const ed25519m4_segment *segments, size_t count) {
    const request message = {NULL, segments, count};
    return em4_guard(run_steps, EM4_SIGN_FRAMES, signature, key, &message);
}

EM4_BY_NAME int ed25519m4_sign(uint8_t signature[64], const ed25519m4_keypair *key,
                               const uint8_t *message, size_t length) {
    const ed25519m4_segment segment = {message, length};
    const request whole = {NULL, &segment, 1};
    return em4_guard(run_steps, EM4_SIGN_FRAMES, signature, key, &whole);
}

static int sign_variant(uint8_t signature[64], const ed25519m4_keypair *key, uint32_t variant,
                        ed25519m4_segment context, ed25519m4_segment whole) {
    em4_domain domain;
    const request message = {&domain, &whole, 1};
    int status = em4_domain_make(&domain, variant, context.data, context.length);
    if (status) {
        em4_bytes_clear(signature, 64);
        return status;
    }
    return em4_guard(run_steps, EM4_SIGN_FRAMES, signature, key, &message);
}

EM4_BY_NAME int ed25519m4_sign_ctx(uint8_t signature[64], const ed25519m4_keypair *key,
                                   const uint8_t *message, size_t length, const uint8_t *context,
                                   size_t context_length) {
    return sign_variant(signature, key, ED25519M4_CTX, (ed25519m4_segment){context, context_length},
                        (ed25519m4_segment){message, length});
}

EM4_BY_NAME int ed25519m4_sign_ph(uint8_t signature[64], const ed25519m4_keypair *key,
                                  const uint8_t digest[64], const uint8_t *context,
                                  size_t context_length) {
    return sign_variant(signature, key, ED25519M4_PH_DIGEST,
                        (ed25519m4_segment){context, context_length},
                        (ed25519m4_segment){digest, EM4_DIGEST_BYTES});
}

EM4_END_OF_SOURCE
