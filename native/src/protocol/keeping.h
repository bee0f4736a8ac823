/* Copies of a protected call's inputs, which it makes before it clears its output.
 *
 * guard.h says why these functions may call nothing. A fault can leave both runs' copies unwritten,
 * or wipe both. So the second run's copy is kept inverted, and the two then disagree.
 */
#ifndef EM4_KEEPING_H
#define EM4_KEEPING_H

#include "../curve/bare_bytes.h"
#include "../curve/conversions.h"
#include "../em4_contracts.h"

/* What each byte of a run's copy is xored with. */
#define EM4_AS_IT_IS 0x00
#define EM4_INVERTED 0xff

/* `to` may be `from`. The accesses are volatile, or the compiler would call memcpy. */
EM4_ALWAYS_INLINE void em4_keep(volatile void *to, const volatile void *from, size_t length,
                                uint8_t form) {
    EM4_ROLLED
    for (size_t i = 0; i < length; i++) {
        ((volatile uint8_t *)to)[i] = ((const volatile uint8_t *)from)[i] ^ form;
    }
}

/* A seed or an X25519 secret, xored with 32 bytes of the entropy. */
typedef struct {
    uint8_t masked[32], entropy[ED25519M4_ENTROPY_BYTES];
} em4_kept_secret;

/* The secret comes first: a later copy that a fault sends over it then spoils only one run. */
EM4_ALWAYS_INLINE void em4_keep_secret(em4_kept_secret *kept, const uint8_t secret[32],
                                       const uint8_t *entropy, size_t mask_offset, uint8_t form) {
    em4_apply_mask_inline(kept->masked, secret, entropy + mask_offset);
    em4_keep(kept->masked, kept->masked, 32, form);
    em4_keep(kept->entropy, entropy, sizeof kept->entropy, EM4_AS_IT_IS);
}

/* Gives the secret's shares. It undoes the inversion in place, so call it only once. */
EM4_ALWAYS_INLINE void em4_recall_secret(em4_xor_shares *shares, em4_kept_secret *kept,
                                         size_t mask_offset, uint8_t form) {
    em4_keep(kept->masked, kept->masked, 32, form);
    em4_xor_shares_load(shares, kept->masked, kept->entropy + mask_offset);
}

/* The key pair itself, or else a copy in `spare`, if clearing the signature would damage it. One
 * copy serves both runs, as its checksum shows any fault. */
EM4_ALWAYS_INLINE const ed25519m4_keypair *
em4_keep_key(ed25519m4_keypair *spare, const ed25519m4_keypair *key, const uint8_t *signature) {
    if (em4_are_apart(signature, 64, key, sizeof *key)) {
        return key;
    }
    em4_keep(spare, key, sizeof *key, EM4_AS_IT_IS);
    return spare;
}

#endif
