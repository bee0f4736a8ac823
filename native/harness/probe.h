/* The program that the workbench puts in a chip's RAM through a debug probe. It runs batches of
 * calls and times each. ed25519m4/backends/board/ is the other end, and has the same structs. */
#ifndef HARNESS_PROBE_H
#define HARNESS_PROBE_H

#include <stdint.h>

/* The RAM holds, from the bottom: this program, the library's code, the batch, the arguments of
 * the running call, that call's stack, and this program's stack. */
struct probe_setup {
    uint32_t *own_stack; /* its top */
    uint32_t *stack_bottom, *stack_top;
    struct probe_batch *batch;
    uint32_t caches; /* the bits of the CCR register that are to be set during a call */
    /* probe_prepare fills these two. */
    volatile uint32_t *counter; /* null if nothing counts cycles */
    uint32_t mark;              /* what the SHPR3 register holds until the chip is reset */
};

enum probe_status { PROBE_RUNNING, PROBE_DONE, PROBE_RESET, PROBE_OVERFLOW, PROBE_STRAY };

/* The requests start at bytes + gap. Replies start at bytes, and overwrite the requests that are
 * done, so that one write and one read move a batch. batch.py gives both formats. */
struct probe_batch {
    uint32_t status, count, done, gap;
    uint32_t stray; /* for PROBE_STRAY: the offset of a byte that changed, times 256, plus it */
    uint8_t bytes[];
};

struct probe_call {
    uint32_t registers[4];
    uint32_t function;
    uint32_t *stack; /* with the further arguments on it */
    volatile uint32_t *counter;
    uint32_t caches;
    uint32_t before, after, result; /* the counter's two readings, and r0 */
};

void probe_prepare(void);
void probe_serve(void);
void probe_timed(struct probe_call *call);

#endif
