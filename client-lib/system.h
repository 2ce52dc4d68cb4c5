/* All that libkarst asks of the operating system. Only the two that sleep block.
 *
 * system.c is written for BSD sockets. Where systems differ it uses the names of system_posix.h or
 * system_windows.h. */
#ifndef KARST_CLIENT_SYSTEM_H
#define KARST_CLIENT_SYSTEM_H

#include <stdbool.h>

#include "proto/values.h"

/* Milliseconds since some moment; it never goes back. */
uint64_t karst_system_now(void);

void karst_system_sleep(uint32_t milliseconds);

/* An outgoing TCP connection, from the name lookup on. */
typedef struct karst_socket karst_socket;

/* NULL on failure. The messages of these functions give the reason alone, without the address. */
karst_socket *karst_socket_open(const karst_address *address, karst_problem *problem);
void karst_socket_close(karst_socket *sock);

/* Takes the next step toward a connection, trying each address of the host in turn. */
karst_status karst_socket_connect(karst_socket *sock, bool *connected, karst_problem *problem);

/* How many bytes were taken. A broken connection shows when receiving, after its last bytes. */
size_t karst_socket_send(karst_socket *sock, const void *bytes, size_t size);

/* `*received` is 0 if nothing is there yet. The end of the stream is a failure. */
karst_status karst_socket_receive(karst_socket *sock, void *bytes, size_t capacity,
                                  size_t *received, karst_problem *problem);

/* Returns when there may be something to do, or sooner. */
void karst_socket_sleep(karst_socket *sock, bool sending, uint32_t timeout_ms);

#endif
