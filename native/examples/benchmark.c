/* Checks every call against known answers, and then times each with the DWT cycle counter.
 *
 * The clock and the flash stay as reset left them. With this image in flash, `ed25519m4 bench
 * --board --elf` shows the model beside each count, and can give the flash its wait states.
 */
#include "board.h"
#include "self_test.h"

#define DEBUG_CONTROL BOARD_REGISTER(0xe000edfc)
#define DWT_CONTROL BOARD_REGISTER(0xe0001000)
#define DWT_CYCLES BOARD_REGISTER(0xe0001004)
#define DWT_LOCK BOARD_REGISTER(0xe0001fb0)

#define ENABLE_TRACE (1u << 24)
#define ENABLE_CYCLES 1u
#define UNLOCK 0xc5acce55u /* a Cortex-M7 needs it */

enum { COLUMN = 10 };

static workspace memory;

static int nothing(workspace *w) {
    (void)w;
    return 0;
}

__attribute__((noinline)) static uint32_t time_call(int (*volatile call)(workspace *),
                                                    int *status) {
    uint32_t start = DWT_CYCLES;
    *status = call(&memory);
    return DWT_CYCLES - start;
}

/* Returns how many results were wrong. */
static unsigned time_checks(void) {
    DEBUG_CONTROL |= ENABLE_TRACE;
    DWT_LOCK = UNLOCK;
    DWT_CONTROL |= ENABLE_CYCLES;

    int status;
    const uint32_t overhead = time_call(nothing, &status);
    if (overhead == 0) {
        board_print("no cycle counter runs here, so nothing is timed\n");
        return 0;
    }
    board_print("\n   counted  call\n");
    unsigned failures = 0;
    self_test_start(&memory, 0);
    for (unsigned index = 0; index < self_test_count; index++) {
        const check *c = &self_test_checks[index];
        board_print_number(time_call(c->call, &status) - overhead, COLUMN);
        board_print("  ");
        board_print(c->name);
        board_print("\n");
        failures += !self_test_judge(&memory, c, status);
    }
    return failures;
}

int board_main(void) {
    unsigned failures = 0;
    for (unsigned misalignment = 0; misalignment < 4; misalignment++) {
        self_test_start(&memory, misalignment);
        failures += self_test_run(&memory);
    }
    board_print(failures ? "self-test: FAILED\n" : "self-test: passed\n");
    return failures || time_checks();
}
