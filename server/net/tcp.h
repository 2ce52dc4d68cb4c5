/* Sessions over TCP: encryption, and flow control in both directions. */
#ifndef KARSTD_NET_TCP_H
#define KARSTD_NET_TCP_H

#include "server/net/listener.h"
#include "server/service.h"

typedef struct karstd_tcp karstd_tcp;

karstd_tcp *karstd_tcp_start(karstd_service *service, karstd_listener *listener);

/* Whether any connection has yet to be sent its last reply. */
bool karstd_tcp_is_busy(const karstd_tcp *tcp);

/* Tells the clients that have room to hear it, and closes every connection. The loop frees the
 * rest. */
void karstd_tcp_stop(karstd_tcp *tcp);

#endif
