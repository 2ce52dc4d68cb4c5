/* The thread that writes to the database. It creates, forks and deletes worlds, and runs their edit
 * lanes. All edits that are waiting share one commit. */
#ifndef KARSTD_WORLDS_KEEPER_H
#define KARSTD_WORLDS_KEEPER_H

#include "server/edits/lane.h"
#include "server/worlds/change.h"

typedef struct karstd_keeper {
    const karstd_config *config;
    karstd_metrics *metrics;
    uv_async_t *wake_loop;

    /* The thread's own. */
    karstd_workshop shop;
    void *scratch_memory;
    karstd_link lanes;
    size_t lane_count;
    uint64_t next_checkpoint_at; /* By uv_hrtime: after a failure, none is tried before. */
    karst_problem last_failure;  /* Already in the log. */

    uv_thread_t thread;
    uv_cond_t wake;
    uv_mutex_t lock; /* Guards this group. */
    karstd_link changes, edits, finished;
    size_t strokes_waiting;
    bool closing;
} karstd_keeper;

/* ---- keeper.c, for the loop ---- */

/* Opens the database, and appends its worlds as karstd_world pointers. Free it after a failure too.
 */
karst_status karstd_keeper_open(karstd_keeper *keeper, const karstd_config *config,
                                karstd_parts *parts, karst_buffer *worlds, karst_problem *problem);
void karstd_keeper_start(karstd_keeper *keeper, uv_async_t *wake_loop);

/* Joins the thread, which first writes its checkpoints. What it had not begun is finished as
 * cancelled. */
void karstd_keeper_stop(karstd_keeper *keeper);
void karstd_keeper_free(karstd_keeper *keeper);

/* False if too many strokes are waiting already. */
bool karstd_keeper_submit(karstd_keeper *keeper, karstd_change *change);

/* True if it had not begun, and so is the caller's again. */
bool karstd_keeper_withdraw(karstd_keeper *keeper, karstd_change *change);

/* Moves the finished changes to a new list, in their order. */
void karstd_keeper_collect(karstd_keeper *keeper, karstd_link *finished);

/* ---- keeper.c, for the thread ---- */

/* The next of a queue, or NULL. Nothing once it is closing. */
karstd_change *karstd_keeper_take(karstd_keeper *keeper, karstd_link *queue);
void karstd_keeper_finish(karstd_keeper *keeper, karstd_link *changes);
bool karstd_keeper_is_closing(karstd_keeper *keeper);

/* Counts a failure of the database, and logs it unless it is the last one again. */
void karstd_keeper_complain(karstd_keeper *keeper, const karst_problem *problem);

/* ---- keeper_worlds.c ---- */

karst_status karstd_keeper_load(karstd_keeper *keeper, bool is_new, karst_buffer *worlds,
                                karst_problem *problem);
void karstd_keeper_change_world(karstd_keeper *keeper, karstd_change *change);

/* ---- keeper_edits.c ---- */

/* Bakes and commits one group of the waiting edits. */
void karstd_keeper_run_edits(karstd_keeper *keeper);

/* Writes the checkpoints that are due, or with `all` every one that is behind. */
void karstd_keeper_checkpoint(karstd_keeper *keeper, bool all);

#endif
