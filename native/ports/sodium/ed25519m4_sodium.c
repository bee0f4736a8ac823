#include "ed25519m4_sodium.h"

enum { SEED_BYTES = 32, SIGNATURE_BYTES = 64 };

static int result(int status) {
    return status ? -1 : 0;
}

/* Lengths have 64 bits, and a size_t may have 32. Cutting one would sign part of a message. */
static int fits(unsigned long long length) {
    return length <= SIZE_MAX - SIGNATURE_BYTES;
}

static void report(unsigned long long *length, int status, unsigned long long value) {
    if (length) {
        *length = status ? 0 : value;
    }
}

/* Copies secrets too: no more than a byte of them is left in a register. The two may overlap. */
static void move(volatile uint8_t *to, const uint8_t *from, size_t length) {
    const int downwards = (uintptr_t)to > (uintptr_t)from;
    for (size_t i = 0; i < length; i++) {
        const size_t at = downwards ? length - 1 - i : i;
        to[at] = from[at];
    }
}

static void clear(volatile uint8_t *bytes, size_t length) {
    for (size_t i = 0; i < length; i++) {
        bytes[i] = 0;
    }
}

/* ---- Keys ---- */

/* If the key's halves disagree, the pair is left wiped, and so signs nothing. */
static void open_key(ed25519m4_keypair *pair, const uint8_t *secret_key) {
    uint8_t public_key[32], difference = 0;
    ed25519m4_keygen(pair, public_key, secret_key);
    for (size_t i = 0; i < sizeof public_key; i++) {
        difference |= public_key[i] ^ secret_key[SEED_BYTES + i];
    }
    if (difference) {
        ed25519m4_wipe_keypair(pair);
    }
}

int ed25519m4_sodium_seed_keypair(uint8_t *public_key, uint8_t *secret_key, const uint8_t *seed) {
    ed25519m4_keypair pair;
    move(secret_key, seed, SEED_BYTES);
    ed25519m4_keygen(&pair, secret_key + SEED_BYTES, secret_key);
    ed25519m4_wipe_keypair(&pair);
    return ed25519m4_sodium_sk_to_pk(public_key, secret_key);
}

int ed25519m4_sodium_sk_to_seed(uint8_t *seed, const uint8_t *secret_key) {
    move(seed, secret_key, SEED_BYTES);
    return 0;
}

int ed25519m4_sodium_sk_to_pk(uint8_t *public_key, const uint8_t *secret_key) {
    move(public_key, secret_key + SEED_BYTES, 32);
    return 0;
}

/* Like libsodium's, this reads only the seed. */
int ed25519m4_sodium_sk_to_curve25519(uint8_t *x25519_secret, const uint8_t *secret_key) {
    uint8_t digest[64];
    ed25519m4_sha512(digest, secret_key, SEED_BYTES);
    digest[0] &= 0xf8;
    digest[31] = (digest[31] & 0x7f) | 0x40;
    move(x25519_secret, digest, 32);
    clear(digest, sizeof digest);
    return 0;
}

int ed25519m4_sodium_pk_to_curve25519(uint8_t *x25519_public_key, const uint8_t *public_key) {
    return result(ed25519m4_public_key_to_x25519(x25519_public_key, public_key));
}

/* ---- Signatures ---- */

int ed25519m4_sodium_detached(uint8_t *signature, unsigned long long *signature_length,
                              const uint8_t *message, unsigned long long length,
                              const uint8_t *secret_key) {
    int status = -1;
    if (fits(length)) {
        ed25519m4_keypair pair;
        open_key(&pair, secret_key);
        status = ed25519m4_sign(signature, &pair, message, (size_t)length);
        ed25519m4_wipe_keypair(&pair);
    } else {
        clear(signature, SIGNATURE_BYTES);
    }
    report(signature_length, status, SIGNATURE_BYTES);
    return result(status);
}

int ed25519m4_sodium_verify_detached(const uint8_t *signature, const uint8_t *message,
                                     unsigned long long length, const uint8_t *public_key) {
    return fits(length) ? result(ed25519m4_verify(signature, public_key, message, (size_t)length))
                        : -1;
}

/* After a failure the message still follows, behind a signature of zeros. */
int ed25519m4_sodium_sign(uint8_t *signed_message, unsigned long long *signed_length,
                          const uint8_t *message, unsigned long long length,
                          const uint8_t *secret_key) {
    uint8_t *body = signed_message + SIGNATURE_BYTES;
    if (fits(length)) {
        move(body, message, (size_t)length);
    }
    const int status = ed25519m4_sodium_detached(signed_message, NULL, body, length, secret_key);
    report(signed_length, status, SIGNATURE_BYTES + length);
    return status;
}

