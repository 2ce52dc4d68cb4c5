/* These tests check paths with the other queries, which share no geometry code with the search. */
#include "tests/support/edits.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/layout/layout.h"

static const char LEVEL[] =
    "{top: 128, endless: true, strates: [{archetype: surface, elevation: 0, "
    "mountains: 0, detail: 0, water: 0, landing: 0, passage: none}]}";

static const karst_plan *plan;
static karst_terrain *terrain;
static karst_replica *replica;
static void *memory;

static karst_point at(double x, double y, double z)
{
    return (karst_point){llround(x * KARST_UNIT), llround(y * KARST_UNIT), llround(z * KARST_UNIT)};
}

static int close_world(void **state)
{
    (void)state;
    karst_replica_free(replica);
    free(terrain);
    free(memory);
    replica = NULL;
    terrain = memory = NULL;
    return 0;
}

static void open_world(karst_terrain *opened)
{
    close_world(NULL);
    terrain = opened;
    replica = replica_of(terrain);
    plan = karst_replica_plan(replica);
}

/* The scenes stand on a slab whose top is at z = 40, well above the water. */
static void box(karst_stroke_op op, karst_point low, karst_point high)
{
    karst_point size = karst_minus(high, low);
    karst_stroke2 stroke = {.op = op,
                            .shape = KARST_BOX,
                            .center = karst_between(low, high, 1, 2),
                            .size = {(int32_t)size.x, (int32_t)size.y, (int32_t)size.z}};
    commit_stroke(replica, stroke, NULL);
    plan = karst_replica_plan(replica);
}

static void open_slab(void)
{
    open_world(terrain_of_text(LEVEL, 1));
    box(KARST_FILL, at(-32, -32, 36), at(32, 32, 40));
}

static int32_t always(void *pauses)
{
    ++*(int32_t *)pauses;
    return 1;
}

/* With `pauses`, it stops after every step. A path's points last until the next path. */
static karst_answer2 ask_pausing(karst_query2 query, int32_t *pauses)
{
    karst_answer2 answer;
    karst_query_batch batch = {sizeof batch, 1, &query, &answer, sizeof query, sizeof answer};
    batch.memory_size = karst_query_memory2(&query, sizeof query, 1);
    if (batch.memory_size > 0) {
        free(memory);
        batch.memory = memory = memset(malloc(batch.memory_size), 0xa5, batch.memory_size);
    }
    for (karst_query_progress progress = {0}; progress.answered == 0;)
        assert_int_equal(karst_query_resume2(plan, best_scratch(), &batch, &progress,
                                             pauses ? always : NULL, pauses),
                         KARST_OK);
    return answer;
}

static karst_answer2 ask(karst_query2 query)
{
    return ask_pausing(query, NULL);
}

static karst_answer2 sweep(const karst_query2 *walker, karst_point from, karst_point delta)
{
    return ask((karst_query2){from,
                              {(int32_t)delta.x, (int32_t)delta.y, (int32_t)delta.z},
                              KARST_QUERY_SWEEP,
                              (int32_t)karst_length(delta),
                              walker->radius,
                              walker->height});
}

/* Every line is clear, and all along it the capsule is within a step of resting. It rests on no
 * more than its slope but for short stretches, and gains no more than a step across one. */
