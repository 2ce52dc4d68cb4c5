/* These are the simplifier's vectors, alone and in the lanes of the vector unit.
 *
 * They are floats, which every vector unit multiplies quickly and which need no scaling. Each
 * operation must be rounded by itself for all builds to choose the same triangles. gcc does so with
 * -std=c11, and clang is told below. The stated error holds either way. */
#ifndef KARST_MESH_VECTORS_H
#define KARST_MESH_VECTORS_H

#include "core/math/fixed.h"

#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#endif

enum {
    KARST_FAN_LANES = 16
};

/* The body of this loop must have no branches, so that it becomes vector code. For clang, what it
 * writes must also come through `restrict` parameters that are used for nothing else. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name to declare.
#define KARST_FOR_EACH_FAN(lane) KARST_KEEP_LOOP for (int lane = 0; lane < KARST_FAN_LANES; lane++)

/* A loop within that one has a small, constant count, and must be unrolled whatever its length. */
#ifdef __clang__
#define KARST_UNROLL_LOOP _Pragma("clang loop unroll(full)")
#elif KARST_GNU
#define KARST_UNROLL_LOOP _Pragma("GCC unroll 8")
#else
#define KARST_UNROLL_LOOP
#endif

typedef int32_t karst_int_lanes[KARST_FAN_LANES];
typedef float karst_float_lanes[KARST_FAN_LANES];

typedef struct karst_vec_lanes {
    karst_float_lanes x, y, z;
} karst_vec_lanes;

typedef struct karst_vec {
    float x, y, z;
} karst_vec;

KARST_INLINE karst_vec karst_vec_minus(karst_vec a, karst_vec b)
{
    return (karst_vec){a.x - b.x, a.y - b.y, a.z - b.z};
}

KARST_INLINE karst_vec karst_vec_plus(karst_vec a, karst_vec b)
{
    return (karst_vec){a.x + b.x, a.y + b.y, a.z + b.z};
}

KARST_INLINE karst_vec karst_vec_times(karst_vec a, float factor)
{
    return (karst_vec){a.x * factor, a.y * factor, a.z * factor};
}

KARST_INLINE float karst_vec_dot(karst_vec a, karst_vec b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

KARST_INLINE karst_vec karst_vec_cross(karst_vec a, karst_vec b)
{
    return (karst_vec){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/* It gives `a` where the mask is all ones, and `b` where it is zero. */
KARST_INLINE int32_t karst_pick(int32_t mask, int32_t a, int32_t b)
{
    return (a & mask) | (b & ~mask);
}

/* A compiler may turn `?:` on floats into a branch, but not this. */
KARST_INLINE float karst_pick_float(int32_t mask, float a, float b)
{
    union {
        float value;
        int32_t bits;
    } first = {a}, second = {b};
    first.bits = karst_pick(mask, first.bits, second.bits);
    return first.value;
}

KARST_INLINE karst_vec karst_vec_pick(int32_t mask, karst_vec a, karst_vec b)
{
    return (karst_vec){karst_pick_float(mask, a.x, b.x), karst_pick_float(mask, a.y, b.y),
                       karst_pick_float(mask, a.z, b.z)};
}

KARST_INLINE karst_vec karst_lane_of(const karst_vec_lanes *lanes, int lane)
{
    return (karst_vec){lanes->x[lane], lanes->y[lane], lanes->z[lane]};
}

KARST_INLINE void karst_set_lane(karst_vec_lanes *lanes, int lane, karst_vec value)
{
    lanes->x[lane] = value.x;
    lanes->y[lane] = value.y;
    lanes->z[lane] = value.z;
}

#endif
