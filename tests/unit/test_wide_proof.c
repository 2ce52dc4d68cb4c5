/* These tests check karst_region_prove against samples. */
#include "tests/support/world.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/field/plan.h"
#include "core/karst_water.h"
#include "core/ops/ground.h"
#include "tests/support/expressions.h"

/* It counts the proofs that held, by the state that they gave. */
static int32_t proofs[KARST_TILE_SOLID + 1];

static int32_t any_distance(uint64_t *random)
{
    return random_between(random, 0, KARST_WORLD_EDGE - 1) >> random_between(random, 0, 30);
}

static int32_t in_world(int64_t voxel)
{
    return (int32_t)karst_clamp64(voxel, -KARST_WORLD_EDGE, KARST_WORLD_EDGE - 1);
}

/* It is near the ground, the top or the bottom of the strates, the rim, a stamp, a landing,
 * or anywhere. */
static karst_tile_key any_tile(const karst_plan *plan, uint64_t *random)
{
    const karst_strate *first = plan->strates, *last = first + plan->strate_count - 1;
    int32_t lod = random_between(random, 0, KARST_LOD_MAX) >> random_between(random, 0, 1), at[3];
    for (int axis = 0; axis < 3; axis++)
        at[axis] = any_distance(random) ^ -random_between(random, 0, 1);
    int32_t kind = random_between(random, 0, 10);
    if (kind > 7) {
        karst_point place = {0, 0, (kind == 8 ? first : last)->info.landing};
        if (kind == 10 && plan->stamp_count > 0)
            place = plan->stamps[random_between(random, 0, plan->stamp_count - 1)].place;
        const int64_t middle[3] = {place.x, place.y, place.z};
        for (int axis = 0; axis < 3; axis++)
            at[axis] = (int32_t)(middle[axis] / KARST_UNIT) + random_between(random, -8, 8);
    } else if (kind > 3 && karst_strate_has_ground(first)) {
        karst_point place = {(int64_t)at[0] * KARST_UNIT, (int64_t)at[1] * KARST_UNIT, 0};
        karst_ground_measure(karst_ground_of(first), NULL, &place, 1);
        at[2] = (int32_t)(place.z / KARST_UNIT);
    } else if (kind == 3) {
        at[0] = plan->radius - random_between(random, 0, 64);
        at[1] = 0;
    } else if (kind > 0) {
        at[2] = kind == 1 ? first->info.top : last->info.bottom;
    }
    return (karst_tile_key){lod, at[0] >> (5 + lod), at[1] >> (5 + lod), at[2] >> (5 + lod)};
}

/* No region that holds this sample of a tile may be proven to be `wrong`. The sample is often at
 * the region's very end, where a proof has the least to spare. */
static void check_regions(const karst_plan *plan, karst_tile_key key, const int32_t sample[3],
                          karst_tile_state wrong, uint64_t *random)
{
    const int32_t index[3] = {key.x, key.y, key.z};
    for (int round = 0; round < 6; round++) {
        karst_region region;
        for (int axis = 0; axis < 3; axis++) {
            int64_t at = ((int64_t)index[axis] * KARST_TILE_CELLS + sample[axis]) * (1 << key.lod);
            bool is_tight = round == 0 || (axis == 2 && round < 5);
            region.low[axis] = in_world(at - (is_tight ? 0 : any_distance(random)));
            region.high[axis] = in_world(at + (is_tight ? 0 : any_distance(random)));
        }
        karst_tile_state state = karst_region_prove(plan, best_scratch(), &region, key.lod);
        if (state == wrong)
            fail_msg("tile %d/%d/%d/%d is not all of state %d in round %d", key.lod, key.x, key.y,
                     key.z, (int)wrong, round);
        proofs[state]++;
    }
}

