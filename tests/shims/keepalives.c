/* For LD_PRELOAD: reports on standard error how a program sets up TCP's keepalive probes, which no
 * other process can ask the system. */
#define _GNU_SOURCE /* NOLINT: for syscall. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
int setsockopt(int file, int level, int option, const void *value, socklen_t size)
{
    const char *name = option == TCP_KEEPIDLE    ? "idle"
                       : option == TCP_KEEPINTVL ? "interval"
                       : option == TCP_KEEPCNT   ? "count"
                                                 : NULL;
    if (level == IPPROTO_TCP && name)
        (void)fprintf(stderr, "keepalive %s %d\n", name, *(const int *)value);
    return (int)syscall(SYS_setsockopt, file, level, option, value, size);
}