static void expect_walkable(const karst_query2 *query, const karst_answer2 *path)
{
    int32_t step = query->step ? query->step : KARST_PLAYER_STEP;
    int32_t radius = query->radius ? query->radius : KARST_PLAYER_RADIUS;
    int32_t slope = (int32_t)(query->slope ? query->slope : KARST_PLAYER_SLOPE) + KARST_TURN / 72;
    int32_t climb = slope > KARST_TURN / 6 ? 4 * KARST_UNIT : 0; /* One stride may gain this. */
    int64_t length = 0, steady_z = path->points[0].z;
    for (uint32_t i = 1; i < path->point_count; i++) {
        karst_point from = path->points[i - 1], delta = karst_minus(path->points[i], from);
        length += karst_length(delta);
        assert_false(sweep(query, from, delta).hit);
        for (int64_t part = 0, parts = karst_length(delta) / 128 + 1; part <= parts; part++) {
            karst_point foot = karst_between(from, path->points[i], part, parts);
            karst_answer2 rest =
                sweep(query, foot, (karst_point){0, 0, -step - radius - 256 - climb});
            assert_true(rest.hit);
            if (rest.normal[2] >= karst_cosine(slope))
                steady_z = rest.position.z;
            assert_true(llabs(rest.position.z - steady_z) <= step + radius + climb);
        }
    }
    assert_int_equal(path->distance, length);
    assert_true(query->distance == 0 || length <= query->distance);
    assert_memory_equal(&path->position, &path->points[path->point_count - 1], sizeof(karst_point));
}

static karst_answer2 walk(karst_query2 query, karst_path_outcome expected)
{
    query.kind = KARST_QUERY_PATH;
    karst_answer2 path = ask(query);
    assert_int_equal(path.outcome, expected);
    assert_int_equal(path.hit, expected == KARST_PATH_FOUND);
    assert_int_equal(path.point_count > 0, path.hit);
    if (path.hit)
        expect_walkable(&query, &path);
    return path;
}

static karst_path_outcome found_if(bool is_found)
{
    return is_found ? KARST_PATH_FOUND : KARST_PATH_NO_WAY;
}

static void open_ground_is_crossed_in_a_straight_line(void **state)
{
    (void)state;
    open_slab();
    karst_query2 query = {at(-20.3, -11.1, 45), .end = at(23.7, 9.2, 37)};
    karst_answer2 path = walk(query, KARST_PATH_FOUND);
    assert_int_equal(path.point_count, 2);
    assert_int_equal(path.points[0].x, query.position.x);
    assert_int_equal(path.points[1].y, query.end.y);
    query.distance = path.distance;
    walk(query, KARST_PATH_FOUND);
    query.distance -= KARST_UNIT;
    walk(query, KARST_PATH_NO_WAY);
    assert_int_equal(
        walk((karst_query2){at(1, 1, 40), .end = at(1, 1, 40)}, KARST_PATH_FOUND).distance, 0);
    walk((karst_query2){at(0, 0, 90), .end = at(9, 0, 40)}, KARST_PATH_BAD_START);
    walk((karst_query2){at(0, 0, 40), .end = at(9, 0, -30)}, KARST_PATH_BAD_END);
    walk((karst_query2){at(0, 0, 40), .end = at(1e9, -1e9, 40)}, KARST_PATH_NO_WAY);
}

static void a_doorway_must_be_wide_and_high_enough(void **state)
{
    (void)state;
    static const struct {
        double y, width, height;
        bool fits;
    } doors[] = {{9, 4, 9, true},    {10, 4, 8, true}, {11.3, 3.8, 9, true}, {12, 2, 9, false},
                 {9, 2.5, 9, false}, {9, 8, 6, false}, {9, 8, 6.8, false}};
    for (int32_t i = 0; i < KARST_COUNT_OF(doors); i++) {
        open_slab();
        box(KARST_FILL, at(-2, -36, 38), at(2, 36, 56));
        box(KARST_DIG, at(-4, doors[i].y, 40),
            at(4, doors[i].y + doors[i].width, 40 + doors[i].height));
        karst_query2 query = {at(-20, -10, 40), .end = at(20, -10, 40)};
        assert_true(walk(query, found_if(doors[i].fits)).distance < 66 * KARST_UNIT);
        query.radius = KARST_UNIT / 2;
        query.height = 4 * KARST_UNIT;
        walk(query, KARST_PATH_FOUND);
    }
}

/* The manual promises this of a gap that is a voxel wider and half a voxel higher than the capsule.
 * Whole voxels make a box's walls exact, so the capsule is what varies. */
