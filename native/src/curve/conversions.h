/* The way of a secret from the caller's bytes into shares, and of X25519's result back.
 *
 * A compiler may put any two values of a function after each other in a register or on a bus, and
 * the power drawn then shows their xor. So this code works in stages. No two values within a stage
 * tell anything of the secret, and em4_wipe_registers ends each. curve/README.md has the arguments.
 */
#ifndef EM4_CONVERSIONS_H
#define EM4_CONVERSIONS_H

#include "../kernels/kernels.h"
#include "shares.h"

/* The shares of a secret that the guard has taken in under that mask, as little-endian numbers. */
void em4_xor_shares_load(em4_xor_shares *shares, const uint8_t masked[32], const uint8_t mask[32]);

/* Returns 1 if the secret is 0, else 0. */
uint32_t em4_xor_shares_are_zero(const em4_xor_shares *shares,
                                 const uint8_t entropy[ED25519M4_ENTROPY_BYTES]);

/* Clamps a secret as em4_scalar_clamp does, and masks it by addition. It comes xored with the
 * entropy from EM4_ENTROPY_SHARE on, and those bytes remain its mask. It overwrites `masked`. */
void em4_clamp_into_shares(em4_scalar_shares *shares, uint32_t masked[8],
                           const uint8_t entropy[ED25519M4_ENTROPY_BYTES]);

/* The field element m that hides X25519's result. It is below p. */
void em4_field_mask(em4_fe *mask, const uint8_t entropy[ED25519M4_ENTROPY_BYTES]);

/* Shares of the x below p for which masked = x + m mod p. `masked` is below p, and lies outside
 * the shares. */
void em4_field_to_xor_shares(em4_xor_shares *shares, const em4_fe *masked,
                             const uint8_t entropy[ED25519M4_ENTROPY_BYTES]);

#endif
