/* Hamburg's signed comb. curve/fixed_base_comb.c explains it, and em4_tables.h has its tables'
 * layouts.
 */
#include "machine.h"

#if EM4_COMB_FROM == EM4_PORTABLE
#include "../../em4_tables.h"
#include "formulas.h"

/* A table is read word by word, and the words then make an entry. */
typedef union {
    uint32_t words[EM4_AFFINE_WORDS];
    em4_affine_entry entry;
} looked_up;

#if ED25519M4_INDEXED_LOOKUP

EM4_INLINE_FOR_SPEED void look_up(looked_up *out, const uint32_t *block, uint32_t entries,
                                  uint32_t index) {
    (void)entries;
    /* With a count that it could follow, a compiler would compare the secret addresses instead. */
    for (uint32_t word = 0; word < EM4_AFFINE_WORDS; word = em4_opaque(word + 1)) {
        out->words[word] = block[EM4_AFFINE_WORDS * index + word];
    }
}

#else

/* One word of an entry, from a row of 2, 4 or 8 coefficients: the polynomial of em4_tables.h, by
 * Horner's rule. Each bit of the index is given as a mask. */
#define OF_TWO(c, bits) ((c)[0] + ((c)[1] & (bits)[0]))
#define OF_FOUR(c, bits) (OF_TWO(c, bits) + (OF_TWO((c) + 2, bits) & (bits)[1]))
#define OF_EIGHT(c, bits) (OF_FOUR(c, bits) + (OF_FOUR((c) + 4, bits) & (bits)[2]))

/* Reads the whole block, so that no address depends on the index. */
EM4_INLINE_FOR_SPEED void look_up(looked_up *out, const uint32_t *block, uint32_t entries,
                                  uint32_t index) {
    const uint32_t group = entries < 8 ? entries : 8;
    const uint32_t bits[] = {em4_bit_mask(index), em4_bit_mask(index >> 1),
                             em4_bit_mask(index >> 2)};
    for (uint32_t first = 0; first < entries; first += group) {
        const uint32_t is_its_group = entries > 8 ? em4_zero_mask((first ^ index) >> 3) : ~0u;
        EM4_ROLLED
        for (unsigned word = 0; word < EM4_AFFINE_WORDS; word++, block += group) {
            const uint32_t value = group == 8   ? OF_EIGHT(block, bits)
                                   : group == 4 ? OF_FOUR(block, bits)
                                   : group == 2 ? OF_TWO(block, bits)
                                                : block[0];
            out->words[word] = (first ? out->words[word] : 0) | (value & is_its_group);
        }
    }
}

#endif

/* Adds the entry of one block that the comb's teeth choose: they read the digits at first,
 * first + spacing, first + 2 spacing and so on. */
EM4_INLINE_FOR_SPEED void add_block(em4_limb_point *total, const uint32_t *block,
                                    const uint32_t *digits, uint32_t first, uint32_t teeth,
                                    uint32_t spacing) {
    const uint32_t entries = (uint32_t)1 << (teeth - 1);
    looked_up found;
    em4_affine_entry *entry = &found.entry;
    uint32_t bits = 0;
    for (uint32_t tooth = 0; tooth < teeth; tooth++) {
        uint32_t position = first + tooth * spacing;
        bits |= (digits[position >> 5] >> (position & 31) & 1) << tooth;
    }

    /* The table has the entries whose top digit is +1. Where it is -1, the entry with every digit
     * flipped is subtracted, by the two exchanges that formulas.h describes. */
    uint32_t negate = em4_bit_mask(~bits >> (teeth - 1));
    look_up(&found, block, entries, (bits ^ negate) & (entries - 1));
    for (unsigned word = 0; word < 8; word++) {
        uint32_t difference = (entry->sum.w[word] ^ entry->difference.w[word]) & negate;
        entry->sum.w[word] ^= difference;
        entry->difference.w[word] ^= difference;
    }
    em4_limb_point_add(total, &entry->sum, &entry->difference, &entry->product, NULL);
    em4_limbs_swap(&total->f, &total->g, negate);
}

/* Randomizes the coordinates unless lambda is null. */
EM4_INLINE_FOR_SPEED void comb(em4_point *out, const uint32_t *table, const uint32_t *digits,
                               const em4_limbs *lambda, uint32_t blocks, uint32_t teeth,
                               uint32_t spacing) {
    em4_limb_point room, *total = EM4_LIMBS_AT(out, &room);
    em4_limbs_set(&total->e, 0);
    em4_limbs_set(&total->f, 1);
    em4_limbs_set(&total->g, 1);
    em4_limbs_set(&total->h, 1);

    for (uint32_t column = spacing; column-- > 0;) {
        for (uint32_t block = 0; block < blocks; block++) {
            if (lambda) {
                em4_limbs_mul(&total->e, &total->e, lambda);
                em4_limbs_mul(&total->g, &total->g, lambda);
            }
            add_block(total, table + EM4_AFFINE_WORDS * (block << (teeth - 1)), digits,
                      block * teeth * spacing + column, teeth, spacing);
        }
        if (column > 0) {
            em4_limb_point_double(total);
        }
    }
    em4_limb_point_store(out, total);
}

EM4_BY_NAME void em4_point_comb(em4_point *out, const uint32_t *table, const uint32_t *digits) {
    comb(out, table, digits, NULL, ED25519M4_COMB_BLOCKS, ED25519M4_COMB_TEETH,
         ED25519M4_COMB_SPACING);
}

EM4_BY_NAME uint32_t em4_point_comb_protected(em4_point *out, const uint32_t *table,
                                              const uint32_t *digits, const em4_fe *lambda) {
    em4_limbs room;
    comb(out, table, digits, ED25519M4_RANDOMIZATION ? EM4_LIMBS_OF(lambda, &room) : NULL,
         EM4_PROTECTED_BLOCKS, EM4_PROTECTED_TEETH, EM4_PROTECTED_SPACING);
    return 0;
}

#endif

EM4_END_OF_SOURCE
