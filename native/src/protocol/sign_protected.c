/* Signing with the countermeasures, of a whole message or by a signer. This is the work of one run:
 * see guard.h. */
#include "../arithmetic/words.h"
#include "../curve/blinding.h"
#include "../curve/fixed_base.h"
#include "../hash/hash.h"
#include "signer.h"

static int commit(em4_signing *signing, const uint8_t *entropy, const em4_run *run) {
    em4_shares_of_bare(&signing->nonce_shares, signing->nonce);
    return em4_encode_base_multiple_protected(signing->signature, &signing->nonce_shares, entropy,
                                              run);
}

/* Puts the bytes of a message from `offset` on into a hash's block, as far as they fit, and returns
 * their number. `message` is two arguments of the run: the user's pointer, and the length. */
static size_t fill_block(ed25519m4_sha512_state *hash, const uintptr_t message[2], size_t offset) {
    const size_t taken = em4_sha512_room(hash, message[1] - offset);
    em4_guard_read(em4_sha512_next(hash), message, offset, taken);
    return taken;
}

/* ---- A whole message ---- */

/* `bytes` have just been read from the user's memory, where the signature lies `start` bytes on.
 * That number wraps if it lies before them. The guard has cleared any that it covers, so this puts
 * back what they were. */
static void uncover(uint8_t *bytes, size_t length, size_t start, const em4_sign_memory *memory) {
    if (start + 63 < length + 63) {
        for (size_t i = 0; i < 64; i++) {
            if (start + i < length) {
                bytes[start + i] = memory->covered[i];
            }
        }
    }
}

EM4_OWN_FRAME static void absorb_message(em4_signing *signing, const em4_sign_memory *memory) {
    const uintptr_t *message = &memory->run.arguments[2];
    for (size_t offset = 0, taken; offset < message[1]; offset += taken) {
        taken = fill_block(&signing->hash, message, offset);
        uncover(em4_sha512_next(&signing->hash), taken, memory->from_message - offset, memory);
        em4_signing_absorb_in_place(signing, taken);
    }
}

static const ed25519m4_keypair *fetch_key(ed25519m4_keypair *copy, const em4_sign_memory *memory) {
    em4_guard_read((uint8_t *)copy, &memory->run.arguments[1], 0, sizeof *copy);
    uncover((uint8_t *)copy, sizeof *copy, memory->from_key, memory);
    return copy;
}

/* The key pair is fetched twice, so a wipe that interrupts the call still stops it. The wipes here
 * keep one share of the key from overwriting the other on the stack. */
int em4_sign_run(em4_sign_memory *memory) {
    em4_signing signing;
    ed25519m4_keypair key;
    em4_wipe_after(&memory->run, EM4_PROTECTED_SIGN_FRAMES);
    if (!memory->run.has_entropy) {
        return ED25519M4_ERROR_ENTROPY;
    }
    int status = em4_signing_start(&signing, fetch_key(&key, memory), NULL,
                                   memory->entropy + EM4_ENTROPY_HEDGE);
    if (status) {
        return status;
    }
    em4_wipe_frames(EM4_SHARES_FRAMES);
    absorb_message(&signing, memory);
    em4_signing_end_first_pass(&signing);
    if ((status = commit(&signing, memory->entropy, &memory->run))) {
        return status;
    }
    em4_signing_start_second_pass(&signing, NULL);
    absorb_message(&signing, memory);
    em4_wipe_frames(EM4_SIGNER_FRAMES);
    status = em4_signing_finish(&signing, fetch_key(&key, memory), em4_response_in_shares,
                                memory->entropy);
    if (!status) {
        em4_bytes_copy(memory->signature, signing.signature, 64);
    }
    return status;
}

/* ---- A signer ---- */

static void update_protected(em4_signer *signer, const em4_run *run) {
    const uintptr_t *piece = &run->arguments[1];
    em4_signer_half *half = em4_own_half(signer, run);
    const int is_prehashed = em4_is_prehashed(half->variant);
    if (is_prehashed && run->is_second) {
        return;
    }
    for (size_t offset = 0, taken; offset < piece[1]; offset += taken) {
        if (is_prehashed) {
            taken = fill_block(&signer->prehash, piece, offset);
            em4_sha512_absorb_in_place(&signer->prehash, taken);
        } else {
            taken = fill_block(&half->signing.hash, piece, offset);
            em4_signing_absorb_in_place(&half->signing, taken);
        }
    }
}

static void protected_tier(em4_tier *tier) {
    tier->update = update_protected;
    tier->commit = commit;
    tier->respond = em4_response_in_shares;
}

int em4_sign_init_run(em4_key_memory *memory) {
    const uintptr_t *arguments = memory->run.arguments;
    em4_signer *signer = (em4_signer *)arguments[0];
    em4_signer_half *half = em4_own_half(signer, &memory->run);
    int status = ED25519M4_ERROR_ENTROPY;
    em4_wipe_after(&memory->run, EM4_SIGNER_FRAMES);
    if (memory->run.has_entropy) {
        em4_bytes_copy(signer->entropy, memory->entropy, sizeof signer->entropy);
        half->tier = protected_tier;
        status = em4_signer_start(signer, half, &memory->key, (uint32_t)arguments[2], &arguments[3],
                                  arguments[4], memory->entropy + EM4_ENTROPY_HEDGE);
    }
    return em4_signer_leave(signer, &memory->run, status);
}

EM4_END_OF_SOURCE
