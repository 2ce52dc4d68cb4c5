/* These tests check queries against the decoded LOD 0 mesh, by brute force in doubles. */
#include "tests/support/probe.h"

#include <stdlib.h>
#include <string.h>

#include "core/karst_query.h"
#include "tests/support/triple.h"

static double length_of(triple a)
{
    return sqrt(dot(a, a));
}

/* This is one tile with a surface. Places are in 1/256 voxel from its corner. */
typedef struct scene {
    karst_terrain *terrain;
    karst_point corner;
    uint32_t count;
    triple corners[3 * 40000];
} scene;

static scene the;

static triple local(karst_point place)
{
    karst_point way = karst_minus(place, the.corner);
    return (triple){(double)way.x, (double)way.y, (double)way.z};
}

static void open_scene(int32_t round, uint64_t *random)
{
    static const char *const presets[] = {"surface", "tunnels", "crystal",
                                          "noise",   "maze",    "islands"};
    free(the.terrain);
    the.terrain = terrain_of_preset(presets[round % KARST_COUNT_OF(presets)], (uint64_t)round);
    int32_t far = round % 5 == 4 ? karst_tile_limit(0) - 60 : 0;
    for (karst_mesh mesh = {0}; mesh.index_count < 3000;) {
        karst_tile_key key = {0, far + random_between(random, -50, 50),
                              random_between(random, -50, 50) - far, random_between(random, -3, 3)};
        karst_packed packed;
        assert_int_equal(karst_tile_pack(the.terrain->plan, best_scratch(), key, 0, &packed),
                         KARST_OK);
        assert_int_equal(karst_tile_mesh(best_scratch(), packed.bytes, packed.size, 0, &mesh),
                         KARST_OK);
        the.corner =
            (karst_point){key.x * INT64_C(8192), key.y * INT64_C(8192), key.z * INT64_C(8192)};
        for (the.count = 0; the.count < mesh.index_count; the.count++) {
            const uint16_t *at = &mesh.positions[(size_t)3 * mesh.indices[the.count]];
            the.corners[the.count] = (triple){at[0], at[1], at[2]};
        }
    }
}

static bool is_over(const triple *corners, triple normal, triple place)
{
    bool over = true;
    for (int i = 0; i < 3; i++)
        over &= dot(cross(minus(corners[(i + 1) % 3], corners[i]), minus(place, corners[i])),
                    normal) >= 0;
    return over;
}

static triple normal_of(const triple *corners)
{
    return cross(minus(corners[1], corners[0]), minus(corners[2], corners[0]));
}

static double distance_to_triangle(const triple *corners, triple place)
{
    triple normal = normal_of(corners);
    if (is_over(corners, normal, place))
        return fabs(dot(minus(place, corners[0]), normal)) / length_of(normal);
    double least = INFINITY;
    for (int i = 0; i < 3; i++) {
        triple edge = minus(corners[(i + 1) % 3], corners[i]), way = minus(place, corners[i]);
        least = fmin(
            least, length_of(step(way, edge, -fmin(fmax(dot(way, edge) / dot(edge, edge), 0), 1))));
    }
    return least;
}

/* The distance is from an upright segment, tried every 16 units, and at most 1024. */
static double distance_to_mesh(triple low, int32_t span)
{
    double least = 1024;
    for (const triple *corners = the.corners; corners < the.corners + the.count; corners += 3) {
        triple way = minus(corners[0], low);
        if (hypot(way.x, way.y) > least + 450 || way.z < -least - 450 || way.z > span + least + 450)
            continue;
        for (int32_t up = 0; up < span + 16; up += 16)
            least = fmin(least, distance_to_triangle(
                                    corners, step(low, (triple){0, 0, 1}, karst_min(up, span))));
    }
    return least;
}

/* It tells how far the player's capsule is from the mesh, which is negative if it sinks in. */
static double clearance_at(karst_point foot)
{
    return distance_to_mesh(local(karst_raised(foot, KARST_PLAYER_RADIUS)),
                            KARST_PLAYER_HEIGHT - 2 * KARST_PLAYER_RADIUS) -
           KARST_PLAYER_RADIUS;
}

static double first_crossing(triple from, triple unit)
{
    double least = INFINITY;
    for (const triple *corners = the.corners; corners < the.corners + the.count; corners += 3) {
        triple normal = normal_of(corners);
        double along = dot(minus(corners[0], from), normal) / dot(unit, normal);
        if (along >= 0 && along < least && is_over(corners, normal, step(from, unit, along)))
            least = along;
    }
    return least;
}

static karst_answer ask(karst_query query)
{
    karst_answer answer;
    assert_int_equal(karst_query_run(the.terrain->plan, best_scratch(), &query, 1, &answer),
                     KARST_OK);
    return answer;
}

/* All that it can touch within `distance` lies in the tile. */
static karst_query any_query(uint64_t *random, karst_query_kind kind, int32_t distance)
{
    int32_t margin = distance + 2 * KARST_UNIT;
    karst_point way = {
        random_between(random, margin, 8192 - margin),
        random_between(random, margin, 8192 - margin),
        random_between(random, margin,
                       8192 - margin - (kind > KARST_QUERY_RAY ? KARST_PLAYER_HEIGHT : 0))};
    return (karst_query){karst_plus(the.corner, way),
                         {random_between(random, -999, 999), random_between(random, -999, 999),
                          random_between(random, -999, 999) | 1},
                         kind,
                         distance};
}

