/* These tests check shapes on a canvas: their distances, their hulls, and the geometry that places
 * them. */
#include "tests/support/probe.h"

#include "core/math/sites.h"

static karst_point random_point(uint64_t *random, int32_t reach)
{
    karst_point point;
    point.x = random_between(random, -reach, reach);
    point.y = random_between(random, -reach, reach);
    point.z = random_between(random, -reach, reach);
    return point;
}

static karst_shape random_prism(uint64_t *random, karst_point center, int32_t size)
{
    karst_prism_def def = {center, .yaw = random_between(random, -KARST_TURN, KARST_TURN / 2)};
    for (int axis = 0; axis < 3; axis++)
        def.half[axis] = random_between(random, 64, size);
    def.corner = karst_max(random_between(random, -size, size), 0);
    def.edge = karst_max(random_between(random, -size / 2, size / 2), 0);
    karst_point rates = random_point(random, KARST_Q15);
    if (random_between(random, 0, 1)) {
        def.slope = (int32_t)rates.x;
    } else if (random_between(random, 0, 3)) {
        def.taper = (int32_t)rates.x;
        def.lean[0] = (int32_t)rates.y;
        def.lean[1] = (int32_t)rates.z;
    }
    return karst_prism(def);
}

static karst_shape random_shape(uint64_t *random, int32_t size)
{
    karst_point center = random_point(random, size * 2);
    int32_t radii[3];
    for (int axis = 0; axis < 3; axis++)
        radii[axis] = random_between(random, size / 8, size);
    int32_t floor = karst_max(random_between(random, -size, size), 0);
    switch (random_between(random, 0, 3)) {
    case 0:
        return karst_capsule((karst_capsule_def){
            {center, random_point(random, size * 3)}, {radii[0], radii[1]}, floor});
    case 1:
        return karst_ellipsoid((karst_ellipsoid_def){
            center, {radii[0], radii[1], radii[2]}, random_between(random, 0, KARST_TURN), floor});
    default:
        return random_prism(random, center, size);
    }
}

static karst_canvas draw(const karst_box *box, const karst_shape *shape, const karst_warp *warp,
                         karst_isa isa, karst_grid *grid)
{
    karst_canvas canvas = {
        .scratch = scratch_for(isa), .box = *box, .grid = grid, .margin = 2048, .limit = KARST_FAR};
    if (grid)
        *grid = karst_grid_take(canvas.scratch, box);
    karst_canvas_start(&canvas, true);
    karst_canvas_warp(&canvas, warp);
    karst_carve(&canvas, shape, 0, 0);
    return canvas;
}

/* A hull that is too tight shows as a sample that a small box misses and a large one has. */
static void shapes_keep_to_their_hulls_and_bounds(void **state)
{
    (void)state;
    uint64_t random = 1;
    int32_t touched = 0;
    for (int32_t round = 0; round < test_rounds(1500); round++) {
        int32_t lod = karst_max(random_between(&random, -6, 6), 0);
        karst_shape shape =
            random_shape(&random, 1024 << random_between(&random, 0, round % 8 ? 2 : 8) << lod / 2);
        karst_warp bent =
            karst_warp_make(random_bits(&random), 60 * KARST_UNIT, 12 * KARST_UNIT, round % 4096);
        const karst_warp *warp = round % 3 ? NULL : &bent;
        karst_box box = {lod, {-17, -17, -17}, {35, 35, 35}};
        karst_grid grid;
        draw(&box, &shape, warp, karst_isa_best(), &grid);
        int32_t at[24];
        int16_t expected[24];
        for (int32_t i = 0; i < 24; i++) {
            at[i] = random_between(&random, 0, KARST_BRICK_SAMPLES - 1);
            expected[i] = karst_grid_slice(&grid, at[i] / 1225)[at[i] % 1225];
        }
        karst_interval bound = draw(&box, &shape, warp, karst_isa_best(), NULL).bound;
        for (int32_t i = 0; i < 24; i++) {
            karst_box point = {
                lod, {at[i] % 35 - 17, at[i] / 35 % 35 - 17, at[i] / 1225 - 17}, {1, 1, 1}};
            draw(&point, &shape, warp, KARST_ISA_BASELINE, &grid);
            assert_int_equal(grid.samples[0], expected[i]);
            assert_true(expected[i] <= bound.high);
            assert_true(expected[i] <=
                        draw(&point, &shape, warp, KARST_ISA_BASELINE, NULL).bound.high);
            touched += expected[i] > -KARST_FAR;
        }
    }
    assert_true(touched > 5000);
}

static void expect_distance(karst_shape shape, int32_t x, int32_t y, int32_t z, double voxels)
{
    karst_grid grid;
    draw(&(karst_box){0, {x, y, z}, {1, 1, 1}}, &shape, NULL, karst_isa_best(), &grid);
    assert_true(fabs(-grid.samples[0] / 256.0 - voxels) < 0.03);
}

