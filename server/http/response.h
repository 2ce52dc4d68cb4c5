/* Puts an exchange's response into bytes. */
#ifndef KARST_SERVER_HTTP_RESPONSE_H
#define KARST_SERVER_HTTP_RESPONSE_H

#include <time.h>

#include "runtime/session/output.h"
#include "server/http/exchange.h"

/* Every response starts with these bytes. */
#define KARSTD_RESPONSE_START "HTTP/1.1 "

/* The Date header, which is formatted once a second. A zeroed one is ready for use. */
typedef struct karstd_date {
    time_t second;
    char line[48];
} karstd_date;

/* Appends the response, but for the first `skipped` bytes of KARSTD_RESPONSE_START. With `is_last`
 * it says that the connection closes. */
void karstd_response_write(const karstd_exchange *exchange, karstd_date *date, size_t skipped,
                           bool is_last, karstd_output *output);

#endif
