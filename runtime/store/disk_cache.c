#include "runtime/store/disk_cache.h"

#include "base/process.h"
#include "runtime/store/cache_file.h"

enum {
    BATCH_BYTES = 1 << 20,
    BATCH_NANOSECONDS = 200000000, /* A tile waits this long for a batch to fill. */
    /* A full cache has this many batches, since a batch is also what is evicted. */
    BATCHES_AT_LEAST = 16
};

struct karstd_disk_cache {
    karstd_cache_file *file;
    karstd_metrics *metrics;
    size_t batch_bytes, queue_capacity, largest_tile;
    atomic_bool drops_queue;
    uv_thread_t thread;
    uv_cond_t wake;

    uv_mutex_t lock;      /* It guards this group. */
    karst_buffer queue;   /* It holds retained karstd_tile pointers. */
    size_t queued_bytes;  /* The tiles in the queue take up this much. */
    size_t writing_bytes; /* The tiles that the thread is writing take up this much. */
    bool closing;
};

static void write_batches(karstd_disk_cache *cache, karstd_tile **tiles, size_t count)
{
    for (size_t first = 0, end = 0; first < count;) {
        for (size_t bytes = 0; end < count && bytes < cache->batch_bytes; end++)
            bytes += karstd_tile_footprint(tiles[end]);
        if (!cache->drops_queue)
            karstd_cache_file_append(cache->file, tiles + first, end - first);
        while (first < end)
            karstd_tile_release(tiles[first++]);
    }
}

/* Waits until writing is worth while, and takes the queue. It is empty only when closing. */
static karst_buffer take_queue(karstd_disk_cache *cache)
{
    uv_mutex_lock(&cache->lock);
    cache->writing_bytes = 0;
    while (cache->queued_bytes == 0 && !cache->closing)
        uv_cond_wait(&cache->wake, &cache->lock);
    if (cache->queued_bytes < cache->batch_bytes && !cache->closing)
        (void)uv_cond_timedwait(&cache->wake, &cache->lock, BATCH_NANOSECONDS);
    karst_buffer taken = cache->queue;
    cache->queue = (karst_buffer){0};
    cache->writing_bytes = cache->queued_bytes;
    cache->queued_bytes = 0;
    uv_mutex_unlock(&cache->lock);
    return taken;
}

static void write_until_closed(void *context)
{
    karstd_disk_cache *cache = context;
    for (karst_buffer taken; (taken = take_queue(cache)).size > 0; karst_buffer_free(&taken))
        write_batches(cache, (void *)taken.bytes, taken.size / sizeof(karstd_tile *));
}

karstd_disk_cache *karstd_disk_cache_open(const char *folder, karstd_env *env)
{
    size_t capacity = (size_t)env->settings.disk_cache_mb << 20;
    if (capacity == 0)
        return NULL;
    karstd_disk_cache *cache = karstd_alloc(sizeof *cache);
    cache->file = karstd_cache_file_open(folder, capacity, env);
    cache->metrics = &env->metrics;
    cache->queue_capacity = (size_t)env->settings.disk_queue_mb << 20;
    cache->largest_tile = capacity / 8;
    cache->batch_bytes = BATCH_BYTES;
    while (cache->batch_bytes > capacity / BATCHES_AT_LEAST ||
           cache->batch_bytes > cache->queue_capacity / 4)
        cache->batch_bytes /= 2;
    karstd_must_succeed(uv_mutex_init(&cache->lock));
    karstd_must_succeed(uv_cond_init(&cache->wake));
    karstd_must_succeed(uv_thread_create(&cache->thread, write_until_closed, cache));
    return cache;
}

void karstd_disk_cache_close(karstd_disk_cache *cache, bool flushes)
{
    cache->drops_queue = !flushes;
    uv_mutex_lock(&cache->lock);
    cache->closing = true;
    uv_mutex_unlock(&cache->lock);
    uv_cond_signal(&cache->wake);
    uv_thread_join(&cache->thread);
    karstd_cache_file_close(cache->file);
    uv_cond_destroy(&cache->wake);
    uv_mutex_destroy(&cache->lock);
    free(cache);
}

karstd_tile *karstd_disk_cache_read(karstd_disk_cache *cache, const karstd_tile_id *id)
{
    return karstd_cache_file_read(cache->file, id);
}

void karstd_disk_cache_offer(karstd_disk_cache *cache, karstd_tile *tile)
{
    size_t bytes = karstd_tile_footprint(tile);
    uv_mutex_lock(&cache->lock);
    size_t before = cache->queued_bytes;
    bool fits = bytes <= cache->largest_tile &&
                cache->writing_bytes + before + bytes <= cache->queue_capacity;
    if (fits) {
        karstd_tile_retain(tile);
        karstd_append(&cache->queue, &tile, sizeof(karstd_tile *));
        cache->queued_bytes += bytes;
    }
    uv_mutex_unlock(&cache->lock);
    if (!fits)
        karstd_count(cache->metrics, KARSTD_DISK_DROPS, 1);
    else if (before == 0 || (before < cache->batch_bytes && before + bytes >= cache->batch_bytes))
        uv_cond_signal(&cache->wake);
}
