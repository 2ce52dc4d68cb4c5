/* The worlds' own rows. A change is on disk when its call returns. */
#ifndef KARST_RUNTIME_STORE_WORLD_STORE_H
#define KARST_RUNTIME_STORE_WORLD_STORE_H

#include "runtime/store/db.h"
#include "runtime/worlds/world.h"

/* Appends every world as a karstd_world pointer, each still without its edits. */
karst_status karstd_store_load_worlds(karstd_db *db, karst_buffer *worlds, karst_problem *problem);

/* One of them, or NULL. */
karst_status karstd_store_load_world(karstd_db *db, uint64_t number, karstd_world **world,
                                     karst_problem *problem);

/* Within the caller's transaction: a world without edits. `def` says what it came from. */
karst_status karstd_store_insert_world(karstd_db *db, const karstd_world *world,
                                       const karstd_world_def *def, karst_problem *problem);

/* Within the same: gives it the first `revision` edits of another, and the checkpoint if that is
 * among them. */
karst_status karstd_store_copy_edits(karstd_db *db, const karstd_world *world,
                                     const karstd_world *source, uint64_t revision,
                                     karst_problem *problem);

karst_status karstd_store_delete_world(karstd_db *db, uint64_t world, karst_problem *problem);

#endif
