/* A connection's place under the limits on connections. */
#ifndef KARST_SERVER_NET_SLOT_H
#define KARST_SERVER_NET_SLOT_H

#include "server/service.h"

enum {
    /* Connections that stay open to be told of their refusal. Each holds a descriptor, so further
     * ones are closed without a word. */
    KARSTD_REFUSALS_MAX = 32
};

typedef struct karstd_slot {
    karstd_service *service;
    karstd_metric port; /* The gauge that counts the connections of its port. */
    enum {
        KARSTD_ADMITTED = 1,
        KARSTD_PORT_FULL,
        KARSTD_ADDRESS_FULL
    } verdict;
    char peer[48];           /* Its address. */
    karstd_account *address; /* Retained. NULL for a proxy. */
} karstd_slot;

/* False, having closed the socket, if there is no room even to refuse it. */
bool karstd_slot_take(karstd_slot *slot, karstd_service *service, karstd_metric port, int socket);

void karstd_slot_leave(karstd_slot *slot);

/* Fails if the connection is only there to be refused. */
karst_status karstd_slot_check(const karstd_slot *slot, karst_problem *problem);

#endif
