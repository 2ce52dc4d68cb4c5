/* These tests check stamps that are meshes, come from lists, or stand on the ground. */
#include "tests/support/models.h"

#include <stdlib.h>

#include "core/ops/ground.h"

#define HILLS                                                             \
    "\ntop: 600\nstrates: [{archetype: surface, height: 1200, splines: [" \
    "{kind: road, points: [[-7300, -200], [-6700, 200]], width: 40}]}]"
#define AIR "\nendless: true\nstrates: [{archetype: custom, height: -90000}]"

/* The torus is 24 voxels around with a tube of 8. The noise is a valid asset of random distances,
 * at an odd address. */
static karst_buffer torus, noise;

static int make_meshes(void **state)
{
    (void)state;
    karst_buffer corners = {0};
    add_torus(&corners, 6, 2, 96);
    torus = mesh_asset_of(glb_of_corners(&corners, NULL), 64);
    karst_buffer_free(&corners);
    const karst_mesh_grid grid = {2 * KARST_MESH_VOXEL, {-9, -3, 2}, {23, 9, 14}};
    noise.size = karst_mesh_asset_size(&grid);
    noise.bytes = malloc(noise.size + 1);
    noise.bytes++;
    uint64_t random = 1;
    for (size_t i = 0; i < noise.size; i++)
        noise.bytes[i] = (uint8_t)(random_bits(&random) >> 9 & (i % 202 == 1 ? 255 : 127));
    karst_mesh_finish(&grid, noise.bytes);
    return karst_asset_check(noise.bytes, noise.size) != KARST_ASSET_MESH;
}

static int free_meshes(void **state)
{
    (void)state;
    karst_buffer_free(&torus);
    free(noise.bytes - 1);
    return 0;
}

/* It frees the layout. */
static karst_terrain *terrain_of(karst_buffer *layout, const karst_buffer *mesh,
                                 const karst_buffer *list)
{
    karst_problem problem;
    karst_terrain *terrain = terrain_with((const char *)layout->bytes, mesh, list, &problem);
    if (!terrain)
        fail_msg("%s", problem.message);
    karst_buffer_free(layout);
    return terrain;
}

static double sample_at(const karst_plan *plan, int32_t lod, const int32_t at[3])
{
    int16_t density;
    karst_field_sample(plan, best_scratch(), &(karst_box){lod, {at[0], at[1], at[2]}, {1, 1, 1}},
                       &density, NULL);
    return density / 256.0;
}

static void a_mesh_gives_true_distances_at_any_scale_and_lod(void **state)
{
    (void)state;
    static const struct {
        double scale;
        int32_t lod;
        double tolerance; /* It is in cells. The torus's own facets are 0.02 voxels deep. */
    } cases[] = {{1, 0, 0.1}, {0.1, 0, 0.1}, {5, 0, 0.3}, {1, 2, 0.1}, {1, 5, 0.1}, {40, 7, 0.1}};
    uint64_t random = 1;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        karst_buffer layout = {0};
        add_text(&layout, "stamps: [{op: fill, mesh: m, yaw: 33, x: 3, scale: %g}]" AIR,
                 cases[i].scale);
        karst_terrain *terrain = terrain_of(&layout, &torus, NULL);
        double cell = 1 << cases[i].lod, size = cases[i].scale / cell;
        int32_t wide = (int32_t)(32 * size) + 5, high = (int32_t)(8 * size) + 5;
        for (int round = 0; round < 3000; round++) {
            int32_t at[] = {random_between(&random, -wide, wide),
                            random_between(&random, -wide, wide),
                            random_between(&random, -high, high)};
            double truth = hypot(hypot(at[0] - 3 / cell, at[1]) - 24 * size, at[2]) - 8 * size;
            assert_near(sample_at(terrain->plan, cases[i].lod, at), fmax(fmin(truth, 4), -4),
                        cases[i].tolerance * fmax(fabs(truth), 1));
        }
        free(terrain);
    }
}

