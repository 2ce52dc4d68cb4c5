/* These tests drive a view of `depths` with occlusion, and check it with rays of their own, which
 * go through the density of the very tiles that are shown. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/process.h"
#include "core/karst_query.h"
#include "runtime/jobs/accounts.h"
#include "runtime/views/dents.h"
#include "runtime/views/survey.h"
#include "runtime/views/view.h"
#include "tests/support/session.h"
#include "tests/support/world.h"

enum {
    TUNNELS = 1,
    MAZE = 3,
    ISLANDS = 6,
    DEEP = -20016, /* Nothing but rock is generated at this height. */
    STRATES = 8,
    BRICKS = 2048,
    EYE_HEIGHT = 7
};

typedef struct brick {
    karst_tile_key key;
    int16_t *samples;
} brick;

static struct fixture {
    test_runtime test;
    karstd_world *world;
    karst_codec *codec;
    karstd_client client;
    karstd_view *view;
    Karst__V1__Camera camera;
    uint64_t moves, bytes;
    uint32_t draws, wakes;
    bool is_complete;
    brick bricks[BRICKS];
} f;

static void wake(void *context)
{
    (void)context;
    f.wakes++;
}

static void open_view(void)
{
    karstd_runtime *runtime = &f.test.runtime;
    if (f.view)
        karstd_view_free(f.view);
    f.view = karstd_view_new(&(karstd_view_host){runtime->loop, &runtime->env, runtime->tiles,
                                                 &f.client, wake, .pool = runtime->workers.pool,
                                                 &runtime->occupancy},
                             f.world);
    f.view->window = UINT64_MAX / 4;
    f.bytes = 0;
}

static int set_up(void **state)
{
    (void)state;
    memset(&f, 0, sizeof f);
    karstd_runtime_def def = small_def();
    def.adds_demo = true;
    runtime_open(&f.test, def);
    f.world = world_named(&f.test, KARSTD_DEMO_WORLD);
    f.codec = karst_codec_new(karst_isa_best());
    karstd_client_init(&f.client);
    open_view();
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    karstd_view_free(f.view);
    runtime_close(&f.test);
    karst_codec_free(f.codec);
    for (int i = 0; i < BRICKS; i++)
        free(f.bricks[i].samples);
    return 0;
}

static void add_tile(karstd_view_sink *sink, const karstd_view_tile *tile)
{
    (void)sink;
    f.bytes += tile->is_air ? 0 : tile->tile->size;
}

static void end_batch(karstd_view_sink *sink, Karst__V1__Batch *batch)
{
    (void)sink;
    f.is_complete = batch->waiting == 0;
}

static void fill(void)
{
    karstd_view_fill(f.view, &(karstd_view_sink){add_tile, end_batch}, SIZE_MAX / 4, UINT64_MAX);
    assert_int_equal(f.view->failure.status, KARST_OK);
}

static void complete(void)
{
    for (f.is_complete = false, fill(); !f.is_complete; fill())
        runtime_wait(&f.test);
}

static void aim(void)
{
    assert_int_equal(karstd_view_move(f.view, ++f.moves, &f.camera, NULL, &(karst_problem){0}),
                     KARST_OK);
}

static void look(bool occlusion)
{
    f.camera.occlusion = occlusion;
    aim();
    complete();
}

static void stand_on_landing(int32_t strate)
{
    double landing = (double)karst_plan_strate(f.world->terrain->plan, strate)->landing;
    f.camera = (Karst__V1__Camera){MESSAGE(camera), 0, 0, landing / KARST_UNIT + EYE_HEIGHT,
                                   .forward_x = 1};
}

static uint64_t metric(karstd_metric which)
{
    return (uint64_t)f.test.runtime.env.metrics.values[which];
}

/* ---- The tests' own rays ---- */

static double draw(void)
{
    return karst_pick(1, f.draws++, -10000, 10000) / 10000.0;
}

static karst_tile_key leaf_at(const double place[3], const karstd_tree_node **leaf)
{
    for (int32_t lod = KARST_LOD_MAX;; lod--) {
        double side = KARST_TILE_CELLS << lod;
        karst_tile_key key = {lod, (int32_t)floor(place[0] / side), (int32_t)floor(place[1] / side),
                              (int32_t)floor(place[2] / side)};
        *leaf = lod == KARST_LOD_MAX
                    ? karstd_tree_find(&f.view->tree, key)
                    : &(*leaf)->children[(key.x & 1) | (key.y & 1) << 1 | (key.z & 1) << 2];
        if (!*leaf || !(*leaf)->children)
            return key;
    }
}

