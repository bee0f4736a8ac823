#include "checksum.h"

#include "../arithmetic/words.h"

void em4_checksum_start(em4_checksum *checksum, const uint32_t key[4]) {
    em4_polynomial *polynomial = &checksum->polynomial;
    EM4_UNROLL
    for (int i = 0; i < 4; i++) {
        /* Opaque, or the compiler would call memset and memmove. */
        polynomial->value[i] = em4_opaque(0);
        polynomial->key[i] = em4_opaque(key[i]);
    }
    polynomial->value[4] = 1;
    polynomial->key[3] &= 0x0fffffff;
    checksum->filled = 0;
}

void em4_checksum_absorb(em4_checksum *checksum, const uint8_t *bytes, size_t length) {
    for (const uint8_t *end = bytes + length; bytes != end;) {
        /* Whole chunks are read in place. Other bytes gather in `pending`, one at a time. */
        const void *chunks = bytes;
        size_t count = (size_t)(end - bytes) / EM4_CHUNK_BYTES;
        if (count && !checksum->filled) {
            bytes += count * EM4_CHUNK_BYTES;
        } else {
            ((uint8_t *)checksum->pending)[checksum->filled] = *bytes++;
            checksum->filled = (checksum->filled + 1) % EM4_CHUNK_BYTES;
            if (checksum->filled) {
                continue;
            }
            chunks = checksum->pending;
            count = 1;
        }
        em4_polynomial_absorb(&checksum->polynomial, chunks, count);
    }
}

void em4_checksum_finish(em4_checksum *checksum) {
    uint8_t *padding = (uint8_t *)checksum->pending + checksum->filled;
    em4_bytes_clear(padding, EM4_CHUNK_BYTES - checksum->filled);
    *padding = 1;
    em4_polynomial_absorb(&checksum->polynomial, checksum->pending, 1);
}

EM4_END_OF_SOURCE
