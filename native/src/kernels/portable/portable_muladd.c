/* The multiplication behind the scalar arithmetic. */
#include "machine.h"

#if EM4_MULADD_FROM == EM4_PORTABLE
#include "multiply.h"

EM4_BY_NAME void em4_words_muladd(uint32_t *sum, const uint32_t *x, size_t count,
                                  const uint32_t factor[4]) {
    /* The four words above the finished part of the sum. ab + c + d always fits two words. */
    uint32_t window[4] = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t column = em4_word_product(x[i], factor[0]) + window[0] + sum[i];
        sum[i] = (uint32_t)column;
        EM4_UNROLL
        for (unsigned j = 1; j < 4; j++) {
            column = em4_word_product(x[i], factor[j]) + window[j] + (column >> 32);
            window[j - 1] = (uint32_t)column;
        }
        window[3] = (uint32_t)(column >> 32);
    }
    for (unsigned j = 0; j < 4; j++) {
        sum[count + j] = window[j];
    }
}

#endif

EM4_END_OF_SOURCE
