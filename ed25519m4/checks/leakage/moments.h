/* The sums of the powers of each sample, in a fixed and a random set of traces, and their t-test.
 */
#include <stddef.h>
#include <stdint.h>

/* Adds the first four powers of (level - CENTRE) to sums[row][set][power - 1], for each row. The
 * lower half of the lanes is set 0 and the upper half set 1, and only the first `used` of each
 * count. A level is at most 2 CENTRE. The sums are mod 2^32. */
#define CENTRE 32
void moments_add(uint32_t *sums, const uint8_t *rows, uint32_t count, const uint32_t used[2]);

/* Such sums, in one of two forms. In `narrow`, only those of the fourth powers have no sign. */
struct sums {
    const uint32_t *narrow;
    const double *wide;
};

/* Each row's t, for the sets' means and their variances. The parts have `traces` between them. */
void moments_t(float *first_order, float *second_order, size_t rows, const struct sums *parts,
               size_t part_count, const double traces[2]);
