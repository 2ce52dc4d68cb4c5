/* This driver keeps the worlds in SQLite, for one runtime. */
#ifndef KARST_RUNTIME_STORE_SQLITE_H
#define KARST_RUNTIME_STORE_SQLITE_H

#include "base/log.h"
#include "runtime/store/db.h"

#define KARSTD_WORLDS_FILE "worlds.db"

/* Keeps the worlds, their witness and SQLite's temporary files in `folder`. A database that lacks
 * what the witness saw is refused, unless the caller `accepts_loss`. The logger is borrowed. */
karstd_database *karstd_sqlite_database(const char *folder, bool accepts_loss,
                                        const karstd_logger *logger);

/* Checks an unused connection of such a database against the witness, and writes nothing. */
karst_status karstd_sqlite_check_witness(karstd_db *base, karst_problem *problem);

/* Keeps the worlds in memory, until the database is closed. */
karstd_database *karstd_memory_database(void);

/* Returns one connection to a file, which has no witness. */
karstd_db *karstd_sqlite_reader(const char *path, const char *folder);

#endif
