/* This is the POSIX half of system.c. Errors are errno's numbers, and 0 is none. It keeps to what
 * POSIX.1-2008 and macOS both have, which tests/setup/test_portability.py lists. */
#ifndef KARST_CLIENT_SYSTEM_POSIX_H
#define KARST_CLIENT_SYSTEM_POSIX_H

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

typedef int os_socket;
typedef atomic_int os_counter;

#define OS_NO_SOCKET (-1)
#define OS_NO_MEMORY ENOMEM
#define OS_CONNECTING EINPROGRESS
#define OS_TIMED_OUT ETIMEDOUT
#define OS_NO_SIGNAL MSG_NOSIGNAL
#define OS_SIZE(size) (size)
#define OS_THREAD(name, argument) void *name(void *argument) // NOLINT: a declaration.

#define os_add(counter, step) (atomic_fetch_add(counter, step) + (step))
#define os_error() errno
#define os_try_again(error) ((error) == EAGAIN || (error) == EINTR)
#define os_explain(error, text, size) (void)strerror_r(error, text, size)
#define os_enter_network() 0
#define os_leave_network() (void)0
#define os_close close
#define os_sleep(milliseconds) (void)poll(NULL, 0, milliseconds)

static inline uint64_t os_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

/* The socket never blocks, and programs that the game starts do not inherit it. Setting those
 * flags cannot fail on a new socket. */
static inline os_socket os_open(int family)
{
    os_socket sock = socket(family, SOCK_STREAM, 0);
    if (sock != OS_NO_SOCKET) {
        (void)fcntl(sock, F_SETFD, FD_CLOEXEC);
        (void)fcntl(sock, F_SETFL, O_NONBLOCK);
    }
    return sock;
}

static inline int os_start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    int error = pthread_create(&thread, NULL, run, argument);
    return error ? error : pthread_detach(thread);
}

/* This tells whether the socket became ready, or failed. */
static inline bool os_wait(os_socket sock, bool to_read, bool to_write, int milliseconds)
{
    struct pollfd wanted = {sock, (short)((to_read ? POLLIN : 0) | (to_write ? POLLOUT : 0))};
    return poll(&wanted, 1, milliseconds) > 0;
}

#endif
