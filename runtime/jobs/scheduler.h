/* The scheduler decides which job a worker runs next.
 *
 * A *job* is any piece of work for a worker, and a *want* is one client's claim on its result.
 * Several wants may share a job. The scheduler queues wants rather than jobs, so a job starts as
 * early as any of its clients deserves, and stays for as long as any of them does. Within a
 * priority, clients take turns.
 *
 * Jobs for tiles that lie above each other form a *stack*. A worker goes through a stack in one
 * turn, since its tiles share work. Each stays a job of its own, so that it can be shared, given up
 * or taken by an idle worker.
 *
 * This file only keeps the books: it has no threads or locks, and allocates nothing. */
#ifndef KARST_RUNTIME_JOBS_SCHEDULER_H
#define KARST_RUNTIME_JOBS_SCHEDULER_H

#include <stdatomic.h>
#include <stdint.h>

#include "base/list.h"

typedef enum karstd_priority {
    KARSTD_URGENT,
    KARSTD_NORMAL,
    KARSTD_LONG,  /* These are the slices of long jobs, after the first. */
    KARSTD_HEAVY, /* Its client has lately had far more work done than a player needs. */
    KARSTD_BACKGROUND,
    KARSTD_PRIORITIES
} karstd_priority;

enum {
    /* Normal work gets a turn after this many urgent jobs, so that a client which calls
     * everything urgent cannot starve the others. */
    KARSTD_URGENT_STREAK = 7,
    KARSTD_STREAK_NANOSECONDS = 14000000, /* One urgent job that takes this long is a streak. */
    /* A long job gets a slice after this many short ones, which take about as long as that. So all
     * long jobs together delay a tile by one slice, however many there are. */
    KARSTD_SHORT_STREAK = 15,
    /* Heavy work gets a turn after this many other jobs. */
    KARSTD_LIGHT_STREAK = 127,
    KARSTD_STACK_MAX = 8,   /* A stack has at most this many jobs. */
    KARSTD_STACK_REACH = 64 /* A job looks for its stack among this many of its client's last. */
};

/* This is one client's place in the queues. */
typedef struct karstd_client {
    struct karstd_queue {
        karstd_link turn, wants;
    } queues[KARSTD_PRIORITIES];
    unsigned long_jobs; /* This many of its long jobs are running. */
    /* Only the loop's thread uses these three. */
    unsigned long_replies; /* This many of its jobs have memory set aside for a long reply. */
    uint64_t urgent_until; /* Its urgent work is paid for up to this uv_hrtime. */
    struct karstd_account *account; /* This account pays for its jobs. It may be NULL. */
} karstd_client;

/* Jobs with equal places may form a stack. The job must keep `terrain` alive. */
typedef struct karstd_stack_place {
    const void *terrain;
    int32_t lod, x, y;
} karstd_stack_place;

/* A job lies inside the struct that holds its input and its result. Its maker sets the first three
 * fields, and zeroes the rest. */
typedef struct karstd_job {
    const struct karstd_job_kind *kind;
    /* Unless this is NULL, the job may take long, and counts against that client's share of the
     * workers. The client must outlast the job. */
    karstd_client *long_for;
    karstd_stack_place place; /* Without a terrain, the job is in no stack. */

    uint64_t stack;       /* No other stack has had this number. It is 0 outside a stack. */
    unsigned stack_size;  /* It counts this job and those that came before it. */
    karstd_link in_stack; /* This is a ring of the jobs that wait or run. */
    karstd_link wants;
    bool started;
    karstd_priority priority; /* It was started for a want of this priority. */

    /* The rest belongs to the pool. */
    struct karstd_pool *pool;
    struct karstd_account *payer;        /* The first client to ask pays, even after it has left. */
    uint64_t queued_at, started_at;      /* They count by uv_hrtime, as do the next two. */
    uint64_t slice_end, first_queued_at; /* The latter is that of the first slice. */
    uint64_t nanoseconds;                /* The last slice took this long. */
    karstd_link in_finished;             /* It also links a postponed job. */
    bool is_postponed, is_continued;
    atomic_bool is_cancelled;
} karstd_job;

typedef struct karstd_want {
    karstd_client *client;
    karstd_priority priority;
    karstd_job *job; /* This is NULL unless the want is waiting. */
    karstd_link in_job, in_queue;
} karstd_want;

typedef struct karstd_scheduler {
    karstd_link turns[KARSTD_PRIORITIES];
    size_t waiting_jobs;
    uint64_t stacks;
    unsigned urgent_streak, short_streak, light_streak;
    unsigned heavy_jobs; /* This many heavy jobs are running. */
    /* One client's long jobs get at most this many workers, and so do all heavy jobs together. */
    unsigned long_jobs_max;
} karstd_scheduler;

void karstd_client_init(karstd_client *client);

void karstd_scheduler_init(karstd_scheduler *scheduler, unsigned workers);

/* Enters a new job. A want must join it before karstd_scheduler_start is called again. */
void karstd_scheduler_add(karstd_scheduler *scheduler, karstd_job *job);

/* The caller has set the want's client and priority. The job may have started already. */
void karstd_scheduler_join(karstd_scheduler *scheduler, karstd_job *job, karstd_want *want);

/* Returns true if this leaves the job unwanted before it has started. The job is then removed. */
bool karstd_scheduler_leave(karstd_scheduler *scheduler, karstd_want *want);

/* Marks the next job as started and returns it, or returns NULL if none can start. */
karstd_job *karstd_scheduler_start(karstd_scheduler *scheduler);

/* Starts and returns the next job of a running one's stack. It returns NULL if none waits, or if
 * urgent work does. */
karstd_job *karstd_scheduler_follow(karstd_scheduler *scheduler, karstd_job *job);

/* Notes that a worker is done with a job. The job keeps its wants. */
void karstd_scheduler_stop(karstd_scheduler *scheduler, karstd_job *job);

/* Takes the next want from a job that has started, or returns NULL after the last. */
karstd_want *karstd_job_pop(karstd_job *job);

#endif
