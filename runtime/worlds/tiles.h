/* Tiles on request: from memory at once, or later from a pool of workers. Loop thread only. */
#ifndef KARST_RUNTIME_WORLDS_TILES_H
#define KARST_RUNTIME_WORLDS_TILES_H

#include <uv.h>

#include "runtime/env/env.h"
#include "runtime/jobs/scheduler.h"
#include "runtime/store/disk_cache.h"
#include "runtime/worlds/errand.h"
#include "runtime/worlds/world.h"

typedef struct karstd_tiles karstd_tiles;

typedef struct karstd_tile_request {
    karstd_want want; /* The caller sets its client and priority. */
    karstd_world *world;
    karst_tile_key key; /* Inside the world. */
    karstd_form form;
    karstd_encoder *encode; /* It makes the form's encoding, and is NULL for zstd and identity. */
    bool pinned; /* To be made at the present revision, even if the world moves on meanwhile. */
    bool fresh;  /* To be made for this request alone, past the caches. */
    /* `tile` is NULL on failure, and otherwise must be retained to outlast the call. */
    void (*deliver)(struct karstd_tile_request *request, karstd_tile *tile, karst_status status);
    karst_problem *problem; /* Unless NULL, filled in before a failure is delivered. */
    uint64_t revision;      /* Set with the tile: the latest that it is known to be true of. */
} karstd_tile_request;

/* Starts the workers. `disk` may be NULL. */
karstd_tiles *karstd_tiles_start(uv_loop_t *loop, karstd_env *env, karstd_database *database,
                                 karstd_disk_cache *disk);

/* Joins the workers, once every request is delivered or withdrawn. The loop frees the rest. */
void karstd_tiles_stop(karstd_tiles *tiles);

/* Returns the tile if it is in memory; retain it to keep it. Otherwise returns NULL, and the
 * request and its world must stay in place until it is delivered or withdrawn. */
karstd_tile *karstd_tiles_get(karstd_tiles *tiles, karstd_tile_request *request);

/* Takes over an errand, whose reply is delivered as a tile would be. Key and form are not used. */
void karstd_tiles_run(karstd_tiles *tiles, karstd_tile_request *request, karstd_errand *errand);

/* Gives up a request, and its job if nobody else wants that. Harmless if it is not waiting. */
void karstd_tiles_withdraw(karstd_tiles *tiles, karstd_tile_request *request);

/* Puts into words why a tile that was asked of `world` will not come. */
karst_status karstd_explain_missing_tile(const karstd_world *world, karst_status status,
                                         karst_problem *problem);

#endif
