/* The writer is the one thread that writes to the database. It takes changes from the write queue,
 * and calls the modules that do the work: a sequencer for each world, group commits, checkpoints,
 * the catalog, the lifecycle of worlds and, with a shared database, the replicator. None of those
 * knows of the writer. */
#ifndef KARST_RUNTIME_WORLDS_WRITER_H
#define KARST_RUNTIME_WORLDS_WRITER_H

#include "runtime/worlds/write_queue.h"

typedef struct karstd_writer karstd_writer;

/* Opens the database, as karstd_lifecycle_open does. Returns NULL on failure. */
karstd_writer *karstd_writer_open(karstd_env *env, const karstd_worlds_def *def,
                                  karstd_edit_cache *cache, karstd_asset_cache *assets,
                                  karstd_write_queue *queue, char example[KARST_WORLD_NAME_MAX + 1],
                                  karst_problem *problem);

/* Starts the thread. */
void karstd_writer_start(karstd_writer *writer);

/* Closes the queue, and joins the thread. */
void karstd_writer_stop(karstd_writer *writer);

/* The writer's worlds must still be retained. */
void karstd_writer_free(karstd_writer *writer);

#endif
