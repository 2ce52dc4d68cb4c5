#define _DEFAULT_SOURCE /* NOLINT: for htobe64. */
#include "runtime/store/postgres_link.h"

#include <endian.h>
#include <poll.h>
#include <stdio.h>

#include "base/process.h"
#include "proto/values.h"

enum {
    INT8_TYPE = 20,
    BINARY = 1
};

/* Every link begins with this, whatever the database's own defaults are.
 *
 * - A node that hangs must not keep a world locked.
 * - A wait for a lock must end before the node gives it up, or each retry would leave one more
 *   backend waiting.
 * - A node that has waited for a world's lock must see what the lock's holder wrote.
 * - A statement keeps its plan, and one made while a table was small would go on reading all of it.
 * - An acknowledged edit must be on disk. A stricter synchronous_commit stands. */
static const char SESSION[] =
    "SELECT (extract(epoch FROM pg_postmaster_start_time()) * 1e6)::bigint,"
    " set_config('idle_in_transaction_session_timeout', ($1 * 500)::text, false),"
    " set_config('lock_timeout', ($1 * 750)::text, false),"
    " set_config('default_transaction_isolation', 'read committed', false),"
    " set_config('enable_seqscan', 'off', false), set_config('jit', 'off', false),"
    " set_config('synchronous_commit',"
    " replace(current_setting('synchronous_commit'), 'off', 'on'), false)";

/* This ends a statement whose node has gone. Servers before version 14, and those on Windows,
 * cannot tell. */
static const char WATCH_CLIENT[] =
    "DO $$ BEGIN SET client_connection_check_interval = '1s';"
    " EXCEPTION WHEN undefined_object OR invalid_parameter_value THEN NULL; END $$";

void karstd_postgres_close(karstd_postgres_link *link)
{
    PQfinish(link->handle);
    link->handle = NULL;
    link->unread = 0;
    memset((void *)link->prepared, 0, sizeof link->prepared);
}

/* The SQLSTATEs that are listed mean a lost connection, a shutdown, a failed-over or crowded
 * server, or a clash with another transaction. All of those may pass. */
static karst_status status_of(const char *state)
{
    if (!state || karst_list_has("08*,57*,25006,25P03,40*,53300,55P03", state))
        return KARST_ERR_UNAVAILABLE;
    return strcmp(state, "23505") == 0 ? KARST_ERR_CONFLICT : KARST_ERR_STORAGE;
}

static bool fail(karstd_postgres_link *link, const char *state, const char *cause)
{
    karst_status status = status_of(state);
    int length = (int)strcspn(cause, "\n");
    if (status != KARST_ERR_UNAVAILABLE) {
        karst_fail(&link->failure, status, "the database: %.*s", length, cause);
    } else {
        karstd_database_down(&link->failure);
        if (!link->has_complained)
            karstd_log_to(link->config->logger, KARSTD_WARNING, "the database: %.*s", length,
                          cause);
        link->has_complained = true;
    }
    karstd_postgres_close(link);
    return false;
}

static bool lose(karstd_postgres_link *link)
{
    return fail(link, NULL, PQerrorMessage(link->handle));
}

/* libpq would quote a URL that it cannot read, or the part of a password that it took for a
 * host. */
static bool is_well_formed(const char *url)
{
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    bool is_sound = options != NULL;
    for (const PQconninfoOption *at = options; at && at->keyword; at++)
        is_sound &=
            !at->val || !karst_list_has("host,port,dbname", at->keyword) || !strchr(at->val, '@');
    PQconninfoFree(options);
    return is_sound;
}

static void ignore_notice(void *context, const char *message)
{
    (void)context;
    (void)message;
}

/* A host that has vanished is given up after `seconds` of silence and three probes, which take
 * about as long again. The URL comes last, so that it can say otherwise. */
static PGconn *open_handle(const karstd_postgres_config *config)
{
    char seconds[12], third[12];
    (void)snprintf(seconds, sizeof seconds, "%u", config->seconds);
    (void)snprintf(third, sizeof third, "%u", (config->seconds + 2) / 3);
    const char *const keys[] = {"connect_timeout",
                                "keepalives_idle",
                                "keepalives_interval",
                                "keepalives_count",
                                "target_session_attrs",
                                "client_encoding",
                                "fallback_application_name",
                                "dbname",
                                NULL};
    const char *const values[] = {seconds,      seconds, third,    "3",
                                  "read-write", "UTF8",  "karstd", config->url};
    return karstd_must(PQconnectdbParams(keys, values, 1));
}

