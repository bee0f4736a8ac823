#include "challenge.h"

#include "../arithmetic/scalar.h"
#include "../em4_compiler.h"
#include "../hash/hash.h"

void em4_absorb_points(ed25519m4_sha512_state *hash, const uint8_t commitment[32],
                       const uint8_t public_key[32]) {
    em4_sha512_absorb(hash, commitment, 32);
    em4_sha512_absorb(hash, public_key, 32);
}

EM4_OWN_FRAME void em4_finish_scalar(uint32_t out[8], ed25519m4_sha512_state *hash) {
    uint32_t digest[16];
    em4_sha512_finish(digest, hash);
    em4_scalar_reduce(out, digest);
}

EM4_END_OF_SOURCE
