/* The disk cache is cache.db behind a bounded queue, which a thread writes out in batches. */
#ifndef KARST_RUNTIME_STORE_DISK_CACHE_H
#define KARST_RUNTIME_STORE_DISK_CACHE_H

#include "runtime/env/env.h"
#include "runtime/store/tile.h"

typedef struct karstd_disk_cache karstd_disk_cache;

/* Returns NULL if the settings ask for no disk cache. A file that cannot be used is bypassed. */
karstd_disk_cache *karstd_disk_cache_open(const char *folder, karstd_env *env);

/* Joins the thread and frees the cache. The queued tiles are written only if it `flushes`. */
void karstd_disk_cache_close(karstd_disk_cache *cache, bool flushes);

/* Returns a new reference, or NULL. It may wait for the disk. Any thread may call it. */
karstd_tile *karstd_disk_cache_read(karstd_disk_cache *cache, const karstd_tile_id *id);

/* Queues the tile if there is room, and never waits for the disk. Any thread may call it. */
void karstd_disk_cache_offer(karstd_disk_cache *cache, karstd_tile *tile);

#endif
