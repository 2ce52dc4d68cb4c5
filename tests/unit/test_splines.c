/* These tests check roads, rivers and tunnels. */
#include "tests/support/splines.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/ops/ground.h"
#include "runtime/layout/layout.h"

#define HILLS \
    "{endless: true, strates: [{archetype: custom, height: '150 * noise2(500, 4) + y / 9', "

static double ground_at(const karst_plan *plan, karst_point place)
{
    karst_ground_measure(karst_ground_of(plan->strates), NULL, &place, 1);
    return (double)place.z / KARST_UNIT;
}

static int32_t voxel_of(int64_t length)
{
    return (int32_t)((length + KARST_UNIT / 2) >> 8);
}

static void splines_keep_their_bounds_however_a_box_is_split(void **state)
{
    (void)state;
    uint64_t random = 1;
    int32_t surfaces = 0;
    for (int32_t round = 0; round < test_rounds(30); round++) {
        karst_terrain *terrain = random_spline_terrain(&random, NULL, 3);
        for (int32_t i = 0; i < 4; i++) {
            karst_tile_key key = tile_by_spline(&random, terrain->plan, 6);
            karst_box box = karst_box_of_tile(key, 1);
            surfaces += expect_parts_agree(terrain->plan, &box, &random);
            assert_int_equal(tile_sum(terrain->plan, key, 0),
                             tile_sum(terrain->plan, key, KARST_NO_PROOFS));
        }
        free(terrain);
    }
    assert_true(surfaces >= 50);
}

static void no_segment_of_a_road_is_over_its_grade_and_no_river_rises(void **state)
{
    (void)state;
    uint64_t random = 2;
    for (int32_t round = 0; round < test_rounds(40); round++) {
        karst_terrain *terrain = random_spline_terrain(&random, round % 2 ? "road" : "river", 1);
        const karst_spline *spline = terrain->plan->strates->splines.at;
        for (const karst_spline_node *node = spline->nodes;
             node < spline->nodes + spline->segment_count; node++) {
            int64_t rise = node[1].at.z - node->at.z;
            int64_t most = (int64_t)node->length * spline->values[KARST_SPLINE_GRADE] >> 16;
            assert_true(round % 2 ? llabs(rise) <= most : rise <= 0);
        }
        free(terrain);
    }
}

/* The legs of the hairpins are closer together than their banks are wide. */
static void a_road_is_paved_level_across_and_keeps_its_grade_through_hairpins(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text(
        HILLS "splines: [{points: [[-400, 0], [200, 20], [230, 55], [200, 90], [-200, 100], "
              "[-230, 135], [-200, 170], [300, 400]], grade: 0.1, falloff: 80, material: path}]}]}",
        3);
    const karst_plan *plan = terrain->plan;
    const karst_spline *road = plan->strates->splines.at;
    double steepest = 0;
    for (const karst_spline_node *node = road->nodes; node < road->nodes + road->segment_count;
         node++) {
        for (int32_t part = 0; part < 4; part++) {
            karst_point from = karst_between(node->at, node[1].at, part, 4);
            karst_point to = karst_between(node->at, node[1].at, part + 1, 4);
            double rise = fabs(ground_at(plan, to) - ground_at(plan, from));
            steepest = fmax(steepest, rise * 4 * KARST_UNIT / node->length);
        }
        int32_t heading = karst_angle_of(node->direction[0], node->direction[1]);
        for (int64_t aside = -6 * KARST_UNIT; aside <= 6 * KARST_UNIT; aside += 6 * KARST_UNIT) {
            karst_point place = karst_offset(node->at, heading, node->length / 2, aside);
            double z = ground_at(plan, place);
            assert_near(z, (double)(node->at.z + node[1].at.z) / 2 / KARST_UNIT, 0.1);
            assert_string_equal(
                material_at(plan, voxel_of(place.x), voxel_of(place.y), (int32_t)floor(z - 0.3)),
                "path");
        }
    }
    assert_near(steepest, 0.1, 0.008);
    /* The banks between the legs have no step. */
    for (int64_t y = 0; y < 200 * KARST_UNIT; y += KARST_UNIT / 4)
        assert_near(ground_at(plan, (karst_point){0, y}),
                    ground_at(plan, (karst_point){0, y + KARST_UNIT / 4}), 0.75);
    free(terrain);
}

static void a_road_meets_the_heights_given_and_the_ground_at_its_ends(void **state)
{
    (void)state;
    karst_terrain *bare = terrain_of_text(HILLS "}]}", 4);
    karst_terrain *terrain =
        terrain_of_text(HILLS "splines: [{points: [[-900, 0], [0, 0, 77], [900, 0]], grade: 0.2}, "
                              "{points: [[0, 0], [0, 900]], grade: 0.2}]}]}",
                        4);
    /* The second road starts from the first. */
    assert_near(ground_at(terrain->plan, place_at(0, 0, 0)), 77, 0.1);
    assert_near((double)terrain->plan->strates->info.landing / KARST_UNIT, 77, 0.1);
    const karst_point untouched[] = {place_at(-900, 0, 0), place_at(900, 0, 0),
                                     place_at(300, -41, 0)};
    for (int32_t i = 0; i < KARST_COUNT_OF(untouched); i++)
        assert_near(ground_at(terrain->plan, untouched[i]), ground_at(bare->plan, untouched[i]),
                    0.05);
    free(bare);
    free(terrain);
}

