/* em4_sha512_masked in C, by the steps of armv7em/masked_sha512.S. Numbers have 64 bits, low word
 * first. masked_steps.h says why none of them is ever in a variable. */
#include "../unchecked.h"

#include "masked_steps.h"

#if EM4_MASKING_FROM == EM4_PORTABLE

/* The helpers are the three masks of the records, then rho, from which each sum starts, and then
 * gamma. */
#define RHO(helpers) ((helpers) + 6)
#define GAMMA(helpers) ((helpers) + 8)

/* A word of SHA-512 in two shares. */
enum { MASKED, MASK, SHARES };
typedef struct {
    uint32_t share[SHARES][2];
} record;

static void copy_wide(uint32_t out[2], const uint32_t x[2]) {
    const uint32_t zero[2] = {0, 0};
    em4_xor_wide(out, zero, x);
}

/* For a constant, which is no secret. */
static const uint32_t *split_constant(uint32_t out[2], uint64_t constant) {
    out[0] = (uint32_t)constant;
    out[1] = (uint32_t)(constant >> 32);
    return out;
}

/* Reverses the eight bytes. `out` is not x. */
static void reverse_bytes(uint32_t out[2], const uint32_t x[2]) {
    out[0] = out[1] = 0;
    for (uint32_t byte = 0; byte < 8; byte++) {
        const uint32_t from = 8 * (byte % 4), to = 24 - from;
        uint32_t *word = &out[1 - byte / 4];
        em4_xor_bits(word, word, &x[byte / 4], EM4_LEFT(to) | EM4_RIGHT(from), 0xffu << to);
    }
}

/* The xor of three rotations of x to the right, or of two and a shift. Each share is done alone. No
 * distance is a multiple of 32. */
static const record *masked_sigma(record *out, const record *x, const uint8_t distances[3],
                                  int last_is_shift) {
    for (int share = 0; share < SHARES; share++) {
        for (uint32_t half = 0; half < 2; half++) {
            uint32_t *word = &out->share[share][half];
            *word = 0;
            for (int term = 0; term < 3; term++) {
                const uint32_t from = half + distances[term] / 32, bits = distances[term] % 32;
                em4_xor_word(word, word, &x->share[share][from % 2], EM4_RIGHT(bits));
                if (!(last_is_shift && term == 2 && half)) {
                    em4_xor_word(word, word, &x->share[share][~from % 2], EM4_LEFT(32 - bits));
                }
            }
        }
    }
    return out;
}

/* out = sum + the word, by Goubin's conversion. */
static void add_record(uint32_t out[2], const uint32_t sum[2], const record *word,
                       const uint32_t helpers[10]) {
    const uint32_t *masked = word->share[MASKED], *mask = word->share[MASK];
    uint32_t first[2], second[2], other[2];
    em4_xor_wide(first, masked, GAMMA(helpers));
    em4_subtract_wide(first, first, GAMMA(helpers));
    em4_xor_wide(first, first, masked);
    em4_xor_wide(other, GAMMA(helpers), mask);
    em4_xor_wide(second, masked, other);
    em4_subtract_wide(second, second, other);
    em4_xor_wide(first, first, second);
    em4_add_wide(out, sum, first);
    em4_add_wide(out, out, mask);
}

/* The record of sum - rho, under that mask. */
static void to_record(record *out, const uint32_t sum[2], const uint32_t mask[2],
                      const uint32_t helpers[10]) {
    uint32_t minus_rho[2] = {0, 0}, carries;
    em4_subtract_wide(minus_rho, minus_rho, RHO(helpers));
    em4_copy_word(&carries, GAMMA(helpers));
    copy_wide(out->share[MASK], mask);
    for (int half = 0; half < 2; half++) {
        em4_masked_word_sum(&out->share[MASKED][half], &sum[half], &minus_rho[half], &carries,
                            &mask[half], GAMMA(helpers));
    }
}

