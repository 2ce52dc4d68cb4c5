/* These tests build and sculpt on level ground under rules 2, as a player would. Lengths are in
 * voxels. */
#include "tests/support/edits.h"

#include <math.h>
#include <stdlib.h>

enum {
    SKY = 90,
    MARBLE = KARST_MATERIAL_MARBLE
};

static struct {
    karst_terrain *terrain;
    karst_replica *replica;
    const karst_plan *plan;
} the;

static int set_up(void **state)
{
    (void)state;
    the.terrain = terrain_of_text(LEVEL_GROUND, 1);
    the.replica = replica_of(the.terrain);
    the.plan = karst_replica_plan(the.replica);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    karst_replica_free(the.replica);
    free(the.terrain);
    return 0;
}

static const karst_outcome *make(karst_stroke2 stroke)
{
    return commit_stroke(the.replica, stroke, NULL);
}

static karst_stroke2 of_material(uint32_t material, karst_stroke2 stroke)
{
    stroke.material = material;
    return stroke;
}

static const karst_outcome *sculpt(double x, double y, double z, double radius, double strength)
{
    return make(ball_stroke(KARST_SCULPT, place_at(x, y, z), radius, strength));
}

static double height(int32_t x, int32_t y)
{
    return height_at(the.plan, 0, x, y, SKY);
}

static double degrees_off(const int32_t normal[3], double x, double y, double z)
{
    double cosine = (normal[0] * x + normal[1] * y + normal[2] * z) / hypot(hypot(x, y), z) /
                    hypot(hypot(normal[0], normal[1]), normal[2]);
    return acos(fmin(cosine, 1)) * 180 / acos(-1);
}

/* ---- Blocks ---- */

static void one_voxel_is_added_and_shows(void **state)
{
    (void)state;
    assert_int_equal(total_of(make(block_stroke(KARST_FILL, place_at(0, 0, 100), 1, 1, 1))->added),
                     1);
    assert_true(cast_ray(the.plan, place_at(0.25, 0.25, 110), 0, 0, -1).position.z >
                100 * (int64_t)KARST_UNIT);
    assert_false(make(block_stroke(KARST_FILL, place_at(0, 0, 100), 1, 1, 1))->has_changed);
}

/* The wall is 24 long, 4 thick and 16 high, from `corner`. Rays start at y = `from`, and must hit
 * it at y = `at`. */
static void expect_flat_face(karst_point corner, double from, double at, double tolerance)
{
    int32_t way = at > from ? 1 : -1;
    for (int32_t i = 0; i < 41 * 25; i++) {
        int32_t row = i / 41;
        karst_answer hit =
            cast_ray(the.plan, karst_plus(corner, place_at(2 + i % 41 * 0.5, from, 2 + row * 0.5)),
                     0, way, 0);
        assert_true(hit.hit);
        assert_near((double)(hit.position.y - corner.y) / KARST_UNIT, at, tolerance);
        assert_near(degrees_off(hit.normal, 0, -way, 0), 0, 3);
    }
}

static void blocks_side_by_side_are_one_flat_wall(void **state)
{
    (void)state;
    int64_t added = 0, removed = 0;
    for (int32_t z = 0; z < 16; z += 4) {
        for (int32_t x = 0; x < 24; x += 4) {
            added += total_of(make(block_stroke(KARST_FILL, place_at(x, 0, z), 4, 4, 4))->added);
            removed +=
                total_of(make(block_stroke(KARST_DIG, place_at(x, 0, z - 40), 4, 4, 4))->removed);
        }
    }
    assert_int_equal(added, 1536);
    assert_int_equal(removed, 1536);
    expect_flat_face(place_at(0, 0, 0), -5, 0, 0.03);
    expect_flat_face(place_at(0, 0, 0), 9, 4, 0.03);
    expect_flat_face(place_at(0, 0, -40), 2, 0, 0.08);
    expect_flat_face(place_at(0, 0, -40), 2, 4, 0.08);
}

static void a_pit_that_is_filled_again_leaves_no_crack(void **state)
{
    (void)state;
    assert_int_equal(
        total_of(make(block_stroke(KARST_DIG, place_at(112, 12, -8), 8, 8, 8))->removed), 512);
    assert_int_equal(
        total_of(make(block_stroke(KARST_FILL, place_at(112, 12, -8), 8, 8, 8))->added), 512);
    for (int32_t y = 10; y < 23; y++)
        for (int32_t x = 110; x < 123; x++)
            assert_near(height(x, y), 0, 0.01);
}

