/* Sums and differences, of points and of ristretto255's elements. */
#include "../em4_tables.h"
#include "elements.h"

EM4_OWN_FRAME void em4_element_add(em4_point *p, const em4_point *q) {
    static const uint16_t step = EM4_STEP_KEY_CACHED;
    em4_cached_entry entry;
    em4_fe_mul(&entry.z2, &q->e, &q->f);  /* X */
    em4_fe_mul(&entry.sum, &q->g, &q->h); /* Y */
    em4_fe_sub(&entry.difference, &entry.sum, &entry.z2);
    em4_fe_add(&entry.sum, &entry.sum, &entry.z2);
    em4_fe_mul(&entry.product, &q->e, &q->h);
    em4_fe_mul(&entry.product, &entry.product, &em4_curve_d);
    em4_fe_add(&entry.product, &entry.product, &entry.product);
    em4_fe_mul(&entry.z2, &q->f, &q->g);
    em4_fe_add(&entry.z2, &entry.z2, &entry.z2);
    em4_point_walk_vartime(p, &step, 1, NULL, &entry);
}

static int add_or_subtract(void *result, const void *p, const void *q, uint32_t subtracts) {
    em4_point sum, term;
    const int status = em4_element_open(&sum, p) | em4_element_open(&term, q);
    if (!status) {
        em4_fe_negate_if(&term.e, subtracts);
        em4_element_add(&sum, &term);
    }
    return em4_element_close(result, &sum, status);
}

static int add(void *result, const void *p, const void *q) {
    return add_or_subtract(result, p, q, 0);
}

static int subtract(void *result, const void *p, const void *q) {
    return add_or_subtract(result, p, q, 1);
}

EM4_BY_NAME int ed25519m4_point_add(ed25519m4_point *result, const ed25519m4_point *p,
                                    const ed25519m4_point *q) {
    return em4_guard(add, EM4_GROUP_PAIR_FRAMES, result, p, q);
}

EM4_BY_NAME int ed25519m4_point_sub(ed25519m4_point *result, const ed25519m4_point *p,
                                    const ed25519m4_point *q) {
    return em4_guard(subtract, EM4_GROUP_PAIR_FRAMES, result, p, q);
}

EM4_BY_NAME int ed25519m4_ristretto_add(ed25519m4_ristretto *result, const ed25519m4_ristretto *p,
                                        const ed25519m4_ristretto *q) {
    return em4_guard(add, EM4_GROUP_PAIR_FRAMES, result, p, q);
}

EM4_BY_NAME int ed25519m4_ristretto_sub(ed25519m4_ristretto *result, const ed25519m4_ristretto *p,
                                        const ed25519m4_ristretto *q) {
    return em4_guard(subtract, EM4_GROUP_PAIR_FRAMES, result, p, q);
}

EM4_END_OF_SOURCE
