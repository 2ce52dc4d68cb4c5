/* Only the nodes of a cluster, which share one database, use these statements. */
#ifndef KARST_RUNTIME_STORE_CLUSTER_STORE_H
#define KARST_RUNTIME_STORE_CLUSTER_STORE_H

#include "base/buffer.h"
#include "runtime/store/db.h"

/* A world's history reaches from the first revision to the last. */
typedef struct karstd_extent {
    uint64_t world, first_revision, revision;
} karstd_extent;

/* Appends a karstd_extent for each of some worlds that still exists, in order of number. `numbers`
 * has them in decimal, parted by commas. */
karst_status karstd_store_list_extents(karstd_db *db, const char *numbers, karst_buffer *extents,
                                       karst_problem *problem);

/* A node calls this every few seconds. It records that `node` lives, and deletes a temporary world
 * whose node has long been gone. */
karst_status karstd_store_tidy(karstd_db *db, uint64_t node, karst_problem *problem);

/* Drops a few milliseconds' worth of the rows of `old_parts` that no node should need any more.
 * `*has_more` says that some may be left. */
karst_status karstd_store_drop_old_parts(karstd_db *db, bool *has_more, karst_problem *problem);

#endif
