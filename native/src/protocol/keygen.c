/* Key generation (RFC 8032, section 5.1.5). The outputs are written last, because they may overlap
 * the inputs. */
#include "../arithmetic/words.h"
#include "../curve/fixed_base.h"
#include "keypair.h"

EM4_OWN_FRAME static void generate(ed25519m4_keypair *key, uint8_t public_key[32],
                                   const uint8_t seed[32]) {
    em4_keypair pair;
    em4_expand_seed(&pair, seed);
    em4_encode_base_multiple(pair.public_key, pair.scalar.masked);
    em4_keypair_seal(&pair);
    em4_bytes_copy((uint8_t *)key, (const uint8_t *)&pair, sizeof *key);
    em4_bytes_copy(public_key, pair.public_key, 32);
}

EM4_BY_NAME void ed25519m4_keygen(ed25519m4_keypair *key, uint8_t public_key[32], const uint8_t seed[32]) {
    generate(key, public_key, seed);
    em4_wipe_frames(EM4_SIGN_FRAMES);
}

EM4_END_OF_SOURCE
