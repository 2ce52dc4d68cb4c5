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

/* All of a node's links share one of these. */
typedef struct karstd_postgres_config {
    const char *url;
    uint32_t seconds; /* No wait for an answer is longer, unless it is said to be patient. */
    const karstd_logger *logger;
    _Atomic uint64_t newest_server; /* The link that opened last found this server. */
} karstd_postgres_config;

/* The owner sets `config`, and zeroes the rest. */
typedef struct karstd_postgres_link {
    karstd_postgres_config *config;
    PGconn *handle;  /* This is NULL while the link is closed. */
    uint64_t server; /* A server is known by the time of its start, since its address may move. */
    const char *prepared[KARSTD_POSTGRES_STATEMENTS];
    int unread; /* This many statements were sent since the last wait. */
    karst_problem failure;
    bool timed_out, has_complained;
} karstd_postgres_link;

bool karstd_postgres_connect(karstd_postgres_link *link);
void karstd_postgres_close(karstd_postgres_link *link);

/* Closes the link if a later one has found another server. After a failover only a link that writes
 * would notice by itself, since the old server may go on answering reads with what it had. */
void karstd_postgres_leave_old_server(karstd_postgres_link *link);

/* Queues a statement on an open link. */
bool karstd_postgres_send(karstd_postgres_link *link, const char *sql, const karstd_value *values);

/* Waits for all that was sent, and returns the last statement's rows for PQclear, or NULL if any
 * statement failed. */
PGresult *karstd_postgres_wait(karstd_postgres_link *link, bool is_patient);

/* Sends a statement whose rows do not matter, and waits for it. */
bool karstd_postgres_run(karstd_postgres_link *link, const char *sql, const karstd_value *values);

/* Waits that long for input, and reads it. */
bool karstd_postgres_read(karstd_postgres_link *link, int milliseconds);

#endif
