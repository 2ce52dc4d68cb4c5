#define _GNU_SOURCE /* NOLINT: for accept4. */
#include "server/net/listener.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/process.h"
#include "server/net/connection.h"

enum {
    ACCEPTS_PER_TURN = 64,
    PAUSE_MILLISECONDS = 100,
    KEEPALIVE_SECONDS = 60,
    /* What has gone to the kernel can no longer be overtaken or cancelled, so it is to hold little
     * that is unsent. */
    KERNEL_UNSENT_BYTES = 64 << 10
};

karstd_address_text karstd_address_print(const karst_address *address)
{
    karstd_address_text printed;
    (void)snprintf(printed.text, sizeof printed.text,
                   strchr(address->host, ':') ? "[%s]:%u" : "%s:%u", address->host, address->port);
    return printed;
}

bool karstd_is_loopback(const char *host)
{
    return strncmp(host, "127.", 4) == 0 || strcmp(host, "::1") == 0;
}

static void set_option(int socket, int level, int name, int value)
{
    (void)setsockopt(socket, level, name, &value, sizeof value);
}

static void on_readable(uv_poll_t *poll, int status, int events);

static void resume(uv_timer_t *timer)
{
    karstd_listener *listener = timer->data;
    uv_poll_start(&listener->poll, UV_READABLE, on_readable);
}

/* Not uv_listen, which spins for good once it has run out of descriptors and lost its spare. */
static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    karstd_listener *listener = poll->data;
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        int socket = accept4(listener->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (socket < 0 && errno != EAGAIN && errno != ECONNABORTED) {
            uv_poll_stop(poll);
            uv_timer_start(&listener->pause, resume, PAUSE_MILLISECONDS, 0);
        }
        if (socket < 0)
            return;
        karstd_port_accept(listener->port, socket);
    }
}

/* Gives 0 or an error of libuv's. */
static int open_socket(karstd_listener *listener, const struct addrinfo *place)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } name = {0};
    int own = socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (own < 0)
        return uv_translate_sys_error(errno);
    set_option(own, SOL_SOCKET, SO_REUSEADDR, 1);
    /* Accepted sockets inherit these. */
    set_option(own, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(own, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(own, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_SECONDS);
    set_option(own, IPPROTO_TCP, TCP_NOTSENT_LOWAT, KERNEL_UNSENT_BYTES);
    if (bind(own, place->ai_addr, place->ai_addrlen) != 0 || listen(own, SOMAXCONN) != 0 ||
        getsockname(own, &name.any, &(socklen_t){sizeof name}) != 0) {
        int error = uv_translate_sys_error(errno);
        close(own);
        return error;
    }
    listener->socket = own;
    listener->bound.port =
        ntohs(name.any.sa_family == AF_INET ? name.v4.sin_port : name.v6.sin6_port);
    return uv_ip_name(&name.any, listener->bound.host, sizeof listener->bound.host);
}

karst_status karstd_listen(karstd_listener *listener, uv_loop_t *loop, const char *flag,
                           const karst_address *address, karst_problem *problem)
{
    char port[8];
    (void)snprintf(port, sizeof port, "%u", address->port);
    uv_getaddrinfo_t lookup = {0};
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int result = uv_getaddrinfo(loop, &lookup, NULL, address->host, port, &hints);
    if (result == 0)
        result = open_socket(listener, lookup.addrinfo);
    uv_freeaddrinfo(lookup.addrinfo);
    if (result != 0)
        return karst_fail(problem, KARST_ERR_CONNECTION,
                          "cannot listen on %s: %s; choose another address with %s HOST:PORT",
                          karstd_address_print(address).text, uv_strerror(result), flag);
    karstd_must_succeed(uv_poll_init_socket(loop, &listener->poll, listener->socket));
    karstd_must_succeed(uv_timer_init(loop, &listener->pause));
    listener->poll.data = listener->pause.data = listener;
    listener->is_open = true;
    resume(&listener->pause);
    return KARST_OK;
}

void karstd_listener_close(karstd_listener *listener)
{
    if (!listener->is_open)
        return;
    listener->is_open = false;
    uv_close((uv_handle_t *)&listener->poll, NULL);
    uv_close((uv_handle_t *)&listener->pause, NULL);
    close(listener->socket);
}
