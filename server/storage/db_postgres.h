/* The worlds in PostgreSQL, for any number of nodes. */
#ifndef KARSTD_STORAGE_DB_POSTGRES_H
#define KARSTD_STORAGE_DB_POSTGRES_H

#include "server/storage/db.h"

/* As karstd_db_reader. */
karstd_db *karstd_postgres_reader(const karstd_config *config, const karstd_metrics *metrics);

#endif
