/* Inversion by the divsteps of Bernstein and Yang: a binary GCD whose steps take constant time.
 *
 * f is odd, and a counter delta starts at 1/2. One divstep takes (delta, f, g) to
 *
 *     (1 - delta, g, (g - f)/2)              if delta > 0 and g is odd,
 *     (1 + delta, f, (g + (g mod 2) f)/2)    otherwise.
 *
 * From (f, g) = (p, a), 590 steps bring g to 0 and f to +-1 for any a below 2^256 (Wuille's bound).
 * d and e follow the same steps mod p from (0, 1), which keeps d a = f and e a = g. So the inverse
 * is +-d. For a = 0, d stays 0.
 *
 * n steps depend only on the low n bits of f and g. So a batch runs them on single words, records
 * their effect as a matrix, and then applies that to the long numbers, whose digits have n bits.
 */
#include "machine.h"

#if EM4_INVERT_FROM == EM4_PORTABLE

/* A batch is as long as lets one multiplication give a digit times an entry of the matrix. */
#if ED25519M4_LONG_MULTIPLY
#define BATCH 30
typedef uint32_t digit;
typedef uint64_t packed_row;
typedef int64_t column;
#else
#define BATCH 15
typedef uint16_t digit;
typedef uint32_t packed_row;
typedef int32_t column;
#endif

#define STEPS 600
#define LOW_DIGITS (255 / BATCH)
#define DIGIT_MASK ((1 << BATCH) - 1)
#define INVERSE_OF_19 0x286bca1b /* mod 2^32 */

/* Radix 2^BATCH. The top digit carries the sign. */
typedef struct {
    digit low[LOW_DIGITS];
    int32_t top;
} number;

/* p = 2^255 - 19, and 2^255 is this much of the top digit. */
#define P_LOW (-19)
#define P_TOP (1 << 255 % BATCH)

/* A row of a batch's matrix takes (x, y) to (ax + by) / 2^BATCH. Both a and b are above -2^BATCH,
 * and |a| + |b| is at most 2^BATCH. */
typedef struct {
    int32_t a, b;
} row;

/* During a batch, a row is the one number a + 2^ROW_SHIFT b. */
#define ROW_SHIFT (8 * sizeof(digit))

static row unpacked(packed_row packed) {
    /* With DIGIT_MASK added to each, a and b are from 0 to 2^(BATCH + 1) - 1. */
    packed += DIGIT_MASK + ((packed_row)DIGIT_MASK << ROW_SHIFT);
    return (row){(int32_t)(digit)packed - DIGIT_MASK, (int32_t)(packed >> ROW_SHIFT) - DIGIT_MASK};
}

/* Runs one batch on the low digits of f and g, and returns the new level. `level` is
 * -(delta + 1/2), which is negative exactly when delta is positive.
 *
 * Masks stand in for the two cases. An odd g gains f, or loses it if delta is positive. In that
 * last case f then gains the new g, which makes it the old g. The two rows follow f and g, but
 * where g is halved, f's row is doubled instead, so that both stay whole numbers. */
EM4_OWN_FRAME static uint32_t divsteps(row matrix[2], uint32_t level, uint32_t f, uint32_t g) {
    packed_row f_row = 1, g_row = (packed_row)1 << ROW_SHIFT;
    for (unsigned step = 0; step < BATCH; step++) {
        const packed_row positive = (packed_row)(int32_t)em4_opaque(0 - (level >> 31));
        const packed_row odd = (packed_row)(int32_t)em4_opaque(0 - (g & 1));
        g += (uint32_t)(((f ^ positive) - positive) & odd);
        g_row += ((f_row ^ positive) - positive) & odd;
        const packed_row exchange = positive & odd;
        f += g & (uint32_t)exchange;
        f_row = (f_row + (g_row & exchange)) << 1;
        g >>= 1;
        level = (level ^ (uint32_t)exchange) - 1;
    }
    matrix[0] = unpacked(f_row);
    matrix[1] = unpacked(g_row);
    return level;
}

static uint32_t sign_mask(const number *x) {
    return em4_bit_mask((uint32_t)x->top >> 31);
}

/* out = (ax + by + mp) / 2^BATCH, with an m that makes the division exact. `out` may be x or y.
 * As p = -19 mod 2^BATCH, that needs
 *
 *     m = (ax + by)/19 mod 2^BATCH.
 *
 * Of those m, this takes the largest that is at most `most`. */
