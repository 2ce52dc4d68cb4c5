#include "runtime/worlds/lifecycle.h"

#include <stdlib.h>
#include <time.h>

#include "base/process.h"
#include "runtime/worlds/creation.h"
#include "runtime/worlds/import.h"

enum {
    TURN_NANOSECONDS = 5000000, /* No further change is taken after this long. */
    /* A world that replays in less is unloaded without a checkpoint, which would cost more. */
    WORTH_A_CHECKPOINT_NANOSECONDS = 2000000,
    CONFLICT_TRIES = 3
};

void karstd_lifecycle_init(karstd_lifecycle *lifecycle, karstd_replicator *replicator)
{
    *lifecycle = (karstd_lifecycle){replicator->catalog, replicator, {replicator->catalog}};
    karstd_link_init(&lifecycle->waiting);
    karstd_link_init(&lifecycle->put_off);
    karstd_link_init(&lifecycle->listing);
    karstd_link_init(&lifecycle->unlisted);
}

void karstd_lifecycle_free(karstd_lifecycle *lifecycle)
{
    karstd_deleter_free(&lifecycle->deleter);
    karst_buffer_free(&lifecycle->list);
}

/* The change's problem has its cause, unless `status` is KARST_OK. One that `is_put_off` stays. */
static void finish(karstd_lifecycle *lifecycle, karstd_change *change, karst_status status)
{
    if (change->is_put_off) {
        karstd_list_move_last(&lifecycle->put_off, &change->link);
        return;
    }
    change->has_waited = false;
    change->outcome.problem.status = status;
    if (status == KARST_ERR_STORAGE || status == KARST_ERR_UNAVAILABLE)
        karstd_health_fail(lifecycle->catalog->health, &change->outcome.problem);
    karstd_link_remove(&change->link);
    karstd_write_queue_finish_one(lifecycle->catalog->queue, change);
}

/* Frees a row that the change has made. The change keeps the terrain, for its next try. */
static void drop_row(karstd_change *change, karstd_world_row *row)
{
    change->lacks_terrain = row->is_unbuilt;
    if (row->shared) {
        karstd_shared_terrain *before = change->terrain;
        change->terrain = row->shared;
        row->shared = before;
    }
    karstd_world_row_free(row);
}

/* ---- Loading ---- */

/* Finds the entry of the stored world of that name, and opens it if there is none. The row may hold
 * the terrain of a world that was just created. Another node may have deleted, replaced or edited
 * the world, so the database is asked even if it is loaded. */
static karstd_catalog_entry *find_or_open(const karstd_lifecycle *lifecycle, const char *name,
                                          karstd_world_row *row, karst_problem *problem)
{
    karstd_catalog *catalog = lifecycle->catalog;
    karstd_catalog_entry *entry = karstd_catalog_named(catalog, name);
    if (entry && !entry->is_loading && catalog->db->is_shared &&
        karstd_replicator_refresh(lifecycle->replicator, entry, problem) != KARST_OK)
        return NULL;
    if ((entry = karstd_catalog_named(catalog, name)))
        return entry;
    karstd_world_summary stored;
    if (!row->terrain &&
        (karstd_store_world_named(catalog->db, name, &stored, problem) != KARST_OK ||
         karstd_store_load_world(catalog->db, catalog->assets, &stored, row, problem) != KARST_OK))
        return NULL;
    return karstd_catalog_open(catalog, row, problem);
}

static karst_status trim(karstd_lifecycle *lifecycle, karstd_catalog_entry *entry,
                         karstd_change *change, karst_problem *problem)
{
    uint64_t revision = change->def.revision;
    karstd_world *world = entry->sequencer.world;
    if (revision <= world->first_revision)
        return KARST_OK;
    if (revision > entry->checkpoint.head.revision)
        return karstd_past_the_head(world->name, entry->checkpoint.head.revision, revision,
                                    problem);
    if (revision > entry->checkpoint.revision && karstd_catalog_save(entry, change) != KARST_OK)
        return problem->status;
    if (karstd_deleter_trim(&lifecycle->deleter, world->number, revision, problem) != KARST_OK)
        return problem->status;
    world->first_revision = revision;
    return KARST_OK;
}

static karst_status protect(karstd_catalog *catalog, karstd_catalog_entry *entry,
                            const Karst__V1__Protect *change, karst_problem *problem)
{
    karstd_db *db = catalog->db;
    uint64_t world = entry->sequencer.world->number;
    karst_status status = karstd_db_begin(db, problem);
    if (status == KARST_OK && db->is_shared)
        status = karstd_store_lock_head(db, world, true, &(karstd_stored_head){0}, problem);
    if (status == KARST_OK)
        status = karstd_store_change_protection(db, world, change, problem);
    if (karstd_db_conclude(db, status, problem) != KARST_OK)
        return problem->status;
    if (karstd_catalog_read_protection(catalog, entry, problem) == KARST_OK)
        return KARST_OK;
    /* The world must not go on with boxes that are no longer the stored ones. */
    entry->is_stale = true;
    karstd_catalog_close(catalog, entry);
    return problem->status;
}

