/* The verification equation [S]B = R + [k]A, for the signature R || S, the public key A and the
 * base point B. The challenge k comes already hashed and "reduced", that is, below l. Each function
 * applies all the rules of ed25519m4_verify, and returns its result.
 *
 * `commitment` is R, and must be the very copy that was hashed: whoever could change R once k is
 * known could solve the equation for it. `response` is S, and is read only once. */
#ifndef EM4_EQUATION_H
#define EM4_EQUATION_H

#include "ed25519m4.h"

/* In equation_half_size.c with ED25519M4_HALF_SIZE_SCALARS, and else in equation_plain.c. */
int em4_verify_reduced(const uint8_t commitment[32], const uint8_t response[32],
                       const uint8_t public_key[32], const uint32_t k[8]);

/* In equation_prepared.c. */
int em4_verify_reduced_prepared(const uint8_t commitment[32], const uint8_t response[32],
                                const ed25519m4_prepared_key *key, const uint32_t k[8]);

#endif