static void a_model_is_in_metres_with_y_up_and_overlapping_parts_are_one_solid(void **state)
{
    (void)state;
    karst_buffer corners = {0}, layout = {0};
    add_box(&corners, (float[]){0, 0, 0}, (float[]){4, 2, 3});
    add_box(&corners, (float[]){3, 0, 0}, (float[]){6, 2, 3});
    karst_buffer mesh = mesh_asset_of(glb_of_corners(&corners, NULL), 48);
    add_text(&layout, "stamps: [{op: fill, mesh: m, x: 100, yaw: 90, material: gold}]" AIR);
    karst_terrain *terrain = terrain_of(&layout, &mesh, NULL);
    static const int32_t places[][4] = {{106, 12, 7, -1}, {106, 16, 5, -3}, {106, 26, 4, 2},
                                        {114, 9, 4, 2},   {97, 9, 4, 3},    {106, 9, -1, 1}};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        assert_near(sample_at(terrain->plan, 0, places[i]), places[i][3], 0.05);
    assert_string_equal(material_at(terrain->plan, 106, 12, 7), "gold");
    free(terrain);
    karst_buffer_free(&mesh);
    karst_buffer_free(&corners);
}

/* The keys of a stamp, but for its place, yaw and scale. */
static karst_buffer random_keys(uint64_t *random, bool *on_ground)
{
    static const char *const ops[] = {"dig", "fill", "fill", "paint"};
    static const char *const shapes[] = {"mesh: m",
                                         "mesh: m",
                                         "shape: box, length: 40",
                                         "shape: cylinder",
                                         "shape: capsule, length: 40",
                                         "shape: sphere"};
    karst_buffer keys = {0};
    *on_ground = random_between(random, 0, 2);
    add_text(&keys, "op: %s, %s, material: gold, on_ground: %s, ", ops[random_bits(random) % 4],
             shapes[random_between(random, 0, 5)], *on_ground ? "true" : "false");
    add_text(&keys, "blend: %d", random_between(random, 0, 4));
    return keys;
}

static karst_buffer random_list(uint64_t *random, int32_t count, int32_t spread)
{
    karst_buffer table = {0};
    add_text(&table, "x,y,z,yaw,scale\n");
    for (int32_t i = 0; i < count; i++) {
        for (int axis = 0; axis < 3; axis++)
            add_text(&table, "%f,", random_real(random, -spread, spread) / (axis < 2 ? 1 : 8));
        add_text(&table, "%d,", random_between(random, -180, 180));
        add_text(&table, "%f\n", exp2(random_real(random, -4, 1)));
    }
    karst_buffer list = list_asset_of((const char *)table.bytes);
    karst_buffer_free(&table);
    return list;
}

static karst_point on_the_ground(const karst_plan *plan, karst_point place)
{
    int64_t rise = place.z;
    karst_ground_measure(karst_ground_of(plan->strates), NULL, &place, 1);
    return karst_raised(place, rise);
}

static karst_tile_key tile_at(karst_point place, int32_t lod)
{
    return (karst_tile_key){lod, (int32_t)(place.x >> (13 + lod)), (int32_t)(place.y >> (13 + lod)),
                            (int32_t)(place.z >> (13 + lod))};
}

