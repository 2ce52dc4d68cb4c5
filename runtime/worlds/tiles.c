#include "runtime/worlds/tiles.h"

#include <string.h>

#include "base/bytes.h"
#include "base/process.h"
#include "base/regions.h"
#include "runtime/store/memory_cache.h"
#include "runtime/worlds/lookup.h"
#include "runtime/worlds/mirror.h"
#include "runtime/worlds/products.h"

#include "source_hash.h"

enum {
    /* Air or rock that took less, as proven tiles do, costs more to store and read than to make. */
    WORTH_STORING_NANOSECONDS = 25000
};

struct karstd_tiles {
    karstd_pool *pool;
    karstd_metrics *metrics;
    karstd_disk_cache *disk;
    karstd_memory_cache memory;
    /* Both list unfinished jobs by id. An exact job makes the very tile that its id names: it has
     * pinned a revision, or only changes an encoding. Any other job takes the revision that its
     * world has when it starts. */
    karstd_table exact_jobs, latest_jobs;
    uint64_t fresh_jobs;
};

typedef struct tile_job {
    karstd_job job;
    karstd_tiles *tiles;
    karstd_table *table; /* It lists the job, until the job is finished. It is then NULL. */
    karstd_entry by_id;
    karstd_tile_id id;
    karstd_world *world; /* It is retained. */
    karstd_tile *source; /* If the job is to change a tile's encoding, it retains that tile. */
    /* Its first request wants this encoding, which may not be one that is stored. */
    karstd_encoding wanted;
    karstd_encoder *encode;
    karstd_reader reader;
    bool is_reading; /* The reader has been started, and not yet stopped. */
    bool fresh, lacks_blocks;
    /* A coarse tile has the props of many fine ones, which are found in slices. */
    karst_lookup props;
    bool is_paused;
    karstd_tile *tile;
    karstd_tile *twin; /* Unless it is NULL, it has the same content in the wanted encoding. */
    karst_status status;
} tile_job;

/* A tile can be stored in these encodings, either of which serves to make any other. */
static const karstd_encoding STORED[] = {KARSTD_ZSTD, KARSTD_IDENTITY};

/* Compressing a small tile and undoing that would cost more than making it. Others are worth
 * storing as zstd whoever asks. It gives how many of STORED the form may have. */
static int stored_encodings(karstd_form form)
{
    return karst_product_of(form.product)->is_small ? 2 : 1;
}

/* ---- On a worker ---- */

static karst_status compress(tile_job *job, const karstd_worker *worker, const karstd_tile_id *id,
                             const karst_plain *plain)
{
    karst_compressed compressed = {
        plain->state, {0}, (uint32_t)plain->content.size, plain->content};
    karst_status status = KARST_OK;
    if (id->form.encoding == KARSTD_IDENTITY)
        karst_hash(plain->content.bytes, plain->content.size, compressed.hash);
    else
        status = karst_codec_compress(worker->codec, plain, &compressed);
    if (status != KARST_OK)
        return status;
    karstd_tile_head head = {.id = *id,
                             .plain_size = compressed.plain_size,
                             .state = compressed.state,
                             .dense_size = plain->dense_size};
    memcpy(head.section_ends, plain->section_ends, sizeof head.section_ends);
    memcpy(head.hash, compressed.hash, sizeof head.hash);
    job->tile = karstd_tile_new(&head, compressed.frame);
    return job->tile ? KARST_OK : KARST_ERR_NO_MEMORY;
}

/* Gives `content`, which is that of `like`, in the job's wanted encoding. That is not zstd. */
static karstd_tile *encode_as_wanted(const tile_job *job, const karstd_tile *like,
                                     karst_bytes content)
{
    karst_buffer encoded = {0};
    if (job->encode) {
        job->encode(content, &encoded);
        content = (karst_bytes){encoded.bytes, encoded.size};
    }
    karstd_tile_head head = like->head;
    head.id.form.encoding = (uint8_t)job->wanted;
    karstd_tile *tile = karstd_tile_new(&head, content);
    karst_buffer_free(&encoded);
    return tile;
}

static bool pauses(void *job, size_t bytes)
{
    (void)bytes;
    return karstd_job_should_pause(job);
}

static karst_status find_props(tile_job *job, const karstd_revision *revision)
{
    job->props.kind = KARST_LOOKUP_PROPS;
    job->props.region = karst_region_of_tile(job->id.key);
    karst_status status = karst_lookup_run(&job->props, &revision->terrain,
                                           karst_codec_scratch(revision->worker->codec),
                                           (karst_pacer){pauses, &job->job}, &(karst_problem){0});
    job->is_paused = status == KARST_OK && !job->props.progress.is_done;
    return status;
}

