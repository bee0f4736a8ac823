#include "moments.h"

#include <math.h>
#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "power.h"
#include "vectors.h"

/* |level - CENTRE| is at most 2^5, so a square fits 16 bits. `counted` is -1 for each lane that
 * counts, and 0 for the others. */
static void accumulate(uint32_t *restrict sums, const uint8_t *rows, size_t count,
                       const int16_t *counted) {
    for (size_t half = 0; half < 2 * count; half++, sums += 4, rows += LANES / 2) {
        for (size_t i = 0; i < LANES / 2; i++) {
            const int16_t x = (int16_t)((rows[i] - CENTRE) & counted[half % 2 * (LANES / 2) + i]);
            const int16_t square = (int16_t)(x * x);
            sums[0] += (uint32_t)x;
            sums[1] += (uint32_t)square;
            sums[2] += (uint32_t)(square * x);
            sums[3] += (uint32_t)(square * square);
        }
    }
}

#if defined(__x86_64__)
/* The same, for vectors of that many bits. A compiler would add up each of a row's eight vectors
 * alone, which takes most of the time. Here two rounds of interleaving leave a part of all four
 * sums in every 128 bits of one vector. */
#define VECTOR(bits, operation, ...) _mm##bits##_##operation(__VA_ARGS__)
#define JOINED(bits, width, a, b)                                                                  \
    VECTOR(bits, add_epi32, VECTOR(bits, unpacklo_epi##width, a, b),                               \
           VECTOR(bits, unpackhi_epi##width, a, b))
#define ACCUMULATE(target, name, bits, load_bytes, add_up)                                         \
    target static void name(uint32_t *sums, const uint8_t *rows, size_t count,                     \
                            const int16_t *counted) {                                              \
        typedef __m##bits##i vector;                                                               \
        const vector centre = VECTOR(bits, set1_epi16, CENTRE);                                    \
        const vector ones = VECTOR(bits, set1_epi16, 1);                                           \
        vector masks[LANES * 16 / bits];                                                           \
        __builtin_memcpy(masks, counted, sizeof masks);                                            \
        for (; count--; rows += LANES) {                                                           \
            for (size_t set = 0; set < 2; set++, sums += 4) {                                      \
                vector first = {0}, second = {0}, third = {0}, fourth = {0};                       \
                for (size_t n = 0; n < LANES * 8 / bits; n++) {                                    \
                    const size_t i = set * LANES / 2 + n * bits / 16;                              \
                    vector x = VECTOR(bits, cvtepu8_epi16, load_bytes((const void *)(rows + i)));  \
                    x = VECTOR(bits, sub_epi16, x, centre) & masks[i * 16 / bits];                 \
                    const vector square = VECTOR(bits, mullo_epi16, x, x);                         \
                    first = VECTOR(bits, add_epi16, first, x);                                     \
                    second = VECTOR(bits, add_epi16, second, square);                              \
                    third = VECTOR(bits, add_epi32, third, VECTOR(bits, madd_epi16, square, x));   \
                    fourth =                                                                       \
                        VECTOR(bits, add_epi32, fourth, VECTOR(bits, madd_epi16, square, square)); \
                }                                                                                  \
                first = VECTOR(bits, madd_epi16, first, ones);                                     \
                second = VECTOR(bits, madd_epi16, second, ones);                                   \
                const vector low = JOINED(bits, 32, first, second);                                \
                const vector high = JOINED(bits, 32, third, fourth);                               \
                add_up(sums, JOINED(bits, 64, low, high));                                         \
            }                                                                                      \
        }                                                                                          \
    }

AVX2 INLINE void add_up_256(uint32_t *sums, __m256i parts) {
    const __m128i sum =
        _mm_add_epi32(_mm256_castsi256_si128(parts), _mm256_extracti128_si256(parts, 1));
    _mm_storeu_si128((void *)sums, _mm_add_epi32(_mm_loadu_si128((void *)sums), sum));
}

AVX512 INLINE void add_up_512(uint32_t *sums, __m512i parts) {
    add_up_256(
        sums, _mm256_add_epi32(_mm512_castsi512_si256(parts), _mm512_extracti64x4_epi64(parts, 1)));
}

ACCUMULATE(AVX2, accumulate_avx2, 256, _mm_loadu_si128, add_up_256)
ACCUMULATE(AVX512, accumulate_avx512, 512, _mm256_loadu_si256, add_up_512)
#else
#define accumulate_avx2 accumulate
#define accumulate_avx512 accumulate
#endif

void moments_add(uint32_t *sums, const uint8_t *rows, uint32_t count, const uint32_t used[2]) {
    int16_t counted[LANES];
    EACH_LANE counted[i] = (int16_t)(i % (LANES / 2) < used[i / (LANES / 2)] ? -1 : 0);
    if (HAS_AVX512) {
        accumulate_avx512(sums, rows, count, counted);
    } else if (HAS_AVX2) {
        accumulate_avx2(sums, rows, count, counted);
    } else {
        accumulate(sums, rows, count, counted);
    }
}

/* A number for each of the two sets. */
typedef double pair __attribute__((vector_size(16)));

INLINE pair sum_of(const struct sums *parts, size_t part_count, size_t row, size_t power) {
    const size_t at = 8 * row + power - 1;
    pair sum = {0, 0};
    for (const struct sums *part = parts; part < parts + part_count; part++) {
        const uint32_t *narrow = part->narrow;
        sum += part->wide   ? (pair){part->wide[at], part->wide[at + 4]}
               : power == 4 ? (pair){narrow[at], narrow[at + 4]}
                            : (pair){(int32_t)narrow[at], (int32_t)narrow[at + 4]};
    }
    return sum;
}

/* `least` keeps the rounding of sets that do not vary from passing for a difference. */
INLINE float welch(pair means, pair variances_of_means, double least) {
    const double spread = variances_of_means[0] + variances_of_means[1];
    return (float)((means[0] - means[1]) / sqrt(spread > least ? spread : least));
}

void moments_t(float *first_order, float *second_order, size_t rows, const struct sums *parts,
               size_t part_count, const double traces[2]) {
    const pair n = {traces[0], traces[1]};
    const pair weights = {1 / fmax(n[0] - 1, 1), 1 / fmax(n[1] - 1, 1)};
    for (size_t row = 0; row < rows; row++) {
        const pair m1 = sum_of(parts, part_count, row, 1) / n;
        const pair m2 = sum_of(parts, part_count, row, 2) / n;
        const pair m3 = sum_of(parts, part_count, row, 3) / n;
        const pair m4 = sum_of(parts, part_count, row, 4) / n;
        const pair variance = m2 - m1 * m1;
        const pair fourth = m4 - m1 * (4 * m3 - m1 * (6 * m2 - 3 * m1 * m1));
        first_order[row] = welch(m1, variance * weights, 1e-12);
        second_order[row] = welch(variance, (fourth - variance * variance) * weights, 1e-9);
    }
}
