/* These tests check what rules 2 promise, with random strokes of every size on every preset.
 * Lengths are in voxels. */
#include "tests/support/edits.h"

#include <math.h>
#include <stdlib.h>

#include "core/brushes/stroke.h"

enum {
    SIDE = KARST_BRICK_SIDE,
    SAMPLES = KARST_BRICK_SAMPLES,
    LIMIT = KARST_BRICK_LIMIT
};

static const char *const PRESETS[] = {"crystal", "depths", "islands", "maze",    "noise",
                                      "plain",   "shafts", "surface", "tunnels", "underwater"};

typedef struct site {
    karst_terrain *terrain;
    karst_replica *replica;
    const karst_plan *plan;
    karst_point floor; /* This is the ground under a place to stand. */
} site;

static site site_on(karst_terrain *terrain)
{
    karst_replica *replica = replica_of(terrain);
    return (site){terrain, replica, karst_replica_plan(replica)};
}

static site site_of_round(int32_t round)
{
    site at = site_on(terrain_of_preset(PRESETS[round % KARST_COUNT_OF(PRESETS)], (uint64_t)round));
    /* Of the open places around the landings, it takes the first with a floor near by. */
    for (uint64_t random = (uint64_t)round;;) {
        const karst_strate_info *strate =
            karst_plan_strate(at.plan, random_between(&random, 0, 11));
        if (!strate)
            continue;
        karst_point from = random_place(&random, (karst_point){0, 0, strate->landing}, 80);
        karst_answer hit = cast_ray(at.plan, from, 0, 0, -1);
        at.floor = hit.position;
        if (hit.hit && hit.distance > 8 * KARST_UNIT)
            break;
    }
    return at;
}

static void leave(site *at)
{
    karst_replica_free(at->replica);
    free(at->terrain);
}

static karst_box box_around(karst_point place, int32_t lod)
{
    karst_box box = {lod, {0}, {SIDE, SIDE, SIDE}};
    for (int axis = 0; axis < 3; axis++)
        box.origin[axis] = (int32_t)(karst_component(place, axis) >> (8 + lod)) - SIDE / 2;
    return box;
}

static karst_point point_of(const karst_box *box, int32_t index)
{
    const int32_t at[3] = {index % SIDE, index / SIDE % SIDE, index / SIDE / SIDE};
    return place_at(karst_box_voxel(box, 0, at[0]), karst_box_voxel(box, 1, at[1]),
                    karst_box_voxel(box, 2, at[2]));
}

static void sample(const karst_plan *plan, const karst_box *box, int16_t *density)
{
    karst_field_sample(plan, best_scratch(), box, density, NULL);
}

/* ---- A plain reference for shapes ---- */

static void turn_back(double *u, double *v, uint32_t angle)
{
    double radians = angle * 2 * acos(-1) / KARST_TURN,
           turned = *u * cos(radians) + *v * sin(radians);
    *v = *v * cos(radians) - *u * sin(radians);
    *u = turned;
}

static double segment_distance(const double point[3], const double end[3])
{
    double along = 0, square = 1e-9, distance = 0;
    for (int axis = 0; axis < 3; axis++) {
        along += point[axis] * end[axis];
        square += end[axis] * end[axis];
    }
    for (int axis = 0; axis < 3; axis++)
        distance += pow(point[axis] - fmin(fmax(along / square, 0), 1) * end[axis], 2);
    return sqrt(distance);
}

