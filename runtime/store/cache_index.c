#include "runtime/store/cache_index.h"

#include <stdlib.h>

#include "base/process.h"

typedef struct karstd_index_slot slot;

enum {
    FIRST_SLOT_COUNT = 1024
};

/* The slot that holds `tag`, or the empty one that would. */
static slot *probe(const karstd_cache_index *index, uint32_t tag)
{
    size_t mask = index->slot_count - 1;
    size_t at = tag & mask;
    while (index->slots[at].tag != 0 && index->slots[at].tag != tag)
        at = (at + 1) & mask;
    return &index->slots[at];
}

static void grow(karstd_cache_index *index)
{
    karstd_cache_index old = *index;
    index->slot_count = old.slot_count ? old.slot_count * 2 : FIRST_SLOT_COUNT;
    index->slots = karstd_alloc(index->slot_count * sizeof(slot));
    for (size_t i = 0; i < old.slot_count; i++) {
        if (old.slots[i].tag != 0)
            *probe(index, old.slots[i].tag) = old.slots[i];
    }
    free(old.slots);
}

int64_t karstd_cache_index_find(const karstd_cache_index *index, uint32_t tag)
{
    if (index->count == 0)
        return 0;
    const slot *found = probe(index, tag);
    return found->tag ? index->last_row - ((uint32_t)index->last_row - found->row_low) : 0;
}

void karstd_cache_index_set(karstd_cache_index *index, uint32_t tag, int64_t row)
{
    if (index->count >= index->slot_count / 4 * 3)
        grow(index);
    slot *found = probe(index, tag);
    index->count += found->tag == 0;
    *found = (slot){tag, (uint32_t)row};
    index->last_row = row;
}

void karstd_cache_index_remove(karstd_cache_index *index, uint32_t tag, int64_t row)
{
    if (karstd_cache_index_find(index, tag) != row)
        return;
    size_t mask = index->slot_count - 1;
    size_t hole = (size_t)(probe(index, tag) - index->slots);
    /* Later slots of the run move into the hole, unless that puts them before their home. */
    for (size_t at = (hole + 1) & mask; index->slots[at].tag != 0; at = (at + 1) & mask) {
        if (((at - index->slots[at].tag) & mask) >= ((at - hole) & mask)) {
            index->slots[hole] = index->slots[at];
            hole = at;
        }
    }
    index->slots[hole].tag = 0;
    index->count--;
}

void karstd_cache_index_clear(karstd_cache_index *index)
{
    free(index->slots);
    *index = (karstd_cache_index){0};
}
