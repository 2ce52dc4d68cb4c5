/* The assets that are in memory. Each is there once, however many worlds use it, and goes with the
 * last of its users. Any thread may call these functions. */
#ifndef KARST_RUNTIME_STORE_ASSET_CACHE_H
#define KARST_RUNTIME_STORE_ASSET_CACHE_H

#include <uv.h>

#include "base/table.h"
#include "proto/terrain.h"
#include "runtime/env/metrics.h"

typedef struct karstd_asset_cache {
    uv_mutex_t lock; /* It guards the tables, `bytes`, and all references. */
    karstd_table by_hash;
    karstd_table terrains; /* It has those of shared_terrain.h, by id. */
    size_t bytes, capacity;
    karstd_metrics *metrics;
} karstd_asset_cache;

typedef struct karstd_asset {
    karstd_asset_cache *cache;
    karstd_entry entry;
    size_t references;
    karst_asset content; /* Until it `is_loaded`, only the hash is set. */
    atomic_bool is_loaded;
    struct karstd_job *loading; /* Only the loop uses this job, which is NULL if there is none. */
} karstd_asset;

void karstd_asset_cache_init(karstd_asset_cache *cache, size_t capacity, karstd_metrics *metrics);

/* Every asset and terrain must have been released. */
void karstd_asset_cache_free(karstd_asset_cache *cache);

/* Sets room aside for an asset that is about to be read, or fails with KARST_ERR_LIMIT. */
karst_status karstd_asset_cache_reserve(karstd_asset_cache *cache, size_t size,
                                        karst_problem *problem);
void karstd_asset_cache_unreserve(karstd_asset_cache *cache, size_t size);

/* Returns a reference to the asset of that hash, which may have yet to be loaded. */
karstd_asset *karstd_asset_hold(karstd_asset_cache *cache, const uint8_t hash[KARST_HASH_SIZE]);
void karstd_asset_release(karstd_asset *asset);

/* Takes over the checked bytes of `content`, and the room that was set aside for them. Only one
 * thread may be loading the asset. */
void karstd_asset_fill(karstd_asset *asset, karst_asset *content);

/* A set holds the assets that one recipe names. NULL stands for none. */
typedef struct karstd_asset_set {
    int32_t count;
    karstd_asset *at[];
} karstd_asset_set;

karstd_asset_set *karstd_asset_set_new(karstd_asset_cache *cache, const void *recipe, size_t size);
void karstd_asset_set_free(karstd_asset_set *set);

/* Returns the first asset that is not loaded, or NULL. */
karstd_asset *karstd_asset_set_lacking(const karstd_asset_set *set);

/* Returns the asset of that hash, or NULL. */
const karst_asset *karstd_asset_set_find(const karstd_asset_set *set,
                                         const uint8_t hash[KARST_HASH_SIZE]);

#endif
