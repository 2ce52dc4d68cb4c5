#include "runtime/store/world_store.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/process.h"

uint64_t karstd_world_number(const uint8_t id[KARSTD_WORLD_ID_SIZE])
{
    return karst_load64(id) >> 16;
}

static karst_status load_world(const karstd_db *db, const karstd_value *row, karst_buffer *rows,
                               karst_problem *problem)
{
    enum {
        NAME,
        ID,
        SEED,
        RECIPE,
        TERRAIN_ID,
        NUMBER,
        OWNER
    };
    const char *name = row[NAME].kind == KARSTD_IS_TEXT ? row[NAME].bytes : "";
    karst_problem cause = {.message = "its row is damaged; restore a backup"};
    karst_terrain *terrain = NULL;
    if (karst_check_world_name(name, problem) == KARST_OK && row[RECIPE].bytes &&
        row[ID].size == KARSTD_WORLD_ID_SIZE && row[TERRAIN_ID].size == KARST_HASH_SIZE)
        terrain = karst_terrain_new(row[SEED].number, row[RECIPE].bytes, row[RECIPE].size, &cause);
    if (!terrain || memcmp(row[TERRAIN_ID].bytes, terrain->id, KARST_HASH_SIZE) != 0 ||
        karstd_world_number(row[ID].bytes) != row[NUMBER].number) {
        free(terrain);
        return karst_fail(problem, KARST_ERR_STORAGE, "%s cannot give the world '%.64s': %s",
                          db->name, name, cause.message);
    }
    karstd_world_row loaded = {.terrain = terrain, .owner = row[OWNER].number};
    memcpy(loaded.name, name, strlen(name) + 1);
    memcpy(loaded.id, row[ID].bytes, sizeof loaded.id);
    karstd_append(rows, &loaded, sizeof loaded);
    return KARST_OK;
}

#define WORLDS "SELECT name, id, seed, recipe, terrain_id, world, owner FROM worlds"

static karst_status load_rows(karstd_db *db, const karstd_value *row, karst_buffer *rows,
                              karst_problem *problem)
{
    karst_status status = KARST_OK;
    for (; row && status == KARST_OK; row = karstd_db_next(db))
        status = load_world(db, row, rows, problem);
    return karstd_db_end(db, problem) == KARST_OK ? status : problem->status;
}

karst_status karstd_store_load_worlds(karstd_db *db, karst_buffer *rows, karst_problem *problem)
{
    return load_rows(db, KARSTD_SELECT(db, WORLDS " ORDER BY name", {KARSTD_IS_END}), rows,
                     problem);
}

karst_status karstd_store_load_world(karstd_db *db, uint64_t number, karst_buffer *rows,
                                     karst_problem *problem)
{
    return load_rows(db, KARSTD_SELECT(db, WORLDS " WHERE world = $1", karstd_number(number)), rows,
                     problem);
}

void karstd_world_rows_free(karst_buffer *rows)
{
    const karstd_world_row *all = (const void *)rows->bytes;
    for (size_t i = 0; i < rows->size / sizeof *all; i++)
        free(all[i].terrain);
    karst_buffer_free(rows);
}

karst_status karstd_store_insert_world(karstd_db *db, const karstd_world_row *row,
                                       const char *preset, const void *layout, size_t layout_size,
                                       karst_problem *problem)
{
    const karst_terrain *terrain = row->terrain;
    karstd_value number = karstd_number(karstd_world_number(row->id));
    if (KARSTD_EXECUTE(
            db, problem, "INSERT INTO worlds VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
            karstd_text(row->name), karstd_bytes(row->id, sizeof row->id),
            karstd_number(terrain->seed), karstd_bytes(terrain->recipe, terrain->recipe_size),
            karstd_bytes(terrain->id, sizeof terrain->id), karstd_text(preset),
            karstd_bytes(layout, layout_size), number, karstd_number(row->owner)) != KARST_OK)
        return problem->status;
    return KARSTD_EXECUTE(db, problem, "INSERT INTO heads VALUES ($1, 0, 0, 0)", number);
}

