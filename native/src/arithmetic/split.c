/* Writes a scalar k as a fraction +-rho/delta mod 8l, whose two parts have half its length.
 *
 * This is Euclid's extended algorithm on (8l, k), stopped halfway. It keeps two rows (r, t), each
 * with r = +-t k mod 8l, from (8l, 0) and (k, 1). A step subtracts q times the smaller r from the
 * larger. The rows' signs are opposite, so it adds q times the one t to the other. With 101 for 8l
 * and k = 37, the rows run
 *
 *     (101, 0), (37, 1), (27, 2), (10, 3), (7, 8):   10 = 3 * 37 and 7 = -8 * 37 mod 101.
 *
 * Each step keeps r0 t1 + r1 t0 = 8l. Only an r of at least 2^128 is subtracted, so no t reaches
 * 2^128. The two t are coprime, so one of them is odd, and that row is the answer.
 *
 * Lehmer's speed-up finds many steps from the leading 32 bits of the two r alone. It gathers them
 * in a matrix, and applies that to the long numbers once.
 */
#include "split.h"

#include "../em4_contracts.h"
#include "../em4_tables.h"
#include "vartime.h"
#include "words.h"

typedef struct {
    uint32_t r[9]; /* the last word stays 0, for em4_words_window */
    uint32_t t[4];
    uint32_t negative;
} euclid_row;

/* The first row becomes a first - b second, and the second becomes d second - c first. */
typedef struct {
    uint32_t a, b, c, d;
} matrix;

static uint32_t bit_length(const uint32_t r[8]) {
    EM4_ROLLED
    for (uint32_t i = 8; i > 0; i--) {
        if (r[i - 1]) {
            return 32 * i - em4_leading_zeros_vartime(r[i - 1]);
        }
    }
    return 0;
}

/* Runs Euclid on the leading words x >= y of the two r, and returns the matrix of those steps.
 *
 * The bits that were cut off make x uncertain by less than max(a, b), and y by less than max(c, d),
 * which are b and d after the first step. So it stops before a step that could, for the whole
 * numbers, give a negative result or divide by less than `least`, which stands for 2^128. The
 * matrix's entries stay below 2^16. */
static matrix leading_steps(uint32_t x, uint32_t y, uint32_t least) {
    matrix m = {1, 0, 0, 1};
    while (y >= m.d + least) {
        uint32_t q = em4_quotient_vartime(x, y);
        x -= q * y;
        if (x < m.b + q * m.d) {
            break;
        }
        m.a += q * m.c;
        m.b += q * m.d;
        if (x < m.b + least) {
            break;
        }
        q = em4_quotient_vartime(y, x);
        y -= q * x;
        if (y < m.d + q * m.b) {
            break;
        }
        m.c += q * m.a;
        m.d += q * m.b;
    }
    return m;
}

/* (x, y) = (ax + by, cx + dy) mod 2^(32 words), or with `minus` all ones (ax - by, dy - cx): a
 * number's negative is its complement plus 1. The entries are below 2^16, so a carry fits a
 * word. */
static inline void apply_matrix(uint32_t *x, uint32_t *y, uint32_t words, matrix m,
                                uint32_t minus) {
    EM4_REQUIRE((m.a | m.b | m.c | m.d) < 1u << 16 && em4_is_mask(minus));
    uint32_t carry_x = m.b & minus, carry_y = m.c & minus;
    EM4_ROLLED
    for (const uint32_t *end = x + words; x != end; x++, y++) {
        uint64_t sum_x =
            carry_x + em4_product_vartime(m.a, *x) + em4_product_vartime(m.b, *y ^ minus);
        uint64_t sum_y =
            carry_y + em4_product_vartime(m.d, *y) + em4_product_vartime(m.c, *x ^ minus);
        *x = (uint32_t)sum_x;
        *y = (uint32_t)sum_y;
        carry_x = (uint32_t)(sum_x >> 32);
        carry_y = (uint32_t)(sum_y >> 32);
    }
}

EM4_OWN_FRAME static void apply(euclid_row *first, euclid_row *second, const matrix *m,
                                uint32_t length) {
    apply_matrix(first->r, second->r, (length + 31) / 32, *m, ~0u);
    apply_matrix(first->t, second->t, 4, *m, 0);
}

/* Word i of x 2^shift. */
static uint32_t shifted_word(const uint32_t *x, uint32_t shift, uint32_t i) {
    if (32 * i >= shift) {
        return em4_words_window(x, 32 * i - shift);
    }
    return shift - 32 * i < 32 ? x[0] << (shift - 32 * i) : 0;
}

/* The slow step, for a quotient that the leading words cannot tell: one step with q = 2^shift. */
static void subtract_shifted(euclid_row *first, const euclid_row *second, uint32_t shift) {
    uint32_t shifted[8], t[5] = {second->t[0], second->t[1], second->t[2], second->t[3], 0};
    EM4_ROLLED
    for (uint32_t i = 0; i < 8; i++) {
        shifted[i] = shifted_word(second->r, shift, i);
    }
    em4_words_sub(first->r, first->r, shifted);
    uint64_t sum = 0;
    EM4_ROLLED
    for (uint32_t i = 0; i < 4; i++) {
        sum = (sum >> 32) + first->t[i] + shifted_word(t, shift, i);
        first->t[i] = (uint32_t)sum;
    }
}

static int is_less(const uint32_t a[8], const uint32_t b[8]) {
    int i = 7;
    while (i > 0 && a[i] == b[i]) {
        i--;
    }
    return a[i] < b[i];
}

uint32_t em4_split_vartime(uint32_t rho[8], uint32_t delta[4], const uint32_t k[8]) {
    EM4_REQUIRE(em4_is_below_order(k));
    euclid_row rows[2], *large = &rows[0], *small = &rows[1];
    em4_bytes_clear(rows, sizeof rows);
    EM4_ROLLED
    for (uint32_t i = 0; i < 8; i++) {
        large->r[i] = em4_order[i] << 3 | (i ? em4_order[i - 1] >> 29 : 0);
        small->r[i] = k[i];
    }
    large->negative = 1;
    small->t[0] = 1;

    while (small->r[4] | small->r[5] | small->r[6] | small->r[7]) {
        /* Both r lose the same low bits, so that the larger fits one word. At that scale 2^128 is
         * 2^(128 - dropped), rounded up. */
        uint32_t length = bit_length(large->r), dropped = length - 32;
        matrix m =
            leading_steps(em4_words_window(large->r, dropped), em4_words_window(small->r, dropped),
                          dropped < 128 ? 1u << (128 - dropped) : 1);
        if (m.b) { /* at least one step was found */
            apply(large, small, &m, length);
        } else {
            /* Shifted to one bit short of the larger r, the smaller cannot exceed it. */
            uint32_t gap = length - bit_length(small->r);
            subtract_shifted(large, small, gap ? gap - 1 : 0);
        }
        if (is_less(large->r, small->r)) {
            euclid_row *swapped = large;
            large = small;
            small = swapped;
        }
    }

    const euclid_row *odd = small->t[0] & 1 ? small : large;
    em4_bytes_copy((uint8_t *)rho, (const uint8_t *)odd->r, 32);
    em4_bytes_copy((uint8_t *)delta, (const uint8_t *)odd->t, 16);
    EM4_ENSURE(delta[0] & 1 && em4_is_below_order(rho));
    return odd->negative;
}

EM4_END_OF_SOURCE