static void a_player_can_walk_through_a_tunnel_in_any_archetype(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text(
        "{endless: true, strates: [{archetype: custom, density: -9, passage: none, splines: "
        "[{kind: tunnel, "
        "points: [[0, 0, 0], [90, 30, -12], [100, 120, -25]], material: basalt}]}, "
        "{archetype: maze, splines: [{kind: tunnel, points: [[300, 0, -200], [400, 0, -200]]}]}]}",
        5);
    const karst_spline *tunnel = terrain->plan->strates->splines.at;
    karst_point points[64];
    assert_true(tunnel->segment_count < 64);
    for (int32_t i = 0; i <= tunnel->segment_count; i++)
        points[i] = tunnel->nodes[i].at;
    karst_point place;
    const char *fault =
        karst_audit_route(terrain->plan, best_scratch(),
                          &(karst_route){0, "", points, tunnel->segment_count + 1}, &place);
    if (fault)
        fail_msg("%s at x = %d", fault, voxel_of(place.x));
    assert_string_equal(material_at(terrain->plan, 0, 0, -1), "basalt");
    assert_true(density_at(terrain->plan, 0, 0, 13) < 0);
    for (int32_t x = 300; x <= 400; x += 10)
        assert_true(density_at(terrain->plan, x, 0, -196) > 0);
    free(terrain);
}

/* Whatever the seed, a player fits all along the island's roads and its tube, on solid ground. */
static void the_ways_up_the_volcano_are_open(void **state)
{
    (void)state;
    for (int32_t seed = 0; seed < test_rounds(3); seed++) {
        karst_terrain *terrain = terrain_of_preset("volcano", (uint64_t)seed);
        const karst_splines *all = &terrain->plan->strates->splines;
        for (const karst_spline *way = all->at; way < all->at + all->count; way++) {
            for (const karst_spline_node *node = way->nodes;
                 node <= way->nodes + way->segment_count; node++) {
                karst_query drop = {karst_raised(node->at, 5 * KARST_UNIT),
                                    {0, 0, -1},
                                    KARST_QUERY_SWEEP,
                                    10 * KARST_UNIT};
                karst_answer answer;
                assert_int_equal(karst_query_run(terrain->plan, best_scratch(), &drop, 1, &answer),
                                 0);
                if (!answer.hit || answer.distance == 0)
                    fail_msg("seed %d has no footing at %d, %d", seed, voxel_of(node->at.x),
                             voxel_of(node->at.y));
            }
        }
        free(terrain);
    }
}

static void a_shown_layout_has_the_same_splines_and_waters(void **state)
{
    (void)state;
    uint64_t random = 6;
    for (int32_t round = 0; round < test_rounds(8); round++) {
        karst_terrain *terrain = random_spline_terrain(&random, NULL, 4);
        karst_buffer shown = {0};
        assert_int_equal(karst_layout_show(terrain->recipe, terrain->recipe_size, round % 2, &shown,
                                           &(karst_problem){0}),
                         KARST_OK);
        assert_true(karst_buffer_append(&shown, "", 1));
        karst_terrain *again = terrain_of_text((const char *)shown.bytes, terrain->seed);
        assert_memory_equal(again->id, terrain->id, sizeof again->id);
        assert_int_equal(karst_plan_recipe_version(again->plan), 2);
        karst_buffer_free(&shown);
        free(again);
        free(terrain);
    }
}

