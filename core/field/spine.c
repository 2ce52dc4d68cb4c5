#include "core/field/spine.h"

#include "core/field/settings.h"
#include "core/field/walkway.h"

enum {
    LEAST_LANDING = 12 * KARST_UNIT,
    DOME_MAX = 16 * KARST_UNIT,
    WARP = 3 * KARST_UNIT,
    STRETCH = 800, /* This is the stretch of a landing's slab, the flattest shape here. */
    /* No shape ends further than this from a point of a passage, or from the middle of a
     * landing. */
    GIRTH = 34 * KARST_UNIT,
    INFLUENCE = GIRTH + 22 * KARST_UNIT,
    ROUTE_POINTS = 64
};

static int32_t setting(const karst_strate *strate, int32_t which)
{
    return karst_strate_settings(strate)[which];
}

static int32_t turn_between(int32_t from, int32_t to)
{
    return (int16_t)((to - from) & (KARST_TURN - 1));
}

void karst_aim_passages(karst_plan *plan)
{
    for (int32_t i = 0; i < plan->strate_count; i++) {
        karst_strate *strate = &plan->strates[i];
        karst_passage *down = &strate->passage;
        down->id = karst_salt_text(strate->salt, "passage");
        down->style = i + 1 < plan->strate_count ? setting(strate, KARST_STRATE_PASSAGE) : 0;
        down->heading = karst_roll(down->id, 0, 0, KARST_TURN - 1);
        bool entered = i > 0 && strate[-1].passage.style != KARST_PASSAGE_NONE;
        int32_t arrival = entered ? strate[-1].passage.heading : down->heading;
        /* Side by side, the way down would undercut the way in. */
        if (entered && karst_abs(turn_between(arrival, down->heading)) < KARST_TURN / 4)
            down->heading += KARST_TURN / 2;
        strate->free_heading = arrival + turn_between(arrival, down->heading) / 2 + KARST_TURN / 2;
        strate->landing_radius = karst_max(setting(strate, KARST_STRATE_LANDING),
                                           entered || down->style ? LEAST_LANDING : 0);
    }
}

void karst_lay_passages(karst_plan *plan)
{
    for (karst_strate *upper = plan->strates; upper + 1 < plan->strates + plan->strate_count;
         upper++) {
        karst_passage *passage = &upper->passage;
        passage->radius = setting(upper, KARST_STRATE_PASSAGE_RADIUS);
        passage->top = upper->info.landing;
        passage->drop = upper->info.landing - upper[1].info.landing;
        for (int end = 0; end < 2; end++)
            passage->rims[end] = upper[end].landing_radius - KARST_UNIT / 2;
        passage->warp = karst_warp_make(passage->id, 14 * KARST_UNIT, WARP, WARP / 3);
        if (passage->style != KARST_PASSAGE_NONE)
            karst_passage_lay(passage, karst_strate_settings(upper));
    }
}

/* ---- Drawing ---- */

static karst_point landing_of(const karst_strate *strate)
{
    return (karst_point){0, 0, strate->info.landing};
}

static void draw_landing(karst_canvas *canvas, const karst_strate *strate, bool carving)
{
    int32_t radius = strate->landing_radius;
    if (!karst_canvas_shows(canvas, radius))
        return;
    int32_t height = carving ? karst_min(radius, DOME_MAX) : radius / 3;
    karst_shape shape = karst_ellipsoid(
        (karst_ellipsoid_def){landing_of(strate), {radius, radius, height}, 0, carving});
    if (carving)
        karst_carve(canvas, &shape, 0, 0);
    else
        karst_build(canvas, &shape, 0, KARST_MATERIAL_PATH);
}

/* A fall is carved in lengths that keep a shape's full precision, on a grid of their own. */
static void carve_fall(karst_canvas *canvas, const karst_region *region, karst_point top,
                       int64_t drop, int32_t radius)
{
    enum {
        LENGTH = 128 * KARST_UNIT
    };
    int64_t first =
        karst_max64((top.z - (int64_t)region->high[2] * KARST_UNIT - GIRTH) / LENGTH, 0);
    for (int64_t depth = first * LENGTH;
         depth < drop && top.z - depth + GIRTH >= (int64_t)region->low[2] * KARST_UNIT;
         depth += LENGTH) {
        karst_point ends[2] = {karst_raised(top, radius - depth),
                               karst_raised(top, radius - karst_min64(depth + LENGTH, drop))};
        karst_shape fall =
            karst_capsule((karst_capsule_def){{ends[0], ends[1]}, {radius, radius}, 0});
        karst_carve(canvas, &fall, 0, 0);
    }
}

