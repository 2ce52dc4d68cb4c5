/* These tests check the noise kernels against per-sample references, their bounds, and their
 * statistics. */
#include "tests/support/world.h"

#include "tests/support/noise_reference.h"

static karst_noise random_noise(uint64_t *random, bool flat)
{
    karst_noise_def def = {.style = (karst_noise_style)random_between(random, 0, flat ? 1 : 2)};
    def.octaves = random_between(random, 1, 4);
    def.wavelength =
        random_between(random, KARST_WAVELENGTH_MIN,
                       KARST_WAVELENGTH_MIN << random_between(random, 0, flat ? 11 : 6));
    def.amplitude = random_between(random, 0, flat ? 1 << 21 : INT16_MAX);
    def.gain = random_between(random, 1, KARST_RATIO_ONE);
    return karst_noise_make(random_bits(random), def);
}

static int32_t random_lod(uint64_t *random)
{
    return karst_max(random_between(random, -KARST_LOD_MAX, KARST_LOD_MAX), 0);
}

static void grids_equal_the_reference_on_every_instruction_set(void **state)
{
    (void)state;
    uint64_t random = 1;
    for (int32_t round = 0; round < test_rounds(40); round++) {
        karst_noise noise = random_noise(&random, false);
        karst_box box = random_box(&random, random_lod(&random));
        karst_interval bound = karst_noise3_bound(&noise, box.lod);
        karst_grid grids[KARST_ISA_COUNT];
        int32_t count = 0;
        for (karst_isa isa = 0; isa < KARST_ISA_COUNT; isa++) {
            karst_scratch *scratch = scratch_for(isa);
            if (scratch) {
                /* Every other round tries the plain kernels. */
                scratch->has_ssse3 = round % 2 && karst_processor_has_ssse3();
                grids[count] = karst_grid_take(scratch, &box);
                karst_noise3_set(scratch, &noise, &grids[count++]);
            }
        }
        int32_t area = box.size[0] * box.size[1];
        for (int32_t i = 0; i < area * box.size[2]; i++) {
            int32_t point[3] = {box.origin[0] + i % box.size[0],
                                box.origin[1] + i % area / box.size[0], box.origin[2] + i / area};
            int16_t expected = reference_noise3(&noise, box.lod, point);
            assert_true(expected >= bound.low && expected <= bound.high);
            for (int32_t k = 0; k < count; k++)
                assert_int_equal(karst_grid_slice(&grids[k], i / area)[i % area], expected);
        }
    }
}

static int32_t *warped_noise2(karst_scratch *scratch, const karst_noise noises[3],
                              const karst_box *box)
{
    karst_points points = karst_points_of_box(scratch, box, 0);
    karst_points warped = karst_points_warped(scratch, &points, noises + 1, box->lod);
    return karst_noise2(scratch, &noises[0], box->lod, &warped);
}

static void columns_equal_single_points_and_keep_their_bounds(void **state)
{
    (void)state;
    uint64_t random = 2;
    for (int32_t round = 0; round < test_rounds(300); round++) {
        karst_noise noises[3] = {random_noise(&random, true)};
        for (int i = 1; i < 3; i++)
            noises[i] =
                karst_noise_make(random_bits(&random),
                                 (karst_noise_def){KARST_NOISE_FBM, 1, 200 << 8, round << 4, 0});
        karst_box box = random_box(&random, random_lod(&random));
        karst_isa isa = karst_isa_available(round % KARST_ISA_COUNT) ? round % KARST_ISA_COUNT
                                                                     : karst_isa_best();
        karst_area area = karst_area_of_box(&box);
        area = karst_area_warped(isa, &area, noises + 1, box.lod);
        karst_interval bound = karst_noise2_bound(isa, &noises[0], box.lod, &area);
        int32_t count = box.size[0] * box.size[1];
        const int32_t *values = warped_noise2(scratch_for(isa), noises, &box);
        for (int32_t i = 0; i < count; i++)
            assert_true(values[i] >= bound.low && values[i] <= bound.high);

        int32_t i = random_between(&random, 0, count - 1);
        int32_t value = values[i];
        karst_box alone = {
            box.lod, {box.origin[0] + i % box.size[0], box.origin[1] + i / box.size[0]}, {1, 1, 1}};
        assert_int_equal(warped_noise2(scratch_for(KARST_ISA_BASELINE), noises, &alone)[0], value);
    }
}

