/* Expressions as people write them: what they mean, what they make, and what a fault says. */
#include "tests/support/probe.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/layout/functions.h"
#include "runtime/layout/layout.h"
#include "tests/support/expressions.h"

#define CUSTOM "strates:\n  - archetype: custom\n    "

static char formatted[8192];

#define terrain_of_format(...) \
    ((void)snprintf(formatted, sizeof formatted, __VA_ARGS__), terrain_of_text(formatted, 1))

static double value_at(const char *text, double x, double y, double z)
{
    karst_terrain *terrain = terrain_of_format(CUSTOM "density: \"%s\"", text);
    int64_t value =
        karst_program_at(terrain->plan->strates->programs,
                         (karst_point){(int64_t)(x * KARST_UNIT), (int64_t)(y * KARST_UNIT),
                                       (int64_t)(z * KARST_UNIT)});
    free(terrain);
    return (double)value / KARST_VALUE_ONE;
}

/* All are at the place (3, -4, 12). */
// clang-format off
static const struct { const char *text; double value; } MEANINGS[] = {
    {"1 + 2 * x - -y / 8", 6.5}, {"z / x / 2 - 1 - 1", 0}, {"-(x + 1) * +2", -8}, {"1.5e1 + .5", 15.5},
    {"x / 0", 2e9}, {"y / 0", -2e9}, {"(x - 3) / 0", 0}, {"x * 1e9", 2e9},
    {"(x < 3) + 2 * (x <= 3) + 4 * (x > y) + 8 * (y >= x)", 6}, {"0 < x < 2", 0}, {"0 < x < z", 1},
    {"x > 0 or y > 0 and z < 0", 1}, {"not x > 0", 0},
    {"abs(y)", 4}, {"min(z, x, 5)", 3}, {"max(y, x, 1)", 3}, {"clamp(x) + clamp(z, 0, 5)", 6},
    {"floor(y / 3)", -2}, {"mod(y, 3)", 2}, {"sqrt(z * x) + sqrt(y)", 6}, {"pow(y, 3)", -64},
    {"pow(-y, 2.5)", 32}, {"length(x, y) + length(x, y, z)", 18}, {"sin(10 * x)", 0.5},
    {"cos(20 * z)", -0.5}, {"mix(10, 20, x / 4) + mix(1, 2, z)", 19.5},
    {"smoothstep(4, 0, x)", 0.15625}, {"ease(x / 4, 1, 1)", 0.75},
    {"curve(x, 0, 1, 3, 7, 9, 2) + curve(z, 0, 1, 3, 7) + curve(y, 0, 1, 3, 7)", 15},
    {"curve(x, -6, -12, 0, 0, 6, 12, 9, 18)", 6}, {"terrace(z, 10)", 10},
    {"smooth_min(x, 3, 8)", 1}, {"smooth_max(x, z, 8)", 12},
    {"sphere(10)", 3}, {"box(2, 2, 16) + box(20, 20, 40, round=2)", 5.385165 - 6},
    {"cylinder(2, 16)", 5}, {"cone(5, 40, 5) + cone(30, 40)", 0.8 * -10 + 0.6 * 12},
    {"capsule(1, 10)", 11.649111}, {"torus(10, 1)", 12}, {"segment(0, 0, 0, 0, 0, 99)", 5},
    {"union(x, y) + subtract(y, -z) + intersect(x, y)", 11},
    {"at(x - y, y=z)", -9}, {"warp(x * z, 1, dz=y)", 32},
    {"place(length(x, y, z), 3, -4, 2, 10, 20, 30)", 10}, {"place(x, yaw=90)", -4},
    {"place(x, pitch=90)", -12}, {"place(y, roll=90)", 12},
    {"noise2(9, x=y) - at(noise2(9), y) + noise3(9, z=1) - at(noise3(9), z=1)", 0},
    {"ridged2(9) / noise2(9, ridged=1) + ridged3(9) / noise3(9, ridged=1)", 5},
    {"pow(cells3(9), 2) - cells3_squared(9) + (0 < cells2(9) <= 1)", 1},
    {"erode(7, 100, sharpen=1) + gullies(0, 0, 100)", 7},
};
// clang-format on

