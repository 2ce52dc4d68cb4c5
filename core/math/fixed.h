/* This is fixed-point arithmetic. "Qn" is a number scaled by 2^n. All of it vectorises. */
#ifndef KARST_MATH_FIXED_H
#define KARST_MATH_FIXED_H

#include "core/math/platform.h"

enum {
    KARST_Q15 = 1 << 15
};

KARST_INLINE int32_t karst_min(int32_t a, int32_t b)
{
    return a < b ? a : b;
}

KARST_INLINE int32_t karst_max(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

KARST_INLINE int32_t karst_clamp(int32_t value, int32_t low, int32_t high)
{
    return karst_min(karst_max(value, low), high);
}

KARST_INLINE int64_t karst_min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

KARST_INLINE int64_t karst_max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

KARST_INLINE int32_t karst_abs(int32_t value)
{
    return value < 0 ? -value : value;
}

/* It narrows to the range from -limit to limit. */
KARST_INLINE int32_t karst_narrow(int64_t value, int32_t limit)
{
    if (value < -limit)
        return -limit;
    return value > limit ? limit : (int32_t)value;
}

KARST_INLINE int16_t karst_saturate16(int32_t value)
{
    return (int16_t)karst_clamp(value, INT16_MIN, INT16_MAX);
}

KARST_INLINE int16_t karst_clamp16(int16_t value, int16_t low, int16_t high)
{
    int16_t raised = (int16_t)(value > low ? value : low);
    return (int16_t)(raised < high ? raised : high);
}

KARST_INLINE int16_t karst_max16(int16_t a, int16_t b)
{
    return (int16_t)(a > b ? a : b);
}

/* These give floor(a * b / 2^16), and a * b / 2^15 to the nearest. Vector units have both for
 * 16-bit lanes, and compilers know them in just these words. */
KARST_INLINE int16_t karst_high_product(int16_t a, int16_t b)
{
    return (int16_t)((a * b) >> 16);
}

KARST_INLINE int16_t karst_scale16(int16_t a, int16_t b)
{
    return (int16_t)((((a * b) >> 14) + 1) >> 1);
}

/* It gives floor(value * factor / 2^15) without leaving 32 bits, for |factor| <= 2^16. */
KARST_INLINE int32_t karst_scale(int32_t value, int32_t factor)
{
    return (value >> 15) * factor + (((value & (KARST_Q15 - 1)) * factor) >> 15);
}

/* It gives floor(sqrt(square)) for 0 <= square < 2^31 - 2^17. The float is only a first guess,
 * which is rounded to the nearest and so is right or one too large. */
KARST_INLINE int32_t karst_sqrt(int32_t square)
{
    int32_t root = (int32_t)(sqrtf((float)square) + 0.5F);
    return root + ((int32_t)((uint32_t)square - (uint32_t)root * (uint32_t)root) >> 31);
}

/* It gives floor(dividend / divisor) for dividend >= 0, divisor > 0, a sum under 2^31 and a
 * quotient under 2^20. Vector units have no integer division; the float is only a first guess. */
KARST_INLINE int32_t karst_divide(int32_t dividend, int32_t divisor)
{
    int32_t quotient = (int32_t)((float)dividend / (float)divisor);
    int32_t rest = dividend - quotient * divisor;
    return quotient + (rest >= divisor) - (rest < 0);
}

/* It gives 6t^5 - 15t^4 + 10t^3, from 0 to 32767 for Q15 `t` from 0 to 1. It is written around t =
 * 1/2, where the terms are small and little is lost to rounding. */
KARST_INLINE int32_t karst_fade(int32_t t)
{
    int32_t centred = t - KARST_Q15 / 2;
    int32_t square = (centred * centred) >> 13;           /* It is Q17. */
    int32_t inner = 5 * 8192 - ((6 * square) >> 4);       /* It is Q13. */
    int32_t slope = 15 * 8192 - ((square * inner) >> 14); /* It is Q16. */
    return karst_clamp(KARST_Q15 / 2 + ((centred * slope) >> 16), 0, KARST_Q15 - 1);
}

/* An interval is all values from `low` to `high`, both included. */
typedef struct karst_interval {
    int32_t low, high;
} karst_interval;

KARST_INLINE karst_interval karst_interval_add(karst_interval a, karst_interval b)
{
    return (karst_interval){a.low + b.low, a.high + b.high};
}

KARST_INLINE karst_interval karst_interval_min(karst_interval a, karst_interval b)
{
    return (karst_interval){karst_min(a.low, b.low), karst_min(a.high, b.high)};
}

KARST_INLINE karst_interval karst_interval_max(karst_interval a, karst_interval b)
{
    return (karst_interval){karst_max(a.low, b.low), karst_max(a.high, b.high)};
}

KARST_INLINE karst_interval karst_interval_clamp(karst_interval a, int32_t low, int32_t high)
{
    return (karst_interval){karst_clamp(a.low, low, high), karst_clamp(a.high, low, high)};
}

KARST_INLINE karst_interval karst_interval_hull(karst_interval a, karst_interval b)
{
    return (karst_interval){karst_min(a.low, b.low), karst_max(a.high, b.high)};
}

/* It bounds karst_scale for factors that are not negative. */
KARST_INLINE karst_interval karst_interval_scale(karst_interval value, karst_interval factor)
{
    return (karst_interval){karst_scale(value.low, value.low < 0 ? factor.high : factor.low),
                            karst_scale(value.high, value.high < 0 ? factor.low : factor.high)};
}

#endif
