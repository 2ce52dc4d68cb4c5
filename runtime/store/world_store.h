/* These statements read and write the table `worlds`, and copy or delete all rows of a world. */
#ifndef KARST_RUNTIME_STORE_WORLD_STORE_H
#define KARST_RUNTIME_STORE_WORLD_STORE_H

#include "base/buffer.h"
#include "proto/terrain.h"
#include "proto/values.h"
#include "runtime/store/db.h"

enum {
    KARSTD_WORLD_ID_SIZE = 16
};

typedef struct karstd_world_row {
    char name[KARST_WORLD_NAME_MAX + 1];
    uint8_t id[KARSTD_WORLD_ID_SIZE];
    karst_terrain *terrain;
    uint64_t owner; /* A temporary world ends with a connection to this node. Others have 0. */
} karstd_world_row;

/* Returns the number that stands for a world in every other table. */
uint64_t karstd_world_number(const uint8_t id[KARSTD_WORLD_ID_SIZE]);

/* Appends a karstd_world_row for every world, in order of name. Free them after a failure too. */
karst_status karstd_store_load_worlds(karstd_db *db, karst_buffer *rows, karst_problem *problem);

/* Does the same for one world, and appends nothing if there is none of that number. */
karst_status karstd_store_load_world(karstd_db *db, uint64_t number, karst_buffer *rows,
                                     karst_problem *problem);

/* Frees a buffer of rows, with the terrains that the caller has not set to NULL. */
void karstd_world_rows_free(karst_buffer *rows);

/* Adds a world without edits, within the caller's transaction. The recipe is the truth. `preset`
 * and `layout` say what it came from, are kept for people, and may be NULL. */
karst_status karstd_store_insert_world(karstd_db *db, const karstd_world_row *row,
                                       const char *preset, const void *layout, size_t layout_size,
                                       karst_problem *problem);

/* Gives a new world the first `revision` edits of `source`, and its checkpoint if that is among
 * them. This runs within the same transaction. */
karst_status karstd_store_copy_edits(karstd_db *db, uint64_t world, uint64_t source,
                                     uint64_t revision, karst_problem *problem);

/* Deletes a world in a transaction of its own, which is on disk when this returns. */
karst_status karstd_store_delete_world(karstd_db *db, uint64_t world, karst_problem *problem);

/* ---- For the nodes of a cluster, which share one database ---- */

/* Appends a karstd_notification for every world. */
karst_status karstd_store_list_heads(karstd_db *db, karst_buffer *heads, karst_problem *problem);

/* A node calls this every few seconds. It records that `node` lives, drops the rows of `old_parts`
 * that no node should need any more, and deletes a temporary world whose node has long been
 * gone. */
karst_status karstd_store_tidy(karstd_db *db, uint64_t node, karst_problem *problem);

#endif
