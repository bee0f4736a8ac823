/* The PSA core stores a key as it would export it: 32 bytes, which for an Ed25519 key pair are the
 * seed. So each use of such a key starts by deriving the pair from the seed. */

/* Some IDEs compile every file of a folder, in projects that have no PSA too. */
#if __has_include(<psa/crypto.h>)
#include "ed25519m4_psa.h"

#include "ed25519m4.h"

#ifndef ED25519M4_PSA_PROTECTED
#define ED25519M4_PSA_PROTECTED 0
#endif

/* Not tested by #if, where a word such as ON would count as 0. Here it does not compile. */
enum { PROTECTED = ED25519M4_PSA_PROTECTED };
enum { KEY_BITS = 255, KEY_BYTES = 32, SIGNATURE_BYTES = 64, DIGEST_BYTES = 64 };

#define EDWARDS PSA_ECC_FAMILY_TWISTED_EDWARDS
#define MONTGOMERY PSA_ECC_FAMILY_MONTGOMERY

/* ---- Keys and statuses ---- */

int ed25519m4_psa_owns(psa_key_type_t type, size_t bits) {
    const psa_ecc_family_t curve = PSA_KEY_TYPE_ECC_GET_FAMILY(type);
    return bits == KEY_BITS && (curve == EDWARDS || curve == MONTGOMERY);
}

/* EDWARDS for an Ed25519 key, MONTGOMERY for an X25519 key, and 0 for any other. */
static psa_ecc_family_t family_of(const psa_key_attributes_t *attributes, size_t bits) {
    const psa_key_type_t type = psa_get_key_type(attributes);
    return ed25519m4_psa_owns(type, bits) ? PSA_KEY_TYPE_ECC_GET_FAMILY(type) : 0;
}

static psa_ecc_family_t family(const psa_key_attributes_t *attributes) {
    return family_of(attributes, psa_get_key_bits(attributes));
}

static int is_pair(const psa_key_attributes_t *attributes) {
    return PSA_KEY_TYPE_IS_KEY_PAIR(psa_get_key_type(attributes));
}

static psa_status_t translate(int status) {
    switch (status) {
    case 0:
        return PSA_SUCCESS;
    case ED25519M4_ERROR_SIGNATURE:
        return PSA_ERROR_INVALID_SIGNATURE;
    case ED25519M4_ERROR_PUBLIC_KEY:
        return PSA_ERROR_INVALID_ARGUMENT;
    default: /* a fault, or a message that changed while it was signed */
        return PSA_ERROR_CORRUPTION_DETECTED;
    }
}

/* PSA wants an X25519 secret stored with the bits that RFC 7748 forces. One of them is a 1, so a
 * stored secret is never the 32 zeros that the library takes for a wiped one. */
static void force_bits(uint8_t secret[KEY_BYTES]) {
    secret[0] &= 0xf8;
    secret[31] = (secret[31] & 0x7f) | 0x40;
}

/* Whether an X25519 public key, with bit 255 clear, would make every shared secret 0. */
static int has_small_order(const uint8_t u[KEY_BYTES]) {
    /* Each row is a run of consecutive numbers, which differ only in their first byte. */
    static const struct {
        uint8_t count, first[KEY_BYTES];
    } runs[] = {
        /* 0 and 1 */
        {2, {0}},
        /* p - 1, and then 0 and 1 again, as p and p + 1 */
        {3, {0xec, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff,
             0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff,
             0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f}},
        /* the points of order 8 */
        {1, {0xe0, 0xeb, 0x7a, 0x7c, 0x3b, 0x41, 0xb8, 0xae, 0x16, 0x56, 0xe3,
             0xfa, 0xf1, 0x9f, 0xc4, 0x6a, 0xda, 0x09, 0x8d, 0xeb, 0x9c, 0x32,
             0xb1, 0xfd, 0x86, 0x62, 0x05, 0x16, 0x5f, 0x49, 0xb8, 0x00}},
        {1, {0x5f, 0x9c, 0x95, 0xbc, 0xa3, 0x50, 0x8c, 0x24, 0xb1, 0xd0, 0xb1,
             0x55, 0x9c, 0x83, 0xef, 0x5b, 0x04, 0x44, 0x5c, 0xc4, 0x58, 0x1c,
             0x8e, 0x86, 0xd8, 0x22, 0x4e, 0xdd, 0xd0, 0x9f, 0x11, 0x57}},
    };
    for (size_t i = 0; i < sizeof runs / sizeof runs[0]; i++) {
        if ((uint8_t)(u[0] - runs[i].first[0]) < runs[i].count &&
            !__builtin_memcmp(u + 1, runs[i].first + 1, KEY_BYTES - 1)) {
            return 1;
        }
    }
    return 0;
}

