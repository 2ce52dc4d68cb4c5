/* These tests check how edits share the workers. */
#include <stdlib.h>

#include "base/process.h"
#include "runtime/jobs/accounts.h"
#include "tests/support/runtime.h"

static test_runtime test;

static void open_with(uint32_t workers, uint32_t edit_cache_mb)
{
    karstd_runtime_def def = small_def();
    def.settings.workers = workers;
    def.settings.edit_cache_mb = edit_cache_mb;
    def.settings.edit_queue = 2 * KARST_STROKES_MAX;
    runtime_open(&test, def);
}

static karst_stroke2 nth_dig(int32_t n)
{
    return sphere_stroke(KARST_DIG, 7 * (n % 32), 7 * (n / 32), 3, 2);
}

typedef struct long_edit {
    int32_t strokes;
    bool dry_run;
    karstd_account *payer;
    awaited awaited;
    karst_problem refusal;
} long_edit;

static karstd_change *submit(karstd_world *world, long_edit *def)
{
    karst_edit_request edit = {.dry_run = def->dry_run};
    for (int32_t i = 0; i < def->strokes; i++) {
        karst_stroke2 stroke = nth_dig(i);
        karstd_append(&edit.strokes, &stroke, sizeof stroke);
    }
    return karstd_runtime_edit(&test.runtime, &(karstd_caller){.account = def->payer}, world, &edit,
                               on_awaited, &def->awaited, &def->refusal);
}

static uint64_t digest_after(const karstd_world *world, int32_t strokes)
{
    karst_replica *replica = replica_of(world->terrain);
    for (int32_t i = 0; i < strokes; i++)
        commit_stroke(replica, nth_dig(i), NULL);
    uint64_t digest = karst_replica_digest(replica);
    karst_replica_free(replica);
    return digest;
}

static uint64_t slices_baked(void)
{
    uint64_t count = 0;
    for (int i = 0; i <= KARSTD_TIME_BUCKETS; i++)
        count += test.runtime.env.metrics.stages[KARSTD_STAGE_BAKE].counts[i];
    return count;
}

/* The worker is held between slices. The small edit gets a few, since on a busy machine its first
 * may run out of time. The large one needs dozens. */
static void a_dig_does_not_wait_for_another_worlds_long_edit(void **state)
{
    (void)state;
    open_with(1, 128);
    karstd_world *busy = world_create(&test, "busy"), *quiet = world_create(&test, "quiet");
    long_edit large = {KARST_STROKES_MAX};
    awaited small, later;
    held_worker holds[5 * (KARSTD_SHORT_STREAK + 1)];
    worker_hold(&test, holds);
    assert_non_null(submit(busy, &large));
    edit_submit(&test, busy, nth_dig(0), "", &later);
    /* This one holds no lattice point, so it has hardly any steps. */
    karst_stroke2 speck = {
        {128, 128, 128}, .op = KARST_DIG, .shape = KARST_SPHERE, .radius = 64, .rules = 1};
    edit_submit(&test, quiet, speck, "", &small);
    held_worker *held = holds;
    for (; held + 1 < holds + KARST_COUNT_OF(holds); held++) {
        worker_queue_hold(&test, held + 1);
        worker_release(&test, held);
        uv_sem_wait(&held[1].is_held);
    }
    assert_int_equal(await_change(&test, &small).problem.status, KARST_OK);
    assert_true(!large.awaited.is_done && !later.is_done);
    worker_release(&test, held);
    assert_int_equal(await_change(&test, &later).problem.status, KARST_OK);
    assert_true(large.awaited.is_done && slices_baked() > 3);
    assert_int_equal(busy->head.revision, 2);
    assert_int_equal(busy->head.digest, digest_after(busy, KARST_STROKES_MAX));
    runtime_close(&test);
}

static void an_abandoned_dry_run_stops_and_pays_for_what_it_had(void **state)
{
    (void)state;
    open_with(1, 128);
    karstd_world *world = world_create(&test, "w");
    long_edit dry = {KARST_STROKES_MAX, true,
                     karstd_account_open(&test.runtime.accounts, 't', "eve")};
    held_worker before, after;
    worker_hold(&test, &before);
    karstd_change *change = submit(world, &dry);
    worker_queue_hold(&test, &after);
    worker_release(&test, &before);
    uv_sem_wait(&after.is_held);
    while (dry.payer->paid_at[KARSTD_WORK] == 0)
        runtime_wait(&test);
    karstd_worlds_abandon(test.runtime.worlds, change);
    worker_release(&test, &after);
    while (world->bake_queue)
        runtime_wait(&test);
    assert_true(slices_baked() <= 2 && !dry.awaited.is_done && world->head.revision == 0);
    assert_int_equal(test.runtime.env.metrics.values[KARSTD_EDIT_CACHE_BYTES] >> 20, 0);
    karstd_account_release(dry.payer);
    runtime_close(&test);
}

