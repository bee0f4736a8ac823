/* SHA-512 for the protocols. These leave the wiping of the stack to their callers. */
#ifndef EM4_HASH_H
#define EM4_HASH_H

#include "ed25519m4.h"

#define EM4_SHA512_BLOCK 128

/* Hashes the next bytes. */
void em4_sha512_absorb(ed25519m4_sha512_state *state, const uint8_t *message, size_t length);

/* Where the next bytes gather, and how many of `length` fit there. */
static inline uint8_t *em4_sha512_next(ed25519m4_sha512_state *state) {
    return state->block + (size_t)state->length % EM4_SHA512_BLOCK;
}

static inline size_t em4_sha512_room(const ed25519m4_sha512_state *state, size_t length) {
    const size_t room = EM4_SHA512_BLOCK - (size_t)state->length % EM4_SHA512_BLOCK;
    return length < room ? length : room;
}

/* Hashes bytes, at least one, that the caller has put there. */
void em4_sha512_absorb_in_place(ed25519m4_sha512_state *state, size_t length);

/* Gives the digest as a little-endian number, which is how Ed25519 reads it. */
void em4_sha512_finish(uint32_t digest[16], ed25519m4_sha512_state *state);

/* The same for a whole message. */
void em4_sha512_number(uint32_t digest[16], const uint8_t *message, size_t length);

#endif
