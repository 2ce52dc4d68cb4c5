/* These tests check edits, forks, tiles and read jobs, with no session above them. */
#include <stdlib.h>
#include <string.h>

#include "base/process.h"
#include "runtime/worlds/history.h"
#include "runtime/worlds/mirror.h"
#include "runtime/worlds/queries.h"
#include "runtime/worlds/write_queue.h"
#include "tests/support/runtime.h"

static struct fixture {
    test_runtime test;
    karstd_world *world;
} f;

static int set_up(void **state)
{
    (void)state;
    runtime_open(&f.test, small_def());
    bake_apart(&f.test);
    f.world = world_create(&f.test, "w");
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    runtime_close(&f.test);
    return 0;
}

static const karst_tile_key ORIGIN = {0};

/* Releases the tile, and returns the start of its hash. */
static uint64_t hash_of(karstd_tile *tile)
{
    uint64_t hash;
    memcpy(&hash, tile->head.hash, sizeof hash);
    karstd_tile_release(tile);
    return hash;
}

static int64_t metric(karstd_metric which)
{
    return f.test.runtime.env.metrics.values[which];
}

static karstd_world *fork_at(const char *name, uint64_t revision)
{
    awaited change = {0};
    karstd_world_def def = {name, .source = "w", .has_revision = true, .revision = revision};
    karstd_worlds_create(f.test.runtime.worlds, &def, on_awaited, &change);
    return await_change(&f.test, &change).world;
}

static void edits_have_one_order_and_an_id_counts_once(void **state)
{
    (void)state;
    awaited changes[4];
    for (int i = 0; i < 4; i++)
        edit_submit(&f.test, f.world, sphere_stroke(KARST_DIG, i == 3, 0, 0, 5), i ? "again" : "",
                    &changes[i]);
    assert_int_equal(await_change(&f.test, &changes[3]).problem.status, KARST_ERR_ID_REUSED);
    for (int i = 0; i < 3; i++) {
        assert_true(changes[i].is_done && changes[i].outcome.problem.status == KARST_OK);
        assert_int_equal(changes[i].outcome.repeated, i == 2);
    }
    assert_int_equal(f.world->head.revision, 2);
}

static void a_fork_has_its_revisions_ground_and_goes_its_own_way(void **state)
{
    (void)state;
    dig(&f.test, f.world, 8, 8, 8);
    karstd_head first = f.world->head;
    uint64_t tile = hash_of(tile_fetch(&f.test, f.world, ORIGIN));
    dig(&f.test, f.world, 24, 24, 24);
    karstd_world *fork = fork_at("fork", 1);
    assert_memory_equal(&fork->head, &first, sizeof first);
    assert_int_equal(hash_of(tile_fetch(&f.test, fork, ORIGIN)), tile);
    dig(&f.test, fork, 24, 24, 24);
    assert_memory_equal(&fork->head, &f.world->head, sizeof first);
    assert_null(fork_at("late", 3));
}

static void equal_requests_share_one_job_across_worlds(void **state)
{
    (void)state;
    karstd_world *twin = world_create(&f.test, "twin");
    held_worker held;
    awaited_tile asked[3];
    worker_hold(&f.test, &held);
    for (int i = 0; i < 3; i++)
        tile_submit(&f.test, i ? twin : f.world, ORIGIN, i < 2, &asked[i]);
    worker_release(&f.test, &held);
    for (int i = 0; i < 3; i++)
        karstd_tile_release(await_tile(&f.test, &asked[i]));
    assert_true(metric(KARSTD_TILES_MERGED) == 2 && metric(KARSTD_TILES_GENERATED) == 1);
}

/* The earlier request, which is not pinned, comes from the same world and then from another. */
static void a_pinned_request_keeps_its_revision_beside_one_that_is_not(void **state)
{
    (void)state;
    karstd_world *undug = world_create(&f.test, "undug");
    for (int32_t turn = 0; turn < 2; turn++) {
        karst_tile_key key = {0, 10 * turn, 0, 0};
        karstd_world *other = turn ? world_create(&f.test, "other") : f.world;
        uint64_t revision = f.world->head.revision;
        held_worker held;
        awaited_tile latest, pinned;
        worker_hold(&f.test, &held);
        tile_submit(&f.test, other, key, false, &latest);
        tile_submit(&f.test, f.world, key, true, &pinned);
        dig(&f.test, f.world, 32 * key.x + 16, 16, 16);
        dig(&f.test, other, 32 * key.x + 16, 16, 8);
        worker_release(&f.test, &held);
        uint64_t latest_hash = hash_of(await_tile(&f.test, &latest));
        uint64_t pinned_hash = hash_of(await_tile(&f.test, &pinned));
        assert_int_equal(pinned.request.revision, revision);
        assert_int_equal(pinned_hash, hash_of(tile_fetch(&f.test, undug, key)));
        assert_int_not_equal(pinned_hash, latest_hash);
    }
}

