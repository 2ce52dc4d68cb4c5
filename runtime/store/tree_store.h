/* The checkpoint: one row for each part of a world's tree. */
#ifndef KARST_RUNTIME_STORE_TREE_STORE_H
#define KARST_RUNTIME_STORE_TREE_STORE_H

#include <zstd.h>

#include "runtime/store/db.h"
#include "runtime/store/edit_cache.h"

/* One thread's way to the stored parts. The owner sets the first two fields, and zeroes the rest.
 */
typedef struct karstd_shelf {
    karstd_db *db;
    karst_isa isa;
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
    karst_buffer plain, work;
} karstd_shelf;

/* Closes the connection too. */
void karstd_shelf_free(karstd_shelf *shelf);

/* Reads a part into the cache, and holds it. NULL, with a problem, unless the row has that very
 * sum. */
karstd_part *karstd_shelf_read(karstd_shelf *shelf, karstd_parts *parts, const karstd_part_id *id,
                               karst_problem *problem);

/* Within the caller's transaction. NULL removes the row. */
karst_status karstd_shelf_write(karstd_shelf *shelf, karst_scratch *scratch, uint64_t world,
                                karstd_place place, const karstd_part *part,
                                karst_problem *problem);

/* Within the same, once all parts are written. */
karst_status karstd_shelf_mark(const karstd_shelf *shelf, uint64_t world, uint64_t revision,
                               uint64_t digest, karst_problem *problem);

#endif
