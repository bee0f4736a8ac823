/* The whole interface between the protocols and the kernels of every kernel set.
 *
 * p = 2^255 - 19. Numbers are arrays of 32-bit words, least significant first. Unless its name
 * ends in _vartime, a kernel has no branch and no address that depends on the values it is given;
 * counts are public. Unless a kernel says otherwise, an output may be the same object as an input.
 *
 * choice.h picks the code behind each kernel, and kernel_contracts.c asserts what is stated here.
 */
#ifndef EM4_KERNELS_H
#define EM4_KERNELS_H

#include "choice.h"

/* em4_point_walk_vartime runs a list of steps. A step doubles the point 0 to 15 times, and then
 * adds or subtracts one entry of a table, or nothing. Its 16 bits are
 *
 *     15 .. 7: the entry's index     6, 5: its table     4: subtract     3 .. 0: doublings. */
#define EM4_STEP_DOUBLINGS 0x000f
#define EM4_STEP_SUBTRACT 0x0010
#define EM4_STEP_SOURCE 0x0060
#define EM4_STEP_NOTHING 0x0000
#define EM4_STEP_BASE 0x0020       /* an em4_affine_entry of base_table */
#define EM4_STEP_KEY_AFFINE 0x0040 /* an em4_affine_entry of key_table */
#define EM4_STEP_KEY_CACHED 0x0060 /* an em4_cached_entry of key_table */
#define EM4_STEP_INDEX_SHIFT 7

/* A tally is a checksum of a kernel's steps, which is multiplied by this as it goes, mod 2^32: see
 * em4_point_comb_protected and em4_ladder. An even factor would shift the early steps out. The
 * portable kernels keep none and return 0, as a protected call runs those twice. */
#define EM4_TALLY_FACTOR 3

/* The longest scalar that em4_ladder takes. */
#define EM4_MOST_LADDER_BITS 512

/* The odd multiples of a public key that verification computes. */
#define EM4_KEY_ENTRIES (1 << (ED25519M4_KEY_WIDTH - 2))

/* em4_wipe_stack always covers this many bytes: the frame of an assembly kernel that does not wipe
 * its own. The field kernels have 92. */
#define EM4_LEAST_WIPE 128

#ifndef __ASSEMBLER__

#include <stddef.h>
#include <stdint.h>

/* A field element, as any value from 0 to 2p. Every kernel accepts and keeps that range. */
typedef struct {
    uint32_t w[8];
} em4_fe;

/* A point of the Edwards curve in completed coordinates: x = e/g and y = h/f, where neither f nor g
 * is 0 mod p. Many values stand for one point, and a kernel may give any of them.
 *
 * Doubling and adding end in this form. They start from the extended coordinates
 * (X : Y : Z : T) = (ef : gh : fg : eh), and compute only those of the four that they need. */
typedef struct {
    em4_fe e, f, g, h;
} em4_point;

/* A point in affine coordinates (x, y). Two elements that are 1 lie between them, which gives it
 * the layout of the completed point (x, 1, 1, y). */
typedef struct {
    em4_fe x, ones[2], y;
} em4_affine_point;

/* Room for one point whose coordinates change from one form to the other, which saves stack. A
 * function that takes one says which member it reads, and which it leaves. An affine point may
 * always be read as a completed one. */
typedef union {
    em4_point completed;
    em4_affine_point affine;
} em4_point_slot;

/* A table entry: a point in the form that is cheapest to add, (Y + X, Y - X, 2dT, 2Z). */
typedef struct {
    em4_fe sum, difference, product, z2;
} em4_cached_entry;

/* The same, scaled so that z2 is 1 and need not be stored: ((y + x)/2, (y - x)/2, dxy). */
typedef struct {
    em4_fe sum, difference, product;
} em4_affine_entry;

/* The ladder multiplies the point P of Curve25519 whose u-coordinate is u. It scales its starting
 * coordinates by lambda, which is 1, or random to hide them. */
typedef struct {
    em4_fe u, lambda;
} em4_ladder_start;

/* For the scalar k, [k]P has u = x2/z2, and [k + 1]P has u = x3/z3. */
typedef struct {
    em4_fe x2, z2, x3, z3;
} em4_ladder_result;

/* ---- Field ---- */

void em4_fe_add(em4_fe *out, const em4_fe *a, const em4_fe *b);
void em4_fe_sub(em4_fe *out, const em4_fe *a, const em4_fe *b);
void em4_fe_mul(em4_fe *out, const em4_fe *a, const em4_fe *b);

/* out = a^(2^times), for times >= 1. */
void em4_fe_square(em4_fe *out, const em4_fe *a, uint32_t times);

/* out = a mod p, below p. */
void em4_fe_freeze(em4_fe *out, const em4_fe *a);

/* out = 1/a, or 0 if a is 0 mod p, by 600 divsteps. */
void em4_fe_invert_divsteps(em4_fe *out, const em4_fe *a);

/* ---- Points ---- */

/* Applies steps[0], ..., steps[count - 1] to the point, for count >= 1. The formulas are complete:
 * they hold for all points of the curve. Neither the steps nor the tables overlap the point.
 *
 * Only the steps decide its branches and addresses, so the point and the entries may be secret. It
 * does not wipe its frame, which in assembly has at most 384 bytes. */
