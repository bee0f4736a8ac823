#include "signing.h"

#include "../arithmetic/scalar.h"
#include "../arithmetic/words.h"
#include "../curve/fixed_base.h"
#include "../hash/hash.h"
#include "challenge.h"
#include "keypair.h"

void em4_commit_plain(em4_signing *signing) {
    em4_encode_base_multiple(signing->signature, signing->nonce);
}

void em4_respond_plain(uint32_t out[8], const uint32_t challenge[8],
                       const em4_scalar_shares *scalar, const uint32_t nonce[8],
                       const uint8_t *entropy) {
    uint32_t bare[8];
    (void)entropy;
    em4_shares_unmask(bare, scalar);
    em4_scalar_muladd(out, challenge, bare, nonce);
}

/* The caller's bytes are read once, into the hash's own block. The checksum and the hash both take
 * them from there, so they see the same bytes whatever happens to the original. */
void em4_signing_absorb_in_place(em4_signing *signing, size_t length) {
    em4_checksum_absorb(&signing->checksum, em4_sha512_next(&signing->hash), length);
    em4_sha512_absorb_in_place(&signing->hash, length);
}

static void absorb_checked(em4_signing *signing, const uint8_t *bytes, size_t length) {
    while (length) {
        const size_t taken = em4_sha512_room(&signing->hash, length);
        em4_bytes_copy(em4_sha512_next(&signing->hash), bytes, taken);
        em4_signing_absorb_in_place(signing, taken);
        bytes += taken;
        length -= taken;
    }
}

void em4_signing_absorb(em4_signing *signing, const ed25519m4_segment *pieces, size_t count) {
    EM4_ROLLED
    for (size_t i = 0; i < count; i++) {
        absorb_checked(signing, pieces[i].data, pieces[i].length);
    }
}

/* The checksum covers the domain and the message. What the hash takes before and between those is
 * whole words, so the checksum's chunks stay word-aligned in the hash's block, as
 * em4_checksum_absorb needs. The caller has started the hash. */
static void start_pass(em4_signing *signing, const em4_domain *domain, const uint32_t key[4]) {
    em4_checksum_start(&signing->checksum, key);
    if (domain) {
        em4_signing_absorb(signing, domain->parts, 2);
    }
}

/* Hashes the words that wait in signing->nonce, which is free until the first pass ends. */
EM4_OWN_FRAME static void absorb_words(em4_signing *signing) {
    uint8_t bytes[32];
    em4_words_store(bytes, signing->nonce, 8);
    em4_sha512_absorb(&signing->hash, bytes, 32);
}

/* Copies the public key from the key pair. It puts prefix ^ hedge in signing->nonce, and the key of
 * the message's checksum in signing->first_checksum. That key must be secret even if the entropy is
 * poor, and fresh if it is good. So it is the key pair's own, xored with the hedge. */
EM4_OWN_FRAME static int read_key(em4_signing *signing, const ed25519m4_keypair *key,
                                  const uint8_t *hedge) {
    em4_keypair pair;
    uint32_t *prefix = signing->nonce;
    int status = em4_keypair_open(&pair, key);
    em4_bytes_copy(signing->public_key, pair.public_key, 32);
    em4_keypair_checksum_key(signing->first_checksum, &pair);
    em4_bytes_clear(prefix, 32);
    if (hedge) {
        em4_words_load(prefix, hedge, 8);
        EM4_ROLLED
        for (int i = 0; i < 4; i++) {
            signing->first_checksum[i] ^= prefix[i];
        }
    }
    /* The hedge comes first, so that the bare prefix never appears. */
    em4_words_xor(prefix, pair.prefix_mask);
    em4_words_xor(prefix, pair.masked_prefix);
    return status;
}

/* Word i of the result is Z[i] ^ Z[i + 1] ^ Z[i + 2], with indices mod 8. That loses nothing of Z.
 * But no word of it is a word of Z, so none can uncover a word of prefix ^ Z by following it in a
 * register. */
EM4_OWN_FRAME static void spread(uint32_t out[8], const uint8_t hedge[32]) {
    uint32_t z[8];
    em4_words_load(z, hedge, 8);
    EM4_ROLLED
    for (unsigned i = 0; i < 8; i++) {
        out[i] = z[i] ^ z[(i + 1) % 8] ^ z[(i + 2) % 8];
    }
}

/* With the hedge Z, the nonce is
 *
 *     r = SHA-512("em4hedge" || domain || prefix ^ Z || spread(Z) || message) mod l.
 *
 * The prefix can be worked out from those bytes, so they are as secret as it is for every Z, even
 * one that equals it. The first word keeps them apart from those of any nonce without a hedge. */
int em4_signing_start(em4_signing *signing, const ed25519m4_keypair *key, const em4_domain *domain,
                      const uint8_t *hedge) {
    int status = read_key(signing, key, hedge);
    ed25519m4_sha512_init(&signing->hash);
    if (hedge) {
        em4_sha512_absorb(&signing->hash, (const uint8_t *)"em4hedge", 8);
    }
    start_pass(signing, domain, signing->first_checksum);
    absorb_words(signing);
    if (hedge) {
        em4_bytes_clear(signing->nonce, 32);
        em4_wipe_frames(EM4_STAGE_FRAMES); /* or Z would overwrite prefix ^ Z */
        spread(signing->nonce, hedge);
        absorb_words(signing);
    }
    return status;
}

void em4_signing_end_first_pass(em4_signing *signing) {
    em4_checksum_finish(&signing->checksum);
    em4_bytes_copy((uint8_t *)signing->first_checksum,
                   (const uint8_t *)signing->checksum.polynomial.value,
                   sizeof signing->first_checksum);
    em4_finish_scalar(signing->nonce, &signing->hash);
}

void em4_signing_start_second_pass(em4_signing *signing, const em4_domain *domain) {
    ed25519m4_sha512_init(&signing->hash);
    start_pass(signing, domain, signing->checksum.polynomial.key);
    em4_absorb_points(&signing->hash, signing->signature, signing->public_key);
}

/* The key pair is opened anew, so a wipe that interrupted the call still stops it. */
EM4_OWN_FRAME static int answer(em4_signing *signing, const uint32_t challenge[8],
                                const ed25519m4_keypair *key, em4_responder *respond,
                                const uint8_t *entropy) {
    em4_keypair pair;
    if (em4_keypair_open(&pair, key) ||
        EM4_PUBLIC(key_pair_is_another,
                   em4_bytes_differ(pair.public_key, signing->public_key, 32))) {
        return ED25519M4_ERROR_PUBLIC_KEY;
    }
    respond(signing->nonce, challenge, &pair.scalar, signing->nonce, entropy);
    em4_words_store(signing->signature + 32, signing->nonce, 8);
    return 0;
}

int em4_signing_finish(em4_signing *signing, const ed25519m4_keypair *key, em4_responder *respond,
                       const uint8_t *entropy) {
    uint32_t challenge[8];
    em4_checksum_finish(&signing->checksum);
    const uint32_t differs =
        em4_bytes_differ(signing->first_checksum, signing->checksum.polynomial.value,
                         sizeof signing->first_checksum);
    if (EM4_PUBLIC(message_has_changed, differs)) {
        return ED25519M4_ERROR_MESSAGE;
    }
    em4_finish_scalar(challenge, &signing->hash);
    return answer(signing, challenge, key, respond, entropy);
}

EM4_END_OF_SOURCE
