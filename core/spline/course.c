/* This file lays splines when a plan is made: first their curves, and then their heights. */
#include "core/field/waters.h"
#include "core/math/hash.h"
#include "core/ops/ground.h"

enum {
    SMOOTHING_PASSES = 12,
    /* A shape cannot be much longer, so a tunnel's floor changes by no more from node to node. */
    TUNNEL_RISE_MAX = KARST_LENGTH(1024),
    /* Laying a segment looks at all that reach it. This limits their sum over a layout, in which
     * each counts as this much more than the length of the segment that is laid, in voxels. */
    MEETINGS_MAX = 1 << 26,
    MEETING_BASE = 16
};

/* ---- Curves ---- */

typedef struct course {
    const karst_strate *strate;
    karst_spline *spline;
    const karst_waypoint *points;
} course;

static int64_t ground_under(const karst_strate *strate, karst_point place)
{
    karst_ground_measure(karst_ground_of(strate), NULL, &place, 1);
    return place.z;
}

/* A tunnel is as high as three quarters of its width. */
static karst_point place_of_point(const course *on, int32_t index)
{
    const karst_waypoint *point = &on->points[index];
    const int32_t *values = on->spline->values;
    karst_point place = {point->at[0], point->at[1], point->at[2]};
    if (values[KARST_SPLINE_KIND] != KARST_TUNNEL)
        place.z = 0;
    else if (!point->has_z && !karst_strate_has_ground(on->strate))
        place.z = on->strate->info.landing;
    else if (!point->has_z)
        place.z = karst_narrow(ground_under(on->strate, place) - values[KARST_SPLINE_DEPTH] -
                                   values[KARST_SPLINE_WIDTH] * 3 / 4,
                               1 << 29);
    return place;
}

/* The result has a length of about 2^15, or of 0. */
static karst_point heading_of(karst_point delta)
{
    return karst_between((karst_point){0}, delta, KARST_Q15, karst_max64(karst_length(delta), 1));
}

/* The curve leaves `from` halfway between the ways from `before` and to `to`. This gives the
 * control point of a cubic Bezier curve that does so. */
static karst_point control_point(karst_point before, karst_point from, karst_point to)
{
    karst_point ahead = karst_minus(to, from);
    karst_point heading =
        heading_of(karst_plus(heading_of(karst_minus(from, before)), heading_of(ahead)));
    return karst_between(from, karst_plus(from, heading), karst_length(ahead) / 3, KARST_Q15);
}

static karst_point point_on_curve(const karst_point controls[4], int64_t part, int64_t whole)
{
    karst_point at[4] = {controls[0], controls[1], controls[2], controls[3]};
    for (int count = 3; count > 0; count--)
        for (int i = 0; i < count; i++)
            at[i] = karst_between(at[i], at[i + 1], part, whole);
    return at[0];
}

static void lay_curve(const course *on)
{
    karst_spline *spline = on->spline;
    karst_spline_node *node = spline->nodes;
    karst_point from = place_of_point(on, 0), before = from, to = place_of_point(on, 1);
    for (const karst_waypoint *point = on->points;; point++) {
        *node = (karst_spline_node){{from.x, from.y, point->has_z ? point->at[2] : from.z},
                                    .is_pinned = point->has_z};
        if (point->is_last)
            break;
        karst_point after =
            point[1].is_last ? to : place_of_point(on, (int32_t)(point - on->points) + 2);
        const karst_point controls[4] = {from, control_point(before, from, to),
                                         control_point(after, to, from), to};
        int64_t parts =
            karst_waypoint_distance(point, point + 1) / karst_spline_spacing(spline->values) + 1;
        for (int64_t part = 1; part < parts; part++)
            node[part].at = point_on_curve(controls, part, parts);
        node += parts;
        before = from, from = to, to = after;
    }
    spline->segment_count = (int32_t)(node - spline->nodes);
}

/* The noises fade in over half a wavelength from each end. */
static void wander(const karst_spline *spline, uint64_t salt)
{
    int32_t reach = spline->values[KARST_SPLINE_WANDER];
    karst_noise_def def = {KARST_NOISE_FBM, 2, 6 * reach + 4 * spline->values[KARST_SPLINE_WIDTH],
                           2 * reach, KARST_PERCENT(35)};
    const karst_noise shifts[2] = {karst_noise_make(karst_salt(salt, 0), def),
                                   karst_noise_make(karst_salt(salt, 1), def)};
    int32_t fade = def.wavelength / 2 / karst_spline_spacing(spline->values) + 1;
    for (int32_t i = 1; reach > 0 && i < spline->segment_count; i++) {
        karst_point *at = &spline->nodes[i].at;
        karst_point moved = {at->x + karst_noise2_at(&shifts[0], 0, at->x, at->y),
                             at->y + karst_noise2_at(&shifts[1], 0, at->x, at->y), at->z};
        int32_t from_end = karst_min(karst_min(i, spline->segment_count - i), fade);
        *at = karst_between(*at, moved, karst_fade(from_end * KARST_Q15 / fade), KARST_Q15);
    }
}

