/* A client that is made anew after each loss, after a pause that grows while the losses go on. */
#ifndef KARST_CLIENT_REDIAL_H
#define KARST_CLIENT_REDIAL_H

#include <stdbool.h>

#include "base/problem.h"
#include "client-lib/karst.h"

typedef struct karst_redial {
    karst_client *client; /* NULL during a pause. */
    karst_client_def def; /* It owns its texts, and a reference to its local instance. */
    uint64_t next_try;
    uint64_t working_since; /* 0 until this client has succeeded. */
    uint32_t pause_ms;
} karst_redial;

/* Free it after a failure too. */
karst_status karst_redial_init(karst_redial *redial, const karst_client_def *def,
                               karst_problem *problem);
void karst_redial_free(karst_redial *redial);

/* For the next connection, which is then not put off. */
karst_status karst_redial_set_token(karst_redial *redial, const char *token);

/* During a pause: sleeps for up to that long, and tells whether there is a new client. */
bool karst_redial_try(karst_redial *redial, uint32_t timeout_ms);

/* Whether a request that failed so is to be sent again on the next connection. */
static inline bool karst_is_passing(karst_status status)
{
    return status == KARST_ERR_UNAVAILABLE || status == KARST_ERR_BAD_FRAME ||
           status == KARST_ERR_UNAUTHORIZED || status >= KARST_ERR_CONNECTION;
}

/* Frees the client, and with it its last event. */
void karst_redial_hang_up(karst_redial *redial);

/* The client works. If it goes on for as long as the last pause, the next is short again. */
void karst_redial_succeed(karst_redial *redial);

#endif
