/* What the protocols ask of the compiler beyond C99. GCC and Clang both provide it. */
#ifndef EM4_COMPILER_H
#define EM4_COMPILER_H

#include "kernels/kernels.h"
#include "kernels/registers.h"

/* Forbids inlining, so that a function's locals have a stack frame of their own. That saves stack,
 * as the frame is gone before the caller's next step. */
#define EM4_OWN_FRAME __attribute__((noinline))

/* Keeps a function in the image under its name and with its declared arguments, even after
 * link-time optimization, so that `ed25519m4 check` can call it. The linker still drops it if
 * nothing does. Arm's own linker would not, for a function that is marked as used. */
#if defined(__clang__) && !defined(__ARMCC_VERSION)
#define EM4_BY_NAME __attribute__((noinline, used))
#elif __has_attribute(noipa)
#define EM4_BY_NAME __attribute__((noipa))
#else
#define EM4_BY_NAME __attribute__((noinline))
#endif

/* States that a word which came from a secret is public on purpose, as a verdict is, and gives that
 * word, which must be 0, 1 or all ones unless there was a fault. The constant-time check then lets
 * the code branch on it, and lists the name in its report.
 * The mark is a symbol that names the register. With "$t." before it, debuggers pass over it.
 * It has an instruction of its own, or it would also mark any other path that joins this one there.
 */
#if defined(__thumb__) && defined(__ELF__)
#define EM4_PUBLIC(name, value)                                                                    \
    __extension__({                                                                                \
        uint32_t public_word = (uint32_t)(value);                                                  \
        __asm__ volatile("$t.em4_public." #name ".%0.%=: nop" : "+r"(public_word));                \
        public_word;                                                                               \
    })
#else
#define EM4_PUBLIC(name, value) em4_opaque((uint32_t)(value))
#endif

/* For a function that must share its caller's frame. */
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

/* What to ask of em4_wipe_stack, for C frames that take `bytes` on a 32-bit core. Portable kernels
 * add their deepest chain of calls, with a margin. */
#if !EM4_PORTABLE_SECRETS
#define EM4_WITH_KERNELS(bytes) (bytes)
#elif UINTPTR_MAX > 0xffffffff
#define EM4_WITH_KERNELS(bytes) (2 * (bytes) + 2432)
#elif EM4_LIMBS_FROM == EM4_ARMV6M
#define EM4_WITH_KERNELS(bytes) ((bytes) + 320)
#elif EM4_LIMBS_FROM == EM4_ARMV7M
#define EM4_WITH_KERNELS(bytes) ((bytes) + 384)
#elif defined(__OPTIMIZE__) && ED25519M4_LONG_MULTIPLY
#define EM4_WITH_KERNELS(bytes) ((bytes) + 1024)
#else /* unoptimized, or with the many temporaries of 16-bit products */
#define EM4_WITH_KERNELS(bytes) ((bytes) + 1408)
#endif

/* Wipes what the stages before it left on the stack and in registers, so that no share overwrites
 * its partner there.
 *
 * The wipe must start from the same sp as those calls did. As a tail call it would not: the frame
 * is popped first, and after link-time inlining that can be a large frame of the user's. The empty
 * asm comes after the call, so the call is never the last thing that a function does. */
EM4_ALWAYS_INLINE void em4_wipe_frames(size_t bytes) {
    em4_wipe_stack(EM4_WITH_KERNELS(bytes));
    __asm__("" : : : "memory");
}

/* Clears what a callee left in registers, which would show in the power drawn by the next code
 * that overwrites or saves them. */
EM4_ALWAYS_INLINE void em4_wipe_registers(void) {
    em4_wipe_frames(0);
}

/* A call that handles secrets gives the guard one of the bounds below: the most bytes that the C
 * frames of its work take together.
 * `ed25519m4 leakage` fails if one is too small. EM4_FRAMES scales a bound that holds for optimized
 * code to builds whose frames are larger. */
#ifndef __OPTIMIZE__
#define EM4_FRAMES(bytes) (2 * (bytes) + 256)
#elif defined(__SSP__) || defined(__SSP_STRONG__) || defined(__SSP_ALL__)
#define EM4_FRAMES(bytes) ((bytes) + EM4_ADDRESS_BYTES + 64) /* each frame may hold a canary */
#else
#define EM4_FRAMES(bytes) ((bytes) + EM4_ADDRESS_BYTES)
#endif

#if defined(__PIC__) || defined(__ARM_ROPI) || defined(__ARM_RWPI)
#define EM4_ADDRESS_BYTES 96 /* position-independent code computes addresses, and keeps them */
#else
#define EM4_ADDRESS_BYTES 0
#endif

/* Scalars are reduced, or points recovered, in further frames under these options. */
#if ED25519M4_LADDER || ED25519M4_COMB_BLOCKS * ED25519M4_COMB_TEETH * ED25519M4_COMB_SPACING < 255
#define EM4_FIXED_BASE_FRAMES 352
#elif EM4_COMB_IN_RAM
#define EM4_FIXED_BASE_FRAMES 64
#else
#define EM4_FIXED_BASE_FRAMES 0
#endif

#define EM4_FALLBACK_FRAMES EM4_FRAMES(384) /* of the ladder that stands in for a comb in RAM */
#define EM4_CONVERSION_FRAMES EM4_FRAMES(512)
#define EM4_STAGE_FRAMES EM4_FRAMES(128)  /* of a stage that handles one share */
#define EM4_SHARES_FRAMES EM4_FRAMES(384) /* of all the stages of one conversion */
#define EM4_HASH_UPDATE_FRAMES EM4_FRAMES(128)
#define EM4_HASH_FRAMES EM4_FRAMES(448)
#define EM4_X25519_FRAMES EM4_FRAMES(EM4_LIMBS_FROM == EM4_ARMV6M ? 224 : 352)
#define EM4_X25519_PUBLIC_FRAMES EM4_FRAMES(352 + EM4_FIXED_BASE_FRAMES)
#define EM4_SIGN_UPDATE_FRAMES EM4_FRAMES(224)
#define EM4_SIGN_FRAMES EM4_FRAMES((EM4_PORTABLE_SECRETS ? 896 : 928) + EM4_FIXED_BASE_FRAMES)
#define EM4_XEDDSA_FRAMES (EM4_SIGN_FRAMES + EM4_FRAMES(256))
#define EM4_SIGNER_FRAMES EM4_FRAMES(704 + EM4_FIXED_BASE_FRAMES)
#define EM4_PROTECTED_SIGN_FRAMES (EM4_SIGNER_FRAMES + EM4_FRAMES(608))
#define EM4_PROTECTED_FRAMES EM4_FRAMES(928 + EM4_FIXED_BASE_FRAMES)

/* For the calls of ed25519m4_group.h. Those that add points count the frame of the walk too. */
#define EM4_SCALAR_FRAMES EM4_FRAMES(352)
#define EM4_SCALAR_INVERSE_FRAMES EM4_FRAMES(608)
#define EM4_GROUP_FRAMES EM4_FRAMES(640)
#define EM4_GROUP_BASE_FRAMES EM4_FRAMES(416 + EM4_FIXED_BASE_FRAMES)
#define EM4_GROUP_PAIR_FRAMES EM4_FRAMES(896)
#define EM4_GROUP_TABLE_FRAMES EM4_FRAMES(768)

#endif
