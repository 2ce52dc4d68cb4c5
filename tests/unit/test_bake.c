/* These tests check what strokes do to the ground. */
#include "tests/support/edits.h"

#include <stdlib.h>

#include "core/brushes/stroke.h"

enum {
    LIMIT = KARST_BRICK_LIMIT,
    SAMPLES = KARST_BRICK_SAMPLES
};

#define FLAT "strates: [{archetype: surface, elevation: 0, detail: 0, water: 0, landing: 0}]"

/* ---- A reference that keeps no bricks, and applies each stroke to a tile's samples ---- */

static void depths_in(const karst_stroke2 *stroke, karst_box box, int16_t *depths)
{
    karst_grid grid = {box, box.size[0] * box.size[1], depths};
    karst_shape shape = karst_brush_shape_of(stroke->shape)->build(stroke);
    karst_grid_fill(KARST_ISA_BASELINE, &grid, -LIMIT);
    karst_carve(&(karst_canvas){best_scratch(), .box = box, .grid = &grid, .margin = LIMIT,
                                .limit = KARST_FAR},
                &shape, 0, 0);
}

static bool holds_point(const karst_stroke2 *stroke, int32_t lod)
{
    static int16_t depths[SAMPLES];
    karst_region region = karst_stroke_region(stroke);
    for (int32_t z = (region.low[2] >> lod) - 1; z <= (region.high[2] >> lod) + 1; z += 35) {
        for (int32_t y = (region.low[1] >> lod) - 1; y <= (region.high[1] >> lod) + 1; y += 35) {
            for (int32_t x = (region.low[0] >> lod) - 1; x <= (region.high[0] >> lod) + 1;
                 x += 35) {
                depths_in(stroke, (karst_box){lod, {x, y, z}, {35, 35, 35}}, depths);
                for (int32_t i = 0; i < SAMPLES; i++)
                    if (depths[i] >= 0)
                        return true;
            }
        }
    }
    return false;
}

typedef struct reference {
    karst_tile_key key;
    int16_t generated[SAMPLES], density[SAMPLES];
    uint8_t coat[SAMPLES];
} reference;

static int32_t after_stroke(const karst_stroke2 *stroke, int32_t lod, int32_t depth,
                            int32_t density, int32_t generated)
{
    int32_t falloff = karst_max(
        karst_min(karst_brush_shape_of(stroke->shape)->depth(stroke), 60 * KARST_UNIT) >> lod, 1);
    int32_t share = karst_fade(karst_clamp(depth, 0, falloff) * KARST_Q15 / falloff);
    int32_t amount = (share * (abs(stroke->strength) >> lod) + KARST_Q15 / 2) / KARST_Q15;
    switch (stroke->op) {
    case KARST_DIG:
        return karst_max(density, depth);
    case KARST_FILL:
        return karst_min(density, -depth);
    case KARST_SCULPT:
        return density + (stroke->strength > 0 ? -amount : amount);
    default:
        return stroke->op == KARST_RESTORE && depth >= 0 ? generated : density;
    }
}

static void apply(reference *to, const karst_stroke2 *stroke)
{
    static int16_t depths[SAMPLES];
    if (!holds_point(stroke, to->key.lod))
        return;
    depths_in(stroke, karst_box_of_tile(to->key, 1), depths);
    for (int32_t i = 0; i < SAMPLES; i++) {
        to->density[i] = (int16_t)karst_clamp(
            after_stroke(stroke, to->key.lod, depths[i], to->density[i], to->generated[i]), -LIMIT,
            LIMIT);
        if (depths[i] >= 0 && stroke->op != KARST_DIG && stroke->op != KARST_SCULPT)
            to->coat[i] = (uint8_t)stroke->material;
    }
}

static void baked_bricks_equal_stroke_by_stroke(void **state)
{
    (void)state;
    static reference expected;
    static int16_t density[SAMPLES];
    static uint8_t materials[SAMPLES];
    uint64_t random = 1;
    for (int32_t round = 0; round < test_rounds(18); round++) {
        karst_terrain *terrain = terrain_of_preset("noise", (uint64_t)round);
        karst_replica *replica = replica_of(terrain);
        int32_t lod = round % 6, far = round % 9 == 8 ? karst_tile_limit(lod) - 8 : 0;
        karst_tile_key key = expected.key =
            (karst_tile_key){lod, far - round % 2, -far, -(round % 3)};
        karst_tile_density(terrain->plan, best_scratch(), key, 0, expected.generated);
        memcpy(expected.density, expected.generated, sizeof density);
        memset(expected.coat, 0, sizeof materials);
        karst_point corner = {key.x * (INT64_C(8192) << lod), key.y * (INT64_C(8192) << lod),
                              key.z * (INT64_C(8192) << lod)};
        for (int32_t i = 0; i < 40; i++) {
            karst_stroke2 stroke = random_stroke(&random, corner, 8 << lod, 10 + lod);
            commit_stroke(replica, stroke, NULL);
            apply(&expected, &stroke);
        }
        const karst_plan *plan = karst_replica_plan(replica);
        karst_tile_density(plan, best_scratch(), key, 0, density);
        karst_tile_materials(plan, best_scratch(), key, 0, materials, NULL);
        assert_memory_equal(density, expected.density, sizeof density);
        for (int32_t i = 0; i < SAMPLES; i++)
            assert_int_equal(materials[i], density[i] >= 0
                                               ? 0
                                               : karst_max(expected.coat[i], KARST_MATERIAL_ROCK));
        karst_replica_free(replica);
        free(terrain);
    }
}