static void every_function_means_what_the_reference_says(void **state)
{
    (void)state;
    for (int32_t i = 0; i < KARST_COUNT_OF(MEANINGS); i++) {
        double value = value_at(MEANINGS[i].text, 3, -4, 12);
        if (fabs(value - MEANINGS[i].value) > 0.001)
            fail_msg("%s is %f, not %f", MEANINGS[i].text, value, MEANINGS[i].value);
    }
    for (size_t i = 0; karst_function_at(i); i++) {
        char call[64];
        /* A function that reads a file has a test program of its own. */
        bool is_tried = strncmp(karst_function_at(i)->parameters, "file,", 5) == 0;
        (void)snprintf(call, sizeof call, "%s(", karst_function_at(i)->name);
        for (int32_t k = 0; k < KARST_COUNT_OF(MEANINGS); k++)
            is_tried |= strstr(MEANINGS[k].text, call) != NULL;
        if (!is_tried)
            fail_msg("nothing tries %s)", call);
    }
    assert_true(value_at("x + z - 1073741000", 1073741003.25, 0, 0.5) == 3.75);
    assert_true(value_at("length(x, y) - 1e9", 6e8, 8e8, 0) == 0);
}

/* ---- What they make ---- */

static void a_steep_height_gives_a_distance_also_at_the_worlds_edge(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text(CUSTOM "height: 2.4 * (x - 1073741000) + 10", 1);
    for (int32_t z = 2; z <= 18; z++)
        assert_true(abs(density_at(terrain->plan, 1073741000, 5, z) - (z - 10) * 256 * 5 / 13) <=
                    2);
    free(terrain);
}

static void a_mask_blends_a_built_in_ground_and_leaves_the_rest_as_it_was(void **state)
{
    (void)state;
#define LAND "strates: [{archetype: surface, landing: 0, beach: 0, detail: 0%s}]"
    karst_terrain *plain = terrain_of_format(LAND, "");
    karst_terrain *raised = terrain_of_format(
        LAND,
        ", modifiers: [{modifier: reshape_ground, height: 400, mask: smoothstep(600, 100, x)},"
        "{modifier: erosion, mask: 0 > x > -50}, {modifier: cliff, mask: y > 99}]");
    assert_int_equal(density_at(raised->plan, 50, 0, 401), KARST_UNIT);
    assert_true(density_at(raised->plan, 350, 0, 150) < 0 &&
                density_at(raised->plan, 350, 0, 350) > 0);
    for (int32_t z = -60; z < 160; z++)
        assert_int_equal(density_at(raised->plan, 610, 0, z), density_at(plain->plan, 610, 0, z));
    free(plain);
    free(raised);
}

static void materials_go_by_height_depth_slope_and_biome(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text(
        CUSTOM "height: max(x, 0) * 2 + 0.5\n"
               "    biomes: [{name: dunes, mask: y > 50, cover: sand, lift: 8}, {name: heath}]\n"
               "    modifiers:\n"
               "      - {modifier: paint, material: slate, mask: 60 < slope < 67 and depth < 2}\n"
               "      - {modifier: paint, material: coal, mask: 20 < depth < 30}\n"
               "      - {modifier: paint, material: snow, mask: z > 100 and depth < 1}\n"
               "      - {modifier: ore, material: gold, spacing: 12, radius: 8, mask: z < -90}",
        1);
    static const struct {
        int32_t x, y, z;
        const char *material;
    } samples[] = {{-9, 0, 0, "grass"},  {-9, 60, 8, "sand"},  {20, 0, 40, "slate"},
                   {-9, 0, -25, "coal"}, {-9, 0, -35, "rock"}, {60, 0, 120, "snow"},
                   {60, 0, 100, "rock"}};
    for (int32_t i = 0; i < KARST_COUNT_OF(samples); i++)
        assert_string_equal(material_at(terrain->plan, samples[i].x, samples[i].y, samples[i].z),
                            samples[i].material);
    int32_t gold[2] = {0, 0};
    for (int32_t i = 0; i < 80; i++)
        gold[i % 2] += strcmp(material_at(terrain->plan, -i, 0, i % 2 ? -91 : -90), "gold") == 0;
    assert_true(gold[0] == 0 && gold[1] > 0);
    free(terrain);
}

