#include "server/net/listener.h"

#include <stdio.h>
#include <string.h>

#include "server/base/process.h"

karstd_address_text karstd_address_print(const karst_address *address)
{
    karstd_address_text printed;
    (void)snprintf(printed.text, sizeof printed.text,
                   strchr(address->host, ':') ? "[%s]:%u" : "%s:%u", address->host, address->port);
    return printed;
}

static void on_connection(uv_stream_t *socket, int status)
{
    const karstd_listener *listener = socket->data;
    if (status == 0)
        listener->accept(listener->context, socket);
}

static int bind_to(uv_tcp_t *socket, const karst_address *address)
{
    char port[8];
    (void)snprintf(port, sizeof port, "%u", address->port);
    uv_getaddrinfo_t lookup;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int result = uv_getaddrinfo(socket->loop, &lookup, NULL, address->host, port, &hints);
    if (result != 0)
        return result;
    result = uv_tcp_bind(socket, lookup.addrinfo->ai_addr, 0);
    uv_freeaddrinfo(lookup.addrinfo);
    return result;
}

static int read_address(const uv_tcp_t *socket, karst_address *address)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } name;
    int size = sizeof name;
    int result = uv_tcp_getsockname(socket, &name.any, &size);
    if (result != 0)
        return result;
    address->port = ntohs(name.any.sa_family == AF_INET ? name.v4.sin_port : name.v6.sin6_port);
    return uv_ip_name(&name.any, address->host, sizeof address->host);
}

karst_status karstd_listen(karstd_listener *listener, uv_loop_t *loop, const char *flag,
                           const karst_address *address, karst_problem *problem)
{
    karstd_must_succeed(uv_tcp_init(loop, &listener->socket));
    listener->socket.data = listener;
    int result = bind_to(&listener->socket, address);
    if (result == 0)
        result = uv_listen((uv_stream_t *)&listener->socket, SOMAXCONN, on_connection);
    if (result == 0)
        result = read_address(&listener->socket, &listener->bound);
    if (result == 0)
        return KARST_OK;
    return karst_fail(problem, KARST_ERR_CONNECTION,
                      "cannot listen on %s: %s; choose another address with %s HOST:PORT",
                      karstd_address_print(address).text, uv_strerror(result), flag);
}

void karstd_listener_close(karstd_listener *listener)
{
    if (listener->socket.data)
        uv_close((uv_handle_t *)&listener->socket, NULL);
}
