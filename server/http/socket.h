/* Sessions over WebSocket. Each binary message holds whole frames. */
#ifndef KARSTD_HTTP_SOCKET_H
#define KARSTD_HTTP_SOCKET_H

#include <libwebsockets.h>

#include "runtime/session/session.h"
#include "server/net/slot.h"

typedef struct karstd_socket karstd_socket;

/* The slot outlasts it. `wire` is a buffer that all of them share. */
karstd_socket *karstd_socket_open(const karstd_slot *slot, struct lws *socket, karst_buffer *wire);
void karstd_socket_free(karstd_socket *client);

void karstd_socket_receive(karstd_socket *client, const void *bytes, size_t size);

/* False when the connection is to close. */
bool karstd_socket_write(karstd_socket *client);

/* Until its session has ended, and the last reply is written. */
bool karstd_socket_is_busy(const karstd_socket *client);

#endif
