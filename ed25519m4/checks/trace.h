/* Follows a call, instruction by instruction: where it goes, whether its accesses are aligned, and
 * if asked, where its secrets go. trace.py makes a rule of each instruction.
 *
 * A value that depends on a secret is "marked". A set of registers is a word with a bit for each:
 * bit n for rn, and then the FPU's registers and the flags. */
#include "../backends/code_map.h"

/* Far enough for an IT to skip four instructions of 32 bits. */
#define NEAR_HALFWORDS 15

/* What a mark has reached at an instruction. */
enum finding {
    FOUND_FLOW = 1,
    FOUND_ADDRESS = 2,
    FOUND_TABLE = 4,
    FOUND_OPERAND = 8,
    FOUND_STRAY = 16, /* it is stored where no mark can be kept */
    FOUND_WIDE = 32,  /* it is made public, and is more than a yes or a no */
};

/* `count` registers go to or from memory at base + (index << shift) + offset. */
struct transfer {
    uint8_t base, index; /* Unicorn's numbers. Without a base, it reads constants among the code */
    uint8_t shift, is_store, width, count;
    uint8_t may_fail;   /* a store that then leaves the old bytes, so they keep their marks */
    uint8_t misaligned; /* the bits of the address that must be 0 */
    int32_t offset;
    uint8_t moved[32]; /* the bit of each register */
};

struct rule {
    uint64_t published;   /* this register loses its mark first */
    uint8_t published_id; /* Unicorn's number for it */
    uint64_t tested;      /* these decide whether it runs */
    uint64_t timed;       /* these decide how long it takes */
    /* `writes` are marked if any of `reads` is. `may_write` gain a mark so, but never lose one. For
     * a transfer, these are about its address. */
    uint64_t reads, writes, may_write;
    uint8_t is_known;
    struct transfer transfer;
};

/* Memory that can hold secrets. Each byte has a mark, and the address of its last marked store. */
struct shadow {
    struct span span;
    uint8_t *marks;
    uint32_t *writers;
};

struct tracer {
    struct code_map code;
    void (*make_rule)(uint32_t address, struct rule *rule);
    /* These have an entry for each halfword of the code. In `successors`, bit n is set once the
     * next instruction to run lay n halfwords ahead, and bit 0 once it lay anywhere else. */
    struct rule *rules;
    uint16_t *successors;
    uint8_t *findings;

    uint32_t last, last_halfword;
    int is_misaligned; /* the call was stopped, at `last` */

    struct shadow *shadows; /* with none, no marks are followed */
    uint32_t shadow_count;
    struct span tables[2]; /* a load by a marked address within one of these is FOUND_TABLE */
    uint64_t marks;
};

/* A hook for UC_HOOK_CODE. */
void tracer_on_instruction(void *engine, uint64_t address, uint32_t size, struct tracer *tracer);
