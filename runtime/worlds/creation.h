/* These functions store new worlds, forks and finished imports, on the writer's thread. */
#ifndef KARST_RUNTIME_WORLDS_CREATION_H
#define KARST_RUNTIME_WORLDS_CREATION_H

#include "runtime/worlds/catalog.h"

/* Stores a new world or a fork, and fills in its row, which the caller frees. If an equal
 * world exists, that is no error, so that it is safe to retry; the row then gets no terrain.
 * KARST_ERR_CONFLICT says that another node came between.
 *
 * For a fork on other ground it stores a temporary world without edits instead, and sets `*old`,
 * which starts as NULL, for the caller to free. */
karst_status karstd_create_world(const karstd_catalog *catalog, const karstd_world_def *def,
                                 karstd_world_row *row, karstd_old_edits **old,
                                 karst_problem *problem);

/* Adds the world KARSTD_DEMO_WORLD within the caller's transaction. */
karst_status karstd_create_demo(karstd_db *db, karst_problem *problem);

#endif
