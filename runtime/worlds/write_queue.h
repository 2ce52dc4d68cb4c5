/* The write queue carries changes from the loop to the writer's thread, and their results back. */
#ifndef KARST_RUNTIME_WORLDS_WRITE_QUEUE_H
#define KARST_RUNTIME_WORLDS_WRITE_QUEUE_H

#include "runtime/worlds/worlds.h"

typedef enum karstd_change_kind {
    KARSTD_CREATE,
    KARSTD_DELETE,
    KARSTD_EDIT,
    KARSTD_REFRESH, /* It is done once all that other nodes had written before is known here. */
    KARSTD_ADVANCE  /* The writer sends this for records that are on disk, before their replies. */
} karstd_change_kind;

struct karstd_change {
    karstd_link link; /* The queue's lock guards this and `begun`. */
    bool begun;
    karstd_change_kind kind;
    bool is_foreign;      /* Another node made or deleted the world. */
    karstd_world_def def; /* It points into `copies`. A deletion uses only the name. */
    /* An edit retains its world, and so does a deletion that means only that very one. An advance
     * does not. */
    karstd_world *world;
    karst_edit_request edit;

    karstd_outcome outcome; /* Its record is retained. */
    karstd_world *created;
    karstd_records records;

    /* Only the loop uses this. It is NULL once the change is abandoned. */
    karstd_change_done *done;
    void *owner;
    char copies[];
};

/* Returns the change that tells the loop of committed records, which it takes over. */
karstd_change *karstd_change_advance(karstd_world *world, karstd_records records);

typedef struct karstd_write_queue {
    uv_async_t *wake_loop;
    size_t stroke_limit;
    uv_cond_t wake_writer;
    uv_mutex_t lock; /* It guards the rest. */
    karstd_link edits, world_changes, refreshes, finished;
    karst_buffer notifications;
    size_t strokes_waiting;
    bool is_closing;
} karstd_write_queue;

/* ---- The loop calls these. ---- */

/* `wake_loop` is signalled when changes are finished. It need not be initialised before that. */
void karstd_write_queue_init(karstd_write_queue *queue, uv_async_t *wake_loop, size_t stroke_limit);
void karstd_write_queue_free(karstd_write_queue *queue);

/* Returns false, and takes nothing, if too many strokes are waiting already. */
bool karstd_write_queue_submit(karstd_write_queue *queue, karstd_change *change);

/* Returns true if the change had not begun, and so is the caller's again. */
bool karstd_write_queue_withdraw(karstd_write_queue *queue, karstd_change *change);

/* Moves the finished changes to a new list, in their order. */
void karstd_write_queue_collect(karstd_write_queue *queue, karstd_link *finished);

/* Lets the writer take nothing more, and finishes the waiting changes of worlds as cancelled. */
void karstd_write_queue_close(karstd_write_queue *queue);

/* ---- A database's listener calls this, with the queue as its context. ---- */

karstd_notify karstd_write_queue_notify;

/* ---- The writer calls these. ---- */

/* Waits until there is work, or the queue closes. Returns false if `until`, by uv_hrtime, came
 * first. */
bool karstd_write_queue_wait(karstd_write_queue *queue, uint64_t until);
bool karstd_write_queue_is_closing(karstd_write_queue *queue);

/* Returns the next of `edits` or of `world_changes`, or NULL. */
karstd_change *karstd_write_queue_take(karstd_write_queue *queue, karstd_link *list);

/* Returns all notifications, for the caller to free, and moves all refreshes to a new list. */
karst_buffer karstd_write_queue_take_notifications(karstd_write_queue *queue,
                                                   karstd_link *refreshes);

/* Hands changes to the loop, which sees them in this order. */
void karstd_write_queue_finish(karstd_write_queue *queue, karstd_link *changes);
void karstd_write_queue_finish_one(karstd_write_queue *queue, karstd_change *change);

#endif