static void a_gap_with_a_voxel_to_spare_is_always_found(void **state)
{
    (void)state;
    uint64_t random = 8;
    for (int32_t round = 0; round < test_rounds(6); round++) {
        int32_t width = random_between(&random, 3, 7),
                height = random_between(&random, width + 1, 12);
        int32_t y = random_between(&random, -12, 12), depth = random_between(&random, 1, 6);
        open_slab();
        box(KARST_FILL, at(-depth, -36, 38), at(2, 36, 56));
        box(KARST_DIG, at(-8, y, 40), at(4, y + width, 40 + height));
        karst_query2 query = {at(-20, random_between(&random, -20, 20), 40),
                              .radius = (width - 1) * KARST_UNIT / 2,
                              .height = height * KARST_UNIT - KARST_UNIT / 2,
                              .end = at(20, random_between(&random, -20, 20), 40)};
        walk(query, KARST_PATH_FOUND);
    }
}

static void stairs_are_climbed_up_to_the_step(void **state)
{
    (void)state;
    static const double rises[] = {1, 1.5, 3};
    for (int32_t i = 0; i < KARST_COUNT_OF(rises); i++) {
        open_slab();
        for (int32_t stair = 1; stair <= 6; stair++)
            box(KARST_FILL, at(3 * stair - 12, -4, 38), at(20, 4, 40 + stair * rises[i]));
        karst_point foot = at(-20, 15, 40), head = at(15, 0, 40 + 6 * rises[i]);
        walk((karst_query2){foot, .end = head}, found_if(rises[i] < 1.8));
        walk((karst_query2){head, .end = foot}, found_if(rises[i] < 1.8));
        walk((karst_query2){foot, .end = head, .step = 900}, KARST_PATH_FOUND);
        walk((karst_query2){foot, .end = head, .step = 64, .slope = KARST_TURN / 36},
             KARST_PATH_NO_WAY);
    }
}

static void a_ramp_is_climbed_up_to_the_slope(void **state)
{
    (void)state;
    for (int32_t degrees = 25; degrees <= 55; degrees += 15) {
        open_slab();
        double angle = degrees * acos(-1) / 180;
        /* The ramp is the back of a thick capsule that leans out of the slab. */
        karst_stroke2 ramp = {at(0, 18 - 20 / tan(angle), 22), at(0, 18, 42), KARST_FILL,
                              KARST_CAPSULE, 12 * KARST_UNIT};
        commit_stroke(replica, ramp, NULL);
        plan = karst_replica_plan(replica);
        karst_query2 query = {at(20, -28, 40), .end = at(0, 18, 54), .step = KARST_UNIT};
        query.slope = (uint32_t)(degrees + 6) * KARST_TURN / 360;
        walk(query, KARST_PATH_FOUND);
        query.slope = (uint32_t)(degrees - 6) * KARST_TURN / 360;
        walk(query, KARST_PATH_NO_WAY);
    }
}

static void a_bridge_is_crossed_over_and_under(void **state)
{
    (void)state;
    open_slab();
    for (int32_t stair = 1; stair <= 12; stair++) {
        box(KARST_FILL, at(2 * stair - 32, -3, 38), at(-6, 3, 40 + stair));
        box(KARST_FILL, at(6, -3, 38), at(32 - 2 * stair, 3, 40 + stair));
    }
    karst_query2 over = {at(-7, 0, 52), .end = at(7, 0, 52), .distance = 30 * KARST_UNIT};
    walk(over, KARST_PATH_NO_WAY);
    box(KARST_FILL, at(-8, -3, 50), at(8, 3, 52));
    assert_true(walk(over, KARST_PATH_FOUND).distance < 15 * KARST_UNIT);
    karst_answer2 under =
        walk((karst_query2){at(0, -20, 40), .end = at(0, 20, 40)}, KARST_PATH_FOUND);
    assert_int_equal(under.point_count, 2);
    karst_answer2 round = walk((karst_query2){at(0, 0, 40), .end = at(0, 0, 52)}, KARST_PATH_FOUND);
    assert_in_range(round.distance, 50 * KARST_UNIT, 90 * KARST_UNIT);
}

