/* This header holds everything that depends on the compiler or the processor. */
#ifndef KARST_MATH_PLATFORM_H
#define KARST_MATH_PLATFORM_H

#include <math.h>
#include <stdbool.h>

#include "core/karst_core.h"

_Static_assert(-5 >> 1 == -3, "right shifts must round toward minus infinity");
_Static_assert((int16_t)0xffff == -1, "narrowing must wrap");

/* For its MSVC target clang has the same extensions, but does not say so. */
#if defined(__GNUC__) || defined(__clang__)
#define KARST_GNU 1
#else
#define KARST_GNU 0
#endif

#if KARST_GNU
#define KARST_INLINE static inline __attribute__((always_inline))
#else
#define KARST_INLINE static inline
#endif

/* This goes before a short loop that should become one vector operation, and not be unrolled into
 * scalars. */
#if KARST_GNU
#define KARST_KEEP_LOOP _Pragma("GCC unroll 1")
#else
#define KARST_KEEP_LOOP
#endif

#if KARST_GNU && (defined(__x86_64__) || defined(__i386__))
#define KARST_X86 1
#define KARST_FOR_SSSE3 __attribute__((target("ssse3")))
#define KARST_FOR_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define KARST_FOR_AVX512 \
    __attribute__((target("avx2,bmi,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl")))
#elif defined(_M_X64) && !defined(_M_ARM64EC)
/* Microsoft's compiler takes any intrinsic in any function, so it gets the kernels that are written
 * with those. It vectorises all other loops for the one instruction set of its command line. */
#define KARST_X86 1
#define KARST_FOR_SSSE3
#define KARST_FOR_AVX2
#define KARST_FOR_AVX512
#else
#define KARST_X86 0
#endif

#if KARST_GNU && defined(__AARCH64EL__)
#define KARST_NEON 1
#else
#define KARST_NEON 0
#endif

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define KARST_BIG_ENDIAN 1
#else
#define KARST_BIG_ENDIAN 0
#endif

/* This compiles the function body that follows once per instruction set, for the vectoriser:
 *
 *     KARST_VECTORIZED(negate, (int16_t *values, int count), (values, count)) { ... }
 *     negate[isa](values, count);
 *
 * What the body calls must be KARST_INLINE to be compiled along with it. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists that bring their own.
#if KARST_X86 && KARST_GNU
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

#if KARST_X86
#if KARST_GNU
#include <cpuid.h>
#else
#include <intrin.h>
#endif

/* These are the registers that the instruction CPUID sets. */
typedef struct karst_cpuid {
    unsigned a, b, c, d;
} karst_cpuid;

/* It gives zeros for a leaf that the processor lacks. __builtin_cpu_supports would need a run-time
 * library that MSVC's linker does not bring. */
KARST_INLINE karst_cpuid karst_ask_processor(unsigned leaf)
{
    karst_cpuid found = {0};
#if KARST_GNU
    __get_cpuid_count(leaf, 0, &found.a, &found.b, &found.c, &found.d);
#else
    int got[4];
    __cpuidex(got, 0, 0);
    if ((unsigned)got[0] >= leaf) {
        __cpuidex(got, (int)leaf, 0);
        found =
            (karst_cpuid){(unsigned)got[0], (unsigned)got[1], (unsigned)got[2], (unsigned)got[3]};
    }
#endif
    return found;
}

/* It gives a bit for each kind of register that the system saves between threads. */
KARST_INLINE unsigned karst_saved_registers(void)
{
#if KARST_GNU
    unsigned low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
#else
    return (unsigned)_xgetbv(0);
#endif
}

/* It gives the best instruction set that both processor and system support. */
KARST_INLINE karst_isa karst_x86_level(void)
{
    const unsigned can_ask_system = 1U << 27, saves_ymm = 0x06, saves_zmm = 0xe6;
    const unsigned avx2 = 1U << 3 | 1U << 5 | 1U << 8;                 /* BMI, AVX2 and BMI2. */
    const unsigned avx512 = 1U << 16 | 1U << 17 | 1U << 30 | 1U << 31; /* F, DQ, BW and VL. */
    if (!(karst_ask_processor(1).c & can_ask_system))
        return KARST_ISA_BASELINE;
    unsigned has = karst_ask_processor(7).b, saved = karst_saved_registers();
    if ((has & avx2) != avx2 || (saved & saves_ymm) != saves_ymm)
        return KARST_ISA_BASELINE;
    return (has & avx512) == avx512 && (saved & saves_zmm) == saves_zmm ? KARST_ISA_AVX512
                                                                        : KARST_ISA_AVX2;
}
#endif

KARST_INLINE bool karst_processor_has(karst_isa isa)
{
#if KARST_X86
    if (isa == KARST_ISA_AVX2 || isa == KARST_ISA_AVX512)
        return isa <= karst_x86_level();
#endif
    return isa == KARST_ISA_BASELINE || (KARST_NEON && isa == KARST_ISA_NEON);
}

KARST_INLINE bool karst_processor_has_ssse3(void)
{
#if KARST_X86
    return karst_ask_processor(1).c >> 9 & 1;
#else
    return false;
#endif
}

KARST_INLINE int karst_count_bits(uint64_t bits)
{
#if KARST_GNU
    return __builtin_popcountll(bits);
#else
    int count = 0;
    for (; bits; bits &= bits - 1)
        count++;
    return count;
#endif
}

/* It gives the position of the highest set bit, of which there must be one. */
KARST_INLINE int karst_highest_bit(uint32_t bits)
{
#if KARST_GNU
    return 63 - __builtin_clzll(bits);
#else
    int position = 0;
    while (bits >>= 1)
        position++;
    return position;
#endif
}

/* It gives the position of the lowest set bit, or 64 if there is none. */
KARST_INLINE int karst_lowest_bit(uint64_t bits)
{
#if KARST_GNU
    return bits ? __builtin_ctzll(bits) : 64;
#else
    return karst_count_bits(~bits & (bits - 1));
#endif
}

#endif
