/* The replicator keeps up with the other nodes of a shared database. A notification makes it replay
 * one world's new edits. Since notifications can be lost, a *resync* compares the loaded worlds
 * now and then. A node hears nothing of the edits to other worlds. */
#ifndef KARST_RUNTIME_WORLDS_REPLICATION_H
#define KARST_RUNTIME_WORLDS_REPLICATION_H

#include "runtime/worlds/catalog.h"
#include "runtime/worlds/write_queue.h"

/* The owner sets the first three fields, and zeroes the rest. */
typedef struct karstd_replicator {
    karstd_catalog *catalog;
    karstd_health *health;
    karstd_write_queue *queue;
    uint64_t resync_at, tidy_at; /* Both are by uv_hrtime. */
    bool knows_down;             /* The last resync left the database down. */
    bool has_behind;             /* Some loaded world `is_behind`. */
    bool has_old_parts;          /* Some may be left to drop, which is done between edits. */
} karstd_replicator;

/* Returns the time, by uv_hrtime, at which karstd_replicator_run has work even if nothing
 * arrives. */
uint64_t karstd_replicator_due(const karstd_replicator *replicator);

static inline void karstd_replicator_resync_soon(karstd_replicator *replicator)
{
    replicator->resync_at = 0;
}

/* Acts on the queue's notifications, and resyncs if that is due. */
void karstd_replicator_run(karstd_replicator *replicator);

/* Brings a loaded world up to date with the database. Its entry is closed if it has been deleted,
 * or must be loaded anew, and that is no failure. */
karst_status karstd_replicator_refresh(karstd_replicator *replicator, karstd_catalog_entry *entry,
                                       karst_problem *problem);

/* Bakes what other nodes have appended to one world, and tells the loop. Nothing is pending
 * there. */
karst_status karstd_replicator_follow(karstd_replicator *replicator, karstd_catalog_entry *entry,
                                      const karstd_stored_head *stored, karst_problem *problem);

#endif
