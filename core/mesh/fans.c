/* This file chooses the fan that is to replace a vertex, and measures the removed vertices against
 * it. */
#include "core/mesh/fans.h"

#include <float.h>

/* A triangle faces within about 70 degrees of the sum of its three normals, each 512 long. */
#define LEAST_SHADING 512.0F
/* A triangle is no thinner than this angle, squared, so that rounding hardly tilts its normal. */
#define LEAST_ANGLE2 0x1p-20F
/* This is what a spoke's squared length costs. It only decides on flat ground. */
#define LENGTH_COST 0x1p-6F

enum {
    POINT_ROWS = 8 /* Points go through each step this many rows at a time, which overlap. */
};

typedef struct ring_row {
    karst_vec_lanes place, normal;
    karst_int_lanes faces, number;
    karst_vec_lanes facing; /* This is the normal of the triangle from here to the next row. */
} ring_row;

KARST_INLINE float part_of_normal(uint32_t normal, int axis)
{
    return (float)((int32_t)(normal << (22 - 10 * axis)) >> 22);
}

KARST_INLINE void spread_vertices(const karst_fan_vertex *restrict vertices, ring_row *restrict row)
{
    KARST_FOR_EACH_FAN (lane) {
        uint32_t normal = vertices[lane].normal;
        karst_set_lane(&row->place, lane, karst_place_of(&vertices[lane]));
        karst_set_lane(&row->normal, lane,
                       (karst_vec){part_of_normal(normal, 0), part_of_normal(normal, 1),
                                   part_of_normal(normal, 2)});
        row->faces[lane] = (int32_t)(vertices[lane].z_and_faces >> 16);
        row->number[lane] = (int32_t)vertices[lane].number;
    }
}

KARST_INLINE karst_vec way_between(const ring_row *from, const ring_row *to, int lane)
{
    return karst_vec_minus(karst_lane_of(&to->place, lane), karst_lane_of(&from->place, lane));
}

/* ---- Choosing hubs ---- */

KARST_INLINE void find_facing(const ring_row *middle, const ring_row *right, const ring_row *left,
                              karst_vec_lanes *restrict facing)
{
    KARST_FOR_EACH_FAN (lane) {
        karst_set_lane(
            facing, lane,
            karst_vec_cross(way_between(middle, right, lane), way_between(middle, left, lane)));
    }
}

/* This is one choice of a hub. */
typedef struct hub_trial {
    karst_vec_lanes middle;    /* It counts from the hub. */
    karst_vec_lanes left;      /* It points to the left of the way from the hub to the middle. */
    karst_int_lanes is_before; /* The middle lies past all the triangles so far. */
    karst_int_lanes is_unsound;
    karst_float_lanes cost;
} hub_trial;

KARST_INLINE void start_trial(const karst_fan_batch *restrict batch, const ring_row *middle,
                              const ring_row *hub, int row, hub_trial *restrict trial)
{
    int32_t bit = 1 << row;
    KARST_FOR_EACH_FAN (lane) {
        karst_vec way = way_between(hub, middle, lane);
        karst_set_lane(&trial->middle, lane, way);
        karst_set_lane(&trial->left, lane,
                       karst_vec_cross(karst_lane_of(&middle->normal, lane), way));
        trial->is_before[lane] = -1;
        trial->is_unsound[lane] = ~(row - batch->size[lane]) >> 31 | (batch->tried[lane] & bit);
        trial->cost[lane] = 0;
    }
}

/* A triangle must not turn over, stand across the surface like a fin, or pass far from the middle.
 * Nor may a spoke lie in a face of the tile, where the next tile or a skirt might have it too. */
