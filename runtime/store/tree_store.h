/* The checkpoint: one row for each part of a world's tree. */
#ifndef KARST_RUNTIME_STORE_TREE_STORE_H
#define KARST_RUNTIME_STORE_TREE_STORE_H

#include <zstd.h>

#include "runtime/store/db.h"
#include "runtime/store/edit_cache.h"

/* One thread's way to the stored parts. The owner sets the first two fields, and zeroes the rest.
 */
typedef struct karstd_tree_store {
    karstd_db *db;
    karst_isa isa;
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
    karst_buffer plain, work;
} karstd_tree_store;

/* Closes the connection too. */
void karstd_tree_store_free(karstd_tree_store *store);

/* Reads a part into the cache, and holds it. NULL, with a problem, unless the row has that very
 * sum. */
karstd_edit_node *karstd_tree_store_read(karstd_tree_store *store, karstd_edit_cache *cache,
                                         const karstd_edit_node_id *id, karst_problem *problem);

/* Within the caller's transaction. NULL removes the row. */
karst_status karstd_tree_store_write(karstd_tree_store *store, karst_scratch *scratch,
                                     uint64_t world, karstd_place place,
                                     const karstd_edit_node *node, karst_problem *problem);

/* Within the same, once all parts are written. */
karst_status karstd_tree_store_mark(const karstd_tree_store *store, uint64_t world,
                                    uint64_t revision, uint64_t digest, karst_problem *problem);

#endif
