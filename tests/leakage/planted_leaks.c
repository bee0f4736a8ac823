/* Calls that leak. test_planted_leaks.py runs each in the place of the public call that it wraps,
 * and knows the line of a leak by the comment at its end. */
#include "arithmetic/words.h"
#include "ed25519m4.h"
#include "em4_compiler.h"
#include "em4_tables.h"

/* Leaves a word far below any wipe. */
#define DROP(word) __asm__ volatile("sub r12, sp, #8192; str %0, [r12]" : : "r"(word) : "r12")
#define WASTE_TIME() __asm__ volatile("nop; nop; nop; nop; nop")

/* Runs a statement on a word of the secret, and then the real call. */
#define BEFORE_X25519(name, ...)                                                                   \
    int name(uint8_t public_key[32], const uint8_t secret[32]) {                                   \
        const uint32_t word = secret[5] | secret[6] << 8;                                          \
        __VA_ARGS__;                                                                               \
        em4_wipe_registers();                                                                      \
        return ed25519m4_x25519_public(public_key, secret);                                        \
    }
#define ELEMENT(table, index) (void)((const volatile uint32_t *)(table))[index]

static volatile uint32_t spy;

/* clang-format off */
BEFORE_X25519(branch, if (word & 4) WASTE_TIME()) /* branch */
BEFORE_X25519(indexing, ELEMENT(em4_order, word & 7)) /* indexing */
BEFORE_X25519(indexing_the_comb, ELEMENT(em4_comb_table, word & 7)) /* indexing_the_comb */
BEFORE_X25519(division, __asm__ volatile("" : : "r"(999999 / (word | 1)))) /* division */
BEFORE_X25519(below_the_wipe, DROP(word)) /* below_the_wipe */
BEFORE_X25519(in_a_variable, spy = word)
BEFORE_X25519(in_the_fpu, __asm__ volatile(".fpu fpv4-sp-d16; vmov s15, %0" : : "r"(word)))
BEFORE_X25519(public_on_purpose, if (EM4_PUBLIC(a_planted_bit, word >> 2 & 1)) WASTE_TIME())
BEFORE_X25519(too_public, if (EM4_PUBLIC(a_planted_word, word) & 4) WASTE_TIME()) /* too_public */
BEFORE_X25519(preloading, __builtin_prefetch(em4_order + (word & 7))) /* preloading */
BEFORE_X25519(past_the_variables, *(uint32_t *)em4_opaque((uintptr_t)&spy | 1020) = word) /* past_the_variables */
/* clang-format on */

/* Indexed lookup may read anywhere in its table. This word can lie across two lines of flash. */
int across_lines(uint8_t public_key[32], const uint8_t secret[32]) {
    const uint8_t *at = (const uint8_t *)em4_comb_table + (secret[5] & 15);
    __asm__ volatile("ldr %0, [%0]" : "+r"(at)); /* across_lines */
    return ed25519m4_x25519_public(public_key, secret);
}

int after_the_wipe(uint8_t public_key[32], const uint8_t secret[32]) {
    const int status = ed25519m4_x25519_public(public_key, secret);
    __asm__ volatile("ldr r12, [%0]; cmp r12, #9" : : "r"(secret) : "r12", "cc");
    return status;
}

/* A compiler may spill to the place of an argument on the stack, which lies above the wipe. */
int over_an_argument(uint8_t signature[64], const ed25519m4_keypair *key, const uint8_t *message,
                     size_t length, const uint8_t *entropy) {
    const int status = ed25519m4_sign_protected(signature, key, message, length, entropy);
    *(volatile uint32_t *)__builtin_dwarf_cfa() = *(const uint8_t *)key;
    em4_wipe_registers();
    return status;
}

int for_a_damaged_key(uint8_t signature[64], ed25519m4_signer *signer,
                      const ed25519m4_keypair *key) {
    const int status = ed25519m4_sign_final(signature, signer, key);
    if (status == ED25519M4_ERROR_PUBLIC_KEY) {
        DROP(*(const uint8_t *)key); /* for_a_damaged_key */
        em4_wipe_registers();
    }
    return status;
}

void for_unaligned_input(uint8_t digest[64], const uint8_t *message, size_t length) {
    if ((uintptr_t)message % 4) {
        DROP(message[0]); /* for_unaligned_input */
        em4_wipe_registers();
    }
    ed25519m4_sha512(digest, message, length);
}

void for_a_rare_length(uint8_t digest[64], const uint8_t *message, size_t length) {
    if (length == 12345) {
        DROP(message[0]); /* for_a_rare_length */
    }
    ed25519m4_sha512(digest, message, length);
}

void behind_a_jump_table(uint8_t digest[64], const uint8_t *message, size_t length) {
    __asm__ volatile("tbb [pc, %0]; .byte 2, 1; yield" : : "r"(0)); /* behind_a_jump_table */
    ed25519m4_sha512(digest, message, length);
}

/* sign_update's own runs have no message of one byte. A run that leads up to sign_final has. */
void in_an_earlier_step(ed25519m4_signer *signer, const uint8_t *message, size_t length) {
    if (length == 1) {
        DROP(message[0]); /* in_an_earlier_step */
    }
    ed25519m4_sign_update(signer, message, length);
}

int refusing_everything(uint8_t public_key[32], const uint8_t secret[32]) {
    return ed25519m4_x25519_public(public_key, secret) + ED25519M4_ERROR_PUBLIC_KEY;
}

int ignoring_the_entropy(uint8_t signature[64], const ed25519m4_keypair *key,
                         const uint8_t *message, size_t length, const uint8_t *entropy) {
    static const uint8_t zeros[ED25519M4_ENTROPY_BYTES];
    return ed25519m4_sign_protected(signature, key, message, length, entropy ? zeros : NULL);
}
