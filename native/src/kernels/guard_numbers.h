/* What the guard's assembly must know of the C, whose headers it cannot read. guard.h and
 * blinding.c assert that each number is right. */
#ifndef EM4_GUARD_NUMBERS_H
#define EM4_GUARD_NUMBERS_H

/* The offsets in em4_run, and the sizes of it and of em4_evidence. */
#define EM4_RUN_EVIDENCE 24
#define EM4_RUN_IS_SECOND 28
#define EM4_RUN_HAS_ENTROPY 32
#define EM4_RUN_FRAMES 36
#define EM4_RUN_STATUS 40
#define EM4_RUN_BYTES 44
#define EM4_EVIDENCE_BYTES 260

/* Where the entropy has the mask of a seed, and that of an X25519 secret. */
#define EM4_SEED_MASK 0
#define EM4_SECRET_MASK 88

/* Two errors without their minus signs: the one for a fault, and the last of all. */
#define EM4_FAULT 4
#define EM4_LAST_ERROR 7

/* The good verdict. Each of two verifications gives the bits of one half. */
#define EM4_VERIFIED 0x5c3a96e1
#define EM4_FIRST_HALF 0x0f0f0f0f
#define EM4_SECOND_HALF 0xf0f0f0f0

#endif
