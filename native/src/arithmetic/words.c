#include "words.h"

#include "../em4_contracts.h"
#include "../em4_description.h"

/* Compilers make one access of each of these where the core allows it. */
__attribute__((always_inline)) static inline uint32_t load_word(const uint8_t *bytes) {
    return (uint32_t)bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 |
           (uint32_t)bytes[3] << 24;
}

__attribute__((always_inline, unused)) static inline void store_word(uint8_t *bytes,
                                                                     uint32_t word) {
#if defined(__arm__) && !defined(__ARM_FEATURE_UNALIGNED)
    /* For a whole word, the compiler would call memcpy or a helper from its runtime. */
    volatile uint8_t *each = bytes;
    each[0] = (uint8_t)word;
    each[1] = (uint8_t)(word >> 8);
    each[2] = (uint8_t)(word >> 16);
    each[3] = (uint8_t)(word >> 24);
#else
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap32(word);
#endif
    __builtin_memcpy(bytes, &word, 4);
#endif
}

void em4_words_load(uint32_t *words, const uint8_t *bytes, size_t count) {
    EM4_ROLLED
    for (size_t i = 0; i < count; i++) {
        words[i] = load_word(bytes + 4 * i);
    }
}

void em4_words_store(uint8_t *bytes, const uint32_t *words, size_t count) {
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    em4_bytes_copy(bytes, (const uint8_t *)words, 4 * count);
#else
    for (size_t i = 0; i < count; i++) {
        store_word(bytes + 4 * i, words[i]);
    }
#endif
}

uint32_t em4_words_add(uint32_t out[8], const uint32_t a[8], const uint32_t b[8], uint32_t mask) {
    EM4_REQUIRE(em4_is_mask(mask));
    EM4_REQUIRE(em4_are_same_or_apart(out, 32, a, 32) && em4_are_same_or_apart(out, 32, b, 32));
#if EM4_KERNEL_SET == EM4_ARMV7EM
    /* A word takes one instruction, which compilers do not find, in place of five. */
    uint32_t carry = 0;
    EM4_UNROLL
    for (int i = 0; i < 8; i++) {
        uint32_t sum = a[i];
        __asm__("umaal %0, %1, %2, %3" : "+&r"(sum), "+&r"(carry) : "r"(b[i]), "r"(mask & 1));
        out[i] = sum;
    }
    return carry;
#else
    uint64_t sum = 0;
    mask = em4_opaque(mask);
    EM4_UNROLL
    for (int i = 0; i < 8; i++) {
        sum = (sum >> 32) + a[i] + (b[i] & mask);
        out[i] = (uint32_t)sum;
    }
    return (uint32_t)(sum >> 32);
#endif
}

/* It adds the complement and 1. A compiler can make a branch of a subtraction's borrow. */
uint32_t em4_words_sub(uint32_t out[8], const uint32_t a[8], const uint32_t b[8]) {
    EM4_REQUIRE(em4_are_same_or_apart(out, 32, a, 32) && em4_are_same_or_apart(out, 32, b, 32));
    uint32_t carry = 1;
    EM4_UNROLL
    for (int i = 0; i < 8; i++) {
        const uint64_t sum = (uint64_t)em4_opaque(carry) + a[i] + em4_opaque(~b[i]);
        out[i] = (uint32_t)sum;
        carry = (uint32_t)(sum >> 32);
    }
    return em4_opaque(carry) - 1;
}

/* Callers xor in the two shares of a secret, in an order that never gives the secret itself. If
 * this were inlined, the compiler could xor the two shares with each other first. */
EM4_OWN_FRAME void em4_words_xor(uint32_t a[8], const uint32_t b[8]) {
    EM4_ROLLED
    for (int i = 0; i < 8; i++) {
        a[i] ^= b[i];
    }
}

/* Only for 0 is the top bit clear in the word, and set in the word minus 1. A compiler that knew
 * the result to be 0 or 1 could branch on it.  */
static inline uint32_t is_zero(uint32_t word) {
    return em4_opaque(em4_opaque(~word & (word - 1)) >> 31);
}

uint32_t em4_words_are_zero(const uint32_t a[8]) {
    uint32_t any = 0;
    EM4_UNROLL
    for (int i = 0; i < 8; i++) {
        any |= a[i];
    }
    return is_zero(any);
}

void em4_words_product(uint32_t out[16], const uint32_t a[8], const uint32_t b[8],
                       const uint32_t c[8]) {
    EM4_REQUIRE(em4_are_apart(out, 64, a, 32) && em4_are_apart(out, 64, b, 32));
    EM4_REQUIRE(em4_are_same_or_apart(out, 64, c, 32));
    EM4_UNROLL
    for (int i = 0; i < 8; i++) {
        out[i] = em4_opaque(c[i]); /* or the compiler could call memmove */
    }
    em4_words_muladd(out, a, 8, b);
    em4_words_muladd(out + 4, a, 8, b + 4);
}

#if !ED25519M4_COMPACT
/* Or the compiler would work out where a loop ends, and save registers to do so. */
static inline size_t opaque_length(size_t length) {
    __asm__("" : "+r"(length));
    return length;
}
#endif

void em4_bytes_copy(uint8_t *to, const uint8_t *from, size_t length) {
    EM4_REQUIRE(em4_are_same_or_apart(to, length, from, length));
#if !ED25519M4_COMPACT
    EM4_ROLLED
    for (; length >= 16; length = opaque_length(length - 16), from += 16, to += 16) {
        uint32_t words[4];
#if defined(__x86_64__) || defined(__aarch64__) /* a wide load would wait for narrow stores */
        __builtin_memcpy(words, from, 16);
        __builtin_memcpy(to, words, 16);
#else
        EM4_UNROLL
        for (int i = 0; i < 4; i++) {
            words[i] = load_word(from + 4 * i);
        }
        EM4_UNROLL
        for (int i = 0; i < 4; i++) {
            store_word(to + 4 * i, em4_opaque(words[i]));
        }
#endif
    }
#endif
    EM4_ROLLED
    for (const uint8_t *end = from + length; from != end;) {
        *to++ = (uint8_t)em4_opaque(*from++);
    }
}

void em4_bytes_clear(void *bytes, size_t length) {
    uint8_t *next = bytes;
    uint32_t zero = em4_opaque(0);
#if !ED25519M4_COMPACT
    EM4_ROLLED
    for (; length >= 16; length = opaque_length(length - 16), next += 16) {
        EM4_UNROLL
        for (int i = 0; i < 4; i++) {
            store_word(next + 4 * i, zero);
        }
    }
#endif
    EM4_ROLLED
    for (const uint8_t *end = next + length; next != end;) {
        *(volatile uint8_t *)next++ = (uint8_t)zero;
    }
    /* As far as the compiler knows this reads the bytes, so the stores stay. */
    __asm__ volatile("" : : "r"(bytes) : "memory");
}

uint32_t em4_bytes_differ(const void *a, const void *b, size_t length) {
    EM4_REQUIRE(length % 4 == 0);
    uint32_t any = 0;
    EM4_ROLLED
    while (length) {
        length -= 4;
        any |= load_word((const uint8_t *)a + length) ^ load_word((const uint8_t *)b + length);
    }
    return is_zero(any) ^ 1;
}

EM4_END_OF_SOURCE
