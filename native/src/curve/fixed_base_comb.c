/* [e]B for a secret scalar e, by Hamburg's signed comb: few doublings, and a table made beforehand.
 *
 * Digits. Read each of the D bits of a number d as a digit, +1 for a 1 and -1 for a 0. They stand
 * for
 *
 *     sum of (2 bit_i(d) - 1) 2^i  =  2d - (2^D - 1).
 *
 * With D = 3, the bits 101 stand for 4 - 2 + 1 = 3. So [e]B needs any D-bit d that is
 * (e + 2^D - 1)/2 mod l, and finding it is called recoding. Adding a multiple of l to d changes
 * nothing, and that is how it is blinded.
 *
 * The comb. Its shape (n, t, s) has D = nts. The digits are cut into n blocks, and in each block t
 * teeth read t digits that are s places apart. For (1, 3, 2), the teeth read digits 5, 3 and 1, and
 * then 4, 2 and 0:
 *
 *     [e]B = 2 T(d5, d3, d1) + T(d4, d2, d0),   where T(a, b, c) = [16a + 4b + c]B.
 *
 * The table holds the T of each block, so there are ns additions and s - 1 doublings in all. No
 * digit is 0, so every lookup ends in an addition. And T(-a, -b, -c) = -T(a, b, c), so only half of
 * the entries are stored.
 */
#include "fixed_base.h"

#include "../arithmetic/scalar.h"
#include "../arithmetic/words.h"
#include "../em4_contracts.h"
#include "../em4_tables.h"
#include "comb_tally.h"
#include "masks.h"
#include "point.h"
#include "ram_table.h"

#if !ED25519M4_LADDER

#define COMB_DIGITS (ED25519M4_COMB_BLOCKS * ED25519M4_COMB_TEETH * ED25519M4_COMB_SPACING)
#define COMB_WORDS (COMB_DIGITS / 32 + 2)
#define PROTECTED_ENTRIES (EM4_PROTECTED_BLOCKS << (EM4_PROTECTED_TEETH - 1))

/* Fills COMB_WORDS words. */
static inline void recode(uint32_t *digits, const uint32_t scalar[8]) {
    EM4_REQUIRE(em4_has_bits(scalar, 8, 255));
#if COMB_DIGITS < 255 /* the digits fit only if the scalar is below l */
    uint32_t wide[16] = {0};
    for (int i = 0; i < 8; i++) {
        wide[i] = scalar[i];
    }
    em4_scalar_reduce(digits, wide);
    scalar = digits;
#endif
    em4_scalar_recode(digits, scalar, em4_comb_offset);
    for (int i = 8; i < COMB_WORDS; i++) {
        digits[i] = 0;
    }
}

EM4_OWN_FRAME void em4_base_multiply_by_comb(em4_point *out, const uint32_t scalar[8]) {
    uint32_t digits[COMB_WORDS];
    recode(digits, scalar);
    em4_point_comb(out, em4_comb_table, digits);
}

#if ED25519M4_BLINDING
/* digits = (r'l + offset + scalar)/2, with l added first if that is odd, as in em4_scalar_recode.
 * r' is twice the blinding factor r, plus a random bit. The scalar joins a sum that is already
 * random, so neither the halving nor the parity that it depends on shows anything of the scalar. */
static void recode_blinded(uint32_t digits[18], const em4_scalar_shares *scalar,
                           const uint8_t *entropy) {
    uint32_t factor[8];
    em4_blinding_factor(factor, 1, entropy);
    factor[0] |= entropy[EM4_ENTROPY_PARITY] & 1;
    em4_words_product(digits, factor, em4_order, em4_blinded_comb_offset);
    em4_add_secret(digits, scalar);
    em4_add_to_wide(digits, em4_order, -(digits[0] & 1));
    for (int i = 0; i < 13; i++) {
        digits[i] = digits[i] >> 1 | digits[i + 1] << 31;
    }
    digits[16] = digits[17] = 0;
}

#define PROTECTED_TABLE em4_blinded_comb_table
#define PROTECTED_FINGERPRINT em4_blinded_comb_fingerprint
#else
static void recode_blinded(uint32_t digits[18], const em4_scalar_shares *scalar,
                           const uint8_t *entropy) {
    uint32_t bare[8];
    (void)entropy;
    em4_shares_unmask(bare, scalar);
    recode(digits, bare);
}

#define PROTECTED_TABLE em4_comb_table
#define PROTECTED_FINGERPRINT em4_comb_fingerprint
#endif

EM4_BY_NAME uint32_t em4_base_multiply_protected(em4_point *out, const em4_scalar_shares *scalar,
                                                 const uint8_t entropy[ED25519M4_ENTROPY_BYTES],
                                                 em4_evidence *evidence, uint32_t only_checks) {
    uint32_t digits[18]; /* enough for the longest comb, of 512 digits */
    uint32_t differs = 0;
#if EM4_COMB_IN_RAM
    if (!em4_ram_table_is_usable(PROTECTED_TABLE, PROTECTED_ENTRIES, *PROTECTED_FINGERPRINT)) {
        em4_point_set_identity(out);
        return 0;
    }
#endif
    recode_blinded(digits, scalar, entropy);
    if (EM4_COMB_FROM != EM4_PORTABLE && only_checks) {
        differs = evidence->tally ^ em4_comb_tally(PROTECTED_TABLE, digits);
    } else {
        em4_fe lambda;
        em4_blinding_lambda(&lambda, entropy);
        evidence->tally =
            em4_point_comb_protected(&evidence->comb, PROTECTED_TABLE, digits, &lambda);
    }
    em4_bytes_copy((uint8_t *)out, (const uint8_t *)&evidence->comb, sizeof *out);
    return !EM4_PUBLIC(product_is_sound, differs);
}

#endif

EM4_END_OF_SOURCE
