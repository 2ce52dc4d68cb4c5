/* Which tile is made next.
 *
 * A want is one client's wish for a tile, and a job is the work that all equal wants share. Wants
 * are queued rather than jobs, so a job starts as early as any of its clients deserves, and stays
 * for as long as any of them does. Within a priority clients take turns.
 *
 * This is only the bookkeeping: it has no threads or locks, and allocates no job. */
#ifndef KARST_RUNTIME_JOBS_SCHEDULER_H
#define KARST_RUNTIME_JOBS_SCHEDULER_H

#include "runtime/store/tile.h"

typedef enum karstd_priority {
    KARSTD_URGENT,
    KARSTD_NORMAL,
    KARSTD_HEAVY, /* Of a client that has lately had far more than a player needs. */
    KARSTD_BACKGROUND,
    KARSTD_PRIORITIES
} karstd_priority;

enum {
    /* Normal work gets a turn after this many urgent jobs, so that a client which calls
     * everything urgent cannot starve the others. */
    KARSTD_URGENT_STREAK = 7,
    /* And heavy work after this many of either. */
    KARSTD_LIGHT_STREAK = 127
};

/* One client's place in the queues. */
typedef struct karstd_client {
    struct karstd_queue {
        karstd_link turn, wants;
    } queues[KARSTD_PRIORITIES];
    unsigned long_jobs;    /* That are running. */
    uint64_t urgent_until; /* The loop's: how far ahead its urgent work has been paid for. */
    struct karstd_account *account; /* The loop's: that it is a part of, or NULL. */
} karstd_client;

typedef struct karstd_job {
    karstd_tile_id id;
    karstd_entry by_id;
    karstd_link wants;
    bool started;
    bool urgent;             /* Started for an urgent want. */
    bool heavy;              /* And for a heavy one. */
    karstd_client *long_for; /* Unless NULL, it may take long, and this client outlasts it. */
} karstd_job;

typedef struct karstd_want {
    karstd_client *client;
    karstd_priority priority;
    karstd_job *job; /* NULL unless the want is waiting. */
    karstd_link in_job, in_queue;
} karstd_want;

typedef struct karstd_scheduler {
    karstd_table jobs;
    karstd_link turns[KARSTD_PRIORITIES];
    size_t waiting_jobs;
    unsigned urgent_streak, light_streak;
    unsigned heavy_jobs;    /* That are running. They too are held to long_jobs_max. */
    unsigned long_jobs_max; /* For one client, so that it cannot hold every worker for long. */
} karstd_scheduler;

void karstd_client_init(karstd_client *client);

void karstd_scheduler_init(karstd_scheduler *scheduler, unsigned workers);
void karstd_scheduler_free(karstd_scheduler *scheduler);

/* The job, waiting or started, that makes this tile; or NULL. */
karstd_job *karstd_scheduler_find(const karstd_scheduler *scheduler, const karstd_tile_id *id);

/* Enters a job of which only `id` and `long_for` are set. A want must join it before the next is
 * started. */
void karstd_scheduler_add(karstd_scheduler *scheduler, karstd_job *job);

/* `want` has its client and priority set. */
void karstd_scheduler_join(karstd_scheduler *scheduler, karstd_job *job, karstd_want *want);

/* True if that leaves the want's job unwanted and not started, in which case it is removed. */
bool karstd_scheduler_leave(karstd_scheduler *scheduler, karstd_want *want);

/* Marks the next job as started and returns it; NULL if none can start. */
karstd_job *karstd_scheduler_start(karstd_scheduler *scheduler);

/* Its worker is done with it. */
void karstd_scheduler_stop(karstd_scheduler *scheduler, karstd_job *job);

/* Forgets a started job. Its wants stay with it until karstd_job_pop takes them. */
void karstd_scheduler_finish(karstd_scheduler *scheduler, karstd_job *job);
karstd_want *karstd_job_pop(karstd_job *job);

#endif
