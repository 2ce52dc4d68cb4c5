/* This file tests upright capsules against the mesh. Triangles are counted from the middle of the
 * lower cap, so the capsule's axis runs up from the origin. */
#include "core/query/probe.h"

enum {
    SKIN = 2,         /* A capsule that is no deeper in rock than this is only touching it. */
    CELL_REACH = 224, /* A cell's corners are this far from its middle. */
    STRIDE = 2 * KARST_UNIT
};

static const karst_point ORIGIN = {0, 0, 0};

/* This is a point of a triangle, and the offset from there to the axis. */
typedef struct approach {
    karst_point point, delta;
    int64_t square;
} approach;

static karst_point nearest_on_axis(karst_point point, int32_t span)
{
    return (karst_point){0, 0, karst_max64(karst_min64(point.z, span), 0)};
}

static void consider(approach *best, karst_point point, int32_t span)
{
    karst_point delta = karst_minus(nearest_on_axis(point, span), point);
    if (karst_dot(delta, delta) < best->square)
        *best = (approach){point, delta, karst_dot(delta, delta)};
}

static karst_point along_edge(karst_point from, karst_point to, int64_t part, int64_t whole)
{
    return part <= 0 ? from : karst_between(from, to, karst_min64(part, whole), whole);
}

/* It finds the edge's nearest point to the axis's whole line, and then to the axis's nearest point
 * to that. */
static void consider_edge(approach *best, karst_point from, karst_point to, int32_t span)
{
    karst_point edge = karst_minus(to, from);
    karst_point beside =
        along_edge(from, to, -from.x * edge.x - from.y * edge.y, edge.x * edge.x + edge.y * edge.y);
    karst_point delta = karst_minus(nearest_on_axis(beside, span), from);
    consider(best, along_edge(from, to, karst_dot(delta, edge), karst_dot(edge, edge)), span);
}

static void consider_face(approach *best, const karst_triangle *triangle, karst_point normal,
                          karst_point center, int32_t span)
{
    for (int i = 0; i < 3; i++) {
        karst_point from = triangle->corners[i];
        karst_point edge = karst_minus(triangle->corners[(i + 1) % 3], from);
        if (karst_dot(karst_cross(edge, karst_minus(center, from)), normal) < 0)
            return;
    }
    int64_t height = karst_dot(karst_minus(center, triangle->corners[0]), normal);
    consider(best,
             karst_minus(center, karst_between(ORIGIN, normal, height, karst_dot(normal, normal))),
             span);
}

/* The axis is first moved by `shift`. An axis that pierces a triangle passes within half a voxel of
 * an edge, and no capsule is thinner than that. */
static approach approach_of(karst_triangle triangle, karst_point shift, int32_t span)
{
    approach best = {.square = INT64_MAX};
    for (int i = 0; i < 3; i++)
        triangle.corners[i] = karst_minus(triangle.corners[i], shift);
    for (int i = 0; i < 3; i++)
        consider_edge(&best, triangle.corners[i], triangle.corners[(i + 1) % 3], span);
    karst_point normal = karst_triangle_normal(&triangle);
    consider_face(&best, &triangle, normal, ORIGIN, span);
    consider_face(&best, &triangle, normal, (karst_point){0, 0, span}, span);
    best.point = karst_plus(best.point, shift);
    return best;
}

typedef struct search {
    karst_point center; /* This is the centre of the lower cap. */
    int32_t radius, span;
    approach nearest;
    /* Only a sweep uses the rest. */
    karst_point delta;
    int64_t length, done, stop;
} search;

static search search_for(const karst_upright *body)
{
    return (search){karst_raised(body->foot, body->radius), body->radius,
                    body->height - 2 * body->radius, .nearest.square = INT64_MAX};
}

