/* A Cortex-M core that runs one call on LANES sets of inputs at once, and samples the power drawn.
 *
 * Constant-time code runs the same instructions whatever its inputs. So the runs, or lanes, share
 * one program counter, every other word of state is an array with an entry for each lane, and the
 * host's vector unit does the work. translation.py turns each instruction into the steps below.
 */
#include "../../backends/code_map.h"

#define LANES 128
#define SLOTS 128 /* the registers, the flags, and scratch space for one instruction */
#define BUSES 4   /* for operands */

/* Below, a, b, c, d and `to` stand for the slots that a step names. Slot 0 holds 0. */
enum kind {
    /* to = ... */
    CONSTANT, /* value */
    HERE,     /* the instruction's address + value */
    AND,
    OR,
    XOR,
    NOT,
    SHIFT_LEFT, /* a by b; any b from 32 on shifts everything out */
    SHIFT_RIGHT,
    SHIFT_SIGNED,
    ROTATE,
    LEADING_ZEROS,
    IS_ZERO,
    SUM,          /* a + b + c */
    PRODUCT,      /* ab + c */
    WIDE_PRODUCT, /* ab + c + d, whose high word goes to the slot after `to` */
    DIVIDE,

    /* These take samples. */
    OPERANDS, /* a, b, c and d go on the four operand buses; for slot 0, a bus keeps its value */
    WRITE,    /* the register `to` becomes a */
    LOAD,     /* `to` becomes the c bytes at the address + value, with their sign if d is 1 */
    STORE,    /* the low c bytes of b go there */

    ADDRESS,  /* a is the address of the loads or stores that follow */
    GO_IF,    /* the instruction ends if a is not 0, and the next one is `value` bytes further on */
    GO,       /* the same in any case */
    GO_THERE, /* it ends, and a is the next one's address */
};

struct step {
    uint8_t kind, to, a, b, c, d;
    uint32_t value;
};

/* In RAM, `words` has LANES entries for each word. In flash it has one, which the lanes share. */
struct region {
    uint32_t start, size, is_ram;
    uint32_t *words;
};

/* What a sample shows. power.py describes each, in this order. */
enum effect { WEIGHT, OPERAND_BUSES, REGISTER, RESULTS, MEMORY_BUS, LOADS, STORES, MEMORY };

/* Where a sample comes from. Of a step's samples, only that of the weight has the last three. */
struct note {
    uint32_t instruction; /* its address */
    uint8_t effect, kind;
    uint16_t width; /* of a load or a store */
    uint32_t location;
    uint32_t source; /* for a store, the sample of the weight that was written to its register */
};

enum stop { AT_BREAK, ROWS_FULL, UNTRANSLATED, LANES_DISAGREE, BAD_ACCESS };

struct core {
    uint32_t slots[SLOTS][LANES];
    uint32_t operand_buses[BUSES][LANES], memory_bus[LANES];
    uint32_t last_result[LANES], last_loaded[LANES], last_stored[LANES];
    uint32_t written_at[SLOTS]; /* the first sample of each register's last write */
    uint32_t pc, break_at;

    const struct region *regions; /* a size of 0 ends the list */
    struct code_map code;
    const uint32_t *first_steps; /* for each halfword of code: an index in `steps`, or 0 */
    const struct step *steps;

    uint32_t samples;             /* so far */
    uint32_t first_row, last_row; /* it stops at the first instruction after sample last_row */
    uint8_t *rows;                /* gets LANES levels for each sample */
    struct note *notes;           /* gets a note for each of the first note_count samples */
    uint32_t note_count;
};

/* Runs until there is a reason to stop. It can go on after the first three. */
enum stop power_run(struct core *core);
