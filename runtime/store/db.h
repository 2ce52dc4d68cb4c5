/* One connection to the database that holds the worlds. One thread at a time uses it, and one
 * statement at a time:
 *
 *     for (const karstd_value *row = KARSTD_SELECT(db, sql, values...); row;
 *          row = karstd_db_next(db))
 *         ...
 *     status = karstd_db_end(db, problem);
 *
 * The SQL is a string constant, and its parameters $1, $2 and so on first appear in that order. */
#ifndef KARST_RUNTIME_STORE_DB_H
#define KARST_RUNTIME_STORE_DB_H

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "base/problem.h"

typedef enum karstd_value_kind {
    KARSTD_IS_END,
    KARSTD_IS_NULL,
    KARSTD_IS_NUMBER,
    KARSTD_IS_TEXT,
    KARSTD_IS_BYTES
} karstd_value_kind;

/* A value is borrowed until the statement's next step. Text from a row ends in a NUL. */
typedef struct karstd_value {
    karstd_value_kind kind;
    uint64_t number;
    const void *bytes;
    size_t size;
} karstd_value;

enum {
    KARSTD_COLUMNS_MAX = 16
};

static inline karstd_value karstd_number(uint64_t number)
{
    return (karstd_value){KARSTD_IS_NUMBER, number};
}

/* Both give SQL's NULL for NULL. */
static inline karstd_value karstd_text(const char *text)
{
    return (karstd_value){text ? KARSTD_IS_TEXT : KARSTD_IS_NULL, 0, text, text ? strlen(text) : 0};
}

static inline karstd_value karstd_bytes(const void *bytes, size_t size)
{
    return (karstd_value){bytes ? KARSTD_IS_BYTES : KARSTD_IS_NULL, 0, bytes, size};
}

typedef struct karstd_db karstd_db;

typedef struct karstd_driver {
    /* Makes a new connection the one that writes. A database that is foreign, newer or damaged is
     * refused, and left as it is. A new one has its tables in a transaction that is still open, and
     * `*is_new` set. */
    karst_status (*claim)(karstd_db *db, bool *is_new, karst_problem *problem);
    /* This follows `claim`, once the database's contents have proved sound. It may be NULL. */
    karst_status (*accept)(karstd_db *db, karst_problem *problem);
    /* Checks its format, and all else that the database can check by itself. A database in memory
     * has no such function. */
    karst_status (*inspect)(karstd_db *db, karst_problem *problem);

    /* Starts a statement and gives its first row, or NULL. `values` ends with KARSTD_IS_END. */
    const karstd_value *(*first)(karstd_db *db, const char *sql, const karstd_value *values);
    const karstd_value *(*next)(karstd_db *db);
    /* Ends the statement, and tells whether it failed. Clients may read the message. */
    karst_status (*end)(karstd_db *db, karst_problem *problem);
    /* Runs a whole statement whose rows do not matter. Within a transaction the driver need not
     * wait for it, so its failure may come from a later one. */
    karst_status (*execute)(karstd_db *db, const char *sql, const karstd_value *values,
                            karst_problem *problem);
    void (*close)(karstd_db *db);
    /* Gives a little of the space of deleted rows back to the system, outside any transaction.
     * `*is_done` says that none is left. The call that `is_last` also empties the write-ahead log.
     * This is NULL if the database sees to its space by itself. */
    karst_status (*shrink)(karstd_db *db, bool is_last, bool *is_done, karst_problem *problem);
} karstd_driver;

struct karstd_db {
    const karstd_driver *driver;
    const char *name; /* Messages call the database this. */
    bool is_shared;   /* Other nodes write to it too, and it can go down and come back. */
    /* The caller sets this to lift the time limit, for statements that take as long as a world is
     * large. */
    bool is_patient;
    /* It is still as release 0.1.0 wrote it, and can only be checked. `inspect` sets this. */
    bool has_format_1;
    /* A write has failed as it would on a full disk, since the reserve was last spent. */
    bool has_lacked_room;
    bool was_migrated; /* `claim` has brought a file of an earlier release to this format. */
    /* The disk was full, and what room there is now is kept for deleting. See reserve.h. */
    bool is_on_reserve;
    /* It has connected this many times. Between two, the database may have been restored. */
    uint32_t connections;
};