static void ignore(void *context)
{
    (void)context;
}

/* Lists a mirror, with no blocks, of the fixture's world. */
static karstd_world *start_mirror(void)
{
    const karst_terrain *terrain = f.world->terrain;
    karstd_world_row row = {.name = "mirror"};
    assert_int_equal(karstd_world_row_plan(&row, NULL, terrain->seed, terrain->recipe,
                                           terrain->recipe_size, &(karst_problem){0}),
                     KARST_OK);
    karstd_world *world = karstd_world_new(&row);
    karstd_worlds_add_mirrored(f.test.runtime.worlds, world);
    karstd_mirror_start(world,
                        &(karstd_mirror_def){.pool = f.test.runtime.workers.pool, .wake = ignore});
    return world;
}

/* A job of the old mirror would wait for ever for its blocks. Both have one id and one serial. */
static void a_world_that_is_mirrored_anew_shares_no_job_with_the_old_mirror(void **state)
{
    (void)state;
    karstd_world *worlds[2];
    awaited_tile asked[2];
    for (int i = 0; i < 2; i++) {
        worlds[i] = start_mirror();
        tile_submit(&f.test, worlds[i], ORIGIN, false, &asked[i]);
        karstd_worlds_remove_mirrored(f.test.runtime.worlds, worlds[i]);
        karstd_mirror_stop(worlds[i]->mirror);
    }
    bool is_shared = asked[0].request.want.job == asked[1].request.want.job;
    for (int i = 0; i < 2; i++) {
        karstd_tiles_withdraw(f.test.runtime.tiles, &asked[i].request);
        karstd_world_release(worlds[i]);
    }
    assert_false(is_shared);
}

/* ---- Read jobs ---- */

typedef struct awaited_read {
    karstd_client client;
    karstd_read_request request;
    bool is_done;
    karst_status status;
    char reply[32];
} awaited_read;

static void keep_reply(karstd_read_request *request, karst_buffer *reply,
                       const karst_problem *problem)
{
    awaited_read *read = KARSTD_OWNER(request, awaited_read, request);
    read->is_done = true;
    read->status = problem->status;
    if (reply->size > 0)
        memcpy(read->reply, reply->bytes, reply->size);
}

static void read_submit(karstd_read_job *job, awaited_read *read)
{
    *read = (awaited_read){.request = {{&read->client}, keep_reply}};
    karstd_client_init(&read->client);
    karstd_reads_submit(&f.test.runtime.reads, f.world, job, &read->request);
}

static void await_read(awaited_read *read)
{
    while (!read->is_done)
        runtime_wait(&f.test);
}

static bool print_page(uint64_t tag, const karstd_history_page *page, karst_buffer *reply)
{
    (void)tag;
    for (size_t i = 0; i < page->count; i++)
        karstd_append_number(reply, page->records[i]->head.revision);
    karstd_print(reply, "/%d", (int)page->revision);
    return true;
}

