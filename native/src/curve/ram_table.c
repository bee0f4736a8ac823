#include "ram_table.h"

#include "../em4_tables.h"
#include "fixed_base.h"
#include "point.h"

#if EM4_COMB_IN_RAM

#if ED25519M4_INDEXED_LOOKUP && !ED25519M4_NO_DATA_CACHE
/* The Configuration and Control Register. This bit is 0 in a core that has no data cache. */
#define CCR (*(const volatile uint32_t *)0xe000ed14)
#define CCR_DATA_CACHE_ON (1u << 16)

/* An unprivileged thread would fault on reading the register, so it must assume the worst. */
static inline uint32_t cache_may_show_addresses(void) {
    uint32_t control, exception;
    __asm__ volatile("mrs %0, control\n\tmrs %1, ipsr" : "=r"(control), "=r"(exception));
    const uint32_t is_unprivileged = control & 1 && !exception;
    return is_unprivileged || CCR & CCR_DATA_CACHE_ON;
}
#else
static inline uint32_t cache_may_show_addresses(void) {
    return 0;
}
#endif

EM4_ALWAYS_INLINE uint32_t mixed(uint32_t sum, uint32_t word) {
    return word ^ (sum >> 7 | sum << 25);
}

uint32_t em4_ram_table_is_usable(const uint32_t *table, uint32_t entries, uint32_t fingerprint) {
    uint32_t sum = 0;
    EM4_ROLLED
    for (; entries >= 8; entries -= 8, table += 8 * EM4_AFFINE_WORDS) {
        uint32_t w[8];
        EM4_UNROLL
        for (int i = 0; i < 8; i++) {
            w[i] = table[i * EM4_AFFINE_WORDS];
        }
#if EM4_KERNEL_SET == EM4_ARMV7EM && defined(__OPTIMIZE__)
        /* Keeps the loads together, so that each takes one cycle. */
        __asm__(""
                : "+r"(w[0]), "+r"(w[1]), "+r"(w[2]), "+r"(w[3]), "+r"(w[4]), "+r"(w[5]),
                  "+r"(w[6]), "+r"(w[7]));
#endif
        EM4_UNROLL
        for (int i = 0; i < 8; i++) {
            sum = mixed(sum, w[i]);
        }
        sum *= 9;
    }
    EM4_ROLLED
    for (; entries; entries--, table += EM4_AFFINE_WORDS) {
        sum = mixed(sum, *table);
    }
    return sum == fingerprint && !cache_may_show_addresses();
}

/* ---- The plain calls ----
 * Some have no status. So if the comb fails a test, the ladder gives the right product instead. */

static uint32_t comb_is_usable(void) {
    const uint32_t entries = ED25519M4_COMB_BLOCKS << (ED25519M4_COMB_TEETH - 1);
    return em4_ram_table_is_usable(em4_comb_table, entries, *em4_comb_fingerprint);
}

/* After a bad product this spoils the fingerprint. Otherwise the time of each later call would show
 * whether its secret chose the damaged entry. */
static uint32_t comb_has_passed(uint32_t is_on_curve) {
    is_on_curve = EM4_PUBLIC(table_is_sound, is_on_curve);
    if (!is_on_curve) {
        em4_comb_table[0] = 0;
    }
    return is_on_curve;
}

EM4_OWN_FRAME void em4_base_multiply(em4_point *out, const uint32_t scalar[8]) {
    uint32_t kept[8], is_done = 0;
    em4_bytes_copy((uint8_t *)kept, (const uint8_t *)scalar, sizeof kept);
    if (comb_is_usable()) {
        em4_base_multiply_by_comb(out, kept);
        is_done = comb_has_passed(em4_point_is_sound(out));
    }
    if (!is_done) {
        em4_base_multiply_by_ladder(out, kept);
    }
    em4_wipe_frames(EM4_FALLBACK_FRAMES);
}

/* This tests the affine point, which takes half the multiplications. */
EM4_OWN_FRAME void em4_encode_base_multiple(uint8_t bytes[32], const uint32_t scalar[8]) {
    em4_point_slot point;
    if (comb_is_usable()) {
        em4_base_multiply_by_comb(&point.completed, scalar);
        em4_point_encode(bytes, &point);
        if (comb_has_passed(em4_point_is_on_curve(&point.affine))) {
            return;
        }
    }
    em4_base_multiply(&point.completed, scalar);
    em4_point_encode(bytes, &point);
}

#endif

EM4_END_OF_SOURCE
