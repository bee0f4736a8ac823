/* Making and renewing a key pair in shares, in the two runs that guard.h describes. */
#include "../arithmetic/words.h"
#include "../curve/blinding.h"
#include "../curve/conversions.h"
#include "../curve/fixed_base.h"
#include "../em4_tables.h"
#include "guard.h"
#include "keeping.h"
#include "keypair.h"

/* em4_expand_seed, with no secret ever bare. The digest's masks become the key pair's. */
EM4_OWN_FRAME static void expand_in_shares(em4_keypair *pair, em4_kept_secret *seed, uint8_t form) {
    const uint8_t *entropy = seed->entropy;
    em4_xor_shares hidden_seed, digest[2];
    uint32_t helpers[10];
    em4_recall_secret(&hidden_seed, seed, EM4_ENTROPY_HEDGE, form);
    em4_bytes_clear(pair, sizeof *pair);
    em4_words_load(helpers, entropy + EM4_ENTROPY_HELPERS, 10);
    em4_words_load(digest[0].mask, entropy + EM4_ENTROPY_SHARE, 8);
    em4_words_load(digest[1].mask, entropy + EM4_ENTROPY_HEDGE, 8);
    em4_words_load(pair->prefix_mask, entropy + EM4_ENTROPY_HEDGE, 8);
    em4_wipe_registers();
    em4_sha512_masked(digest, &hidden_seed, helpers, em4_sha512_initial, em4_sha512_rounds);
    em4_bytes_copy((uint8_t *)pair->masked_prefix, (const uint8_t *)digest[1].masked, 32);
    em4_clamp_into_shares(&pair->scalar, digest[0].masked, entropy);
}

typedef volatile struct {
    em4_guard key, public_key;
    void *outputs[2]; /* the first run's copies of their addresses */
    struct {
        const uint8_t *seed, *entropy;
    } runs[2];
} keygen_guard;

EM4_OWN_FRAME static void generate(keygen_guard *guard) {
    em4_keypair first, second;
    em4_kept_secret kept[2];
    if (!guard->runs[0].entropy) {
        em4_guard_refuse(&guard->key, guard->outputs[0], sizeof first, ED25519M4_ERROR_ENTROPY);
        em4_guard_refuse(&guard->public_key, guard->outputs[1], 32, ED25519M4_ERROR_ENTROPY);
        return;
    }
    em4_keep_secret(&kept[0], guard->runs[0].seed, guard->runs[0].entropy, EM4_ENTROPY_HEDGE,
                    EM4_AS_IT_IS);
    em4_keep_secret(&kept[1], guard->runs[1].seed, guard->runs[1].entropy, EM4_ENTROPY_HEDGE,
                    EM4_INVERTED);
    em4_guard_blank(&guard->key);
    em4_guard_blank(&guard->public_key);
    guard->key.second = &second;
    guard->public_key.second = second.public_key;
    expand_in_shares(&first, &kept[0], EM4_AS_IT_IS);
    em4_mark_unset(first.public_key);
    em4_wipe_frames(EM4_SHARES_FRAMES);
    expand_in_shares(&second, &kept[1], EM4_INVERTED);
    em4_wipe_frames(EM4_SHARES_FRAMES);
    em4_encode_base_multiple_protected(first.public_key, second.public_key, &first.scalar,
                                       &second.scalar, kept[0].entropy);
    em4_keypair_seal(&first);
    em4_keypair_seal(&second);
    em4_guard_release(&guard->key, guard->outputs[0], &first, sizeof first);
    if (em4_guard_status(&guard->key)) {
        em4_guard_refuse(&guard->public_key, guard->outputs[1], 32, ED25519M4_ERROR_FAULT);
    } else {
        em4_guard_release(&guard->public_key, guard->outputs[1], first.public_key, 32);
    }
}

EM4_BY_NAME int ed25519m4_keygen_protected(ed25519m4_keypair *key, uint8_t public_key[32],
                               const uint8_t seed[32],
                               const uint8_t entropy[ED25519M4_ENTROPY_BYTES]) {
    EM4_FORGET_REGISTERS();
    keygen_guard guard;
    keygen_guard *volatile to_close = &guard;
    EM4_FORGET_REGISTERS(); /* so the compiler finds that address anew for `to_work` */
    em4_guard_start(&guard.key, key, sizeof *key);
    em4_guard_start(&guard.public_key, public_key, 32);
    guard.runs[0].seed = seed;
    guard.runs[0].entropy = entropy;
    EM4_GAP();
    guard.outputs[0] = key;
    guard.outputs[1] = public_key;
    guard.runs[1].seed = seed;
    guard.runs[1].entropy = entropy;
    keygen_guard *volatile to_work = &guard;
    EM4_GAP();
    generate(to_work);
    em4_wipe_frames(EM4_PROTECTED_FRAMES);
    /* Both outputs stand, or neither. */
    if (em4_guard_close(&to_close->public_key) && guard.key.status != ED25519M4_ERROR_ENTROPY) {
        guard.key.status = ED25519M4_ERROR_FAULT;
    }
    return em4_guard_close(&to_close->key);
}

/* Gives the pair fresh shares, and seals it. The prefix's new mask joins its old one, which poor
 * entropy must not take away: see em4_keypair_mask_with_hash. */
EM4_OWN_FRAME static void remask(em4_keypair *pair, const uint8_t *entropy) {
    uint32_t fresh[8];
    em4_shares_refresh(&pair->scalar, entropy);
    em4_words_load(fresh, entropy + EM4_ENTROPY_HEDGE, 8);
    em4_words_xor(pair->masked_prefix, fresh);
    em4_words_xor(pair->prefix_mask, fresh);
    em4_keypair_seal(pair);
}

EM4_OWN_FRAME static int refreshed(em4_keypair *pair, const ed25519m4_keypair *key,
                                   const uint8_t *entropy) {
    int status = em4_keypair_open(pair, key);
    if (!status) {
        remask(pair, entropy);
    }
    return status;
}

/* With one run, a fault in the shares would be sealed in with them. A key pair with a wrong scalar
 * must never sign: a message would get the same nonce as before, and that reveals the key. */
EM4_OWN_FRAME static void refresh(ed25519m4_keypair *key, const uint8_t *entropy,
                                  em4_guard *guard) {
    em4_keypair first, second;
    guard->second = &second;
    guard->status = EM4_BLANKED; /* the old key pair is a right result too, so it may stay */
    if (!entropy) {
        guard->status = ED25519M4_ERROR_ENTROPY;
    } else if (refreshed(&first, key, entropy) || refreshed(&second, guard->output, entropy)) {
        guard->status = ED25519M4_ERROR_PUBLIC_KEY;
    } else {
        em4_guard_release(guard, key, &first, sizeof *key);
    }
}

EM4_BY_NAME int ed25519m4_refresh_keypair(ed25519m4_keypair *key,
                              const uint8_t entropy[ED25519M4_ENTROPY_BYTES]) {
    EM4_FORGET_REGISTERS();
    em4_guard guard;
    em4_guard_start(&guard, key, sizeof *key);
    EM4_GAP();
    refresh(key, entropy, &guard);
    em4_wipe_frames(EM4_SIGN_FRAMES);
    return em4_guard_status(&guard);
}

EM4_END_OF_SOURCE
