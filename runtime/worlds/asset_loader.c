#include "runtime/worlds/asset_loader.h"

#include <stdlib.h>

#include "base/process.h"

void karstd_asset_loader_init(karstd_asset_loader *loader, uv_loop_t *loop, karstd_env *env,
                              karstd_database *database)
{
    uint64_t capacity = (uint64_t)env->settings.asset_memory_mb << 20;
    karstd_asset_cache_init(&loader->cache, capacity < SIZE_MAX ? (size_t)capacity : SIZE_MAX,
                            &env->metrics);
    loader->env = env;
    loader->loop = loop;
    loader->database = database;
    karstd_client_init(&loader->in_slices);
    karstd_client_init(&loader->in_one_go);
    for (int i = 0; i < KARSTD_TERRAIN_RANKS; i++)
        karstd_client_init(&loader->ranks[i]);
}

static karstd_pool *pool_of(karstd_asset_loader *loader)
{
    if (loader->pool)
        return loader->pool;
    loader->pool_env.settings = loader->env->settings;
    loader->pool_env.settings.workers = KARSTD_ASSET_THREADS;
    for (int i = 0; i < KARSTD_ASSET_THREADS; i++)
        loader->connections[i] = loader->database->connect(loader->database, true);
    loader->pool = karstd_pool_start(loader->loop, &loader->pool_env, (void *)loader->connections,
                                     sizeof(karstd_db *));
    return loader->pool;
}

void karstd_asset_loader_stop(karstd_asset_loader *loader)
{
    if (!loader->pool)
        return;
    karstd_pool_stop(loader->pool);
    loader->pool = NULL;
    for (int i = 0; i < KARSTD_ASSET_THREADS; i++)
        karstd_db_close(loader->connections[i]);
}

void karstd_asset_loader_submit(karstd_asset_loader *loader, karstd_job *job, karstd_want *want,
                                bool pauses)
{
    *want = (karstd_want){pauses ? &loader->in_slices : &loader->in_one_go, KARSTD_NORMAL};
    job->long_for = pauses ? NULL : want->client;
    karstd_pool_submit(pool_of(loader), job, want);
}

void karstd_asset_loader_withdraw(karstd_asset_loader *loader, karstd_want *want)
{
    if (loader->pool)
        karstd_pool_withdraw(loader->pool, want);
}

static void answer_all(karstd_job *job, const karst_problem *problem)
{
    for (karstd_want *want; (want = karstd_job_pop(job));) {
        karstd_asset_wait *wait = KARSTD_OWNER(want, karstd_asset_wait, want);
        wait->done(wait, problem);
    }
}

/* ---- Building terrains ---- */

enum {
    FIRST_RANK_MICROSECONDS = 16000 /* These terrains take turns with the slices of reading. */
};

typedef struct building {
    karstd_job job;
    karstd_shared_terrain *terrain; /* It is retained. */
    karstd_client *rank;
} building;

static void build(karstd_job *job, void *connection)
{
    (void)connection;
    karstd_shared_terrain_build(KARSTD_OWNER(job, building, job)->terrain);
}

static void finish_building(karstd_job *job)
{
    answer_all(job, &(karst_problem){0});
}

static void free_building(karstd_job *job)
{
    building *self = KARSTD_OWNER(job, building, job);
    self->terrain->building = NULL;
    karstd_shared_terrain_release(self->terrain);
    free(self);
}

void karstd_terrain_load(karstd_asset_loader *loader, karstd_shared_terrain *terrain,
                         karstd_asset_wait *wait)
{
    static const karstd_job_kind kind = {build, finish_building, free_building, .is_shared = true};
    if (terrain->building) {
        wait->want =
            (karstd_want){KARSTD_OWNER(terrain->building, building, job)->rank, KARSTD_NORMAL};
        karstd_pool_join(loader->pool, terrain->building, &wait->want);
        return;
    }
    uint32_t microseconds = karstd_shared_terrain_microseconds(terrain);
    int rank = 0;
    while (rank < KARSTD_TERRAIN_RANKS - 1 && microseconds >> rank > FIRST_RANK_MICROSECONDS)
        rank++;
    building *self = karstd_alloc(sizeof *self);
    *self = (building){{&kind, rank > 0 ? &loader->in_one_go : NULL},
                       karstd_shared_terrain_retain(terrain),
                       &loader->ranks[rank]};
    terrain->building = &self->job;
    wait->want = (karstd_want){self->rank, KARSTD_NORMAL};
    karstd_pool_submit(pool_of(loader), &self->job, &wait->want);
}

