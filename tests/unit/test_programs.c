/* Programs: exact arithmetic, and the same values and sound bounds however they are run. */
#include "tests/support/probe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "tests/support/expressions.h"

__extension__ typedef __int128 wide;

static int64_t random_value(uint64_t *random)
{
    static const int64_t ends[] = {0, 1, KARST_VALUE_ONE, KARST_VALUE_MAX};
    int64_t size = random_between(random, 0, 7) == 0
                       ? ends[random_between(random, 0, 3)]
                       : (int64_t)(random_bits(random) >> random_between(random, 13, 63));
    return karst_value_saturate(random_between(random, 0, 1) ? size : -size);
}

static int64_t saturated(wide value)
{
    return value > KARST_VALUE_MAX ? KARST_VALUE_MAX
                                   : (int64_t)(value < -KARST_VALUE_MAX ? -KARST_VALUE_MAX : value);
}

static void expect_root(int64_t root, wide square)
{
    assert_true((wide)root * root <= square);
    assert_true(root == KARST_VALUE_MAX || (wide)(root + 1) * (root + 1) > square);
}

static void arithmetic_is_exact_and_saturates(void **state)
{
    (void)state;
    uint64_t random = 1;
    for (int32_t round = 0; round < test_rounds(200000); round++) {
        int64_t a = random_value(&random), b = random_value(&random), c = random_value(&random);
        assert_int_equal(karst_value_product(a, b), saturated(((wide)a * b + (1 << 19)) >> 20));
        wide scaled = (wide)a * KARST_VALUE_ONE;
        wide quotient =
            b ? scaled / b - (scaled % b != 0 && (a < 0) != (b < 0)) : scaled * ((wide)1 << 40);
        assert_int_equal(karst_value_quotient(a, b), saturated(quotient));
        expect_root(karst_value_root(a), a < 0 ? 0 : scaled);
        expect_root(karst_value_length(a, b, c), (wide)a * a + (wide)b * b + (wide)c * c);
    }
}

/* ---- Random expressions against the plain interpreter ---- */

static karst_terrain *terrain_of_density(const char *density, uint64_t seed)
{
    char layout[8192];
    (void)snprintf(layout, sizeof layout,
                   "endless: true\nstrates: [{archetype: custom, density: \"%s\"}]", density);
    return terrain_of_text(layout, seed);
}

static void expect_box_matches(const karst_program *program, karst_box box, uint64_t *random)
{
    enum {
        POINTS = 64
    };
    karst_scratch *scratch = scratch_for(random_between(random, 0, KARST_ISA_COUNT - 1));
    scratch = scratch ? scratch : best_scratch();
    karst_scope scope = karst_scope_of_box(scratch->isa, &box);
    karst_span bound = karst_program_bound(program, &scope);
    karst_grid grid = karst_grid_take(scratch, &box);
    karst_narrowing how = {random_between(random, 0, 16), INT16_MIN, INT16_MAX};
    karst_program_fill(program, scratch, &grid, how);
    int64_t places[3][POINTS], expected[POINTS], values[POINTS];
    for (int32_t i = 0; i < POINTS; i++) {
        int32_t at[3];
        int64_t inputs[KARST_INPUTS] = {0};
        for (int axis = 0; axis < 3; axis++) {
            at[axis] = i < 8 ? (i >> axis & 1) * (box.size[axis] - 1)
                             : random_between(random, 0, box.size[axis] - 1);
            inputs[axis] = places[axis][i] =
                karst_value_of_voxels(karst_box_voxel(&box, axis, at[axis]));
        }
        expected[i] = karst_program_value(program, box.lod, inputs);
        assert_true(expected[i] >= bound.low && expected[i] <= bound.high);
        assert_int_equal(karst_grid_slice(&grid, at[2])[at[1] * box.size[0] + at[0]],
                         karst_narrowed(how, expected[i]));
    }
    karst_program_run(program, scratch, box.lod,
                      (const int64_t *[KARST_INPUTS]){places[0], places[1], places[2]}, POINTS,
                      values);
    assert_memory_equal(values, expected, sizeof values);
    assert_false(scratch->exhausted);
}

