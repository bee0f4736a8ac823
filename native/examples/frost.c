/* FROST(Ed25519, SHA-512) of RFC 9591: two of three devices make one Ed25519 signature. It is the
 * protocol of docs/prototyping.md, with the same names, and runs on the inputs of the RFC's test
 * vector. All the parties share this one program, where a product sends their messages. */
#include "board.h"
#include "ed25519m4_group.h"

#define SIGNERS 2
#define CONTEXT "FROST-ED25519-SHA512-v1"

/* What a signer sends in round one. The list of them is hashed as it lies in memory, and must be in
 * the order of the identifiers. */
typedef struct {
    uint8_t identifier[32], hiding[32], binding[32];
} commitment;

/* Secret, and good for one signature: a second would reveal the share. */
typedef struct {
    uint8_t hiding[32], binding[32];
} nonces;

/* What the signers and the coordinator each derive from the commitments and the message. */
typedef struct {
    uint8_t binding_factors[SIGNERS][32], group_commitment[32], challenge[32];
} session;

static void wipe(volatile void *secret, size_t length) {
    while (length--) {
        ((volatile uint8_t *)secret)[length] = 0;
    }
}

static int is_same(const void *a, const void *b, size_t length) {
    uint8_t difference = 0;
    while (length--) {
        difference |= ((const uint8_t *)a)[length] ^ ((const uint8_t *)b)[length];
    }
    return !difference;
}

#define START(state, label) start(state, CONTEXT label, sizeof CONTEXT label - 1)

static void start(ed25519m4_sha512_state *state, const void *data, size_t length) {
    ed25519m4_sha512_init(state);
    ed25519m4_sha512_update(state, data, length);
}

static void finish_as_scalar(uint8_t scalar[32], ed25519m4_sha512_state *state) {
    uint8_t digest[64];
    ed25519m4_sha512_final(digest, state);
    ed25519m4_scalar_reduce(scalar, digest);
    wipe(digest, sizeof digest);
}

static int make_nonce(uint8_t nonce[32], uint8_t committed[32], const uint8_t share[32],
                      const uint8_t random[32]) {
    ed25519m4_sha512_state state;
    ed25519m4_point point;
    START(&state, "nonce");
    ed25519m4_sha512_update(&state, random, 32);
    ed25519m4_sha512_update(&state, share, 32);
    finish_as_scalar(nonce, &state);
    ed25519m4_point_mul_base(&point, nonce);
    const int status = ed25519m4_point_encode(committed, &point);
    wipe(&point, sizeof point); /* its coordinates tell more than its encoding */
    return status;
}

/* Round one. `random` is 64 fresh bytes. */
static int commit(nonces *kept, commitment *sent, const uint8_t share[32], const uint8_t *random) {
    return make_nonce(kept->hiding, sent->hiding, share, random) ||
           make_nonce(kept->binding, sent->binding, share, random + 32);
}

static int derive(session *out, const commitment list[SIGNERS], const uint8_t public_key[32],
                  const uint8_t *message, size_t length) {
    ed25519m4_sha512_state state;
    uint8_t digests[2][64];
    START(&state, "msg");
    ed25519m4_sha512_update(&state, message, length);
    ed25519m4_sha512_final(digests[0], &state);
    START(&state, "com");
    ed25519m4_sha512_update(&state, (const uint8_t *)list, SIGNERS * sizeof *list);
    ed25519m4_sha512_final(digests[1], &state);

    /* A refused point fails every call that follows from it, so one test at the end is enough. */
    static const uint8_t identity[32] = {1};
    ed25519m4_point sum, hiding, binding;
    int status = ed25519m4_point_decode_any(&sum, identity);
    for (int i = 0; i < SIGNERS; i++) {
        START(&state, "rho");
        ed25519m4_sha512_update(&state, public_key, 32);
        ed25519m4_sha512_update(&state, (const uint8_t *)digests, sizeof digests);
        ed25519m4_sha512_update(&state, list[i].identifier, 32);
        finish_as_scalar(out->binding_factors[i], &state);
        status |= ed25519m4_point_decode(&hiding, list[i].hiding);
        status |= ed25519m4_point_decode(&binding, list[i].binding);
        status |= ed25519m4_point_mul(&binding, out->binding_factors[i], &binding);
        status |= ed25519m4_point_add(&sum, &sum, &hiding);
        status |= ed25519m4_point_add(&sum, &sum, &binding);
    }
    status |= ed25519m4_point_check_not_small_order(&sum);
    status |= ed25519m4_point_encode(out->group_commitment, &sum);

    start(&state, out->group_commitment, 32);
    ed25519m4_sha512_update(&state, public_key, 32);
    ed25519m4_sha512_update(&state, message, length);
    finish_as_scalar(out->challenge, &state);
    return status;
}

