#include "runtime/worlds/catalog.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/process.h"
#include "runtime/layout/layout.h"

karstd_catalog_entry *karstd_catalog_named(const karstd_catalog *catalog, const char *name)
{
    for (karstd_link *link = catalog->entries.next; link != &catalog->entries; link = link->next) {
        karstd_catalog_entry *entry = KARSTD_OWNER(link, karstd_catalog_entry, link);
        if (strcmp(entry->sequencer.world->name, name) == 0)
            return entry;
    }
    return NULL;
}

karstd_catalog_entry *karstd_catalog_numbered(const karstd_catalog *catalog, uint64_t number)
{
    for (karstd_link *link = catalog->entries.next; link != &catalog->entries; link = link->next) {
        karstd_catalog_entry *entry = KARSTD_OWNER(link, karstd_catalog_entry, link);
        if (entry->checkpoint.world == number)
            return entry;
    }
    return NULL;
}

karstd_records karstd_catalog_accept(karstd_catalog_entry *entry)
{
    karstd_accepted accepted = karstd_sequencer_accept(&entry->sequencer);
    karstd_checkpoint_add(&entry->checkpoint, accepted.delta, &entry->sequencer.head,
                          accepted.bake_nanoseconds);
    return accepted.records;
}

/* ---- Opening and closing ---- */

void karstd_catalog_close(karstd_catalog *catalog, karstd_catalog_entry *entry)
{
    entry->sequencer.world->entry = NULL;
    karstd_sequencer_free(&entry->sequencer);
    karstd_checkpoint_free(&entry->checkpoint);
    karstd_link_remove(&entry->link);
    catalog->count--;
    free(entry);
}

void karstd_catalog_free(karstd_catalog *catalog)
{
    for (karstd_link *link; (link = karstd_list_pop(&catalog->entries));)
        karstd_catalog_close(catalog, KARSTD_OWNER(link, karstd_catalog_entry, link));
}

/* Bakes what the log has beyond the checkpoint. That is little, except in a fork of an early
 * revision. The loop does not have this world yet. */
static karst_status catch_up(const karstd_catalog *catalog, karstd_catalog_entry *entry,
                             uint64_t last, karst_problem *problem)
{
    karstd_sequencer *sequencer = &entry->sequencer;
    karstd_world *world = sequencer->world;
    for (;;) {
        world->head = sequencer->head;
        karstd_versions_publish(&world->versions, karstd_version_of(&world->head));
        if (world->head.revision >= last)
            return KARST_OK;
        if (!catalog->give_way(catalog->context))
            return karst_fail(problem, KARST_ERR_CANCELLED, "the server is shutting down");
        if (karstd_sequencer_replay(sequencer, last, problem) != KARST_OK)
            return problem->status;
        karstd_records baked = karstd_catalog_accept(entry);
        karstd_records_free(&baked);
    }
}

karstd_world *karstd_catalog_open(karstd_catalog *catalog, karstd_world_row *row,
                                  karst_problem *problem)
{
    karstd_world *world = karstd_world_new(row);
    karstd_catalog_entry *entry = karstd_alloc(sizeof *entry);
    uint64_t last = 0;
    if (karstd_checkpoint_open(&entry->checkpoint, catalog->checkpointer, world->number, &last,
                               problem) != KARST_OK) {
        free(entry);
        karstd_world_release(world);
        return NULL;
    }
    karstd_sequencer_init(&entry->sequencer, catalog->baker, world, &entry->checkpoint.head);
    world->versions.cache = catalog->baker->cache;
    world->entry = entry;
    karstd_list_append(&catalog->entries, &entry->link);
    catalog->count++;
    if (catch_up(catalog, entry, last, problem) == KARST_OK)
        return world;
    karstd_catalog_close(catalog, entry);
    karstd_world_release(world);
    return NULL;
}

/* ---- Creating and deleting ---- */

/* Fills in the row of a fork. `*head` becomes the revision that its history will end with. */
static karst_status build_fork(const karstd_catalog *catalog, const karstd_world_def *def,
                               karstd_world_row *row, karstd_head *head, karst_problem *problem)
{
    const karstd_catalog_entry *entry = karstd_catalog_named(catalog, def->source);
    if (!entry)
        return karstd_no_world(def->source, problem);
    const karstd_world *source = entry->sequencer.world;
    *head = entry->sequencer.head;
    if (def->has_revision && def->revision > head->revision)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                          "the world '%s' is at revision %" PRIu64 ", and has no revision %" PRIu64,
                          def->source, head->revision, def->revision);
    if (def->has_revision && karstd_store_read_head_at(catalog->db, source->number, def->revision,
                                                       head, problem) != KARST_OK)
        return problem->status;
    karstd_world_def copy = {.name = def->name,
                             .seed = source->terrain->seed,
                             .is_recipe = true,
                             .layout = source->terrain->recipe,
                             .layout_size = source->terrain->recipe_size};
    return karstd_world_build(&copy, row, problem);
}

/* `fork` is the head that a fork would have, or NULL for a world that is no fork. */
static karst_status check_equal(const karstd_sequencer *existing, const karstd_world_row *wanted,
                                const karstd_head *fork, karst_problem *problem)
{
    const karst_terrain *terrain = existing->world->terrain;
    const char *other = NULL;
    if (terrain->seed != wanted->terrain->seed)
        other = "seed";
    else if (memcmp(terrain->id, wanted->terrain->id, KARST_HASH_SIZE) != 0)
        other = "layout";
    else if (fork && memcmp(&existing->head, fork, sizeof *fork) != 0)
        other = "history";
    else if (existing->world->temporary != (wanted->owner != 0))
        other = "lifetime";
    if (!other)
        return KARST_OK;
    return karst_fail(
        problem, KARST_ERR_WORLD_EXISTS,
        "the world '%s' exists with another %s; delete it first, or choose another name",
        wanted->name, other);
}

