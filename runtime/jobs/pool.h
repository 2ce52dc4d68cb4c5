/* The pool is the threads that run jobs of any kind, in the scheduler's order. It charges each
 * job's time to a payer, and hands finished jobs back to the loop.
 *
 * A long job runs in *slices*, so that it holds up no one. Its `run` returns once
 * karstd_job_should_pause says so, and its `finish` then calls karstd_job_continue. The next slice
 * may run on another worker, so the job keeps all of its state in its own struct.
 *
 * Only the loop's thread may call the functions of this file, but for karstd_job_should_pause. */
#ifndef KARST_RUNTIME_JOBS_POOL_H
#define KARST_RUNTIME_JOBS_POOL_H

#include <uv.h>

#include "runtime/env/env.h"
#include "runtime/jobs/scheduler.h"

typedef struct karstd_job_kind {
    /* A worker calls this with its own context. It may give up once the job `is_cancelled`, since
     * nobody will then see the result. */
    void (*run)(karstd_job *job, void *worker);
    /* The loop calls this after each `run`, whose time has been charged by then. Unless the job is
     * to run again, it takes each want with karstd_job_pop, and answers it. */
    void (*finish)(karstd_job *job);
    /* The loop calls this last, whether the job has run or not. */
    void (*free)(karstd_job *job);
    /* More wants may join such a job, so losing its last one does not cancel it once it runs. */
    bool is_shared;
    bool charges_itself; /* Its work is for several payers, so the pool charges none. */
} karstd_job_kind;

typedef struct karstd_pool karstd_pool;

/* Starts as many threads as the setting `workers` says. `contexts` is an array with an element of
 * `context_size` bytes for each, which must outlast the pool. */
karstd_pool *karstd_pool_start(uv_loop_t *loop, karstd_env *env, void *contexts,
                               size_t context_size);

/* Cancels the running jobs, and joins the threads. Every want must have been answered or withdrawn.
 * The pool is freed when the loop next runs. */
void karstd_pool_stop(karstd_pool *pool);

/* Takes over a new job, and makes the want wait for it. The want must stay in place until it is
 * answered or withdrawn. Its priority may be lowered if its client has had much work lately. */
void karstd_pool_submit(karstd_pool *pool, karstd_job *job, karstd_want *want);

/* Does the same for a shared job that has been submitted, and is not yet finished. */
void karstd_pool_join(karstd_pool *pool, karstd_job *job, karstd_want *want);

/* A job's `run` asks this between its steps. It is true once the job is cancelled, or has had a few
 * milliseconds while others wait, or a few tens of them in any case. It reads the clock. */
bool karstd_job_should_pause(karstd_job *job);

/* A job's `finish` may call this, and leave its wants waiting, to queue the next slice. That takes
 * its turn with other long jobs, however urgent the first was. If the job has no want left, it is
 * freed instead. */
void karstd_job_continue(karstd_job *job);

/* A job's `finish` may call this, and leave its wants waiting, if the job lacked something. The job
 * then runs again after the next karstd_pool_resume, or at once if one came since it was queued. */
void karstd_pool_postpone(karstd_pool *pool, karstd_job *job);
void karstd_pool_resume(karstd_pool *pool);

/* Queues one job that `is_postponed`, and no other. */
void karstd_job_resume(karstd_job *job);

/* Gives up a want, and its job if nobody else wants that. A want that is not waiting is ignored. */
void karstd_pool_withdraw(karstd_pool *pool, karstd_want *want);

/* Tells whether a job waits for a worker. Any thread may ask. */
bool karstd_pool_has_waiting(karstd_pool *pool);

#endif
