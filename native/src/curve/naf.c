#include "naf.h"

#include "../arithmetic/vartime.h"
#include "../em4_contracts.h"
#include "../em4_tables.h"
#include "point.h"

#define POSITION_SHIFT 16
#define PLACES 16 /* at which digits are sought in one window, whose other bits they may cover */

/* Digits are found from the lowest bit up. A negative digit borrows from the bits above it, which
 * leaves a carry of 1 to add there. So the next digit is at the first bit that differs from the
 * carry. The `width` bits from there, plus the carry, are an odd number, and if their top bit is
 * set the digit is that number minus 2^width.
 *
 * For 29 = 11101 and width 3, the low bits 101 give the digit 5 - 8 = -3 and a carry. Bits 3 and 4
 * equal the carry, so the next digit is at bit 5, and is 000 + 1 = 1. */
uint32_t *em4_naf_merge_vartime(uint32_t *list, const uint32_t *scalar, uint32_t bits,
                                uint32_t width, uint32_t first_step) {
    EM4_REQUIRE(bits < 256 && em4_has_bits(scalar, bits / 32 + 1, bits));
    EM4_REQUIRE(width >= 2 && width <= 9);
    const uint32_t most_digits = em4_quotient_vartime(bits, width) + 1; /* EM4_NAF_DIGITS */
    uint32_t *merged = list - most_digits, *out = merged;
    uint32_t carry = 0;  /* 0 or all ones */
    uint32_t open = ~0u; /* the places in the window that no digit has covered or passed */
    EM4_ROLLED
    for (uint32_t position = 0; position <= bits; position += PLACES) {
        const uint32_t window = em4_words_window(scalar, position);
        const uint32_t first_here = first_step | position << POSITION_SHIFT;
        for (uint32_t differs; (differs = (uint16_t)((window ^ carry) & open));) {
            /* With the digit's bits at the top of the word, the highest is its sign. The digit
             * +-(2i + 1) uses entry i of the table. */
            const uint32_t place = em4_trailing_zeros_vartime(differs);
            const uint32_t top = window >> place << (32 - width);
            carry = -(top >> 31);
            const uint32_t entry = (top ^ carry) >> (33 - width);
            const uint32_t digit = (first_here ^ (carry & EM4_STEP_SUBTRACT)) +
                                   (entry << EM4_STEP_INDEX_SHIFT) + (place << POSITION_SHIFT);
            /* The position is in the upper bits, so this keeps the list in order. */
            EM4_ROLLED
            while (*list < digit) {
                *out++ = *list++;
            }
            *out++ = digit;
            EM4_ENSURE(out <= list); /* no digit of the old list was overwritten unread */
            open = ~0u << width << place;
        }
        open = ~(~open >> PLACES);
    }
    EM4_ROLLED
    do {
        *out = *list++;
    } while (*out++ != EM4_NAF_END);
    return merged;
}

/* Digits come lowest first, so the steps are written last first. `last` is the digit whose step is
 * written next, and that step doubles as often as the digit above it is places away. */
uint16_t *em4_naf_steps_vartime(uint16_t *end, const uint32_t *list) {
    uint32_t last = EM4_STEP_NOTHING;
    EM4_ROLLED
    for (uint32_t next; (next = *list++) != EM4_NAF_END; last = next) {
        uint32_t doublings = (next >> POSITION_SHIFT) - (last >> POSITION_SHIFT);
        EM4_ROLLED
        for (; __builtin_expect(doublings > EM4_STEP_DOUBLINGS, 0); last = EM4_STEP_NOTHING) {
            *--end = (uint16_t)(last | EM4_STEP_DOUBLINGS);
            doublings -= EM4_STEP_DOUBLINGS;
        }
        *--end = (uint16_t)(last | doublings);
    }
    *--end = (uint16_t)last;
    return end;
}

EM4_OWN_FRAME void em4_naf_multiply_vartime(em4_point_slot *point, const uint16_t *first,
                                            const uint16_t *end,
                                            const em4_affine_entry *base_table) {
    EM4_REQUIRE(first < end);
    em4_cached_entry multiples[EM4_KEY_ENTRIES];
    em4_odd_multiples_vartime(multiples, point, &em4_curve_d);
    em4_point_set_identity(&point->completed);
    em4_point_walk_vartime(&point->completed, first, (size_t)(end - first), base_table, multiples);
}

EM4_END_OF_SOURCE
