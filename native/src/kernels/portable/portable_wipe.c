/* em4_wipe_stack for cores that are not Arm. It fills a frame that is as deep as the earlier ones
 * together. */
#include "machine.h"

#ifndef __arm__

#define QUOTED(...) #__VA_ARGS__
#define TEXT(macro) QUOTED(macro)

/* GCC knows this attribute for every target, and stops with an error on those that lack it. */
#if (defined(__x86_64__) || defined(__i386__) || defined(__aarch64__)) &&                          \
    __has_attribute(zero_call_used_regs)
#define CLEARS_REGISTERS __attribute__((zero_call_used_regs("all")))
#else
#define CLEARS_REGISTERS
#endif

/* Elsewhere, the registers that a callee need not preserve are cleared by name. */
#if defined(__riscv) && !defined(__riscv_32e)
#define SCRATCH_REGISTERS                                                                          \
    "a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7", "t0", "t1", "t2", "t3", "t4", "t5", "t6"
#define CLEAR_ONE "li \\name, 0"
#elif defined(__XTENSA_CALL0_ABI__)
#define SCRATCH_REGISTERS "a2", "a3", "a4", "a5", "a6", "a7", "a8", "a9", "a10", "a11"
#define CLEAR_ONE "movi \\name, 0"
#endif

/* Inlined, its frame would lie in the caller's, above the ones to wipe. */
__attribute__((noinline)) CLEARS_REGISTERS void em4_wipe_stack(size_t bytes) {
    size_t count = (bytes + EM4_LEAST_WIPE) >> 3;
    volatile uint64_t frame[count];
    while (count > 0) {
        frame[--count] = 0;
    }
    (void)frame;
#ifdef SCRATCH_REGISTERS
    __asm__ volatile(".irp name, " TEXT(SCRATCH_REGISTERS) "\n" CLEAR_ONE "\n.endr"
                     :
                     :
                     : SCRATCH_REGISTERS, "memory");
#endif
}

#endif

EM4_END_OF_SOURCE
