#include "trace.h"

#include <unicorn/unicorn.h>

#define PC ((uint64_t)1 << 15)

static uint32_t address_of(void *engine, const struct transfer *transfer) {
    uint32_t base, index = 0;
    uc_reg_read(engine, transfer->base, &base);
    if (transfer->index) {
        uc_reg_read(engine, transfer->index, &index);
    }
    return base + (index << transfer->shift) + (uint32_t)transfer->offset;
}

static const struct shadow *shadow_of(const struct tracer *tracer, uint32_t address) {
    for (uint32_t i = 0; i < tracer->shadow_count; i++) {
        if (span_holds(tracer->shadows[i].span, address)) {
            return &tracer->shadows[i];
        }
    }
    return NULL;
}

/* Passes marks between registers and memory. What a marked address loads is marked too. Returns
 * FOUND_STRAY or 0. */
static uint8_t move_marks(struct tracer *tracer, const struct transfer *transfer, uint32_t address,
                          int has_marked_address) {
    const struct shadow *shadow = NULL;
    uint8_t found = 0;
    for (uint32_t i = 0; i < transfer->count; i++) {
        const uint64_t bit = (uint64_t)1 << transfer->moved[i];
        int is_marked = has_marked_address || (transfer->is_store && tracer->marks & bit);
        for (uint32_t n = 0; transfer->base && n < transfer->width; n++, address++) {
            if (!shadow || !span_holds(shadow->span, address)) {
                shadow = shadow_of(tracer, address); /* two regions may adjoin */
            }
            if (!shadow) {
                found |= transfer->is_store && is_marked ? FOUND_STRAY : 0;
                continue;
            }
            const uint32_t at = address - shadow->span.start;
            if (!transfer->is_store) {
                is_marked |= shadow->marks[at];
            } else if (!is_marked) {
                shadow->marks[at] &= transfer->may_fail;
            } else {
                shadow->marks[at] = 1;
                if (shadow->writers) {
                    shadow->writers[at] = tracer->last;
                }
            }
        }
        if (!transfer->is_store) {
            tracer->marks = is_marked ? tracer->marks | bit : tracer->marks & ~bit;
        }
    }
    return found;
}

/* A verdict is 0, 1 or all ones. Returns FOUND_WIDE for any other word, or 0. */
static uint8_t publish(void *engine, struct tracer *tracer, const struct rule *rule) {
    uint32_t word;
    uc_reg_read(engine, rule->published_id, &word);
    tracer->marks &= ~rule->published;
    return word <= 1 || word == UINT32_MAX ? 0 : FOUND_WIDE;
}

/* Returns the instruction's findings. */
static uint8_t follow_marks(void *engine, struct tracer *tracer, const struct rule *rule,
                            uint32_t address) {
    uint8_t found = tracer->marks & rule->published ? publish(engine, tracer, rule) : 0;
    const uint64_t marks = tracer->marks;
    const int reads_mark = (marks & rule->reads) != 0;
    found |= marks & rule->tested ? FOUND_FLOW : 0;
    found |= marks & rule->timed ? FOUND_OPERAND : 0;
    if (rule->transfer.count) {
        const int in_table =
            span_holds(tracer->tables[0], address) || span_holds(tracer->tables[1], address);
        if (reads_mark) {
            found |= in_table && !rule->transfer.is_store ? FOUND_TABLE : FOUND_ADDRESS;
        }
        found |= move_marks(tracer, &rule->transfer, address, reads_mark);
    } else {
        tracer->marks = reads_mark ? marks | rule->writes | rule->may_write : marks & ~rule->writes;
    }
    found |= tracer->marks & PC ? FOUND_FLOW : 0;
    tracer->marks &= ~PC;
    return found;
}

void tracer_on_instruction(void *engine, uint64_t pc, uint32_t size, struct tracer *tracer) {
    (void)size;
    if (tracer->is_misaligned) {
        uc_emu_stop(engine); /* within an IT block, Unicorn takes no notice of the first request */
        return;
    }
    const uint32_t halfword = halfword_at(&tracer->code, (uint32_t)pc);
    const uint32_t ahead = ((uint32_t)pc - tracer->last) / 2;
    tracer->successors[tracer->last_halfword] |= 1u << (ahead <= NEAR_HALFWORDS ? ahead : 0);
    tracer->last = (uint32_t)pc;
    tracer->last_halfword = halfword;

    struct rule *rule = &tracer->rules[halfword];
    if (!rule->is_known) {
        tracer->make_rule((uint32_t)pc, rule);
    }
    const struct transfer *transfer = &rule->transfer;
    const int needs_address = transfer->misaligned || (tracer->shadow_count && transfer->base);
    const uint32_t address = needs_address ? address_of(engine, transfer) : 0;
    if (address & transfer->misaligned) {
        tracer->is_misaligned = 1;
        uc_emu_stop(engine);
    }
    if (tracer->shadow_count) {
        tracer->findings[halfword] |= follow_marks(engine, tracer, rule, address);
    }
}
