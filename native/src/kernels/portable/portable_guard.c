/* The guard for cores that are not Arm. It gives the same results and wipes, but it is C, so
 * nothing is claimed of it under glitches. */
#include "../guard.h"

#ifndef __arm__
#include "../../arithmetic/words.h"
#include "../../protocol/keypair.h"

#define ENTROPY ED25519M4_ENTROPY_BYTES

/* The wipe must start from the same sp as the work did, which as a tail call it would not. */
EM4_ALWAYS_INLINE void wipe_below(size_t bytes) {
    em4_wipe_stack(bytes);
    __asm__("" : : : "memory");
}

EM4_OWN_FRAME int em4_guard_and_wipe(void *output, const void *input, const void *more,
                                     em4_work *work, size_t bytes) {
    __asm__("" : "+r"(work)); /* or the work could be inlined, above the wipe */
    const int status = work(output, input, more);
    wipe_below(bytes);
    return status;
}

void em4_guard_read(uint8_t *to, const uintptr_t *argument, size_t offset, size_t length) {
    if (length) { /* or else the pointer may be null */
        em4_bytes_copy(to, (const uint8_t *)*argument + offset, length);
    }
}

static void take(void *to, const void *from, size_t length) {
    em4_bytes_copy(to, from, length);
}

static void take_entropy(em4_run *run, uint8_t to[ENTROPY], const uint8_t *entropy) {
    run->has_entropy = entropy != NULL;
    em4_bytes_clear(to, ENTROPY);
    if (entropy) {
        take(to, entropy, ENTROPY);
    }
}

EM4_OWN_FRAME static void apply_mask(uint8_t *out, const uint8_t *in, const uint8_t *mask) {
    for (int i = 0; i < 32; i++) {
        out[i] = in[i] ^ mask[i];
    }
}

/* `runs` is an array of two memories, of which the first is filled. The last `length` bytes of each
 * are its result, and become zeros after an error. */
#define RUN_TWICE(work, runs, result, length)                                                      \
    __extension__({                                                                                \
        em4_evidence evidence;                                                                     \
        take(&(runs)[1], &(runs)[0], sizeof(runs)[0]);                                             \
        for (uint32_t i = 0; i < 2; i++) {                                                         \
            em4_run *each = (em4_run *)&(runs)[i];                                                 \
            each->evidence = &evidence;                                                            \
            each->is_second = i;                                                                   \
            each->status = work(&(runs)[i]);                                                       \
            wipe_below(each->frames);                                                              \
        }                                                                                          \
        em4_bytes_clear(&evidence, sizeof evidence);                                               \
        judge((em4_run *)&(runs)[0], (em4_run *)&(runs)[1], &(runs)[0].result, &(runs)[1].result,  \
              length);                                                                             \
    })

static int judge(const em4_run *first, const em4_run *second, void *result, const void *again,
                 size_t length) {
    int status = first->status ? first->status : second->status;
    if (!status && em4_bytes_differ(result, again, length)) {
        status = ED25519M4_ERROR_FAULT;
    }
    if (status) {
        em4_bytes_clear(result, length);
    }
    return status;
}

EM4_ALWAYS_INLINE int leave(int status, void *runs, size_t bytes) {
    em4_bytes_clear(runs, bytes);
    em4_wipe_frames(EM4_STAGE_FRAMES);
    return status;
}

int ed25519m4_keygen_protected(ed25519m4_keypair *key, uint8_t public_key[32],
                               const uint8_t seed[32], const uint8_t entropy[ENTROPY]) {
    em4_keygen_memory runs[2];
    take_entropy(&runs->run, runs->entropy, entropy);
    apply_mask(runs->masked_seed, seed, runs->entropy + EM4_SEED_MASK);
    const int status = RUN_TWICE(em4_keygen_run, runs, key, sizeof *key);
    take(key, &runs->key, sizeof *key);
    take(public_key, (const uint8_t *)&runs->key + offsetof(em4_keypair, public_key), 32);
    return leave(status, runs, sizeof runs);
}

int ed25519m4_refresh_keypair(ed25519m4_keypair *key, const uint8_t entropy[ENTROPY]) {
    em4_key_memory runs[2];
    take_entropy(&runs->run, runs->entropy, entropy);
    take(&runs->key, key, sizeof *key);
    const int status = RUN_TWICE(em4_refresh_run, runs, key, sizeof *key);
    if (!status) {
        take(key, &runs->key, sizeof *key);
    }
    return leave(status, runs, sizeof runs);
}

