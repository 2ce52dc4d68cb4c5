/* This is the list of loaded worlds, as the loop sees it. A world is loaded when it is asked for,
 * and unloaded when nobody has used it for a while. Reads are answered from memory. Changes go to
 * the writer's thread, in order, and are seen only once they are on disk. Only the loop's thread
 * may call these functions. */
#ifndef KARST_RUNTIME_WORLDS_WORLDS_H
#define KARST_RUNTIME_WORLDS_WORLDS_H

#include <uv.h>

#include "runtime/env/env.h"
#include "runtime/store/db.h"
#include "runtime/worlds/old_edits.h"
#include "runtime/worlds/world.h"

typedef struct karstd_worlds karstd_worlds;
struct karstd_account;
struct karstd_pool;

typedef struct karstd_worlds_def {
    karstd_database *database; /* It must outlast the worlds. */
    const char *folder;    /* It names this node, and is NULL in memory. Only opening reads it. */
    bool adds_demo;        /* A new database gets the world KARSTD_DEMO_WORLD. */
    bool flushes_on_close; /* Closing writes checkpoints, so that opening replays no edit. */
} karstd_worlds_def;

/* Opens the database and starts the writer's thread. Returns NULL on failure. */
karstd_worlds *karstd_worlds_open(uv_loop_t *loop, karstd_env *env, const karstd_worlds_def *def,
                                  karst_problem *problem);

/* Edits may come between these two calls, and are baked by the pool's workers. Before the second
 * every edit must have been abandoned, and after it the pool must stop before the worlds close. */
void karstd_worlds_start_baking(karstd_worlds *worlds, struct karstd_pool *pool);
void karstd_worlds_stop_baking(karstd_worlds *worlds);

/* Every change must have been abandoned. Those not yet begun are dropped. The struct is freed when
 * the loop next runs. */
void karstd_worlds_close(karstd_worlds *worlds);

/* Names a world that existed at the opening, for a newcomer to try. It is empty if none did. */
const char *karstd_worlds_example(const karstd_worlds *worlds);

/* Unloads the worlds that have been idle for too long. Call it every second or so. */
void karstd_worlds_review(karstd_worlds *worlds);

/* Returns NULL if no such world is loaded, or it has not reached `min_revision`. The world lasts
 * until the loop's next turn, unless it is retained, which also keeps it loaded. */
karstd_world *karstd_worlds_find(const karstd_worlds *worlds, const char *name,
                                 uint64_t min_revision, karst_problem *problem);

/* Finds a world for a client that may have seen that revision of the world with this id. Waiting
 * would not help such a client, so it is told that it has diverged. */
karstd_world *karstd_worlds_find_known(const karstd_worlds *worlds, const char *name,
                                       const uint8_t *id, size_t id_size, uint64_t min_revision,
                                       karst_problem *problem);

typedef struct karstd_outcome {
    karst_problem problem; /* Its status is KARST_OK if the change was made. */
    karstd_world *world;   /* This is NULL after a deletion, a part of an import, or a failure. */
    bool created;          /* This is false if an equal world existed. */
    karstd_record *record; /* Only an edit has this. */
    bool repeated, dry_run, detaches;
    karst_buffer
        list; /* Only a list has this. It holds a karstd_world_summary for each, by name. */
    karstd_records records;       /* Only a read of edits has these. */
    Karst__V1__ForkedEdits edits; /* Only a remaking sets this. */
    /* A fork on other ground has this. Its `world` is then a temporary one, which awaits them. */
    karstd_old_edits *old_edits;
} karstd_outcome;

/* A change ends with one call of its `done`, never before the function that started it has
 * returned. */
typedef struct karstd_change karstd_change;
typedef void karstd_change_done(void *owner, const karstd_outcome *outcome);

/* Creates or forks a world. The definition is copied. */
karstd_change *karstd_worlds_create(karstd_worlds *worlds, const karstd_world_def *def,
                                    karstd_change_done *done, void *owner);

karstd_change *karstd_worlds_delete(karstd_worlds *worlds, const char *name,
                                    karstd_change_done *done, void *owner);

/* Drops the edits before a revision from a world's history. */
karstd_change *karstd_worlds_trim(karstd_worlds *worlds, const char *name, uint64_t revision,
                                  karstd_change_done *done, void *owner);

/* Stores a part of an import, which is copied. Creating with `finishes_import` makes its world. */
karstd_change *karstd_worlds_add_to_import(karstd_worlds *worlds,
                                           const Karst__V1__AddToImport *part,
                                           karstd_change_done *done, void *owner);

/* Changes or lists a world's protected boxes. The request is copied. The outcome's world has them
 * as they then stand. */
karstd_change *karstd_worlds_protect(karstd_worlds *worlds, const Karst__V1__Protect *request,
                                     karstd_change_done *done, void *owner);

/* Stores some chunks of an asset that has been checked. They are copied. */
karstd_change *karstd_worlds_put_chunks(karstd_worlds *worlds, const Karst__V1__AssetChunks *part,
                                        karstd_change_done *done, void *owner);

/* Reads edits of the world of that number, loaded or not, as karstd_store_read_records does. */
karstd_change *karstd_worlds_read_edits(karstd_worlds *worlds, uint64_t number, uint64_t first,
                                        uint64_t last, karstd_change_done *done, void *owner);

/* Lists every world, loaded or not. */
karstd_change *karstd_worlds_list(karstd_worlds *worlds, karstd_change_done *done, void *owner);

/* A world may not be loaded, or another node may have made a revision that this one has yet to hear
 * of. If that may be, this sets `*change`. Once that is done karstd_worlds_find can be believed,
 * for as long as the outcome's world is retained. */
karst_status karstd_worlds_refresh(karstd_worlds *worlds, const char *name, uint64_t min_revision,
                                   karstd_change_done *done, void *owner, karstd_change **change,
                                   karst_problem *problem);

/* These two list and delist a world that another server keeps. No other has its name. The list
 * takes a reference of its own, and those who watch the world hear that it is gone. */
void karstd_worlds_add_mirrored(karstd_worlds *worlds, karstd_world *world);
void karstd_worlds_remove_mirrored(karstd_worlds *worlds, karstd_world *world);

/* Deletes this very world, if it is still there, and tells no one. */
void karstd_worlds_discard(karstd_worlds *worlds, const karstd_world *world);

/* Does the same as a change. */
karstd_change *karstd_worlds_discard_then(karstd_worlds *worlds, const karstd_world *world,
                                          karstd_change_done *done, void *owner);

/* Takes over the strokes of an edit that has passed karst_edit_check, or has a refusal among its
 * restraints. The payer, which may be NULL, is charged the time that baking takes. Returns NULL if
 * the edit is refused. */
karstd_change *karstd_worlds_edit(karstd_worlds *worlds, karstd_world *world,
                                  karst_edit_request *edit, struct karstd_account *payer,
                                  karstd_change_done *done, void *owner, karst_problem *problem);

/* An owner that leaves calls this, and `done` is then not called. The change is dropped, unless it
 * has begun and is no dry run. */
void karstd_worlds_abandon(karstd_worlds *worlds, karstd_change *change);

/* Returns the cache that holds the edit bricks of all worlds. */
karstd_edit_cache *karstd_worlds_cache(karstd_worlds *worlds);

/* Returns the loader, which has the assets of all worlds. */
struct karstd_asset_loader *karstd_worlds_loader(karstd_worlds *worlds);

#endif