/* Finishes a change if its world is loaded, or cannot be. Otherwise the change waits. */
static void proceed(karstd_lifecycle *lifecycle, karstd_change *change, karstd_world_row *row)
{
    karst_problem *problem = &change->outcome.problem;
    karstd_catalog_entry *entry = find_or_open(lifecycle, change->def.name, row, problem);
    drop_row(change, row);
    if (!entry) {
        finish(lifecycle, change, problem->status);
    } else if (entry->is_loading) {
        karstd_list_move_last(&lifecycle->waiting, &change->link);
    } else if (entry->is_unloading) {
        finish(lifecycle, change, karstd_catalog_put_off(change));
    } else {
        karst_status status = KARST_OK;
        if (change->kind == KARSTD_TRIM)
            status = trim(lifecycle, entry, change, problem);
        else if (change->kind == KARSTD_PROTECT)
            status = protect(lifecycle->catalog, entry, change->message, problem);
        change->outcome.world = status == KARST_OK ? entry->sequencer.world : NULL;
        finish(lifecycle, change, status);
    }
}

/* Moves the changes that wait for a world to a new list. Returns true if one is still wanted. */
static bool take_waiting(karstd_lifecycle *lifecycle, const char *name, karstd_link *taken)
{
    bool is_wanted = false;
    karstd_link_init(taken);
    KARSTD_EACH (karstd_change, each, &lifecycle->waiting, link) {
        if (strcmp(each->def.name, name) != 0)
            continue;
        karstd_list_move_last(taken, &each->link);
        is_wanted |= !each->is_abandoned;
    }
    return is_wanted;
}

/* The worlds that are loading take turns. One that nobody waits for is given up, and goes on from
 * its checkpoint when it is next asked for. */
static void load_some(karstd_lifecycle *lifecycle)
{
    karstd_catalog *catalog = lifecycle->catalog;
    karstd_catalog_entry *entry = KARSTD_OWNER(catalog->loading.next, karstd_catalog_entry, link);
    karstd_link changes;
    karst_problem problem;
    karst_status status = take_waiting(lifecycle, entry->name, &changes)
                              ? karstd_catalog_load_some(catalog, entry, &problem)
                              : karst_fail(&problem, KARST_ERR_CANCELLED, "nobody waits for it");
    if (status != KARST_OK)
        karstd_catalog_close(catalog, entry);
    KARSTD_EACH (karstd_change, each, &changes, link) {
        if (status == KARST_OK || status == KARST_ERR_CONFLICT || status == KARST_ERR_NO_WORLD ||
            status == KARST_ERR_DIVERGED) {
            proceed(lifecycle, each, &(karstd_world_row){0});
            continue;
        }
        /* A fork that cannot be replayed is of no use. In a shared database another node may be
         * using it already. */
        if (each->outcome.created && status == KARST_ERR_STORAGE && !catalog->db->is_shared)
            karstd_deleter_retry_later(&lifecycle->deleter, each->number);
        each->outcome.problem = problem;
        finish(lifecycle, each, status);
    }
}

static void unload(karstd_catalog *catalog, karstd_catalog_entry *entry, karstd_change *change)
{
    entry->is_unloading = true;
    if ((entry->checkpoint.replay_nanoseconds >= WORTH_A_CHECKPOINT_NANOSECONDS ||
         entry->checkpoint.has_bundles) &&
        !karstd_health_is_down(catalog->health) && karstd_catalog_save(entry, change) != KARST_OK &&
        !change->is_put_off)
        karstd_health_fail(catalog->health, &change->outcome.problem);
    if (!change->is_put_off)
        karstd_catalog_close(catalog, entry);
}

/* ---- Listing ---- */

static int by_name(const void *a, const void *b)
{
    return strcmp(((const karstd_world_summary *)a)->name, ((const karstd_world_summary *)b)->name);
}

/* One change takes the list to the loop, and carries all the others that share it. */
static void list_some(karstd_lifecycle *lifecycle)
{
    if (karstd_link_alone(&lifecycle->listing))
        karstd_list_move(&lifecycle->unlisted, &lifecycle->listing);
    if (karstd_link_alone(&lifecycle->listing))
        return;
    karstd_change *first = KARSTD_OWNER(lifecycle->listing.next, karstd_change, link);
    karst_buffer *list = &lifecycle->list;
    bool is_complete = false;
    karst_status status = karstd_store_list_some_worlds(lifecycle->catalog->db, list, &is_complete,
                                                        &first->outcome.problem);
    if (status == KARST_OK && !is_complete)
        return;
    /* PostgreSQL's order of names depends on its locale. */
    if (status == KARST_OK)
        qsort(list->bytes, list->size / sizeof(karstd_world_summary), sizeof(karstd_world_summary),
              by_name);
    first->outcome.list = *list;
    *list = (karst_buffer){0};
    karstd_link_remove(&first->link);
    karstd_list_move(&lifecycle->listing, &first->sharers);
    finish(lifecycle, first, status);
}