static void measure_segments(const karst_spline *spline)
{
    for (karst_spline_node *node = spline->nodes; node < spline->nodes + spline->segment_count;
         node++) {
        karst_point delta = karst_minus(node[1].at, node->at);
        /* A finer unit keeps the direction's length exact. */
        int64_t fine = karst_value_length(delta.x * 1024, delta.y * 1024, 0);
        node->length = karst_max((int32_t)(fine / 1024), 1);
        node->direction[0] = fine ? (int32_t)(delta.x * (1 << 30) / fine) : 1 << 20;
        node->direction[1] = fine ? (int32_t)(delta.y * (1 << 30) / fine) : 0;
    }
}

static void count_segment(void *count, const karst_spline *spline, int32_t segment)
{
    (void)spline, (void)segment;
    ++*(int32_t *)count;
}

/* It looks along the strate's newest spline. Tunnels count apart from roads and rivers. */
static bool is_in_a_crowd(const karst_strate *strate, const karst_spline *spline, int64_t *meetings)
{
    bool is_tunnel = spline->values[KARST_SPLINE_KIND] == KARST_TUNNEL;
    int32_t count = 0;
    for (int32_t i = 0; i <= spline->segment_count && count <= KARST_SPLINE_CROWD_MAX; i += 4) {
        count = 0;
        for (const karst_spline *other = strate->splines.at; other <= spline; other++) {
            const int32_t *values = other->values;
            int32_t reach =
                values[KARST_SPLINE_WIDTH] / 2 +
                (is_tunnel ? KARST_LENGTH(KARST_TILE_CELLS) : values[KARST_SPLINE_FALLOFF]);
            karst_region around =
                karst_region_around(spline->nodes[i].at, spline->nodes[i].at, reach);
            around.low[2] = is_tunnel ? around.low[2] : INT32_MIN;
            around.high[2] = is_tunnel ? around.high[2] : INT32_MAX;
            if ((values[KARST_SPLINE_KIND] == KARST_TUNNEL) == is_tunnel)
                karst_spline_visit(other, &around, count_segment, &count);
        }
        *meetings += (int64_t)count * (MEETING_BASE + (spline->nodes[i].length >> 8));
    }
    return count > KARST_SPLINE_CROWD_MAX;
}

/* ---- Heights ---- */

/* It sets each node's `wanted` to the ground under it. Neighbours are measured together, which
 * costs little more than one alone. */
static void measure_ground(const karst_strate *strate, const karst_spline *spline)
{
    karst_spline_node *end = spline->nodes + spline->segment_count + 1;
    for (karst_spline_node *node = spline->nodes; node < end;) {
        karst_point places[KARST_MEASURE_MAX];
        int32_t count = 0;
        for (; count < KARST_MEASURE_MAX && node + count < end &&
               karst_level_length(karst_minus(node[count].at, node->at)) < KARST_LENGTH(256);
             count++)
            places[count] = node[count].at;
        karst_ground_measure(karst_ground_of(strate), NULL, places, count);
        for (int32_t i = 0; i < count; i++)
            (node++)->wanted = places[i].z;
    }
}

/* It moves each node that is free halfway to the line between its neighbours. That makes no slope
 * steeper than the steepest was, and none rise where all fell. */
static void smooth_heights(const karst_spline *spline)
{
    for (int32_t pass = 0; pass < SMOOTHING_PASSES; pass++) {
        for (karst_spline_node *node = spline->nodes + 1;
             node < spline->nodes + spline->segment_count; node++) {
            int64_t line = karst_between(node[-1].at, node[1].at, node[-1].length,
                                         node[-1].length + node->length)
                               .z;
            if (!node->is_pinned && !node->is_flooded)
                node->at.z = (node->at.z + line) >> 1;
        }
    }
}

static void limit_rise(karst_spline_node *node, int64_t most)
{
    node[1].at.z = node->at.z + karst_clamp64(node[1].at.z - node->at.z, -most, most);
}

static int64_t rise_allowed(const karst_spline *spline, int32_t segment)
{
    return (int64_t)spline->nodes[segment].length * spline->values[KARST_SPLINE_GRADE] >> 16;
}

/* It gives a node of a road that height, and takes the nodes on both sides along as far as the
 * grade demands. */
static void hold_road_at(const karst_spline *spline, int32_t index, int64_t z)
{
    karst_spline_node *nodes = spline->nodes;
    nodes[index].at.z = z;
    for (int32_t side = -1; side <= 1; side += 2) {
        for (int32_t i = index + side; i >= 0 && i <= spline->segment_count; i += side) {
            int64_t rise = rise_allowed(spline, karst_min(i, i - side)), was = nodes[i].at.z;
            int64_t held = nodes[i - side].at.z;
            nodes[i].at.z = karst_clamp64(was, held - rise, held + rise);
            if (nodes[i].at.z == was)
                break;
        }
    }
}

/* The highest road that only cuts and the lowest that only fills both keep to the grade, and so
 * does the one halfway between. */
