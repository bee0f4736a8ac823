/* Signing with the countermeasures. */
#include "../curve/fixed_base.h"
#include "signer.h"

static void commit(em4_signing *runs, const uint8_t *entropy) {
    /* The shares take the hash's place. Should a glitch lead here once the second pass has begun,
     * both runs would go on from one wrong hash, so this makes the passes' checksums differ. */
    runs[0].checksum.polynomial.value[0]++;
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
int ed25519m4_sign_init_protected(ed25519m4_signer *signer, const ed25519m4_keypair *key,
                                  uint32_t variant, const uint8_t *context,
                                  volatile size_t context_length,
                                  const uint8_t entropy[ED25519M4_ENTROPY_BYTES]) {
    EM4_FORGET_USERS_REGISTERS();
    em4_signer_setup setup;
    setup.variant = variant;
    setup.context = context;
    setup.context_length = context_length;
    EM4_GAP();
    setup.tier = protected_tier;
    setup.entropy = entropy;
    return em4_signer_init(signer, key, variant, context, context_length, &setup);
}

EM4_IN_LINE int signature_is_apart(const void *signature, const ed25519m4_keypair *key,
                                   const uint8_t *message, size_t length, const uint8_t *entropy) {
    return em4_are_apart(signature, 64, key, sizeof *key) &
           em4_are_apart(signature, 64, message, length) &
           em4_are_apart(signature, 64, entropy, ED25519M4_ENTROPY_BYTES);
}

int ed25519m4_sign_protected(uint8_t signature[64], const ed25519m4_keypair *key,
                             const uint8_t *message, size_t length,
                             const uint8_t entropy[ED25519M4_ENTROPY_BYTES]) {
    EM4_FORGET_USERS_REGISTERS();
    ed25519m4_signer signer;
    em4_guard guard;
    /* Both copies of each argument go to memory. Were one kept in a register, the compiler could
     * make the other from that one, and a single fault would change both. The second length
     * is kept as its complement, or a wipe that went astray could make both lengths 0. */
    volatile ed25519m4_segment passes[2];
    uint8_t *volatile output = signature;
    passes[0].data = message;
    passes[0].length = length;
    EM4_GAP();
    em4_guard_start(&guard, signature, 64);
    passes[1].data = message;
    passes[1].length = ~length;
    EM4_GAP();
    em4_guard_blank(
        &guard, output,
        64 * signature_is_apart(output, key, passes[0].data, passes[0].length, entropy),
        signature_is_apart(guard.output, key, passes[1].data, ~passes[1].length, entropy));
    /* After an error the signer is wiped, and its later steps do nothing. */
    int status = ed25519m4_sign_init_protected(&signer, key, ED25519M4_PLAIN, NULL, 0, entropy);
    ed25519m4_sign_update(&signer, passes[0].data, passes[0].length);
    int rewound = ed25519m4_sign_rewind(&signer);
    ed25519m4_sign_update(&signer, passes[1].data, ~passes[1].length);
    em4_signer_release(output, &signer, key, &guard);
    if (status || rewound) {
        em4_guard_refuse(&guard, output, 64, status ? status : rewound);
    }
    return em4_guard_close(&guard);
}

EM4_END_OF_SOURCE
