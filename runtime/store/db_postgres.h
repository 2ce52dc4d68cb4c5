/* The worlds in PostgreSQL, for any number of nodes. */
#ifndef KARST_RUNTIME_STORE_DB_POSTGRES_H
#define KARST_RUNTIME_STORE_DB_POSTGRES_H

#include "runtime/store/db.h"

/* As karstd_db_reader. */
karstd_db *karstd_postgres_reader(const karstd_config *config, const karstd_metrics *metrics);

#endif