static void each_payer_of_a_slice_is_charged_for_its_own_edit(void **state)
{
    (void)state;
    open_with(1, 128);
    karstd_world *world = world_create(&test, "w");
    long_edit edits[] = {{1},
                         {1, false, karstd_account_open(&test.runtime.accounts, 't', "ana")},
                         {2, false, karstd_account_open(&test.runtime.accounts, 't', "bo")}};
    for (int i = 0; i < 3; i++)
        assert_non_null(submit(world, &edits[i]));
    await_change(&test, &edits[2].awaited);
    for (int i = 1; i < 3; i++) {
        assert_true(edits[i].payer->paid_at[KARSTD_WORK] > 0);
        karstd_account_release(edits[i].payer);
    }
    runtime_close(&test);
}

static void drafts_that_do_not_fit_the_cache_together_take_turns(void **state)
{
    (void)state;
    enum {
        WORLDS = 6,
        STROKES = 300
    };
    open_with(2, 1);
    karstd_world *worlds[WORLDS];
    long_edit edits[WORLDS];
    for (int i = 0; i < WORLDS; i++)
        worlds[i] = world_create(&test, (char[]){(char)('a' + i), 0});
    for (int i = 0; i < WORLDS; i++) {
        edits[i] = (long_edit){STROKES};
        assert_non_null(submit(worlds[i], &edits[i]));
    }
    long_edit excess = {STROKES};
    assert_null(submit(worlds[0], &excess));
    assert_non_null(strstr(excess.refusal.message, "edit_queue"));
    uint64_t digest = digest_after(worlds[0], STROKES);
    for (int i = 0; i < WORLDS; i++) {
        assert_int_equal(await_change(&test, &edits[i].awaited).problem.status, KARST_OK);
        assert_int_equal(worlds[i]->head.digest, digest);
    }
    runtime_close(&test);
}

static void a_world_that_fills_the_queue_does_not_keep_anothers_dig_out(void **state)
{
    (void)state;
    open_with(1, 128);
    karstd_world *busy = world_create(&test, "busy"), *quiet = world_create(&test, "quiet");
    long_edit large[] = {{KARST_STROKES_MAX}, {KARST_STROKES_MAX}}, dig = {1}, excess = {1};
    karstd_change *changes[] = {submit(busy, &large[0]), submit(busy, &large[1])};
    assert_null(submit(busy, &excess));
    assert_non_null(submit(quiet, &dig));
    for (int i = 0; i < 2; i++)
        karstd_worlds_abandon(test.runtime.worlds, changes[i]);
    assert_int_equal(await_change(&test, &dig.awaited).problem.status, KARST_OK);
    runtime_close(&test);
}

/* The sanitizers find what this would leak, or use after it was freed. */
static void closing_drops_edits_at_any_stage(void **state)
{
    (void)state;
    for (uint64_t slices = 0; slices < 4; slices++) {
        open_with(2, 1);
        long_edit edits[6];
        karstd_change *changes[6];
        karstd_world *worlds[] = {world_create(&test, "a"), world_create(&test, "b"),
                                  world_create(&test, "c")};
        for (int i = 0; i < 6; i++) {
            edits[i] = (long_edit){i < 3 ? 1 : 600};
            changes[i] = submit(worlds[i % 3], &edits[i]);
        }
        while (slices_baked() < 2 * slices)
            runtime_wait(&test);
        for (int i = 0; i < 6; i++) {
            if (!edits[i].awaited.is_done)
                karstd_worlds_abandon(test.runtime.worlds, changes[i]);
            edits[i].awaited.is_done = false;
        }
        runtime_close(&test);
        for (int i = 0; i < 6; i++)
            assert_false(edits[i].awaited.is_done);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dig_does_not_wait_for_another_worlds_long_edit),
        cmocka_unit_test(an_abandoned_dry_run_stops_and_pays_for_what_it_had),
        cmocka_unit_test(each_payer_of_a_slice_is_charged_for_its_own_edit),
        cmocka_unit_test(drafts_that_do_not_fit_the_cache_together_take_turns),
        cmocka_unit_test(a_world_that_fills_the_queue_does_not_keep_anothers_dig_out),
        cmocka_unit_test(closing_drops_edits_at_any_stage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