/* Even rounds have strokes of rules 1, and odd ones of rules 2. */
static karst_stroke2 stroke_of_round(int32_t round, uint64_t *random, karst_point around,
                                     int32_t spread, int32_t size)
{
    return round % 2 ? random_stroke2(random, 0, random_place(random, around, spread), size)
                     : random_stroke(random, around, spread, size);
}

static void proofs_and_split_boxes_hold_after_edits(void **state)
{
    (void)state;
    uint64_t random = 2;
    for (int32_t round = 0; round < test_rounds(10); round++) {
        karst_terrain *terrain = terrain_of_layout(random_layout(&random), (uint64_t)round);
        karst_replica *replica = replica_of(terrain);
        const karst_plan *plan = karst_replica_plan(replica);
        karst_point around = {
            0, 0, (int64_t)(round % 3 - 1) * 9984 * KARST_UNIT}; /* Sky and deep rock too. */
        for (int32_t i = 0; i < 6; i++)
            commit_stroke(replica, stroke_of_round(round, &random, around, 20, i ? 8 : 40), NULL);
        for (int32_t i = 0; i < 24; i++) {
            karst_tile_key key = {i / 8, -(i & 1), -(i >> 1 & 1),
                                  (int32_t)(around.z >> (13 + i / 8)) - (i >> 2 & 1)};
            karst_box box = karst_box_of_tile(key, 1);
            assert_int_equal(tile_sum(plan, key, 0), tile_sum(plan, key, KARST_NO_PROOFS));
            expect_parts_agree(plan, &box, &random);
        }
        karst_replica_free(replica);
        free(terrain);
    }
}

/* ---- Volumes and rules ---- */

static void count_voxels(const karst_plan *plan, int64_t sign, int64_t counts[256])
{
    static uint8_t materials[SAMPLES];
    for (int32_t tile = 0; tile < 8; tile++) {
        karst_tile_materials(plan, best_scratch(),
                             (karst_tile_key){0, -(tile & 1), -(tile >> 1 & 1), -(tile >> 2)}, 0,
                             materials, NULL);
        for (int32_t i = 0; i < 32 * 32 * 32; i++)
            counts[materials[1 + i % 32 + 35 * (1 + i / 32 % 32) + 1225 * (1 + i / 1024)]] += sign;
    }
}

static void yields_add_up_to_the_change_in_the_ground(void **state)
{
    (void)state;
    uint64_t random = 3;
    int64_t moved = 0;
    for (int32_t round = 0; round < test_rounds(4); round++) {
        karst_terrain *terrain =
            terrain_of_preset(round % 2 ? "tunnels" : "surface", (uint64_t)round);
        karst_replica *replica = replica_of(terrain);
        int64_t balance[256] = {0};
        count_voxels(terrain->plan, 1, balance);
        for (int32_t i = 0; i < 60; i++) {
            karst_stroke2 stroke =
                stroke_of_round(round / 2, &random, (karst_point){0}, 12 - round / 2 % 2 * 6, 6);
            stroke.affects[0] = (uint8_t)(i % 3 ? 0 : random_between(&random, 0, 127) * 2);
            const karst_outcome *outcome = commit_stroke(replica, stroke, NULL);
            for (int id = 0; id < 256; id++) {
                balance[id] += (int64_t)outcome->added[id] - outcome->removed[id];
                moved += outcome->removed[id];
            }
        }
        count_voxels(karst_replica_plan(replica), -1, balance);
        for (int id = 1; id < 256; id++)
            assert_int_equal(balance[id], 0);
        karst_replica_free(replica);
        free(terrain);
    }
    assert_true(moved > INT64_C(100) * test_rounds(4));
}

