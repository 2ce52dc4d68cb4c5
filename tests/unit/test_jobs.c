/* These tests run jobs of their own on the pool, and check accounts and turns on the loop. */
#include <string.h>

#include "base/process.h"
#include "runtime/jobs/pool.h"
#include "runtime/jobs/turns.h"
#include "tests/support/world.h"

static struct fixture {
    uv_loop_t loop;
    karstd_env env;
    karstd_accounts accounts;
    karstd_pool *pool;
    karstd_client client;
    int context;
    uv_sem_t has_started;
} f;

typedef struct test_job {
    karstd_job job;
    bool runs_until_cancelled;
    void *context;
    int runs, answers, frees;
} test_job;

static void run(karstd_job *base, void *context)
{
    test_job *job = KARSTD_OWNER(base, test_job, job);
    job->context = context;
    job->runs++;
    if (job->runs_until_cancelled)
        uv_sem_post(&f.has_started);
    do
        uv_sleep(1);
    while (job->runs_until_cancelled && !base->is_cancelled);
}

static void finish(karstd_job *base)
{
    while (karstd_job_pop(base))
        KARSTD_OWNER(base, test_job, job)->answers++;
}

static void note_freed(karstd_job *base)
{
    KARSTD_OWNER(base, test_job, job)->frees++;
}

static const karstd_job_kind OWN = {run, finish, note_freed};
static const karstd_job_kind SHARED = {run, finish, note_freed, .is_shared = true};

/* This job has work for as long as anybody wants it. */
static void run_slice(karstd_job *base, void *context)
{
    (void)context;
    while (!karstd_job_should_pause(base))
        uv_sleep(1);
}

static void go_on(karstd_job *base)
{
    KARSTD_OWNER(base, test_job, job)->runs++;
    karstd_job_continue(base);
}

static const karstd_job_kind ENDLESS = {run_slice, go_on, note_freed};

static int set_up(void **state)
{
    (void)state;
    f = (struct fixture){.env.settings = karstd_settings_default()};
    f.env.settings.workers = 1;
    assert_true(sodium_init() >= 0 && uv_loop_init(&f.loop) == 0 &&
                uv_sem_init(&f.has_started, 0) == 0);
    karstd_accounts_init(&f.accounts, &f.env);
    karstd_client_init(&f.client);
    f.pool = karstd_pool_start(&f.loop, &f.env, &f.context, sizeof f.context);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    if (f.pool)
        karstd_pool_stop(f.pool);
    karstd_accounts_free(&f.accounts);
    uv_run(&f.loop, UV_RUN_DEFAULT);
    uv_sem_destroy(&f.has_started);
    assert_int_equal(f.env.metrics.values[KARSTD_JOBS], 0);
    return uv_loop_close(&f.loop);
}

static void await_job(const test_job *job)
{
    while (job->frees == 0)
        uv_run(&f.loop, UV_RUN_ONCE);
}

static void a_job_runs_once_for_all_its_wants_and_the_first_client_pays(void **state)
{
    (void)state;
    karstd_account *first = karstd_account_open(&f.accounts, 't', "first");
    karstd_account *second = karstd_account_open(&f.accounts, 't', "second");
    test_job job = {{&SHARED}};
    karstd_want wants[] = {{&first->client, KARSTD_NORMAL}, {&second->client, KARSTD_NORMAL}};
    karstd_pool_submit(f.pool, &job.job, &wants[0]);
    karstd_pool_join(f.pool, &job.job, &wants[1]);
    await_job(&job);
    assert_true(job.runs == 1 && job.answers == 2 && job.frees == 1);
    assert_ptr_equal(job.context, &f.context);
    assert_true(first->paid_at[KARSTD_WORK] > 0 && second->paid_at[KARSTD_WORK] == 0);
    karstd_account_release(first);
    karstd_account_release(second);
}

static void an_unwanted_job_is_dropped_if_it_waits_and_cancelled_if_it_runs(void **state)
{
    (void)state;
    test_job running = {{&OWN}, true}, waiting = {{&OWN}};
    karstd_want wants[] = {{&f.client, KARSTD_NORMAL}, {&f.client, KARSTD_NORMAL}};
    karstd_pool_submit(f.pool, &running.job, &wants[0]);
    karstd_pool_submit(f.pool, &waiting.job, &wants[1]);
    uv_sem_wait(&f.has_started);
    karstd_pool_withdraw(f.pool, &wants[1]);
    assert_true(waiting.runs == 0 && waiting.frees == 1);
    karstd_pool_withdraw(f.pool, &wants[0]);
    await_job(&running);
    assert_int_equal(running.answers, 0);
}

