/* Multiples of the base point by secret scalars below 2^255, by the comb or the ladder. */
#ifndef EM4_FIXED_BASE_H
#define EM4_FIXED_BASE_H

#include "../kernels/guard.h"
#include "shares.h"

/* `scalar` may lie within `out`. */
void em4_base_multiply(em4_point *out, const uint32_t scalar[8]);

/* The two ways to do that. With the comb in RAM, ram_table.c chooses at each call. Otherwise the
 * options choose, and only one of them exists. */
#if ED25519M4_LADDER
#define em4_base_multiply_by_ladder em4_base_multiply
#elif !EM4_COMB_IN_RAM
#define em4_base_multiply_by_comb em4_base_multiply
#else
void em4_base_multiply_by_comb(em4_point *out, const uint32_t scalar[8]);
void em4_base_multiply_by_ladder(em4_point *out, const uint32_t scalar[8]);
#endif

/* The same, with the countermeasures that the options select. It leaves evidence of its steps. With
 * `only_checks` it takes the product from that evidence instead, and returns 0 unless the steps
 * were those that the scalar asks for. It also returns 0 if it cannot use its table in RAM, and
 * otherwise 1. */
uint32_t em4_base_multiply_protected(em4_point *out, const em4_scalar_shares *scalar,
                                     const uint8_t entropy[ED25519M4_ENTROPY_BYTES],
                                     em4_evidence *evidence, uint32_t only_checks);

/* The 32 bytes that encode the multiple. */
void em4_encode_base_multiple(uint8_t bytes[32], const uint32_t scalar[8]);

/* The same in one run of a protected call. Returns 0, or ED25519M4_ERROR_FAULT. */
int em4_encode_base_multiple_protected(uint8_t bytes[32], const em4_scalar_shares *scalar,
                                       const uint8_t entropy[ED25519M4_ENTROPY_BYTES],
                                       const em4_run *run);

#endif