static void one_spot_is_paid_once(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text(FLAT, 1);
    karst_replica *replica = replica_of(terrain);
    /* This many lattice points lie within 4 of one. */
    assert_int_equal(commit_stroke(replica, sphere_stroke(KARST_DIG, 7, 8, -40, 4), NULL)
                         ->removed[KARST_MATERIAL_ROCK],
                     257);
    const karst_outcome *again =
        commit_stroke(replica, sphere_stroke(KARST_DIG, 7, 8, -40, 4), NULL);
    assert_false(again->has_changed || again->removed[KARST_MATERIAL_ROCK]);
    assert_int_equal(commit_stroke(replica, sphere_stroke(KARST_RESTORE, 7, 8, -40, 70), NULL)
                         ->added[KARST_MATERIAL_ROCK],
                     257);
    assert_int_equal(karst_replica_digest(replica), 0);
    karst_replica_free(replica);
    free(terrain);
}

static void strokes_spare_what_they_may_not_touch(void **state)
{
    (void)state;
    karst_terrain *terrain =
        terrain_of_text("materials: [{name: bedrock, indestructible: true}]\n" FLAT, 1);
    karst_replica *replica = replica_of(terrain);
    const karst_plan *plan = karst_replica_plan(replica);
    assert_int_equal(karst_plan_material(plan, KARST_MATERIAL_BEDROCK)->color, 0x38363b);
    uint64_t random = 4;
    for (int32_t i = 0; i < 120; i++) {
        commit_stroke(replica,
                      stroke_of_round(i, &random, (karst_point){0, 0, INT64_C(-130) * 256}, 6, 8),
                      NULL);
        for (int32_t z = -132; z < -128; z++)
            assert_string_equal(material_at(plan, i % 5, i % 7, z), "bedrock");
    }

    karst_stroke2 shovel = sphere_stroke(KARST_DIG, 100, 0, 0, 9);
    shovel.affects[0] = 1 << KARST_MATERIAL_SOIL | 1 << KARST_MATERIAL_GRASS;
    const karst_outcome *dug = commit_stroke(replica, shovel, NULL);
    assert_true(dug->removed[KARST_MATERIAL_SOIL] > 100 && dug->removed[KARST_MATERIAL_ROCK] == 0);
    assert_true(density_at(plan, 100, 0, -2) >= 0 && density_at(plan, 100, 0, -6) < 0);
    karst_replica_free(replica);
    free(terrain);
}

static void digging_beside_indestructible_rock_leaves_its_surface(void **state)
{
    (void)state;
    karst_terrain *terrain =
        terrain_of_text("materials: [{name: grass, indestructible: true}]\n" FLAT, 1);
    karst_replica *replica = replica_of(terrain);
    karst_query down = {{0, 0, 900}, {0, 0, -1}, KARST_QUERY_RAY};
    karst_answer before, after;
    karst_query_run(terrain->plan, best_scratch(), &down, 1, &before);
    commit_stroke(replica, sphere_stroke(KARST_DIG, 0, 0, 1, 6), NULL);
    karst_query_run(karst_replica_plan(replica), best_scratch(), &down, 1, &after);
    assert_int_equal(after.distance, before.distance);
    karst_replica_free(replica);
    free(terrain);
}

/* ---- Where edits show ---- */

static void only_the_tiles_reached_change(void **state)
{
    (void)state;
    uint64_t random = 5;
    karst_terrain *terrain = terrain_of_preset("noise", 1);
    int32_t changed = 0;
    for (int32_t round = 0; round < test_rounds(24); round++) {
        karst_replica *replica = replica_of(terrain);
        karst_region region =
            commit_stroke(replica,
                          stroke_of_round(round, &random, (karst_point){0}, 14 << round % 3, 9),
                          NULL)
                ->changed;
        for (int32_t i = 0; i < 64; i++) {
            karst_tile_key key = {round % 3, i % 4 - 2, i / 4 % 4 - 2, i / 16 - 2}, low, high;
            karst_tiles_reached(&region, key.lod, &low, &high);
            if (tile_sum(karst_replica_plan(replica), key, 0) == tile_sum(terrain->plan, key, 0))
                continue;
            changed++;
            assert_true(key.x >= low.x && key.x <= high.x && key.y >= low.y && key.y <= high.y &&
                        key.z >= low.z && key.z <= high.z);
        }
        karst_replica_free(replica);
    }
    assert_true(changed > 5);
    free(terrain);
}

static void a_stroke_shows_at_the_lods_that_it_is_large_enough_for(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text(FLAT, 1);
    karst_replica *replica = replica_of(terrain);
    commit_stroke(replica, sphere_stroke(KARST_FILL, 72, 72, 5000, 4),
                  NULL); /* It lies on the lattice of LOD 3. */
    for (int32_t lod = 0; lod <= KARST_LOD_MAX; lod++) {
        karst_tile_key key = {lod, 72 >> (lod + 5), 72 >> (lod + 5), 5000 >> (lod + 5)};
        assert_int_equal(tile_sum(karst_replica_plan(replica), key, 0) !=
                             tile_sum(terrain->plan, key, 0),
                         lod <= 3);
    }
    karst_replica_free(replica);
    free(terrain);
}

