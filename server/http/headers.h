/* The request headers whose values have a grammar (RFC 9110). */
#ifndef KARST_SERVER_HTTP_HEADERS_H
#define KARST_SERVER_HTTP_HEADERS_H

#include <stdbool.h>

#include "runtime/store/tile.h"

/* Chooses zstd, or else gzip, if Accept-Encoding allows it and does not rank identity above it.
 * zstd wins whatever their weights, since it is the smaller and tiles are stored so. */
karstd_encoding karstd_choose_encoding(const char *accept_encoding);

/* Whether a list such as Upgrade's has `token`, in either case. */
bool karstd_lists_token(const char *list, const char *token);

/* Whether If-None-Match is "*" or lists `tag`, which is given without quotes. */
bool karstd_lists_etag(const char *if_none_match, const char *tag);

#endif
