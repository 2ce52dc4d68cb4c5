#include "runtime/store/sqlite.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/process.h"
#include "runtime/store/folder.h"
#include "runtime/store/sqlite_format.h"
#include "runtime/store/witness.h"
#include "runtime/store/world_store.h"

enum {
    BUSY_MILLISECONDS = 2000, /* An operator's sqlite3 has this long to release a lock. */
    /* Only a file up to this size is checked whole, so that starting takes no longer as it grows.
     * Every row that matters has a checksum, which is checked when it is read. */
    CHECKED_BYTES = 8 << 20,
    STATEMENTS_MAX = 128,
    STEPS_BETWEEN_CHECKS = 2000 /* A statement looks for an interruption this often. */
};

typedef struct database {
    karstd_database base;
    karstd_path folder;
    bool accepts_loss;
    const karstd_logger *logger;
    /* SQLite has no write-ahead log in memory, so there the connections share one handle. Each
     * holds the lock for a whole statement or transaction, and so sees only what is committed. */
    sqlite3 *shared_handle;
    uv_mutex_t lock;
} database;

typedef struct file {
    karstd_db base;
    sqlite3 *handle;
    sqlite3_vfs *vfs;
    karstd_database *owner; /* This is NULL for a connection that was opened by itself. */
    database *memory;       /* This is NULL for a file on disk. */
    bool holds_lock;
    karstd_path folder;     /* SQLite's temporary files go here. */
    karstd_witness witness; /* Its thread runs only for the connection that writes. */
    bool is_committing;     /* The running statement is a COMMIT that the witness will name. */
    struct prepared {
        const char *sql;
        sqlite3_stmt *statement;
    } prepared[STATEMENTS_MAX];
    sqlite3_stmt *running;
    int result;
    karstd_value row[KARSTD_COLUMNS_MAX];
    char path[];
} file;

static karst_status failure(file *db, karst_problem *problem)
{
    int code = db->handle ? sqlite3_errcode(db->handle) : SQLITE_CANTOPEN;
    /* A quota, or a log or its index that cannot be made, gives one of the other two codes. */
    db->base.has_lacked_room |=
        code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_CANTOPEN;
    karst_status status = code == SQLITE_NOMEM       ? KARST_ERR_NO_MEMORY
                          : code == SQLITE_INTERRUPT ? KARST_ERR_CANCELLED
                                                     : KARST_ERR_STORAGE;
    return db->handle
               ? karst_fail(problem, status, "%s: %s", db->base.name, sqlite3_errmsg(db->handle))
               : karst_fail(problem, status, "%s is missing, or cannot be opened", db->base.name);
}

/* ---- Statements ---- */

static void take_lock(file *db)
{
    if (db->memory && !db->holds_lock)
        uv_mutex_lock(&db->memory->lock);
    db->holds_lock = db->memory != NULL;
}

static void release_lock_unless_in_transaction(file *db)
{
    if (!db->holds_lock || !sqlite3_get_autocommit(db->handle))
        return;
    db->holds_lock = false;
    uv_mutex_unlock(&db->memory->lock);
}

static void connect_reader(file *db)
{
    if (karstd_sql_open(db->path, SQLITE_OPEN_READONLY, db->folder.text, &db->handle, &db->vfs) !=
        SQLITE_OK) {
        karstd_sql_close(&db->handle, &db->vfs);
        return;
    }
    sqlite3_busy_timeout(db->handle, BUSY_MILLISECONDS);
    karstd_sql_run(db->handle, "PRAGMA cache_size = -512");
}

static sqlite3_stmt *prepare(file *db, const char *sql)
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

/* A transaction that has written nothing stays so, and needs no sync. */
static bool record_if_commit(file *db, const char *sql)
{
    db->is_committing = db->witness.has_thread && strcmp(sql, "COMMIT") == 0 &&
                        sqlite3_txn_state(db->handle, "main") == SQLITE_TXN_WRITE;
    return !db->is_committing || karstd_witness_record(&db->witness, db->handle) == SQLITE_OK;
}

