/* A secret multiple of a point whose comb the user brings. curve/fixed_base_comb.c explains the
 * comb, and em4_tables.h the two layouts of its table.
 *
 * The comb's kernel is built for one shape and layout, so any other table is walked here. So is a
 * table for indexed lookup, as nothing says that the user's lies where no data cache sees it.
 */
#include "../arithmetic/scalar.h"
#include "../curve/point.h"
#include "../em4_tables.h"
#include "elements.h"

/* A table's layout, as ed25519m4/tables/standalone.py writes it. In hex it is LNNNTSSS, for the
 * lookup L and the shape (N, T, S). */
#define INDEXED 1u
#define SCANNED 2u
#define KERNELS_LAYOUT                                                                             \
    (SCANNED << 28 | ED25519M4_COMB_BLOCKS << 16 | ED25519M4_COMB_TEETH << 12 |                    \
     ED25519M4_COMB_SPACING)

#define FEWEST_DIGITS 253
#define MOST_DIGITS 512
#define DIGIT_WORDS (MOST_DIGITS / 32 + 2)

typedef struct {
    const uint32_t *words;
    uint32_t layout, lookup, blocks, teeth, spacing;
} user_table;

/* Fills DIGIT_WORDS words with the digits of a comb that has `count` of them. */
EM4_OWN_FRAME static void recode_for_table(uint32_t *digits, const uint8_t a[32], uint32_t count) {
    uint32_t scalar[8];
    EM4_ROLLED
    for (uint32_t i = 0; i < DIGIT_WORDS; i++) { /* 2^count - 1 */
        digits[i] = i < count / 32 ? ~0u : i == count / 32 ? (1u << count % 32) - 1 : 0;
    }
    em4_scalar_reduce(digits, digits);
    em4_scalar_load(scalar, a);
    em4_scalar_recode(scalar, scalar, digits);
    em4_bytes_clear(digits, 4 * DIGIT_WORDS);
    em4_bytes_copy((uint8_t *)digits, (const uint8_t *)scalar, sizeof scalar);
}

/* Adds up the words that make one entry, and reads all the others of the block too. A table for
 * indexed lookup is like a scanned one whose groups have one entry each. */
EM4_OWN_FRAME static void scan_block(uint32_t out[EM4_AFFINE_WORDS], const uint32_t *block,
                                     uint32_t entries, uint32_t group, uint32_t index) {
    em4_bytes_clear(out, 4 * EM4_AFFINE_WORDS);
    EM4_ROLLED
    for (uint32_t i = 0; i < entries; i++) {
        /* 0 if i is in the index's group, and has no bit that the index lacks. */
        const uint32_t misfit = ((i ^ index) & -group) | (i & ~index);
        const uint32_t mask = em4_opaque(-em4_bit_of(em4_opaque(misfit) - 1, 31));
        const uint32_t *word = block + EM4_AFFINE_WORDS * (i & -group) + (i & (group - 1));
        EM4_UNROLL
        for (int row = 0; row < EM4_AFFINE_WORDS; row += 2, word += 2 * group) {
            out[row] += word[0] & mask;
            out[row + 1] += word[group] & mask;
        }
    }
}

/* The signed sum under the teeth of one block, of which the lowest is at digit `position`. */
static void select_entry(em4_affine_entry *entry, const user_table *table, uint32_t block,
                         const uint32_t *digits, uint32_t position) {
    const uint32_t entries = 1u << (table->teeth - 1);
    const uint32_t group = table->lookup == INDEXED ? 1 : entries < 8 ? entries : 8;
    uint32_t bits = 0;
    EM4_ROLLED
    for (uint32_t tooth = 0; tooth < table->teeth; tooth++, position += table->spacing) {
        bits |= (digits[position / 32] >> position % 32 & 1) << tooth;
    }
    /* Where the top digit is -1, the entry with every digit flipped is negated. */
    const uint32_t is_negative = em4_bit_of(~bits, table->teeth - 1);
    scan_block((uint32_t *)entry, table->words + EM4_AFFINE_WORDS * entries * block, entries, group,
               (bits ^ em4_opaque(-is_negative)) & (entries - 1));
    em4_fe_swap_if(&entry->sum, &entry->difference, is_negative);
    em4_fe_negate_if(&entry->product, is_negative);
}

EM4_OWN_FRAME static void walk(em4_point *sum, const user_table *table, const uint32_t *digits) {
    em4_point_set_identity(sum);
    for (uint32_t column = table->spacing; column-- > 0;) {
        for (uint32_t block = 0; block < table->blocks; block++) {
            const uint16_t step = EM4_STEP_KEY_AFFINE | (block == 0); /* which doubles first */
            em4_affine_entry entry;
            select_entry(&entry, table, block, digits,
                         block * table->teeth * table->spacing + column);
            em4_point_walk_vartime(sum, &step, 1, NULL, &entry);
        }
    }
}

EM4_OWN_FRAME static void run_comb(em4_point *product, const uint8_t a[32], const user_table *table,
                                   uint32_t count) {
    uint32_t digits[DIGIT_WORDS];
    recode_for_table(digits, a, count);
    if (!ED25519M4_INDEXED_LOOKUP && table->layout == KERNELS_LAYOUT) {
        em4_point_comb(product, table->words, digits);
    } else {
        walk(product, table, digits);
    }
}

static int multiply_by_table(void *result, const void *a, const void *described) {
    const user_table *table = described;
    const uint32_t count = table->blocks * table->teeth * table->spacing;
    em4_point product;
    int status = ED25519M4_ERROR_POINT;
    if ((table->lookup == INDEXED || table->lookup == SCANNED) && count >= FEWEST_DIGITS &&
        count <= MOST_DIGITS) {
        run_comb(&product, a, table, count);
        /* Erased flash, or a table in another form, leads off the curve. */
        status = em4_element_status(em4_point_is_sound(&product));
    }
    return em4_element_close(result, &product, status);
}

EM4_BY_NAME int ed25519m4_point_mul_table(ed25519m4_point *result, const uint8_t a[32],
                                          const uint32_t table[], uint32_t layout) {
    const user_table described = {
        table, layout, layout >> 28, layout >> 16 & 0xfff, layout >> 12 & 0xf, layout & 0xfff};
    return em4_guard(multiply_by_table, EM4_GROUP_TABLE_FRAMES, result, a, &described);
}

EM4_END_OF_SOURCE