/* The Lagrange coefficient at 0. It fails if another signer has this one's identifier. */
static int interpolating_value(uint8_t value[32], const commitment list[SIGNERS], int own) {
    uint8_t numerator[32] = {1}, denominator[32] = {1};
    for (int i = 0; i < SIGNERS; i++) {
        if (i != own) {
            ed25519m4_scalar_mul(numerator, numerator, list[i].identifier);
            ed25519m4_scalar_sub(value, list[i].identifier, list[own].identifier);
            ed25519m4_scalar_mul(denominator, denominator, value);
        }
    }
    const int status = ed25519m4_scalar_invert(value, denominator);
    ed25519m4_scalar_mul(value, value, numerator);
    return status;
}

/* Round two. It refuses a list that lacks what this signer sent, and uses up the nonces. */
static int sign(uint8_t z[32], const uint8_t share[32], nonces *kept, const commitment *sent,
                const commitment list[SIGNERS], const uint8_t public_key[32],
                const uint8_t *message, size_t length) {
    static const nonces used;
    session derived;
    uint8_t term[32];
    int own = 0;
    while (own < SIGNERS && !is_same(&list[own], sent, sizeof *sent)) {
        own++;
    }
    const int status = own == SIGNERS || is_same(kept, &used, sizeof used) ||
                       derive(&derived, list, public_key, message, length) ||
                       interpolating_value(term, list, own);
    if (!status) {
        ed25519m4_scalar_mul(term, term, derived.challenge);
        ed25519m4_scalar_mul(term, term, share);
        ed25519m4_scalar_mul(z, kept->binding, derived.binding_factors[own]);
        ed25519m4_scalar_add(z, z, kept->hiding);
        ed25519m4_scalar_add(z, z, term);
    }
    wipe(term, sizeof term);
    wipe(kept, sizeof *kept);
    return status;
}

/* The coordinator's part. It fails unless every share was right. */
static int aggregate(uint8_t signature[64], uint8_t z[SIGNERS][32], const commitment list[SIGNERS],
                     const uint8_t public_key[32], const uint8_t *message, size_t length) {
    session derived;
    const int status = derive(&derived, list, public_key, message, length);
    for (int i = 0; i < 32; i++) {
        signature[i] = derived.group_commitment[i];
        signature[32 + i] = 0;
    }
    for (int i = 0; i < SIGNERS; i++) {
        ed25519m4_scalar_add(signature + 32, signature + 32, z[i]);
    }
    return status || ed25519m4_verify(signature, public_key, message, length);
}

/* ---- The test vector of the RFC's appendix E.1 ---- */

static void from_hex(uint8_t *bytes, const char *text) {
    for (size_t i = 0; text[i]; i++) {
        const int digit = text[i] <= '9' ? text[i] - '0' : text[i] - 'a' + 10;
        bytes[i / 2] = (uint8_t)(i % 2 ? bytes[i / 2] | digit : digit << 4);
    }
}

int board_main(void) {
    static const struct {
        uint8_t identifier;
        const char *share, *random;
    } signers[SIGNERS] = {
        {1, "929dcc590407aae7d388761cddb0c0db6f5627aea8e217f4a033f2ec83d93509",
         "0fd2e39e111cdc266f6c0f4d0fd45c947761f1f5d3cb583dfcb9bbaf8d4c9fec"
         "69cd85f631d5f7f2721ed5e40519b1366f340a87c2f6856363dbdcda348a7501"},
        {3, "d3cb090a075eb154e82fdb4b3cb507f110040905468bb9c46da8bdea643a9a02",
         "86d64a260059e495d0fb4fcc17ea3da7452391baa494d4b00321098ed2a0062f"
         "13e6b25afb2eba51716a9a7d44130c0dbae0004a9ef8d7b5550c8a0e07c61775"},
    };
    static const uint8_t message[] = {'t', 'e', 's', 't'};
    static commitment list[SIGNERS];
    uint8_t public_key[32], shares[SIGNERS][32], random[64], z[SIGNERS][32], signature[64];
    nonces kept[SIGNERS];
    from_hex(public_key, "15d21ccd7ee42959562fc8aa63224c8851fb3ec85a3faf66040d380fb9738673");

    int status = 0;
    for (int i = 0; i < SIGNERS; i++) {
        from_hex(shares[i], signers[i].share);
        from_hex(random, signers[i].random);
        list[i].identifier[0] = signers[i].identifier;
        status |= commit(&kept[i], &list[i], shares[i], random);
    }
    for (int i = 0; i < SIGNERS; i++) {
        status |=
            sign(z[i], shares[i], &kept[i], &list[i], list, public_key, message, sizeof message);
    }
    if (status || aggregate(signature, z, list, public_key, message, sizeof message)) {
        board_print("frost: FAILED\n");
        return 1;
    }
    board_print("frost: ");
    for (size_t i = 0; i < 2 * sizeof signature; i++) {
        const char digit[] = {"0123456789abcdef"[signature[i / 2] >> (i % 2 ? 0 : 4) & 15], 0};
        board_print(digit);
    }
    board_print("\n");
    return 0;
}