static void check_tile(const karst_plan *plan, karst_tile_key key, uint64_t *random)
{
    static int16_t brick[KARST_BRICK_SAMPLES];
    assert_int_equal(karst_tile_density(plan, best_scratch(), key, KARST_NO_PROOFS, brick),
                     KARST_OK);
    /* These are the lowest and the highest sample of rock, and then of air. */
    int32_t ends[2][2] = {{-1, -1}, {-1, -1}};
    const int32_t side = KARST_TILE_CELLS;
    for (int32_t i = 0; i < side * side * side; i++) {
        int32_t row = (i / side / side + 1) * KARST_BRICK_SIDE + i / side % side + 1;
        int32_t *own = ends[brick[row * KARST_BRICK_SIDE + i % side + 1] >= 0];
        own[0] = own[0] < 0 ? i : own[0];
        own[1] = i;
    }
    for (int end = 0; end < 4; end++) {
        int32_t i = ends[end / 2][end % 2];
        if (i >= 0)
            check_regions(plan, key, (int32_t[]){i % side, i / side % side, i / side / side},
                          end / 2 ? KARST_TILE_SOLID : KARST_TILE_AIR, random);
    }
    karst_water_surface water;
    assert_int_equal(karst_tile_water(plan, best_scratch(), key, KARST_NO_PROOFS, &water),
                     KARST_OK);
    if (water.square_count > 0) {
        int32_t size = side << key.lod;
        karst_region cube = {{key.x * size, key.y * size, key.z * size}};
        for (int axis = 0; axis < 3; axis++)
            cube.high[axis] = cube.low[axis] + size - 1;
        assert_int_not_equal(karst_region_prove(plan, best_scratch(), &cube, key.lod),
                             KARST_TILE_AIR);
    }
}

static void check_terrain(karst_terrain *terrain, int32_t tiles, uint64_t *random)
{
    for (int32_t i = 0; i < tiles; i++)
        check_tile(terrain->plan, any_tile(terrain->plan, random), random);
    free(terrain);
}

static void proofs_hold_in_presets_and_random_layouts(void **state)
{
    (void)state;
    uint64_t random = 1;
    const char *const presets[] = {"surface", "volcano", "canyon", "mountains", "depths"};
    for (int32_t i = 0; i < KARST_COUNT_OF(presets); i++)
        check_terrain(terrain_of_preset(presets[i], 7), test_rounds(40), &random);
    for (int32_t i = 0; i < test_rounds(60); i++)
        check_terrain(terrain_of_layout(random_layout(&random), (uint64_t)i), 10, &random);
    assert_true(proofs[KARST_TILE_AIR] > 100 && proofs[KARST_TILE_SOLID] > 100);
}

/* Each layout has one thing above its ground: a rim, a sea, a landing on a spike, or a ceiling from
 * its density or a modifier's. */
static void proofs_miss_nothing_above_the_ground(void **state)
{
    (void)state;
    uint64_t random = 3;
    const char *const layouts[] = {
        "{radius: 1000, strates: [{archetype: surface}]}",
        "{strates: [{archetype: surface, ground: 0.1, mountains: 0, water: 1}]}",
        "{strates: [{archetype: custom, landing: 32, height: '40 - 80 * (length(x, y) > 1)'}]}",
        "{strates: [{archetype: custom, density: 20 - z}]}",
        "{strates: [{archetype: custom, modifiers: [{modifier: reshape, density: 20 - z}]}]}"};
    for (int32_t i = 0; i < KARST_COUNT_OF(layouts); i++)
        check_terrain(terrain_of_text(layouts[i], 1), test_rounds(100), &random);
}

static void proofs_hold_over_random_heights_and_lakes(void **state)
{
    (void)state;
    uint64_t random = 2;
    int32_t before = proofs[KARST_TILE_AIR];
    for (int32_t i = 0; i < test_rounds(60); i++) {
        static char text[3 * sizeof(expression_text)];
        expression_text height = random_expression(&random, "xy", 2);
        expression_text mask = random_expression(&random, "xy", 1);
        (void)snprintf(text, sizeof text,
                       "{endless: %s, strates: [{archetype: custom, height: '%d * (%s)', "
                       "waters: [{level: 9, mask: '%s'}]}]}",
                       i % 2 ? "true" : "false", i % 3 ? 100 : 1, height.text, mask.text);
        check_terrain(terrain_of_text(text, (uint64_t)i), 12, &random);
    }
    assert_true(proofs[KARST_TILE_AIR] > before + 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(proofs_hold_in_presets_and_random_layouts),
        cmocka_unit_test(proofs_miss_nothing_above_the_ground),
        cmocka_unit_test(proofs_hold_over_random_heights_and_lakes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
