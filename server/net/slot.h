/* A connection's place under the limits on connections. */
#ifndef KARST_SERVER_NET_SLOT_H
#define KARST_SERVER_NET_SLOT_H

#include "server/service.h"

enum {
    /* Connections that stay open to be told of their refusal. Each holds a descriptor, so the
     * oldest is closed without a word when there are more. */
    KARSTD_REFUSALS_MAX = 32
};

/* The connections of one port that are within the limits. */
typedef struct karstd_slots {
    karstd_metric gauge; /* It reports the count. */
    uint32_t taken;
} karstd_slots;

typedef struct karstd_slot {
    karstd_service *service;
    karstd_slots *port;
    enum {
        KARSTD_ADMITTED = 1,
        KARSTD_PORT_FULL,
        KARSTD_ADDRESS_FULL
    } verdict;
    char peer[48];           /* The client's address, as text. */
    karstd_account *address; /* It is retained, and is NULL for a proxy. */
} karstd_slot;

/* Counts a new connection, or else notes in the verdict which limit it is over. */
void karstd_slot_take(karstd_slot *slot, karstd_service *service, karstd_slots *port, int socket);

void karstd_slot_leave(karstd_slot *slot);

/* Fails if the connection is only there to be refused. */
karst_status karstd_slot_check(const karstd_slot *slot, karst_problem *problem);

#endif