enum {
    ROOMS = 7 /* A maze has this many each way, 8 voxels apart. */
};

/* It digs on at random, and notes how many doors each room is from the first. */
static void dig_maze(int32_t doors[ROOMS][ROOMS], int32_t x, int32_t y, uint64_t *random)
{
    static const int32_t ways[4][2] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
    for (int32_t i = 0, first = random_between(random, 0, 3); i < 4; i++) {
        int32_t u = x + ways[(first + i) % 4][0], v = y + ways[(first + i) % 4][1];
        if (u < 0 || v < 0 || u >= ROOMS || v >= ROOMS || doors[u][v] >= 0)
            continue;
        doors[u][v] = doors[x][y] + 1;
        box(KARST_DIG, at(8 * karst_min(x, u) - 26, 8 * karst_min(y, v) - 26, 40),
            at(8 * karst_max(x, u) - 21, 8 * karst_max(y, v) - 21, 49));
        dig_maze(doors, u, v, random);
    }
}

static void mazes_are_solved_by_the_shortest_way(void **state)
{
    (void)state;
    uint64_t random = 3;
    for (int32_t round = 0; round < test_rounds(3); round++) {
        int32_t doors[ROOMS][ROOMS];
        memset(doors, 0xff, sizeof doors);
        doors[0][0] = 0;
        open_slab();
        box(KARST_FILL, at(-32, -32, 38), at(32, 32, 54));
        dig_maze(doors, 0, 0, &random);
        int32_t middle_line = doors[ROOMS - 1][ROOMS - 1] * 8 * KARST_UNIT;
        karst_query2 query = {at(-23.5, -23.5, 40), .end = at(24.5, 24.5, 40),
                              .distance = middle_line};
        walk(query, KARST_PATH_FOUND);
        query.distance = middle_line * 2 / 3;
        walk(query, KARST_PATH_NO_WAY);
    }
}

static void a_lake_is_walked_around(void **state)
{
    (void)state;
    open_world(terrain_of_text("{top: 128, endless: true, strates: [{archetype: plain, water: 0.3, "
                               "height: 128, passage: none}]}",
                               1));
    double level = (double)karst_plan_strate(plan, 0)->water / KARST_UNIT;
    box(KARST_DIG, at(-32, -32, level), at(32, 32, level + 16));
    box(KARST_FILL, at(-32, -32, level - 6), at(32, 32, level + 0.5));
    box(KARST_DIG, at(-12, -8, level - 1), at(12, 8, level + 4));
    karst_query2 query = {at(-20, 0, level), .end = at(20, 0, level)};
    karst_answer2 path = walk(query, KARST_PATH_FOUND);
    for (uint32_t i = 0; i < path.point_count; i++)
        assert_false(ask((karst_query2){path.points[i], .kind = KARST_QUERY_POINT}).underwater);
    assert_true(ask((karst_query2){at(0, 0, level - 0.5), .kind = KARST_QUERY_POINT}).underwater);
    query.distance = 43 * KARST_UNIT;
    assert_true(path.distance > query.distance);
    walk(query, KARST_PATH_FOUND);
}

static void a_spawn_with_a_way_out_leaves_a_sealed_pocket(void **state)
{
    (void)state;
    open_world(terrain_of_text(LEVEL, 1));
    box(KARST_FILL, at(-60, -60, -2), at(60, 60, 4));
    karst_query2 query = {at(0, 0, 5), .kind = KARST_QUERY_SPAWN};
    box(KARST_FILL, at(-12, -12, 2), at(12, 12, 30));
    box(KARST_DIG, at(-8, -8, 4), at(8, 8, 14));
    assert_true(ask(query).distance < 2 * KARST_UNIT);
    query.way_out = 32 * KARST_UNIT;
    int32_t pauses = 0;
    karst_answer2 outside = ask(query), paused = ask_pausing(query, &pauses);
    assert_memory_equal(&outside, &paused, sizeof outside);
    assert_true(outside.hit && outside.distance > 12 * KARST_UNIT);
    walk((karst_query2){outside.position, .end = at(50, 50, 4)}, KARST_PATH_FOUND);
    query.distance = 8 * KARST_UNIT;
    assert_false(ask(query).hit);
    box(KARST_DIG, at(0, -3, 4), at(14, 3, 14));
    assert_true(ask(query).distance < 2 * KARST_UNIT);
}

