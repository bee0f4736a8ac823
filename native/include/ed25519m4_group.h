/* The group behind Ed25519, for other protocols: its points and scalars, and ristretto255.
 *
 * The rules of ed25519m4.h hold here too. All but the one call that ends in _vartime treat every
 * scalar, point and encoding as a secret. Their time shows only the status, and whether each opaque
 * argument was sound. They wipe the stack and the registers. None resists power analysis or
 * glitches.
 *
 * B is the base point, and l its order. The curve has 8l points: the multiples of B, eight points
 * of "small order", and the sums of both kinds, which have "mixed order".
 */
#ifndef ED25519M4_GROUP_H
#define ED25519M4_GROUP_H

#include "ed25519m4.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ED25519M4_ERROR_POINT -8      /* an encoding, a point or a table is refused */
#define ED25519M4_ERROR_SCALAR -9     /* a scalar is not below l, or has no inverse */
#define ED25519M4_ERROR_DIFFERENT -10 /* two points are both sound, and are not equal */

/* ---- Scalars ----
 * A scalar is any number of 32 bytes, little-endian. Every result is below l. */

/* 64 uniform bytes, such as a SHA-512, give a uniform scalar. */
void ed25519m4_scalar_reduce(uint8_t result[32], const uint8_t wide[64]);

/* Succeeds if a is below l. */
ED25519M4_MUST_CHECK int ed25519m4_scalar_check_canonical(const uint8_t a[32]);

void ed25519m4_scalar_add(uint8_t result[32], const uint8_t a[32], const uint8_t b[32]);
void ed25519m4_scalar_sub(uint8_t result[32], const uint8_t a[32], const uint8_t b[32]);
void ed25519m4_scalar_mul(uint8_t result[32], const uint8_t a[32], const uint8_t b[32]);

/* Refuses an a that is 0 mod l. */
ED25519M4_MUST_CHECK int ed25519m4_scalar_invert(uint8_t result[32], const uint8_t a[32]);

/* ---- Points of the Edwards curve ---- */

/* Opaque, and no stored format: many values stand for one point. Every call checks that its points
 * are on the curve. So it refuses one that was never set, was wiped or is a failed call's result,
 * and one error fails all that follows from it. */
typedef struct {
    uint32_t opaque[32];
} ed25519m4_point;

/* Takes only the canonical encoding of a point of order l, so not the identity. Use it for whatever
 * a peer sends. Sums and multiples of such points have order l too, or are the identity. */
ED25519M4_MUST_CHECK int ed25519m4_point_decode(ed25519m4_point *result,
                                                const uint8_t encoding[32]);

/* Takes the canonical encoding of any point of the curve. */
ED25519M4_MUST_CHECK int ed25519m4_point_decode_any(ed25519m4_point *result,
                                                    const uint8_t encoding[32]);

/* Of the two points that have this X25519 key, the one whose encoding has `sign`, 0 or 1, for its
 * top bit. The key must be below 2^255 - 19, and the point of order l, as for every honest key. */
ED25519M4_MUST_CHECK int ed25519m4_point_from_x25519(ed25519m4_point *result,
                                                     const uint8_t x25519_public_key[32],
                                                     uint32_t sign);

ED25519M4_MUST_CHECK int ed25519m4_point_encode(uint8_t encoding[32], const ed25519m4_point *p);

ED25519M4_MUST_CHECK int ed25519m4_point_add(ed25519m4_point *result, const ed25519m4_point *p,
                                             const ed25519m4_point *q);
ED25519M4_MUST_CHECK int ed25519m4_point_sub(ed25519m4_point *result, const ed25519m4_point *p,
                                             const ed25519m4_point *q);

/* Each check returns 0 if what it names is so. */
ED25519M4_MUST_CHECK int ed25519m4_point_check_equal(const ed25519m4_point *p,
                                                     const ed25519m4_point *q);
ED25519M4_MUST_CHECK int ed25519m4_point_check_prime_order(const ed25519m4_point *p);
ED25519M4_MUST_CHECK int ed25519m4_point_check_not_small_order(const ed25519m4_point *p);

/* [a]B */
void ed25519m4_point_mul_base(ed25519m4_point *result, const uint8_t a[32]);

/* [a]P, for all 256 bits of a, which is neither clamped nor reduced. If P has small or mixed order,
 * the result shows a mod 2, 4 or 8. */
ED25519M4_MUST_CHECK int ed25519m4_point_mul(ed25519m4_point *result, const uint8_t a[32],
                                             const ed25519m4_point *p);

/* [a]P, for the table that `ed25519m4 table --comb N,T,S --point P --name x --header x.h` made:
 * pass x_table and X_LAYOUT. Both are as trusted as P, which has order l. No address depends on a,
 * in any profile. With the library's own N,T,S and scanned lookup in both, it is as fast as [a]B.
 */
ED25519M4_MUST_CHECK int ed25519m4_point_mul_table(ed25519m4_point *result, const uint8_t a[32],
                                                   const uint32_t table[], uint32_t layout);

/* [a]B + [b]P, for public a, b and P. It takes b as ed25519m4_point_mul takes its scalar. */
ED25519M4_MUST_CHECK int ed25519m4_point_double_mul_vartime(ed25519m4_point *result,
                                                            const uint8_t a[32],
                                                            const uint8_t b[32],
                                                            const ed25519m4_point *p);

/* ---- ristretto255 (RFC 9496) ----
 * A group of order l, with no elements of small or mixed order. Its calls are as those above. */

typedef struct {
    uint32_t opaque[32];
} ed25519m4_ristretto;

/* Refuses the identity too, whose encoding is 32 zeros, as a failed call's output is. */
ED25519M4_MUST_CHECK int ed25519m4_ristretto_decode(ed25519m4_ristretto *result,
                                                    const uint8_t encoding[32]);

/* The RFC's decoding, which takes the identity. */
ED25519M4_MUST_CHECK int ed25519m4_ristretto_decode_any(ed25519m4_ristretto *result,
                                                        const uint8_t encoding[32]);

/* The RFC's element derivation. 64 uniform bytes give an element whose logarithm nobody knows. */
void ed25519m4_ristretto_from_uniform(ed25519m4_ristretto *result, const uint8_t wide[64]);

ED25519M4_MUST_CHECK int ed25519m4_ristretto_encode(uint8_t encoding[32],
                                                    const ed25519m4_ristretto *p);

ED25519M4_MUST_CHECK int ed25519m4_ristretto_add(ed25519m4_ristretto *result,
                                                 const ed25519m4_ristretto *p,
                                                 const ed25519m4_ristretto *q);
ED25519M4_MUST_CHECK int ed25519m4_ristretto_sub(ed25519m4_ristretto *result,
                                                 const ed25519m4_ristretto *p,
                                                 const ed25519m4_ristretto *q);

ED25519M4_MUST_CHECK int ed25519m4_ristretto_check_equal(const ed25519m4_ristretto *p,
                                                         const ed25519m4_ristretto *q);

void ed25519m4_ristretto_mul_base(ed25519m4_ristretto *result, const uint8_t a[32]);
ED25519M4_MUST_CHECK int ed25519m4_ristretto_mul(ed25519m4_ristretto *result, const uint8_t a[32],
                                                 const ed25519m4_ristretto *p);

#ifdef __cplusplus
}
#endif

#endif
