/* HTTP/1.1 on a port's connections. Each connection has one request in hand at a time, so pipelined
 * requests take effect and are answered in their order. */
#ifndef KARST_SERVER_HTTP_HTTP_H
#define KARST_SERVER_HTTP_HTTP_H

#include "server/http/response.h"
#include "server/http/viewer.h"
#include "server/net/connection.h"

typedef struct karstd_http {
    karstd_port port;
    karstd_viewer viewer;
    karstd_date date;
} karstd_http;

/* Reads the certificate, if there is one, and the viewer's files. */
karst_status karstd_http_init(karstd_http *http, karstd_network *network,
                              const karstd_config *config, karst_problem *problem);

/* Call it once the network has stopped. It is harmless for a zeroed struct. */
void karstd_http_free(karstd_http *http);

#endif
