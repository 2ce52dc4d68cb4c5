/* This file proves that regions far larger than a tile are empty. An op's own bound cannot, since
 * it looks at each feature in its box. */
#include "core/field/plan.h"
#include "core/field/settings.h"
#include "core/field/waters.h"
#include "core/ops/ground.h"

extern const karst_op karst_op_ground_caves, karst_op_ground_layer_lines, karst_op_ore;

/* The ends are in 1/256 voxel. */
static bool meets_span(const karst_region *region, int axis, int64_t low, int64_t high)
{
    return low >> 8 <= region->high[axis] && (high >> 8) + 1 >= region->low[axis];
}

static bool meets_stamp(const karst_region *region, const karst_stamp *stamp)
{
    karst_copy_group all = {.scale = KARST_RATIO_ONE};
    if (stamp->list.counts[0] > 0)
        all = karst_copy_group_at(&stamp->list, stamp->list.top, 0);
    karst_stamp_extent extent = karst_extent_of_copy(stamp, all.scale);
    const karst_point *at = &stamp->place;
    return meets_span(region, 0, at->x + all.low[0] - extent.level,
                      at->x + all.high[0] + extent.level) &&
           meets_span(region, 1, at->y + all.low[1] - extent.level,
                      at->y + all.high[1] + extent.level) &&
           (stamp->ground || meets_span(region, 2, at->z + all.low[2] + extent.bottom,
                                        at->z + all.high[2] + extent.top));
}

static bool meets_spine(const karst_region *region, const karst_plan *plan)
{
    const int64_t girth = (int64_t)64 * KARST_UNIT, reach = KARST_PASSAGE_REACH + girth;
    const karst_strate *first = plan->strates, *last = first + plan->strate_count - 1;
    return meets_span(region, 0, -reach, reach) && meets_span(region, 1, -reach, reach) &&
           meets_span(region, 2, last->info.landing - girth, first->info.landing + girth);
}

/* It gives the least and the greatest distance of the region's columns from the origin, or a value
 * past any world's radius. */
static karst_interval distances_from_origin(const karst_region *region)
{
    int64_t least = 0, most = 0;
    for (int axis = 0; axis < 2; axis++) {
        int64_t nearest = karst_clamp(0, region->low[axis], region->high[axis]);
        int64_t furthest = karst_max(-region->low[axis], region->high[axis]);
        least += nearest * nearest;
        most += furthest * furthest;
    }
    return (karst_interval){(int32_t)karst_sqrt64((uint64_t)least),
                            (int32_t)karst_sqrt64((uint64_t)most) + 1};
}

static bool is_outside_strates(const karst_region *region, const karst_plan *plan)
{
    const karst_strate *first = plan->strates, *last = first + plan->strate_count - 1;
    if (plan->radius && distances_from_origin(region).low > plan->radius)
        return true;
    return !plan->endless && (region->high[2] < last->info.bottom ||
                              (!first->info.open_sky && region->low[2] > first->info.top));
}

/* A modifier that is not known to leave air alone is taken to build in it. */
static bool has_rock_only_under_ground(const karst_strate *strate)
{
    bool all = strate->info.open_sky && karst_strate_has_ground(strate) &&
               !karst_ground_of(strate)->has_density;
    for (int32_t i = 1; i < strate->stage_count; i++) {
        const karst_op *op = strate->stages[i].op;
        all &= !op->bound || op == &karst_op_ground_caves || op == &karst_op_ground_layer_lines ||
               op == &karst_op_ore;
    }
    return all;
}

static bool is_open_sky(const karst_region *region, const karst_plan *plan, karst_isa isa,
                        int32_t max_lod)
{
    const karst_strate *strate = plan->strates;
    int64_t low = (int64_t)region->low[2] * KARST_UNIT;
    if (!has_rock_only_under_ground(strate) ||
        region->low[2] <= strate->info.bottom + strate->below.depth ||
        (plan->radius && distances_from_origin(region).high >= plan->radius - KARST_RIM) ||
        (!strate->has_water_by_columns && strate->info.water >= low))
        return false;
    const karst_landscape *ground = karst_ground_of(strate);
    karst_area area = {{{region->low[0], region->high[0]}, {region->low[1], region->high[1]}}};
    for (int32_t lod = 0; lod <= max_lod; lod++) {
        karst_area warped = karst_area_warped(isa, &area, ground->warp, lod);
        if (ground->base + karst_ground_bound(ground, isa, lod, &area, &warped).high >= low ||
            (strate->has_water_by_columns &&
             karst_water_may_lie(strate, isa, lod, &area, low, INT64_MAX)))
            return false;
    }
    return true;
}

karst_tile_state karst_region_prove(const karst_plan *plan, karst_scratch *scratch,
                                    const karst_region *region, int32_t max_lod)
{
    if (karst_region_check(region) != KARST_OK || max_lod < 0 || max_lod > KARST_LOD_MAX)
        return KARST_TILE_UNKNOWN;
    /* This covers the lattice points just past the region, and the blends of stamps. */
    int32_t margin = (1 << max_lod) + KARST_STAMP_BLEND_MAX / KARST_UNIT;
    karst_region wider = *region;
    for (int axis = 0; axis < 3; axis++) {
        wider.low[axis] -= margin;
        wider.high[axis] += margin;
    }
    if (meets_spine(&wider, plan))
        return KARST_TILE_UNKNOWN;
    for (int32_t i = 0; i < plan->stamp_count; i++)
        if (meets_stamp(&wider, &plan->stamps[i]))
            return KARST_TILE_UNKNOWN;
    if (is_outside_strates(&wider, plan))
        return KARST_TILE_SOLID;
    return is_open_sky(&wider, plan, scratch->isa, max_lod) ? KARST_TILE_AIR : KARST_TILE_UNKNOWN;
}
