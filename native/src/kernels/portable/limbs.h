/* The field arithmetic beneath the portable kernels.
 *
 * C cannot reach a carry flag, so an element is cut into pieces, called limbs, that leave room at
 * the top of each word: five limbs of 51 bits in 64-bit words, or ten of 26 and 25 bits in turn in
 * 32-bit words. A sum then adds limb to limb, and only a product passes the carries on.
 *
 * The magnitude of an element says how much of that room it may be using. At magnitude m, a limb of
 * w bits is at most 1.008 m 2^w. For example, x and y have magnitude 1 after loading, x + y has 2,
 * and (x + y)^2 has 1 again. The limits below keep the 32-bit form from overflowing. They bind
 * every form, and limb_contracts.c asserts them.
 *
 * A kernel set that claims EM4_LIMBS_FROM provides the loads, stores, sums and products instead.
 * Its limbs are the eight words of an em4_fe, and it takes and gives any value from 0 to 2p.
 */
#ifndef EM4_PORTABLE_LIMBS_H
#define EM4_PORTABLE_LIMBS_H

#include "machine.h"

/* An element is the sum of w[i] 2^EM4_LIMB_START(i). */
#if ED25519M4_LIMB_BITS == 64
#define EM4_LIMBS 5
#define EM4_LIMB_START(i) (51 * (i))
#elif EM4_LIMBS_FROM != EM4_PORTABLE
#define EM4_LIMBS 8
#else
#define EM4_LIMBS 10
#define EM4_LIMB_START(i) ((51 * (i) + 1) >> 1)
#endif

#define EM4_LIMB_WIDTH(i) (EM4_LIMB_START((i) + 1) - EM4_LIMB_START(i))
#define EM4_LIMB_MASK(i) (((em4_limb)1 << EM4_LIMB_WIDTH(i)) - 1)

/* A 64-bit host gains by inlining the arithmetic into the point formulas. A microcontroller keeps
 * one copy, in portable_limbs.c. */
#define EM4_LIMBS_INLINED (EM4_LIMBS == 5 && !ED25519M4_CHECKED)
#if EM4_LIMBS_INLINED
#define EM4_LIMBS_FUNCTION EM4_INLINE_FOR_SPEED
#else
#define EM4_LIMBS_FUNCTION
#endif

/* Limbs that are whole words need no copy of an element, which saves time and stack. The checking
 * build copies them all the same, to keep a magnitude beside each. */
#define EM4_LIMBS_IN_PLACE (EM4_LIMBS_FROM != EM4_PORTABLE && !ED25519M4_CHECKED)

#if EM4_LIMBS_IN_PLACE
typedef em4_fe em4_limbs;
#else
typedef struct {
    em4_limb w[EM4_LIMBS];
#if ED25519M4_CHECKED
    unsigned magnitude;
#endif
} em4_limbs;
#endif

/* In all of these, `out` may be an input. */

/* Reads a value from 0 to 2p, to magnitude 1. */
EM4_LIMBS_FUNCTION void em4_limbs_load(em4_limbs *out, const em4_fe *a);

/* Writes a value from 0 to 2p, from magnitude 8 or less. */
EM4_LIMBS_FUNCTION void em4_limbs_store(em4_fe *out, const em4_limbs *a);

/* Sets a value below 2^25. */
EM4_LIMBS_FUNCTION void em4_limbs_set(em4_limbs *out, uint32_t value);

/* The magnitudes add up, to at most 8. */
EM4_LIMBS_FUNCTION void em4_limbs_add(em4_limbs *out, const em4_limbs *a, const em4_limbs *b);

/* a + 2p - b, so that no limb is negative. b has magnitude 1, and the result a's plus 2. */
EM4_LIMBS_FUNCTION void em4_limbs_sub(em4_limbs *out, const em4_limbs *a, const em4_limbs *b);

/* From magnitude 8 or less to 1. Whole words have no carries to pass on. */
#if EM4_LIMBS_FROM == EM4_PORTABLE || ED25519M4_CHECKED
EM4_LIMBS_FUNCTION void em4_limbs_carry(em4_limbs *a);
#else
#define em4_limbs_carry(a) ((void)(a))
#endif

/* Exchanges a and b if the low bit of `swap` is set. */
EM4_LIMBS_FUNCTION void em4_limbs_swap(em4_limbs *a, em4_limbs *b, uint32_t swap);

/* Products have magnitude 1. That of a is at most 8, and that of b at most 3. */
EM4_LIMBS_FUNCTION void em4_limbs_mul(em4_limbs *out, const em4_limbs *a, const em4_limbs *b);
EM4_LIMBS_FUNCTION void em4_limbs_square(em4_limbs *out, const em4_limbs *b);

/* a times a factor below 2^17, from magnitude 8 or less to 1. */
EM4_LIMBS_FUNCTION void em4_limbs_scale(em4_limbs *out, const em4_limbs *a, uint32_t factor);

/* EM4_LIMBS_AT says where to keep the limbs of an element or a point: in that very object if they
 * can be, and else in `room`. A load or a store from an object to itself does no harm.
 * EM4_LIMBS_OF gives an element's limbs, and loads them only if it must. */
#if EM4_LIMBS_IN_PLACE
#define EM4_LIMBS_AT(object, room) ((void)(room), (object))
#define EM4_LIMBS_OF(a, room) EM4_LIMBS_AT(a, room)
#else
#define EM4_LIMBS_AT(object, room) (room)
#define EM4_LIMBS_OF(a, room) (em4_limbs_load(room, a), (room))
#endif

#if EM4_LIMBS_INLINED
#include "limb_moves.h"
#include "limb_products.h"
#include "limb_sums.h"
#endif

#endif
