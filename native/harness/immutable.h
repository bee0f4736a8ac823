/* Signing for the Python binding, whose messages are `bytes` and so cannot change. It is built
 * only for the host, and is no part of an export. */
#ifndef EM4_IMMUTABLE_H
#define EM4_IMMUTABLE_H

#include "ed25519m4.h"

/* Signs without comparing the message in the two passes, so one that does change reveals the key.
 * The variant is not ED25519M4_PH, and a digest has 64 bytes. */
int em4_sign_immutable(uint8_t signature[64], const ed25519m4_keypair *key, uint32_t variant,
                       const uint8_t *context, size_t context_length, const uint8_t *message,
                       size_t length);

#endif
