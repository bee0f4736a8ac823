/* Keeps the user's r9 and r10 from a protected call's runs, where a glitch could store through
 * them.
 *
 * The Thumb-2 kernels allow no reserved register, so their guard just clears both. Any other build
 * may reserve one, with -ffixed-r9 or -msingle-pic-base, and only the compiler knows. So the guard
 * has the compiler do it.
 */
#include "guard.h"

#if defined(__arm__) && !defined(EM4_THUMB2_ASSEMBLY)

#if !defined(__thumb__)
#define FILL ""
#elif defined(__clang__)
/* Clang never reserves r10, and registers.h keeps its code from r9. */
#define FILL "movs r1, #0; mov r10, r1"
#elif defined(__thumb2__)
/* The frame ends with r9, r10, r11 and lr. Pointer authentication adds a word before lr. */
#define FILL "str r0, [r1, #-12]; str r0, [r1, #-16]; str r0, [r1, #-20]"
#else
/* The frame has up to four high registers, and then r4 to r7 and lr. */
#define FILL "subs r1, #36; str r0, [r1]; str r0, [r1, #4]; str r0, [r1, #8]; str r0, [r1, #12]"
#endif

/* The guard passes a value in r0, and its sp in r1. On return that value is in r9, and r10 holds
 * nothing of the user's, unless the C never uses the register. Every other one is lost.
 *
 * GCC saves, on entry, exactly the registers that it may use. This overwrites those copies, which
 * it then restores. Nothing else may be in the frame, so there is no variable and no canary. */
#ifndef __clang__
__attribute__((optimize("no-stack-protector")))
#endif
__attribute__((visibility("hidden"), no_instrument_function)) void em4_fill_free_registers(void) {
    register uint32_t value __asm__("r0"), top __asm__("r1");
    __asm__ volatile("" : "=r"(value), "=r"(top));
#ifndef __clang__
    __builtin_unwind_init();
#endif
    __asm__ volatile(".syntax unified; " FILL : "+r"(top) : "r"(value) : "lr", "cc", "memory");
}

#endif

EM4_END_OF_SOURCE
