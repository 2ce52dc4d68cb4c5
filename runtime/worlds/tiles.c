#include "runtime/worlds/tiles.h"

#include <string.h>

#include "base/bytes.h"
#include "base/process.h"
#include "core/karst_store.h"
#include "runtime/jobs/accounts.h"
#include "runtime/store/edit_store.h"
#include "runtime/store/memory_cache.h"
#include "runtime/worlds/maker.h"

#include "source_hash.h"

/* Waking the loop and writing to a socket cost about a third as much as making a tile. So while
 * more work waits, finished tiles gather until there are this many, or for this long. */
enum {
    GATHER_TILES = 24,
    GATHER_NANOSECONDS = 2000000
};

/* A client has 500 urgent jobs at once, and as many each second. Further ones are normal. */
enum {
    URGENT_PRICE_NANOSECONDS = 2000000,
    URGENT_CREDIT_NANOSECONDS = 1000000000
};

typedef struct task {
    karstd_job job;
    karstd_world *world; /* Retained, for its plan. */
    karstd_tile *source; /* Retained, if the task is to change its encoding. */
    karstd_encoder *encode;
    karstd_errand *errand; /* If the task is no tile. */
    karstd_account *payer; /* Retained: who asked first, and pays even after leaving. */
    uint64_t queued_at, nanoseconds;
    karstd_reader reader;
    bool pinned; /* Its reader was started when it was queued. */
    bool fresh;
    karstd_link finished;
    karstd_tile *tile;
    uint64_t revision;
    karst_problem *failure; /* NULL if all went well. */
} task;

typedef struct worker {
    karstd_tiles *tiles;
    karstd_maker maker;
    karstd_tree_store store;
    uv_thread_t thread;
} worker;

struct karstd_tiles {
    karstd_metrics *metrics;
    karstd_memory_cache memory;
    uint64_t unshared_jobs;
    uv_async_t wake_loop;
    uv_cond_t wake_worker;

    uv_mutex_t lock; /* Guards this group. A started job's wants are the loop's alone. */
    karstd_scheduler scheduler;
    karstd_link finished;
    unsigned gathered;
    uint64_t woke_at;
    bool stopping;

    unsigned worker_count;
    worker workers[];
};

/* ---- On a worker ---- */

static karst_status run_errand(const karstd_maker *maker, task *work,
                               const karstd_errand_view *view, karst_problem *problem)
{
    uint64_t start = uv_hrtime();
    karst_buffer reply = {0};
    karst_status status = work->errand->run(work->errand, view, &reply, problem);
    if (status == KARST_OK)
        work->tile =
            karstd_tile_new(&(karstd_tile_head){0}, (karst_bytes){reply.bytes, reply.size});
    karst_buffer_free(&reply);
    karstd_time_stage(maker->metrics, KARSTD_STAGE_ERRAND, start);
    return status;
}

/* The world may have moved on since the job was named, so the tile is named afresh. */
static karst_status run_tile(const karstd_maker *maker, task *work, const karstd_errand_view *view,
                             karst_problem *problem)
{
    karstd_tile_id id = work->job.id;
    memcpy(id.ground, view->terrain->id, sizeof id.ground);
    karstd_cursor_identify(view->cursor, id.key, id.ground);
    bool edited = memcmp(id.ground, view->terrain->id, sizeof id.ground) != 0;
    karstd_maker own = *maker;
    own.disk = work->fresh ? NULL : own.disk;
    karst_status status =
        karstd_maker_obtain(&own, edited ? view->terrain->plan : work->world->terrain->plan, &id,
                            &view->cursor->status, &work->tile);
    return status == KARST_OK ? KARST_OK
                              : karst_fail(problem, status, "%s", karst_status_text(status));
}

/* What another node has replaced or deleted is no damage. */
static void excuse(karstd_db *db, const karstd_world *world, uint64_t revision,
                   karst_problem *problem)
{
    karstd_stored_head stored = {0};
    karst_problem unused;
    if (db->is_shared && problem->status == KARST_ERR_STORAGE &&
        (karstd_store_read_head(db, world->number, &stored, &unused) == KARST_ERR_NO_WORLD ||
         stored.checkpoint > revision))
        karstd_world_reloading(world, problem);
}

