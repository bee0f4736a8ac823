/* The Montgomery ladder, with the letters of RFC 7748. */
#include "machine.h"

#if EM4_LADDER_FROM == EM4_PORTABLE
#include "limbs.h"

#define A24 121665

#if EM4_LIMBS_IN_PLACE
typedef em4_ladder_result rungs;
#else
typedef struct {
    em4_limbs x2, z2, x3, z3;
} rungs;
#endif

/* Swaps if the low bit is set. */
EM4_INLINE_FOR_SPEED void swap_rungs(rungs *r, uint32_t swap) {
    em4_limbs_swap(&r->x2, &r->x3, swap);
    em4_limbs_swap(&r->z2, &r->z3, swap);
}

/* Sums have magnitude 2, and differences 3. To save stack, C, D and E take the places of
 * coordinates that are no longer needed. */
EM4_INLINE_FOR_SPEED void step(rungs *r, const em4_limbs *u) {
    em4_limbs a, b, *c = &r->x2, *d = &r->z2, *e = &b;
    em4_limbs_add(&a, &r->x2, &r->z2);
    em4_limbs_sub(&b, &r->x2, &r->z2);
    em4_limbs_add(c, &r->x3, &r->z3);
    em4_limbs_sub(d, &r->x3, &r->z3);

    em4_limbs_mul(d, d, &a);  /* DA */
    em4_limbs_mul(c, c, &b);  /* CB */
    em4_limbs_square(&a, &a); /* AA */
    em4_limbs_square(&b, &b); /* BB */

    em4_limbs_add(&r->x3, d, c);
    em4_limbs_sub(&r->z3, d, c);
    em4_limbs_square(&r->x3, &r->x3);
    em4_limbs_square(&r->z3, &r->z3);

    em4_limbs_mul(&r->x2, &a, &b);
    em4_limbs_sub(e, &a, &b);
    em4_limbs_scale(&r->z2, e, A24);
    em4_limbs_add(&r->z2, &r->z2, &a);
    em4_limbs_mul(&r->z3, &r->z3, u);
    em4_limbs_mul(&r->z2, e, &r->z2);
}

/* It reads all of `start` before it writes a rung, since the two may overlap. */
EM4_OWN_FRAME static void start_rungs(rungs *r, em4_limbs *u, const em4_ladder_start *start) {
    em4_limbs lambda;
    em4_limbs_load(u, &start->u);
    em4_limbs_load(&lambda, &start->lambda);
    r->x2 = r->z3 = lambda;
    em4_limbs_set(&r->z2, 0);
    em4_limbs_mul(&r->x3, &lambda, u);
}

EM4_BY_NAME uint32_t em4_ladder(em4_ladder_result *out, const em4_ladder_start *start,
                                const uint32_t *k, uint32_t bits) {
#if EM4_LIMBS_IN_PLACE
    /* The points are kept in `out`, which may overlap k. */
    uint32_t copy[EM4_MOST_LADDER_BITS / 32];
    EM4_ROLLED
    for (uint32_t i = 0; 32 * i < bits; i++) {
        copy[i] = em4_opaque(k[i]);
    }
    k = copy;
#endif
    rungs room, *r = EM4_LIMBS_AT(out, &room);
    em4_limbs u;
    uint32_t previous = 0;
    start_rungs(r, &u, start);

    while (bits-- > 0) {
        uint32_t bit = k[bits >> 5] >> (bits & 31);
        swap_rungs(r, bit ^ previous);
        previous = bit;
        step(r, &u);
    }
    swap_rungs(r, previous);

    em4_limbs_store(&out->x2, &r->x2);
    em4_limbs_store(&out->z2, &r->z2);
    em4_limbs_store(&out->x3, &r->x3);
    em4_limbs_store(&out->z3, &r->z3);
    return 0;
}

#endif

EM4_END_OF_SOURCE
