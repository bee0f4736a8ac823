/* What follows the comb or the ladder, whichever the options chose. */
#include "fixed_base.h"

#include "blinding.h"
#include "point.h"

#if !EM4_COMB_IN_RAM
EM4_OWN_FRAME void em4_encode_base_multiple(uint8_t bytes[32], const uint32_t scalar[8]) {
    em4_point_slot point;
    em4_base_multiply(&point.completed, scalar);
    em4_point_encode(bytes, &point);
}
#endif

/* Whether the affine point is the completed one: x = e/g and y = h/f. It overwrites `completed`. */
static uint32_t is_same_point(const em4_affine_point *affine, em4_point *completed) {
    em4_fe_mul(&completed->g, &completed->g, &affine->x);
    em4_fe_mul(&completed->f, &completed->f, &affine->y);
    return em4_fe_equal(&completed->g, &completed->e) & em4_fe_equal(&completed->f, &completed->h);
}

/* Only a kernel in assembly keeps a tally of its steps. C might count a step that it then skips. */
#define HAS_TALLY ((ED25519M4_LADDER ? EM4_LADDER_FROM : EM4_COMB_FROM) != EM4_PORTABLE)

/* A fault in the field arithmetic all but always leaves the curve. But one in the division can
 * change just a sign, and (-x, y) and (x, -y) are on the curve too. So the division is checked. */
EM4_OWN_FRAME static int check_and_encode(uint8_t bytes[32], const em4_scalar_shares *scalar,
                                          const uint8_t *entropy, em4_evidence *evidence) {
    em4_point product;
    em4_affine_point *affine = &evidence->point.affine;
    uint32_t is_sound = em4_base_multiply_protected(&product, scalar, entropy, evidence, 1);
    is_sound &= is_same_point(affine, &product);
    is_sound &= em4_point_is_on_curve(affine);
    em4_affine_encode(bytes, affine);
    return EM4_PUBLIC(product_is_sound, is_sound) ? 0 : ED25519M4_ERROR_FAULT;
}

#if !ED25519M4_DIVSTEPS
/* Inverting fg by a power shows whether it is a square. lambda has scaled it by a square so far,
 * which leaves that to the last digit and the point. One more lambda makes it random. */
EM4_OWN_FRAME static void rescale(em4_point *point, const uint8_t *entropy) {
    em4_fe lambda;
    em4_blinding_lambda(&lambda, entropy);
    em4_fe_mul(&point->e, &point->e, &lambda);
    em4_fe_mul(&point->g, &point->g, &lambda);
}
#endif

int em4_encode_base_multiple_protected(uint8_t bytes[32], const em4_scalar_shares *scalar,
                                       const uint8_t entropy[ED25519M4_ENTROPY_BYTES],
                                       const em4_run *run) {
    em4_evidence *evidence = run->evidence;
    if (HAS_TALLY && run->is_second) {
        return check_and_encode(bytes, scalar, entropy, evidence);
    }
    uint32_t is_sound =
        em4_base_multiply_protected(&evidence->point.completed, scalar, entropy, evidence, 0);
#if !ED25519M4_DIVSTEPS
    rescale(&evidence->point.completed, entropy);
#endif
    em4_point_encode(bytes, &evidence->point);
    if (!EM4_COMB_IN_RAM) {
        return 0;
    }
    /* Two runs that both multiply would agree on the product of a damaged table. */
    is_sound &= HAS_TALLY ? 1 : em4_point_is_on_curve(&evidence->point.affine);
    return EM4_PUBLIC(product_is_sound, is_sound) ? 0 : ED25519M4_ERROR_FAULT;
}

EM4_END_OF_SOURCE
