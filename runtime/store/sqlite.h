/* This driver keeps the worlds in SQLite, for one runtime. */
#ifndef KARST_RUNTIME_STORE_SQLITE_H
#define KARST_RUNTIME_STORE_SQLITE_H

#include "runtime/store/db.h"

#define KARSTD_WORLDS_FILE "worlds.db"

/* Keeps the worlds in the file at `path`, and SQLite's temporary files in `folder`. */
karstd_database *karstd_sqlite_database(const char *path, const char *folder);

/* Keeps the worlds in memory, until the database is closed. */
karstd_database *karstd_memory_database(void);

/* Returns one connection to a file, as karstd_sqlite_database would give it. */
karstd_db *karstd_sqlite_reader(const char *path, const char *folder);

#endif
