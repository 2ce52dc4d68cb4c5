/* For LD_PRELOAD: each send takes longer than a turn of karstd's loop, as on a machine that is
 * overloaded, and the socket takes only a few of its bytes. */
#define _GNU_SOURCE /* NOLINT: for syscall. */
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    NANOSECONDS = 4000000,
    BYTES = 100
};

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
ssize_t sendmsg(int file, const struct msghdr *message, int flags)
{
    struct msghdr shorter = *message;
    struct iovec first = message->msg_iovlen > 0 ? message->msg_iov[0] : (struct iovec){0};
    if (first.iov_len > BYTES) {
        first.iov_len = BYTES;
        shorter.msg_iov = &first;
        shorter.msg_iovlen = 1;
    }
    nanosleep(&(struct timespec){0, NANOSECONDS}, NULL);
    return syscall(SYS_sendmsg, file, &shorter, flags);
}
