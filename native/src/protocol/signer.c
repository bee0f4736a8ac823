/* The general signing calls, which spread the steps of signing.h over a message's pieces. */
#include "signer.h"

#include "../arithmetic/words.h"
#include "../hash/hash.h"

EM4_STATIC_ASSERT(sizeof(em4_signer) <= sizeof(ed25519m4_signer));

/* Not small numbers, which memory could well hold by chance. */
#define FIRST_PASS 0x1f5a93c6
#define SECOND_PASS 0x2e693ca5
#define FOLLOWING 0x47b2d819 /* the second half of a plain signer */

static int is_open(const em4_signer_half *half) {
    return half->pass == FIRST_PASS || half->pass == SECOND_PASS;
}

EM4_BY_NAME void ed25519m4_wipe_signer(ed25519m4_signer *signer) {
    em4_bytes_clear(signer, sizeof *signer);
}

int em4_signer_leave(em4_signer *signer, const em4_run *run, int status) {
    if (status) {
        em4_own_half(signer, run)->pass = 0;
    }
    if (run->is_second && (status || !is_open(&signer->halves[0]))) {
        em4_bytes_clear(signer, sizeof(ed25519m4_signer));
    }
    return status;
}

/* ---- init ---- */

int em4_signer_start(em4_signer *signer, em4_signer_half *half, const ed25519m4_keypair *key,
                     uint32_t variant, const uintptr_t *context, size_t context_length,
                     const uint8_t *hedge) {
    em4_domain domain;
    if (em4_domain_make(&domain, variant, signer->context, context_length)) {
        return ED25519M4_ERROR_CONTEXT;
    }
    em4_guard_read(signer->context, context, 0, context_length);
    ed25519m4_sha512_init(&signer->prehash);
    half->pass = FIRST_PASS;
    half->variant = (uint8_t)variant;
    half->context_length = (uint8_t)context_length;
    return em4_signing_start(&half->signing, key, &domain, hedge);
}

static void update_plainly(em4_signer *signer, const em4_run *run) {
    const ed25519m4_segment piece = {(const uint8_t *)run->arguments[1], run->arguments[2]};
    if (em4_is_prehashed(signer->halves[0].variant)) {
        em4_sha512_absorb(&signer->prehash, piece.data, piece.length);
    } else {
        em4_signing_absorb(&signer->halves[0].signing, &piece, 1);
    }
}

static int commit_plainly(em4_signing *signing, const uint8_t *entropy, const em4_run *run) {
    (void)entropy, (void)run;
    em4_commit_plain(signing);
    return 0;
}

static void plain_tier(em4_tier *tier) {
    tier->update = update_plainly;
    tier->commit = commit_plainly;
    tier->respond = em4_respond_plain;
}

typedef struct {
    uint32_t variant;
    uintptr_t context;
    size_t context_length;
} init_request;

static int start_plainly(void *output, const void *key, const void *more) {
    em4_signer *signer = output;
    const init_request *request = more;
    signer->halves[0].tier = plain_tier;
    signer->halves[1].pass = FOLLOWING;
    const int status = em4_signer_start(signer, &signer->halves[0], key, request->variant,
                                        &request->context, request->context_length, NULL);
    if (status) {
        ed25519m4_wipe_signer(output);
    }
    return status;
}

EM4_BY_NAME int ed25519m4_sign_init(ed25519m4_signer *signer, const ed25519m4_keypair *key,
                                    uint32_t variant, const uint8_t *context,
                                    size_t context_length) {
    const init_request request = {variant, (uintptr_t)context, context_length};
    return em4_guard(start_plainly, EM4_SIGNER_FRAMES, signer, key, &request);
}

/* ---- update ---- */

int em4_sign_update_run(em4_run *run) {
    em4_signer *signer = (em4_signer *)run->arguments[0];
    const em4_signer_half *half = em4_own_half(signer, run);
    em4_wipe_after(run, EM4_SIGN_UPDATE_FRAMES);
    if (is_open(half)) {
        em4_tier tier;
        half->tier(&tier);
        tier.update(signer, run);
    }
    return 0;
}

/* ---- rewind ---- */

