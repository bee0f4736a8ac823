/* A console and an exit status, through a debugger or an emulator. */
#include "board.h"

enum { SYS_WRITE0 = 0x04, SYS_EXIT = 0x18 };
enum { APPLICATION_EXIT = 0x20026, RUN_TIME_ERROR = 0x20023 };

int32_t board_semihost(uint32_t operation, uintptr_t argument) {
    register uint32_t r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return (int32_t)r0;
}

void board_print(const char *text) {
    board_semihost(SYS_WRITE0, (uintptr_t)text);
}

/* Returns the remainder. A Cortex-M0 cannot divide, and no compiler's runtime is linked. */
static uint32_t divide_by_ten(uint32_t *number) {
    uint32_t rest = 0;
    for (int bit = 0; bit < 32; bit++) {
        rest = rest << 1 | *number >> 31;
        *number = *number << 1 | (rest >= 10);
        rest -= rest >= 10 ? 10 : 0;
    }
    return rest;
}

void board_print_number(uint32_t number, unsigned width) {
    char text[16], *end = text + sizeof text - 1, *first = end;
    *end = 0;
    do {
        *--first = (char)('0' + divide_by_ten(&number));
    } while (number);
    while (first > text && (unsigned)(end - first) < width) {
        *--first = ' ';
    }
    board_print(first);
}

void board_exit(int status) {
    for (;;) {
        board_semihost(SYS_EXIT, status ? RUN_TIME_ERROR : APPLICATION_EXIT);
    }
}
