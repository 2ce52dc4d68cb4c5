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
/* If a point is this many errors from its triangle, squared, other hubs seldom do better. */
#define HOPELESS2 (1.3F * 1.3F)

KARST_INLINE float part_of_normal(uint32_t normal, int axis)
{
    return (float)((int32_t)(normal << (22 - 10 * axis)) >> 22);
}

KARST_INLINE void spread_vertices(const karst_fan_vertex *restrict vertices,
                                  karst_ring_row *restrict row)
{
    KARST_FOR_EACH_FAN (lane) {
        uint32_t normal = vertices[lane].normal;
        karst_set_lane(&row->place, lane, karst_place_of(&vertices[lane].point));
        karst_set_lane(&row->normal, lane,
                       (karst_vec){part_of_normal(normal, 0), part_of_normal(normal, 1),
                                   part_of_normal(normal, 2)});
        row->faces[lane] = (int32_t)vertices[lane].faces;
        row->number[lane] = (int32_t)karst_number_of(&vertices[lane].point);
    }
}

KARST_INLINE karst_vec way_between(const karst_ring_row *from, const karst_ring_row *to, int lane)
{
    return karst_vec_minus(karst_lane_of(&to->place, lane), karst_lane_of(&from->place, lane));
}

/* ---- Choosing hubs ---- */

/* It tells how many rows are worth a try. In a ring of three or four, the rest give the same fans.
 */
KARST_INLINE int32_t count_hubs(int32_t size)
{
    return size - (2 & -(size <= 4));
}

/* It copies a row, in the lanes where the mask is all ones. */
KARST_INLINE void copy_lanes(const int32_t *restrict mask, const karst_ring_row *restrict from,
                             karst_ring_row *restrict to)
{
    for (int k = 0; k < KARST_RING_WORDS; k++) {
        KARST_FOR_EACH_FAN (lane) {
            int32_t old = to->words[k][lane], moved = from->words[k][lane];
            to->words[k][lane] = mask[lane] ? moved : old;
        }
    }
}

/* It makes each ring go round twice, so that a fan can be read from any of its rows on. */
KARST_INLINE void repeat_rings(karst_fan_batch *batch)
{
    _Alignas(KARST_ALIGNMENT) karst_int_lanes mask;
    for (int size = batch->least_size; size <= batch->most_size; size++) {
        KARST_FOR_EACH_FAN (lane)
            mask[lane] = -(batch->size[lane] == size);
        for (int row = 0; row < count_hubs(size) - 1; row++)
            copy_lanes(mask, &batch->ring[row], &batch->ring[size + row]);
    }
}

/* It moves each hub to row 0, by one step for each bit of its row's number. */
KARST_INLINE void turn_rings(karst_fan_batch *batch)
{
    _Alignas(KARST_ALIGNMENT) karst_int_lanes mask;
    int size = batch->most_size, hubs = count_hubs(size);
    for (int step = 8; step > 0; step /= 2) {
        KARST_FOR_EACH_FAN (lane)
            mask[lane] = -((batch->hub[lane] & step) != 0);
        int end = step < hubs ? size - 1 + karst_min(step, hubs - step) : 0;
        for (int row = 0; row < end; row++)
            copy_lanes(mask, &batch->ring[row + step], &batch->ring[row]);
    }
}

KARST_INLINE void find_facing(const karst_ring_row *middle, const karst_ring_row *right,
                              const karst_ring_row *left, karst_vec_lanes *restrict facing)
{
    KARST_FOR_EACH_FAN (lane) {
        karst_set_lane(
            facing, lane,
            karst_vec_cross(way_between(middle, right, lane), way_between(middle, left, lane)));
    }
}

/* It tries one row as the hub, and chooses it where its fan is sound and costs the least so far. No
 * ring is larger than `size`, which is a constant so that the loop over triangles is unrolled.
 *
 * A triangle must not turn over, stand across the surface like a fin, or pass far from the middle.
 * Nor may a spoke lie in a face of the tile, where the next tile or a skirt might have it too. */