/* ---- Changes ---- */

/* Once the world is stored, what is left of the change is to load it. */
static void create(karstd_lifecycle *lifecycle, karstd_change *change)
{
    karstd_world_row row = {0};
    karst_status status = KARST_ERR_CONFLICT;
    /* A conflict says that another node has just taken the name, which the next try finds. */
    for (int i = 0; i < CONFLICT_TRIES && status == KARST_ERR_CONFLICT; i++)
        status = karstd_create_world(lifecycle->catalog, change, &row);
    if (status != KARST_OK) {
        drop_row(change, &row);
        finish(lifecycle, change, status);
        return;
    }
    if (change->outcome.old_edits) {
        change->def.name = change->outcome.old_edits->draft_name;
        change->def.temporary = true;
    }
    change->kind = KARSTD_LOAD;
    change->outcome.created = row.terrain != NULL;
    change->number = karstd_world_number(row.id);
    karstd_catalog_count(lifecycle->catalog, &(uint64_t){0}, &(karst_problem){0});
    proceed(lifecycle, change, &row);
}

static karst_status delete_world(karstd_lifecycle *lifecycle, karstd_change *change,
                                 karst_problem *problem)
{
    karstd_catalog *catalog = lifecycle->catalog;
    karstd_world_summary stored;
    if (karstd_health_is_down(catalog->health))
        return karstd_database_down(problem);
    if (change->number)
        return karstd_deleter_delete(&lifecycle->deleter, &change->number, 1, problem);
    if (karstd_store_world_named(catalog->db, change->def.name, &stored, problem) != KARST_OK)
        return problem->status;
    change->def.temporary = stored.owner != 0;
    return karstd_deleter_delete(&lifecycle->deleter, &(uint64_t){karstd_world_number(stored.id)},
                                 1, problem);
}

static void begin(karstd_lifecycle *lifecycle, karstd_change *change)
{
    karstd_catalog *catalog = lifecycle->catalog;
    karst_problem *problem = &change->outcome.problem;
    if (change->kind == KARSTD_UNLOAD) {
        if (change->world->entry)
            unload(catalog, change->world->entry, change);
        finish(lifecycle, change, KARST_OK);
    } else if (change->kind == KARSTD_DELETE) {
        karst_status status = delete_world(lifecycle, change, problem);
        if (change->number && (status == KARST_ERR_STORAGE || status == KARST_ERR_UNAVAILABLE))
            karstd_deleter_retry_later(&lifecycle->deleter, change->number);
        finish(lifecycle, change, status);
    } else if (karstd_health_is_down(catalog->health)) {
        finish(lifecycle, change, karstd_database_down(problem));
    } else if (change->kind == KARSTD_CREATE) {
        create(lifecycle, change);
    } else if (change->kind == KARSTD_IMPORT) {
        finish(lifecycle, change, karstd_import_add(catalog, change->message, problem));
    } else if (change->kind == KARSTD_PUT_CHUNKS) {
        uint64_t expires = (uint64_t)time(NULL) + catalog->health->env->settings.asset_keep_seconds;
        finish(lifecycle, change,
               karstd_store_put_chunks(catalog->db, change->message, expires, problem));
    } else if (change->kind == KARSTD_READ_EDITS) {
        finish(lifecycle, change,
               karstd_store_read_records(catalog->db, change->number, change->first_revision,
                                         change->def.revision, &change->outcome.records, problem));
    } else if (change->kind == KARSTD_LIST) {
        karstd_list_append(&lifecycle->unlisted, &change->link);
    } else {
        proceed(lifecycle, change, &(karstd_world_row){0});
    }
}

/* Begins again the changes that were put off, unless their checkpoints are still coming. */
static void resume(karstd_lifecycle *lifecycle, uint64_t deadline)
{
    karstd_link untried;
    karstd_list_move(&lifecycle->put_off, &untried);
    KARSTD_EACH (karstd_change, each, &untried, link) {
        karstd_catalog_entry *entry = karstd_catalog_numbered(lifecycle->catalog, each->awaited);
        each->has_waited = entry && entry->checkpoint.is_awaited;
        if (uv_hrtime() >= deadline ||
            (each->has_waited && karstd_checkpoint_is_coming(&entry->checkpoint)))
            continue;
        if (entry)
            entry->checkpoint.is_awaited = false;
        karstd_link_remove(&each->link);
        each->is_put_off = false;
        each->awaited = 0;
        begin(lifecycle, each);
    }
    /* Those that had no turn go first the next time. */
    while (!karstd_link_alone(&untried)) {
        karstd_link *last = untried.previous;
        karstd_link_remove(last);
        karstd_list_prepend(&lifecycle->put_off, last);
    }
}

