#include "core/check/corpus.h"

#include <string.h>

#include "core/karst_map.h"
#include "core/karst_water.h"
#include "core/math/fixed.h"
#include "core/math/hash.h"

const char *karst_check_stage_name(karst_check_stage stage)
{
    static const char *const names[KARST_CHECK_STAGES] = {
        "density",  "materials", "packed", "mesh",  "queries", "props",
        "features", "paths",     "maps",   "water", "wetness", "lean"};
    return stage >= 0 && stage < KARST_CHECK_STAGES ? names[stage] : NULL;
}

static void put(karst_values *values, int32_t value)
{
    if (values->count < KARST_VALUES_MAX)
        values->at[values->count++] = value;
}

static void put_wide(karst_values *values, uint64_t value)
{
    put(values, (int32_t)(uint32_t)value);
    put(values, (int32_t)(uint32_t)(value >> 32));
}

static void put_point(karst_values *values, karst_point point)
{
    put_wide(values, (uint64_t)point.x);
    put_wide(values, (uint64_t)point.y);
    put_wide(values, (uint64_t)point.z);
}

static void put_name(karst_values *values, const char *name)
{
    put(values, (int32_t)(uint32_t)karst_salt_text(0, name));
}

static void values_of_density(const int16_t *density, karst_values *values)
{
    for (int32_t i = 0; i < KARST_BRICK_SAMPLES; i++)
        values->at[i] = density[i];
    values->count = KARST_BRICK_SAMPLES;
}

static void values_of_bytes(const uint8_t *bytes, uint32_t size, karst_values *values)
{
    values->count = 0;
    for (uint32_t i = 0; i < size; i++)
        put(values, bytes[i]);
}

static void values_of_mesh(const karst_mesh *mesh, karst_values *values)
{
    values->count = 0;
    for (uint32_t i = 0; i < 3 * mesh->vertex_count; i++) {
        put(values, mesh->positions[i]);
        put(values, mesh->normals[i]);
    }
    for (uint32_t i = 0; i < mesh->vertex_count; i++)
        put(values, mesh->materials[i]);
    for (uint32_t i = 0; i < mesh->index_count; i++)
        put(values, (int32_t)mesh->indices[i]);
    for (int face = 0; face < KARST_FACES; face++)
        put(values, (int32_t)mesh->skirts[face].count);
}

void karst_values_of_answers(const karst_answer answers[KARST_CHECK_QUERY_COUNT],
                             karst_values *values)
{
    values->count = 0;
    for (const karst_answer *each = answers; each < answers + KARST_CHECK_QUERY_COUNT; each++) {
        put(values, each->hit);
        put_point(values, each->position);
        put(values, each->distance);
        put(values, each->density);
        put(values, (int32_t)each->material);
        for (int axis = 0; axis < 3; axis++)
            put(values, each->normal[axis]);
    }
}

void karst_values_of_paths(const karst_answer2 *answers, size_t size, karst_values *values)
{
    values->count = 0;
    for (size_t i = 0; i < KARST_CHECK_PATH_COUNT; i++) {
        const karst_answer2 *each = (const void *)((const uint8_t *)answers + i * size);
        put(values, each->hit);
        put(values, each->outcome);
        put_point(values, each->position);
        put(values, each->distance);
        put(values, each->strate);
        put(values, each->underwater);
        put_name(values, each->biome ? each->biome : "");
        for (uint32_t point = 0; point < each->point_count; point++)
            put_point(values, each->points[point]);
    }
}

void karst_values_of_wetness(const karst_answer2 *answers, size_t size, karst_values *values)
{
    values->count = 0;
    for (size_t i = 0; i < KARST_CHECK_WETNESS_COUNT; i++) {
        const karst_answer2 *each = (const void *)((const uint8_t *)answers + i * size);
        put(values, each->underwater);
        put_wide(values, (uint64_t)each->water_level);
    }
}

void karst_values_of_props(const karst_prop *props, uint32_t count, karst_values *values)
{
    values->count = 0;
    for (uint32_t i = 0; i < count && i < KARST_CHECK_PROPS_MAX; i++) {
        put_wide(values, props[i].id);
        put_name(values, props[i].kind);
        put_point(values, props[i].position);
        put(values, props[i].strate);
        put(values, props[i].scale);
        put(values, props[i].yaw);
        for (int axis = 0; axis < 3; axis++)
            put(values, props[i].normal[axis]);
    }
}

