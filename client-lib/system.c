#include "client-lib/system.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include "client-lib/system_windows.h"
#else
#include "client-lib/system_posix.h"
#endif

enum {
    LOOKUP_POLL_MS = 2,
    ATTEMPT_MS = 2000 /* Each address of a host but the last is tried for this long. */
};

/* A lookup cannot be interrupted, so its thread shares the socket and the last owner frees it. */
typedef struct karst_socket {
    os_counter owners;
    os_counter looked_up; /* It hands the next two fields from the thread to the client. */
    int lookup_error;
    struct addrinfo *found;
    karst_address address;
    const struct addrinfo *attempt;
    uint64_t attempt_began;
    os_socket descriptor;
} karst_socket;

uint64_t karst_system_now(void)
{
    return os_now();
}

static karst_status fail_with(int error, karst_problem *problem)
{
    char reason[128] = "";
    os_explain(error, reason, sizeof reason);
    return karst_fail(problem, KARST_ERR_CONNECTION, "%s", reason);
}

static void release(karst_socket *sock)
{
    if (os_add(&sock->owners, -1) > 0)
        return;
    if (sock->found)
        freeaddrinfo(sock->found);
    free(sock);
    os_leave_network();
}

static int look_up(karst_socket *sock, int flags)
{
    char port[8];
    (void)snprintf(port, sizeof port, "%u", sock->address.port);
    struct addrinfo hints = {.ai_flags = flags | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    return getaddrinfo(sock->address.host, port, &hints, &sock->found);
}

static OS_THREAD(look_up_name, argument)
{
    karst_socket *sock = argument;
    sock->lookup_error = look_up(sock, 0);
    (void)os_add(&sock->looked_up, 1);
    release(sock);
    return 0;
}

void *karst_socket_open(const karst_address *address, karst_problem *problem)
{
    karst_socket *sock = calloc(1, sizeof *sock);
    int error = sock ? os_enter_network() : OS_NO_MEMORY;
    if (error) {
        free(sock);
        fail_with(error, problem);
        return NULL;
    }
    sock->address = *address;
    sock->descriptor = OS_NO_SOCKET;
    bool numeric = look_up(sock, AI_NUMERICHOST) == 0;
    sock->looked_up = numeric;
    sock->owners = numeric ? 1 : 2;
    if (numeric || (error = os_start_thread(look_up_name, sock)) == 0)
        return sock;
    sock->owners = 1;
    release(sock);
    fail_with(error, problem);
    return NULL;
}

static void end_attempt(karst_socket *sock)
{
    if (sock->descriptor != OS_NO_SOCKET)
        os_close(sock->descriptor);
    sock->descriptor = OS_NO_SOCKET;
}

void karst_socket_close(void *connection)
{
    karst_socket *sock = connection;
    end_attempt(sock);
    release(sock);
}

uintptr_t karst_socket_descriptor(const void *connection)
{
    return (uintptr_t)((const karst_socket *)connection)->descriptor;
}

/* These two return 0 when connected, and otherwise an error, which is OS_CONNECTING while the
 * attempt goes on. */
static int begin_attempt(karst_socket *sock)
{
    const struct addrinfo *to = sock->attempt;
    const int on = 1;
    sock->attempt_began = karst_system_now();
    sock->descriptor = os_open(to->ai_family);
    if (sock->descriptor == OS_NO_SOCKET)
        return os_error();
    (void)setsockopt(sock->descriptor, IPPROTO_TCP, TCP_NODELAY, (const char *)&on, sizeof on);
    return connect(sock->descriptor, to->ai_addr, (socklen_t)to->ai_addrlen) == 0 ? 0 : os_error();
}

static int check_attempt(const karst_socket *sock)
{
    if (!os_wait(sock->descriptor, false, true, 0)) {
        bool overdue = karst_system_now() - sock->attempt_began > ATTEMPT_MS;
        return overdue && sock->attempt->ai_next ? OS_TIMED_OUT : OS_CONNECTING;
    }
    int error = 0;
    socklen_t size = sizeof error;
    return getsockopt(sock->descriptor, SOL_SOCKET, SO_ERROR, (char *)&error, &size) == 0
               ? error
               : os_error();
}

karst_status karst_socket_connect(void *connection, bool *connected, karst_problem *problem)
{
    karst_socket *sock = connection;
    *connected = false;
    if (os_add(&sock->looked_up, 0) == 0)
        return KARST_OK;
    if (sock->lookup_error)
        return karst_fail(problem, KARST_ERR_CONNECTION, "%s", gai_strerror(sock->lookup_error));
    if (!sock->attempt)
        sock->attempt = sock->found;
    for (;; sock->attempt = sock->attempt->ai_next) {
        int error = sock->descriptor == OS_NO_SOCKET ? begin_attempt(sock) : check_attempt(sock);
        *connected = error == 0;
        if (error == 0 || error == OS_CONNECTING)
            return KARST_OK;
        end_attempt(sock);
        if (!sock->attempt->ai_next)
            return fail_with(error, problem);
    }
}

size_t karst_socket_send(void *connection, const void *bytes, size_t size)
{
    karst_socket *sock = connection;
    int64_t sent = send(sock->descriptor, bytes, OS_SIZE(size), OS_NO_SIGNAL);
    return sent > 0 ? (size_t)sent : 0;
}

karst_status karst_socket_receive(void *connection, void *bytes, size_t capacity, size_t *received,
                                  karst_problem *problem)
{
    karst_socket *sock = connection;
    int64_t count = recv(sock->descriptor, bytes, OS_SIZE(capacity), 0);
    *received = count > 0 ? (size_t)count : 0;
    if (count == 0)
        return karst_fail(problem, KARST_ERR_CONNECTION, "the server closed it");
    return count > 0 || os_try_again(os_error()) ? KARST_OK : fail_with(os_error(), problem);
}

static int capped(uint32_t milliseconds)
{
    return milliseconds > INT_MAX ? INT_MAX : (int)milliseconds;
}

void karst_socket_sleep(void *connection, bool sending, uint32_t timeout_ms)
{
    karst_socket *sock = connection;
    if (sock->descriptor == OS_NO_SOCKET)
        karst_system_sleep(timeout_ms < LOOKUP_POLL_MS ? timeout_ms : LOOKUP_POLL_MS);
    else
        (void)os_wait(sock->descriptor, true, sending, capped(timeout_ms));
}

void karst_system_sleep(uint32_t milliseconds)
{
    os_sleep(capped(milliseconds));
}