/* ---- The library's calls, plain or protected ---- */

typedef struct {
    uint8_t bytes[ED25519M4_ENTROPY_BYTES];
} entropy;

static psa_status_t draw(entropy *fresh) {
    return psa_generate_random(fresh->bytes, sizeof fresh->bytes);
}

static void wipe(entropy *used) {
    for (size_t i = 0; i < sizeof used->bytes; i++) {
        ((volatile uint8_t *)used->bytes)[i] = 0;
    }
}

static psa_status_t derive_pair(ed25519m4_keypair *pair, uint8_t *public_key, const uint8_t *seed) {
    if (!PROTECTED) {
        ed25519m4_keygen(pair, public_key, seed);
        return PSA_SUCCESS;
    }
    entropy fresh;
    psa_status_t status = draw(&fresh);
    if (status == PSA_SUCCESS) {
        status = translate(ed25519m4_keygen_protected(pair, public_key, seed, fresh.bytes));
    }
    wipe(&fresh);
    return status;
}

static psa_status_t start_signer(ed25519m4_signer *signer, const ed25519m4_keypair *pair,
                                 uint32_t variant) {
    if (!PROTECTED) {
        return translate(ed25519m4_sign_init(signer, pair, variant, NULL, 0));
    }
    entropy fresh;
    psa_status_t status = draw(&fresh);
    if (status == PSA_SUCCESS) {
        status =
            translate(ed25519m4_sign_init_protected(signer, pair, variant, NULL, 0, fresh.bytes));
    }
    wipe(&fresh);
    return status;
}

/* A glitch can forge a protected call's status, and the output is then zeros. No peer takes those
 * for a key or a signature, but they would pass for a shared secret. */
static int is_zeros(const uint8_t shared[KEY_BYTES]) {
    uint8_t any = 0;
    for (size_t i = 0; i < KEY_BYTES; i++) {
        any |= shared[i];
    }
    return !any;
}

static psa_status_t exchange(uint8_t *shared, const uint8_t *secret, const uint8_t *peer) {
    if (!PROTECTED) {
        return translate(ed25519m4_x25519(shared, secret, peer));
    }
    entropy fresh;
    psa_status_t status = draw(&fresh);
    if (status == PSA_SUCCESS) {
        status = translate(ed25519m4_x25519_protected(shared, secret, peer, fresh.bytes));
    }
    wipe(&fresh);
    return status == PSA_SUCCESS && is_zeros(shared) ? PSA_ERROR_CORRUPTION_DETECTED : status;
}

static psa_status_t public_key_of(uint8_t *public_key, const psa_key_attributes_t *attributes,
                                  const uint8_t *key) {
    static const uint8_t base_point[KEY_BYTES] = {9};
    if (!is_pair(attributes)) {
        __builtin_memcpy(public_key, key, KEY_BYTES);
        return PSA_SUCCESS;
    }
    if (family(attributes) == MONTGOMERY) {
        return PROTECTED ? exchange(public_key, key, base_point)
                         : translate(ed25519m4_x25519_public(public_key, key));
    }
    ed25519m4_keypair pair;
    const psa_status_t status = derive_pair(&pair, public_key, key);
    ed25519m4_wipe_keypair(&pair);
    return status;
}

/* ---- Key management ---- */

psa_status_t ed25519m4_transparent_import_key(const psa_key_attributes_t *attributes,
                                              const uint8_t *data, size_t data_length, uint8_t *key,
                                              size_t key_size, size_t *key_length, size_t *bits) {
    /* A caller may leave the size at 0, for the data to tell. */
    const size_t stated = psa_get_key_bits(attributes);
    const psa_ecc_family_t curve =
        family_of(attributes, !stated && data_length == KEY_BYTES ? KEY_BITS : stated);
    if (!curve) {
        return PSA_ERROR_NOT_SUPPORTED;
    }
    if (data_length != KEY_BYTES) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    if (key_size < KEY_BYTES) {
        return PSA_ERROR_BUFFER_TOO_SMALL;
    }
    __builtin_memcpy(key, data, KEY_BYTES);
    if (is_pair(attributes)) {
        if (curve == MONTGOMERY) {
            force_bits(key);
        }
    } else if (curve == MONTGOMERY) {
        key[31] &= 0x7f; /* RFC 7748 ignores bit 255 */
        if (has_small_order(key)) {
            return PSA_ERROR_INVALID_ARGUMENT;
        }
    } else if (ed25519m4_check_public_key(key)) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    *key_length = KEY_BYTES;
    *bits = KEY_BITS;
    return PSA_SUCCESS;
}

