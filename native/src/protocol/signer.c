/* The general signing calls, which spread the steps of signing.h over a message's pieces. */
#include "signer.h"

#include "../arithmetic/words.h"
#include "../curve/blinding.h"
#include "../hash/hash.h"
#include "keeping.h"

EM4_STATIC_ASSERT(sizeof(em4_signer) <= sizeof(ed25519m4_signer));

/* Not 1 and 2, which a signer that never had its init call could well hold. */
#define FIRST_PASS 0x1f5a93c6
#define SECOND_PASS 0x2e693ca5

/* The count is volatile. A pointer in a register could, after a wild jump, be whatever the user
 * left there, and a run's secrets would then go to the user's buffer. */
#define FOR_EACH_RUN(i, state) for (volatile size_t i = 0; i < tier_of(state).run_count; i++)

EM4_ALWAYS_INLINE em4_tier tier_of(const em4_signer *state) {
    em4_tier tier;
    state->tier(&tier);
    return tier;
}

EM4_ALWAYS_INLINE int is_protected(const em4_signer *state) {
    return tier_of(state).run_count != 1;
}

static int is_open(const em4_signer *state) {
    return state->pass == FIRST_PASS || state->pass == SECOND_PASS;
}

EM4_BY_NAME void ed25519m4_wipe_signer(ed25519m4_signer *signer) {
    em4_bytes_clear(signer, sizeof *signer);
}

/* Ends a public call. It wipes the stack, and after an error or the last call the signer too. */
static int leave(ed25519m4_signer *signer, int status, int is_last) {
    const size_t frames =
        is_open(em4_signer_state(signer)) ? tier_of(em4_signer_state(signer)).frames : 0;
    if (status || is_last) {
        ed25519m4_wipe_signer(signer);
    }
    em4_wipe_frames(frames);
    return status;
}

EM4_OWN_FRAME static int start(em4_signer *state, const ed25519m4_keypair *key,
                               const em4_domain *domain, em4_signer_setup *setup) {
    EM4_FORGET_REGISTERS();
    ed25519m4_sha512_init(&state->prehash);
    state->pass = FIRST_PASS;
    state->tier = setup->tier;
    if (is_protected(state)) {
        if (!setup->entropy) {
            return ED25519M4_ERROR_ENTROPY;
        }
        em4_keep(state->entropy, setup->entropy, sizeof state->entropy, EM4_AS_IT_IS);
    }
    state->variant = setup->variant;
    state->context_length = (uint8_t)setup->context_length;
    if (state->context_length) { /* or else the context may be null */
        em4_bytes_copy(state->context, setup->context, state->context_length);
    }
    em4_mark_unset(state->runs[1].signature);
    em4_mark_unset(state->runs[1].signature + 32);
    int status = 0;
    FOR_EACH_RUN(i, state) {
        const uint8_t *hedge = is_protected(state) ? state->entropy + EM4_ENTROPY_HEDGE : NULL;
        status |= em4_signing_start(&state->runs[i], key, domain, hedge);
    }
    return status;
}

int em4_signer_init(ed25519m4_signer *signer, const ed25519m4_keypair *key, uint32_t variant,
                    const uint8_t *context, size_t context_length, em4_signer_setup *setup) {
    em4_domain domain;
    int status = em4_domain_make(&domain, variant, context, context_length);
    em4_bytes_clear(signer, offsetof(em4_signer, entropy));
    return leave(signer, status ? status : start(em4_signer_state(signer), key, &domain, setup), 0);
}

static void plain_tier(volatile em4_tier *tier) {
    tier->commit = em4_commit_plain;
    tier->respond = em4_respond_plain;
    tier->run_count = 1;
    tier->frames = EM4_SIGN_FRAMES;
}

EM4_BY_NAME int ed25519m4_sign_init(ed25519m4_signer *signer, const ed25519m4_keypair *key, uint32_t variant,
                        const uint8_t *context, size_t context_length) {
    em4_signer_setup setup = {variant, context, context_length, plain_tier, NULL};
    return em4_signer_init(signer, key, variant, context, context_length, &setup);
}

EM4_OWN_FRAME static void absorb(em4_signer *state, const uint8_t *message, size_t length) {
    const ed25519m4_segment piece = {message, length};
    FOR_EACH_RUN(i, state) {
        em4_signing_absorb(&state->runs[i], &piece, 1);
    }
}

EM4_BY_NAME void ed25519m4_sign_update(ed25519m4_signer *signer, const uint8_t *message, size_t length) {
    EM4_FORGET_REGISTERS();
    em4_signer *state = em4_signer_state(signer);
    if (!is_open(state)) {
        return;
    }
    if (em4_is_prehashed(state->variant)) {
        em4_sha512_absorb(&state->prehash, message, length);
    } else {
        absorb(state, message, length);
    }
    em4_wipe_frames(EM4_SIGN_UPDATE_FRAMES);
}

