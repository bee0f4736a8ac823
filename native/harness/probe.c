/* Unpacks each request of a batch, makes its call, and packs the reply. */
#include "probe.h"

#include "board.h"

#define PRIORITIES BOARD_REGISTER(0xe000ed20)
#define COPROCESSOR_ACCESS BOARD_REGISTER(0xe000ed88)
#define FPU_CONTEXT BOARD_REGISTER(0xe000ef34)
#define DEBUG_CONTROL BOARD_REGISTER(0xe000edfc)
#define DWT_CONTROL BOARD_REGISTER(0xe0001000)
#define DWT_CYCLES BOARD_REGISTER(0xe0001004)
#define DWT_LOCK BOARD_REGISTER(0xe0001fb0)

#define PAINT 0xc5c5c5c5u
/* PendSV more urgent than SysTick, which neither a reset nor an RTOS sets. */
#define MARK 0x80400000u

enum { FPU_FULL_ACCESS = 0xf << 20, ENABLE_TRACE = 1 << 24, ENABLE_CYCLES = 1 };
enum { COUNT_CORE_CLOCK = 5, REACHED_ZERO = 1 << 16, SYSTICK_MOST = 0xffffff };
enum { RETURNED = 1, LITERAL = 2, RISING = 4, KIND_BITS = 3 }; /* of a piece */
enum { WRAPPED = 1, SPARE_STACK_WORDS = 16 };

extern const uint32_t probe_vectors[];
extern struct probe_setup probe_setup;

static int advances(volatile uint32_t *counter) {
    const uint32_t first = *counter;
    for (int tries = 0; tries < 1000; tries++) {
        if (*counter != first) {
            return 1;
        }
    }
    return 0;
}

static volatile uint32_t *start_counter(void) {
#ifdef __thumb2__ /* the smaller cores' DWT has no counter */
    DEBUG_CONTROL |= ENABLE_TRACE;
    DWT_LOCK = 0xc5acce55u;
    DWT_CONTROL |= ENABLE_CYCLES;
    if (advances(&DWT_CYCLES)) {
        return &DWT_CYCLES;
    }
#endif
    SYSTICK_RELOAD = SYSTICK_MOST;
    SYSTICK_CURRENT = 0;
    SYSTICK_CONTROL = COUNT_CORE_CLOCK;
    return advances(&SYSTICK_CURRENT) ? &SYSTICK_CURRENT : 0;
}

void probe_prepare(void) {
    MPU_CONTROL = 0;
    VECTOR_TABLE_OFFSET = (uint32_t)probe_vectors; /* a core that has none ignores this */
#if defined(__ARM_ARCH_7EM__) || (__ARM_ARCH >= 8 && defined(__thumb2__))
    COPROCESSOR_ACCESS |= FPU_FULL_ACCESS;
    FPU_CONTEXT = 0; /* or a save that the firmware put off would land in this RAM */
#endif
    __asm__ volatile("dsb\n isb" : : : "memory");
    probe_setup.counter = start_counter();
    PRIORITIES = MARK;
    probe_setup.mark = PRIORITIES;
}

/* Seven bits a byte, from the lowest. The top bit says that more follow. */
static uint32_t take_number(const uint8_t **at) {
    uint32_t number = 0;
    for (int shift = 0;; shift += 7) {
        const uint32_t byte = *(*at)++;
        number |= (byte & 127) << shift;
        if (byte < 128) {
            return number;
        }
    }
}

static uint8_t *put_number(uint8_t *at, uint32_t number, int bytes) {
    for (; bytes; bytes--, number >>= 8) {
        *at++ = (uint8_t)number;
    }
    return at;
}

/* Goes through a request's pieces, and returns their end. Without `reply` it fills the arena. With
 * one it copies out the outputs, and checks that every other byte is still as it was sent. */
static const uint8_t *walk(const uint8_t *at, uint8_t *arena, uint8_t **reply) {
    struct probe_batch *batch = probe_setup.batch;
    uint32_t offset = 0;
    for (uint32_t piece; (piece = take_number(&at)) != 0;) {
        uint8_t next = piece & LITERAL ? 0 : *at++;
        for (uint32_t left = piece >> KIND_BITS; left; left--, offset++) {
            const uint8_t sent = piece & LITERAL ? *at++ : next;
            next += (piece & RISING) != 0;
            if (!reply) {
                arena[offset] = sent;
            } else if (piece & RETURNED) {
                *(*reply)++ = arena[offset];
            } else if (arena[offset] != sent) {
                batch->status = PROBE_STRAY;
                batch->stray = offset << 8 | arena[offset];
            }
        }
    }
    return at;
}

/* Makes the call, and writes its result, its count and its depth of stack. */
static uint8_t *measure(struct probe_call *call, uint8_t *reply) {
    volatile uint32_t *lowest, unused;
    for (lowest = call->stack; lowest != probe_setup.stack_bottom;) {
        *--lowest = PAINT;
    }
    call->counter = probe_setup.counter ? probe_setup.counter : &unused;
    call->caches = probe_setup.caches;
    probe_timed(call);

    uint32_t count = call->after - call->before, flags = 0;
    if (call->counter == &SYSTICK_CURRENT) {
        count = (0 - count) & SYSTICK_MOST; /* it counts down */
        flags = SYSTICK_CONTROL & REACHED_ZERO ? WRAPPED : 0;
    }
    while (lowest != call->stack && *lowest == PAINT) {
        lowest++;
    }
    if (lowest < probe_setup.stack_bottom + SPARE_STACK_WORDS) {
        probe_setup.batch->status = PROBE_OVERFLOW;
    }
    reply = put_number(put_number(reply, call->result, 4), count, 4);
    return put_number(reply, 4 * (uint32_t)(call->stack - lowest) | flags, 2);
}

void probe_serve(void) {
    volatile struct probe_batch *batch = probe_setup.batch;
    uint8_t *reply = probe_setup.batch->bytes;
    const uint8_t *at = reply + batch->gap;
    if (PRIORITIES != probe_setup.mark) {
        batch->status = PROBE_RESET;
    }
    while (batch->status == PROBE_RUNNING) {
        struct probe_call call;
        uint8_t *arena = (uint8_t *)probe_setup.stack_bottom - take_number(&at);
        call.stack = probe_setup.stack_top - 4;
        call.function = (uint32_t)probe_vectors + take_number(&at);
        for (uint32_t index = 0, count = take_number(&at); index < count; index++) {
            const uint32_t word = (uint32_t)arena + take_number(&at);
            *(index < 4 ? &call.registers[index] : &call.stack[index - 4]) = word;
        }
        walk(at, arena, 0);
        reply = measure(&call, reply);
        if (batch->status == PROBE_RUNNING) {
            at = walk(at, arena, &reply);
        }
        if (batch->status == PROBE_RUNNING && ++batch->done == batch->count) {
            batch->status = PROBE_DONE;
        }
    }
}