KARST_INLINE void try_triangle(const karst_fan_batch *restrict batch, const ring_row *hub, int i,
                               hub_trial *restrict trial)
{
    const ring_row *right = hub + i, *left = hub + i + 1;
    float error2 = batch->max_error * batch->max_error;
    KARST_FOR_EACH_FAN (lane) {
        int32_t is_used = (i + 1 - batch->size[lane]) >> 31,
                has_spoke = (i + 2 - batch->size[lane]) >> 31;
        karst_vec a = way_between(hub, right, lane), b = way_between(hub, left, lane);
        karst_vec normal = karst_vec_cross(a, b), hub_normal = karst_lane_of(&hub->normal, lane);
        karst_vec left_normal = karst_lane_of(&left->normal, lane);
        float area2 = karst_vec_dot(normal, normal), along = karst_vec_dot(a, b);
        float shading =
            karst_vec_dot(normal, karst_vec_plus(karst_vec_plus(hub_normal, left_normal),
                                                 karst_lane_of(&right->normal, lane)));
        float height = karst_vec_dot(karst_lane_of(&trial->middle, lane), normal);
        int32_t is_before = has_spoke & -(karst_vec_dot(b, karst_lane_of(&trial->left, lane)) <= 0);
        int32_t is_home = trial->is_before[lane] & ~is_before;
        int32_t is_bent = (shading * fabsf(shading) <= LEAST_SHADING * LEAST_SHADING * area2) |
                          (karst_vec_dot(normal, karst_lane_of(&right->facing, lane)) <= 0) |
                          (area2 < LEAST_ANGLE2 * along * along);
        trial->is_before[lane] = is_before;
        trial->is_unsound[lane] |=
            (is_used & (is_bent | (is_home & (height * height > error2 * area2)))) |
            (has_spoke & hub->faces[lane] & left->faces[lane]);
        /* The surface strays from a spoke by its length times the turn of the normals along it. */
        float sag = fabsf(karst_vec_dot(b, karst_vec_minus(left_normal, hub_normal)));
        trial->cost[lane] +=
            karst_pick_float(has_spoke, sag + LENGTH_COST * karst_vec_dot(b, b), 0);
    }
}

KARST_VECTORIZED(choose_hubs, (karst_fan_batch *restrict batch), (batch))
{
    _Alignas(KARST_ALIGNMENT) ring_row middle, rows[2 * KARST_RING_MAX];
    _Alignas(KARST_ALIGNMENT) hub_trial trial;
    _Alignas(KARST_ALIGNMENT) karst_float_lanes least;
    int size = batch->most_size;
    spread_vertices(batch->middle, &middle);
    for (int row = 0; row < 2 * size - 1; row++)
        spread_vertices(batch->ring[row], &rows[row]);
    for (int row = 1; row < 2 * size - 2; row++)
        find_facing(&middle, &rows[row], &rows[row + 1], &rows[row].facing);
    KARST_FOR_EACH_FAN (lane) {
        least[lane] = FLT_MAX;
        batch->hub[lane] = -1;
    }
    for (int row = 0; row < size; row++) {
        start_trial(batch, &middle, &rows[row], row, &trial);
        for (int i = 1; i < size - 1; i++)
            try_triangle(batch, &rows[row], i, &trial);
        KARST_FOR_EACH_FAN (lane) {
            int32_t is_best = -((trial.is_unsound[lane] == 0) & (trial.cost[lane] < least[lane]));
            batch->hub[lane] = karst_pick(is_best, row, batch->hub[lane]);
            least[lane] = karst_pick_float(is_best, trial.cost[lane], least[lane]);
        }
    }
}

void karst_choose_hubs(karst_isa isa, karst_fan_batch *batch)
{
    choose_hubs[isa](batch);
}

/* ---- Placing points ---- */

KARST_INLINE void lay_spoke(const ring_row *hub, const ring_row *end,
                            karst_spoke_lanes *restrict spoke)
{
    KARST_FOR_EACH_FAN (lane) {
        karst_vec way = way_between(hub, end, lane);
        karst_vec normal =
            karst_vec_plus(karst_lane_of(&end->normal, lane), karst_lane_of(&hub->normal, lane));
        karst_set_lane(&spoke->way, lane, way);
        karst_set_lane(&spoke->left, lane, karst_vec_cross(normal, way));
        spoke->end[lane] = end->number[lane];
    }
}

/* These are a point and the other two corners of its triangle, all counted from the hub. */
typedef struct point_trial {
    karst_vec_lanes point, right, left;
    karst_int_lanes home;
    karst_int_lanes is_over; /* The point lies over the triangle, and within the error. */
    /* These tell whether it is past the side opposite the hub, and the one opposite `right`. */
    karst_int_lanes past_rim, past_left;
} point_trial;

