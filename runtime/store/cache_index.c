#include "runtime/store/cache_index.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/process.h"

#define HIDDEN UINT32_MAX /* This is the `place` of a row whose tag a later row has taken over. */

typedef struct indexed_row {
    karstd_entry by_tag;
    uint32_t tag, place; /* Its place in its batch leads to the batch, and so to its number. */
} indexed_row;

/* The rows of a batch come and go together, so they share one allocation. */
typedef struct batch {
    karstd_link link;
    int64_t first;
    uint32_t count;
    indexed_row rows[];
} batch;

static indexed_row *find(const karstd_cache_index *index, uint32_t tag)
{
    karstd_entry *entry = karstd_table_find(&index->by_tag, &tag);
    return entry ? KARSTD_OWNER(entry, indexed_row, by_tag) : NULL;
}

void karstd_cache_index_init(karstd_cache_index *index)
{
    karstd_table_init(&index->by_tag, sizeof(uint32_t));
    karstd_link_init(&index->batches);
}

void karstd_cache_index_clear(karstd_cache_index *index)
{
    karstd_table_free(&index->by_tag);
    for (karstd_link *link; (link = karstd_list_pop(&index->batches));)
        free(KARSTD_OWNER(link, batch, link));
}

int64_t karstd_cache_index_find(const karstd_cache_index *index, uint32_t tag)
{
    indexed_row *row = find(index, tag);
    return row ? KARSTD_OWNER(row - row->place, batch, rows)->first + row->place : 0;
}

void karstd_cache_index_add(karstd_cache_index *index, int64_t first, const uint8_t *tags,
                            uint32_t count)
{
    batch *added = karstd_must(malloc(sizeof *added + count * sizeof(indexed_row)));
    *added = (batch){.first = first, .count = count};
    karstd_list_append(&index->batches, &added->link);
    for (uint32_t i = 0; i < count; i++) {
        indexed_row *row = &added->rows[i];
        *row = (indexed_row){.tag = karst_load32(tags + i * sizeof row->tag), .place = i};
        indexed_row *earlier = find(index, row->tag);
        if (earlier) {
            karstd_table_remove(&index->by_tag, &earlier->by_tag);
            earlier->place = HIDDEN;
        }
        karstd_table_add(&index->by_tag, &row->by_tag, &row->tag);
    }
}

void karstd_cache_index_trim(karstd_cache_index *index, int64_t row)
{
    while (!karstd_link_alone(&index->batches) &&
           KARSTD_OWNER(index->batches.next, batch, link)->first < row) {
        batch *gone = KARSTD_OWNER(karstd_list_pop(&index->batches), batch, link);
        for (uint32_t i = 0; i < gone->count; i++) {
            if (gone->rows[i].place != HIDDEN)
                karstd_table_remove(&index->by_tag, &gone->rows[i].by_tag);
        }
        free(gone);
    }
}
