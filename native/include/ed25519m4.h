/* Ed25519 (RFC 8032) and X25519 (RFC 7748) for Arm Cortex-M.
 *
 * Every call is reentrant: the library has no heap, no mutable global and no random number
 * generator. Byte buffers may have any alignment, an output may overlap an input, and an empty
 * message or context may be a null pointer. Calls that handle secrets take a time that does not
 * depend on them, and wipe them from the stack and the registers before they return.
 */
#ifndef ED25519M4_H
#define ED25519M4_H

#include <stddef.h>
#include <stdint.h>

#define ED25519M4_VERSION "0.3.0"

#define ED25519M4_MUST_CHECK __attribute__((warn_unused_result))

#ifdef __cplusplus
extern "C" {
#endif

/* A call that can fail returns 0 for success, or one of these. Its outputs are then zeros. */
#define ED25519M4_ERROR_SIGNATURE -1  /* the signature is not valid for this key and message */
#define ED25519M4_ERROR_PUBLIC_KEY -2 /* a key is unusable: weak, damaged or wiped */
#define ED25519M4_ERROR_CONTEXT -3    /* RFC 8032 has no such variant, or no such context for it */
#define ED25519M4_ERROR_FAULT -4      /* a protected call found a fault in its own work */
#define ED25519M4_ERROR_MESSAGE -5    /* the message changed, or a digest does not have 64 bytes */
#define ED25519M4_ERROR_ORDER -6      /* a signer's calls came out of order, or after an error */
#define ED25519M4_ERROR_ENTROPY -7    /* a protected call's entropy is a null pointer */

/* ---- Ed25519 ---- */

/* Secret, and opaque: only a keygen or import call may fill it. It carries a checksum, so a key
 * pair that is damaged, tampered with, half written or wiped signs nothing. */
typedef struct {
    uint32_t opaque[48];
} ed25519m4_keypair;

void ed25519m4_keygen(ed25519m4_keypair *key, uint8_t public_key[32], const uint8_t seed[32]);
void ed25519m4_wipe_keypair(ed25519m4_keypair *key);

/* For a key that has no seed. `expanded` is the scalar, then the prefix. The scalar is any 256-bit
 * number, and is not clamped again. The prefix must be secret and serve no other scalar, or
 * signatures reveal the key. ED25519M4_ERROR_PUBLIC_KEY refuses a scalar that is 0 mod l, a prefix
 * that is zeros or the public key, and a seed with its public key, in either order. */
ED25519M4_MUST_CHECK int ed25519m4_import_expanded(ed25519m4_keypair *key, uint8_t public_key[32],
                                                   const uint8_t expanded[64]);

/* Reads the message twice, and gives ED25519M4_ERROR_MESSAGE if it changed in between. */
ED25519M4_MUST_CHECK int ed25519m4_sign(uint8_t signature[64], const ed25519m4_keypair *key,
                                        const uint8_t *message, size_t length);

typedef struct {
    const uint8_t *data;
    size_t length;
} ed25519m4_segment;

/* Signs the concatenation of the segments. */
ED25519M4_MUST_CHECK int ed25519m4_sign_segments(uint8_t signature[64],
                                                 const ed25519m4_keypair *key,
                                                 const ed25519m4_segment *segments, size_t count);

/* Accepts when S < l, A and R are canonical encodings of points that are not of small order, and
 * [S]B = R + [k]A without the cofactor. Every refusal is ED25519M4_ERROR_SIGNATURE. */
ED25519M4_MUST_CHECK int ed25519m4_verify(const uint8_t signature[64], const uint8_t public_key[32],
                                          const uint8_t *message, size_t length);

/* Succeeds for the canonical encoding of a point of order l, as every honest public key is. */
ED25519M4_MUST_CHECK int ed25519m4_check_public_key(const uint8_t public_key[32]);

/* ---- Verification with a key that is known at build time ---- */

/* Names the table's shape and entry form. A generated key checks it when it is compiled, and
 * carries it, so that an object file or a stored copy of another layout is refused too. */
#define ED25519M4_PREPARED_KEY_LAYOUT 0x01010820

/* Made by `ed25519m4 table --public-key`. It is as trusted as the key: nothing checks the table. */
typedef struct {
    uint32_t layout;
    uint8_t public_key[32];
    uint32_t table[3072];
} ed25519m4_prepared_key;

/* Gives the verdicts of ed25519m4_verify, or ED25519M4_ERROR_PUBLIC_KEY for another layout. */
ED25519M4_MUST_CHECK int ed25519m4_verify_prepared(const uint8_t signature[64],
                                                   const ed25519m4_prepared_key *key,
                                                   const uint8_t *message, size_t length);

/* ---- SHA-512 ---- */

typedef struct {
    uint64_t chain[8];
    uint64_t length;
    uint8_t block[128];
} ed25519m4_sha512_state;

void ed25519m4_sha512(uint8_t digest[64], const uint8_t *message, size_t length);

void ed25519m4_sha512_init(ed25519m4_sha512_state *state);
void ed25519m4_sha512_update(ed25519m4_sha512_state *state, const uint8_t *message, size_t length);
/* Wipes the state. */
void ed25519m4_sha512_final(uint8_t digest[64], ed25519m4_sha512_state *state);

/* ---- Ed25519ctx and Ed25519ph ----
 * A context has 1 to 255 bytes for Ed25519ctx, and 0 to 255 for Ed25519ph. Any other length gives
 * ED25519M4_ERROR_CONTEXT. `digest` is the SHA-512 of the message. */

ED25519M4_MUST_CHECK int ed25519m4_sign_ctx(uint8_t signature[64], const ed25519m4_keypair *key,
                                            const uint8_t *message, size_t length,
                                            const uint8_t *context, size_t context_length);
ED25519M4_MUST_CHECK int ed25519m4_verify_ctx(const uint8_t signature[64],
                                              const uint8_t public_key[32], const uint8_t *message,
                                              size_t length, const uint8_t *context,
                                              size_t context_length);
ED25519M4_MUST_CHECK int ed25519m4_sign_ph(uint8_t signature[64], const ed25519m4_keypair *key,
                                           const uint8_t digest[64], const uint8_t *context,
                                           size_t context_length);
ED25519M4_MUST_CHECK int ed25519m4_verify_ph(const uint8_t signature[64],
                                             const uint8_t public_key[32], const uint8_t digest[64],
                                             const uint8_t *context, size_t context_length);

/* ---- The general calls: any variant, of a message in any number of pieces ----
 * The signing and verifying calls above are short forms of these. */

/* The variants, with the bytes of context that each takes. No two are one flipped bit apart. */
#define ED25519M4_PLAIN 0     /* Ed25519: none */
#define ED25519M4_CTX 3       /* Ed25519ctx: 1 to 255 */
#define ED25519M4_PH 5        /* Ed25519ph: 0 to 255 */
#define ED25519M4_PH_DIGEST 6 /* the same, where the pieces are the message's SHA-512 */

/* Secret, and opaque. It overlaps no other argument. */
typedef union {
    uint64_t alignment;
    uint8_t opaque[1440];
} ed25519m4_signer;

/* Signing reads the message twice:
 *
 *     init, update for each piece, rewind, update for each piece again, final
 *
 * The two passes may cut it differently, and final gives ED25519M4_ERROR_MESSAGE unless they saw
 * the same bytes. Ed25519ph may go straight from the first pass to final, unless it is protected.
 * final takes the same key as init. It wipes the signer, and so does any error. */
ED25519M4_MUST_CHECK int ed25519m4_sign_init(ed25519m4_signer *signer, const ed25519m4_keypair *key,
                                             uint32_t variant, const uint8_t *context,
                                             size_t context_length);
void ed25519m4_sign_update(ed25519m4_signer *signer, const uint8_t *message, size_t length);
ED25519M4_MUST_CHECK int ed25519m4_sign_rewind(ed25519m4_signer *signer);
ED25519M4_MUST_CHECK int ed25519m4_sign_final(uint8_t signature[64], ed25519m4_signer *signer,
                                              const ed25519m4_keypair *key);
/* For a signer that will not reach its final call. */
void ed25519m4_wipe_signer(ed25519m4_signer *signer);

/* Its members are the library's own. */
typedef struct {
    ed25519m4_sha512_state hash;
    uint8_t signature[64];
    uint8_t public_key[32];
    uint32_t variant, verdict;
    ed25519m4_sha512_state prehash;
} ed25519m4_verifier;

/* Verifying reads the message once: an init call, update for each piece, and a final call.
 * Init copies its inputs. For a prepared key, pass it the key's public_key member. */
void ed25519m4_verify_init(ed25519m4_verifier *verifier, const uint8_t signature[64],
                           const uint8_t public_key[32]);
ED25519M4_MUST_CHECK int ed25519m4_verify_init_variant(ed25519m4_verifier *verifier,
                                                       const uint8_t signature[64],
                                                       const uint8_t public_key[32],
                                                       uint32_t variant, const uint8_t *context,
                                                       size_t context_length);
void ed25519m4_verify_update(ed25519m4_verifier *verifier, const uint8_t *message, size_t length);

/* Either final call wipes the verifier, which then refuses everything until its next init. */
ED25519M4_MUST_CHECK int ed25519m4_verify_final(ed25519m4_verifier *verifier);
/* Gives ED25519M4_ERROR_PUBLIC_KEY if the verifier was started with another key. */
ED25519M4_MUST_CHECK int ed25519m4_verify_final_prepared(ed25519m4_verifier *verifier,
                                                         const ed25519m4_prepared_key *key);

/* ---- X25519 ----
 * A secret of 32 zeros is a wiped one, and gives ED25519M4_ERROR_PUBLIC_KEY. */

ED25519M4_MUST_CHECK int ed25519m4_x25519_public(uint8_t public_key[32], const uint8_t secret[32]);

/* A peer of small order gives ED25519M4_ERROR_PUBLIC_KEY. */
ED25519M4_MUST_CHECK int ed25519m4_x25519(uint8_t shared[32], const uint8_t secret[32],
                                          const uint8_t peer[32]);

/* The X25519 keys that libsodium derives from Ed25519 keys. A key pair that would sign nothing, or
 * a public key that fails ed25519m4_check_public_key, gives ED25519M4_ERROR_PUBLIC_KEY. An imported
 * scalar gives the clamped secret that has the same public key, or that error if there is none. */
ED25519M4_MUST_CHECK int ed25519m4_secret_key_to_x25519(uint8_t secret[32],
                                                        const ed25519m4_keypair *key);
ED25519M4_MUST_CHECK int ed25519m4_public_key_to_x25519(uint8_t x25519_public_key[32],
                                                        const uint8_t public_key[32]);

/* ---- XEdDSA: signatures by an X25519 key pair, as Signal specifies them ---- */

/* `random` is secret and fresh. The errors are those of ed25519m4_sign, and of a wiped secret. */
ED25519M4_MUST_CHECK int ed25519m4_xeddsa_sign(uint8_t signature[64],
                                               const uint8_t x25519_secret[32],
                                               const uint8_t *message, size_t length,
                                               const uint8_t random[64]);

/* Refuses a key that is not below p, and then applies the rules of ed25519m4_verify. As in
 * libsignal, the signature's top bit is the sign of the Edwards key. */
ED25519M4_MUST_CHECK int ed25519m4_xeddsa_verify(const uint8_t signature[64],
                                                 const uint8_t x25519_public_key[32],
                                                 const uint8_t *message, size_t length);

/* ---- Verification against glitches ----
 * No single fault, such as a skipped instruction, gives a forgery the good verdict. */

/* A struct, so that `== 0` and `if (verdict)` do not compile. A signature is good only if
 * word == ED25519M4_VERIFIED, a constant far from 0 and from all ones. */
typedef struct {
    uint32_t word;
} ed25519m4_verdict;

#define ED25519M4_VERIFIED 0x5c3a96e1

ED25519M4_MUST_CHECK ed25519m4_verdict ed25519m4_verify_protected(const uint8_t signature[64],
                                                                  const uint8_t public_key[32],
                                                                  const uint8_t *message,
                                                                  size_t length);

/* For any variant, a prepared key or a message in pieces: take two verifiers from init to their
 * final calls, each in a pass of its own over the message, and then call this once. The verdict is
 * good if both accepted, and neither has had an update since. */
ED25519M4_MUST_CHECK ed25519m4_verdict ed25519m4_verdict_protected(ed25519m4_verifier *first,
                                                                   ed25519m4_verifier *second);

/* ---- Secrets against power analysis and glitches ----
 * After any single fault, an output is right or is zeros. A fault can also forge a status, so take
 * zeros for a failure.
 * `entropy` is secret, random and fresh for each call. Poor entropy weakens the protection, and
 * never the keys or the signatures. Plain and protected calls take each other's key pairs. */

#define ED25519M4_ENTROPY_BYTES 128

/* The key pair holds its secrets in two random shares, neither of which tells anything alone. */
ED25519M4_MUST_CHECK int ed25519m4_keygen_protected(ed25519m4_keypair *key, uint8_t public_key[32],
                                                    const uint8_t seed[32],
                                                    const uint8_t entropy[ED25519M4_ENTROPY_BYTES]);

/* Gives the key pair fresh shares. Signing leaves a key pair unchanged, so threads can share one.
 * After an error the key pair is as it was, or signs nothing. */
ED25519M4_MUST_CHECK int ed25519m4_refresh_keypair(ed25519m4_keypair *key,
                                                   const uint8_t entropy[ED25519M4_ENTROPY_BYTES]);

/* The nonce is hedged with the entropy, so the signature differs from call to call. */
ED25519M4_MUST_CHECK int ed25519m4_sign_protected(uint8_t signature[64],
                                                  const ed25519m4_keypair *key,
                                                  const uint8_t *message, size_t length,
                                                  const uint8_t entropy[ED25519M4_ENTROPY_BYTES]);

/* In place of ed25519m4_sign_init, this makes all of the signer's calls protected. */
ED25519M4_MUST_CHECK int
ed25519m4_sign_init_protected(ed25519m4_signer *signer, const ed25519m4_keypair *key,
                              uint32_t variant, const uint8_t *context, size_t context_length,
                              const uint8_t entropy[ED25519M4_ENTROPY_BYTES]);

/* Also refuses a peer on the curve's twist, with ED25519M4_ERROR_PUBLIC_KEY. */
ED25519M4_MUST_CHECK int ed25519m4_x25519_protected(uint8_t shared[32], const uint8_t secret[32],
                                                    const uint8_t peer[32],
                                                    const uint8_t entropy[ED25519M4_ENTROPY_BYTES]);

#ifdef __cplusplus
}
#endif

#endif