void em4_point_walk_vartime(em4_point *point, const uint16_t *steps, size_t count,
                            const em4_affine_entry base_table[], const void *key_table);

/* Fills the table with the EM4_KEY_ENTRIES odd multiples P, [3]P, [5]P, ... of P = point->affine,
 * and overwrites the point. d is the curve's constant. No two of them overlap. */
void em4_odd_multiples_vartime(em4_cached_entry table[], em4_point_slot *point, const em4_fe *d);

/* Multiplies the point P of a comb's table by a secret. curve/fixed_base_comb.c explains the comb,
 * and em4_tables.h its table. For the shape (n, t, s) of ED25519M4_COMB_*, and D = nts,
 *
 *     out = [2 digits - (2^D - 1)]P.
 *
 * `digits` is below 2^D and has D/32 + 2 words. Neither input overlaps `out`. With
 * ED25519M4_INDEXED_LOOKUP, the addresses that it reads in the table depend on the digits. */
void em4_point_comb(em4_point *out, const uint32_t *table, const uint32_t *digits);

/* The same with the shape of EM4_PROTECTED_*, and a sum that starts as (0, 1, 1, 1). With
 * ED25519M4_RANDOMIZATION it multiplies e and g by lambda before each addition. That keeps the
 * point, and scales (X : Y : Z : T), so an attacker cannot predict their values. lambda is not
 * 0 mod p, and does not overlap `out`.
 *
 * It returns a tally of the steps that it really took, which shows a fault that left the point on
 * the curve. The tally starts at 0. A doubling adds 1. An addition multiplies it by
 * EM4_TALLY_FACTOR, and adds the entry's first word, or that word's complement if the entry was
 * subtracted. */
uint32_t em4_point_comb_protected(em4_point *out, const uint32_t *table, const uint32_t *digits,
                                  const em4_fe *lambda);

/* The Montgomery ladder of RFC 7748 over the low `bits` bits of k: from 1 to EM4_MOST_LADDER_BITS.
 * It starts from (x2 : z2) = (lambda : 0) and (x3 : z3) = (lambda u : lambda). The result's four
 * members may share any factor. `out` may overlap both inputs.
 *
 * It returns a tally of the choices that it really made, which shows a fault that chose the wrong
 * point. The tally starts at 1, so that even leading zeros count. Before each step, and once more
 * at the end, it is multiplied by EM4_TALLY_FACTOR, and gains 1 if the RFC would swap the two
 * points there. */
uint32_t em4_ladder(em4_ladder_result *out, const em4_ladder_start *start, const uint32_t *k,
                    uint32_t bits);

/* ---- Integers ---- */

/* sum[0 .. count + 4) = sum[0 .. count) + x[0 .. count) * factor, for count >= 1. Neither input
 * overlaps `sum`. */
void em4_words_muladd(uint32_t *sum, const uint32_t *x, size_t count, const uint32_t factor[4]);

/* A polynomial that is being evaluated at `key`, mod 2^130 - 5. `value` is any number below 2^131
 * that stands for the result so far, and `key` is below 2^124. */
typedef struct {
    uint32_t value[5], key[4];
} em4_polynomial;

/* value = value * key + chunk, for each of count >= 1 chunks of four words. They lie outside the
 * polynomial. */
void em4_polynomial_absorb(em4_polynomial *polynomial, const uint32_t *chunks, size_t count);

/* ---- SHA-512 ---- */

/* Compresses count >= 1 blocks of 128 bytes, of any alignment, into the chaining value. That
 * overlaps neither them nor the constants. */
void em4_sha512_blocks(uint64_t chain[8], const uint8_t *blocks, size_t count,
                       const uint64_t round_constants[80]);

/* ---- Masking ----
 * These work on secrets in two random shares, which they never let meet. curve/README.md has the
 * arguments. In assembly, each leaves no share in a register. "Helpers" are random words that hide
 * a kernel's intermediate values, and have no effect on its result. */

/* The secret is masked ^ mask. Where this is a kernel's result, the caller sets `mask` first, and
 * the kernel writes only `masked`. */
typedef struct {
    uint32_t masked[8], mask[8];
} em4_xor_shares;

/* Gives xor shares of the secret a + b mod 2^256, where neither a nor b tells anything of it alone.
 * The helpers and the sum's mask are random, and independent of a and b. No input overlaps the
 * sum. */
void em4_masked_sum(em4_xor_shares *sum, const uint32_t a[8], const uint32_t b[8],
                    const uint32_t helpers[2]);

/* The SHA-512 of a seed. The words of both are little-endian. The helpers are random, and
 * independent of the masks of both. No input overlaps the digest. */
void em4_sha512_masked(em4_xor_shares digest[2], const em4_xor_shares *seed,
                       const uint32_t helpers[10], const uint64_t initial[8],
                       const uint64_t round_constants[80]);

/* ---- Secrets ---- */

/* Erases what earlier calls left behind: it zeroes bytes + EM4_LEAST_WIPE of the stack below its
 * caller, and the registers that a callee need not preserve. `bytes` is a multiple of 32. */
void em4_wipe_stack(size_t bytes);

#endif
#endif
