/* The verdict of two verifiers, each of which gives half of its bits. A fault can make one of them
 * accept a forgery. But then the other is sound, and its half is missing.
 * ed25519m4_verify_protected is in guarded_calls.S. */
#include "../kernels/guard.h"

/* Taking a verifier's verdict clears it, so one verifier cannot stand for both. */
static uint32_t take_verdict(volatile ed25519m4_verifier *verifier) {
    uint32_t word = verifier->verdict;
    verifier->verdict = 0;
    return word;
}

EM4_BY_NAME ed25519m4_verdict ed25519m4_verdict_protected(ed25519m4_verifier *first,
                                                          ed25519m4_verifier *second) {
    uint32_t half = take_verdict(first) & EM4_FIRST_HALF;
    return (ed25519m4_verdict){half | (take_verdict(second) & EM4_SECOND_HALF)};
}

EM4_END_OF_SOURCE