karst_status karstd_store_copy_edits(karstd_db *db, uint64_t world, uint64_t source,
                                     uint64_t revision, karst_problem *problem)
{
    static const char *const steps[] = {
        "INSERT INTO edits SELECT $1, revision, id, record FROM edits WHERE world = $2 AND "
        "revision <= $3",
        "INSERT INTO parts SELECT $1, place, content FROM parts JOIN heads USING (world) WHERE "
        "world = $2 AND checkpoint <= $3",
        "WITH new AS (SELECT $1 AS world, checkpoint, digest FROM heads WHERE world = $2 AND "
        "checkpoint <= $3) "
        "UPDATE heads SET checkpoint = new.checkpoint, digest = new.digest FROM new WHERE "
        "heads.world = new.world"};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        if (KARSTD_EXECUTE(db, problem, steps[i], karstd_number(world), karstd_number(source),
                           karstd_number(revision)) != KARST_OK)
            return problem->status;
    }
    return KARSTD_EXECUTE(db, problem, "UPDATE heads SET revision = $1 WHERE world = $2",
                          karstd_number(revision), karstd_number(world));
}

karst_status karstd_store_delete_world(karstd_db *db, uint64_t world, karst_problem *problem)
{
    static const char *const steps[] = {
        "DELETE FROM worlds WHERE world = $1", "DELETE FROM heads WHERE world = $1",
        "DELETE FROM edits WHERE world = $1", "DELETE FROM parts WHERE world = $1"};
    karst_status status = karstd_db_begin(db, problem);
    for (size_t i = 0; i < sizeof steps / sizeof *steps && status == KARST_OK; i++)
        status = KARSTD_EXECUTE(db, problem, steps[i], karstd_number(world));
    db->is_patient = true;
    status = karstd_db_conclude(db, status, problem);
    db->is_patient = false;
    return status;
}

/* ---- For the nodes of a cluster ---- */

#define OLD_PARTS_LIFE "interval '1 minute'"
#define NODE_GRACE "interval '5 minutes'"

karst_status karstd_store_list_heads(karstd_db *db, karst_buffer *heads, karst_problem *problem)
{
    for (const karstd_value *row = KARSTD_SELECT(
             db, "SELECT world, revision FROM worlds LEFT JOIN heads USING (world) ORDER BY world",
             {KARSTD_IS_END});
         row; row = karstd_db_next(db))
        karstd_append(heads, &(karstd_notification){row[0].number, row[1].number},
                      sizeof(karstd_notification));
    return karstd_db_end(db, problem);
}

/* After an outage every node has been silent. So only the silence since a node's own last word
 * counts, and a node that has been gone itself grants all others their time anew. */
static const char *const STEPS[] = {
    "UPDATE nodes SET seen = now() WHERE NOT EXISTS"
    " (SELECT FROM nodes WHERE node = $1 AND seen > now() - interval '1 minute')",
    "INSERT INTO nodes VALUES ($1, now()) ON CONFLICT (node) DO UPDATE SET seen = now()",
    "DELETE FROM nodes WHERE node <> $1 AND seen < now() - " NODE_GRACE};

karst_status karstd_store_tidy(karstd_db *db, uint64_t node, karst_problem *problem)
{
    for (size_t i = 0; i < sizeof STEPS / sizeof *STEPS; i++) {
        if (KARSTD_RUN(db, problem, STEPS[i], karstd_number(node)) != KARST_OK)
            return problem->status;
    }
    if (KARSTD_RUN(db, problem,
                   "DELETE FROM old_parts WHERE ctid = ANY (ARRAY (SELECT ctid FROM old_parts WHERE"
                   " replaced < now() - " OLD_PARTS_LIFE " LIMIT 100000 FOR UPDATE SKIP LOCKED))",
                   {KARSTD_IS_END}) != KARST_OK)
        return problem->status;
    const karstd_value *row = KARSTD_SELECT(
        db, "SELECT world FROM worlds WHERE owner <> 0 AND owner NOT IN (SELECT node FROM nodes)",
        {KARSTD_IS_END});
    uint64_t orphan = row ? row->number : 0;
    if (karstd_db_end(db, problem) != KARST_OK)
        return problem->status;
    return orphan ? karstd_store_delete_world(db, orphan, problem) : KARST_OK;
}
