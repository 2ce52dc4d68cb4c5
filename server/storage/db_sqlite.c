/* worlds.db. */
#include "server/storage/db.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/base/process.h"
#include "server/storage/folder.h"
#include "server/storage/sql.h"

/* Step n takes the file from format n to n + 1, and a new file runs them all. A released step never
 * changes. docs/formats.md explains the columns. */
static const char *const MIGRATIONS[] = {
    "CREATE TABLE worlds(name TEXT NOT NULL PRIMARY KEY, id BLOB NOT NULL, seed INTEGER NOT NULL,"
    " recipe BLOB NOT NULL, terrain_id BLOB NOT NULL, preset TEXT, layout BLOB,"
    " world INTEGER NOT NULL UNIQUE, transient INTEGER NOT NULL);"
    "CREATE TABLE heads(world INTEGER PRIMARY KEY, revision INTEGER NOT NULL,"
    " checkpoint INTEGER NOT NULL, digest INTEGER NOT NULL);"
    "CREATE TABLE edits(world INTEGER NOT NULL, revision INTEGER NOT NULL, id TEXT,"
    " record BLOB NOT NULL, PRIMARY KEY (world, revision)) WITHOUT ROWID;"
    "CREATE UNIQUE INDEX edits_by_id ON edits(world, id) WHERE id IS NOT NULL;"
    "CREATE TABLE parts(world INTEGER NOT NULL, place BLOB NOT NULL, content BLOB NOT NULL,"
    " PRIMARY KEY (world, place));"};

enum {
    APPLICATION_ID = 0x4b525357, /* "KRSW" */
    FORMAT_VERSION = sizeof MIGRATIONS / sizeof *MIGRATIONS,
    BUSY_MILLISECONDS = 2000, /* For an operator's sqlite3 to let go. */
    /* Only a file up to this size is checked whole, so that starting takes no longer as it grows.
     * Every row that matters has a checksum, which is checked when it is read. */
    CHECKED_BYTES = 8 << 20,
    STATEMENTS_MAX = 48
};

struct karstd_db {
    karstd_path path;
    sqlite3 *handle;
    struct prepared {
        const char *sql;
        sqlite3_stmt *statement;
    } prepared[STATEMENTS_MAX];
    sqlite3_stmt *running;
    int result;
    karstd_value row[KARSTD_COLUMNS_MAX];
};

static karst_status failure(const karstd_db *db, karst_problem *problem)
{
    return karst_fail(problem, KARST_ERR_STORAGE, "worlds.db: %s",
                      db->handle ? sqlite3_errmsg(db->handle) : "it cannot be opened");
}

/* ---- Statements ---- */

static void connect_reader(karstd_db *db)
{
    if (sqlite3_open_v2(db->path.text, &db->handle, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK) {
        sqlite3_close(db->handle);
        db->handle = NULL;
        return;
    }
    sqlite3_busy_timeout(db->handle, BUSY_MILLISECONDS);
    karstd_sql_run(db->handle, "PRAGMA cache_size = -512");
}

static sqlite3_stmt *prepare(karstd_db *db, const char *sql)
{
    if (!db->handle)
        connect_reader(db);
    struct prepared *at = db->prepared;
    while (at->sql && at->sql != sql) {
        if (++at == db->prepared + STATEMENTS_MAX)
            karstd_out_of("room for SQL statements");
    }
    if (!at->sql && db->handle &&
        sqlite3_prepare_v3(db->handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &at->statement, NULL) ==
            SQLITE_OK)
        at->sql = sql;
    return at->statement;
}

const karstd_value *karstd_db_first(karstd_db *db, const char *sql, const karstd_value *values)
{
    sqlite3_stmt *statement = db->running = prepare(db, sql);
    db->result = statement ? SQLITE_ROW : SQLITE_ERROR;
    for (int i = 1; statement && values->kind != KARSTD_IS_END; i++, values++) {
        if (values->kind == KARSTD_IS_NUMBER)
            sqlite3_bind_int64(statement, i, (int64_t)values->number);
        else if (values->kind == KARSTD_IS_TEXT)
            sqlite3_bind_text(statement, i, values->bytes, (int)values->size, SQLITE_STATIC);
        else
            sqlite3_bind_blob64(statement, i, values->bytes, values->size, SQLITE_STATIC);
    }
    return karstd_db_next(db);
}

static karstd_value column_of(sqlite3_stmt *row, int column)
{
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_INTEGER)
        return karstd_number((uint64_t)sqlite3_column_int64(row, column));
    if (type == SQLITE_TEXT)
        return karstd_text((const char *)sqlite3_column_text(row, column));
    const void *bytes = sqlite3_column_blob(row, column);
    return karstd_bytes(bytes, (size_t)sqlite3_column_bytes(row, column));
}

