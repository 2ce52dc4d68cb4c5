/* These tests check the surface, its modifiers and its biomes. */
#include "tests/support/probe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/ops/ground.h"

static karst_terrain *surface_with(const char *keys, uint64_t seed)
{
    char text[512];
    (void)snprintf(text, sizeof text, "strates: [{archetype: surface, %s}]", keys);
    return terrain_of_text(text, seed);
}

/* The height is in voxels. */
static double height_at(const karst_terrain *terrain, int32_t x, int32_t y)
{
    karst_point place = {(int64_t)x * KARST_UNIT, (int64_t)y * KARST_UNIT, 0};
    karst_ground_measure(karst_ground_of(terrain->plan->strates), best_scratch(), &place, 1);
    return (double)place.z / KARST_UNIT;
}

static void the_origin_is_dry_gentle_ground_for_any_seed(void **state)
{
    (void)state;
    for (int32_t seed = 0; seed < test_rounds(30); seed++) {
        karst_terrain *terrain = terrain_of_preset("surface", (uint64_t)seed);
        const karst_strate_info *strate = karst_plan_strate(terrain->plan, 0);
        int32_t landing = (int32_t)(strate->landing >> 8);
        assert_true(strate->landing > strate->water);
        assert_in_range(landing + 10, 0, 40);
        assert_true(density_at(terrain->plan, 0, 0, landing + 6) > 0);
        assert_true(density_at(terrain->plan, 0, 0, landing - 6) < 0);
        free(terrain);
    }
}

/* It gives the share of a long line across the land whose slope is within a range. */
static double share_of_slopes(const char *keys, double least, double most)
{
    karst_terrain *terrain = surface_with(keys, 1);
    int32_t count = 0;
    for (int32_t x = 0; x < 12000; x += 3) {
        double slope = fabs(height_at(terrain, x + 1, 0) - height_at(terrain, x, 0));
        count += slope >= least && slope <= most;
    }
    free(terrain);
    return count / 4000.0;
}

static void terraces_level_the_ground_and_cliffs_steepen_it(void **state)
{
    (void)state;
    assert_true(share_of_slopes("detail: 0, modifiers: [{modifier: terrace}]", 0, 0.06) >
                2 * share_of_slopes("detail: 0", 0, 0.06));
    assert_true(share_of_slopes("modifiers: [{modifier: cliff}]", 2, 99) >
                2 * share_of_slopes("name: surface", 2, 99));
}

typedef struct difference {
    int32_t added, removed, overhanging;
} difference;

static void compare_box(const karst_terrain *terrains[2], karst_box box, difference *seen)
{
    static int16_t density[2][KARST_BRICK_SAMPLES];
    for (int i = 0; i < 2; i++)
        karst_field_sample(terrains[i]->plan, best_scratch(), &box, density[i], NULL);
    for (int32_t i = 35 * 35; i < KARST_BRICK_SAMPLES; i++) {
        seen->added += density[0][i] >= 0 && density[1][i] < 0;
        seen->removed += density[0][i] < 0 && density[1][i] >= 0;
        seen->overhanging += density[1][i] < 0 && density[1][i - 35 * 35] >= 0;
    }
}

static difference effect_of(const char *keys)
{
    karst_terrain *plain = surface_with("mountains: 1", 1);
    karst_terrain *changed = surface_with(keys, 1);
    difference seen = {0};
    for (int32_t x = 0; x < 7000; x += 35)
        compare_box(
            (const karst_terrain *[]){plain, changed},
            (karst_box){0, {x, 0, (int32_t)height_at(plain, x + 17, 17) - 17}, {35, 35, 35}},
            &seen);
    free(plain);
    free(changed);
    return seen;
}

static void layer_lines_only_remove_rock_and_overhangs_only_add_it(void **state)
{
    (void)state;
    difference lines = effect_of("mountains: 1, modifiers: [{modifier: layer_lines}]");
    assert_true(lines.added == 0 && lines.removed > 2000);
    difference ledges = effect_of("mountains: 1, modifiers: [{modifier: overhang}]");
    assert_true(ledges.removed == 0 && ledges.overhanging > 500);
}

typedef struct caves_seen {
    const karst_terrain *terrain;
    int32_t count;
} caves_seen;

static void expect_cave_open_to_the_sky(void *context, int32_t strate, const karst_feature *feature)
{
    (void)strate;
    caves_seen *seen = context;
    if (strcmp(feature->kind, "cave") != 0 || seen->count == test_rounds(3))
        return;
    seen->count++;
    karst_point center = feature->center;
    double ground = height_at(seen->terrain, (int32_t)(center.x >> 8), (int32_t)(center.y >> 8));
    assert_true(ground > (double)center.z / KARST_UNIT + 20);
    karst_region region = feature->influence;
    region.low[2] = (int32_t)(center.z >> 8) - 30;
    region.high[2] = (int32_t)ground + 10;
    flood air = flood_from(seen->terrain->plan, region, center);
    int32_t open_columns = 0;
    for (int32_t y = region.low[1]; y <= region.high[1]; y += 8) {
        for (int32_t x = region.low[0]; x <= region.high[0]; x += 8) {
            int32_t z = (int32_t)height_at(seen->terrain, x, y) + 4;
            karst_point sky = {(int64_t)x * KARST_UNIT, (int64_t)y * KARST_UNIT,
                               (int64_t)z * KARST_UNIT};
            open_columns += z > region.low[2] && z < region.high[2] && flood_reaches(&air, sky);
        }
    }
    assert_true(open_columns > 20);
    free(air.voxels);
}

