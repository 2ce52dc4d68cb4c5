#include "client-lib/system.h"

#include <errno.h>
#include <limits.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum {
    LOOKUP_NAP_MS = 2,
    ATTEMPT_MS = 2000 /* For an address that is not the host's last. */
};

/* A lookup cannot be interrupted, so its thread shares the socket and the last owner frees it. */
struct karst_socket {
    atomic_int owners;
    atomic_bool looked_up; /* Hands the next two fields from the thread to the client. */
    int lookup_error;
    struct addrinfo *found;
    karst_address address;
    const struct addrinfo *attempt;
    uint64_t attempt_began;
    int descriptor;
};

uint64_t karst_system_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static karst_status fail_with(int error, karst_problem *problem)
{
    char reason[128] = "";
    (void)strerror_r(error, reason, sizeof reason);
    return karst_fail(problem, KARST_ERR_CONNECTION, "%s", reason);
}

static void release(karst_socket *sock)
{
    if (atomic_fetch_sub(&sock->owners, 1) > 1)
        return;
    if (sock->found)
        freeaddrinfo(sock->found);
    free(sock);
}

static int look_up(karst_socket *sock, int flags)
{
    char port[8];
    (void)snprintf(port, sizeof port, "%u", sock->address.port);
    struct addrinfo hints = {.ai_flags = flags | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    return getaddrinfo(sock->address.host, port, &hints, &sock->found);
}

static void *look_up_name(void *argument)
{
    karst_socket *sock = argument;
    sock->lookup_error = look_up(sock, 0);
    sock->looked_up = true;
    release(sock);
    return NULL;
}

karst_socket *karst_socket_open(const karst_address *address, karst_problem *problem)
{
    karst_socket *sock = calloc(1, sizeof *sock);
    if (!sock) {
        fail_with(ENOMEM, problem);
        return NULL;
    }
    sock->address = *address;
    sock->descriptor = -1;
    bool numeric = look_up(sock, AI_NUMERICHOST) == 0;
    atomic_init(&sock->looked_up, numeric);
    atomic_init(&sock->owners, numeric ? 1 : 2);
    if (numeric)
        return sock;
    pthread_t thread;
    int error = pthread_create(&thread, NULL, look_up_name, sock);
    if (error) {
        free(sock);
        fail_with(error, problem);
        return NULL;
    }
    pthread_detach(thread);
    return sock;
}

static void end_attempt(karst_socket *sock)
{
    if (sock->descriptor >= 0)
        close(sock->descriptor);
    sock->descriptor = -1;
}

void karst_socket_close(karst_socket *sock)
{
    end_attempt(sock);
    release(sock);
}

/* Both give 0 when connected, and otherwise an errno, which is EINPROGRESS while there is hope. */
static int begin_attempt(karst_socket *sock)
{
    const struct addrinfo *to = sock->attempt;
    sock->attempt_began = karst_system_now();
    sock->descriptor = socket(to->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (sock->descriptor < 0)
        return errno;
    (void)setsockopt(sock->descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return connect(sock->descriptor, to->ai_addr, to->ai_addrlen) == 0 ? 0 : errno;
}

static int check_attempt(const karst_socket *sock)
{
    if (poll(&(struct pollfd){.fd = sock->descriptor, .events = POLLOUT}, 1, 0) <= 0) {
        bool overdue = karst_system_now() - sock->attempt_began > ATTEMPT_MS;
        return overdue && sock->attempt->ai_next ? ETIMEDOUT : EINPROGRESS;
    }
    int error = 0;
    socklen_t size = sizeof error;
    return getsockopt(sock->descriptor, SOL_SOCKET, SO_ERROR, &error, &size) == 0 ? error : errno;
}

karst_status karst_socket_connect(karst_socket *sock, bool *connected, karst_problem *problem)
{
    *connected = false;
    if (!sock->looked_up)
        return KARST_OK;
    if (sock->lookup_error)
        return karst_fail(problem, KARST_ERR_CONNECTION, "%s", gai_strerror(sock->lookup_error));
    if (!sock->attempt)
        sock->attempt = sock->found;
    for (;; sock->attempt = sock->attempt->ai_next) {
        int error = sock->descriptor < 0 ? begin_attempt(sock) : check_attempt(sock);
        *connected = error == 0;
        if (error == 0 || error == EINPROGRESS)
            return KARST_OK;
        end_attempt(sock);
        if (!sock->attempt->ai_next)
            return fail_with(error, problem);
    }
}

size_t karst_socket_send(karst_socket *sock, const void *bytes, size_t size)
{
    ssize_t sent = send(sock->descriptor, bytes, size, MSG_NOSIGNAL);
    return sent > 0 ? (size_t)sent : 0;
}

karst_status karst_socket_receive(karst_socket *sock, void *bytes, size_t capacity,
                                  size_t *received, karst_problem *problem)
{
    ssize_t count = recv(sock->descriptor, bytes, capacity, 0);
    *received = count > 0 ? (size_t)count : 0;
    if (count == 0)
        return karst_fail(problem, KARST_ERR_CONNECTION, "the server closed it");
    return count > 0 || errno == EAGAIN || errno == EINTR ? KARST_OK : fail_with(errno, problem);
}

void karst_socket_sleep(karst_socket *sock, bool sending, uint32_t timeout_ms)
{
    if (sock->descriptor < 0 && timeout_ms > LOOKUP_NAP_MS)
        timeout_ms = LOOKUP_NAP_MS;
    struct pollfd wanted = {.fd = sock->descriptor, .events = sending ? POLLIN | POLLOUT : POLLIN};
    (void)poll(&wanted, 1, (int)timeout_ms);
}

void karst_system_sleep(uint32_t milliseconds)
{
    (void)poll(NULL, 0, milliseconds > INT_MAX ? INT_MAX : (int)milliseconds);
}