/* A world has reached a revision. With `world` 0, anything may have happened. */
typedef struct karstd_notification {
    uint64_t world, revision;
} karstd_notification;

typedef void karstd_notify(void *context, karstd_notification notification);

/* A database is where one runtime's worlds are kept. Each thread gets a connection from it. */
typedef struct karstd_database karstd_database;
struct karstd_database {
    /* Returns a connection, which opens when it is first used. Only one may be claimed for writing.
     * One that `fails_fast` does not try to open while the database is down. */
    karstd_db *(*connect)(karstd_database *database, bool fails_fast);
    /* Only a shared database has these three. Between the first two, a thread of the driver's calls
     * `notify` for what other nodes write. That is a hint to look, and may be lost. */
    void (*listen)(karstd_database *database, karstd_notify *notify, void *context);
    void (*stop_listening)(karstd_database *database);
    /* Starts or stops the notifications of one world's edits. The first says that it may have any
     * revision, since edits that came before the start went unheard. */
    void (*follow)(karstd_database *database, uint64_t world, bool follows);
    /* Frees the database, after all of its connections have been closed. */
    void (*close)(karstd_database *database);
    bool is_shared;
    atomic_bool is_down; /* The writer's thread sets this while the database cannot be reached. */
    /* A runtime that closes in a hurry sets this. Long work on the writer's thread then fails with
     * KARST_ERR_CANCELLED, and is rolled back. */
    atomic_bool is_interrupted;
};

static inline void karstd_db_close(karstd_db *db)
{
    db->driver->close(db);
}

static inline const karstd_value *karstd_db_next(karstd_db *db)
{
    return db->driver->next(db);
}

static inline karst_status karstd_db_end(karstd_db *db, karst_problem *problem)
{
    return db->driver->end(db, problem);
}

#define KARSTD_VALUES(...) ((const karstd_value[]){__VA_ARGS__, {KARSTD_IS_END}})
#define KARSTD_SELECT(db, sql, ...) (db)->driver->first(db, sql, KARSTD_VALUES(__VA_ARGS__))
#define KARSTD_EXECUTE(db, problem, sql, ...) \
    (db)->driver->execute(db, sql, KARSTD_VALUES(__VA_ARGS__), problem)

/* This is like KARSTD_EXECUTE, but always waits for the statement. */
#define KARSTD_RUN(db, problem, sql, ...) \
    (KARSTD_SELECT(db, sql, __VA_ARGS__), karstd_db_end(db, problem))

static inline karst_status karstd_db_begin(karstd_db *db, karst_problem *problem)
{
    return KARSTD_RUN(db, problem, "BEGIN", {KARSTD_IS_END});
}

/* Begins a transaction whose statements all see one moment. In SQLite every one does. */
static inline karst_status karstd_db_begin_snapshot(karstd_db *db, karst_problem *problem)
{
    return KARSTD_RUN(db, problem,
                      db->is_shared ? "BEGIN ISOLATION LEVEL REPEATABLE READ" : "BEGIN",
                      {KARSTD_IS_END});
}

/* Commits if `status` is KARST_OK, and otherwise rolls back. When it returns KARST_OK all is on
 * disk. */
karst_status karstd_db_conclude(karstd_db *db, karst_status status, karst_problem *problem);

karst_status karstd_db_check_version(const karstd_db *db, int64_t version, int newest,
                                     karst_problem *problem);
static inline karst_status karstd_database_down(karst_problem *problem)
{
    return karst_fail(problem, KARST_ERR_UNAVAILABLE, "the database is down; try again");
}

/* Fails a write that would take up room while the database is on its reserve. */
static inline karst_status karstd_db_check_room(const karstd_db *db, karst_problem *problem)
{
    return db->is_on_reserve
               ? karst_fail(problem, KARST_ERR_STORAGE,
                            "%s: the disk is full, and deleted rows are being freed", db->name)
               : KARST_OK;
}

karst_status karstd_damaged(const karstd_db *db, karst_problem *problem, const char *what);

#endif