static bool is_solid_in(karst_tile_key key, const double place[3])
{
    brick *slot =
        &f.bricks[karst_reseed_pair(karst_reseed_pair(0, key.lod, key.x), key.y, key.z) % BRICKS];
    if (!slot->samples || memcmp(&slot->key, &key, sizeof key) != 0) {
        *slot = (brick){key, slot->samples ? slot->samples : karstd_alloc(KARST_BRICK_BYTES)};
        assert_int_equal(karst_tile_density(f.world->terrain->plan, karst_codec_scratch(f.codec),
                                            key, 0, slot->samples),
                         KARST_OK);
    }
    const int32_t corner[3] = {key.x, key.y, key.z};
    double density = 0;
    for (int i = 0; i < 8; i++) {
        double weight = 1;
        int32_t index = 0;
        for (int axis = 2; axis >= 0; axis--) {
            double at = place[axis] / (1 << key.lod) - corner[axis] * KARST_TILE_CELLS;
            int32_t cell = (int32_t)at, side = i >> axis & 1;
            weight *= side ? at - cell : 1 - (at - cell);
            index = index * KARST_BRICK_SIDE + cell + side + 1;
        }
        density += weight * slot->samples[index];
    }
    return density < 0;
}

static bool is_occluded(karst_tile_key key)
{
    return karst_lod_rules_judge(&f.view->rules, key, true, false, &KARST_NEAR_ALL).wish ==
           KARST_OCCLUDED;
}

/* Casts a ray through a random pixel of a level camera. */
static bool ray_first_meets_occluded_tile(void)
{
    double side = draw() * 1.03,
           way[3] = {f.camera.forward_x - side * f.camera.forward_y,
                     f.camera.forward_y + side * f.camera.forward_x, draw() * 0.58};
    double place[3] = {f.camera.x, f.camera.y, f.camera.z};
    for (;;) {
        const karstd_tree_node *leaf;
        karst_tile_key key = leaf_at(place, &leaf);
        if (!leaf || !leaf->shown)
            return false;
        if (leaf->hash && is_solid_in(key, place))
            return is_occluded(key);
        for (int axis = 0; axis < 3; axis++)
            place[axis] += way[axis] * 0.4 * (1 << key.lod);
    }
}

static double room_toward(double x, double y, double z)
{
    karst_query ray = {.kind = KARST_QUERY_RAY,
                       .position = {(int64_t)(f.camera.x * KARST_UNIT),
                                    (int64_t)(f.camera.y * KARST_UNIT),
                                    (int64_t)(f.camera.z * KARST_UNIT)},
                       .direction = {(int32_t)(x * 1000), (int32_t)(y * 1000), (int32_t)(z * 1000)},
                       .distance = 32 * KARST_UNIT};
    karst_answer answer;
    assert_int_equal(
        karst_query_run(f.world->terrain->plan, karst_codec_scratch(f.codec), &ray, 1, &answer),
        KARST_OK);
    return answer.hit ? (double)answer.distance / KARST_UNIT : 32;
}

/* Goes a fifth of a second at 3 m/s, keeps near the floor, and turns away from walls. */
static void take_step(void)
{
    double heading = atan2f(f.camera.forward_y, f.camera.forward_x);
    for (int i = 1; i < 200 && room_toward(cos(heading), sin(heading), 0) < 6; i++)
        heading += draw() * i / 8;
    f.camera.forward_x = (float)cos(heading);
    f.camera.forward_y = (float)sin(heading);
    f.camera.x += 2.4 * f.camera.forward_x;
    f.camera.y += 2.4 * f.camera.forward_y;
    double below = room_toward(0, 0, -1), above = room_toward(0, 0, 1);
    f.camera.z += fmax(fmin(EYE_HEIGHT, (below + above) / 2) - below, -2);
}

