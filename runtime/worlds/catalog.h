/* The catalog lists the worlds that the writer's thread has open. It loads, creates, forks and
 * deletes them. */
#ifndef KARST_RUNTIME_WORLDS_CATALOG_H
#define KARST_RUNTIME_WORLDS_CATALOG_H

#include "runtime/worlds/checkpoint.h"
#include "runtime/worlds/sequencer.h"

typedef struct karstd_catalog_entry {
    karstd_link link;
    karstd_sequencer sequencer;
    karstd_checkpoint checkpoint;
    bool is_stale;    /* It cannot follow a shared database, and is to be loaded anew. */
    bool is_unwanted; /* It is a temporary world that could not be deleted yet. */
} karstd_catalog_entry;

/* The owner sets the fields up to `context`, and starts `entries` as an empty list. */
typedef struct karstd_catalog {
    const karstd_settings *settings;
    karstd_db *db;
    karstd_baker *baker;
    karstd_checkpointer *checkpointer;
    uint64_t node; /* This node's temporary worlds are marked with this number. */
    /* A long replay calls this between its steps, so that other worlds' edits go on. It returns
     * false to have the replay cancelled. */
    bool (*give_way)(void *context);
    void *context;

    karstd_link entries;
    size_t count;
} karstd_catalog;

/* Opens every stored world, and appends each as a karstd_world pointer for the caller to release,
 * after a failure too. Temporary worlds that this node left behind are deleted. */
karst_status karstd_catalog_load(karstd_catalog *catalog, karst_buffer *worlds,
                                 karst_problem *problem);

/* Closes every entry. */
void karstd_catalog_free(karstd_catalog *catalog);

/* Both return NULL if there is no such world. */
karstd_catalog_entry *karstd_catalog_named(const karstd_catalog *catalog, const char *name);
karstd_catalog_entry *karstd_catalog_numbered(const karstd_catalog *catalog, uint64_t number);

/* Opens a stored world at its last revision, and takes over the row's terrain. The caller has the
 * world's one reference, which must outlast its entry. Returns NULL on failure. */
karstd_world *karstd_catalog_open(karstd_catalog *catalog, karstd_world_row *row,
                                  karst_problem *problem);
void karstd_catalog_close(karstd_catalog *catalog, karstd_catalog_entry *entry);

/* Moves a world's pending edits, which are on disk, on to its next checkpoint. The caller takes
 * over their records. */
karstd_records karstd_catalog_accept(karstd_catalog_entry *entry);

/* Stores and opens a new world or a fork, which becomes `*created`. If an equal world exists, that
 * is no error, so that it is safe to retry; `*created` is then NULL. */
karst_status karstd_catalog_create(karstd_catalog *catalog, const karstd_world_def *def,
                                   karstd_world **created, karst_problem *problem);

/* Deletes a world from the database, and closes its entry. */
karst_status karstd_catalog_delete(karstd_catalog *catalog, karstd_catalog_entry *entry,
                                   karst_problem *problem);

/* Adds the world KARSTD_DEMO_WORLD within the caller's transaction. */
karst_status karstd_catalog_add_demo(karstd_db *db, karst_problem *problem);

#endif
