/* A request's head, from the library's form to an exchange. */
#ifndef KARSTD_HTTP_REQUEST_H
#define KARSTD_HTTP_REQUEST_H

#include <libwebsockets.h>

#include "server/http/exchange.h"

/* False if the request's end is not known, so that none can follow it. */
bool karstd_request_read(struct lws *socket, karstd_exchange *exchange);

/* False, having responded, for a body that is not to be read. */
bool karstd_request_body_size(struct lws *socket, karstd_exchange *exchange, uint64_t *size);

#endif
