/* This file follows the path that a spoke's plane cuts through the full mesh, from triangle to
 * triangle, and measures how far it strays from the spoke at each edge. The paths of a batch step
 * together, since a processor cannot guess where one turns or ends. */
#include "core/mesh/fans.h"

enum {
    PATH_STEPS_MAX = 128 /* A path that is still under way after this many has failed. */
};

/* Each path is about to cross an edge, into the triangle that has this apex and these ways on. */
typedef struct path_outlook {
    karst_vertex_lanes apex;
    uint32_t beyond[KARST_FAN_LANES][2];
} path_outlook;

/* These are the paths under one spoke of each fan. */
typedef struct path_lanes {
    karst_vec_lanes upward;  /* It lies in the plane, square to the spoke. */
    karst_float_lanes limit; /* This is the error, times the length of `upward`. */
    /* These are the edge's right and left ends: how far left of the spoke, and how far up. */
    karst_float_lanes left[2], up[2];
    karst_int_lanes edge, is_under_way;
} path_lanes;

KARST_INLINE void look_ahead(const karst_edge_table *full, const karst_fan_vertex *vertices,
                             const int32_t *edges, path_outlook *restrict ahead)
{
    const uint32_t *apex = full->apex, *beyond = full->beyond;
    for (int lane = 0; lane < KARST_FAN_LANES; lane++) {
        uint32_t edge = (uint32_t)edges[lane];
        ahead->apex[lane] = vertices[apex[edge]];
        memcpy(ahead->beyond[lane], &beyond[edge], sizeof ahead->beyond[lane]);
    }
}

KARST_INLINE void start_paths(karst_fan_batch *restrict batch, int row, path_lanes *restrict paths)
{
    const karst_spoke_lanes *spoke = &batch->spokes[row];
    float max_error = batch->max_error;
    KARST_FOR_EACH_FAN (lane) {
        karst_vec upward =
            karst_vec_cross(karst_lane_of(&spoke->way, lane), karst_lane_of(&spoke->left, lane));
        float length2 = karst_vec_dot(upward, upward);
        int32_t is_used = batch->size[lane] > row + 1;
        karst_set_lane(&paths->upward, lane, upward);
        paths->limit[lane] = max_error * sqrtf(length2);
        paths->left[0][lane] = paths->left[1][lane] = paths->up[0][lane] = paths->up[1][lane] = 0;
        paths->is_under_way[lane] = is_used;
        /* There is no plane if the normals at the spoke's ends cancel out. */
        batch->has_failed[lane] |= is_used & (length2 == 0);
    }
}

/* It gives whether any of the paths goes on. */
KARST_INLINE int32_t step_paths(const karst_fan_batch *batch, int row, const path_outlook *ahead,
                                int32_t outside, path_lanes *restrict paths,
                                int32_t *restrict has_failed)
{
    const karst_spoke_lanes *spoke = &batch->spokes[row];
    int32_t any = 0;
    KARST_FOR_EACH_FAN (lane) {
        const karst_fan_vertex *apex = &ahead->apex[lane];
        const uint32_t *beyond = ahead->beyond[lane];
        karst_vec at = karst_vec_minus(karst_place_of(apex), karst_lane_of(&batch->origin, lane));
        float left = karst_vec_dot(at, karst_lane_of(&spoke->left, lane));
        float up = karst_vec_dot(at, karst_lane_of(&paths->upward, lane));
        int32_t is_left = -(left > 0);
        float left0 = paths->left[0][lane] = karst_pick_float(is_left, paths->left[0][lane], left);
        float left1 = paths->left[1][lane] = karst_pick_float(is_left, left, paths->left[1][lane]);
        float up0 = paths->up[0][lane] = karst_pick_float(is_left, paths->up[0][lane], up);
        float up1 = paths->up[1][lane] = karst_pick_float(is_left, up, paths->up[1][lane]);
        int32_t edge = karst_pick(is_left, (int32_t)beyond[0], (int32_t)beyond[1]);
        /* Both sides are multiplied by the edge's width, which saves a division. */
        int32_t strays = fabsf(up0 * left1 - up1 * left0) > paths->limit[lane] * (left1 - left0);
        int32_t goes_on = paths->is_under_way[lane] & ((int32_t)apex->number != spoke->end[lane]);
        int32_t fails = has_failed[lane] |= goes_on & (strays | (edge == outside));
        any |= paths->is_under_way[lane] = goes_on & ~fails;
        paths->edge[lane] = edge & -goes_on;
    }
    return any;
}

KARST_VECTORIZED(follow_spokes,
                 (karst_fan_batch *restrict batch, const karst_edge_table *full,
                  const karst_fan_vertex *vertices),
                 (batch, full, vertices))
{
    _Alignas(KARST_ALIGNMENT) path_lanes paths[KARST_RING_MAX];
    _Alignas(KARST_ALIGNMENT) path_outlook first, ahead[KARST_RING_MAX];
    /* A path starts on any edge of the hub. The hub counts as being on the other side from that
     * edge's far end, so ordinary steps turn the path until it faces along the spoke. */
    look_ahead(full, vertices, (const int32_t *)batch->first_edge, &first);
    for (int lane = 0; lane < KARST_FAN_LANES; lane++)
        first.beyond[lane][0] = karst_edge_before(batch->first_edge[lane]);
    uint32_t rows = 0; /* It has a bit for each row with a path under way. */
    for (int row = 2; row < batch->most_size - 1; row++) {
        ahead[row] = first;
        start_paths(batch, row, &paths[row]);
        rows |= 1U << row;
    }
    for (int step = 0; step < PATH_STEPS_MAX && rows; step++) {
        for (uint32_t due = rows; due; due &= due - 1) {
            int row = karst_lowest_bit(due);
            rows ^= (uint32_t)!step_paths(batch, row, &ahead[row], (int32_t)full->outside,
                                          &paths[row], batch->has_failed)
                    << row;
            batch->effort++;
        }
        for (uint32_t due = rows; due; due &= due - 1) {
            int row = karst_lowest_bit(due);
            look_ahead(full, vertices, paths[row].edge, &ahead[row]);
        }
    }
    for (; rows; rows &= rows - 1) {
        for (int lane = 0; lane < KARST_FAN_LANES; lane++)
            batch->has_failed[lane] |= paths[karst_lowest_bit(rows)].is_under_way[lane];
    }
}

void karst_follow_spokes(karst_isa isa, karst_fan_batch *batch, const karst_edge_table *full,
                         const karst_fan_vertex *vertices)
{
    follow_spokes[isa](batch, full, vertices);
}
