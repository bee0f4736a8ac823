/* What an ed25519m4_signer holds between its calls.
 *
 * The guard makes two runs of each of those calls, and each run has one half of the signer. In a
 * plain signer the first half does all the work, and the second only follows it.
 */
#ifndef EM4_SIGNER_H
#define EM4_SIGNER_H

#include "signing.h"

typedef struct em4_signer em4_signer;

/* All that differs between a plain signer and a protected one. Only a program that calls the
 * protected init names the protected code, so no other program links it. */
typedef struct {
    void (*update)(em4_signer *signer, const em4_run *run);
    int (*commit)(em4_signing *signing, const uint8_t *entropy, const em4_run *run);
    em4_responder *respond;
} em4_tier;

/* Fills in a tier. A constant would do, but position-independent code must keep that in RAM. */
typedef void em4_tier_source(em4_tier *tier);

typedef struct {
    uint32_t pass; /* 0 once the half is closed */
    uint8_t variant, context_length;
    em4_tier_source *tier;
    em4_signing signing;
} em4_signer_half;

/* The halves share what would be large or slow twice. That is safe. No result depends on the
 * entropy that is kept here. And each pass gets its context and its digest afresh, so a fault in
 * either makes the checksums of the two passes differ. A fault in the first half's variant would
 * spoil both digests alike, so the second half compares that with its own. */
struct em4_signer {
    ed25519m4_sha512_state prehash; /* only the first run feeds it */
    uint8_t context[EM4_MAX_CONTEXT_BYTES + 1];
    uint8_t entropy[ED25519M4_ENTROPY_BYTES];
    em4_signer_half halves[2];
};

static inline em4_signer_half *em4_own_half(em4_signer *signer, const em4_run *run) {
    return run->is_second ? &signer->halves[1] : &signer->halves[0];
}

/* Starts the first pass of a half. It reads the context from the user's pointer at `context`. */
int em4_signer_start(em4_signer *signer, em4_signer_half *half, const ed25519m4_keypair *key,
                     uint32_t variant, const uintptr_t *context, size_t context_length,
                     const uint8_t *hedge);

/* Ends a run with this status. After an error, its half is closed and the signer will be wiped. */
int em4_signer_leave(em4_signer *signer, const em4_run *run, int status);

#endif
