/* worlds.db and cache.db share these calls of SQLite. An int that they return is its result
 * code. */
#ifndef KARST_RUNTIME_STORE_SQL_H
#define KARST_RUNTIME_STORE_SQL_H

#include <sqlite3.h>
#include <stddef.h>
#include <stdint.h>

/* Opens a connection for one thread at a time, whose temporary files lie in `folder`. `*vfs`
 * belongs to the connection. Close it after a failure too. */
int karstd_sql_open(const char *path, int flags, const char *folder, sqlite3 **db,
                    sqlite3_vfs **vfs);

/* The connection's statements must be finalized. Both pointers become NULL, and may be so
 * already. */
void karstd_sql_close(sqlite3 **db, sqlite3_vfs **vfs);

/* Runs statements whose rows, if any, do not matter. */
static inline int karstd_sql_run(sqlite3 *db, const char *sql)
{
    return sqlite3_exec(db, sql, NULL, NULL, NULL);
}

/* Runs a query that gives one integer. */
static inline int karstd_sql_integer(sqlite3 *db, const char *sql, int64_t *value)
{
    sqlite3_stmt *query = NULL;
    int result = sqlite3_prepare_v2(db, sql, -1, &query, NULL);
    if (result != SQLITE_OK)
        return result;
    *value = sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int64(query, 0) : 0;
    return sqlite3_finalize(query);
}

#endif
