/* X25519: RFC 7748, section 5. */
#include "exchange.h"

#include "../arithmetic/scalar.h"
#include "../curve/fixed_base.h"
#include "../curve/point.h"
#include "../kernels/guard.h"

void em4_load_x25519_secret(uint32_t scalar[8], const uint8_t secret[32]) {
    em4_words_load(scalar, secret, 8);
    const uint32_t is_wiped = em4_words_are_zero(scalar);
    em4_scalar_clamp(scalar);
    scalar[7] ^= is_wiped << 30; /* takes back bit 254, which clamping set */
}

/* A wiped secret or a peer of small order makes the product the identity, whose u is encoded as 0.
 * The encoders leave that u in place, for this test. */
static int refuse_zero(const em4_fe *u) {
    return (int)EM4_PUBLIC(x25519_result_is_zero, em4_words_are_zero(u->w)) *
           ED25519M4_ERROR_PUBLIC_KEY;
}

static int derive_public(void *public_key, const void *secret, const void *unused) {
    union { /* the product takes the place of the scalar, to save stack */
        uint32_t scalar[8];
        em4_point product;
    } state;
    (void)unused;
    em4_load_x25519_secret(state.scalar, secret);
    em4_base_multiply(&state.product, state.scalar);
    em4_point_encode_u(public_key, &state.product);
    return refuse_zero(&state.product.e);
}

EM4_BY_NAME int ed25519m4_x25519_public(uint8_t public_key[32], const uint8_t secret[32]) {
    return em4_guard(derive_public, EM4_X25519_PUBLIC_FRAMES, public_key, secret, NULL);
}

static int exchange(void *shared, const void *secret, const void *peer) {
    union { /* the result takes the place of the inputs, to save stack */
        struct {
            em4_ladder_start start;
            uint32_t scalar[8];
        } inputs;
        em4_ladder_result result;
    } ladder;
    em4_fe_decode(&ladder.inputs.start.u, peer);
    em4_fe_set(&ladder.inputs.start.lambda, 1);
    em4_load_x25519_secret(ladder.inputs.scalar, secret);
    em4_ladder(&ladder.result, &ladder.inputs.start, ladder.inputs.scalar, 255);
    em4_fe_encode_ratio(shared, &ladder.result.x2, &ladder.result.z2);
    return refuse_zero(&ladder.result.x2);
}

EM4_BY_NAME int ed25519m4_x25519(uint8_t shared[32], const uint8_t secret[32],
                                 const uint8_t peer[32]) {
    return em4_guard(exchange, EM4_X25519_FRAMES, shared, secret, peer);
}

EM4_END_OF_SOURCE
