#include "hash.h"

#include "../arithmetic/words.h"
#include "../em4_tables.h"
#include "../kernels/guard.h"

#define BLOCK EM4_SHA512_BLOCK
#define LENGTH_FIELD 16

EM4_BY_NAME void ed25519m4_sha512_init(ed25519m4_sha512_state *state) {
    em4_bytes_copy((uint8_t *)state->chain, (const uint8_t *)em4_sha512_initial, 64);
    state->length = 0;
}

static void compress(ed25519m4_sha512_state *state, const uint8_t *blocks, size_t count) {
    em4_sha512_blocks(state->chain, blocks, count, em4_sha512_rounds);
}

EM4_OWN_FRAME void em4_sha512_absorb(ed25519m4_sha512_state *state, const uint8_t *message,
                                     size_t length) {
    size_t filled = (size_t)state->length % BLOCK;
    state->length += length;
    while (length) {
        /* Whole blocks are compressed where they lie. Other bytes gather in state->block. */
        const uint8_t *blocks = message;
        size_t taken = length - length % BLOCK;
        if (filled || !taken) {
            taken = length < BLOCK - filled ? length : BLOCK - filled;
            em4_bytes_copy(state->block + filled, message, taken);
            blocks = state->block;
        }
        size_t count = (filled + taken) / BLOCK;
        if (count) {
            compress(state, blocks, count);
        }
        filled = 0;
        message += taken;
        length -= taken;
    }
}

void em4_sha512_absorb_in_place(ed25519m4_sha512_state *state, size_t length) {
    state->length += length;
    if (state->length % BLOCK == 0) {
        compress(state, state->block, 1);
    }
}

void em4_sha512_finish(uint32_t digest[16], ed25519m4_sha512_state *state) {
    size_t filled = (size_t)state->length % BLOCK;
    em4_bytes_clear(state->block + filled, BLOCK - filled);
    state->block[filled++] = 0x80;
    if (filled > BLOCK - LENGTH_FIELD) {
        compress(state, state->block, 1);
        em4_bytes_clear(state->block, BLOCK);
    }
    /* The length in bits, big-endian. */
    state->block[BLOCK - 9] = (uint8_t)(state->length >> 61);
    uint8_t *byte = state->block + BLOCK;
    for (uint64_t bits = state->length << 3; bits; bits >>= 8) {
        *--byte = (uint8_t)bits;
    }
    compress(state, state->block, 1);
    EM4_UNROLL
    for (int i = 0; i < 8; i++) {
        digest[2 * i] = __builtin_bswap32((uint32_t)(state->chain[i] >> 32));
        digest[2 * i + 1] = __builtin_bswap32((uint32_t)state->chain[i]);
    }
}

EM4_OWN_FRAME void em4_sha512_number(uint32_t digest[16], const uint8_t *message, size_t length) {
    ed25519m4_sha512_state state;
    ed25519m4_sha512_init(&state);
    em4_sha512_absorb(&state, message, length);
    em4_sha512_finish(digest, &state);
}

/* In each work below, `length` points to a size_t. */
static int update(void *state, const void *message, const void *length) {
    em4_sha512_absorb(state, message, *(const size_t *)length);
    return 0;
}

EM4_BY_NAME void ed25519m4_sha512_update(ed25519m4_sha512_state *state, const uint8_t *message,
                                         size_t length) {
    em4_guard(update, EM4_HASH_UPDATE_FRAMES, state, message, &length);
}

static int hash(void *digest, const void *message, const void *length) {
    uint32_t words[16];
    em4_sha512_number(words, message, *(const size_t *)length);
    em4_words_store(digest, words, 16);
    return 0;
}

EM4_BY_NAME void ed25519m4_sha512(uint8_t digest[64], const uint8_t *message, size_t length) {
    em4_guard(hash, EM4_HASH_FRAMES, digest, message, &length);
}

static int finish_and_wipe(void *digest, const void *state_pointer, const void *unused) {
    ed25519m4_sha512_state *state = *(ed25519m4_sha512_state *const *)state_pointer;
    uint32_t words[16];
    (void)unused;
    em4_sha512_finish(words, state);
    em4_bytes_clear(state, sizeof *state);
    em4_words_store(digest, words, 16);
    return 0;
}

EM4_BY_NAME void ed25519m4_sha512_final(uint8_t digest[64], ed25519m4_sha512_state *state) {
    em4_guard(finish_and_wipe, EM4_HASH_FRAMES, digest, &state, NULL);
}

EM4_END_OF_SOURCE