static void a_fill_of_only_air_leaves_rock_alone(void **state)
{
    (void)state;
    karst_stroke2 block =
        of_material(MARBLE, block_stroke(KARST_FILL, place_at(0, 0, -6), 8, 8, 8));
    block.only = KARST_ONLY_AIR;
    const karst_outcome *outcome = make(block);
    assert_int_equal(total_of(outcome->removed), 0);
    assert_int_equal(outcome->added[MARBLE], 8 * 8 * 2);
    assert_int_equal(material_of_point(the.plan, 0, 4, 4, -6), KARST_MATERIAL_ROCK);
    block.only = 0;
    assert_int_equal(total_of(make(block)->removed), 8 * 8 * 6);
}

static void a_thin_fill_on_gold_adds_its_own_material_and_no_gold(void **state)
{
    (void)state;
    make(of_material(KARST_MATERIAL_GOLD,
                     block_stroke(KARST_FILL, place_at(-8, -8, 0), 32, 16, 20)));
    for (uint32_t material = 0; material <= MARBLE; material += MARBLE) {
        int64_t added = 0;
        for (int32_t i = 0; i < 12; i++) {
            karst_point hit =
                cast_ray(the.plan, place_at(material ? 16.5 : 0.5, 0.5, 40), 0, 0, -1).position;
            const karst_outcome *outcome =
                make(of_material(material, ball_stroke(KARST_FILL, hit, 0.3, 0)));
            added += outcome->added[material ? material : KARST_MATERIAL_ROCK];
            assert_int_equal(outcome->added[KARST_MATERIAL_GOLD], 0);
        }
        assert_true(added > 4);
    }
}

/* ---- Sculpting ---- */

static void a_brush_away_from_any_surface_does_nothing(void **state)
{
    (void)state;
    for (int32_t z = -40; z <= 40; z += 80) {
        assert_false(sculpt(0, 0, z, 16, z / 8.0)->has_changed);
        assert_false(make(ball_stroke(KARST_SMOOTH, place_at(0, 0, z), 16, 1))->has_changed);
        assert_false(make(ball_stroke(KARST_FLATTEN, place_at(0, 0, z), 30, 1))->has_changed);
    }
}

static void a_sculpt_moves_the_ground_by_its_strength(void **state)
{
    (void)state;
    sculpt(0, 0, 0, 24, 8);
    sculpt(64, 0, 0, 24, -8);
    for (int32_t lod = 0; lod < 4; lod++) {
        assert_near(height_at(the.plan, lod, 0, 0, SKY), 8, 0.1);
        assert_near(height_at(the.plan, lod, 64, 0, SKY), -8, 0.1);
    }
    assert_near(height(24, 0), 0, 0.01);
}

static void sculpting_up_and_down_again_leaves_the_ground_level(void **state)
{
    (void)state;
    for (int32_t i = 0; i < 80; i++) {
        sculpt(0, 0, 0, 12, i < 40 ? 1 : -1);
        sculpt(64, 0, height(64, 0), 12, i < 40 ? 0.5 : -0.5);
        if (i == 39)
            assert_true(height(0, 0) > 10 && height(64, 0) > 19.5);
    }
    for (int32_t y = -13; y <= 13; y++) {
        for (int32_t x = -13; x <= 13; x++) {
            assert_near(height(x, y), 0, 0.75);
            assert_near(height(64 + x, y), 0, 0.75);
        }
    }
}

static void tiny_sculpts_add_up_at_every_lod_and_make_no_terraces(void **state)
{
    (void)state;
    for (int32_t i = 0; i < 200; i++)
        sculpt(0, 0, 0, 16, 0.01);
    for (int32_t lod = 0; lod < 4; lod++)
        assert_near(height_at(the.plan, lod, 0, 0, SKY), 2.25, 0.15);
    for (int32_t x = 3; x < 13; x++)
        assert_near(height(x, 0) - height(x + 1, 0), 0.17, 0.1);
}

static void a_pit_of_many_sculpts_has_one_floor_at_every_lod(void **state)
{
    (void)state;
    for (int32_t i = 0; i < 25 * 8; i++) {
        int32_t x = i % 5 * 8 - 16, y = i / 5 % 5 * 8 - 16;
        sculpt(x, y, height(x, y), 16, -0.5);
    }
    assert_true(height(0, 0) < -15);
    for (int32_t lod = 1; lod < 5; lod++)
        assert_near(height_at(the.plan, lod, 0, 0, SKY), height(0, 0), 0.1 * (1 << lod));
}

