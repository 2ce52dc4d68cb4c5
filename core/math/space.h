/* This header has points, angles and regions for placing features. Lengths are in 1/256 voxel. */
#ifndef KARST_MATH_SPACE_H
#define KARST_MATH_SPACE_H

#include "core/karst_world.h"
#include "core/math/fixed.h"

/* The result is Q15, within 4 units. */
KARST_INLINE int32_t karst_sine(int32_t angle)
{
    int32_t centred = (int16_t)(angle & (KARST_TURN - 1));
    /* It is Q14. */
    int32_t quarter = KARST_TURN / 4 - karst_abs(karst_abs(centred) - KARST_TURN / 4);
    int32_t square = (quarter * quarter) >> 13;
    int32_t slope = 21166 - ((square * (2605 - ((square * 143) >> 15))) >> 15);
    slope = 51472 - ((square * slope) >> 15);
    int32_t magnitude = karst_min((quarter * slope) >> 14, KARST_Q15);
    return centred < 0 ? -magnitude : magnitude;
}

KARST_INLINE int32_t karst_cosine(int32_t angle)
{
    return karst_sine(angle + KARST_TURN / 4);
}

/* It gives floor(sqrt(square)). */
int64_t karst_sqrt64(uint64_t square);

/* It gives the angle of (x, y) within 3 units, and 0 for the origin. Both must be within 2^40. */
int32_t karst_angle_of(int64_t x, int64_t y);

KARST_INLINE karst_point karst_plus(karst_point a, karst_point b)
{
    return (karst_point){a.x + b.x, a.y + b.y, a.z + b.z};
}

KARST_INLINE karst_point karst_minus(karst_point a, karst_point b)
{
    return (karst_point){a.x - b.x, a.y - b.y, a.z - b.z};
}

KARST_INLINE karst_point karst_raised(karst_point point, int64_t rise)
{
    return (karst_point){point.x, point.y, point.z + rise};
}

/* It gives the point `part / whole` of the way from `a` to `b`. */
KARST_INLINE karst_point karst_between(karst_point a, karst_point b, int64_t part, int64_t whole)
{
    return (karst_point){a.x + (b.x - a.x) * part / whole, a.y + (b.y - a.y) * part / whole,
                         a.z + (b.z - a.z) * part / whole};
}

/* It takes a level step from a point. */
KARST_INLINE karst_point karst_toward(karst_point from, int32_t angle, int64_t length)
{
    return (karst_point){from.x + ((length * karst_cosine(angle)) >> 15),
                         from.y + ((length * karst_sine(angle)) >> 15), from.z};
}

/* It gives a point `along` a heading from another, and `aside` to the left of that. */
KARST_INLINE karst_point karst_offset(karst_point from, int32_t heading, int64_t along,
                                      int64_t aside)
{
    return karst_toward(karst_toward(from, heading, along), heading + KARST_TURN / 4, aside);
}

/* These four take offsets, not places: each component must be within 2^30. */
KARST_INLINE int64_t karst_dot(karst_point a, karst_point b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

KARST_INLINE karst_point karst_cross(karst_point a, karst_point b)
{
    return (karst_point){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

KARST_INLINE int64_t karst_length(karst_point delta)
{
    return karst_sqrt64((uint64_t)karst_dot(delta, delta));
}

KARST_INLINE int64_t karst_level_length(karst_point delta)
{
    return karst_length((karst_point){delta.x, delta.y, 0});
}

KARST_INLINE int64_t karst_component(karst_point point, int axis)
{
    return (const int64_t[]){point.x, point.y, point.z}[axis];
}

KARST_INLINE int32_t karst_floor_divide(int32_t value, int32_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

/* It gives the whole voxels that hold everything within `reach` of the box between two points. */
karst_region karst_region_around(karst_point a, karst_point b, int64_t reach);

KARST_INLINE karst_region karst_region_hull(karst_region a, karst_region b)
{
    for (int axis = 0; axis < 3; axis++) {
        a.low[axis] = karst_min(a.low[axis], b.low[axis]);
        a.high[axis] = karst_max(a.high[axis], b.high[axis]);
    }
    return a;
}

KARST_INLINE bool karst_point_in_world(karst_point place)
{
    const int64_t edge = (int64_t)KARST_WORLD_EDGE * KARST_UNIT;
    bool inside = true;
    for (int axis = 0; axis < 3; axis++)
        inside &= karst_component(place, axis) >= -edge && karst_component(place, axis) < edge;
    return inside;
}

/* A valid region is not empty, and lies within the world. */
KARST_INLINE bool karst_region_valid(const karst_region *region)
{
    bool valid = true;
    for (int axis = 0; axis < 3; axis++)
        valid &= region->low[axis] <= region->high[axis] &&
                 region->low[axis] >= -KARST_WORLD_EDGE && region->high[axis] <= KARST_WORLD_EDGE;
    return valid;
}

KARST_INLINE bool karst_regions_meet(const karst_region *a, const karst_region *b)
{
    bool meet = true;
    for (int axis = 0; axis < 3; axis++)
        meet &= a->low[axis] <= b->high[axis] && b->low[axis] <= a->high[axis];
    return meet;
}

/* It tells whether anything within `reach` of the box between two points lies in the region. */
KARST_INLINE bool karst_region_near(const karst_region *region, karst_point a, karst_point b,
                                    int64_t reach)
{
    bool near = true;
    for (int axis = 0; axis < 3; axis++) {
        int64_t from = karst_component(a, axis), to = karst_component(b, axis);
        near &= (karst_min64(from, to) - reach) >> 8 <= region->high[axis] &&
                (karst_max64(from, to) + reach) >> 8 >= (int64_t)region->low[axis] - 1;
    }
    return near;
}

#endif