static void for_each_scene(int32_t queries, bool (*check)(uint64_t *random))
{
    uint64_t random = 1;
    int32_t hits = 0;
    for (int32_t round = 0; round < test_rounds(12); round++) {
        open_scene(round, &random);
        for (int32_t i = 0; i < queries; i++)
            hits += check(&random);
    }
    assert_true(hits > queries / 2);
    free(the.terrain);
    the.terrain = NULL;
}

static bool check_ray(uint64_t *random)
{
    karst_query ray = any_query(random, KARST_QUERY_RAY, 8 * KARST_UNIT);
    karst_answer answer = ask(ray),
                 point = ask((karst_query){ray.position, .kind = KARST_QUERY_POINT});
    assert_int_equal(answer.density, point.density);
    assert_true(karst_abs(point.density) < KARST_UNIT || point.hit == (point.density < 0));
    assert_int_equal(point.hit, point.material != 0);
    if (point.hit) {
        assert_true(answer.hit && answer.distance == 0);
        return false;
    }
    triple way = {ray.direction[0], ray.direction[1], ray.direction[2]};
    way = step((triple){0}, way, 1 / length_of(way));
    double expected = first_crossing(local(ray.position), way);
    assert_true(
        length_of(minus(local(answer.position), step(local(ray.position), way, answer.distance))) <=
        KARST_QUERY_TOLERANCE + 1);
    if (answer.hit)
        assert_true(distance_to_mesh(local(answer.position), 0) <= KARST_QUERY_TOLERANCE &&
                    answer.material);
    /* It may pass the mesh only by grazing it. */
    if (expected + 64 < answer.distance)
        assert_true(distance_to_mesh(step(local(ray.position), way, expected + 32), 0) <=
                    KARST_QUERY_TOLERANCE);
    return answer.hit;
}

static void rays_stop_at_the_first_triangle(void **state)
{
    (void)state;
    for_each_scene(150, check_ray);
}

static bool check_overlap(uint64_t *random)
{
    karst_query query = any_query(random, KARST_QUERY_OVERLAP, 0);
    karst_answer answer = ask(query);
    if (ask((karst_query){karst_raised(query.position, KARST_PLAYER_RADIUS),
                          .kind = KARST_QUERY_POINT})
            .hit) {
        assert_true(answer.hit);
        return false;
    }
    double depth = fmax(-clearance_at(query.position), 0);
    /* An axis that pierces the mesh is as deep as can be, though the nearest edge is reported. */
    if (depth > KARST_PLAYER_RADIUS - 16)
        assert_true(answer.hit);
    else
        assert_true(fabs(answer.distance - depth) <= KARST_QUERY_TOLERANCE);
    return answer.hit;
}

static void overlaps_are_as_deep_as_the_mesh_says(void **state)
{
    (void)state;
    for_each_scene(40, check_overlap);
}

static bool check_sweep(uint64_t *random)
{
    karst_query sweep = any_query(random, KARST_QUERY_SWEEP, 6 * KARST_UNIT);
    karst_answer answer = ask(sweep);
    if (ask((karst_query){sweep.position, .kind = KARST_QUERY_OVERLAP}).hit) {
        assert_true(answer.hit && answer.distance == 0);
        return false;
    }
    for (int32_t part = 1; part <= 4; part++)
        assert_true(clearance_at(karst_between(sweep.position, answer.position, part, 4)) >=
                    -KARST_QUERY_TOLERANCE - 1);
    if (answer.hit) {
        assert_true(fabs(clearance_at(answer.position)) <= KARST_QUERY_TOLERANCE);
        assert_false(ask((karst_query){answer.position, .kind = KARST_QUERY_OVERLAP}).hit);
    }
    return answer.hit;
}

static void sweeps_stay_clear_and_end_touching(void **state)
{
    (void)state;
    for_each_scene(30, check_sweep);
}

static void a_spawn_is_clear_supported_and_dry_in_every_strate(void **state)
{
    (void)state;
    uint64_t random = 4;
    the.terrain = terrain_of_preset("depths", 1);
    int32_t found[8] = {0};
    for (int32_t round = 0; round < test_rounds(48); round++) {
        const karst_strate_info *strate = karst_plan_strate(the.terrain->plan, round % 8);
        karst_point near = {random_between(&random, -9999, 9999) * INT64_C(256),
                            random_between(&random, -9999, 9999) * INT64_C(256), strate->landing};
        karst_answer spawn =
            ask((karst_query){near, .kind = KARST_QUERY_SPAWN, .distance = 120 * KARST_UNIT});
        if (!spawn.hit)
            continue;
        found[round % 8]++;
        strate = karst_plan_strate(the.terrain->plan,
                                   karst_plan_strate_at(the.terrain->plan, spawn.position.z));
        assert_true(spawn.position.z + KARST_PLAYER_RADIUS >= strate->water);
        assert_true(karst_length(karst_minus(spawn.position, near)) <= 120 * KARST_UNIT);
        assert_false(ask((karst_query){spawn.position, .kind = KARST_QUERY_OVERLAP}).hit);
        karst_answer fall = ask((karst_query){spawn.position, {0, 0, -1}, KARST_QUERY_SWEEP});
        assert_true(fall.hit && fall.distance <= 2 * KARST_QUERY_TOLERANCE);
    }
    for (int strate = 0; strate < 7; strate++)
        assert_true(found[strate] > 0);
    free(the.terrain);
    the.terrain = NULL;
}

