/* The two shapes of SQLite call that both databases need. Each returns SQLite's result code. */
#ifndef KARSTD_STORAGE_SQL_H
#define KARSTD_STORAGE_SQL_H

#include <sqlite3.h>
#include <stdint.h>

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