static karst_status run_in_world(worker *self, task *work, karst_problem *problem)
{
    karstd_world *world = work->world;
    karst_problem unreadable;
    const karstd_reader *reader = &work->reader;
    karstd_cursor cursor;
    if (!work->pinned)
        karstd_reader_start(&world->versions, &work->reader);
    karstd_cursor_open(&cursor, world->versions.cache, &self->store, world->number, reader->digest,
                       &unreadable);
    karst_plan_view edited;
    karst_terrain terrain = *world->terrain;
    terrain.plan =
        karst_plan_with_edits(terrain.plan, reader->digest ? &cursor.diff : NULL, &edited);
    karstd_errand_view view = {&terrain, reader->revision, &cursor, self->maker.codec};
    karst_status status =
        (work->errand ? run_errand : run_tile)(&self->maker, work, &view, problem);
    work->revision = reader->revision;
    if (karstd_cursor_close(&cursor) != KARST_OK) {
        *problem = unreadable;
        excuse(self->store.db, world, reader->revision, problem);
        status = problem->status;
    }
    karstd_reader_stop(&world->versions, &work->reader);
    work->pinned = false;
    return status;
}

static void run(worker *self, task *work)
{
    const karstd_maker *maker = &self->maker;
    uint64_t start = karstd_time_stage(maker->metrics, KARSTD_STAGE_QUEUE_WAIT, work->queued_at);
    karst_problem problem;
    if (!work->source)
        problem.status = run_in_world(self, work, &problem);
    else if (karstd_maker_transcode(maker, work->source, work->job.id.form.encoding, work->encode,
                                    &work->tile) == KARST_OK)
        problem.status = KARST_OK;
    else
        karst_fail(&problem, KARST_ERR_INTERNAL, "a cached tile does not decompress");
    work->nanoseconds = work->payer ? uv_hrtime() - start : 0;
    if (problem.status == KARST_OK)
        return;
    karstd_count(maker->metrics, KARSTD_STORE_ERRORS, problem.status == KARST_ERR_STORAGE);
    karstd_tile_release(work->tile);
    work->tile = NULL;
    work->failure = memcpy(karstd_alloc(sizeof problem), &problem, sizeof problem);
}

/* With the lock held. */
static bool should_wake_loop(karstd_tiles *tiles, bool at_once)
{
    uint64_t now = uv_hrtime();
    if (tiles->gathered == 0 ||
        (!at_once && tiles->gathered < GATHER_TILES && now - tiles->woke_at < GATHER_NANOSECONDS))
        return false;
    tiles->gathered = 0;
    tiles->woke_at = now;
    return true;
}

/* Hands in `done`, if any, and waits for the next task. NULL when it is time to stop. */
static task *exchange_tasks(karstd_tiles *tiles, task *done)
{
    bool done_was_long = done && (done->job.long_for || done->job.heavy);
    uv_mutex_lock(&tiles->lock);
    if (done) {
        karstd_scheduler_stop(&tiles->scheduler, &done->job);
        karstd_list_append(&tiles->finished, &done->finished);
        tiles->gathered++;
    }
    karstd_job *job = karstd_scheduler_start(&tiles->scheduler);
    bool wake = should_wake_loop(tiles, !job || (done && done->job.urgent));
    uv_mutex_unlock(&tiles->lock);
    if (done_was_long) /* Its client's next one may have been passed over. */
        uv_cond_signal(&tiles->wake_worker);
    if (wake)
        uv_async_send(&tiles->wake_loop);
    if (!job) {
        uv_mutex_lock(&tiles->lock);
        while (!(job = karstd_scheduler_start(&tiles->scheduler)) && !tiles->stopping)
            uv_cond_wait(&tiles->wake_worker, &tiles->lock);
        uv_mutex_unlock(&tiles->lock);
    }
    return job ? KARSTD_OWNER(job, task, job) : NULL;
}

static void work_until_stopped(void *context)
{
    worker *self = context;
    for (task *work = NULL; (work = exchange_tasks(self->tiles, work));)
        run(self, work);
}

/* ---- On the loop ---- */

/* Where the edits' indexes are not in memory, the id stands for whatever the tile is at this
 * revision of this world. No cache has that, and a worker finds the true one. */
static karstd_tile_id id_of(karstd_tile_request *request)
{
    const karstd_world *world = request->world;
    karstd_tile_id id = {
        .source_hash = KARSTD_SOURCE_HASH, .key = request->key, .form = request->form};
    memcpy(id.ground, world->terrain->id, sizeof id.ground);
    request->revision = world->head.revision;
    if (world->head.digest == 0)
        return id;
    karstd_cursor cursor;
    karstd_cursor_open(&cursor, world->versions.cache, NULL, world->number, world->head.digest,
                       NULL);
    karstd_cursor_identify(&cursor, id.key, id.ground);
    if (karstd_cursor_close(&cursor) != KARST_OK) {
        karst_store64(id.ground, world->number);
        karst_store64(id.ground + 8, world->head.revision);
    }
    return id;
}

static void free_task(karstd_tiles *tiles, task *work)
{
    karstd_count(tiles->metrics, KARSTD_JOBS, -1);
    if (work->pinned)
        karstd_reader_stop(&work->world->versions, &work->reader);
    karstd_account_charge(work->payer, KARSTD_WORK, work->nanoseconds);
    karstd_account_release(work->payer);
    karstd_world_release(work->world);
    karstd_tile_release(work->source);
    karstd_tile_release(work->tile);
    if (work->errand)
        work->errand->release(work->errand);
    free(work->failure);
    free(work);
}