static const karstd_value *first(karstd_db *base, const char *sql, const karstd_value *values)
{
    file *db = (file *)base;
    take_lock(db);
    sqlite3_stmt *statement = db->running = record_if_commit(db, sql) ? prepare(db, sql) : NULL;
    db->result = statement ? SQLITE_ROW : SQLITE_ERROR;
    for (int i = 1; statement && values->kind != KARSTD_IS_END; i++, values++) {
        if (values->kind == KARSTD_IS_NUMBER)
            sqlite3_bind_int64(statement, i, (int64_t)values->number);
        else if (values->kind == KARSTD_IS_TEXT)
            sqlite3_bind_text(statement, i, values->bytes, (int)values->size, SQLITE_STATIC);
        else
            sqlite3_bind_blob64(statement, i, values->bytes, values->size, SQLITE_STATIC);
    }
    return karstd_db_next(base);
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

static const karstd_value *next(karstd_db *base)
{
    file *db = (file *)base;
    if (db->result == SQLITE_ROW)
        db->result = sqlite3_step(db->running);
    if (db->result != SQLITE_ROW)
        return NULL;
    for (int column = 0; column < sqlite3_column_count(db->running); column++)
        db->row[column] = column_of(db->running, column);
    return db->row;
}

static karst_status end(karstd_db *base, karst_problem *problem)
{
    file *db = (file *)base;
    bool failed = db->result != SQLITE_ROW && db->result != SQLITE_DONE;
    if (db->running && sqlite3_reset(db->running) != SQLITE_OK)
        failed = true;
    if (db->is_committing && !failed)
        karstd_witness_confirm(&db->witness);
    karst_status status = failed ? failure(db, problem) : KARST_OK;
    release_lock_unless_in_transaction(db);
    return status;
}

static karst_status execute(karstd_db *db, const char *sql, const karstd_value *values,
                            karst_problem *problem)
{
    first(db, sql, values);
    return end(db, problem);
}

/* ---- Opening ---- */

static int is_interrupted(void *owner)
{
    return ((karstd_database *)owner)->is_interrupted;
}

/* All steps are one transaction, so that a failure leaves the file in its old format. */
static karst_status migrate(file *db, int64_t from, karst_problem *problem)
{
    if (karstd_sqlite_change_tables(db->handle, from) != SQLITE_OK)
        return failure(db, problem);
    if (from == 0)
        return KARST_OK;
    karst_status status =
        karstd_db_conclude(&db->base, karstd_store_upgrade_worlds(&db->base, problem), problem);
    db->base.was_migrated = status == KARST_OK;
    return status;
}

/* Sets `*version` to 0 for a new file. In a file of over `whole_bytes`, only `worlds` is
 * checked. */
static karst_status check_format(file *db, int64_t whole_bytes, int64_t *version,
                                 karst_problem *problem)
{
    int64_t tables = 0, application = 0, size = 0, faults = 0;
    sqlite3 *handle = db->handle;
    if (karstd_sql_integer(handle, "SELECT count(*) FROM sqlite_schema", &tables) != SQLITE_OK ||
        karstd_sql_integer(handle, "PRAGMA application_id", &application) != SQLITE_OK ||
        karstd_sql_integer(handle, "PRAGMA user_version", version) != SQLITE_OK ||
        karstd_sql_integer(handle,
                           "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
                           &size) != SQLITE_OK)
        return failure(db, problem);
    if (tables == 0 && application == 0 && *version == 0)
        return KARST_OK;
    if (application != KARSTD_SQLITE_APPLICATION_ID)
        return karst_fail(problem, KARST_ERR_STORAGE, "%s is another program's database",
                          db->base.name);
    if (karstd_db_check_version(&db->base, *version, KARSTD_SQLITE_FORMAT, problem) != KARST_OK)
        return problem->status;
    const char *check =
        size <= whole_bytes
            ? "SELECT count(*) FROM pragma_integrity_check WHERE integrity_check != 'ok'"
            : "SELECT count(*) FROM pragma_integrity_check('worlds') WHERE integrity_check != 'ok'";
    if (karstd_sql_integer(handle, check, &faults) != SQLITE_OK || faults > 0)
        return karstd_damaged(&db->base, problem, "it fails SQLite's check");
    return KARST_OK;
}

/* The witness is read first, so that it cannot get ahead while a server writes. */
karst_status karstd_sqlite_check_witness(karstd_db *base, karst_problem *problem)
{
    file *db = (file *)base;
    if (karstd_witness_read(&db->witness, problem) != KARST_OK)
        return problem->status;
    if (!db->handle)
        connect_reader(db);
    return db->handle ? karstd_witness_check(&db->witness, db->handle, problem)
                      : karst_fail(problem, KARST_ERR_STORAGE, "%s is missing, or cannot be opened",
                                   db->path);
}

static karst_status inspect(karstd_db *db, karst_problem *problem)
{
    int64_t version = 0;
    if (check_format((file *)db, INT64_MAX, &version, problem) != KARST_OK)
        return problem->status;
    db->has_format_1 = version == 1;
    return version ? KARST_OK : karstd_damaged(db, problem, "it is empty");
}

static karst_status claim(karstd_db *base, bool *is_new, karst_problem *problem)
{
    file *db = (file *)base;
    if (karstd_witness_read(&db->witness, problem) != KARST_OK)
        return problem->status;
    char *log = karstd_must(sqlite3_mprintf("%s-wal", db->path));
    int has_log = karstd_file_exists(log);
    sqlite3_free(log);
    if (karstd_sql_open(db->path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, db->folder.text,
                        &db->handle, &db->vfs) != SQLITE_OK)
        return failure(db, problem);
    if (sqlite3_db_readonly(db->handle, "main"))
        return karst_fail(problem, KARST_ERR_STORAGE, "%s is not writable", base->name);
    sqlite3_busy_timeout(db->handle, BUSY_MILLISECONDS);
    if (db->owner)
        sqlite3_progress_handler(db->handle, STEPS_BETWEEN_CHECKS, is_interrupted, db->owner);
    /* Closing would fold a log that was left behind into a file that is about to be refused. */
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log, NULL);
    int64_t version = 0;
    if (check_format(db, CHECKED_BYTES, &version, problem) != KARST_OK ||
        karstd_witness_check(&db->witness, db->handle, problem) != KARST_OK)
        return problem->status;
    if (karstd_sql_run(db->handle, "PRAGMA synchronous = FULL") != SQLITE_OK)
        return failure(db, problem);
    *is_new = version == 0;
    if (!*is_new && karstd_sqlite_check_room(db->handle, db->folder.text, problem) != KARST_OK)
        return problem->status;
    return version < KARSTD_SQLITE_FORMAT ? migrate(db, version, problem) : KARST_OK;
}

