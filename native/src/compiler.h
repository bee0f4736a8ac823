/* What the protocols ask of the compiler beyond C99. GCC and Clang both provide it. */
#ifndef EM4_COMPILER_H
#define EM4_COMPILER_H

#include "kernels/kernels.h"
#include "kernels/registers.h"

/* Forbids inlining, so that a function's locals have a stack frame of their own. That saves stack,
 * as the frame is gone before the caller's next step. And secrets in it lie below the caller's
 * frame, which is where em4_wipe_stack can reach them. */
#define EM4_OWN_FRAME __attribute__((noinline))

/* Forces inlining, so that a function has no return address for a glitch to change. */
#define EM4_ALWAYS_INLINE __attribute__((always_inline)) static inline

/* For a loop that is worth unrolling, unless the code is to be compact. */
#if ED25519M4_COMPACT
#define EM4_UNROLL
#else
#define EM4_UNROLL _Pragma("GCC unroll 16")
#endif

/* For a short loop that Clang would unroll, at a cost in flash and for no gain. */
#define EM4_ROLLED _Pragma("GCC unroll 1")

#define EM4_STATIC_ASSERT(condition) __extension__ _Static_assert(condition, #condition)

/* Hides a value from the optimizer, which could otherwise turn a mask back into a branch. */
static inline uint32_t em4_opaque(uint32_t value) {
    __asm__("" : "+r"(value));
    return value;
}

/* Clears what a callee left in registers, which would show in the power drawn by the next code
 * that overwrites or saves them. */
static inline void em4_wipe_registers(void) {
    em4_wipe_stack(0);
}

/* A public call that handles secrets does its work in an EM4_OWN_FRAME function, and then passes
 * em4_wipe_stack one of the bounds below: the most bytes that this work's C frames take together.
 * `ed25519m4 leakage` fails if one is too small. EM4_FRAMES scales a bound that holds for optimized
 * code to builds whose frames are larger. */
#ifndef __OPTIMIZE__
#define EM4_FRAMES(bytes) (2 * (bytes) + 256)
#elif defined(__SSP__) || defined(__SSP_STRONG__) || defined(__SSP_ALL__)
#define EM4_FRAMES(bytes) ((bytes) + 64) /* each frame may hold a canary */
#else
#define EM4_FRAMES(bytes) (bytes)
#endif

/* Scalars are reduced, or points recovered, in further frames under these options. */
#if ED25519M4_LADDER || ED25519M4_COMB_BLOCKS * ED25519M4_COMB_TEETH * ED25519M4_COMB_SPACING < 255
#define EM4_FIXED_BASE_FRAMES 352
#else
#define EM4_FIXED_BASE_FRAMES 0
#endif

#define EM4_CONVERSION_FRAMES EM4_FRAMES(512)
#define EM4_STEP_FRAMES EM4_FRAMES(128)   /* of a step that handles one share */
#define EM4_SHARES_FRAMES EM4_FRAMES(384) /* of all the steps of one conversion */
#define EM4_HASH_UPDATE_FRAMES EM4_FRAMES(128)
#define EM4_HASH_FRAMES EM4_FRAMES(448)
#define EM4_X25519_FRAMES EM4_FRAMES(352)
#define EM4_X25519_PUBLIC_FRAMES EM4_FRAMES(352 + EM4_FIXED_BASE_FRAMES)
#define EM4_SIGN_UPDATE_FRAMES EM4_FRAMES(224)
#define EM4_SIGN_FRAMES EM4_FRAMES(896 + EM4_FIXED_BASE_FRAMES)
#define EM4_XEDDSA_FRAMES (EM4_SIGN_FRAMES + EM4_FRAMES(256))
#define EM4_PROTECTED_SIGNER_FRAMES EM4_FRAMES(736 + EM4_FIXED_BASE_FRAMES)
#define EM4_PROTECTED_FRAMES EM4_FRAMES(1504 + EM4_FIXED_BASE_FRAMES)

#endif
