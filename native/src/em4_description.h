/* How a linked image describes itself to `ed25519m4 check`. It does so in symbols, which take no
 * flash. Unlike a section of their own, they need no line in a linker script, and those that mark
 * code go wherever the linker puts that code, or are dropped with it.
 *
 * arithmetic/words.c includes this, as every call links that file. em4_compiler.h has the marks.
 */
#ifndef EM4_DESCRIPTION_H
#define EM4_DESCRIPTION_H

#include "ed25519m4.h"
#include "kernels/same_flags.h"

#if defined(__thumb__) && defined(__ELF__)
#define EM4_QUOTED(text) #text
#define EM4_DESCRIBE(name, number) __asm__(".set " name ", " EM4_QUOTED(number));
#define EM4_DESCRIBE_OPTION(macro) EM4_DESCRIBE("em4_option." #macro, macro)
#define EM4_DESCRIBE_KERNEL(name, set) EM4_DESCRIBE("em4_kernel.em4_" #name, set)

/* clang-format off */
EM4_DESCRIBE("em4_version." ED25519M4_VERSION, 0)
EM4_FOR_EACH_OPTION(EM4_DESCRIBE_OPTION)
EM4_DESCRIBE_OPTION(EM4_UNALIGNED)

/* The kernel set that provides each kernel. Only those of the portable C are spared a proof. */
EM4_DESCRIBE_KERNEL(fe_add, EM4_FE_ADD_FROM)
EM4_DESCRIBE_KERNEL(fe_sub, EM4_FE_SUB_FROM)
EM4_DESCRIBE_KERNEL(fe_mul, EM4_FE_MUL_FROM)
EM4_DESCRIBE_KERNEL(fe_square, EM4_FE_SQUARE_FROM)
EM4_DESCRIBE_KERNEL(fe_freeze, EM4_FE_FREEZE_FROM)
EM4_DESCRIBE_KERNEL(fe_invert_divsteps, EM4_INVERT_FROM)
EM4_DESCRIBE_KERNEL(point_walk_vartime, EM4_WALK_FROM)
EM4_DESCRIBE_KERNEL(odd_multiples_vartime, EM4_ODD_MULTIPLES_FROM)
EM4_DESCRIBE_KERNEL(point_comb, EM4_COMB_FROM)
EM4_DESCRIBE_KERNEL(point_comb_protected, EM4_COMB_FROM)
EM4_DESCRIBE_KERNEL(ladder, EM4_LADDER_FROM)
EM4_DESCRIBE_KERNEL(words_muladd, EM4_MULADD_FROM)
EM4_DESCRIBE_KERNEL(polynomial_absorb, EM4_POLYNOMIAL_FROM)
EM4_DESCRIBE_KERNEL(sha512_blocks, EM4_SHA512_FROM)
EM4_DESCRIBE_KERNEL(masked_sum, EM4_MASKING_FROM)
EM4_DESCRIBE_KERNEL(sha512_masked, EM4_MASKING_FROM)
EM4_DESCRIBE_OPTION(EM4_LIMBS_FROM)
/* clang-format on */
#endif

#endif