static bool is_near(const search *in, const karst_cell *cell, karst_point shift, int32_t slack)
{
    karst_point middle = {(int64_t)cell->voxel[0] * KARST_UNIT + KARST_UNIT / 2,
                          (int64_t)cell->voxel[1] * KARST_UNIT + KARST_UNIT / 2,
                          (int64_t)cell->voxel[2] * KARST_UNIT + KARST_UNIT / 2};
    middle = karst_minus(middle, karst_plus(in->center, shift));
    karst_point delta = karst_minus(middle, nearest_on_axis(middle, in->span));
    int64_t reach = in->radius + CELL_REACH + slack;
    return karst_dot(delta, delta) <= reach * reach;
}

static void visit_around(karst_probe *probe, search *in, karst_point shift, int32_t slack,
                         void (*visit)(void *context, const karst_cell *cell))
{
    karst_point center = karst_plus(in->center, shift);
    karst_region cells =
        karst_region_around(center, karst_raised(center, in->span), in->radius + slack);
    for (int axis = 0; axis < 3; axis++)
        cells.high[axis]--;
    karst_probe_cells(probe, &cells, in->center, visit, in);
}

static void find_nearest(void *context, const karst_cell *cell)
{
    search *in = context;
    for (int32_t i = 0; is_near(in, cell, ORIGIN, 0) && i < cell->count; i++) {
        approach found = approach_of(cell->triangles[i], ORIGIN, in->span);
        if (found.square < in->nearest.square)
            in->nearest = found;
    }
}

karst_contact karst_overlap(karst_probe *probe, const karst_upright *body)
{
    search in = search_for(body);
    if (karst_is_in_rock(probe, in.center))
        return (karst_contact){true, body->radius, in.center};
    visit_around(probe, &in, ORIGIN, 0, find_nearest);
    int64_t depth = body->radius - karst_sqrt64((uint64_t)in.nearest.square);
    if (depth <= SKIN)
        return (karst_contact){false, 0, body->foot};
    return (karst_contact){true, (int32_t)depth, karst_plus(in.center, in.nearest.point),
                           in.nearest.delta};
}

/* It gives how far the capsule gets before the triangle is within `reach` of its axis, or `limit`
 * if that is less. The distance between two convex shapes is convex along a line, so its tangent
 * never overshoots. */
static int64_t advance(const search *in, const karst_triangle *triangle, int32_t reach,
                       int64_t limit, approach *last)
{
    int64_t done = karst_max64(in->done - STRIDE, 0);
    while (done < limit) {
        *last =
            approach_of(*triangle, karst_between(ORIGIN, in->delta, done, in->length), in->span);
        int64_t distance = karst_sqrt64((uint64_t)last->square);
        int64_t closing = -karst_dot(last->delta, in->delta);
        if (distance <= reach)
            return done;
        if (closing <= 0)
            break;
        done += karst_max64((distance - reach) * distance * in->length / closing, 1);
    }
    return limit;
}

/* Only a triangle that the capsule would sink into stops it, and then a little short of touching.
 */
static void find_stop(void *context, const karst_cell *cell)
{
    search *in = context;
    karst_point middle = karst_between(ORIGIN, in->delta, in->done + STRIDE / 2, in->length);
    for (int32_t i = 0; is_near(in, cell, middle, STRIDE / 2) && i < cell->count; i++) {
        approach found;
        int64_t end = karst_min64(in->done + STRIDE, in->length) + 1;
        if (advance(in, &cell->triangles[i], in->radius - SKIN - 1, end, &found) == end)
            continue;
        int64_t stop = advance(in, &cell->triangles[i], in->radius, end, &found);
        if (stop < in->stop) {
            in->stop = stop;
            in->nearest = found;
        }
    }
}

