/* X25519 with the countermeasures, in the two runs that guard.h describes. The ladder is too slow
 * to run twice, so the first run climbs it, and the second checks where it arrived. */
#include "../arithmetic/field.h"
#include "../curve/blinding.h"
#include "../curve/conversions.h"
#include "../curve/ladder_checks.h"
#include "guard.h"
#include "keeping.h"

/* Blinding adds multiples of 8l, the order of the curve. */
#define COFACTOR_BITS 3

typedef volatile struct {
    em4_guard shared;
    uint8_t *output; /* the first run's copy of its address */
    struct {
        const uint8_t *secret, *peer, *entropy;
    } runs[2];
} exchange_guard;

/* One run's copy of the inputs. */
typedef struct {
    em4_kept_secret secret;
    uint8_t peer[32]; /* never inverted: a peer of zeros is refused anyway */
} exchange_inputs;

/* w = u^3 + A u^2 + u, which is a square exactly if u belongs to the curve, and not to its twist.
 */
static void right_side(em4_fe *w, const em4_fe *u) {
    em4_fe constant;
    em4_fe_set(&constant, EM4_MONTGOMERY_A);
    em4_fe_add(w, u, &constant);
    em4_fe_mul(w, w, u);
    em4_fe_set(&constant, 1);
    em4_fe_add(w, w, &constant);
    em4_fe_mul(w, w, u);
}

/* A "witness" is a number that proves w a square: one whose own square is w or -w. If w is a
 * square, then w^((p+3)/8) is one. */
EM4_OWN_FRAME static void find_witness(em4_fe *witness, const em4_fe *u) {
    em4_fe w;
    right_side(&w, u);
    em4_fe_power_p58(witness, &w);
    em4_fe_mul(witness, witness, &w);
}

/* Whether witness^4 = w^2. As -1 is a square, no number at all passes for a u on the twist. So only
 * this short test is run twice, and not the search for the witness. */
EM4_OWN_FRAME static uint32_t is_on_curve(const em4_fe *u, const em4_fe *witness) {
    em4_fe w, power;
    right_side(&w, u);
    em4_fe_square(&w, &w, 1);
    em4_fe_square(&power, witness, 2);
    return em4_fe_equal(&power, &w);
}

/* Returns 0 for a secret of zeros, which is what a wipe or a failed call leaves, and else 1. */
EM4_OWN_FRAME static uint32_t load_secret(em4_scalar_shares *scalar, em4_kept_secret *secret,
                                          uint8_t form) {
    const uint8_t *entropy = secret->entropy;
    em4_xor_shares bytes;
    em4_recall_secret(&bytes, secret, EM4_ENTROPY_SHARE, form);
    const uint32_t is_wiped = em4_xor_shares_are_zero(&bytes, entropy);
    em4_wipe_frames(EM4_SHARES_FRAMES);
    em4_clamp_into_shares(scalar, bytes.masked, entropy);
    return EM4_PUBLIC(x25519_secret_is_wiped, is_wiped) ^ 1;
}

/* The shared secret is x2/z2. This is the numerator that adds the mask m to it: x2 + m z2. */
EM4_OWN_FRAME static void masked_numerator(em4_fe *out, const em4_ladder_result *ladder,
                                           const uint8_t *entropy) {
    em4_fe mask;
    em4_field_mask(&mask, entropy);
    em4_fe_mul(out, &mask, &ladder->z2);
    em4_fe_add(out, out, &ladder->x2);
}

/* masked = the shared secret + m, below p. */
EM4_OWN_FRAME static void divide(em4_fe *masked, const em4_ladder_result *ladder,
                                 const uint8_t *entropy) {
    em4_fe inverse;
    masked_numerator(masked, ladder, entropy);
    em4_wipe_frames(EM4_STEP_FRAMES);
    em4_fe_invert(&inverse, &ladder->z2);
    em4_fe_mul(masked, masked, &inverse);
    em4_fe_freeze(masked, masked);
}

/* The second run. Fills and returns `second` if the first run's work passes every check, and is
 * otherwise null. */
EM4_OWN_FRAME static const em4_xor_shares *confirm(em4_xor_shares *second, const em4_fe *masked,
                                                   const em4_ladder_result *ladder, uint32_t tally,
                                                   const em4_fe *witness, exchange_inputs *inputs) {
    const uint8_t *entropy = inputs->secret.entropy;
    em4_fe u, product;
    em4_scalar_shares scalar;
    uint32_t is_sound = load_secret(&scalar, &inputs->secret, EM4_INVERTED);
    em4_wipe_frames(EM4_SHARES_FRAMES);
    em4_fe_decode(&u, inputs->peer);
    is_sound &= is_on_curve(&u, witness);
    is_sound &= em4_ladder_is_sound(ladder, tally, &u, &scalar, COFACTOR_BITS, entropy);
    masked_numerator(&u, ladder, entropy);
    em4_wipe_frames(EM4_STEP_FRAMES);
    em4_fe_mul(&product, masked, &ladder->z2);
    is_sound &= em4_fe_equal(&product, &u);
    if (!EM4_PUBLIC(product_is_sound, is_sound)) {
        return NULL;
    }
    em4_fe_freeze(&product, masked);
    em4_wipe_frames(EM4_STEP_FRAMES);
    em4_field_to_xor_shares(second, &product, entropy);
    return second;
}

