/* A TLS client for check_mbedtls.py, whose records go through buffers. */
#include <mbedtls/psa_util.h>
#include <mbedtls/ssl.h>
#include <string.h>

static mbedtls_ssl_context tls;
static const uint8_t *received;
static uint8_t *sent;
static size_t received_length, *sent_length;

static int send_records(void *context, const unsigned char *data, size_t length) {
    (void)context;
    memcpy(sent + *sent_length, data, length);
    *sent_length += length;
    return (int)length;
}

static int receive_records(void *context, unsigned char *data, size_t length) {
    (void)context;
    length = length < received_length ? length : received_length;
    memcpy(data, received, length);
    received += length;
    received_length -= length;
    return length ? (int)length : MBEDTLS_ERR_SSL_WANT_READ;
}

int device_connect(const uint8_t *certificate, size_t length) {
    static const uint16_t groups[] = {MBEDTLS_SSL_IANA_TLS_GROUP_X25519, 0};
    static mbedtls_ssl_config config;
    static mbedtls_x509_crt trusted;
    int status = mbedtls_x509_crt_parse_der(&trusted, certificate, length);
    status |= mbedtls_ssl_config_defaults(&config, MBEDTLS_SSL_IS_CLIENT,
                                          MBEDTLS_SSL_TRANSPORT_STREAM, MBEDTLS_SSL_PRESET_DEFAULT);
    mbedtls_ssl_conf_rng(&config, mbedtls_psa_get_random, MBEDTLS_PSA_RANDOM_STATE);
    mbedtls_ssl_conf_groups(&config, groups);
    mbedtls_ssl_conf_ca_chain(&config, &trusted, NULL);
    status |= mbedtls_ssl_setup(&tls, &config);
    mbedtls_ssl_set_bio(&tls, NULL, send_records, receive_records, NULL);
    return status | mbedtls_ssl_set_hostname(&tls, "server.invalid");
}

/* Takes the server's records, and gives ours. After the handshake, it echoes what it reads. */
int device_step(const uint8_t *input, size_t length, uint8_t *output, size_t *output_length) {
    received = input;
    received_length = length;
    sent = output;
    sent_length = output_length;
    if (!mbedtls_ssl_is_handshake_over(&tls)) {
        return mbedtls_ssl_handshake(&tls);
    }
    unsigned char text[64];
    const int status = mbedtls_ssl_read(&tls, text, sizeof text);
    return status < 0 ? status : mbedtls_ssl_write(&tls, text, (size_t)status);
}
