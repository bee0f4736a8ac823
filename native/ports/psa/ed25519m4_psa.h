/* A transparent PSA Crypto driver for Ed25519 and X25519. The PSA core calls these entry points;
 * an application calls psa_sign_message and the like.
 *
 * For any other key they return PSA_ERROR_NOT_SUPPORTED, and the core tries its next driver.
 * Compile ed25519m4_psa.c with ED25519M4_PSA_PROTECTED=1 to get the protected calls, which take
 * their entropy from psa_generate_random.
 */
#ifndef ED25519M4_PSA_H
#define ED25519M4_PSA_H

#include <psa/crypto.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Whether this is an Ed25519 or X25519 key. The core asks where it has no entry point to call. */
int ed25519m4_psa_owns(psa_key_type_t type, size_t bits);

psa_status_t ed25519m4_transparent_import_key(const psa_key_attributes_t *attributes,
                                              const uint8_t *data, size_t data_length, uint8_t *key,
                                              size_t key_size, size_t *key_length, size_t *bits);

psa_status_t ed25519m4_transparent_generate_key(const psa_key_attributes_t *attributes,
                                                uint8_t *key, size_t key_size, size_t *key_length);

psa_status_t ed25519m4_transparent_export_public_key(const psa_key_attributes_t *attributes,
                                                     const uint8_t *key, size_t key_length,
                                                     uint8_t *data, size_t data_size,
                                                     size_t *data_length);

psa_status_t ed25519m4_transparent_sign_message(const psa_key_attributes_t *attributes,
                                                const uint8_t *key, size_t key_length,
                                                psa_algorithm_t algorithm, const uint8_t *message,
                                                size_t message_length, uint8_t *signature,
                                                size_t signature_size, size_t *signature_length);

psa_status_t ed25519m4_transparent_verify_message(const psa_key_attributes_t *attributes,
                                                  const uint8_t *key, size_t key_length,
                                                  psa_algorithm_t algorithm, const uint8_t *message,
                                                  size_t message_length, const uint8_t *signature,
                                                  size_t signature_length);

psa_status_t ed25519m4_transparent_sign_hash(const psa_key_attributes_t *attributes,
                                             const uint8_t *key, size_t key_length,
                                             psa_algorithm_t algorithm, const uint8_t *hash,
                                             size_t hash_length, uint8_t *signature,
                                             size_t signature_size, size_t *signature_length);

psa_status_t ed25519m4_transparent_verify_hash(const psa_key_attributes_t *attributes,
                                               const uint8_t *key, size_t key_length,
                                               psa_algorithm_t algorithm, const uint8_t *hash,
                                               size_t hash_length, const uint8_t *signature,
                                               size_t signature_length);

psa_status_t ed25519m4_transparent_key_agreement(const psa_key_attributes_t *attributes,
                                                 const uint8_t *key, size_t key_length,
                                                 psa_algorithm_t algorithm, const uint8_t *peer,
                                                 size_t peer_length, uint8_t *shared,
                                                 size_t shared_size, size_t *shared_length);

#ifdef __cplusplus
}
#endif

#endif