int ed25519m4_sodium_open(uint8_t *message, unsigned long long *length,
                          const uint8_t *signed_message, unsigned long long signed_length,
                          const uint8_t *public_key) {
    const unsigned long long body_length = signed_length - SIGNATURE_BYTES;
    int status = -1;
    if (signed_length >= SIGNATURE_BYTES && fits(body_length)) {
        const uint8_t *body = signed_message + SIGNATURE_BYTES;
        status = ed25519m4_sodium_verify_detached(signed_message, body, body_length, public_key);
        if (message && status) {
            clear(message, (size_t)body_length);
        } else if (message) {
            move(message, body, (size_t)body_length);
        }
    }
    report(length, status, body_length);
    return status;
}

/* ---- A message in pieces ---- */

/* libsodium's update never fails, so its callers do not look at the result. After a refused piece
 * the final call must fail too. This bit of the state's length, which no message reaches, says so.
 */
#define LACKS_A_PIECE ((uint64_t)1 << 63)

/* Returns 0 if the digest is that of the whole message. */
static int finish(uint8_t digest[64], ed25519m4_sha512_state *state) {
    const int status = state->length & LACKS_A_PIECE ? -1 : 0;
    ed25519m4_sha512_final(digest, state);
    return status;
}

int ed25519m4_sodium_init(ed25519m4_sha512_state *state) {
    ed25519m4_sha512_init(state);
    return 0;
}

int ed25519m4_sodium_update(ed25519m4_sha512_state *state, const uint8_t *message,
                            unsigned long long length) {
    if (!fits(length)) {
        state->length |= LACKS_A_PIECE;
        return -1;
    }
    ed25519m4_sha512_update(state, message, (size_t)length);
    return 0;
}

int ed25519m4_sodium_final_create(ed25519m4_sha512_state *state, uint8_t *signature,
                                  unsigned long long *signature_length, const uint8_t *secret_key) {
    uint8_t digest[64];
    ed25519m4_keypair pair;
    if (finish(digest, state)) {
        ed25519m4_wipe_keypair(&pair); /* which then signs nothing */
    } else {
        open_key(&pair, secret_key);
    }
    const int status = ed25519m4_sign_ph(signature, &pair, digest, NULL, 0);
    ed25519m4_wipe_keypair(&pair);
    report(signature_length, status, SIGNATURE_BYTES);
    return result(status);
}

int ed25519m4_sodium_final_verify(ed25519m4_sha512_state *state, const uint8_t *signature,
                                  const uint8_t *public_key) {
    uint8_t digest[64];
    return result(finish(digest, state) ||
                  ed25519m4_verify_ph(signature, public_key, digest, NULL, 0));
}

/* ---- X25519 ---- */

/* X25519 sets bit 254 of every secret. Setting it early changes no result, and lets through the
 * secret of 32 zeros, which libsodium accepts and the library takes for a wiped one. */
static void copy_secret(uint8_t copy[32], const uint8_t *secret) {
    move(copy, secret, 32);
    copy[31] |= 0x40;
}

int ed25519m4_sodium_scalarmult(uint8_t *shared, const uint8_t *secret, const uint8_t *peer) {
    uint8_t copy[32];
    copy_secret(copy, secret);
    const int status = ed25519m4_x25519(shared, copy, peer);
    clear(copy, sizeof copy);
    return result(status);
}

int ed25519m4_sodium_scalarmult_base(uint8_t *public_key, const uint8_t *secret) {
    uint8_t copy[32];
    copy_secret(copy, secret);
    const int status = ed25519m4_x25519_public(public_key, copy);
    clear(copy, sizeof copy);
    return result(status);
}

/* ---- Scalars ---- */

static const uint8_t zero[32], one[32] = {1};

/* Returns 1 if the 32 bytes are those of `small`, which is 0 or 1. It takes constant time. */
static int is_number(const uint8_t bytes[32], uint8_t small) {
    uint32_t difference = bytes[0] ^ small;
    for (size_t i = 1; i < 32; i++) {
        difference |= bytes[i];
    }
    return (int)((difference - 1) >> 31);
}

/* libsodium drops the carry out of 256 bits, which only scalars that are not reduced can have. */
void ed25519m4_sodium_scalar_add(uint8_t *sum, const uint8_t *a, const uint8_t *b) {
    uint8_t wrapped[32];
    uint32_t column = 0;
    for (size_t i = 0; i < sizeof wrapped; i++) {
        column = (column >> 8) + a[i] + b[i];
        ((volatile uint8_t *)wrapped)[i] = (uint8_t)column;
    }
    ed25519m4_scalar_add(sum, wrapped, zero);
    clear(wrapped, sizeof wrapped);
}

