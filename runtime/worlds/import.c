#include "runtime/worlds/import.h"

#include <inttypes.h>

#include "base/process.h"
#include "proto/messages.h"
#include "runtime/worlds/brick_pages.h"
#include "runtime/worlds/patch.h"

enum {
    HISTORY_MAX = 64 /* A part has at most this many edits. */
};

/* This leaves room for further edits below what JSON and SQL can count. */
#define REVISION_MAX (UINT64_C(1) << 52)

/* Reads the lineage of a temporary world's import. With `may_begin` it adds one if there is none.
 * The temporary world must be unedited, since its lineage then lets no sweep reach the import. */
static karst_status lock_import(karstd_db *db, const char *name, bool may_begin,
                                karstd_lineage *import, karst_problem *problem)
{
    karstd_world_summary world;
    karstd_stored_head stored = {0};
    karstd_lineage own = {0};
    *import = (karstd_lineage){0};
    if (karstd_store_world_named(db, name, &world, problem) != KARST_OK ||
        karstd_store_lock_world(db, karstd_world_number(world.id), &stored, &own, problem) !=
            KARST_OK ||
        (own.parent && karstd_lineage_lock(db, own.parent, import, problem) != KARST_OK))
        return problem->status;
    if (!world.owner || stored.revision > 0 || (own.parent && import->deleted != KARSTD_UNFINISHED))
        return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                          "an import needs a new temporary world without edits, which '%s' is not",
                          name);
    if (own.parent)
        return KARST_OK;
    if (!may_begin)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "nothing was imported for '%s'", name);
    uint8_t id[KARSTD_WORLD_ID_SIZE];
    randombytes_buf(id, sizeof id);
    *import = karstd_lineage_new(karstd_world_number(id));
    import->deleted = KARSTD_UNFINISHED;
    import->forks = 1;
    own.parent = import->world;
    if (karstd_lineage_write(db, import, problem) != KARST_OK)
        return problem->status;
    return karstd_lineage_write(db, &own, problem);
}

/* ---- Bricks ---- */

static karst_status put_brick(karstd_delta *delta, karstd_cursor *cursor,
                              const Karst__V1__Brick *brick, karst_problem *problem)
{
    karstd_tree_store *store = cursor->store;
    karst_brick_key key;
    uint64_t sum = 0;
    if (karstd_brick_key_read(brick, &key, problem) != KARST_OK ||
        karstd_tree_store_unpack(store, key, brick->data.data, brick->data.len, &sum, problem) !=
            KARST_OK)
        return problem->status;
    if (sum == 0 || sum != brick->sum)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                          "the brick at %d,%d,%d of LOD %d is malformed, or has another sum", key.x,
                          key.y, key.z, key.lod);
    /* Putting it may read other rows into the store's buffers, so it first moves to the cache. */
    karstd_edit_node_id id = {cursor->world, sum, karstd_place_of_brick(key)};
    karstd_edit_node *node = karstd_edit_cache_add(cursor->cache, &id, store->work.bytes,
                                                   store->work.size, &store->listing);
    if (!node)
        return karstd_no_memory("an edit brick", problem);
    karstd_listing listing = karstd_edit_node_listing(node);
    karstd_delta_put(delta, cursor, key, karstd_edit_node_brick(node),
                     listing.size ? &listing : NULL);
    karstd_edit_cache_release(cursor->cache, &node, 1);
    return cursor->status;
}

static karst_status add_bricks(const karstd_baker *baker, uint64_t import,
                               const Karst__V1__AddToImport *part, karst_problem *problem)
{
    karstd_tree_store *store = baker->store;
    uint64_t digest = 0;
    if (karstd_tree_store_read_digest(store, import, &digest, problem) != KARST_OK)
        return problem->status;
    karstd_delta delta;
    karstd_cursor cursor;
    karstd_delta_init(&delta, baker->cache);
    karstd_cursor_open(&cursor, baker->cache, store, import, digest, problem);
    karst_status status = KARST_OK;
    for (size_t i = 0; i < part->n_bricks && status == KARST_OK; i++)
        status = put_brick(&delta, &cursor, part->bricks[i], problem);
    if (status == KARST_OK)
        karstd_delta_finish(&delta, &cursor);
    if (karstd_cursor_close(&cursor) != KARST_OK)
        status = cursor.status;
    /* The rows count as written before any checkpoint, and no fork shares them yet. */
    store->checkpoint = store->shared_checkpoint = 0;
    KARSTD_EACH (karstd_replacement, each, &delta.replacements, link) {
        if (status == KARST_OK)
            status = karstd_tree_store_write(store, baker->scratch, import, each->place,
                                             each->after, problem);
    }
    karstd_delta_free(&delta);
    return status;
}

