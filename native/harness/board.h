/* What a bare-metal program gets from startup.c and semihosting.c.
 *
 * Link it with two scripts: one of boards/, and then sections.ld. The console is semihosting, so on
 * a real chip a debugger must be attached.
 */
#ifndef HARNESS_BOARD_H
#define HARNESS_BOARD_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Registers of the Armv7-M and Armv8-M system control space. */
#define BOARD_REGISTER(address) (*(volatile uint32_t *)(address))
#define SYSTICK_CONTROL BOARD_REGISTER(0xe000e010)
#define SYSTICK_RELOAD BOARD_REGISTER(0xe000e014)
#define SYSTICK_CURRENT BOARD_REGISTER(0xe000e018)
#define INTERRUPT_STATE BOARD_REGISTER(0xe000ed04)
#define VECTOR_TABLE_OFFSET BOARD_REGISTER(0xe000ed08)
#define MPU_TYPE BOARD_REGISTER(0xe000ed90)
#define MPU_CONTROL BOARD_REGISTER(0xe000ed94)
#define MPU_REGION_NUMBER BOARD_REGISTER(0xe000ed98)
#define MPU_REGION_BASE BOARD_REGISTER(0xe000ed9c)
#define MPU_REGION_ATTRIBUTES BOARD_REGISTER(0xe000eda0) /* on Armv8-M, the region's limit */
#define MPU_MEMORY_TYPES BOARD_REGISTER(0xe000edc0)      /* only on Armv8-M */

/* The program's result becomes its exit status. */
int board_main(void);

/* A program may replace these. Each gets the address of the instruction that was interrupted. By
 * default a tick does nothing, and a fault is printed and ends the program. */
void board_on_tick(uint32_t pc);
void board_on_fault(uint32_t exception, uint32_t pc);

/* Calls board_on_tick every `cycles` cycles from now, for 2 to 2^24 cycles. */
void board_start_ticks(uint32_t cycles);
void board_stop_ticks(void);

void board_print(const char *text);
/* In decimal, padded on the left to `width` characters, at most 15. */
void board_print_number(uint32_t number, unsigned width);

/* The host sees only whether `status` is 0. */
__attribute__((noreturn)) void board_exit(int status);

/* One operation of Arm's semihosting interface. */
int32_t board_semihost(uint32_t operation, uintptr_t argument);

#ifdef __cplusplus
}
#endif

#endif