static karst_shape fissure(const karst_passage *crack, karst_point from, karst_point to)
{
    karst_point delta = karst_minus(from, to);
    karst_point own = karst_offset((karst_point){0, 0, 0}, -crack->heading, delta.x, delta.y);
    return karst_prism((karst_prism_def){
        karst_raised(karst_between(from, to, 1, 2), 2 * KARST_UNIT),
        {crack->radius * 2 / 5, crack->radius * 5 / 2, (int32_t)delta.z / 2 + 2 * KARST_UNIT},
        crack->heading,
        .corner = crack->radius,
        .lean = {karst_narrow(own.x * KARST_Q15 / delta.z, KARST_Q15),
                 karst_narrow(own.y * KARST_Q15 / delta.z, KARST_Q15)}});
}

static int32_t radius_at(const karst_passage *passage, int32_t index)
{
    if (index == 0 || index == passage->point_count - 1)
        return passage->radius * 6 / 5;
    if (passage->style != KARST_PASSAGE_WORM)
        return passage->radius;
    return karst_roll(passage->id, 8 + (uint32_t)index, passage->radius * 4 / 5,
                      passage->radius * 5 / 4);
}

static bool is_built(const karst_passage *passage)
{
    return passage->style == KARST_PASSAGE_RAMP || passage->style == KARST_PASSAGE_SPIRAL;
}

static void draw_stretch(karst_canvas *canvas, const karst_region *region,
                         const karst_passage *passage, int32_t index, bool carving)
{
    karst_point from = karst_passage_point(passage, index);
    karst_point to = karst_passage_point(passage, index + 1);
    if (!karst_region_near(region, from, to, GIRTH))
        return;
    karst_point delta = karst_minus(to, from);
    bool floored = delta.z == 0 || (is_built(passage) && -delta.z <= karst_level_length(delta));
    int32_t radii[2] = {radius_at(passage, index), radius_at(passage, index + 1)};
    if (!carving) {
        if (floored)
            karst_build_deck(canvas, from, to);
        return;
    }
    karst_shape shape = karst_corridor(from, to, radii[0], radii[1]);
    if (!floored && passage->style == KARST_PASSAGE_CRACK) {
        shape = fissure(passage, from, to);
    } else if (delta.x == 0 && delta.y == 0) {
        carve_fall(canvas, region, from, -delta.z, passage->radius);
        return;
    } else if (!floored) {
        shape.as.capsule.floor = 0;
    }
    karst_carve(canvas, &shape, 0, 0);
}