static void grids_points_and_bounds_agree_with_the_plain_interpreter(void **state)
{
    (void)state;
    uint64_t random = 2;
    for (int32_t round = 0; round < test_rounds(500); round++) {
        karst_terrain *terrain = terrain_of_density(
            random_expression(&random, "xyz", 1 + round % 3).text, (uint64_t)round);
        for (int32_t i = 0; i < 3; i++)
            expect_box_matches(terrain->plan->strates->programs,
                               random_box(&random, karst_max(random_between(&random, -8, 10), 0)),
                               &random);
        free(terrain);
    }
}

/* Each term is kept until the second sum, so the lanes go in chunks. There are also more noises
 * than may have a grid. */
static void so_does_a_program_with_many_values_at_once(void **state)
{
    (void)state;
    char text[4096] = "z";
    for (int32_t i = 0; i < 2 * 80; i++)
        (void)snprintf(text + strlen(text), sizeof text - strlen(text),
                       i % 80 < 34 ? "-noise3(%d)" : "-z*sin(x+%d)", 8 + i % 80);
    karst_terrain *terrain = terrain_of_density(text, 1);
    expect_box_matches(terrain->plan->strates->programs,
                       karst_box_of_tile((karst_tile_key){0, 1, -2, 0}, 1), &(uint64_t){3});
    free(terrain);
}

/* ---- Whole strates ---- */

static void add_masked(karst_buffer *text, uint64_t *random, const char *start, const char *inputs)
{
    char line[4400];
    (void)snprintf(line, sizeof line, "    - {%s, mask: \"0.5 + %s\"}\n", start,
                   random_expression(random, inputs, 1).text);
    assert_true(karst_buffer_append(text, line, strlen(line)));
}

static karst_terrain *random_masked_terrain(uint64_t *random)
{
    const karst_schema *archetype = random_between(random, 0, 1)
                                        ? karst_op_named(NULL, "custom")
                                        : karst_archetype_schema(random_between(random, 0, 3));
    char line[9000];
    int size = snprintf(line, sizeof line, "strates:\n- archetype: %s\n", archetype->name);
    if (strcmp(archetype->name, "custom") == 0)
        (void)snprintf(line + size, sizeof line - (size_t)size,
                       "  height: 40 * noise2(150, 2) + clamp(%s, -30, 30)\n"
                       "  density: density + clamp(%s, -9, 9)\n",
                       random_expression(random, "xy", 2).text,
                       random_expression(random, "xyz", 1).text);
    karst_buffer text = {0};
    assert_true(karst_buffer_append(&text, line, strlen(line)));
    assert_true(karst_buffer_append(&text, "  modifiers:\n", strlen("  modifiers:\n")));
    for (int32_t count = 0; count < 3;) {
        const karst_schema *modifier =
            karst_modifier_schema(archetype, random_between(random, 0, 24));
        if (!modifier)
            continue;
        bool reshapes = strncmp(modifier->name, "reshape", strlen("reshape")) == 0;
        (void)snprintf(line, sizeof line, "modifier: %s%s", modifier->name,
                       !reshapes                ? ""
                       : modifier->name[7] == 0 ? ", density: density + 9 * sin(5 * x)"
                                                : ", height: 20 - ground / 2");
        add_masked(&text, random, line, "xyz");
        count++;
    }
    const char *biomes = "  biomes:\n    - name: rest\n";
    assert_true(karst_buffer_append(&text, biomes, strlen(biomes)));
    add_masked(&text, random, "name: a, lift: -20", "xy");
    add_masked(&text, random, "name: b, lift: 30, cover: sand", "xy");
    assert_true(karst_buffer_append(&text, "", 1));
    karst_terrain *terrain = terrain_of_text((const char *)text.bytes, random_bits(random));
    karst_buffer_free(&text);
    return terrain;
}

static karst_tile_state expect_skipping_changes_nothing(const karst_plan *plan, karst_tile_key key)
{
    static uint8_t sampled[KARST_PACKED_MAX];
    karst_packed packed;
    assert_int_equal(karst_tile_pack(plan, best_scratch(), key, KARST_NO_PROOFS, &packed),
                     KARST_OK);
    uint32_t size = packed.size;
    memcpy(sampled, packed.bytes, size);
    assert_int_equal(karst_tile_pack(plan, best_scratch(), key, 0, &packed), KARST_OK);
    assert_int_equal(packed.size, size);
    assert_memory_equal(packed.bytes, sampled, size);
    return packed.state;
}

