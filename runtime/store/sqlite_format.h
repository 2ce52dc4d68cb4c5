/* These functions make and migrate the tables of worlds.db, and keep that file small. An int that
 * they return is SQLite's result code. */
#ifndef KARST_RUNTIME_STORE_SQLITE_FORMAT_H
#define KARST_RUNTIME_STORE_SQLITE_FORMAT_H

#include "runtime/store/db.h"
#include "runtime/store/sql.h"

enum {
    KARSTD_SQLITE_APPLICATION_ID = 0x4b525357, /* It spells "KRSW". */
    KARSTD_SQLITE_FORMAT = 2
};

/* Begins a transaction, and in it brings the tables from an older format, or 0, to the newest. One
 * from format 1 then needs karstd_store_upgrade_worlds. */
int karstd_sqlite_change_tables(sqlite3 *handle, int64_t from);

/* A file of format 1 cannot shrink until it has been rewritten, which follows its migration and is
 * a transaction of its own. The first function refuses to begin either without room for that. */
karst_status karstd_sqlite_check_room(sqlite3 *handle, const char *folder, karst_problem *problem);
int karstd_sqlite_make_shrinkable(sqlite3 *handle);

/* This does the work of a driver's `shrink`. It waits for no reader, and leaves the connection
 * without a busy handler. */
int karstd_sqlite_shrink(sqlite3 *handle, bool is_last, bool *is_done);

#endif
