/* em4_odd_multiples_vartime from the other kernels. armv7em/ has a faster and larger one. */
#include "machine.h"

#if EM4_ODD_MULTIPLES_FROM == EM4_PORTABLE

static void to_cached(em4_cached_entry *out, const em4_point *point, const em4_fe *d) {
    em4_fe_mul(&out->z2, &point->e, &point->f);
    em4_fe_mul(&out->sum, &point->g, &point->h);
    em4_fe_sub(&out->difference, &out->sum, &out->z2);
    em4_fe_add(&out->sum, &out->sum, &out->z2);
    em4_fe_mul(&out->product, &point->e, &point->h);
    em4_fe_mul(&out->product, &out->product, d);
    em4_fe_add(&out->product, &out->product, &out->product);
    em4_fe_mul(&out->z2, &point->f, &point->g);
    em4_fe_add(&out->z2, &out->z2, &out->z2);
}

/* Each entry after the first is the one before plus [2]P. For four entries, the running multiple
 * goes P, [2]P, [3]P, [5]P, [7]P: one doubling, then + P, then + [2]P each time. [2]P waits in the
 * last entry, until that entry's own turn comes. */
EM4_BY_NAME void em4_odd_multiples_vartime(em4_cached_entry table[], em4_point_slot *point,
                                           const em4_fe *d) {
    enum { LAST = EM4_KEY_ENTRIES - 1 };
    static const uint16_t steps[] = {1 | EM4_STEP_NOTHING, EM4_STEP_KEY_CACHED,
                                     EM4_STEP_KEY_CACHED | LAST << EM4_STEP_INDEX_SHIFT};
    em4_point *multiple = &point->completed;
    to_cached(&table[0], multiple, d);
    for (int i = 0; LAST > 0 && i <= LAST; i++) {
        em4_point_walk_vartime(multiple, &steps[i < 2 ? i : 2], 1, NULL, table);
        to_cached(&table[i ? i : LAST], multiple, d);
    }
}

#endif

EM4_END_OF_SOURCE
