/* What the TCP and WebSocket protocols have in common: a session on a connection. */
#ifndef KARST_SERVER_NET_HOSTED_SESSION_H
#define KARST_SERVER_NET_HOSTED_SESSION_H

#include "runtime/session/session.h"
#include "server/net/connection.h"

/* A protocol's state starts with this, so that the last two functions fit a karstd_protocol. */
typedef struct karstd_hosted_session {
    karstd_connection *connection;
    karstd_session session;
    bool awaits_hello; /* The connection still has the deadline for the hello. */
} karstd_hosted_session;

/* Starts the session, and the time that the client has for its hello. */
void karstd_hosted_session_init(karstd_hosted_session *hosted, karstd_connection *connection);

/* Takes the session's next frames, none if `budget` is 0. If they are its last, this finishes the
 * connection and sets `*is_last`. */
karstd_output karstd_hosted_session_output(karstd_hosted_session *hosted, size_t budget,
                                           bool *is_last);

void karstd_hosted_session_expire(void *hosted);
bool karstd_hosted_session_is_busy(const void *hosted);

static inline bool karstd_hosted_session_wants_input(const karstd_hosted_session *hosted)
{
    return karstd_session_listening(&hosted->session) && !hosted->session.has_backlog;
}

#endif
