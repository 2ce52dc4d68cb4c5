#include "server/net/seat.h"

#include <string.h>
#include <unistd.h>

/* One subscriber has a whole /64 of IPv6, so that is what is counted. */
static karstd_account *identify(karstd_seat *seat, int socket)
{
    union {
        struct sockaddr any;
        struct sockaddr_in6 v6;
    } name = {0};
    char network[sizeof seat->peer] = "";
    uint8_t *bytes = name.v6.sin6_addr.s6_addr;
    (void)getpeername(socket, &name.any, &(socklen_t){sizeof name});
    bool is_v6 = name.any.sa_family == AF_INET6;
    if (is_v6 && IN6_IS_ADDR_V4MAPPED(&name.v6.sin6_addr)) {
        (void)uv_inet_ntop(AF_INET, bytes + 12, seat->peer, sizeof seat->peer);
    } else {
        (void)uv_ip_name(&name.any, seat->peer, sizeof seat->peer);
        memset(bytes + 8, 0, 8);
        (void)uv_ip_name(&name.any, network, sizeof network);
    }
    if (karst_list_has(seat->service->config->proxies, seat->peer))
        return NULL;
    return karstd_account_open(&seat->service->guard.accounts, 'a',
                               network[0] ? network : seat->peer);
}

bool karstd_seat_take(karstd_seat *seat, karstd_service *service, karstd_metric port, int socket)
{
    const karstd_config *config = service->config;
    *seat = (karstd_seat){service, port, KARSTD_SEATED};
    seat->address = identify(seat, socket);
    if (service->metrics->values[port] >= config->max_connections)
        seat->verdict = KARSTD_PORT_FULL;
    else if (seat->address && seat->address->connections >= config->address_connections)
        seat->verdict = KARSTD_ADDRESS_FULL;
    if (seat->verdict != KARSTD_SEATED) {
        karstd_count(service->metrics, KARSTD_CONNECTIONS_REFUSED, 1);
        if (++service->refusals <= KARSTD_REFUSALS_MAX)
            return true;
        karstd_seat_leave(seat);
        close(socket);
        return false;
    }
    karstd_count(service->metrics, port, 1);
    if (seat->address)
        seat->address->connections++;
    return true;
}

void karstd_seat_leave(karstd_seat *seat)
{
    if (seat->verdict == KARSTD_SEATED) {
        karstd_count(seat->service->metrics, seat->port, -1);
        if (seat->address)
            seat->address->connections--;
    } else {
        seat->service->refusals--;
    }
    karstd_account_release(seat->address);
    *seat = (karstd_seat){0};
}

karst_status karstd_seat_check(const karstd_seat *seat, karst_problem *problem)
{
    const karstd_config *config = seat->service->config;
    if (seat->verdict == KARSTD_PORT_FULL)
        return karst_fail(problem, KARST_ERR_LIMIT,
                          "the server has its limit of %u connections (max_connections)",
                          config->max_connections);
    if (seat->verdict == KARSTD_ADDRESS_FULL)
        return karst_fail(problem, KARST_ERR_LIMIT,
                          "%s has its limit of %u connections (address_connections)", seat->peer,
                          config->address_connections);
    return KARST_OK;
}
