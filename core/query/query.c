/* This file checks queries, runs them by their kinds' descriptors, and completes the answers. */
#include "core/query/way.h"

enum {
    DEFAULT_DISTANCE = 64 * KARST_UNIT,
    DEFAULT_PATH = 256 * KARST_UNIT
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

#define MEMBER(name, type, ...)                                                 \
    {                                                                           \
#name, offsetof(karst_query2, name), sizeof(((karst_query2 *)0)->name), \
            KARST_MEMBER_##type, __VA_ARGS__                                    \
    }

const karst_member *karst_query_member(int32_t index)
{
    static const karst_member members[] = {
        MEMBER(kind, KIND, 1, "--kind", "what to ask", "point", .required = 1, .kind = kind_of),
        MEMBER(position, POINT, 2, "--at", "the point, or the capsule's foot", "0,0,0",
               .required = 1),
        MEMBER(direction, DIRECTION, 5, "--direction", "of a ray or a sweep", "0,0,-1"),
        MEMBER(distance, OPTIONAL_LENGTH, 8, "--distance",
               "how far to go or to look (default 64; more for a path)"),
        MEMBER(radius, OPTIONAL_LENGTH, 9, "--radius", "of the capsule (default 1.36)"),
        MEMBER(height, OPTIONAL_LENGTH, 10, "--height", "of the capsule (default 7.04)"),
        MEMBER(end, POINT, 11, "--to", "where a path ends"),
        MEMBER(step, OPTIONAL_LENGTH, 14, "--step", "the highest step to walk (default 1.8)",
               .max = KARST_STEP_MAX / KARST_UNIT),
        MEMBER(slope, ANGLE, 15, "--slope", "the steepest slope to walk (default 44)", .min = 1,
               .max = 80),
        MEMBER(way_out, LENGTH, 16, "--way-out", "a spawn must let the capsule walk this far away",
               .max = KARST_WAY_OUT_MAX / KARST_UNIT)};
    return index >= 0 && index < KARST_COUNT_OF(members) ? &members[index] : NULL;
}

const char *karst_path_outcome_name(karst_path_outcome outcome)
{
    static const char *const names[] = {NULL, "found", "no_way", "bad_start", "bad_end", "gave_up"};
    return outcome > 0 && outcome < KARST_COUNT_OF(names) ? names[outcome] : NULL;
}

/* ---- Checking ---- */

/* It copies a caller's query, whose struct may be older or newer than ours. */
static karst_query2 query_at(const karst_query2 *queries, size_t size, uint32_t index)
{
    karst_query2 query = {0};
    memcpy(&query, (const uint8_t *)queries + index * size,
           size < sizeof query ? size : sizeof query);
    return query;
}

static int32_t default_distance(const karst_query2 *query)
{
    if (query->kind != KARST_QUERY_PATH)
        return DEFAULT_DISTANCE;
    karst_point line = karst_minus(query->end, query->position);
    line = (karst_point){karst_narrow(line.x, KARST_PATH_MAX), karst_narrow(line.y, KARST_PATH_MAX),
                         karst_narrow(line.z, KARST_PATH_MAX)};
    return karst_clamp(2 * (int32_t)karst_length(line), DEFAULT_PATH, KARST_PATH_MAX);
}

static bool walks(const karst_query2 *query)
{
    return query->kind == KARST_QUERY_PATH || (query->kind == KARST_QUERY_SPAWN && query->way_out);
}

static karst_query2 with_defaults(const karst_query2 *given)
{
    karst_query2 query = *given;
    query.distance = query.distance ? query.distance : default_distance(given);
    query.step = query.step ? query.step : KARST_PLAYER_STEP;
    query.slope = query.slope ? query.slope : KARST_PLAYER_SLOPE;
    query.radius = query.radius ? query.radius : KARST_PLAYER_RADIUS;
    if (!query.height)
        query.height =
            karst_narrow(karst_max64(KARST_PLAYER_HEIGHT, 2 * (int64_t)query.radius), INT32_MAX);
    return query;
}

#define SPACED_NAME(name, ...) " " #name

static const char *fault_of(const karst_query2 *query)
{
    const karst_query_type *type = type_of(query->kind);
    if (!karst_point_in_world(query->position))
        return "the position is outside the world, which ends 1073741824 voxels from the origin";
    if (query->kind == KARST_QUERY_PATH && !karst_point_in_world(query->end))
        return "the end is outside the world, which ends 1073741824 voxels from the origin";
    if (!type || query->reserved || query->reserved2)
        return "the kind must be one of:" KARST_QUERY_KINDS(SPACED_NAME);
    uint32_t takes = type->kind.takes;
    if (takes & KARST_TAKES_DIRECTION &&
        !(query->direction[0] | query->direction[1] | query->direction[2]))
        return "this kind needs a direction other than 0";
    if (takes & KARST_TAKES_DISTANCE && (uint32_t)query->distance > type->distance_max)
        return type->too_far;
    if (!(takes & KARST_TAKES_BODY))
        return NULL;
    karst_query2 full = with_defaults(query);
    if (full.radius < KARST_CAPSULE_RADIUS_MIN || full.radius > KARST_CAPSULE_RADIUS_MAX)
        return "the radius must be from 0.5 to 8 voxels";
    if (full.height < 2 * full.radius || full.height > KARST_CAPSULE_HEIGHT_MAX)
        return "the height must be from twice the radius to 32 voxels";
    if (takes & KARST_TAKES_GAIT && (uint32_t)full.step > KARST_STEP_MAX)
        return "the step must be from 0 to 8 voxels";
    if (takes & KARST_TAKES_GAIT && (full.slope < KARST_SLOPE_MIN || full.slope > KARST_SLOPE_MAX))
        return "the slope must be from 1 to 80 degrees";
    if (takes & KARST_TAKES_WAY_OUT && (uint32_t)full.way_out > KARST_WAY_OUT_MAX)
        return "a way out must be from 0 to 256 voxels";
    return NULL;
}

const char *karst_query_fault2(const karst_query2 *query, size_t size)
{
    if (size < sizeof(karst_query))
        return "the size is less than that of a query";
    for (size_t i = sizeof *query; i < size; i++)
        if (((const uint8_t *)query)[i])
            return "it has a member that this version does not know";
    karst_query2 whole = query_at(query, size, 0);
    if (whole.kind == KARST_QUERY_PATH && size < sizeof whole)
        return "a path needs a karst_query2";
    return fault_of(&whole);
}

uint32_t karst_query_work2(const karst_query2 *query, size_t size)
{
    enum {
        BLOCK = KARST_BLOCK_CELLS * KARST_UNIT
    };
    karst_query2 given = query_at(query, size, 0);
    if (fault_of(&given))
        return 1;
    uint32_t work = type_of(given.kind)->work((uint32_t)with_defaults(&given).distance / BLOCK + 1);
    /* A way out may lead to any side, so it covers what a path of twice its length does. */
    if (walks(&given) && given.kind == KARST_QUERY_SPAWN)
        work += karst_query_type_path.work(2 * (uint32_t)given.way_out / BLOCK + 1);
    return work;
}

size_t karst_query_memory2(const karst_query2 *queries, size_t size, uint32_t count)
{
    uint64_t paths = 0;
    bool is_needed = false;
    for (uint32_t i = 0; i < count; i++) {
        karst_query2 query = query_at(queries, size, i);
        paths += query.kind == KARST_QUERY_PATH;
        is_needed |= walks(&query);
    }
    uint64_t bytes = sizeof(karst_way) + paths * KARST_PATH_POINTS_MAX * sizeof(karst_point);
    return !is_needed ? 0 : (size_t)bytes == bytes ? (size_t)bytes : SIZE_MAX;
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

static void describe_place(const karst_probe *probe, karst_answer2 *answer)
{
    karst_point place = answer->position;
    answer->strate = karst_plan_strate_at(probe->plan, place.z);
    answer->water_level = karst_water_over(probe, place);
    answer->underwater = answer->water_level != KARST_DRY;
    const karst_biomes *biomes = &probe->plan->strates[answer->strate].biomes;
    if (biomes->count == 0)
        return;
    /* The nearest column of the lattice decides, as it does for materials and maps. */
    size_t mark = probe->scratch->used;
    karst_box column = karst_box_of_column(place);
    karst_points points = karst_points_of_box(probe->scratch, &column, 0);
    answer->biome = biomes->lines[*karst_map_biomes(biomes, probe->scratch, 0, &points).biome].name;
    probe->scratch->used = mark;
}

static karst_answer2 answer_of(karst_probe *probe, const karst_query2 *query)
{
    karst_query2 full = with_defaults(query);
    karst_answer2 answer = {.density = density_at(probe, query->position)};
    karst_contact contact = type_of(query->kind)->run(probe, &full, &answer);
    if (probe->progress->saved_size > 0)
        return answer;
    karst_point normal = karst_with_length(contact.normal, INT16_MAX);
    answer.hit = contact.hit;
    answer.distance = contact.distance;
    answer.material = contact.hit ? material_at(probe, &contact) : KARST_MATERIAL_NONE;
    for (int axis = 0; axis < 3; axis++)
        answer.normal[axis] = (int32_t)karst_component(normal, axis);
    describe_place(probe, &answer);
    return answer;
}

/* It checks a batch, and prepares its memory. */
static karst_status start_batch(const karst_query_batch *batch)
{
    if (batch->size != sizeof *batch || batch->answer_size < sizeof(karst_answer))
        return KARST_ERR_BAD_REQUEST;
    for (uint32_t i = 0; i < batch->count; i++) {
        const void *given = (const uint8_t *)batch->queries + (size_t)i * batch->query_size;
        if (!karst_query_fault2(given, batch->query_size))
            continue;
        karst_query2 query = query_at(given, batch->query_size, 0);
        return karst_point_in_world(query.position) &&
                       (query.kind != KARST_QUERY_PATH || karst_point_in_world(query.end))
                   ? KARST_ERR_BAD_REQUEST
                   : KARST_ERR_OUT_OF_RANGE;
    }
    size_t needed = karst_query_memory2(batch->queries, batch->query_size, batch->count);
    if (needed == 0)
        return KARST_OK;
    if (!batch->memory || batch->memory_size < needed)
        return KARST_ERR_NO_MEMORY;
    karst_way *way = batch->memory;
    way->points_used = 0;
    karst_facets_clear(&way->walker.cache);
    return KARST_OK;
}

karst_status karst_query_resume2(const karst_plan *plan, karst_scratch *scratch,
                                 const karst_query_batch *batch, karst_query_progress *progress,
                                 karst_stop_check *should_pause, void *context)
{
    bool is_new = progress->answered == 0 && progress->saved_size == 0;
    karst_status status = is_new ? start_batch(batch) : KARST_OK;
    if (status != KARST_OK)
        return status;
    karst_probe probe = karst_probe_start(plan, scratch);
    probe.progress = progress;
    probe.should_pause = should_pause;
    probe.pause_context = context;
    while (progress->answered < batch->count && karst_scratch_has_room(scratch)) {
        karst_query2 query = query_at(batch->queries, batch->query_size, progress->answered);
        probe.way = walks(&query) ? batch->memory : NULL;
        if (probe.way)
            probe.way->walker.probe = &probe;
        karst_answer2 answer = answer_of(&probe, &query);
        if (progress->saved_size > 0)
            break;
        size_t size = batch->answer_size;
        void *slot = memset((uint8_t *)batch->answers + progress->answered++ * size, 0, size);
        memcpy(slot, &answer, size < sizeof answer ? size : sizeof answer);
        if (should_pause && should_pause(context))
            break;
    }
    return karst_scratch_status(scratch);
}

karst_status karst_query_run2(const karst_plan *plan, karst_scratch *scratch,
                              const karst_query_batch *batch)
{
    return karst_query_resume2(plan, scratch, batch, &(karst_query_progress){0}, NULL, NULL);
}

/* ---- The released structs are the beginnings of their successors. ---- */

_Static_assert(offsetof(karst_query2, end) == sizeof(karst_query) &&
                   offsetof(karst_answer2, strate) == sizeof(karst_answer),
               "a successor's own members follow the released ones");

const char *karst_query_fault(const karst_query *query)
{
    return karst_query_fault2((const void *)query, sizeof *query);
}

uint32_t karst_query_work(const karst_query *query)
{
    return karst_query_work2((const void *)query, sizeof *query);
}

karst_status karst_query_run(const karst_plan *plan, karst_scratch *scratch,
                             const karst_query *queries, uint32_t count, karst_answer *answers)
{
    karst_query_batch batch = {sizeof batch,    count,           (const void *)queries,
                               (void *)answers, sizeof *queries, sizeof *answers};
    return karst_query_run2(plan, scratch, &batch);
}
