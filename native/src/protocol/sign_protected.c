/* Signing with the countermeasures. */
#include "../curve/fixed_base.h"
#include "keeping.h"
#include "signer.h"

static void commit(em4_signing *runs, const uint8_t *entropy) {
    em4_shares_of_bare(&runs[0].nonce_shares, runs[0].nonce);
    em4_shares_of_bare(&runs[1].nonce_shares, runs[1].nonce);
    em4_encode_base_multiple_protected(runs[0].signature, runs[1].signature, &runs[0].nonce_shares,
                                       &runs[1].nonce_shares, entropy);
}

static void protected_tier(volatile em4_tier *tier) {
    tier->commit = commit;
    tier->respond = em4_response_in_shares;
    tier->run_count = 2;
    tier->frames = EM4_PROTECTED_SIGNER_FRAMES;
}

/* The context's length comes on the stack. It is volatile so that each of its copies is read from
 * there. */
EM4_BY_NAME int ed25519m4_sign_init_protected(ed25519m4_signer *signer, const ed25519m4_keypair *key,
                                  uint32_t variant, const uint8_t *context,
                                  volatile size_t context_length,
                                  const uint8_t entropy[ED25519M4_ENTROPY_BYTES]) {
    EM4_FORGET_REGISTERS();
    em4_signer_setup setup;
    setup.variant = variant;
    setup.context = context;
    setup.context_length = context_length;
    EM4_GAP();
    setup.tier = protected_tier;
    setup.entropy = entropy;
    return em4_signer_init(signer, key, variant, context, context_length, &setup);
}

/* How many bytes of the message lie below the address. */
EM4_ALWAYS_INLINE size_t bytes_below(uintptr_t address, uintptr_t data, size_t length) {
    return address < data ? 0 : address - data < length ? address - data : length;
}

EM4_ALWAYS_INLINE void keep_message(em4_message_pass *pass, const void *signature, uint8_t form) {
    const size_t start = bytes_below((uintptr_t)signature, pass->data, pass->length);
    const size_t end = bytes_below((uintptr_t)signature + 64, pass->data, pass->length);
    em4_keep(pass->kept, (const void *)(pass->data + start), end - start, form);
    pass->start = start;
    pass->inverted_end = ~end;
}

EM4_ALWAYS_INLINE void feed_message(ed25519m4_signer *signer, em4_message_pass *pass,
                                    uint8_t form) {
    em4_keep(pass->kept, pass->kept, ~pass->inverted_end - pass->start, form);
    ed25519m4_sign_update(signer, (const uint8_t *)pass->data, pass->start);
    ed25519m4_sign_update(signer, (const uint8_t *)pass->kept, ~pass->inverted_end - pass->start);
    ed25519m4_sign_update(signer, (const uint8_t *)(pass->data + ~pass->inverted_end),
                          pass->length - ~pass->inverted_end);
}

EM4_BY_NAME int ed25519m4_sign_protected(uint8_t signature[64], const ed25519m4_keypair *key,
                             const uint8_t *message, size_t length,
                             const uint8_t entropy[ED25519M4_ENTROPY_BYTES]) {
    EM4_FORGET_REGISTERS();
    ed25519m4_signer signer;
    em4_signer *state = em4_signer_state(&signer);
    em4_message_pass *passes = state->message;
    em4_guard guard;
    /* Both copies of each argument go to memory. Were one kept in a register, the compiler could
     * make the other from that one, and a single fault would change both. */
    uint8_t *volatile output = signature;
    passes[0].data = (uintptr_t)message;
    passes[0].length = length;
    EM4_GAP();
    em4_guard_start(&guard, signature, 64);
    passes[1].data = (uintptr_t)message;
    passes[1].length = length;
    EM4_GAP();
    keep_message(&passes[0], output, EM4_AS_IT_IS);
    keep_message(&passes[1], guard.output, EM4_INVERTED);
    if (entropy) {
        em4_keep(state->entropy, entropy, sizeof state->entropy, EM4_AS_IT_IS);
        entropy = state->entropy;
    }
    key = em4_keep_key(&state->key, key, output);
    em4_guard_blank(&guard);
    int status = ed25519m4_sign_init_protected(&signer, key, ED25519M4_PLAIN, NULL, 0, entropy);
    /* An error wipes the signer, and so the message's copies too. */
    if (!status) {
        feed_message(&signer, &passes[0], EM4_AS_IT_IS);
        status = ed25519m4_sign_rewind(&signer);
    }
    if (status) {
        em4_guard_refuse(&guard, output, 64, status);
    } else {
        feed_message(&signer, &passes[1], EM4_INVERTED);
        em4_signer_release(output, &signer, key, &state->key, &guard);
    }
    return em4_guard_close(&guard);
}

EM4_END_OF_SOURCE