/* A pass of Ed25519ph ends with the digest of its pieces, which is all that the runs see. */
static int absorb_digest(em4_signer *state) {
    if (!em4_is_prehashed(state->variant)) {
        return 0;
    }
    int status = em4_prehash_finish(&state->prehash, state->variant);
    absorb(state, state->prehash.block, EM4_DIGEST_BYTES);
    return status;
}

EM4_OWN_FRAME static int start_second_pass(em4_signer *state) {
    em4_domain domain;
    int status = em4_domain_make(&domain, state->variant, state->context, state->context_length);
    if (!status) {
        FOR_EACH_RUN(i, state) {
            em4_signing_start_second_pass(&state->runs[i], &domain);
        }
    }
    return status;
}

/* Goes from the first pass to the second: finds the nonce and R, and starts the challenge's
 * hash. */
EM4_OWN_FRAME static int turn(em4_signer *state) {
    if (state->pass != FIRST_PASS) {
        return ED25519M4_ERROR_ORDER;
    }
    state->pass = SECOND_PASS;
    int status = absorb_digest(state);
    if (status) {
        return status;
    }
    FOR_EACH_RUN(i, state) {
        em4_signing_end_first_pass(&state->runs[i]);
    }
    tier_of(state).commit(state->runs, state->entropy);
    return start_second_pass(state);
}

EM4_BY_NAME int ed25519m4_sign_rewind(ed25519m4_signer *signer) {
    EM4_FORGET_REGISTERS();
    em4_signer *state = em4_signer_state(signer);
    int status = turn(state);
    ed25519m4_sha512_init(&state->prehash);
    return leave(signer, status, 0);
}

/* Ends the second pass, and completes each run's signature. */
static int finish(em4_signer *state, const ed25519m4_keypair *key) {
    int status = 0;
    if (state->pass == FIRST_PASS && em4_is_prehashed(state->variant) && !is_protected(state)) {
        /* Ed25519ph with no rewind. The first pass left its digest in the prehash, as a second pass
         * of ED25519M4_PH_DIGEST would have. A protected signer may not do this: it would not
         * notice a fault in a digest that it computed only once. */
        status = turn(state);
        state->variant = ED25519M4_PH_DIGEST;
    }
    if (state->pass != SECOND_PASS) {
        return ED25519M4_ERROR_ORDER;
    }
    if (status || (status = absorb_digest(state))) {
        return status;
    }
    FOR_EACH_RUN(i, state) {
        if ((status = em4_signing_finish(&state->runs[i], key, tier_of(state).respond,
                                         state->entropy))) {
            return status;
        }
    }
    return 0;
}

EM4_OWN_FRAME static void release(uint8_t *volatile signature, em4_signer *state,
                                  const ed25519m4_keypair *key, em4_guard *guard) {
    int status = finish(state, key);
    if (status) {
        em4_guard_refuse(guard, signature, 64, status);
    } else {
        em4_guard_release(guard, signature, state->runs[0].signature, 64);
    }
}

/* A fault can send the signer's wiping to the signature. No valid one has an R of zeros. */
EM4_OWN_FRAME static void refuse_if_wiped(em4_guard *guard) {
    uint32_t commitment[8];
    em4_words_load(commitment, guard->output, 8);
    if (!em4_guard_status(guard) && EM4_PUBLIC(fault_was_found, em4_words_are_zero(commitment))) {
        em4_guard_refuse(guard, guard->output, 64, ED25519M4_ERROR_FAULT);
    }
}

void em4_signer_release(uint8_t *volatile signature, ed25519m4_signer *signer,
                        const ed25519m4_keypair *key, ed25519m4_keypair *spare, em4_guard *guard) {
    em4_signer *state = em4_signer_state(signer);
    if (is_open(state)) {
        guard->second = state->runs[tier_of(state).run_count - 1].signature;
    }
    release(signature, state, key, guard);
    ed25519m4_wipe_keypair(spare);
    leave(signer, 0, 1);
    refuse_if_wiped(guard);
    em4_wipe_frames(EM4_STEP_FRAMES);
}

EM4_BY_NAME int ed25519m4_sign_final(uint8_t signature[64], ed25519m4_signer *signer,
                         const ed25519m4_keypair *key) {
    EM4_FORGET_REGISTERS();
    ed25519m4_keypair spare;
    em4_guard guard;
    uint8_t *volatile output = signature;
    EM4_GAP();
    em4_guard_start(&guard, signature, 64);
    em4_guard *volatile to_close = &guard;
    EM4_GAP();
    key = em4_keep_key(&spare, key, output);
    em4_guard_blank(&guard);
    em4_signer_release(output, signer, key, &spare, &guard);
    EM4_GAP();
    return em4_guard_close(to_close);
}

EM4_END_OF_SOURCE