psa_status_t ed25519m4_transparent_generate_key(const psa_key_attributes_t *attributes,
                                                uint8_t *key, size_t key_size, size_t *key_length) {
    if (!family(attributes) || !is_pair(attributes)) {
        return PSA_ERROR_NOT_SUPPORTED;
    }
    if (key_size < KEY_BYTES) {
        return PSA_ERROR_BUFFER_TOO_SMALL;
    }
    const psa_status_t status = psa_generate_random(key, KEY_BYTES);
    if (status == PSA_SUCCESS) {
        if (family(attributes) == MONTGOMERY) {
            force_bits(key);
        }
        *key_length = KEY_BYTES;
    }
    return status;
}

psa_status_t ed25519m4_transparent_export_public_key(const psa_key_attributes_t *attributes,
                                                     const uint8_t *key, size_t key_length,
                                                     uint8_t *data, size_t data_size,
                                                     size_t *data_length) {
    if (!family(attributes)) {
        return PSA_ERROR_NOT_SUPPORTED;
    }
    if (key_length != KEY_BYTES) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    if (data_size < KEY_BYTES) {
        return PSA_ERROR_BUFFER_TOO_SMALL;
    }
    const psa_status_t status = public_key_of(data, attributes, key);
    *data_length = status == PSA_SUCCESS ? KEY_BYTES : 0;
    return status;
}

/* ---- Signatures ---- */

/* What is to be signed or verified. */
typedef struct {
    psa_algorithm_t algorithm;
    int is_hash;
    const uint8_t *data;
    size_t length;
} input;

static uint32_t variant_of(const input *what) {
    if (what->algorithm == PSA_ALG_PURE_EDDSA) {
        return ED25519M4_PLAIN;
    }
    return what->is_hash ? ED25519M4_PH_DIGEST : ED25519M4_PH;
}

static psa_status_t check_request(const psa_key_attributes_t *attributes, size_t key_length,
                                  const input *what) {
    if (!family(attributes)) {
        return PSA_ERROR_NOT_SUPPORTED;
    }
    /* Not passed on: Mbed TLS's ECDSA would compute with an X25519 secret before refusing it. */
    if (family(attributes) != EDWARDS) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    const int fits = what->algorithm == PSA_ALG_ED25519PH
                         ? !what->is_hash || what->length == DIGEST_BYTES
                         : what->algorithm == PSA_ALG_PURE_EDDSA && !what->is_hash;
    return fits && key_length == KEY_BYTES ? PSA_SUCCESS : PSA_ERROR_INVALID_ARGUMENT;
}

/* The signer wipes itself, in its final call or at its first error. */
static psa_status_t sign_with(uint8_t *signature, const ed25519m4_keypair *pair,
                              const input *what) {
    ed25519m4_signer signer;
    psa_status_t status = start_signer(&signer, pair, variant_of(what));
    if (status != PSA_SUCCESS) {
        return status;
    }
    ed25519m4_sign_update(&signer, what->data, what->length);
    if (PROTECTED || what->algorithm == PSA_ALG_PURE_EDDSA) {
        status = translate(ed25519m4_sign_rewind(&signer));
        ed25519m4_sign_update(&signer, what->data, what->length);
    }
    return status == PSA_SUCCESS ? translate(ed25519m4_sign_final(signature, &signer, pair))
                                 : status;
}

static psa_status_t sign(const psa_key_attributes_t *attributes, const uint8_t *key,
                         size_t key_length, const input *what, uint8_t *signature,
                         size_t signature_size, size_t *signature_length) {
    psa_status_t status = check_request(attributes, key_length, what);
    if (status != PSA_SUCCESS) {
        return status;
    }
    if (!is_pair(attributes)) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    if (signature_size < SIGNATURE_BYTES) {
        return PSA_ERROR_BUFFER_TOO_SMALL;
    }
    ed25519m4_keypair pair;
    uint8_t public_key[KEY_BYTES];
    status = derive_pair(&pair, public_key, key);
    if (status == PSA_SUCCESS) {
        status = sign_with(signature, &pair, what);
    }
    ed25519m4_wipe_keypair(&pair);
    *signature_length = status == PSA_SUCCESS ? SIGNATURE_BYTES : 0;
    return status;
}

