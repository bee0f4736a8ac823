/* The guard stands between the user and every call that handles secrets. On Arm it is assembly, so
 * no compiler can merge, move or drop what it does. docs/glitches.md has the argument.
 *
 * A plain call hands its work to em4_guard, which wipes what that work left behind.
 *
 * A protected call is itself part of the guard, in guarded_calls.S. It copies its arguments and
 * inputs twice, clears the output, and calls one function of this header on each copy. Those two
 * calls are its "runs". It writes the output only if their results agree. So a run is plain C that
 * need not defend itself: if a fault spoils it, the other run disagrees.
 */
#ifndef EM4_GUARD_H
#define EM4_GUARD_H

#include "../ed25519m4.h"
#include "../em4_compiler.h"
#include "guard_numbers.h"

typedef int em4_work(void *output, const void *input, const void *more);

/* Returns work(output, input, more), after em4_wipe_stack(bytes). */
int em4_guard_and_wipe(void *output, const void *input, const void *more, em4_work *work,
                       size_t bytes);

/* `frames` is one of the bounds in em4_compiler.h. */
static inline int em4_guard(em4_work *work, size_t frames, void *output, const void *input,
                            const void *more) {
    return em4_guard_and_wipe(output, input, more, work, EM4_WITH_KERNELS(frames));
}

/* A scalar multiplication is slow. So where it is all assembly, only the first run does it, and
 * leaves this. The second run trusts none of it, and checks it against its own scalar. */
typedef struct {
    __extension__ union {
        em4_point comb;
        em4_ladder_result ladder;
    };
    __extension__ union {
        em4_point_slot point; /* the product in affine form */
        struct {
            em4_fe quotient, witness; /* see exchange_protected.c */
        } exchange;
    };
    uint32_t tally;
} em4_evidence;

/* The start of each run's memory. guarded_calls.S has the layouts of the structs that follow. */
typedef struct {
    /* As the user passed them. A run never loads a pointer to the user's public bytes from here,
     * so a fault cannot leave one in a register through which the run then writes. */
    uintptr_t arguments[6];
    em4_evidence *evidence;
    uint32_t is_second;
    uint32_t has_entropy; /* if not, the copies of the entropy and of a secret are missing */
    size_t frames;        /* the run sets it, through em4_wipe_after */
    int status;           /* what the run returned */
} em4_run;

#ifdef __arm__
EM4_STATIC_ASSERT(offsetof(em4_run, evidence) == EM4_RUN_EVIDENCE &&
                  offsetof(em4_run, is_second) == EM4_RUN_IS_SECOND &&
                  offsetof(em4_run, has_entropy) == EM4_RUN_HAS_ENTROPY &&
                  offsetof(em4_run, frames) == EM4_RUN_FRAMES &&
                  offsetof(em4_run, status) == EM4_RUN_STATUS && sizeof(em4_run) == EM4_RUN_BYTES &&
                  sizeof(em4_evidence) == EM4_EVIDENCE_BYTES);
#endif
EM4_STATIC_ASSERT(-EM4_FAULT == ED25519M4_ERROR_FAULT &&
                  -EM4_LAST_ERROR == ED25519M4_ERROR_ENTROPY && EM4_VERIFIED == ED25519M4_VERIFIED);

/* Tells the guard how deep this run's frames go. */
static inline void em4_wipe_after(em4_run *run, size_t frames) {
    run->frames = EM4_WITH_KERNELS(frames);
}

/* Copies bytes from `offset` on, of the buffer that one of a run's arguments points to. */
void em4_guard_read(uint8_t *to, const uintptr_t *argument, size_t offset, size_t length);

/* Each run returns 0 or an error. Only after 0 does its last member hold a result.
 * A "masked" input is a secret that the guard has xored with 32 bytes of the entropy. */

typedef struct {
    em4_run run;
    uint8_t entropy[ED25519M4_ENTROPY_BYTES], masked_seed[32];
    ed25519m4_keypair key;
} em4_keygen_memory;
int em4_keygen_run(em4_keygen_memory *memory);

typedef struct {
    em4_run run;
    uint8_t entropy[ED25519M4_ENTROPY_BYTES];
    ed25519m4_keypair key;
} em4_key_memory;
int em4_refresh_run(em4_key_memory *memory); /* the key is both its input and its result */

typedef struct {
    em4_run run;
    uint8_t entropy[ED25519M4_ENTROPY_BYTES], masked_secret[32], peer[32];
    em4_xor_shares shared;
} em4_exchange_memory;
int em4_exchange_run(em4_exchange_memory *memory);

typedef struct {
    em4_run run;
    uint8_t entropy[ED25519M4_ENTROPY_BYTES];
    /* The run reads the key pair and the message as it needs them. The signature may overlap
     * either, and is cleared first. So these are its distances from them, and the bytes that it
     * held. */
    uintptr_t from_key, from_message;
    uint8_t covered[64];
    uint8_t signature[64];
} em4_sign_memory;
int em4_sign_run(em4_sign_memory *memory);

/* The calls of a signer. Each run has one half of it: see signer.h. */
int em4_sign_init_run(em4_key_memory *memory);
int em4_sign_update_run(em4_run *run);
int em4_sign_rewind_run(em4_run *run);

typedef struct {
    em4_run run;
    ed25519m4_keypair key;
    uint8_t signature[64];
} em4_sign_final_memory;
int em4_sign_final_run(em4_sign_final_memory *memory);

/* The work of a verifier's calls, which runs once. The guard only makes its return safe. */
void em4_verify_init(ed25519m4_verifier *verifier, const uint8_t signature[64],
                     const uint8_t public_key[32]);
int em4_verify_init_variant(ed25519m4_verifier *verifier, const uint8_t signature[64],
                            const uint8_t public_key[32], uint32_t variant, const uint8_t *context,
                            size_t context_length);
void em4_verify_update(ed25519m4_verifier *verifier, const uint8_t *message, size_t length);
int em4_verify_final(ed25519m4_verifier *verifier);
int em4_verify_final_prepared(ed25519m4_verifier *verifier, const ed25519m4_prepared_key *key);

void em4_fill_free_registers(void); /* for guard.S alone */

#endif
