/* A reconnector makes a new client after each loss, with a backoff that grows while the losses go
 * on. */
#ifndef KARST_CLIENT_RECONNECTOR_H
#define KARST_CLIENT_RECONNECTOR_H

#include <stdbool.h>

#include "base/problem.h"
#include "client-lib/karst.h"

typedef struct karst_reconnector {
    karst_client *client; /* It is NULL during a backoff. */
    karst_client_def def; /* It owns its texts, and a reference to its local instance. */
    uint64_t next_try;
    uint64_t working_since; /* It is 0 until this client has succeeded. */
    uint32_t backoff_ms;
} karst_reconnector;

/* The caller frees the reconnector after a failure too. */
karst_status karst_reconnector_init(karst_reconnector *reconnector, const karst_client_def *def,
                                    karst_problem *problem);
void karst_reconnector_free(karst_reconnector *reconnector);

/* The next connection uses this token, and is made without a backoff. */
karst_status karst_reconnector_set_token(karst_reconnector *reconnector, const char *token);

/* During a backoff, this sleeps for up to `timeout_ms`, and tells whether there is a new client. */
bool karst_reconnector_try(karst_reconnector *reconnector, uint32_t timeout_ms);

/* This tells whether a request that failed so is to be sent again on the next connection. */
static inline bool karst_is_transient(karst_status status)
{
    return status == KARST_ERR_UNAVAILABLE || status == KARST_ERR_BAD_FRAME ||
           status == KARST_ERR_UNAUTHORIZED || status >= KARST_ERR_CONNECTION;
}

/* This frees the client, and with it its last event. */
void karst_reconnector_disconnect(karst_reconnector *reconnector);

/* This notes that the client works. If it goes on for as long as the last backoff, the next is
 * short again. */
void karst_reconnector_succeed(karst_reconnector *reconnector);

#endif