void ed25519m4_sodium_scalar_sub(uint8_t *difference, const uint8_t *a, const uint8_t *b) {
    uint8_t negative[32];
    ed25519m4_sodium_scalar_negate(negative, b);
    ed25519m4_sodium_scalar_add(difference, a, negative);
    clear(negative, sizeof negative);
}

void ed25519m4_sodium_scalar_negate(uint8_t *negative, const uint8_t *a) {
    ed25519m4_scalar_sub(negative, zero, a);
}

void ed25519m4_sodium_scalar_complement(uint8_t *complement, const uint8_t *a) {
    ed25519m4_scalar_sub(complement, one, a);
}

/* libsodium refuses only 32 zeros. Any other multiple of l gives 0, and success. */
int ed25519m4_sodium_scalar_invert(uint8_t *inverse, const uint8_t *a) {
    const int is_zero = is_number(a, 0);
    return result(ed25519m4_scalar_invert(inverse, a)) & -is_zero;
}

int ed25519m4_sodium_scalar_is_canonical(const uint8_t *a) {
    return !ed25519m4_scalar_check_canonical(a);
}

/* libsodium ignores a scalar's top bit in a multiplication. */
static void copy_factor(uint8_t copy[32], const uint8_t *a, int clamps) {
    move(copy, a, 32);
    copy[31] &= 0x7f;
    if (clamps) {
        copy[0] &= 0xf8;
        copy[31] |= 0x40;
    }
}

/* ---- Points ----
 * A call that fails leaves a point that every later call refuses. */

static void clear_opaque(volatile uint32_t words[32]) {
    for (size_t i = 0; i < 32; i++) {
        words[i] = 0;
    }
}

/* Encodes the point, or gives zeros after an error, and wipes it. */
static int give_point(uint8_t *encoding, ed25519m4_point *point, int status) {
    status |= ed25519m4_point_encode(encoding, point);
    clear_opaque(point->opaque);
    return result(status);
}

/* For a sum, libsodium also takes the encodings that are not canonical: a y from p up, and a sign
 * for an x of 0. No honest point has one, so the time may show that. */
static int decode_laxly(ed25519m4_point *point, const uint8_t *encoding) {
    if (!ed25519m4_point_decode_any(point, encoding)) {
        return 0;
    }
    uint8_t mended[32], ones = encoding[31] | 0x80;
    move(mended, encoding, 32);
    for (size_t i = 1; i < 31; i++) {
        ones &= encoding[i];
    }
    if (ones == 0xff && encoding[0] >= 0xed) { /* p is ed ff .. ff 7f */
        clear(mended, 32);
        mended[0] = encoding[0] - 0xed;
        mended[31] = encoding[31] & 0x80;
    }
    if (!ed25519m4_point_decode_any(point, mended)) {
        return 0;
    }
    mended[31] &= 0x7f;
    return ed25519m4_point_decode_any(point, mended);
}

typedef int point_operation(ed25519m4_point *, const ed25519m4_point *, const ed25519m4_point *);

static int combine_points(point_operation *operation, uint8_t *encoding, const uint8_t *p,
                          const uint8_t *q) {
    ed25519m4_point first, second;
    int status = decode_laxly(&first, p) | decode_laxly(&second, q);
    status |= operation(&first, &first, &second);
    clear_opaque(second.opaque);
    return give_point(encoding, &first, status);
}

int ed25519m4_sodium_point_add(uint8_t *sum, const uint8_t *p, const uint8_t *q) {
    return combine_points(ed25519m4_point_add, sum, p, q);
}

int ed25519m4_sodium_point_sub(uint8_t *difference, const uint8_t *p, const uint8_t *q) {
    return combine_points(ed25519m4_point_sub, difference, p, q);
}

int ed25519m4_sodium_point_is_valid(const uint8_t *p) {
    ed25519m4_point point;
    const int status = ed25519m4_point_decode(&point, p);
    clear_opaque(point.opaque);
    return !status;
}

/* libsodium refuses a scalar of zeros, even one that it clamps, and the identity for a product. */
static int give_product(uint8_t *product, ed25519m4_point *point, const uint8_t *a, int status) {
    const int is_wiped = is_number(a, 0);
    status = give_point(product, point, status);
    if (status | is_wiped | is_number(product, 1)) {
        clear(product, 32);
        return -1;
    }
    return 0;
}

static int multiply_point(uint8_t *product, const uint8_t *a, const uint8_t *p, int clamps) {
    ed25519m4_point point;
    uint8_t factor[32];
    copy_factor(factor, a, clamps);
    int status = ed25519m4_point_decode(&point, p);
    status |= ed25519m4_point_mul(&point, factor, &point);
    clear(factor, sizeof factor);
    return give_product(product, &point, a, status);
}

int ed25519m4_sodium_point_mul(uint8_t *product, const uint8_t *a, const uint8_t *p) {
    return multiply_point(product, a, p, 1);
}

