/* The compression function of SHA-512, with the letters of FIPS 180-4. */
#include "machine.h"

#if EM4_SHA512_FROM == EM4_PORTABLE

EM4_INLINE_FOR_SPEED uint64_t load_big_endian(const uint8_t *bytes) {
    uint64_t word = 0;
    EM4_UNROLL
    for (unsigned i = 0; i < 8; i++) {
        word = word << 8 | bytes[i];
    }
    return word;
}

/* The schedule is computed a batch of words at a time, and its last sixteen words are kept in `w`.
 * batch_at(w, i) is the batch that starts with word i, mod 16.
 *
 * A 64-bit machine takes two words, in its vector unit, while the rounds keep its other units busy.
 * Only there does the state fit the registers, which makes the rounds in line worth their size.
 */
#if ED25519M4_LIMB_BITS == 64
#define UNROLL_ROUNDS EM4_UNROLL
#define BATCH 2
#define THROUGH_MEMORY(words) __asm__("" : "+m"(words)) /* a load is faster than an extraction */
#define WORD_OF(words, n) (words)[n]
typedef uint64_t batch __attribute__((vector_size(16), aligned(8), may_alias));

EM4_INLINE_FOR_SPEED batch batch_at(const batch *w, unsigned i) {
    return i % 2 ? (batch){w[i / 2 % 8][1], w[(i / 2 + 1) % 8][0]} : w[i / 2 % 8];
}

EM4_INLINE_FOR_SPEED batch load_batch(const uint8_t *bytes) {
    return (batch){load_big_endian(bytes), load_big_endian(bytes + 8)};
}
#else
#define UNROLL_ROUNDS
#define BATCH 1
#define THROUGH_MEMORY(words)
#define WORD_OF(words, n) (words)
#define batch_at(w, i) (w)[(i) % 16]
#define load_batch load_big_endian
typedef uint64_t batch;
#endif

/* A macro, so that no build shifts 64 bits by a variable: the compiler's helper for it branches. */
#define ROTATE(x, count) ((x) >> (count) | (x) << (64 - (count)))

/* Replaces the batch from W[t - 16] on, which is word i, by the batch from W[t] on. */
EM4_INLINE_FOR_SPEED void extend_schedule(batch *w, unsigned i) {
    const batch early = batch_at(w, i + 1), late = batch_at(w, i + 14);
    w[i / BATCH] += (ROTATE(early, 1) ^ ROTATE(early, 8) ^ early >> 7) + batch_at(w, i + 9) +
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

/* Rounds `first` to `first` + 15. */
EM4_INLINE_FOR_SPEED void sixteen_rounds(uint64_t state[8], batch *w, unsigned first,
                                         const uint64_t round_constants[80]) {
    UNROLL_ROUNDS
    for (unsigned i = 0; i < 16; i += BATCH) {
        batch inputs = w[i / BATCH] + *(const batch *)(round_constants + first + i);
        THROUGH_MEMORY(inputs);
        if (first < 64) {
            extend_schedule(w, i);
        }
        UNROLL_ROUNDS
        for (unsigned n = 0; n < BATCH; n++) {
            mix(state, i + n, WORD_OF(inputs, n));
        }
    }
}

EM4_ALWAYS_INLINE void compress_blocks(uint64_t chain[8], const uint8_t *blocks, size_t count,
                                       const uint64_t round_constants[80]) {
    for (; count > 0; count--, blocks += 128) {
        uint64_t state[8];
        batch w[16 / BATCH];
        UNROLL_ROUNDS
        for (unsigned i = 0; i < 8; i++) {
            state[i] = chain[i];
        }
        UNROLL_ROUNDS
        for (unsigned i = 0; i < 16; i += BATCH) {
            w[i / BATCH] = load_batch(blocks + 8 * i);
        }
        UNROLL_ROUNDS
        for (unsigned round = 0; round < 80; round += 16) {
            sixteen_rounds(state, w, round, round_constants);
        }
        UNROLL_ROUNDS
        for (unsigned i = 0; i < 8; i++) {
            chain[i] += state[i];
        }
    }
}

#if defined(__x86_64__) && defined(__linux__) && defined(__OPTIMIZE__) && !ED25519M4_COMPACT
#define HAS_X86_VARIANT
/* The same code, with instructions that need no copy of their operands. */
__attribute__((target("avx,bmi,bmi2"))) static void
compress_with_bmi2(uint64_t chain[8], const uint8_t *blocks, size_t count,
                   const uint64_t round_constants[80]) {
    compress_blocks(chain, blocks, count, round_constants);
}
#endif

EM4_BY_NAME void em4_sha512_blocks(uint64_t chain[8], const uint8_t *blocks, size_t count,
                                   const uint64_t round_constants[80]) {
#ifdef HAS_X86_VARIANT
    if (__builtin_cpu_supports("avx") && __builtin_cpu_supports("bmi") &&
        __builtin_cpu_supports("bmi2")) {
        compress_with_bmi2(chain, blocks, count, round_constants);
        return;
    }
#endif
    compress_blocks(chain, blocks, count, round_constants);
}

#endif

EM4_END_OF_SOURCE