/* It gives a place to stand near a strate's landing, under water too. */
static karst_point place_near(const karst_strate_info *strate, uint64_t *random)
{
    for (;;) {
        karst_point from = at(random_between(random, -50, 50), random_between(random, -50, 50),
                              random_between(random, 2, 20));
        karst_answer2 ground =
            ask((karst_query2){karst_raised(from, strate->landing), {0, 0, -1}, KARST_QUERY_RAY});
        if (ground.hit && ground.normal[2] > 28000)
            return ground.position;
    }
}

static void paths_are_walkable_on_every_preset(void **state)
{
    (void)state;
    uint64_t random = 5;
    for (size_t preset = 0; karst_preset_name(preset); preset++) {
        open_world(terrain_of_preset(karst_preset_name(preset), preset));
        int32_t found = 0;
        for (int32_t round = 0; round < test_rounds(6) || (found == 0 && round < 200); round++) {
            const karst_strate_info *strate = karst_plan_strate(plan, round % plan->strate_count);
            karst_query2 query = {place_near(strate, &random), .kind = KARST_QUERY_PATH,
                                  .distance = 160 * KARST_UNIT};
            query.end = place_near(strate, &random);
            if (round % 3 == 2) {
                query.radius = random_between(&random, KARST_CAPSULE_RADIUS_MIN, 3 * KARST_UNIT);
                query.height = 2 * query.radius + random_between(&random, 0, 6 * KARST_UNIT);
                query.step = random_between(&random, 1, 4 * KARST_UNIT);
                query.slope = (uint32_t)random_between(&random, KARST_TURN / 18, KARST_SLOPE_MAX);
            }
            karst_answer2 path = ask(query);
            found += path.hit;
            if (path.hit)
                expect_walkable(&query, &path);
        }
        if (found == 0)
            fail_msg("no path was found in '%s'", karst_preset_name(preset));
    }
}

static void walk_route(void *count, int32_t strate, const karst_route *route)
{
    (void)strate;
    karst_query2 query = {route->points[0], .end = route->points[0]};
    for (int32_t i = 1; i < route->point_count; i++) {
        query.distance += (int32_t)karst_length(karst_minus(route->points[i], query.end));
        query.end = route->points[i];
        if (query.distance < 100 * KARST_UNIT && i + 1 < route->point_count)
            continue;
        query.distance += 4 * KARST_UNIT;
        if (++*(int32_t *)count <= test_rounds(12))
            walk(query, KARST_PATH_FOUND);
        query = (karst_query2){query.end, .end = query.end};
    }
}

static void the_ramps_between_strates_are_found(void **state)
{
    (void)state;
    int32_t count = 0;
    open_world(terrain_of_text(
        "strates: [{archetype: surface}, {archetype: plain, height: 128}, {archetype: tunnels}]",
        2));
    karst_describe(terrain->plan, &(karst_region){{-40, -40, -2000}, {40, 40, 200}},
                   &(karst_observer){&count, NULL, walk_route});
    assert_true(count > 0);
}

static void pausing_at_every_step_gives_the_same_path(void **state)
{
    (void)state;
    static karst_point whole[KARST_PATH_POINTS_MAX];
    open_slab();
    box(KARST_FILL, at(-2, -20, 38), at(2, 20, 56));
    karst_query2 query = {at(-20, 0, 40), .kind = KARST_QUERY_PATH, .end = at(20, 3, 40)};
    karst_answer2 path = walk(query, KARST_PATH_FOUND);
    memcpy(whole, path.points, path.point_count * sizeof *whole);
    int32_t pauses = 0;
    karst_answer2 paused = ask_pausing(query, &pauses);
    assert_true(pauses > 100);
    assert_int_equal(paused.point_count, path.point_count);
    assert_memory_equal(paused.points, whole, path.point_count * sizeof *whole);
}