/* It is negative inside, and in 1/256 voxel. */
static double shape_distance(const karst_stroke2 *stroke, karst_point place)
{
    karst_point offset = karst_minus(place, stroke->center), axis = {0};
    double at[3] = {(double)offset.x, (double)offset.y, (double)offset.z};
    if (stroke->shape == KARST_CAPSULE)
        axis = karst_minus(stroke->end, stroke->center);
    if (stroke->shape == KARST_SPHERE || stroke->shape == KARST_CAPSULE)
        return segment_distance(at, (double[]){(double)axis.x, (double)axis.y, (double)axis.z}) -
               stroke->radius;
    turn_back(&at[0], &at[1], stroke->yaw);
    turn_back(&at[2], &at[0], stroke->pitch);
    turn_back(&at[1], &at[2], stroke->roll);
    if (stroke->shape == KARST_BOX) {
        double most = -INFINITY, square = 0;
        for (int i = 0; i < 3; i++) {
            most = fmax(most, fabs(at[i]) - stroke->size[i] / 2.0);
            square += pow(fmax(fabs(at[i]) - stroke->size[i] / 2.0, 0), 2);
        }
        return most < 0 ? most : sqrt(square);
    }
    double out = hypot(at[0], at[1]), up = at[2] + stroke->height / 2.0, bottom = stroke->radius;
    double height = stroke->height, top = stroke->shape == KARST_CONE ? stroke->top_radius : bottom;
    double distance =
        fmin(segment_distance((double[]){out - bottom, up, 0}, (double[]){top - bottom, height, 0}),
             fmin(hypot(fmax(out - bottom, 0), up), hypot(fmax(out - top, 0), up - height)));
    return up > 0 && up < height && out < bottom + (top - bottom) * up / height ? -distance
                                                                                : distance;
}

/* ---- Shapes tile ---- */

/* Each stroke is compared by itself, and is centred off any surface, where it needs no nudge. */
static void digs_and_fills_are_their_shapes(void **state)
{
    (void)state;
    static int16_t before[SAMPLES], after[SAMPLES];
    uint64_t random = 1;
    for (int32_t round = 0; round < test_rounds(10); round++) {
        site at = site_of_round(round);
        karst_box box = box_around(at.floor, 0);
        for (int32_t i = 0; i < 8; i++) {
            karst_stroke2 stroke =
                random_stroke2(&random, KARST_DIG + i % 2, random_place(&random, at.floor, 10), 16);
            if (i == 7 && round % 10 == 0)
                stroke = (karst_stroke2){karst_plus(at.floor, place_at(-350, -350, 0)),
                                         .op = KARST_DIG,
                                         .shape = KARST_CYLINDER,
                                         .radius = 700,
                                         .yaw = KARST_TURN / 8,
                                         .pitch = KARST_TURN / 4,
                                         .height = 1000 * KARST_UNIT};
            karst_point center = stroke.center;
            if (karst_stroke_is_thin(&stroke) &&
                abs(density_at(at.plan, (int32_t)(center.x >> 8), (int32_t)(center.y >> 8),
                               (int32_t)(center.z >> 8))) < LIMIT)
                continue;
            sample(at.plan, &box, before);
            commit_stroke(at.replica, stroke, NULL);
            sample(at.plan, &box, after);
            for (int32_t j = 0; j < SAMPLES; j += 3) {
                double distance = shape_distance(&stroke, point_of(&box, j));
                double expected =
                    stroke.op == KARST_DIG ? fmax(before[j], -distance) : fmin(before[j], distance);
                assert_near(after[j], fmin(fmax(expected, -LIMIT), LIMIT),
                            stroke.height > 100 * KARST_UNIT ? 48 : 21);
            }
        }
        leave(&at);
    }
}

