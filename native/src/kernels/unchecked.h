/* kernels.h, for the files that implement kernels.
 *
 * In the checking build it renames each kernel, so that kernel_contracts.c can take the name and
 * assert the contract around the call. No kernel set needs a line of its own for that.
 */
#ifndef EM4_UNCHECKED_H
#define EM4_UNCHECKED_H

#include "choice.h"

#if ED25519M4_CHECKED
#define em4_fe_add em4_fe_add_unchecked
#define em4_fe_sub em4_fe_sub_unchecked
#define em4_fe_mul em4_fe_mul_unchecked
#define em4_fe_square em4_fe_square_unchecked
#define em4_fe_freeze em4_fe_freeze_unchecked
#define em4_fe_invert_divsteps em4_fe_invert_divsteps_unchecked
#define em4_point_walk_vartime em4_point_walk_vartime_unchecked
#define em4_odd_multiples_vartime em4_odd_multiples_vartime_unchecked
#define em4_point_comb em4_point_comb_unchecked
#define em4_point_comb_protected em4_point_comb_protected_unchecked
#define em4_ladder em4_ladder_unchecked
#define em4_words_muladd em4_words_muladd_unchecked
#define em4_polynomial_absorb em4_polynomial_absorb_unchecked
#define em4_sha512_blocks em4_sha512_blocks_unchecked
#define em4_masked_sum em4_masked_sum_unchecked
#define em4_sha512_masked em4_sha512_masked_unchecked
#define em4_wipe_stack em4_wipe_stack_unchecked
#endif

#include "kernels.h"

#endif