static void ration_urgency(karstd_want *want)
{
    if (want->priority < KARSTD_HEAVY && karstd_account_is_heavy(want->client->account))
        want->priority = KARSTD_HEAVY;
    if (want->priority != KARSTD_URGENT)
        return;
    uint64_t now = uv_hrtime(), *until = &want->client->urgent_until;
    if (*until > now + URGENT_CREDIT_NANOSECONDS)
        want->priority = KARSTD_NORMAL;
    else
        *until = (*until > now ? *until : now) + URGENT_PRICE_NANOSECONDS;
}

/* Makes the request wait for the zstd tile or, given that as `source`, for its own encoding. */
static void enqueue(karstd_tiles *tiles, karstd_tile_request *request, karstd_tile_id id,
                    karstd_tile *source)
{
    id.form.encoding = source ? request->form.encoding : KARSTD_ZSTD;
    ration_urgency(&request->want);
    uv_mutex_lock(&tiles->lock);
    karstd_job *job = karstd_scheduler_find(&tiles->scheduler, &id);
    bool merged = job != NULL;
    if (!merged) {
        task *work = karstd_must(malloc(sizeof *work));
        *work = (task){.job.id = id,
                       .world = karstd_world_retain(request->world),
                       .source = source ? karstd_tile_retain(source) : NULL,
                       .encode = request->encode,
                       .fresh = request->fresh,
                       .payer = karstd_account_retain(request->want.client->account),
                       .queued_at = uv_hrtime()};
        work->pinned = request->pinned && !source;
        if (work->pinned)
            karstd_reader_start(&work->world->versions, &work->reader);
        job = &work->job;
        karstd_scheduler_add(&tiles->scheduler, job);
    }
    karstd_scheduler_join(&tiles->scheduler, job, &request->want);
    uv_mutex_unlock(&tiles->lock);
    if (!merged)
        uv_cond_signal(&tiles->wake_worker);
    karstd_count(tiles->metrics, merged ? KARSTD_TILES_MERGED : KARSTD_JOBS, 1);
}

/* A job is shared by all who named the same content, in any world, but runs in one world and at
 * that world's latest revision. So what it made may be another tile than a request named. */
static void settle(karstd_tiles *tiles, const task *work, karstd_tile_request *request)
{
    bool own_world = work->world == request->world;
    bool as_named =
        work->tile && memcmp(&work->tile->head.id, &work->job.id, sizeof work->job.id) == 0;
    if (!as_named && !work->source && (!own_world || work->revision < request->revision)) {
        karstd_tile *tile = karstd_tiles_get(tiles, request);
        if (tile)
            request->deliver(request, tile, KARST_OK);
        return;
    }
    if (own_world && work->revision > request->revision)
        request->revision = work->revision;
    if (work->failure && request->problem)
        *request->problem = *work->failure;
    if (work->tile && request->form.encoding != KARSTD_ZSTD && !work->source)
        enqueue(tiles, request, work->tile->head.id, work->tile);
    else
        request->deliver(request, work->tile, work->failure ? work->failure->status : KARST_OK);
}

static void finish(karstd_tiles *tiles, task *work)
{
    uv_mutex_lock(&tiles->lock);
    karstd_scheduler_finish(&tiles->scheduler, &work->job);
    uv_mutex_unlock(&tiles->lock);
    if (work->tile && !work->errand && !work->fresh &&
        !karstd_memory_cache_find(&tiles->memory, &work->tile->head.id))
        karstd_memory_cache_add(&tiles->memory, work->tile);
    for (karstd_want *want; (want = karstd_job_pop(&work->job));)
        settle(tiles, work, KARSTD_OWNER(want, karstd_tile_request, want));
    free_task(tiles, work);
}

static void finish_all(uv_async_t *handle)
{
    karstd_tiles *tiles = handle->data;
    karstd_link finished;
    uv_mutex_lock(&tiles->lock);
    karstd_list_move(&tiles->finished, &finished);
    tiles->gathered = 0;
    uv_mutex_unlock(&tiles->lock);
    for (karstd_link *link; (link = karstd_list_pop(&finished));)
        finish(tiles, KARSTD_OWNER(link, task, finished));
}

