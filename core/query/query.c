/* From queries to answers. */
#include "core/query/probe.h"

enum {
    USUAL_DISTANCE = 64 * KARST_UNIT
};

static karst_body body_of(const karst_query *query)
{
    int32_t radius = query->radius ? query->radius : KARST_PLAYER_RADIUS;
    int64_t height =
        query->height ? query->height : karst_max64(KARST_PLAYER_HEIGHT, 2 * (int64_t)radius);
    return (karst_body){query->position, radius, karst_narrow(height, INT32_MAX)};
}

static int32_t distance_of(const karst_query *query)
{
    return query->distance ? query->distance : USUAL_DISTANCE;
}

const char *karst_query_fault(const karst_query *query)
{
    karst_query_kind kind = query->kind;
    karst_body body = body_of(query);
    bool moves = kind == KARST_QUERY_RAY || kind == KARST_QUERY_SWEEP;
    if (!karst_point_in_world(query->position))
        return "the position is outside the world, which ends 1073741824 voxels from the origin";
    if (kind < KARST_QUERY_POINT || kind > KARST_QUERY_SPAWN || query->reserved)
        return "the kind must be point, ray, overlap, sweep or spawn";
    if (moves && !(query->direction[0] | query->direction[1] | query->direction[2]))
        return "a ray or a sweep needs a direction other than 0";
    if (kind == KARST_QUERY_RAY && (uint32_t)query->distance > KARST_RAY_MAX)
        return "a ray's distance must be from 0 to 4096 voxels";
    if (kind == KARST_QUERY_SWEEP && (uint32_t)query->distance > KARST_SWEEP_MAX)
        return "a sweep's distance must be from 0 to 256 voxels";
    if (kind == KARST_QUERY_SPAWN && (uint32_t)query->distance > KARST_SPAWN_MAX)
        return "a spawn's distance must be from 0 to 192 voxels";
    if (kind < KARST_QUERY_OVERLAP)
        return NULL;
    if (body.radius < KARST_CAPSULE_RADIUS_MIN || body.radius > KARST_CAPSULE_RADIUS_MAX)
        return "the radius must be from 0.5 to 8 voxels";
    if (body.height < 2 * body.radius || body.height > KARST_CAPSULE_HEIGHT_MAX)
        return "the height must be from twice the radius to 32 voxels";
    return NULL;
}

uint32_t karst_query_work(const karst_query *query)
{
    uint32_t blocks = (uint32_t)distance_of(query) / (KARST_BLOCK_CELLS * KARST_UNIT) + 1;
    switch (query->kind) {
    case KARST_QUERY_RAY:
        return 2 * blocks;
    case KARST_QUERY_OVERLAP:
        return 8;
    case KARST_QUERY_SWEEP:
        return 8 + 8 * blocks;
    case KARST_QUERY_SPAWN:
        return 4 * (blocks + 1) * (blocks + 1) * (blocks + 1);
    default:
        return 1;
    }
}

/* Samples the cell of a place, with a slice more at each end for painting. */
static const int16_t *sample_cell(const karst_probe *probe, karst_point place,
                                  karst_sampled *sampled)
{
    karst_box box = {
        0,
        {(int32_t)(place.x >> 8), (int32_t)(place.y >> 8), (int32_t)(place.z >> 8) - 1},
        {2, 2, 4}};
    int16_t *density = KARST_TAKE(probe->scratch, int16_t, 16);
    karst_field_sample(probe->plan, probe->scratch, &box, density, sampled);
    return density + 4;
}

/* A corner's share of a place in its cell, Q24. */
static int64_t weight_of(karst_point place, int corner)
{
    int64_t weight = 1;
    for (int axis = 0; axis < 3; axis++) {
        int64_t fraction = karst_part(place, axis) & (KARST_UNIT - 1);
        weight *= corner >> axis & 1 ? fraction : KARST_UNIT - fraction;
    }
    return weight;
}

