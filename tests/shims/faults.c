/* For LD_PRELOAD: makes a server's disk fail or crawl while a file of that name is in the folder
 * FAULT_FOLDER: "full", "write_error", "sync_error", or "slow_sync" for 5 ms more in each sync. */
#define _GNU_SOURCE /* NOLINT: for syscall and pwrite64. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static bool is_on(const char *fault)
{
    char path[4096];
    const char *folder = getenv("FAULT_FOLDER");
    return folder && snprintf(path, sizeof path, "%s/%s", folder, fault) > 0 &&
           access(path, F_OK) == 0;
}

static int fail(int reason)
{
    errno = reason;
    return -1;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */
ssize_t pwrite64(int file, const void *bytes, size_t size, off64_t offset)
{
    if (is_on("full"))
        return fail(ENOSPC);
    return is_on("write_error") ? fail(EIO) : syscall(SYS_pwrite64, file, bytes, size, offset);
}

int fsync(int file)
{
    if (is_on("slow_sync"))
        nanosleep(&(struct timespec){0, 5000000}, NULL);
    return is_on("sync_error") ? fail(EIO) : (int)syscall(SYS_fdatasync, file);
}

int fdatasync(int file)
{
    return fsync(file);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
