/* The kernel set for Thumb-2 cores with the DSP extension (UMAAL, SEL), whose long multiplies take
 * constant time: the Cortex-M4, M7, M33, M55 and M85. See ../choice.h. */
#ifndef EM4_ARMV7EM_H
#define EM4_ARMV7EM_H

#include "thumb2.h"

#define EM4_KERNEL_SET EM4_ARMV7EM

/* These five come together, in field_kernels.S. */
#define EM4_FE_ADD_FROM EM4_ARMV7EM
#define EM4_FE_SUB_FROM EM4_ARMV7EM
#define EM4_FE_MUL_FROM EM4_ARMV7EM
#define EM4_FE_SQUARE_FROM EM4_ARMV7EM
#define EM4_FE_FREEZE_FROM EM4_ARMV7EM

#define EM4_INVERT_FROM EM4_ARMV7EM
#define EM4_WALK_FROM EM4_ARMV7EM
#define EM4_COMB_FROM EM4_ARMV7EM
#define EM4_LADDER_FROM EM4_ARMV7EM
#define EM4_MULADD_FROM EM4_ARMV7EM
#define EM4_POLYNOMIAL_FROM EM4_ARMV7EM
#define EM4_SHA512_FROM EM4_ARMV7EM
#define EM4_MASKING_FROM EM4_ARMV7EM

/* This one takes 1 KB. It is worth that where each verification builds two tables. */
#if ED25519M4_HALF_SIZE_SCALARS && !ED25519M4_COMPACT
#define EM4_ODD_MULTIPLES_FROM EM4_ARMV7EM
#endif

#endif
