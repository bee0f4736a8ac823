/* The compression function of SHA-512, with the letters of FIPS 180-4. */
#include "machine.h"

#if EM4_SHA512_FROM == EM4_PORTABLE

/* Sixteen rounds in line are worth their size only where the state fits the registers. */
#if ED25519M4_LIMB_BITS == 64
#define UNROLL_ROUNDS EM4_UNROLL
#else
#define UNROLL_ROUNDS
#endif

/* A macro, so that no build shifts 64 bits by a variable: the compiler's helper for it branches. */
#define ROTATE(x, count) ((x) >> (count) | (x) << (64 - (count)))

EM4_INLINE_FOR_SPEED uint64_t load_big_endian(const uint8_t *bytes) {
    uint64_t word = 0;
    EM4_UNROLL
    for (unsigned i = 0; i < 8; i++) {
        word = word << 8 | bytes[i];
    }
    return word;
}

/* Replaces W[t - 16], which is w[i], by W[t]. */
EM4_INLINE_FOR_SPEED void extend_schedule(uint64_t w[16], unsigned i) {
    uint64_t early = w[(i + 1) & 15], late = w[(i + 14) & 15];
    w[i] += (ROTATE(early, 1) ^ ROTATE(early, 8) ^ early >> 7) + w[(i + 9) & 15] +
            (ROTATE(late, 19) ^ ROTATE(late, 61) ^ late >> 6);
}

/* The state stays in place and its names move: in round i, a is state[-i mod 8]. */
EM4_INLINE_FOR_SPEED void mix(uint64_t state[8], unsigned i, uint64_t input) {
    uint64_t a = state[(0 - i) & 7], b = state[(1 - i) & 7], c = state[(2 - i) & 7];
    uint64_t e = state[(4 - i) & 7], f = state[(5 - i) & 7], g = state[(6 - i) & 7];
    uint64_t t1 = state[(7 - i) & 7] + input + (g ^ (e & (f ^ g))) +
                  (ROTATE(e, 14) ^ ROTATE(e, 18) ^ ROTATE(e, 41));
    uint64_t t2 = (b ^ ((a ^ b) & (b ^ c))) + (ROTATE(a, 28) ^ ROTATE(a, 34) ^ ROTATE(a, 39));
    state[(3 - i) & 7] += t1;
    state[(7 - i) & 7] = t1 + t2;
}

EM4_BY_NAME void em4_sha512_blocks(uint64_t chain[8], const uint8_t *blocks, size_t count,
                                   const uint64_t round_constants[80]) {
    for (; count > 0; count--, blocks += 128) {
        uint64_t state[8], w[16];
        UNROLL_ROUNDS
        for (unsigned i = 0; i < 8; i++) {
            state[i] = chain[i];
        }
        for (unsigned i = 0; i < 16; i++) {
            w[i] = load_big_endian(blocks + 8 * i);
        }
        for (unsigned round = 0; round < 80; round += 16) {
            UNROLL_ROUNDS
            for (unsigned i = 0; i < 16; i++) {
                if (round > 0) {
                    extend_schedule(w, i);
                }
                mix(state, i, w[i] + round_constants[round + i]);
            }
        }
        UNROLL_ROUNDS
        for (unsigned i = 0; i < 8; i++) {
            chain[i] += state[i];
        }
    }
}

#endif

EM4_END_OF_SOURCE
