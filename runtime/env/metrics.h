/* Metrics report what the runtime and karstd do, and no decision may depend on them. Any thread may
 * add to them. A zeroed struct is ready. */
#ifndef KARST_RUNTIME_ENV_METRICS_H
#define KARST_RUNTIME_ENV_METRICS_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* Each row is X(NAME, "name", "help"). A name that ends in _total is a counter, and any other is a
 * gauge. */
#define KARSTD_METRICS(X)                                                                          \
    X(WORLDS, "worlds", "Worlds that exist.")                                                      \
    X(WORLDS_LOADED, "worlds_loaded", "Worlds that are in memory.")                                \
    X(TCP_CONNECTIONS, "tcp_connections", "Open TCP protocol connections.")                        \
    X(HTTP_CONNECTIONS, "http_connections", "Open HTTP connections.")                              \
    X(CONNECTIONS_REFUSED, "connections_refused_total", "Connections over a limit.")               \
    X(CONNECTIONS_EVICTED, "connections_evicted_total", "Connections closed for reply_memory_mb.") \
    X(DENIED, "denied_total", "Requests refused for want of a token or a right.")                  \
    X(THROTTLED, "throttled_total", "Requests refused for their client's budget.")                 \
    X(RELOAD_ERRORS, "reload_errors_total", "SIGHUPs after which old keys or certificates stood.") \
    X(PROTOCOL_ERRORS, "protocol_errors_total", "Connections closed for breaking the protocol.")   \
    X(REQUESTS, "requests_total", "Protocol requests read.")                                       \
    X(HTTP_REQUESTS, "http_requests_total", "HTTP requests read.")                                 \
    X(SENT_BYTES, "sent_bytes_total", "Bytes of replies, over both protocols.")                    \
    X(REPLY_BYTES, "reply_bytes", "Bytes held or set aside for replies.")                          \
    X(TILES_REQUESTED, "tiles_requested_total", "Tiles looked for in the caches.")                 \
    X(TILES_GENERATED, "tiles_generated_total", "Tiles made from their terrain.")                  \
    X(TILES_MERGED, "tiles_merged_total", "Tile requests that joined an equal one.")               \
    X(TILES_CANCELLED, "tiles_cancelled_total", "Tile requests given up before their answer.")     \
    X(TILES_UNCHANGED, "tiles_unchanged_total", "Tiles not sent because the client had them.")     \
    X(VIEWS, "views", "Open views.")                                                               \
    X(EDITS, "edits_total", "Edits committed.")                                                    \
    X(EDITS_FOLLOWED, "edits_followed_total", "Other nodes' edits that were applied here.")        \
    X(TERRAIN_BUILDS, "terrain_builds_total", "Terrains built for worlds that were loaded.")       \
    X(WORLD_RELOADS, "world_reloads_total",                                                        \
      "Worlds loaded anew for being far behind, or restored.")                                     \
    X(DATABASE_DOWN, "database_away", "1 while PostgreSQL cannot be reached.")                     \
    X(EDIT_CACHE_BYTES, "edit_cache_bytes", "Bytes of edit bricks and their indexes in memory.")   \
    X(EDIT_CACHE_READS, "edit_cache_reads_total",                                                  \
      "Edit bricks and indexes read from the database.")                                           \
    X(ASSET_BYTES, "asset_bytes", "Bytes of assets in memory.")                                    \
    X(STORE_ERRORS, "store_errors_total",                                                          \
      "Failed or damaged reads and writes of the worlds' database.")                               \
    X(JOBS, "jobs", "Tiles and other jobs that wait for a worker, or are with one.")               \
    X(MEMORY_HITS, "memory_cache_hits_total", "Tiles found in memory.")                            \
    X(MEMORY_EVICTIONS, "memory_cache_evictions_total", "Tiles dropped from memory for room.")     \
    X(MEMORY_BYTES, "memory_cache_bytes", "Bytes in the memory cache.")                            \
    X(DISK_HITS, "disk_cache_hits_total", "Tiles found in cache.db.")                              \
    X(DISK_WRITES, "disk_cache_writes_total", "Tiles written to cache.db.")                        \
    X(DISK_DROPS, "disk_cache_drops_total",                                                        \
      "Tiles not written: too large, or the queue was full.")                                      \
    X(DISK_EVICTIONS, "disk_cache_evictions_total", "Tiles dropped from cache.db for room.")       \
    X(DISK_ERRORS, "disk_cache_errors_total",                                                      \
      "Damaged rows or files, and failed reads or writes.")                                        \
    X(DISK_BYTES, "disk_cache_bytes", "Bytes of cache.db in use.")

/* Each row is X(NAME, "label"). Dashboards rely on the labels, so those never change. */
#define KARSTD_STAGES(X)          \
    X(QUEUE_WAIT, "queue_wait")   \
    X(CACHE_READ, "cache_read")   \
    X(MAKE, "make")               \
    X(COMPRESS, "seal")           \
    X(DECOMPRESS, "decompress")   \
    X(CACHE_WRITE, "cache_write") \
    X(READ_JOB, "errand")         \
    X(SELECT, "select")           \
    X(SURVEY, "survey")           \
    X(BAKE, "bake")               \
    X(COMMIT, "commit")           \
    X(CHECKPOINT, "checkpoint")   \
    X(TURN, "turn")               \
    X(SEND, "send")               \
    X(WORLD_CHANGE, "world_change")

#define KARSTD_METRIC_VALUE(name, text, help) KARSTD_##name,
typedef enum karstd_metric {
    KARSTD_METRICS(KARSTD_METRIC_VALUE) KARSTD_METRIC_COUNT
} karstd_metric;

#define KARSTD_STAGE_VALUE(name, label) KARSTD_STAGE_##name,
typedef enum karstd_stage {
    KARSTD_STAGES(KARSTD_STAGE_VALUE) KARSTD_STAGE_COUNT
} karstd_stage;

enum {
    /* Each is four times as long as the last, and one more takes the rest. */
    KARSTD_TIME_BUCKETS = 10
};

typedef struct karstd_metrics {
    _Atomic int64_t values[KARSTD_METRIC_COUNT];
    struct karstd_histogram {
        _Atomic uint64_t nanoseconds, counts[KARSTD_TIME_BUCKETS + 1];
    } stages[KARSTD_STAGE_COUNT];
} karstd_metrics;

static inline void karstd_count(karstd_metrics *metrics, karstd_metric metric, int64_t change)
{
    atomic_fetch_add_explicit(&metrics->values[metric], change, memory_order_relaxed);
}

static inline void karstd_gauge(karstd_metrics *metrics, karstd_metric metric, size_t value)
{
    atomic_store_explicit(&metrics->values[metric], (int64_t)value, memory_order_relaxed);
}

/* Records a stage that began at `start`, by uv_hrtime, and ends now. Returns now. */
uint64_t karstd_time_stage(karstd_metrics *metrics, karstd_stage stage, uint64_t start);

/* Returns the longest time that a histogram's bucket counts. */
static inline uint64_t karstd_bucket_nanoseconds(int bucket)
{
    return UINT64_C(10000) << 2 * bucket;
}

#endif