static void a_sculpt_adds_what_the_surface_is_made_of(void **state)
{
    (void)state;
    make(of_material(MARBLE, block_stroke(KARST_FILL, place_at(-16, -16, 0), 32, 32, 12)));
    const karst_outcome *outcome = sculpt(0, 0, 12, 10, 5);
    assert_true(outcome->added[MARBLE] > 500);
    assert_int_equal(total_of(outcome->added), outcome->added[MARBLE]);
    for (int32_t lod = 0; lod < 4; lod++)
        assert_int_equal(material_of_point(the.plan, lod, 0, 0, 16 >> lod), MARBLE);
}

static void a_sculpt_moves_only_the_materials_that_it_affects(void **state)
{
    (void)state;
    make(of_material(MARBLE, block_stroke(KARST_PAINT, place_at(0, -20, -8), 20, 40, 8)));
    for (int32_t way = 1; way >= -1; way -= 2) {
        karst_stroke2 stroke = ball_stroke(KARST_SCULPT, place_at(0, 0, 0), 18, 2 * way);
        stroke.affects[MARBLE / 8] = 1 << MARBLE % 8;
        const karst_outcome *outcome = make(stroke);
        assert_int_equal(total_of(outcome->added) + total_of(outcome->removed),
                         outcome->added[MARBLE] + outcome->removed[MARBLE]);
        assert_near(height(4, 0), way + 1, 0.3);
        assert_near(height(-4, 0), 0, 0.001);
    }
}

/* Along a straight run the ridge has one cross-section, so no normal leans along it. */
static void a_brush_that_is_held_while_it_moves_leaves_no_lumps(void **state)
{
    (void)state;
    for (int32_t i = 0; i < 100; i++)
        sculpt(i * 0.8, i * 0.35, 0, 8, 0.5);
    karst_packed packed;
    karst_mesh mesh;
    karst_scratch *scratch = best_scratch();
    assert_int_equal(karst_tile_pack(the.plan, scratch, (karst_tile_key){0, 1, 0, 0}, 0, &packed),
                     KARST_OK);
    assert_int_equal(karst_tile_mesh(scratch, packed.bytes, packed.size, 0, &mesh), KARST_OK);
    assert_true(mesh.vertex_count > 400);
    for (const int16_t *normal = mesh.normals;
         normal < mesh.normals + (size_t)3 * mesh.vertex_count; normal += 3)
        assert_near(degrees_off((int32_t[]){normal[0], normal[1], normal[2]}, 0.8, 0.35, 0), 90, 3);
}

static void a_sculpt_does_not_open_the_joints_between_blocks(void **state)
{
    (void)state;
    for (int32_t z = 0; z < 16; z += 2)
        for (int32_t x = 0; x < 24; x += 2)
            make(block_stroke(KARST_FILL, place_at(x, 0, z), 2, 4, 2));
    karst_stroke2 shave = block_stroke(KARST_SCULPT, place_at(-20, 1, 1), 64, 6, 60);
    shave.strength = -KARST_UNIT / 4;
    make(shave);
    for (int32_t x = 3; x < 21; x++)
        assert_near((double)cast_ray(the.plan, place_at(x, 9, 4 + x % 9), 0, -1, 0).position.y /
                        KARST_UNIT,
                    3.75, 0.03);
}

/* ---- Smoothing, flattening and painting ---- */

static void smoothing_wears_down_a_bump_by_its_strength_and_leaves_planes(void **state)
{
    (void)state;
    double drops[3];
    for (int32_t i = 0; i < 3; i++) {
        make(ball_stroke(KARST_FILL, place_at(40 * i, 0, 0), 4, 0));
        make(ball_stroke(KARST_SMOOTH, place_at(40 * i, 0, 2), 10, i / 2.0));
        drops[i] = 4 - height(40 * i, 0);
    }
    assert_near(drops[0], 0, 0.01);
    assert_true(drops[2] > 0.5);
    assert_near(drops[1], drops[2] / 2, 0.1);
    assert_false(make(ball_stroke(KARST_SMOOTH, place_at(0, 100, 0), 30, 1))->has_changed);
}