/* The rays start where the camera is before the view has heard of that. */
static double share_of_rays_on_a_walk(int steps, int rays)
{
    int bad = 0;
    for (int step = 0; step < steps; step++) {
        take_step();
        for (int i = 0; i < rays; i++)
            bad += ray_first_meets_occluded_tile();
        look(true);
    }
    return (double)bad / steps / rays;
}

/* ---- Tests ---- */

static void few_rays_from_a_walker_first_meet_an_occluded_tile(void **state)
{
    (void)state;
    bool is_full = test_rounds(1) > 1;
    for (int32_t strate = 0; strate < STRATES; strate++) {
        if (!is_full && strate != TUNNELS && strate != ISLANDS)
            continue;
        stand_on_landing(strate);
        look(true);
        double share = share_of_rays_on_a_walk(test_rounds(30), 100);
        print_message("strate %d: %.2f%% of the rays\n", strate, 100 * share);
        assert_true(share < 0.01);
    }
}

/* This also shows that the test's rays can fail. */
static void a_camera_that_the_view_does_not_follow_sees_occluded_tiles(void **state)
{
    (void)state;
    stand_on_landing(TUNNELS);
    look(true);
    int bad = 0;
    for (int step = 0; step < 400; step++) {
        take_step();
        for (int i = 0; i < 10; i++)
            bad += ray_first_meets_occluded_tile();
    }
    assert_true(bad > 400);
}

static void a_view_in_tunnels_makes_and_sends_far_fewer_tiles(void **state)
{
    (void)state;
    stand_on_landing(TUNNELS);
    look(true);
    uint64_t bytes = f.bytes, made = metric(KARSTD_TILES_GENERATED);
    assert_in_range(made, 1, f.view->tree.leaves); /* None was made only to be replaced. */
    open_view();
    look(false);
    assert_true(bytes < f.bytes * 4 / 10 && made < f.view->tree.leaves * 4 / 10);
}

static void occlusion_can_be_turned_on_and_off_and_leaves_no_gap(void **state)
{
    (void)state;
    stand_on_landing(MAZE);
    f.camera.pixel_error = 20;
    look(false);
    uint32_t leaves = f.view->tree.leaves;
    uint64_t size = f.view->tree.size;
    look(true);
    assert_true(f.view->tree.size < size * 3 / 4);
    for (int i = 0; i < 2000; i++) {
        const karstd_tree_node *leaf;
        double range = 4000 >> i % 8;
        leaf_at((double[3]){draw() * range, draw() * range, f.camera.z + draw() * range}, &leaf);
        assert_true(leaf && leaf->shown);
    }
    look(false);
    assert_true(f.view->tree.leaves == leaves && f.view->tree.size == size);
}

static void turning_round_needs_no_survey(void **state)
{
    (void)state;
    stand_on_landing(TUNNELS);
    look(true);
    f.camera.forward_x = -1;
    aim();
    assert_false(karstd_occlusion_is_busy(f.view));
    complete();
    assert_true(share_of_rays_on_a_walk(1, 2000) < 0.01);
}

static void edit(karst_stroke2 stroke)
{
    awaited change;
    edit_submit(&f.test, f.world, stroke, "", &change);
    assert_int_equal(await_change(&f.test, &change).problem.status, KARST_OK);
    karstd_record *record =
        karstd_records_at(&f.world->recent, karstd_records_count(&f.world->recent) - 1);
    karstd_view_note_edits(f.view, &(karstd_news){&record, 1});
}

static int32_t lod_at(double x, double y, double z)
{
    const karstd_tree_node *leaf;
    return leaf_at((double[3]){x, y, z}, &leaf).lod;
}

/* A bore of 190 voxels, far under the last strate, is closed by a plug near the camera. */
static void a_dig_has_what_it_opens_refined_though_the_camera_rests(void **state)
{
    (void)state;
    for (int x = 0; x <= 190; x += 10) {
        if (x != 20 && x != 30)
            edit(sphere_stroke(KARST_DIG, x, 16, DEEP, 9));
    }
    f.camera = (Karst__V1__Camera){MESSAGE(camera), 0, 16, DEEP, .forward_x = 1};
    look(true);
    assert_true(lod_at(190, 16, DEEP) > 0);
    edit(sphere_stroke(KARST_DIG, 25, 300, DEEP, 9));
    assert_false(karstd_occlusion_is_busy(f.view)); /* Nobody can see that dig. */
    edit(sphere_stroke(KARST_DIG, 25, 16, DEEP, 18));
    complete();
    assert_int_equal(lod_at(190, 16, DEEP), 0);
    assert_true(lod_at(190, 150, DEEP) > 0);
}

