/* Where in cache.db a tile probably is: a map from 32-bit tags to rows, at 8 bytes a slot.
 *
 * It stands in for an index on disk, which would dirty a random page for each tile written and
 * cost a query for each miss. Two tiles may share a tag; the later then hides the earlier. */
#ifndef KARST_RUNTIME_STORE_CACHE_INDEX_H
#define KARST_RUNTIME_STORE_CACHE_INDEX_H

#include <stddef.h>
#include <stdint.h>

/* A zeroed index is empty. Tags are not 0, and rows are positive. */
typedef struct karstd_cache_index {
    struct karstd_index_slot {
        uint32_t tag, row_low; /* The rest of a row's number follows from `last_row`. */
    } * slots;
    size_t slot_count, count;
    int64_t last_row;
} karstd_cache_index;

/* The row, or 0. */
int64_t karstd_cache_index_find(const karstd_cache_index *index, uint32_t tag);

/* Rows come in rising order, and fewer than 2^32 lie between the first and the last. */
void karstd_cache_index_set(karstd_cache_index *index, uint32_t tag, int64_t row);

/* Forgets the tag, unless a later row has taken it over. */
void karstd_cache_index_remove(karstd_cache_index *index, uint32_t tag, int64_t row);

void karstd_cache_index_clear(karstd_cache_index *index);

#endif