uint64_t karstd_lifecycle_due(const karstd_lifecycle *lifecycle)
{
    bool is_idle =
        karstd_link_alone(&lifecycle->catalog->loading) && karstd_link_alone(&lifecycle->put_off) &&
        karstd_link_alone(&lifecycle->listing) && karstd_link_alone(&lifecycle->unlisted);
    return is_idle ? lifecycle->deleter.due_at : 0;
}

void karstd_lifecycle_run(karstd_lifecycle *lifecycle)
{
    karstd_catalog *catalog = lifecycle->catalog;
    karstd_write_queue *queue = catalog->queue;
    resume(lifecycle, uv_hrtime() + TURN_NANOSECONDS);
    uint64_t now = uv_hrtime(), deadline = now + TURN_NANOSECONDS;
    for (karstd_change *change;
         now < deadline && (change = karstd_write_queue_take_world_change(queue));) {
        begin(lifecycle, change);
        now = karstd_time_stage(&catalog->health->env->metrics, KARSTD_STAGE_WORLD_CHANGE, now);
    }
    for (deadline = now + TURN_NANOSECONDS; !karstd_link_alone(&catalog->loading) && now < deadline;
         now = uv_hrtime())
        load_some(lifecycle);
    list_some(lifecycle);
    karstd_deleter_run(&lifecycle->deleter);
}

void karstd_lifecycle_cancel(karstd_lifecycle *lifecycle)
{
    karstd_link *lists[] = {&lifecycle->waiting, &lifecycle->put_off, &lifecycle->listing,
                            &lifecycle->unlisted};
    for (size_t i = 0; i < sizeof lists / sizeof(karstd_link *); i++) {
        KARSTD_EACH (karstd_change, each, lists[i], link) {
            each->is_put_off = false;
            finish(lifecycle, each, KARST_ERR_CANCELLED);
        }
    }
}

/* ---- Opening ---- */

/* A temporary world of this node has lost its connection. Those of other nodes have not. */
static bool is_left_over(const karstd_catalog *catalog, const karstd_world_summary *world)
{
    return world->owner != 0 && (!catalog->db->is_shared || world->owner == catalog->node);
}

/* Nothing is deleted until every row has proved sound, so a refused database stays as it was. */
static karst_status review_worlds(karstd_lifecycle *lifecycle, char *example,
                                  karst_problem *problem)
{
    karstd_db *db = lifecycle->catalog->db;
    karst_buffer list = {0}, left_over = {0};
    karst_status status = karstd_store_list_worlds(db, &list, problem);
    const karstd_world_summary *worlds = (const void *)list.bytes;
    for (size_t i = 0; i < list.size / sizeof *worlds; i++) {
        if (is_left_over(lifecycle->catalog, &worlds[i]))
            karstd_append(&left_over, &(uint64_t){karstd_world_number(worlds[i].id)},
                          sizeof(uint64_t));
        else if (!example[0] || strcmp(worlds[i].name, KARSTD_DEMO_WORLD) == 0)
            memcpy(example, worlds[i].name, sizeof worlds[i].name);
    }
    if (status == KARST_OK && db->driver->accept)
        status = db->driver->accept(db, problem);
    if (status == KARST_OK && left_over.size > 0)
        status = karstd_deleter_delete(&lifecycle->deleter, (void *)left_over.bytes,
                                       left_over.size / sizeof(uint64_t), problem);
    karst_buffer_free(&list);
    karst_buffer_free(&left_over);
    return status;
}

/* The demo world is added in the transaction that made the tables, so a database gets it once. */
karst_status karstd_lifecycle_open(karstd_lifecycle *lifecycle, const karstd_worlds_def *def,
                                   char example[KARST_WORLD_NAME_MAX + 1], karst_problem *problem)
{
    karstd_db *db = lifecycle->catalog->db;
    if (def->folder && !db->is_shared)
        lifecycle->deleter.folder =
            memcpy(karstd_alloc(strlen(def->folder) + 1), def->folder, strlen(def->folder));
    bool is_new = false;
    karst_status status = db->driver->claim(db, &is_new, problem);
    if (status == KARST_OK && is_new)
        status = karstd_db_conclude(db, def->adds_demo ? karstd_create_demo(db, problem) : KARST_OK,
                                    problem);
    if (status == KARST_OK)
        status = review_worlds(lifecycle, example, problem);
    return status == KARST_OK ? karstd_catalog_count(lifecycle->catalog, &(uint64_t){0}, problem)
                              : status;
}
