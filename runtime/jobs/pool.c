#include "runtime/jobs/pool.h"

#include "base/process.h"
#include "runtime/jobs/accounts.h"

/* Waking the loop and writing to a socket cost about a third as much as making a tile. So while
 * more work waits, finished jobs gather until there are this many, or for this long. */
enum {
    GATHER_JOBS = 24,
    GATHER_NANOSECONDS = 2000000
};

/* A client may have 500 urgent jobs at once, and as many each second. Further ones are normal. */
enum {
    URGENT_PRICE_NANOSECONDS = 2000000,
    URGENT_CREDIT_NANOSECONDS = 1000000000
};

/* A slice ends early only if another job waits, since the next starts with cold caches. */
enum {
    SLICE_NANOSECONDS = 2000000,
    LONGEST_SLICE_NANOSECONDS = 30000000
};

typedef struct worker {
    karstd_pool *pool;
    void *context;
    karstd_job *job; /* It is running this, unless that is NULL. The pool's lock guards it. */
    uint64_t turn_nanoseconds; /* A stack's turn ends after a slice's time. It has had this much. */
    uv_thread_t thread;
} worker;

struct karstd_pool {
    karstd_metrics *metrics;
    uv_async_t wake_loop;
    uv_cond_t wake_worker;
    karstd_link postponed;
    uint64_t resumed_at; /* It counts by uv_hrtime. */

    uv_mutex_t lock; /* It guards this group. A started job's wants belong to the loop alone. */
    karstd_scheduler scheduler;
    karstd_link finished;
    unsigned gathered;
    uint64_t woke_at;
    bool is_stopping;

    unsigned worker_count;
    worker workers[];
};

/* ---- On a worker ---- */

/* The caller holds the lock. */
static bool should_wake_loop(karstd_pool *pool, bool at_once)
{
    uint64_t now = uv_hrtime();
    if (pool->gathered == 0 ||
        (!at_once && pool->gathered < GATHER_JOBS && now - pool->woke_at < GATHER_NANOSECONDS))
        return false;
    pool->gathered = 0;
    pool->woke_at = now;
    return true;
}

/* Hands in the worker's job, if it has one, and waits for the next. Returns NULL to stop. */
static karstd_job *exchange_jobs(worker *self)
{
    karstd_pool *pool = self->pool;
    uv_mutex_lock(&pool->lock);
    karstd_job *done = self->job;
    bool done_was_long = done && (done->long_for || done->priority == KARSTD_HEAVY);
    karstd_job *job = NULL;
    if (done) {
        self->turn_nanoseconds += done->nanoseconds;
        if (self->turn_nanoseconds < SLICE_NANOSECONDS)
            job = karstd_scheduler_follow(&pool->scheduler, done);
        karstd_scheduler_stop(&pool->scheduler, done);
        karstd_list_append(&pool->finished, &done->in_finished);
        pool->gathered++;
    }
    self->turn_nanoseconds = job ? self->turn_nanoseconds : 0;
    job = self->job = job ? job : karstd_scheduler_start(&pool->scheduler);
    /* The next job may take a whole slice, for which a finished slice is not to wait. */
    bool wake = should_wake_loop(pool, !job || (done && (done->priority == KARSTD_URGENT ||
                                                         done->nanoseconds >= SLICE_NANOSECONDS)));
    uv_mutex_unlock(&pool->lock);
    if (done_was_long) /* An idle worker may have passed over its client's next job. */
        uv_cond_signal(&pool->wake_worker);
    if (wake)
        uv_async_send(&pool->wake_loop);
    if (!job) {
        uv_mutex_lock(&pool->lock);
        while (!(job = self->job = karstd_scheduler_start(&pool->scheduler)) && !pool->is_stopping)
            uv_cond_wait(&pool->wake_worker, &pool->lock);
        uv_mutex_unlock(&pool->lock);
    }
    return job;
}

