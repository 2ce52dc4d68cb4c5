/* A group commit appends the pending edits of any number of worlds to their logs, in one
 * transaction and so with one sync. */
#ifndef KARST_RUNTIME_WORLDS_COMMIT_H
#define KARST_RUNTIME_WORLDS_COMMIT_H

#include "runtime/worlds/sequencer.h"

typedef struct karstd_commit {
    karstd_db *db;
    karstd_metrics *metrics;
    karstd_link sequencers;
    bool has_begun; /* Its transaction is open. */
} karstd_commit;

void karstd_commit_init(karstd_commit *commit, karstd_db *db, karstd_metrics *metrics);

/* Locks a world of a shared database until the commit is written, and reads its head. Only a
 * commit's first lock is waited for, so that no two nodes can wait for each other. When a later
 * one fails, `*must_wait` says that the world is to be tried first in the next commit. */
karst_status karstd_commit_lock(karstd_commit *commit, uint64_t world, karstd_stored_head *stored,
                                bool *must_wait, karst_problem *problem);

static inline bool karstd_commit_has(const karstd_sequencer *sequencer)
{
    return !karstd_link_alone(&sequencer->in_commit);
}

/* Includes whatever is pending in the sequencer when the commit is written. */
void karstd_commit_add(karstd_commit *commit, karstd_sequencer *sequencer);

/* Stores all of the edits, or none. With KARST_OK they are on disk. */
karst_status karstd_commit_write(karstd_commit *commit, karst_problem *problem);

/* Takes out the next sequencer, for the caller to accept or reject. Returns NULL after the last. */
karstd_sequencer *karstd_commit_pop(karstd_commit *commit);

#endif