static void shapes_have_their_stated_measures(void **state)
{
    (void)state;
    const karst_point origin = {0, 0, 0};
    expect_distance(karst_sphere(origin, 1280), 3, 4, 0, 0);
    expect_distance(karst_sphere(origin, 500 << 8), 303, 0, 404, 5);
    karst_shape tunnel = karst_capsule(
        (karst_capsule_def){{origin, {40 << 8, 0, 10 << 8}}, {8 << 8, 4 << 8}, 3 << 8});
    expect_distance(tunnel, 20, 7, 5, 1);
    expect_distance(tunnel, 20, 2, 2, 0);
    expect_distance(karst_ellipsoid((karst_ellipsoid_def){
                        origin, {20 << 8, 10 << 8, 5 << 8}, KARST_TURN / 4, 0}),
                    0, 20, 0, 0);
    karst_prism_def def = {
        origin, {10 << 8, 4 << 8, 2 << 8}, .yaw = KARST_TURN / 4, .slope = KARST_Q15 / 4};
    expect_distance(karst_prism(def), 1, 8, 4, 0);
    def = (karst_prism_def){
        origin, {8 << 8, 8 << 8, 20 << 8}, .corner = 8 << 8, .taper = KARST_Q15 / 4};
    expect_distance(karst_prism(def), 3, 4, 12, 0);
}

static void angles_and_roots_are_accurate(void **state)
{
    (void)state;
    uint64_t random = 2;
    for (int32_t angle = 0; angle < KARST_TURN; angle++) {
        double radians = angle * 6.283185307179586 / KARST_TURN;
        assert_true(fabs(karst_sine(angle) - 32768 * sin(radians)) <= 4);
        assert_true(karst_sine(angle) <= KARST_Q15);
        int32_t found = karst_angle_of(llround(1e9 * cos(radians)), llround(1e9 * sin(radians)));
        assert_true(karst_abs((int16_t)(found - angle)) <= 3);
        uint64_t root = (random_bits(&random) >> (32 + angle % 32)) | 1;
        assert_int_equal(karst_sqrt64(root * root), root);
        assert_int_equal(karst_sqrt64(root * root - 1), root - 1);
    }
}

typedef struct census {
    int32_t site_count, link_count, loop_count;
    karst_site sites[4096];
    karst_site_link links[4096];
} census;

static void count_site(void *context, const karst_site *site)
{
    census *seen = context;
    seen->sites[seen->site_count++] = *site;
}

static void count_link(void *context, const karst_site_link *link)
{
    census *seen = context;
    seen->links[seen->link_count++] = *link;
    seen->loop_count += link->loop;
}

static void take_census(const karst_site_grid *grid, karst_region region, census *seen)
{
    seen->site_count = seen->link_count = seen->loop_count = 0;
    karst_visit_sites(grid, &region, 0, &(karst_site_visitor){seen, count_site, count_link});
}

static const karst_site *parent_of(const census *seen, const karst_site *site)
{
    for (const karst_site_link *link = seen->links; link < seen->links + seen->link_count; link++)
        if (link->from.id == site->id && !link->loop)
            return &link->to;
    fail();
    return NULL;
}

static void every_linked_site_leads_to_the_root_and_any_region_agrees(void **state)
{
    (void)state;
    static census all;
    static census some;
    karst_site_grid grid = {7, 101, KARST_PERCENT(35), true, KARST_PERCENT(40)};
    take_census(&grid, (karst_region){{-2600, -2600, 0}, {2600, 2600, 0}}, &all);
    assert_in_range(all.site_count, 880, 980);
    assert_in_range(all.loop_count, 200, 340);
    for (int32_t i = 0; i < all.site_count; i++) {
        const karst_site *site = &all.sites[i];
        for (int32_t steps = 0; !site->root && karst_level_length(site->place) < 2000 << 8;
             steps++) {
            assert_true(steps < 30);
            site = parent_of(&all, site);
        }
    }
    uint64_t random = 3;
    for (int32_t round = 0; round < 300; round++) {
        karst_point corner = random_point(&random, 2000 << 8);
        corner.z = 0;
        karst_region region = karst_region_around(corner, corner, round << 6);
        take_census(&grid, region, &some);
        int32_t next = 0;
        for (const karst_site_link *link = all.links; link < all.links + all.link_count; link++) {
            karst_region ends = karst_region_around(link->from.place, link->to.place, 0);
            if (next < some.link_count && some.links[next].id == link->id)
                next++;
            else
                assert_false(karst_regions_meet(&ends, &region));
        }
        assert_int_equal(next, some.link_count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_keep_to_their_hulls_and_bounds),
        cmocka_unit_test(shapes_have_their_stated_measures),
        cmocka_unit_test(angles_and_roots_are_accurate),
        cmocka_unit_test(every_linked_site_leads_to_the_root_and_any_region_agrees),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
