/* The index tells where in cache.db a tile probably is. It maps 32-bit tags to rows, in memory.
 *
 * It stands in for an index on disk, which would dirty a random page for each tile written and cost
 * a query for each miss. Two tiles may share a tag, and the later one then hides the earlier. */
#ifndef KARST_RUNTIME_STORE_CACHE_INDEX_H
#define KARST_RUNTIME_STORE_CACHE_INDEX_H

#include "base/list.h"
#include "base/table.h"

typedef struct karstd_cache_index {
    karstd_table by_tag;
    karstd_link batches; /* The oldest comes first. */
} karstd_cache_index;

void karstd_cache_index_init(karstd_cache_index *index);

/* Frees all of its memory. The index is then empty, and may be used again. */
void karstd_cache_index_clear(karstd_cache_index *index);

/* Returns the tag's row, which is positive, or 0 if it has none. */
int64_t karstd_cache_index_find(const karstd_cache_index *index, uint32_t tag);

/* Adds the rows from `first` on, which follow all that it has. `tags` has 4 bytes for each, in
 * little-endian order. */
void karstd_cache_index_add(karstd_cache_index *index, int64_t first, const uint8_t *tags,
                            uint32_t count);

/* Forgets the batches that start before `row`. */
void karstd_cache_index_trim(karstd_cache_index *index, int64_t row);

#endif
