#include "runtime/worlds/catalog.h"

#include <stdlib.h>

#include "base/process.h"
#include "runtime/store/lineage.h"

enum {
    PAUSE_NANOSECONDS = 10000000 /* A replay pauses within an edit after this long. */
};

static int32_t is_past(void *deadline)
{
    return uv_hrtime() >= *(const uint64_t *)deadline;
}

void karstd_catalog_init(karstd_catalog *catalog)
{
    const karstd_baker *baker = catalog->baker;
    catalog->replayer = (karstd_baker){baker->cache, baker->store, baker->scratch,
                                       .progress = {is_past, &catalog->pause_at}};
    karstd_delta_init(&catalog->replayer.draft, baker->cache);
    karstd_link_init(&catalog->loaded);
    karstd_link_init(&catalog->loading);
    karstd_table_init(&catalog->by_number, sizeof(uint64_t));
    karstd_table_init(&catalog->by_name, KARST_WORLD_NAME_MAX + 1);
}

karstd_catalog_entry *karstd_catalog_named(const karstd_catalog *catalog, const char *name)
{
    char key[KARST_WORLD_NAME_MAX + 1] = "";
    if (strlen(name) >= sizeof key)
        return NULL;
    memcpy(key, name, strlen(name) + 1);
    karstd_entry *found = karstd_table_find(&catalog->by_name, key);
    return found ? KARSTD_OWNER(found, karstd_catalog_entry, by_name) : NULL;
}

karstd_catalog_entry *karstd_catalog_numbered(const karstd_catalog *catalog, uint64_t number)
{
    karstd_entry *found = karstd_table_find(&catalog->by_number, &number);
    return found ? KARSTD_OWNER(found, karstd_catalog_entry, by_number) : NULL;
}

karst_status karstd_catalog_count(const karstd_catalog *catalog, uint64_t *count,
                                  karst_problem *problem)
{
    if (karstd_store_count_worlds(catalog->db, count, problem) != KARST_OK)
        return problem->status;
    karstd_gauge(&catalog->health->env->metrics, KARSTD_WORLDS, (size_t)*count);
    return KARST_OK;
}

karstd_records karstd_catalog_accept(karstd_catalog_entry *entry)
{
    karstd_accepted accepted = karstd_sequencer_accept(&entry->sequencer);
    karstd_checkpoint_add(&entry->checkpoint, accepted.delta, &entry->sequencer.head,
                          accepted.bake_nanoseconds);
    return accepted.records;
}

karst_status karstd_catalog_read_protection(const karstd_catalog *catalog,
                                            karstd_catalog_entry *entry, karst_problem *problem)
{
    karstd_sequencer *sequencer = &entry->sequencer;
    if (karstd_store_read_protection(catalog->db, sequencer->world->number, &sequencer->protection,
                                     problem) != KARST_OK)
        return problem->status;
    karstd_change *change = karstd_alloc(sizeof *change);
    change->kind = KARSTD_PROTECTED;
    change->world = sequencer->world;
    karstd_protection_hold(&change->protection, sequencer->protection);
    karstd_write_queue_finish_one(catalog->queue, change);
    return KARST_OK;
}

karst_status karstd_catalog_put_off(karstd_change *change)
{
    change->is_put_off = true;
    return karst_fail(&change->outcome.problem, KARST_ERR_CANCELLED, "it waits for a checkpoint");
}

/* After the wait there is something left only if checkpoints fail, or other nodes edit. */
karst_status karstd_catalog_save(karstd_catalog_entry *entry, karstd_change *change)
{
    if (!change->has_waited && karstd_checkpoint_ask(&entry->checkpoint)) {
        change->awaited = entry->checkpoint.world;
        return karstd_catalog_put_off(change);
    }
    karst_status status = karstd_checkpoint_write(&entry->checkpoint, &change->outcome.problem);
    return status == KARST_ERR_CONFLICT ? KARST_OK : status;
}

/* ---- Replaying ---- */

void karstd_catalog_give_up_replay(karstd_catalog *catalog, const karstd_catalog_entry *entry)
{
    if (catalog->paused != entry)
        return;
    karstd_baker_drop(&catalog->replayer);
    catalog->paused = NULL;
}

karst_status karstd_catalog_replay(karstd_catalog *catalog, karstd_catalog_entry *entry,
                                   uint64_t last, bool may_pause, karstd_records *replayed,
                                   karst_problem *problem)
{
    karstd_sequencer *sequencer = &entry->sequencer;
    *replayed = (karstd_records){0};
    if (catalog->paused_on != catalog->db->connections) /* The log may be another one by now. */
        karstd_catalog_give_up_replay(catalog, catalog->paused);
    bool has_replayer = !catalog->paused || catalog->paused == entry;
    if (may_pause && !has_replayer)
        return KARST_OK;
    catalog->pause_at = may_pause ? uv_hrtime() + PAUSE_NANOSECONDS : UINT64_MAX;
    catalog->paused_on = catalog->db->connections;
    sequencer->baker = has_replayer ? &catalog->replayer : catalog->baker;
    karst_status status = karstd_sequencer_replay(sequencer, last, problem);
    if (has_replayer)
        catalog->paused = karstd_baker_is_paused(&catalog->replayer) ? entry : NULL;
    if (karstd_records_count(&sequencer->pending) > 0)
        *replayed = karstd_catalog_accept(entry);
    sequencer->baker = catalog->baker;
    return status;
}