/* ---- Reading from the database ---- */

typedef struct reading {
    karstd_job job;
    karstd_asset *asset; /* It is held, or NULL if the bytes are only verified. */
    size_t size;         /* When they are loaded, the cache has set this much aside. */
    karst_assembly assembly;
    karst_problem problem;
} reading;

static karst_status make_room(reading *self, karstd_db *db)
{
    size_t size = 0;
    if (karstd_store_asset_size(db, self->assembly.asset.hash, &size, &self->problem) != KARST_OK ||
        karstd_asset_cache_reserve(self->asset->cache, size, &self->problem) != KARST_OK)
        return self->problem.status;
    self->size = size;
    return KARST_OK;
}

static void read_some(karstd_job *job, void *connection)
{
    reading *self = KARSTD_OWNER(job, reading, job);
    karstd_db *db = *(karstd_db **)connection;
    if (self->size == 0 && make_room(self, db) != KARST_OK)
        return;
    do
        self->problem.status =
            karstd_store_read_chunk(db, self->size, &self->assembly, &self->problem);
    while (self->problem.status == KARST_OK && !karst_assembly_is_whole(&self->assembly) &&
           !karstd_job_should_pause(job));
    /* Giving back much memory takes too long for the loop. */
    if (self->problem.status != KARST_OK ||
        (!self->asset && karst_assembly_is_whole(&self->assembly)))
        karst_assembly_free(&self->assembly);
}

static void finish_slice(karstd_job *job)
{
    reading *self = KARSTD_OWNER(job, reading, job);
    if (self->problem.status == KARST_OK && !karst_assembly_is_whole(&self->assembly)) {
        karstd_job_continue(job);
        return;
    }
    if (self->asset)
        self->asset->loading = NULL;
    if (self->asset && self->problem.status == KARST_OK) {
        karstd_asset_fill(self->asset, &self->assembly.asset);
        self->size = 0;
    }
    answer_all(job, &self->problem);
}

static void free_reading(karstd_job *job)
{
    reading *self = KARSTD_OWNER(job, reading, job);
    karst_assembly_free(&self->assembly);
    if (self->asset) {
        if (self->asset->loading == job)
            self->asset->loading = NULL;
        karstd_asset_cache_unreserve(self->asset->cache, self->size);
        karstd_asset_release(self->asset);
    }
    free(self);
}

static reading *new_reading(const uint8_t hash[KARST_HASH_SIZE])
{
    static const karstd_job_kind kind = {read_some, finish_slice, free_reading, .is_shared = true};
    reading *self = karstd_alloc(sizeof *self);
    self->job.kind = &kind;
    memcpy(self->assembly.asset.hash, hash, KARST_HASH_SIZE);
    return self;
}

void karstd_asset_load(karstd_asset_loader *loader, karstd_asset *asset, karstd_asset_wait *wait)
{
    if (asset->loading) {
        wait->want = (karstd_want){&loader->in_slices, KARSTD_NORMAL};
        karstd_pool_join(loader->pool, asset->loading, &wait->want);
        return;
    }
    reading *self = new_reading(asset->content.hash);
    self->asset = karstd_asset_hold(asset->cache, asset->content.hash);
    asset->loading = &self->job;
    karstd_asset_loader_submit(loader, &self->job, &wait->want, true);
}

/* No room is set aside for these bytes, so only one asset is verified at a time. */
static void read_all(karstd_job *job, void *connection)
{
    reading *self = KARSTD_OWNER(job, reading, job);
    do
        read_some(job, connection);
    while (self->assembly.asset.bytes && !job->is_cancelled);
}

void karstd_asset_verify(karstd_asset_loader *loader, const uint8_t hash[KARST_HASH_SIZE],
                         size_t size, karstd_asset_wait *wait)
{
    static const karstd_job_kind kind = {read_all, finish_slice, free_reading};
    reading *self = new_reading(hash);
    self->job.kind = &kind;
    self->size = size;
    karstd_asset_loader_submit(loader, &self->job, &wait->want, false);
}