KARST_INLINE void try_hub(const karst_fan_batch *batch, const karst_ring_row *middle, int row,
                          int size, int32_t *restrict best_row, float *restrict least_cost)
{
    const karst_ring_row *hub = &batch->ring[row];
    float error2 = batch->max_error * batch->max_error;
    int32_t bit = 1 << row;
    KARST_FOR_EACH_FAN (lane) {
        karst_vec to_middle = way_between(hub, middle, lane), a = way_between(hub, hub + 1, lane);
        karst_vec leftward = karst_vec_cross(karst_lane_of(&middle->normal, lane), to_middle);
        karst_vec hub_normal = karst_lane_of(&hub->normal, lane);
        int32_t is_unsound = -(row >= count_hubs(batch->size[lane])) | (batch->tried[lane] & bit);
        int32_t was_past = -1; /* The middle lies past all the triangles so far. */
        float cost = 0;
        KARST_UNROLL_LOOP
        for (int i = 1; i < size - 1; i++) {
            const karst_ring_row *right = hub + i, *left = right + 1;
            int32_t is_used = -(batch->size[lane] > i + 1);
            int32_t has_spoke = i + 2 < size ? -(batch->size[lane] > i + 2) : 0;
            karst_vec b = way_between(hub, left, lane), normal = karst_vec_cross(a, b);
            karst_vec left_normal = karst_lane_of(&left->normal, lane);
            float area2 = karst_vec_dot(normal, normal), along = karst_vec_dot(a, b);
            float shading =
                karst_vec_dot(normal, karst_vec_plus(karst_vec_plus(hub_normal, left_normal),
                                                     karst_lane_of(&right->normal, lane)));
            float height = karst_vec_dot(to_middle, normal);
            int32_t is_past = has_spoke & -(karst_vec_dot(b, leftward) <= 0);
            int32_t is_far = was_past & ~is_past & (height * height > error2 * area2);
            int32_t is_bent =
                (int32_t)(shading * fabsf(shading) <= LEAST_SHADING * LEAST_SHADING * area2) |
                (karst_vec_dot(normal, karst_lane_of(&batch->facings[row + i], lane)) <= 0) |
                (area2 < LEAST_ANGLE2 * along * along);
            is_unsound |=
                (is_used & (is_bent | is_far)) | (has_spoke & hub->faces[lane] & left->faces[lane]);
            /* The surface strays from a spoke by its length times the turn of the normals along it.
             */
            float sag = fabsf(karst_vec_dot(b, karst_vec_minus(left_normal, hub_normal)));
            cost += karst_pick_float(has_spoke, sag + LENGTH_COST * karst_vec_dot(b, b), 0);
            was_past = is_past;
            a = b;
        }
        int32_t is_best = -((is_unsound == 0) & (cost < least_cost[lane]));
        best_row[lane] = karst_pick(is_best, row, best_row[lane]);
        least_cost[lane] = karst_pick_float(is_best, cost, least_cost[lane]);
    }
}

KARST_VECTORIZED(choose_hubs, (karst_fan_batch *restrict batch), (batch))
{
    _Alignas(KARST_ALIGNMENT) karst_ring_row middle;
    _Alignas(KARST_ALIGNMENT) karst_float_lanes least;
    int size = batch->most_size;
    karst_ring_row *rows = batch->ring;
    spread_vertices(batch->middle, &middle);
    for (int row = 0; row < size; row++)
        spread_vertices(batch->neighbours[row], &rows[row]);
    repeat_rings(batch);
    for (int row = 1; row < size + count_hubs(size) - 2; row++)
        find_facing(&middle, &rows[row], &rows[row + 1], &batch->facings[row]);
    KARST_FOR_EACH_FAN (lane) {
        least[lane] = FLT_MAX;
        batch->hub[lane] = -1;
    }
    for (int row = 0; row < count_hubs(size); row++) {
        if (size <= 4)
            try_hub(batch, &middle, row, 4, batch->hub, least);
        else if (size == 5)
            try_hub(batch, &middle, row, 5, batch->hub, least);
        else if (size == 6)
            try_hub(batch, &middle, row, 6, batch->hub, least);
        else if (size <= 8)
            try_hub(batch, &middle, row, 8, batch->hub, least);
        else
            try_hub(batch, &middle, row, KARST_RING_MAX, batch->hub, least);
    }
    turn_rings(batch);
    int32_t most = 0;
    KARST_FOR_EACH_FAN (lane) {
        int32_t has_none = batch->hub[lane] >> 31;
        batch->faults[lane] = has_none & (KARST_FAN_FAILED | KARST_FAN_HOPELESS);
        batch->size[lane] &= ~has_none;
        most = karst_max(most, batch->size[lane]);
    }
    batch->most_size = most;
}

void karst_choose_hubs(karst_isa isa, karst_fan_batch *batch)
{
    choose_hubs[isa](batch);
}

/* ---- Placing points ---- */