/* It gives the first stretch that reaches down to `z`. */
static int32_t first_stretch_down_to(const karst_passage *passage, int64_t z)
{
    int32_t low = 0;
    for (int32_t high = passage->point_count - 1; low < high;) {
        int32_t middle = (low + high) / 2;
        if (karst_passage_point(passage, middle + 1).z <= z)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static karst_region widened(karst_region region, int32_t reach)
{
    for (int axis = 0; axis < 3; axis++) {
        region.low[axis] -= reach / KARST_UNIT;
        region.high[axis] += reach / KARST_UNIT;
    }
    return region;
}

static void draw_passage(karst_canvas *canvas, const karst_region *region,
                         const karst_passage *passage, bool carving)
{
    karst_region near = widened(*region, GIRTH);
    if (passage->style == KARST_PASSAGE_NONE || (!carving && !is_built(passage)) ||
        !karst_canvas_shows(canvas, 2 * passage->radius) ||
        !karst_regions_meet(&near, &passage->course))
        return;
    karst_canvas_warp(canvas, is_built(passage) ? NULL : &passage->warp);
    for (int32_t i = first_stretch_down_to(passage, (int64_t)near.high[2] * KARST_UNIT);
         i + 1 < passage->point_count &&
         karst_passage_point(passage, i).z >= (int64_t)near.low[2] * KARST_UNIT;
         i++)
        draw_stretch(canvas, region, passage, i, carving);
    karst_canvas_warp(canvas, NULL);
}

/* It gives the last strate whose landing is above `z`, or else the first. */
static int32_t strate_over(const karst_plan *plan, int64_t z)
{
    int32_t low = 0;
    for (int32_t high = plan->strate_count - 1; low < high;) {
        int32_t middle = (low + high + 1) / 2;
        if (plan->strates[middle].info.landing > z)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static int32_t spine_shaft_of(const karst_plan *plan, const karst_strate *strate)
{
    return strate->index + 1 < plan->strate_count ? setting(strate, KARST_STRATE_SPINE_SHAFT) : 0;
}

void karst_draw_spine(const karst_plan *plan, karst_canvas *canvas)
{
    karst_region region = karst_canvas_region(canvas, STRETCH);
    karst_point middle = {0, 0, (int64_t)region.low[2] * KARST_UNIT};
    if (!karst_region_near(&region, middle, middle, KARST_PASSAGE_REACH + GIRTH))
        return;
    int32_t first = strate_over(plan, (int64_t)region.high[2] * KARST_UNIT + GIRTH);
    int32_t last = strate_over(plan, (int64_t)region.low[2] * KARST_UNIT - GIRTH);
    for (int carving = 0; carving < 2; carving++) {
        for (const karst_strate *strate = &plan->strates[first]; strate <= &plan->strates[last];
             strate++) {
            draw_landing(canvas, strate, carving);
            draw_passage(canvas, &region, &strate->passage, carving);
            int32_t shaft = spine_shaft_of(plan, strate);
            if (carving && karst_canvas_shows(canvas, 2 * shaft))
                carve_fall(canvas, &region, landing_of(strate), strate->passage.drop, shaft);
        }
    }
}

/* ---- Describing ---- */

static uint64_t landing_id(const karst_strate *strate)
{
    return karst_salt_text(strate->salt, "landing");
}

/* A long ramp comes as several routes, each starting where the last ended. */
static void describe_ramp(const karst_report *report, const karst_passage *ramp)
{
    for (int32_t first = 0; first + 1 < ramp->point_count; first += ROUTE_POINTS - 1) {
        karst_point points[ROUTE_POINTS];
        karst_route route = {karst_salt(ramp->id, (uint32_t)first), "ramp", points,
                             karst_min(ramp->point_count - first, ROUTE_POINTS)};
        for (int32_t i = 0; i < route.point_count; i++)
            points[i] = karst_passage_point(ramp, first + i);
        karst_report_route(report, &route);
    }
}

void karst_describe_spine(const karst_plan *plan, const karst_report *report)
{
    const karst_strate *strate = report->strate;
    const karst_passage *passage = &strate->passage;
    karst_point landing = landing_of(strate);
    if (strate->landing_radius)
        karst_report_feature(
            report, &(karst_feature){landing_id(strate), "landing",
                                     karst_raised(landing, strate->landing_radius / 4),
                                     karst_region_around(landing, landing, INFLUENCE), 0, 0});
    if (spine_shaft_of(plan, strate))
        karst_report_feature(
            report,
            &(karst_feature){karst_salt_text(strate->salt, "spine_shaft"), "spine_shaft",
                             karst_raised(landing, -passage->drop / 2),
                             karst_region_around(landing, landing_of(strate + 1), INFLUENCE),
                             landing_id(strate), landing_id(strate + 1)});
    if (passage->style == KARST_PASSAGE_NONE)
        return;
    karst_point middle = karst_passage_point(passage, passage->point_count / 2);
    middle = karst_raised(middle, passage->radius / 2);
    karst_report_feature(
        report,
        &(karst_feature){passage->id, "passage",
                         is_built(passage) ? middle : karst_warp_undo(&passage->warp, middle),
                         widened(passage->course, INFLUENCE), landing_id(strate),
                         landing_id(strate + 1)});
    if (passage->style == KARST_PASSAGE_RAMP)
        describe_ramp(report, passage);
}