static void caves_lie_under_the_ground_and_open_to_the_sky(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_preset("surface", 2);
    caves_seen seen = {terrain, 0};
    karst_region region = {{-2048, -2048, -128}, {2048, 2048, 400}};
    karst_describe(terrain->plan, &region,
                   &(karst_observer){&seen, expect_cave_open_to_the_sky, NULL});
    assert_int_equal(seen.count, test_rounds(3));
    free(terrain);
}

#define TWO_BIOMES                                                                   \
    "biome_size: 200, biomes: [{name: low, moisture: 0, cover: moss, rock: slate}, " \
    "{name: high, moisture: 1, lift: 10, cover: clay, rock: basalt}]"

static void biomes_blend_heights_smoothly_and_switch_materials(void **state)
{
    (void)state;
    karst_terrain *terrain =
        surface_with("landing: 0, elevation: 0, detail: 0, water: 0, " TWO_BIOMES, 3);
    int32_t counts[2] = {0};
    double before = 0;
    double here = 0;
    for (int32_t x = 0; x < 4000; x++) {
        double next = height_at(terrain, x + 1, 0);
        assert_true(fabs(next - 2 * here + before) < 0.12);
        if (here < 0.001 || here > 9.999) {
            assert_string_equal(material_at(terrain->plan, x, 0, (int32_t)here - 1),
                                here > 5 ? "clay" : "moss");
            counts[here > 5]++;
        }
        before = here;
        here = next;
    }
    assert_true(counts[0] > 500 && counts[1] > 500);
    free(terrain);
}

static void biomes_change_the_rock_of_caves_and_not_their_shape(void **state)
{
    (void)state;
    karst_terrain *plain = terrain_of_text("strates: [{archetype: noise}]", 3);
    karst_terrain *varied = terrain_of_text("strates: [{archetype: noise, " TWO_BIOMES "}]", 3);
    int32_t counts[2] = {0};
    for (int32_t x = 500; x < 8000; x += 7) {
        int32_t density = density_at(plain->plan, x, 0, 0);
        assert_int_equal(density_at(varied->plan, x, 0, 0), density);
        if (density < -512)
            counts[strcmp(material_at(varied->plan, x, 0, 0), "slate") == 0]++;
    }
    assert_true(counts[0] > 50 && counts[1] > 50);
    free(plain);
    free(varied);
}

static void erosion_makes_no_cliff_beside_a_rim(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text(
        "strates: [{archetype: custom, height: 'erode(curve(length(x, y), 0, 170, 50, 180, 100, "
        "260, 220, 110, 420, 0), wavelength=160)'}]",
        0);
    for (int32_t x = -450; x < 450; x++)
        assert_float_equal(height_at(terrain, x, 0), height_at(terrain, x + 1, 0), 6);
    free(terrain);
}

static void a_road_that_cannot_reach_its_end_gives_a_warning(void **state)
{
    (void)state;
    for (int32_t grade = 1; grade <= 5; grade += 4) {
        char text[200];
        (void)snprintf(text, sizeof text,
                       "strates: [{archetype: custom, height: x / 2, "
                       "splines: [{points: [[0, 0], [400, 0]], grade: 0.%d}]}]",
                       grade);
        karst_terrain *terrain = terrain_of_text(text, 0);
        assert_int_equal(karst_plan_warning(terrain->plan).number, grade == 1);
        free(terrain);
    }
    for (int32_t seed = 0; seed < test_rounds(20); seed++) {
        karst_terrain *terrain = terrain_of_preset("volcano", (uint64_t)seed);
        assert_null(karst_plan_warning(terrain->plan).message);
        free(terrain);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_origin_is_dry_gentle_ground_for_any_seed),
        cmocka_unit_test(terraces_level_the_ground_and_cliffs_steepen_it),
        cmocka_unit_test(layer_lines_only_remove_rock_and_overhangs_only_add_it),
        cmocka_unit_test(caves_lie_under_the_ground_and_open_to_the_sky),
        cmocka_unit_test(biomes_blend_heights_smoothly_and_switch_materials),
        cmocka_unit_test(biomes_change_the_rock_of_caves_and_not_their_shape),
        cmocka_unit_test(erosion_makes_no_cliff_beside_a_rim),
        cmocka_unit_test(a_road_that_cannot_reach_its_end_gives_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
