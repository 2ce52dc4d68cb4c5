/* A *read job* turns one revision of a world into one client's reply. Queries and history are read
 * jobs. Tiles are not, since clients share them.
 *
 * It runs in slices, and keeps its revision from the first to the last. Its reply is charged before
 * it is built: a short one to the connection's quota, as the job is submitted. A job that finds its
 * reply to be *long* waits until the most that any takes has been set aside for it. */
#ifndef KARST_RUNTIME_WORLDS_READS_H
#define KARST_RUNTIME_WORLDS_READS_H

#include "runtime/jobs/quotas.h"
#include "runtime/worlds/workers.h"

typedef struct karstd_reads {
    karstd_pool *pool;
    karstd_quotas *quotas;
    karstd_link paused;  /* These jobs have had a slice, and pin its revision. */
    karstd_link waiting; /* These are also waiting for memory, the earliest first. */
} karstd_reads;

/* A read job lies at the start of a struct that holds its input. Its maker sets the first three
 * fields, and zeroes the rest. */
typedef struct karstd_read_job karstd_read_job;
struct karstd_read_job {
    /* A worker calls this on the revision that was the latest at the first slice. It appends to the
     * reply, in the form that the client's transport sends. It is called again if it returns
     * KARST_OK after karstd_read_may_hold or karstd_read_pauses has told it to. */
    karst_status (*run)(karstd_read_job *job, karstd_revision *revision, karst_buffer *reply,
                        karst_problem *problem);
    /* This frees the struct that the job lies in. A job that is never submitted needs it too. */
    void (*free)(karstd_read_job *job);
    size_t input_size; /* In bytes. */

    /* While this is 0, `run` starts from the beginning. That can happen again in a mirror. */
    unsigned slices;
    size_t encoded; /* An encoder that pauses counts its items here. */

    karstd_job job;
    karstd_reads *owner;
    karstd_link in_paused, in_waiting;
    karstd_world *world;
    karstd_reader reader;
    bool is_paused, is_reading, lacks_blocks, needs_memory, has_memory;
    karst_buffer reply;
    karst_problem problem;
};

/* ---- For `run` ---- */

/* Tells whether the job may hold that many bytes beside its input and its reply so far. If not,
 * `run` must return. `job` is a karstd_read_job. */
bool karstd_read_may_hold(void *job, size_t bytes);

/* Tells whether `run` must return, for that reason or because its slice is over. */
bool karstd_read_pauses(void *job, size_t bytes);

/* ---- On the loop ---- */

/* The caller sets the first three fields, and zeroes the rest. */
typedef struct karstd_read_request {
    karstd_want want; /* Only its client is to be set. */
    /* This may take over the reply's bytes. The problem's status is KARST_OK if there is a
     * reply. */
    void (*deliver)(struct karstd_read_request *request, karst_buffer *reply,
                    const karst_problem *problem);
    karstd_quota *quota; /* It may be NULL. */
    size_t charged;
    bool has_memory;
} karstd_read_request;

void karstd_reads_init(karstd_reads *reads, karstd_pool *pool, karstd_quotas *quotas);

/* Takes over the job. The request must stay in place until it is delivered or withdrawn. */
void karstd_reads_submit(karstd_reads *reads, karstd_world *world, karstd_read_job *job,
                         karstd_read_request *request);

/* Gives a request up, and takes it off its quota. One that is zeroed or delivered is ignored. */
void karstd_reads_withdraw(karstd_reads *reads, karstd_read_request *request);

/* Fails the jobs whose revisions no longer fit in memory, even while they wait for a worker. */
void karstd_reads_review(karstd_reads *reads);

#endif
