#include "server/storage/world_store.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "server/base/process.h"
#include "server/storage/folder.h"
#include "server/storage/sql.h"

enum {
    APPLICATION_ID = 0x4b525357, /* "KRSW" */
    FORMAT_VERSION = 1,
    BUSY_MILLISECONDS = 2000 /* For an operator's sqlite3 to let go. */
};

/* The recipe is the truth. The preset or layout that it came from is kept for people. */
#define SCHEMA                                                                 \
    "BEGIN IMMEDIATE;"                                                         \
    "PRAGMA application_id = %d;"                                              \
    "PRAGMA user_version = %d;"                                                \
    "CREATE TABLE worlds("                                                     \
    "name TEXT NOT NULL PRIMARY KEY, id BLOB NOT NULL, seed INTEGER NOT NULL," \
    "recipe BLOB NOT NULL, terrain_id BLOB NOT NULL, preset TEXT, layout BLOB);"

struct karstd_world_store {
    karstd_path path;
    sqlite3 *db;
    karst_buffer found; /* Of karstd_world pointers. */
};

/* Clients may read this, so it does not give the path. */
static karst_status failure(const karstd_world_store *store, karst_problem *problem)
{
    return karst_fail(problem, KARST_ERR_STORAGE, "worlds.db: %s", sqlite3_errmsg(store->db));
}

/* Prepares a statement whose first parameter is a world's name. NULL on failure. */
static sqlite3_stmt *about_world(const karstd_world_store *store, const char *sql, const char *name)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL) == SQLITE_OK)
        sqlite3_bind_text(statement, 1, name, -1, SQLITE_STATIC);
    return statement;
}

/* Runs and frees a statement that gives no row. */
static karst_status conclude(const karstd_world_store *store, sqlite3_stmt *statement,
                             karst_problem *problem)
{
    bool done = statement && sqlite3_step(statement) == SQLITE_DONE;
    karst_status status = done ? KARST_OK : failure(store, problem);
    sqlite3_finalize(statement);
    return status;
}

static bool column_is(sqlite3_stmt *row, int column, const void *bytes, int size)
{
    const void *stored = sqlite3_column_blob(row, column);
    return sqlite3_column_bytes(row, column) == size && memcmp(stored, bytes, (size_t)size) == 0;
}

/* ---- Changes ---- */

static karst_status insert(const karstd_world_store *store, const karstd_world *world,
                           const karstd_world_def *def, karst_problem *problem)
{
    const karst_terrain *terrain = world->terrain;
    sqlite3_stmt *row =
        about_world(store, "INSERT INTO worlds VALUES (?, ?, ?, ?, ?, ?, ?)", world->name);
    if (row) {
        sqlite3_bind_blob(row, 2, world->id, sizeof world->id, SQLITE_STATIC);
        sqlite3_bind_int64(row, 3, (int64_t)terrain->seed);
        sqlite3_bind_blob64(row, 4, terrain->recipe, terrain->recipe_size, SQLITE_STATIC);
        sqlite3_bind_blob(row, 5, terrain->id, sizeof terrain->id, SQLITE_STATIC);
        if (def->preset)
            sqlite3_bind_text(row, 6, def->preset, -1, SQLITE_STATIC);
        else
            sqlite3_bind_blob64(row, 7, def->layout, def->layout_size, SQLITE_STATIC);
    }
    return conclude(store, row, problem);
}

/* Fails if another world has the name. */
static karst_status find_twin(const karstd_world_store *store, const karstd_world *world,
                              bool *found, karst_problem *problem)
{
    sqlite3_stmt *row =
        about_world(store, "SELECT terrain_id, seed FROM worlds WHERE name = ?", world->name);
    int result = row ? sqlite3_step(row) : SQLITE_ERROR;
    karst_status status = KARST_OK;
    *found = result == SQLITE_ROW;
    if (!*found && result != SQLITE_DONE)
        status = failure(store, problem);
    else if (*found && !column_is(row, 0, world->terrain->id, KARST_HASH_SIZE))
        status = karst_fail(
            problem, KARST_ERR_WORLD_EXISTS,
            "the world '%s' exists with another %s; delete it first, or choose another name",
            world->name,
            (uint64_t)sqlite3_column_int64(row, 1) == world->terrain->seed ? "layout" : "seed");
    sqlite3_finalize(row);
    return status;
}