static void history_is_the_same_from_memory_and_from_the_log(void **state)
{
    (void)state;
    karstd_head second = {0};
    for (int i = 0; i < 5; i++) {
        dig(&f.test, f.world, 8 * i, 0, 0);
        second = i == 1 ? f.world->head : second;
    }
    static const struct {
        uint64_t after;
        uint32_t limit;
        bool has_chain;
        const char *page; /* This is NULL where the chain is another revision's. */
    } cases[] = {{0, 9, false, "12345/5"},
                 {0, 2, true, "12/5"},
                 {2, 2, true, "34/5"},
                 {3, 9, true, NULL},
                 {5, 9, false, "/5"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        karstd_history_def def = {cases[i].after, cases[i].limit, cases[i].has_chain,
                                  .encode = print_page};
        memcpy(def.chain, second.chain, sizeof def.chain);
        karstd_read_job *job = karstd_history_job_new(&def);
        karst_buffer recent = {0};
        karst_problem problem;
        awaited_read stored;
        assert_true(karstd_history_answer_recent(job, f.world, &recent, &problem));
        read_submit(job, &stored);
        await_read(&stored);
        assert_int_equal(problem.status, cases[i].page ? KARST_OK : KARST_ERR_DIVERGED);
        assert_int_equal(stored.status, problem.status);
        if (cases[i].page) {
            assert_string_equal((const char *)recent.bytes, cases[i].page);
            assert_string_equal(stored.reply, cases[i].page);
        }
        karst_buffer_free(&recent);
    }
}

static bool print_hit(uint64_t tag, const karst_lookup *answered, const karstd_revision *revision,
                      karstd_read_job *job)
{
    const karst_answer2 *answer = (const void *)answered->result.bytes;
    karstd_print(&job->reply, "%d: %d at %d", (int)tag, (int)answer->hit, (int)revision->number);
    return true;
}

static void a_query_sees_the_revision_at_which_it_starts(void **state)
{
    (void)state;
    karstd_query_def def = {.encode = print_hit, .tag = 9};
    karstd_append(&def.question.queries, &(karst_query2){.kind = KARST_QUERY_POINT},
                  sizeof(karst_query2));
    held_worker held;
    awaited fill;
    awaited_read read;
    dig(&f.test, f.world, 0, 0, 0);
    worker_hold(&f.test, &held);
    read_submit(
        karstd_query_job_new(def, f.world, &f.test.runtime.env.settings, &(karst_problem){0}),
        &read);
    edit_submit(&f.test, f.world, sphere_stroke(KARST_FILL, 0, 0, 0, 5), "", &fill);
    await_change(&f.test, &fill);
    worker_release(&f.test, &held);
    await_read(&read);
    assert_string_equal(read.reply, "9: 1 at 2");
}

typedef struct endless_job {
    karstd_read_job base;
    uv_sem_t has_started;
    karst_status status;
    bool is_freed;
} endless_job;

static karst_status query_until_stopped(karstd_read_job *base, karstd_revision *revision,
                                        karst_buffer *reply, karst_problem *problem)
{
    (void)reply;
    (void)problem;
    endless_job *job = KARSTD_OWNER(base, endless_job, base);
    uv_sem_post(&job->has_started);
    for (uint64_t start = uv_hrtime();
         job->status == KARST_OK && uv_hrtime() - start < UINT64_C(30000000000);)
        job->status =
            karst_query_run(revision->terrain.plan, karst_codec_scratch(revision->worker->codec),
                            &(karst_query){.kind = KARST_QUERY_POINT}, 1, &(karst_answer){0});
    return job->status;
}

static void note_freed(karstd_read_job *base)
{
    KARSTD_OWNER(base, endless_job, base)->is_freed = true;
}

static void the_core_stops_for_a_job_that_nobody_wants(void **state)
{
    (void)state;
    endless_job job = {{query_until_stopped, note_freed}};
    awaited_read read;
    assert_int_equal(uv_sem_init(&job.has_started, 0), 0);
    read_submit(&job.base, &read);
    uv_sem_wait(&job.has_started);
    karstd_reads_withdraw(&f.test.runtime.reads, &read.request);
    while (!job.is_freed)
        runtime_wait(&f.test);
    assert_true(job.status == KARST_ERR_CANCELLED && !read.is_done);
    uv_sem_destroy(&job.has_started);
    karstd_tile_release(tile_fetch(&f.test, f.world, ORIGIN));
}

/* ---- Interruptions ---- */

/* An interruption is what closing starts with. Here the runtime stays open, to show what is left.
 */
static void an_interrupted_fork_leaves_nothing_behind(void **state)
{
    (void)state;
    dig(&f.test, f.world, 0, 0, 0); /* The fork must first write this one's checkpoint. */
    f.test.runtime.database->is_interrupted = true;
    assert_null(fork_at("fork", 1));
    f.test.runtime.database->is_interrupted = false;
    assert_true(metric(KARSTD_WORLDS) == 1 && metric(KARSTD_STORE_ERRORS) == 0);
    assert_int_equal(fork_at("fork", 1)->head.digest, f.world->head.digest);
}

static void on_listed_slowly(void *count, const karstd_outcome *outcome)
{
    assert_int_equal(outcome->list.size, sizeof(karstd_world_summary));
    uv_sleep(1);
    ++*(int *)count;
}

static void replies_to_lists_leave_the_loop_time_for_others(void **state)
{
    (void)state;
    enum {
        LISTS = 32
    };
    int count = 0;
    for (int i = 0; i < LISTS; i++)
        karstd_worlds_list(f.test.runtime.worlds, on_listed_slowly, &count);
    while (count < LISTS) {
        int before = count;
        runtime_wait(&f.test); /* This runs the loop twice. */
        assert_in_range(count - before, 0, 2);
    }
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(edits_have_one_order_and_an_id_counts_once),
        TEST(a_fork_has_its_revisions_ground_and_goes_its_own_way),
        TEST(equal_requests_share_one_job_across_worlds),
        TEST(a_pinned_request_keeps_its_revision_beside_one_that_is_not),
        TEST(a_world_that_is_mirrored_anew_shares_no_job_with_the_old_mirror),
        TEST(history_is_the_same_from_memory_and_from_the_log),
        TEST(a_query_sees_the_revision_at_which_it_starts),
        TEST(the_core_stops_for_a_job_that_nobody_wants),
        TEST(an_interrupted_fork_leaves_nothing_behind),
        TEST(replies_to_lists_leave_the_loop_time_for_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
