/* These functions store new worlds, forks and finished imports, on the writer's thread. */
#ifndef KARST_RUNTIME_WORLDS_CREATION_H
#define KARST_RUNTIME_WORLDS_CREATION_H

#include "runtime/worlds/catalog.h"

/* Stores the world or fork that a change defines, and fills in its row, which the caller frees. If
 * an equal world exists, that is no error, so that it is safe to retry; the row then gets no
 * terrain. KARST_ERR_CONFLICT says that another node came between. The change is also to come again
 * if it `is_put_off`, or the row `is_unbuilt`.
 *
 * For a fork on other ground it stores a temporary world without edits instead, and sets the
 * outcome's `old_edits`. */
karst_status karstd_create_world(const karstd_catalog *catalog, karstd_change *change,
                                 karstd_world_row *row);

/* Adds the world KARSTD_DEMO_WORLD within the caller's transaction. */
karst_status karstd_create_demo(karstd_db *db, karst_problem *problem);

#endif