karstd_tile *karstd_tiles_get(karstd_tiles *tiles, karstd_tile_request *request)
{
    karstd_count(tiles->metrics, KARSTD_TILES_REQUESTED, 1);
    karstd_tile_id id = id_of(request);
    if (request->fresh)
        id.source_hash = ++tiles->unshared_jobs;
    karstd_tile *tile = karstd_memory_cache_find(&tiles->memory, &id);
    karstd_tile *source = NULL;
    if (!tile && id.form.encoding != KARSTD_ZSTD) {
        id.form.encoding = KARSTD_ZSTD;
        source = karstd_memory_cache_find(&tiles->memory, &id);
    }
    if (tile || source)
        karstd_count(tiles->metrics, KARSTD_MEMORY_HITS, 1);
    if (!tile)
        enqueue(tiles, request, id, source);
    return tile;
}

/* No tile has a product of 0, so no errand is merged with one, or with another errand. */
void karstd_tiles_run(karstd_tiles *tiles, karstd_tile_request *request, karstd_errand *errand)
{
    karstd_client *client = request->want.client;
    task *work = karstd_must(malloc(sizeof *work));
    ration_urgency(&request->want);
    *work = (task){.job = {.id.source_hash = ++tiles->unshared_jobs,
                           .long_for = client->account ? client : NULL},
                   .payer = karstd_account_retain(client->account),
                   .world = karstd_world_retain(request->world),
                   .errand = errand,
                   .queued_at = uv_hrtime()};
    uv_mutex_lock(&tiles->lock);
    karstd_scheduler_add(&tiles->scheduler, &work->job);
    karstd_scheduler_join(&tiles->scheduler, &work->job, &request->want);
    uv_mutex_unlock(&tiles->lock);
    uv_cond_signal(&tiles->wake_worker);
    karstd_count(tiles->metrics, KARSTD_JOBS, 1);
}

void karstd_tiles_withdraw(karstd_tiles *tiles, karstd_tile_request *request)
{
    karstd_job *job = request->want.job;
    if (!job)
        return;
    uv_mutex_lock(&tiles->lock);
    bool unwanted = karstd_scheduler_leave(&tiles->scheduler, &request->want);
    uv_mutex_unlock(&tiles->lock);
    if (unwanted)
        free_task(tiles, KARSTD_OWNER(job, task, job));
}

karst_status karstd_explain_missing_tile(const karstd_world *world, karst_status status,
                                         karst_problem *problem)
{
    if (status == KARST_ERR_NO_WORLD)
        return karstd_world_gone(world, problem);
    if (status == KARST_ERR_STORAGE || status == KARST_ERR_UNAVAILABLE)
        return karst_fail(problem, status,
                          "the edits of this tile cannot be read from the database");
    return karst_fail(problem, status, "%s", karst_status_text(status));
}

karstd_tiles *karstd_tiles_start(uv_loop_t *loop, karstd_env *env, karstd_database *database,
                                 karstd_disk_cache *disk)
{
    const karstd_settings *settings = &env->settings;
    karstd_metrics *metrics = &env->metrics;
    karstd_tiles *tiles = karstd_alloc(sizeof *tiles + settings->workers * sizeof(worker));
    tiles->metrics = metrics;
    tiles->worker_count = settings->workers;
    karstd_memory_cache_init(&tiles->memory, (size_t)settings->memory_cache_mb << 20, metrics);
    karstd_scheduler_init(&tiles->scheduler, settings->workers);
    karstd_link_init(&tiles->finished);
    karstd_must_succeed(uv_mutex_init(&tiles->lock));
    karstd_must_succeed(uv_cond_init(&tiles->wake_worker));
    karstd_must_succeed(uv_async_init(loop, &tiles->wake_loop, finish_all));
    tiles->wake_loop.data = tiles;
    for (worker *each = tiles->workers; each < tiles->workers + tiles->worker_count; each++) {
        each->tiles = tiles;
        each->maker = (karstd_maker){karstd_must(karst_codec_new(settings->isa)), disk, metrics};
        if (settings->skips_compression)
            karst_codec_skip_compression(each->maker.codec);
        each->store = (karstd_tree_store){database->connect(database, true), settings->isa};
        karstd_must_succeed(uv_thread_create(&each->thread, work_until_stopped, each));
    }
    return tiles;
}

void karstd_tiles_stop(karstd_tiles *tiles)
{
    uv_mutex_lock(&tiles->lock);
    tiles->stopping = true;
    uv_mutex_unlock(&tiles->lock);
    uv_cond_broadcast(&tiles->wake_worker);
    for (worker *each = tiles->workers; each < tiles->workers + tiles->worker_count; each++) {
        uv_thread_join(&each->thread);
        karst_codec_free(each->maker.codec);
        karstd_tree_store_free(&each->store);
    }
    finish_all(&tiles->wake_loop);
    karstd_scheduler_free(&tiles->scheduler);
    karstd_memory_cache_free(&tiles->memory);
    uv_cond_destroy(&tiles->wake_worker);
    uv_mutex_destroy(&tiles->lock);
    uv_close((uv_handle_t *)&tiles->wake_loop, karstd_free_handle_data);
}