/* Rounding can leave the capsule a unit too deep, and its next sweep would then not move at all. */
static karst_contact back_off(karst_probe *probe, const karst_upright *body, karst_point delta,
                              karst_contact end)
{
    for (int32_t back = 1; end.distance > 0; back *= 2) {
        karst_upright moved = *body;
        moved.foot =
            karst_plus(body->foot, karst_between(ORIGIN, delta, end.distance, karst_length(delta)));
        karst_contact deep = karst_overlap(probe, &moved);
        if (!deep.hit)
            break;
        end = (karst_contact){true, karst_max(end.distance - back, 0), deep.place, deep.normal};
    }
    return end;
}

/* Only a sweep that is a whole query may pause. */
static karst_contact sweep(karst_probe *probe, const karst_upright *body, karst_point delta,
                           bool may_pause)
{
    search in = search_for(body);
    in.delta = delta;
    in.length = karst_length(delta);
    in.stop = INT64_MAX;
    if (!(may_pause && karst_probe_restore(probe, &in))) {
        karst_contact start = karst_overlap(probe, body);
        start.distance = 0;
        if (start.hit)
            return start;
    }
    while (in.done < in.length && in.done <= karst_min64(in.stop, in.length) + SKIN) {
        visit_around(probe, &in, karst_between(ORIGIN, delta, in.done + STRIDE / 2, in.length),
                     STRIDE / 2, find_stop);
        in.done += STRIDE;
        if (may_pause && karst_probe_pause(probe, &in, sizeof in))
            return (karst_contact){false};
    }
    karst_contact end = {in.stop != INT64_MAX, (int32_t)karst_min64(in.stop, in.length),
                         karst_plus(in.center, in.nearest.point), in.nearest.delta};
    return back_off(probe, body, delta, end);
}

karst_contact karst_sweep(karst_probe *probe, const karst_upright *body, karst_point delta)
{
    return sweep(probe, body, delta, false);
}

bool karst_is_supported(karst_probe *probe, const karst_upright *body, int32_t depth)
{
    int32_t found = 0;
    for (int32_t i = 0; i < 5 && found < 3; i++)
        found +=
            karst_cast_ray(
                probe, karst_toward(body->foot, i * KARST_TURN / 4, i ? body->radius * 7 / 10 : 0),
                (karst_point){0, 0, -depth})
                .hit;
    return found >= 3;
}

/* ---- The queries ---- */

static uint32_t overlap_work(uint32_t blocks)
{
    (void)blocks;
    return 8;
}

static karst_contact run_overlap(karst_probe *probe, const karst_query2 *query,
                                 karst_answer2 *answer)
{
    karst_upright body = karst_upright_of(query);
    karst_contact contact = karst_overlap(probe, &body);
    answer->position = contact.place;
    return contact;
}

const karst_query_type karst_query_type_overlap = {
    .kind = {"overlap", "Hits if the capsule is in rock, and tells how deep.",
             KARST_TAKES_POSITION | KARST_TAKES_BODY},
    .work = overlap_work,
    .run = run_overlap,
};

static uint32_t sweep_work(uint32_t blocks)
{
    return 8 + 8 * blocks;
}

static karst_contact run_sweep(karst_probe *probe, const karst_query2 *query, karst_answer2 *answer)
{
    karst_upright body = karst_upright_of(query);
    karst_point delta = karst_query_delta(query);
    karst_contact contact = sweep(probe, &body, delta, true);
    answer->position = karst_between(body.foot, karst_plus(body.foot, delta), contact.distance,
                                     karst_max64(karst_length(delta), 1));
    contact.distance = contact.hit ? contact.distance : query->distance;
    return contact;
}

const karst_query_type karst_query_type_sweep = {
    .kind = {"sweep", "Moves the capsule along the direction until it touches.",
             KARST_TAKES_POSITION | KARST_TAKES_DIRECTION | KARST_TAKES_DISTANCE |
                 KARST_TAKES_BODY},
    .work = sweep_work,
    .run = run_sweep,
    .distance_max = KARST_SWEEP_MAX,
    .too_far = "a sweep's distance must be from 0 to 256 voxels",
};