static void boxes_on_whole_voxels_match_an_array_of_voxels(void **state)
{
    (void)state;
    static int16_t density[SAMPLES];
    static bool is_solid[SAMPLES];
    uint64_t random = 2;
    for (int32_t round = 0; round < test_rounds(10); round++) {
        site at = site_of_round(round);
        karst_box box = box_around(at.floor, 0);
        sample(at.plan, &box, density);
        for (int32_t j = 0; j < SAMPLES; j++)
            is_solid[j] = density[j] < 0;
        for (int32_t i = 0; i < 40; i++) {
            int32_t first = 0, size[3];
            for (int axis = 2; axis >= 0; axis--) {
                size[axis] = random_between(&random, 1, 1 + i % 10);
                first = first * SIDE + random_between(&random, 8, 24);
            }
            bool fills = random_between(&random, 0, 1);
            karst_stroke2 stroke = block_stroke(fills ? KARST_FILL : KARST_DIG,
                                                point_of(&box, first), size[0], size[1], size[2]);
            stroke.only = fills ? KARST_ONLY_AIR : 0;
            stroke.yaw = (uint32_t)random_between(&random, 0, 1) * KARST_TURN / 2;
            stroke.roll = size[1] == size[2] ? KARST_TURN / 4 : 0;
            int32_t turned = 0;
            for (int32_t j = 0; j < size[0] * size[1] * size[2]; j++) {
                bool *voxel =
                    &is_solid[first + j % size[0] +
                              SIDE * (j / size[0] % size[1] + SIDE * (j / size[0] / size[1]))];
                turned += *voxel != fills;
                *voxel = fills;
            }
            const karst_outcome *outcome = commit_stroke(at.replica, stroke, NULL);
            assert_int_equal(total_of(outcome->added), fills ? turned : 0);
            assert_int_equal(total_of(outcome->removed), fills ? 0 : turned);
        }
        sample(at.plan, &box, density);
        for (int32_t j = 0; j < SAMPLES; j++)
            assert_int_equal(density[j] < 0, is_solid[j]);
        leave(&at);
    }
}

static void any_shape_that_is_dug_and_filled_again_is_even(void **state)
{
    (void)state;
    static int16_t density[SAMPLES];
    uint64_t random = 3;
    site at = site_on(terrain_of_text(LEVEL_GROUND, 1));
    for (int32_t i = 0; i < test_rounds(100); i++) {
        karst_stroke2 stroke = random_stroke2(
            &random, KARST_DIG, random_place(&random, place_at(i * 10, 0, -64), 8), 14);
        int64_t removed = total_of(commit_stroke(at.replica, stroke, NULL)->removed);
        stroke.op = KARST_FILL;
        stroke.only = KARST_ONLY_AIR;
        assert_int_equal(total_of(commit_stroke(at.replica, stroke, NULL)->added), removed);
        karst_box box = box_around(stroke.center, i % 4);
        sample(at.plan, &box, density);
        for (int32_t j = 0; j < SAMPLES; j++)
            assert_int_equal(density[j] < 0, point_of(&box, j).z < 0);
    }
    leave(&at);
}

/* ---- LOD 0 is the truth ---- */

/* It tells whether LOD 0 has that sign anywhere within `reach` of a place, along each axis. */
static bool has_sign_near(const karst_plan *plan, karst_point place, int32_t reach, bool solid)
{
    static int16_t density[SAMPLES];
    int32_t side = 2 * reach + 1;
    karst_box box = {0,
                     {(int32_t)(place.x >> 8) - reach, (int32_t)(place.y >> 8) - reach,
                      (int32_t)(place.z >> 8) - reach},
                     {side, side, side}};
    sample(plan, &box, density);
    for (int32_t i = 0; i < side * side * side; i++)
        if ((density[i] < 0) == solid)
            return true;
    return false;
}

/* Both ends of a coarse edge agree with LOD 0, so its vertex is within a cell of LOD 0's surface.
 */
static void coarse_points_are_solid_where_lod_0_is(void **state)
{
    (void)state;
    static int16_t generated[SAMPLES], edited[SAMPLES];
    uint64_t random = 4;
    for (int32_t round = 0; round < test_rounds(10); round++) {
        site at = site_of_round(round);
        for (int32_t i = 0; i < 30; i++)
            commit_stroke(at.replica,
                          random_stroke2(&random, 0, random_place(&random, at.floor, 8), 16), NULL);
        for (int32_t lod = 1; lod <= 4; lod++) {
            karst_box box = box_around(at.floor, lod);
            sample(at.terrain->plan, &box, generated);
            sample(at.plan, &box, edited);
            for (int32_t j = 0; j < SAMPLES; j++) {
                karst_point place = point_of(&box, j);
                if (karst_length(karst_minus(place, at.floor)) > 24 * (int64_t)KARST_UNIT ||
                    has_sign_near(at.plan, place, 0, edited[j] < 0))
                    continue;
                bool had_gap = !has_sign_near(at.terrain->plan, place, 0, generated[j] < 0);
                assert_true(had_gap || has_sign_near(at.plan, place, 1 << lod, edited[j] < 0));
            }
        }
        leave(&at);
    }
}

