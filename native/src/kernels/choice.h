/* Chooses the code that provides each kernel of kernels.h. C and assembly both include it.
 *
 * A kernel set is a folder of code for one kind of core. Its header claims the kernels that it has,
 * one line each, such as
 *
 *     #define EM4_LADDER_FROM EM4_ARMV7EM
 *
 * and the C of portable/ fills in the rest. Every source is compiled for every core, so each wraps
 * its code in a test such as `#if EM4_LADDER_FROM == EM4_ARMV7EM`, and is otherwise empty.
 */
#ifndef EM4_CHOICE_H
#define EM4_CHOICE_H

#include "../em4_config.h"

/* The kernel sets. */
#define EM4_PORTABLE 0
#define EM4_ARMV7EM 1
#define EM4_ARMV7M 2
#define EM4_ARMV6M 3

#if ED25519M4_PORTABLE
#define EM4_KERNEL_SET EM4_PORTABLE
#elif defined(__thumb2__) && defined(__ARMEL__) && !ED25519M4_LONG_MULTIPLY
#include "armv7m/armv7m.h"
#elif defined(__thumb2__) && defined(__ARMEL__) && defined(__ARM_FEATURE_DSP)
#include "armv7em/armv7em.h"
#elif (defined(__ARM_ARCH_6M__) || defined(__ARM_ARCH_8M_BASE__)) && defined(__ARMEL__)
#include "armv6m/armv6m.h"
#else
#define EM4_KERNEL_SET EM4_PORTABLE
#endif

/* What a set can claim. Each macro is named after its kernel. */
#ifndef EM4_FE_ADD_FROM
#define EM4_FE_ADD_FROM EM4_PORTABLE
#endif
#ifndef EM4_FE_SUB_FROM
#define EM4_FE_SUB_FROM EM4_PORTABLE
#endif
#ifndef EM4_FE_MUL_FROM
#define EM4_FE_MUL_FROM EM4_PORTABLE
#endif
#ifndef EM4_FE_SQUARE_FROM
#define EM4_FE_SQUARE_FROM EM4_PORTABLE
#endif
#ifndef EM4_FE_FREEZE_FROM
#define EM4_FE_FREEZE_FROM EM4_PORTABLE
#endif
#ifndef EM4_INVERT_FROM
#define EM4_INVERT_FROM EM4_PORTABLE
#endif
#ifndef EM4_WALK_FROM
#define EM4_WALK_FROM EM4_PORTABLE
#endif
#ifndef EM4_ODD_MULTIPLES_FROM
#define EM4_ODD_MULTIPLES_FROM EM4_PORTABLE
#endif
#ifndef EM4_COMB_FROM /* the plain comb and the protected one */
#define EM4_COMB_FROM EM4_PORTABLE
#endif
#ifndef EM4_LADDER_FROM
#define EM4_LADDER_FROM EM4_PORTABLE
#endif
#ifndef EM4_MULADD_FROM
#define EM4_MULADD_FROM EM4_PORTABLE
#endif
#ifndef EM4_POLYNOMIAL_FROM
#define EM4_POLYNOMIAL_FROM EM4_PORTABLE
#endif
#ifndef EM4_SHA512_FROM
#define EM4_SHA512_FROM EM4_PORTABLE
#endif
#ifndef EM4_MASKING_FROM /* the two kernels that handle shares */
#define EM4_MASKING_FROM EM4_PORTABLE
#endif

/* The portable field, point and ladder kernels are written over the arithmetic of portable/limbs.h.
 * A set that claims this arithmetic speeds them all up, and need not rewrite any. */
#ifndef EM4_LIMBS_FROM
#define EM4_LIMBS_FROM EM4_PORTABLE
#endif
#define EM4_LIMBS_IN_USE                                                                           \
    (EM4_FE_ADD_FROM == EM4_PORTABLE || EM4_FE_SUB_FROM == EM4_PORTABLE ||                         \
     EM4_FE_MUL_FROM == EM4_PORTABLE || EM4_FE_SQUARE_FROM == EM4_PORTABLE ||                      \
     EM4_WALK_FROM == EM4_PORTABLE || EM4_COMB_FROM == EM4_PORTABLE ||                             \
     EM4_LADDER_FROM == EM4_PORTABLE)

/* Whether a portable kernel handles secrets. Those leave their frames for the caller to wipe. */
#define EM4_PORTABLE_SECRETS                                                                       \
    (EM4_LIMBS_IN_USE || EM4_FE_FREEZE_FROM == EM4_PORTABLE || EM4_INVERT_FROM == EM4_PORTABLE ||  \
     EM4_MULADD_FROM == EM4_PORTABLE || EM4_POLYNOMIAL_FROM == EM4_PORTABLE ||                     \
     EM4_SHA512_FROM == EM4_PORTABLE || EM4_MASKING_FROM == EM4_PORTABLE)

/* An assembly file without this note, even an empty one, makes its program's stack executable. */
#if defined(__ASSEMBLER__) && defined(__ELF__) && defined(__unix__)
/* clang-format off */
    .pushsection .note.GNU-stack, "", %progbits
    .popsection
/* clang-format on */
#endif

#endif
