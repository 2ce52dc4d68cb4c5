/* These tests check where water lies, for queries, props and the surfaces of tiles. */
#include "tests/support/splines.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/karst_query.h"
#include "core/karst_water.h"

/* The land falls from z = 40 to a sea bed at -20, with a lake in it and a tunnel under it all. */
#define COAST                                                                               \
    "{endless: true, fields: {bowl: 'smoothstep(60, 20, length(x + 300, y))'}, strates: [{" \
    "archetype: custom, water: 0, height: 'clamp(-x / 4, -20, 40) - 15 * bowl', "           \
    "waters: [{level: 35, mask: 'length(x + 300, y) < 80'}], "                              \
    "splines: [{kind: tunnel, points: [[-400, 0, -60], [400, 0, -60]]}], "                  \
    "props: [{name: kelp, water: wet, spacing: 8}, {name: oak, spacing: 8}]}]}"

/* It is in voxels, and NAN where it is dry. */
static double level_over(const karst_plan *plan, karst_point place)
{
    karst_query2 query = {place, .kind = KARST_QUERY_POINT};
    karst_answer2 answer;
    karst_query_batch batch = {sizeof batch, 1, &query, &answer, sizeof query, sizeof answer};
    assert_int_equal(karst_query_run2(plan, best_scratch(), &batch), KARST_OK);
    assert_int_equal(answer.underwater, answer.water_level != KARST_DRY);
    return answer.underwater ? (double)answer.water_level / KARST_UNIT : NAN;
}

static void each_body_has_its_own_level_and_hollows_beside_and_under_them_are_dry(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text(COAST, 1);
    karst_replica *replica = replica_of(terrain);
    commit_stroke(replica, sphere_stroke(KARST_DIG, -40, 100, 5, 16), NULL);
    commit_stroke(replica, sphere_stroke(KARST_DIG, 200, 100, -25, 16), NULL);
    commit_stroke(replica, sphere_stroke(KARST_DIG, 200, 0, -62, 6), NULL);
    const karst_plan *plan = karst_replica_plan(replica);
    assert_near(level_over(plan, place_at(200, 0, -5)), 0, 0);
    assert_near(level_over(plan, place_at(-300, 0, 30)), 35, 0);
    assert_near(level_over(plan, place_at(200, 100, -35)), 0, 0);
    const karst_point dry[] = {place_at(200, 0, 1),    place_at(-300, 0, 36),
                               place_at(-40, 100, -5), place_at(200, 0, -55),
                               place_at(-300, 0, -55), place_at(200, 0, -65)};
    for (int32_t i = 0; i < KARST_COUNT_OF(dry); i++) {
        assert_true(density_at(plan, (int32_t)dry[i].x / KARST_UNIT, (int32_t)dry[i].y / KARST_UNIT,
                               (int32_t)dry[i].z / KARST_UNIT) > 0);
        assert_true(isnan(level_over(plan, dry[i])));
    }
    karst_replica_free(replica);
    free(terrain);
}

static void props_and_spawns_know_lakes_and_dry_tunnels(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text(COAST, 2);
    static karst_prop props[4096];
    uint32_t count, in_lake = 0, in_tunnel = 0;
    assert_int_equal(karst_props(terrain->plan, best_scratch(),
                                 &(karst_region){{-380, -20, -70}, {120, 20, 50}}, props, 4096,
                                 &count),
                     KARST_OK);
    for (const karst_prop *prop = props; prop < props + count; prop++) {
        bool is_kelp = strcmp(prop->kind, "kelp") == 0;
        assert_int_equal(is_kelp, !isnan(level_over(terrain->plan, prop->position)));
        in_lake += is_kelp && prop->position.z > 0;
        in_tunnel += !is_kelp && prop->position.z < -50 * KARST_UNIT;
    }
    assert_true(in_lake > 5 && in_tunnel > 5);
    karst_query spawns[] = {{place_at(-300, 0, 27), .kind = KARST_QUERY_SPAWN},
                            {place_at(200, 0, -58), .kind = KARST_QUERY_SPAWN}};
    karst_answer answers[2];
    assert_int_equal(karst_query_run(terrain->plan, best_scratch(), spawns, 2, answers), KARST_OK);
    assert_near((double)answers[0].position.z / KARST_UNIT, 35, 0.5);
    assert_near((double)answers[1].position.z / KARST_UNIT, -60, 0.5);
    free(terrain);
}

static void a_river_runs_downhill_between_its_banks_to_the_sea(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text(
        "{endless: true, strates: [{archetype: custom, water: -60, height: '60 * noise2(300, 3) + "
        "y / 9 + x / 5', splines: [{kind: river, points: [[0, 600], [40, 0], [0, -900]], "
        "wander: 20}]}]}",
        3);
    const karst_spline *river = terrain->plan->strates->splines.at;
    double before = INFINITY;
    for (const karst_spline_node *node = river->nodes; node < river->nodes + river->segment_count;
         node++) {
        double level = level_over(terrain->plan, karst_raised(node->at, -2 * KARST_UNIT));
        assert_true(level <= before + 0.01);
        before = level;
        int32_t heading = karst_angle_of(node->direction[0], node->direction[1]);
        for (int64_t side = -1; side <= 1 && level > -60; side += 2) {
            karst_point bank = karst_offset(node->at, heading, 0, side * 10 * KARST_UNIT);
            assert_true(height_at(terrain->plan, 0, (int32_t)(bank.x >> 8), (int32_t)(bank.y >> 8),
                                  (int32_t)level + 20) > level);
        }
    }
    assert_near(before, -60, 0);
    free(terrain);
}