KARST_INLINE void start_point(const karst_fan_batch *restrict batch, int row,
                              point_trial *restrict trial)
{
    KARST_FOR_EACH_FAN (lane) {
        karst_vec place = karst_place_of(&batch->points[row][lane]);
        karst_set_lane(&trial->point, lane,
                       karst_vec_minus(place, karst_lane_of(&batch->origin, lane)));
        karst_set_lane(&trial->right, lane, karst_lane_of(&batch->spokes[1].way, lane));
        karst_set_lane(&trial->left, lane, karst_lane_of(&batch->spokes[2].way, lane));
        trial->home[lane] = 1;
    }
}

/* A point falls to the first triangle whose left spoke it is not past. */
KARST_INLINE void pass_spoke(const karst_fan_batch *restrict batch, int i,
                             point_trial *restrict trial)
{
    const karst_spoke_lanes *spoke = &batch->spokes[i], *next = &batch->spokes[i + 1];
    KARST_FOR_EACH_FAN (lane) {
        float side =
            karst_vec_dot(karst_lane_of(&trial->point, lane), karst_lane_of(&spoke->left, lane));
        int32_t moves = -((side > 0) & (trial->home[lane] == i - 1) & (batch->size[lane] > i + 1));
        karst_vec left = karst_lane_of(&trial->left, lane);
        karst_set_lane(&trial->right, lane,
                       karst_vec_pick(moves, left, karst_lane_of(&trial->right, lane)));
        karst_set_lane(&trial->left, lane,
                       karst_vec_pick(moves, karst_lane_of(&next->way, lane), left));
        trial->home[lane] -= moves;
    }
}

/* This is where a point lies in the triangle of the hub, `right` and `left`. */
typedef struct triangle_place {
    /* These are the shares of two corners, and the sum of all three. A share is negative if the
     * point is past the opposite side. */
    float right, left, whole;
    float height; /* It is multiplied by the root of `whole`. */
} triangle_place;

KARST_INLINE triangle_place place_in_triangle(karst_vec point, karst_vec right, karst_vec left)
{
    karst_vec normal = karst_vec_cross(right, left), turned = karst_vec_cross(normal, point);
    return (triangle_place){karst_vec_dot(turned, left), -karst_vec_dot(turned, right),
                            karst_vec_dot(normal, normal), karst_vec_dot(point, normal)};
}

KARST_INLINE void measure_to_triangle(point_trial *trial, float error2)
{
    KARST_FOR_EACH_FAN (lane) {
        triangle_place at = place_in_triangle(karst_lane_of(&trial->point, lane),
                                              karst_lane_of(&trial->right, lane),
                                              karst_lane_of(&trial->left, lane));
        int32_t past_rim = at.right + at.left > at.whole, past_left = at.right < 0;
        trial->past_rim[lane] = -past_rim;
        trial->past_left[lane] = -past_left;
        trial->is_over[lane] =
            !(past_rim | past_left) & (at.left >= 0) & (at.height * at.height <= error2 * at.whole);
    }
}

/* A point that is not over its triangle may still be near the side that it is past. */
KARST_INLINE void measure_to_side(karst_fan_batch *restrict batch, int row,
                                  const point_trial *trial, float error2)
{
    KARST_FOR_EACH_FAN (lane) {
        karst_vec right = karst_lane_of(&trial->right, lane);
        karst_vec start = karst_vec_pick(trial->past_rim[lane], right, (karst_vec){0, 0, 0});
        karst_vec end = karst_vec_pick(trial->past_rim[lane] | trial->past_left[lane],
                                       karst_lane_of(&trial->left, lane), right);
        karst_vec side = karst_vec_minus(end, start);
        karst_vec point = karst_vec_minus(karst_lane_of(&trial->point, lane), start);
        /* An idle lane may have a side without length, and must not divide by zero. */
        float share = karst_vec_dot(point, side) / (karst_vec_dot(side, side) + FLT_EPSILON);
        share = karst_pick_float(-(share > 1), 1, karst_pick_float(-(share > 0), share, 0));
        karst_vec gap = karst_vec_minus(point, karst_vec_times(side, share));
        batch->has_failed[lane] |= (karst_vec_dot(gap, gap) > error2) & ~trial->is_over[lane] &
                                   (row < batch->point_count[lane]);
    }
}

