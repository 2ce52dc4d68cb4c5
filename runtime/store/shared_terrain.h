/* A terrain can take a good part of a second to build, so each is in memory once, however many
 * worlds have it, and goes with the last of its users. Any thread may call these functions. */
#ifndef KARST_RUNTIME_STORE_SHARED_TERRAIN_H
#define KARST_RUNTIME_STORE_SHARED_TERRAIN_H

#include "proto/codec.h"
#include "runtime/store/asset_cache.h"

typedef struct karstd_shared_terrain {
    karstd_asset_cache *cache; /* Its lock guards `references`. */
    karstd_entry entry;
    size_t references;
    uint8_t id[KARST_HASH_SIZE];
    karstd_asset_set *assets;

    atomic_bool is_built; /* The next two are then set, and change no more. */
    karst_terrain *terrain;
    karst_problem problem;       /* If the terrain is NULL, this says why. */
    struct karstd_job *building; /* Only the loop uses this job, which is NULL if there is none. */

    uint64_t seed;
    karst_bytes recipe;
    uint8_t identity[]; /* It holds the seed and the recipe, of which the id is the hash. */
} karstd_shared_terrain;

/* Returns a reference to a terrain that may have yet to be built, or NULL if there is no memory.
 * Without a cache it has no assets, and only this one user. */
karstd_shared_terrain *karstd_shared_terrain_hold(karstd_asset_cache *cache, uint64_t seed,
                                                  karst_bytes recipe);
karstd_shared_terrain *karstd_shared_terrain_retain(karstd_shared_terrain *shared);

/* NULL is ignored. */
void karstd_shared_terrain_release(karstd_shared_terrain *shared);

/* The assets must be loaded for these two. The first is karst_plan_microseconds. */
uint32_t karstd_shared_terrain_microseconds(const karstd_shared_terrain *shared);

/* Builds it, unless it is built. */
void karstd_shared_terrain_build(karstd_shared_terrain *shared);

#endif
