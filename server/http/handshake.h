/* The HTTP request that opens a WebSocket (RFC 6455, section 4). */
#ifndef KARST_SERVER_HTTP_HANDSHAKE_H
#define KARST_SERVER_HTTP_HANDSHAKE_H

#include "server/http/exchange.h"

/* Any other offer to upgrade is ignored, and its request is answered as usual. */
bool karstd_asks_for_websocket(const karstd_exchange *exchange);

/* Responds with 101, or with what is wrong. */
void karstd_respond_to_handshake(karstd_exchange *exchange);

#endif
