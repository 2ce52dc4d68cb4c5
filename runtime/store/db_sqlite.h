/* The worlds in worlds.db, for one node. */
#ifndef KARST_RUNTIME_STORE_DB_SQLITE_H
#define KARST_RUNTIME_STORE_DB_SQLITE_H

#include "runtime/store/db.h"

#define KARSTD_WORLDS_FILE "worlds.db"

/* As karstd_db_reader, for any such file. Its temporary files lie in `folder`. */
karstd_db *karstd_sqlite_reader(const char *path, const char *folder);

#endif
