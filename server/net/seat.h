/* A connection's place under the limits on connections. */
#ifndef KARSTD_NET_SEAT_H
#define KARSTD_NET_SEAT_H

#include "server/service.h"

enum {
    /* Connections that stay open to be told of their refusal. Each holds a descriptor, so further
     * ones are closed without a word. */
    KARSTD_REFUSALS_MAX = 32
};

typedef struct karstd_seat {
    karstd_service *service;
    karstd_metric port; /* The gauge that counts the connections of its port. */
    enum {
        KARSTD_SEATED = 1,
        KARSTD_PORT_FULL,
        KARSTD_ADDRESS_FULL
    } verdict;
    char peer[48];           /* Its address. */
    karstd_account *address; /* Retained. NULL for a proxy. */
} karstd_seat;

/* False, having closed the socket, if there is no room even to refuse it. */
bool karstd_seat_take(karstd_seat *seat, karstd_service *service, karstd_metric port, int socket);

void karstd_seat_leave(karstd_seat *seat);

/* Fails if the connection is only there to be refused. */
karst_status karstd_seat_check(const karstd_seat *seat, karst_problem *problem);

#endif