static void paint_covers_the_rock_that_a_modifier_adds(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text(
        CUSTOM
        "height: clamp(2 * y, 0, 160)\n"
        "    modifiers: [{modifier: overhang, density: 1}, {modifier: paint, material: gold}]",
        1);
    int32_t jutting = 0;
    for (int32_t x = -200; x < 200; x += 4) {
        if (density_at(terrain->plan, x, 30, 64) >= 0)
            continue;
        assert_string_equal(material_at(terrain->plan, x, 30, 64), "gold");
        jutting++;
    }
    assert_true(jutting > 0);
    free(terrain);
}

static void count_by_side(void *counts, int32_t strate, const karst_feature *feature)
{
    (void)strate;
    ((int32_t *)counts)[feature->center.x > 0] += strstr("cave chasm", feature->kind) != NULL;
}

static void masked_features_are_there_whole_or_not_at_all(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text(
        CUSTOM "height: 200 * noise2(300)\n"
               "    modifiers: [{modifier: caves, mask: x > 0}, {modifier: chasm, mask: x > 0}]",
        1);
    int32_t counts[2] = {0, 0};
    assert_int_equal(karst_describe(terrain->plan,
                                    &(karst_region){{-900, -900, -99}, {900, 900, 99}},
                                    &(karst_observer){counts, count_by_side}),
                     KARST_OK);
    assert_true(counts[0] == 0 && counts[1] > 10);
    free(terrain);
    for (int32_t i = 0; karst_archetype_schema(i); i++) {
        const karst_schema *modifier;
        for (int32_t k = 0; (modifier = karst_modifier_schema(karst_archetype_schema(i), k)); k++)
            assert_string_equal(modifier->params[modifier->param_count - 1].name, "mask");
    }
}

/* ---- Spelling ---- */

static void expect_same_terrain(karst_terrain *a, karst_terrain *b)
{
    assert_memory_equal(a->id, b->id, KARST_HASH_SIZE);
    free(a);
    free(b);
}

static void names_order_and_spelling_do_not_change_the_terrain_id(void **state)
{
    (void)state;
    expect_same_terrain(
        terrain_of_text(CUSTOM "height: 30 * noise2(64, 2)\n    density: max(density, -sphere(9))",
                        1),
        terrain_of_text(
            "strates: [{density: max(density,-ball), archetype: custom, height: hills}]\n"
            "fields:\n  hills: >-\n    (60 / 2) * noise2(octaves=2,\n"
            "      wavelength=size, gain=0.5) + 0\n"
            "  unused: x\n  size: 8 * 8\n  ball: place(sphere(radius=9))",
            1));
}

static void a_shown_layout_compiles_to_the_same_recipe(void **state)
{
    (void)state;
    uint64_t random = 5;
    for (int32_t round = 0; round < test_rounds(150); round++) {
        karst_terrain *terrain = terrain_of_format(
            CUSTOM "thickness: 99\n    landing: 14\n    height: noise2(9.1, gain=0.123456)\n"
                   "    modifiers: [{modifier: reshape, density: \"%s\"}]",
            random_expression(&random, "xyz", 1 + round % 3).text);
        karst_buffer shown = {0};
        assert_int_equal(karst_layout_show(terrain->recipe, terrain->recipe_size, round % 2, &shown,
                                           &(karst_problem){0}),
                         KARST_OK);
        assert_true(karst_buffer_append(&shown, "", 1));
        expect_same_terrain(terrain, terrain_of_text((const char *)shown.bytes, 1));
        karst_buffer_free(&shown);
    }
}

/* ---- Faults ---- */

