#include "runtime/store/world_store.h"

#include "base/process.h"

static karst_status load_world(const karstd_db *db, const karstd_value *row, karst_buffer *worlds,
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
    karstd_world *world = terrain ? karstd_world_new(name, row[ID].bytes, terrain) : NULL;
    if (!world || memcmp(row[TERRAIN_ID].bytes, terrain->id, KARST_HASH_SIZE) != 0 ||
        world->number != row[NUMBER].number) {
        karstd_world_release(world);
        return karst_fail(problem, KARST_ERR_STORAGE, "%s cannot give the world '%.64s': %s",
                          db->name, name, cause.message);
    }
    world->owner = row[OWNER].number;
    world->temporary = world->owner != 0;
    karstd_append(worlds, &world, sizeof(karstd_world *));
    return KARST_OK;
}

#define WORLDS "SELECT name, id, seed, recipe, terrain_id, world, owner FROM worlds"

static karst_status load_rows(karstd_db *db, const karstd_value *row, karst_buffer *worlds,
                              karst_problem *problem)
{
    karst_status status = KARST_OK;
    for (; row && status == KARST_OK; row = karstd_db_next(db))
        status = load_world(db, row, worlds, problem);
    return karstd_db_end(db, problem) == KARST_OK ? status : problem->status;
}

karst_status karstd_store_load_worlds(karstd_db *db, karst_buffer *worlds, karst_problem *problem)
{
    return load_rows(db, KARSTD_SELECT(db, WORLDS " ORDER BY name", {KARSTD_IS_END}), worlds,
                     problem);
}

karst_status karstd_store_load_world(karstd_db *db, uint64_t number, karstd_world **world,
                                     karst_problem *problem)
{
    karst_buffer found = {0};
    karst_status status = load_rows(
        db, KARSTD_SELECT(db, WORLDS " WHERE world = $1", karstd_number(number)), &found, problem);
    *world = found.size ? *(karstd_world **)(void *)found.bytes : NULL;
    karst_buffer_free(&found);
    return status;
}

/* The recipe is the truth. The preset or layout that it came from is kept for people. */
karst_status karstd_store_insert_world(karstd_db *db, const karstd_world *world,
                                       const karstd_world_def *def, karst_problem *problem)
{
    const karst_terrain *terrain = world->terrain;
    bool written = !def->preset && !def->is_recipe && !def->source;
    if (KARSTD_EXECUTE(
            db, problem, "INSERT INTO worlds VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
            karstd_text(world->name), karstd_bytes(world->id, sizeof world->id),
            karstd_number(terrain->seed), karstd_bytes(terrain->recipe, terrain->recipe_size),
            karstd_bytes(terrain->id, sizeof terrain->id), karstd_text(def->preset),
            karstd_bytes(written ? def->layout : NULL, def->layout_size),
            karstd_number(world->number), karstd_number(world->owner)) != KARST_OK)
        return problem->status;
    return KARSTD_EXECUTE(db, problem, "INSERT INTO heads VALUES ($1, 0, 0, 0)",
                          karstd_number(world->number));
}

karst_status karstd_store_copy_edits(karstd_db *db, const karstd_world *world,
                                     const karstd_world *source, uint64_t revision,
                                     karst_problem *problem)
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
        if (KARSTD_EXECUTE(db, problem, steps[i], karstd_number(world->number),
                           karstd_number(source->number), karstd_number(revision)) != KARST_OK)
            return problem->status;
    }
    return KARSTD_EXECUTE(db, problem, "UPDATE heads SET revision = $1 WHERE world = $2",
                          karstd_number(revision), karstd_number(world->number));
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
