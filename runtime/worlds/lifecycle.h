/* This is the writer's work on whole worlds: it creates, loads, unloads, lists, trims and deletes
 * them. Whatever takes longer as worlds grow, or as there are more, is done in slices, between
 * which the writer commits edits. */
#ifndef KARST_RUNTIME_WORLDS_LIFECYCLE_H
#define KARST_RUNTIME_WORLDS_LIFECYCLE_H

#include "runtime/worlds/deletion.h"
#include "runtime/worlds/replication.h"

typedef struct karstd_lifecycle {
    karstd_catalog *catalog;
    karstd_replicator *replicator;
    karstd_deleter deleter;
    karstd_link waiting; /* These changes wait for their worlds to be loaded. */
    karstd_link put_off; /* These wait for checkpoints. */
    /* The first changes share the list that is being read, and the others wait for the next. */
    karstd_link listing, unlisted;
    karst_buffer list;
} karstd_lifecycle;

void karstd_lifecycle_init(karstd_lifecycle *lifecycle, karstd_replicator *replicator);
void karstd_lifecycle_free(karstd_lifecycle *lifecycle);

/* Opens the database, checks each world's row, and deletes the temporary worlds that this node left
 * behind. It loads none. `example` becomes the name of a world, which is KARSTD_DEMO_WORLD if there
 * is that, and stays empty if there is none. */
karst_status karstd_lifecycle_open(karstd_lifecycle *lifecycle, const karstd_worlds_def *def,
                                   char example[KARST_WORLD_NAME_MAX + 1], karst_problem *problem);

/* Returns the time, by uv_hrtime, at which karstd_lifecycle_run has work even if nothing
 * arrives. */
uint64_t karstd_lifecycle_due(const karstd_lifecycle *lifecycle);

/* Takes some of the queue's changes of worlds, and does a slice of the long work. */
void karstd_lifecycle_run(karstd_lifecycle *lifecycle);

/* Finishes the changes that are under way, as cancelled. */
void karstd_lifecycle_cancel(karstd_lifecycle *lifecycle);

#endif
