/* This file checks queries, runs them by their kinds' descriptors, and completes the answers. */
#include "core/query/probe.h"

enum {
    DEFAULT_DISTANCE = 64 * KARST_UNIT
};

/* ---- The tables ---- */

#define KIND_ROW(name, constant, number) [constant] = &karst_query_type_##name,

static const karst_query_type *type_of(karst_query_kind kind)
{
    static const karst_query_type *const types[] = {KARST_QUERY_KINDS(KIND_ROW)};
    return kind > 0 && (size_t)kind < sizeof types / sizeof(const karst_query_type *) ? types[kind]
                                                                                      : NULL;
}

/* A descriptor starts with its kind. */
static const karst_kind *kind_of(int32_t number)
{
    return (const karst_kind *)type_of(number);
}

#define MEMBER(name, type, ...)                                                                    \
    {                                                                                              \
#name, offsetof(karst_query, name), sizeof(((karst_query *)0)->name), KARST_MEMBER_##type, \
            __VA_ARGS__                                                                            \
    }

const karst_member *karst_query_member(int32_t index)
{
    enum {
        LONGEST = KARST_RAY_MAX / KARST_UNIT
    };
    static const karst_member members[] = {
        MEMBER(kind, KIND, 1, "--kind", "what to ask", "point", .required = 1, .kind = kind_of),
        MEMBER(position, POINT, 2, "--at", "the point, or the capsule's foot", "0,0,0",
               .required = 1),
        MEMBER(direction, DIRECTION, 5, "--direction", "of a ray or a sweep", "0,0,-1"),
        MEMBER(distance, OPTIONAL_LENGTH, 8, "--distance", "how far to go or to look (default 64)",
               .max = LONGEST),
        MEMBER(radius, OPTIONAL_LENGTH, 9, "--radius", "of the capsule (default 1.36)",
               .max = LONGEST),
        MEMBER(height, OPTIONAL_LENGTH, 10, "--height", "of the capsule (default 7.04)",
               .max = LONGEST)};
    return index >= 0 && index < KARST_COUNT_OF(members) ? &members[index] : NULL;
}

/* ---- Checking ---- */

static karst_query with_defaults(const karst_query *given)
{
    karst_query query = *given;
    query.distance = query.distance ? query.distance : DEFAULT_DISTANCE;
    query.radius = query.radius ? query.radius : KARST_PLAYER_RADIUS;
    if (!query.height)
        query.height =
            karst_narrow(karst_max64(KARST_PLAYER_HEIGHT, 2 * (int64_t)query.radius), INT32_MAX);
    return query;
}

#define SPACED_NAME(name, ...) " " #name

const char *karst_query_fault(const karst_query *query)
{
    const karst_query_type *type = type_of(query->kind);
    if (!karst_point_in_world(query->position))
        return "the position is outside the world, which ends 1073741824 voxels from the origin";
    if (!type || query->reserved)
        return "the kind must be one of:" KARST_QUERY_KINDS(SPACED_NAME);
    uint32_t takes = type->kind.takes;
    if (takes & KARST_TAKES_DIRECTION &&
        !(query->direction[0] | query->direction[1] | query->direction[2]))
        return "this kind needs a direction other than 0";
    if (takes & KARST_TAKES_DISTANCE && (uint32_t)query->distance > type->distance_max)
        return type->too_far;
    if (!(takes & KARST_TAKES_BODY))
        return NULL;
    karst_query full = with_defaults(query);
    if (full.radius < KARST_CAPSULE_RADIUS_MIN || full.radius > KARST_CAPSULE_RADIUS_MAX)
        return "the radius must be from 0.5 to 8 voxels";
    if (full.height < 2 * full.radius || full.height > KARST_CAPSULE_HEIGHT_MAX)
        return "the height must be from twice the radius to 32 voxels";
    return NULL;
}

uint32_t karst_query_work(const karst_query *query)
{
    const karst_query_type *type = type_of(query->kind);
    uint32_t blocks =
        (uint32_t)with_defaults(query).distance / (KARST_BLOCK_CELLS * KARST_UNIT) + 1;
    return type ? type->work(blocks) : 1;
}

/* ---- Answering ---- */

/* It samples the cell of a place, with a slice more at each end for painting. */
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

/* It gives a corner's share of a place in its cell, Q24. */
static int64_t weight_of(karst_point place, int corner)
{
    int64_t weight = 1;
    for (int axis = 0; axis < 3; axis++) {
        int64_t fraction = karst_component(place, axis) & (KARST_UNIT - 1);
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

/* It gives the material of the nearest solid corner of the cell just under the surface. */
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

static karst_answer answer_of(karst_probe *probe, const karst_query *query)
{
    karst_query full = with_defaults(query);
    karst_answer answer = {.density = density_at(probe, query->position)};
    karst_contact contact = type_of(query->kind)->run(probe, &full, &answer);
    if (probe->progress->saved_size > 0)
        return answer;
    karst_point normal = karst_with_length(contact.normal, INT16_MAX);
    answer.hit = contact.hit;
    answer.distance = contact.distance;
    answer.material = contact.hit ? material_at(probe, &contact) : KARST_MATERIAL_NONE;
    for (int axis = 0; axis < 3; axis++)
        answer.normal[axis] = (int32_t)karst_component(normal, axis);
    return answer;
}

karst_status karst_query_resume(const karst_plan *plan, karst_scratch *scratch,
                                const karst_query *queries, uint32_t count, karst_answer *answers,
                                karst_query_progress *progress, karst_stop_check *should_pause,
                                void *context)
{
    bool is_new = progress->answered == 0 && progress->saved_size == 0;
    for (uint32_t i = 0; is_new && i < count; i++)
        if (karst_query_fault(&queries[i]))
            return karst_point_in_world(queries[i].position) ? KARST_ERR_BAD_REQUEST
                                                             : KARST_ERR_OUT_OF_RANGE;
    karst_probe probe = karst_probe_start(plan, scratch);
    probe.progress = progress;
    probe.should_pause = should_pause;
    probe.pause_context = context;
    while (progress->answered < count && karst_scratch_has_room(scratch)) {
        answers[progress->answered] = answer_of(&probe, &queries[progress->answered]);
        if (progress->saved_size > 0)
            break;
        progress->answered++;
        if (should_pause && should_pause(context))
            break;
    }
    return karst_scratch_status(scratch);
}

karst_status karst_query_run(const karst_plan *plan, karst_scratch *scratch,
                             const karst_query *queries, uint32_t count, karst_answer *answers)
{
    return karst_query_resume(plan, scratch, queries, count, answers, &(karst_query_progress){0},
                              NULL, NULL);
}
