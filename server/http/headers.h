/* The request headers whose values have a grammar (RFC 9110). */
#ifndef KARSTD_HTTP_HEADERS_H
#define KARSTD_HTTP_HEADERS_H

#include <stdbool.h>

/* Whether Accept-Encoding allows zstd, and does not rank no encoding above it. */
bool karstd_accepts_zstd(const char *accept_encoding);

/* Whether If-None-Match is "*" or lists `tag`, which is given without quotes. */
bool karstd_lists_etag(const char *if_none_match, const char *tag);

#endif
