/* The random values of the protected calls. */
#ifndef EM4_BLINDING_H
#define EM4_BLINDING_H

#include "../kernels/kernels.h"
#include "shares.h"

/* Where each value starts in the entropy. A value that shared bytes with another would not hide
 * what that one hides, so blinding.c asserts that they lie apart. */
#define EM4_ENTROPY_HEDGE 0   /* 32 bytes that are xored into the prefix */
#define EM4_ENTROPY_LAMBDA 32 /* 32 bytes that scale a point's coordinates */
#define EM4_ENTROPY_FACTOR 64 /* 17 bytes for the multiple of l that blinds a scalar */
#define EM4_ENTROPY_PARITY 87 /* one more bit of that multiple, for the comb */
#define EM4_ENTROPY_SHARE 88  /* 40 bytes that mask the secret scalar */

/* The "helpers" are 40 random bytes that hide the values on the way from one kind of share to
 * another (see conversions.h). They are the exception, and overlap lambda and the factor: they
 * serve only before a scalar is blinded and after the multiplication has ended, so they never meet
 * those. They do meet the bytes of EM4_ENTROPY_HEDGE and EM4_ENTROPY_SHARE, and lie apart from
 * them. */
#define EM4_ENTROPY_HELPERS 32

/* The random factor for a point's coordinates: an odd number below 2^254, which is never 0 mod p.
 * It is 1 without ED25519M4_RANDOMIZATION. */
void em4_blinding_lambda(em4_fe *lambda, const uint8_t entropy[ED25519M4_ENTROPY_BYTES]);

/* Hides a scalar's bits by adding a random multiple of a point's order, which changes no product:
 *
 *     blinded = scalar + 2^cofactor_bits r l.
 *
 * The scalar is below 2^255. cofactor_bits is 0 for the base point, and at most 3, which serves any
 * point of the curve. r is random, with ED25519M4_BLINDING_BITS bits.
 *
 * The result has at most 384 + cofactor_bits bits: r <= 2^132 - 32, the scalar is below 8l, and
 * (2^132 - 21) l < 2^384. */
void em4_blind_scalar(uint32_t blinded[16], const em4_scalar_shares *scalar, uint32_t cofactor_bits,
                      const uint8_t entropy[ED25519M4_ENTROPY_BYTES]);

/* The scalar as a protected ladder reads it: blinded, if the options say so. Returns how many bits
 * to read, with a leading 0. */
uint32_t em4_ladder_scalar(uint32_t k[16], const em4_scalar_shares *scalar, uint32_t cofactor_bits,
                           const uint8_t entropy[ED25519M4_ENTROPY_BYTES]);

/* em4_ladder on a point whose order divides 2^cofactor_bits l, with the countermeasures that the
 * options select. `u` may lie within `out`. Returns the ladder's tally. */
uint32_t em4_ladder_protected(em4_ladder_result *out, const em4_fe *u,
                              const em4_scalar_shares *scalar, uint32_t cofactor_bits,
                              const uint8_t entropy[ED25519M4_ENTROPY_BYTES]);

#endif