static int32_t density_at(const karst_probe *probe, karst_point place)
{
    size_t mark = probe->scratch->used;
    const int16_t *corners = sample_cell(probe, place, NULL);
    int64_t sum = 0;
    for (int corner = 0; corner < 8; corner++)
        sum += corners[corner] * weight_of(place, corner);
    probe->scratch->used = mark;
    return (int32_t)(sum >> 24);
}

/* That of the nearest solid corner of the cell just under the surface. */
static uint8_t material_at(const karst_probe *probe, const karst_contact *contact)
{
    size_t mark = probe->scratch->used;
    karst_point place =
        karst_minus(contact->place, karst_with_length(contact->normal, KARST_QUERY_TOLERANCE));
    karst_sampled *sampled = KARST_TAKE(probe->scratch, karst_sampled, 1);
    const int16_t *corners = sample_cell(probe, place, sampled);
    int nearest = -1;
    for (int corner = 0; corner < 8; corner++)
        if (corners[corner] < 0 &&
            (nearest < 0 || weight_of(place, corner) > weight_of(place, nearest)))
            nearest = corner;
    uint8_t material = KARST_MATERIAL_ROCK;
    if (nearest >= 0)
        karst_field_paint(sampled, &(uint16_t){(uint16_t)(4 + nearest)}, 1, &material);
    probe->scratch->used = mark;
    return material;
}

/* Sets the answer's position. */
static karst_contact find_contact(karst_probe *probe, const karst_query *query,
                                  karst_point *position)
{
    karst_body body = body_of(query);
    karst_point direction = {query->direction[0], query->direction[1], query->direction[2]};
    karst_contact contact = {.place = query->position};
    if (query->kind == KARST_QUERY_SPAWN) {
        contact = karst_find_spawn(probe, &body, distance_of(query));
        *position = body.foot;
        return contact;
    }
    if (query->kind == KARST_QUERY_SWEEP) {
        karst_point way = karst_with_length(direction, distance_of(query));
        contact = karst_sweep(probe, &body, way);
        *position = karst_between(body.foot, karst_plus(body.foot, way), contact.distance,
                                  karst_max64(karst_length(way), 1));
        return contact;
    }
    if (query->kind == KARST_QUERY_RAY)
        contact = karst_cast_ray(probe, query->position,
                                 karst_with_length(direction, distance_of(query)));
    else if (query->kind == KARST_QUERY_OVERLAP)
        contact = karst_overlap(probe, &body);
    *position = contact.place;
    return contact;
}

static karst_answer answer_of(karst_probe *probe, const karst_query *query)
{
    karst_answer answer = {.density = density_at(probe, query->position)};
    karst_contact contact = find_contact(probe, query, &answer.position);
    if (query->kind == KARST_QUERY_POINT) /* At the clamp, all of the cell's corners agree. */
        contact.hit = karst_abs(answer.density) == KARST_BRICK_LIMIT
                          ? answer.density < 0
                          : karst_is_in_rock(probe, query->position);
    karst_point normal = karst_with_length(contact.normal, INT16_MAX);
    answer.hit = contact.hit;
    bool ran_out =
        !contact.hit && (query->kind == KARST_QUERY_RAY || query->kind == KARST_QUERY_SWEEP);
    answer.distance = ran_out ? distance_of(query) : contact.distance;
    answer.material = contact.hit ? material_at(probe, &contact) : KARST_MATERIAL_NONE;
    for (int axis = 0; axis < 3; axis++)
        answer.normal[axis] = (int32_t)karst_part(normal, axis);
    return answer;
}

karst_status karst_query_run(const karst_plan *plan, karst_scratch *scratch,
                             const karst_query *queries, uint32_t count, karst_answer *answers)
{
    for (uint32_t i = 0; i < count; i++)
        if (karst_query_fault(&queries[i]))
            return karst_point_in_world(queries[i].position) ? KARST_ERR_BAD_REQUEST
                                                             : KARST_ERR_OUT_OF_RANGE;
    karst_probe probe = karst_probe_start(plan, scratch);
    for (uint32_t i = 0; i < count && !scratch->exhausted; i++)
        answers[i] = answer_of(&probe, &queries[i]);
    return karst_scratch_status(scratch);
}
