/* A sequencer orders one world's edits. It bakes each on top of the last, gives it the next
 * revision, and holds it as *pending* until it is told whether that reached the disk. It reads the
 * database, and never writes to it. */
#ifndef KARST_RUNTIME_WORLDS_SEQUENCER_H
#define KARST_RUNTIME_WORLDS_SEQUENCER_H

#include "runtime/store/edit_store.h"
#include "runtime/worlds/detach.h"
#include "runtime/worlds/undo.h"
#include "runtime/worlds/world.h"

/* A baker is what it takes to bake edits, one at a time. */
typedef struct karstd_baker {
    karstd_edit_cache *cache;
    karstd_tree_store *store;
    karst_scratch *scratch;
    karstd_delta draft; /* It holds the nodes of the one edit that is being baked. */
    /* The pending edits of all of its sequencers hold this much of the cache. */
    size_t pending_bytes;
    /* These two are that edit's as well. If the owner sets `should_pause`, it can take several
     * calls, between which the store and the scratch may change. */
    karst_bake_progress progress;
    karst_outcome outcome;
    /* After its strokes, the edit's patch is worked out, packed, and then copied into the draft. */
    karstd_undo *undo;
    karstd_detaching *detaching;
    karst_buffer packed_patch;
    Karst__V1__Patch *patch;
    karstd_copying copying;
} karstd_baker;

/* Returns the memory that the edit holds, in the cache and beside it. */
static inline size_t karstd_baker_bytes(const karstd_baker *baker)
{
    return baker->draft.bytes + karstd_undo_bytes(baker->undo) +
           karstd_detaching_bytes(baker->detaching);
}

static inline bool karstd_baker_is_paused(const karstd_baker *baker)
{
    return baker->progress.has_begun;
}

/* Throws away whatever has been baked of the edit. */
void karstd_baker_drop(karstd_baker *baker);
void karstd_baker_free(karstd_baker *baker);

typedef struct karstd_sequencer {
    karstd_baker *baker;
    karstd_world *world;
    karstd_head head, committed_head; /* The first includes the pending edits. */
    karstd_records pending;
    karstd_delta delta; /* It holds the nodes that the pending edits replace. */
    uint64_t bake_nanoseconds;
    karstd_link in_commit;
    karstd_protection *protection; /* Edits are judged by this. The owner keeps it up to date. */
} karstd_sequencer;

/* `head` is a revision whose nodes are all in the database. */
void karstd_sequencer_init(karstd_sequencer *sequencer, karstd_baker *baker, karstd_world *world,
                           const karstd_head *head);
void karstd_sequencer_free(karstd_sequencer *sequencer);

/* Bakes some of the stored edits up to the revision `last`, and makes them pending. If the
 * baker pauses, it must next be used for this again. */
karst_status karstd_sequencer_replay(karstd_sequencer *sequencer, uint64_t last,
                                     karst_problem *problem);

/* Bakes a checked edit and makes it pending, unless it is a dry run or a repeat. Either way
 * `*record` is a new reference to its answer. If the baker pauses, that is NULL, and the next call
 * must be for the same edit. */
karst_status karstd_sequencer_edit(karstd_sequencer *sequencer, const karst_edit_request *edit,
                                   karstd_record **record, bool *repeated, karst_problem *problem);

/* These are pending edits on their way from one of a world's sequencers to another. */
typedef struct karstd_baked {
    karstd_head base;    /* They follow this revision. */
    uint64_t protection; /* They were judged by the protection with this sum. */
    karstd_records records;
    karstd_delta delta;
    uint64_t nanoseconds;
} karstd_baked;

/* Fills `baked` with the edits since the last call. The sequencer goes on as if they were
 * committed, but keeps their records, for their ids, until it is told to forget those up to a
 * revision. */
void karstd_sequencer_hand_over(karstd_sequencer *sequencer, karstd_baked *baked);
void karstd_sequencer_forget(karstd_sequencer *sequencer, uint64_t revision);

/* Forgets all edits, and goes on from a committed revision. */
void karstd_sequencer_restart(karstd_sequencer *sequencer, const karstd_head *head);

/* Makes the edits pending here, and returns true, if they follow this sequencer's head and were
 * judged by its protection. */
bool karstd_sequencer_take_over(karstd_sequencer *sequencer, karstd_baked *baked);
void karstd_baked_free(karstd_baked *baked);

typedef struct karstd_accepted {
    karstd_records records; /* The caller takes these over. */
    karstd_delta *delta;    /* The caller must merge this into another, before the next edit. */
    uint64_t bake_nanoseconds;
} karstd_accepted;

/* Ends the pending edits, which are on disk. */
karstd_accepted karstd_sequencer_accept(karstd_sequencer *sequencer);

/* Forgets the pending edits, which did not reach the disk. */
void karstd_sequencer_reject(karstd_sequencer *sequencer);

#endif
