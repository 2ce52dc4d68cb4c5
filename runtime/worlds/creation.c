#include "runtime/worlds/creation.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/layout/layout.h"
#include "runtime/worlds/import.h"

/* A fork begins at this point of its source's history, and an import at its last edit. */
typedef struct origin {
    uint64_t source;
    karstd_head head;
    karstd_lineage imported;
} origin;

/* Fills in the row of a fork. If it is of the head of a loaded world, that world's checkpoint is
 * brought up to date, so that the fork shares every brick and has nothing to replay. */
static karst_status build_fork(const karstd_catalog *catalog, const karstd_world_def *def,
                               karstd_world_row *row, origin *from, karst_problem *problem)
{
    karstd_world_summary source;
    if (karstd_store_world_named(catalog->db, def->source, &source, problem) != KARST_OK ||
        karst_check_world_name(def->name, problem) != KARST_OK)
        return problem->status;
    from->source = karstd_world_number(source.id);
    karstd_catalog_entry *entry = karstd_catalog_numbered(catalog, from->source);
    if (entry && (!def->has_revision || def->revision == entry->checkpoint.head.revision) &&
        karstd_checkpoint_write(&entry->checkpoint, problem) != KARST_OK &&
        problem->status != KARST_ERR_CONFLICT)
        return problem->status;
    if (karstd_store_load_world(catalog->db, catalog->assets, &source, row, problem) != KARST_OK)
        return problem->status;
    (void)snprintf(row->name, sizeof row->name, "%s", def->name);
    randombytes_buf(row->id, sizeof row->id);
    return KARST_OK;
}

/* In a shared database the source stays locked, so that its checkpoint cannot pass the fork. */
static karst_status find_origin(karstd_db *db, const karstd_world_def *def, origin *from,
                                karst_problem *problem)
{
    karstd_stored_head stored = {0};
    karstd_lineage lineage;
    if ((db->is_shared ? karstd_store_lock_head(db, from->source, true, &stored, problem)
                       : karstd_store_read_head(db, from->source, &stored, problem)) != KARST_OK ||
        karstd_lineage_read(db, from->source, &lineage, problem) != KARST_OK)
        return problem->status;
    uint64_t revision = def->has_revision ? def->revision : stored.revision;
    if (revision > stored.revision)
        return karstd_past_the_head(def->source, stored.revision, revision, problem);
    if (revision < stored.revision && lineage.first_revision > 1)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                          "the history of '%s' before revision %" PRIu64
                          " was trimmed, so it can be forked only at its latest revision",
                          def->source, lineage.first_revision);
    return karstd_store_read_head_at(db, from->source, revision, &from->head, problem);
}

static karst_status check_equal(const karstd_world_summary *existing,
                                const karstd_world_row *wanted, const origin *from,
                                karst_problem *problem)
{
    const char *other = NULL;
    if (existing->seed != wanted->terrain->seed)
        other = "seed";
    else if (memcmp(existing->terrain_id, wanted->terrain->id, KARST_HASH_SIZE) != 0)
        other = "layout";
    else if (from->source && memcmp(&existing->head, &from->head, sizeof from->head) != 0)
        other = "history";
    else if ((existing->owner != 0) != (wanted->owner != 0))
        other = "lifetime";
    if (!other)
        return KARST_OK;
    return karst_fail(
        problem, KARST_ERR_WORLD_EXISTS,
        "the world '%s' exists with another %s; delete it first, or choose another name",
        wanted->name, other);
}

static karst_status store_world(const karstd_catalog *catalog, const karstd_world_def *def,
                                karstd_world_row *row, origin *from, bool *exists,
                                karst_problem *problem)
{
    karstd_db *db = catalog->db;
    karstd_world_summary existing;
    karst_status status = KARST_OK;
    if (def->finishes_import)
        status =
            karstd_import_check(catalog, def->source, row, &from->imported, &from->head, problem);
    else if (def->source)
        status = find_origin(db, def, from, problem);
    if (status != KARST_OK)
        return status;
    *exists = karstd_store_world_named(db, row->name, &existing, problem) == KARST_OK;
    if (*exists)
        return check_equal(&existing, row, from, problem);
    uint64_t count = 0;
    uint32_t limit = catalog->health->env->settings.max_worlds;
    if (problem->status != KARST_ERR_NO_WORLD ||
        karstd_store_count_worlds(db, &count, problem) != KARST_OK)
        return problem->status;
    if (count >= limit)
        return karst_fail(problem, KARST_ERR_LIMIT,
                          "the server has its limit of %u worlds (max_worlds); delete one first",
                          limit);
    if (!def->source)
        return karstd_store_insert_world(db, row, def->preset,
                                         def->preset || def->is_recipe ? NULL : def->layout,
                                         def->layout_size, problem);
    if (!def->finishes_import &&
        karstd_tree_store_unbundle(catalog->baker->store, from->source, SIZE_MAX, &(size_t){0},
                                   problem) != KARST_OK)
        return problem->status;
    status = def->finishes_import
                 ? karstd_store_insert_imported(db, row, from->imported, &from->head, problem)
                 : karstd_store_insert_fork(db, row, from->source, &from->head, problem);
    if (status != KARST_OK)
        return status;
    return karstd_store_copy_protection(db, from->source, karstd_world_number(row->id), problem);
}

karst_status karstd_create_world(const karstd_catalog *catalog, const karstd_world_def *def,
                                 karstd_world_row *row, karst_problem *problem)
{
    uint32_t layout_kb = catalog->health->env->settings.layout_kb;
    if (!def->is_recipe && def->layout_size > (size_t)layout_kb << 10)
        return karst_fail(problem, KARST_ERR_TOO_LARGE,
                          "a layout of %zu bytes is over the limit of %u KiB (layout_kb)",
                          def->layout_size, layout_kb);
    origin from = {0};
    karst_status status = def->source ? build_fork(catalog, def, row, &from, problem)
                                      : karstd_world_build(def, catalog->assets, row, problem);
    if (!row->terrain)
        return status;
    row->owner = def->temporary ? catalog->node : 0;
    bool exists = false;
    status = karstd_db_begin(catalog->db, problem);
    if (status == KARST_OK)
        status = store_world(catalog, def, row, &from, &exists, problem);
    status = karstd_db_conclude(catalog->db, status, problem);
    if (exists || status != KARST_OK)
        karstd_world_row_free(row);
    return status;
}

karst_status karstd_create_demo(karstd_db *db, karst_problem *problem)
{
    karstd_world_def def = {.name = KARSTD_DEMO_WORLD, .seed = 1, .preset = KARST_DEFAULT_PRESET};
    karstd_world_row row = {0};
    karst_status status = karstd_world_build(&def, NULL, &row, problem);
    if (status == KARST_OK)
        status = karstd_store_insert_world(db, &row, def.preset, NULL, 0, problem);
    karstd_world_row_free(&row);
    return status;
}