static karstd_tile *read_stored(karstd_disk_cache *disk, karstd_tile_id id)
{
    karstd_tile *tile = NULL;
    for (int i = 0; !tile && i < stored_encodings(id.form); i++) {
        id.form.encoding = (uint8_t)STORED[i];
        tile = karstd_disk_cache_read(disk, &id);
    }
    return tile;
}

/* Reads the tile from the disk cache, or else generates it and offers it to that cache. The world
 * may have moved on since the job was queued, so the tile's id is worked out afresh. */
static karst_status make(tile_job *job, karstd_revision *revision)
{
    const karstd_worker *worker = revision->worker;
    const karst_terrain *unedited = job->world->terrain;
    karstd_disk_cache *disk = job->fresh ? NULL : job->tiles->disk;
    karstd_tile_id id = job->id;
    memcpy(id.ground, unedited->id, sizeof id.ground);
    bool has_props = karst_product_has_props(id.form.options, id.key);
    bool is_resumed = job->is_paused;
    job->is_paused = false;
    karstd_cursor_identify(&revision->cursor, id.key, has_props, id.ground);
    if (revision->cursor.lacks_blocks)
        return KARST_ERR_UNAVAILABLE;
    if (revision->cursor.status != KARST_OK)
        return revision->cursor.status;
    if (disk && !is_resumed && (job->tile = read_stored(disk, id)))
        return KARST_OK;

    uint64_t start = uv_hrtime();
    karst_status status = has_props ? find_props(job, revision) : KARST_OK;
    if (status != KARST_OK || job->is_paused)
        return status;
    bool is_edited = memcmp(id.ground, unedited->id, sizeof id.ground) != 0;
    karst_product_request request = {is_edited ? revision->terrain.plan : unedited->plan,
                                     id.key,
                                     id.form.skirts,
                                     (const void *)job->props.result.bytes,
                                     job->props.result.size / sizeof(karst_prop),
                                     id.form.options,
                                     {id.form.finish, id.form.max_error}};
    karst_plain plain;
    status = karst_product_make(worker->codec, id.form.product, &request, &plain);
    uint64_t made = karstd_time_stage(worker->metrics, KARSTD_STAGE_MAKE, start);
    /* A brick that could not be read has passed for undug ground, which must reach no cache. */
    if (revision->cursor.status != KARST_OK)
        return revision->cursor.status;
    if (status != KARST_OK || (status = compress(job, worker, &id, &plain)) != KARST_OK)
        return status;
    uint64_t cost = karstd_time_stage(worker->metrics, KARSTD_STAGE_COMPRESS, made) - start;
    karstd_count(worker->metrics, KARSTD_TILES_GENERATED, 1);
    if (disk && (plain.state == KARST_TILE_SURFACE || cost > WORTH_STORING_NANOSECONDS))
        karstd_disk_cache_offer(disk, job->tile);
    /* The content is still at hand, which saves a second job and decompressing it there. */
    if (job->wanted != id.form.encoding)
        job->twin = encode_as_wanted(job, job->tile, plain.content);
    return KARST_OK;
}

/* Gives the content of the job's source in the encoding that its id names. */
static karst_status transcode(tile_job *job, const karstd_worker *worker)
{
    uint64_t start = uv_hrtime();
    karstd_tile_head head = job->source->head;
    karst_compressed compressed = {.state = head.state,
                                   .plain_size = head.plain_size,
                                   .frame = {job->source->bytes, job->source->size}};
    memcpy(compressed.hash, head.hash, sizeof compressed.hash);
    karst_bytes content = compressed.frame;
    if (job->id.form.encoding == KARSTD_ZSTD) {
        karst_plain plain = {head.id.form.product, head.state, content,
                             .dense_size = head.dense_size};
        memcpy(plain.section_ends, head.section_ends, sizeof plain.section_ends);
        return compress(job, worker, &job->id, &plain);
    }
    karst_status status =
        head.id.form.encoding == KARSTD_ZSTD
            ? karst_codec_decompress(worker->codec, head.id.form.product, &compressed, &content)
            : KARST_OK;
    if (status != KARST_OK)
        return status == KARST_ERR_NO_MEMORY ? status : KARST_ERR_INTERNAL;
    job->tile = encode_as_wanted(job, job->source, content);
    karstd_time_stage(worker->metrics, KARSTD_STAGE_DECOMPRESS, start);
    return job->tile ? KARST_OK : KARST_ERR_NO_MEMORY;
}

static void run(karstd_job *base, void *worker)
{
    tile_job *job = KARSTD_OWNER(base, tile_job, job);
    if (job->source) {
        job->status = transcode(job, worker);
        return;
    }
    if (!job->is_reading)
        karstd_reader_start(&job->world->versions, &job->reader);
    karstd_revision revision;
    karst_problem unused;
    karstd_revision_open(&revision, worker, base, job->world, &job->reader);
    job->status = karstd_revision_close(&revision, make(job, &revision), &unused);
    job->is_reading = job->is_paused = job->is_paused && job->status == KARST_OK;
    if (!job->is_paused) {
        karstd_reader_stop(&job->world->versions, &job->reader);
        karst_lookup_reset(&job->props);
    }
    job->lacks_blocks = revision.cursor.lacks_blocks && !job->tile;
}