static void a_list_is_its_stamps_written_out_and_proofs_and_boxes_change_nothing(void **state)
{
    (void)state;
    uint64_t random = 2;
    int32_t changed = 0, rounds = test_rounds(60);
    karst_terrain *bare = terrain_of_text(HILLS, 1);
    for (int32_t round = 0; round < rounds; round++) {
        bool on_ground;
        karst_buffer keys = random_keys(&random, &on_ground), listed = {0}, written = {0};
        int32_t scale = 1 << random_between(&random, 0, 4);
        int32_t count = random_between(&random, 1, 64);
        karst_buffer list = random_list(&random, count, 80 * scale);
        karst_copy_list copies = karst_copy_list_open(list.bytes + KARST_ASSET_HEAD_SIZE);
        add_text(&listed, "stamps: [{%s, list: l, x: -7000, z: 2, yaw: 10, scale: %d}]" HILLS,
                 keys.bytes, scale);
        add_text(&written, "stamps:");
        for (int32_t i = 0; i < count; i++) {
            karst_copy copy = karst_copy_at(&copies, i);
            add_text(&written, "\n- {%s, x: %f, y: %f, z: %f, yaw: %d, scale: %.8f}", keys.bytes,
                     copy.place[0] / 256.0 - 7000, copy.place[1] / 256.0, copy.place[2] / 256.0 + 2,
                     copy.yaw / 65536 + 10, copy.scale / 65536.0 * scale);
        }
        add_text(&written, HILLS);
        const karst_buffer *mesh = round % 2 ? &torus : &noise;
        karst_terrain *one = terrain_of(&listed, mesh, &list);
        karst_terrain *other = terrain_of(&written, mesh, NULL);
        for (int i = 0; i < 6; i++) {
            karst_copy copy = karst_copy_at(&copies, random_between(&random, 0, count - 1));
            karst_point place = {copy.place[0] - KARST_LENGTH(7000), copy.place[1], copy.place[2]};
            place = on_ground ? on_the_ground(bare->plan, place) : place;
            karst_tile_key key = tile_at(random_place(&random, place, 8 * scale),
                                         random_between(&random, 0, i ? 3 : KARST_LOD_MAX));
            uint64_t sum = tile_sum(one->plan, key, 0);
            assert_int_equal(tile_sum(one->plan, key, KARST_NO_PROOFS), sum);
            assert_int_equal(tile_sum(other->plan, key, 0), sum);
            changed += tile_sum(bare->plan, key, 0) != sum;
            karst_box box = karst_box_of_tile(key, 1);
            expect_parts_agree(one->plan, &box, &random);
        }
        free(one);
        free(other);
        karst_buffer_free(&keys);
        karst_buffer_free(&list);
    }
    assert_true(changed > 2 * rounds);
    free(bare);
}

static void z_counts_from_the_first_ground(void **state)
{
    (void)state;
    karst_terrain *terrain =
        terrain_of_text("stamps: [{op: fill, x: 500, y: 40, z: 30, radius: 3, on_ground: true}]\n"
                        "top: 200\nstrates: [{archetype: noise, height: 100},\n"
                        "  {archetype: custom, height: x / 10 - y}, {archetype: surface}]",
                        1);
    assert_near(density_at(terrain->plan, 500, 40, 40), -3 * KARST_UNIT, 4);
    free(terrain);
}

static void the_hole_of_a_mesh_is_proven_empty(void **state)
{
    (void)state;
    karst_buffer layout = {0};
    add_text(&layout, "stamps: [{op: fill, mesh: m, scale: 8, yaw: 45}]" AIR);
    karst_terrain *terrain = terrain_of(&layout, &torus, NULL);
    karst_box box = karst_box_of_tile((karst_tile_key){0, 0, 0, 0}, 1);
    assert_true(karst_field_bound(terrain->plan, best_scratch(), &box).low > 0);
    free(terrain);
}

static int32_t count_step(void *steps)
{
    ++*(int32_t *)steps;
    return 0;
}

static int32_t steps_of_tile(const karst_plan *plan, karst_tile_key key)
{
    int32_t steps = 0;
    karst_scratch *scratch = best_scratch();
    karst_scratch_set_stop(scratch, count_step, &steps);
    assert_int_equal(karst_tile_pack(plan, scratch, key, 0, &(karst_packed){0}), KARST_OK);
    karst_scratch_set_stop(scratch, NULL, NULL);
    return steps;
}

/* Each copy that is drawn asks the scratch whether to stop, which lets this count them. */
static void a_tile_pays_only_for_the_copies_that_show_in_it(void **state)
{
    (void)state;
    uint64_t random = 3;
    karst_buffer layout = {0}, list = random_list(&random, KARST_COPIES_MAX, 1000);
    add_text(&layout, "stamps: [{op: fill, radius: 4, list: l, on_ground: true}]" HILLS);
    karst_terrain *terrain = terrain_of(&layout, NULL, &list), *bare = terrain_of_text(HILLS, 1);
    const karst_tile_key untouched[] = {{0, 40, 0, 0}, {0, 3, 3, 17}, {5, 0, 0, 0}, {10, 0, 0, 0}};
    for (size_t i = 0; i < sizeof untouched / sizeof *untouched; i++)
        assert_int_equal(steps_of_tile(terrain->plan, untouched[i]),
                         steps_of_tile(bare->plan, untouched[i]));
    karst_point place = on_the_ground(bare->plan, (karst_point){0, 0, 0});
    assert_in_range(steps_of_tile(terrain->plan, tile_at(place, 0)), 20, 400);
    free(terrain);
    free(bare);
    karst_buffer_free(&list);
}