/* ---- History ---- */

/* The first edit's chain is taken on trust, since the edits before it are gone. */
static karst_status follow(const Karst__V1__EditRecord *message, const karst_edit_request *edit,
                           karstd_head *head, karst_problem *problem)
{
    if (message->revision < 2 || message->revision > REVISION_MAX ||
        message->chain.len != sizeof head->chain)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "its revision or its chain is malformed");
    karstd_chain_add_edit(head->chain, edit);
    if (head->revision && (message->revision != head->revision + 1 ||
                           memcmp(message->chain.data, head->chain, sizeof head->chain) != 0))
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "it does not follow the edit before");
    *head = (karstd_head){message->revision, message->digest};
    memcpy(head->chain, message->chain.data, sizeof head->chain);
    return KARST_OK;
}

static karst_status read_outcome(const Karst__V1__EditRecord *message, const karst_plan *plan,
                                 karst_outcome *outcome, karst_problem *problem)
{
    outcome->has_changed = message->changed != NULL;
    outcome->changed = karst_region_of_message(message->changed);
    for (size_t i = 0; i < message->n_yields; i++) {
        const Karst__V1__Yield *yield = message->yields[i];
        if (!karst_plan_material(plan, yield->material))
            return karst_fail(problem, KARST_ERR_BAD_REQUEST, "it yields an unknown material");
        outcome->removed[yield->material] = yield->removed;
        outcome->added[yield->material] = yield->added;
    }
    return KARST_OK;
}

/* The names of their kinds follow the props in their buffer. */
static karst_status read_props(Karst__V1__Prop *const *messages, size_t count, karst_buffer *props,
                               karst_problem *problem)
{
    if (count > KARST_REMOVED_PROPS_MAX)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "it lists too many props");
    void *room = karst_buffer_reserve(props, count * KARST_PROP_ROOM + 1);
    if (!room)
        return karstd_no_memory("its props", problem);
    karst_props_of_messages(messages, count, room);
    props->size = count * sizeof(karst_prop);
    return KARST_OK;
}

/* Moves `head` on, and returns a record that is made anew of what was checked, or NULL. */
static karstd_record *read_record(const Karst__V1__EditRecord *message, const karst_plan *plan,
                                  karstd_head *head, karst_problem *problem)
{
    karst_edit_request edit = {.time_ms = message->time_ms, .detach = message->detach};
    karst_outcome outcome = {0};
    karstd_removed_props props = {.unlisted = message->unlisted_props};
    karst_problem cause;
    karstd_record *record = NULL;
    Karst__V1__Patch *patch = NULL;
    if (karst_edit_add_strokes(message->strokes, message->n_strokes,
                               karst_rules_of_stored(message->rules), &edit, &cause) == KARST_OK &&
        karst_edit_add_undo(message->undo, &message->patch, &edit, &cause) == KARST_OK &&
        (patch = karstd_patch_unpack((karst_bytes){edit.patch.bytes, edit.patch.size}, &cause)) &&
        karst_edit_label("id", message->id, edit.id, &cause) == KARST_OK &&
        karst_edit_label("actor", message->actor, edit.actor, &cause) == KARST_OK &&
        karst_edit_check(&edit, plan, UINT64_MAX, &(uint64_t){0}, &cause) == KARST_OK &&
        read_outcome(message, plan, &outcome, &cause) == KARST_OK &&
        read_props(message->removed_props, message->n_removed_props, &props.listed, &cause) ==
            KARST_OK &&
        read_props(message->restored_props, message->n_restored_props, &props.restored, &cause) ==
            KARST_OK &&
        follow(message, &edit, head, &cause) == KARST_OK &&
        !(record = karstd_record_new(&edit, head, &outcome, &(karst_buffer){0}, &props, patch)))
        karstd_no_memory("its record", &cause);
    karst_message_free(patch);
    karst_edit_free(&edit);
    karst_buffer_free(&props.listed);
    karst_buffer_free(&props.restored);
    if (!record)
        karst_fail(problem, cause.status, "edit %" PRIu64 ": %s", message->revision, cause.message);
    return record;
}