static void work_until_stopped(void *context)
{
    worker *self = context;
    for (karstd_job *job; (job = exchange_jobs(self));) {
        job->started_at =
            karstd_time_stage(self->pool->metrics, KARSTD_STAGE_QUEUE_WAIT, job->queued_at);
        job->slice_end = job->started_at + SLICE_NANOSECONDS;
        job->kind->run(job, self->context);
        job->nanoseconds = uv_hrtime() - job->started_at;
    }
}

bool karstd_pool_has_waiting(karstd_pool *pool)
{
    uv_mutex_lock(&pool->lock);
    bool any = pool->scheduler.waiting_jobs > 0;
    uv_mutex_unlock(&pool->lock);
    return any;
}

bool karstd_job_should_pause(karstd_job *job)
{
    if (atomic_load_explicit(&job->is_cancelled, memory_order_relaxed))
        return true;
    uint64_t now = uv_hrtime();
    if (now < job->slice_end)
        return false;
    if (karstd_pool_has_waiting(job->pool) || now - job->started_at >= LONGEST_SLICE_NANOSECONDS)
        return true;
    job->slice_end = now + SLICE_NANOSECONDS / 4;
    return false;
}

/* ---- On the loop ---- */

static void free_job(karstd_pool *pool, karstd_job *job)
{
    karstd_count(pool->metrics, KARSTD_JOBS, -1);
    karstd_account_release(job->payer);
    job->kind->free(job);
}

static void queue_again(karstd_pool *pool, karstd_job *job)
{
    karstd_link wants;
    karstd_list_move(&job->wants, &wants);
    job->queued_at = uv_hrtime();
    job->first_queued_at = job->is_continued ? job->first_queued_at : job->queued_at;
    job->is_postponed = job->is_continued = false;
    uv_mutex_lock(&pool->lock);
    karstd_scheduler_add(&pool->scheduler, job);
    for (karstd_link *link; (link = karstd_list_pop(&wants));)
        karstd_scheduler_join(&pool->scheduler, job, KARSTD_OWNER(link, karstd_want, in_job));
    uv_mutex_unlock(&pool->lock);
    uv_cond_signal(&pool->wake_worker);
}

void karstd_job_continue(karstd_job *job)
{
    job->is_continued = !karstd_link_alone(&job->wants);
    KARSTD_EACH (karstd_want, want, &job->wants, in_job) {
        if (want->priority < KARSTD_HEAVY)
            want->priority =
                karstd_account_is_heavy(want->client->account) ? KARSTD_HEAVY : KARSTD_LONG;
    }
}

void karstd_pool_postpone(karstd_pool *pool, karstd_job *job)
{
    job->is_postponed = !karstd_link_alone(&job->wants);
    if (job->is_postponed)
        karstd_list_append(&pool->postponed, &job->in_finished);
}

void karstd_pool_resume(karstd_pool *pool)
{
    pool->resumed_at = uv_hrtime();
    for (karstd_link *link; (link = karstd_list_pop(&pool->postponed));)
        queue_again(pool, KARSTD_OWNER(link, karstd_job, in_finished));
}

void karstd_job_resume(karstd_job *job)
{
    karstd_link_remove(&job->in_finished);
    queue_again(job->pool, job);
}

static void finish_all(uv_async_t *handle)
{
    karstd_pool *pool = handle->data;
    karstd_link finished;
    uv_mutex_lock(&pool->lock);
    karstd_list_move(&pool->finished, &finished);
    pool->gathered = 0;
    uv_mutex_unlock(&pool->lock);
    for (karstd_link *link; (link = karstd_list_pop(&finished));) {
        karstd_job *job = KARSTD_OWNER(link, karstd_job, in_finished);
        karstd_account_charge(job->payer, KARSTD_WORK, job->nanoseconds);
        job->kind->finish(job);
        if (job->is_continued) {
            queue_again(pool, job);
        } else if (!job->is_postponed) {
            free_job(pool, job);
        } else if (job->first_queued_at <= pool->resumed_at) {
            karstd_job_resume(job);
        }
    }
}

