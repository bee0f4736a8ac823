/* What power.c and moments.c need to use the host's vector unit. */
#include <stddef.h>

/* Every loop over the lanes is meant for the vectorizer. No lane depends on another. */
#if defined(__clang__)
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#pragma GCC optimize("O3")
#define INDEPENDENT _Pragma("GCC ivdep")
#endif
#define EACH_LANE INDEPENDENT for (size_t i = 0; i < LANES; i++)
#define INLINE static inline __attribute__((always_inline))

/* A compiler may assume only the oldest x86-64, so the same code is built for two newer ones. */
#if defined(__x86_64__)
#define AVX512 __attribute__((target("avx512f,avx512bw,avx512vl,avx512dq,avx512vpopcntdq")))
#define HAS_AVX512 (__builtin_cpu_supports("avx512vpopcntdq") && __builtin_cpu_supports("avx512bw"))
#define AVX2 __attribute__((target("avx2")))
#define HAS_AVX2 __builtin_cpu_supports("avx2")
#else
#define AVX512
#define HAS_AVX512 0
#define AVX2
#define HAS_AVX2 0
#endif
