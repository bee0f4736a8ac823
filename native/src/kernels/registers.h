/* Keeps the library's C in the general registers, which are the ones that em4_wipe_stack clears.
 *
 * On an Arm core with an FPU or a vector unit (MVE, Neon), compilers also put integers in that
 * unit's registers. That would leave secrets where no wipe looks, fault where the unit is off, and
 * need a context that the task may not have. Users choose the flags, so pragmas forbid it.
 *
 * Clang's pragma must be closed before the file ends. So every .c file that defines a function
 * includes em4_compiler.h, which includes this, and has EM4_END_OF_SOURCE as its last line.
 */
#ifndef EM4_REGISTERS_H
#define EM4_REGISTERS_H

#if defined(__arm__) && (defined(__ARM_FP) || defined(__ARM_FEATURE_MVE))
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("no-fpregs"))), apply_to = function)
#define EM4_END_OF_SOURCE _Pragma("clang attribute pop")
#elif __GNUC__ >= 9
#pragma GCC target("general-regs-only")
#endif
#endif

#ifndef EM4_END_OF_SOURCE
#define EM4_END_OF_SOURCE
#endif

#endif
