/* One connection to the database that holds the worlds. One thread at a time uses it, and one
 * statement at a time:
 *
 *     for (const karstd_value *row = KARSTD_SELECT(db, sql, values...); row; row =
 * karstd_db_next(db))
 *         ...
 *     status = karstd_db_end(db, problem);
 *
 * The SQL is a string constant, and its parameters $1, $2 and so on first appear in that order. */
#ifndef KARSTD_STORAGE_DB_H
#define KARSTD_STORAGE_DB_H

#include <string.h>

#include "server/config.h"

typedef enum karstd_value_kind {
    KARSTD_IS_END,
    KARSTD_IS_NULL,
    KARSTD_IS_NUMBER,
    KARSTD_IS_TEXT,
    KARSTD_IS_BYTES
} karstd_value_kind;

/* It is borrowed until the statement's next step. Text from a row ends in a NUL. */
typedef struct karstd_value {
    karstd_value_kind kind;
    uint64_t number;
    const void *bytes;
    size_t size;
} karstd_value;

enum {
    KARSTD_COLUMNS_MAX = 12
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

/* The one connection that writes. A database that is foreign, newer or damaged is refused, and left
 * as it is. A new one has its tables in a transaction that is still open, and `*is_new` set. */
karstd_db *karstd_db_open(const karstd_config *config, bool *is_new, karst_problem *problem);

/* To be called once what it holds has proved sound. */
karst_status karstd_db_accept(karstd_db *db, karst_problem *problem);

/* A connection that only reads. It connects when it is first used. */
karstd_db *karstd_db_reader(const karstd_config *config);
void karstd_db_close(karstd_db *db);

/* Starts a statement and gives its first row, or NULL. `values` ends with KARSTD_IS_END. */
const karstd_value *karstd_db_first(karstd_db *db, const char *sql, const karstd_value *values);
const karstd_value *karstd_db_next(karstd_db *db);

/* Ends the statement, and tells whether it failed. Clients may read the message. */
karst_status karstd_db_end(karstd_db *db, karst_problem *problem);

#define KARSTD_SELECT(db, sql, ...) \
    karstd_db_first(db, sql, (const karstd_value[]){__VA_ARGS__, {KARSTD_IS_END}})

/* A statement whose rows do not matter. */
#define KARSTD_EXECUTE(db, problem, sql, ...) \
    (KARSTD_SELECT(db, sql, __VA_ARGS__), karstd_db_end(db, problem))

static inline karst_status karstd_db_begin(karstd_db *db, karst_problem *problem)
{
    return KARSTD_EXECUTE(db, problem, "BEGIN", {KARSTD_IS_END});
}

/* Commits if `status` is KARST_OK, and otherwise rolls back. When it returns KARST_OK all is on
 * disk. */
static inline karst_status karstd_db_conclude(karstd_db *db, karst_status status,
                                              karst_problem *problem)
{
    karst_problem unused;
    if (status == KARST_OK)
        status = KARSTD_EXECUTE(db, problem, "COMMIT", {KARSTD_IS_END});
    if (status != KARST_OK)
        KARSTD_EXECUTE(db, &unused, "ROLLBACK", {KARSTD_IS_END});
    return status;
}

static inline karst_status karstd_damaged(karst_problem *problem, const char *what)
{
    return karst_fail(problem, KARST_ERR_STORAGE, "worlds.db is damaged (%s); restore a backup",
                      what);
}

#endif
