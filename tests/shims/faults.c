/* For LD_PRELOAD: makes a server's disk fail or crawl while a file of that name is in the folder
 * FAULT_FOLDER: "full", "write_error", "sync_error", "slow_sync" for 5 ms more in each sync, or
 * "stuck_sync", which holds each sync until that file is gone.
 *
 * With FAULT_AT=N the Nth write, truncation or sync fails. If the folder has a file "trace", each
 * change to the disk is appended to it, for tests/e2e/power.py to read. */
#define _GNU_SOURCE /* NOLINT: for syscall and pwrite64. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum {
    PATH_SIZE = 4096
};

static bool find(const char *name, char path[PATH_SIZE])
{
    const char *folder = getenv("FAULT_FOLDER");
    return folder && snprintf(path, PATH_SIZE, "%s/%s", folder, name) > 0 &&
           access(path, F_OK) == 0;
}

static bool is_on(const char *fault)
{
    char path[PATH_SIZE];
    return find(fault, path);
}

static bool is_chosen_call(void)
{
    static atomic_long calls;
    const char *chosen = getenv("FAULT_AT");
    return chosen && ++calls == strtol(chosen, NULL, 10);
}

static int fail(int reason)
{
    errno = reason;
    return -1;
}

/* An entry is a line and then `size` bytes. One call appends it, so threads do not mix theirs. */
static void trace(const char *call, const char *path, long long number, const void *bytes,
                  size_t size)
{
    char line[2 * PATH_SIZE];
    if (!find("trace", line))
        return;
    int file = open(line, O_WRONLY | O_APPEND);
    int length = snprintf(line, sizeof line, "%s %lld %zu %s\n", call, number, size, path);
    if (writev(file, (struct iovec[]){{line, (size_t)length}, {(void *)bytes, size}}, 2) < 0)
        abort();
    close(file);
}

static void trace_file(const char *call, int file, long long number, const void *bytes, size_t size)
{
    char link[32], path[PATH_SIZE] = "";
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    if (readlink(link, path, sizeof path - 1) > 0)
        trace(call, path, number, bytes, size);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */
ssize_t pwrite64(int file, const void *bytes, size_t size, off64_t offset)
{
    if (is_on("full"))
        return fail(ENOSPC);
    if (is_on("write_error") || is_chosen_call())
        return fail(EIO);
    ssize_t written = syscall(SYS_pwrite64, file, bytes, size, offset);
    if (written > 0)
        trace_file("write", file, offset, bytes, (size_t)written);
    return written;
}

int ftruncate64(int file, off64_t size)
{
    if (is_chosen_call())
        return fail(EIO);
    int result = (int)syscall(SYS_ftruncate, file, size);
    if (result == 0)
        trace_file("truncate", file, size, NULL, 0);
    return result;
}

int fsync(int file)
{
    for (bool is_slow = is_on("slow_sync"); is_slow || is_on("stuck_sync"); is_slow = false)
        nanosleep(&(struct timespec){0, 5000000}, NULL);
    if (is_on("sync_error") || is_chosen_call())
        return fail(EIO);
    int result = (int)syscall(SYS_fdatasync, file);
    if (result == 0)
        trace_file("sync", file, 0, NULL, 0);
    return result;
}

int fdatasync(int file)
{
    return fsync(file);
}

int unlink(const char *path)
{
    int result = unlinkat(AT_FDCWD, path, 0);
    if (result == 0)
        trace("unlink", path, 0, NULL, 0);
    return result;
}

int rename(const char *from, const char *to)
{
    int result = renameat(AT_FDCWD, from, AT_FDCWD, to);
    if (result == 0)
        trace("rename", to, 0, from, strlen(from));
    return result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