/* A pass of Ed25519ph ends with the digest of its pieces, which is all that the halves see. The
 * second run finds that digest where the first left it, so the two must agree on how it is made. */
static int absorb_digest(em4_signer *signer, em4_signer_half *half, const em4_run *run) {
    const ed25519m4_segment digest = {signer->prehash.block, EM4_DIGEST_BYTES};
    if (!em4_is_prehashed(half->variant)) {
        return 0;
    }
    if (half->variant != signer->halves[0].variant) {
        return ED25519M4_ERROR_FAULT;
    }
    if (em4_prehash_finish(&signer->prehash,
                           run->is_second ? ED25519M4_PH_DIGEST : half->variant)) {
        return ED25519M4_ERROR_MESSAGE;
    }
    em4_signing_absorb(&half->signing, &digest, 1);
    return 0;
}

EM4_OWN_FRAME static int start_second_pass(const em4_signer *signer, em4_signer_half *half) {
    em4_domain domain;
    if (em4_domain_make(&domain, half->variant, signer->context, half->context_length)) {
        return ED25519M4_ERROR_CONTEXT;
    }
    half->pass = SECOND_PASS;
    em4_signing_start_second_pass(&half->signing, &domain);
    return 0;
}

/* Goes from the first pass to the second: finds the nonce and R, and starts the challenge's hash.
 */
static int turn(em4_signer *signer, em4_signer_half *half, const em4_run *run) {
    em4_tier tier;
    int status =
        half->pass == FIRST_PASS ? absorb_digest(signer, half, run) : ED25519M4_ERROR_ORDER;
    if (status) {
        return status;
    }
    em4_signing_end_first_pass(&half->signing);
    half->tier(&tier);
    status = tier.commit(&half->signing, signer->entropy, run);
    return status ? status : start_second_pass(signer, half);
}

int em4_sign_rewind_run(em4_run *run) {
    em4_signer *signer = (em4_signer *)run->arguments[0];
    em4_signer_half *half = em4_own_half(signer, run);
    const int is_following = half->pass == FOLLOWING;
    em4_wipe_after(run, is_following ? EM4_STAGE_FRAMES : EM4_SIGNER_FRAMES);
    const int status = is_following ? 0 : turn(signer, half, run);
    if (run->is_second) {
        ed25519m4_sha512_init(&signer->prehash);
    }
    return em4_signer_leave(signer, run, status);
}

/* ---- final ---- */

/* Ends the second pass, and completes the half's signature. */
static int finish(em4_signer *signer, em4_signer_half *half, const em4_sign_final_memory *memory) {
    em4_tier tier;
    int status = 0;
    const int is_plain = signer->halves[1].pass == FOLLOWING;
    if (is_plain && half->pass == FIRST_PASS && em4_is_prehashed(half->variant)) {
        /* Ed25519ph with no rewind. The first pass leaves its digest in the prehash, as a second
         * pass of ED25519M4_PH_DIGEST would. A protected signer may not do this: it would not
         * notice a fault in a digest that it computed only once. */
        status = turn(signer, half, &memory->run);
        half->variant = ED25519M4_PH_DIGEST;
    }
    if (half->pass != SECOND_PASS) {
        return status ? status : ED25519M4_ERROR_ORDER;
    }
    if ((status = absorb_digest(signer, half, &memory->run))) {
        return status;
    }
    half->tier(&tier);
    return em4_signing_finish(&half->signing, &memory->key, tier.respond, signer->entropy);
}

int em4_sign_final_run(em4_sign_final_memory *memory) {
    em4_signer *signer = (em4_signer *)memory->run.arguments[1];
    em4_signer_half *half = em4_own_half(signer, &memory->run);
    const int is_following = half->pass == FOLLOWING;
    em4_wipe_after(&memory->run, is_following ? EM4_STAGE_FRAMES : EM4_SIGNER_FRAMES);
    const int status = is_following ? 0 : finish(signer, half, memory);
    if (!status) {
        const em4_signer_half *maker = is_following ? &signer->halves[0] : half;
        em4_bytes_copy(memory->signature, maker->signing.signature, 64);
    }
    half->pass = 0;
    return em4_signer_leave(signer, &memory->run, status);
}

EM4_END_OF_SOURCE
