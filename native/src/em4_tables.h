/* The constants and tables that the reference generates into tables/.
 *
 * B is the base point, and l its order. Field elements are below p.
 *
 * curve/fixed_base_comb.c explains the comb. One of shape (n, t, s) for a point P has n blocks of
 * 2^(t-1) entries. An entry is the sum that t teeth select when the top tooth is +1, and the bits
 * of its index i say which of the other teeth are +1 and which -1. In block j, that is the
 * em4_affine_entry of
 *
 *     [2^(jts) (2^((t-1)s) + sum over k < t-1 of (2 bit_k(i) - 1) 2^(ks))]P.
 *
 * For indexed lookup the entries follow each other, block by block.
 *
 * Scanned lookup reads the whole block, so that no address depends on i. Its table holds
 * coefficients of polynomials in the bits of i, which multiply-adds evaluate with no mask. With
 * four entries, whose index has the bits b1 b0, one word of the entry is
 *
 *     c[0] + b0 c[1] + b1 c[2] + b1 b0 c[3]   mod 2^32.
 *
 * In general, entries form groups of G = min(8, 2^(t-1)), and a group is 24 rows of G words. Row r
 * holds the c for word r, and entry i of the group has the sum of the c[m] with m & i == m.
 */
#ifndef EM4_TABLES_H
#define EM4_TABLES_H

#include "kernels/kernels.h"

#define EM4_AFFINE_WORDS 24

extern const em4_fe em4_curve_d;
extern const em4_fe em4_sqrt_minus_one; /* 2^((p-1)/4) */
extern const em4_fe em4_base_x;
extern const em4_fe em4_base_y;

/* Those of RFC 9496, section 4.1, under its names, and the m of curve/subgroup.c. */
extern const em4_fe em4_invsqrt_a_minus_d;
extern const em4_fe em4_sqrt_ad_minus_one;
extern const em4_fe em4_one_minus_d_sq;
extern const em4_fe em4_d_minus_one_sq;
extern const em4_fe em4_tangent_slope;

extern const uint32_t em4_order[8];
/* 2^252 - (l - 2^252)(2^288 + 2^192 + 2^96 - 3) mod l: see em4_scalar_reduce. */
extern const uint32_t em4_fold_correction[8];

extern const uint64_t em4_sha512_initial[8];
extern const uint64_t em4_sha512_rounds[80];

/* Even with its data cache off, a flash keeps the last line that was read, of up to 32 bytes. With
 * indexed lookup each member of an entry therefore starts a line. A comb never reads the same
 * member of two entries running, so whether that line is read again depends on no secret. */
#define EM4_COMB_ALIGNMENT __attribute__((aligned(ED25519M4_INDEXED_LOOKUP ? 32 : 16)))

/* The section is named, or a link-time optimizer would move to flash what nothing writes. */
#if !ED25519M4_RAM_TABLE
#define EM4_COMB(name) EM4_COMB_ALIGNMENT const uint32_t name[]
#elif defined(__ELF__)
#define EM4_COMB(name) __attribute__((section(".data." #name))) uint32_t name[]
#else
#define EM4_COMB(name) uint32_t name[]
#endif

/* Combs for B, in the layout that ED25519M4_INDEXED_LOOKUP chooses, each with (2^(nts) - 1) mod l.
 * Their shapes are ED25519M4_COMB_* and ED25519M4_BLINDED_COMB_*.
 *
 * One in RAM also has a fingerprint of every 24th word. It starts at 0. For each word it is rotated
 * right by 7 and xored with the word, and after each eighth word it is multiplied by 9. */
extern EM4_COMB(em4_comb_table);
extern const uint32_t em4_comb_offset[8], em4_comb_fingerprint[1];
extern EM4_COMB(em4_blinded_comb_table);
extern const uint32_t em4_blinded_comb_offset[8], em4_blinded_comb_fingerprint[1];

/* The em4_affine_entry of B, [3]B, ..., [2^(w-1) - 1]B, for w = ED25519M4_BASE_WIDTH. With
 * ED25519M4_HALF_SIZE_SCALARS, the same multiples of [2^128]B follow. */
extern const em4_affine_entry em4_odd_multiples[] __attribute__((aligned(16)));

/* The indexed comb (1, 8, 32) for B, and its offset. A prepared key holds that comb for A. */
extern const em4_affine_entry em4_prepared_base_table[];
extern const uint32_t em4_prepared_offset[8];

#endif
