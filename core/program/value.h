/* This is the arithmetic of expressions. A value is Q20 in 64 bits, so that a coordinate is as
 * precise at the world's edge as at its origin. Every function saturates, is defined for all
 * values, and has one exact result. Where a double appears, it is only a first guess. */
#ifndef KARST_PROGRAM_VALUE_H
#define KARST_PROGRAM_VALUE_H

#include "core/karst_recipe.h"
#include "core/math/fixed.h"

enum {
    KARST_VALUE_BITS = 20,
    KARST_VALUE_FRACTION = KARST_VALUE_ONE - 1,
    KARST_VALUE_TO_UNIT = KARST_VALUE_BITS - 8 /* A shift by this many bits gives 1/256 voxel. */
};

#define KARST_VALUE_MAX ((int64_t)KARST_VALUE_WHOLE_MAX * KARST_VALUE_ONE)

/* A span is all values from `low` to `high`, both included. */
typedef struct karst_span {
    int64_t low, high;
} karst_span;

#define KARST_ANY_VALUE ((karst_span){-KARST_VALUE_MAX, KARST_VALUE_MAX})

KARST_INLINE int64_t karst_clamp64(int64_t value, int64_t low, int64_t high)
{
    return karst_min64(karst_max64(value, low), high);
}

KARST_INLINE int64_t karst_magnitude(int64_t value)
{
    return value < 0 ? -value : value;
}

KARST_INLINE int64_t karst_value_saturate(int64_t value)
{
    return karst_clamp64(value, -KARST_VALUE_MAX, KARST_VALUE_MAX);
}

KARST_INLINE int64_t karst_value_of_voxels(int64_t voxels)
{
    return voxels * KARST_VALUE_ONE;
}

/* It takes 1/256 voxel. */
KARST_INLINE int64_t karst_value_of_length(int64_t length)
{
    return length * (1 << KARST_VALUE_TO_UNIT);
}

/* It rounds to nearest, and needs the raw product to be under 2^62. */
KARST_INLINE int64_t karst_value_small_product(int64_t a, int64_t b)
{
    return (a * b + KARST_VALUE_ONE / 2) >> KARST_VALUE_BITS;
}

/* It gives the same for any values, from their whole parts and their fractions. */
KARST_INLINE int64_t karst_value_product(int64_t a, int64_t b)
{
    const int64_t beyond = INT64_C(1) << 40;
    int64_t a_whole = a >> KARST_VALUE_BITS, a_rest = a & KARST_VALUE_FRACTION;
    int64_t b_whole = b >> KARST_VALUE_BITS, b_rest = b & KARST_VALUE_FRACTION;
    return karst_value_saturate(
        karst_clamp64(a_whole * b_whole, -beyond, beyond) * KARST_VALUE_ONE + a_whole * b_rest +
        a_rest * b_whole + karst_value_small_product(a_rest, b_rest));
}

/* It rounds down. Dividing by zero gives the largest value of the dividend's sign, or 0. The rest
 * is small, so it is exact although its terms wrap. */
KARST_INLINE int64_t karst_value_quotient(int64_t a, int64_t b)
{
    /* Masks and a limit on the dividend stand in for choices, which would keep a loop scalar. */
    int64_t flip = b >> 63, divisor = karst_max64(karst_magnitude(b), 1);
    int64_t most = karst_min64(divisor, 1 << 24) * (KARST_VALUE_WHOLE_MAX + 1);
    int64_t push = karst_clamp64(a, -1, 1) * (KARST_VALUE_MAX & (karst_magnitude(b) - 1) >> 63);
    int64_t dividend = karst_clamp64((a ^ flip) - flip + push, -most, most);
    int64_t quotient = (int64_t)((double)dividend * KARST_VALUE_ONE / (double)divisor);
    int64_t rest =
        (int64_t)((uint64_t)dividend * KARST_VALUE_ONE - (uint64_t)quotient * (uint64_t)divisor);
    return karst_value_saturate(quotient + (rest >= divisor) - (rest < 0));
}

/* It gives the whole root of a square that is known both roughly and by its low 64 bits. */
KARST_INLINE int64_t karst_value_root_of(double rough, uint64_t low_bits)
{
    const double most = (double)(KARST_VALUE_MAX + 2);
    double guess = sqrt(rough);
    int64_t root = (int64_t)(guess < most ? guess : most);
    int64_t rest = (int64_t)(low_bits - (uint64_t)root * (uint64_t)root);
    return karst_min64(root + (rest > 2 * root) - (rest < 0), KARST_VALUE_MAX);
}

/* Both round down. The root of a negative value is 0. */
KARST_INLINE int64_t karst_value_root(int64_t a)
{
    a = karst_max64(a, 0);
    return karst_value_root_of((double)a * KARST_VALUE_ONE, (uint64_t)a * KARST_VALUE_ONE);
}

KARST_INLINE int64_t karst_value_length(int64_t a, int64_t b, int64_t c)
{
    return karst_value_root_of(
        (double)a * (double)a + (double)b * (double)b + (double)c * (double)c,
        (uint64_t)a * (uint64_t)a + (uint64_t)b * (uint64_t)b + (uint64_t)c * (uint64_t)c);
}

/* `share` is clamped to the range from 0 to 1, at whose ends the result is exactly `a` or `b`. */
KARST_INLINE int64_t karst_value_mix(int64_t a, int64_t b, int64_t share)
{
    share = karst_clamp64(share, 0, KARST_VALUE_ONE);
    return a + ((b - a) >> KARST_VALUE_BITS) * share +
           karst_value_small_product((b - a) & KARST_VALUE_FRACTION, share);
}

KARST_INLINE karst_span karst_span_of_voxels(karst_interval voxels)
{
    return (karst_span){karst_value_of_voxels(voxels.low), karst_value_of_voxels(voxels.high)};
}

/* It takes 1/256 cell. */
KARST_INLINE karst_span karst_span_of_density(karst_interval density, int32_t lod)
{
    return (karst_span){karst_value_of_length((int64_t)density.low * (1 << lod)),
                        karst_value_of_length((int64_t)density.high * (1 << lod))};
}

KARST_INLINE karst_span karst_span_mix(karst_span a, karst_span b, karst_span share)
{
    return (karst_span){karst_min64(karst_value_mix(a.low, b.low, share.low),
                                    karst_value_mix(a.low, b.low, share.high)),
                        karst_max64(karst_value_mix(a.high, b.high, share.low),
                                    karst_value_mix(a.high, b.high, share.high))};
}

KARST_INLINE karst_span karst_span_magnitude(karst_span a)
{
    return (karst_span){karst_max64(karst_max64(a.low, -a.high), 0), karst_max64(-a.low, a.high)};
}

#endif
