/* What sets Ed25519ctx and Ed25519ph apart from Ed25519 (RFC 8032, section 5.1): a "domain" that
 * opens each hash, and for Ed25519ph a digest that stands in for the message. */
#ifndef EM4_VARIANT_H
#define EM4_VARIANT_H

#include "ed25519m4.h"

#define EM4_MAX_CONTEXT_BYTES 255
#define EM4_DIGEST_BYTES 64

/* The RFC's dom2 is `header`, then the context. Both parts are empty for plain Ed25519. */
typedef struct {
    uint8_t header[34];
    ed25519m4_segment parts[2];
} em4_domain;

/* Returns 0, or ED25519M4_ERROR_CONTEXT. The domain points to the context, and to itself. */
int em4_domain_make(em4_domain *domain, uint32_t variant, const uint8_t *context,
                    size_t context_length);

/* The pieces of such a message go to a hash of their own, the "prehash". */
static inline int em4_is_prehashed(uint32_t variant) {
    return variant == ED25519M4_PH || variant == ED25519M4_PH_DIGEST;
}

/* Leaves the message's 64-byte digest at the start of prehash->block. For ED25519M4_PH it finishes
 * the hash. For ED25519M4_PH_DIGEST the pieces were the digest, which is shorter than a block and
 * so is still there. Returns 0, or ED25519M4_ERROR_MESSAGE if those were not 64 bytes in all. */
int em4_prehash_finish(ed25519m4_sha512_state *prehash, uint32_t variant);

#endif
