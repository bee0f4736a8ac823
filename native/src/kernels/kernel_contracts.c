/* The contract of each kernel in kernels.h, asserted once for every kernel set.
 * `ed25519m4 prove` reads it too, and proves it of the assembly. */
#include "../em4_compiler.h"
#include "../em4_contracts.h"

#if ED25519M4_CHECKED

/* EM4_CALL_UNCHECKED for a kernel that returns a word, which this names `result`. */
#define EM4_KEEP_UNCHECKED(result, function, ...)                                                  \
    extern __typeof__(function) function##_unchecked;                                              \
    const uint32_t result = function##_unchecked(__VA_ARGS__)

void em4_fe_add(em4_fe *out, const em4_fe *a, const em4_fe *b) {
    EM4_REQUIRE(em4_is_element(a) && em4_is_element(b));
    EM4_REQUIRE(EM4_SAME_OR_APART(out, a) && EM4_SAME_OR_APART(out, b));
    EM4_CALL_UNCHECKED(em4_fe_add, out, a, b);
    EM4_ENSURE(em4_is_element(out));
}

void em4_fe_sub(em4_fe *out, const em4_fe *a, const em4_fe *b) {
    EM4_REQUIRE(em4_is_element(a) && em4_is_element(b));
    EM4_REQUIRE(EM4_SAME_OR_APART(out, a) && EM4_SAME_OR_APART(out, b));
    EM4_CALL_UNCHECKED(em4_fe_sub, out, a, b);
    EM4_ENSURE(em4_is_element(out));
}

void em4_fe_mul(em4_fe *out, const em4_fe *a, const em4_fe *b) {
    EM4_REQUIRE(em4_is_element(a) && em4_is_element(b));
    EM4_REQUIRE(EM4_SAME_OR_APART(out, a) && EM4_SAME_OR_APART(out, b));
    EM4_CALL_UNCHECKED(em4_fe_mul, out, a, b);
    EM4_ENSURE(em4_is_element(out));
}

void em4_fe_square(em4_fe *out, const em4_fe *a, uint32_t times) {
    EM4_REQUIRE(em4_is_element(a) && times >= 1);
    EM4_REQUIRE(EM4_SAME_OR_APART(out, a));
    EM4_CALL_UNCHECKED(em4_fe_square, out, a, times);
    EM4_ENSURE(em4_is_element(out));
}

void em4_fe_freeze(em4_fe *out, const em4_fe *a) {
    EM4_REQUIRE(em4_is_element(a));
    EM4_REQUIRE(EM4_SAME_OR_APART(out, a));
    EM4_CALL_UNCHECKED(em4_fe_freeze, out, a);
    EM4_ENSURE(em4_is_frozen(out));
}

void em4_fe_invert_divsteps(em4_fe *out, const em4_fe *a) {
    EM4_REQUIRE(em4_is_element(a));
    EM4_REQUIRE(EM4_SAME_OR_APART(out, a));
    EM4_CALL_UNCHECKED(em4_fe_invert_divsteps, out, a);
    EM4_ENSURE(em4_is_element(out));
}

void em4_point_walk_vartime(em4_point *point, const uint16_t *steps, size_t count,
                            const em4_affine_entry base_table[], const void *key_table) {
    EM4_REQUIRE(em4_is_completed_point(point) && count >= 1);
    EM4_REQUIRE(em4_are_apart(point, sizeof *point, steps, 2 * count));
    for (size_t i = 0; i < count; i++) {
        const unsigned source = steps[i] & EM4_STEP_SOURCE;
        const uint8_t *table = source == EM4_STEP_BASE ? base_table : key_table;
        const size_t size =
            source == EM4_STEP_KEY_CACHED ? sizeof(em4_cached_entry) : sizeof(em4_affine_entry);
        if (source != EM4_STEP_NOTHING) {
            const void *entry = table + size * (steps[i] >> EM4_STEP_INDEX_SHIFT);
            EM4_REQUIRE(table && em4_are_elements(entry, size));
            EM4_REQUIRE(em4_are_apart(point, sizeof *point, entry, size));
        }
    }
    EM4_CALL_UNCHECKED(em4_point_walk_vartime, point, steps, count, base_table, key_table);
    EM4_ENSURE(em4_is_completed_point(point));
}

void em4_odd_multiples_vartime(em4_cached_entry table[], em4_point_slot *point, const em4_fe *d) {
    const size_t table_bytes = EM4_KEY_ENTRIES * sizeof *table;
    EM4_REQUIRE(em4_is_affine_point(&point->affine) && em4_is_element(d));
    EM4_REQUIRE(em4_are_apart(table, table_bytes, point, sizeof *point));
    EM4_REQUIRE(em4_are_apart(table, table_bytes, d, sizeof *d) && EM4_APART(point, d));
    EM4_CALL_UNCHECKED(em4_odd_multiples_vartime, table, point, d);
    EM4_ENSURE(em4_are_elements(table, table_bytes));
}

