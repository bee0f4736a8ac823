#include "comb_tally.h"

#include "../em4_compiler.h"
#include "../em4_tables.h"

#define BLOCKS EM4_PROTECTED_BLOCKS
#define TEETH EM4_PROTECTED_TEETH
#define SPACING EM4_PROTECTED_SPACING
#define ENTRIES (1u << (TEETH - 1))
#define GROUP (ENTRIES < 8 ? ENTRIES : 8)

/* The first word of entry `index` of the block, in either layout of em4_tables.h. A scanned block
 * is read whole: each group's polynomial is evaluated, and only the index's own group counts. */
static inline uint32_t first_word(const uint32_t *block, uint32_t index) {
    if (ED25519M4_INDEXED_LOOKUP) {
        const volatile uint32_t *entry = block + EM4_AFFINE_WORDS * index;
        /* A flash keeps the last line that was read. With one block the next index may be the
         * same, and the time would show that. So another line of the entry is read in between. */
        if (BLOCKS == 1) {
            const uint32_t word = entry[0];
            (void)entry[EM4_AFFINE_WORDS - 1];
            return word;
        }
        return entry[0];
    }
    uint32_t word = 0;
    for (uint32_t first = 0; first < ENTRIES; first += GROUP) {
        /* Each bit of the index in turn halves the number of coefficients. */
        uint32_t c[GROUP];
        EM4_UNROLL
        for (uint32_t m = 0; m < GROUP; m++) {
            c[m] = block[EM4_AFFINE_WORDS * first + m];
        }
        EM4_UNROLL
        for (uint32_t level = 0; 1u << level < GROUP; level++) {
            const uint32_t bit = em4_opaque(index >> level & 1);
            EM4_UNROLL
            for (uint32_t m = 0; m < GROUP >> (level + 1); m++) {
                c[m] = c[2 * m] + bit * c[2 * m + 1];
            }
        }
        /* The factor is 1 in the index's own group, where first ^ index < GROUP, and else 0. */
        word += ENTRIES == GROUP ? c[0] : c[0] * (em4_opaque((first ^ index) - GROUP) >> 31);
    }
    return word;
}

/* The digits that the teeth read in one block and column, as the bits of a number. */
static inline uint32_t read_teeth(const uint32_t *digits, uint32_t block, uint32_t column) {
    uint32_t bits = 0;
    EM4_UNROLL
    for (uint32_t tooth = 0; tooth < TEETH; tooth++) {
        /* Both forms are the same digit. The second lets the compiler read each word only once. */
        const uint32_t position = (block * TEETH + tooth) * SPACING + column;
        const uint32_t digit = TEETH * SPACING == 32 ? digits[block] >> column >> tooth * SPACING
                                                     : digits[position / 32] >> position % 32;
        bits |= (digit & 1) << tooth;
    }
    return bits;
}

uint32_t em4_comb_tally(const uint32_t *table, const uint32_t *digits) {
    uint32_t tally = 0;
    EM4_ROLLED
    for (uint32_t column = SPACING; column-- > 0;) {
        EM4_ROLLED
        for (uint32_t block = 0; block < BLOCKS; block++) {
            const uint32_t bits = read_teeth(digits, block, column);
            const uint32_t negate = em4_opaque((bits >> (TEETH - 1)) - 1);
            const uint32_t *entries = table + EM4_AFFINE_WORDS * ENTRIES * block;
            const uint32_t word = first_word(entries, (bits ^ negate) % ENTRIES);
            tally = EM4_TALLY_FACTOR * tally + (word ^ negate);
        }
        tally += column > 0;
    }
    return tally;
}

EM4_END_OF_SOURCE
