/* Prices a stream of executed instructions by the rules in docs/backends.md. timing.py says what
 * each instruction costs alone; the rules about neighbours are here. */
#pragma once
#include "../backends/code_map.h"

enum role { ROLE_COMPUTE, ROLE_LOAD, ROLE_STORE, ROLE_OTHER };

/* Sets of registers have bit n for rn. */
struct instruction {
    uint8_t size; /* in bytes; 0 until it is decoded */
    uint8_t role;
    uint8_t cycles;
    uint8_t taken;      /* more cycles when it changes the flow */
    uint8_t conditions; /* for an IT, how many instructions it covers */
    uint16_t results;
    uint16_t address;
    uint16_t factors;
    /* Where the factors' values set the time: the row of `prices`, and Unicorn's numbers for them.
     */
    uint8_t priced_as, left, right;
    uint8_t ignores_alignment; /* it takes no longer when it lies across two words */
};

/* The operands that a Cortex-M3's long multiplies tell apart: see cortex_m3.py. */
enum operand { ZERO, PS, XS, PLU, PT, XLU, XT, NU, NT, OPERAND_CLASSES };

struct prices {
    uint8_t is_signed;
    uint8_t cycles[OPERAND_CLASSES][OPERAND_CLASSES];
};

/* The state of one call. */
struct pipeline {
    uint64_t cycles, instructions;
    uint64_t stalls;
    uint64_t loads_at; /* the cycle in which the last instruction asks for its data */
    uint32_t lowest_sp;
    uint32_t last; /* the address of the last instruction */
    uint32_t conditions;
    uint32_t straddlers;
};

/* The numbers of the lines that a cache holds, with the most recently used first. */
struct cache {
    uint32_t *lines;
    uint32_t capacity, used;
};

/* A chip's flash interface during one call: see flash.h. Times are cycles since the call began. */
struct flash {
    uint32_t wait_states, line_bytes, prefetches;
    struct cache code, data;
    uint32_t running_line; /* that of the last instruction, which the core need not ask for again */
    uint32_t prefetched_line;
    uint64_t prefetched_at;
    uint64_t free_at;
};

struct meter {
    struct code_map code;
    struct span flash_span; /* the addresses that wait, on a chip */
    /* These have an entry for each halfword of the code. */
    struct instruction *instructions;
    uint64_t *cycles_at, *runs_at;
    uint64_t *stalls_at; /* the part of those cycles that was spent waiting for flash */
    const struct prices *prices;
    void (*decode)(uint32_t address, struct instruction *instruction);
    struct pipeline pipeline;
    struct flash flash;
};

/* A hook for UC_HOOK_CODE. */
void meter_on_instruction(void *engine, uint64_t address, uint32_t size, struct meter *meter);

/* A hook for UC_HOOK_MEM_READ, on the addresses of flash. */
void meter_on_load(void *engine, int type, uint64_t address, int size, int64_t value,
                   struct meter *meter);

/* Prices the return from the call. */
void meter_finish(struct meter *meter);
