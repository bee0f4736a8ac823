/* Runs one call again and again, with another fault each time.
 *
 * Two emulated cores hold the same program. The scout runs the call once, without faults, and has a
 * hook on every instruction. Wherever a fault is due, that hook copies the scout's state to the
 * runner, applies the fault there, and runs the rest of the call. The runner has a hook only at the
 * start of each block, and neither core ever discards the code that it has translated. */
#include "../../backends/code_map.h"

/* What a program can write: its RAM, a page of the core's control registers, and the two words of
 * each of the MPU's 8 regions. */
#define RAM_BYTES 0x4000
#define STATE_BYTES 0x4440
#define CORE_WORDS 48 /* r0 to r12, sp, lr, the flags, and s0 to s31 */
#define MOST_CHECKPOINTS 1024

/* An instruction's load or store: `size` bytes at base + (index << shift) + offset. Registers have
 * Unicorn's numbers, and 0 is none. */
struct transfer {
    uint8_t base, index, shift, is_store;
    int16_t offset;
    uint16_t size;
};

enum fault_kind { FAULT_SKIP, FAULT_REGISTER, FAULT_STORE };

struct fault {
    uint32_t address, visit; /* of the instruction; its first visit is 1 */
    uint32_t kind;
    /* Where a skip ends, which register changes, or which of the words stored. */
    uint32_t which;
    /* A result becomes (result & keep) ^ flip. For a skip, `keep` is the IT state where it ends. */
    uint32_t keep, flip;
};

enum ending {
    ENDING_NOT_DUE, /* the call never made that visit */
    ENDING_SAME,    /* it ended as the call without faults does */
    ENDING_CHANGED, /* it returned another status, or left other variables */
    ENDING_ENTERED, /* a boot loader ran code in its slot, in the slot's alias, or in RAM */
    ENDING_CRASHED,
    ENDING_HUNG
};

struct outcome {
    uint32_t ending, status;
    uint32_t has_strayed; /* the library jumped into the middle of its caller's code */
};

/* A moment of the call without faults. A faulted run that matches it must end in the same way. */
struct checkpoint {
    uint32_t previous; /* the number of the last checkpoint at this address, from 1; or 0 */
    uint32_t core[CORE_WORDS];
    uint8_t state[STATE_BYTES];
    uint8_t is_live[STATE_BYTES]; /* 0xff for a byte that the call will read before it writes it */
};

/* Whose an instruction is. The library may rightly jump to a door: that is the caller's first
 * instruction, or the instruction after a call. */
enum owner { OWNER_LIBRARY, OWNER_CALLER, OWNER_CALLERS_DOOR };

/* Armv6-M has the MPU of Armv7-M. */
enum mpu { MPU_NONE, MPU_V7, MPU_V8 };

/* What is known about each halfword of code. */
struct site {
    struct transfer transfer;
    uint8_t owner, is_neon;
    uint8_t it_state;      /* Unicorn does not show it to a hook, and the runner needs it */
    uint32_t visits;       /* by the scout, so far */
    uint32_t total_visits; /* in a whole call */
    uint32_t next_fault;   /* the number of the next fault here, from 1; or 0 */
    uint32_t checkpoint;   /* the number of the last checkpoint here, from 1; or 0 */
};

struct injector {
    /* The program. */
    void *scout, *runner;
    uint8_t *scout_state, *runner_state;
    /* The runner's context before any run, which undoes whatever a wild one did to it. The scout's
     * would not do: a context holds pointers into its own engine. */
    void *clean_runner;
    int core_words;
    struct code_map code;
    struct span flash; /* which shows at address 0 too */
    struct span slot;  /* within that. It is empty unless the program is a boot loader */
    uint32_t mpu;
    struct site *sites;
    uint32_t ram, variable_bytes; /* the variables lie at the start of the RAM */
    uint32_t return_address;
    uint64_t most_bytes; /* a run that executes more code than this hangs */

    /* The call without faults. */
    struct outcome fault_free;
    uint8_t fault_free_variables[RAM_BYTES];
    uint64_t scout_bytes;
    struct checkpoint *checkpoints;
    uint32_t checkpoint_count;

    /* The faults, sorted, with an outcome and `variable_bytes` of `variables` for each. */
    const struct fault *faults;
    uint32_t fault_count, faults_left;
    int stops_early; /* whether a run ends as soon as it matches a checkpoint */
    struct outcome *outcomes;
    uint8_t *variables;

    /* The hooks' own. */
    int is_recording, is_in_caller;
    uint32_t following;
    uint32_t pending_first, pending_end, pending_store;
    uint64_t checkpoint_bytes, runner_bytes;
    struct outcome scouted, *running;
    uint16_t
        last_touch[RAM_BYTES]; /* how many checkpoints there were when each byte was last used */
};

/* The scout's hook for UC_HOOK_CODE, and the runner's for UC_HOOK_BLOCK. */
void injector_on_instruction(void *engine, uint64_t address, uint32_t size, struct injector *self);
void injector_on_block(void *engine, uint64_t address, uint32_t size, struct injector *self);

/* Both cores' hook for UC_HOOK_TLB_FILL. It tells Unicorn that the RAM holds no code, and itself
 * ends a run that jumps there. Otherwise every store takes a slow path, to see whether it has
 * changed any code. */
_Bool injector_on_new_page(void *engine, uint64_t address, int access, void *entry,
                           struct injector *self);

/* Gives a core its control registers. */
void injector_map_controls(struct injector *self, void *engine);

/* Each runs the scout from `entry`, and expects its registers and `scout_state` to be set. For a
 * new call, use them in this order. The first fills in `fault_free` and each `total_visits`. The
 * second needs each `transfer`, and takes the checkpoints. The third runs the faults. */
void injector_survey(struct injector *self, uint32_t entry);
void injector_record(struct injector *self, uint32_t entry);
void injector_inject(struct injector *self, uint32_t entry);