EM4_OWN_FRAME static void combine(number *out, const row *by, const number *x, const number *y,
                                  uint32_t most) {
    const column a = by->a, b = by->b;
    column sum = a * (int32_t)x->low[0] + b * (int32_t)y->low[0];
    const column m = (int32_t)(most - ((most - (uint32_t)sum * INVERSE_OF_19) & DIGIT_MASK));
    sum += m * P_LOW;
    EM4_UNROLL
    for (unsigned i = 1; i < LOW_DIGITS; i++) {
        sum = (sum >> BATCH) + a * (int32_t)x->low[i] + b * (int32_t)y->low[i];
        out->low[i - 1] = sum & DIGIT_MASK;
    }
    sum = (sum >> BATCH) + a * x->top + b * y->top + m * P_TOP;
    out->low[LOW_DIGITS - 1] = sum & DIGIT_MASK;
    out->top = (int32_t)(sum >> BATCH);
}

/* The m that adds p to each of d and e that is negative. Less than 2^BATCH below that, the result
 * of combine() stays between -2p and p if d and e are. */
static uint32_t most_for(const row *by, const number *d, const number *e) {
    return ((uint32_t)by->a & sign_mask(d)) + ((uint32_t)by->b & sign_mask(e));
}

/* Negates x under one mask, then adds p under another. */
static void adjust(number *x, uint32_t negate, uint32_t add) {
    int32_t sum = (int32_t)((uint32_t)P_LOW & add);
    EM4_ROLLED
    for (unsigned i = 0; i < LOW_DIGITS; i++) {
        sum += (int32_t)((x->low[i] ^ negate) - negate);
        x->low[i] = sum & DIGIT_MASK;
        sum >>= BATCH;
    }
    x->top = (int32_t)((((uint32_t)x->top ^ negate) - negate) + (P_TOP & add)) + sum;
}

/* a is below 2^255. */
static void split(number *out, const em4_fe *a) {
    EM4_ROLLED
    for (unsigned i = 0, at = 0; i < LOW_DIGITS; i++, at += BATCH) {
        const uint32_t above = at < 224 ? a->w[at / 32 + 1] << 1 << (31 - at % 32) : 0;
        out->low[i] = (a->w[at / 32] >> at % 32 | above) & DIGIT_MASK;
    }
    out->top = (int32_t)(a->w[7] >> LOW_DIGITS * BATCH % 32);
}

/* x is from 0 to 2p. */
static void join(em4_fe *out, const number *x) {
    *out = (em4_fe){.w[7] = (uint32_t)x->top << LOW_DIGITS * BATCH % 32};
    EM4_ROLLED
    for (unsigned i = 0, at = 0; i < LOW_DIGITS; i++, at += BATCH) {
        out->w[at / 32] |= (uint32_t)x->low[i] << at % 32;
        if (at < 224) {
            out->w[at / 32 + 1] |= (uint32_t)x->low[i] >> 1 >> (31 - at % 32);
        }
    }
}

EM4_BY_NAME void em4_fe_invert_divsteps(em4_fe *out, const em4_fe *a) {
    /* A new f or d goes to the spare number, and the old one becomes the spare. */
    number room[5] = {[3].low[0] = 1};
    number *f = room, *g = room + 1, *d = room + 2, *e = room + 3, *spare = room + 4;
    uint32_t level = (uint32_t)-1;

    adjust(f, 0, (uint32_t)-1);
    em4_fe_freeze(out, a);
    split(g, out);

    EM4_ROLLED
    for (unsigned batch = 0; batch < STEPS / BATCH; batch++) {
        row matrix[2];
        number *const old_f = f;
        level = divsteps(matrix, level, f->low[0], g->low[0]);
        combine(spare, &matrix[0], f, g, 0);
        combine(g, &matrix[1], f, g, 0);
        combine(old_f, &matrix[0], d, e, most_for(&matrix[0], d, e));
        combine(e, &matrix[1], d, e, most_for(&matrix[1], d, e));
        f = spare;
        spare = d;
        d = old_f;
    }

    /* From (-2p, p) to (-p, p), and with the sign of f to (0, 2p). */
    adjust(d, 0, sign_mask(d));
    adjust(d, sign_mask(f), (uint32_t)-1);
    join(out, d);
}

#endif

EM4_END_OF_SOURCE