static void put_feature(void *values, int32_t strate, const karst_feature *feature)
{
    put(values, strate);
    put_wide(values, feature->id);
    put_name(values, feature->kind);
    put_point(values, feature->center);
    for (int axis = 0; axis < 3; axis++) {
        put(values, feature->influence.low[axis]);
        put(values, feature->influence.high[axis]);
    }
    put_wide(values, feature->from);
    put_wide(values, feature->to);
}

static void put_route(void *values, int32_t strate, const karst_route *route)
{
    put(values, strate);
    put_wide(values, route->id);
    put_name(values, route->kind);
    for (int32_t i = 0; i < route->point_count; i++)
        put_point(values, route->points[i]);
}

/* It gives the LOD 0 tile at the middle of this one. */
karst_region karst_check_region(karst_tile_key key)
{
    const int32_t index[3] = {key.x, key.y, key.z};
    karst_region region;
    for (int axis = 0; axis < 3; axis++) {
        region.low[axis] = (index[axis] * (1 << key.lod) + (1 << key.lod) / 2) * KARST_TILE_CELLS;
        region.high[axis] = region.low[axis] + KARST_TILE_CELLS - 1;
    }
    return region;
}

void karst_check_queries(karst_tile_key key, karst_query queries[KARST_CHECK_QUERY_COUNT])
{
    karst_region region = karst_check_region(key);
    uint64_t tile_salt = karst_salt_pair(karst_salt_pair(0, key.lod, key.x), key.y, key.z);
    for (int32_t i = 0; i < KARST_CHECK_QUERY_COUNT; i++) {
        uint64_t salt = karst_salt(tile_salt, (uint32_t)i);
        karst_query *query = &queries[i];
        *query = (karst_query){.kind = KARST_QUERY_POINT + i % KARST_QUERY_SPAWN,
                               .distance = 16 * KARST_UNIT};
        int64_t place[3];
        for (uint32_t axis = 0; axis < 3; axis++) {
            place[axis] = (int64_t)region.low[axis] * KARST_UNIT +
                          karst_roll(salt, axis, 0, KARST_TILE_CELLS * KARST_UNIT - 1);
            query->direction[axis] = karst_roll(salt, 3 + axis, -999, 999) | 1;
        }
        query->position = (karst_point){place[0], place[1], place[2]};
    }
}

static void store_query(karst_query2 *queries, size_t size, int32_t index,
                        const karst_query2 *query)
{
    memcpy(memset((uint8_t *)queries + (size_t)index * size, 0, size), query,
           size < sizeof *query ? size : sizeof *query);
}

/* The last is a spawn with a way out. The others are paths, whose ends look for the ground in the
 * tile's upper half, its lower half and its middle. */
void karst_check_paths(karst_tile_key key, karst_query2 *queries, size_t size)
{
    static const int32_t heights[KARST_CHECK_PATH_COUNT] = {31, 15, 23, 16};
    karst_query samples[KARST_CHECK_QUERY_COUNT];
    karst_check_queries(key, samples);
    int32_t bottom = karst_check_region(key).low[2];
    for (int32_t i = 0; i < KARST_CHECK_PATH_COUNT; i++) {
        karst_query2 query = {samples[i].position, .kind = KARST_QUERY_PATH,
                              .distance = 48 * KARST_UNIT,
                              .end = samples[i + KARST_CHECK_PATH_COUNT].position};
        query.position.z = query.end.z = (int64_t)(bottom + heights[i]) * KARST_UNIT;
        if (i == 2) {
            query.radius = KARST_CAPSULE_RADIUS_MIN;
            query.step = 3 * KARST_UNIT;
            query.slope = KARST_TURN / 6;
        } else if (i == 3) {
            query = (karst_query2){query.position, .kind = KARST_QUERY_SPAWN,
                                   .distance = 16 * KARST_UNIT, .way_out = 12 * KARST_UNIT};
        }
        store_query(queries, size, i, &query);
    }
}

/* They ask for points at every height of the tile, in the columns of the first four queries. */
void karst_check_wetness(karst_tile_key key, karst_query2 *queries, size_t size)
{
    karst_query samples[KARST_CHECK_QUERY_COUNT];
    karst_check_queries(key, samples);
    int64_t bottom = karst_check_region(key).low[2];
    for (int32_t i = 0; i < KARST_CHECK_WETNESS_COUNT; i++) {
        karst_query2 query = {samples[i % 4].position, .kind = KARST_QUERY_POINT};
        query.position.z = (bottom + i) * KARST_UNIT + (query.position.z & (KARST_UNIT - 1));
        store_query(queries, size, i, &query);
    }
}

