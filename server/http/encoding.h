/* The content codings that responses are offered in. */
#ifndef KARST_SERVER_HTTP_ENCODING_H
#define KARST_SERVER_HTTP_ENCODING_H

#include "runtime/store/tile.h"

karstd_encoder karstd_encode_gzip, karstd_encode_zstd;

/* Returns the whole Content-Encoding line, which is empty for identity. */
const char *karstd_encoding_line(karstd_encoding encoding);

#endif