static void begin_session(karstd_postgres_link *link)
{
    if (!karstd_postgres_send(link, WATCH_CLIENT, KARSTD_VALUES({KARSTD_IS_END})) ||
        !karstd_postgres_send(link, SESSION, KARSTD_VALUES(karstd_number(link->config->seconds))))
        return;
    PGresult *rows = karstd_postgres_wait(link, false);
    if (!rows)
        return;
    memcpy(&link->server, PQgetvalue(rows, 0, 0), sizeof link->server);
    link->config->newest_server = link->server;
    PQclear(rows);
}

bool karstd_postgres_connect(karstd_postgres_link *link)
{
    const karstd_postgres_config *config = link->config;
    if (!is_well_formed(config->url)) {
        karst_fail(&link->failure, KARST_ERR_BAD_REQUEST,
                   "database must be a URL such as postgres://USER@HOST/NAME, with any '@' or '/' "
                   "in its password percent-encoded");
        return false;
    }
    link->handle = open_handle(config);
    if (PQstatus(link->handle) != CONNECTION_OK || PQsetnonblocking(link->handle, 1) != 0 ||
        !PQenterPipelineMode(link->handle))
        return lose(link);
    PQsetNoticeProcessor(link->handle, ignore_notice, NULL);
    begin_session(link);
    link->has_complained &= !link->handle;
    return link->handle != NULL;
}

void karstd_postgres_leave_old_server(karstd_postgres_link *link)
{
    if (link->handle && link->server != link->config->newest_server)
        karstd_postgres_close(link);
}

bool karstd_postgres_send(karstd_postgres_link *link, const char *sql, const karstd_value *values)
{
    uint64_t numbers[KARSTD_COLUMNS_MAX];
    const char *bytes[KARSTD_COLUMNS_MAX];
    int sizes[KARSTD_COLUMNS_MAX], formats[KARSTD_COLUMNS_MAX], count = 0, slot = 0;
    Oid types[KARSTD_COLUMNS_MAX];
    for (; values->kind != KARSTD_IS_END; values++, count++) {
        bool is_number = values->kind == KARSTD_IS_NUMBER;
        numbers[count] = htobe64(values->number);
        bytes[count] = is_number ? (const void *)&numbers[count] : values->bytes;
        sizes[count] = (int)(is_number ? sizeof *numbers : values->size);
        types[count] = is_number ? INT8_TYPE : 0;
        formats[count] = BINARY;
    }
    while (link->prepared[slot] && link->prepared[slot] != sql) {
        if (++slot == KARSTD_POSTGRES_STATEMENTS)
            karstd_out_of("room for SQL statements");
    }
    char name[16];
    (void)snprintf(name, sizeof name, "k%d", slot);
    if (!link->prepared[slot] && !PQsendPrepare(link->handle, name, sql, count, types))
        return lose(link);
    link->prepared[slot] = sql;
    link->unread++;
    return PQsendQueryPrepared(link->handle, name, count, bytes, sizes, formats, BINARY) ||
           lose(link);
}

bool karstd_postgres_read(karstd_postgres_link *link, int milliseconds)
{
    int unsent = PQflush(link->handle);
    struct pollfd wanted = {PQsocket(link->handle), (short)(POLLIN | (unsent ? POLLOUT : 0))};
    link->timed_out = unsent >= 0 && poll(&wanted, 1, milliseconds) == 0;
    return (unsent >= 0 && PQconsumeInput(link->handle)) || lose(link);
}

/* Returns NULL between two statements, and after a failure. */
static PGresult *next_result(karstd_postgres_link *link, bool is_patient)
{
    int patience = is_patient ? -1 : (int)link->config->seconds * 1000;
    while (link->handle && PQisBusy(link->handle)) {
        if (karstd_postgres_read(link, patience) && link->timed_out)
            fail(link, NULL, "no answer came in time (database_seconds)");
    }
    if (link->handle && PQstatus(link->handle) != CONNECTION_OK)
        lose(link);
    return link->handle ? PQgetResult(link->handle) : NULL;
}

PGresult *karstd_postgres_wait(karstd_postgres_link *link, bool is_patient)
{
    PGresult *last = NULL;
    link->unread = 0;
    link->timed_out = false;
    if (!PQpipelineSync(link->handle))
        lose(link);
    while (link->handle) {
        PGresult *result = next_result(link, is_patient);
        if (!result)
            continue;
        ExecStatusType status = PQresultStatus(result);
        if (status == PGRES_PIPELINE_SYNC) {
            PQclear(result);
            return last;
        }
        const char *cause = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
        if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK)
            fail(link, PQresultErrorField(result, PG_DIAG_SQLSTATE),
                 cause ? cause : PQresultErrorMessage(result));
        PQclear(last);
        last = result;
    }
    PQclear(last);
    return NULL;
}

bool karstd_postgres_run(karstd_postgres_link *link, const char *sql, const karstd_value *values)
{
    if (karstd_postgres_send(link, sql, values))
        PQclear(karstd_postgres_wait(link, false));
    return link->handle != NULL;
}
