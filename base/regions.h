/* These are tests and unions of regions, whose two ends are both included. */
#ifndef KARST_BASE_REGIONS_H
#define KARST_BASE_REGIONS_H

#include <stdbool.h>

#include "base/numbers.h"
#include "core/karst_world.h"

/* This one holds nothing, and adds nothing to a union. */
static inline karst_region karst_no_region(void)
{
    return (karst_region){{INT32_MAX, INT32_MAX, INT32_MAX}, {INT32_MIN, INT32_MIN, INT32_MIN}};
}

static inline bool karst_regions_overlap(const karst_region *a, const karst_region *b)
{
    bool all = true;
    for (int axis = 0; axis < 3; axis++)
        all &= a->low[axis] <= b->high[axis] && b->low[axis] <= a->high[axis];
    return all;
}

static inline bool karst_region_contains(const karst_region *outer, const karst_region *inner)
{
    bool all = true;
    for (int axis = 0; axis < 3; axis++)
        all &= outer->low[axis] <= inner->low[axis] && inner->high[axis] <= outer->high[axis];
    return all;
}

static inline karst_region karst_regions_union(karst_region a, const karst_region *b)
{
    for (int axis = 0; axis < 3; axis++) {
        a.low[axis] = (int32_t)karst_lesser(a.low[axis], b->low[axis]);
        a.high[axis] = (int32_t)karst_greater(a.high[axis], b->high[axis]);
    }
    return a;
}

static inline karst_region karst_regions_intersection(karst_region a, const karst_region *b)
{
    for (int axis = 0; axis < 3; axis++) {
        a.low[axis] = (int32_t)karst_greater(a.low[axis], b->low[axis]);
        a.high[axis] = (int32_t)karst_lesser(a.high[axis], b->high[axis]);
    }
    return a;
}

/* The region must lie in or near the world. */
static inline karst_region karst_region_widened(karst_region region, int32_t margin)
{
    for (int axis = 0; axis < 3; axis++) {
        region.low[axis] -= margin;
        region.high[axis] += margin;
    }
    return region;
}

#endif