void em4_point_comb(em4_point *out, const uint32_t *table, const uint32_t *digits) {
    const size_t bits = ED25519M4_COMB_BLOCKS * ED25519M4_COMB_TEETH * ED25519M4_COMB_SPACING;
    const size_t words = bits / 32 + 2,
                 entries = ED25519M4_COMB_BLOCKS << (ED25519M4_COMB_TEETH - 1);
    EM4_REQUIRE(em4_has_bits(digits, words, bits));
    EM4_REQUIRE(em4_are_apart(out, sizeof *out, digits, 4 * words));
    EM4_REQUIRE(em4_are_apart(out, sizeof *out, table, entries * sizeof(em4_affine_entry)));
    EM4_CALL_UNCHECKED(em4_point_comb, out, table, digits);
    EM4_ENSURE(em4_is_completed_point(out));
}

uint32_t em4_point_comb_protected(em4_point *out, const uint32_t *table, const uint32_t *digits,
                                  const em4_fe *lambda) {
    const size_t bits = EM4_PROTECTED_BLOCKS * EM4_PROTECTED_TEETH * EM4_PROTECTED_SPACING;
    const size_t words = bits / 32 + 2, entries = EM4_PROTECTED_BLOCKS << (EM4_PROTECTED_TEETH - 1);
    EM4_REQUIRE(em4_has_bits(digits, words, bits));
    EM4_REQUIRE(!ED25519M4_RANDOMIZATION || (em4_is_invertible(lambda) && EM4_APART(out, lambda)));
    EM4_REQUIRE(em4_are_apart(out, sizeof *out, digits, 4 * words));
    EM4_REQUIRE(em4_are_apart(out, sizeof *out, table, entries * sizeof(em4_affine_entry)));
    EM4_KEEP_UNCHECKED(tally, em4_point_comb_protected, out, table, digits, lambda);
    EM4_ENSURE(em4_is_completed_point(out));
    return tally;
}

uint32_t em4_ladder(em4_ladder_result *out, const em4_ladder_start *start, const uint32_t *k,
                    uint32_t bits) {
    EM4_REQUIRE(EM4_ALL_ELEMENTS(start) && bits >= 1 && bits <= EM4_MOST_LADDER_BITS);
    EM4_KEEP_UNCHECKED(tally, em4_ladder, out, start, k, bits);
    EM4_ENSURE(EM4_ALL_ELEMENTS(out));
    return tally;
}

void em4_words_muladd(uint32_t *sum, const uint32_t *x, size_t count, const uint32_t factor[4]) {
    EM4_REQUIRE(count >= 1);
    EM4_REQUIRE(em4_are_apart(sum, 4 * (count + 4), x, 4 * count));
    EM4_REQUIRE(em4_are_apart(sum, 4 * (count + 4), factor, 16));
    EM4_CALL_UNCHECKED(em4_words_muladd, sum, x, count, factor);
}

void em4_polynomial_absorb(em4_polynomial *polynomial, const uint32_t *chunks, size_t count) {
    EM4_REQUIRE(em4_has_bits(polynomial->value, 5, 131) && em4_has_bits(polynomial->key, 4, 124));
    EM4_REQUIRE(count >= 1 && em4_are_apart(polynomial, sizeof *polynomial, chunks, 16 * count));
    EM4_CALL_UNCHECKED(em4_polynomial_absorb, polynomial, chunks, count);
    EM4_ENSURE(em4_has_bits(polynomial->value, 5, 131));
}

void em4_sha512_blocks(uint64_t chain[8], const uint8_t *blocks, size_t count,
                       const uint64_t round_constants[80]) {
    EM4_REQUIRE(count >= 1);
    EM4_REQUIRE(em4_are_apart(chain, 64, blocks, 128 * count));
    EM4_REQUIRE(em4_are_apart(chain, 64, round_constants, 8 * 80));
    EM4_CALL_UNCHECKED(em4_sha512_blocks, chain, blocks, count, round_constants);
}

void em4_masked_sum(em4_xor_shares *sum, const uint32_t a[8], const uint32_t b[8],
                    const uint32_t helpers[2]) {
    EM4_REQUIRE(em4_are_apart(sum, sizeof *sum, a, 32) && em4_are_apart(sum, sizeof *sum, b, 32));
    EM4_REQUIRE(em4_are_apart(sum, sizeof *sum, helpers, 8));
    EM4_CALL_UNCHECKED(em4_masked_sum, sum, a, b, helpers);
}

void em4_sha512_masked(em4_xor_shares digest[2], const em4_xor_shares *seed,
                       const uint32_t helpers[10], const uint64_t initial[8],
                       const uint64_t round_constants[80]) {
    EM4_REQUIRE(em4_are_apart(digest, 2 * sizeof *digest, seed, sizeof *seed));
    EM4_REQUIRE(em4_are_apart(digest, 2 * sizeof *digest, helpers, 40));
    EM4_REQUIRE(em4_are_apart(digest, 2 * sizeof *digest, initial, 64));
    EM4_REQUIRE(em4_are_apart(digest, 2 * sizeof *digest, round_constants, 8 * 80));
    EM4_CALL_UNCHECKED(em4_sha512_masked, digest, seed, helpers, initial, round_constants);
}

void em4_wipe_stack(size_t bytes) {
    EM4_REQUIRE(bytes % 32 == 0);
    EM4_CALL_UNCHECKED(em4_wipe_stack, bytes);
}

#endif

EM4_END_OF_SOURCE
