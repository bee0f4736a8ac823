/* What check_mbedtls.py needs on the device beside PSA's own calls: a start, and the calls that
 * take structures, remade to take plain words. Those return a key or a negative status. */
#include <mbedtls/memory_buffer_alloc.h>
#include <psa/crypto.h>

static uint32_t random_state = 1, random_is_broken;

/* Repeatable, and so for tests only. */
psa_status_t mbedtls_psa_external_get_random(mbedtls_psa_external_random_context_t *context,
                                             uint8_t *output, size_t size, size_t *length) {
    (void)context;
    for (*length = 0; *length < size; ++*length) {
        random_state = random_state * 1664525 + 1013904223;
        output[*length] = (uint8_t)(random_state >> 24);
    }
    return random_is_broken ? PSA_ERROR_INSUFFICIENT_ENTROPY : PSA_SUCCESS;
}

void device_break_random(uint32_t is_broken) {
    random_is_broken = is_broken;
}

psa_status_t device_start(void) {
    static unsigned char heap[200000];
    mbedtls_memory_buffer_alloc_init(heap, sizeof heap);
    return psa_crypto_init();
}

static psa_key_attributes_t attributes_of(psa_key_type_t type, size_t bits,
                                          psa_algorithm_t algorithm) {
    psa_key_attributes_t attributes = PSA_KEY_ATTRIBUTES_INIT;
    psa_set_key_type(&attributes, type);
    psa_set_key_bits(&attributes, bits);
    psa_set_key_algorithm(&attributes, algorithm);
    psa_set_key_usage_flags(&attributes, PSA_KEY_USAGE_EXPORT | PSA_KEY_USAGE_COPY |
                                             PSA_KEY_USAGE_DERIVE | PSA_KEY_USAGE_SIGN_HASH |
                                             PSA_KEY_USAGE_VERIFY_HASH);
    return attributes;
}

/* Generates the key if there is no data. */
int32_t device_key(psa_key_type_t type, size_t bits, psa_algorithm_t algorithm, const uint8_t *data,
                   size_t length) {
    const psa_key_attributes_t attributes = attributes_of(type, bits, algorithm);
    psa_key_id_t key;
    const psa_status_t status = length ? psa_import_key(&attributes, data, length, &key)
                                       : psa_generate_key(&attributes, &key);
    return status == PSA_SUCCESS ? (int32_t)key : status;
}

int32_t device_copy(psa_key_id_t source, psa_algorithm_t algorithm) {
    const psa_key_attributes_t attributes = attributes_of(PSA_KEY_TYPE_NONE, 0, algorithm);
    psa_key_id_t key;
    const psa_status_t status = psa_copy_key(source, &attributes, &key);
    return status == PSA_SUCCESS ? (int32_t)key : status;
}

/* Derives a key by HKDF-SHA-256, with no salt or info, and then 32 more bytes. The input is the key
 * `secret` or, if there is a peer, what the two agree on. At most `capacity` bytes are drawn. */
int32_t device_derive(psa_key_type_t type, size_t bits, psa_algorithm_t algorithm,
                      psa_key_id_t secret, const uint8_t *peer, size_t peer_length, size_t capacity,
                      uint8_t next[32]) {
    const psa_key_attributes_t attributes = attributes_of(type, bits, algorithm);
    const psa_algorithm_t hkdf = PSA_ALG_HKDF(PSA_ALG_SHA_256);
    const psa_key_derivation_step_t step = PSA_KEY_DERIVATION_INPUT_SECRET;
    psa_key_derivation_operation_t operation = PSA_KEY_DERIVATION_OPERATION_INIT;
    psa_key_id_t key = PSA_KEY_ID_NULL;
    psa_status_t status = psa_key_derivation_setup(
        &operation, peer_length ? PSA_ALG_KEY_AGREEMENT(PSA_ALG_ECDH, hkdf) : hkdf);
    if (status == PSA_SUCCESS) {
        status = peer_length
                     ? psa_key_derivation_key_agreement(&operation, step, secret, peer, peer_length)
                     : psa_key_derivation_input_key(&operation, step, secret);
    }
    if (status == PSA_SUCCESS) {
        status = psa_key_derivation_input_bytes(&operation, PSA_KEY_DERIVATION_INPUT_INFO, NULL, 0);
    }
    if (status == PSA_SUCCESS) {
        status = psa_key_derivation_set_capacity(&operation, capacity);
    }
    if (status == PSA_SUCCESS) {
        status = psa_key_derivation_output_key(&attributes, &operation, &key);
    }
    if (status == PSA_SUCCESS) {
        status = psa_key_derivation_output_bytes(&operation, next, 32);
    }
    psa_key_derivation_abort(&operation);
    return status == PSA_SUCCESS ? (int32_t)key : status;
}