static void the_origin_of_each_landscape_is_dry_whatever_the_seed(void **state)
{
    (void)state;
    static const char *const presets[] = {"mountains", "volcano"};
    for (int32_t round = 0; round < test_rounds(20); round++) {
        karst_terrain *terrain = terrain_of_preset(presets[round % 2], (uint64_t)round / 2);
        karst_point landing = {0, 0, karst_plan_strate(terrain->plan, 0)->landing};
        if (!isnan(level_over(terrain->plan, landing)))
            fail_msg("the origin of '%s' is wet at seed %d", presets[round % 2], round / 2);
        free(terrain);
    }
}

static karst_water_surface surface_of(const karst_plan *plan, karst_tile_key key, uint32_t flags)
{
    karst_water_surface surface;
    assert_int_equal(karst_tile_water(plan, best_scratch(), key, flags, &surface), KARST_OK);
    return surface;
}

static void proofs_lose_no_water_and_neighbours_share_their_corners(void **state)
{
    (void)state;
    uint64_t random = 4;
    int32_t shared = 0, proven = 0;
    for (int32_t round = 0; round < test_rounds(30); round++) {
        karst_terrain *terrain = random_spline_terrain(&random, "river", 2);
        for (int32_t i = 0; i < 8; i++) {
            karst_tile_key key = tile_by_spline(&random, terrain->plan, 6);
            karst_water_surface own = surface_of(terrain->plan, key, 0);
            karst_water_surface sampled = surface_of(terrain->plan, key, KARST_NO_PROOFS);
            assert_memory_equal(own.rows, sampled.rows, sizeof own.rows);
            assert_memory_equal(own.levels, sampled.levels, sizeof own.levels);
            proven += !karst_tile_may_have_water(terrain->plan, best_scratch(), key);
            key.x++;
            karst_water_surface next = surface_of(terrain->plan, key, 0);
            for (size_t y = 0; y < KARST_TILE_CELLS; y++) {
                if (!(own.rows[y] >> 31 & next.rows[y] & 1))
                    continue;
                assert_int_equal(own.levels[y * KARST_WATER_SIDE + KARST_TILE_CELLS],
                                 next.levels[y * KARST_WATER_SIDE]);
                shared++;
            }
        }
        free(terrain);
    }
    assert_true(shared > 300 && proven > 20);
}

static void water_has_no_surface_above_its_strate(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text(
        "strates: [{archetype: custom}, {archetype: custom, height: -300, waters: [{level: 60}]}]",
        1);
    assert_int_equal(surface_of(terrain->plan, (karst_tile_key){0, 0, 0, 1}, 0).square_count, 0);
    free(terrain);
}

static void one_level_floods_a_pit_and_water_by_columns_does_not(void **state)
{
    (void)state;
    static const char *const layouts[] = {
        "{top: 128, strates: [{archetype: surface, elevation: 0, mountains: 0, detail: 0, "
        "water: 0.4, landing: 0}]}",
        "strates: [{archetype: custom, height: 0, water: -25.6}]"};
    for (int32_t by_columns = 0; by_columns < 2; by_columns++) {
        karst_terrain *terrain = terrain_of_text(layouts[by_columns], 5);
        assert_int_equal(karst_plan_has_water_by_columns(terrain->plan, 0), by_columns);
        karst_replica *replica = replica_of(terrain);
        const karst_tile_key key = {0, 0, 0, -1};
        assert_int_equal(surface_of(terrain->plan, key, 0).square_count, 0);
        commit_stroke(replica, sphere_stroke(KARST_DIG, 16, 16, -25, 8), NULL);
        karst_water_surface pit = surface_of(karst_replica_plan(replica), key, 0);
        assert_in_range(pit.square_count, by_columns ? 0 : 200, by_columns ? 0 : 260);
        assert_near(pit.levels[16 * KARST_WATER_SIDE + 16] / 256.0, by_columns ? 0 : 6.4, 0.01);
        karst_replica_free(replica);
        free(terrain);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_body_has_its_own_level_and_hollows_beside_and_under_them_are_dry),
        cmocka_unit_test(props_and_spawns_know_lakes_and_dry_tunnels),
        cmocka_unit_test(a_river_runs_downhill_between_its_banks_to_the_sea),
        cmocka_unit_test(the_origin_of_each_landscape_is_dry_whatever_the_seed),
        cmocka_unit_test(proofs_lose_no_water_and_neighbours_share_their_corners),
        cmocka_unit_test(water_has_no_surface_above_its_strate),
        cmocka_unit_test(one_level_floods_a_pit_and_water_by_columns_does_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
