#include "immutable.h"

#include "../src/arithmetic/words.h"
#include "../src/hash/hash.h"
#include "../src/protocol/signing.h"

/* The steps of signing.h, where the message goes straight into the hash. */
EM4_OWN_FRAME static int run_steps(uint8_t signature[64], const ed25519m4_keypair *key,
                                   const em4_domain *domain, const uint8_t *message,
                                   size_t length) {
    em4_signing signing;
    int status = em4_signing_start(&signing, key, domain, NULL);
    if (!status) {
        em4_sha512_absorb(&signing.hash, message, length);
        em4_signing_end_first_pass(&signing);
        em4_commit_plain(&signing, NULL);
        em4_signing_start_second_pass(&signing, domain);
        em4_sha512_absorb(&signing.hash, message, length);
        status = em4_signing_finish(&signing, key, em4_respond_plain, NULL);
        em4_bytes_copy(signature, signing.signature, 64);
    }
    return status;
}

int em4_sign_immutable(uint8_t signature[64], const ed25519m4_keypair *key, uint32_t variant,
                       const uint8_t *context, size_t context_length, const uint8_t *message,
                       size_t length) {
    em4_domain domain;
    int status = em4_domain_make(&domain, variant, context, context_length);
    if (status || (status = run_steps(signature, key, &domain, message, length))) {
        em4_bytes_clear(signature, 64);
    }
    em4_wipe_frames(EM4_SIGN_FRAMES);
    return status;
}
