/* These statements keep assets in chunks, once however many worlds use them. Only chunks that have
 * been checked are written, so an upload can repair an asset but never spoil one. Times are in
 * seconds since 1970. */
#ifndef KARST_RUNTIME_STORE_ASSET_STORE_H
#define KARST_RUNTIME_STORE_ASSET_STORE_H

#include "proto/asset_chunks.h"
#include "runtime/store/asset_cache.h"
#include "runtime/store/db.h"

/* Both fail with KARST_ERR_NO_ASSET if it is missing or damaged. The second adds the assembly's
 * next chunk. */
karst_status karstd_store_asset_size(karstd_db *db, const uint8_t hash[KARST_HASH_SIZE],
                                     size_t *size, karst_problem *problem);
karst_status karstd_store_read_chunk(karstd_db *db, size_t size, karst_assembly *assembly,
                                     karst_problem *problem);

/* Stores some checked chunks, or none, in a transaction of its own. The asset is then kept until
 * `expires` at least. Worlds may use it once a message reaches its end. */
karst_status karstd_store_put_chunks(karstd_db *db, const Karst__V1__AssetChunks *part,
                                     uint64_t expires, karst_problem *problem);

/* Frees a few chunks of an asset that has expired and that no world uses, in a transaction of its
 * own. `*is_done` says that there was none. */
karst_status karstd_store_free_some_asset(karstd_db *db, uint64_t now, bool *is_done,
                                          karst_problem *problem);

/* These two note that a world starts or stops using its assets, within the caller's transaction. */
karst_status karstd_store_use_assets(karstd_db *db, uint64_t world, const karstd_asset_set *set,
                                     karst_problem *problem);
karst_status karstd_store_release_assets(karstd_db *db, uint64_t world, karst_problem *problem);

#endif
