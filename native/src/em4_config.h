/* Checks the options. C and assembly both include it. */
#ifndef EM4_CONFIG_H
#define EM4_CONFIG_H

#include "tables/options.h"

/* 1 states that a multiplication of 32 bits by 32 to 64 takes the same time for all operands. A
 * Cortex-M3's does not, and an M0 or M23 leaves it to a helper of the compiler's, which may branch.
 * So a 32-bit core gets only 32-bit products of secrets, unless it is a Cortex-M with DSP. */
#ifndef ED25519M4_LONG_MULTIPLY
#if __SIZEOF_POINTER__ > 4 ||                                                                      \
    (defined(__ARM_FEATURE_DSP) && defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M')
#define ED25519M4_LONG_MULTIPLY 1
#else
#define ED25519M4_LONG_MULTIPLY 0
#endif
#endif

#include "em4_option_checks.h"

#if !defined(__GNUC__) && !defined(__clang__)
#error "ed25519m4 needs GCC or Clang, for their attributes, built-in functions and inline assembly"
#endif

#if __SIZEOF_INT__ < 4
#error "ed25519m4 needs an int of at least 32 bits"
#endif

/* Whether the build is known to be for a core that can cache its RAM: a Cortex-M7, M55 or M85, or
 * no Cortex-M at all. An M7's macros differ from an M4's only in the FPU, and not always there. So
 * curve/ram_table.c also asks the core at run time. */
#if !defined(__ARM_ARCH_PROFILE) || __ARM_ARCH_PROFILE != 'M' || defined(CONFIG_DCACHE) ||         \
    (defined(__ARM_ARCH_7EM__) &&                                                                  \
     (defined(__ARM_FPV5__) || (defined(__ARM_FP) && __ARM_FP & 8))) ||                            \
    defined(__ARM_FEATURE_MVE) || defined(__ARM_ARCH_8_1M_MAIN__)
#define EM4_MAY_CACHE_RAM 1
#else
#define EM4_MAY_CACHE_RAM 0
#endif

#if ED25519M4_INDEXED_LOOKUP && !ED25519M4_NO_DATA_CACHE
#if !ED25519M4_RAM_TABLE
#error                                                                                             \
    "Indexed lookup leaks keys through a data cache, which most chips have before their flash. \
If yours has none, set ED25519M4_NO_DATA_CACHE=1, or in Zephyr CONFIG_ED25519M4_NO_DATA_CACHE=y. \
Or export with --ram-table"
#elif EM4_MAY_CACHE_RAM
#error                                                                                             \
    "Indexed lookup leaks keys through a data cache, and this core can cache its RAM. If .data \
lies where it does not, such as in a DTCM, set ED25519M4_NO_DATA_CACHE=1"
#endif
#endif

#if ED25519M4_FPU_REGISTERS && defined(__arm__) && !defined(__ARM_FP)
#error "ED25519M4_FPU_REGISTERS needs an FPU: pass -mfpu and -mfloat-abi=hard or softfp"
#endif

#define EM4_COMB_IN_RAM (ED25519M4_RAM_TABLE && !ED25519M4_LADDER)

/* The protected calls need a longer comb only for a blinded scalar. */
#if ED25519M4_BLINDING
#define EM4_PROTECTED_BLOCKS ED25519M4_BLINDED_COMB_BLOCKS
#define EM4_PROTECTED_TEETH ED25519M4_BLINDED_COMB_TEETH
#define EM4_PROTECTED_SPACING ED25519M4_BLINDED_COMB_SPACING
#else
#define EM4_PROTECTED_BLOCKS ED25519M4_COMB_BLOCKS
#define EM4_PROTECTED_TEETH ED25519M4_COMB_TEETH
#define EM4_PROTECTED_SPACING ED25519M4_COMB_SPACING
#endif

#endif
