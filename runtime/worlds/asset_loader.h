/* The loader reads stored assets into memory, and builds costly terrains. It has a pool of two
 * threads, which start with the first of either. Those are apart from the workers, since building,
 * or converting or checking a large asset, cannot pause, and must hold up no tile. Only the loop's
 * thread may call these functions. */
#ifndef KARST_RUNTIME_WORLDS_ASSET_LOADER_H
#define KARST_RUNTIME_WORLDS_ASSET_LOADER_H

#include "runtime/jobs/pool.h"
#include "runtime/store/asset_store.h"
#include "runtime/store/shared_terrain.h"

enum {
    KARSTD_ASSET_THREADS = 2,
    KARSTD_TERRAIN_RANKS = 8
};

typedef struct karstd_asset_loader {
    karstd_asset_cache cache;
    size_t upload_bytes; /* The uploads that are under way hold this much. */
    karstd_env *env;
    uv_loop_t *loop;
    karstd_database *database;

    karstd_pool *pool; /* It is NULL until it is needed. */
    karstd_env pool_env;
    karstd_db *connections[KARSTD_ASSET_THREADS]; /* A job's `run` gets a pointer to one. */
    karstd_client in_slices, in_one_go;
    /* The terrains of each rank may take twice as long as those before. Ranks take turns, so
     * that a terrain waits for only one of each costlier rank. */
    karstd_client ranks[KARSTD_TERRAIN_RANKS];
} karstd_asset_loader;

void karstd_asset_loader_init(karstd_asset_loader *loader, uv_loop_t *loop, karstd_env *env,
                              karstd_database *database);

/* Joins the threads. Every want must have been answered or withdrawn. The cache stays. */
void karstd_asset_loader_stop(karstd_asset_loader *loader);

/* Takes over a job. Those that never pause run one at a time, and leave a thread to the others. */
void karstd_asset_loader_submit(karstd_asset_loader *loader, karstd_job *job, karstd_want *want,
                                bool pauses);
void karstd_asset_loader_withdraw(karstd_asset_loader *loader, karstd_want *want);

/* The owner sets `done`, and zeroes the rest. It gives up by withdrawing the want. */
typedef struct karstd_asset_wait {
    void (*done)(struct karstd_asset_wait *wait, const karst_problem *problem);
    karstd_want want;
} karstd_asset_wait;

/* Loads an asset that is not loaded, once for all who wait for it. */
void karstd_asset_load(karstd_asset_loader *loader, karstd_asset *asset, karstd_asset_wait *wait);

/* Builds a terrain whose assets are loaded, once for all who wait for it. They are told of no
 * problem, since the terrain keeps its own. */
void karstd_terrain_load(karstd_asset_loader *loader, karstd_shared_terrain *terrain,
                         karstd_asset_wait *wait);

/* Tells whether the database has a sound copy of an asset, whatever is in memory. */
void karstd_asset_verify(karstd_asset_loader *loader, const uint8_t hash[KARST_HASH_SIZE],
                         size_t size, karstd_asset_wait *wait);

#endif
