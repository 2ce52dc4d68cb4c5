/* These are tests and unions of regions, whose two ends are both included, and the regions of
 * tiles. */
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

/* These are the voxels of a tile in the world. Its level may be above KARST_LOD_MAX. */
static inline karst_region karst_region_of_tile(karst_tile_key key)
{
    int64_t side = (int64_t)KARST_TILE_CELLS << key.lod;
    const int32_t indices[3] = {key.x, key.y, key.z};
    karst_region cube;
    for (int axis = 0; axis < 3; axis++) {
        cube.low[axis] = (int32_t)(indices[axis] * side);
        cube.high[axis] = (int32_t)(cube.low[axis] + side - 1);
    }
    return cube;
}

/* This is the tile of a coarser level that holds a tile. */
static inline karst_tile_key karst_tile_ancestor(karst_tile_key key, int32_t level)
{
    int32_t up = level - key.lod;
    return (karst_tile_key){level, key.x >> up, key.y >> up, key.z >> up};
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