static void a_shared_job_runs_on_for_later_wants_until_the_pool_stops(void **state)
{
    (void)state;
    test_job job = {{&SHARED}, true};
    karstd_want want = {&f.client, KARSTD_NORMAL};
    karstd_pool_submit(f.pool, &job.job, &want);
    uv_sem_wait(&f.has_started);
    karstd_pool_withdraw(f.pool, &want);
    assert_false(job.job.is_cancelled);
    karstd_pool_stop(f.pool);
    f.pool = NULL;
    assert_int_equal(job.frees, 1);
}

static void a_long_job_gives_way_pays_as_it_runs_and_stops_when_unwanted(void **state)
{
    (void)state;
    karstd_account *account = karstd_account_open(&f.accounts, 't', "eve");
    test_job endless = {{&ENDLESS}}, brief = {{&OWN}};
    karstd_want wants[] = {{&account->client, KARSTD_URGENT}, {&f.client, KARSTD_NORMAL}};
    karstd_pool_submit(f.pool, &endless.job, &wants[0]);
    while (endless.runs == 0)
        uv_run(&f.loop, UV_RUN_ONCE);
    assert_true(account->paid_at[KARSTD_WORK] > 0);
    assert_int_equal(wants[0].priority, KARSTD_LONG);
    karstd_pool_submit(f.pool, &brief.job, &wants[1]);
    await_job(&brief);
    assert_true(brief.answers == 1 && endless.frees == 0);
    karstd_account_charge(account, KARSTD_WORK, f.env.settings.client_work_ms * UINT64_C(500000));
    for (int runs = endless.runs; endless.runs == runs;)
        uv_run(&f.loop, UV_RUN_ONCE);
    assert_int_equal(wants[0].priority, KARSTD_HEAVY);
    karstd_pool_withdraw(f.pool, &wants[0]);
    await_job(&endless);
    karstd_account_release(account);
}

static void a_debt_lowers_priority_then_refuses_and_survives_reconnecting(void **state)
{
    (void)state;
    uint64_t allowance = f.env.settings.client_work_ms * UINT64_C(1000000);
    karst_problem problem;
    karstd_account *account = karstd_account_open(&f.accounts, 't', "eve");
    karstd_account_charge(account, KARSTD_WORK, allowance / 2);
    assert_int_equal(karstd_account_check(account, KARSTD_WORK, &problem), KARST_OK);
    test_job job = {{&OWN}};
    karstd_want want = {&account->client, KARSTD_URGENT};
    karstd_pool_submit(f.pool, &job.job, &want);
    assert_int_equal(want.priority, KARSTD_HEAVY);
    await_job(&job);
    karstd_account_charge(account, KARSTD_WORK, 2 * allowance);
    karstd_account_release(account);

    karstd_account *namesake = karstd_account_open(&f.accounts, 'a', "eve");
    account = karstd_account_open(&f.accounts, 't', "eve");
    assert_int_equal(karstd_account_check(account, KARSTD_WORK, &problem), KARST_ERR_LIMIT);
    assert_non_null(strstr(problem.message, "client_work_ms"));
    assert_int_equal(karstd_account_check(account, KARSTD_VOLUME, &problem), KARST_OK);
    assert_int_equal(karstd_account_check(namesake, KARSTD_WORK, &problem), KARST_OK);
    karstd_account_release(namesake);
    karstd_account_release(account);
}

static void note_woken(void *is_woken)
{
    *(bool *)is_woken = true;
}

static void a_client_that_has_had_its_turn_waits_for_the_next(void **state)
{
    (void)state;
    static karstd_turns turns;
    bool is_woken = false;
    karstd_waiter waiter = {.wake = note_woken, .context = &is_woken};
    karstd_link_init(&waiter.link);
    karstd_turns_init(&turns, &f.loop);
    karstd_account *account = karstd_account_open(&f.accounts, 't', "eve");
    assert_true(karstd_turn_take(&turns, account, &waiter));
    account->turn_nanoseconds = 1000000;
    assert_false(karstd_turn_take(&turns, account, &waiter));
    uv_run(&f.loop, UV_RUN_NOWAIT);
    assert_true(is_woken && karstd_turn_take(&turns, account, &waiter));
    karstd_account_release(account);
    karstd_turns_close(&turns);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(a_job_runs_once_for_all_its_wants_and_the_first_client_pays),
        TEST(an_unwanted_job_is_dropped_if_it_waits_and_cancelled_if_it_runs),
        TEST(a_shared_job_runs_on_for_later_wants_until_the_pool_stops),
        TEST(a_long_job_gives_way_pays_as_it_runs_and_stops_when_unwanted),
        TEST(a_debt_lowers_priority_then_refuses_and_survives_reconnecting),
        TEST(a_client_that_has_had_its_turn_waits_for_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