static karst_status check_room(const karstd_world_store *store, uint32_t max_worlds,
                               karst_problem *problem)
{
    int64_t count = 0;
    if (karstd_sql_integer(store->db, "SELECT count(*) FROM worlds", &count) != SQLITE_OK)
        return failure(store, problem);
    if (count < max_worlds)
        return KARST_OK;
    return karst_fail(problem, KARST_ERR_LIMIT,
                      "the server has its limit of %u worlds (max_worlds); delete one first",
                      max_worlds);
}

karst_status karstd_world_store_create(karstd_world_store *store, const karstd_world_def *def,
                                       uint32_t max_worlds, karstd_world **world,
                                       karst_problem *problem)
{
    *world = NULL;
    karstd_world *built = karstd_world_build(def, problem);
    if (!built)
        return problem->status;
    bool exists = false;
    karst_status status = find_twin(store, built, &exists, problem);
    if (status == KARST_OK && !exists)
        status = check_room(store, max_worlds, problem);
    if (status == KARST_OK && !exists)
        status = insert(store, built, def, problem);
    if (status == KARST_OK && !exists)
        *world = built;
    else
        karstd_world_release(built);
    return status;
}

karst_status karstd_world_store_delete(karstd_world_store *store, const char *name,
                                       karst_problem *problem)
{
    karst_status status =
        conclude(store, about_world(store, "DELETE FROM worlds WHERE name = ?", name), problem);
    if (status == KARST_OK && sqlite3_changes(store->db) == 0)
        return karstd_no_world(name, problem);
    return status;
}

/* ---- Opening ---- */

/* One transaction, so that a store has its first world once and once only. */
static karst_status initialize(karstd_world_store *store, const karstd_world_def *first,
                               karst_problem *problem)
{
    char schema[sizeof SCHEMA + 32];
    sqlite3_snprintf(sizeof schema, schema, SCHEMA, APPLICATION_ID, FORMAT_VERSION);
    if (karstd_sql_run(store->db, schema) != SQLITE_OK)
        return failure(store, problem);
    karstd_world *world = NULL;
    if (karstd_world_store_create(store, first, 1, &world, problem) != KARST_OK)
        return problem->status;
    karstd_world_release(world);
    return karstd_sql_run(store->db, "COMMIT") == SQLITE_OK ? KARST_OK : failure(store, problem);
}

static karst_status check_format(karstd_world_store *store, const karstd_world_def *first,
                                 karst_problem *problem)
{
    int64_t tables = 0;
    int64_t application = 0;
    int64_t version = 0;
    int64_t faults = 0;
    sqlite3 *db = store->db;
    if (karstd_sql_integer(db, "SELECT count(*) FROM sqlite_schema", &tables) != SQLITE_OK ||
        karstd_sql_integer(db, "PRAGMA application_id", &application) != SQLITE_OK ||
        karstd_sql_integer(db, "PRAGMA user_version", &version) != SQLITE_OK ||
        karstd_sql_run(db, "PRAGMA synchronous = FULL") != SQLITE_OK)
        return failure(store, problem);
    if (tables == 0 && application == 0 && version == 0)
        return initialize(store, first, problem);
    if (application != APPLICATION_ID)
        return karst_fail(problem, KARST_ERR_STORAGE, "worlds.db is another program's database");
    if (version != FORMAT_VERSION)
        return karst_fail(problem, KARST_ERR_VERSION,
                          "worlds.db has format %" PRId64 " and this karstd reads format %d; "
                          "run a newer karstd",
                          version, FORMAT_VERSION);
    if (karstd_sql_integer(
            db, "SELECT count(*) FROM pragma_integrity_check WHERE integrity_check != 'ok'",
            &faults) != SQLITE_OK ||
        faults > 0)
        return karst_fail(problem, KARST_ERR_STORAGE, "worlds.db is damaged; restore a backup");
    return KARST_OK;
}