static void even_floors_are_within_half_a_cell_at_every_lod(void **state)
{
    (void)state;
    uint64_t random = 5;
    for (int32_t round = 0; round < test_rounds(12); round++) {
        site at = site_on(terrain_of_text(LEVEL_GROUND, 1));
        int32_t side = random_between(&random, 2, 9), layers = random_between(&random, 1, 3);
        int32_t start = -12 - random_between(&random, 0, side), across = 24 / side + 2;
        bool fills = round % 2, has_balls = round % 3 == 0;
        for (int32_t i = 0; i < across * across * layers; i++) {
            int32_t layer = i / across / across, row = i / across % across;
            karst_stroke2 block =
                block_stroke(fills ? KARST_FILL : KARST_DIG,
                             place_at(start + i % across * side, start + row * side,
                                      (fills ? layer : -1 - layer) * side),
                             side, side, side);
            commit_stroke(at.replica,
                          has_balls ? ball_stroke(block.op, block.center, side * 1.5, 0) : block,
                          NULL);
        }
        for (int32_t lod = 1; lod <= 4; lod++)
            for (int32_t y = -8 >> lod; y <= 8 >> lod; y++)
                for (int32_t x = -8 >> lod; x <= 8 >> lod && y * (1 << lod) >= -8; x++)
                    if (x * (1 << lod) >= -8)
                        assert_near(height_at(at.plan, lod, x * (1 << lod), y * (1 << lod), 64),
                                    height_at(at.plan, 0, x * (1 << lod), y * (1 << lod), 64),
                                    0.5 * (1 << lod));
        leave(&at);
    }
}

static void what_is_a_cell_thick_shows(void **state)
{
    (void)state;
    static int16_t density[SAMPLES];
    uint64_t random = 6;
    site at = site_on(terrain_of_text(LEVEL_GROUND, 1));
    for (int32_t i = 0; i < test_rounds(60); i++) {
        int32_t lod = 1 + i % 4, cell = KARST_UNIT << lod, solid = 0;
        karst_point center = random_place(&random, place_at(1000 * i, 0, 1000), 16);
        karst_stroke2 stroke = ball_stroke(KARST_FILL, center, 0.5 * (1 << lod), 0);
        if (i % 3 == 1)
            stroke = (karst_stroke2){center, .op = KARST_FILL, .shape = KARST_CYLINDER,
                                     .radius = cell / 2, .height = 3 * cell};
        if (i % 3 == 2)
            stroke = (karst_stroke2){center, .op = KARST_FILL, .shape = KARST_BOX,
                                     .size = {3 * cell, cell, 3 * cell},
                                     .yaw = (uint32_t)(i % 2 * i * 997 % KARST_TURN)};
        commit_stroke(at.replica, stroke, NULL);
        karst_box box = box_around(center, lod);
        sample(at.plan, &box, density);
        for (int32_t j = 0; j < SAMPLES; j++)
            solid += density[j] < 0;
        assert_true(solid >= (i % 3 ? 3 : 1));
    }
    leave(&at);
}

/* ---- Surfaces move by what is stated, and density stays a distance ---- */

/* It sculpts where a ray hits, and gives how far the surface then has moved along its normal. */
static double sculpt_at(const site *at, const karst_answer *hit, double radius, double strength)
{
    const int32_t *normal = hit->normal;
    double out = (fmax(strength, 0) + 0.5) / INT16_MAX;
    karst_point from =
        karst_plus(hit->position, place_at(normal[0] * out, normal[1] * out, normal[2] * out));
    commit_stroke(at->replica, ball_stroke(KARST_SCULPT, hit->position, radius, strength), NULL);
    return out * INT16_MAX -
           (double)cast_ray(at->plan, from, -normal[0], -normal[1], -normal[2]).distance /
               KARST_UNIT;
}