KARST_INLINE void lay_spoke(const karst_ring_row *hub, const karst_ring_row *end,
                            karst_spoke_lanes *restrict spoke)
{
    KARST_FOR_EACH_FAN (lane) {
        karst_vec way = way_between(hub, end, lane);
        karst_vec normal =
            karst_vec_plus(karst_lane_of(&end->normal, lane), karst_lane_of(&hub->normal, lane));
        karst_set_lane(&spoke->way, lane, way);
        karst_set_lane(&spoke->left, lane, karst_vec_cross(normal, way));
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

/* It gives the squared distance from a point to the nearest point between `start` and `end`. */
KARST_INLINE float distance2_to_side(karst_vec point, karst_vec start, karst_vec end)
{
    karst_vec side = karst_vec_minus(end, start), way = karst_vec_minus(point, start);
    /* An idle lane may have a side without length, and must not divide by zero. */
    float share = karst_vec_dot(way, side) / (karst_vec_dot(side, side) + FLT_EPSILON);
    share = karst_pick_float(-(share > 1), 1, karst_pick_float(-(share > 0), share, 0));
    karst_vec gap = karst_vec_minus(way, karst_vec_times(side, share));
    return karst_vec_dot(gap, gap);
}

/* It gives the faults of a point in the triangle of the hub, `right` and `left`. A point that is
 * not over the triangle may still be near the side that it is past. */
KARST_INLINE int32_t faults_of_point(karst_vec point, karst_vec right, karst_vec left, float error2)
{
    triangle_place at = place_in_triangle(point, right, left);
    int32_t past_rim = -(at.right + at.left > at.whole), past_left = -(at.right < 0);
    float height2 = at.height * at.height, most2 = error2 * at.whole;
    int32_t is_over = ~(past_rim | past_left) & -((at.left >= 0) & (height2 <= most2));
    karst_vec start = karst_vec_pick(past_rim, right, (karst_vec){0, 0, 0});
    karst_vec end = karst_vec_pick(past_rim | past_left, left, right);
    int32_t is_far = ~is_over & -(distance2_to_side(point, start, end) > error2);
    return is_far & (KARST_FAN_FAILED | (-(height2 > HOPELESS2 * most2) & KARST_FAN_HOPELESS));
}

/* No ring is larger than `size`. That is a constant, so that the loop over spokes is unrolled. */
KARST_INLINE void place_rows(const karst_fan_batch *batch, int size,
                             karst_int_lanes *restrict homes, int32_t *restrict faults)
{
    const karst_spoke_lanes *spokes = batch->spokes;
    float error2 = batch->max_error * batch->max_error;
    for (int row = 0, rows = batch->most_points; row < rows; row++) {
        KARST_FOR_EACH_FAN (lane) {
            karst_vec point = karst_vec_minus(karst_place_of(&batch->points[row][lane]),
                                              karst_lane_of(&batch->ring[0].place, lane));
            karst_vec right = karst_lane_of(&spokes[1].way, lane);
            karst_vec left = karst_lane_of(&spokes[2].way, lane);
            int32_t home = 1, moves = -1;
            /* A point falls to the first triangle whose left spoke it is not past. */
            KARST_UNROLL_LOOP
            for (int i = 2; i < size - 1; i++) {
                float side = karst_vec_dot(point, karst_lane_of(&spokes[i].left, lane));
                moves &= -((side > 0) & (batch->size[lane] > i + 1));
                right = karst_vec_pick(moves, left, right);
                left = karst_vec_pick(moves, karst_lane_of(&spokes[i + 1].way, lane), left);
                home -= moves;
            }
            homes[row][lane] = home;
            faults[lane] |=
                faults_of_point(point, right, left, error2) & -(row < batch->point_count[lane]);
        }
    }
}

KARST_VECTORIZED(place_points, (karst_fan_batch *restrict batch), (batch))
{
    for (int row = 1; row < batch->most_size; row++)
        lay_spoke(&batch->ring[0], &batch->ring[row], &batch->spokes[row]);
    if (batch->most_size <= 5)
        place_rows(batch, 5, batch->homes, batch->faults);
    else if (batch->most_size <= 7)
        place_rows(batch, 7, batch->homes, batch->faults);
    else
        place_rows(batch, KARST_RING_MAX, batch->homes, batch->faults);
    batch->effort += (uint32_t)batch->most_points;
}

void karst_place_points(karst_isa isa, karst_fan_batch *batch)
{
    place_points[isa](batch);
}

/* ---- Blend weights ---- */

/* The corners are those of a triangle, and then the point. */
static bool keeps_mix(const karst_draft_vertex *const corners[4])
{
    const karst_mix *mixes[4];
    for (int k = 0; k < 4; k++)
        mixes[k] = &corners[k]->mix;
    if (karst_same_mix(mixes[0], mixes[3]) && karst_same_mix(mixes[1], mixes[3]) &&
        karst_same_mix(mixes[2], mixes[3]))
        return true;
    karst_vec places[4];
    for (int k = 1; k < 4; k++) {
        const uint16_t *from = corners[0]->position, *to = corners[k]->position;
        places[k] = (karst_vec){(float)(to[0] - from[0]), (float)(to[1] - from[1]),
                                (float)(to[2] - from[2])};
    }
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
        const karst_draft_vertex *corners[4] = {
            &vertices[batch->ring[0].number[lane]], &vertices[batch->ring[home].number[lane]],
            &vertices[batch->ring[home + 1].number[lane]],
            &vertices[karst_number_of(&batch->points[row][lane])]};
        if (!keeps_mix(corners))
            return false;
    }
    return true;
}
