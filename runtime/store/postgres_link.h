/* A link is one connection to PostgreSQL, in pipeline mode, whose waits have a time limit.
 *
 * Any failure closes it, which rolls back and leaves no state to repair. The cause goes to the log,
 * since it names hosts and users; `failure` is fit for clients. */
#ifndef KARST_RUNTIME_STORE_POSTGRES_LINK_H
#define KARST_RUNTIME_STORE_POSTGRES_LINK_H

#include <libpq-fe.h>

#include "base/log.h"
#include "runtime/store/db.h"

enum {
    KARSTD_POSTGRES_STATEMENTS = 128
};

typedef struct karstd_postgres_config {
    const char *url;
    uint32_t seconds; /* No wait for an answer is longer, unless it is said to be patient. */
    const karstd_logger *logger;
} karstd_postgres_config;

/* The owner sets `config`, and zeroes the rest. */
typedef struct karstd_postgres_link {
    const karstd_postgres_config *config;
    PGconn *handle; /* This is NULL while the link is closed. */
    const char *prepared[KARSTD_POSTGRES_STATEMENTS];
    int unread; /* This many statements were sent since the last wait. */
    karst_problem failure;
    bool timed_out, has_complained;
} karstd_postgres_link;

bool karstd_postgres_connect(karstd_postgres_link *link);
void karstd_postgres_close(karstd_postgres_link *link);

/* Queues a statement on an open link. */
bool karstd_postgres_send(karstd_postgres_link *link, const char *sql, const karstd_value *values);

/* Waits for all that was sent, and returns the last statement's rows for PQclear, or NULL if any
 * statement failed. */
PGresult *karstd_postgres_wait(karstd_postgres_link *link, bool is_patient);

/* Waits that long for input, and reads it. */
bool karstd_postgres_read(karstd_postgres_link *link, int milliseconds);

#endif
