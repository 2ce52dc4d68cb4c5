#define _XOPEN_SOURCE 700 /* NOLINT: nftw needs this. */
#include "tests/support/runtime.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/process.h"

enum {
    PATIENCE_MILLISECONDS = 60000
};

karstd_runtime_def small_def(void)
{
    karstd_runtime_def def = karstd_runtime_def_default();
    def.settings.workers = 1;
    def.adds_demo = false;
    return def;
}

void runtime_open(test_runtime *test, karstd_runtime_def def)
{
    karst_problem problem;
    assert_int_equal(uv_loop_init(&test->loop), 0);
    test->bakers.pool = NULL;
    if (karstd_runtime_open(&test->runtime, &test->loop, &def, &problem) != KARST_OK)
        fail_msg("%s", problem.message);
}

void runtime_close(test_runtime *test)
{
    if (test->bakers.pool) {
        karstd_worlds_stop_baking(test->runtime.worlds);
        karstd_workers_stop(&test->bakers);
    }
    karstd_runtime_close(&test->runtime);
    uv_run(&test->loop, UV_RUN_NOWAIT);
    assert_int_equal(uv_loop_close(&test->loop), 0);
}

karst_problem runtime_refusal(karstd_runtime_def def)
{
    test_runtime test;
    karst_problem problem;
    assert_int_equal(uv_loop_init(&test.loop), 0);
    assert_int_not_equal(karstd_runtime_open(&test.runtime, &test.loop, &def, &problem), KARST_OK);
    assert_int_equal(uv_loop_close(&test.loop), 0);
    return problem;
}

static void give_up(uv_timer_t *timer)
{
    (void)timer;
    fail_msg("the runtime did nothing for %d ms", PATIENCE_MILLISECONDS);
}

void runtime_wait(test_runtime *test)
{
    uv_timer_t *timer = karstd_alloc(sizeof *timer);
    uv_timer_init(&test->loop, timer);
    timer->data = timer;
    uv_update_time(&test->loop);
    uv_timer_start(timer, give_up, PATIENCE_MILLISECONDS, 0);
    uv_run(&test->loop, UV_RUN_ONCE);
    uv_close((uv_handle_t *)timer, karstd_free_handle_data);
    uv_run(&test->loop, UV_RUN_NOWAIT);
}

void on_awaited(void *owner, const karstd_outcome *outcome)
{
    awaited *change = owner;
    *change = (awaited){true, *outcome};
    change->outcome.record = NULL;
}

karstd_outcome await_change(test_runtime *test, awaited *change)
{
    while (!change->is_done)
        runtime_wait(test);
    return change->outcome;
}

karstd_world *world_create(test_runtime *test, const char *name)
{
    awaited change = {0};
    karstd_worlds_create(test->runtime.worlds, &(karstd_world_def){name, 7, "noise"}, on_awaited,
                         &change);
    assert_int_equal(await_change(test, &change).problem.status, KARST_OK);
    return change.outcome.world;
}

karstd_world *world_named(test_runtime *test, const char *name)
{
    awaited loading = {0};
    karstd_change *change = NULL;
    karstd_worlds_refresh(test->runtime.worlds, name, 0, on_awaited, &loading, &change,
                          &(karst_problem){0});
    if (change)
        await_change(test, &loading);
    return karstd_worlds_find(test->runtime.worlds, name, 0, &(karst_problem){0});
}

void edit_submit(test_runtime *test, karstd_world *world, karst_stroke2 stroke, const char *id,
                 awaited *change)
{
    karst_edit_request edit = {0};
    karst_problem problem;
    (void)snprintf(edit.id, sizeof edit.id, "%s", id);
    karstd_append(&edit.strokes, &stroke, sizeof stroke);
    *change = (awaited){0};
    if (!karstd_runtime_edit(&test->runtime, &(karstd_caller){0}, world, &edit, on_awaited, change,
                             &problem))
        fail_msg("%s", problem.message);
}

void dig(test_runtime *test, karstd_world *world, int x, int y, int z)
{
    awaited change;
    edit_submit(test, world, sphere_stroke(KARST_DIG, x, y, z, 10), "", &change);
    assert_int_equal(await_change(test, &change).problem.status, KARST_OK);
}

static void keep_tile(karstd_tile_request *request, karstd_tile *tile, karst_status status)
{
    assert_int_equal(status, KARST_OK);
    KARSTD_OWNER(request, awaited_tile, request)->tile = karstd_tile_retain(tile);
}

void tile_submit(test_runtime *test, karstd_world *world, karst_tile_key key, bool pinned,
                 awaited_tile *asked)
{
    *asked = (awaited_tile){.request = {{&asked->client, KARSTD_NORMAL},
                                        world,
                                        key,
                                        {KARST__V1__PRODUCT__PRODUCT_PACKED},
                                        .pinned = pinned,
                                        .deliver = keep_tile}};
    karstd_client_init(&asked->client);
    karstd_tile *cached = karstd_tiles_get(test->runtime.tiles, &asked->request);
    asked->tile = cached ? karstd_tile_retain(cached) : NULL;
}

karstd_tile *await_tile(test_runtime *test, awaited_tile *asked)
{
    while (!asked->tile)
        runtime_wait(test);
    return asked->tile;
}

karstd_tile *tile_fetch(test_runtime *test, karstd_world *world, karst_tile_key key)
{
    awaited_tile asked;
    tile_submit(test, world, key, false, &asked);
    return await_tile(test, &asked);
}

static void hold(karstd_job *job, void *worker)
{
    (void)worker;
    held_worker *held = KARSTD_OWNER(job, held_worker, job);
    uv_sem_post(&held->is_held);
    uv_sem_wait(&held->may_go);
}

static void finish_holding(karstd_job *job)
{
    assert_non_null(karstd_job_pop(job));
}

static void note_freed(karstd_job *job)
{
    KARSTD_OWNER(job, held_worker, job)->is_freed = true;
}

void worker_queue_hold(test_runtime *test, held_worker *held)
{
    static const karstd_job_kind kind = {hold, finish_holding, note_freed};
    *held = (held_worker){{&kind}, .want = {&held->client, KARSTD_URGENT}};
    karstd_client_init(&held->client);
    assert_int_equal(uv_sem_init(&held->is_held, 0), 0);
    assert_int_equal(uv_sem_init(&held->may_go, 0), 0);
    karstd_pool_submit(test->runtime.workers.pool, &held->job, &held->want);
}

void worker_hold(test_runtime *test, held_worker *held)
{
    worker_queue_hold(test, held);
    uv_sem_wait(&held->is_held);
}

void bake_apart(test_runtime *test)
{
    karstd_workers_start(&test->bakers, &test->loop, &test->runtime.env, test->runtime.database);
    karstd_worlds_start_baking(test->runtime.worlds, test->bakers.pool);
}

void worker_release(test_runtime *test, held_worker *held)
{
    uv_sem_post(&held->may_go);
    while (!held->is_freed)
        runtime_wait(test);
    uv_sem_destroy(&held->is_held);
    uv_sem_destroy(&held->may_go);
}

karstd_path folder_create(void)
{
    karstd_path parent, folder;
    assert_int_equal(uv_os_tmpdir(parent.text, &(size_t){KARSTD_PATH_SIZE}), 0);
    folder = karstd_path_in(parent.text, "karst-test-XXXXXX");
    assert_non_null(mkdtemp(folder.text));
    return folder;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

void folder_remove(const karstd_path *folder)
{
    assert_int_equal(nftw(folder->text, remove_one, 4, FTW_DEPTH | FTW_PHYS), 0);
}