static void an_empty_list_places_nothing(void **state)
{
    (void)state;
    karst_buffer layout = {0}, list = list_asset_of("x,y\n");
    add_text(&layout, "stamps: [{op: fill, list: l}]" AIR);
    karst_terrain *terrain = terrain_of(&layout, NULL, &list);
    assert_int_equal(density_at(terrain->plan, 0, 0, 0), KARST_BRICK_LIMIT);
    free(terrain);
    karst_buffer_free(&list);
}

static void faults_name_the_stamp(void **state)
{
    (void)state;
    static const char *const layouts[][2] = {
        {"stamps: [{}, {on_ground: true}]\nstrates: [{archetype: maze}]",
         "in stamp 2, 'on_ground' needs a strate of archetype surface or custom"},
        {"stamps: [{mesh: m, scale: 200}]" AIR, "in stamp 1, its box reaches more than 4096"},
        {"stamps: [{list: l, scale: 1000}]" AIR, "in stamp 1, its box reaches more than 4096"}};
    karst_buffer list = list_asset_of("x,y,scale\n0,0,1000\n9,9,0.01\n");
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        karst_problem problem;
        assert_null(terrain_with(layouts[i][0], &torus, &list, &problem));
        assert_non_null(strstr(problem.message, layouts[i][1]));
    }
    karst_buffer_free(&list);
}

static void lists_are_refused_by_what_their_fullest_tile_costs(void **state)
{
    (void)state;
    static const struct {
        const char *stamps;
        int32_t spacing, rise;
        const char *fault;
    } cases[] = {
        {"{list: l, radius: 3}", 9, 0, NULL},
        {"{list: l, mesh: m, scale: 0.2, on_ground: true}", 40, 0, NULL},
        {"{list: l, radius: 3}", 0, 0, "in stamp 1, so many copies meet in one tile"},
        {"{list: l, shape: box, length: 1024}", 9, 0, "in stamp 1, so many"},
        {"{list: l, mesh: m}", 2, 0, "in stamp 1, so many"},
        {"{list: l, radius: 3}", 0, 64, NULL},
        {"{list: l, radius: 3, on_ground: true}", 0, 64, "in stamp 1, so many"},
        {"{list: l, radius: 3}, {list: l, radius: 3}, {list: l, radius: 3}", 6, 0, "in stamp 2"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        karst_buffer text = {0};
        add_text(&text, "x,y,z\n");
        for (int32_t k = 0; k < 20000; k++)
            add_text(&text, "%d,%d,%d\n", k % 100 * cases[i].spacing, k / 100 * cases[i].spacing,
                     k * cases[i].rise);
        karst_buffer_append(&text, "", 1);
        karst_buffer list = list_asset_of((const char *)text.bytes);
        char layout[256];
        (void)snprintf(layout, sizeof layout, "stamps: [%s]\nstrates: [{archetype: surface}]",
                       cases[i].stamps);
        karst_problem problem = {0};
        karst_terrain *terrain = terrain_with(layout, &torus, &list, &problem);
        if (cases[i].fault ? !strstr(problem.message, cases[i].fault) : !terrain)
            fail_msg("case %zu: %s", i, problem.message);
        free(terrain);
        karst_buffer_free(&list);
        karst_buffer_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mesh_gives_true_distances_at_any_scale_and_lod),
        cmocka_unit_test(a_model_is_in_metres_with_y_up_and_overlapping_parts_are_one_solid),
        cmocka_unit_test(a_list_is_its_stamps_written_out_and_proofs_and_boxes_change_nothing),
        cmocka_unit_test(z_counts_from_the_first_ground),
        cmocka_unit_test(the_hole_of_a_mesh_is_proven_empty),
        cmocka_unit_test(a_tile_pays_only_for_the_copies_that_show_in_it),
        cmocka_unit_test(an_empty_list_places_nothing),
        cmocka_unit_test(faults_name_the_stamp),
        cmocka_unit_test(lists_are_refused_by_what_their_fullest_tile_costs),
    };
    return cmocka_run_group_tests(tests, make_meshes, free_meshes);
}
