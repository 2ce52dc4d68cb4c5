#include "runtime/store/asset_cache.h"

#include <stdlib.h>

#include "base/list.h"
#include "base/process.h"

void karstd_asset_cache_init(karstd_asset_cache *cache, size_t capacity, karstd_metrics *metrics)
{
    *cache = (karstd_asset_cache){.capacity = capacity, .metrics = metrics};
    karstd_must_succeed(uv_mutex_init(&cache->lock));
    karstd_table_init(&cache->by_hash, KARST_HASH_SIZE);
    karstd_table_init(&cache->terrains, KARST_HASH_SIZE);
}

void karstd_asset_cache_free(karstd_asset_cache *cache)
{
    karstd_table_free(&cache->by_hash);
    karstd_table_free(&cache->terrains);
    uv_mutex_destroy(&cache->lock);
}

karst_status karstd_asset_cache_reserve(karstd_asset_cache *cache, size_t size,
                                        karst_problem *problem)
{
    uv_mutex_lock(&cache->lock);
    bool fits = size <= cache->capacity - cache->bytes;
    cache->bytes += fits ? size : 0;
    uv_mutex_unlock(&cache->lock);
    if (!fits)
        return karst_fail(problem, KARST_ERR_LIMIT,
                          "the assets of the worlds in use would be over the limit of %zu MiB "
                          "(asset_memory_mb)",
                          cache->capacity >> 20);
    karstd_count(cache->metrics, KARSTD_ASSET_BYTES, (int64_t)size);
    return KARST_OK;
}

void karstd_asset_cache_unreserve(karstd_asset_cache *cache, size_t size)
{
    uv_mutex_lock(&cache->lock);
    cache->bytes -= size;
    uv_mutex_unlock(&cache->lock);
    karstd_count(cache->metrics, KARSTD_ASSET_BYTES, -(int64_t)size);
}

karstd_asset *karstd_asset_hold(karstd_asset_cache *cache, const uint8_t hash[KARST_HASH_SIZE])
{
    uv_mutex_lock(&cache->lock);
    karstd_entry *found = karstd_table_find(&cache->by_hash, hash);
    karstd_asset *asset =
        found ? KARSTD_OWNER(found, karstd_asset, entry) : karstd_alloc(sizeof *asset);
    if (!found) {
        asset->cache = cache;
        memcpy(asset->content.hash, hash, KARST_HASH_SIZE);
        karstd_table_add(&cache->by_hash, &asset->entry, asset->content.hash);
    }
    asset->references++;
    uv_mutex_unlock(&cache->lock);
    return asset;
}

void karstd_asset_release(karstd_asset *asset)
{
    karstd_asset_cache *cache = asset->cache;
    uv_mutex_lock(&cache->lock);
    bool is_last = --asset->references == 0;
    if (is_last)
        karstd_table_remove(&cache->by_hash, &asset->entry);
    uv_mutex_unlock(&cache->lock);
    if (!is_last)
        return;
    free((void *)asset->content.bytes);
    karstd_asset_cache_unreserve(cache, asset->content.size);
    free(asset);
}

void karstd_asset_fill(karstd_asset *asset, karst_asset *content)
{
    asset->content.kind = content->kind;
    asset->content.bytes = content->bytes;
    asset->content.size = content->size;
    asset->is_loaded = true;
    content->bytes = NULL;
}

/* ---- Sets ---- */

karstd_asset_set *karstd_asset_set_new(karstd_asset_cache *cache, const void *recipe, size_t size)
{
    karst_asset named[KARST_ASSETS_MAX];
    int32_t count = karst_recipe_assets(recipe, size, named);
    if (count <= 0)
        return NULL;
    karstd_asset_set *set = karstd_alloc(sizeof *set + (size_t)count * sizeof(karstd_asset *));
    for (; set->count < count; set->count++)
        set->at[set->count] = karstd_asset_hold(cache, named[set->count].hash);
    return set;
}

void karstd_asset_set_free(karstd_asset_set *set)
{
    for (int32_t i = 0; set && i < set->count; i++)
        karstd_asset_release(set->at[i]);
    free(set);
}

karstd_asset *karstd_asset_set_lacking(const karstd_asset_set *set)
{
    for (int32_t i = 0; set && i < set->count; i++) {
        if (!set->at[i]->is_loaded)
            return set->at[i];
    }
    return NULL;
}

const karst_asset *karstd_asset_set_find(const karstd_asset_set *set,
                                         const uint8_t hash[KARST_HASH_SIZE])
{
    for (int32_t i = 0; set && i < set->count; i++) {
        if (memcmp(set->at[i]->content.hash, hash, KARST_HASH_SIZE) == 0)
            return &set->at[i]->content;
    }
    return NULL;
}
