/* The thread that writes to the database. It creates, forks and deletes worlds, and runs their edit
 * lanes. All edits that are waiting share one commit. */
#ifndef KARST_RUNTIME_WORLDS_WRITER_H
#define KARST_RUNTIME_WORLDS_WRITER_H

#include "runtime/worlds/change.h"
#include "runtime/worlds/sequencer.h"

typedef struct karstd_keeper {
    karstd_env *env;
    karstd_worlds_def def;
    karstd_metrics *metrics;
    uv_async_t *wake_loop;

    /* The thread's own. */
    karstd_workshop shop;
    void *scratch_memory;
    karstd_link lanes;
    size_t lane_count;
    uint64_t next_checkpoint_at; /* By uv_hrtime: after a failure, none is tried before. */
    karst_problem last_failure;  /* Already in the log. */
    uint64_t node;               /* Marks its temporary worlds. */
    karstd_change *deferred;     /* An edit whose world was locked, for the next round. */
    uint64_t next_survey_at, next_tidying_at; /* By uv_hrtime, with a shared database. */

    uv_thread_t thread;
    uv_cond_t wake;
    uv_mutex_t lock; /* Guards this group. */
    karstd_link changes, edits, refreshes, finished;
    karst_buffer notices;
    size_t strokes_waiting;
    bool closing;
} karstd_keeper;

/* ---- keeper.c, for the loop ---- */

/* Opens the database, and appends its worlds as karstd_world pointers. Free it after a failure too.
 */
karst_status karstd_keeper_open(karstd_keeper *keeper, karstd_env *env,
                                const karstd_worlds_def *def, karstd_parts *parts,
                                karst_buffer *worlds, karst_problem *problem);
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
void karstd_keeper_finish_one(karstd_keeper *keeper, karstd_change *change);

/* Takes all notices, and moves all refreshes to a new list. */
karst_buffer karstd_keeper_take_news(karstd_keeper *keeper, karstd_link *refreshes);
bool karstd_keeper_is_closing(karstd_keeper *keeper);

/* Counts a failure of the database, and logs it unless it is the last one again. */
void karstd_keeper_complain(karstd_keeper *keeper, const karst_problem *problem);

/* For any thread. */
static inline bool karstd_keeper_is_away(const karstd_keeper *keeper)
{
    return keeper->def.database->is_down;
}

/* ---- keeper_worlds.c ---- */

karstd_edit_lane *karstd_keeper_lane_named(const karstd_keeper *keeper, const char *name);
karstd_edit_lane *karstd_keeper_lane_numbered(const karstd_keeper *keeper, uint64_t number);

/* For a world that is stored, and that the loop does not have yet. */
karst_status karstd_keeper_open_lane(karstd_keeper *keeper, karstd_world *world,
                                     karst_problem *problem);
void karstd_keeper_close_lane(karstd_keeper *keeper, karstd_edit_lane *lane);

karst_status karstd_keeper_load(karstd_keeper *keeper, bool is_new, karst_buffer *worlds,
                                karst_problem *problem);
void karstd_keeper_change_world(karstd_keeper *keeper, karstd_change *change);

/* ---- keeper_edits.c ---- */

/* Bakes and commits one group of the waiting edits. */
void karstd_keeper_run_edits(karstd_keeper *keeper);

/* Keeps a lane's group, which is on disk, and gives the change that tells the loop so. */
karstd_change *karstd_keeper_advance(karstd_edit_lane *lane);

/* Writes the checkpoints that are due, or with `all` every one that is behind. */
void karstd_keeper_checkpoint(karstd_keeper *keeper, bool all);

/* ---- keeper_nodes.c ---- */

/* Acts on notices and refreshes, and now and then surveys unasked. */
void karstd_keeper_keep_up(karstd_keeper *keeper);

/* Brings the list of worlds, and each of them, up to date with a shared database. */
karst_status karstd_keeper_survey(karstd_keeper *keeper, karst_problem *problem);

/* Bakes and announces what other nodes have appended. The lane has no group. */
karst_status karstd_keeper_follow(karstd_keeper *keeper, karstd_edit_lane *lane,
                                  const karstd_stored_head *stored, karst_problem *problem);

#endif
