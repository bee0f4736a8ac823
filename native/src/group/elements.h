/* What the calls of ed25519m4_group.h share: the way of their arguments in and out, and addition.
 *
 * An ed25519m4_point and an ed25519m4_ristretto both hold an em4_point whose coordinates are below
 * p. A ristretto255 element is any of the four points that stand for it, so the two types add and
 * multiply alike. Each call reads all its inputs before it writes, as they may overlap its output.
 */
#ifndef EM4_ELEMENTS_H
#define EM4_ELEMENTS_H

#include "../arithmetic/roots.h"
#include "../ed25519m4_group.h"
#include "../kernels/guard.h"

EM4_STATIC_ASSERT(sizeof(ed25519m4_point) == sizeof(em4_point) &&
                  sizeof(ed25519m4_ristretto) == sizeof(em4_point));

/* Gives 0 if `is_good` is 1, and else ED25519M4_ERROR_POINT. That verdict is then public. */
int em4_element_status(uint32_t is_good);

/* Copies a caller's element, and refuses it unless it is a point of the curve. */
int em4_element_open(em4_point *point, const void *element);

/* Gives the caller the point, or zeros after an error. Returns the status. */
int em4_element_close(void *element, em4_point *point, int status);

/* Gives 0 if `are_equal` is 1, and else ED25519M4_ERROR_DIFFERENT. */
int em4_equality_status(uint32_t are_equal);

/* p = p + q. */
void em4_element_add(em4_point *p, const em4_point *q);

/* out = the 32 bytes mod l. */
void em4_scalar_load(uint32_t out[8], const uint8_t bytes[32]);

#endif