/* ---- Closing ---- */

static void free_entry(karstd_catalog *catalog, karstd_catalog_entry *entry)
{
    karstd_world *world = entry->sequencer.world;
    world->entry = NULL;
    karstd_catalog_give_up_replay(catalog, entry);
    karstd_sequencer_free(&entry->sequencer);
    karstd_checkpoint_free(&entry->checkpoint);
    karstd_link_remove(&entry->link);
    karstd_table_remove(&catalog->by_number, &entry->by_number);
    karstd_table_remove(&catalog->by_name, &entry->by_name);
    if (entry->is_loading)
        karstd_world_release(world);
    free(entry);
}

/* The node follows a world's edits for just as long as the loop has it. */
static void tell_loop(const karstd_catalog *catalog, karstd_change_kind kind, karstd_world *world)
{
    karstd_database *database = catalog->health->database;
    if (database->is_shared)
        database->follow(database, world->number, kind == KARSTD_OPENED);
    karstd_change *change = karstd_alloc(sizeof *change);
    change->kind = kind;
    change->world = world;
    karstd_write_queue_finish_one(catalog->queue, change);
}

void karstd_catalog_close(karstd_catalog *catalog, karstd_catalog_entry *entry)
{
    karstd_world *handed_over = entry->is_loading ? NULL : entry->sequencer.world;
    entry->sequencer.world->was_stale = entry->is_stale;
    karstd_count(&catalog->health->env->metrics, KARSTD_WORLD_RELOADS, entry->is_stale);
    free_entry(catalog, entry);
    if (handed_over)
        tell_loop(catalog, KARSTD_CLOSED, handed_over);
}

void karstd_catalog_free(karstd_catalog *catalog)
{
    for (karstd_link *link;
         (link = karstd_list_pop(&catalog->loaded)) || (link = karstd_list_pop(&catalog->loading));)
        free_entry(catalog, KARSTD_OWNER(link, karstd_catalog_entry, link));
    karstd_baker_free(&catalog->replayer);
    karstd_table_free(&catalog->by_number);
    karstd_table_free(&catalog->by_name);
}

/* ---- Loading ---- */

karstd_catalog_entry *karstd_catalog_open(karstd_catalog *catalog, karstd_world_row *row,
                                          karst_problem *problem)
{
    karstd_world *world = karstd_world_new(row);
    karstd_catalog_entry *entry = karstd_alloc(sizeof *entry);
    karstd_lineage lineage;
    if (karstd_lineage_read(catalog->db, world->number, &lineage, problem) != KARST_OK ||
        karstd_store_read_protection(catalog->db, world->number, &world->protection, problem) !=
            KARST_OK ||
        karstd_checkpoint_open(&entry->checkpoint, catalog->checkpointer, world->number,
                               &entry->loads_to, problem) != KARST_OK) {
        free(entry);
        karstd_world_release(world);
        return NULL;
    }
    karstd_sequencer_init(&entry->sequencer, catalog->baker, world, &entry->checkpoint.head);
    karstd_protection_hold(&entry->sequencer.protection, world->protection);
    world->versions.cache = catalog->baker->cache;
    world->first_revision = lineage.first_revision;
    world->entry = entry;
    entry->is_loading = true;
    memcpy(entry->name, world->name, strlen(world->name) + 1);
    karstd_list_append(&catalog->loading, &entry->link);
    karstd_table_add(&catalog->by_number, &entry->by_number, &entry->checkpoint.world);
    karstd_table_add(&catalog->by_name, &entry->by_name, entry->name);
    return entry;
}

static karst_status replay_some(karstd_catalog *catalog, karstd_catalog_entry *entry,
                                karst_problem *problem)
{
    karstd_sequencer *sequencer = &entry->sequencer;
    karstd_stored_head stored = {0};
    if (catalog->db->is_shared &&
        karstd_store_read_head(catalog->db, entry->checkpoint.world, &stored, problem) != KARST_OK)
        return problem->status;
    if (stored.checkpoint > sequencer->head.revision)
        return karst_fail(problem, KARST_ERR_CONFLICT, "the world has changed meanwhile");
    karstd_records replayed;
    karst_status status =
        karstd_catalog_replay(catalog, entry, entry->loads_to, true, &replayed, problem);
    karstd_records_free(&replayed);
    return status;
}

/* The log has little beyond the checkpoint, except in a fork of an early revision. */
karst_status karstd_catalog_load_some(karstd_catalog *catalog, karstd_catalog_entry *entry,
                                      karst_problem *problem)
{
    karstd_world *world = entry->sequencer.world;
    if (entry->is_deleted)
        return karstd_world_gone(world, problem);
    if (entry->sequencer.head.revision < entry->loads_to &&
        replay_some(catalog, entry, problem) != KARST_OK)
        return problem->status;
    world->head = entry->sequencer.head;
    karstd_versions_publish(&world->versions, karstd_version_of(&world->head));
    entry->is_loading = world->head.revision < entry->loads_to;
    karstd_list_move_last(entry->is_loading ? &catalog->loading : &catalog->loaded, &entry->link);
    if (!entry->is_loading)
        tell_loop(catalog, KARSTD_OPENED, world);
    return KARST_OK;
}