static karst_status load_world(karstd_world_store *store, sqlite3_stmt *row, karst_problem *problem)
{
    const char *name = (const char *)sqlite3_column_text(row, 0);
    const uint8_t *id = sqlite3_column_blob(row, 1);
    const void *recipe = sqlite3_column_blob(row, 3);
    karst_problem cause = {.message = "its row is damaged; restore a backup"};
    karst_terrain *terrain = NULL;
    if (name && karst_check_world_name(name, problem) == KARST_OK && recipe &&
        sqlite3_column_bytes(row, 1) == KARSTD_WORLD_ID_SIZE)
        terrain = karst_terrain_new((uint64_t)sqlite3_column_int64(row, 2), recipe,
                                    (size_t)sqlite3_column_bytes(row, 3), &cause);
    if (!terrain || !column_is(row, 4, terrain->id, KARST_HASH_SIZE)) {
        free(terrain);
        return karst_fail(problem, KARST_ERR_STORAGE, "worlds.db cannot give the world '%.64s': %s",
                          name ? name : "", cause.message);
    }
    karstd_world *world = karstd_world_new(name, id, terrain);
    karstd_append(&store->found, &world, sizeof(karstd_world *));
    return KARST_OK;
}

static karst_status load_worlds(karstd_world_store *store, karst_problem *problem)
{
    sqlite3_stmt *row = NULL;
    if (sqlite3_prepare_v2(store->db,
                           "SELECT name, id, seed, recipe, terrain_id FROM worlds ORDER BY name",
                           -1, &row, NULL) != SQLITE_OK)
        return failure(store, problem);
    karst_status status = KARST_OK;
    while (status == KARST_OK && sqlite3_step(row) == SQLITE_ROW)
        status = load_world(store, row, problem);
    return sqlite3_finalize(row) == SQLITE_OK ? status : failure(store, problem);
}

static karst_status open_database(karstd_world_store *store, const char *folder,
                                  const karstd_world_def *first, karst_problem *problem)
{
    int has_log = access(karstd_path_in(folder, "worlds.db-wal").text, F_OK) == 0;
    if (sqlite3_open(store->path.text, &store->db) != SQLITE_OK)
        return failure(store, problem);
    if (sqlite3_db_readonly(store->db, "main"))
        return karst_fail(problem, KARST_ERR_STORAGE, "worlds.db is not writable");
    sqlite3_busy_timeout(store->db, BUSY_MILLISECONDS);
    /* Closing would fold a log that was left behind into a file that is about to be refused. */
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log, NULL);
    if (check_format(store, first, problem) != KARST_OK || load_worlds(store, problem) != KARST_OK)
        return problem->status;
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    if (karstd_sql_run(store->db, "PRAGMA journal_mode = WAL") != SQLITE_OK)
        return failure(store, problem);
    return KARST_OK;
}

karstd_world_store *karstd_world_store_open(const char *folder, const karstd_world_def *first,
                                            karst_problem *problem)
{
    karstd_world_store *store = karstd_alloc(sizeof *store);
    store->path = karstd_path_in(folder, "worlds.db");
    karst_problem cause;
    if (open_database(store, folder, first, &cause) == KARST_OK)
        return store;
    karst_fail(problem, cause.status, "cannot use the data folder %s, which is unchanged: %s",
               folder, cause.message);
    karstd_world_store_close(store);
    return NULL;
}

karst_buffer karstd_world_store_take_worlds(karstd_world_store *store)
{
    karst_buffer found = store->found;
    store->found = (karst_buffer){0};
    return found;
}

void karstd_world_store_close(karstd_world_store *store)
{
    karstd_world_release_all(&store->found);
    sqlite3_close(store->db);
    free(store);
}
