/* A world that has edits under way has a *bake queue*. It bakes them in their order on the workers,
 * one slice at a time, and hands the edits that each slice finishes to the writer as a *group*. The
 * next slice goes on from there without waiting for the disk. So worlds bake side by side, and the
 * writer only commits.
 *
 * That is a guess that the earlier groups will be stored, and that no other node has edited the
 * world. The writer checks it, and bakes a group again if it was wrong.
 *
 * Only the loop's thread may call these functions. */
#ifndef KARST_RUNTIME_WORLDS_BAKE_QUEUE_H
#define KARST_RUNTIME_WORLDS_BAKE_QUEUE_H

#include "runtime/jobs/pool.h"
#include "runtime/worlds/write_queue.h"

/* This is what the queues of all worlds share. */
typedef struct karstd_bake_queues {
    karstd_env *env;
    karstd_edit_cache *cache;
    karstd_write_queue *writes;
    karstd_pool *pool; /* Baking goes on only while this is set. */
    karstd_link all;
    size_t strokes; /* This many are waiting, being baked or being written. */
    /* Groups that the writer has hold this much of the cache, and these queues wait for less. */
    size_t unwritten_groups, unwritten_bytes;
    karstd_link waiting_for_disk;
    /* These queues are amid an edit, the oldest first, and their drafts hold this much of it. */
    karstd_link drafting;
    size_t draft_count, draft_bytes;
    karstd_link crowded_out; /* These gave up a draft for lack of room, and wait to start anew. */
} karstd_bake_queues;

void karstd_bake_queues_init(karstd_bake_queues *queues, karstd_env *env, karstd_edit_cache *cache,
                             karstd_write_queue *writes);

/* Drops the edits that the writer does not have, all of which must have been abandoned. The queues
 * are gone once the pool has stopped, and the writer has given its groups back. */
void karstd_bake_queues_stop(karstd_bake_queues *queues);

/* Takes over an edit. Returns false, and takes nothing, if too many strokes are waiting already. */
bool karstd_bake_queues_add(karstd_bake_queues *queues, karstd_change *edit);

/* Takes note of an edit that has lost its `done`. It is dropped after the slice that is under way,
 * unless it has begun and is no dry run. */
void karstd_bake_queues_abandon(karstd_change *edit);

#endif