static void digging_away_its_footing_removes_a_prop_and_makes_none(void **state)
{
    (void)state;
    karst_terrain *terrain =
        terrain_of_text("strates: [{archetype: plain, props: [{name: a, spacing: 8}]}]", 1);
    karst_replica *replica = replica_of(terrain);
    karst_region region = {{40, 40, -128}, {100, 100, 0}};
    karst_prop before[100], after[100];
    uint32_t count, left;
    karst_props(terrain->plan, best_scratch(), &region, before, 100, &count);
    karst_point foot = before[0].position;
    commit_stroke(replica, sphere_stroke(KARST_DIG, foot.x >> 8, foot.y >> 8, foot.z >> 8, 2),
                  NULL);
    karst_props(karst_replica_plan(replica), best_scratch(), &region, after, 100, &left);
    assert_int_equal(left, count - 1);
    for (uint32_t i = 0; i < left; i++)
        assert_int_equal(after[i].id, before[i + 1].id);
    karst_replica_free(replica);
    free(terrain);
}

static void bad_strokes_are_named_and_long_thin_ones_are_charged(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text(FLAT, 1);
    const karst_stroke2 good = sphere_stroke(KARST_DIG, 0, 0, 0, 1);
    karst_stroke2 bad[] = {good,
                           good,
                           good,
                           good,
                           good,
                           good,
                           sphere_stroke(KARST_DIG, KARST_WORLD_EDGE - 2, 0, 0, 4),
                           good,
                           sphere_stroke(KARST_DIG, 0, 0, 0, 513)};
    bad[0].op = KARST_SCULPT;
    bad[1].shape = KARST_BOX;
    bad[2].material = 1;
    bad[3].affects[31] = 1;
    bad[4].radius = INT32_MIN;
    bad[5].op = 9;
    bad[7].center.y = INT64_MIN;
    for (int32_t i = 0; i < KARST_COUNT_OF(bad); i++) {
        karst_status status;
        assert_non_null(karst_stroke_fault2(terrain->plan, &bad[i], sizeof *bad, &status));
        assert_int_equal(status, i < 6   ? KARST_ERR_BAD_REQUEST
                                 : i < 8 ? KARST_ERR_OUT_OF_RANGE
                                         : KARST_ERR_TOO_LARGE);
    }
    karst_stroke2 thread = {.end = {256000}, .op = KARST_DIG, .shape = KARST_CAPSULE, .radius = 64};
    assert_true(karst_stroke_volume2(&thread, sizeof thread) >
                40 * karst_stroke_volume2(&good, sizeof good));
    free(terrain);
}

static void no_stroke_is_charged_more_than_the_voxels_within_12(void **state)
{
    (void)state;
    uint64_t random = 6;
    for (int32_t i = 0; i < 1000; i++) {
        karst_stroke2 stroke = random_stroke(&random, (karst_point){0}, 1, 1 + i % 40);
        const karst_brush_shape *shape = karst_brush_shape_of(stroke.shape);
        assert_in_range(karst_stroke_volume2(&stroke, sizeof stroke), shape->volume(&stroke, 7),
                        shape->volume(&stroke, 12));
    }
    const karst_stroke2 small = sphere_stroke(KARST_DIG, 0, 0, 0, 2),
                        large = sphere_stroke(KARST_DIG, 0, 0, 0, 64);
    assert_int_equal(karst_stroke_volume2(&small, sizeof small), 3053);
    assert_int_equal(karst_stroke_volume2(&large, sizeof large), 1838778);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(baked_bricks_equal_stroke_by_stroke),
        cmocka_unit_test(proofs_and_split_boxes_hold_after_edits),
        cmocka_unit_test(yields_add_up_to_the_change_in_the_ground),
        cmocka_unit_test(one_spot_is_paid_once),
        cmocka_unit_test(strokes_spare_what_they_may_not_touch),
        cmocka_unit_test(digging_beside_indestructible_rock_leaves_its_surface),
        cmocka_unit_test(only_the_tiles_reached_change),
        cmocka_unit_test(a_stroke_shows_at_the_lods_that_it_is_large_enough_for),
        cmocka_unit_test(digging_away_its_footing_removes_a_prop_and_makes_none),
        cmocka_unit_test(bad_strokes_are_named_and_long_thin_ones_are_charged),
        cmocka_unit_test(no_stroke_is_charged_more_than_the_voxels_within_12),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