/* out = Ch(x, y, z), for independent masks. `out` is none of them. */
static const record *choose(record *out, const record *x, const record *y, const record *z) {
    for (int share = 0; share < SHARES; share++) {
        uint32_t *result = out->share[share];
        em4_xor_wide(result, y->share[share], z->share[share]);
        for (int half = 0; half < 2; half++) {
            em4_xor_product(&result[half], &z->share[share][half], &x->share[MASKED][half],
                            &x->share[MASK][half], &result[half], 0);
        }
    }
    return out;
}

EM4_BY_NAME void em4_sha512_masked(em4_xor_shares digest[2], const em4_xor_shares *seed,
                                   const uint32_t helpers[10], const uint64_t initial[8],
                                   const uint64_t round_constants[80]) {
    static const uint8_t small_0[] = {1, 8, 7}, small_1[] = {19, 61, 6};
    static const uint8_t big_0[] = {28, 34, 39}, big_1[] = {14, 18, 41};
    record schedule[16], state[8], term, differ;
    uint32_t sum[2], spare[2];
    for (int i = 0; i < 4; i++) {
        reverse_bytes(schedule[i].share[MASKED], seed->masked + 2 * i);
        reverse_bytes(schedule[i].share[MASK], seed->mask + 2 * i);
    }
    for (int i = 4; i < 16; i++) { /* the padding, and the length in bits */
        split_constant(schedule[i].share[MASKED], i == 4 ? (uint64_t)1 << 63 : i == 15 ? 256 : 0);
        split_constant(schedule[i].share[MASK], em4_opaque(0));
    }
    for (int i = 0; i < 8; i++) {
        const uint32_t *mask = helpers + (i % 4 == 3 ? 0 : i % 4 * 2);
        copy_wide(state[i].share[MASK], mask);
        em4_xor_wide(state[i].share[MASKED], split_constant(spare, initial[i]), mask);
    }

    /* The records stay where they are, and the letters move: V(0) is a, and V(7) is h. */
#define V(letter) (&state[((letter) - t) % 8])
#define W(age) (&schedule[(t - (age)) % 16])
    for (unsigned t = 0; t < 80; t++) {
        const uint32_t *mask = V(6)->share[MASK];
        add_record(sum, RHO(helpers), W(16), helpers);
        if (t >= 16) {
            add_record(sum, sum, masked_sigma(&term, W(15), small_0, 1), helpers);
            add_record(sum, sum, W(7), helpers);
            add_record(sum, sum, masked_sigma(&term, W(2), small_1, 1), helpers);
            to_record(W(0), sum, mask, helpers);
        }
        em4_add_wide(sum, sum, split_constant(spare, round_constants[t]));
        add_record(sum, sum, masked_sigma(&term, V(4), big_1, 0), helpers);
        add_record(sum, sum, choose(&term, V(4), V(5), V(6)), helpers);
        add_record(sum, sum, V(7), helpers);
        add_record(spare, sum, V(3), helpers);
        to_record(V(3), spare, mask, helpers);
        for (int share = 0; share < SHARES; share++) {
            em4_xor_wide(differ.share[share], V(0)->share[share], V(1)->share[share]);
        }
        add_record(sum, sum, choose(&term, &differ, V(2), V(1)), helpers);
        add_record(sum, sum, masked_sigma(&term, V(0), big_0, 0), helpers);
        to_record(V(7), sum, mask, helpers);
    }

    for (int i = 0; i < 8; i++) {
        em4_add_wide(sum, RHO(helpers), split_constant(spare, initial[i]));
        add_record(sum, sum, &state[i], helpers);
        reverse_bytes(spare, digest[i / 4].mask + i % 4 * 2);
        to_record(&term, sum, spare, helpers);
        reverse_bytes(digest[i / 4].masked + i % 4 * 2, term.share[MASKED]);
    }
}

#endif

EM4_END_OF_SOURCE