typedef struct moments {
    double count, sum, squares, step_squares;
} moments;

static void add_sample(moments *seen, double value, double next)
{
    seen->count++;
    seen->sum += value;
    seen->squares += value * value;
    seen->step_squares += (next - value) * (next - value);
}

/* The moments are those of an octave of wavelength 8, in units of its amplitude. */
static void expect_healthy(const moments *seen, double deviation)
{
    assert_true(fabs(seen->sum / seen->count) < 0.03);
    assert_true(fabs(sqrt(seen->squares / seen->count) / deviation - 1) < 0.12);
    assert_true(fabs(sqrt(seen->step_squares / seen->count) * 8 - 0.48) < 0.06);
}

static void expect_healthy_at(uint64_t seed, const int32_t corner[3])
{
    karst_noise noise =
        karst_noise_make(seed, (karst_noise_def){KARST_NOISE_FBM, 1, 8 << 8, 8192, 0});
    moments solid = {0};
    moments flat = {0};
    for (int32_t tile = 0; tile < 24; tile++) {
        karst_scratch *scratch = best_scratch();
        karst_box box = {0, {corner[0], corner[1], corner[2]}, {35, 35, 35}};
        box.origin[0] += (corner[0] > 0 ? -35 : 35) * tile;
        karst_grid grid = karst_grid_take(scratch, &box);
        karst_noise3_set(scratch, &noise, &grid);
        karst_points points = karst_points_of_box(scratch, &box, 0);
        const int32_t *heights = karst_noise2(scratch, &noise, 0, &points);
        for (int32_t i = 0; i < 34 * 35; i++) {
            add_sample(&flat, heights[i] / 8192.0, heights[i + 35] / 8192.0);
            for (int32_t z = 0; z < 35; z++)
                add_sample(&solid, karst_grid_slice(&grid, z)[i] / 8192.0,
                           karst_grid_slice(&grid, z)[i + 35] / 8192.0);
        }
    }
    expect_healthy(&solid, 0.19);
    expect_healthy(&flat, 0.175);
}

static void noise_keeps_its_variance_at_the_corners_and_for_any_seed(void **state)
{
    (void)state;
    const uint64_t seeds[] = {0, UINT64_C(1) << 31, UINT64_MAX};
    for (int seed = 0; seed < 3; seed++) {
        expect_healthy_at(seeds[seed], (const int32_t[3]){0});
        for (int corner = 0; corner < 8; corner++) {
            int32_t place[3];
            for (int axis = 0; axis < 3; axis++)
                place[axis] = corner >> axis & 1 ? KARST_WORLD_EDGE - 33 : -KARST_WORLD_EDGE - 1;
            expect_healthy_at(seeds[seed], place);
        }
    }
}

static void fine_octaves_drop_out_above_lod_0(void **state)
{
    (void)state;
    karst_noise noise =
        karst_noise_make(1, (karst_noise_def){KARST_NOISE_FBM, 6, 64 << 8, 4096, 0});
    const int32_t expected[KARST_LOD_MAX + 1] = {6, 4, 3, 2, 1, 1, 1, 1, 1, 1, 1};
    for (int32_t lod = 0; lod <= KARST_LOD_MAX; lod++)
        assert_int_equal(karst_noise_octaves_at(&noise, lod), expected[lod]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grids_equal_the_reference_on_every_instruction_set),
        cmocka_unit_test(columns_equal_single_points_and_keep_their_bounds),
        cmocka_unit_test(noise_keeps_its_variance_at_the_corners_and_for_any_seed),
        cmocka_unit_test(fine_octaves_drop_out_above_lod_0),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
