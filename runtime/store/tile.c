#include "runtime/store/tile.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static_assert(sizeof(karstd_tile_id) == 48, "ids are hashed and compared as bytes");
static_assert(offsetof(karstd_tile, bytes) ==
                  offsetof(karstd_tile, head) + sizeof(karstd_tile_head),
              "head and bytes are stored as one run");

enum {
    /* This covers the allocator's header, and a share of a table's buckets. */
    BOOKKEEPING_BYTES = 32
};

karstd_tile *karstd_tile_new(const karstd_tile_head *head, karst_bytes bytes)
{
    karstd_tile *tile = malloc(sizeof *tile + bytes.size);
    if (!tile)
        return NULL;
    atomic_init(&tile->references, 1);
    tile->size = (uint32_t)bytes.size;
    tile->head = *head;
    if (bytes.size > 0)
        memcpy(tile->bytes, bytes.bytes, bytes.size);
    return tile;
}

karstd_tile *karstd_tile_retain(karstd_tile *tile)
{
    atomic_fetch_add_explicit(&tile->references, 1, memory_order_relaxed);
    return tile;
}

void karstd_tile_release(karstd_tile *tile)
{
    if (tile && atomic_fetch_sub_explicit(&tile->references, 1, memory_order_acq_rel) == 1)
        free(tile);
}

size_t karstd_tile_footprint(const karstd_tile *tile)
{
    return sizeof *tile + tile->size + BOOKKEEPING_BYTES;
}
