/* These tests check which job is run next. */
#include "tests/support/world.h"

#include "runtime/jobs/scheduler.h"

enum {
    MOST = 32
};

static struct fixture {
    karstd_scheduler scheduler;
    karstd_client clients[2];
    karstd_job jobs[MOST];
    karstd_want wants[MOST];
    int want_count;
} f;

static int set_up(void **state)
{
    (void)state;
    f = (struct fixture){0};
    karstd_scheduler_init(&f.scheduler, 2);
    karstd_client_init(&f.clients[0]);
    karstd_client_init(&f.clients[1]);
    return 0;
}

/* Jobs are named by letters. */
static karstd_want *want(int client, karstd_priority priority, char name)
{
    karstd_job *job = &f.jobs[name - 'a'];
    if (!job->wants.next)
        karstd_scheduler_add(&f.scheduler, job);
    karstd_want *added = &f.wants[f.want_count++];
    *added = (karstd_want){.client = &f.clients[client], .priority = priority};
    karstd_scheduler_join(&f.scheduler, job, added);
    return added;
}

static void want_all(int client, karstd_priority priority, const char *names)
{
    for (; *names; names++)
        want(client, priority, *names);
}

static void expect_order(const char *expected)
{
    char order[MOST + 1] = {0};
    int count = 0;
    for (const karstd_job *job; (job = karstd_scheduler_start(&f.scheduler));)
        order[count++] = (char)('a' + (job - f.jobs));
    assert_string_equal(order, expected);
}

static void priorities_come_first_and_clients_take_turns(void **state)
{
    (void)state;
    want_all(0, KARSTD_BACKGROUND, "z");
    want_all(0, KARSTD_NORMAL, "abcd");
    want_all(1, KARSTD_NORMAL, "mn");
    want_all(1, KARSTD_URGENT, "u");
    expect_order("uambncdz");
}

static void urgent_work_cannot_starve_the_rest(void **state)
{
    (void)state;
    want_all(0, KARSTD_URGENT, "abcdefghi");
    want_all(1, KARSTD_NORMAL, "z");
    expect_order("abcdefgzhi");
}

static void a_shared_job_starts_once_and_as_early_as_any_client_deserves(void **state)
{
    (void)state;
    want_all(0, KARSTD_NORMAL, "abc");
    want_all(1, KARSTD_URGENT, "c");
    expect_order("cab");
}

static void a_job_stays_for_as_long_as_anybody_wants_it(void **state)
{
    (void)state;
    karstd_want *shared = want(0, KARSTD_URGENT, 'a');
    karstd_want *alone = want(0, KARSTD_NORMAL, 'b');
    want_all(1, KARSTD_NORMAL, "ca");
    assert_false(karstd_scheduler_leave(&f.scheduler, shared));
    assert_true(karstd_scheduler_leave(&f.scheduler, alone));
    expect_order("ca");
}

static void one_clients_long_jobs_take_at_most_half_of_the_workers(void **state)
{
    (void)state;
    f.jobs[0].long_for = f.jobs[1].long_for = &f.clients[0];
    want_all(0, KARSTD_NORMAL, "ab");
    want_all(1, KARSTD_NORMAL, "mn");
    expect_order("amn");
    karstd_scheduler_stop(&f.scheduler, &f.jobs[0]);
    expect_order("b");
}

static void heavy_work_waits_for_the_rest_but_not_for_ever(void **state)
{
    (void)state;
    want_all(0, KARSTD_HEAVY, "xy");
    want_all(1, KARSTD_BACKGROUND, "z");
    want_all(1, KARSTD_NORMAL, "abcd");
    f.scheduler.light_streak = KARSTD_LIGHT_STREAK - 2;
    expect_order("abxcdz"); /* It has half of the workers at most. */
    karstd_scheduler_stop(&f.scheduler, &f.jobs['x' - 'a']);
    expect_order("y");
}

static void long_jobs_get_one_slice_for_a_run_of_short_jobs(void **state)
{
    (void)state;
    want_all(0, KARSTD_LONG, "xyz");
    want_all(1, KARSTD_NORMAL, "abcdefghijklmnopq");
    expect_order("abcdefghijklmnoxpqyz");
}

/* One worker runs all. Jobs whose letters are 4 apart lie above each other. */
static void expect_stacks(const char *expected)
{
    char order[MOST + 1] = {0};
    int count = 0;
    for (karstd_job *job = karstd_scheduler_start(&f.scheduler); job;) {
        order[count++] = (char)('a' + (job - f.jobs));
        karstd_job *next = karstd_scheduler_follow(&f.scheduler, job);
        assert_true(!next || next->stack == job->stack);
        karstd_scheduler_stop(&f.scheduler, job);
        job = next ? next : karstd_scheduler_start(&f.scheduler);
    }
    assert_string_equal(order, expected);
}

static void a_stack_is_one_turn(void **state)
{
    (void)state;
    for (int i = 0; i < MOST; i++)
        f.jobs[i].place = (karstd_stack_place){&f, .x = i % 4};
    want_all(0, KARSTD_NORMAL, "abe");
    karstd_want *given_up = want(0, KARSTD_NORMAL, 'f');
    want_all(0, KARSTD_NORMAL, "ij");
    want_all(1, KARSTD_NORMAL, "mnq");
    assert_true(karstd_scheduler_leave(&f.scheduler, given_up));
    expect_stacks("aeimqbjn");
    assert_true(f.jobs[0].stack != f.jobs[1].stack && f.jobs[0].stack != f.jobs['m' - 'a'].stack);
}

static void a_stack_has_a_limit_and_gives_way_to_urgent_work(void **state)
{
    (void)state;
    for (int i = 0; i < 12; i++)
        f.jobs[i].place.terrain = &f;
    want_all(0, KARSTD_NORMAL, "abcdefghij");
    want_all(1, KARSTD_NORMAL, "z");
    expect_stacks("abcdefghzij");
    want_all(0, KARSTD_NORMAL, "kl");
    karstd_job *running = karstd_scheduler_start(&f.scheduler);
    want_all(1, KARSTD_URGENT, "u");
    assert_null(karstd_scheduler_follow(&f.scheduler, running));
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup(name, set_up)
    const struct CMUnitTest tests[] = {
        TEST(priorities_come_first_and_clients_take_turns),
        TEST(urgent_work_cannot_starve_the_rest),
        TEST(a_shared_job_starts_once_and_as_early_as_any_client_deserves),
        TEST(a_job_stays_for_as_long_as_anybody_wants_it),
        TEST(long_jobs_get_one_slice_for_a_run_of_short_jobs),
        TEST(heavy_work_waits_for_the_rest_but_not_for_ever),
        TEST(one_clients_long_jobs_take_at_most_half_of_the_workers),
        TEST(a_stack_is_one_turn),
        TEST(a_stack_has_a_limit_and_gives_way_to_urgent_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
