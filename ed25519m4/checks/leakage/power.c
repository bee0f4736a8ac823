#include "power.h"

#include <stdbool.h>

#include "vectors.h"

static const uint32_t zeros[LANES];

/* ---- The power model ---- */

INLINE uint32_t weight(uint32_t bits, bool has_instruction) {
    if (has_instruction) {
        return (uint32_t)__builtin_popcount(bits);
    }
    bits -= bits >> 1 & 0x55555555;
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
    return ((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

/* Notes the samples that a step is about to take. */
INLINE void note(struct core *core, enum kind kind, const uint8_t *effects, uint8_t count) {
    for (uint8_t n = 0; n < count && core->samples + n < core->note_count; n++) {
        struct note *note = &core->notes[core->samples + n];
        note->instruction = core->pc;
        note->effect = effects[n];
        note->kind = (uint8_t)kind;
    }
}
#define NOTE(kind, ...)                                                                            \
    note(core, kind, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

/* The levels of the next sample. */
INLINE uint8_t *next_row(struct core *core) {
    const uint32_t number = core->samples++;
    return core->rows + (size_t)(number - core->first_row) * LANES;
}

/* Samples the bits in which two words differ. Against `zeros` that is a word's own weight. */
INLINE void sample(struct core *core, const uint32_t *before, const uint32_t *after,
                   bool popcount) {
    uint8_t *row = next_row(core);
    EACH_LANE row[i] = (uint8_t)weight(before[i] ^ after[i], popcount);
}

/* Gives a register, a bus or a latch its next word, and samples the change. */
INLINE void drive(struct core *core, uint32_t *held, const uint32_t *word, bool popcount) {
    uint8_t *row = next_row(core);
    EACH_LANE {
        row[i] = (uint8_t)weight(held[i] ^ word[i], popcount);
        held[i] = word[i];
    }
}

/* One sample serves the two buses from `first` on. */
INLINE void drive_operand_buses(struct core *core, int first, uint8_t a, uint8_t b, bool popcount) {
    uint32_t *a_bus = core->operand_buses[first], *b_bus = core->operand_buses[first + 1];
    const uint32_t *a_word = a ? core->slots[a] : a_bus, *b_word = b ? core->slots[b] : b_bus;
    NOTE(OPERANDS, OPERAND_BUSES);
    uint8_t *row = next_row(core);
    EACH_LANE {
        const uint32_t x = a_word[i], y = b_word[i];
        row[i] = (uint8_t)(weight(a_bus[i] ^ x, popcount) + weight(b_bus[i] ^ y, popcount));
        a_bus[i] = x;
        b_bus[i] = y;
    }
}

/* Samples WEIGHT, REGISTER and RESULTS. */
INLINE void write_register(struct core *core, uint8_t slot, const uint32_t *word, bool popcount) {
    core->written_at[slot] = core->samples;
    sample(core, zeros, word, popcount);
    drive(core, core->slots[slot], word, popcount);
    drive(core, core->last_result, word, popcount);
}

/* ---- Memory ---- */

/* Where the loads and stores of an instruction go. */
struct address {
    const uint32_t *lanes;
    bool is_shared; /* by all lanes, as it is unless a secret is an index */
};

INLINE bool all_equal(const uint32_t *lanes) {
    uint32_t differences = 0;
    EACH_LANE differences |= lanes[i] ^ lanes[0];
    return !differences;
}

INLINE const struct region *region_of(const struct core *core, uint32_t address, uint32_t width) {
    for (const struct region *region = core->regions; region->size; region++) {
        if (address - region->start <= region->size - width) {
            return region;
        }
    }
    return NULL;
}

INLINE uint32_t low_bytes(uint32_t width) {
    return ~0u >> (32 - 8 * width);
}

/* Reads `width` bytes into `old`, and replaces them with `new` unless that is null. */
INLINE bool access(struct core *core, struct address address, uint32_t offset, uint32_t width,
                   uint32_t *old, const uint32_t *new) {
    const uint32_t first = address.lanes[0] + offset, mask = low_bytes(width);
    const struct region *region = region_of(core, first, width);
    if (!region || (new && !region->is_ram)) {
        return false;
    }
    if (core->samples < core->note_count) {
        core->notes[core->samples].location = first;
        core->notes[core->samples].width = (uint16_t)width;
    }
    if (address.is_shared && first % 4 + width <= 4) {
        const uint32_t index = (first - region->start) / 4, shift = 8 * (first % 4);
        if (!region->is_ram) {
            const uint32_t value = region->words[index] >> shift & mask;
            EACH_LANE old[i] = value;
            return true;
        }
        uint32_t *word = region->words + (size_t)index * LANES;
        EACH_LANE old[i] = word[i] >> shift & mask;
        if (new) {
            EACH_LANE word[i] ^= (old[i] ^ new[i]) << shift;
        }
        return true;
    }
    for (size_t i = 0; i < LANES; i++) {
        const uint32_t at = address.lanes[i] + offset - region->start;
        if (at > region->size - width) {
            return false;
        }
        if (!region->is_ram && at % 4 == 0) {
            old[i] = region->words[at / 4] & mask;
            continue;
        }
        old[i] = 0;
        for (uint32_t byte = 0; byte < width; byte++) {
            const size_t index = (at + byte) / 4, shift = 8 * ((at + byte) % 4);
            uint32_t *word = &region->words[region->is_ram ? index * LANES + i : index];
            old[i] |= (*word >> shift & 0xff) << 8 * byte;
            if (new) {
                *word ^= ((old[i] ^ new[i]) >> 8 * byte & 0xff) << shift;
            }
        }
    }
    return true;
}

INLINE bool load(struct core *core, struct step step, struct address address, bool popcount) {
    uint32_t data[LANES], value[LANES];
    if (!access(core, address, step.value, step.c, data, NULL)) {
        return false;
    }
    const uint32_t sign = (uint32_t)step.d << (8 * step.c - 1);
    EACH_LANE value[i] = (data[i] ^ sign) - sign;
    NOTE(LOAD, WEIGHT, REGISTER, RESULTS, MEMORY_BUS, LOADS);
    write_register(core, step.to, value, popcount);
    drive(core, core->memory_bus, data, popcount);
    drive(core, core->last_loaded, data, popcount);
    return true;
}

INLINE bool store(struct core *core, struct step step, struct address address, bool popcount) {
    uint32_t data[LANES], old[LANES];
    const uint32_t *from = core->slots[step.b];
    EACH_LANE data[i] = from[i] & low_bytes(step.c);
    if (!access(core, address, step.value, step.c, old, data)) {
        return false;
    }
    if (core->samples < core->note_count) {
        core->notes[core->samples].source = core->written_at[step.b];
    }
    NOTE(STORE, WEIGHT, MEMORY, OPERAND_BUSES, MEMORY_BUS, STORES);
    sample(core, zeros, data, popcount);
    sample(core, old, data, popcount);
    drive(core, core->operand_buses[1], from, popcount);
    drive(core, core->memory_bus, data, popcount);
    drive(core, core->last_stored, data, popcount);
    return true;
}

/* ---- Running ---- */

/* Runs the steps of one instruction. Returns AT_BREAK if all went well. */
INLINE enum stop run_instruction(struct core *core, const struct step *steps, bool popcount) {
    const uint32_t here = core->pc;
    struct address address = {zeros, true};
    for (;; steps++) {
        const struct step step = *steps;
        uint32_t *to = core->slots[step.to];
        const uint32_t *a = core->slots[step.a], *b = core->slots[step.b];
        const uint32_t *c = core->slots[step.c], *d = core->slots[step.d];
#define COMPUTES(kind, result)                                                                     \
    case kind:                                                                                     \
        EACH_LANE to[i] = (result);                                                                \
        break
        switch ((enum kind)step.kind) {
            COMPUTES(CONSTANT, step.value);
            COMPUTES(HERE, here + step.value);
            COMPUTES(AND, a[i] & b[i]);
            COMPUTES(OR, a[i] | b[i]);
            COMPUTES(XOR, a[i] ^ b[i]);
            COMPUTES(NOT, ~a[i]);
            COMPUTES(SHIFT_LEFT, a[i] << (b[i] & 31) & -(uint32_t)(b[i] < 32));
            COMPUTES(SHIFT_RIGHT, a[i] >> (b[i] & 31) & -(uint32_t)(b[i] < 32));
            COMPUTES(SHIFT_SIGNED, (uint32_t)((int32_t)a[i] >> (b[i] < 32 ? b[i] : 31)));
            COMPUTES(ROTATE, a[i] >> (b[i] & 31) | a[i] << (-b[i] & 31));
            COMPUTES(LEADING_ZEROS, a[i] ? (uint32_t)__builtin_clz(a[i]) : 32);
            COMPUTES(IS_ZERO, !a[i]);
            COMPUTES(SUM, a[i] + b[i] + c[i]);
            COMPUTES(PRODUCT, a[i] * b[i] + c[i]);
            COMPUTES(DIVIDE, b[i] ? a[i] / b[i] : 0);
        case WIDE_PRODUCT: {
            uint32_t *high = core->slots[step.to + 1];
            EACH_LANE {
                const uint64_t product = (uint64_t)a[i] * b[i] + c[i] + d[i];
                to[i] = (uint32_t)product;
                high[i] = (uint32_t)(product >> 32);
            }
            break;
        }
        case OPERANDS:
            drive_operand_buses(core, 0, step.a, step.b, popcount);
            if (step.c) {
                drive_operand_buses(core, 2, step.c, step.d, popcount);
            }
            break;
        case WRITE:
            NOTE(WRITE, WEIGHT, REGISTER, RESULTS);
            write_register(core, step.to, a, popcount);
            break;
        case ADDRESS:
            address = (struct address){a, all_equal(a)};
            break;
        case LOAD:
            if (!load(core, step, address, popcount)) {
                return BAD_ACCESS;
            }
            break;
        case STORE:
            if (!store(core, step, address, popcount)) {
                return BAD_ACCESS;
            }
            break;
        case GO_IF:
        case GO_THERE:
            if (!all_equal(a)) {
                return LANES_DISAGREE;
            }
            if (step.kind == GO_THERE || a[0]) {
                core->pc = step.kind == GO_THERE ? a[0] & ~1u : here + step.value;
                return AT_BREAK;
            }
            break;
        case GO:
            core->pc = here + step.value;
            return AT_BREAK;
        }
    }
}

INLINE enum stop run(struct core *core, bool popcount) {
    while (core->pc != core->break_at) {
        if (core->samples >= core->last_row) {
            return ROWS_FULL;
        }
        const uint32_t halfword = halfword_at(&core->code, core->pc);
        if (halfword == core->code.halfwords) {
            return BAD_ACCESS;
        }
        const uint32_t first = core->first_steps[halfword];
        const enum stop stop =
            first ? run_instruction(core, core->steps + first, popcount) : UNTRANSLATED;
        if (stop != AT_BREAK) {
            return stop;
        }
    }
    return AT_BREAK;
}

AVX512 static enum stop run_avx512(struct core *core) {
    return run(core, true);
}

AVX2 static enum stop run_avx2(struct core *core) {
    return run(core, false);
}

enum stop power_run(struct core *core) {
    return HAS_AVX512 ? run_avx512(core) : HAS_AVX2 ? run_avx2(core) : run(core, false);
}
