/* Thread mode runs the self-test while a fast SysTick handler calls the library too.
 *
 * Both use one stack, so the handler overwrites anything that a call keeps below its stack pointer.
 */
#include "board.h"
#include "self_test.h"

enum { LEAST_TICKS = 4000, TICKS_PER_CHECK = 16, LEAST_GAP = 64, GAP_BITS = 10 };

static workspace thread, handler;
static volatile uint32_t ticks, handler_checks, handler_failures;

/* Every tick hashes, which wipes the scratch registers of the core, and of the FPU if the profile
 * uses it. Some ticks also run the next check. */
void board_on_tick(uint32_t pc) {
    static uint32_t random = 1, next;
    uint8_t digest[64];
    ed25519m4_sha512(digest, (const uint8_t *)&pc, sizeof pc);
    if (++ticks % TICKS_PER_CHECK == 0) {
        const check *c = &self_test_checks[next];
        next = next + 1 < self_test_count ? next + 1 : 0;
        handler_checks++;
        handler_failures += !self_test_judge(&handler, c, c->call(&handler));
    }
    /* The gap starts now, or this handler would leave the thread no time. It varies, so that ticks
     * fall on ever different instructions. */
    random = random * 1664525 + 1013904223;
    board_start_ticks(LEAST_GAP + (random >> (32 - GAP_BITS)));
}

static void report(const char *who, uint32_t checks, uint32_t failures) {
    board_print(who);
    board_print_number(checks, 0);
    board_print(" checks, ");
    board_print_number(failures, 0);
    board_print(" wrong\n");
}

int board_main(void) {
    uint32_t checks = 0, failures = 0;
    self_test_start(&thread, 0);
    self_test_start(&handler, 1);
    board_start_ticks(LEAST_GAP);
    while (ticks < LEAST_TICKS) {
        failures += self_test_run(&thread);
        checks += self_test_count;
    }
    __asm__ volatile("cpsid i" : : : "memory");
    board_stop_ticks();

    board_print_number(ticks, 0);
    board_print(" interrupts\n");
    report("thread: ", checks, failures);
    report("handler: ", handler_checks, handler_failures);
    return failures || handler_failures;
}
