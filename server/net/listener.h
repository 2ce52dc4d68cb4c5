/* A listening socket. Both ports use one, so that they start and fail alike. */
#ifndef KARSTD_NET_LISTENER_H
#define KARSTD_NET_LISTENER_H

#include <uv.h>

#include "proto/values.h"

typedef struct karstd_listener {
    uv_tcp_t socket;
    karst_address bound; /* A numeric host, and the real port. */
    /* To be set before the loop runs. It must call uv_accept on `socket`. */
    void (*accept)(void *context, uv_stream_t *socket);
    void *context;
} karstd_listener;

/* `flag` names the setting in messages. The listener is to be closed even after a failure. */
karst_status karstd_listen(karstd_listener *listener, uv_loop_t *loop, const char *flag,
                           const karst_address *address, karst_problem *problem);

/* Harmless for a zeroed listener. */
void karstd_listener_close(karstd_listener *listener);

typedef struct karstd_address_text {
    char text[sizeof(karst_address) + 8];
} karstd_address_text;

/* "HOST:PORT" or "[IPV6]:PORT". */
karstd_address_text karstd_address_print(const karst_address *address);

#endif