/* A verifier that failed to start refuses everything, so the final call speaks for both. */
static int verify_once(ed25519m4_verifier *verifier, const uint8_t *signature,
                       const uint8_t *public_key, const input *what) {
    const int status =
        ed25519m4_verify_init_variant(verifier, signature, public_key, variant_of(what), NULL, 0);
    ed25519m4_verify_update(verifier, what->data, what->length);
    return ed25519m4_verify_final(verifier) | status;
}

static psa_status_t verify(const psa_key_attributes_t *attributes, const uint8_t *key,
                           size_t key_length, const input *what, const uint8_t *signature,
                           size_t signature_length) {
    uint8_t public_key[KEY_BYTES];
    psa_status_t status = check_request(attributes, key_length, what);
    if (status == PSA_SUCCESS) {
        status = signature_length == SIGNATURE_BYTES ? public_key_of(public_key, attributes, key)
                                                     : PSA_ERROR_INVALID_SIGNATURE;
    }
    if (status != PSA_SUCCESS) {
        return status;
    }
    ed25519m4_verifier verifiers[PROTECTED ? 2 : 1], *last = &verifiers[PROTECTED ? 1 : 0];
    int refused = verify_once(verifiers, signature, public_key, what);
    if (PROTECTED) {
        refused |= verify_once(last, signature, public_key, what);
        refused |= ed25519m4_verdict_protected(verifiers, last).word != ED25519M4_VERIFIED;
    }
    return refused ? PSA_ERROR_INVALID_SIGNATURE : PSA_SUCCESS;
}

psa_status_t ed25519m4_transparent_sign_message(const psa_key_attributes_t *attributes,
                                                const uint8_t *key, size_t key_length,
                                                psa_algorithm_t algorithm, const uint8_t *message,
                                                size_t message_length, uint8_t *signature,
                                                size_t signature_size, size_t *signature_length) {
    const input what = {algorithm, 0, message, message_length};
    return sign(attributes, key, key_length, &what, signature, signature_size, signature_length);
}

psa_status_t ed25519m4_transparent_verify_message(const psa_key_attributes_t *attributes,
                                                  const uint8_t *key, size_t key_length,
                                                  psa_algorithm_t algorithm, const uint8_t *message,
                                                  size_t message_length, const uint8_t *signature,
                                                  size_t signature_length) {
    const input what = {algorithm, 0, message, message_length};
    return verify(attributes, key, key_length, &what, signature, signature_length);
}

psa_status_t ed25519m4_transparent_sign_hash(const psa_key_attributes_t *attributes,
                                             const uint8_t *key, size_t key_length,
                                             psa_algorithm_t algorithm, const uint8_t *hash,
                                             size_t hash_length, uint8_t *signature,
                                             size_t signature_size, size_t *signature_length) {
    const input what = {algorithm, 1, hash, hash_length};
    return sign(attributes, key, key_length, &what, signature, signature_size, signature_length);
}

psa_status_t ed25519m4_transparent_verify_hash(const psa_key_attributes_t *attributes,
                                               const uint8_t *key, size_t key_length,
                                               psa_algorithm_t algorithm, const uint8_t *hash,
                                               size_t hash_length, const uint8_t *signature,
                                               size_t signature_length) {
    const input what = {algorithm, 1, hash, hash_length};
    return verify(attributes, key, key_length, &what, signature, signature_length);
}

/* ---- Key agreement ---- */

psa_status_t ed25519m4_transparent_key_agreement(const psa_key_attributes_t *attributes,
                                                 const uint8_t *key, size_t key_length,
                                                 psa_algorithm_t algorithm, const uint8_t *peer,
                                                 size_t peer_length, uint8_t *shared,
                                                 size_t shared_size, size_t *shared_length) {
    if (family(attributes) != MONTGOMERY || !PSA_ALG_IS_ECDH(algorithm)) {
        return PSA_ERROR_NOT_SUPPORTED;
    }
    if (!is_pair(attributes) || key_length != KEY_BYTES || peer_length != KEY_BYTES) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    if (shared_size < KEY_BYTES) {
        return PSA_ERROR_BUFFER_TOO_SMALL;
    }
    const psa_status_t status = exchange(shared, key, peer);
    *shared_length = status == PSA_SUCCESS ? KEY_BYTES : 0;
    return status;
}

#endif
