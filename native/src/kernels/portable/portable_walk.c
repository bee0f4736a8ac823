/* Doublings and additions of table entries, for public scalars. */
#include "machine.h"

#if EM4_WALK_FROM == EM4_PORTABLE
#include "formulas.h"

EM4_BY_NAME void em4_point_walk_vartime(em4_point *point, const uint16_t *steps, size_t count,
                                        const em4_affine_entry base_table[],
                                        const void *key_table) {
    em4_limb_point room, *total = EM4_LIMBS_AT(point, &room);
    em4_limbs_load(&total->e, &point->e);
    em4_limbs_load(&total->f, &point->f);
    em4_limbs_load(&total->g, &point->g);
    em4_limbs_load(&total->h, &point->h);

    for (size_t i = 0; i < count; i++) {
        unsigned step = steps[i], source = step & EM4_STEP_SOURCE;
        for (unsigned left = step & EM4_STEP_DOUBLINGS; left > 0; left--) {
            em4_limb_point_double(total);
        }
        if (source == EM4_STEP_NOTHING) {
            continue;
        }
        const unsigned index = step >> EM4_STEP_INDEX_SHIFT;
        const em4_fe *sum, *difference, *product, *z2 = NULL;
        if (source == EM4_STEP_KEY_CACHED) {
            const em4_cached_entry *entry = (const em4_cached_entry *)key_table + index;
            sum = &entry->sum, difference = &entry->difference, product = &entry->product;
            z2 = &entry->z2;
        } else {
            const em4_affine_entry *entry = source == EM4_STEP_BASE ? base_table : key_table;
            entry += index;
            sum = &entry->sum, difference = &entry->difference, product = &entry->product;
        }
        if (step & EM4_STEP_SUBTRACT) {
            em4_limb_point_add(total, difference, sum, product, z2);
            em4_limbs_swap(&total->f, &total->g, 1);
        } else {
            em4_limb_point_add(total, sum, difference, product, z2);
        }
    }
    em4_limb_point_store(point, total);
}

#endif

EM4_END_OF_SOURCE
