#include "cycles.h"

#include <unicorn/unicorn.h>

#include "flash.h"

enum { SP = 1 << 13, STRADDLERS_TO_STALL = 3 };

static uint32_t slot(const struct meter *meter, uint32_t address) {
    return halfword_at(&meter->code, address);
}

static const struct instruction *fetch(struct meter *meter, uint32_t address) {
    struct instruction *instruction = &meter->instructions[slot(meter, address)];
    if (!instruction->size) {
        meter->decode(address, instruction);
    }
    return instruction;
}

static void charge(struct meter *meter, uint32_t address, uint32_t cycles) {
    meter->pipeline.cycles += cycles;
    meter->cycles_at[slot(meter, address)] += cycles;
}

static void stall(struct meter *meter, uint32_t address, uint32_t cycles) {
    charge(meter, address, cycles);
    meter->pipeline.stalls += cycles;
    meter->stalls_at[slot(meter, address)] += cycles;
}

/* A 32-bit instruction can end in the next line, so each halfword is asked for. Code that runs from
 * RAM does not wait. */
static void wait_for_instruction(struct meter *meter, uint32_t address, uint32_t size) {
    if (!meter->flash.wait_states || !span_holds(meter->flash_span, address)) {
        return;
    }
    for (uint32_t half = address; half < address + size; half += 2) {
        stall(meter, address, flash_fetch(&meter->flash, half, meter->pipeline.cycles));
    }
}

static int straddles_words(const struct instruction *instruction, uint32_t address) {
    return instruction->size == 4 && (address & 2) && !instruction->ignores_alignment;
}

static enum operand classify(void *engine, int name, int is_signed) {
    uint32_t value;
    uc_reg_read(engine, name, &value);
    const int is_power_of_two = !(value & (value - 1));
    if (value < 1u << 16) {
        return !value ? ZERO : is_power_of_two ? XS : PS;
    }
    const int fills_word = is_signed && (value ^ value << 1) >> 31;
    if (!(value & 0xffff)) {
        return fills_word ? XT : XLU;
    }
    if (is_signed && value >> 31) {
        return fills_word ? NT : NU;
    }
    return fills_word ? PT : PLU;
}

/* What an instruction's factors add to its least time. */
static uint32_t operand_cycles(void *engine, const struct meter *meter,
                               const struct instruction *instruction) {
    if (!instruction->left) {
        return 0;
    }
    const struct prices *prices = &meter->prices[instruction->priced_as];
    const enum operand left = classify(engine, instruction->left, prices->is_signed);
    const enum operand right = classify(engine, instruction->right, prices->is_signed);
    return prices->cycles[left][right] - instruction->cycles;
}

/* The cost of `second` when it runs straight after `first`. */
static uint32_t paired(const struct instruction *first, const struct instruction *second) {
    int waits_for_address = (first->results & second->address) != 0;
    if (first->role == ROLE_LOAD) {
        int single = second->role == ROLE_LOAD || second->role == ROLE_STORE;
        return single && !waits_for_address ? 1 : second->cycles;
    }
    int address_stall = first->role == ROLE_COMPUTE && waits_for_address && !(second->address & SP);
    int factor_stall = first->factors && (first->results & second->factors);
    return second->cycles + (address_stall || factor_stall);
}

/* Prices what lies between the last instruction and one at `target`. Unicorn does not report what
 * an IT skips, so a gap is either that or a branch. */
static void bridge_gap(struct meter *meter, uint32_t target, int slow_target) {
    struct pipeline *pipeline = &meter->pipeline;
    const struct instruction *last = fetch(meter, pipeline->last);
    uint32_t next = pipeline->last + last->size, skipped = 0;
    while (skipped < pipeline->conditions && next != target) {
        next += fetch(meter, next)->size;
        skipped++;
    }
    if (next == target) {
        pipeline->conditions -= skipped;
        for (next = pipeline->last + last->size; next != target; next += fetch(meter, next)->size) {
            wait_for_instruction(meter, next, fetch(meter, next)->size);
            charge(meter, pipeline->last, 1);
        }
    } else {
        pipeline->conditions = pipeline->straddlers = 0;
        charge(meter, pipeline->last, last->taken + (uint32_t)slow_target);
    }
}

void meter_on_instruction(void *engine, uint64_t pc, uint32_t size, struct meter *meter) {
    (void)size;
    struct pipeline *pipeline = &meter->pipeline;
    const uint32_t address = (uint32_t)pc;
    const struct instruction *current = fetch(meter, address);
    const int straddles = straddles_words(current, address);
    uint32_t cycles = current->cycles;

    meter->runs_at[slot(meter, address)]++;
    if (pipeline->instructions++) {
        const struct instruction *last = fetch(meter, pipeline->last);
        if (address == pipeline->last + last->size) {
            cycles = paired(last, current);
        } else {
            bridge_gap(meter, address, straddles);
        }
        if (last->results & SP) {
            uint32_t sp;
            uc_reg_read(engine, UC_ARM_REG_SP, &sp);
            pipeline->lowest_sp = sp < pipeline->lowest_sp ? sp : pipeline->lowest_sp;
        }
    }
    wait_for_instruction(meter, address, current->size);
    pipeline->loads_at = pipeline->cycles;
    cycles += operand_cycles(engine, meter, current);
    pipeline->straddlers = straddles && current->cycles == 1 ? pipeline->straddlers + 1 : 0;
    charge(meter, address, cycles + (pipeline->straddlers == STRADDLERS_TO_STALL));
    pipeline->conditions = pipeline->conditions ? pipeline->conditions - 1 : current->conditions;
    pipeline->last = address;
}

void meter_on_load(void *engine, int type, uint64_t address, int size, int64_t value,
                   struct meter *meter) {
    (void)engine, (void)type, (void)value;
    if (!meter->flash.wait_states) {
        return;
    }
    /* An unaligned load can end in the next line. */
    struct pipeline *pipeline = &meter->pipeline;
    const uint32_t last_line = (uint32_t)(address + (uint64_t)size - 1) / meter->flash.line_bytes;
    for (uint32_t line = (uint32_t)address / meter->flash.line_bytes; line <= last_line; line++) {
        const uint32_t wait = flash_load(&meter->flash, line, pipeline->loads_at);
        stall(meter, pipeline->last, wait);
        pipeline->loads_at += wait;
    }
}

void meter_finish(struct meter *meter) {
    charge(meter, meter->pipeline.last, fetch(meter, meter->pipeline.last)->taken);
}
