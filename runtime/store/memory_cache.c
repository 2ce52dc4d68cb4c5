#include "runtime/store/memory_cache.h"

static void evict_oldest(karstd_memory_cache *cache)
{
    karstd_tile *tile = KARSTD_OWNER(karstd_list_pop(&cache->by_use), karstd_tile, by_use);
    karstd_table_remove(&cache->by_id, &tile->in_cache);
    cache->bytes -= karstd_tile_footprint(tile);
    karstd_tile_release(tile);
}

void karstd_memory_cache_init(karstd_memory_cache *cache, size_t capacity, karstd_metrics *metrics)
{
    *cache = (karstd_memory_cache){.capacity = capacity, .metrics = metrics};
    karstd_table_init(&cache->by_id, sizeof(karstd_tile_id));
    karstd_link_init(&cache->by_use);
}

void karstd_memory_cache_free(karstd_memory_cache *cache)
{
    while (cache->bytes > 0)
        evict_oldest(cache);
    karstd_table_free(&cache->by_id);
}

karstd_tile *karstd_memory_cache_find(karstd_memory_cache *cache, const karstd_tile_id *id)
{
    karstd_entry *found = karstd_table_find(&cache->by_id, id);
    if (!found)
        return NULL;
    karstd_tile *tile = KARSTD_OWNER(found, karstd_tile, in_cache);
    karstd_list_move_last(&cache->by_use, &tile->by_use);
    return tile;
}

void karstd_memory_cache_add(karstd_memory_cache *cache, karstd_tile *tile)
{
    size_t footprint = karstd_tile_footprint(tile);
    if (footprint > cache->capacity)
        return;
    while (cache->bytes + footprint > cache->capacity) {
        evict_oldest(cache);
        if (cache->metrics)
            karstd_count(cache->metrics, KARSTD_MEMORY_EVICTIONS, 1);
    }
    karstd_tile_retain(tile);
    karstd_table_add(&cache->by_id, &tile->in_cache, &tile->head.id);
    karstd_list_append(&cache->by_use, &tile->by_use);
    cache->bytes += footprint;
    if (cache->metrics)
        karstd_gauge(cache->metrics, KARSTD_MEMORY_BYTES, cache->bytes);
}
