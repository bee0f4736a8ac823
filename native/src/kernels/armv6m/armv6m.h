/* The kernel set for cores that have only Thumb-1: the Cortex-M0, M0+ and M23. Its only multiply is
 * MULS, which gives 32 bits. It never touches r9, so a build may reserve that. See ../choice.h. */
#ifndef EM4_ARMV6M_H
#define EM4_ARMV6M_H

#define EM4_KERNEL_SET EM4_ARMV6M

#define EM4_LIMBS_FROM EM4_ARMV6M
#define EM4_MULADD_FROM EM4_ARMV6M
#define EM4_SHA512_FROM EM4_ARMV6M

#endif
