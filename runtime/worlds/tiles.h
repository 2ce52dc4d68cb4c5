/* This file gives tiles on request: from the memory cache at once, or later from a worker. Requests
 * for the same content share one job. Only the loop's thread may call these functions. */
#ifndef KARST_RUNTIME_WORLDS_TILES_H
#define KARST_RUNTIME_WORLDS_TILES_H

#include "runtime/store/disk_cache.h"
#include "runtime/worlds/workers.h"

typedef struct karstd_tiles karstd_tiles;

typedef struct karstd_tile_request {
    karstd_want want; /* The caller sets its client and priority. */
    karstd_world *world;
    karst_tile_key key; /* It must lie inside the world. */
    karstd_form form;
    karstd_encoder *encode; /* It makes the form's encoding, and is NULL for zstd and identity. */
    bool pinned; /* The tile will be of the present revision, even if the world moves on. */
    /* Unless this is NULL, a pinned tile is of this reader's revision instead. It must be set to
     * NULL again once karstd_tiles_get has returned. */
    karstd_reader *reader;
    bool fresh; /* The tile will be made for this request alone, past the caches. */
    /* `tile` is NULL on failure, and otherwise must be retained to outlast the call. */
    void (*deliver)(struct karstd_tile_request *request, karstd_tile *tile, karst_status status);
    uint64_t revision; /* This comes with the tile, as the latest that it is known to be true of. */
    uint64_t serial;   /* The tile must be of this version of the world, or a later one. */
} karstd_tile_request;

/* `disk` may be NULL. */
karstd_tiles *karstd_tiles_new(karstd_env *env, karstd_pool *pool, karstd_disk_cache *disk);

/* The pool must have stopped. */
void karstd_tiles_free(karstd_tiles *tiles);

/* Returns the tile if it is in memory, and the caller retains it to keep it. Otherwise it returns
 * NULL, and the request and its world must stay in place until it is delivered or withdrawn. */
karstd_tile *karstd_tiles_get(karstd_tiles *tiles, karstd_tile_request *request);

/* Gives up a request, and its job if nobody else wants that. One that is not waiting is ignored. */
void karstd_tiles_withdraw(karstd_tiles *tiles, karstd_tile_request *request);

/* Puts into words why a tile that was asked of `world` will not come. */
karst_status karstd_explain_missing_tile(const karstd_world *world, karst_status status,
                                         karst_problem *problem);

#endif
