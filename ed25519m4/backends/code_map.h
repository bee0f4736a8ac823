/* Numbers the halfwords of an image's code, so that a hook can keep an array entry for each. */
#pragma once
#include <stdint.h>

struct span {
    uint32_t start, size;
};

/* The spans follow each other in the numbering. `halfwords` is their total. */
struct code_map {
    const struct span *spans;
    uint32_t count, halfwords;
};

static inline int span_holds(struct span span, uint32_t address) {
    return address - span.start < span.size;
}

/* An address outside the code gives map->halfwords, so arrays have one more entry for those. */
static inline uint32_t halfword_at(const struct code_map *map, uint32_t address) {
    uint32_t before = 0;
    for (const struct span *span = map->spans; span != map->spans + map->count; span++) {
        if (span_holds(*span, address)) {
            return before + (address - span->start) / 2;
        }
        before += span->size / 2;
    }
    return before;
}
