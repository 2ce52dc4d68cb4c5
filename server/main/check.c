#include "server/main/check.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/process.h"
#include "runtime/store/asset_store.h"
#include "runtime/store/edit_store.h"
#include "runtime/store/lineage.h"
#include "runtime/store/protection.h"
#include "runtime/store/sqlite.h"
#include "runtime/store/tree_store.h"
#include "runtime/store/world_store.h"

enum {
    PAGE_EDITS = 256
};

static bool extends_chain(const karstd_record *record, karstd_head *head)
{
    karst_edit_record *opened = karstd_must(karstd_record_open(record));
    karstd_chain_extend(head->chain, opened->id, opened->actor, opened->strokes2,
                        opened->stroke_count, opened->undo, opened->detach);
    free(opened);
    head->revision++;
    head->digest = record->head.digest;
    return memcmp(head->chain, record->head.chain, sizeof head->chain) == 0;
}

/* Moves `head` on to the revision `last`. */
static karst_status check_log(karstd_db *db, uint64_t world, uint64_t last, karstd_head *head,
                              karst_problem *problem)
{
    karst_status status = KARST_OK;
    while (status == KARST_OK && head->revision < last) {
        karstd_records page = {0};
        uint64_t end = last - head->revision < PAGE_EDITS ? last : head->revision + PAGE_EDITS;
        status = karstd_store_read_records(db, world, head->revision + 1, end, &page, problem);
        for (size_t i = 0; status == KARST_OK && i < karstd_records_count(&page); i++) {
            if (!extends_chain(karstd_records_at(&page, i), head))
                status = karstd_damaged(db, problem, "an edit does not follow the one before");
        }
        karstd_records_free(&page);
    }
    return status;
}

/* Reading a tree node checks it against its sum. */
static karst_status check_tree(karstd_tree_store *store, karstd_edit_cache *cache,
                               karstd_edit_node_id id, karst_problem *problem)
{
    karstd_edit_node *node = karstd_tree_store_read(store, cache, &id, problem);
    if (!node)
        return problem->status;
    const karstd_child *children = (const void *)node->content;
    size_t count = id.place.level > 0 ? node->size / sizeof *children : 0;
    karst_status status = KARST_OK;
    for (size_t i = 0; i < count && status == KARST_OK; i++)
        status = check_tree(
            store, cache,
            (karstd_edit_node_id){id.world, children[i].sum,
                                  karstd_place_below(id.place, (uint32_t)children[i].slot)},
            problem);
    karstd_edit_cache_discard(cache, &node, 1);
    return status;
}

static karst_status load_asset(karstd_db *db, karstd_asset *asset, karst_problem *problem)
{
    karst_assembly assembly = {asset->content};
    size_t size = 0;
    karst_status status = karstd_store_asset_size(db, asset->content.hash, &size, problem);
    while (status == KARST_OK && !karst_assembly_is_whole(&assembly))
        status = karstd_store_read_chunk(db, size, &assembly, problem);
    if (status == KARST_OK)
        status = karstd_asset_cache_reserve(asset->cache, size, problem);
    if (status == KARST_OK)
        karstd_asset_fill(asset, &assembly.asset);
    karst_assembly_free(&assembly);
    return status;
}

/* `*last` holds the last costly terrain, so that its forks need not read or build it again. */
static karst_status check_terrain(karstd_db *db, karstd_asset_cache *assets,
                                  const karstd_world_summary *listed, karstd_shared_terrain **last,
                                  karst_problem *problem)
{
    karstd_world_row row = {0};
    karst_status status = karstd_store_load_world(db, assets, listed, &row, problem);
    if (row.is_unbuilt) {
        karstd_shared_terrain_release(*last);
        *last = row.shared;
        row.shared = NULL;
        status = KARST_OK;
        for (karstd_asset *asset;
             status == KARST_OK && (asset = karstd_asset_set_lacking((*last)->assets));)
            status = load_asset(db, asset, problem);
        if (status == KARST_OK) {
            karstd_shared_terrain_build(*last);
            status = karstd_store_load_world(db, assets, listed, &row, problem);
        }
    }
    karstd_world_row_free(&row);
    return status;
}

