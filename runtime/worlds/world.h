/* One world. Once the loop has it, only the loop's thread touches anything that changes, unless
 * said otherwise. */
#ifndef KARST_RUNTIME_WORLDS_WORLD_H
#define KARST_RUNTIME_WORLDS_WORLD_H

#include "base/buffer.h"
#include "proto/terrain.h"
#include "proto/values.h"
#include "runtime/store/edit_cache.h"
#include "runtime/store/record.h"
#include "runtime/store/world_store.h"

#define KARSTD_DEMO_WORLD "demo"

typedef struct karstd_world {
    char name[KARST_WORLD_NAME_MAX + 1];
    uint8_t id[KARSTD_WORLD_ID_SIZE];
    karst_terrain *terrain;
    uint64_t number; /* Stands for it in the database. */
    bool temporary;

    bool was_stale; /* Set by the keeper before it has the loop drop it, to load it anew. */

    karstd_head head;
    karstd_records recent; /* The last few edits, for those who follow. */
    karstd_link followers;
    karstd_versions versions; /* For any thread. */
    struct karstd_catalog_entry
        *entry; /* This is the writer's, and NULL once the world is deleted. */

    size_t references;
    karstd_link watches;
} karstd_world;

/* A world as a client describes it, not yet checked. */
typedef struct karstd_world_def {
    const char *name;
    uint64_t seed;
    const char *preset; /* NULL to use the layout. */
    const char *layout_name;
    const void *layout;
    size_t layout_size;
    bool is_recipe; /* The layout is compiled already. */
    bool temporary;
    const char *source; /* Unless NULL, the world to fork, in place of seed and layout. */
    bool has_revision;
    uint64_t revision;
} karstd_world_def;

/* Takes over the row's terrain. The caller has the one reference. */
karstd_world *karstd_world_new(karstd_world_row *row);

/* Fills in the row of a new world, but for its owner. This compiles the layout, which may take a
 * while, and draws an id. */
karst_status karstd_world_build(const karstd_world_def *def, karstd_world_row *row,
                                karst_problem *problem);

karstd_world *karstd_world_retain(karstd_world *world);
void karstd_world_release(karstd_world *world);

/* Releases each of a buffer of karstd_world pointers, and frees the buffer. */
void karstd_world_release_all(karst_buffer *worlds);

/* Keeps a world in memory for someone who waits on it, and tells them if it is deleted. */
typedef struct karstd_watch {
    karstd_world *world; /* NULL when not watching. */
    void (*deleted)(struct karstd_watch *watch);
    karstd_link link;
} karstd_watch;

void karstd_watch_start(karstd_watch *watch, karstd_world *world,
                        void (*deleted)(karstd_watch *watch));

/* Harmless when not watching. */
void karstd_watch_stop(karstd_watch *watch);

void karstd_world_announce_deletion(karstd_world *world);

/* Hears of each new revision, until its link is removed. Its owner must watch the world too. */
typedef struct karstd_follower {
    karstd_link link;
    void (*advanced)(struct karstd_follower *follower); /* May remove its own link. */
} karstd_follower;

void karstd_follow(karstd_follower *follower, karstd_world *world,
                   void (*advanced)(karstd_follower *follower));

/* Takes over records that are on disk, and lets readers and followers see them. */
void karstd_world_advance(karstd_world *world, karstd_records *records);

/* Fails with KARST_ERR_DIVERGED unless `id` is empty or the world's. */
karst_status karstd_world_check_id(const karstd_world *world, const uint8_t *id, size_t size,
                                   karst_problem *problem);

static inline karst_status karstd_shutting_down(karst_problem *problem)
{
    return karst_fail(problem, KARST_ERR_UNAVAILABLE, "the server is shutting down");
}

/* For a client that knows a history which this world does not have. */
karst_status karstd_no_revision(uint64_t revision, karst_problem *problem);

karst_status karstd_world_reloading(const karstd_world *world, karst_problem *problem);

/* Why a world that was listed is no longer. */
karst_status karstd_world_gone(const karstd_world *world, karst_problem *problem);

/* Fails with KARST_ERR_NO_WORLD, or with what is wrong with the name. */
karst_status karstd_no_world(const char *name, karst_problem *problem);

#endif
