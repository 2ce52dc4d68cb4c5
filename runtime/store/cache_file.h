/* cache.db is a queue of tiles in SQLite, which is appended to in batches and trimmed from the
 * oldest.
 *
 * Appends touch only the file's last pages, so the rollback journal stays small and a tile is
 * written once. The journal makes a killed process harmless. Nothing is synced, so a power cut may
 * damage the file: each row has a checksum, and a file that SQLite finds damaged is made anew. No
 * failure reaches the caller as anything but a miss and a count.
 *
 * One thread appends, and any may read. */
#ifndef KARST_RUNTIME_STORE_CACHE_FILE_H
#define KARST_RUNTIME_STORE_CACHE_FILE_H

#include "runtime/env/env.h"
#include "runtime/store/tile.h"

typedef struct karstd_cache_file karstd_cache_file;

karstd_cache_file *karstd_cache_file_open(const char *folder, uint64_t capacity, karstd_env *env);
void karstd_cache_file_close(karstd_cache_file *file);

/* Returns a new reference, or NULL. */
karstd_tile *karstd_cache_file_read(karstd_cache_file *file, const karstd_tile_id *id);

/* Appends the tiles in one transaction. They may take up at most a quarter of the capacity. */
void karstd_cache_file_append(karstd_cache_file *file, karstd_tile *const *tiles, size_t count);

#endif
