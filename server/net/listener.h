/* A listening socket. Both ports use one, so that they start and fail alike. */
#ifndef KARST_SERVER_NET_LISTENER_H
#define KARST_SERVER_NET_LISTENER_H

#include <uv.h>

#include "proto/values.h"

typedef struct karstd_listener {
    bool is_open;
    int socket;
    uv_poll_t poll;
    uv_timer_t pause; /* While there is no descriptor to be had, connections wait in the kernel. */
    karst_address bound;      /* A numeric host, and the real port. */
    struct karstd_port *port; /* It takes the connections, and must be set before the loop runs. */
} karstd_listener;

/* `flag` names the setting in messages. */
karst_status karstd_listen(karstd_listener *listener, uv_loop_t *loop, const char *flag,
                           const karst_address *address, karst_problem *problem);

/* Harmless for a zeroed or closed listener. */
void karstd_listener_close(karstd_listener *listener);

/* Of a numeric host. */
bool karstd_is_loopback(const char *host);

typedef struct karstd_address_text {
    char text[sizeof(karst_address) + 8];
} karstd_address_text;

/* "HOST:PORT" or "[IPV6]:PORT". */
karstd_address_text karstd_address_print(const karst_address *address);

#endif