static void bad_paths_and_batches_are_refused(void **state)
{
    (void)state;
    open_world(terrain_of_text(LEVEL, 1));
    const karst_query2 good = {.kind = KARST_QUERY_PATH};
    const struct {
        karst_query2 query;
        const char *cause;
    } bad[] = {{{.kind = KARST_QUERY_PATH, .end = {INT64_MIN}}, "end"},
               {{.kind = KARST_QUERY_PATH, .distance = KARST_PATH_MAX + 1}, "distance"},
               {{.kind = KARST_QUERY_PATH, .step = -1}, "step"},
               {{.kind = KARST_QUERY_PATH, .slope = KARST_TURN / 4}, "slope"},
               {{.kind = KARST_QUERY_SPAWN, .way_out = -1}, "way out"}};
    for (int32_t i = 0; i < KARST_COUNT_OF(bad); i++)
        assert_non_null(strstr(karst_query_fault2(&bad[i].query, sizeof good), bad[i].cause));
    assert_non_null(karst_query_fault(&(karst_query){.kind = KARST_QUERY_PATH}));
    karst_answer2 answers[2];
    karst_query_batch batch = {sizeof batch, 1, &good, answers, sizeof good, sizeof *answers};
    assert_int_equal(karst_query_run2(plan, best_scratch(), &batch), KARST_ERR_NO_MEMORY);

    /* A program built against a later version has longer structs. */
    karst_query2 longer[2] = {{at(0, 0, -5), .kind = KARST_QUERY_POINT}};
    memset(answers, 0xff, sizeof answers);
    batch = (karst_query_batch){sizeof batch, 1, longer, answers, sizeof longer, sizeof answers};
    assert_int_equal(karst_query_run2(plan, best_scratch(), &batch), KARST_OK);
    assert_true(answers[0].hit == 1 && answers[1].hit == 0);
    longer[1].step = 1;
    assert_int_equal(karst_query_run2(plan, best_scratch(), &batch), KARST_ERR_BAD_REQUEST);
}

static void paths_at_the_worlds_corners_stay_inside(void **state)
{
    (void)state;
    open_world(terrain_of_text(LEVEL, 1));
    for (int32_t side = -1; side <= 1; side += 2) {
        double edge = side * (KARST_WORLD_EDGE - 0.1);
        karst_answer2 path =
            walk((karst_query2){at(edge - side * 30, edge - side * 9, 1), .end = at(edge, edge, 1)},
                 KARST_PATH_FOUND);
        assert_true(karst_point_in_world(path.position));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(open_ground_is_crossed_in_a_straight_line),
        cmocka_unit_test(a_doorway_must_be_wide_and_high_enough),
        cmocka_unit_test(a_gap_with_a_voxel_to_spare_is_always_found),
        cmocka_unit_test(stairs_are_climbed_up_to_the_step),
        cmocka_unit_test(a_ramp_is_climbed_up_to_the_slope),
        cmocka_unit_test(a_bridge_is_crossed_over_and_under),
        cmocka_unit_test(mazes_are_solved_by_the_shortest_way),
        cmocka_unit_test(a_lake_is_walked_around),
        cmocka_unit_test(a_spawn_with_a_way_out_leaves_a_sealed_pocket),
        cmocka_unit_test(paths_are_walkable_on_every_preset),
        cmocka_unit_test(the_ramps_between_strates_are_found),
        cmocka_unit_test(pausing_at_every_step_gives_the_same_path),
        cmocka_unit_test(bad_paths_and_batches_are_refused),
        cmocka_unit_test(paths_at_the_worlds_corners_stay_inside),
    };
    return cmocka_run_group_tests(tests, NULL, close_world);
}