static void a_fault_names_its_place_and_its_cause(void **state)
{
    (void)state;
    // clang-format off
    static const char *const faults[][2] = {
        {CUSTOM "height: 3 * nois2(9)", "f:3:17: there is no function 'nois2'; did you mean 'noise2'?"},
        {CUSTOM "height: noise2(wavelenght=9)", "f:3:20: noise2() has no argument 'wavelenght'; did you mean 'wavelength'?"},
        {CUSTOM "height: noise2(9, octaves=11)", "f:3:31: 'octaves' of noise2() must be a whole number from 1 to 10"},
        {CUSTOM "height: 1 + ridged2(x)", "f:3:17: 'wavelength' of ridged2() must be a number of voxels"},
        {CUSTOM "height: noise2()", "f:3:13: noise2() needs 'wavelength'"},
        {CUSTOM "height: abs(1, 2)", "f:3:20: abs() takes at most 1 argument"},
        {CUSTOM "height: at(x, 1, x=2)", "at() has 'x' twice"},
        {CUSTOM "height: >-  # x + (\n      x +\n        (y ^ 2)", "f:5:12: expected an operator or ')', not '^'; write powers with pow()"},
        {CUSTOM "height: &a \"\\nnoise2(9) +\\n  nope\"", "f:3:34: there is no field 'nope'"},
        {CUSTOM "height: (x + 1", "f:3:19: the expression ends where it needs an operator or ')'"},
        {CUSTOM "height: 2x", "f:3:13: '2x' is no number"},
        {CUSTOM "height: x \xe2\x88\x92 1", "f:3:15: expected an operator, not '\xe2\x88\x92'; type a plain '-'"},
        {CUSTOM "height: x * 1e-7", "would be rounded to 0"},
        {CUSTOM "height: 3e9", "at most 2000000000"},
        {CUSTOM "height: [1]", "'height' must be an expression, not a list"},
        {CUSTOM "height: sphere(9)", "f:3:13: this 'height' must be an expression of x, y, but depends on 'z'"},
        {CUSTOM "height: curve(x, 1, 0, 0, 1)", "curve() needs its points in the order"},
        {CUSTOM "density: warp(density, 1)", "warp() needs its value at other places"},
        {CUSTOM "height: lerp(0, 1, x)", "did you mean 'mix'?"},
        {CUSTOM "biomes: [{name: a, mask: x}]", "f:3:5: add a biome without a 'mask'"},
        {"fields: {coast: 1}\n" CUSTOM "height: cost", "did you mean 'coast'?"},
        {"fields: {c: noise3(9), a: noise3(40), b: a * 2}\n" CUSTOM "height: b + 3", "depends on 'z' through the field 'a'"},
        {"strates: [{archetype: surface, height: 20 * noise2(100)}]", "for an expression use 'archetype: custom'"},
        {CUSTOM "fields: {a: 3}", "no key 'fields'; it belongs at the top"},
        {"fields:\n  a: b + 1\n  b: 2 * a\n" CUSTOM, "f:3:10: the field 'a' depends on itself"},
        {"fields: {sea-level: 1}\n" CUSTOM, "f:1:10: a field cannot be called 'sea-level'"},
        {"strates: [{archetype: custom, height: min(x,  y, zz)}]", "f:1:50: there is no field 'zz'"},
    };
    // clang-format on
    for (int32_t i = 0; i < KARST_COUNT_OF(faults); i++) {
        const char *text = faults[i][0];
        expect_layout_fault(text, strlen(text), faults[i][1]);
        char wide[512] = "\xff\xfe";
        size_t size = 2;
        for (; *text > 0; text++, size += 2) {
            wide[size] = (char)(*text == '\n' ? '\r' : *text);
            if (*text == '\n')
                wide[size += 2] = '\n';
        }
        if (!*text)
            expect_layout_fault(wide, size, faults[i][1]);
    }
}

/* Each field is `head`, the field before, `middle`, a number of its own and `tail`. */
static void expect_limit(const char *head, const char *middle, const char *tail, int32_t count,
                         const char *message)
{
    karst_buffer text = {0};
    char line[256];
    (void)snprintf(line, sizeof line, CUSTOM "density: f%d\nfields:\n  f0: noise2(99)\n", count);
    for (int32_t i = 1; karst_buffer_append(&text, line, strlen(line)) && i <= count; i++)
        (void)snprintf(line, sizeof line, "  f%d: %sf%d%s%d%s\n", i, head, i - 1, middle, i + 7,
                       tail);
    expect_layout_fault(text.bytes, text.size, message);
    karst_buffer_free(&text);
}