static void ration_urgency(karstd_want *want)
{
    if (want->priority < KARSTD_HEAVY && karstd_account_is_heavy(want->client->account))
        want->priority = KARSTD_HEAVY;
    if (want->priority != KARSTD_URGENT)
        return;
    uint64_t now = uv_hrtime(), *until = &want->client->urgent_until;
    if (*until > now + URGENT_CREDIT_NANOSECONDS)
        want->priority = KARSTD_NORMAL;
    else
        *until = (*until > now ? *until : now) + URGENT_PRICE_NANOSECONDS;
}

void karstd_pool_submit(karstd_pool *pool, karstd_job *job, karstd_want *want)
{
    ration_urgency(want);
    job->pool = pool;
    job->payer = job->kind->charges_itself ? NULL : karstd_account_retain(want->client->account);
    job->first_queued_at = job->queued_at = uv_hrtime();
    uv_mutex_lock(&pool->lock);
    karstd_scheduler_add(&pool->scheduler, job);
    karstd_scheduler_join(&pool->scheduler, job, want);
    uv_mutex_unlock(&pool->lock);
    uv_cond_signal(&pool->wake_worker);
    karstd_count(pool->metrics, KARSTD_JOBS, 1);
}

void karstd_pool_join(karstd_pool *pool, karstd_job *job, karstd_want *want)
{
    ration_urgency(want);
    uv_mutex_lock(&pool->lock);
    karstd_scheduler_join(&pool->scheduler, job, want);
    uv_mutex_unlock(&pool->lock);
}

void karstd_pool_withdraw(karstd_pool *pool, karstd_want *want)
{
    karstd_job *job = want->job;
    if (!job)
        return;
    uv_mutex_lock(&pool->lock);
    bool is_removed = karstd_scheduler_leave(&pool->scheduler, want);
    uv_mutex_unlock(&pool->lock);
    if (job->is_postponed && karstd_link_alone(&job->wants)) {
        karstd_link_remove(&job->in_finished);
        is_removed = true;
    }
    if (is_removed)
        free_job(pool, job);
    else if (!job->kind->is_shared)
        job->is_cancelled = true;
}

karstd_pool *karstd_pool_start(uv_loop_t *loop, karstd_env *env, void *contexts,
                               size_t context_size)
{
    unsigned count = env->settings.workers;
    karstd_pool *pool = karstd_alloc(sizeof *pool + count * sizeof(worker));
    pool->metrics = &env->metrics;
    pool->worker_count = count;
    karstd_scheduler_init(&pool->scheduler, count);
    karstd_link_init(&pool->finished);
    karstd_link_init(&pool->postponed);
    karstd_must_succeed(uv_mutex_init(&pool->lock));
    karstd_must_succeed(uv_cond_init(&pool->wake_worker));
    karstd_must_succeed(uv_async_init(loop, &pool->wake_loop, finish_all));
    pool->wake_loop.data = pool;
    for (unsigned i = 0; i < count; i++) {
        worker *each = &pool->workers[i];
        *each = (worker){pool, (char *)contexts + i * context_size};
        karstd_must_succeed(uv_thread_create(&each->thread, work_until_stopped, each));
    }
    return pool;
}

void karstd_pool_stop(karstd_pool *pool)
{
    uv_mutex_lock(&pool->lock);
    pool->is_stopping = true;
    for (unsigned i = 0; i < pool->worker_count; i++) {
        if (pool->workers[i].job)
            pool->workers[i].job->is_cancelled = true;
    }
    uv_mutex_unlock(&pool->lock);
    uv_cond_broadcast(&pool->wake_worker);
    for (unsigned i = 0; i < pool->worker_count; i++)
        uv_thread_join(&pool->workers[i].thread);
    finish_all(&pool->wake_loop);
    uv_cond_destroy(&pool->wake_worker);
    uv_mutex_destroy(&pool->lock);
    uv_close((uv_handle_t *)&pool->wake_loop, karstd_free_handle_data);
}