static karst_status add_record(karstd_db *db, uint64_t import, const karstd_record *record,
                               karst_problem *problem)
{
    karstd_record *earlier = NULL;
    if (record->id[0] &&
        karstd_store_find_record(db, import, record->id, &earlier, problem) != KARST_OK)
        return problem->status;
    if (!earlier)
        return karstd_store_insert_record(db, import, record, problem);
    karstd_record_release(earlier);
    return karst_fail(problem, KARST_ERR_BAD_REQUEST, "edit %" PRIu64 ": an earlier one has its id",
                      record->head.revision);
}

static karst_status add_history(karstd_db *db, karstd_lineage *import, const karst_plan *plan,
                                const Karst__V1__AddToImport *part, karst_problem *problem)
{
    karstd_head head;
    if (karstd_store_read_last_record(db, import->world, &head, problem) != KARST_OK)
        return problem->status;
    if (head.revision == 0)
        import->first_revision = part->history[0]->revision;
    karst_status status = KARST_OK;
    for (size_t i = 0; i < part->n_history && status == KARST_OK; i++) {
        karstd_record *record = read_record(part->history[i], plan, &head, problem);
        status = record ? add_record(db, import->world, record, problem) : problem->status;
        karstd_record_release(record);
    }
    return status == KARST_OK ? karstd_lineage_write(db, import, problem) : status;
}

/* ---- Parts, and the end ---- */

static karst_status add_part(const karstd_catalog *catalog, const karst_plan *plan,
                             const Karst__V1__AddToImport *part, karst_problem *problem)
{
    karstd_lineage import;
    if (karstd_db_check_room(catalog->db, problem) != KARST_OK ||
        lock_import(catalog->db, part->temporary, true, &import, problem) != KARST_OK ||
        (part->n_bricks > 0 && add_bricks(catalog->baker, import.world, part, problem) != KARST_OK))
        return problem->status;
    return part->n_history > 0 ? add_history(catalog->db, &import, plan, part, problem) : KARST_OK;
}

karst_status karstd_import_add(const karstd_catalog *catalog, const Karst__V1__AddToImport *part,
                               karst_problem *problem)
{
    if (part->n_bricks > KARSTD_PAGE_BRICKS || part->n_history > HISTORY_MAX)
        return karst_fail(problem, KARST_ERR_TOO_LARGE,
                          "a part of an import has at most %d bricks and %d edits",
                          KARSTD_PAGE_BRICKS, HISTORY_MAX);
    const karstd_catalog_entry *entry = karstd_catalog_named(catalog, part->temporary);
    if (!entry)
        return karstd_no_world(part->temporary, problem);
    karst_status status = karstd_db_begin(catalog->db, problem);
    if (status == KARST_OK)
        status = add_part(catalog, entry->sequencer.world->terrain->plan, part, problem);
    return karstd_db_conclude(catalog->db, status, problem);
}

karst_status karstd_import_check(const karstd_catalog *catalog, const char *temporary,
                                 karstd_world_row *row, karstd_lineage *lineage, karstd_head *head,
                                 karst_problem *problem)
{
    uint64_t digest = 0;
    if (lock_import(catalog->db, temporary, false, lineage, problem) != KARST_OK ||
        karstd_store_read_last_record(catalog->db, lineage->world, head, problem) != KARST_OK ||
        karstd_tree_store_read_digest(catalog->baker->store, lineage->world, &digest, problem) !=
            KARST_OK)
        return problem->status;
    if (head->revision == 0)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "an import needs its world's last edit");
    if (digest != head->digest)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                          "the bricks do not add up to the digest of revision %" PRIu64,
                          head->revision);
    karstd_world_set_number(row->id, lineage->world);
    return KARST_OK;
}
