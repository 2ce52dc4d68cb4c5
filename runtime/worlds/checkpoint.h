/* The log of edits is the truth, but replaying it is slow, and the tree nodes that it makes cannot
 * leave memory until they are stored. So a *checkpoint* writes the changed ones now and then.
 *
 * Every world's edits wait for a transaction, so the work comes in slices. The rows are packed and
 * sorted first. One transaction then stores the checkpoint, as bundles if it is large
 * (runtime/store/tree_store.h), and further ones unpack those. */
#ifndef KARST_RUNTIME_WORLDS_CHECKPOINT_H
#define KARST_RUNTIME_WORLDS_CHECKPOINT_H

#include "runtime/store/record.h"
#include "runtime/worlds/delta.h"
#include "runtime/worlds/health.h"

/* This decides when the checkpoints of all worlds are written. */
typedef struct karstd_checkpointer {
    karstd_edit_cache *cache;
    karstd_tree_store *store;
    karst_scratch *scratch;
    karstd_health *health;
    karstd_link behind;   /* It lists the checkpoints with later edits, or with bundles. */
    size_t unsaved_bytes; /* Their tree nodes hold this much of the cache. */
    uint64_t retry_at; /* After a failure none is tried before this, by uv_hrtime. It is else 0. */
    bool has_paused;   /* The last call left some that are due for the next. */

    /* The rows of one checkpoint are packed at a time. */
    struct karstd_packing {
        struct karstd_checkpoint *of; /* This is NULL between two checkpoints. */
        const karstd_link *next; /* It leads to a replacement, or is NULL once all are sorted. */
        karst_buffer rows, bytes;
    } packing;
} karstd_checkpointer;

/* This tracks one world's stored checkpoint, and what has been committed since. */
typedef struct karstd_checkpoint {
    karstd_checkpointer *owner;
    karstd_link in_behind;
    uint64_t world, revision;
    karstd_head head; /* The next checkpoint will be of this revision. */
    karstd_delta unsaved;
    uint64_t replay_nanoseconds; /* A restart would spend about this long on the later edits. */
    bool is_due;
    bool is_awaited;   /* The world's edits wait until whoever has asked for it clears this. */
    bool has_bundles;  /* The stored checkpoint may have some left. */
    bool was_set_back; /* Its packing had to be dropped, so the next does not pause. */
    /* A shared database may be restored between two connections. This is the number of the one on
     * which it was last seen to hold this history, and on no other is the checkpoint written. */
    uint32_t checked_on;
} karstd_checkpoint;

void karstd_checkpointer_init(karstd_checkpointer *checkpointer, karstd_edit_cache *cache,
                              karstd_tree_store *store, karst_scratch *scratch,
                              karstd_health *health);

void karstd_checkpointer_make_all_due(karstd_checkpointer *checkpointer);

/* Works on the checkpoints that are due, and pauses at its next chance after uv_hrtime has reached
 * `turn_end`. Returns false if one was left out because this node must first catch up with a shared
 * database. */
bool karstd_checkpointer_write(karstd_checkpointer *checkpointer, uint64_t turn_end);

/* Tells whether the world's next edits are to wait until this checkpoint is written. Its edits in
 * the commit that is being gathered change `pending` nodes. */
bool karstd_checkpoint_holds_back(const karstd_checkpoint *checkpoint, size_t pending);

/* Reads and checks a world's stored checkpoint. `*last` becomes the last revision of its log. After
 * a failure there is nothing to free. */
karst_status karstd_checkpoint_open(karstd_checkpoint *checkpoint, karstd_checkpointer *owner,
                                    uint64_t world, uint64_t *last, karst_problem *problem);
void karstd_checkpoint_free(karstd_checkpoint *checkpoint);

/* Tells whether the checkpoint is behind, or has bundles. If so it is now due, comes next, and
 * `is_awaited`. */
bool karstd_checkpoint_ask(karstd_checkpoint *checkpoint);

/* Tells whether the checkpointer is at work, and has yet to finish this one. */
bool karstd_checkpoint_is_coming(const karstd_checkpoint *checkpoint);

/* Unpacks a slice of the bundles of any stored world, and tells whether more may be left. */
karst_status karstd_checkpointer_unbundle(karstd_checkpointer *checkpointer, uint64_t world,
                                          bool *has_more, karst_problem *problem);

/* Writes one checkpoint now, if it is behind. KARST_ERR_CONFLICT says that this node must first
 * catch up with a shared database. */
karst_status karstd_checkpoint_write(karstd_checkpoint *checkpoint, karst_problem *problem);

/* Takes over the delta of committed edits, which took that long to bake and lead up to `head`. */
void karstd_checkpoint_add(karstd_checkpoint *checkpoint, karstd_delta *delta,
                           const karstd_head *head, uint64_t bake_nanoseconds);

#endif
