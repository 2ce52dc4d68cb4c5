/* This is all that libkarst asks of the operating system. Only the two functions that sleep block.
 *
 * system.c is written for BSD sockets. Where systems differ it uses the names of system_posix.h or
 * system_windows.h. */
#ifndef KARST_CLIENT_SYSTEM_H
#define KARST_CLIENT_SYSTEM_H

#include <stdbool.h>

#include "proto/values.h"

/* This returns the milliseconds since some moment, and never goes back. */
uint64_t karst_system_now(void);

void karst_system_sleep(uint32_t milliseconds);

/* This starts an outgoing TCP connection with its name lookup, or returns NULL with the problem. */
void *karst_socket_open(const karst_address *address, karst_problem *problem);

/* These make up TCP's karst_transport. Connecting tries each address of the host in turn. */
karst_status karst_socket_connect(void *connection, bool *connected, karst_problem *problem);
size_t karst_socket_send(void *connection, const void *bytes, size_t size);
karst_status karst_socket_receive(void *connection, void *bytes, size_t capacity, size_t *received,
                                  karst_problem *problem);
void karst_socket_sleep(void *connection, bool sending, uint32_t timeout_ms);
void karst_socket_close(void *connection);

/* Returns the system's handle of a connected socket, for an event loop to wait on. */
uintptr_t karst_socket_descriptor(const void *connection);

#endif
