/* Key generation (RFC 8032, section 5.1.5). The outputs are written last, because they may overlap
 * the inputs. */
#include "../curve/fixed_base.h"
#include "keypair.h"

static int generate(void *output, const void *seed, const void *unused) {
    em4_keypair pair;
    (void)unused;
    em4_expand_seed(&pair, seed);
    em4_encode_base_multiple(pair.public_key, pair.scalar.masked);
    em4_keypair_seal(&pair);
    em4_keypair_store(output, &pair);
    return 0;
}

EM4_BY_NAME void ed25519m4_keygen(ed25519m4_keypair *key, uint8_t public_key[32],
                                  const uint8_t seed[32]) {
    em4_key_outputs outputs = {key, public_key};
    em4_guard(generate, EM4_SIGN_FRAMES, &outputs, seed, NULL);
}

EM4_END_OF_SOURCE
