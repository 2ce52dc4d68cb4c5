/* A tile's *occupancy* has a bit for each lattice point that lies in rock. It needs no
 * materials, mesh, hash or compression, so it costs a part of what the tile does. */
#ifndef KARST_RUNTIME_VIEWS_OCCUPANCY_H
#define KARST_RUNTIME_VIEWS_OCCUPANCY_H

#include "runtime/store/memory_cache.h"
#include "runtime/worlds/workers.h"

/* All views share one cache, which any thread may use. It goes by content, as that of tiles does.
 */
typedef struct karstd_occupancy_cache {
    uv_mutex_t lock;
    karstd_memory_cache memory;
    uint32_t survey_tiles; /* A survey ends early once it has added more tiles than this. */
    uint32_t all_rock[KARST_TILE_CELLS * KARST_TILE_CELLS]; /* Solid tiles share these words. */
} karstd_occupancy_cache;

void karstd_occupancy_cache_init(karstd_occupancy_cache *cache, const karstd_settings *settings);
void karstd_occupancy_cache_free(karstd_occupancy_cache *cache);

enum {
    KARSTD_OCCUPANCY_SLOTS = 512
};

/* A reader keeps the tiles that one slice of a job has looked at, so that it seldom takes the lock.
 * Its owner sets the first three fields, and zeroes the rest. */
typedef struct karstd_occupancy_reader {
    karstd_occupancy_cache *cache;
    karstd_revision *revision;
    karstd_job *job;    /* Once this should pause, the reader refuses to make more tiles. */
    uint32_t allowance; /* It makes this many all the same. */
    bool has_refused;
    karst_status status; /* After a failure or a refusal, every new tile seems to be air. */
    uint32_t reads;      /* This many came before any refusal. */
    uint32_t made;       /* This many tiles were not in the cache. */
    karstd_tile *slots[KARSTD_OCCUPANCY_SLOTS];
} karstd_occupancy_reader;

/* Returns a word for each z and y, with a bit for each x, or NULL if the tile is all air. The
 * words last until the next call. */
const uint32_t *karstd_occupancy_read(karstd_occupancy_reader *reader, karst_tile_key key);

void karstd_occupancy_reader_close(karstd_occupancy_reader *reader);

#endif
