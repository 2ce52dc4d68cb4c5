/* This driver keeps the worlds in PostgreSQL, for any number of nodes. Nothing in the runtime
 * refers to it, so only a program that hands it in links libpq. */
#ifndef KARST_RUNTIME_STORE_POSTGRES_H
#define KARST_RUNTIME_STORE_POSTGRES_H

#include "base/log.h"
#include "runtime/store/db.h"

/* `url` and `logger` must outlast the database. It counts as down after `seconds` of silence. */
karstd_database *karstd_postgres_database(const char *url, uint32_t seconds,
                                          const karstd_logger *logger);

#endif