int ed25519m4_sodium_point_mul_noclamp(uint8_t *product, const uint8_t *a, const uint8_t *p) {
    return multiply_point(product, a, p, 0);
}

static int multiply_base(uint8_t *product, const uint8_t *a, int clamps) {
    ed25519m4_point point;
    uint8_t factor[32];
    copy_factor(factor, a, clamps);
    ed25519m4_point_mul_base(&point, factor);
    clear(factor, sizeof factor);
    return give_product(product, &point, a, 0);
}

int ed25519m4_sodium_point_mul_base(uint8_t *product, const uint8_t *a) {
    return multiply_base(product, a, 1);
}

int ed25519m4_sodium_point_mul_base_noclamp(uint8_t *product, const uint8_t *a) {
    return multiply_base(product, a, 0);
}

/* ---- ristretto255 ---- */

static int give_element(uint8_t *encoding, ed25519m4_ristretto *element, int status) {
    status |= ed25519m4_ristretto_encode(encoding, element);
    clear_opaque(element->opaque);
    return result(status);
}

int ed25519m4_sodium_ristretto_is_valid(const uint8_t *p) {
    ed25519m4_ristretto element;
    const int status = ed25519m4_ristretto_decode_any(&element, p);
    clear_opaque(element.opaque);
    return !status;
}

int ed25519m4_sodium_ristretto_from_hash(uint8_t *p, const uint8_t *hash) {
    ed25519m4_ristretto element;
    ed25519m4_ristretto_from_uniform(&element, hash);
    return give_element(p, &element, 0);
}

typedef int element_operation(ed25519m4_ristretto *, const ed25519m4_ristretto *,
                              const ed25519m4_ristretto *);

static int combine_elements(element_operation *operation, uint8_t *encoding, const uint8_t *p,
                            const uint8_t *q) {
    ed25519m4_ristretto first, second;
    int status = ed25519m4_ristretto_decode_any(&first, p);
    status |= ed25519m4_ristretto_decode_any(&second, q);
    status |= operation(&first, &first, &second);
    clear_opaque(second.opaque);
    return give_element(encoding, &first, status);
}

int ed25519m4_sodium_ristretto_add(uint8_t *sum, const uint8_t *p, const uint8_t *q) {
    return combine_elements(ed25519m4_ristretto_add, sum, p, q);
}

int ed25519m4_sodium_ristretto_sub(uint8_t *difference, const uint8_t *p, const uint8_t *q) {
    return combine_elements(ed25519m4_ristretto_sub, difference, p, q);
}

/* Both refuse the identity for a product. Its encoding is zeros, as the output of an error is. */
int ed25519m4_sodium_ristretto_mul(uint8_t *product, const uint8_t *a, const uint8_t *p) {
    ed25519m4_ristretto element;
    uint8_t factor[32];
    copy_factor(factor, a, 0);
    int status = ed25519m4_ristretto_decode_any(&element, p);
    status |= ed25519m4_ristretto_mul(&element, factor, &element);
    clear(factor, sizeof factor);
    give_element(product, &element, status);
    return -is_number(product, 0);
}

int ed25519m4_sodium_ristretto_mul_base(uint8_t *product, const uint8_t *a) {
    ed25519m4_ristretto element;
    uint8_t factor[32];
    copy_factor(factor, a, 0);
    ed25519m4_ristretto_mul_base(&element, factor);
    clear(factor, sizeof factor);
    give_element(product, &element, 0);
    return -is_number(product, 0);
}

/* ---- Random values ---- */

void ed25519m4_sodium_draw_scalar(uint8_t *a, ed25519m4_sodium_source *source) {
    uint8_t wide[64];
    do {
        source(wide, sizeof wide);
        ed25519m4_scalar_reduce(a, wide);
    } while (is_number(a, 0));
    clear(wide, sizeof wide);
}

/* Half of all strings encode a point. Eight times that has order l, unless it is the identity, and
 * nobody knows its logarithm. */
void ed25519m4_sodium_draw_point(uint8_t *p, ed25519m4_sodium_source *source) {
    int status;
    do {
        ed25519m4_point point;
        source(p, 32);
        status = ed25519m4_point_decode_any(&point, p);
        for (int i = 0; i < 3; i++) {
            status |= ed25519m4_point_add(&point, &point, &point);
        }
        status = give_point(p, &point, status);
    } while (status || is_number(p, 1));
}

void ed25519m4_sodium_draw_ristretto(uint8_t *p, ed25519m4_sodium_source *source) {
    uint8_t wide[64];
    source(wide, sizeof wide);
    ed25519m4_sodium_ristretto_from_hash(p, wide);
    clear(wide, sizeof wide);
}
