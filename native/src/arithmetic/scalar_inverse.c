/* Inversion mod l by the divsteps of Bernstein and Yang, a binary GCD with a fixed number of steps.
 *
 * It starts from delta = 1/2, f = l and g = a. Each step makes (delta, f, g)
 *
 *     (1 - delta, g, (g - f)/2)    if g is odd and delta > 0,
 *     (1 + delta, f, (g + f)/2)    if g is odd otherwise,
 *     (1 + delta, f, g/2)          if g is even.
 *
 * After 590 steps, which is Wuille's bound for 256 bits, g is 0 and f is the GCD or its negative.
 * Two numbers d and e take the same steps mod l, from 0 and 1. That keeps da = f and ea = g, so the
 * inverse is df.
 *
 * The next 30 steps depend only on the low 30 bits of f and g. So they run on single words, and a
 * matrix that records them is then applied to the whole numbers.
 */
#include "scalar_inverse.h"

/* For em4_word_product, which takes constant time on every core. It comes before kernels.h. */
#include "../kernels/portable/multiply.h"

#include "../em4_tables.h"
#include "scalar.h"
#include "words.h"

#define STEPS 30 /* in a batch */
#define BATCHES 20
#define UNIT ((uint32_t)1 << STEPS)        /* what stands for 1 in a matrix */
#define MINUS_INVERSE_OF_ORDER 0x12547e1bu /* mod 2^32 */

/* A number in two's complement. A batch moves d and e less than l further from 0, so they stay
 * below 21l, and even UNIT times that fits. */
#define WORDS 9
typedef struct {
    uint32_t w[WORDS];
} signed_number;

/* What f or g has become: its low bits, and the signed factors for which it is
 * (of_f f + of_g g)/UNIT. Together they are at most UNIT in size. */
typedef struct {
    uint32_t low, of_f, of_g;
} step_row;

/* All ones if the word is negative, else 0. */
EM4_ALWAYS_INLINE uint32_t sign_of(uint32_t word) {
    return em4_opaque((uint32_t)((int32_t)em4_opaque(word) >> 31));
}

/* The part of a step that acts on one member of both rows, before the halving. The masks say that
 * delta > 0 and that g is odd. */
EM4_ALWAYS_INLINE void exchange_and_add(uint32_t *f, uint32_t *g, uint32_t is_positive,
                                        uint32_t is_odd) {
    *g += ((*f ^ is_positive) - is_positive) & is_odd;
    *f += *g & em4_opaque(is_positive & is_odd);
}

/* Takes and returns -2 delta, whose top bit says that delta > 0. */
EM4_OWN_FRAME static uint32_t run_batch(step_row rows[2], uint32_t count, uint32_t f_low,
                                        uint32_t g_low) {
    step_row f = {f_low, 1, 0}, g = {g_low, 0, 1};
    EM4_ROLLED
    for (int i = 0; i < STEPS; i++) {
        const uint32_t is_positive = sign_of(count);
        const uint32_t is_odd = sign_of(g.low << 31);
        const uint32_t exchanges = em4_opaque(is_positive & is_odd);
        count = (count ^ exchanges) - exchanges - 2;
        exchange_and_add(&f.low, &g.low, is_positive, is_odd);
        exchange_and_add(&f.of_f, &g.of_f, is_positive, is_odd);
        exchange_and_add(&f.of_g, &g.of_g, is_positive, is_odd);
        g.low >>= 1;
        f.of_f <<= 1; /* in place of halving g's, as the unit doubles */
        f.of_g <<= 1;
    }
    rows[0].of_f = f.of_f, rows[0].of_g = f.of_g;
    rows[1].of_f = g.of_f, rows[1].of_g = g.of_g;
    return count;
}

/* out = (of_f pair[0] + of_g pair[1] + ml)/UNIT, for the least m that makes the division exact. For
 * f and g that is 0. `out` may be one of the pair.
 *
 * The products are unsigned: a negative factor times x is its size times (the complement of x, plus
 * 1). The three factors add up to less than 2^31, so a column fits in 64 bits. */
EM4_OWN_FRAME static void apply_row(signed_number *out, const signed_number pair[2],
                                    const step_row *by) {
    const uint32_t sign_f = sign_of(by->of_f), size_f = (by->of_f ^ sign_f) - sign_f;
    const uint32_t sign_g = sign_of(by->of_g), size_g = (by->of_g ^ sign_g) - sign_g;
    const uint32_t lowest = by->of_f * pair[0].w[0] + by->of_g * pair[1].w[0];
    const uint32_t m = lowest * MINUS_INVERSE_OF_ORDER % UNIT;
    uint32_t carry = (size_f & sign_f) + (size_g & sign_g), last = 0;
    EM4_UNROLL
    for (int i = 0; i < WORDS; i++) {
        uint64_t column = em4_word_product(size_f, pair[0].w[i] ^ sign_f) + em4_opaque(carry);
        column += em4_word_product(size_g, pair[1].w[i] ^ sign_g);
        column += i < 8 ? em4_word_product(m, em4_order[i]) : 0;
        if (i > 0) {
            out->w[i - 1] = last >> STEPS | (uint32_t)column << (32 - STEPS);
        }
        last = (uint32_t)column;
        carry = (uint32_t)(column >> 32);
    }
    out->w[WORDS - 1] = last >> STEPS | sign_of(last) << (32 - STEPS);
}

static void apply_rows(signed_number pair[2], const step_row rows[2]) {
    signed_number first;
    apply_row(&first, pair, &rows[0]);
    apply_row(&pair[1], pair, &rows[1]);
    em4_bytes_copy((uint8_t *)&pair[0], (const uint8_t *)&first, sizeof first);
}

/* out = d mod l, or -d mod l if `sign` is all ones. Adding 32l makes either positive. */
EM4_OWN_FRAME static void reduce_inverse(uint32_t out[8], const signed_number de[2],
                                         uint32_t sign) {
    static const uint32_t thirty_two[4] = {32};
    const step_row by = {0, (UNIT ^ sign) - sign, 0};
    signed_number inverse;
    uint32_t wide[16];
    apply_row(&inverse, de, &by);
    em4_bytes_clear(wide, sizeof wide);
    em4_bytes_copy((uint8_t *)wide, (const uint8_t *)&inverse, 32);
    em4_words_muladd(wide, em4_order, 8, thirty_two);
    wide[8] += inverse.w[8];
    em4_scalar_reduce(out, wide);
}

void em4_scalar_invert(uint32_t out[8], const uint32_t a[8]) {
    EM4_REQUIRE(em4_is_below_order(a));
    signed_number fg[2], de[2];
    em4_bytes_clear(fg, sizeof fg);
    em4_bytes_clear(de, sizeof de);
    em4_bytes_copy((uint8_t *)&fg[0], (const uint8_t *)em4_order, 32);
    em4_bytes_copy((uint8_t *)&fg[1], (const uint8_t *)a, 32);
    de[1].w[0] = 1;
    uint32_t count = ~0u;
    EM4_ROLLED
    for (int i = 0; i < BATCHES; i++) {
        step_row rows[2];
        count = run_batch(rows, count, fg[0].w[0], fg[1].w[0]);
        apply_rows(fg, rows);
        apply_rows(de, rows);
    }
    EM4_ENSURE(em4_has_bits(fg[1].w, WORDS, 0));
    reduce_inverse(out, de, sign_of(fg[0].w[WORDS - 1]));
}

EM4_END_OF_SOURCE
