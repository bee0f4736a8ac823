/* Keeps the library's C in the general registers, which are the ones that em4_wipe_stack clears.
 *
 * On an Arm core with an FPU or a vector unit (MVE, Neon), compilers also put integers in that
 * unit's registers. That would leave secrets where no wipe looks, fault where the unit is off, and
 * need a context that the task may not have. Users choose the flags, so pragmas forbid it.
 * They also keep Clang from an r9 that the guard cannot clear: see free_registers.c.
 *
 * Clang's pragma must be closed before the file ends. So every .c file that defines a function
 * includes em4_compiler.h, which includes this, and has EM4_END_OF_SOURCE as its last line.
 */
#ifndef EM4_REGISTERS_H
#define EM4_REGISTERS_H

#include "choice.h"

#if defined(__arm__) && (defined(__ARM_FP) || defined(__ARM_FEATURE_MVE))
#ifdef EM4_THUMB2_ASSEMBLY
#define EM4_CLANG_TARGET "no-fpregs"
#else
#define EM4_CLANG_TARGET "no-fpregs,reserve-r9"
#endif
#if !defined(__clang__) && __GNUC__ >= 9
#pragma GCC target("general-regs-only")
#endif
#elif defined(__arm__) && !defined(EM4_THUMB2_ASSEMBLY)
#define EM4_CLANG_TARGET "reserve-r9"
#endif

#if defined(__clang__) && defined(EM4_CLANG_TARGET)
#pragma clang attribute push(__attribute__((target(EM4_CLANG_TARGET))), apply_to = function)
#define EM4_END_OF_SOURCE _Pragma("clang attribute pop")
#else
#define EM4_END_OF_SOURCE
#endif

#endif
