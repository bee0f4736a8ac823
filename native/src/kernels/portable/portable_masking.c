/* em4_masked_sum in C. */
#include "../unchecked.h"

#include "masked_words.h"

#if EM4_MASKING_FROM == EM4_PORTABLE

void em4_masked_sum(em4_xor_shares *sum, const uint32_t a[8], const uint32_t b[8],
                    const uint32_t helpers[2]) {
    uint32_t carries = helpers[0];
    for (int i = 0; i < 8; i++) {
        sum->masked[i] = masked_word_sum(a[i], b[i], &carries, sum->mask[i], helpers);
    }
}

#endif

EM4_END_OF_SOURCE
