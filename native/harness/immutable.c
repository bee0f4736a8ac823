#include "immutable.h"

#include "../src/arithmetic/words.h"
#include "../src/hash/hash.h"
#include "../src/protocol/signing.h"

typedef struct {
    em4_domain domain;
    ed25519m4_segment message;
} request;

/* The steps of signing.h, where the message goes straight into the hash. */
static int run_steps(void *signature, const void *key, const void *more) {
    const em4_domain *domain = &((const request *)more)->domain;
    const ed25519m4_segment *message = &((const request *)more)->message;
    em4_signing signing;
    int status = em4_signing_start(&signing, key, domain, NULL);
    if (!status) {
        em4_sha512_absorb(&signing.hash, message->data, message->length);
        em4_signing_end_first_pass(&signing);
        em4_commit_plain(&signing);
        em4_signing_start_second_pass(&signing, domain);
        em4_sha512_absorb(&signing.hash, message->data, message->length);
        status = em4_signing_finish(&signing, key, em4_respond_plain, NULL);
        em4_bytes_copy(signature, signing.signature, 64);
    }
    return status;
}

int em4_sign_immutable(uint8_t signature[64], const ed25519m4_keypair *key, uint32_t variant,
                       const uint8_t *context, size_t context_length, const uint8_t *message,
                       size_t length) {
    request whole = {.message = {message, length}};
    int status = em4_domain_make(&whole.domain, variant, context, context_length);
    if (status || (status = em4_guard(run_steps, EM4_SIGN_FRAMES, signature, key, &whole))) {
        em4_bytes_clear(signature, 64);
    }
    return status;
}
