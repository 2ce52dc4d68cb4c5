/* This file follows the path that a spoke's plane cuts through the full mesh, from triangle to
 * triangle, and measures how far it strays from the spoke at each edge. The paths of a batch step
 * together, since a processor cannot guess where one turns or ends. */
#include "core/mesh/fans.h"

enum {
    PATH_STEPS_MAX = 128 /* A path that is still under way after this many has failed. */
};

/* Each path is about to cross an edge, into the triangle that has this apex and these ways on. */
typedef struct path_outlook {
    karst_point_lanes apex;
    uint32_t beyond[KARST_FAN_LANES][2];
} path_outlook;

/* These are the paths under one spoke of each fan. */
typedef struct path_lanes {
    karst_vec_lanes leftward; /* This is the normal of the spoke's plane. */
    karst_vec_lanes upward;   /* It lies in the plane, square to the spoke. */
    karst_vec_lanes way;      /* This is the spoke itself. */
    karst_float_lanes reach;  /* This is its length, squared. */
    karst_float_lanes limit;  /* This is the error, times the length of `upward`. */
    /* These are the edge's right and left ends: how far left of the spoke, up, and along. */
    karst_float_lanes left[2], up[2], along[2];
    karst_int_lanes end; /* This is the number of the vertex that the path leads to. */
    karst_int_lanes edge, is_under_way;
} path_lanes;

KARST_INLINE void look_ahead(const karst_edge_table *full, const karst_fan_point *points,
                             const int32_t *edges, path_outlook *restrict ahead)
{
    const uint32_t *apex = full->apex, *beyond = full->beyond;
    for (int lane = 0; lane < KARST_FAN_LANES; lane++) {
        uint32_t edge = (uint32_t)edges[lane];
        memcpy(&ahead->apex[lane], &points[apex[edge]], sizeof ahead->apex[lane]);
        memcpy(ahead->beyond[lane], &beyond[edge], sizeof ahead->beyond[lane]);
    }
}

KARST_INLINE void start_paths(const karst_fan_batch *batch, int row, path_lanes *restrict paths,
                              int32_t *restrict faults)
{
    const karst_spoke_lanes *spoke = &batch->spokes[row];
    float max_error = batch->max_error;
    KARST_FOR_EACH_FAN (lane) {
        karst_vec leftward = karst_lane_of(&spoke->left, lane);
        karst_vec way = karst_lane_of(&spoke->way, lane), upward = karst_vec_cross(way, leftward);
        float length2 = karst_vec_dot(upward, upward);
        int32_t is_used = batch->size[lane] > row + 1;
        karst_set_lane(&paths->leftward, lane, leftward);
        karst_set_lane(&paths->upward, lane, upward);
        paths->limit[lane] = max_error * sqrtf(length2);
        paths->left[0][lane] = paths->left[1][lane] = paths->up[0][lane] = paths->up[1][lane] = 0;
        paths->along[0][lane] = paths->along[1][lane] = 0;
        karst_set_lane(&paths->way, lane, way);
        paths->reach[lane] = karst_vec_dot(way, way);
        paths->end[lane] = batch->ring[row].number[lane];
        paths->is_under_way[lane] = is_used;
        /* There is no plane if the normals at the spoke's ends cancel out. */
        faults[lane] |= is_used & (length2 == 0);
    }
}