/* A trimmed history starts from the chain that its first edit has. */
static karst_status check_world(karstd_tree_store *store, karstd_edit_cache *cache,
                                const karstd_world_summary *listed, karstd_head *head,
                                karst_problem *problem)
{
    uint64_t world = karstd_world_number(listed->id);
    karstd_stored_head stored = {0};
    karstd_lineage lineage;
    karstd_protection *protection = NULL;
    if (!store->db->has_format_1 &&
        karstd_store_read_protection(store->db, world, &protection, problem) != KARST_OK)
        return problem->status;
    karstd_protection_hold(&protection, NULL);
    if (karstd_lineage_read(store->db, world, &lineage, problem) != KARST_OK ||
        (lineage.first_revision > 1 &&
         karstd_store_read_head_at(store->db, world, lineage.first_revision, head, problem) !=
             KARST_OK) ||
        karstd_store_read_head(store->db, world, &stored, problem) != KARST_OK ||
        check_log(store->db, world, stored.checkpoint, head, problem) != KARST_OK)
        return problem->status;
    if (head->digest != stored.digest)
        return karstd_damaged(store->db, problem, "a checkpoint disagrees with the log");
    if (check_log(store->db, world, stored.revision, head, problem) != KARST_OK)
        return problem->status;
    if (!store->db->has_format_1 && memcmp(head, &listed->head, sizeof *head) != 0)
        return karstd_damaged(store->db, problem, "a head disagrees with the log");
    karstd_edit_node_id root = {world, stored.digest, {KARSTD_ROOT_LEVEL}};
    return root.sum ? check_tree(store, cache, root, problem) : KARST_OK;
}

static karst_status check_worlds(karstd_tree_store *store, const karst_buffer *list,
                                 karst_problem *problem)
{
    karstd_metrics metrics = {0};
    karstd_edit_cache cache;
    karstd_edit_cache_init(&cache, 0, &metrics);
    karstd_asset_cache assets;
    karstd_asset_cache_init(&assets, SIZE_MAX, &metrics);
    karstd_shared_terrain *last = NULL;
    const karstd_world_summary *worlds = (const void *)list->bytes;
    size_t count = list->size / sizeof *worlds, faults = 0;
    for (size_t i = 0; i < count; i++) {
        karstd_head head = {0};
        bool is_sound = check_terrain(store->db, &assets, &worlds[i], &last, problem) == KARST_OK &&
                        check_world(store, &cache, &worlds[i], &head, problem) == KARST_OK;
        if (is_sound)
            printf("%s: sound at revision %" PRIu64 ", digest %016" PRIx64 "\n", worlds[i].name,
                   head.revision, head.digest);
        else
            printf("%s: %s\n", worlds[i].name, problem->message);
        faults += !is_sound;
    }
    karstd_shared_terrain_release(last);
    karstd_asset_cache_free(&assets);
    karstd_edit_cache_free(&cache);
    return faults == 0 ? KARST_OK
                       : karst_fail(problem, KARST_ERR_STORAGE, "%zu of %zu worlds are damaged",
                                    faults, count);
}

karst_status karstd_check(const karstd_config *config, const char *file, karst_problem *problem)
{
    karstd_database *database = karstd_config_database(config);
    karstd_tree_store store = {file ? karstd_sqlite_reader(file, config->data)
                                    : database->connect(database, false),
                               config->runtime.isa};
    karst_buffer worlds = {0};
    store.db->is_patient = true;
    karst_status status =
        file || database->is_shared ? KARST_OK : karstd_sqlite_check_witness(store.db, problem);
    if (status == KARST_OK)
        status = karstd_db_begin_snapshot(store.db, problem);
    if (status == KARST_OK)
        status = store.db->driver->inspect(store.db, problem);
    if (status == KARST_OK)
        status = karstd_store_list_worlds(store.db, &worlds, problem);
    if (status == KARST_OK)
        status = check_worlds(&store, &worlds, problem);
    karst_buffer_free(&worlds);
    karstd_tree_store_free(&store);
    database->close(database);
    return status;
}