static karst_status claim_memory(karstd_db *base, bool *is_new, karst_problem *problem)
{
    take_lock((file *)base);
    *is_new = true;
    return migrate((file *)base, 0, problem);
}

/* What a killed process left in the log may not be on disk yet, so the witness catches up through
 * a commit of our own. A full disk may fail that, and must not keep the worlds from being served.
 */
static karst_status start_witness(file *db, karst_problem *problem)
{
    karstd_witness_start(&db->witness);
    if (db->witness.is_current)
        return KARST_OK;
    karst_status status = karstd_db_conclude(
        &db->base, KARSTD_RUN(&db->base, problem, "BEGIN IMMEDIATE", {KARSTD_IS_END}), problem);
    return db->witness.is_lost ? status : KARST_OK;
}

static karst_status accept_contents(karstd_db *base, karst_problem *problem)
{
    file *db = (file *)base;
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    if (karstd_sql_run(db->handle, "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = "
                                   "33554432; PRAGMA secure_delete = 0") != SQLITE_OK ||
        karstd_sqlite_make_shrinkable(db->handle) != SQLITE_OK)
        return failure(db, problem);
    return start_witness(db, problem);
}

static karst_status shrink(karstd_db *base, bool is_last, bool *is_done, karst_problem *problem)
{
    file *db = (file *)base;
    take_lock(db);
    karst_status status = karstd_sqlite_shrink(db->handle, is_last, is_done) == SQLITE_OK
                              ? KARST_OK
                              : failure(db, problem);
    sqlite3_busy_timeout(db->handle, BUSY_MILLISECONDS);
    release_lock_unless_in_transaction(db);
    return status;
}

