/* Sessions over TCP: the preamble, framing, and flow control in both directions. */
#ifndef KARSTD_NET_TCP_H
#define KARSTD_NET_TCP_H

#include "server/net/listener.h"
#include "server/service.h"

typedef struct karstd_tcp karstd_tcp;

karstd_tcp *karstd_tcp_start(karstd_service *service, karstd_listener *listener);

/* Tells the clients that have room to hear it, and closes every connection. The loop frees the
 * rest. */
void karstd_tcp_stop(karstd_tcp *tcp);

#endif