/* It sets `any_goes_on` in the lanes whose path has not arrived. */
KARST_INLINE void step_paths(const karst_fan_batch *batch, const path_outlook *ahead,
                             int32_t outside, path_lanes *restrict paths, int32_t *restrict faults,
                             int32_t *restrict any_goes_on)
{
    KARST_FOR_EACH_FAN (lane) {
        const karst_fan_point *apex = &ahead->apex[lane];
        const uint32_t *beyond = ahead->beyond[lane];
        karst_vec at =
            karst_vec_minus(karst_place_of(apex), karst_lane_of(&batch->ring[0].place, lane));
        float left = karst_vec_dot(at, karst_lane_of(&paths->leftward, lane));
        float up = karst_vec_dot(at, karst_lane_of(&paths->upward, lane));
        float along = karst_vec_dot(at, karst_lane_of(&paths->way, lane));
        int32_t is_left = -(left > 0);
        float left0 = paths->left[0][lane] = karst_pick_float(is_left, paths->left[0][lane], left);
        float left1 = paths->left[1][lane] = karst_pick_float(is_left, left, paths->left[1][lane]);
        float up0 = paths->up[0][lane] = karst_pick_float(is_left, paths->up[0][lane], up);
        float up1 = paths->up[1][lane] = karst_pick_float(is_left, up, paths->up[1][lane]);
        int32_t edge = karst_pick(is_left, (int32_t)beyond[0], (int32_t)beyond[1]);
        float along0 = paths->along[0][lane] =
            karst_pick_float(is_left, paths->along[0][lane], along);
        float along1 = paths->along[1][lane] =
            karst_pick_float(is_left, along, paths->along[1][lane]);
        /* The crossing's height and progress are multiplied by the edge's width, which saves a
         * division. Where the surface folds back, it may be low and yet past an end of the spoke.
         */
        float width = left1 - left0, progress = along0 * left1 - along1 * left0;
        int32_t strays = (fabsf(up0 * left1 - up1 * left0) > paths->limit[lane] * width) |
                         (progress < 0) | (progress > paths->reach[lane] * width);
        int32_t goes_on =
            paths->is_under_way[lane] & ((int32_t)karst_number_of(apex) != paths->end[lane]);
        faults[lane] |= goes_on & (strays | (edge == outside));
        any_goes_on[lane] |= paths->is_under_way[lane] = goes_on;
        paths->edge[lane] = edge & -goes_on;
    }
}

KARST_VECTORIZED(follow_spokes,
                 (karst_fan_batch *restrict batch, const karst_edge_table *full,
                  const karst_fan_point *points),
                 (batch, full, points))
{
    _Alignas(KARST_ALIGNMENT) path_lanes rows[KARST_RING_MAX - 3];
    _Alignas(KARST_ALIGNMENT) path_outlook first, ahead[KARST_RING_MAX - 3];
    /* A path starts on any edge of the hub. The hub counts as being on the other side from that
     * edge's far end, so ordinary steps turn the path until it faces along the spoke. */
    look_ahead(full, points, (const int32_t *)batch->first_edge, &first);
    for (int lane = 0; lane < KARST_FAN_LANES; lane++)
        first.beyond[lane][0] = karst_edge_before(batch->first_edge[lane]);
    int count = 0; /* This is the most spokes of any fan that has not failed yet. */
    KARST_FOR_EACH_FAN (lane)
        count = karst_max(count, (batch->size[lane] - 3) & -(batch->faults[lane] == 0));
    for (int i = 0; i < count; i++) {
        ahead[i] = first;
        start_paths(batch, i + 2, &rows[i], batch->faults);
    }
    /* Rows whose paths have ended step along, since leaving them out costs more in branches. */
    for (int step = 0; step < PATH_STEPS_MAX; step++) {
        _Alignas(KARST_ALIGNMENT) karst_int_lanes goes_on = {0};
        for (int i = 0; i < count; i++)
            step_paths(batch, &ahead[i], (int32_t)full->outside, &rows[i], batch->faults, goes_on);
        batch->effort += (uint32_t)count;
        int32_t any = 0;
        KARST_FOR_EACH_FAN (lane)
            any |= goes_on[lane] & ~batch->faults[lane];
        if (!any)
            return;
        for (int i = 0; i < count; i++)
            look_ahead(full, points, rows[i].edge, &ahead[i]);
    }
    for (int i = 0; i < count; i++) {
        for (int lane = 0; lane < KARST_FAN_LANES; lane++)
            batch->faults[lane] |= rows[i].is_under_way[lane];
    }
}

void karst_follow_spokes(karst_isa isa, karst_fan_batch *batch, const karst_edge_table *full,
                         const karst_fan_point *points)
{
    follow_spokes[isa](batch, full, points);
}
