/* X25519 with the countermeasures. This is the work of one run: see guard.h. */
#include "../arithmetic/field.h"
#include "../curve/blinding.h"
#include "../curve/conversions.h"
#include "../curve/ladder_checks.h"
#include "../kernels/guard.h"

/* Blinding adds multiples of 8l, the order of the curve. */
#define COFACTOR_BITS 3

/* w = u^3 + A u^2 + u, which is a square exactly if u belongs to the curve, and not to its twist.
 */
static void right_side(em4_fe *w, const em4_fe *u) {
    em4_fe constant;
    em4_fe_set(&constant, EM4_MONTGOMERY_A);
    em4_fe_add(w, u, &constant);
    em4_fe_mul(w, w, u);
    em4_fe_set(&constant, 1);
    em4_fe_add(w, w, &constant);
    em4_fe_mul(w, w, u);
}

/* A "witness" is a number that proves w a square: one whose own square is w or -w. If w is a
 * square, then w^((p+3)/8) is one. */
EM4_OWN_FRAME static void find_witness(em4_fe *witness, const em4_fe *u) {
    em4_fe w;
    right_side(&w, u);
    em4_fe_power_p58(witness, &w);
    em4_fe_mul(witness, witness, &w);
}

/* Whether witness^4 = w^2. As -1 is a square, no number at all passes for a u on the twist. So only
 * this short test is run twice, and not the search for the witness. */
EM4_OWN_FRAME static uint32_t is_on_curve(const em4_fe *u, const em4_fe *witness) {
    em4_fe w, power;
    right_side(&w, u);
    em4_fe_square(&w, &w, 1);
    em4_fe_square(&power, witness, 2);
    return em4_fe_equal(&power, &w);
}

/* Returns 0 for a secret of zeros, which is what a wipe or a failed call leaves, and else 1. */
EM4_OWN_FRAME static uint32_t load_secret(em4_scalar_shares *scalar, const uint8_t masked[32],
                                          const uint8_t *entropy) {
    em4_xor_shares bytes;
    em4_xor_shares_load(&bytes, masked, entropy + EM4_SECRET_MASK);
    const uint32_t is_wiped = em4_xor_shares_are_zero(&bytes, entropy);
    em4_wipe_frames(EM4_SHARES_FRAMES);
    em4_clamp_into_shares(scalar, bytes.masked, entropy);
    return EM4_PUBLIC(x25519_secret_is_wiped, is_wiped) ^ 1;
}

/* The shared secret is x2/z2. This is the numerator that adds the mask m to it: x2 + m z2. */
EM4_OWN_FRAME static void masked_numerator(em4_fe *out, const em4_ladder_result *ladder,
                                           const uint8_t *entropy) {
    em4_fe mask;
    em4_field_mask(&mask, entropy);
    em4_fe_mul(out, &mask, &ladder->z2);
    em4_fe_add(out, out, &ladder->x2);
}

/* masked = the shared secret + m. */
EM4_OWN_FRAME static void divide(em4_fe *masked, const em4_ladder_result *ladder,
                                 const uint8_t *entropy) {
    em4_fe inverse;
    masked_numerator(masked, ladder, entropy);
    em4_wipe_frames(EM4_STAGE_FRAMES);
#if ED25519M4_DIVSTEPS
    em4_fe_invert(&inverse, &ladder->z2);
#else
    /* Inverting by a power shows whether z2 is a square, which depends on the secret: lambda has
     * only scaled it by a square. One more lambda makes that random. */
    em4_fe scaled;
    em4_blinding_lambda(&inverse, entropy);
    em4_fe_mul(masked, masked, &inverse);
    em4_fe_mul(&scaled, &ladder->z2, &inverse);
    em4_fe_invert(&inverse, &scaled);
#endif
    em4_fe_mul(masked, masked, &inverse);
}

/* Whether `masked` is what divide gives, by multiplying back. */
EM4_OWN_FRAME static uint32_t is_quotient(const em4_fe *masked, const em4_ladder_result *ladder,
                                          const uint8_t *entropy) {
    em4_fe numerator, product;
    masked_numerator(&numerator, ladder, entropy);
    em4_wipe_frames(EM4_STAGE_FRAMES);
    em4_fe_mul(&product, masked, &ladder->z2);
    return em4_fe_equal(&product, &numerator);
}

/* Fills the evidence, or if the ladder is assembly and this is the second run, checks it. */
static int multiply_by_shares(em4_evidence *evidence, const em4_fe *u,
                              const em4_scalar_shares *scalar, const uint8_t *entropy,
                              uint32_t is_second) {
    em4_fe *quotient = &evidence->exchange.quotient;
    if (is_second && EM4_LADDER_FROM != EM4_PORTABLE) {
        uint32_t is_sound = em4_ladder_is_sound(&evidence->ladder, evidence->tally, u, scalar,
                                                COFACTOR_BITS, entropy);
        is_sound &= is_quotient(quotient, &evidence->ladder, entropy);
        if (!EM4_PUBLIC(product_is_sound, is_sound)) {
            return ED25519M4_ERROR_FAULT;
        }
    } else {
        evidence->tally =
            em4_ladder_protected(&evidence->ladder, u, scalar, COFACTOR_BITS, entropy);
        divide(quotient, &evidence->ladder, entropy);
    }
    /* The scalar is a multiple of 8, so a peer of small order gives the identity. */
    const uint32_t is_identity = em4_fe_is_zero(&evidence->ladder.z2);
    return EM4_PUBLIC(x25519_result_is_zero, is_identity) ? ED25519M4_ERROR_PUBLIC_KEY : 0;
}

int em4_exchange_run(em4_exchange_memory *memory) {
    em4_evidence *evidence = memory->run.evidence;
    em4_scalar_shares scalar;
    em4_fe u, masked;
    em4_wipe_after(&memory->run, EM4_PROTECTED_FRAMES);
    if (!memory->run.has_entropy) {
        return ED25519M4_ERROR_ENTROPY;
    }
    const uint32_t has_secret = load_secret(&scalar, memory->masked_secret, memory->entropy);
    em4_wipe_frames(EM4_SHARES_FRAMES);
    em4_fe_decode(&u, memory->peer);
    if (!memory->run.is_second) {
        find_witness(&evidence->exchange.witness, &u);
    }
    /* The twist has another order, so blinding would give a peer on it a wrong result. */
    if (!is_on_curve(&u, &evidence->exchange.witness) || !has_secret) {
        return ED25519M4_ERROR_PUBLIC_KEY;
    }
    const int status =
        multiply_by_shares(evidence, &u, &scalar, memory->entropy, memory->run.is_second);
    if (!status) {
        em4_fe_freeze(&masked, &evidence->exchange.quotient);
        em4_wipe_frames(EM4_SHARES_FRAMES);
        em4_field_to_xor_shares(&memory->shared, &masked, memory->entropy);
    }
    return status;
}

EM4_END_OF_SOURCE