static int32_t always(void *context)
{
    (void)context;
    return 1;
}

static void a_batch_that_pauses_at_every_step_has_the_same_answers(void **state)
{
    (void)state;
    uint64_t random = 5;
    karst_terrain *terrain = terrain_of_preset("depths", 1);
    int32_t pauses_within[KARST_QUERY_SPAWN + 1] = {0};
    for (int32_t round = 0; round < test_rounds(14); round++) {
        karst_query queries[KARST_QUERY_SPAWN];
        for (int32_t i = 0; i < KARST_COUNT_OF(queries); i++)
            queries[i] = (karst_query){
                {random_between(&random, -20000, 20000), random_between(&random, -20000, 20000),
                 karst_plan_strate(terrain->plan, round % 7)->landing + 2000},
                {random_between(&random, 1, 9), random_between(&random, -9, 9), -1},
                KARST_QUERY_POINT + i,
                random_between(&random, 1, 60 * KARST_UNIT)};
        karst_answer whole[KARST_COUNT_OF(queries)], parts[KARST_COUNT_OF(queries)];
        uint32_t count = KARST_COUNT_OF(queries);
        assert_int_equal(karst_query_run(terrain->plan, best_scratch(), queries, count, whole),
                         KARST_OK);
        karst_query_batch batch = {sizeof batch,  count,           (const void *)queries,
                                   (void *)parts, sizeof *queries, sizeof *parts};
        for (karst_query_progress progress = {0}; progress.answered < count;) {
            assert_int_equal(
                karst_query_resume2(terrain->plan, best_scratch(), &batch, &progress, always, NULL),
                KARST_OK);
            if (progress.saved_size > 0)
                pauses_within[queries[progress.answered].kind]++;
        }
        assert_memory_equal(whole, parts, sizeof whole);
    }
    assert_true(pauses_within[KARST_QUERY_RAY] && pauses_within[KARST_QUERY_SWEEP] &&
                pauses_within[KARST_QUERY_SPAWN]);
    free(terrain);
}

static void bad_queries_refuse_their_batch(void **state)
{
    (void)state;
    const karst_query bad[] = {
        {.kind = 0},
        {.kind = KARST_QUERY_RAY},
        {.direction = {1}, .kind = KARST_QUERY_RAY, .distance = -1},
        {.direction = {1}, .kind = KARST_QUERY_SWEEP, .distance = KARST_SWEEP_MAX + 1},
        {.kind = KARST_QUERY_OVERLAP, .radius = INT32_MIN},
        {.kind = KARST_QUERY_SPAWN, .height = 1},
        {{INT64_MIN}, .kind = KARST_QUERY_POINT}};
    karst_terrain *terrain = terrain_of_preset("noise", 1);
    for (int32_t i = 0; i < KARST_COUNT_OF(bad); i++) {
        karst_answer answers[2];
        assert_int_equal(karst_query_run(terrain->plan, best_scratch(),
                                         (karst_query[]){{.kind = KARST_QUERY_POINT}, bad[i]}, 2,
                                         answers),
                         bad[i].position.x ? KARST_ERR_OUT_OF_RANGE : KARST_ERR_BAD_REQUEST);
    }
    free(terrain);
}

static void queries_at_the_worlds_corners_stay_defined(void **state)
{
    (void)state;
    const int64_t edge = (int64_t)KARST_WORLD_EDGE * KARST_UNIT;
    the.terrain = terrain_of_preset("noise", 1);
    for (int32_t i = 0; i < 10; i++) {
        int64_t at = i % 2 ? edge - 1 : -edge;
        int32_t outward = i % 2 ? INT32_MAX : INT32_MIN;
        karst_answer answer = ask(
            (karst_query){{at, at, at}, {outward, outward, outward}, KARST_QUERY_POINT + i / 2});
        assert_in_range(answer.distance, 0, 64 * KARST_UNIT);
    }
    free(the.terrain);
    the.terrain = NULL;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rays_stop_at_the_first_triangle),
        cmocka_unit_test(overlaps_are_as_deep_as_the_mesh_says),
        cmocka_unit_test(sweeps_stay_clear_and_end_touching),
        cmocka_unit_test(a_spawn_is_clear_supported_and_dry_in_every_strate),
        cmocka_unit_test(a_batch_that_pauses_at_every_step_has_the_same_answers),
        cmocka_unit_test(bad_queries_refuse_their_batch),
        cmocka_unit_test(queries_at_the_worlds_corners_stay_defined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