/* ---- On the loop ---- */

static void unlist(tile_job *job)
{
    if (job->table)
        karstd_table_remove(job->table, &job->by_id);
    job->table = NULL;
}

static void free_job(karstd_job *base)
{
    tile_job *job = KARSTD_OWNER(base, tile_job, job);
    unlist(job);
    if (job->is_reading)
        karstd_reader_stop(&job->world->versions, &job->reader);
    karstd_world_release(job->world);
    karst_lookup_free(&job->props);
    karstd_tile_release(job->source);
    karstd_tile_release(job->tile);
    karstd_tile_release(job->twin);
    free(job);
}

static void finish(karstd_job *base);

static karstd_entry *find_job(karstd_tiles *tiles, const karstd_tile_id *id, bool is_exact)
{
    karstd_entry *found = karstd_table_find(&tiles->exact_jobs, id);
    return found || is_exact ? found : karstd_table_find(&tiles->latest_jobs, id);
}

/* Makes the request wait for the tile to be made or, given that as `source`, for its own encoding.
 */
static void enqueue(karstd_tiles *tiles, karstd_tile_request *request, karstd_tile_id id,
                    karstd_tile *source)
{
    static const karstd_job_kind kind = {run, finish, free_job, .is_shared = true};
    bool is_exact = request->pinned || source;
    karstd_entry *found = NULL;
    for (int i = 0; !source && !found && i < stored_encodings(id.form); i++) {
        id.form.encoding = (uint8_t)STORED[i];
        found = find_job(tiles, &id, is_exact);
    }
    if (source) {
        id.form.encoding = request->form.encoding;
        found = find_job(tiles, &id, is_exact);
    } else if (id.form.encoding != request->form.encoding) {
        id.form.encoding = KARSTD_ZSTD;
    }
    if (found) {
        karstd_count(tiles->metrics, KARSTD_TILES_MERGED, 1);
        karstd_pool_join(tiles->pool, &KARSTD_OWNER(found, tile_job, by_id)->job, &request->want);
        return;
    }
    tile_job *job = karstd_must(malloc(sizeof *job));
    *job = (tile_job){{&kind, .place = {request->world->terrain, id.key.lod, id.key.x, id.key.y}},
                      tiles,
                      is_exact ? &tiles->exact_jobs : &tiles->latest_jobs,
                      .id = id,
                      .world = karstd_world_retain(request->world),
                      .source = source ? karstd_tile_retain(source) : NULL,
                      .wanted = request->form.encoding,
                      .encode = request->encode,
                      .is_reading = request->pinned && !source,
                      .fresh = request->fresh};
    if (job->is_reading && request->reader)
        karstd_reader_copy(&job->world->versions, &job->reader, request->reader);
    else if (job->is_reading)
        karstd_reader_start(&job->world->versions, &job->reader);
    karstd_table_add(job->table, &job->by_id, &job->id);
    karstd_pool_submit(tiles->pool, &job->job, &request->want);
}

/* All who named the same content share a job, in any world, but it runs in one world. So it may
 * have made another tile than a request named, or have failed for a reason that is not the
 * request's. The request then starts again, unless its pinned revision has passed. */
static bool must_start_again(const tile_job *job, const karstd_tile_request *request)
{
    if (job->source || (job->tile && memcmp(job->tile->head.id.ground, job->id.ground,
                                            sizeof job->id.ground) == 0))
        return false;
    if (request->pinned && request->serial != request->world->versions.latest.serial)
        return false;
    return job->world != request->world || job->reader.version.serial < request->serial;
}

static void answer(const tile_job *job, karstd_tile_request *request)
{
    if (must_start_again(job, request)) {
        karstd_tile *tile = karstd_tiles_get(job->tiles, request);
        if (tile)
            request->deliver(request, tile, KARST_OK);
        return;
    }
    if (job->world == request->world && job->reader.version.revision > request->revision)
        request->revision = job->reader.version.revision;
    if (job->twin && request->form.encoding == job->wanted)
        request->deliver(request, job->twin, KARST_OK);
    else if (job->tile && request->form.encoding != job->tile->head.id.form.encoding)
        enqueue(job->tiles, request, job->tile->head.id, job->tile);
    else
        request->deliver(request, job->tile, job->status);
}

static void remember(const tile_job *job, karstd_tile *tile)
{
    karstd_memory_cache *memory = &job->tiles->memory;
    if (tile && !job->fresh && !karstd_memory_cache_find(memory, &tile->head.id))
        karstd_memory_cache_add(memory, tile);
}

