/* Props stand on the mesh, obey their filters, and do not depend on the region asked for. */
#include "tests/support/probe.h"

#include <stdlib.h>
#include <string.h>

enum {
    PROPS_MAX = 4096
};

static const char LAYOUT[] =
    "strates:\n"
    "- archetype: noise\n"
    "  wavelength: 32\n"
    "  cover: moss\n"
    "  biome_size: 128\n"
    "  biomes: [{name: a, moisture: 0}, {name: b, moisture: 1, cover: sand}]\n"
    "  props:\n"
    "  - {name: fern, spacing: 8, max_slope: 30, material: moss, min_scale: 2, max_scale: 3}\n"
    "  - {name: cactus, spacing: 8, min_slope: 10, max_slope: 30, biome: b}\n"
    "  - {name: vine, on: ceiling, spacing: 16}\n"
    "  - {name: shelf, on: wall, spacing: 24}\n";

static const karst_region REGION = {{-200, 1000, -40}, {200, 1060, 30}};

static karst_prop props[PROPS_MAX];

static uint32_t find_props(const karst_plan *plan, karst_region region, karst_prop *found)
{
    uint32_t count = 0;
    assert_int_equal(karst_props(plan, best_scratch(), &region, found, PROPS_MAX, &count),
                     KARST_OK);
    assert_true(count <= PROPS_MAX);
    return count;
}

/* It returns the material of the mesh's vertex at the prop. */
static const char *expect_on_mesh(const karst_plan *plan, const karst_prop *prop)
{
    karst_point at = prop->position;
    karst_tile_key key = {0, (int32_t)(at.x >> 13), (int32_t)(at.y >> 13), (int32_t)(at.z >> 13)};
    const uint16_t place[3] = {at.x & 8191, at.y & 8191, at.z & 8191};
    karst_scratch *scratch = best_scratch();
    karst_packed packed;
    karst_mesh mesh;
    karst_tile_pack(plan, scratch, key, 0, &packed);
    karst_tile_mesh(scratch, packed.bytes, packed.size, 0, &mesh);
    size_t v = 0;
    while (v < mesh.vertex_count && memcmp(&mesh.positions[3 * v], place, sizeof place) != 0)
        v++;
    assert_true(v < mesh.vertex_count);
    return karst_plan_material(plan, mesh.materials[v])->name;
}

static void props_stand_on_the_mesh_and_obey_their_filters(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text(LAYOUT, 1);
    uint32_t count = find_props(terrain->plan, REGION, props);
    int32_t seen[128] = {0};
    for (const karst_prop *prop = props; prop < props + count; prop++) {
        const char *material = expect_on_mesh(terrain->plan, prop);
        double slope = acos(prop->normal[2] / 32768.0) * 57.29578;
        seen[(uint8_t)prop->kind[0]]++;
        if (strcmp(prop->kind, "fern") == 0) {
            assert_true(slope < 30.1 && strcmp(material, "moss") == 0);
            assert_in_range(prop->scale, 2 << 16, 3 << 16);
        } else if (strcmp(prop->kind, "cactus") == 0) {
            assert_true(slope > 9.9 && slope < 30.1 && strcmp(material, "moss") != 0);
        } else {
            assert_true(strcmp(prop->kind, "vine") == 0 ? slope > 144.9 : fabs(slope - 90) < 30.1);
        }
    }
    assert_true(seen['f'] > 5 && seen['c'] > 5 && seen['v'] > 5 && seen['s'] > 5);
    free(terrain);
}

static int compare_ids(const void *a, const void *b)
{
    uint64_t ids[2] = {((const karst_prop *)a)->id, ((const karst_prop *)b)->id};
    return (ids[0] > ids[1]) - (ids[0] < ids[1]);
}

static void any_split_of_a_region_gives_the_same_props_once(void **state)
{
    (void)state;
    static karst_prop parts[2 * PROPS_MAX];
    karst_terrain *terrain = terrain_of_text(LAYOUT, 2);
    uint32_t count = find_props(terrain->plan, REGION, props);
    qsort(props, count, sizeof *props, compare_ids);
    for (uint32_t i = 1; i < count; i++)
        assert_int_not_equal(props[i].id, props[i - 1].id);
    uint64_t random = 1;
    for (int32_t round = 0; round < test_rounds(6); round++) {
        int axis = round % 3;
        karst_region halves[2] = {REGION, REGION};
        halves[0].high[axis] = random_between(&random, REGION.low[axis], REGION.high[axis] - 1);
        halves[1].low[axis] = halves[0].high[axis] + 1;
        uint32_t first = find_props(terrain->plan, halves[0], parts);
        assert_int_equal(first + find_props(terrain->plan, halves[1], parts + first), count);
        qsort(parts, count, sizeof *parts, compare_ids);
        assert_memory_equal(parts, props, count * sizeof *props);
    }
    free(terrain);
}

static void water_parts_wet_props_from_dry_ones(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text("strates: [{archetype: surface, water: 0.52, props: "
                                             "[{name: kelp, water: wet}, {name: oak}]}]",
                                             1);
    uint32_t count = find_props(terrain->plan, (karst_region){{0, 0, -64}, {600, 200, 63}}, props);
    uint32_t wet = 0;
    for (const karst_prop *prop = props; prop < props + count; prop++) {
        bool under = prop->position.z < karst_plan_strate(terrain->plan, 0)->water;
        assert_string_equal(prop->kind, under ? "kelp" : "oak");
        wet += under;
    }
    assert_true(wet > 5 && count - wet > 5);
    free(terrain);
}

static void limits_are_refused_and_a_short_buffer_still_counts(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text(LAYOUT, 1);
    const karst_plan *plan = terrain->plan;
    uint32_t count = 0;
    assert_int_equal(karst_props(plan, best_scratch(), &REGION, NULL, 0, &count), KARST_OK);
    assert_int_equal(count, find_props(plan, REGION, props));
    assert_int_equal(karst_props(plan, best_scratch(), &(karst_region){{0, 0, 0}, {512, 511, 511}},
                                 NULL, 0, &count),
                     KARST_ERR_TOO_LARGE);
    assert_int_equal(
        karst_props(plan, best_scratch(), &(karst_region){{1, 0, 0}, {0, 0, 0}}, NULL, 0, &count),
        KARST_ERR_OUT_OF_RANGE);
    assert_true(find_props(plan,
                           (karst_region){{KARST_WORLD_EDGE - 99, -KARST_WORLD_EDGE, 0},
                                          {KARST_WORLD_EDGE, 99 - KARST_WORLD_EDGE, 64}},
                           props) > 0);
    free(terrain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(props_stand_on_the_mesh_and_obey_their_filters),
        cmocka_unit_test(any_split_of_a_region_gives_the_same_props_once),
        cmocka_unit_test(water_parts_wet_props_from_dry_ones),
        cmocka_unit_test(limits_are_refused_and_a_short_buffer_still_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