static void a_sculpt_moves_a_plane_of_any_tilt_by_its_strength(void **state)
{
    (void)state;
    uint64_t random = 7;
    site at = site_on(terrain_of_text(LEVEL_GROUND, 1));
    for (int32_t i = 0; i < test_rounds(16); i++) {
        karst_stroke2 slab = {place_at(200 * i, 0, 1000),
                              .op = KARST_FILL,
                              .shape = KARST_BOX,
                              .size = {16000, 16000, 6000},
                              .yaw = (uint32_t)random_between(&random, 0, KARST_TURN - 1),
                              .pitch = (uint32_t)random_between(&random, 0, KARST_TURN / 8)};
        commit_stroke(at.replica, slab, NULL);
        double radius = 3 * pow(7, random_real(&random, 0, 1)),
               strength = fmin(radius / 3, 7) * random_real(&random, 0.01, 1) * (i % 2 ? 1 : -1);
        karst_answer hit = cast_ray(at.plan, karst_raised(slab.center, 12000), 0, 0, -1);
        assert_near(sculpt_at(&at, &hit, radius, strength), strength, 0.06 + fabs(strength) * 0.05);
    }
    leave(&at);
}

static int compare_reals(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_of(double *values, size_t count)
{
    assert_true(count > 0);
    qsort(values, count, sizeof *values, compare_reals);
    return values[count / 2];
}

/* Creases and thin parts have no one slope, so these go by the median. */
static void after_any_run_density_is_a_distance_and_a_sculpt_is_like_the_first(void **state)
{
    (void)state;
    static int16_t generated[SAMPLES], density[SAMPLES];
    static double errors[SAMPLES];
    uint64_t random = 8;
    for (int32_t round = 0; round < test_rounds(10); round++) {
        site at = site_of_round(round);
        for (int32_t i = 0; i < 40; i++)
            commit_stroke(at.replica,
                          random_stroke2(&random, i % 2 ? KARST_SCULPT : 0,
                                         random_place(&random, at.floor, 6), 14),
                          NULL);
        karst_box box = box_around(at.floor, 0);
        sample(at.terrain->plan, &box, generated);
        sample(at.plan, &box, density);
        size_t count = 0;
        for (int32_t j = SIDE * SIDE; j < SAMPLES - SIDE * SIDE; j++) {
            const int16_t *here = density + j;
            double slope = hypot(hypot(here[1] - here[-1], here[SIDE] - here[-SIDE]),
                                 here[SIDE * SIDE] - here[-SIDE * SIDE]);
            if (abs(*here) < KARST_UNIT && abs(*here - generated[j]) > KARST_UNIT / 4)
                errors[count++] = fabs(slope / (2 * KARST_UNIT) - 1);
        }
        /* Where little edited surface is left, buried joints between fills weigh more. */
        assert_near(median_of(errors, count), 0, count < 200 ? 0.3 : 0.15);
        count = 0;
        for (int32_t tries = 0; tries < 200 && count < 9; tries++) {
            karst_point way = random_place(&random, (karst_point){0}, 1);
            karst_answer hit = cast_ray(at.plan, random_place(&random, at.floor, 8), (int32_t)way.x,
                                        (int32_t)way.y, (int32_t)way.z);
            if (hit.hit && hit.distance > KARST_UNIT && hit.distance < 10 * KARST_UNIT)
                errors[count++] = fabs(sculpt_at(&at, &hit, 5, 0.5) - 0.5);
        }
        assert_near(median_of(errors, count), 0, 0.15);
        leave(&at);
    }
}

static void strokes_where_a_ray_hits_always_make_progress(void **state)
{
    (void)state;
    static const karst_stroke_op ops[] = {KARST_DIG, KARST_FILL, KARST_SCULPT};
    uint64_t random = 9;
    for (int32_t round = 0; round < test_rounds(66); round++) {
        site at = round % 11 < 10 ? site_of_round(round % 11 + round / 11 * 10)
                                  : site_on(terrain_of_text(LEVEL_GROUND, 1));
        karst_stroke2 stroke = random_stroke2(&random, ops[round % 3], (karst_point){0}, 2);
        stroke.strength = stroke.op == KARST_SCULPT ? -KARST_UNIT / 4 : 0;
        karst_point axis = stroke.end, eye = karst_plus(at.floor, place_at(0.5, 0.4, 6));
        int32_t way = stroke.op == KARST_FILL ? -1 : 1, last = -way * INT32_MAX;
        for (int32_t i = 0; i < 24; i++) {
            karst_answer hit = cast_ray(at.plan, eye, 0, 0, -1);
            if (!hit.hit || hit.distance < KARST_UNIT)
                break;
            /* Over three strokes the surface moves by a tenth of a voxel at least. */
            if (i % 3 == 0) {
                assert_true(way * ((int64_t)hit.distance - last) > KARST_UNIT / 10);
                last = hit.distance;
            }
            stroke.center = hit.position;
            stroke.end =
                stroke.shape == KARST_CAPSULE ? karst_plus(hit.position, axis) : stroke.end;
            commit_stroke(at.replica, stroke, NULL);
        }
        leave(&at);
    }
}

/* It adds up the materials of the 27 tiles around a place, which hold every stroke. */
static void count_materials(const karst_plan *plan, karst_point place, int64_t counts[256])
{
    static uint8_t materials[SAMPLES];
    memset(counts, 0, 256 * sizeof *counts);
    for (int32_t tile = 0; tile < 27; tile++) {
        karst_tile_key key = {0, (int32_t)(place.x >> 13) + tile % 3 - 1,
                              (int32_t)(place.y >> 13) + tile / 3 % 3 - 1,
                              (int32_t)(place.z >> 13) + tile / 9 - 1};
        karst_tile_materials(plan, best_scratch(), key, 0, materials, NULL);
        for (int32_t i = 0; i < 32 * 32 * 32; i++)
            counts[materials[1 + i % 32 + SIDE * (1 + i / 32 % 32 + SIDE * (1 + i / 1024))]]++;
    }
}

static void no_run_of_strokes_yields_a_material_that_is_not_there(void **state)
{
    (void)state;
    uint64_t random = 10;
    for (int32_t round = 0; round < test_rounds(10); round++) {
        site at = site_of_round(round);
        int64_t there[256], left[256];
        count_materials(at.plan, at.floor, there);
        for (int32_t i = 0; i < 60; i++) {
            karst_stroke2 stroke =
                random_stroke2(&random, 0, random_place(&random, at.floor, 6), 11);
            /* Gold that is painted and dug away, or painted on air, must not come back. */
            stroke.material = stroke.material ? KARST_MATERIAL_GOLD : 0;
            const karst_outcome *outcome = commit_stroke(at.replica, stroke, NULL);
            for (int id = 1; id < 256; id++) {
                if (karst_brush_of(stroke.op)->step)
                    assert_true(there[id] > 0 || outcome->added[id] == 0);
                there[id] += (int64_t)outcome->added[id] - outcome->removed[id];
                assert_true(there[id] >= 0);
            }
        }
        count_materials(at.plan, at.floor, left);
        assert_memory_equal(there + 1, left + 1, 255 * sizeof *left);
        leave(&at);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(digs_and_fills_are_their_shapes),
        cmocka_unit_test(boxes_on_whole_voxels_match_an_array_of_voxels),
        cmocka_unit_test(any_shape_that_is_dug_and_filled_again_is_even),
        cmocka_unit_test(coarse_points_are_solid_where_lod_0_is),
        cmocka_unit_test(even_floors_are_within_half_a_cell_at_every_lod),
        cmocka_unit_test(what_is_a_cell_thick_shows),
        cmocka_unit_test(a_sculpt_moves_a_plane_of_any_tilt_by_its_strength),
        cmocka_unit_test(after_any_run_density_is_a_distance_and_a_sculpt_is_like_the_first),
        cmocka_unit_test(strokes_where_a_ray_hits_always_make_progress),
        cmocka_unit_test(no_run_of_strokes_yields_a_material_that_is_not_there),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