/* The plug lies in a bore of radius 3, which leads to a hall. */
static void a_narrow_bore_is_refined_however_many_digs_come_with_its_opening(void **state)
{
    (void)state;
    const int others[] = {0, 7, 8, 40, KARSTD_SURVEY_TARGETS + 2};
    for (int round = 0; round < test_rounds(5); round++) {
        int y = round * 2048 + 16;
        open_view();
        for (int x = 0; x <= 190; x += 4) {
            if (x < 56 || x > 68)
                edit(sphere_stroke(KARST_DIG, x, y, DEEP, x < 56 ? 9 : 3));
        }
        edit(sphere_stroke(KARST_DIG, 200, y, DEEP, 20));
        f.camera =
            (Karst__V1__Camera){MESSAGE(camera), 0, y, DEEP, .forward_x = 1, .distance = 500};
        look(true);
        assert_true(lod_at(215, y, DEEP) > 0);
        for (int i = 0; i < others[round % 5]; i++)
            edit(sphere_stroke(KARST_DIG, i % 12 * 4, y + 9 + i / 12 * 2, DEEP, 3));
        edit(sphere_stroke(KARST_DIG, 65, y, DEEP, 5));
        complete();
        assert_int_equal(lod_at(215, y, DEEP), 0);
    }
}

/* Each dig of a shaft is a dent. The shaft soon leaves the tiles that were seen. */
static void a_shaft_is_refined_as_it_is_dug_away_from_a_resting_camera(void **state)
{
    (void)state;
    edit(sphere_stroke(KARST_DIG, 0, 16, DEEP, 9));
    f.camera = (Karst__V1__Camera){MESSAGE(camera), 0, 16, DEEP, .forward_x = 1, .distance = 500};
    look(true);
    assert_true(lod_at(150, 16, DEEP) > 0);
    for (int x = 6; x <= 150; x += 6) {
        edit(sphere_stroke(KARST_DIG, x, 16, DEEP, 7));
        complete();
    }
    assert_int_equal(lod_at(150, 16, DEEP), 0);
}

static void an_edit_that_reaches_no_shown_tile_needs_no_turn(void **state)
{
    (void)state;
    f.camera = (Karst__V1__Camera){MESSAGE(camera), 0, 16, DEEP, .forward_x = 1, .distance = 500};
    look(true);
    f.wakes = 0;
    edit(sphere_stroke(KARST_DIG, 5000, 16, DEEP, 9));
    assert_int_equal(f.wakes, 0);
    assert_int_equal(f.view->shown_head.revision, 1);
    edit(sphere_stroke(KARST_DIG, 400, 16, DEEP, 9));
    assert_int_equal(f.wakes, 1);
    assert_int_equal(f.view->shown_head.revision, 1);
}

/* A thin floor lies over a cellar. */
static void only_a_box_with_air_on_two_sides_is_no_dent(void **state)
{
    (void)state;
    karst_terrain *slab =
        terrain_of_text("strates: [{archetype: custom, density: abs(z + 30) - 2}]", 1);
    karstd_revision revision = {.worker = &(karstd_worker){.codec = f.codec}, .terrain = *slab};
    karstd_occupancy_reader reader = {&f.test.runtime.occupancy, &revision, .allowance = 1000};
    for (int x = -40; x < 8; x += 3) {
        for (int z = -48; z < -20; z++) {
            /* The faces lie at z - 1 and z + 10, and the rock from -31 to -29. */
            karst_bounds box = {{x, x, z}, {x + 29, x + 5, z + 10}};
            assert_int_equal(karstd_is_dent(&reader, &box), z - 1 >= -31 || z + 10 <= -29);
        }
    }
    assert_false(karstd_is_dent(&reader, &(karst_bounds){{0, 0, 0}, {30, 5, 5}}));
    karstd_occupancy_reader_close(&reader);
    free(slab);
}

static const char low_hall[] = "strates: [{archetype: custom, density: 5 - abs(z - 8)}]";

