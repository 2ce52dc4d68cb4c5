/* Audits check what the generator promises, on the final field. */
#include "core/query/probe.h"

enum {
    STEP = KARST_UNIT / 2,
    CLEARANCE = KARST_UNIT / 2,
    GRADE_LIMIT = 8780, /* This is the tangent of 15 degrees, in Q15. */
    STRETCH_MAX = 1 << 28
};

static const char NO_ROOM[] = "the plan needs more working memory than the scratch has";

static const char *audit_stretch(karst_probe *probe, karst_point from, karst_point to,
                                 karst_point *place)
{
    karst_region world = karst_region_around(from, to, 0);
    *place = from;
    if (!karst_region_valid(&world))
        return "it leaves the world";
    karst_point delta = karst_minus(to, from);
    for (int axis = 0; axis < 3; axis++)
        if (karst_narrow(karst_component(delta, axis), STRETCH_MAX) != karst_component(delta, axis))
            return "its points are too far apart";
    if (karst_max64(delta.z, -delta.z) * KARST_Q15 > karst_level_length(delta) * GRADE_LIMIT)
        return "it is too steep";
    int64_t steps = karst_length(delta) / STEP + 1;
    for (int64_t step = 0; step <= steps; step++) {
        *place = karst_between(from, to, step, steps);
        karst_upright body = {karst_raised(*place, CLEARANCE), KARST_PLAYER_RADIUS,
                              KARST_PLAYER_HEIGHT};
        if (karst_overlap(probe, &body).hit)
            return "rock is in the way";
        if (!karst_is_supported(probe, &body, CLEARANCE + KARST_PLAYER_STEP))
            return "there is no ground";
    }
    return NULL;
}

const char *karst_audit_route(const karst_plan *plan, karst_scratch *scratch,
                              const karst_route *route, karst_point *place)
{
    karst_probe probe = karst_probe_start(plan, scratch);
    const char *fault = NULL;
    for (int32_t i = 1; i < route->point_count && !fault; i++)
        fault = audit_stretch(&probe, route->points[i - 1], route->points[i], place);
    return scratch->exhausted ? NO_ROOM : fault;
}

static const char *audit_box(const karst_plan *plan, karst_scratch *scratch, karst_box box,
                             karst_point *place)
{
    karst_scratch_begin(scratch);
    karst_interval bound = karst_field_bound(plan, scratch, &box);
    int16_t *density = KARST_TAKE(scratch, int16_t, KARST_BRICK_SAMPLES);
    karst_field_sample(plan, scratch, &box, density, NULL);
    if (scratch->exhausted)
        return NO_ROOM;
    int32_t side = box.size[0];
    for (int32_t i = 0; i < side * side * side; i++) {
        if (density[i] >= bound.low && density[i] <= bound.high)
            continue;
        *place = (karst_point){(int64_t)karst_box_voxel(&box, 0, i % side) * KARST_UNIT,
                               (int64_t)karst_box_voxel(&box, 1, i / side % side) * KARST_UNIT,
                               (int64_t)karst_box_voxel(&box, 2, i / side / side) * KARST_UNIT};
        return density[i] < bound.low ? "a sample is under its bound"
                                      : "a sample is over its bound";
    }
    return NULL;
}

const char *karst_audit_bounds(const karst_plan *plan, karst_scratch *scratch, karst_tile_key key,
                               karst_point *place)
{
    *place = (karst_point){0, 0, 0};
    if (karst_tile_check(key) != KARST_OK)
        return "the tile is outside the world";
    const char *fault = audit_box(plan, scratch, karst_box_of_tile(key, 0), place);
    return fault ? fault : audit_box(plan, scratch, karst_box_of_tile(key, 1), place);
}
