/* Sessions over WebSocket (RFC 6455), through wslay. Each binary message that the server sends
 * holds whole frames of the Karst protocol. */
#ifndef KARST_SERVER_HTTP_WEBSOCKET_H
#define KARST_SERVER_HTTP_WEBSOCKET_H

#include "server/net/connection.h"

/* Makes this the protocol of a connection whose handshake has been answered. */
void karstd_websocket_start(karstd_connection *connection);

#endif
