#include "blinding.h"

#include "../arithmetic/words.h"
#include "../em4_contracts.h"
#include "../em4_tables.h"
#include "../kernels/guard_numbers.h"
#include "masks.h"

EM4_STATIC_ASSERT(EM4_ENTROPY_HEDGE + 32 <= EM4_ENTROPY_LAMBDA &&
                  EM4_ENTROPY_LAMBDA + 32 <= EM4_ENTROPY_FACTOR &&
                  EM4_ENTROPY_FACTOR + 17 <= EM4_ENTROPY_PARITY &&
                  EM4_ENTROPY_PARITY + 1 <= EM4_ENTROPY_SHARE &&
                  EM4_ENTROPY_SHARE + 40 <= ED25519M4_ENTROPY_BYTES);
EM4_STATIC_ASSERT(EM4_ENTROPY_HEDGE + 32 <= EM4_ENTROPY_HELPERS &&
                  EM4_ENTROPY_HELPERS + 40 <= EM4_ENTROPY_SHARE);
EM4_STATIC_ASSERT(EM4_SEED_MASK == EM4_ENTROPY_HEDGE && EM4_SECRET_MASK == EM4_ENTROPY_SHARE);

void em4_blinding_lambda(em4_fe *lambda, const uint8_t entropy[ED25519M4_ENTROPY_BYTES]) {
    em4_load_bits(lambda->w, entropy + EM4_ENTROPY_LAMBDA, ED25519M4_RANDOMIZATION ? 254 : 0);
    lambda->w[0] |= 1;
    EM4_ENSURE(em4_is_invertible(lambda));
}

void em4_blind_scalar(uint32_t blinded[16], const em4_scalar_shares *scalar, uint32_t cofactor_bits,
                      const uint8_t entropy[ED25519M4_ENTROPY_BYTES]) {
    EM4_REQUIRE(cofactor_bits <= 3);
    uint32_t factor[8];
    em4_blinding_factor(factor, cofactor_bits, entropy);
    em4_bytes_clear(blinded, 32);
    em4_words_product(blinded, factor, em4_order, blinded);
    em4_add_secret(blinded, scalar);
    EM4_ENSURE(em4_has_bits(blinded, 16, 384 + cofactor_bits));
}

/* A leading 0 does not change the result. But a glitch in the ladder's setup can leave a point of
 * order 4, and a first bit of 1 would then be lost, with no check the wiser. */
#define LEADING_ZEROS 1

uint32_t em4_ladder_scalar(uint32_t k[16], const em4_scalar_shares *scalar, uint32_t cofactor_bits,
                           const uint8_t entropy[ED25519M4_ENTROPY_BYTES]) {
    EM4_REQUIRE(cofactor_bits <= 3);
    if (ED25519M4_BLINDING) {
        em4_blind_scalar(k, scalar, cofactor_bits, entropy);
        return LEADING_ZEROS + 384 + cofactor_bits;
    }
    em4_shares_unmask(k, scalar);
    em4_bytes_clear(k + 8, 32);
    return LEADING_ZEROS + 255;
}

uint32_t em4_ladder_protected(em4_ladder_result *out, const em4_fe *u,
                              const em4_scalar_shares *scalar, uint32_t cofactor_bits,
                              const uint8_t entropy[ED25519M4_ENTROPY_BYTES]) {
    em4_ladder_start start;
    uint32_t k[16];
    em4_bytes_copy((uint8_t *)&start.u, (const uint8_t *)u, sizeof *u);
    em4_blinding_lambda(&start.lambda, entropy);
    const uint32_t bits = em4_ladder_scalar(k, scalar, cofactor_bits, entropy);
    return em4_ladder(out, &start, k, bits);
}

EM4_END_OF_SOURCE
