/* What an ed25519m4_signer holds between its calls. */
#ifndef EM4_SIGNER_H
#define EM4_SIGNER_H

#include "guard.h"
#include "signing.h"

/* All that differs between a plain signer and a protected one. Only a program that calls the
 * protected init names the protected code, so no other program links it. */
typedef struct {
    em4_committer *commit;
    em4_responder *respond;
    size_t run_count;
    size_t frames; /* the bound for em4_wipe_frames */
} em4_tier;

/* A signer asks for its tier anew at each use, so that one fault cannot change it for both runs. A
 * constant would do as well, but position-independent code would have to keep that in RAM. */
typedef void em4_tier_source(volatile em4_tier *tier);

/* The message of ed25519m4_sign_protected, for one pass. Its bytes from `start` up to the end share
 * their place with the signature, which is cleared first, so `kept` has a copy of them. The end is
 * inverted: if a fault leaves zeros here, the pass then crashes, and signs no other message. */
typedef volatile struct {
    uintptr_t data;
    size_t length, start, inverted_end;
    uint8_t kept[64];
} em4_message_pass;

typedef struct {
    uint32_t pass; /* 0 once wiped */
    em4_tier_source *tier;
    em4_signing runs[2];
    uint32_t variant;
    size_t context_length;
    uint8_t entropy[ED25519M4_ENTROPY_BYTES];
    __extension__ union {
        __extension__ struct {
            ed25519m4_sha512_state prehash;
            uint8_t context[EM4_MAX_CONTEXT_BYTES + 1];
        };
        /* Plain Ed25519 starts that hash, and needs no more of those. ed25519m4_sign_protected has
         * no stack to spare, and keeps its inputs here. */
        __extension__ struct {
            uint8_t started_prehash[offsetof(ed25519m4_sha512_state, block)];
            em4_message_pass message[2];
            ed25519m4_keypair key;
        };
    };
} em4_signer;

static inline em4_signer *em4_signer_state(ed25519m4_signer *signer) {
    return (em4_signer *)(void *)signer;
}

/* What a signer keeps of its init call, for the second pass. em4_signer_init gets the variant and
 * the context twice: here, and in arguments of their own, which the first pass uses. If a fault
 * changes either copy, the two passes' checksums differ. */
typedef volatile struct {
    uint32_t variant;
    const uint8_t *context;
    size_t context_length;
    em4_tier_source *tier;
    const uint8_t *entropy; /* null for a plain signer */
} em4_signer_setup;

/* It leaves the entropy and all after it as they were, but for what it fills. */
int em4_signer_init(ed25519m4_signer *signer, const ed25519m4_keypair *key, uint32_t variant,
                    const uint8_t *context, size_t context_length, em4_signer_setup *setup);

/* ed25519m4_sign_final, between the clearing of the signature and the close of the guard. It wipes
 * the signer, and the `spare` of em4_keep_key. A plain signer has one run, which the guard compares
 * with itself. */
void em4_signer_release(uint8_t *signature, ed25519m4_signer *signer, const ed25519m4_keypair *key,
                        ed25519m4_keypair *spare, em4_guard *guard);

#endif
