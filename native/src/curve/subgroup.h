#ifndef EM4_SUBGROUP_H
#define EM4_SUBGROUP_H

#include "../kernels/kernels.h"

/* Returns 1 if a point of the curve has order l, and else 0. Any other four field elements may give
 * either. Constant time. */
uint32_t em4_point_has_prime_order(const em4_point *point);

#endif