static void close_file(karstd_db *base)
{
    file *db = (file *)base;
    karstd_witness_stop(&db->witness);
    take_lock(db);
    for (struct prepared *at = db->prepared; at < db->prepared + STATEMENTS_MAX; at++)
        sqlite3_finalize(at->statement);
    if (db->memory)
        uv_mutex_unlock(&db->memory->lock);
    else
        karstd_sql_close(&db->handle, &db->vfs);
    free(db);
}

karstd_db *karstd_sqlite_reader(const char *path, const char *folder)
{
    static const karstd_driver driver = {claim, accept_contents, inspect,    first, next,
                                         end,   execute,         close_file, shrink};
    file *db = karstd_alloc(sizeof *db + strlen(path) + 1);
    memcpy(db->path, path, strlen(path) + 1);
    db->folder = karstd_path_in(folder, ".");
    const char *slash = strrchr(db->path, '/');
    db->base = (karstd_db){&driver, slash ? slash + 1 : db->path};
    return &db->base;
}

/* ---- Databases ---- */

static karstd_db *connect_to_file(karstd_database *base, bool fails_fast)
{
    (void)fails_fast;
    const database *self = (database *)base;
    karstd_db *db = karstd_sqlite_reader(karstd_path_in(self->folder.text, KARSTD_WORLDS_FILE).text,
                                         self->folder.text);
    ((file *)db)->witness = (karstd_witness){self->folder.text, self->logger, self->accepts_loss};
    ((file *)db)->owner = base;
    return db;
}

static karstd_db *connect_to_memory(karstd_database *base, bool fails_fast)
{
    static const karstd_driver driver = {claim_memory, NULL,    NULL,       first, next,
                                         end,          execute, close_file, shrink};
    (void)fails_fast;
    file *db = karstd_alloc(sizeof *db);
    db->base = (karstd_db){&driver, "the database in memory"};
    db->memory = (database *)base;
    db->handle = db->memory->shared_handle;
    return &db->base;
}

static void close_database(karstd_database *base)
{
    database *self = (database *)base;
    if (self->shared_handle) {
        sqlite3_close(self->shared_handle);
        uv_mutex_destroy(&self->lock);
    }
    free(self);
}

karstd_database *karstd_sqlite_database(const char *folder, bool accepts_loss,
                                        const karstd_logger *logger)
{
    database *self = karstd_alloc(sizeof *self);
    self->base = (karstd_database){connect_to_file, .close = close_database};
    self->accepts_loss = accepts_loss;
    self->logger = logger;
    (void)snprintf(self->folder.text, sizeof self->folder.text, "%s", folder);
    return &self->base;
}

karstd_database *karstd_memory_database(void)
{
    database *self = karstd_alloc(sizeof *self);
    self->base = (karstd_database){connect_to_memory, .close = close_database};
    karstd_must_succeed(uv_mutex_init(&self->lock));
    if (sqlite3_open_v2(":memory:", &self->shared_handle,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK ||
        karstd_sql_run(self->shared_handle,
                       "PRAGMA temp_store = MEMORY; PRAGMA secure_delete = 0") != SQLITE_OK)
        karstd_out_of("memory");
    sqlite3_progress_handler(self->shared_handle, STEPS_BETWEEN_CHECKS, is_interrupted,
                             &self->base);
    return &self->base;
}
