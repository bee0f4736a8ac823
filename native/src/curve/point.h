/* Points of -x^2 + y^2 = 1 + d x^2 y^2: encodings, checks and changes of coordinates. */
#ifndef EM4_POINT_H
#define EM4_POINT_H

#include "../arithmetic/field.h"

void em4_point_set_identity(em4_point *point);

/* y, with the parity of x in bit 255. It leaves both below p. Constant time. */
void em4_affine_encode(uint8_t bytes[32], em4_affine_point *point);

/* Encodes point->completed, and leaves it in point->affine. Constant time. */
void em4_point_encode(uint8_t bytes[32], em4_point_slot *point);

/* Returns 1 if the bytes are the canonical encoding of a point that is not of small order, and
 * `out` is then that point. Else it returns 0. */
uint32_t em4_point_decode_vartime(em4_affine_point *out, const uint8_t bytes[32]);

/* Each returns 1 or 0. Constant time. */
uint32_t em4_point_is_on_curve(const em4_affine_point *point);
uint32_t em4_point_is_sound(const em4_point *point); /* on the curve, with no denominator of 0 */
uint32_t em4_point_has_small_order(const em4_affine_point *point);

/* Returns 1 if ad = cb, so that the fractions a/b and c/d are equal, and else 0. Constant time. */
uint32_t em4_fractions_equal(const em4_fe *a, const em4_fe *b, const em4_fe *c, const em4_fe *d);

/* Whether a point of the curve is (0, 1), for which y = 1 is enough. It returns 0 if y is 0/0: one
 * table entry that reads as zeros makes every coordinate 0, and that must not make every signature
 * valid. */
uint32_t em4_point_is_identity(const em4_point *point);

/* The u-coordinate (1 + y)/(1 - y) on Curve25519. Overwrites the point, and leaves u in its
 * e. Constant time. */
void em4_point_encode_u(uint8_t bytes[32], em4_point *point);

#endif
