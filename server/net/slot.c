#include "server/net/slot.h"

#include <string.h>

/* One subscriber has a whole /64 of IPv6, so that is what is counted. */
static karstd_account *identify(karstd_slot *slot, int socket)
{
    union {
        struct sockaddr any;
        struct sockaddr_in6 v6;
    } name = {0};
    char network[sizeof slot->peer] = "";
    uint8_t *bytes = name.v6.sin6_addr.s6_addr;
    (void)getpeername(socket, &name.any, &(socklen_t){sizeof name});
    bool is_v6 = name.any.sa_family == AF_INET6;
    if (is_v6 && IN6_IS_ADDR_V4MAPPED(&name.v6.sin6_addr)) {
        (void)uv_inet_ntop(AF_INET, bytes + 12, slot->peer, sizeof slot->peer);
    } else {
        (void)uv_ip_name(&name.any, slot->peer, sizeof slot->peer);
        memset(bytes + 8, 0, 8);
        (void)uv_ip_name(&name.any, network, sizeof network);
    }
    if (karst_list_has(slot->service->config->proxies, slot->peer))
        return NULL;
    return karstd_account_open(&slot->service->runtime.accounts, 'a',
                               network[0] ? network : slot->peer);
}

void karstd_slot_take(karstd_slot *slot, karstd_service *service, karstd_slots *port, int socket)
{
    const karstd_config *config = service->config;
    *slot = (karstd_slot){service, port, KARSTD_ADMITTED};
    slot->address = identify(slot, socket);
    if (slot->address && slot->address->connections >= config->address_connections)
        slot->verdict = KARSTD_ADDRESS_FULL;
    if (port->taken >= config->max_connections)
        slot->verdict = KARSTD_PORT_FULL;
    if (slot->verdict != KARSTD_ADMITTED) {
        karstd_count(service->metrics, KARSTD_CONNECTIONS_REFUSED, 1);
        return;
    }
    karstd_gauge(service->metrics, port->gauge, ++port->taken);
    if (slot->address)
        slot->address->connections++;
}

void karstd_slot_leave(karstd_slot *slot)
{
    if (slot->verdict == KARSTD_ADMITTED) {
        karstd_gauge(slot->service->metrics, slot->port->gauge, --slot->port->taken);
        if (slot->address)
            slot->address->connections--;
    }
    karstd_account_release(slot->address);
    *slot = (karstd_slot){0};
}

karst_status karstd_slot_check(const karstd_slot *slot, karst_problem *problem)
{
    const karstd_config *config = slot->service->config;
    if (slot->verdict == KARSTD_PORT_FULL)
        return karst_fail(problem, KARST_ERR_LIMIT,
                          "the server has its limit of %u connections (max_connections)",
                          config->max_connections);
    if (slot->verdict == KARSTD_ADDRESS_FULL)
        return karst_fail(problem, KARST_ERR_LIMIT,
                          "%s has its limit of %u connections (address_connections)", slot->peer,
                          config->address_connections);
    return KARST_OK;
}
