/* The catalog lists the worlds that the writer's thread has loaded, or is loading. Any other world
 * is only its rows in the database. */
#ifndef KARST_RUNTIME_WORLDS_CATALOG_H
#define KARST_RUNTIME_WORLDS_CATALOG_H

#include "runtime/worlds/checkpoint.h"
#include "runtime/worlds/sequencer.h"
#include "runtime/worlds/write_queue.h"

typedef struct karstd_catalog_entry {
    karstd_link link;
    karstd_entry by_number, by_name;
    char name[KARST_WORLD_NAME_MAX + 1];
    karstd_sequencer sequencer;
    karstd_checkpoint checkpoint;
    bool is_loading; /* The loop gets the world only once it has reached `loads_to`. */
    uint64_t loads_to;
    bool is_deleted;   /* It was deleted while it was loading. */
    bool is_unloading; /* It is closed as soon as its checkpoint is written. */
    bool is_behind;    /* It has yet to replay some edits of other nodes. */
    bool is_stale;     /* It cannot follow a shared database, and is to be loaded anew. */
} karstd_catalog_entry;

/* The owner sets the fields up to `assets`, and then calls karstd_catalog_init. */
typedef struct karstd_catalog {
    karstd_db *db;
    karstd_baker *baker;
    karstd_checkpointer *checkpointer;
    karstd_health *health;
    uint64_t node; /* This node's temporary worlds are marked with this number. */
    karstd_write_queue *queue;
    karstd_asset_cache *assets;

    karstd_link loaded, loading;
    karstd_table by_number, by_name;
    /* Stored edits are replayed with this baker, which can pause within a long one. Only one world
     * is paused at a time, so that there is only one such draft in memory. */
    karstd_baker replayer;
    uint64_t pause_at; /* It is by uv_hrtime. */
    karstd_catalog_entry *paused;
    uint32_t paused_on; /* The edit was read on this connection of the database's. */
} karstd_catalog;

void karstd_catalog_init(karstd_catalog *catalog);

/* Frees every entry, and tells no one. */
void karstd_catalog_free(karstd_catalog *catalog);

/* Both return NULL if no such world is loaded or loading. */
karstd_catalog_entry *karstd_catalog_named(const karstd_catalog *catalog, const char *name);
karstd_catalog_entry *karstd_catalog_numbered(const karstd_catalog *catalog, uint64_t number);

/* Counts the stored worlds, for the caller and for the metrics. */
karst_status karstd_catalog_count(const karstd_catalog *catalog, uint64_t *count,
                                  karst_problem *problem);

/* Starts to load a stored world from its checkpoint, and takes over the row's terrain. No entry may
 * have its name. Returns NULL on failure. */
karstd_catalog_entry *karstd_catalog_open(karstd_catalog *catalog, karstd_world_row *row,
                                          karst_problem *problem);

/* Replays for a few milliseconds, and hands the world to the loop if it is then loaded.
 * KARST_ERR_CONFLICT says that another node has got further, so that it is best to start again, and
 * KARST_ERR_DIVERGED that it has also trimmed the edits between. */
karst_status karstd_catalog_load_some(karstd_catalog *catalog, karstd_catalog_entry *entry,
                                      karst_problem *problem);

/* Reads a world's protection anew, for the writer and for the loop. */
karst_status karstd_catalog_read_protection(const karstd_catalog *catalog,
                                            karstd_catalog_entry *entry, karst_problem *problem);

/* Replays some of the stored edits up to `last`, with nothing pending. If it `may_pause` it takes a
 * few milliseconds, and may finish none. The caller takes over their records, after a failure too.
 * Unless the caller then comes back, it must give the replay up. */
karst_status karstd_catalog_replay(karstd_catalog *catalog, karstd_catalog_entry *entry,
                                   uint64_t last, bool may_pause, karstd_records *replayed,
                                   karst_problem *problem);
void karstd_catalog_give_up_replay(karstd_catalog *catalog, const karstd_catalog_entry *entry);

/* Brings a world's checkpoint up to date for a change. That takes slices, so at first it fails, and
 * the change `is_put_off`. A later checkpoint of another node's serves as well. */
karst_status karstd_catalog_save(karstd_catalog_entry *entry, karstd_change *change);

/* Sets `is_put_off`, and fails the change for now. */
karst_status karstd_catalog_put_off(karstd_change *change);

/* Frees an entry. If the loop has the world, it is told to let go of it. */
void karstd_catalog_close(karstd_catalog *catalog, karstd_catalog_entry *entry);

/* Moves a world's pending edits, which are on disk, on to its next checkpoint. The caller takes
 * over their records. */
karstd_records karstd_catalog_accept(karstd_catalog_entry *entry);

#endif
