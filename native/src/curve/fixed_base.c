/* What follows the comb or the ladder, whichever the options chose. */
#include "fixed_base.h"

#include "blinding.h"
#include "point.h"

EM4_OWN_FRAME void em4_encode_base_multiple(uint8_t bytes[32], const uint32_t scalar[8]) {
    em4_point_slot point;
    em4_base_multiply(&point.completed, scalar);
    em4_point_encode(bytes, &point);
}

/* Whether the affine point is the completed one: x = e/g and y = h/f. It overwrites `completed`. */
static uint32_t is_same_point(const em4_affine_point *affine, em4_point *completed) {
    em4_fe_mul(&completed->g, &completed->g, &affine->x);
    em4_fe_mul(&completed->f, &completed->f, &affine->y);
    return em4_fe_equal(&completed->g, &completed->e) & em4_fe_equal(&completed->f, &completed->h);
}

/* A fault in the field arithmetic all but always leaves the curve. But one in the division can
 * change just a sign, and (-x, y) and (x, -y) are on the curve too. So the division is checked. */
EM4_OWN_FRAME void
em4_encode_base_multiple_protected(uint8_t first[32], uint8_t second[32],
                                   const em4_scalar_shares *scalar, const em4_scalar_shares *again,
                                   const uint8_t entropy[ED25519M4_ENTROPY_BYTES]) {
    em4_point_slot point;
    em4_point completed;
    const uint32_t is_sound = em4_base_multiply_protected(&completed, scalar, again, entropy);
    em4_bytes_copy((uint8_t *)&point, (const uint8_t *)&completed, sizeof completed);
#if !ED25519M4_DIVSTEPS
    /* Inverting fg by a power shows whether it is a square. lambda has scaled it by a square so
     * far, which leaves that to the last digit and the point. One more lambda makes it random. */
    em4_blinding_lambda(&point.completed.g, entropy);
    em4_fe_mul(&point.completed.e, &completed.e, &point.completed.g);
    em4_fe_mul(&point.completed.g, &completed.g, &point.completed.g);
#endif
    em4_point_encode(first, &point);
    const uint32_t is_divided = is_same_point(&point.affine, &completed);
    if (EM4_PUBLIC(product_is_sound, is_sound & is_divided & em4_point_is_on_curve(&point.affine))) {
        /* Not straight into `second`: a fault in the encoding could fill it and `first` alike. */
        uint8_t *encoded = (uint8_t *)&completed;
        em4_affine_encode(encoded, &point.affine);
        em4_bytes_copy(second, encoded, 32);
    } else {
        second[0] = (uint8_t)~first[0];
    }
}

EM4_END_OF_SOURCE
