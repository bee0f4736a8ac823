#include "power.h"

#include <stdbool.h>
#include <stddef.h>

/* Every loop over the lanes is meant for the vectorizer. No lane depends on another. */
#if defined(__clang__)
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#pragma GCC optimize("O3")
#define INDEPENDENT _Pragma("GCC ivdep")
#endif
#define EACH_LANE INDEPENDENT for (size_t i = 0; i < LANES; i++)
#define INLINE static inline __attribute__((always_inline))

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

/* A term is the bits in which two words differ. Against `zeros` that is a word's own weight. */
struct term {
    const uint32_t *before, *after;
};

/* Takes a sample of the first `count` terms. */
INLINE void sample(struct core *core, enum kind kind, const struct term *terms, int count,
                   bool popcount) {
    const uint32_t number = core->samples++;
    if (number < core->note_count) {
        core->notes[number].instruction = core->pc;
        core->notes[number].kind = kind;
    }
    if (core->rows) {
        uint8_t *row = core->rows + (size_t)(number - core->first_row) * LANES;
        EACH_LANE {
            uint32_t level = 0;
            for (int t = 0; t < count; t++) {
                level += weight(terms[t].before[i] ^ terms[t].after[i], popcount);
            }
            row[i] = (uint8_t)level;
        }
    }
}

INLINE void copy(uint32_t *to, const uint32_t *from) {
    EACH_LANE to[i] = from[i];
}

INLINE void drive_operand_buses(struct core *core, struct step step, bool popcount) {
    const uint8_t slots[TERMS] = {step.a, step.b, step.c, step.d};
    struct term terms[TERMS];
    for (int t = 0; t < TERMS; t++) {
        terms[t] = (struct term){slots[t] ? core->operand_buses[t] : zeros, core->slots[slots[t]]};
    }
    if (step.c) {
        sample(core, OPERANDS, terms, 4, popcount);
    } else {
        sample(core, OPERANDS, terms, 2, popcount);
    }
    for (int t = 0; t < TERMS; t++) {
        if (slots[t]) {
            copy(core->operand_buses[t], core->slots[slots[t]]);
        }
    }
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
        core->notes[core->samples].width = width;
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
    uint32_t data[LANES], value[LANES], *to = core->slots[step.to];
    if (!access(core, address, step.value, step.c, data, NULL)) {
        return false;
    }
    const uint32_t sign = (uint32_t)step.d << (8 * step.c - 1);
    EACH_LANE value[i] = (data[i] ^ sign) - sign;
    const struct term terms[] = {
        {zeros, value}, {to, value}, {zeros, data}, {core->data_bus, data}};
    core->written_at[step.to] = core->samples;
    sample(core, LOAD, terms, 4, popcount);
    copy(to, value);
    copy(core->data_bus, data);
    return true;
}

INLINE bool store(struct core *core, struct step step, struct address address, bool popcount) {
    uint32_t data[LANES], old[LANES], *second_bus = core->operand_buses[1];
    const uint32_t *from = core->slots[step.b];
    EACH_LANE data[i] = from[i] & low_bytes(step.c);
    if (!access(core, address, step.value, step.c, old, data)) {
        return false;
    }
    if (core->samples < core->note_count) {
        core->notes[core->samples].source = core->written_at[step.b];
    }
    const struct term terms[] = {
        {zeros, data}, {core->data_bus, data}, {old, data}, {second_bus, from}};
    sample(core, STORE, terms, 4, popcount);
    copy(second_bus, from);
    copy(core->data_bus, data);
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
            drive_operand_buses(core, step, popcount);
            break;
        case WRITE: {
            const struct term terms[] = {{zeros, a}, {to, a}};
            core->written_at[step.to] = core->samples;
            sample(core, WRITE, terms, 2, popcount);
            copy(to, a);
            break;
        }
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

/* |level - CENTRE| is at most 2^6, so a square fits 16 bits, and a sum of fourth powers 31. */
INLINE void accumulate(double *sums, const uint8_t *rows, uint32_t count, const uint32_t used[2]) {
    int16_t counts[LANES];
    EACH_LANE counts[i] = (int16_t)(i % (LANES / 2) < used[i / (LANES / 2)] ? -1 : 0);
    for (size_t half = 0; half < 2 * (size_t)count; half++, sums += 4, rows += LANES / 2) {
        const int16_t *counted = counts + half % 2 * (LANES / 2);
        int32_t first = 0, second = 0, third = 0, fourth = 0;
        for (size_t i = 0; i < LANES / 2; i++) {
            const int16_t x = (int16_t)((rows[i] - CENTRE) & counted[i]), square = (int16_t)(x * x);
            first -= x * counted[i];
            second += x * x;
            third += square * x;
            fourth += square * square;
        }
        sums[0] += first;
        sums[1] += second;
        sums[2] += third;
        sums[3] += fourth;
    }
}

/* A compiler may assume only the oldest x86-64, so the same code is built for two newer ones. */
#if defined(__x86_64__)
#define AVX512 __attribute__((target("avx512f,avx512bw,avx512vl,avx512dq,avx512vpopcntdq")))
#define HAS_AVX512 (__builtin_cpu_supports("avx512vpopcntdq") && __builtin_cpu_supports("avx512bw"))
#define AVX2 __attribute__((target("avx2")))
#define HAS_AVX2 __builtin_cpu_supports("avx2")
#else
#define AVX512
#define HAS_AVX512 0
#define AVX2
#define HAS_AVX2 0
#endif

AVX512 static enum stop run_avx512(struct core *core) {
    return run(core, true);
}

AVX2 static enum stop run_avx2(struct core *core) {
    return run(core, false);
}

enum stop power_run(struct core *core) {
    return HAS_AVX512 ? run_avx512(core) : HAS_AVX2 ? run_avx2(core) : run(core, false);
}

AVX2 static void accumulate_avx2(double *sums, const uint8_t *rows, uint32_t count,
                                 const uint32_t used[2]) {
    accumulate(sums, rows, count, used);
}

void power_accumulate(double *sums, const uint8_t *rows, uint32_t count, const uint32_t used[2]) {
    if (HAS_AVX2) {
        accumulate_avx2(sums, rows, count, used);
    } else {
        accumulate(sums, rows, count, used);
    }
}