static karst_status run_queries2(karst_checker *checker, const karst_query2 *queries,
                                 uint32_t count, karst_answer2 *answers)
{
    karst_query_batch batch = {sizeof batch,
                               count,
                               queries,
                               answers,
                               sizeof *queries,
                               sizeof *answers,
                               checker->query_memory,
                               sizeof checker->query_memory};
    return karst_query_run2(checker->plan, checker->scratch, &batch);
}

static karst_status make_wetness(karst_checker *checker, karst_tile_key key, karst_values *values)
{
    karst_query2 queries[KARST_CHECK_WETNESS_COUNT];
    karst_answer2 answers[KARST_CHECK_WETNESS_COUNT];
    karst_check_wetness(key, queries, sizeof *queries);
    karst_status status = run_queries2(checker, queries, KARST_CHECK_WETNESS_COUNT, answers);
    if (status == KARST_OK)
        karst_values_of_wetness(answers, sizeof *answers, values);
    return status;
}

static karst_status make_water(karst_checker *checker, karst_tile_key key, karst_values *values)
{
    karst_water_surface surface;
    karst_status status = karst_tile_water(checker->plan, checker->scratch, key, 0, &surface);
    put(values, (int32_t)surface.square_count);
    for (int32_t i = 0; i < KARST_COUNT_OF(surface.rows); i++)
        put(values, (int32_t)surface.rows[i]);
    for (int32_t i = 0; i < KARST_COUNT_OF(surface.levels); i++)
        put(values, surface.levels[i]);
    return status;
}

static karst_status make_paths(karst_checker *checker, karst_tile_key key, karst_values *values)
{
    karst_query2 queries[KARST_CHECK_PATH_COUNT];
    karst_answer2 answers[KARST_CHECK_PATH_COUNT];
    karst_check_paths(key, queries, sizeof *queries);
    karst_status status = run_queries2(checker, queries, KARST_CHECK_PATH_COUNT, answers);
    if (status == KARST_OK)
        karst_values_of_paths(answers, sizeof *answers, values);
    return status;
}

/* Each kind of map shows the tile's lower left quarter, at the tile's LOD. */
static karst_status make_maps(karst_checker *checker, karst_tile_key key, karst_values *values)
{
    enum {
        SIDE = KARST_TILE_CELLS / 2
    };
    const int32_t index[3] = {key.x, key.y, key.z};
    karst_map map = {sizeof map, .lod = key.lod};
    for (int axis = 0; axis < 3; axis++) {
        map.region.low[axis] = index[axis] * (KARST_TILE_CELLS << key.lod);
        map.region.high[axis] =
            map.region.low[axis] + ((axis < 2 ? SIDE : KARST_TILE_CELLS) << key.lod) - 1;
    }
    karst_status status = KARST_OK;
    for (map.kind = KARST_MAP_HEIGHT; map.kind <= KARST_MAP_BIOME && status == KARST_OK;
         map.kind++) {
        uint16_t pixels[SIDE * SIDE];
        status = karst_map_draw(checker->plan, checker->scratch, &map, pixels,
                                &(karst_map_progress){0}, NULL, NULL);
        for (int32_t i = 0; status == KARST_OK && i < SIDE * SIDE; i++)
            put(values, pixels[i]);
    }
    return status;
}

static karst_status make_tile(const karst_plan *plan, karst_scratch *scratch, karst_tile_key key,
                              bool meshed, karst_values *values)
{
    karst_packed packed;
    karst_mesh mesh;
    karst_status status = karst_tile_pack(plan, scratch, key, 0, &packed);
    if (status == KARST_OK && meshed)
        status = karst_tile_mesh(scratch, packed.bytes, packed.size, KARST_SKIRTS_ALL, &mesh);
    if (status == KARST_OK && meshed)
        values_of_mesh(&mesh, values);
    else if (status == KARST_OK)
        values_of_bytes(packed.bytes, packed.size, values);
    return status;
}

