/* Sessions over TCP: the opening, and Noise encryption. */
#ifndef KARST_SERVER_NET_TCP_H
#define KARST_SERVER_NET_TCP_H

#include "server/net/connection.h"

/* Gives the port for karstd_port_accept. */
karstd_port karstd_tcp_port(karstd_network *network);

#endif