static void grade_road(const karst_strate *strate, const karst_spline *spline)
{
    karst_spline_node *nodes = spline->nodes;
    int32_t last = spline->segment_count;
    measure_ground(strate, spline);
    for (karst_spline_node *node = nodes; node <= nodes + last; node++)
        node->wanted = node->filled = node->at.z = node->is_pinned ? node->at.z : node->wanted;
    for (int32_t step = 0; step < 2 * last; step++) {
        int32_t from = step < last ? step : 2 * last - step, to = step < last ? from + 1 : from - 1;
        int64_t rise = rise_allowed(spline, karst_min(from, to));
        nodes[to].at.z = karst_min64(nodes[to].at.z, nodes[from].at.z + rise);
        nodes[to].filled = karst_max64(nodes[to].filled, nodes[from].filled - rise);
    }
    for (int32_t i = 0; i <= last; i++)
        nodes[i].at.z = (nodes[i].at.z + nodes[i].filled) >> 1;
    /* Where these cannot all be met, the later ones win. */
    hold_road_at(spline, last, nodes[last].wanted);
    hold_road_at(spline, 0, nodes[0].wanted);
    for (int32_t i = last; i >= 0; i--)
        if (nodes[i].is_pinned)
            hold_road_at(spline, i, nodes[i].wanted);
    smooth_heights(spline);
    for (int32_t i = 0; i < last; i++) /* Smoothing rounds, which may add a little. */
        limit_rise(&nodes[i], rise_allowed(spline, i));
}

bool karst_road_falls_short(const karst_spline *spline)
{
    const karst_spline_node *first = spline->nodes, *last = first + spline->segment_count;
    return spline->values[KARST_SPLINE_KIND] == KARST_ROAD &&
           karst_max64(karst_magnitude(first->at.z - first->wanted),
                       karst_magnitude(last->at.z - last->wanted)) > KARST_LENGTH(16);
}

/* The water keeps under the ground, and cuts through whatever rises in its way. */
static void level_river(const karst_strate *strate, const karst_spline *spline)
{
    karst_spline_node *nodes = spline->nodes, *last = nodes + spline->segment_count;
    int64_t lowest = INT64_MIN;
    measure_ground(strate, spline);
    for (karst_spline_node *node = last; node >= nodes; node--) {
        int64_t standing = karst_standing_level(strate, node->at);
        if (node->is_pinned)
            lowest = node->at.z;
        else
            node->at.z = karst_max64(karst_max64(node->wanted - KARST_FREEBOARD, standing), lowest);
        node->is_flooded = node->at.z <= standing;
    }
    for (karst_spline_node *node = nodes + 1; node <= last; node++)
        node->at.z = karst_min64(node->at.z, node[-1].at.z);
    smooth_heights(spline);
}

static bool is_too_steep(const karst_spline *tunnel)
{
    for (const karst_spline_node *node = tunnel->nodes;
         node < tunnel->nodes + tunnel->segment_count; node++)
        if (karst_magnitude(node[1].at.z - node->at.z) > TUNNEL_RISE_MAX)
            return true;
    return false;
}

const char *karst_splines_lay(karst_strate *strate, karst_spline_room *room)
{
    _Static_assert(KARST_SPLINE_CROWD_MAX == 1024 && TUNNEL_RISE_MAX == KARST_LENGTH(1024),
                   "see the messages");
    const karst_lines *lines = &strate->lines[KARST_LINE_SPLINE];
    strate->splines.at = room->spline;
    for (const karst_line *line = lines->at; strate->splines.count < lines->count; line++) {
        karst_spline *spline = room->spline++;
        *spline = (karst_spline){line->node.values, room->node, 0, room->region};
        const karst_waypoint *points = &room->points[spline->values[KARST_SPLINE_POINTS] - 1];
        lay_curve(&(course){strate, spline, points});
        room->node += spline->segment_count + 1;
        room->region += 2 * ((ptrdiff_t)spline->segment_count + 1);
        /* The first point names the spline, so that adding one changes no other. */
        wander(spline, karst_salt(karst_salt(karst_salt_text(strate->salt, "spline"),
                                             (uint32_t)points->at[0]),
                                  (uint32_t)points->at[1]));
        measure_segments(spline);
        karst_spline_index(spline);
        if (is_in_a_crowd(strate, spline, &room->meetings))
            return "more than 1024 segments reach one place, with those of the splines before; "
                   "spread them out, or lower their 'falloff'";
        if (room->meetings > MEETINGS_MAX)
            return "so many segments reach each other, with those of the splines before, that "
                   "laying them would take too long; spread them out, or lower their 'falloff'";
        if (spline->values[KARST_SPLINE_KIND] == KARST_ROAD)
            grade_road(strate, spline);
        else if (spline->values[KARST_SPLINE_KIND] == KARST_RIVER)
            level_river(strate, spline);
        else if (is_too_steep(spline))
            return "the tunnel climbs or falls more than 1024 voxels in one segment; give the "
                   "points at both ends of that stretch a z";
        karst_spline_index(spline);
        strate->splines.count++;
    }
    return NULL;
}