static karst_status make_lean(const karst_plan *plan, karst_scratch *scratch, karst_tile_key key,
                              karst_values *values)
{
    karst_packed packed;
    karst_mesh mesh = {0};
    karst_status status = karst_tile_pack(plan, scratch, key, KARST_PACK_LEAN, &packed);
    if (status == KARST_OK) {
        values_of_bytes(packed.bytes, packed.size, values);
        status = karst_tile_mesh(scratch, packed.bytes, packed.size, 0, &mesh);
    }
    for (uint32_t i = 0; i < 3 * mesh.vertex_count; i++)
        put(values, mesh.normals[i]);
    return status;
}

static karst_status make_answers(const karst_plan *plan, karst_scratch *scratch, karst_tile_key key,
                                 karst_values *values)
{
    karst_query queries[KARST_CHECK_QUERY_COUNT];
    karst_answer answers[KARST_CHECK_QUERY_COUNT];
    karst_check_queries(key, queries);
    karst_status status = karst_query_run(plan, scratch, queries, KARST_CHECK_QUERY_COUNT, answers);
    if (status == KARST_OK)
        karst_values_of_answers(answers, values);
    return status;
}

karst_status karst_checker_make(karst_checker *checker, karst_tile_key key, karst_check_stage stage,
                                karst_values *values)
{
    const karst_plan *plan = checker->plan;
    karst_scratch *scratch = checker->scratch;
    if (!plan || !karst_check_stage_name(stage))
        return KARST_ERR_BAD_REQUEST;
    karst_status status = karst_tile_check(key);
    if (status != KARST_OK)
        return status;
    karst_region region = karst_check_region(key);
    uint32_t count = 0;
    values->count = 0;
    switch (stage) {
    case KARST_CHECK_DENSITY:
        status = karst_tile_density(plan, scratch, key, 0, checker->brick);
        values_of_density(checker->brick, values);
        return status;
    case KARST_CHECK_MATERIALS:
        status = karst_tile_materials(plan, scratch, key, 0, (uint8_t *)checker->brick, NULL);
        values_of_bytes((uint8_t *)checker->brick, KARST_BRICK_SAMPLES, values);
        return status;
    case KARST_CHECK_PACKED:
    case KARST_CHECK_MESH:
        return make_tile(plan, scratch, key, stage == KARST_CHECK_MESH, values);
    case KARST_CHECK_QUERIES:
        return make_answers(plan, scratch, key, values);
    case KARST_CHECK_PROPS:
        status = karst_props(plan, scratch, &region, checker->props, KARST_CHECK_PROPS_MAX, &count);
        karst_values_of_props(checker->props, count, values);
        return status;
    case KARST_CHECK_PATHS:
        return make_paths(checker, key, values);
    case KARST_CHECK_MAPS:
        return make_maps(checker, key, values);
    case KARST_CHECK_LEAN:
        return make_lean(plan, scratch, key, values);
    case KARST_CHECK_WATER:
        return make_water(checker, key, values);
    case KARST_CHECK_WETNESS:
        return make_wetness(checker, key, values);
    default:
        return karst_describe(plan, &region, &(karst_observer){values, put_feature, put_route});
    }
}

/* The hash is a sum of the values, each times an odd weight of its own. So if one alone is wrong,
 * the hash is off by that value's weight times its error, which tells both. */

static uint64_t weight_at(int32_t index)
{
    return karst_mix64((uint64_t)index + 1) | 1;
}

uint64_t karst_values_hash(const karst_values *values)
{
    uint64_t sum = karst_salt(0, (uint32_t)values->count);
    for (int32_t i = 0; i < values->count; i++)
        sum += weight_at(i) * (uint64_t)(int64_t)values->at[i];
    return sum;
}

/* It gives the inverse modulo 2^64. An odd number is its own inverse to 3 bits, and each step
 * doubles that. */
static uint64_t inverse_of(uint64_t odd)
{
    uint64_t inverse = odd;
    for (int step = 0; step < 5; step++)
        inverse *= 2 - odd * inverse;
    return inverse;
}

int32_t karst_values_locate(const karst_values *values, uint64_t hash, int32_t *expected)
{
    uint64_t gap = hash - karst_values_hash(values);
    for (int32_t i = 0; gap != 0 && i < values->count; i++) {
        uint64_t right = (uint64_t)(int64_t)values->at[i] + gap * inverse_of(weight_at(i));
        if (right + (UINT64_C(1) << 31) <= UINT32_MAX) {
            *expected = (int32_t)(uint32_t)right;
            return i;
        }
    }
    return -1;
}