/* Returns the most tiles that a slice made. Each slice of a cancelled job is over at once. */
static uint32_t survey_in_slices(karstd_survey *survey, bool pauses, bool evicts)
{
    *survey = (karstd_survey){{{0, 0, 8}, .reach = 32, .distance = 600, .spread_rays = 16}};
    karst_terrain *hall = terrain_of_text(low_hall, 1);
    karstd_revision revision = {.worker = &(karstd_worker){.codec = f.codec}, .terrain = *hall};
    karstd_job job = {.is_cancelled = pauses, .slice_end = UINT64_MAX};
    karstd_occupancy_cache cache;
    karstd_occupancy_cache_init(&cache, &f.test.runtime.env.settings);
    uint32_t most = 0;
    for (bool goes_on = true; goes_on;) {
        karstd_occupancy_reader reader = {&cache, &revision, &job};
        while (goes_on && !reader.has_refused)
            goes_on = karstd_survey_step(survey, &reader);
        most = reader.made > most ? reader.made : most;
        karstd_occupancy_reader_close(&reader);
        if (evicts) {
            karstd_occupancy_cache_free(&cache);
            karstd_occupancy_cache_init(&cache, &f.test.runtime.env.settings);
        }
    }
    karstd_occupancy_cache_free(&cache);
    free(hall);
    return most;
}

static void a_survey_pauses_within_a_ray_and_sees_the_same_though_the_cache_evicts(void **state)
{
    (void)state;
    static karstd_survey whole, sliced;
    assert_true(survey_in_slices(&whole, false, false) > 20);
    for (int evicts = 0; evicts < 2; evicts++) {
        assert_in_range(survey_in_slices(&sliced, true, evicts), 1, evicts ? 32 : 1);
        assert_int_equal(sliced.progress.draws, whole.progress.draws);
        assert_memory_equal(&sliced.seen, &whole.seen, sizeof whole.seen);
    }
}

/* In a low hall, the widest view needs about a thousand tiles of occupancy. */
static void what_a_survey_leaves_is_surveyed_though_the_camera_rests(void **state)
{
    (void)state;
    awaited change = {0};
    karstd_world_def def = {"hall", 1, .layout = low_hall, .layout_size = sizeof low_hall - 1};
    karstd_worlds_create(f.test.runtime.worlds, &def, on_awaited, &change);
    f.world = await_change(&f.test, &change).world;
    f.test.runtime.occupancy.survey_tiles = 200;
    open_view();
    f.camera = (Karst__V1__Camera){MESSAGE(camera), .z = 8, .forward_x = 1};
    f.camera.distance = 65536;
    f.camera.pixel_error = 0.01F;
    f.camera.occlusion = true;
    aim();
    int surveys = 0;
    for (; karstd_occlusion_is_busy(f.view); surveys++) {
        assert_true(surveys < KARSTD_SURVEY_SECTORS);
        karstd_occlusion_start(f.view);
        for (f.view->needs_selection = false;
             !f.view->needs_selection && karstd_occlusion_is_busy(f.view);) {
            runtime_wait(&f.test);
            karstd_occlusion_take_news(f.view);
        }
    }
    assert_true(surveys > 1);
    for (int i = 0; i < 64; i++) {
        karst_tile_key key = {3, (int32_t)floor(4 * cos(i / 10.0)),
                              (int32_t)floor(4 * sin(i / 10.0)), 0};
        assert_true(karst_seen_has(f.view->rules.seen, key));
    }
}

static void surveys_keep_to_a_share_of_the_workers_and_outlast_their_client(void **state)
{
    (void)state;
    karstd_account *account = karstd_account_open(&f.test.runtime.accounts, 't', "surveyor");
    f.view->host.client = &account->client;
    stand_on_landing(TUNNELS);
    f.camera.occlusion = true;
    aim();
    /* No worker may take the survey while the client has its share. */
    account->client.long_jobs = 1000;
    karstd_occlusion_start(f.view);
    uv_sleep(20);
    assert_true(karstd_pool_has_waiting(f.view->host.pool));
    open_view();
    account->client.long_jobs = 0;
    f.view->host.client = &account->client;
    aim();
    karstd_occlusion_start(f.view);
    while (karstd_pool_has_waiting(f.view->host.pool))
        uv_sleep(0);
    open_view();
    karstd_account_release(account);
}