static void a_fault_names_its_place_and_its_cause(void **state)
{
    (void)state;
#define SPLINE "strates:\n- archetype: surface\n  splines:\n  - "
    // clang-format off
    static const char *const faults[][2] = {
        {SPLINE "kind: road", "f:4:5: a spline needs the key 'points'"},
        {SPLINE "points: 3", "f:4:13: 'points' must be a list such as"},
        {SPLINE "points: [[0, 0]]", "f:4:13: a spline needs two or more"},
        {SPLINE "points: [0, 0, 9, 9]", "f:4:14: each of the 'points' must be [x, y] or [x, y, z], not '0'"},
        {SPLINE "points: [[0, 0], [1, 2, 3, 4]]", "f:4:22: each of the 'points'"},
        {SPLINE "points: [[0, 0], [1, 5m]]", "f:4:26: 'y' must be a number of voxels"},
        {SPLINE "points: [[0, 0], [3000000, 0]]", "f:4:23: 'x' must be a number of voxels from -2000000"},
        {SPLINE "points: [[0, 0, 0], [50, 0], [100, 0, 40]]", "f:4:34: the road climbs or falls 40 voxels in 100"},
        {SPLINE "{kind: tunnel, grade: 0.1, points: [[0, 0], [9, 9]]}", "only a road has a 'grade'"},
        {"stamps: [{mesh: 'asset:00112233445566778899aabbccddeeff', radius: 40}]\nstrates: [{archetype: maze}]", "change that with 'scale'"},
        {SPLINE "{kind: river, points: [[0, 0, 0], [100, 0, 4]]}", "from its source down"},
        {SPLINE "points: [[0, 0], [9, 9]]\n  - points: [[0, 0], [200000, 0]]", "f:5:5: with this one, the splines have more than 16384 segments"},
        {"strates:\n- archetype: custom\n  height: erode(erode(99 * noise2(900, 9), 300), 90)\n  splines:\n  - points: [[0, 0], [99000, 0]]", "f:5:5: with this one, measuring the ground"},
        {"strates:\n- archetype: maze\n  splines:\n  - points: [[0, 0], [9, 9]]", "f:4:5: roads, rivers and 'waters' need"},
        {"strates:\n- archetype: maze\n  waters:\n  - level: 3", "f:4:5: roads, rivers and 'waters' need"},
    };
    // clang-format on
    for (int32_t i = 0; i < KARST_COUNT_OF(faults); i++)
        expect_layout_fault(faults[i][0], strlen(faults[i][0]), faults[i][1]);
}

static void splines_that_would_be_slow_or_cut_short_are_refused(void **state)
{
    (void)state;
    /* Each has a start, a part that is repeated, and the fault. */
    static const char *const cases[][3] = {
        {"splines:\n", "  - {width: 8, falloff: 512, points: [[0, 0], [240, 0]]}\n",
         "in spline 17 of the strate 'land', more than 1024 segments reach one place"},
        {"splines:\n", "  - {kind: tunnel, width: 4, points: [[0, 0], [99, 0], [0, 1]]}\n",
         "more than 1024 segments"},
        {"splines: [{kind: tunnel, points: [[0, 0], [300, 0], [300, 0, -1500]]}]\n", "",
         "in spline 1 of the strate 'land', the tunnel climbs or falls more than 1024 voxels"},
        {"splines: [{kind: river, width: 8, points: [[0, 0], [60000, 0]]}]\n  waters:\n",
         "  - mask: noise2(90, 9)\n", "asking the waters' masks along the rivers"}};
    for (int32_t i = 0; i < KARST_COUNT_OF(cases); i++) {
        char text[8192];
        int size = snprintf(text, sizeof text, "strates:\n- name: land\n  archetype: custom\n  %s",
                            cases[i][0]);
        for (int repeat = 0; repeat < 60; repeat++)
            size += snprintf(text + size, sizeof text - (size_t)size, "%s", cases[i][1]);
        karst_buffer recipe = {0};
        karst_problem problem = {0};
        if (karst_layout_compile("f", text, (size_t)size, &recipe, &problem) == KARST_OK)
            assert_null(karst_terrain_new(1, recipe.bytes, recipe.size, &problem));
        if (!strstr(problem.message, cases[i][2]))
            fail_msg("case %d: %s", i, problem.message);
        karst_buffer_free(&recipe);
    }
}

static void the_core_refuses_points_that_no_layout_gives(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text(
        HILLS "splines: [{points: [[0, 0], [9, 9]]}, {points: [[1, 1], [5, 5], [7, 0]]}]}]}", 1);
    static karst_layout layout;
    static char recipe[8192];
    /* Each is a line from the first point's, one of its values, and what that becomes. */
    static const int32_t changes[][3] = {{0, 4, 1}, {1, 4, 0}, {2, 2, 5}, {3, 4, 1}, {4, 4, 0}};
    for (int32_t i = 0; i < KARST_COUNT_OF(changes); i++) {
        assert_int_equal(karst_recipe_read(terrain->recipe, terrain->recipe_size, &layout), 0);
        assert_int_equal(layout.lines[1].kind, KARST_LINE_POINT);
        layout.lines[1 + changes[i][0]].node.values[changes[i][1]] = changes[i][2];
        assert_int_equal(
            karst_plan_size(recipe, karst_recipe_write(&layout, recipe, sizeof recipe)), 0);
    }
    free(terrain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splines_keep_their_bounds_however_a_box_is_split),
        cmocka_unit_test(no_segment_of_a_road_is_over_its_grade_and_no_river_rises),
        cmocka_unit_test(a_road_is_paved_level_across_and_keeps_its_grade_through_hairpins),
        cmocka_unit_test(a_road_meets_the_heights_given_and_the_ground_at_its_ends),
        cmocka_unit_test(a_player_can_walk_through_a_tunnel_in_any_archetype),
        cmocka_unit_test(the_ways_up_the_volcano_are_open),
        cmocka_unit_test(a_shown_layout_has_the_same_splines_and_waters),
        cmocka_unit_test(a_fault_names_its_place_and_its_cause),
        cmocka_unit_test(splines_that_would_be_slow_or_cut_short_are_refused),
        cmocka_unit_test(the_core_refuses_points_that_no_layout_gives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
