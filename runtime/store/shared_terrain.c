#include "runtime/store/shared_terrain.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/list.h"

static void lock(karstd_asset_cache *cache)
{
    if (cache)
        uv_mutex_lock(&cache->lock);
}

static void unlock(karstd_asset_cache *cache)
{
    if (cache)
        uv_mutex_unlock(&cache->lock);
}

static void free_shared(karstd_shared_terrain *shared)
{
    free(shared->terrain);
    karstd_asset_set_free(shared->assets);
    free(shared);
}

karstd_shared_terrain *karstd_shared_terrain_hold(karstd_asset_cache *cache, uint64_t seed,
                                                  karst_bytes recipe)
{
    karstd_shared_terrain *made = malloc(sizeof *made + sizeof seed + recipe.size);
    if (!made)
        return NULL;
    *made = (karstd_shared_terrain){cache, .references = 1, .seed = seed};
    karst_store64(made->identity, seed);
    made->recipe =
        (karst_bytes){memcpy(made->identity + sizeof seed, recipe.bytes, recipe.size), recipe.size};
    karst_hash(made->identity, sizeof seed + recipe.size, made->id);
    if (!cache)
        return made;
    made->assets = karstd_asset_set_new(cache, recipe.bytes, recipe.size);
    lock(cache);
    karstd_entry *found = karstd_table_find(&cache->terrains, made->id);
    karstd_shared_terrain *shared =
        found ? KARSTD_OWNER(found, karstd_shared_terrain, entry) : made;
    if (found)
        shared->references++;
    else
        karstd_table_add(&cache->terrains, &made->entry, made->id);
    unlock(cache);
    if (found)
        free_shared(made);
    return shared;
}

karstd_shared_terrain *karstd_shared_terrain_retain(karstd_shared_terrain *shared)
{
    lock(shared->cache);
    shared->references++;
    unlock(shared->cache);
    return shared;
}

void karstd_shared_terrain_release(karstd_shared_terrain *shared)
{
    if (!shared)
        return;
    karstd_asset_cache *cache = shared->cache;
    lock(cache);
    bool is_last = --shared->references == 0;
    if (is_last && cache)
        karstd_table_remove(&cache->terrains, &shared->entry);
    unlock(cache);
    if (is_last)
        free_shared(shared);
}

static int32_t list_assets(const karstd_asset_set *set, karst_asset assets[KARST_ASSETS_MAX])
{
    int32_t count = 0;
    for (; set && count < set->count; count++)
        assets[count] = set->at[count]->content;
    return count;
}

uint32_t karstd_shared_terrain_microseconds(const karstd_shared_terrain *shared)
{
    karst_asset assets[KARST_ASSETS_MAX];
    int32_t count = list_assets(shared->assets, assets);
    return karst_plan_microseconds(shared->recipe.bytes, shared->recipe.size, assets, count);
}

/* No thread waits for another here. If two build it at once, the later result is dropped. */
void karstd_shared_terrain_build(karstd_shared_terrain *shared)
{
    if (shared->is_built)
        return;
    karst_asset assets[KARST_ASSETS_MAX];
    karst_problem problem = {0};
    int32_t count = list_assets(shared->assets, assets);
    karst_terrain *terrain = karst_terrain_with_assets(
        shared->seed, shared->recipe.bytes, shared->recipe.size, assets, count, &problem);
    if (shared->cache)
        karstd_count(shared->cache->metrics, KARSTD_TERRAIN_BUILDS, 1);
    lock(shared->cache);
    if (!shared->is_built) {
        shared->terrain = terrain;
        shared->problem = problem;
        shared->is_built = true;
        terrain = NULL;
    }
    unlock(shared->cache);
    free(terrain);
}
