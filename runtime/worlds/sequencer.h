/* A sequencer orders one world's edits. It bakes each on top of the last, gives it the next
 * revision, and holds it as *pending* until it is told whether that reached the disk. It reads the
 * database, and never writes to it. */
#ifndef KARST_RUNTIME_WORLDS_SEQUENCER_H
#define KARST_RUNTIME_WORLDS_SEQUENCER_H

#include "runtime/store/edit_store.h"
#include "runtime/worlds/delta.h"
#include "runtime/worlds/world.h"

/* A baker is what one thread needs to bake edits of any world. */
typedef struct karstd_baker {
    karstd_edit_cache *cache;
    karstd_tree_store *store;
    karst_scratch *scratch;
    karstd_delta draft; /* It holds the nodes of the one edit that is being baked. */
    /* The pending edits of all of its sequencers hold this much of the cache. */
    size_t pending_bytes;
} karstd_baker;

typedef struct karstd_sequencer {
    karstd_baker *baker;
    karstd_world *world;
    karstd_head head, committed_head; /* The first includes the pending edits. */
    karstd_records pending;
    karstd_delta delta; /* It holds the nodes that the pending edits replace. */
    uint64_t bake_nanoseconds;
    karstd_link in_commit;
} karstd_sequencer;

/* `head` is a revision whose nodes are all in the database. */
void karstd_sequencer_init(karstd_sequencer *sequencer, karstd_baker *baker, karstd_world *world,
                           const karstd_head *head);
void karstd_sequencer_free(karstd_sequencer *sequencer);

/* Bakes some of the stored edits up to the revision `last`, and makes them pending. */
karst_status karstd_sequencer_replay(karstd_sequencer *sequencer, uint64_t last,
                                     karst_problem *problem);

/* Bakes a checked edit and makes it pending, unless it is a dry run or a repeat. Either way
 * `*record` is a new reference to its answer. */
karst_status karstd_sequencer_edit(karstd_sequencer *sequencer, const karst_edit_request *edit,
                                   karstd_record **record, bool *repeated, karst_problem *problem);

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
