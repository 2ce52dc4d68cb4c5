/* HTTP/1.1 through libwebsockets, on the server's loop. No other folder includes that library. */
#ifndef KARSTD_HTTP_HTTP_H
#define KARSTD_HTTP_HTTP_H

#include "server/net/listener.h"
#include "server/service.h"

typedef struct karstd_http karstd_http;

/* NULL on failure. */
karstd_http *karstd_http_start(karstd_service *service, karstd_listener *listener,
                               karst_problem *problem);

/* Reads the certificate again, for new connections. After a failure the old one stands. */
karst_status karstd_http_reload(const karstd_http *http, karst_problem *problem);

/* Whether a response, or a WebSocket's last reply, has yet to be written. */
bool karstd_http_is_busy(const karstd_http *http);

/* Gives up every request, and starts to close the connections. */
void karstd_http_stop(karstd_http *http);

/* After the loop has run out. */
void karstd_http_free(karstd_http *http);

#endif