static void finish(karstd_job *base)
{
    tile_job *job = KARSTD_OWNER(base, tile_job, job);
    if (job->lacks_blocks) {
        karstd_mirror_postpone(job->world->mirror, base);
        return;
    }
    if (job->is_paused) {
        karstd_job_continue(base);
        return;
    }
    unlist(job);
    remember(job, job->tile);
    remember(job, job->twin);
    for (karstd_want *want; (want = karstd_job_pop(base));)
        answer(job, KARSTD_OWNER(want, karstd_tile_request, want));
}

/* Where the edits' indexes are not in memory, or a mirror has yet to load them, the id stands for
 * whatever the tile is at this revision of this world. No cache has such an id, and a worker finds
 * the true one. It names the world by its address, since one that is loaded anew has the same
 * number and may repeat a serial. A job retains its world, so no other can take that address. */
static karstd_tile_id id_of(const karstd_tile_request *request, karstd_version version)
{
    const karstd_world *world = request->world;
    karstd_tile_id id = {
        .source_hash = KARSTD_SOURCE_HASH, .key = request->key, .form = request->form};
    memcpy(id.ground, world->terrain->id, sizeof id.ground);
    if (version.digest == 0 && !world->blocks)
        return id;
    karstd_cursor cursor;
    karstd_cursor_open(&cursor, world->versions.cache, NULL, world->number, version.digest, NULL);
    cursor.blocks = world->blocks;
    cursor.serial = version.serial;
    karstd_cursor_identify(&cursor, id.key, karst_product_has_props(id.form.options, id.key),
                           id.ground);
    if (karstd_cursor_close(&cursor) != KARST_OK || cursor.lacks_blocks) {
        karst_store64(id.ground, (uintptr_t)world);
        karst_store64(id.ground + 8, version.serial);
    }
    return id;
}

karstd_tile *karstd_tiles_get(karstd_tiles *tiles, karstd_tile_request *request)
{
    karstd_count(tiles->metrics, KARSTD_TILES_REQUESTED, 1);
    karstd_version version =
        request->reader ? request->reader->version : request->world->versions.latest;
    request->revision = version.revision;
    request->serial = version.serial;
    karstd_tile_id id = id_of(request, version);
    if (request->fresh)
        id.source_hash = ++tiles->fresh_jobs;
    karstd_tile *tile = karstd_memory_cache_find(&tiles->memory, &id);
    karstd_tile *source = NULL;
    for (int i = 0; !tile && !source && i < stored_encodings(id.form); i++) {
        id.form.encoding = (uint8_t)STORED[i];
        if (id.form.encoding != request->form.encoding)
            source = karstd_memory_cache_find(&tiles->memory, &id);
    }
    if (tile || source)
        karstd_count(tiles->metrics, KARSTD_MEMORY_HITS, 1);
    if (!tile)
        enqueue(tiles, request, id, source);
    return tile;
}

void karstd_tiles_withdraw(karstd_tiles *tiles, karstd_tile_request *request)
{
    karstd_pool_withdraw(tiles->pool, &request->want);
}

karst_status karstd_explain_missing_tile(const karstd_world *world, karst_status status,
                                         karst_problem *problem)
{
    if (status == KARST_ERR_NO_WORLD)
        return karstd_world_gone(world, problem);
    if (status == KARST_ERR_STORAGE || status == KARST_ERR_UNAVAILABLE)
        return karst_fail(problem, status,
                          "the edits of this tile cannot be read from the database");
    if (status == KARST_ERR_TOO_LARGE)
        return karst_fail(problem, status,
                          "the tile has over %d props, or takes over %d MiB as a .glb",
                          KARST_LOOKUP_PROPS_MAX, KARST_PRODUCT_MAX >> 20);
    return karst_fail(problem, status, "%s", karst_status_text(status));
}

karstd_tiles *karstd_tiles_new(karstd_env *env, karstd_pool *pool, karstd_disk_cache *disk)
{
    karstd_tiles *tiles = karstd_alloc(sizeof *tiles);
    *tiles = (karstd_tiles){pool, &env->metrics, disk};
    karstd_memory_cache_init(&tiles->memory, (size_t)env->settings.memory_cache_mb << 20,
                             &env->metrics);
    karstd_table_init(&tiles->exact_jobs, sizeof(karstd_tile_id));
    karstd_table_init(&tiles->latest_jobs, sizeof(karstd_tile_id));
    return tiles;
}

void karstd_tiles_free(karstd_tiles *tiles)
{
    karstd_table_free(&tiles->exact_jobs);
    karstd_table_free(&tiles->latest_jobs);
    karstd_memory_cache_free(&tiles->memory);
    free(tiles);
}