/* out = in ^ mask. Each use has its own copy of the mask's bytes, so no fault can spoil both. */
EM4_OWN_FRAME static void apply_mask_words(uint8_t out[32], const uint8_t in[32],
                                           const uint32_t mask[8]) {
    uint8_t bytes[32];
    em4_words_store(bytes, mask, 8);
    em4_wipe_registers();
    em4_apply_mask(out, in, bytes);
    em4_wipe_registers(); /* or a skipped move could send the next result to `out` too */
}

/* em4_guard_release for a result in shares. The first run's shares are joined only in the output.
 * That is then read back xored with the second run's mask, and must equal that run's `masked`. */
EM4_OWN_FRAME static void hand_back(exchange_guard *guard, const em4_xor_shares *first) {
    const em4_xor_shares *second = guard->shared.second;
    uint8_t masked[32], masked_again[32];
    uint32_t read_back[8];
    if (second && !EM4_PUBLIC(runs_differ, em4_bytes_differ(first, second, sizeof *first))) {
        em4_wipe_registers();
        em4_words_store(masked, first->masked, 8);
        em4_wipe_registers();
        apply_mask_words(guard->output, masked, first->mask);
        EM4_GAP();
        apply_mask_words(masked_again, guard->shared.output, second->mask);
        em4_words_load(read_back, masked_again, 8);
        em4_guard_settle(&guard->shared, guard->output, read_back);
    } else {
        em4_guard_refuse(&guard->shared, guard->output, 32, ED25519M4_ERROR_FAULT);
    }
}

EM4_OWN_FRAME static void exchange(exchange_guard *guard) {
    em4_fe u, witness, masked;
    em4_ladder_result ladder;
    em4_scalar_shares scalar;
    em4_xor_shares first, second;
    exchange_inputs inputs[2];
    if (!guard->runs[0].entropy) {
        em4_guard_refuse(&guard->shared, guard->output, 32, ED25519M4_ERROR_ENTROPY);
        return;
    }
    em4_keep_secret(&inputs[0].secret, guard->runs[0].secret, guard->runs[0].entropy,
                    EM4_ENTROPY_SHARE, EM4_AS_IT_IS);
    em4_keep_secret(&inputs[1].secret, guard->runs[1].secret, guard->runs[1].entropy,
                    EM4_ENTROPY_SHARE, EM4_INVERTED);
    em4_keep(inputs[0].peer, guard->runs[0].peer, 32, EM4_AS_IT_IS);
    em4_keep(inputs[1].peer, guard->runs[1].peer, 32, EM4_AS_IT_IS);
    em4_guard_blank(&guard->shared);
    const uint8_t *entropy = inputs[0].secret.entropy;
    em4_fe_decode(&u, inputs[0].peer);
    const uint32_t has_secret = load_secret(&scalar, &inputs[0].secret, EM4_AS_IT_IS);
    em4_wipe_frames(EM4_SHARES_FRAMES);
    find_witness(&witness, &u);
    /* The twist has another order, so blinding would give a peer on it a wrong result. */
    if (!is_on_curve(&u, &witness) || !has_secret) {
        em4_guard_refuse(&guard->shared, guard->output, 32, ED25519M4_ERROR_PUBLIC_KEY);
        return;
    }
    uint32_t tally = em4_ladder_protected(&ladder, &u, &scalar, COFACTOR_BITS, entropy);
    /* The scalar is a multiple of 8, so a peer of small order gives the identity. */
    if (EM4_PUBLIC(x25519_result_is_zero, em4_fe_is_zero(&ladder.z2))) {
        em4_guard_refuse(&guard->shared, guard->output, 32, ED25519M4_ERROR_PUBLIC_KEY);
        return;
    }
    divide(&masked, &ladder, entropy);
    em4_wipe_frames(EM4_SHARES_FRAMES);
    em4_field_to_xor_shares(&first, &masked, entropy);
    em4_wipe_frames(EM4_SHARES_FRAMES);
    guard->shared.second = confirm(&second, &masked, &ladder, tally, &witness, &inputs[1]);
    em4_wipe_frames(EM4_SHARES_FRAMES);
    hand_back(guard, &first);
}

EM4_BY_NAME int ed25519m4_x25519_protected(uint8_t shared[32], const uint8_t secret[32], const uint8_t peer[32],
                               const uint8_t entropy[ED25519M4_ENTROPY_BYTES]) {
    EM4_FORGET_REGISTERS();
    exchange_guard guard;
    exchange_guard *volatile to_close = &guard;
    EM4_FORGET_REGISTERS(); /* so the compiler finds that address anew for `to_work` */
    em4_guard_start(&guard.shared, shared, 32);
    guard.runs[0].secret = secret;
    guard.runs[0].peer = peer;
    guard.runs[0].entropy = entropy;
    EM4_GAP();
    guard.output = shared;
    guard.runs[1].secret = secret;
    guard.runs[1].peer = peer;
    guard.runs[1].entropy = entropy;
    exchange_guard *volatile to_work = &guard;
    EM4_GAP();
    exchange(to_work);
    em4_wipe_frames(EM4_PROTECTED_FRAMES);
    return em4_guard_close(&to_close->shared);
}

EM4_END_OF_SOURCE
