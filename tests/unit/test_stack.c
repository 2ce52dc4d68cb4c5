/* These tests check the stack: order, seals, open boundaries, the rim, materials and stamps. */
#include "tests/support/probe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FINE "archetype: noise, wavelength: 8"

/* It looks at one slice, far from what is built around the origin. */
static int32_t count_air(const karst_plan *plan, int32_t lod, int32_t z)
{
    int16_t density[35 * 35];
    karst_field_sample(plan, best_scratch(), &(karst_box){lod, {700, 0, z}, {35, 35, 1}}, density,
                       NULL);
    int32_t count = 0;
    for (int32_t i = 0; i < 35 * 35; i++)
        count += density[i] >= 0;
    return count;
}

static void seals_part_the_strates_at_every_lod(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text(
        "{top: 1024, strates: [{" FINE ", height: 1024}, {" FINE ", height: 1024}]}", 1);
    for (int32_t lod = 0; lod <= KARST_LOD_MAX; lod++) {
        int32_t seal = karst_max(4 >> lod, 1);
        int32_t height = 1024 >> lod;
        for (int32_t z = -height - 6; z < height + 6; z++) {
            bool open = height >= 4 && z >= -height && z < height - seal && (z >= 0 || z < -seal);
            assert_int_equal(count_air(terrain->plan, lod, z) > 0, open);
        }
    }
    assert_string_equal(material_at(terrain->plan, 700, 0, -2), "bedrock");
    free(terrain);
}

static void a_gap_is_solid(void **state)
{
    (void)state;
    karst_terrain *terrain =
        terrain_of_text("{top: 256, strates: [{" FINE ", gap: 50}, {" FINE "}]}", 1);
    assert_int_equal(karst_plan_strate(terrain->plan, 1)->top, -50);
    for (int32_t z = -60; z < 5; z++)
        assert_int_equal(count_air(terrain->plan, 0, z) > 0, z >= 0 || z < -54);
    free(terrain);
}

static void open_boundaries_let_air_through_and_mix_the_rock(void **state)
{
    (void)state;
    const char *transitions[] = {"hard", "gradient", "interleaved"};
    for (int i = 0; i < 3; i++) {
        char text[256];
        (void)snprintf(text, sizeof text,
                       "{top: 256, strates: [{" FINE ", rock: slate, transition: %s}, {" FINE
                       ", rock: clay}]}",
                       transitions[i]);
        karst_terrain *terrain = terrain_of_text(text, 1);
        int32_t x = 700;
        while (density_at(terrain->plan, x, 0, 60) < 512)
            x++;
        flood air = flood_from(terrain->plan, (karst_region){{x - 30, -30, -60}, {x + 30, 30, 70}},
                               (karst_point){(int64_t)x * 256, 0, 60 << 8});
        assert_int_equal(air.reached_count > air.air_count * 9 / 10, i > 0);
        int32_t clay_above = 0;
        for (x = 700; x < 1200; x++)
            if (density_at(terrain->plan, x, 0, 2) < 0)
                clay_above += strcmp(material_at(terrain->plan, x, 0, 2), "clay") == 0;
        assert_int_equal(clay_above > 0, i == 2);
        free(air.voxels);
        free(terrain);
    }
}

static void beyond_the_radius_all_is_proven_rock(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text("{radius: 320, strates: [{archetype: surface}]}", 1);
    assert_int_equal(density_at(terrain->plan, 250, 0, 5000), KARST_BRICK_LIMIT);
    assert_true(density_at(terrain->plan, 0, -315, 5000) >= 0);
    assert_true(density_at(terrain->plan, 192, 256, 5000) < 0);
    assert_int_equal(
        karst_tile_prove(terrain->plan, best_scratch(), (karst_tile_key){0, 10, 0, 99}),
        KARST_TILE_SOLID);
    free(terrain);
}

static void the_seed_deals_the_pool_and_leaves_the_rest_in_place(void **state)
{
    (void)state;
    uint32_t firsts = 0;
    for (uint64_t seed = 0; seed < 30; seed++) {
        karst_terrain *terrain =
            terrain_of_text("{deal: 2, strates: [{archetype: surface}, &p {" FINE
                            ", pool: true, name: a}, {<<: *p, name: b}, "
                            "{<<: *p, name: c}, {" FINE ", name: last}]}",
                            seed);
        const karst_plan *plan = terrain->plan;
        assert_string_equal(karst_plan_strate(plan, 0)->name, "surface");
        assert_string_not_equal(karst_plan_strate(plan, 1)->name, karst_plan_strate(plan, 2)->name);
        assert_string_equal(karst_plan_strate(plan, 3)->name, "last");
        assert_int_equal(karst_plan_strate(plan, 3)->bottom, 128 - 4 * 256);
        assert_null(karst_plan_strate(plan, 4));
        firsts |= 1U << (karst_plan_strate(plan, 1)->name[0] - 'a');
        free(terrain);
    }
    assert_int_equal(firsts, 7);
}

static void changing_one_strate_moves_no_other(void **state)
{
    (void)state;
    karst_terrain *one =
        terrain_of_text("strates: [{archetype: surface}, {" FINE ", name: kept}]", 1);
    karst_terrain *other =
        terrain_of_text("{top: 384, strates: [{" FINE "}, {" FINE "}, {" FINE ", name: kept}]}", 1);
    for (int32_t x = 700; x < 800; x++)
        assert_int_equal(density_at(one->plan, x, 0, -200), density_at(other->plan, x, 0, -200));
    free(one);
    free(other);
}

static void stamps_dig_fill_and_paint_in_order_with_the_layouts_materials(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text(
        "materials: [{name: brass, color: '#b5a642'}, {name: rock, color: 102030}]\n"
        "stamps:\n"
        "- {op: fill, shape: box, z: 900, length: 40, width: 10, height: 4, yaw: 90, material: "
        "brass}\n"
        "- {op: dig, shape: cylinder, y: 10, z: 900, radius: 3}\n"
        "- {op: paint, y: -15, z: 900, radius: 3, material: gold}\n"
        "- {shape: capsule, z: -5000, length: 100, radius: 5}\n"
        "strates: [{archetype: surface}]",
        1);
    const karst_plan *plan = terrain->plan;
    assert_in_range(density_at(plan, 0, 19, 903), 254, 258);
    assert_in_range(density_at(plan, 7, 0, 900), 510, 514);
    assert_true(density_at(plan, 0, 10, 900) > 0);
    assert_in_range(density_at(plan, -52, 0, -5000), 764, 772);
    assert_string_equal(material_at(plan, 0, 0, 901), "brass");
    assert_string_equal(material_at(plan, 0, -15, 901), "gold");
    assert_int_equal(karst_plan_material(plan, KARST_MATERIAL_END)->color, 0xb5a642);
    assert_int_equal(karst_plan_material(plan, KARST_MATERIAL_ROCK)->color, 0x102030);
    assert_null(karst_plan_material(plan, KARST_MATERIAL_END + 1));
    free(terrain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seals_part_the_strates_at_every_lod),
        cmocka_unit_test(a_gap_is_solid),
        cmocka_unit_test(open_boundaries_let_air_through_and_mix_the_rock),
        cmocka_unit_test(beyond_the_radius_all_is_proven_rock),
        cmocka_unit_test(the_seed_deals_the_pool_and_leaves_the_rest_in_place),
        cmocka_unit_test(changing_one_strate_moves_no_other),
        cmocka_unit_test(stamps_dig_fill_and_paint_in_order_with_the_layouts_materials),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
