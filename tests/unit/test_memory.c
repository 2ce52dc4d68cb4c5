/* These tests count the runtime's allocations, and make them fail. The linker sends its calls of
 * malloc and the like through the functions below; those of shared libraries are not seen. */
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "proto/messages.h"
#include "tests/support/session.h"

enum {
    /* No struct of a fixed size is larger. The requests below are large enough that what they
     * choose the size of is. */
    SMALL_BYTES = 4096,
    MANY = 600
};

static _Atomic int64_t live_bytes;
static _Atomic int64_t large_left = -1; /* The large allocation that finds 0 here fails. */

static bool must_fail(size_t size)
{
    return size > SMALL_BYTES && !is_in_test_client && large_left-- == 0;
}

static void *counted(void *memory)
{
    live_bytes += (int64_t)malloc_usable_size(memory);
    return memory;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
 */
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size), *__wrap_realloc(void *memory, size_t size);
void __real_free(void *memory), __wrap_free(void *memory);

void *__wrap_malloc(size_t size)
{
    return must_fail(size) ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return must_fail(count * size) ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *memory, size_t size)
{
    if (must_fail(size))
        return NULL;
    live_bytes -= (int64_t)malloc_usable_size(memory);
    return counted(__real_realloc(memory, size));
}

void __wrap_free(void *memory)
{
    live_bytes -= (int64_t)malloc_usable_size(memory);
    __real_free(memory);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
 */

static struct fixture {
    test_runtime test;
    karstd_world *world;
    int64_t bytes_before;
} f;

/* The caches are small, so that tiles and bricks are made and read again and again. */
static int set_up(void **state)
{
    (void)state;
    karstd_runtime_def def = small_def();
    def.settings.memory_cache_mb = def.settings.edit_cache_mb = 1;
    f.bytes_before = live_bytes;
    runtime_open(&f.test, def);
    f.world = world_create(&f.test, "w");
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    runtime_close(&f.test);
    assert_int_equal(live_bytes, f.bytes_before);
    return 0;
}

static void ask(const Karst__V1__Request *request)
{
    test_session client;
    session_open(&client, &f.test, true);
    assert_int_equal(status_of_reply(session_ask(&client, request)), KARST_OK);
    session_close(&client);
}

/* Fails the first large allocation of a request, then the second, and so on, until it has none
 * left. `then`, unless NULL, follows on the same session. Past the first few dozen it takes
 * strides. It returns how often the request failed. */
static int fail_in_turn(const Karst__V1__Request *request, const Karst__V1__Request *then)
{
    int failures = 0, waits = 0;
    for (int64_t before = 0;; before += 1 + before / (test_rounds(1) * INT64_C(24))) {
        test_session client;
        session_open(&client, &f.test, true);
        uint64_t revision = f.world->head.revision;
        large_left = before;
        karst_status status = status_of_reply(session_ask(&client, request));
        if (status == KARST_OK && then)
            status = status_of_reply(session_ask(&client, then));
        bool has_failed = atomic_exchange(&large_left, -1) < 0;
        /* An edit that was refused is not there. One whose reply was lost may be. */
        if (status != KARST_OK && !client.session.ended && !then)
            assert_int_equal(f.world->head.revision, revision);
        session_close(&client);
        /* After a checkpoint has taken a failure, edits are refused until it is tried again. */
        if (status == KARST_ERR_STORAGE && before > 0 && waits++ < 40) {
            uv_sleep(250);
            continue;
        }
        if (status != KARST_OK)
            assert_true(has_failed && status == KARST_ERR_NO_MEMORY);
        failures += status != KARST_OK;
        if (!has_failed)
            break;
    }
    return failures;
}

/* A checkpoint in the background may take the failure that was meant for a request's only large
 * allocation, so there are several tries. */
static void fail_each_allocation(const Karst__V1__Request *request, const Karst__V1__Request *then)
{
    for (int tries = 1; fail_in_turn(request, then) == 0; tries++)
        assert_true(tries < 20);
}

/* The edits are replayed in a fork, which shows that the failures left no false brick behind. */
static void edits_fail_whole(void **state)
{
    (void)state;
    fail_each_allocation(dig_request("w", 0, 100), NULL);
    Karst__V1__Request *repeated = dig_request("w", 5, 100);
    repeated->edit->id = "once";
    ask(repeated);
    fail_each_allocation(repeated, NULL);
    Karst__V1__ForkWorld fork = {MESSAGE(fork_world), .source = "w", .name = "fork",
                                 .at_case = KARST__V1__FORK_WORLD__AT_REVISION, .revision = 1};
    fail_each_allocation(REQUEST(FORK_WORLD, fork_world, &fork), NULL);
    fork.name = "whole";
    fork.revision = f.world->head.revision;
    ask(REQUEST(FORK_WORLD, fork_world, &fork));
    assert_int_equal(world_named(&f.test, "whole")->head.digest, f.world->head.digest);
}

static void history_and_zones_fail(void **state)
{
    (void)state;
    ask(dig_request("w", 0, 200));
    Karst__V1__GetEdits history = {MESSAGE(get_edits), "w"};
    fail_each_allocation(REQUEST(GET_EDITS, get_edits, &history), NULL);
    Karst__V1__ForkWorld fork = {MESSAGE(fork_world), .source = "w", .name = "fork"};
    ask(REQUEST(FORK_WORLD, fork_world, &fork));
    history.world = "fork"; /* A fork has no recent edits in memory. */
    fail_each_allocation(REQUEST(GET_EDITS, get_edits, &history), NULL);

    static Karst__V1__ZoneSum zones[MANY], *list[MANY];
    for (int32_t i = 0; i < MANY; i++) {
        zones[i] = (Karst__V1__ZoneSum){MESSAGE(zone_sum), .x = -i};
        list[i] = &zones[i];
    }
    Karst__V1__GetZones request = {MESSAGE(get_zones), "fork", .n_zones = MANY, .zones = list};
    fail_each_allocation(REQUEST(GET_ZONES, get_zones, &request), NULL);
}

static void worlds_fail(void **state)
{
    (void)state;
    static char layout[2 * SMALL_BYTES] = "strates: [{archetype: noise}]\n";
    memset(layout + strlen(layout), '#', sizeof layout - strlen(layout));
    Karst__V1__CreateWorld creation = {MESSAGE(create_world), "new", .layout_name = "",
                                       .terrain_case = KARST__V1__CREATE_WORLD__TERRAIN_LAYOUT,
                                       .layout = {sizeof layout, (uint8_t *)layout}};
    fail_each_allocation(REQUEST(CREATE_WORLD, create_world, &creation), NULL);
    for (int i = 0; i < 40; i++)
        world_create(&f.test, (char[]){(char)('a' + i / 10), (char)('0' + i % 10), 0});
    Karst__V1__ListWorlds list = {MESSAGE(list_worlds)};
    fail_each_allocation(REQUEST(LIST_WORLDS, list_worlds, &list), NULL);
}

static void tiles_of_every_product_fail(void **state)
{
    (void)state;
    static Karst__V1__TileWant want = {MESSAGE(tile_want)}, *wants[MANY];
    for (int i = 0; i < MANY; i++)
        wants[i] = &want;
    ask(dig_request("w", 0, 2));
    for (int product = 1; product <= 3; product++) {
        Karst__V1__GetTiles request = {MESSAGE(get_tiles),
                                       .world = "w",
                                       .product = (Karst__V1__Product)product,
                                       .n_tiles = product == 1 ? MANY : 1,
                                       .tiles = wants,
                                       .fresh = product > 1};
        fail_each_allocation(REQUEST(GET_TILES, get_tiles, &request), NULL);
    }
}

static void queries_props_and_manifests_fail(void **state)
{
    (void)state;
    static Karst__V1__Query query = {MESSAGE(query), (Karst__V1__QueryKind)KARST_QUERY_POINT},
                            *queries[MANY];
    for (int i = 0; i < MANY; i++)
        queries[i] = &query;
    Karst__V1__RunQueries batch = {MESSAGE(run_queries), "w", .n_queries = MANY,
                                   .queries = queries};
    fail_each_allocation(REQUEST(RUN_QUERIES, run_queries, &batch), NULL);
    Karst__V1__CreateWorld creation = {MESSAGE(create_world), "caves"};
    ask(REQUEST(CREATE_WORLD, create_world, &creation));
    Karst__V1__Region region =
        karst_region_to_message(&(karst_region){{0, 0, -200}, {127, 127, -73}});
    Karst__V1__InRegion within = {MESSAGE(in_region), "caves", &region};
    fail_each_allocation(REQUEST(GET_PROPS, get_props, &within), NULL);
    region = karst_region_to_message(&(karst_region){{-256, -256, -1000}, {256, 256, 0}});
    fail_each_allocation(REQUEST(GET_MANIFEST, get_manifest, &within), NULL);
}

static void paths_and_maps_fail(void **state)
{
    (void)state;
    Karst__V1__Query path = {MESSAGE(query), KARST__V1__QUERY_KIND__QUERY_PATH, .end_x = 999},
                     *paths = &path;
    Karst__V1__RunQueries batch = {MESSAGE(run_queries), "w", .n_queries = 1, .queries = &paths};
    fail_each_allocation(REQUEST(RUN_QUERIES, run_queries, &batch), NULL);
    Karst__V1__Region region = karst_region_to_message(&(karst_region){{0, 0, 0}, {255, 255, 31}});
    Karst__V1__GetMap map = {MESSAGE(get_map), "w", KARST__V1__MAP_KIND__MAP_HEIGHT, &region};
    fail_each_allocation(REQUEST(GET_MAP, get_map, &map), NULL);
}

static void views_fail(void **state)
{
    (void)state;
    /* In the sky tiles are quick and small, so the view's own lists are what is large. */
    Karst__V1__CreateWorld creation = {MESSAGE(create_world), "sky"};
    ask(REQUEST(CREATE_WORLD, create_world, &creation));
    Karst__V1__Camera camera = {MESSAGE(camera), .z = 5000, .forward_x = 1, .pixel_error = 16,
                                .distance = 500};
    Karst__V1__OpenView view = {MESSAGE(open_view), "sky", .window_bytes = UINT32_MAX,
                                .focus_case = KARST__V1__OPEN_VIEW__FOCUS_CAMERA,
                                .camera = &camera};
    Karst__V1__Request *opening = REQUEST(OPEN_VIEW, open_view, &view);
    opening->id = 100;
    Karst__V1__Camera moved = camera;
    moved.x = 400;
    Karst__V1__UpdateView update = {MESSAGE(update_view), opening->id, .report = true,
                                    .focus_case = KARST__V1__UPDATE_VIEW__FOCUS_CAMERA,
                                    .camera = &moved};
    fail_each_allocation(opening, REQUEST(UPDATE_VIEW, update_view, &update));
}

/* Each round makes several times as many tiles and bricks as the caches of 1 MiB each can hold. */
static void memory_stays_within_the_caches(void **state)
{
    (void)state;
    int64_t idle = live_bytes;
    for (int round = 0; round < 4; round++) {
        for (int i = 0; i < 10; i++)
            ask(dig_request("w", 16 * 20 * (10 * round + i), 20));
        for (int32_t x = 0; x < 100; x++)
            karstd_tile_release(
                tile_fetch(&f.test, f.world, (karst_tile_key){0, 100 * round + x, 0, 0}));
        assert_in_range(live_bytes - idle, 1 << 20, 3 << 20);
    }
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(edits_fail_whole),
        TEST(history_and_zones_fail),
        TEST(worlds_fail),
        TEST(tiles_of_every_product_fail),
        TEST(queries_props_and_manifests_fail),
        TEST(paths_and_maps_fail),
        TEST(views_fail),
        TEST(memory_stays_within_the_caches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
