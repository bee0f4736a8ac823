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
 * Thirty steps depend only on the low 30 bits of f and g. So a batch runs them on single words,
 * records their effect as a matrix, and then applies that to the long numbers.
 */
#include "machine.h"

#if EM4_INVERT_FROM == EM4_PORTABLE
#include "multiply.h"

#define BATCH 30
#define BATCHES 20
#define DIGITS 9
#define DIGIT_MASK 0x3fffffff
#define INVERSE_OF_19 0x286bca1b /* mod 2^30 */

/* Radix 2^30. The last digit carries the sign, and the others are not negative. */
typedef struct {
    int32_t digit[DIGITS];
} number;

/* A batch takes (f, g) to (uf + vg, qf + rg) / 2^30. |u| + |v| and |q| + |r| are at most 2^30. */
typedef struct {
    int32_t u, v, q, r;
} transition;

/* p = 2^255 - 19, and 2^255 is this much of the last digit. */
#define P_LOW (-19)
#define P_HIGH (1 << 15)

/* Runs one batch on the low words of f and g, and returns the new level. `level` is -(delta + 1/2),
 * which is negative exactly when delta is positive.
 *
 * Masks stand in for the two cases. An odd g gains f, or loses it if delta is positive. In that
 * last case f then gains the new g, which makes it the old g. The rows (u, v) and (q, r) follow f
 * and g, but where g is halved, (u, v) is doubled instead, so that both stay whole numbers. */
static uint32_t divsteps(transition *matrix, uint32_t level, uint32_t f, uint32_t g) {
    uint32_t u = 1, v = 0, q = 0, r = 1;
    for (unsigned step = 0; step < BATCH; step++) {
        uint32_t positive = em4_bit_mask(level >> 31);
        uint32_t odd = em4_bit_mask(g);
        uint32_t exchange = positive & odd;
        g += ((f ^ positive) - positive) & odd;
        q += ((u ^ positive) - positive) & odd;
        r += ((v ^ positive) - positive) & odd;
        f += g & exchange;
        u = (u + (q & exchange)) << 1;
        v = (v + (r & exchange)) << 1;
        g >>= 1;
        level = (level ^ exchange) - 1;
    }
    *matrix = (transition){(int32_t)u, (int32_t)v, (int32_t)q, (int32_t)r};
    return level;
}

/* out = (ax + by + mp) / 2^30, where the division is exact. */
static void combine(number *out, int32_t a, const number *x, int32_t b, const number *y,
                    int32_t m) {
    int64_t sum = em4_signed_product(m, P_LOW);
    EM4_UNROLL
    for (unsigned i = 0; i < DIGITS; i++) {
        sum += em4_signed_product(a, x->digit[i]) + em4_signed_product(b, y->digit[i]);
        if (i == DIGITS - 1) {
            sum += em4_signed_product(m, P_HIGH);
        }
        if (i > 0) {
            out->digit[i - 1] = (int32_t)(sum & DIGIT_MASK);
        }
        sum >>= BATCH;
    }
    out->digit[DIGITS - 1] = (int32_t)sum;
}

static uint32_t sign_mask(const number *x) {
    return em4_bit_mask((uint32_t)x->digit[DIGITS - 1] >> 31);
}

/* The m for which combine() divides ad + be + mp exactly. As p = -19 mod 2^30, it needs
 *
 *     m = (ad + be)/19 mod 2^30.
 *
 * Of those m, this one keeps the quotient between -2p and p if d and e are. It starts from the m
 * that adds p to each of d and e that is negative, and goes down by less than 2^30. */
static int32_t multiple_of_p(int32_t a, const number *d, int32_t b, const number *e) {
    uint32_t m = ((uint32_t)a & sign_mask(d)) + ((uint32_t)b & sign_mask(e));
    uint32_t low = (uint32_t)a * (uint32_t)d->digit[0] + (uint32_t)b * (uint32_t)e->digit[0];
    return (int32_t)(m - ((m - low * INVERSE_OF_19) & DIGIT_MASK));
}

/* Negates x under one mask, then adds p under another. */
static void adjust(number *x, uint32_t negate, uint32_t add) {
    int32_t sum = (int32_t)((uint32_t)P_LOW & add);
    for (unsigned i = 0; i < DIGITS - 1; i++) {
        sum += (int32_t)(((uint32_t)x->digit[i] ^ negate) - negate);
        x->digit[i] = sum & DIGIT_MASK;
        sum >>= BATCH;
    }
    uint32_t last = ((uint32_t)x->digit[DIGITS - 1] ^ negate) - negate;
    x->digit[DIGITS - 1] = (int32_t)(last + (P_HIGH & add)) + sum;
}

EM4_BY_NAME void em4_fe_invert_divsteps(em4_fe *out, const em4_fe *a) {
    number f = {{0}}, g, d = {{0}}, e = {{1}}, next;
    uint32_t level = (uint32_t)-1;

    adjust(&f, 0, (uint32_t)-1);
    em4_fe_freeze(out, a);
    for (unsigned i = 0; i < DIGITS; i++) {
        uint32_t below = i > 0 ? out->w[i - 1] >> (32 - 2 * i) : 0;
        g.digit[i] = (int32_t)((below | (i < 8 ? out->w[i] << 2 * i : 0)) & DIGIT_MASK);
    }

    for (unsigned batch = 0; batch < BATCHES; batch++) {
        transition t;
        level = divsteps(&t, level, (uint32_t)f.digit[0], (uint32_t)g.digit[0]);
        combine(&next, t.u, &f, t.v, &g, 0);
        combine(&g, t.q, &f, t.r, &g, 0);
        f = next;
        combine(&next, t.u, &d, t.v, &e, multiple_of_p(t.u, &d, t.v, &e));
        combine(&e, t.q, &d, t.r, &e, multiple_of_p(t.q, &d, t.r, &e));
        d = next;
    }

    /* From (-2p, p) to (-p, p), and with the sign of f to (0, 2p). */
    adjust(&d, 0, sign_mask(&d));
    adjust(&d, sign_mask(&f), (uint32_t)-1);
    for (unsigned i = 0; i < 8; i++) {
        out->w[i] = (uint32_t)d.digit[i] >> 2 * i | (uint32_t)d.digit[i + 1] << (BATCH - 2 * i);
    }
}

#endif

EM4_END_OF_SOURCE