static void expressions_past_a_limit_are_refused(void **state)
{
    (void)state;
    expect_limit("", " + ", "", 600, "more than 1024 steps");
    expect_limit("", " + noise3(", ", 6, x=y)", 20, "more than 200000");
    expect_limit("erode(", ", ", ")", 40, "more than 16384 parts");
    expect_limit("", " + 0 * place(f0, ", ", yaw=9)", 4000, "16384 parts");
    char deep[4096] = CUSTOM "height: ";
    memset(deep + strlen(deep), '(', 3000);
    expect_layout_fault(deep, strlen(deep), "nested more than 64 deep");
}

/* The noises before them take all the grids that a run may have. */
static void late_noises_are_charged_as_they_run(void **state)
{
    (void)state;
    char text[2048] = CUSTOM "density: 0";
    for (int32_t i = 0; i < KARST_LATTICE_STEPS_MAX + 8; i++)
        (void)snprintf(text + strlen(text), sizeof text - strlen(text), " + noise3(%d, %s)",
                       2000 + i, i < KARST_LATTICE_STEPS_MAX ? "z=1" : "octaves=10");
    expect_layout_fault(text, strlen(text), "more than 200000");
}

static void a_ground_is_charged_for_the_modifiers_that_repeat_it(void **state)
{
    (void)state;
    static const char *const places[] = {
        "height: h\n    modifiers: [%s]",
        "modifiers: [%s]\n    biomes: [{name: a, mask: h}, {name: b}]",
        "modifiers: [{modifier: reshape_ground, height: h}, %s]"};
    static const char *const modifiers[] = {
        "{modifier: erosion}, {modifier: caves}",
        "&e {modifier: erosion}, *e, *e, *e, &o {modifier: overhang}, *o, *o, *o"};
    for (int32_t i = 0; i < 2 * KARST_COUNT_OF(places); i++) {
        const char *place = places[i / 2], *gap = strchr(place, '%');
        (void)snprintf(formatted, sizeof formatted,
                       "fields: {h: 'erode(erode(99 * noise2(900, 9), 300), 99)'}\n" CUSTOM
                       "%.*s%s%s",
                       (int)(gap - place), place, modifiers[i % 2], gap + 2);
        if (i % 2)
            expect_layout_fault(formatted, strlen(formatted),
                                "the expressions of this strate's ground");
        else
            free(terrain_of_text(formatted, 1));
    }
}

static void the_core_refuses_code_that_no_layout_gives(void **state)
{
    (void)state;
    static const char *const changes[][2] = {{"a=1 b=2", "a=1 b=3"},
                                             {"step y", "step z"},
                                             {"height=1\n", "height=2\n"},
                                             {"step result", "step ground"}};
    karst_terrain *terrain = terrain_of_text(CUSTOM "height: x + y", 1);
    assert_int_equal(karst_plan_recipe_version(terrain->plan), 2);
    for (int32_t i = 0; i < KARST_COUNT_OF(changes); i++) {
        char recipe[1024] = "";
        memcpy(recipe, terrain->recipe, terrain->recipe_size);
        memcpy(strstr(recipe, changes[i][0]), changes[i][1], strlen(changes[i][1]));
        assert_int_equal(karst_plan_size(recipe, terrain->recipe_size), 0);
    }
    free(terrain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_function_means_what_the_reference_says),
        cmocka_unit_test(a_steep_height_gives_a_distance_also_at_the_worlds_edge),
        cmocka_unit_test(a_mask_blends_a_built_in_ground_and_leaves_the_rest_as_it_was),
        cmocka_unit_test(materials_go_by_height_depth_slope_and_biome),
        cmocka_unit_test(paint_covers_the_rock_that_a_modifier_adds),
        cmocka_unit_test(masked_features_are_there_whole_or_not_at_all),
        cmocka_unit_test(names_order_and_spelling_do_not_change_the_terrain_id),
        cmocka_unit_test(a_shown_layout_compiles_to_the_same_recipe),
        cmocka_unit_test(a_fault_names_its_place_and_its_cause),
        cmocka_unit_test(expressions_past_a_limit_are_refused),
        cmocka_unit_test(late_noises_are_charged_as_they_run),
        cmocka_unit_test(a_ground_is_charged_for_the_modifiers_that_repeat_it),
        cmocka_unit_test(the_core_refuses_code_that_no_layout_gives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