static void masked_strates_keep_their_bounds_however_a_box_is_split(void **state)
{
    (void)state;
    uint64_t random = 4;
    int32_t surfaces = 0;
    for (int32_t round = 0; round < test_rounds(40); round++) {
        karst_terrain *terrain = random_masked_terrain(&random);
        for (int32_t i = 0; i < 4; i++) {
            int32_t lod = karst_max(random_between(&random, -4, 4), 0);
            karst_tile_key key = {lod, random_between(&random, -9, 9),
                                  random_between(&random, -9, 9),
                                  random_between(&random, -3, 2) >> lod};
            karst_box box = karst_box_of_tile(key, 1);
            expect_parts_agree(terrain->plan, &box, &random);
            surfaces += expect_skipping_changes_nothing(terrain->plan, key) == KARST_TILE_SURFACE;
        }
        free(terrain);
    }
    assert_true(surfaces >= 40);
}

/* Built-in ops were made to be right near a surface, and an expression can bring any of their
 * densities there. */
static void densities_far_from_a_surface_do_not_depend_on_the_box(void **state)
{
    (void)state;
    static const char *const densities[] = {"density / 20", "density + 40", "density - 40",
                                            "-density / 20"};
    uint64_t random = 5;
    for (int32_t round = 0; round < test_rounds(60); round++) {
        const karst_schema *archetype = NULL, *modifier = NULL;
        while (!archetype)
            archetype = karst_archetype_schema(random_between(&random, 0, 15));
        while (!modifier)
            modifier = karst_modifier_schema(archetype, random_between(&random, 0, 31));
        const char *density = densities[random_between(&random, 0, 3)];
        char layout[512];
        (void)snprintf(layout, sizeof layout,
                       "strates: [{archetype: %s, modifiers: [{modifier: %s}, {modifier: reshape, "
                       "density: %s}, {modifier: paint, material: coal, mask: sin(40 * depth + "
                       "slope)}]}]",
                       archetype->name, modifier->name, density);
        karst_terrain *terrain = terrain_of_text(layout, (uint64_t)round);
        karst_box box = {karst_max(random_between(&random, -3, 2), 0), {0}, {35, 35, 35}};
        for (int axis = 0; axis < 3; axis++) {
            int32_t reach = axis < 2 ? 480 : 120;
            box.origin[axis] = (random_between(&random, -reach, reach) >> box.lod) - 17;
        }
        expect_parts_agree(terrain->plan, &box, &random);
        free(terrain);
    }
}

/* A height can be far steeper, higher and lower than any built-in ground. */
static void modifiers_bear_any_height(void **state)
{
    (void)state;
    static const char *const heights[] = {"2e9", "-2e9", "2e9 * noise2(40)",
                                          "max(1e6 * noise2(90), 0)", "3000 * sin(9 * x)"};
    uint64_t random = 6;
    for (int32_t round = 0; round < 2 * KARST_COUNT_OF(heights); round++) {
        const karst_schema *archetype = karst_op_named(NULL, round % 2 ? "custom" : "surface");
        for (int32_t i = 0; karst_modifier_schema(archetype, i); i++) {
            char layout[512];
            (void)snprintf(layout, sizeof layout,
                           "strates: [{archetype: %s, modifiers: [{modifier: reshape_ground, "
                           "height: '%s'}, {modifier: %s}]}]",
                           archetype->name, heights[round / 2],
                           karst_modifier_schema(archetype, i)->name);
            karst_terrain *terrain = terrain_of_text(layout, (uint64_t)round);
            int32_t lod = random_between(&random, 1, 3);
            int32_t z = random_between(&random, 0, 1) << 18 >> lod;
            expect_parts_agree(terrain->plan, &(karst_box){lod, {40, -90, z - 9}, {35, 35, 12}},
                               &random);
            free(terrain);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_is_exact_and_saturates),
        cmocka_unit_test(grids_points_and_bounds_agree_with_the_plain_interpreter),
        cmocka_unit_test(so_does_a_program_with_many_values_at_once),
        cmocka_unit_test(masked_strates_keep_their_bounds_however_a_box_is_split),
        cmocka_unit_test(densities_far_from_a_surface_do_not_depend_on_the_box),
        cmocka_unit_test(modifiers_bear_any_height),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