KARST_VECTORIZED(place_points, (karst_fan_batch *restrict batch), (batch))
{
    _Alignas(KARST_ALIGNMENT) ring_row hub, end;
    _Alignas(KARST_ALIGNMENT) point_trial trials[POINT_ROWS];
    float error2 = batch->max_error * batch->max_error;
    spread_vertices(batch->fan[0], &hub);
    batch->origin = hub.place;
    for (int row = 1; row < batch->most_size; row++) {
        spread_vertices(batch->fan[row], &end);
        lay_spoke(&hub, &end, &batch->spokes[row]);
    }
    for (int first = 0; first < batch->most_points; first += POINT_ROWS) {
        int count = karst_min(POINT_ROWS, batch->most_points - first);
        for (int k = 0; k < count; k++)
            start_point(batch, first + k, &trials[k]);
        for (int i = 2; i < batch->most_size - 1; i++) {
            for (int k = 0; k < count; k++)
                pass_spoke(batch, i, &trials[k]);
        }
        for (int k = 0; k < count; k++)
            measure_to_triangle(&trials[k], error2);
        for (int k = 0; k < count; k++) {
            measure_to_side(batch, first + k, &trials[k], error2);
            memcpy(batch->homes[first + k], trials[k].home, sizeof trials[k].home);
        }
    }
    batch->effort += (uint32_t)batch->most_points;
}

void karst_place_points(karst_isa isa, karst_fan_batch *batch)
{
    place_points[isa](batch);
}

/* ---- Blend weights ---- */

/* The corners are those of a triangle, and then the point. */
static bool keeps_mix(const karst_fan_vertex *const corners[4], const karst_draft_vertex *vertices)
{
    const karst_mix *mixes[4];
    for (int k = 0; k < 4; k++)
        mixes[k] = &vertices[corners[k]->number].mix;
    if (karst_same_mix(mixes[0], mixes[3]) && karst_same_mix(mixes[1], mixes[3]) &&
        karst_same_mix(mixes[2], mixes[3]))
        return true;
    karst_vec places[4];
    for (int k = 1; k < 4; k++)
        places[k] = karst_vec_minus(karst_place_of(corners[k]), karst_place_of(corners[0]));
    triangle_place at = place_in_triangle(places[3], places[1], places[2]);
    const float shares[4] = {at.whole - at.right - at.left, at.right, at.left, -at.whole};
    float excess[UINT8_MAX + 1]; /* It has an entry for each id. Only those of the mixes are set. */
    for (int i = 0; i < 4 * KARST_BLEND_SLOTS; i++)
        excess[mixes[i / KARST_BLEND_SLOTS]->ids[i % KARST_BLEND_SLOTS]] = 0;
    for (int k = 0; k < 4; k++) {
        for (int slot = 0; slot < KARST_BLEND_SLOTS && mixes[k]->ids[slot]; slot++)
            excess[mixes[k]->ids[slot]] += shares[k] * (float)mixes[k]->weights[slot];
    }
    float most = (KARST_BLEND_ERROR - 0.125F) * at.whole; /* The margin is for rounding. */
    bool is_kept = true;
    for (int i = 0; i < 4 * KARST_BLEND_SLOTS; i++)
        is_kept &= fabsf(excess[mixes[i / KARST_BLEND_SLOTS]->ids[i % KARST_BLEND_SLOTS]]) <= most;
    return is_kept;
}

bool karst_fan_keeps_mixes(const karst_fan_batch *batch, int lane,
                           const karst_draft_vertex *vertices)
{
    for (int row = 0; row < batch->point_count[lane]; row++) {
        int home = batch->homes[row][lane];
        const karst_fan_vertex *corners[4] = {&batch->fan[0][lane], &batch->fan[home][lane],
                                              &batch->fan[home + 1][lane],
                                              &batch->points[row][lane]};
        if (!keeps_mix(corners, vertices))
            return false;
    }
    return true;
}
