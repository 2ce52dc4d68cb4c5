/* Everything that depends on the compiler or the processor. */
#ifndef KARST_MATH_PLATFORM_H
#define KARST_MATH_PLATFORM_H

#include <math.h>
#include <stdbool.h>

#include "core/karst_core.h"

_Static_assert(-5 >> 1 == -3, "right shifts must round toward minus infinity");
_Static_assert((int16_t)0xffff == -1, "narrowing must wrap");

#if defined(__GNUC__)
#define KARST_INLINE static inline __attribute__((always_inline))
#else
#define KARST_INLINE static inline
#endif

/* Before a short loop that should become one vector operation, not be unrolled into scalars. */
#if defined(__GNUC__)
#define KARST_KEEP_LOOP _Pragma("GCC unroll 1")
#else
#define KARST_KEEP_LOOP
#endif

#if defined(__GNUC__) && (defined(__x86_64__) || defined(__i386__))
#define KARST_X86 1
#define KARST_FOR_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define KARST_FOR_AVX512 \
    __attribute__((target("avx2,bmi,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl")))
#else
#define KARST_X86 0
#endif

#if defined(__aarch64__) && defined(__AARCH64EL__)
#define KARST_NEON 1
#else
#define KARST_NEON 0
#endif

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define KARST_BIG_ENDIAN 1
#else
#define KARST_BIG_ENDIAN 0
#endif

/* Compiles the function body that follows once per instruction set, for the vectoriser:
 *
 *     KARST_VECTORIZED(negate, (int16_t *values, int count), (values, count)) { ... }
 *     negate[isa](values, count);
 *
 * What the body calls must be KARST_INLINE to be compiled along with it. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists that bring their own.
#if KARST_X86
#define KARST_VECTORIZED(name, parameters, arguments)                          \
    KARST_INLINE void name##_body parameters;                                  \
    static void name##_plain parameters                                        \
    {                                                                          \
        name##_body arguments;                                                 \
    }                                                                          \
    KARST_FOR_AVX2 static void name##_avx2 parameters                          \
    {                                                                          \
        name##_body arguments;                                                 \
    }                                                                          \
    KARST_FOR_AVX512 static void name##_avx512 parameters                      \
    {                                                                          \
        name##_body arguments;                                                 \
    }                                                                          \
    static void(*const name[KARST_ISA_COUNT])                                  \
        parameters = {name##_plain, name##_avx2, name##_avx512, name##_plain}; \
    KARST_INLINE void name##_body parameters
#else
#define KARST_VECTORIZED(name, parameters, arguments)                      \
    static void name##_body parameters;                                    \
    static void(*const name[KARST_ISA_COUNT])                              \
        parameters = {name##_body, name##_body, name##_body, name##_body}; \
    static void name##_body parameters
#endif
// NOLINTEND(bugprone-macro-parentheses)

KARST_INLINE bool karst_processor_has(karst_isa isa)
{
#if KARST_X86
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                __builtin_cpu_supports("bmi2");
    if (isa == KARST_ISA_AVX2)
        return avx2;
    if (isa == KARST_ISA_AVX512)
        return avx2 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl");
#endif
    return isa == KARST_ISA_BASELINE || (KARST_NEON && isa == KARST_ISA_NEON);
}

KARST_INLINE int karst_count_bits(uint64_t bits)
{
#if defined(__GNUC__)
    return __builtin_popcountll(bits);
#else
    int count = 0;
    for (; bits; bits &= bits - 1)
        count++;
    return count;
#endif
}

/* The position of the lowest set bit; 64 if there is none. */
KARST_INLINE int karst_lowest_bit(uint64_t bits)
{
#if defined(__GNUC__)
    return bits ? __builtin_ctzll(bits) : 64;
#else
    return karst_count_bits(~bits & (bits - 1));
#endif
}

#endif
