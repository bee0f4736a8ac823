/* What the tests' boards have in their flash. It takes interrupts all the time, and counts them. */
#include "board.h"

volatile uint32_t ticks, first_value = 0x600d;

void board_on_tick(uint32_t pc) {
    (void)pc;
    ticks++;
}

void board_on_fault(uint32_t exception, uint32_t pc) {
    (void)exception;
    (void)pc;
    for (;;) {
    }
}

int board_main(void) {
#ifdef CRASH
    __builtin_trap();
#endif
    board_start_ticks(20000);
    while (first_value) {
    }
    return 0;
}