static void flattening_reaches_a_plane_at_any_tilt(void **state)
{
    (void)state;
    uint64_t random = 1;
    for (int32_t round = 0; round < test_rounds(6); round++) {
        int32_t middle = 100 * round, radius = 8 + round % 6 * 4;
        for (int32_t i = 0; i < 4; i++)
            make(ball_stroke(KARST_SCULPT, random_place(&random, place_at(middle, 0, 0), 4), 8,
                             i - 1.5));
        karst_stroke2 stroke = ball_stroke(KARST_FLATTEN, place_at(middle, 0, 1), radius, 1);
        double slopes[2] = {random_real(&random, -0.7, 0.7), random_real(&random, -0.7, 0.7)};
        memcpy(stroke.normal,
               (int32_t[]){(int32_t)(-slopes[0] * 1e6), (int32_t)(-slopes[1] * 1e6), 1000000},
               sizeof stroke.normal);
        make(stroke);
        for (int32_t y = -radius / 4; y <= radius / 4; y++)
            for (int32_t x = -radius / 4; x <= radius / 4; x++)
                assert_near(height(middle + x, y), 1 + x * slopes[0] + y * slopes[1], 0.05);
    }
}

static void flattening_goes_part_of_the_way_and_makes_ramps(void **state)
{
    (void)state;
    make(ball_stroke(KARST_FLATTEN, place_at(0, 100, 4), 24, 0.25));
    assert_near(height(0, 100), 1, 0.05);
    make((karst_stroke2){place_at(0, 0, -3), place_at(60, 0, 3), KARST_FLATTEN, KARST_CAPSULE,
                         8 * KARST_UNIT, .strength = KARST_UNIT});
    for (int32_t x = 0; x <= 60; x++)
        assert_near(height(x, x % 5 - 2), x / 10.0 - 3, 0.05);
}

/* It counts the points of rock that have air right under them. */
static int32_t overhangs_around(int32_t middle)
{
    int32_t count = 0;
    for (int32_t y = -12; y <= 12; y += 2) {
        for (int32_t x = middle - 24; x <= middle + 24; x++) {
            bool was_air = false;
            for (int32_t z = -24; z < 24; z++) {
                bool is_air = density_at(the.plan, x, y, z) >= 0;
                count += was_air && !is_air;
                was_air = is_air;
            }
        }
    }
    return count;
}

static void flattening_a_slope_that_leaves_the_shape_makes_no_overhang(void **state)
{
    (void)state;
    for (int32_t i = 0; i < 6; i++) {
        karst_stroke2 slope =
            block_stroke(KARST_FILL, place_at(200 * i - 50, -20, -60), 100, 40, 60);
        slope.pitch = i % 2 ? KARST_TURN / 10 : KARST_TURN / 16;
        make(slope);
        int32_t middle = 200 * i + 10, before = overhangs_around(middle);
        karst_stroke2 stroke = ball_stroke(KARST_FLATTEN, place_at(middle, 0, 4), 8, 1);
        if (i / 2 == 0) {
            stroke = block_stroke(KARST_FLATTEN, place_at(middle - 20, -8, -4), 40, 16, 16);
            stroke.strength = KARST_UNIT;
            stroke.pitch = KARST_TURN - KARST_TURN / 24;
        } else if (i / 2 == 1) {
            stroke.shape = KARST_CAPSULE;
            stroke.end = place_at(middle - 30, 0, 2);
        }
        for (int32_t again = 0; again < 4; again++)
            assert_true(make(stroke)->has_changed || again > 0);
        assert_in_range(overhangs_around(middle), 0, before);
    }
}

static double area_painted(int32_t lod, int32_t middle)
{
    int32_t count = 0;
    for (int32_t y = -64 >> lod; y < 64 >> lod; y++)
        for (int32_t x = (middle - 64) >> lod; x < (middle + 64) >> lod; x++)
            count += material_of_point(the.plan, lod, x, y, -1) == MARBLE;
    return count << 2 * lod;
}

static void paint_keeps_its_area_at_every_lod(void **state)
{
    (void)state;
    make(of_material(MARBLE, ball_stroke(KARST_PAINT, place_at(3, 5, 0), 40, 0)));
    for (int32_t y = -30; y < 32; y += 4)
        for (int32_t x = 226; x < 288; x += 4)
            make(of_material(MARBLE,
                             ball_stroke(KARST_PAINT, place_at(x - 0.5, y - 0.5, 0), 2.5, 0)));
    for (int32_t lod = 1; lod < 5; lod++) {
        assert_near(area_painted(lod, 0) / (acos(-1) * 40 * 40), 1, 0.05);
        assert_near(area_painted(lod, 256) / (64 * 64), 1, 0.05);
    }
}

