/* These statements are for the nodes of a cluster, which share one database. */
#ifndef KARST_RUNTIME_STORE_CLUSTER_STORE_H
#define KARST_RUNTIME_STORE_CLUSTER_STORE_H

#include "base/buffer.h"
#include "runtime/store/db.h"

/* Appends a karstd_notification for every world. */
karst_status karstd_store_list_heads(karstd_db *db, karst_buffer *heads, karst_problem *problem);

/* A node calls this every few seconds. It records that `node` lives, drops the rows of `old_parts`
 * that no node should need any more, and deletes a temporary world whose node has long been
 * gone. */
karst_status karstd_store_tidy(karstd_db *db, uint64_t node, karst_problem *problem);

#endif