const karstd_value *karstd_db_next(karstd_db *db)
{
    if (db->result == SQLITE_ROW)
        db->result = sqlite3_step(db->running);
    if (db->result != SQLITE_ROW)
        return NULL;
    for (int column = 0; column < sqlite3_column_count(db->running); column++)
        db->row[column] = column_of(db->running, column);
    return db->row;
}

karst_status karstd_db_end(karstd_db *db, karst_problem *problem)
{
    bool failed = db->result != SQLITE_ROW && db->result != SQLITE_DONE;
    if (db->running && sqlite3_reset(db->running) != SQLITE_OK)
        failed = true;
    return failed ? failure(db, problem) : KARST_OK;
}

/* ---- Opening ---- */

/* One transaction, so that a failure leaves the file in its old format. */
static karst_status migrate(const karstd_db *db, int64_t from, karst_problem *problem)
{
    char stamp[96];
    sqlite3_snprintf(sizeof stamp, stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d",
                     APPLICATION_ID, FORMAT_VERSION);
    int result = karstd_sql_run(db->handle, "BEGIN IMMEDIATE");
    for (int64_t step = from; step < FORMAT_VERSION && result == SQLITE_OK; step++)
        result = karstd_sql_run(db->handle, MIGRATIONS[step]);
    if (result != SQLITE_OK || karstd_sql_run(db->handle, stamp) != SQLITE_OK ||
        (from > 0 && karstd_sql_run(db->handle, "COMMIT") != SQLITE_OK))
        return failure(db, problem);
    return KARST_OK;
}

static karst_status check_format(const karstd_db *db, bool *is_new, karst_problem *problem)
{
    int64_t tables = 0, application = 0, version = 0, size = 0, faults = 0;
    sqlite3 *handle = db->handle;
    if (karstd_sql_integer(handle, "SELECT count(*) FROM sqlite_schema", &tables) != SQLITE_OK ||
        karstd_sql_integer(handle, "PRAGMA application_id", &application) != SQLITE_OK ||
        karstd_sql_integer(handle, "PRAGMA user_version", &version) != SQLITE_OK ||
        karstd_sql_integer(handle,
                           "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
                           &size) != SQLITE_OK ||
        karstd_sql_run(handle, "PRAGMA synchronous = FULL") != SQLITE_OK)
        return failure(db, problem);
    *is_new = tables == 0 && application == 0 && version == 0;
    if (*is_new)
        return migrate(db, 0, problem);
    if (application != APPLICATION_ID)
        return karst_fail(problem, KARST_ERR_STORAGE, "worlds.db is another program's database");
    if (version < 1 || version > FORMAT_VERSION)
        return karst_fail(problem, KARST_ERR_VERSION,
                          "worlds.db has format %" PRId64
                          " and this karstd reads up to format %d; run a newer karstd",
                          version, FORMAT_VERSION);
    const char *check =
        size <= CHECKED_BYTES
            ? "SELECT count(*) FROM pragma_integrity_check WHERE integrity_check != 'ok'"
            : "SELECT count(*) FROM pragma_integrity_check('worlds') WHERE integrity_check != 'ok'";
    if (karstd_sql_integer(handle, check, &faults) != SQLITE_OK || faults > 0)
        return karstd_damaged(problem, "it fails SQLite's check");
    return version < FORMAT_VERSION ? migrate(db, version, problem) : KARST_OK;
}

karstd_db *karstd_db_reader(const karstd_config *config)
{
    karstd_db *db = karstd_alloc(sizeof *db);
    db->path = karstd_path_in(config->data, "worlds.db");
    return db;
}

static karst_status open_writer(karstd_db *db, const char *folder, bool *is_new,
                                karst_problem *problem)
{
    int has_log = access(karstd_path_in(folder, "worlds.db-wal").text, F_OK) == 0;
    if (sqlite3_open_v2(db->path.text, &db->handle,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK)
        return failure(db, problem);
    if (sqlite3_db_readonly(db->handle, "main"))
        return karst_fail(problem, KARST_ERR_STORAGE, "worlds.db is not writable");
    sqlite3_busy_timeout(db->handle, BUSY_MILLISECONDS);
    /* Closing would fold a log that was left behind into a file that is about to be refused. */
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log, NULL);
    return check_format(db, is_new, problem);
}

karstd_db *karstd_db_open(const karstd_config *config, bool *is_new, karst_problem *problem)
{
    karstd_db *db = karstd_db_reader(config);
    if (open_writer(db, config->data, is_new, problem) == KARST_OK)
        return db;
    karstd_db_close(db);
    return NULL;
}

karst_status karstd_db_accept(karstd_db *db, karst_problem *problem)
{
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    return karstd_sql_run(db->handle, "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = "
                                      "33554432; PRAGMA secure_delete = 0") == SQLITE_OK
               ? KARST_OK
               : failure(db, problem);
}

void karstd_db_close(karstd_db *db)
{
    for (struct prepared *at = db->prepared; at < db->prepared + STATEMENTS_MAX; at++)
        sqlite3_finalize(at->statement);
    sqlite3_close(db->handle);
    free(db);
}