static void shallow_paint_stays_near_the_surface(void **state)
{
    (void)state;
    karst_stroke2 stroke = of_material(MARBLE, ball_stroke(KARST_PAINT, place_at(0, 0, 0), 12, 0));
    stroke.depth = 2 * KARST_UNIT;
    make(stroke);
    for (int32_t z = -1; z > -12; z--)
        assert_int_equal(material_of_point(the.plan, 0, 1, 1, z) == MARBLE, z >= -2);
}

/* ---- Checks ---- */

static void strokes_that_cannot_be_baked_are_refused_with_the_cause(void **state)
{
    (void)state;
    enum {
        ONE = KARST_UNIT
    };
    const struct {
        karst_stroke2 stroke;
        const char *cause;
    } bad[] = {
        {{.op = KARST_SMOOTH, .shape = KARST_SPHERE, .radius = ONE, .rules = 1}, "rules 1"},
        {{.op = KARST_DIG, .shape = KARST_BOX, .size = {ONE, ONE, ONE}, .rules = 1, .roll = 1},
         "rules 1"},
        {{.op = KARST_DIG, .shape = KARST_SPHERE, .radius = ONE, .rules = 3}, "1 or 2"},
        {{.op = KARST_SMOOTH, .shape = KARST_SPHERE, .radius = ONE, .strength = ONE + 1}, "0 to 1"},
        {{.op = KARST_PAINT, .shape = KARST_SPHERE, .radius = ONE, .depth = 5 * ONE}, "depth"},
        {{.op = KARST_FILL, .shape = KARST_SPHERE, .radius = ONE, .only = 2}, "only"},
        {{.op = KARST_DIG, .shape = KARST_CYLINDER, .radius = ONE}, "height"},
        {{.op = KARST_DIG, .shape = KARST_CONE, .radius = ONE, .height = INT32_MAX}, "1024"},
        {{.op = KARST_DIG, .shape = KARST_CONE, .radius = ONE, .height = ONE, .top_radius = -1},
         "top radius"},
        {{.op = KARST_DIG, .shape = KARST_CONE, .radius = ONE, .height = ONE, .pitch = KARST_TURN},
         "pitch"},
    };
    karst_status status;
    for (int32_t i = 0; i < KARST_COUNT_OF(bad); i++)
        assert_non_null(
            strstr(karst_stroke_fault2(the.plan, &bad[i].stroke, sizeof bad->stroke, &status),
                   bad[i].cause));

    struct {
        karst_stroke2 known;
        uint64_t more;
    } later = {ball_stroke(KARST_DIG, place_at(0, 0, 0), 1, 0), 0};
    assert_null(karst_stroke_fault2(the.plan, &later.known, sizeof later, &status));
    assert_non_null(karst_stroke_fault2(the.plan, &later.known, 8, &status));
    later.more = 1;
    assert_non_null(karst_stroke_fault2(the.plan, &later.known, sizeof later, &status));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(one_voxel_is_added_and_shows),
        TEST(blocks_side_by_side_are_one_flat_wall),
        TEST(a_pit_that_is_filled_again_leaves_no_crack),
        TEST(a_fill_of_only_air_leaves_rock_alone),
        TEST(a_thin_fill_on_gold_adds_its_own_material_and_no_gold),
        TEST(a_brush_away_from_any_surface_does_nothing),
        TEST(a_sculpt_moves_the_ground_by_its_strength),
        TEST(sculpting_up_and_down_again_leaves_the_ground_level),
        TEST(tiny_sculpts_add_up_at_every_lod_and_make_no_terraces),
        TEST(a_pit_of_many_sculpts_has_one_floor_at_every_lod),
        TEST(a_sculpt_adds_what_the_surface_is_made_of),
        TEST(a_sculpt_moves_only_the_materials_that_it_affects),
        TEST(a_brush_that_is_held_while_it_moves_leaves_no_lumps),
        TEST(a_sculpt_does_not_open_the_joints_between_blocks),
        TEST(smoothing_wears_down_a_bump_by_its_strength_and_leaves_planes),
        TEST(flattening_reaches_a_plane_at_any_tilt),
        TEST(flattening_goes_part_of_the_way_and_makes_ramps),
        TEST(flattening_a_slope_that_leaves_the_shape_makes_no_overhang),
        TEST(paint_keeps_its_area_at_every_lod),
        TEST(shallow_paint_stays_near_the_surface),
        TEST(strokes_that_cannot_be_baked_are_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
