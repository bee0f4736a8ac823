/* Verification against glitches: two whole runs, each of which sets half of the verdict's bits.
 *
 * An attacker chooses the forgery to suit the fault, so nothing may be computed just once: not the
 * hash, and not even the copy of an argument. A fault can still make one run accept. But then the
 * other run is sound, and its half is missing. The good word appears nowhere as a whole, so no
 * skipped instruction can leave it behind.
 */
#include "guard.h"

#define FIRST_HALF 0x0f0f0f0fu
#define SECOND_HALF (~FIRST_HALF)

EM4_BY_NAME ed25519m4_verdict ed25519m4_verify_protected(const uint8_t signature[64],
                                             const uint8_t public_key[32], const uint8_t *message,
                                             size_t length) {
    volatile struct {
        const uint8_t *signature, *public_key, *message;
        size_t length;
    } again;
    again.signature = signature;
    again.public_key = public_key;
    again.message = message;
    again.length = length;
    EM4_GAP();
    int refused = ed25519m4_verify(signature, public_key, message, length);
    volatile uint32_t first = refused ? 0 : ED25519M4_VERIFIED & FIRST_HALF;
    refused = ed25519m4_verify(again.signature, again.public_key, again.message, again.length);
    uint32_t second = em4_opaque(refused ? 0 : ED25519M4_VERIFIED & SECOND_HALF);
    const ed25519m4_verdict verdict = {first | second};
    first = 0; /* so that no later call finds it on the stack */
    return verdict;
}

/* Taking a verifier's verdict clears it, so one verifier cannot stand for both. */
static uint32_t take_verdict(volatile ed25519m4_verifier *verifier) {
    uint32_t word = verifier->verdict;
    verifier->verdict = 0;
    return word;
}

EM4_BY_NAME ed25519m4_verdict ed25519m4_verdict_protected(ed25519m4_verifier *first,
                                              ed25519m4_verifier *second) {
    uint32_t half = take_verdict(first) & FIRST_HALF;
    return (ed25519m4_verdict){half | (take_verdict(second) & SECOND_HALF)};
}

EM4_END_OF_SOURCE
