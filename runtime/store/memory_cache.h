/* The memory cache keeps the most recently used tiles, up to a number of bytes. It has no lock, so
 * only one thread may use it at a time. */
#ifndef KARST_RUNTIME_STORE_MEMORY_CACHE_H
#define KARST_RUNTIME_STORE_MEMORY_CACHE_H

#include "runtime/env/metrics.h"
#include "runtime/store/tile.h"

typedef struct karstd_memory_cache {
    karstd_table by_id;
    karstd_link by_use; /* The tile that was unused longest is first. */
    size_t bytes, capacity;
    karstd_metrics *metrics; /* It may be NULL. */
} karstd_memory_cache;

void karstd_memory_cache_init(karstd_memory_cache *cache, size_t capacity, karstd_metrics *metrics);
void karstd_memory_cache_free(karstd_memory_cache *cache);

/* Returns the tile, or NULL. The caller must retain it to keep it. */
karstd_tile *karstd_memory_cache_find(karstd_memory_cache *cache, const karstd_tile_id *id);

/* Takes a reference of its own, if the tile fits at all. The id is not in the cache yet. */
void karstd_memory_cache_add(karstd_memory_cache *cache, karstd_tile *tile);

#endif
