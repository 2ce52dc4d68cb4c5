/* This file is how a job reads a world: what each worker has for that, and the opening of one
 * revision. */
#ifndef KARST_RUNTIME_WORLDS_WORKERS_H
#define KARST_RUNTIME_WORLDS_WORKERS_H

#include "proto/codec.h"
#include "runtime/jobs/pool.h"
#include "runtime/worlds/cursor.h"
#include "runtime/worlds/world.h"

/* The pool passes one of these to each job that it runs. */
typedef struct karstd_worker {
    karst_codec *codec;
    karstd_tree_store store; /* It has the worker's own connection to the database. */
    karstd_metrics *metrics;
} karstd_worker;

typedef struct karstd_workers {
    karstd_pool *pool;
    karstd_worker *each;
    unsigned count;
} karstd_workers;

void karstd_workers_start(karstd_workers *workers, uv_loop_t *loop, karstd_env *env,
                          karstd_database *database);

/* Joins the threads. Every request must have been answered or withdrawn. */
void karstd_workers_stop(karstd_workers *workers);

/* ---- Revisions ---- */

/* This is one revision of a world, open on a worker. It must stay in place until it is closed. */
typedef struct karstd_revision {
    uint64_t number;
    karst_terrain terrain; /* Its plan sees the edits. */
    karstd_cursor cursor;
    karstd_worker *worker;

    const karstd_world *world;
    karst_plan_view edited;
    karst_problem unreadable;
} karstd_revision;

/* Opens the revision that a started reader holds. Until it is closed, work with the worker's
 * scratch ends early if the job is cancelled. */
void karstd_revision_open(karstd_revision *revision, karstd_worker *worker, karstd_job *job,
                          const karstd_world *world, const karstd_reader *reader);

/* Takes the status of the work that was done, and returns it, unless some edits could not be read.
 * That failure then replaces it, since the work saw false ground. */
karst_status karstd_revision_close(karstd_revision *revision, karst_status status,
                                   karst_problem *problem);

#endif