int ed25519m4_x25519_protected(uint8_t shared[32], const uint8_t secret[32], const uint8_t peer[32],
                               const uint8_t entropy[ENTROPY]) {
    em4_exchange_memory runs[2];
    take_entropy(&runs->run, runs->entropy, entropy);
    apply_mask(runs->masked_secret, secret, runs->entropy + EM4_SECRET_MASK);
    take(runs->peer, peer, 32);
    const int status = RUN_TWICE(em4_exchange_run, runs, shared, sizeof runs->shared);
    apply_mask(shared, (const uint8_t *)runs->shared.masked, (const uint8_t *)runs->shared.mask);
    return leave(status, runs, sizeof runs);
}

int ed25519m4_sign_protected(uint8_t signature[64], const ed25519m4_keypair *key,
                             const uint8_t *message, size_t length,
                             const uint8_t entropy[ENTROPY]) {
    em4_sign_memory runs[2];
    take_entropy(&runs->run, runs->entropy, entropy);
    runs->run.arguments[1] = (uintptr_t)key;
    runs->run.arguments[2] = (uintptr_t)message;
    runs->run.arguments[3] = length;
    /* Nothing is cleared first here, so the signature counts as lying beyond both. */
    runs->from_key = sizeof *key;
    runs->from_message = length;
    const int status = RUN_TWICE(em4_sign_run, runs, signature, 64);
    take(signature, runs->signature, 64);
    return leave(status, runs, sizeof runs);
}

int ed25519m4_sign_init_protected(ed25519m4_signer *signer, const ed25519m4_keypair *key,
                                  uint32_t variant, const uint8_t *context, size_t context_length,
                                  const uint8_t entropy[ENTROPY]) {
    em4_key_memory runs[2];
    take_entropy(&runs->run, runs->entropy, entropy);
    take(&runs->key, key, sizeof *key);
    runs->run.arguments[0] = (uintptr_t)signer;
    runs->run.arguments[2] = variant;
    runs->run.arguments[3] = (uintptr_t)context;
    runs->run.arguments[4] = context_length;
    return leave(RUN_TWICE(em4_sign_init_run, runs, key, 0), runs, sizeof runs);
}

void ed25519m4_sign_update(ed25519m4_signer *signer, const uint8_t *message, size_t length) {
    em4_run runs[2];
    runs->arguments[0] = (uintptr_t)signer;
    runs->arguments[1] = (uintptr_t)message;
    runs->arguments[2] = length;
    (void)RUN_TWICE(em4_sign_update_run, runs, status, 0);
}

int ed25519m4_sign_rewind(ed25519m4_signer *signer) {
    em4_run runs[2];
    runs->arguments[0] = (uintptr_t)signer;
    return RUN_TWICE(em4_sign_rewind_run, runs, status, 0);
}

int ed25519m4_sign_final(uint8_t signature[64], ed25519m4_signer *signer,
                         const ed25519m4_keypair *key) {
    em4_sign_final_memory runs[2];
    take(&runs->key, key, sizeof *key);
    runs->run.arguments[1] = (uintptr_t)signer;
    const int status = RUN_TWICE(em4_sign_final_run, runs, signature, 64);
    take(signature, runs->signature, 64);
    return leave(status, runs, sizeof runs);
}

ed25519m4_verdict ed25519m4_verify_protected(const uint8_t signature[64],
                                             const uint8_t public_key[32], const uint8_t *message,
                                             size_t length) {
    uint32_t word = ED25519M4_VERIFIED;
    for (int run = 0; run < 2; run++) {
        word = ed25519m4_verify(signature, public_key, message, length) ? 0 : word;
    }
    return (ed25519m4_verdict){word};
}

void ed25519m4_verify_init(ed25519m4_verifier *verifier, const uint8_t signature[64],
                           const uint8_t public_key[32]) {
    em4_verify_init(verifier, signature, public_key);
}

int ed25519m4_verify_init_variant(ed25519m4_verifier *verifier, const uint8_t signature[64],
                                  const uint8_t public_key[32], uint32_t variant,
                                  const uint8_t *context, size_t context_length) {
    return em4_verify_init_variant(verifier, signature, public_key, variant, context,
                                   context_length);
}

void ed25519m4_verify_update(ed25519m4_verifier *verifier, const uint8_t *message, size_t length) {
    em4_verify_update(verifier, message, length);
}

int ed25519m4_verify_final(ed25519m4_verifier *verifier) {
    return em4_verify_final(verifier);
}

int ed25519m4_verify_final_prepared(ed25519m4_verifier *verifier,
                                    const ed25519m4_prepared_key *key) {
    return em4_verify_final_prepared(verifier, key);
}

#endif

EM4_END_OF_SOURCE
