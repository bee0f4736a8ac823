/* The complete formulas of Hisil, Wong, Carter and Dawson, on the completed points of kernels.h. */
#ifndef EM4_PORTABLE_FORMULAS_H
#define EM4_PORTABLE_FORMULAS_H

#include "limbs.h"

/* The magnitudes of e, f, g and h are at most 3, 5, 3 and 2. */
#if EM4_LIMBS_IN_PLACE
typedef em4_point em4_limb_point;
#else
typedef struct {
    em4_limbs e, f, g, h;
} em4_limb_point;
#endif

void em4_limb_point_store(em4_point *out, const em4_limb_point *point);

void em4_limb_point_double(em4_limb_point *point);

/* Adds the em4_cached_entry with these members, or the em4_affine_entry if z2 is null. To subtract
 * the entry, pass `sum` and `difference` the other way round, and then swap the result's f and g.
 * Both of those end at magnitude 3 or less. */
void em4_limb_point_add(em4_limb_point *point, const em4_fe *sum, const em4_fe *difference,
                        const em4_fe *product, const em4_fe *z2);

#endif
