/* The write queue carries changes from the loop to the writer's thread, and their results back. */
#ifndef KARST_RUNTIME_WORLDS_WRITE_QUEUE_H
#define KARST_RUNTIME_WORLDS_WRITE_QUEUE_H

#include "runtime/worlds/asset_loader.h"
#include "runtime/worlds/sequencer.h"
#include "runtime/worlds/worlds.h"

typedef enum karstd_change_kind {
    KARSTD_CREATE,
    KARSTD_DELETE,
    KARSTD_EDIT, /* It goes to its world's bake queue, and reaches the writer in a group. */
    KARSTD_EDIT_GROUP,
    KARSTD_LOAD, /* It is done once the world is loaded, with all that other nodes had written. */
    KARSTD_UNLOAD,
    KARSTD_LIST,
    KARSTD_TRIM,
    KARSTD_PROTECT,
    KARSTD_IMPORT, /* It adds to an import. A creation finishes one. */
    KARSTD_PUT_CHUNKS,
    KARSTD_READ_EDITS,
    KARSTD_REMAKE, /* It stays on the loop, and stands for the changes of its `remaking`. */
    /* The writer sends the rest by itself. Their world is not retained. */
    KARSTD_OPENED,    /* The loop takes over the one reference to a world that has been loaded. */
    KARSTD_CLOSED,    /* The loop is to give up that reference. */
    KARSTD_PROTECTED, /* The world has another protection. */
    KARSTD_ADVANCE    /* These records are on disk. It comes before their replies. */
} karstd_change_kind;

/* These are the edits of one world that one slice of baking has finished, with their outcomes. */
typedef struct karstd_edit_group {
    struct karstd_bake_queue *queue;
    karstd_link edits;
    size_t edit_count, bytes;
    /* It holds little memory and follows no unwritten group of its world, so it may overtake. */
    bool is_small;
    /* The workers are behind and its world has more to bake, so it may wait to share a commit. */
    bool is_patient;
    uint64_t sent_at; /* It went to the writer at this uv_hrtime. */
    karstd_baked baked;
    bool was_baked_again; /* The writer had to, since the world was no longer at their base. */
} karstd_edit_group;

struct karstd_change {
    karstd_link link; /* The queue's lock guards this and `begun`. */
    bool begun;
    karstd_change_kind kind;
    atomic_bool is_abandoned;
    karstd_world_def def; /* It points into `copies`. Only a creation uses more than the name. */
    /* Unless it is 0, this is the very world that is to be deleted or read, or was created. */
    uint64_t number;
    uint64_t first_revision; /* A read of edits goes from here to the definition's revision. */
    struct karstd_remaking *remaking;
    karstd_world *world; /* An edit retains its world, and so does an unloading. */
    karst_edit_request edit;
    void *message;                /* It is a copy of its request, or NULL. */
    struct karstd_account *payer; /* It is retained, or NULL. */
    uint64_t unpaid_nanoseconds;
    karstd_edit_group *group; /* Its `done` frees this. */

    /* A change that `lacks_terrain` comes back to the loop, which has the assets loaded and the
     * terrain built. It then holds that while it goes to the writer again. */
    karstd_shared_terrain *terrain;
    bool lacks_terrain;
    karstd_asset_wait asset_wait;
    struct karstd_preparer *preparer;

    /* The writer puts off a change that must first have some world's checkpoint written. */
    bool is_put_off;
    uint64_t awaited; /* This is that world's number, if the change has asked for its checkpoint. */
    bool has_waited;  /* The checkpointer has done what it can, so the change does the rest. */

    karstd_outcome outcome; /* Its record is retained. */
    karstd_link sharers;    /* A finished list has these other changes, which share its outcome. */
    karstd_records records;
    karstd_protection *protection;

    /* Only the loop uses this. It is NULL once the change is abandoned. */
    karstd_change_done *done;
    void *owner;
    char copies[];
};

/* Returns the change that tells the loop of committed records, which it takes over. */
karstd_change *karstd_change_advance(karstd_world *world, karstd_records records);

void karstd_change_free(karstd_change *change);

/* Bakes an edit, or more of it, and sets its outcome and what it owes. Both `start` and the result
 * are times by uv_hrtime. */
uint64_t karstd_change_bake(karstd_change *edit, karstd_sequencer *sequencer, uint64_t start);

typedef struct karstd_write_queue {
    uv_async_t *wake_loop;
    uv_cond_t wake_writer;
    uv_mutex_t lock; /* It guards the rest. */
    karstd_link edits, world_changes, finished;
    karst_buffer notifications;
    bool is_closing;
} karstd_write_queue;

/* ---- The loop calls these. ---- */

/* `wake_loop` is signalled when changes are finished. It need not be initialised before that. */
void karstd_write_queue_init(karstd_write_queue *queue, uv_async_t *wake_loop);
void karstd_write_queue_free(karstd_write_queue *queue);

void karstd_write_queue_submit(karstd_write_queue *queue, karstd_change *change);

/* Submits a change that the writer has had before. */
static inline void karstd_write_queue_send_back(karstd_write_queue *queue, karstd_change *change)
{
    change->begun = false;
    karstd_write_queue_submit(queue, change);
}

/* Returns true if the change had not begun, and so is the caller's again. */
bool karstd_write_queue_withdraw(karstd_write_queue *queue, karstd_change *change);

/* Moves the finished changes to a new list, in their order. */
void karstd_write_queue_collect(karstd_write_queue *queue, karstd_link *finished);

/* Lets the writer take nothing more, and finishes the waiting changes of worlds, and groups, as
 * cancelled. */
void karstd_write_queue_close(karstd_write_queue *queue);

/* ---- A database's listener calls this, with the queue as its context. ---- */

karstd_notify karstd_write_queue_notify;

/* ---- The writer calls these. ---- */

/* Waits until there is work, or the queue closes. Returns false if `until`, by uv_hrtime, came
 * first. */
bool karstd_write_queue_wait(karstd_write_queue *queue, uint64_t until);
bool karstd_write_queue_is_closing(karstd_write_queue *queue);

/* This is called with the queue's lock held. */
typedef bool karstd_change_filter(const karstd_change *change, void *context);

/* Both return the next of their kind, or NULL. Groups that the filter refuses are passed over. */
karstd_change *karstd_write_queue_take_world_change(karstd_write_queue *queue);
karstd_change *karstd_write_queue_take_group(karstd_write_queue *queue,
                                             karstd_change_filter *accepts, void *context);

/* Returns all notifications, for the caller to free. */
karst_buffer karstd_write_queue_take_notifications(karstd_write_queue *queue);

/* Hands changes to the loop, which sees them in this order. */
void karstd_write_queue_finish(karstd_write_queue *queue, karstd_link *changes);
void karstd_write_queue_finish_one(karstd_write_queue *queue, karstd_change *change);

#endif
