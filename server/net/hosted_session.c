#include "server/net/hosted_session.h"

enum {
    /* A refused TCP client is given this long for its opening, which tells whether to encrypt. */
    OPENING_MILLISECONDS = 1000
};

void karstd_hosted_session_init(karstd_hosted_session *hosted, karstd_connection *connection)
{
    hosted->connection = connection;
    karstd_session_init(
        &hosted->session, &connection->service->runtime,
        (karstd_peer){connection->slot.peer, connection->slot.address, &connection->quota},
        karstd_connection_wake, connection);
    /* The deadline is firm, since a WebSocket can have pongs to catch up with before its hello. */
    hosted->awaits_hello = true;
    karstd_connection_set_firm_deadline(connection,
                                        connection->slot.verdict == KARSTD_ADMITTED
                                            ? connection->service->config->hello_seconds * 1000
                                            : OPENING_MILLISECONDS);
}

karstd_output karstd_hosted_session_output(karstd_hosted_session *hosted, size_t budget,
                                           bool *is_last)
{
    karstd_session *session = &hosted->session;
    karstd_connection *connection = hosted->connection;
    karstd_output output = {0};
    if (connection->service->phase == KARSTD_STOPPING) {
        karst_problem goodbye;
        karstd_shutting_down(&goodbye);
        karstd_session_end(session, &goodbye);
    }
    if (budget > 0)
        output = karstd_session_take_output(session, budget);
    /* A session starts more work only when it is asked for output. */
    if (output.size > 0)
        karstd_connection_wake(connection);
    /* This happens only once, so that a later deadline for closing stands. */
    if (hosted->awaits_hello && session->greeted) {
        hosted->awaits_hello = false;
        karstd_connection_set_deadline(connection, 0);
    }
    if (session->ended)
        karstd_connection_limit_deadline(connection, KARSTD_LINGER_MILLISECONDS);
    *is_last = session->ended && budget > 0 && session->replies.size == 0;
    if (*is_last)
        karstd_connection_finish(connection);
    return output;
}

void karstd_hosted_session_expire(void *hosted)
{
    karstd_hosted_session *self = hosted;
    karst_problem problem;
    if (self->session.ended) {
        karstd_connection_abort(self->connection);
        return;
    }
    if (karstd_slot_check(&self->connection->slot, &problem) == KARST_OK)
        karst_fail(&problem, KARST_ERR_BAD_FRAME, "no hello came within %u s (hello_seconds)",
                   self->connection->service->config->hello_seconds);
    karstd_session_end(&self->session, &problem);
}

/* A draining server ends each session once it is idle, and the connection then finishes. */
bool karstd_hosted_session_is_busy(const void *hosted)
{
    (void)hosted;
    return true;
}