static void a_camera_in_rock_sees_the_first_hollow_unless_air_is_beside_it(void **state)
{
    (void)state;
    edit(sphere_stroke(KARST_DIG, 0, 16, DEEP, 9));
    edit(sphere_stroke(KARST_DIG, 160, 16, DEEP, 20));
    f.camera = (Karst__V1__Camera){MESSAGE(camera), 10, 16, DEEP, .forward_x = 1, .distance = 500};
    look(true);
    assert_true(lod_at(179, 16, DEEP) > 0);
    f.camera.x = 30;
    look(true);
    assert_int_equal(lod_at(179, 16, DEEP), 0);
}

static void a_camera_that_keeps_jumping_still_gets_cover(void **state)
{
    (void)state;
    stand_on_landing(TUNNELS);
    for (int jumps = 0; jumps == 0 || f.view->is_unsurveyed; jumps++) {
        assert_true(jumps < 100000);
        f.camera.x = jumps % 2 * 1000;
        f.camera.occlusion = true;
        aim();
        fill();
        runtime_wait(&f.test);
        fill();
    }
}

static void a_view_can_end_during_a_survey_whose_memory_it_pays_for(void **state)
{
    (void)state;
    karstd_quota quota;
    karstd_quota_init(&quota, &f.test.runtime.quotas, wake, NULL);
    for (int turns = 0; turns < 4; turns++) {
        f.view->host.quota = &quota;
        stand_on_landing(turns);
        f.camera.occlusion = true;
        aim();
        assert_true(quota.bytes > 2 * sizeof(karst_seen));
        for (int i = 0; fill(), i < turns && f.view->is_unsurveyed; i++)
            runtime_wait(&f.test);
        open_view();
        assert_int_equal(quota.bytes, 0);
    }
    karstd_quota_free(&quota);
}

static void the_seen_tiles_stay_while_they_are_in_the_window(void **state)
{
    (void)state;
    static karst_seen seen;
    karst_seen_center(&seen, (double[3]){0});
    karst_seen_add(&seen, (karst_tile_key){1, -3, 5, -7});
    karst_seen_center(&seen, (double[3]){200, -300, 100});
    assert_true(karst_seen_has(&seen, (karst_tile_key){1, -3, 5, -7}));
    assert_true(karst_seen_has(&seen, (karst_tile_key){3, -1, 1, -2}));
    assert_false(karst_seen_has(&seen, (karst_tile_key){1, -2, 5, -7}));
    karst_seen_center(&seen, (double[3]){-KARST_WORLD_EDGE, 0, 0});
    karst_seen_center(&seen, (double[3]){0});
    assert_false(karst_seen_has(&seen, (karst_tile_key){1, -3, 5, -7}));
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(few_rays_from_a_walker_first_meet_an_occluded_tile),
        TEST(a_camera_that_the_view_does_not_follow_sees_occluded_tiles),
        TEST(a_view_in_tunnels_makes_and_sends_far_fewer_tiles),
        TEST(occlusion_can_be_turned_on_and_off_and_leaves_no_gap),
        TEST(turning_round_needs_no_survey),
        TEST(a_dig_has_what_it_opens_refined_though_the_camera_rests),
        TEST(a_narrow_bore_is_refined_however_many_digs_come_with_its_opening),
        TEST(a_shaft_is_refined_as_it_is_dug_away_from_a_resting_camera),
        TEST(an_edit_that_reaches_no_shown_tile_needs_no_turn),
        TEST(only_a_box_with_air_on_two_sides_is_no_dent),
        TEST(a_survey_pauses_within_a_ray_and_sees_the_same_though_the_cache_evicts),
        TEST(what_a_survey_leaves_is_surveyed_though_the_camera_rests),
        TEST(surveys_keep_to_a_share_of_the_workers_and_outlast_their_client),
        TEST(a_camera_in_rock_sees_the_first_hollow_unless_air_is_beside_it),
        TEST(a_camera_that_keeps_jumping_still_gets_cover),
        TEST(a_view_can_end_during_a_survey_whose_memory_it_pays_for),
        cmocka_unit_test(the_seen_tiles_stay_while_they_are_in_the_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
