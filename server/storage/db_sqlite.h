/* The worlds in worlds.db, for one node. */
#ifndef KARSTD_STORAGE_DB_SQLITE_H
#define KARSTD_STORAGE_DB_SQLITE_H

#include "server/storage/db.h"

#define KARSTD_WORLDS_FILE "worlds.db"

/* As karstd_db_reader, for any such file. Its temporary files lie in `folder`. */
karstd_db *karstd_sqlite_reader(const char *path, const char *folder);

#endif