static karst_status store_world(const karstd_catalog *catalog, const karstd_world_row *row,
                                const karstd_world_def *def, uint64_t revision,
                                karst_problem *problem)
{
    karstd_db *db = catalog->db;
    if (catalog->count >= catalog->settings->max_worlds)
        return karst_fail(problem, KARST_ERR_LIMIT,
                          "the server has its limit of %u worlds (max_worlds); delete one first",
                          catalog->settings->max_worlds);
    bool is_written = !def->preset && !def->is_recipe && !def->source;
    karst_status status = karstd_db_begin_snapshot(db, problem);
    db->is_patient = revision > 0;
    if (status == KARST_OK)
        status = karstd_store_insert_world(db, row, def->preset, is_written ? def->layout : NULL,
                                           def->layout_size, problem);
    if (status == KARST_OK && revision > 0)
        status = karstd_store_copy_edits(
            db, karstd_world_number(row->id),
            karstd_catalog_named(catalog, def->source)->checkpoint.world, revision, problem);
    status = karstd_db_conclude(db, status, problem);
    db->is_patient = false;
    return status;
}

karst_status karstd_catalog_create(karstd_catalog *catalog, const karstd_world_def *def,
                                   karstd_world **created, karst_problem *problem)
{
    *created = NULL;
    uint32_t layout_kb = catalog->settings->layout_kb;
    if (!def->is_recipe && def->layout_size > (size_t)layout_kb << 10)
        return karst_fail(problem, KARST_ERR_TOO_LARGE,
                          "a layout of %zu bytes is over the limit of %u KiB (layout_kb)",
                          def->layout_size, layout_kb);
    karstd_world_row row = {0};
    karstd_head head = {0};
    karst_status status = def->source ? build_fork(catalog, def, &row, &head, problem)
                                      : karstd_world_build(def, &row, problem);
    if (!row.terrain)
        return status;
    row.owner = def->temporary ? catalog->node : 0;
    const karstd_catalog_entry *existing = karstd_catalog_named(catalog, row.name);
    status = existing ? check_equal(&existing->sequencer, &row, def->source ? &head : NULL, problem)
                      : store_world(catalog, &row, def, head.revision, problem);
    if (existing || status != KARST_OK) {
        free(row.terrain);
        return status;
    }
    if ((*created = karstd_catalog_open(catalog, &row, problem)))
        return KARST_OK;
    /* In a shared database another node may be using the world already. */
    if (!catalog->db->is_shared)
        karstd_store_delete_world(catalog->db, karstd_world_number(row.id), &(karst_problem){0});
    return problem->status;
}

karst_status karstd_catalog_delete(karstd_catalog *catalog, karstd_catalog_entry *entry,
                                   karst_problem *problem)
{
    karst_status status = karstd_store_delete_world(catalog->db, entry->checkpoint.world, problem);
    if (status == KARST_OK)
        karstd_catalog_close(catalog, entry);
    return status;
}

/* ---- Loading ---- */

karst_status karstd_catalog_add_demo(karstd_db *db, karst_problem *problem)
{
    karstd_world_def def = {.name = KARSTD_DEMO_WORLD, .seed = 1, .preset = KARST_DEFAULT_PRESET};
    karstd_world_row row = {0};
    karst_status status = karstd_world_build(&def, &row, problem);
    if (status == KARST_OK)
        status = karstd_store_insert_world(db, &row, def.preset, NULL, 0, problem);
    free(row.terrain);
    return status;
}

/* A temporary world of this node has lost its connection. Those of other nodes have not. */
static bool is_left_over(const karstd_catalog *catalog, const karstd_world_row *row)
{
    return row->owner != 0 && (!catalog->db->is_shared || row->owner == catalog->node);
}

/* A world that another node deletes meanwhile is no fault. */
static karst_status load_one(karstd_catalog *catalog, karstd_world_row *row, karst_buffer *worlds,
                             karst_problem *problem)
{
    karst_problem cause;
    karstd_stored_head head;
    karstd_world *world = karstd_catalog_open(catalog, row, &cause);
    if (world)
        karstd_append(worlds, &world, sizeof(karstd_world *));
    else if (karstd_store_read_head(catalog->db, karstd_world_number(row->id), &head, problem) !=
             KARST_ERR_NO_WORLD)
        return karst_fail(problem, cause.status, "the world '%s' cannot be read: %s", row->name,
                          cause.message);
    return KARST_OK;
}

/* Nothing is deleted until every world has proved sound, so a refused database stays as it was. */
karst_status karstd_catalog_load(karstd_catalog *catalog, karst_buffer *worlds,
                                 karst_problem *problem)
{
    karstd_db *db = catalog->db;
    karst_buffer list = {0};
    karst_status status = karstd_store_load_worlds(db, &list, problem);
    karstd_world_row *rows = (void *)list.bytes;
    size_t count = list.size / sizeof *rows;
    for (size_t i = 0; i < count && status == KARST_OK; i++) {
        if (!is_left_over(catalog, &rows[i]))
            status = load_one(catalog, &rows[i], worlds, problem);
    }
    if (status == KARST_OK && db->driver->accept)
        status = db->driver->accept(db, problem);
    for (size_t i = 0; i < count && status == KARST_OK; i++) {
        if (is_left_over(catalog, &rows[i]))
            status = karstd_store_delete_world(db, karstd_world_number(rows[i].id), problem);
    }
    karstd_world_rows_free(&list);
    return status;
}
